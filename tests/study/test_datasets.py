"""One claim over many data sets."""

import numpy as np
import pytest
from scipy import stats

from planner import InputError, Study
from planner.core.errors import DeviationError, PlannerError
from tests.study.studies import REMOVED, Bench, faults, table

pytestmark = pytest.mark.slow


NAMES = ["f", "e", "d", "c", "b", "a", "g"]


def benchmark(top, names=NAMES, **sections):
    bench = Bench.create(
        top / "thesis",
        **{
            "data": {"task": "classification", "target": "y", "positive": "yes"},
            "datasets": {name: {"file": f"{name}.csv"} for name in names},
        }
        | sections,
    )
    bench.set("baselines.others", [{"name": "Neighbours", "steps": ["tabular", "knn"]}])
    for seed, name in enumerate(names):
        table(61 + 10 * seed, seed).to_csv(bench.data.with_name(f"{name}.csv"), index=False)
    return bench


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    bench = benchmark(tmp_path_factory.mktemp("finished"))
    bench.study.lock()
    bench.study.run(jobs=1)
    return bench


def test_the_data_set_is_the_unit(finished):
    result = finished.study.result()
    means, found = result.scores_frame(), result.to_dict()
    assert list(means.index) == list(found["datasets"]) == NAMES
    for name, own in found["datasets"].items():
        assert means.candidate[name] == pytest.approx(np.mean(own["models"]["candidate"]["folds"]))
        assert own["comparison"]["test"] == "corrected_t"
    assert result.rows == sum(own["rows"] for own in found["datasets"].values())
    assert result.comparison.gain == pytest.approx((means.candidate - means.strong).mean())
    assert result.comparison.p == pytest.approx(
        stats.wilcoxon(means.candidate, means.strong).pvalue
    )
    ranked = stats.friedmanchisquare(means.candidate, means.strong, means.baseline_1)
    assert found["ranking"]["p"] == pytest.approx(ranked.pvalue)
    assert set(result.predictions_frame().dataset) == set(NAMES)


def test_the_report_counts_wins_and_ranks_the_models(finished, tmp_path):
    means = finished.study.result().scores_frame()
    text = finished.study.report(out=tmp_path / "report.md").path.read_text(encoding="utf-8")
    gains = means.candidate - means.strong
    counts = " | ".join(str(int(n.sum())) for n in (gains > 0, gains == 0, gains < 0))
    assert f"| {counts} |" in " ".join(text.split())
    assert "Friedman" in text and "Critical-difference diagram" in text
    assert "descriptive only" not in text


def test_a_bundle_verifies_and_reproduces(finished, tmp_path):
    received = Study(finished.study.bundle(tmp_path / "study.zip").path)
    assert received.verify().status == "confirmatory"
    assert received.reproduce(jobs=1).outcome == "identical"
    assert received.log().next_step.startswith("Verify it: planner verify ")


def test_a_cost_says_that_it_is_for_one_set(finished):
    (fits,) = [f.message for f in finished.study.check().findings if f.code == "cost.fits"]
    assert fits.endswith("That is for one data set.")


def test_dropping_a_set_after_results_is_a_deviation(finished, tmp_path):
    bench = finished.copy_to(tmp_path / "copy")
    bench.set("datasets.g", REMOVED)
    assert bench.study.run(deviate="It spoils the picture.", jobs=1).status == "deviated"


def test_a_changed_set_is_named(finished, tmp_path):
    bench = finished.copy_to(tmp_path / "copy")
    table(61, 9).to_csv(bench.data.with_name("f.csv"), index=False)
    with pytest.raises(DeviationError) as stopped:
        bench.study.run(jobs=1)
    assert [d.field for d in stopped.value.deviations] == ["datasets.f.data.values"]


def test_a_set_that_fails_stops_the_run_and_is_named(tmp_path):
    bench = benchmark(tmp_path, candidate={"steps": ["tabular", {"knn": {"n_neighbors": 44}}]})
    with pytest.raises(PlannerError, match='data set "f"'):
        bench.study.lock()
        bench.study.run(jobs=1)
    assert bench.study.status().verdict is None


def test_commands_for_one_table_ask_which(finished, tmp_path):
    with pytest.raises(InputError, match="Say which with --dataset"):
        finished.study.folds()
    assert finished.study.folds(dataset="c", out=tmp_path).path.exists()


