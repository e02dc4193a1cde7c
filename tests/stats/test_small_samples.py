"""On one test set, an interval holds with few groups, few rows and few disagreements."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from planner.stats.bootstrap import bootstrap
from planner.stats.over_rows import mcnemar
from planner.stats.small_samples import LeastReach
from planner.stats.unit_sums import UnitSums
from tests.stats.builders import primary, said, verdict_of
from tests.stats.test_bootstrap import paired, two_models

NOT_WORSE = {"claim": "non_inferiority", "margin": 0.001}


def disagreeing(wins, losses, rows):
    truth, place = np.arange(rows) % 2, np.arange(rows)
    lost, won = place < losses, (place >= losses) & (place < wins + losses)
    return paired("accuracy", truth, said(truth ^ lost), said(truth ^ won))


@pytest.mark.parametrize("counts", [(1, 0, 40), (0, 3, 200), (4, 1, 60), (30, 12, 500)])
def test_for_accuracy_the_interval_holds_tangos(counts):
    pair = disagreeing(*counts)
    tango, found = mcnemar(pair).interval(0.05), bootstrap(pair).interval(0.05)
    slack = 0.01 * np.ptp(tango)
    assert found[0] <= tango[0] + slack and found[1] >= tango[1] - slack
    assert np.ptp(found) < 1.2 * np.ptp(tango)


def test_with_only_wins_the_lower_bound_is_tangos():
    pair = disagreeing(1, 0, 40)
    (below,), _ = LeastReach(pair, UnitSums(pair)).at(np.array([0.05]))
    assert pair.gain - below == pytest.approx(mcnemar(pair).interval(0.05)[0], abs=0.003)


@pytest.mark.parametrize(
    ("name", "test"),
    [
        *((name, "bootstrap") for name in ("recall", "f1", "balanced_accuracy", "mcc", "kappa")),
        *((name, "bootstrap") for name in ("roc_auc", "average_precision", "brier", "log_loss")),
        ("accuracy", "bootstrap"),
        ("accuracy", "mcnemar"),
        ("roc_auc", "delong"),
    ],
)
@pytest.mark.parametrize("claim", ["non_inferiority", "equivalence"])
def test_one_won_row_among_forty_positives_proves_no_margin(name, test, claim):
    truth = (np.arange(400) < 40).astype(int)
    ours = np.where(truth == 1, 0.9, 0.1)
    theirs = np.where(np.arange(400) == 0, 0.05, ours)
    models = {"candidate": said(scores=ours), "strong": said(scores=theirs)}
    sections = {"success": NOT_WORSE | {"claim": claim}, "test": {"method": test}}
    verdict = verdict_of(truth, models, folds=1, metric=primary(name), **sections)
    assert verdict.comparison.interval[0] < -0.001 and verdict.verdict == "inconclusive"


def test_one_slightly_better_estimate_proves_no_margin_for_a_loss():
    random = np.random.default_rng(0)
    truth = random.normal(size=100)
    ours = truth + random.normal(0, 0.5, 100)
    theirs = np.r_[ours[0] + 0.01 * np.sign(ours[0] - truth[0]), ours[1:]]
    models = {"candidate": said(ours), "strong": said(theirs)}
    verdict = verdict_of(
        truth, models, classes=(), folds=1, metric=primary("mae"), success=NOT_WORSE
    )
    assert verdict.verdict == "inconclusive"


def test_many_rows_still_show_a_small_margin():
    pair = disagreeing(10, 8, 5000)
    models = {"candidate": pair.candidate[0], "strong": pair.other[0]}
    success = NOT_WORSE | {"margin": 0.005}
    verdict = verdict_of(pair.truth, models, folds=1, metric=primary("f1"), success=success)
    assert verdict.verdict == "supported"


@pytest.mark.parametrize("expected_losses", [2, 3, 5, 8])
def test_at_the_margin_a_false_support_is_as_rare_as_promised(expected_losses):
    """The chance is summed exactly, over every count of lost rows beside one won row."""
    rows = 200
    margin = (expected_losses - 1) / rows
    chance = sum(
        stats.binom.pmf(losses, rows - 1, expected_losses / (rows - 1))
        for losses in range(expected_losses)
        if bootstrap(replace(disagreeing(1, losses, rows), has_margin=True)).interval(0.05)[0]
        > -margin
    )
    assert chance <= 0.025


def test_uneven_groups_get_the_jackknifes_interval_with_few_degrees_of_freedom():
    random, sizes = np.random.default_rng(0), np.array([60, 20, 5, 5, 4, 3, 3])
    groups = np.repeat(np.arange(7), sizes)
    gains = 5 + random.normal(size=7)[groups] + random.normal(0, 0.1, 100)
    pair = paired("mae", np.zeros(100), said(np.zeros(100)), said(gains), (), groups=groups)
    left_out = np.array([gains[groups != group].mean() for group in range(7)])
    error, units = np.sqrt(6 * left_out.var()), sizes.sum() ** 2 / (sizes**2).sum()
    half = stats.t.ppf(0.975, units - 1) * error
    low, high = bootstrap(pair).interval(0.05)
    assert (pair.gain - low, high - pair.gain) == pytest.approx((half, half), rel=0.01)


@pytest.mark.parametrize("name", ["f1", "f1_macro", "roc_auc", "log_loss", "rmse", "r2"])
@pytest.mark.parametrize("rows", [40, 3000])
def test_the_guard_only_widens_and_fades_with_the_rows(name, rows):
    pair = two_models(name, rows, resamples=400)
    plain = bootstrap(replace(pair, guards_small_samples=False))
    guarded = bootstrap(pair)
    (low, high), (lower, higher) = plain.interval(0.05), guarded.interval(0.05)
    assert lower <= low and higher >= high and guarded.p >= plain.p
    assert (guarded.p < 0.05) == (lower > 0 or higher < 0)
    assert rows < 3000 or higher - lower < 1.15 * (high - low)


@pytest.mark.parametrize("name", ["f1", "roc_auc", "rmse"])
def test_swapping_the_models_mirrors_the_least_reach(name):
    pair = two_models(name, 80)
    swapped = replace(pair, candidate=pair.other, other=pair.candidate, gain=-pair.gain)
    alphas = np.array([0.01, 0.05, 0.3])
    below, above = LeastReach(pair, UnitSums(pair)).at(alphas)
    mirrored = LeastReach(swapped, UnitSums(swapped)).at(alphas)
    np.testing.assert_allclose((above, below), mirrored, rtol=0.05)
