"""A design turns the spread of the gain among rows or groups into the gain that it can detect.

The spread is the standard deviation of what one unit adds to the gain. A unit is a row, or a group.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy

from planner.core.folds import TEST, TRAIN, Folds, Split
from planner.plan.schema import Claim, Test
from planner.resampling.scheme import Resampling
from planner.stats import half_samples

POWER = 0.8
MOST_TIMES = 1e6
"""A study that would have to grow by more is given no size."""
SIMULATED_TESTS = (
    *("half_samples", "corrected_t", "corrected_t_strict", "paired_t", "sharp"),
    *("bootstrap", "mcnemar", "delong"),
)
"""`benchmarks/power_simulation.py` shows the power of these. No other test gets a figure."""


@dataclass(frozen=True)
class FoldSizes:
    count: int
    distinct: int
    in_a_repeat: int
    tested: float
    """This is the mean over the folds, and so is `trained`."""
    trained: float

    @classmethod
    def of(cls, scheme: Resampling, folds: Folds) -> Self:
        splits = [fold.split for fold in folds.outer]
        first = sum(fold.repeat == 0 for fold in folds.outer)
        return cls(len(splits), int(scheme.counted(folds).sum()), first, *mean_sizes(splits))


def mean_sizes(splits: Sequence[Split]) -> tuple[float, float]:
    """Give the mean number of test rows, and of training rows."""
    tested, trained = (
        float(np.mean([np.count_nonzero(split.roles == role) for split in splits]))
        for role in (TEST, TRAIN)
    )
    return tested, trained


@dataclass(frozen=True)
class Design:
    """A design keeps its shape as it grows. Its units are those that some fold tests."""

    test: Test
    claim: Claim
    sizes: FoldSizes

    def detects(self, spread: float, units: float) -> float:
        """Give the gain that is found with 80% power, or the margin that equal models keep."""
        if units < 2:
            return math.inf
        reach, freedom = self._reach(units)
        # Equivalence is missed if either of two one-sided tests misses.
        miss = (1 - POWER) / 2 if self.claim == "equivalence" else 1 - POWER
        gain = float(scipy.special.nctdtrinc(freedom, miss, reach)) * spread / math.sqrt(units)
        if self.test.method == "mcnemar" and self.claim == "superiority":
            gain += 1 / units  # An exact test asks for about one more win.
        return gain

    def spread_behind(self, half_width: float, units: float) -> float:
        """Give the spread at which the test's interval is expected to be this wide."""
        return half_width / self._reach(units)[0] * math.sqrt(units)

    def _reach(self, units: float) -> tuple[float, float]:
        """Give the interval's usual half-width in true standard errors, and how steady that is.

        The second number is the degrees of freedom with which the test estimates its error.
        """
        sizes, method = self.sizes, self.test.method
        tail = self.test.alpha if self.claim == "equivalence" else self.test.alpha / 2
        repeats = max(sizes.distinct // sizes.in_a_repeat, 1)
        freedom: float
        if sizes.count == 1:
            freedom = min(units - 1, 1000)
        elif method == "half_samples":
            freedom = half_samples.freedom(self.test.pairs or repeats, units)
        elif method == "sharp":
            freedom = repeats
        else:
            # These tests start from the variance among the folds, which repeats only reshuffle.
            within = max(sizes.in_a_repeat - 1, 1)
            among_folds = within * sizes.distinct / max(sizes.distinct - 1, 1)
            overlap = 0.0 if method == "paired_t" else sizes.tested / sizes.trained
            stated = within if method == "corrected_t_strict" else max(sizes.distinct - 1, 1)
            error = math.sqrt(among_folds * (1 / sizes.distinct + overlap))
            return float(scipy.special.stdtrit(stated, 1 - tail)) * error, within * repeats
        return float(scipy.special.stdtrit(freedom, 1 - tail)), freedom


def scale_needed(detects: Callable[[float], float], gain: float) -> float | None:
    """Find how many times as large a study must be to detect this gain."""
    low, high = 1 / MOST_TIMES, MOST_TIMES
    if not detects(high) <= gain:
        return None
    while high > 1.002 * low:
        middle = math.sqrt(low * high)
        low, high = (low, middle) if detects(middle) <= gain else (middle, high)
    return high


def rounded_up(count: float) -> int:
    """A size is known to two digits at best."""
    step = 10 ** max(0, math.floor(math.log10(count)) - 1)
    return int(step * math.ceil(round(count / step, 6)))
