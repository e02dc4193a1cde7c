"""Another release of a library: what stops a run, and `reproduce --locked-env`."""

import json
import os
import subprocess
import sys
from importlib import metadata

import pytest
import uv

from planner import Study
from planner.core.errors import DeviationError, InputError
from planner.core.releases import changes_models, plain_versions
from planner.record import machine
from planner.study.running import locked_env
from tests.study.studies import Bench
from tests.support import ROOT

LASSO = {"steps": ["tabular", {"logistic_regression": {"l1_ratio": 1, "solver": "liblinear"}}]}


def pretend(monkeypatch, name, version):
    real = metadata.version
    monkeypatch.setattr(metadata, "version", lambda n: version if n == name else real(n))


@pytest.mark.parametrize(
    ("name", "was", "now", "matters"),
    [
        ("scikit-learn", "1.6.1", "1.9.1", True),
        ("scikit-learn", "1.1.0", "1.10.0", True),
        ("scikit-learn", "1.9.0", "1.9.1", False),
        ("torch", "2.13.0+cpu", "2.13.1", False),
        ("imbalanced-learn", "0.13.0", "0.14.0", True),
        ("xgboost", "3.0.0", None, True),
        ("numpy", "2.0.0", "2.4.0", False),
        ("typing_extensions", "4.1.0", "4.2.0", False),
    ],
)
def test_which_releases_matter(name, was, now, matters):
    assert changes_models(name, was, now) == matters


@pytest.mark.slow
def test_another_minor_release_stops_a_run_and_nothing_else(bench, monkeypatch):
    bench.study.lock()
    bench.study.run()
    locked, before = metadata.version("scikit-learn"), bench.snapshot()
    pretend(monkeypatch, "scikit-learn", "1.99.0")
    with pytest.raises(DeviationError, match=f"pip install scikit-learn=={locked}\n") as stop:
        bench.study.run()
    assert stop.value.exit_code == 1 and bench.snapshot() == before
    verified = bench.study.verify()
    assert (verified.status, verified.exit_code) == ("confirmatory", 0)
    assert "1.99.0 (major)" in verified.text
    assert "1.99.0" in bench.study.reproduce().text
    assert "pip install" in bench.study.status().next_step
    assert bench.study.run(deviate="The old release is gone.").status == "deviated"


def test_only_plain_names_and_versions_are_installed():
    plain = {"scikit-learn": "1.6.1", "torch": "2.13.0+cpu", "a-whl": "1.0rc1"}
    others = {
        "--no-deps": "1",
        "b @ file:///b": "1",
        "./c": "1",
        "d[all]": "1",
        "e": "1 --pre",
        "f": "1\n-e .",
        "g\n": "1",
        "h": "1; os_name == 'nt'",
        "python": "./python",
        "": "1",
    }
    assert plain_versions(plain | others | {"A.whl": "1.0rc1"}) == plain


def test_nothing_is_installed_unasked(bench, monkeypatch):
    bench.study.lock()
    bench.study.run()
    monkeypatch.setattr(locked_env.LockedEnvironment, "made", pytest.fail)
    asked = []
    for install in (False, asked.extend):
        with pytest.raises(InputError, match="--install"):
            bench.study.reproduce(locked_env=True, install=install, run_code=True)
    assert f"scikit-learn=={metadata.version('scikit-learn')}" in asked


def test_an_installer_that_cannot_start_is_not_blamed_on_the_network(bench, monkeypatch):
    def crash(self, *command):
        return subprocess.CompletedProcess(command, 0xC0000135, "", "")

    bench.study.lock()
    bench.study.run()
    monkeypatch.setattr(locked_env.LockedEnvironment, "_run", crash)
    with pytest.raises(InputError, match="could not start: it ended with exit code 3221225781"):
        bench.study.reproduce(locked_env=True, install=True)


@pytest.fixture
def no_other_python(monkeypatch):
    monkeypatch.setenv("UV_PYTHON_DOWNLOADS", "never")


@pytest.mark.slow
def test_a_study_from_another_release_is_identical_in_its_locked_environment(
    tmp_path, no_other_python
):
    other = "1.9.1" if metadata.version("scikit-learn").startswith("1.6") else "1.6.1"
    idle = {"model.idle_setting": "The older release ignores l1_ratio, which is the point here."}
    bench = Bench.create(tmp_path / "thesis", candidate=LASSO, accept=idle)
    python = tmp_path / "env" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    for command in (
        [uv.find_uv_bin(), "venv", "--python", sys.executable, "env"],
        [uv.find_uv_bin(), "pip", "install", "--python", python, ROOT, f"scikit-learn=={other}"],
        [python, "-m", "planner", "lock", bench.plan],
        [python, "-m", "planner", "run", bench.plan],
    ):
        subprocess.run(command, cwd=tmp_path, check=True)
    study = Study(bench.study.bundle(tmp_path / "study.zip").path)
    assert study.reproduce().outcome != "identical"
    fits = []
    result = study.reproduce(locked_env=True, install=True, progress=lambda *n: fits.append(n))
    assert (result.outcome, result.not_matched, fits[-1]) == ("identical", (), (9, 9))
    assert json.dumps(result.to_dict()["differing_versions"]) == "{}"


@pytest.mark.slow
def test_it_says_what_it_could_not_match(bench, monkeypatch, no_other_python):
    real, odd = machine.installed_versions, {"python": "3.11.999", "joblib": "1.5.999", "-e": "."}
    bench.study.lock()
    with monkeypatch.context() as patch:
        patch.setattr(machine, "installed_versions", lambda names: real(names) | odd)
        bench.study.run()
    result = bench.study.reproduce(locked_env=True, install=True)
    assert result.outcome == "identical"
    assert {line.split()[0] for line in result.not_matched} == {"python", "joblib", "'-e':"}
    assert "joblib 1.5.999: the refit had 1.5." in result.text
