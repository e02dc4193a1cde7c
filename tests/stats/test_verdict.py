import json
from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import f1_score, r2_score

from planner.core.numbers import Scale, p_statement
from planner.core.predictions import ModelPredictions, Observations
from planner.measures.table import METRICS
from tests.stats.builders import (
    REGRESSION,
    TWO,
    blocks,
    clause,
    cut,
    from_matrix,
    noisy_scores,
    primary,
    said,
    verdict_of,
    verdict_of_losses,
)
from tests.support import compiled, kind_with, make_plan

SWING = np.array([-1, 1, -1, 1, 0])
BASE = np.array([3.1, 3.3, 3.7, 3.2, 3.9])
WORDS = {"met": "supported", "failed": "not_supported", "unresolved": "inconclusive"}


def gains_around(gain, half):
    """Five gains whose corrected 95% interval is `gain` plus or minus `half`."""
    return gain + SWING * half / (stats.t.ppf(0.975, 4) * np.sqrt(1 / 5 + 1 / 4))


BETTER = {"min_gain": 0.2}
SURELY_BETTER = BETTER | {"gain_judged_by": "lower_bound"}
NO_WORSE = {"claim": "non_inferiority", "margin": 0.2}
SAME = {"claim": "equivalence", "margin": 0.2}

STRONG = {
    "clearly better": (BETTER, 0.5, 0.1, "met", "the gain reaches 0.2"),
    "the estimate reaches it": (BETTER, 0.25, 0.1, "met", "the gain reaches 0.2"),
    "exactly the least gain": (BETTER, 0.2, 0.1, "met", "The gain is +0.200"),
    "a hair short": (BETTER, 0.19999, 0.1, "unresolved", "The gain is +0.19999"),
    "large but uncertain": (BETTER, 0.5, 0.6, "unresolved", "includes 0"),
    "real but too small": (BETTER, 0.1, 0.05, "failed", "lies above 0 but rules out"),
    "no difference": (BETTER, 0, 0.1, "failed", "rules out a gain as large as 0.2"),
    "worse": (BETTER, -0.5, 0.1, "failed", "the strong baseline is better"),
    "any gain will do": ({"min_gain": 0}, 0.02, 0.01, "met", "lies above 0 (p = 0.005)."),
    "bound reaches it": (SURELY_BETTER, 0.35, 0.1, "met", "its lower bound reaches 0.2"),
    "bound exactly": (SURELY_BETTER, 0.3, 0.1, "met", "its lower bound reaches 0.2"),
    "bound short": (SURELY_BETTER, 0.25, 0.1, "unresolved", "its lower bound is below 0.2"),
    "same gain on every fold": (BETTER, 0.3, 0, "unresolved", "same on every fold"),
    "same loss on every fold": (BETTER, -0.3, 0, "unresolved", "same on every fold"),
    "alike": (BETTER, 0, 0, "unresolved", "predict alike"),
    "slightly worse": (NO_WORSE, -0.1, 0.05, "met", "lies above −0.2"),
    "touching the margin": (NO_WORSE, -0.1, 0.1, "unresolved", "includes −0.2"),
    "perhaps much worse": (NO_WORSE, -0.3, 0.15, "unresolved", "includes −0.2"),
    "much worse": (NO_WORSE, -0.5, 0.1, "failed", "worse by more than the margin"),
    "alike is no evidence": (NO_WORSE, 0, 0, "unresolved", "predict alike"),
    "equivalent": (SAME, 0.05, 0.1, "met", "within ±0.2"),
    "equivalent at 90% only": (SAME, 0, 0.25, "met", "90% interval −0.192 to +0.192"),
    "too wide": (SAME, 0, 0.3, "unresolved", "reaches beyond ±0.2"),
    "too good": (SAME, 0.5, 0.1, "failed", "better by more than the margin"),
    "too bad": (SAME, -0.5, 0.1, "failed", "worse by more than the margin"),
}


@pytest.mark.parametrize("scenario", STRONG)
def test_the_strong_clause(scenario):
    success, gain, half, outcome, words = STRONG[scenario]
    verdict = verdict_of_losses(BASE - gains_around(gain, half), BASE, success=success)
    found = clause(verdict, "strong")
    assert (found.outcome, verdict.verdict) == (outcome, WORDS[outcome])
    assert words in found.detail
    assert "the reduction in MAE" in found.rule
    assert verdict.comparison.gain == pytest.approx(gain)
    assert (verdict.comparison.p is None) == (half == 0)
    assert verdict.comparison.level == (0.9 if success is SAME else 0.95)
    assert verdict.trivial_comparison.level == 0.95


