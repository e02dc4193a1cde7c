"""Our own survival arithmetic is held against the definitions, SciPy and scikit-survival."""

import numpy as np
import pytest
from scipy import stats

from planner.core.predictions import FoldPrediction
from planner.core.survival import (
    KaplanMeier,
    Pairs,
    curve_times,
    lead_over_chance,
    packed_curves,
    structured,
    window,
)
from planner.measures import survival
from planner.measures.measure import resolve
from planner.plan.schema import Metric


def cohort(seed, rows, *, tied=True):
    random = np.random.RandomState(seed)
    risk = random.normal(size=rows)
    event, end = 10 * random.exponential(np.exp(-risk)), random.uniform(0, 25, rows)
    labels = np.column_stack([event <= end, np.minimum(event, end)])
    if tied:
        # Some risks differ by less than the tolerance, and some are equal.
        return np.round(labels), np.round(risk, 1) + random.choice([0, 1e-10], rows)
    return labels, risk


def measure(name):
    return resolve(name, Metric(primary=name, why="?"), ())


def score(name, labels, risk, curves=None):
    return measure(name).score(labels, FoldPrediction(np.arange(len(risk)), risk, curves))


def by_definition(labels, risk):
    seen, time = labels[:, 0] == 1, labels[:, 1]
    outlasts = (time[:, None] < time) | ((time[:, None] == time) & ~seen)
    comparable, lead = seen[:, None] & outlasts, risk[:, None] - risk
    return comparable, comparable * np.where(abs(lead) <= 1e-8, 0.5, lead > 0)


@pytest.mark.parametrize("rows", [1, 2, 3, 7, 8, 9, 64, 255, 256, 700])
def test_pairs_are_counted_as_the_definition_says(rows):
    for seed in range(4):
        labels, risk = cohort(seed, rows, tied=seed > 0)
        comparable, concordant = by_definition(labels, risk)
        pairs = Pairs.of(labels, risk)
        assert np.array_equal(pairs.as_earlier, comparable.sum(1))
        assert np.array_equal(pairs.as_later, comparable.sum(0))
        assert np.array_equal(pairs.concordant_as_earlier, concordant.sum(1))
        assert np.array_equal(pairs.concordant_as_later, concordant.sum(0))
        expected = concordant.sum() / comparable.sum() if comparable.any() else None
        assert score("c_index", labels, risk) == pytest.approx(expected)


def test_kaplan_meier_is_scipys():
    labels, _ = cohort(1, 200)
    theirs = stats.ecdf(stats.CensoredData.right_censored(labels[:, 1], labels[:, 0] == 0)).sf
    times = np.arange(-1, 30, 0.5)
    assert KaplanMeier.of(labels).at(times) == pytest.approx(theirs.evaluate(times))


@pytest.mark.slow
@pytest.mark.parametrize(("rows", "tied"), [(60, True), (60, False), (900, True), (900, False)])
def test_the_metrics_are_scikit_survivals(rows, tied):
    theirs = pytest.importorskip("sksurv.metrics")
    labels, risk = cohort(rows, rows, tied=tied)
    y, ends = structured(labels), window(labels)
    times = curve_times(*ends)
    chances = np.exp(-np.exp(risk)[:, None] * times / 10)
    harrell = theirs.concordance_index_censored(y["event"], y["time"], risk)[0]
    uno = theirs.concordance_index_ipcw(y, y, risk, tau=ends[1])[0]
    brier = theirs.integrated_brier_score(y, y, chances, times)
    assert score("c_index", labels, risk) == pytest.approx(harrell, abs=1e-12)
    assert score("uno_c", labels, risk) == pytest.approx(uno, abs=1e-12)
    curves = packed_curves(ends, chances)
    assert score("integrated_brier", labels, risk, curves) == pytest.approx(brier, abs=1e-6)


def test_what_cannot_be_scored_is_undefined():
    labels, risk = cohort(0, 500)
    censored = labels * [0, 1]
    assert score("c_index", censored, risk) is score("uno_c", censored, risk) is None
    assert score("integrated_brier", labels, risk) is None
    short = np.column_stack([labels[:, 0] * (labels[:, 1] < 5), np.minimum(labels[:, 1], 5)])
    curves = packed_curves((1, 12), np.full((500, 10), 0.5))
    assert score("integrated_brier", short, risk, curves) is None


def test_a_resample_scores_as_its_rows_would(monkeypatch):
    labels, risk = cohort(3, 400)
    drawn = np.random.RandomState(0).multinomial(400, np.full(400, 1 / 400), 300)
    made = FoldPrediction(np.arange(400), risk)
    exact = measure("c_index").tally(labels, made).evaluate(drawn.astype(float))
    rows = np.repeat(np.arange(400), drawn[0])
    assert exact[0] == pytest.approx(score("c_index", labels[rows], risk[rows]))
    monkeypatch.setattr(survival, "MOST_PAIRED_ROWS", 0)
    tally = measure("c_index").tally(labels, made)
    first_order = tally.evaluate(drawn @ tally.entries.T)
    assert np.std(first_order - exact) < 0.15 * np.std(exact)
    assert np.std(first_order) == pytest.approx(np.std(exact), rel=0.02)


def test_the_lead_over_chance_is_a_standard_score():
    labels, risk = cohort(5, 50)
    random = np.random.RandomState(0)
    shuffled = [lead_over_chance([(labels, random.permutation(risk))]) for _ in range(400)]
    assert (np.mean(shuffled), np.std(shuffled)) == pytest.approx((0, 1), abs=0.12)
    assert lead_over_chance([(labels, -risk)]) == -lead_over_chance([(labels, risk)]) < -2
