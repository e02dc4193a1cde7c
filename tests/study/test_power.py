"""What `check` says that a design detects, and what a run says follows from its verdict."""

import json
import re
import shutil

import numpy as np
import pytest

from planner import Study
from planner.core.errors import InputError
from planner.experiment.power import planned_power
from planner.experiment.way_on import after_inconclusive, shortfalls
from planner.plan.schema import Plan
from tests.checks.looking import findings, metric
from tests.data.datasets import dataset_of, plan_for
from tests.stats.builders import verdict_of_losses
from tests.study.studies import Bench, table
from tests.support import SHARED, compiled, make_plan, plan_values

REPEATED = {"repeats": 5}
Y = np.arange(600) % 2
VALUES = np.random.default_rng(0).normal(scale=10, size=600)


def power_of(dataset, splits=REPEATED, **sections):
    hypothesis = compiled(plan_for(dataset, splits, **{"test": {}} | sections))
    known = hypothesis.task.observations(dataset), hypothesis.folds(dataset)
    return planned_power(hypothesis, *known).power


def pending(expected, splits=REPEATED, data=None, **sections):
    values = plan_values(splits=splits, **{"test": {}} | sections)
    values["data"] = (data or values["data"]) | {"pending": expected}
    return planned_power(compiled(Plan.model_validate(values))).power


@pytest.mark.parametrize("name", ["accuracy", "roc_auc", "f1"])
@pytest.mark.parametrize("splits", [REPEATED, {}, {"scheme": "holdout"}, {"scheme": "split_half"}])
def test_pending_data_gets_the_figure_that_the_data_will_get(name, splits):
    before = pending({"min_rows": 600, "prevalence": [0.5, 0.5]}, splits, metric=metric(name))
    after = power_of(dataset_of(Y), splits, metric=metric(name))
    assert (
        before.detects == pytest.approx(after.detects) and before.rows_needed == after.rows_needed
    )


def test_the_rows_that_are_needed_detect_the_smallest_gain_that_matters():
    needed = pending({"min_rows": 300}, success={"min_gain": 0.02}).rows_needed
    assert pending({"min_rows": needed}).detects == pytest.approx(0.02, rel=0.05)
    assert pending({"min_rows": 300}, success={"min_gain": 0}).rows_needed is None


def test_expected_groups_count_as_groups():
    grouped = REPEATED | {"group": "site"}
    many, few = (pending({"min_rows": 3000, "groups": n}, grouped) for n in (300, 30))
    assert pending({"min_rows": 3000}).detects < many.detects < few.detects
    assert few.rows_needed / few.groups_needed == pytest.approx(100, rel=0.1)
    assert pending({"min_rows": 3000, "groups": 12}, grouped).detects is None
    unstated = pending({"min_rows": 3000}, grouped)
    assert unstated.detects is None and "data.pending.groups" in unstated.advice


def test_what_a_pending_plan_leaves_open_gives_no_figure():
    assert "data.pending.prevalence" in pending({"min_rows": 500}, metric=metric("f1")).advice
    numbers = {"task": "regression", "target": "y"}
    found = pending({"min_rows": 500}, data=numbers, metric=metric("mae"))
    assert (found.detects, found.rows_needed) == (None, None)
    assert "times the target's standard deviation" in found.statement


def test_grouped_rows_get_a_range_that_ends_where_each_group_is_one_row():
    grouped = power_of(dataset_of(VALUES, groups=np.arange(600) % 40), metric=metric("mae"))
    low, high = map(float, re.search(r"of ([\d.]+) to ([\d.]+),", grouped.statement).groups())
    assert (grouped.detects, grouped.rows_needed) == (None, None)
    assert low == pytest.approx(power_of(dataset_of(VALUES), metric=metric("mae")).detects, rel=0.1)
    assert high / low == pytest.approx(np.sqrt(15), rel=0.1)
    assert "splits.development" in grouped.advice


@pytest.mark.parametrize(
    ("dataset", "sections"),
    [
        (dataset_of(Y), {"metric": metric("mcc")}),
        (dataset_of(Y), {"metric": metric("precision_at_k", k=5)}),
        (dataset_of(Y), {"test": {"method": "wilcoxon"}}),
        (dataset_of(Y, times=np.arange(600)), {"splits": None}),
        (dataset_of(Y[:40]), {"splits": {}}),
    ],
)
def test_no_figure_is_given_where_none_was_validated_or_is_possible(dataset, sections):
    found = power_of(dataset, **sections)
    assert found.detects is None and found.statement


