import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import average_precision_score, f1_score, roc_auc_score

from tests.stats.builders import (
    THREE,
    clause,
    from_matrix,
    noisy_scores,
    primary,
    said,
    verdict_of,
)


def judged(*slices, way="estimate", drop=0.05, least=None, **plan):
    """Each slice is (rows, rows that only the candidate gets right, rows that only it misses)."""
    parts = [from_matrix([[0, lost], [won, rows - won - lost]]) for rows, won, lost in slices]
    ours, theirs = (np.concatenate(right) for right in zip(*parts, strict=True))
    truth = np.arange(len(ours)) % 2
    models = {"candidate": said(truth == ours), "strong": said(truth == theirs)}
    bands = np.repeat(np.arange(len(slices)), [rows for rows, _, _ in slices])
    success = {"max_slice_drop": drop, "slices_judged_by": way, "min_slice_cases": least}
    labels = tuple(f"s{number}" for number in range(len(slices)))
    success |= {"min_gain": 0}
    return verdict_of(truth, models, bands=bands, labels=labels, success=success, **plan)


GOOD = (1000, 100, 20)
SCENARIOS = {
    # The second slice, then the outcome by estimate, lower_bound and harm_shown.
    "better": (GOOD, "met", "met", "met"),
    "even but small": ((40, 4, 4), "met", "unresolved", "met"),
    "exactly at the limit": ((100, 5, 10), "met", "unresolved", "met"),
    "lower, perhaps by luck": ((40, 3, 7), "unresolved", "unresolved", "met"),
    "harmed": ((400, 5, 100), "failed", "failed", "failed"),
    "empty": ((0, 0, 0), "unresolved", "unresolved", "unresolved"),
    "one row, lost": ((1, 0, 1), "unresolved", "unresolved", "met"),
    "two rows, lost": ((2, 0, 2), "unresolved", "unresolved", "met"),
    "many rows, all lost": ((30, 0, 30), "failed", "failed", "failed"),
    "alike on few rows": ((10, 0, 0), "met", "unresolved", "met"),
    "alike on many rows": ((500, 0, 0), "met", "met", "met"),
}


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_each_way_of_judging(scenario):
    second, *outcomes = SCENARIOS[scenario]
    for way, outcome in zip(("estimate", "lower_bound", "harm_shown"), outcomes, strict=True):
        verdict = judged(GOOD, second, way=way)
        assert [one.outcome for one in verdict.slices] == ["met", outcome]
        found = clause(verdict, "slices")
        assert found.outcome == outcome
        assert outcome == "met" or '"band: s1"' in found.detail
        assert found.detail.startswith("No harm shown") == ((way, outcome) == ("harm_shown", "met"))


def test_a_small_or_empty_slice_can_be_exempted_beforehand():
    verdict = judged(GOOD, (30, 0, 30), (0, 0, 0), (31, 1, 0), least=31)
    assert [one.outcome for one in verdict.slices] == ["met", "exempt", "exempt", "met"]
    assert clause(verdict, "slices").outcome == "met"
    assert 'too few cases: "band: s1" and "band: s2".' in clause(verdict, "slices").detail


def test_a_clause_that_nothing_tested_is_not_met():
    verdict = judged(GOOD, least=5000)
    assert (clause(verdict, "slices").outcome, verdict.verdict) == ("unresolved", "inconclusive")
    assert "No slice was judged" in clause(verdict, "slices").detail


def test_without_the_clause_slices_are_only_described():
    verdict = judged(GOOD, (400, 5, 100), drop=None)
    assert [one.outcome for one in verdict.slices] == [None, None]
    assert [one.name for one in verdict.clauses] == ["trivial", "strong"]


@pytest.mark.parametrize("count", [1, 4, 100])
def test_intervals_widen_with_the_number_of_slices(count):
    found = judged(*[(1000, 150, 100)] * count).slices[0]
    error = np.sqrt((0.25 - 0.05**2) / 1000)
    for interval, alpha in ((found.interval, 0.05), (found.adjusted_interval, 0.05 / count)):
        assert np.ptp(interval) == pytest.approx(2 * stats.norm.isf(alpha / 2) * error, rel=0.08)


