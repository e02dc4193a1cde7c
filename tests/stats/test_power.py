"""The spread of a gain, and the gain that a design detects at that spread."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, ndtri

from planner.core.predictions import FoldPrediction
from planner.measures.table import METRICS
from planner.plan import schema
from planner.stats import spread
from planner.stats.inference import PairedRows
from planner.stats.power import Design, FoldSizes, rounded_up, scale_needed
from tests.stats.builders import TWO, bound

ONE_PART = FoldSizes(1, 1, 1, 200, 0)


def design(method="paired_t", claim="superiority", sizes=ONE_PART):
    return Design(schema.Test(method=method), claim, sizes)


@pytest.mark.parametrize("units", [8, 30, 500])
def test_a_t_test_has_80_percent_power_at_the_detectable_gain(units):
    shift = design().detects(0.3, units) / 0.3 * np.sqrt(units)
    assert stats.nct.sf(stats.t.ppf(0.975, units - 1), units - 1, shift) == pytest.approx(0.8)


def test_equal_models_are_shown_equivalent_within_the_detectable_margin():
    margin = design(claim="equivalence").detects(1, 50)
    gains = np.random.default_rng(0).normal(size=(4000, 50))
    reach = stats.t.ppf(0.95, 49) * stats.sem(gains, axis=1)
    assert np.mean(np.abs(gains.mean(axis=1)) + reach < margin) == pytest.approx(0.8, abs=0.02)


def test_the_corrected_test_on_five_folds_has_the_promised_power():
    gain = design("corrected_t", sizes=FoldSizes(5, 5, 5, 100, 400)).detects(1, 500)
    folds = gain + np.random.default_rng(0).normal(size=(4000, 5)) / np.sqrt(100)
    reach = stats.t.ppf(0.975, 4) * folds.std(axis=1, ddof=1) * np.sqrt(1 / 5 + 1 / 4)
    assert np.mean(folds.mean(axis=1) > reach) == pytest.approx(0.8, abs=0.02)


def test_the_size_that_is_needed_detects_the_gain():
    def curve(scale):
        return design().detects(0.3, 100 * scale)

    for gain in (0.2, 0.05, 0.001):
        assert curve(scale_needed(curve, gain)) == pytest.approx(gain, rel=0.01)
    assert scale_needed(curve, 1e-9) is None
    assert [rounded_up(n) for n in (7.2, 100, 101, 12_345)] == [8, 100, 110, 13_000]


def item_counts(name, random, lengths, skill):
    """These are the counts of a system that gets about this share of each item right."""
    right = random.binomial(lengths, skill)
    columns = {
        "bleu": [lengths, lengths, *[right] * 4, *[lengths] * 4],
        "chrf": [lengths, lengths, right] * 6,
        "wer": [lengths - right, lengths],
        "span_f1": [right, lengths + random.poisson(1, len(lengths)), lengths],
        "exact_match": [right > 0.7 * lengths],
    }
    return np.column_stack(columns.get(name, [right / lengths])).astype(float)


def two_models(name, random, count):
    rows, needs = np.arange(count), METRICS[name].needs
    if needs == "output":
        lengths, skill = 3 + random.poisson(9, count), random.beta(7, 3, count)
        counts = (item_counts(name, random, lengths, skill) for _ in range(2))
        return np.zeros(count), [
            FoldPrediction(rows, np.zeros(count), counts={name: c}) for c in counts
        ]
    noise = 0.9 * random.normal(size=count) + 0.44 * random.normal(size=(2, count))
    if needs == "value":
        truth = random.normal(size=count)
        return truth, [FoldPrediction(rows, truth + 0.5 * each) for each in noise]
    truth = (random.random(count) < 0.35).astype(int)
    scores = expit(1.5 * truth - 0.9 + noise)
    return truth, [FoldPrediction(rows, (each > 0.5).astype(int), each) for each in scores]


def deviation_of_gains(metric, draw, times=150):
    gains = []
    for _ in range(times):
        truth, (ours, theirs) = draw()
        gains.append(metric.score(truth, ours) - metric.score(truth, theirs))
    return np.std(gains)


@pytest.mark.parametrize("name", spread.SETTLING)
def test_a_spread_from_few_rows_foretells_how_the_gain_varies_on_many(name):
    random = np.random.default_rng(0)
    metric = bound(name, () if METRICS[name].needs in ("value", "output") else TWO, beta=2, k=10)
    found = []
    for _ in range(4):
        truth, (ours, theirs) = two_models(name, random, 200)
        found.append(spread.measured(PairedRows(metric, truth, (ours,), (theirs,), 0.0, 1e-12)))
    actual = deviation_of_gains(metric, lambda: two_models(name, random, 800))
    assert np.mean(found) / np.sqrt(800) == pytest.approx(actual, rel=0.2)


@pytest.mark.parametrize(
    "name",
    [
        *("accuracy", "recall", "fnr", "specificity", "fpr", "balanced_accuracy", "recall_macro"),
        *("f1", "roc_auc", "average_precision", "mae", "mse", "rmse", "nrmse", "r2"),
    ],
)
def test_the_assumed_spread_is_that_of_models_drawn_as_assumed(name):
    random, rows = np.random.default_rng(0), np.arange(400)
    classes = () if name in ("mae", "mse", "rmse", "nrmse", "r2") else TWO
    truth = (rows < 100).astype(int) if classes else random.normal(size=400)

    def alike(correlation):
        return random.multivariate_normal([0, 0], [[1, correlation], [correlation, 1]], 400).T

    def draw():
        if not classes:
            return truth, [FoldPrediction(rows, truth + 0.5 * truth.std() * e) for e in alike(0.9)]
        if name in ("roc_auc", "average_precision"):
            scores = np.sqrt(2) * ndtri(0.85) * truth + alike(0.8)
            return truth, [FoldPrediction(rows, truth, each) for each in scores]
        luck, half = random.random(400), np.where(truth, 0.075, 0.025) if name == "f1" else 0.05
        return truth, [FoldPrediction(rows, truth ^ off) for off in (luck < half, luck > 1 - half)]

    metric, shares = bound(name, classes), np.array([0.75, 0.25])
    assumed = spread.assumed(metric, shares, truth.std()).spread
    assert assumed / 20 == pytest.approx(deviation_of_gains(metric, draw, 400), rel=0.1)


def test_models_are_not_assumed_to_disagree_on_more_rows_than_a_rare_class_has():
    found = spread.assumed(bound("accuracy"), np.array([0.99, 0.01]))
    assert found.spread == pytest.approx(np.sqrt(0.005)) and "0.5% of the rows" in found.assumption
