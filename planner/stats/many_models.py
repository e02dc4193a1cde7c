"""Further baselines and ablations are compared here. Nothing here changes the verdict."""

import math
from collections.abc import Collection, Sequence

import numpy as np
import scipy

from planner.core.descriptions import SECONDARY_ROLES
from planner.core.folds import Floats
from planner.core.verdict import Ranking, SecondaryComparison
from planner.stats.comparisons import ResampleResult
from planner.stats.inference import tolerance_for
from planner.stats.over_folds import midranks


def secondary_comparisons(
    resampled: ResampleResult, test: str, late: Collection[str] = ()
) -> tuple[SecondaryComparison, ...]:
    alpha, correction = resampled.test.alpha, resampled.test.correction
    keys = [key for key, model in resampled.models.items() if model.role in SECONDARY_ROLES]
    comparisons = [resampled.compare(key, test, alpha).comparison for key in keys]
    adjusted = adjust_apart(keys, [each.p for each in comparisons], correction, late)
    return tuple(
        SecondaryComparison(key, comparison, p, correction)
        for key, comparison, p in zip(keys, comparisons, adjusted, strict=True)
    )


def adjust_apart(
    keys: Sequence[str], p_values: Sequence[float | None], correction: str, late: Collection[str]
) -> list[float | None]:
    """Models that were added post hoc are a family of their own."""
    by_key, adjusted = dict(zip(keys, p_values, strict=True)), dict[str, float | None]()
    for family in ([key for key in keys if (key in late) == is_late] for is_late in (False, True)):
        adjusted.update(zip(family, adjust([by_key[k] for k in family], correction), strict=True))
    return [adjusted[key] for key in keys]


def adjust(p_values: Sequence[float | None], correction: str) -> list[float | None]:
    """A planned comparison that gave no p-value still counts towards the family."""
    adjusted: list[float | None] = [None] * len(p_values)
    highest = 0.0
    ascending = sorted((p, index) for index, p in enumerate(p_values) if p is not None)
    for rank, (p, index) in enumerate(ascending):
        factor = len(p_values) - rank if correction == "holm" else len(p_values)
        adjusted[index] = highest = max(highest, min(1.0, factor * p))
    return adjusted


def ranking(resampled: ResampleResult) -> Ranking | None:
    """The trivial baseline is left out: coming last everywhere, it alone would make p small."""
    models = {
        key: model
        for key, model in resampled.models.items()
        if model.role != "trivial" and key in resampled.predictions
    }
    if len(models) < 3 or any(model.std is None for model in models.values()):
        return None
    scores = np.array([model.folds for model in models.values()], dtype=np.float64)
    tolerance = tolerance_for(resampled.metric, float(np.abs(scores).max()))
    return friedman(list(models), resampled.metric.sign * scores, resampled.test.alpha, tolerance)


def friedman(keys: Sequence[str], scores: Floats, alpha: float, tolerance: float) -> Ranking:
    """`scores` has a row for each model, and higher is better. Corrected for ties."""
    from scipy.stats import studentized_range  # Half a second to import.

    models, folds = scores.shape
    ranks = np.stack([midranks(-fold, tolerance) for fold in scores.T], axis=1)
    centred = ranks - (models + 1) / 2
    statistic = p = None
    if centred.any():
        statistic = (models - 1) * float((centred.sum(axis=1) ** 2).sum() / (centred**2).sum())
        p = float(scipy.special.chdtrc(models - 1, statistic))
    quantile = float(studentized_range.ppf(1 - alpha, models, np.inf)) / math.sqrt(2)
    nemenyi = quantile * math.sqrt(models * (models + 1) / (6 * folds))
    return Ranking(dict(zip(keys, ranks.mean(axis=1).tolist(), strict=True)), statistic, p, nemenyi)
