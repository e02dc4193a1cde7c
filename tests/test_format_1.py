"""A study stored in format 1. Every release must open, verify, report on and continue it."""

import pandas as pd
import pytest

from planner import Study
from tests.study.studies import Bench
from tests.support import ROOT

LOCK = "sha256:655c35beb8c8a6ee1686f33c9e87e6a4824a4d4374895a67a0cb005fc4319c59"
HEAD = "sha256:7fecbad50a824c165e996bb316eeb754582d0af05e69426dca97c1d9fa71f0cb"


@pytest.fixture
def bench(tmp_path):
    return Bench(ROOT / "tests" / "fixtures" / "format-1").copy_to(tmp_path / "copy")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["plans/study.yaml", "study.zip"])
def test_it_verifies_and_reports(bench, name):
    study = Study(bench.top / name)
    verified = study.verify(trust=bench.top / "supervisor.pub", head=HEAD)
    assert (verified.lock, verified.head, verified.approval) == (LOCK, HEAD, "trusted")
    assert (verified.verdict, verified.status) == ("inconclusive", "deviated")
    assert [(d.field, d.severity, d.after_results) for d in verified.deviations] == [
        ("code.models.py", "major", False),
        ("metric.primary", "major", True),
        ("baselines.others", "major", True),
        ("environment.declared", "minor", True),
    ]
    assert all(difference.severity == "minor" for difference in verified.differences)
    assert len({event.event for event in study.log().events}) == 10
    assert study.result().comparison.gain == 0.24554458104094534
    page = study.report(out=bench.top / "again.html").path.read_text(encoding="utf-8")
    assert all(text in page for text in (LOCK, HEAD, "The examiners prefer MCC.", "First verdict"))


@pytest.mark.slow
def test_it_reproduces_and_goes_on(bench):
    for run in (2, 3):
        assert bench.study.reproduce(run_code=True, run=run).outcome != "different"
    assert bench.study.errors().counts["other"] == 5
    assert Study(bench.lock_file(1)).show().lock.startswith("sha256:54c86a467de91f21")
    bench.set("success.min_gain", 0.02)
    assert bench.study.amend("A later release.").version == 6
    bench.study.verify(head=HEAD)


@pytest.mark.parametrize("dropped", [[], ["c"]], ids=["whole rows", "sampled rows"])
def test_the_rows_that_it_saw_are_still_recognised(bench, dropped):
    bench.save(pd.read_csv(bench.data, dtype=str).iloc[::-1].drop(columns=dropped))
    later = Bench.create(bench.top, "later")
    assert later.study.lock().status == "exploratory"
