from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from planner.core.predictions import concatenate
from planner.stats.bootstrap import bootstrap
from planner.stats.inference import PairedRows
from planner.stats.over_rows import delong
from tests.stats.builders import THREE, TWO, bound, noisy_scores, said


def paired(name, truth, ours, theirs, classes=TWO, **rest):
    metric = bound(name, classes, k=1 + len(truth) // 10, max_fpr=0.1)
    gain = metric.sign * (metric.score(truth, ours) - metric.score(truth, theirs))
    return PairedRows(metric, truth, (ours,), (theirs,), gain, 1e-12, **rest)


def two_models(name, rows, **rest):
    random = np.random.default_rng(0)
    if name in ("rmse", "r2"):
        truth = random.normal(size=rows)
        models = (said(truth + random.normal(0, noise, rows)) for noise in (0.5, 0.6))
        return paired(name, truth, *models, classes=(), **rest)
    if name == "f1_macro":
        truth = random.integers(3, size=rows)
        models = (said(scores=np.eye(3)[truth] + random.normal(size=(rows, 3))) for _ in "ab")
        return paired(name, truth, *models, classes=THREE, **rest)
    truth = (random.random(rows) < 0.3).astype(int)
    models = (said(scores=noisy_scores(random, truth, skill)) for skill in (0.6, 0.4))
    return paired(name, truth, *models, **rest)


def close(found, expected, share):
    """Each end within a share of the width: Monte Carlo error alone moves it by about 0.02."""
    return found == pytest.approx(tuple(expected), abs=share * (expected[1] - expected[0]))


@pytest.mark.parametrize(
    "name", ["f1", "f1_macro", "average_precision", "recall_at_k", "log_loss", "rmse", "r2"]
)
def test_agrees_with_scipy_rescoring_each_resample(name):
    pair = two_models(name, 300)

    def gain(rows):
        ours, theirs = (
            pair.metric.score(
                pair.truth[rows],
                said(model.predicted[rows], None if model.scores is None else model.scores[rows]),
            )
            for model in pair.fits
        )
        return pair.metric.sign * (ours - theirs)

    expected = stats.bootstrap(
        [np.arange(300)], gain, n_resamples=2000, method="percentile", random_state=1
    )
    assert close(bootstrap(pair).interval(0.05), expected.confidence_interval, 0.08)


@pytest.mark.parametrize("name", ["average_precision", "partial_auc", "precision_at_k", "rmse"])
def test_bundles_and_merged_levels_leave_the_interval_alone(name):
    pair = two_models(name, 4000)
    assert close(bootstrap(pair, 1000).interval(0.05), bootstrap(pair).interval(0.05), 0.1)


def test_a_large_ranking_agrees_with_delong():
    pair = two_models("roc_auc", 100_000)
    assert close(bootstrap(pair, 1000).interval(0.05), delong(pair).interval(0.05), 0.08)


@pytest.mark.parametrize("name", ["f1", "roc_auc", "rmse"])
def test_repeats_and_copies_within_a_group_add_no_certainty(name):
    pair = two_models(name, 200)
    ours, theirs = (concatenate([model] * 4) for model in pair.fits)
    repeated = replace(pair, truth=np.tile(pair.truth, 4), candidate=(ours,), other=(theirs,))
    copied = replace(repeated, candidate=(replace(ours, rows=np.arange(800)),))
    grouped = replace(copied, groups=ours.rows)
    expected = bootstrap(pair).interval(0.05)
    assert bootstrap(repeated).interval(0.05) == pytest.approx(expected)
    plain = (bootstrap(replace(each, guards_small_samples=False)) for each in (pair, grouped))
    assert next(plain).interval(0.05) == pytest.approx(next(plain).interval(0.05))
    assert np.ptp(bootstrap(grouped).interval(0.05)) >= np.ptp(expected) - 1e-9
    assert np.ptp(bootstrap(copied).interval(0.05)) < 0.6 * np.ptp(expected)


def test_few_units_give_about_students_interval():
    losses = np.array([1.0, 2.5, 3.0, 4.5, 5.0, 7.0])
    pair = paired("mae", np.zeros(6), said(np.zeros(6)), said(losses), (), resamples=20_000)
    expected = stats.ttest_1samp(losses, 0).confidence_interval()
    assert close(bootstrap(pair).interval(0.05), expected, 0.03)


def test_the_seed_alone_decides_the_draws():
    first, again, other = (bootstrap(two_models("f1", 200, seed=seed)) for seed in (1, 1, 2))
    assert first.interval(0.05) == again.interval(0.05) != other.interval(0.05)


@pytest.mark.parametrize(("positives", "has_interval"), [(1, False), (4, True)])
def test_undefined_resamples_are_counted(positives, has_interval):
    truth = (np.arange(100) < positives).astype(int)
    models = (said(scores=scores) for scores in np.random.default_rng(0).random((2, 100)))
    found = bootstrap(paired("roc_auc", truth, *models))
    assert (found.interval(0.05) is not None) == has_interval
    assert "of 2,000 resamples" in found.note


def test_one_group_has_no_interval():
    found = bootstrap(two_models("f1", 50, groups=np.zeros(50, dtype=np.intp)))
    assert (found.interval(0.05), found.no_variance) == (None, False)
    assert "single group" in found.note
