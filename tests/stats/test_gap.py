"""The clause that limits the gap between the levels of a slice."""

import fairlearn.metrics as fairlearn
import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from planner.core.predictions import FoldPrediction, Observations, Slicing
from planner.experiment.way_on import shortfalls
from planner.plan.schema import MaxGap
from planner.stats.gap_clause import pooled_levels
from tests.stats.builders import THREE, clause, primary, said, verdict_of
from tests.support import compiled, kind_with, make_plan


def success(metric="recall", at_most=0.1, **more):
    return {
        "min_gain": 0,
        "max_gap": {"slice": "band", "metric": metric, "at_most": at_most},
    } | more


def judged(truth, predicted, bands, rule=None, **plan):
    truth = np.asarray(truth)
    models = {"candidate": said(predicted), "strong": said(np.zeros_like(truth))}
    return verdict_of(truth, models, bands=bands, success=rule or success(), **plan)


def of_recalls(*levels, rule=None, **plan):
    """Each level is (hits, positives), and has ten negatives too."""
    truth = np.concatenate([np.arange(n + 10) < n for _, n in levels]).astype(int)
    predicted = np.concatenate([np.arange(n + 10) < hits for hits, n in levels]).astype(int)
    bands = np.repeat(np.arange(len(levels)), [n + 10 for _, n in levels])
    return judged(truth, predicted, bands, rule, **plan)


RANDOM = np.random.default_rng(0)
TRUTH, BANDS = RANDOM.integers(2, size=300), RANDOM.integers(3, size=300)
ANSWERS = np.where(RANDOM.random(300) < 0.1 + 0.1 * BANDS, 1 - TRUTH, TRUTH)
VALUES = TRUTH + RANDOM.normal(size=300) * (1 + BANDS)


@pytest.mark.parametrize(
    ("name", "theirs"),
    [
        ("recall", "true_positive_rate"),
        ("fnr", "false_negative_rate"),
        ("fpr", "false_positive_rate"),
        ("specificity", "true_negative_rate"),
        ("selection_rate", "selection_rate"),
        ("precision", metrics.precision_score),
        ("npv", lambda truth, given: metrics.precision_score(truth, given, pos_label=0)),
        ("accuracy", metrics.accuracy_score),
        ("f1", metrics.f1_score),
        ("mae", metrics.mean_absolute_error),
        ("mse", metrics.mean_squared_error),
        ("rmse", metrics.root_mean_squared_error),
    ],
)
def test_scores_and_gap_are_those_of_fairlearn(name, theirs):
    truth, given, plan = TRUTH, ANSWERS, {}
    if name in ("mae", "mse", "rmse"):
        truth, given, plan = TRUTH.astype(float), VALUES, {"classes": (), "metric": primary("mae")}
    function = getattr(fairlearn, theirs) if isinstance(theirs, str) else theirs
    frame = fairlearn.MetricFrame(
        metrics=function, y_true=truth, y_pred=given, sensitive_features=BANDS
    )
    gap = judged(truth, given, BANDS, success(name), folds=2, **plan).gap
    assert [each.score for each in gap.levels] == pytest.approx(list(frame.by_group))
    assert gap.difference == pytest.approx(frame.difference())
    assert gap.interval[0] <= gap.difference <= gap.interval[1]


def test_one_class_of_many_can_be_named():
    truth, given = TRUTH + (BANDS == 0), ANSWERS + (BANDS == 0)
    gap = judged(truth, given, np.arange(300) % 2, success(f"recall:{THREE[1]}"), classes=THREE).gap
    expected = [np.mean(given[n::2][truth[n::2] == 1] == 1) for n in (0, 1)]
    assert [each.score for each in gap.levels] == pytest.approx(expected)


def test_two_levels_get_newcombes_interval_from_wilsons():
    gap = of_recalls((56, 70), (48, 80)).gap
    high, low = (stats.binomtest(*n).proportion_ci(method="wilson") for n in ((56, 70), (48, 80)))
    assert gap.levels[0].interval == pytest.approx(tuple(high))
    expected = (
        0.2 - np.hypot(0.8 - high.low, low.high - 0.6),
        0.2 + np.hypot(high.high - 0.8, 0.6 - low.low),
    )
    assert gap.interval == pytest.approx(expected)


