"""The gap is the candidate's highest score on a level of one slice, minus its lowest.

Each level gets an interval of its own, and two levels' intervals give that of their difference, as
in Newcombe's method. The gap's interval runs from the largest lower end to the largest upper end
among all pairs. Chance alone parts the extremes of many levels, so the lower ends have Bonferroni's
correction. The upper ends need none, since the pair that truly differs most is among them.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from planner.core.folds import Codes, Floats
from planner.core.verdict import Interval
from planner.stats.gap_metrics import GapMetric

FEWEST_ERRORS = 5
"""A level with fewer rows than this has no interval for its mean error."""
STRETCHES = 20
"""A level's times are cut into so many stretches, which count as independent."""
NORMAL_SPREAD = {1: math.sqrt(math.pi / 2 - 1), 2: math.sqrt(2)}
"""By their power, normal errors have this standard deviation for a mean of 1."""


@dataclass(frozen=True, eq=False)
class LevelMeans:
    """Each array has an entry for each level. NaN means undefined."""

    metric: GapMetric
    means: Floats
    cases: Floats
    """A row counts once, however often it was predicted."""
    sizes: Floats
    """The mean is as sure as one over so many independent cases of the usual spread."""
    freedom: Floats
    correlations: Floats
    """These are between two levels' means, where groups have rows in both."""

    @property
    def scores(self) -> Floats:
        return self.metric.finish(self.means)

    def ends(self, alpha: float) -> tuple[Floats, Floats]:
        """A share has Wilson's interval, and a mean error has Student's on a log scale."""
        with np.errstate(all="ignore"):
            reach = scipy.special.stdtrit(self.freedom, 1 - alpha / 2) ** 2 / self.sizes
            if self.metric.is_share:
                middle = (self.means + reach / 2) / (1 + reach)
                half = np.sqrt(reach * self.means * (1 - self.means) + reach**2 / 4) / (1 + reach)
                low, high = np.clip(middle - half, 0, 1), np.clip(middle + half, 0, 1)
            else:
                factor = np.exp(NORMAL_SPREAD[self.metric.power] * np.sqrt(reach))
                low, high = self.means / factor, self.means * factor
        known = np.isfinite(high)
        low, high = (np.where(known, self.metric.finish(end), np.nan) for end in (low, high))
        return low, high

    def gap_ends(self, alpha: float, judged: NDArray[np.bool_]) -> Interval | None:
        """Give the interval of the gap among those of these levels that have an interval."""
        kept = np.flatnonzero(judged & np.isfinite(self.ends(alpha)[1]))
        if len(kept) < 2:
            return None
        # A positive correlation would narrow the interval, and few groups can feign one.
        against = -np.minimum(self.correlations[np.ix_(kept, kept)], 0)
        scores, pairs = self.scores[kept], ~np.eye(len(kept), dtype=bool)

        def upper_ends(level: float) -> Floats:
            low, high = (end[kept] for end in self.ends(level))
            up, down = (high - scores)[:, None], (scores - low)[None, :]
            reach = np.sqrt(up**2 + down**2 + 2 * against * up * down)
            return np.asarray(scores[:, None] - scores[None, :] + reach)[pairs]

        # The lower end of a - b is minus the upper end of b - a.
        widened = upper_ends(alpha / math.comb(len(kept), 2))
        lower = max(0.0, -float(np.nan_to_num(widened, nan=0.0).min()))
        upper = float(upper_ends(alpha).max())
        return lower, min(upper, 1.0) if self.metric.is_share else upper


def stretches_of(times: Codes, codes: Codes) -> Codes:
    """Errors that lie near in time are alike, so each level's rows go by stretches of its times."""
    stretches = np.zeros(len(times), np.intp)
    for code in np.unique(codes):
        distinct, place = np.unique(times[codes == code], return_inverse=True)
        stretches[codes == code] = place * STRETCHES // len(distinct)
    return stretches


def levels_of(
    metric: GapMetric, values: Floats, weights: Floats, codes: Codes, count: int, units: Codes
) -> LevelMeans:
    """`weights` say how much of a case each prediction is. `units` are rows, or whole groups."""
    keys, cell = np.unique(units.astype(np.int64) * count + codes, return_inverse=True)
    held, summed = np.bincount(cell, weights), np.bincount(cell, weights * values)
    unit, level = np.divmod(keys[held > 0], count)
    held, summed = held[held > 0], summed[held > 0]

    def by_level(terms: NDArray[Any]) -> Floats:
        return np.bincount(level, terms, minlength=count).astype(np.float64)

    with np.errstate(all="ignore"):
        cases = by_level(held)
        means, even = by_level(summed) / cases, cases**2 / by_level(held**2)
        # The jackknife: this is how far a level's mean moves when one unit is left out.
        moves = np.nan_to_num(
            (summed - means[level] * held) / (cases[level] - held), posinf=0, neginf=0
        )
        variances = by_level(moves**2) * (1 - 1 / by_level(np.ones(len(held))))
        freedom = np.where(even > 1 + 1e-9, np.maximum(even - 1, 1), np.nan)
        if not metric.is_share:
            usual = (NORMAL_SPREAD[metric.power] * means) ** 2
            sizes = _error_sizes(usual / variances, cases, means)
        elif held.max(initial=0) < 1 + 1e-9:
            sizes, freedom = cases, np.full(count, 1e9)  # Each unit is one case at most.
        else:
            rarer = np.where(means[level] < 0.5, summed, held - summed) > 1e-9
            effects = variances * cases / (means * (1 - means))
            sizes = cases / _design_effects(effects, cases / even, by_level(rarer.astype(float)))
        table = scipy.sparse.csr_array((moves, (unit, level)), shape=(units.max() + 1, count))
        products = (table.T @ table).toarray()
        scale = np.sqrt(np.diag(products))
        correlations = np.nan_to_num(products / np.outer(scale, scale))
    return LevelMeans(metric, means, cases, sizes, freedom, correlations)


def _design_effects(measured: Floats, group_sizes: Floats, telling: Floats) -> Floats:
    """Only groups that hold the rarer outcome tell whether it comes in bunches.

    With none of them, each group counts as one case. The measured effect takes over as they grow.
    """
    effects = np.fmax(np.where(np.isfinite(measured), measured, 1), 1)
    return np.asarray(effects + np.maximum(group_sizes - effects, 0) / (1 + telling) ** 2)


def _error_sizes(measured: Floats, cases: Floats, means: Floats) -> Floats:
    """A small level that drew no large error looks steadier than it is.

    So its errors are taken to vary at least as normal ones do, and as those of all levels do.
    """
    usable = (cases > FEWEST_ERRORS - 1e-9) & (means > 0)
    effects = np.fmax(cases / measured, 1)
    shared = np.average(effects[usable], weights=cases[usable]) if usable.any() else 1.0
    return np.where(usable, cases / np.maximum(effects, shared), np.nan)


def smallest_limit(errors: Floats, alpha: float, power: float) -> float:
    """Give the smallest limit that equal levels with these standard errors keep with this power."""
    worst = np.sort(errors)[-30:]  # The others hardly ever hold the extremes.
    scores = np.random.RandomState(0).standard_normal((2000, len(worst))) * worst
    reach = -scipy.special.ndtri(alpha / 2) * np.hypot.outer(worst, worst)
    ends = scores[:, :, None] - scores[:, None, :] + reach
    return float(np.quantile(ends[:, ~np.eye(len(worst), dtype=bool)].max(axis=1), power))
