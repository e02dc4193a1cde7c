"""The choice of training seeds adds to the uncertainty of a score or a gain."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from planner.core.folds import Floats
from planner.core.verdict import Interval
from planner.measures.measure import Measure
from planner.stats.inference import Inference
from planner.stats.over_folds import t_quantile

SeedScores = Sequence[float | None]
"""This is one model's score under each of its seeds. It is empty if the model lists none."""


def varying(models: Sequence[SeedScores], tolerance: float) -> list[Floats]:
    scores = (np.array(each, dtype=np.float64) for each in models if len(each) > 1)
    return [each for each in scores if np.ptp(each) > tolerance]


def rooms(
    metric: Measure, ours: SeedScores, theirs: SeedScores, tolerance: float
) -> list[Interval]:
    """Give how far each of the `varying` models could move the gain down and up.

    Its mean over all seeds lies within the metric's range, however few seeds were tried.
    """
    found = []
    for sign, seeds in ((metric.sign, ours), (-metric.sign, theirs)):
        for scores in varying([seeds], tolerance):
            down, up = float(scores.mean()) - metric.low, metric.high - float(scores.mean())
            found.append((down, up) if sign > 0 else (up, down))
    return found


def resampled_shifts(scores: Floats, count: int, random: "np.random.RandomState") -> Floats:
    """Give how far the mean moves when seeds are drawn again, widened as for few units."""
    seeds = len(scores)
    means = scores[random.randint(seeds, size=(count, seeds), dtype=np.int32)].mean(axis=1)
    shifts: Floats = (means - scores.mean()) * np.sqrt(seeds / random.chisquare(seeds - 1, count))
    return shifts


def widened(
    bounds: Interval,
    centre: float,
    models: Sequence[Floats],
    alpha: float,
    room: Sequence[Interval] = (),
) -> Interval:
    """Each side and each model's t interval over seeds add up as squares (Banerjee's rule)."""
    reaches = [
        t_quantile(len(each) - 1, alpha) * float(each.std(ddof=1)) / math.sqrt(len(each))
        for each in models
    ]
    down, up = np.minimum(reaches, np.transpose(room)) if room else (reaches, reaches)
    low, high = bounds
    centre = min(max(centre, low), high)
    return centre - math.hypot(centre - low, *down), centre + math.hypot(high - centre, *up)


def with_seeds(
    over_folds: Inference, gain: float, models: Sequence[Floats], room: Sequence[Interval] = ()
) -> Inference:
    """A seed that is lucky on every fold leaves no trace in the variance between folds."""
    if not models or over_folds.p is None:
        return over_folds

    def interval(alpha: float) -> Interval | None:
        bounds = over_folds.interval(alpha)
        return bounds and widened(bounds, gain, models, alpha, room)

    # The p-value is the alpha at which the wider interval reaches 0.
    holds, excludes = math.log(max(over_folds.p, 1e-100)), 0.0
    for _ in range(40):
        middle = (holds + excludes) / 2
        low, high = interval(math.exp(middle)) or (0.0, 0.0)
        holds, excludes = (holds, middle) if low > 0 or high < 0 else (middle, excludes)
    return replace(over_folds, interval=interval, p=math.exp(excludes), statistic=None, df=None)
