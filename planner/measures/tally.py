"""Every metric is a formula over sums to which each row adds something.

A score sums the rows once. A threshold sweep or a bootstrap forms thousands of weighted sums and
hands them to the same formula, which therefore works along the last axis. NaN means undefined.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from planner.core.folds import Floats

Average = Literal["macro", "micro", "weighted"]


@dataclass(frozen=True)
class MeasureOptions:
    """This is what a formula may depend on, besides the rows."""

    classes: int
    tags: bool = False
    """This says that the classes are tags, for each of which the truth has a 0/1 column."""
    focus: int | None = None
    """This is the class of interest, where the metric has one."""
    average: Average = "macro"
    beta: float = 1.0
    k: int = 1
    max_fpr: float = 1.0
    costs: tuple[tuple[float, ...], ...] = ()
    season: int = 1
    scales: Floats | None = field(default=None, compare=False)
    """This holds, by row id, the naive forecast's error on the training part before the row."""
    queries: NDArray[np.intp] | None = field(default=None, compare=False)
    """This holds, by row id, the group within which a top-k metric ranks the row, if there is one.
    """
    own: Callable[[Any, Floats], Floats] | None = field(default=None, compare=False)
    """This gives the values of the student's own metric, which is undefined without it."""
    has_total: bool = False
    """With this, `own` turns sums of the items' counts into the score."""
    features: int | None = None
    present_only: bool = False
    """With this, an average is over the classes that the rows hold, as a slice needs."""
    most_levels: int | None = None
    """Neighbouring scores are merged into about this many levels, as a large bootstrap needs."""


@dataclass(frozen=True, eq=False)
class Tally:
    formula: Callable[[Floats], Floats]
    width: int
    """This is how many sums there are."""
    entries: NDArray[Any]
    """The shape is (entries, rows). Floats are added to sum 0, 1, ...; an integer names its sum."""

    @property
    def counts(self) -> bool:
        return self.entries.dtype.kind == "i"

    def evaluate(self, sums: Floats) -> Floats:
        with np.errstate(all="ignore"):
            values = self.formula(sums)
        return np.where(np.isfinite(values), values, np.nan)

    def score(self) -> float | None:
        if self.counts:
            sums = np.bincount(self.entries.ravel(), minlength=self.width).astype(np.float64)
        else:
            sums = self.entries.sum(axis=1)
        return defined(self.evaluate(sums))


def mean_of_rows(values: NDArray[Any], sizes: NDArray[Any] | None = None) -> Tally:
    """This tallies the sum of the rows' values over that of their sizes, which default to 1."""
    entries = np.array([values, np.ones(len(values)) if sizes is None else sizes], np.float64)
    return Tally(lambda sums: sums[..., 0] / sums[..., 1], 2, entries)


def defined(value: Any) -> float | None:
    number = float(value)
    return number + 0.0 if math.isfinite(number) else None  # Adding 0.0 turns -0.0 into 0.0.


def mean_over(values: Floats, weights: ArrayLike) -> Floats:
    """The result is undefined where a value that has weight is."""
    weights = np.asarray(weights, dtype=np.float64)
    mean: Floats = np.where(weights > 0, values * weights, 0.0).sum(-1) / weights.sum(-1)
    return mean
