import runpy
import shutil
from functools import partial

import pytest

from planner import Study
from planner.report import render
from tests.support import ROOT

NAMES = sorted(p.stem for p in (ROOT / "plans").glob("*.yaml") if ".lock" not in p.name)


@pytest.fixture(scope="module")
def plans(tmp_path_factory):
    """One copy for all, so that an example that spoils another's rows shows."""
    folder = tmp_path_factory.mktemp("examples") / "plans"
    shutil.copytree(ROOT / "plans", folder, ignore=shutil.ignore_patterns("*.lock.yaml"))
    return folder


def unexplained(study):
    return [f for f in study.check().findings if f.severity != "note" and not f.reason]


@pytest.mark.parametrize("name", NAMES)
def test_an_example_locks_and_runs_with_no_unexplained_warning(name, plans, monkeypatch):
    if name == "resampling":
        pytest.importorskip("imblearn")
    monkeypatch.setattr(render, "render_html", partial(render.render_html, figures=False))
    study = Study(plans / f"{name}.yaml")
    findings = study.check().findings
    assert [f for f in findings if f.severity != "note" and not f.reason] == []
    assert "plan.unused_accept" not in {f.code for f in findings}
    study.lock()
    if name == "demo":
        study.approve(by="The supervisor")
    if name == "pending":
        runpy.run_path(str(plans / "data" / "generate.py"))["write"]("survey")
        study.bind()
        assert unexplained(study) == []
    if name == "external":
        study.folds(out=plans / "export")
        runpy.run_path(str(plans / "train_elsewhere.py"))["main"](plans / "export")
        study.submit(plans / "export" / "scores.csv", model="candidate")
    result = study.run(jobs=1)
    assert result.status == ("unverified" if name == "external" else "confirmatory")
    assert result.comparison.interval is not None
    assert result.clauses[0].outcome == "met"


@pytest.mark.parametrize("name", NAMES)
def test_an_example_fits_one_page_and_is_listed(name):
    assert len((ROOT / "plans" / f"{name}.yaml").read_text("utf-8").splitlines()) <= 50
    assert f"`{name}.yaml`" in (ROOT / "plans" / "README.md").read_text("utf-8")


def test_the_generator_writes_the_files_that_ship(tmp_path):
    shutil.copy(ROOT / "plans" / "data" / "generate.py", tmp_path)
    write = runpy.run_path(str(tmp_path / "generate.py"))["write"]
    for name in ("visits", "sales", "tickets", "sensors"):
        write(name)
        shipped = (ROOT / "plans" / "data" / f"{name}.csv").read_text("utf-8")
        assert (tmp_path / f"{name}.csv").read_text("utf-8") == shipped