def test_each_set_may_name_its_own_target_and_be_explored(tmp_path):
    own = {name: {"file": f"{name}.csv", "target": "y", "positive": "yes"} for name in NAMES}
    splits = {"folds": 2, "development": 0.4}
    bench = benchmark(tmp_path, data={"task": "classification"}, datasets=own, splits=splits)
    assert list(bench.study.explore(jobs=1).datasets) == NAMES
    assert bench.study.lock().status == "confirmatory"


REGRESSION = {
    "data": {"task": "regression", "target": "a"},
    "metric": {"primary": "mae", "why": "It is usual."},
    "candidate": {"steps": ["tabular", "ridge"]},
    "baselines": {"trivial": "mean", "strong": {"steps": ["tabular", "decision_tree"]}},
}
SLICED = {
    "slices": {"site": {"column": "site"}},
    "success": {"min_gain": 0.01, "max_slice_drop": 0.1},
}


@pytest.mark.parametrize(
    ("sections", "code", "said"),
    [
        ({"names": NAMES[:5]}, "datasets.too_few", "at least 6"),
        ({"test": {"alpha": 0.01}}, "datasets.too_few", "at least 8"),
        ({"test": {"method": "corrected_t"}}, "datasets.test", "wilcoxon or paired_t"),
        (REGRESSION, "datasets.units", "r2"),
        (SLICED, "datasets.slices", "Remove"),
    ],
)
def test_a_claim_that_cannot_hold_is_refused(tmp_path, sections, code, said):
    (fault,) = faults(benchmark(tmp_path, **sections))
    assert fault.code == code and said in str(fault)


def test_sets_that_share_rows_are_refused(tmp_path):
    bench = benchmark(tmp_path)
    part = table(61, 0).rename(columns={"a": "first"}).iloc[::-2]
    part.to_csv(bench.data.with_name("g.csv"), index=False)
    (fault,) = faults(bench)
    assert '"f" and "g" share 31 rows' in fault.message


def test_a_column_less_makes_no_other_set(tmp_path):
    bench = benchmark(tmp_path)
    table(61, 0).drop(columns="b").to_csv(bench.data.with_name("g.csv"), index=False)
    (fault,) = faults(bench)
    assert '"f" and "g" share 61 rows' in fault.message


def test_the_verdict_box_says_what_was_supplied_and_invalid(tmp_path):
    names, strong = NAMES[:2], {"column": "old", "invalid": "wrong"}
    bench = benchmark(tmp_path, names, test={"method": "paired_t"})
    bench.set("baselines.strong", strong)
    for seed, name in enumerate(names):
        answers = ["unsure"] * 4 * seed + ["yes", "no"] * (30 - 2 * seed)
        frame = table(60, seed).assign(old=answers)
        frame.to_csv(bench.data.with_name(f"{name}.csv"), index=False)
    bench.study.lock()
    said = " ".join(bench.study.run(jobs=1).text.split())
    assert "were supplied in the column old" in said
    assert 'On "e", "Strong baseline" gave no valid answer on 4 of 60 test rows' in said


def test_a_bundle_without_data_takes_a_folder_with_the_sets(tmp_path):
    sets = {name: {"file": f"../{name}/rows.csv"} for name in "ab"}
    bench = benchmark(tmp_path, [], datasets=sets, test={"method": "paired_t"})
    for seed, name in enumerate(sets):
        (bench.top / name).mkdir()
        table(60, seed).to_csv(bench.top / name / "rows.csv", index=False)
    bench.study.lock()
    bench.study.run(jobs=1)
    bare = Study(bench.study.bundle(tmp_path / "bare.zip", data=False).path)
    for wrong in (None, bench.top / "a/rows.csv"):
        with pytest.raises(InputError, match=r"a folder with a/rows\.csv, b/rows\.csv"):
            bare.reproduce(jobs=1, data=wrong)
    assert bare.reproduce(jobs=1, data=bench.top).outcome == "identical"


def test_a_fault_names_its_set_and_line(tmp_path):
    bench = benchmark(tmp_path)
    bench.set("datasets.c.target", "outcome")
    (fault,) = faults(bench)
    line = bench.plan.read_text().splitlines()[int(fault.place.rpartition(":")[2]) - 1]
    assert 'data set "c"' in fault.message and "target: outcome" in line
