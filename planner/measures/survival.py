"""Metrics of a time to an event, which allow for the rows that were censored.

The chance of being censored is estimated from the rows that are scored. A bootstrap holds it fixed.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from planner.core.folds import Floats
from planner.core.predictions import FoldPrediction
from planner.core.survival import (
    TIED,
    KaplanMeier,
    Pairs,
    curve_times,
    events_and_times,
    turns,
    window,
)
from planner.measures.tally import MeasureOptions, Tally, mean_of_rows

MOST_PAIRED_ROWS = 400
"""Up to this many rows, every pair is weighed anew in every resample."""


def harrell_c(truth: NDArray[Any], prediction: FoldPrediction, _: MeasureOptions) -> Tally:
    return _concordance(truth, prediction.predicted, np.ones(len(truth)))


def uno_c(truth: NDArray[Any], prediction: FoldPrediction, _: MeasureOptions) -> Tally:
    """Only events before the end of the window count, since later ones would weigh too much."""
    time = events_and_times(truth)[1]
    followed = KaplanMeier.of(truth, of_censoring=True).at(time)
    weights = np.where(time < window(truth)[1], 1 / followed**2, 0.0)
    return _concordance(truth, prediction.predicted, weights)


def _concordance(truth: NDArray[Any], risk: Floats, weights: Floats) -> Tally:
    if len(truth) <= MOST_PAIRED_ROWS:
        return _by_pairs(truth, risk, weights)
    pairs = Pairs.of(truth, risk, weights)
    shares = np.stack([pairs.concordant, pairs.comparable])
    whole = shares.sum(axis=1) / 2

    def from_sums(sums: Floats) -> Floats:
        # A pair is drawn a * b times if its rows are drawn a and b times. To the first order, which
        # is all that matters among so many rows, that is a + b - 1.
        concordant, comparable = np.moveaxis(sums - whole, -1, 0)
        return np.where(comparable > 0, np.clip(concordant / comparable, 0, 1), np.nan)

    return Tally(from_sums, 2, shares)


def _by_pairs(truth: NDArray[Any], risk: Floats, weights: Floats) -> Tally:
    seen, turn = events_and_times(truth)[0], turns(truth)
    comparable = np.where(turn[seen, None] < turn, weights[seen, None], 0.0)
    lead = risk[seen, None] - risk
    concordant = comparable * np.where(np.abs(lead) <= TIED, 0.5, lead > 0)

    def from_sums(drawn: Floats) -> Floats:
        earlier = drawn[..., seen]
        right, total = (((earlier @ each) * drawn).sum(-1) for each in (concordant, comparable))
        share: Floats = right / total
        return share

    return Tally(from_sums, len(truth), np.arange(len(truth))[None])


def integrated_brier(truth: NDArray[Any], prediction: FoldPrediction, _: MeasureOptions) -> Tally:
    """It is undefined where the follow-up of these rows ends within the window of the curves."""
    curves = prediction.scores
    assert curves is not None
    times, chances = curve_times(curves[:, 0], curves[:, 1]), curves[:, 2:]
    seen, time = events_and_times(truth)
    followed = KaplanMeier.of(truth, of_censoring=True).at
    had_it, is_free = seen[:, None] & (time[:, None] <= times), time[:, None] > times
    losses = np.where(had_it, chances**2 / followed(time)[:, None], 0.0)
    losses += is_free * (1 - chances) ** 2 / followed(times)
    means = np.trapezoid(losses, axis=1) / (chances.shape[1] - 1)
    return mean_of_rows(means)
