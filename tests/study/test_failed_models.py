"""A secondary model that fails midway costs its own comparison, and never the verdict."""

import pytest

from planner import InputError
from planner.record.contents import read_folds
from tests.study.studies import REMOVED, Bench

FRAGILE = """\
import os

from sklearn.linear_model import LogisticRegression


class Fragile(LogisticRegression):
    def predict(self, X):
        if ({when}) and "MENDED" not in os.environ:
            raise {fault}("no such site")
        return super().predict(X)


def build():
    return Fragile()
"""
LINEAR = {"steps": ["logistic_regression"], "features": ["a", "b"]}
OWN = {"name": "Fragile", "code": "fragile.py:build", "features": ["a"]}
TUNED = OWN | {"tune": {"C": [0.1, 1]}}


def with_fragile(top, model, where, fault="ValueError"):
    """It raises on the test rows that `where` picks from the locked folds."""
    bench = Bench.create(top, candidate=LINEAR, slices={"site": {"column": "site"}})
    bench.set("metric.secondary", ["brier"])
    bench.set("baselines.others", [model, LINEAR | {"features": ["b"]}])
    bench.plan.with_name("fragile.py").write_text(FRAGILE.format(when="False", fault=fault))
    probe = bench.copy_to(top.with_name("probe"))
    probe.study.lock()
    record = probe.study._space.record()
    rows = where(read_folds(record, record.lock, "main").outer).test.tolist()
    source = FRAGILE.format(when=f"list(X.index) == {rows}", fault=fault)
    bench.plan.with_name("fragile.py").write_text(source)
    bench.study.lock()
    return bench, probe


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "where", "said"),
    [
        (OWN, lambda folds: folds[1].split, "failed on fold 2. ValueError: no such site"),
        (TUNED, lambda folds: folds[0].split, "failed on fold 1 with C = "),
        (TUNED, lambda folds: folds[0].inner[1], "failed on fold 1 with C = 0.1. Inner fold 2"),
        (TUNED, lambda folds: folds[2].inner[0], "failed on fold 3 with C = 0.1. Inner fold 1"),
    ],
)
def test_the_verdict_stands_and_the_failure_is_listed(tmp_path, model, where, said):
    bench, sound = with_fragile(tmp_path / "thesis", model, where)
    result, whole = bench.study.run(), sound.study.run()
    assert (result.status, result.clauses) == ("confirmatory", whole.clauses)
    assert set(result.models["baseline_1"].folds) == {None}
    assert result.models["baseline_2"] == whole.models["baseline_2"]
    failed, other = result.to_dict()["secondary_comparisons"]
    assert failed["p_adjusted"] is None
    assert other["p_adjusted"] == min(1, 2 * other["comparison"]["p"])
    ranked = result.to_dict()["ranking"]["mean_ranks"]
    assert (set(ranked), round(sum(ranked.values()), 9)) == (
        {"candidate", "strong", "baseline_2"},
        6,
    )
    (deviation,) = result.deviations
    assert (deviation.field, deviation.severity) == ("baselines.others.0", "minor")
    assert deviation.actual.startswith(said)
    assert (deviation.when, deviation.after_results) == ("during_run", False)
    page = result.report.read_text("utf-8")
    assert "no such site" in page
    assert "none given" not in page
    assert bench.study.verify().verdict == result.verdict


@pytest.mark.slow
def test_running_out_of_memory_in_a_search_costs_only_that_model(tmp_path):
    bench, _ = with_fragile(tmp_path / "thesis", TUNED, lambda f: f[1].inner[1], "MemoryError")
    result = bench.study.run(jobs=1)
    assert result.status == "confirmatory"
    assert "MemoryError" in result.deviations[0].actual
    assert "Left out for having no scores: Fragile." in result.report.read_text("utf-8")


@pytest.mark.slow
def test_a_rerun_tells_whether_the_model_fails_again(tmp_path, monkeypatch):
    bench, _ = with_fragile(tmp_path / "thesis", TUNED, lambda folds: folds[1].inner[1])
    bench.study.run(jobs=2)
    assert bench.study.reproduce(run_code=True, jobs=1).outcome == "identical"
    monkeypatch.setenv("MENDED", "yes")
    refit = bench.study.reproduce(run_code=True, jobs=1)
    assert refit.outcome == "different"
    assert {fold["model"] for fold in refit.differing_folds} == {"baseline_1"}
    again = bench.study.run(jobs=1)
    assert None not in again.models["baseline_1"].folds
    assert again.status == "confirmatory"
    assert again.deviations[-1].actual.endswith("for the models that both runs scored")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "where"),
    [(OWN, lambda folds: folds[0].split), (TUNED, lambda folds: folds[0].inner[0])],
)
def test_failing_on_the_first_split_stops_the_run_while_mending_is_free(tmp_path, model, where):
    bench, _ = with_fragile(tmp_path / "thesis", model, where)
    with pytest.raises(InputError, match=r"Fragile \(baselines.others.0\) failed on fold 1"):
        bench.study.run(jobs=1)
    bench.set("baselines.others", REMOVED)
    bench.study.amend("It cannot be fitted.")
    assert bench.study.run().status == "confirmatory"


@pytest.mark.slow
def test_an_exploration_stops_at_any_failure(tmp_path):
    bench, _ = with_fragile(tmp_path / "thesis", OWN, lambda folds: folds[1].split)
    with pytest.raises(InputError, match="failed on fold 2"):
        bench.study.explore(all_rows=True)