@pytest.mark.parametrize(
    ("levels", "outcome"),
    [
        ([(800, 1000), (790, 1000)], "met"),
        ([(800, 1000), (600, 1000)], "failed"),
        ([(40, 50), (39, 50)], "unresolved"),
        ([(5, 5), (1000, 1000)], "unresolved"),
        ([(0, 5), (0, 5)], "unresolved"),
        ([(200, 200), (200, 200)], "met"),
        ([(800, 1000), (790, 1000), (0, 0)], "unresolved"),
        ([(800, 1000), (600, 1000), (0, 0)], "failed"),
        ([(800, 1000), (0, 0)], "unresolved"),
        ([(800, 1000)], "unresolved"),
    ],
)
def test_the_outcome_follows_the_interval(levels, outcome):
    verdict = of_recalls(*levels, folds=2)
    assert clause(verdict, "gap").outcome == outcome
    assert ("There are no positives" in clause(verdict, "gap").detail) == ((0, 0) in levels)
    assert outcome == "met" or verdict.verdict != "supported"


def test_a_level_without_cases_can_be_exempted_beforehand():
    verdict = of_recalls((800, 1000), (790, 1000), (0, 0), (1, 9), rule=success(min_slice_cases=20))
    assert [each.exempt for each in verdict.gap.levels] == [False, False, True, True]
    assert verdict.gap.difference == pytest.approx(0.01)
    assert clause(verdict, "gap").outcome == "met"


@pytest.mark.parametrize("name", ["recall", "precision"])
def test_repeats_count_each_row_once(name):
    test = {"method": "corrected_t"}
    once, often = (
        judged(TRUTH, ANSWERS, BANDS, success(name), repeats=n, test=test).gap for n in (1, 5)
    )
    assert often.interval == pytest.approx(once.interval)
    assert [each.cases for each in often.levels] == [each.cases for each in once.levels]


@pytest.mark.parametrize("name", ["recall", "mae"])
def test_copies_within_a_group_add_nothing(name):
    truth, given, plan = TRUTH, ANSWERS, {}
    if name == "mae":
        truth, given, plan = TRUTH.astype(float), VALUES, {"classes": (), "metric": primary("mae")}
    alone = judged(truth, given, BANDS, success(name), **plan).gap
    copied = (np.repeat(each, 6) for each in (truth, given, BANDS))
    grouped = judged(*copied, success(name), groups=np.arange(1800) // 6, **plan).gap
    assert grouped.interval == pytest.approx(alone.interval, rel=0.1, abs=0.01)


def test_groups_without_a_miss_count_as_one_case_each():
    groups = np.arange(420) // 42
    verdict = of_recalls((200, 200), (200, 200), groups=groups)
    assert clause(verdict, "gap").outcome == "unresolved" and verdict.gap.interval[1] > 0.4


def test_many_equal_levels_show_no_gap_although_their_extremes_differ():
    hits = np.random.default_rng(1).binomial(60, 0.7, size=8)
    gap = of_recalls(*((n, 60) for n in hits), folds=2).gap
    assert gap.difference > 0.1 and gap.interval[0] == 0


def test_a_failed_gap_says_by_how_much():
    verdict = of_recalls((800, 1000), (600, 1000))
    (missed,) = shortfalls(compiled(make_plan(success=success())), verdict)
    least = verdict.gap.interval[0] - 0.1
    assert f"recall by band exceeds 0.1 by 0.100, and by {least:.3f} even" in missed


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("groups", [None, BANDS, np.arange(300) // 5])
def test_a_model_that_flags_nothing_or_never_errs_leaves_the_clause_open(groups):
    silent = judged(TRUTH, 0 * TRUTH, BANDS, success("precision"), groups=groups)
    assert (silent.gap.difference, clause(silent, "gap").outcome) == (None, "unresolved")
    plan = {"classes": (), "metric": primary("mae"), "groups": groups}
    exact = judged(VALUES, VALUES, BANDS, success("mae"), **plan)
    assert (exact.gap.difference, exact.gap.interval) == (0, None)
    assert clause(exact, "gap").outcome == "unresolved"


def test_a_level_that_is_one_group_has_no_interval():
    verdict = judged(TRUTH, ANSWERS, BANDS, groups=BANDS)
    assert verdict.gap.interval is None and "too few rows, groups" in clause(verdict, "gap").detail


def test_overlapping_forecasts_are_no_independent_cases():
    """The true gap is the limit. Taken row by row, about a fifth of these studies meet it."""
    random, days = np.random.default_rng(0), 300
    shops, times = np.repeat([0, 1], days), np.tile(np.arange(days), 2)
    slicings = (Slicing("shop", ("a", "b"), shops),)
    observations = Observations(np.zeros(2 * days), kind_with(()), None, slicings, times)
    limit, met = MaxGap(slice="shop", metric="mae", at_most=0.4), 0
    for _ in range(200):
        errors = np.convolve(random.normal(size=2 * days + 6), np.ones(7), "valid")
        errors *= (1 + 0.4 * shops) / np.sqrt(7 * 2 / np.pi)
        levels = pooled_levels(limit, observations, FoldPrediction(np.arange(2 * days), errors))
        met += levels.gap_ends(0.05, np.ones(2, bool))[1] <= limit.at_most
    assert met <= 10
