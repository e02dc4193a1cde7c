import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from planner.core.predictions import FoldPrediction
from planner.measures.measure import resolve
from planner.plan.schema import Metric
from planner.stats.bootstrap import bootstrap
from planner.stats.inference import FoldGains, PairedRows
from planner.stats.methods import METHODS
from planner.stats.seeds import with_seeds

MAE = resolve("mae", Metric(primary="mae", why="Errors cost alike."), ())


def compared(ours, theirs):
    """Each is by seed and row, and the truth is 0."""
    rows = np.arange(ours.shape[1])
    sides = (tuple(FoldPrediction(rows, each) for each in side) for side in (ours, theirs))
    gain = theirs.mean() - ours.mean()
    return bootstrap(PairedRows(MAE, np.zeros(len(rows)), *sides, gain, 1e-12, resamples=20_000))


@pytest.mark.parametrize("side", [0, 1])
def test_where_only_seeds_differ_the_interval_is_near_students(side):
    errors = np.random.default_rng(0).normal(5, 1, 8)
    sides = [np.full((1, 30), 9.0)]
    sides.insert(side, np.tile(errors[:, None], 30))
    gain = (9 - errors.mean()) * (1 - 2 * side)
    low, high = stats.t.interval(0.95, 7, gain, stats.sem(errors))
    assert compared(*sides).interval(0.05) == pytest.approx((low, high), abs=0.04 * (high - low))


def test_rows_and_seeds_add_their_variances():
    random = np.random.default_rng(1)
    of_rows, of_seeds = random.normal(10, 2, 400), random.normal(0, 0.7, 60)
    low, high = compared(of_rows + of_seeds[:, None], np.full((1, 400), 11.0)).interval(0.05)
    error = np.hypot(stats.sem(of_rows), stats.sem(of_seeds))
    assert (high - low) / 2 == pytest.approx(1.98 * error, rel=0.03)


def test_two_models_that_agree_seed_for_seed_have_no_variance():
    errors = np.random.default_rng(2).random((3, 20))
    assert compared(errors, errors).no_variance


@settings(max_examples=12, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.sampled_from(["corrected_t", "5x2cv_f", "wilcoxon", "sharp"]))
def test_seeds_never_narrow_an_interval_or_lower_a_p_value(seed, test):
    random = np.random.default_rng(seed)
    gains = random.normal(random.normal(0, 2), 1, 10)
    plain = METHODS[test].on_folds(FoldGains(gains, 5, 0.25, 0.0))
    wider = with_seeds(plain, gains.mean(), [random.normal(0, 0.5, 3)])
    (low, high), (lower, higher) = plain.interval(0.05), wider.interval(0.05)
    assert lower < low < high < higher and wider.p >= plain.p
    assert wider.p >= 0.05 or lower > 0 or higher < 0
