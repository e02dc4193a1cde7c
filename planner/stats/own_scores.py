"""The interval of one model's own score describes it, and decides nothing."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import scipy
from numpy.typing import NDArray

from planner.core.predictions import FoldPrediction, ModelPredictions, Observations
from planner.core.verdict import Interval
from planner.measures.measure import Measure
from planner.stats.bootstrap import MOST_UNDEFINED
from planner.stats.inference import tolerance_for
from planner.stats.over_folds import t_quantile
from planner.stats.scoring import score_seeds
from planner.stats.seeds import varying, widened
from planner.stats.unit_sums import by_unit

ALPHA = 0.05
RESAMPLES = 1000
_MOST_UNITS = 500
"""More are dealt at random into this many bundles, which leaves the standard error as it is."""

IntervalMethod = Literal["corrected_t", "wilson", "bootstrap"]


@dataclass(frozen=True)
class OwnInterval:
    bounds: Interval
    method: IntervalMethod


def over_folds(metric: Measure, scores: Sequence[float], size_ratio: float) -> OwnInterval | None:
    """This uses Nadeau and Bengio's variance. `size_ratio` is test rows over training rows."""
    values = np.array(scores)
    if np.ptp(values) <= tolerance_for(metric, *scores):
        return None
    error = float(values.std(ddof=1)) * math.sqrt(1 / len(values) + size_ratio)
    half, mean = t_quantile(len(values) - 1, ALPHA) * error, float(values.mean())
    return OwnInterval((max(mean - half, metric.low), min(mean + half, metric.high)), "corrected_t")


def over_rows(
    metric: Measure, observations: Observations, made: FoldPrediction, score: float, seed: int
) -> OwnInterval | None:
    """The interval is for one test part, and for the model as it was fitted."""
    truth = observations.truth[made.rows]
    if observations.groups is None and (count := _denominator(metric, truth, made)):
        return OwnInterval(_wilson(score, count), "wilson")
    ids = made.rows if observations.groups is None else observations.groups[made.rows]
    distinct, units = np.unique(ids, return_inverse=True)
    tally = metric.with_options(most_levels=_MOST_UNITS).tally(truth, made)
    if tally is None or len(distinct) < 2:
        return None
    random, count = np.random.RandomState(seed), min(len(distinct), _MOST_UNITS)
    table = by_unit(tally, (random.permutation(len(distinct)) % count)[units])
    draws = random.multinomial(count, np.full(count, 1 / count), RESAMPLES).astype(np.float64)
    again = np.concatenate([tally.evaluate(part @ table) for part in np.array_split(draws, 10)])
    defined = again[~np.isnan(again)]
    if len(defined) < (1 - MOST_UNDEFINED) * RESAMPLES:
        return None
    error = float(defined.std(ddof=1)) * math.sqrt(count / (count - 1))
    if error <= tolerance_for(metric, score) or not metric.low < score < metric.high:
        return None
    return OwnInterval(_in_range(metric, score, t_quantile(count - 1, ALPHA) * error), "bootstrap")


def with_seeds(
    found: OwnInterval,
    metric: Measure,
    observations: Observations,
    made: ModelPredictions,
    score: float,
) -> OwnInterval:
    """Where the score is a mean over seeds, its interval is widened as the gain's is."""
    if not (scores := varying([score_seeds(metric, observations.truth, made)], 0.0)):
        return found
    low, high = widened(found.bounds, score, scores, ALPHA)
    return OwnInterval((max(low, metric.low), min(high, metric.high)), found.method)


def _denominator(metric: Measure, truth: NDArray[Any], made: FoldPrediction) -> int:
    """Count the rows of which the metric is a plain share. Any other metric gives 0."""
    focus, kind = metric.options.focus, metric.definition.divides_by
    if kind is None or focus is None or metric.options.tags:
        return len(truth) if metric.base_name in ("accuracy", "subset_accuracy") else 0
    inside = (truth if kind in ("positives", "negatives") else made.predicted) == focus
    return int((inside if kind in ("positives", "flagged") else ~inside).sum())


def _wilson(share: float, count: int) -> Interval:
    pull = float(scipy.special.ndtri(ALPHA / 2)) ** 2 / count
    half = math.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = ((share + pull / 2 + side * half) / (1 + pull) for side in (-1, 1))
    return max(low, 0.0), min(high, 1.0)


def _in_range(metric: Measure, score: float, half: float) -> Interval:
    """The interval is symmetric on the logit or log scale, as a score near a bound is skewed."""
    below, above = score - metric.low, metric.high - score
    if math.isinf(below) and math.isinf(above):
        return score - half, score + half
    stretch = math.exp(min(half * (1 / below + 1 / above), 30))
    if math.isinf(above):
        return metric.low + below / stretch, metric.low + below * stretch
    if math.isinf(below):
        return metric.high - above * stretch, metric.high - above / stretch
    low, high = (
        metric.high - (below + above) / (1 + below / above * s) for s in (1 / stretch, stretch)
    )
    return low, high
