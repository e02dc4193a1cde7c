"""Real worker processes: a local pool, and a Dask scheduler with two workers on loopback."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress

import pytest

from planner.core.errors import FitError, InputError
from planner.core.predictions import Observations
from planner.execute import backends
from planner.execute.cache import FitCache
from planner.execute.predict import predict
from tests.execute.studies import (
    NUMBERS,
    TABULAR,
    assert_identical,
    fresh_fits,
    make_dataset,
    make_study,
    source,
)
from tests.study.studies import OWN_CODE, Bench
from tests.support import ROOT, compiled, need_dask

pytestmark = pytest.mark.slow


OWN = """
import numpy as np
from sklearn.linear_model import SGDClassifier
class Noisy(SGDClassifier):
    def fit(self, X, y):
        print("fitting")
        return super().fit(X + np.random.normal(size=X.shape), y)
def build():
    return Noisy()
"""
STUCK = """
import os, pathlib, time
def build():
    (pathlib.Path(os.environ["WORKERS"]) / str(os.getpid())).touch()
    time.sleep(600)
"""
RUN_STUCK = f"""
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits "ignore"
from tests.execute.studies import make_study, source
try:
    make_study(candidate={{"code": "models.py:build"}}).run(jobs=2, code=source({STUCK!r}))
except KeyboardInterrupt:
    print("interrupted")