def test_a_further_hypothesis_does_not_inherit_the_spread():
    other = {"other": {"question": "And in F1?", "metric": metric("f1")}}
    plan = make_plan(test={"spread": 0.3}, hypotheses=other)
    for each in (plan, Plan.model_validate(plan.written_out())):
        assert [own.test.spread for _, own in each.plain_plans()] == [0.3, None]


@pytest.mark.slow
def test_the_advice_to_explore_leads_to_a_figure_for_groups(tmp_path):
    bench = Bench.create(
        tmp_path, splits={"group": "id", "folds": 3}, test={"method": "corrected_t_strict"}
    )
    bench.save(table(600).assign(id=np.arange(600) // 6))
    bench.set("data.features", ["a", "b"])
    bench.set("candidate.steps", ["logistic_regression"])
    before = bench.study.check().power
    assert before.detects is None
    bench.set("splits.development", float(re.search(r"development to ([\d.]+),", before.advice)[1]))
    explored = bench.study.explore(jobs=1)
    assert f"spread: {explored.spread}" in explored.text
    bench.set("test.spread", explored.spread)
    after = bench.study.check(figure=tmp_path / "power.svg").to_dict()["power"]
    assert after["basis"] == "pilot" and after["detects"] > 0 and after["groups_needed"] > 0
    assert "Detectable gain" in (tmp_path / "power.svg").read_text("utf-8")
    with pytest.raises(InputError, match="ends in"):
        bench.study.check(figure=tmp_path / "power.csv")


def test_too_few_groups_at_binding_are_a_deviation(tmp_path):
    bench = Bench.create(tmp_path, splits={"group": "id"}, test={"method": "corrected_t_strict"})
    bench.set("data.pending", {"min_rows": 90, "groups": 40})
    bench.data.unlink()
    bench.study.lock()
    bench.save(table(90).assign(id=np.arange(90) // 3))
    (missed,) = bench.study.bind().deviations
    assert (missed.field, missed.planned, missed.actual) == ("data.pending.groups", 40, 30)


def way_after(candidate, strong, **success):
    verdict = verdict_of_losses(candidate, strong, success=success)
    dataset = dataset_of(VALUES)
    hypothesis = compiled(plan_for(dataset, {"folds": 5}, metric=metric("mae"), success=success))
    rows = hypothesis.task.observations(dataset), hypothesis.folds(dataset)
    return (
        verdict,
        after_inconclusive(hypothesis, verdict, rows),
        list(shortfalls(hypothesis, verdict)),
    )


NOISY = np.array([1.0, 1.2, 0.8, 1.1, 0.9])


def test_a_new_study_depends_on_the_intervals_width_and_not_on_the_estimate():
    (verdict, way, _), (_, shifted, _) = (
        way_after(NOISY - g, [1] * 5, min_gain=0.1) for g in (0, 0.15)
    )
    assert verdict.verdict == "inconclusive" and way.rows_needed == shifted.rows_needed > 600
    assert f"more than {verdict.comparison.interval[1]:.3f} better" in way.ruled_out
    wider = way_after(2 * NOISY - 1, [1] * 5, min_gain=0.1)[1]
    assert wider.rows_needed / way.rows_needed == pytest.approx(4, rel=0.1)


def test_without_a_smallest_gain_the_aim_is_half_the_interval():
    way = way_after(NOISY, [1] * 5, min_gain=0)[1]
    assert way.rows_needed == 2400 and "halve" in way.new_study


@pytest.mark.parametrize(
    ("gain", "success", "words"),
    [
        (0, {"min_gain": 0.5}, "falls short of 0.5 by 0.500, and by 0.206 even"),
        (-1, {"claim": "non_inferiority", "margin": 0.2}, "short of −0.2 by 0.800, and by 0.506"),
        (0.6, {"claim": "equivalence", "margin": 0.2}, "exceeds 0.2 by 0.400, and by 0.174"),
    ],
)
def test_a_failed_clause_says_by_how_much(gain, success, words):
    verdict, _, (missed,) = way_after(NOISY - gain, [1] * 5, **success)
    assert verdict.verdict == "not_supported" and words in missed


@pytest.mark.slow
def test_an_inconclusive_run_has_a_way_on_in_every_output(tmp_path):
    bench = Bench.create(tmp_path, success={"min_gain": 0.02})
    bench.study.lock()
    result = bench.study.run(jobs=1)
    assert result.verdict == "inconclusive" and result.to_dict()["rows_needed"] > 90
    chapter = bench.study.report(part="chapter", format="md").path
    report = bench.study.report(power=True).path.read_text("utf-8")
    for text in (result.text, result.report.read_text("utf-8"), chapter.read_text("utf-8")):
        text = " ".join(text.split())
        assert f"{result.rows_needed:,}" in text and re.search("rules? out that", text)
    assert "What the design can detect" in report


def gap_findings(labels, target=Y, at_most=0.05, name="recall", **data):
    dataset = dataset_of(
        target, a=VALUES, s=np.asarray(labels, dtype=object), features=["a"], **data
    )
    gap = {"slice": "s", "metric": name, "at_most": at_most}
    found = findings(
        dataset, slices={"s": {"column": "s"}}, success={"min_gain": 0, "max_gap": gap}
    )
    return {code: each for code, each in found.items() if code.startswith("gap.")}


def test_check_says_when_the_levels_cannot_resolve_the_gap():
    halves = np.where(np.arange(600) < 300, "one", "two")
    assert list(gap_findings(halves, at_most=0.2)) == ["gap.resolvable"]
    # Two equal rates of 0.8 on 150 cases each: (1.96 + 1.28) x 0.046.
    assert "about 0.15" in gap_findings(halves)["gap.too_small"].message
    assert gap_findings(np.where((Y == 0) & (VALUES > 0), "none", "rest"))["gap.unscorable"].blocks


def test_check_promises_no_chance_to_resolve_a_gap_under_a_time_split():
    levels, times = np.where(np.arange(600) % 4 < 2, "one", "two"), np.arange(600)
    wide = gap_findings(levels, at_most=0.3, times=times)["gap.resolvable"]
    tight = gap_findings(levels, times=times)["gap.too_small"]
    assert "near in time" in wide.message and "chance" not in wide.message + tight.message
    assert "get at least" in tight.fix


@pytest.mark.parametrize(
    ("gap", "code", "advice"),
    [
        ({"slice": "sites"}, "name.slice", '"site"'),
        ({"metric": "false positive rate"}, "name.metric", '"fpr"'),
        ({"metric": "mae"}, "name.metric", "selection_rate"),
        ({"metric": "recall:maybe"}, "name.label", "yes"),
        ({"at_most": 5}, "success.beyond_range", "0.05"),
    ],
)
def test_a_faulty_gap_clause_is_refused(tmp_path, gap, code, advice):
    rule = {"min_gain": 0, "max_gap": {"slice": "site", "metric": "recall", "at_most": 0.1} | gap}
    bench = Bench.create(tmp_path, slices={"site": {"column": "site"}}, success=rule)
    (found,) = (each for each in bench.study.check().findings if each.severity == "error")
    assert found.code == code and advice in found.fix


@pytest.mark.slow
@pytest.mark.skipif(not (SHARED / "next/gap").is_dir(), reason="there is no ../shared")
def test_the_shared_study_fails_by_its_gap_in_every_output(tmp_path):
    for name in ("next/gap/plan.yaml", "theses/data/heart.csv"):
        (tmp_path / name).parent.mkdir(parents=True)
        shutil.copyfile(SHARED / name, tmp_path / name)
    expected = json.loads((SHARED / "next/gap/expected.json").read_text("utf-8"))
    study = Study(tmp_path / "next/gap/plan.yaml")
    study.lock()
    result = study.run(jobs=1)
    found = result.to_dict()
    assert found["verdict"] == "not_supported" == study.verify().verdict
    assert found["gap"]["difference"] == pytest.approx(expected["gap"]["difference"])
    for key, model in expected["models"].items():
        assert found["models"][key]["folds"] == pytest.approx(model["folds"], abs=1e-3)
    assert found["comparison"]["interval"] == pytest.approx(
        expected["comparison"]["interval"], abs=1e-3
    )
    assert "differ by at most 0.05" in " ".join(study.show().text.split())
    chapter = study.report(part="chapter", format="md").path
    for text in (result.text, result.report.read_text("utf-8"), chapter.read_text("utf-8")):
        assert "a gap of 0.247" in " ".join(text.split())
