"""Every statistical test takes and gives these values."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from planner.core.message import say
from planner.core.predictions import EachSeed, FoldPrediction
from planner.core.verdict import Interval
from planner.measures.measure import Measure

ROUNDING = 1e-12
"""Differences below this share of the scores' size come from floating point."""


@dataclass(frozen=True)
class Inference:
    interval: Callable[[float], Interval | None] = field(default=lambda _: None)
    """This takes alpha, and gives the two-sided 1 - alpha interval of the gain."""
    p: float | None = None
    statistic: float | None = None
    df: float | None = None
    no_variance: bool = False
    note: str = ""


NO_VARIANCE = Inference(no_variance=True)


@dataclass(frozen=True)
class FoldGains:
    values: NDArray[np.float64]
    """The gains are in fold order, repeat by repeat."""
    repeats: int
    size_ratio: float
    """This is the mean test size over the mean training size."""
    tolerance: float
    counted: NDArray[np.bool_] | None = None
    """A fold that copies an earlier one is not counted."""
    halves: NDArray[np.float64] | None = None
    """For `half_samples`, each pair has a row with the mean gains in its two halves."""
    units: float = math.inf
    """For `half_samples`, this is the number of rows, or the effective number of groups."""

    @property
    def folds(self) -> int:
        """This counts the folds of one repeat."""
        return len(self.values) // self.repeats

    @property
    def distinct(self) -> NDArray[np.float64]:
        """The variance and the degrees of freedom come from these alone."""
        return self.values if self.counted is None else self.values[self.counted]


@dataclass(frozen=True, eq=False)
class PairedRows:
    """This holds two models' predictions for the same rows."""

    metric: Measure
    truth: NDArray[Any]
    candidate: EachSeed
    other: EachSeed
    gain: float
    tolerance: float
    groups: NDArray[np.intp] | None = None
    """Each prediction has its group."""
    resamples: int = 2000
    seed: int = 0
    guards_small_samples: bool = True
    """If true, the interval is widened for few units and few disagreements."""
    has_margin: bool = False
    """If true, the claim is that a loss is small, which a rare and unseen loss can undo."""

    @property
    def fits(self) -> tuple[FoldPrediction, FoldPrediction]:
        """These serve the tests that compare two fitted models. The check refuses seeds there."""
        return self.candidate[0], self.other[0]


def tolerance_for(metric: Measure, *scores: float | None) -> float:
    """A score such as R² or MCC is near 0 by cancellation, and keeps the rounding of 1."""
    floor = metric.high if metric.higher_is_better and math.isfinite(metric.high) else 0.0
    return ROUNDING * max([floor, *(abs(score) for score in scores if score is not None)])


def with_interval_of(of_the_mean: Inference, of_ranks: Inference) -> Inference:
    """The gain is a mean, which an interval from ranks need not even hold."""
    return replace(of_ranks, interval=of_the_mean.interval, note=say("note.ranks_and_mean"))


def in_range(metric: Measure, interval: Interval) -> Interval:
    """No gain is larger than the distance from the metric's worst score to its best."""
    span = metric.high - metric.low
    return max(interval[0], -span), min(interval[1], span)


def snapped(value: float, tolerance: float) -> float:
    return 0.0 if abs(value) <= tolerance else float(value)