@pytest.mark.parametrize(
    ("gain", "half", "outcome"),
    [
        (0.2, 0.1, "met"),
        (0.1, 0.1, "unresolved"),
        (-0.1, 0.2, "unresolved"),
        (-0.1, 0.1, "failed"),
        (0.1, 0, "met"),
        (0, 0, "failed"),
        (-0.1, 0, "failed"),
    ],
)
def test_the_trivial_clause(gain, half, outcome):
    verdict = verdict_of_losses(BASE, BASE + gains_around(1, 0.1), BASE + gains_around(gain, half))
    assert (clause(verdict, "trivial").outcome, verdict.verdict) == (outcome, WORDS[outcome])


def test_a_failed_clause_outweighs_an_unresolved_one():
    assert verdict_of_losses(BASE, BASE, BASE - 1).verdict == "not_supported"


@pytest.mark.parametrize("scale", [1e-15, 1e12])
def test_the_units_of_a_loss_do_not_matter(scale):
    losses = BASE - gains_around(0.3, 0.1), BASE, BASE + gains_around(1, 0.1)
    scaled = verdict_of_losses(
        *(scale * each for each in losses), success={"min_gain": 0.3 * scale}
    )
    assert scaled.verdict == "supported"
    assert scaled.comparison.p == pytest.approx(verdict_of_losses(*losses).comparison.p)


@pytest.mark.parametrize(
    ("method", "metric", "folds"),
    [
        ("corrected_t", "f1", 5),
        ("wilcoxon", "f1", 10),
        ("mcnemar", "accuracy", 1),
        ("delong", "roc_auc", 1),
        ("bootstrap", "roc_auc", 1),
    ],
)
def test_two_perfect_models_beat_the_trivial_one_and_predict_alike(method, metric, folds):
    truth = np.arange(100) % 2
    models = dict.fromkeys(("candidate", "strong"), said(scores=truth))
    plan = {"metric": primary(metric), "test": {"method": method}}
    verdict = verdict_of(truth, models, folds=folds, **plan)
    assert [one.outcome for one in verdict.clauses] == ["met", "unresolved"]
    assert (verdict.comparison.p, verdict.comparison.interval) == (None, None)
    assert "predict alike" in verdict.comparison.note


@pytest.mark.parametrize("folds", [1, 5])
def test_exact_fits_that_differ_by_rounding_predict_alike(folds):
    truth = np.linspace(1, 9, 50)
    models = {"candidate": said(truth), "strong": said(np.nextafter(truth, 10))}
    plan = {"metric": primary("mae"), "success": {"min_gain": 0}}
    verdict = verdict_of(truth, models, classes=(), folds=folds, **plan)
    assert (verdict.verdict, verdict.comparison.gain) == ("inconclusive", 0)
    assert "predict alike" in verdict.comparison.note


def test_an_interval_above_0_does_not_overrule_the_exact_p():
    ours, theirs = from_matrix([[0, 10], [22, 268]])
    models = {"candidate": said(ours), "strong": said(theirs)}
    found = clause(verdict_of(np.ones_like(ours), models, folds=1), "strong")
    assert found.outcome == "unresolved"
    assert "lies above 0, but p = 0.0501 is not below 0.05" in found.detail


def test_a_small_p_does_not_overrule_an_interval_that_includes_0():
    gains = np.repeat([1.0, -1, 1, -1, 1], 2) + np.tile([0.2, -0.2], 5)
    made, truth = blocks(10, 2, 5), np.zeros(10)
    losses = {"candidate": 3 - gains, "strong": [3.0] * 10, "trivial": [9.0] * 10}
    predictions = {
        key: ModelPredictions.unseeded(
            cut(said(np.full(10, loss)), made).first_seed[fold] for fold, loss in enumerate(each)
        )
        for key, each in losses.items()
    }
    design = {"splits": {"scheme": "5x2"}, "test": {"method": "5x2cv_f"}}
    plan = make_plan(data=REGRESSION, metric=primary("mae"), **design)
    found = clause(
        compiled(plan).judge(Observations(truth, kind_with(())), made, predictions), "strong"
    )
    assert found.outcome == "unresolved"
    assert "Although p = 0.0" in found.detail