def test_a_row_counts_once_across_repeats():
    assert judged(GOOD, (60, 9, 4), repeats=5).slices == judged(GOOD, (60, 9, 4)).slices


def test_groups_are_resampled_whole():
    by_row, by_group = (judged(GOOD, groups=g).slices[0] for g in (None, np.arange(1000) // 20))
    assert np.ptp(by_group.interval) > 3 * np.ptp(by_row.interval)


def by_class(metric, **success):
    """Slice a holds both classes, b only positives and c only negatives."""
    random, truth = np.random.default_rng(0), np.arange(200) % 2
    bands = np.where(np.arange(200) < 100, 0, 2 - truth)
    models = {key: said(scores=noisy_scores(random, truth, 1)) for key in ("candidate", "strong")}
    success |= {"min_gain": 0, "max_slice_drop": 0.9}
    verdict = verdict_of(truth, models, bands=bands, metric=primary(metric), success=success)
    return verdict, truth, models["candidate"].predicted, bands


def test_counts_and_scores():
    verdict, truth, predicted, bands = by_class("f1")
    mixed, positives, negatives = verdict.slices
    assert [(one.rows, one.positives) for one in verdict.slices] == [(100, 50), (50, 50), (50, 0)]
    assert mixed.scores["candidate"] == f1_score(truth[:100], predicted[:100])
    assert mixed.gain == mixed.scores["candidate"] - mixed.scores["strong"]
    assert (positives.scores["candidate"], positives.scores["trivial"]) == (
        predicted[bands == 1].mean(),
        0,
    )
    assert (set(negatives.scores.values()), negatives.gain) == ({None}, None)
    assert negatives.note == 'Cannot be scored. It holds only "no", so F1 is undefined.'
    assert clause(verdict, "slices").outcome == "unresolved"
    assert by_class("f1", min_slice_cases=10)[0].slices[2].outcome == "exempt"


@pytest.mark.parametrize(
    ("metric", "on_positives", "on_negatives"),
    [
        ("accuracy", "recall", "accuracy"),
        ("precision", "recall", None),
        ("roc_auc", "recall", None),
        ("mcc", "recall", None),
        ("specificity", "recall", "specificity"),
        ("balanced_accuracy", "recall", "recall:no"),
        ("brier", "brier", "brier"),
    ],
)
def test_what_scores_a_slice_of_one_class(metric, on_positives, on_negatives):
    found = [None if one.gain is None else one.metric for one in by_class(metric)[0].slices]
    assert found == [metric, on_positives, on_negatives]


def test_a_macro_metric_averages_over_the_classes_that_a_slice_holds():
    truth = np.array([0, 1] * 10 + [2] * 10)
    predicted = np.where(np.isin(np.arange(30), [0, 29]), 2 - truth, truth)
    models = {"candidate": said(predicted), "strong": said(truth)}
    plan = {"classes": THREE, "metric": primary("f1_macro")}
    two, one = verdict_of(truth, models, bands=truth // 2, **plan).slices
    expected = f1_score(truth[:20], predicted[:20], labels=[0, 1], average="macro")
    assert (two.scores["candidate"], two.positives) == (expected, None)
    assert '"a" and "b"' in two.note
    assert (one.metric, one.scores["candidate"]) == ("recall:c", 0.9)


def test_a_slice_that_one_models_answers_leave_undefined_is_not_exempt():
    truth = np.arange(40) % 2
    models = {"candidate": said(truth * (np.arange(40) < 20)), "strong": said(truth)}
    success = {"min_gain": 0, "max_slice_drop": 0.1, "min_slice_cases": 5}
    plan = {"metric": primary("precision"), "success": success}
    found = verdict_of(truth, models, bands=np.arange(40) // 20, **plan).slices[1]
    assert (found.scores["candidate"], found.scores["strong"]) == (None, 1)
    assert found.outcome == "unresolved"


def on_mixed_scales(metric="roc_auc", skills=(1, 1), mixed="candidate", way=None, **plan):
    """Two models that differ by skill alone, but one's scores are shifted in each fold."""
    truth, fold = np.arange(2000) % 2, np.arange(2000) // 400
    scores = {
        key: noisy_scores(np.random.default_rng(0), truth, skill)
        for key, skill in zip(("candidate", "strong"), skills, strict=True)
    }
    scores[mixed] = (scores[mixed] + fold) / 5
    clause = {"max_slice_drop": 0.02, "slices_judged_by": way} if way else {}
    bands = np.random.default_rng(1).integers(2, size=2000)
    models = {key: said(scores=each) for key, each in scores.items()}
    plan |= {"metric": primary(metric, **plan.pop("given", {})), "test": {"resamples": 400}}
    verdict = verdict_of(truth, models, bands=bands, success={"min_gain": 0} | clause, **plan)
    return verdict, truth[bands == 0], {key: each[bands == 0] for key, each in scores.items()}


@pytest.mark.parametrize("way", ["estimate", "lower_bound", "harm_shown"])
@pytest.mark.parametrize(
    ("metric", "given", "reference"),
    [
        ("roc_auc", {}, roc_auc_score),
        ("average_precision", {}, average_precision_score),
        ("partial_auc", {"max_fpr": 0.2}, lambda *each: roc_auc_score(*each, max_fpr=0.2)),
    ],
)
def test_scales_that_differ_between_folds_show_no_harm(metric, given, reference, way):
    verdict, truth, scores = on_mixed_scales(metric, way=way, given=given)
    first = verdict.slices[0]
    expected = {key: reference(truth, each) for key, each in scores.items()}
    assert first.gain == pytest.approx(expected["candidate"] - expected["strong"])
    assert first.adjusted_interval[1] < -0.02
    assert [one.outcome for one in verdict.slices] == ["unresolved"] * 2
    assert "within each fold the gain is 0." in first.note
    found = clause(verdict, "slices")
    assert found.outcome == "unresolved"
    assert found.detail.startswith("Pooled scores and ranks taken within each fold disagree")


def test_scales_that_differ_between_folds_hide_no_harm():
    first = on_mixed_scales(skills=(0.5, 1), mixed="strong", way="estimate")[0].slices[0]
    assert first.gain > 0
    assert first.outcome == "unresolved"
    assert "met on pooled scores and failed on ranks" in first.note


@pytest.mark.parametrize(
    ("skills", "mixed", "outcome"), [((0.5, 1), "candidate", "failed"), ((1, 0.5), "strong", "met")]
)
def test_where_scores_and_ranks_agree_the_outcome_stands(skills, mixed, outcome):
    verdict = on_mixed_scales(skills=skills, mixed=mixed, way="estimate")[0]
    assert clause(verdict, "slices").outcome == outcome


def test_without_the_clause_a_gain_on_ranks_is_noted_where_it_differs():
    verdict, truth, _ = on_mixed_scales(skills=(0.5, 1))
    whole, inside = np.arange(2000) % 2, np.random.default_rng(1).integers(2, size=2000) == 0
    by_fold = (noisy_scores(np.random.default_rng(0), whole, s).reshape(5, -1) for s in (0.5, 1))
    ours, theirs = (
        roc_auc_score(truth, stats.rankdata(s, axis=1).ravel()[inside]) for s in by_fold
    )
    assert verdict.slices[0].outcome is None
    assert f"the gain is {ours - theirs:+.3f}.".replace("-", "−") in verdict.slices[0].note
    assert "ranks" not in on_mixed_scales(folds=1)[0].slices[0].note
    assert "ranks" not in on_mixed_scales("recall_at_k", given={"k": 50})[0].slices[0].note


def test_each_class_is_ranked_separately():
    truth = np.arange(600) % 3
    scores = np.eye(3)[truth] + np.random.default_rng(0).normal(size=(600, 3))
    shifted = scores + np.outer(np.arange(600) // 120, [1, -2, 3])
    models = {"candidate": said(scores=shifted), "strong": said(scores=scores)}
    plan = {"classes": THREE, "metric": primary("roc_auc")}
    first = verdict_of(truth, models, bands=np.arange(600) % 2, **plan).slices[0]
    assert first.gain < -0.05
    assert "within each fold the gain is 0." in first.note
