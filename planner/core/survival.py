"""The arithmetic of times to an event, which needs nothing but NumPy.

A label is a pair: 1 if the event was seen and 0 if the row was censored, and then the time.
A predicted curve is one row of numbers: the two ends of a window of time, and then the chance of
being free of the event at each of `CURVE_POINTS` even steps from one end to the other.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from planner.core.folds import Floats

TIED = 1e-8
"""Two risks that are this close count as equal, as they do for scikit-survival."""
CURVE_POINTS = 10
WINDOW = (10, 90)
"""Curves are judged between these percentiles of the event times, since few rows lie beyond."""
_DECIMALS = 6


def events_and_times(labels: NDArray[Any]) -> tuple[NDArray[np.bool_], Floats]:
    return labels[:, 0] == 1, labels[:, 1]


def structured(labels: NDArray[Any]) -> NDArray[np.void]:
    """This is the array that scikit-survival's estimators are fitted on."""
    y = np.empty(len(labels), dtype=[("event", np.bool_), ("time", np.float64)])
    y["event"], y["time"] = events_and_times(labels)
    return y


def labels_of(y: NDArray[np.void]) -> Floats:
    return np.column_stack([y["event"], y["time"]])


@dataclass(frozen=True, eq=False)
class KaplanMeier:
    """This is the estimated chance of getting past each of the distinct times."""

    times: Floats
    chances: Floats

    @classmethod
    def of(cls, labels: NDArray[Any], *, of_censoring: bool = False) -> Self:
        """Where an event and a censoring share a time, the event is taken to come first."""
        seen, time = events_and_times(labels)
        times, place, leaving = np.unique(time, return_inverse=True, return_counts=True)
        at_risk = len(time) - np.cumsum(leaving) + leaving
        ended = np.bincount(place, seen)
        if of_censoring:
            at_risk, ended = at_risk - ended, leaving - ended
        return cls(times, np.cumprod(1 - ended / np.maximum(at_risk, 1)))

    def at(self, times: Floats) -> Floats:
        return step_values(self.times, self.chances, times)

    @property
    def median(self) -> float | None:
        """There is none where over half of the rows are estimated to outlast the follow-up."""
        reached = np.flatnonzero(self.chances <= 0.5 + 1e-12)
        return float(self.times[reached[0]]) if len(reached) else None


def step_values(steps: Floats, chances: Floats, times: Floats) -> Floats:
    """This reads survival curves at other times. Before its first step a curve is 1."""
    place = np.searchsorted(steps, times, side="right") - 1
    return np.where(place < 0, 1.0, chances[..., place])


def window(labels: NDArray[Any]) -> tuple[float, float]:
    """Events at the very last time are passed over, since no row is known to outlast them."""
    seen, time = events_and_times(labels)
    before_the_end = time[seen & (time < time.max())]
    first, last = np.percentile(before_the_end if len(before_the_end) else time.min(), WINDOW)
    return float(first), float(last)


def curve_times(first: Any, last: Any) -> Floats:
    return np.linspace(first, last, CURVE_POINTS, axis=-1)


def packed_curves(ends: tuple[float, float], chances: Floats) -> Floats:
    """The chances are rounded, which halves what a run stores."""
    return np.column_stack([np.tile(ends, (len(chances), 1)), np.round(chances, _DECIMALS)])


@dataclass(frozen=True, eq=False)
class Pairs:
    """Two rows are comparable if one is known to have had the event first.

    Each array sums, for each row, the weights of such pairs. A pair is concordant if its earlier
    row has the higher risk, and counts half if the risks are tied.
    """

    as_earlier: Floats
    concordant_as_earlier: Floats
    as_later: Floats
    concordant_as_later: Floats

    @classmethod
    def of(cls, labels: NDArray[Any], risk: Floats, weights: Floats | None = None) -> Self:
        """A pair has the weight of its earlier row, which is 1 unless `weights` are given."""
        leading = labels[:, 0] if weights is None else labels[:, 0] * weights
        turn = turns(labels)
        later, lower = _outlasting(turn, risk, np.ones(len(turn)))
        return cls(leading * later, leading * lower, *_outlasting(-turn, -risk, leading))

    @property
    def comparable(self) -> Floats:
        return self.as_earlier + self.as_later

    @property
    def concordant(self) -> Floats:
        return self.concordant_as_earlier + self.concordant_as_later


def turns(labels: NDArray[Any]) -> NDArray[np.intp]:
    """This numbers the rows by when they leave. A censored row outlasts an event at its time."""
    seen, time = events_and_times(labels)
    return 2 * np.unique(time, return_inverse=True)[1] + ~seen


def _outlasting(turn: NDArray[np.intp], risk: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """For each row, this sums the weights of the later rows, and of those with a lower risk."""
    by_turn, by_risk = np.argsort(turn, kind="stable"), np.argsort(risk, kind="stable")
    start = np.searchsorted(turn[by_turn], turn, side="right")
    rank = np.empty(len(risk), dtype=np.intp)
    rank[by_risk] = np.arange(len(risk))
    below = np.searchsorted(risk[by_risk], risk - TIED, side="left")
    up_to = np.searchsorted(risk[by_risk], risk + TIED, side="right")
    bounds = np.stack([below, up_to])
    lower = _sums_below(rank[by_turn], weights[by_turn], start, bounds).mean(axis=0)
    running = np.r_[0, np.cumsum(weights[by_turn])]
    return running[-1] - running[start], lower


def _sums_below(
    ranks: NDArray[np.intp], weights: Floats, start: NDArray[np.intp], bounds: NDArray[np.intp]
) -> Floats:
    """Each answer sums the weights, from its `start` on, whose rank is below its bound.

    This is a wavelet matrix, which takes O(n log n) for all answers together. It goes through the
    bits from the highest, and each time moves the ranks that have a 0 there to the front. The ranks
    that agree with a bound so far then always stand together, from `start` to `stop`.
    """
    sums, stop = np.zeros(bounds.shape), np.full(bounds.shape, len(ranks))
    for bit in reversed(range(len(ranks).bit_length())):
        is_zero, is_set = (ranks >> bit) & 1 == 0, (bounds >> bit) & 1 == 1
        zeros = np.concatenate([[0], np.cumsum(is_zero)])
        running = np.concatenate([[0], np.cumsum(weights * is_zero)])
        sums += is_set * (running[stop] - running[start])
        start = np.where(is_set, zeros[-1] + start - zeros[start], zeros[start])
        stop = np.where(is_set, zeros[-1] + stop - zeros[stop], zeros[stop])
        moved = np.concatenate([np.flatnonzero(is_zero), np.flatnonzero(~is_zero)])
        ranks, weights = ranks[moved], weights[moved]
    return sums


def lead_over_chance(parts: Sequence[tuple[NDArray[Any], Floats]]) -> float:
    """This is how many standard errors the concordance lies above one half.

    Each part has labels and risks, and pairs are formed within it. The statistic is Gehan's, on the
    ranks of the risks, with the variance that it has if the risks are shuffled.
    """
    lead = variance = 0.0
    for labels, risk in parts:
        if len(risk) < 2:
            continue
        pairs = Pairs.of(labels, risk)
        earliness = pairs.as_earlier - pairs.as_later
        _, level, sizes = np.unique(risk, return_inverse=True, return_counts=True)
        ranks = (np.cumsum(sizes) - sizes / 2)[level] - len(risk) / 2
        lead += float(earliness @ ranks)
        variance += float((earliness @ earliness) * (ranks @ ranks)) / (len(risk) - 1)
    return lead / math.sqrt(variance) if variance else 0.0
