"""Every example runs, by the commands that its opening comment lists."""

import runpy
import shutil
from functools import partial

import pytest

from planner import Study
from planner.report import render
from planner.study.drafting.examples import EXAMPLES
from tests.plans.examples import follow, unexplained
from tests.support import ROOT

NAMES = sorted(p.stem for p in (ROOT / "plans").glob("*.yaml") if ".lock" not in p.name)
# tests/encoders runs the one that needs torch.
RUNNABLE = [name for name in NAMES if name != "pretrained-encoder"]


@pytest.fixture(scope="module")
def top(tmp_path_factory):
    """One folder for all, so that an example that spoils another's rows or files shows."""
    return tmp_path_factory.mktemp("examples")


@pytest.mark.slow
@pytest.mark.parametrize("name", RUNNABLE)
def test_an_example_locks_and_runs_with_no_unexplained_warning(name, top, monkeypatch):
    if name == "resampling":
        pytest.importorskip("imblearn")
    if name == "survival":
        pytest.importorskip("sksurv")
    monkeypatch.chdir(top)
    monkeypatch.setattr(render, "render_html", partial(render.render_html, figures=False))
    written = Study.init(like=name)
    study = Study(written.path)
    if written._commands:
        assert written.next_step == written._commands[0]
        follow(written._commands, monkeypatch)
        result = study.result()
    else:
        study.lock()
        if name == "demo":
            study.approve(by="The supervisor")
        result = study.run(jobs=1)
    assert unexplained(study) == []
    for each in (result, *result.hypotheses.values()):
        assert each.status == (
            "unverified" if name in ("external", "prompts", "items") else "confirmatory"
        )
        assert each.comparison.interval is not None
        assert each.clauses[0].outcome == "met"


@pytest.mark.parametrize("name", NAMES)
def test_an_example_fits_one_page_and_is_listed(name):
    text = (ROOT / "plans" / f"{name}.yaml").read_text("utf-8")
    assert len(text.splitlines()) <= 50
    assert f"[`{name}`]({name}.yaml)" in (ROOT / "plans" / "README.md").read_text("utf-8")
    if generated := EXAMPLES[name].generated:
        assert f"#   python plans/data/generate.py {generated}\n" in text


def test_every_name_is_a_plan():
    assert sorted(EXAMPLES) == NAMES


def test_the_generator_writes_the_files_that_ship(tmp_path):
    shutil.copy(ROOT / "plans" / "data" / "generate.py", tmp_path)
    write = runpy.run_path(str(tmp_path / "generate.py"))["write"]
    for name in ("visits", "sales", "tickets", "sensors", "bakeries"):
        write(name)
        shipped = (ROOT / "plans" / "data" / f"{name}.csv").read_text("utf-8")
        assert (tmp_path / f"{name}.csv").read_text("utf-8") == shipped
