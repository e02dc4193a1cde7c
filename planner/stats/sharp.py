"""The SHARP score test of Zeng and others (2026) takes gains within disjoint halves.

The two halves of one repeat share no row, so their mean gains are uncorrelated. Any two from
different repeats have one correlation, which is estimated under the hypothesis being tested.
"""

import math
from dataclasses import dataclass

import numpy as np
import scipy

from planner.core.verdict import Interval
from planner.stats.inference import NO_VARIANCE, FoldGains, Inference

HIGHEST_CORRELATION = 0.499
"""The covariance is singular at 0.5. The authors' own package stops here too."""


def sharp(gains: FoldGains) -> Inference:
    halves = gains.distinct.reshape(-1, 2, gains.folds // 2).mean(axis=2)
    differences, sums = halves[:, 0] - halves[:, 1], halves.sum(axis=1)
    if np.abs(differences).max() <= gains.tolerance:
        return NO_VARIANCE
    # In units of the halves' disagreement, so that no scale overflows or loses digits.
    unit, mean = math.hypot(*differences) / math.sqrt(2), float(gains.values.mean())
    spread = _Spread(len(halves), float((((sums - sums.mean()) / unit) ** 2).sum()) / 2)
    z = math.copysign(spread.z(abs(mean) / unit), mean)

    def interval(alpha: float) -> Interval:
        reach = unit * spread.reach(-float(scipy.special.ndtri(alpha / 2)))
        return mean - reach, mean + reach

    return Inference(interval, 2 * float(scipy.special.ndtr(-abs(z))), z)


def smallest_p(repeats: int) -> float:
    """However large the gain, z stays below the root of the number of halves."""
    return 2 * float(scipy.special.ndtr(-math.sqrt(2 * repeats)))


@dataclass(frozen=True)
class _Spread:
    """The covariance has three eigenvalues, and each takes one sum of squares.

    They are 1 + 2 (repeats - 1) rho for the mean, 1 - 2 rho between repeats, and 1 within them.
    The sum of squares within repeats is 1 in our units.
    """

    repeats: int
    between: float

    def z(self, distance: float) -> float:
        """Give z for a hypothesis at this distance from the mean gain."""
        n, of_mean = self.repeats, 2 * self.repeats * distance * distance
        if not math.isfinite(of_mean + self.between):
            return math.nan
        # With the variance profiled out, the likelihood turns only at the roots of this cubic.
        rest = n - 1
        turns = np.roots(
            [
                4 * rest**2,
                2 * rest * (rest * self.between - of_mean - (n - 2)),
                rest * (3 * (of_mean + self.between) - 1),
                self.between - rest * of_mean,
            ]
        )
        rho = np.clip([0, 1, *turns.real], 0, HIGHEST_CORRELATION)
        first, second = 1 + 2 * rest * rho, 1 - 2 * rho
        total = of_mean / first + self.between / second + 1
        best = np.argmin(2 * n * np.log(total) + np.log(first) + rest * np.log(second))
        return math.sqrt(2 * n * of_mean / first[best] / total[best])

    def reach(self, critical: float) -> float:
        """Find the distance at which a hypothesis is rejected."""
        if critical**2 >= 2 * self.repeats:
            return math.inf
        near, far = 0.0, 1 / (self.repeats * math.sqrt(2))
        while self.z(far) <= critical:
            near, far = far, 2 * far
        # Bisection, because z jumps where another root takes over.
        for _ in range(50):
            middle = (near + far) / 2
            near, far = (middle, far) if self.z(middle) <= critical else (near, middle)
        return far