def test_one_undefined_fold_leaves_the_clause_unresolved():
    truth = np.arange(20) % 2
    models = {"candidate": said(truth * (np.arange(20) >= 4)), "strong": said(np.ones(20, int))}
    verdict = verdict_of(truth, models, metric=primary("precision"))
    scores = verdict.models["candidate"]
    assert (scores.folds, scores.mean, scores.pooled) == ((None, 1, 1, 1, 1), None, 1)
    assert (verdict.verdict, verdict.comparison.gain) == ("inconclusive", None)
    assert 'undefined for "Candidate" on fold 1.' in clause(verdict, "strong").detail


def test_error_reduction():
    truth = np.ones(100, int)
    models = {"candidate": said(np.arange(100) >= 5), "strong": said(np.arange(100) >= 20)}
    assert verdict_of(truth, models).comparison.error_reduction == pytest.approx(0.75)
    assert verdict_of_losses(0.9 * BASE, BASE).comparison.error_reduction == pytest.approx(0.1)


def test_the_plain_t_test_comes_with_the_corrected_one_and_a_caveat():
    losses = BASE - gains_around(0.3, 0.35), BASE
    plain, corrected = (verdict_of_losses(*losses, test={"method": m}) for m in ("paired_t", None))
    assert (plain.verdict, corrected.verdict) == ("supported", "inconclusive")
    assert plain.corrected_comparison == corrected.comparison
    assert corrected.corrected_comparison is None
    assert "treats folds as independent" in plain.notes[0]


def test_further_models_are_corrected_and_ranked_but_change_nothing():
    losses = BASE - gains_around(0.5, 0.1), BASE
    more = {"baseline_1": BASE - 2 * gains_around(1, 0.3), "ablation_1": BASE + 1 + SWING / 2}
    model = {"steps": ["ridge"]}
    plan = {
        "baselines": {"trivial": "mean", "strong": model, "others": [model]},
        "ablations": [{"drop_features": ["x"]}],
    }
    alone, verdict = verdict_of_losses(*losses), verdict_of_losses(*losses, more=more, **plan)
    assert (verdict.verdict, verdict.clauses, alone.ranking) == ("supported", alone.clauses, None)
    better, worse = verdict.secondary_comparisons
    assert (better.comparison.gain, worse.comparison.gain) == pytest.approx((-1.5, 1.5))
    assert better.p_adjusted == pytest.approx(2 * better.comparison.p)
    assert worse.p_adjusted == pytest.approx(worse.comparison.p)
    ranks = {"baseline_1": 1, "candidate": 2, "strong": 3, "ablation_1": 4}
    assert verdict.ranking.mean_ranks == ranks


