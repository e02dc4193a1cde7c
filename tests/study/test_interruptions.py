"""Nothing is lost to a kill, Ctrl-C, a full disk or two commands at once."""

import errno
import itertools
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from planner import InputError, PlannerError
from planner.record import store
from planner.record.layout import StudyLayout
from tests.study.studies import OWN_CODE, SUPERVISED, Bench


class Killed(BaseException):
    """Unlike Ctrl-C, it lets no later write through."""


STOPS = {
    "kill": Killed,
    "Ctrl-C": KeyboardInterrupt,
    "full disk": lambda: OSError(errno.ENOSPC, "No space left on device"),
}


def stopping_at(patch, write, stop):
    """Every write ends in a rename. Stops just before the numbered one, or just after it."""
    real, moments, hit = Path.replace, itertools.count(), []

    def pass_moment():
        if next(moments) == write or (hit and stop != "Ctrl-C"):
            hit.append(True)
            raise STOPS[stop]()

    def replace(self, target):
        if "cache" in self.parts:
            return real(self, target)
        pass_moment()
        real(self, target)
        pass_moment()
        return target

    patch.setattr(Path, "replace", replace)
    return hit


@pytest.mark.slow
@pytest.mark.parametrize("stop", STOPS)
@pytest.mark.parametrize("command", ["lock", "run"])
def test_a_study_survives_a_stop_at_every_write(tmp_path, command, stop):
    start = Bench.create(tmp_path / "start", rows=30)
    reference = start.copy_to(tmp_path / "reference")
    expected = reference.study.lock().lock, reference.study.run().models
    if command == "run":
        start.study.lock()
    for write in itertools.count():
        bench = start.copy_to(tmp_path / str(write))
        with pytest.MonkeyPatch.context() as patch:
            hit = stopping_at(patch, write, stop)
            try:
                getattr(bench.study, command)()
            except (Killed, KeyboardInterrupt, OSError):
                assert hit
        if not hit:
            break
        if bench.ledger.exists():
            bench.study.verify()
        else:
            assert not bench.lock_file().exists()
        locked, result = bench.study.lock(), bench.study.run()
        assert (locked.lock, result.models) == expected
        assert (bench.study.verify().status, result.deviations) == ("confirmatory", ())
        assert locked.path.exists()
    assert write >= 14


@pytest.mark.slow
def test_commands_that_race_leave_a_whole_study(tmp_path):
    bench = Bench.create(tmp_path, **SUPERVISED)

    def race(*commands):
        def attempt(command):
            try:
                return command(bench.study)
            except InputError as refusal:
                return refusal

        with ThreadPoolExecutor(len(commands)) as pool:
            return list(pool.map(attempt, commands))

    assert len({result.lock for result in race(*[lambda s: s.lock()] * 4)}) == 1
    bench.set("seed", 2)
    amended = race(*[lambda s: s.amend("Another seed.")] * 3, lambda s: s.verify())
    assert sum(isinstance(result, PlannerError) for result in amended) == 2
    race(*[lambda s: s.approve(by="The supervisor")] * 3, lambda s: s.status())
    runs = race(lambda s: s.run(), lambda s: s.run(), lambda s: s.verify(), lambda s: s.log())
    assert sorted(run.run for run in runs[:2]) == [1, 2]
    assert len(bench.study.log().events) == 2 + 3 + 4
    assert bench.study.verify().status == "confirmatory"


SLOW = """\
import os
import pathlib
import time

from sklearn.linear_model import LogisticRegression


def build():
    if flag := os.environ.get("HANG"):
        pathlib.Path(flag).touch()
        time.sleep(120)
    return LogisticRegression()
"""


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
@pytest.mark.parametrize(("stop", "code"), [("SIGKILL", -9), ("SIGINT", 130)])
def test_a_real_process_is_stopped_while_it_fits(tmp_path, monkeypatch, stop, code):
    bench = Bench.create(tmp_path, **OWN_CODE)
    bench.code.write_text(SLOW)
    bench.study.lock()
    command = [sys.executable, "-m", "planner", "run", bench.plan, "--jobs", "1"]
    flag = tmp_path / "fitting"
    with subprocess.Popen(
        command,
        env=os.environ | {"HANG": str(flag)},
        stderr=subprocess.PIPE,
        # A shell's background job inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            while not flag.exists():
                assert process.poll() is None
                time.sleep(0.05)
            monkeypatch.setattr(store, "WAIT_SECONDS", 0)
            with (
                pytest.raises(InputError, match="Another command"),
                store.writing(StudyLayout.of(bench.plan)),
            ):
                pass
            bench.study.verify()
        finally:
            process.send_signal(getattr(signal, stop))
        assert b"Traceback" not in process.communicate()[1]
    assert process.returncode == code
    assert "interrupted" in bench.study.log().text
    bench.set("seed", 2)
    bench.study.amend("Another seed.")
    # A killed run cannot say that it stored nothing.
    status = "deviated" if stop == "SIGKILL" else "confirmatory"
    assert (bench.study.run().run, bench.study.verify().status) == (2, status)
