"""The statistical tests against SciPy, and against their own definitions."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, stats

from planner.stats import over_folds
from planner.stats.inference import FoldGains
from planner.stats.many_models import adjust, friedman
from tests.stats.builders import from_matrix, noisy_scores, primary, said, verdict_of

seeds = st.integers(0, 2**32 - 1)


def gains_of(seed, folds, repeats=1):
    return FoldGains(np.random.default_rng(seed).normal(0.5, 1, folds), repeats, 0.25, 1e-12)


@given(seeds, st.integers(2, 30))
def test_t_tests(seed, folds):
    gains = gains_of(seed, folds)
    expected, found = stats.ttest_1samp(gains.values, 0), over_folds.paired_t(gains)
    assert (found.p, *found.interval(0.1)) == pytest.approx(
        (expected.pvalue, *expected.confidence_interval(0.9))
    )
    shrunk = expected.statistic / np.sqrt(1 + folds * 0.25)
    assert over_folds.corrected_t(gains).p == pytest.approx(2 * stats.t.sf(abs(shrunk), folds - 1))


def test_the_strict_form_gives_repeats_no_degrees_of_freedom():
    gains = gains_of(0, 25, repeats=5)
    usual, strict = over_folds.corrected_t(gains), over_folds.corrected_t_strict(gains)
    assert (usual.df, strict.df, strict.statistic) == (24, 4, usual.statistic)
    assert strict.p == pytest.approx(2 * stats.t.sf(usual.statistic, 4))


@given(seeds)
def test_5x2cv_f(seed):
    gains = gains_of(seed, 10, repeats=5)
    statistic = (gains.values**2).sum() / ((gains.values[::2] - gains.values[1::2]) ** 2).sum()
    found = over_folds.five_by_two_f(gains)
    assert (found.statistic, found.p) == pytest.approx((statistic, stats.f.sf(statistic, 10, 5)))


@given(seeds, st.integers(6, 25))
def test_wilcoxon_and_its_interval(seed, folds):
    gains = gains_of(seed, folds)
    found, expected = over_folds.wilcoxon(gains), stats.wilcoxon(gains.values, method="exact")
    assert (found.statistic, found.p) == pytest.approx((expected.statistic, expected.pvalue))
    lower, upper = found.interval(0.05)
    shifts = lower - 1e-9, lower + 1e-9, upper - 1e-9, upper + 1e-9
    rejected = [stats.wilcoxon(gains.values - at, method="exact").pvalue < 0.05 for at in shifts]
    assert rejected == [True, False, False, True]


def test_wilcoxon_is_exact_with_ties_and_zeros_that_rounding_hides():
    whole = np.array([1, 1, -1, 0, 2, 2, 3, 4])
    blurred = (np.linspace(0.1, 0.8, 8) + whole / 100) - np.linspace(0.1, 0.8, 8)
    expected = stats.wilcoxon(whole, zero_method="zsplit", method=stats.PermutationMethod())
    found = over_folds.wilcoxon(FoldGains(blurred, 1, 0.0, 1e-12))
    assert (found.statistic, found.p) == pytest.approx((expected.statistic, expected.pvalue))


@pytest.mark.parametrize(("wins", "losses", "rows"), [(18, 7, 200), (5, 1, 12), (4, 0, 50)])
def test_mcnemars_interval_ends_where_the_score_test_rejects(wins, losses, rows):
    ours, theirs = from_matrix([[0, losses], [wins, rows - wins - losses]])
    models = {"candidate": said(ours), "strong": said(theirs)}
    found = verdict_of(np.ones_like(ours), models, folds=1).comparison
    assert found.p == pytest.approx(stats.binomtest(wins, wins + losses).pvalue)
    for gain, z in zip(found.interval, (1.959964, -1.959964), strict=True):

        def surprise(rate, gain=gain):
            chances = rate + gain, rate, 1 - 2 * rate - gain
            return -np.dot([wins, losses, rows - wins - losses], np.log(chances))

        bounds = max(0, -gain), (1 - gain) / 2
        rate = optimize.minimize_scalar(surprise, bounds=bounds, options={"xatol": 1e-12}).x
        spread = np.sqrt(rows * (2 * rate + gain - gain**2))
        assert (wins - losses - rows * gain) / spread == pytest.approx(z, abs=1e-5)


DESIGNS = [
    ("corrected_t", "f1", 5, 2),
    ("corrected_t_strict", "roc_auc", 5, 2),
    ("paired_t", "average_precision", 5, 1),
    ("wilcoxon", "brier", 8, 1),
    ("5x2cv_f", "log_loss", 2, 5),
    ("mcnemar", "accuracy", 1, 1),
    ("delong", "roc_auc", 1, 1),
    ("bootstrap", "mcc", 1, 1),
    ("bootstrap", "average_precision", 1, 1),
]


@pytest.mark.parametrize(("method", "metric", "folds", "repeats"), DESIGNS)
@settings(max_examples=10)
@given(seed=seeds)
def test_swapping_the_models_negates_the_gain(method, metric, folds, repeats, seed):
    random = np.random.default_rng(seed)
    truth = np.arange(160) % 2
    models = [said(scores=noisy_scores(random, truth, skill)) for skill in (1.0, 0.7)]
    plan = {"metric": primary(metric), "test": {"method": method, "resamples": 200}}
    one, other = (
        verdict_of(
            truth,
            {"candidate": a, "strong": b},
            folds=folds,
            repeats=repeats,
            bands=truth * 0,
            **plan,
        )
        for a, b in (models, models[::-1])
    )
    assert one.comparison.p == pytest.approx(other.comparison.p)
    for ours, theirs in ((one.comparison, other.comparison), (one.slices[0], other.slices[0])):
        assert (ours.gain, *ours.interval) == pytest.approx(
            (-theirs.gain, -theirs.interval[1], -theirs.interval[0])
        )
    # The intervals of these come from a sister test.
    if method not in ("5x2cv_f", "mcnemar", "wilcoxon"):
        lower, upper = one.comparison.interval
        assert (one.comparison.p < 0.05) == (lower > 0 or upper < 0)


def test_holm_and_bonferroni():
    p = [0.04, 0.01, None, 0.03, 0.5]
    assert adjust(p, "holm") == pytest.approx([0.12, 0.05, None, 0.12, 1.0])
    assert adjust(p, "bonferroni") == pytest.approx([0.2, 0.05, None, 0.15, 1.0])


@settings(max_examples=5)
@given(seeds)
def test_friedman(seed):
    scores = np.random.default_rng(seed).random((4, 9)).round(1)
    found = friedman("abcd", scores, 0.05, 1e-12)
    assert (found.statistic, found.p) == pytest.approx(tuple(stats.friedmanchisquare(*scores)))


def test_friedman_is_undefined_when_all_models_tie():
    found = friedman("abc", np.ones((3, 5)), 0.05, 1e-12)
    assert (found.statistic, found.p, found.mean_ranks) == (None, None, dict.fromkeys("abc", 2))