"""
# A nanny's workers are daemons, which multiprocessing allows no children.
DASK_AS_DAEMON = """
import multiprocessing, dask.__main__
multiprocessing.current_process().daemon = True
dask.__main__.main()
"""


def eventually(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return value


@pytest.fixture(scope="module")
def study():
    return make_study(
        make_dataset(features=(*TABULAR, "text"), gaps=True),
        metric="f1",
        candidate={
            "steps": ["tfidf", "tabular", {"svd": {"n_components": 4}}, "extra_trees"],
            "tune": {"extra_trees.n_estimators": [2, 3], "svd.n_components": [4, 5000]},
        },
        strong={"features": NUMBERS[1:], "code": "models.py:build", "tune": {"alpha": [0.1, 1]}},
        selection={"threshold": "tuned"},
    ).as_stored()


@pytest.fixture(scope="module")
def serial(study):
    return study.run(jobs=1, code=source(OWN))


def test_one_job_and_two_agree_exactly(study, serial, tmp_path, capfd, monkeypatch):
    assert serial.logs["candidate"].choices[0].failures
    assert_identical(serial, study.run(jobs=2, code=source(OWN), cache=FitCache(tmp_path)))
    assert capfd.readouterr().out == ""
    monkeypatch.setattr(
        backends.LocalWorkers, "start", lambda self: pytest.fail("it started a pool")
    )
    small = make_study()
    small.run(jobs=None, cache=FitCache(tmp_path))
    assert fresh_fits(small.run(jobs=2, cache=FitCache(tmp_path))) == 0


def test_a_slow_run_moves_to_workers(monkeypatch):
    monkeypatch.setattr(backends, "_SECONDS_TO_JUDGE_BY", 0)
    monkeypatch.setattr(backends, "_SECONDS_WORTH_WORKERS", 0)
    monkeypatch.setattr("joblib.cpu_count", lambda: 2)
    used, submit = [], backends.LocalWorkers.submit
    monkeypatch.setattr(backends.LocalWorkers, "submit", lambda *a: used.append(1) or submit(*a))
    assert_identical(make_study().run(jobs=None), make_study().run())
    assert used


def test_a_script_with_no_main_guard_runs_once_and_never_imports_the_student_s_code(tmp_path):
    bench = Bench.create(tmp_path / "thesis", **OWN_CODE)
    bench.code.write_text(f"{bench.code.read_text()}\nimport os\nprint('imported by', os.getpid())")
    script = bench.plan.with_name("analysis.py")
    script.write_text(
        "import os\nfrom planner import Study\nprint(os.getpid())\n"
        f"study = Study({bench.plan.name!r})\nstudy.lock()\nprint(study.run(jobs=1).status)\n"
    )
    env = os.environ | {"PYTHONPATH": str(ROOT)}
    ran = subprocess.run(
        [sys.executable, script], cwd=script.parent, env=env, capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stderr
    caller, status = ran.stdout.split()
    (importer,) = re.findall(r"imported by (\d+)", ran.stderr)
    assert (status, importer == caller) == ("confirmatory", False)


def test_a_crash_is_reported_even_with_one_job():
    code = source(f"import os\nif os.getpid() != {os.getpid()}: os._exit(1)\n{OWN}")
    study = make_study(candidate={"features": NUMBERS, "code": "models.py:build"})
    with pytest.raises(FitError, match=r"A worker process died while fitting: .*Candidate"):
        study.run(jobs=1, code=code)


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
@pytest.mark.parametrize("interrupted", [True, False], ids=["Ctrl-C", "parent killed"])
def test_workers_end_with_their_run(interrupted, tmp_path):
    psutil = pytest.importorskip("psutil")
    workers, temporary = tmp_path / "workers", tmp_path / "temporary"
    workers.mkdir()
    temporary.mkdir()
    with subprocess.Popen(
        [sys.executable, "-c", RUN_STUCK],
        cwd=ROOT,
        env=os.environ | {"WORKERS": str(workers), "TMPDIR": str(temporary)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
    ) as parent:
        try:
            eventually(lambda: list(workers.iterdir()))
            children = psutil.Process(parent.pid).children()
            assert len(children) >= 2
            if interrupted:
                os.killpg(parent.pid, signal.SIGINT)
            else:
                parent.kill()
            # The pipes close only when every process that inherited them has ended.
            printed, complaints = parent.communicate(timeout=60)
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(parent.pid, signal.SIGKILL)
    assert b"Traceback" not in complaints
    assert printed == (b"interrupted\n" if interrupted else b"")
    assert not list(temporary.iterdir())


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    distributed = need_dask()
    folder = tmp_path_factory.mktemp("dask")
    (folder / "loose").mkdir()
    (folder / "loose" / "stray.py").touch()
    with ExitStack() as stack:

        def start(*arguments):
            command = [sys.executable, "-c", DASK_AS_DAEMON, *arguments, "--host", "127.0.0.1"]
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            web = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            env = os.environ | {"PYTHONPATH": os.pathsep.join([str(ROOT), str(folder / "loose")])}
            process = subprocess.Popen(command + web, cwd=folder, env=env, **quiet)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        found_in = ["--scheduler-file", "scheduler.json"]
        start("scheduler", "--port", "0", *found_in)
        options = ["--nthreads", "2", "--no-nanny", "--local-directory", str(folder)]
        workers = [start("worker", *found_in, *options) for _ in range(2)]
        stated = folder / "scheduler.json"
        eventually(lambda: stated.exists() and stated.read_text().strip().endswith("}"))
        address = json.loads(stated.read_text())["address"]
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=90)
        yield address, workers


def test_a_cluster_agrees_exactly_although_a_worker_is_killed(study, serial, dask):
    address, workers = dask

    def kill_one(done, total):
        if done > total / 3:
            workers[0].kill()

    outcome = study.run(code=source(OWN), cluster=address, progress=kill_one)
    assert workers[0].wait(10) != 0
    assert_identical(serial, outcome)
    observations = Observations(study.dataset.target, study.dataset.kind)
    verdicts = [
        compiled(study.plan).judge(observations, study.folds, o.predictions)
        for o in (serial, outcome)
    ]
    assert verdicts[0] == verdicts[1]
    assert outcome.differences == ()


def test_a_reused_worker_gets_each_study_s_own_code(dask):
    study = make_study(make_dataset(0), candidate={"code": "models.py:build"}).first_fold()
    code = (
        "from sklearn.dummy import DummyRegressor\n"
        "def build(): return DummyRegressor(strategy='constant', constant={})"
    )
    for value in (3, 4):
        outcome = study.run(code=source(code.format(value)), cluster=dask[0])
        assert outcome.predictions["candidate"].first_seed[0].predicted[0] == value


def test_a_cluster_s_worker_outlives_a_crash_and_lends_no_loose_module(dask):
    study = make_study(candidate={"code": "models.py:build"}).first_fold()
    with pytest.raises(FitError, match=r"A worker process died while fitting: .*Candidate"):
        study.run(code=source("import os\nos._exit(1)"), cluster=dask[0])
    assert dask[1][1].poll() is None
    with pytest.raises(FitError, match="stray is neither archived"):
        study.run(code=source("import stray"), cluster=dask[0])


def test_a_cluster_takes_several_jobs(dask):
    studies = [make_study(make_dataset(seed=seed)).first_fold() for seed in range(3)]
    together = predict([each.job() for each in studies], cluster=dask[0])
    for each, outcome in zip(studies, together, strict=True):
        assert_identical(outcome, each.run())


def test_a_cluster_runs_hypotheses_under_half_samples_with_the_same_bits(dask, tmp_path):
    neighbours = {"steps": ["tabular", "knn"], "tune": {"knn.n_neighbors": [1, 4]}}
    sections = {
        "splits": {"folds": 2, "repeats": 2},
        "selection": {"inner_folds": 2},
        "test": {"method": "half_samples"},
        "candidate": {
            "steps": ["tabular", "logistic_regression"],
            "tune": {"logistic_regression.C": [0.1, 10]},
        },
        "hypotheses": {
            "near": {"question": "And neighbours?", "candidate": neighbours},
            "ranks": {"question": "And ranks?", "metric": {"primary": "roc_auc", "why": "Ranks."}},
        },
    }
    here, there = (Bench.create(tmp_path / name, **sections) for name in ("here", "there"))
    here.study.lock()
    here.study.run(jobs=1)
    there.study.lock()
    done = subprocess.run(
        [sys.executable, "-m", "planner", "run", there.plan, "--cluster", dask[0], "--json"],
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        capture_output=True,
    )
    assert done.returncode == 0, done.stderr
    ours, theirs = (
        {path.relative_to(bench.record): path.read_bytes() for path in bench.record.rglob("*.csv")}
        for bench in (here, there)
    )
    assert sum(path.name.startswith("halves") for path in ours) == 3
    assert ours == theirs


def test_waiting_for_a_cluster_does_not_spin(dask):
    slow = source(f"import time\ntime.sleep(4)\n{OWN}")
    study = make_study(candidate={"features": NUMBERS, "code": "models.py:build"}).first_fold()
    started, working = time.monotonic(), time.process_time()
    study.run(code=slow, cluster=dask[0])
    assert time.process_time() - working < 0.1 * (time.monotonic() - started)


def test_workers_with_other_versions_are_flagged_or_refused(dask, monkeypatch, tmp_path):
    from planner.execute import cluster

    real, study = cluster.versions(()), make_study().first_fold()
    monkeypatch.setattr(cluster, "versions", lambda libraries: real | {"numpy": "0.1"})
    (difference,) = study.run(cluster=dask[0], cache=FitCache(tmp_path)).differences
    assert (difference.field, difference.planned) == ("environment.workers.numpy", "0.1")
    assert difference.actual == real["numpy"]
    assert not list(tmp_path.iterdir())
    monkeypatch.setattr(cluster, "versions", lambda libraries: real | {"scikit-learn": "0.1"})
    with pytest.raises(InputError, match="a worker has scikit-learn"):
        study.run(cluster=dask[0])
    monkeypatch.setattr(cluster, "versions", lambda libraries: real | {"evalplan": "0.0"})
    with pytest.raises(InputError, match="a worker has evalplan"):
        study.run(cluster=dask[0])


def test_an_address_where_no_scheduler_listens(monkeypatch):
    need_dask()
    monkeypatch.setattr("planner.execute.cluster.SECONDS_TO_CONNECT", 0.3)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        with pytest.raises(InputError, match=f"No Dask scheduler answers at {address}"):
            make_study().run(cluster=address)


HEAVY = "print(sorted({'sklearn', 'scipy.stats', 'pydantic', 'matplotlib'} & set(sys.modules)))"


def loaded_by(code, folder=ROOT):
    env = os.environ | {"PYTHONPATH": str(ROOT)}
    command = [sys.executable, "-c", f"import sys\n{code}\n{HEAVY}"]
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, check=True).stdout


def test_a_worker_loads_neither_the_schema_nor_the_report():
    assert loaded_by("import planner.execute.fitter").strip() == b"['scipy.stats', 'sklearn']"


def test_a_run_with_workers_leaves_scikit_learn_to_them(tmp_path):
    bench = Bench.create(tmp_path)
    bench.study.lock()
    run = "from planner import Study\nStudy('plans/study.yaml').run(jobs=2)"
    assert loaded_by(run, tmp_path).strip() == b"['matplotlib', 'pydantic']"
    assert bench.study.reproduce(jobs=1).outcome == "identical"