def test_leave_one_out_gives_pooled_scores_and_no_test():
    random, truth = np.random.default_rng(0), np.arange(30) % 2
    models = {key: said(scores=noisy_scores(random, truth, 1)) for key in ("candidate", "strong")}
    plan = {"splits": {"scheme": "leave_one_out"}, "metric": primary("f1")}
    verdict = verdict_of(truth, models, folds=30, bands=np.arange(30) // 15, **plan)
    ours, theirs = (f1_score(truth, model.predicted) for model in models.values())
    assert (verdict.models["candidate"].mean, verdict.models["candidate"].std) == (ours, None)
    assert (verdict.comparison.gain, verdict.comparison.p) == (ours - theirs, None)
    assert verdict.verdict == "inconclusive"


def test_adjusted_r2_uses_each_models_feature_count():
    random = np.random.default_rng(0)
    truth, made = random.normal(size=40), blocks(40, 2, repeats=3)
    model = said(truth + random.normal(size=40))
    baselines = {"trivial": "mean", "strong": {"steps": ["ridge"], "features": ["a", "b"]}}
    metric = primary("r2", secondary=["adjusted_r2"])
    plan = make_plan(data=REGRESSION, metric=metric, baselines=baselines)
    predictions = dict.fromkeys(("candidate", "strong", "trivial"), cut(model, made))
    verdict = compiled(plan).judge(
        Observations(truth, kind_with(())), made, predictions, list("abcdefghi")
    )
    r2 = r2_score(truth, model.predicted)
    found = [scores.pooled for scores in verdict.secondary_metrics[0].models.values()]
    assert found == pytest.approx([1 - (1 - r2) * 39 / 30, 1 - (1 - r2) * 39 / 37, r2])


@pytest.mark.parametrize(
    ("smallest", "plan", "words"),
    [
        (0.0, {}, "is 0 in 1 test row."),
        (0.01, {}, "near 0 in 1 test row"),
        (1.0, {"splits": {"scheme": "time", "order_by": "day"}}, "drifts slowly"),
        (1.0, {"groups": np.arange(20) // 2}, "only 10 groups"),
        (1.0, {"bands": np.arange(20) % 2}, "takes the fitted models as fixed"),
        (1.0, {"success": SAME}, "rests on the interval alone"),
    ],
)
def test_caveats_appear_only_where_they_apply(smallest, plan, words):
    def notes(smallest, **plan):
        truth = np.linspace(smallest, 20, 20)
        models = {"candidate": said(truth + 1), "strong": said(truth + 2)}
        return " ".join(verdict_of(truth, models, classes=(), metric=primary("mape"), **plan).notes)

    assert words in notes(smallest, **plan)
    assert words not in notes(1.0)


def test_margins_leave_brier_undefined_and_say_so():
    truth = np.arange(20) % 2
    models = {
        "candidate": said(scores=3.0 * truth, probabilistic=False),
        "strong": said(scores=truth),
    }
    verdict = verdict_of(truth, models, metric=primary("roc_auc", secondary=["brier"]))
    brier = verdict.secondary_metrics[0].models
    assert (brier["candidate"].mean, brier["strong"].mean) == (None, 0)
    assert 'Without probabilities from "Candidate"' in verdict.notes[-1]


OF_TWO_CLASSES_OR_NUMBERS = sorted(
    {name for name, each in METRICS.items() if not (each.needs_tags or each.counting)}
    - {"top_k_accuracy", "c_index", "uno_c", "integrated_brier"}
)


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@settings(max_examples=200)
@given(st.sampled_from(OF_TWO_CLASSES_OR_NUMBERS), st.sampled_from([1, 2, 3]), st.data())
def test_any_tiny_study_gets_a_finite_repeatable_verdict(name, folds, data):
    values = st.lists(st.sampled_from([0, 0.3, 0.5, 1]), min_size=9, max_size=9).map(np.array)
    truth, ours, theirs, bands = (data.draw(values) for _ in range(4))
    regression = METRICS[name].needs == "value"
    models = [said(each) if regression else said(scores=each) for each in (ours, theirs)]
    costs = {"false_positive": 1, "false_negative": 3}
    way = data.draw(st.sampled_from(["estimate", "lower_bound", "harm_shown"]))
    first, again = (
        verdict_of(
            truth if regression else (truth >= 0.5).astype(int),
            dict(zip(("candidate", "strong"), models, strict=True)),
            classes=() if regression else TWO,
            folds=folds,
            bands=2 * bands,
            metric=primary(name, beta=2, k=2, max_fpr=0.5, costs=costs),
            test={"resamples": 200},
            success={"min_gain": 0.01, "max_slice_drop": 0.01, "slices_judged_by": way},
        )
        for _ in range(2)
    )
    assert json.dumps(asdict(first), allow_nan=False) == json.dumps(asdict(again))
    assert all(one.detail.endswith(".") and "safe" not in one.detail for one in first.clauses)


def test_rounding_never_moves_a_number_across_its_limit():
    scale = Scale(3, (0.0, 0.02), 0.05, 3)
    assert (scale.gain(0.0199996), scale.gain(0.3 - 0.28)) == ("+0.0199996", "+0.020")
    assert p_statement(0.049996, 0.05) == "p = 0.049996"
    assert p_statement(0.0005, 0.0001) == "p = 0.001"


def test_a_rival_that_flags_nothing_under_a_floor_is_pointed_out():
    truth = np.arange(50) % 2
    models = {"candidate": said(truth), "strong": said(truth * (np.arange(50) < 30))}
    floor = {"threshold": {"min_precision": 0.9}}
    notes = verdict_of(truth, models, metric=primary("recall"), selection=floor).notes
    (note,) = [note for note in notes if "flags no row" in note]
    assert "in 2 of 5 test parts" in note
