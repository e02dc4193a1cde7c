"""Metrics of predicted classes.

The arithmetic follows scikit-learn's step for step, so that settings which tie there tie here.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from planner.core.folds import Floats
from planner.core.predictions import FoldPrediction
from planner.core.target import NO_ANSWER
from planner.measures.tally import MeasureOptions, Tally, mean_over


class Counts(NamedTuple):
    """This holds each class against the rest, with classes along the last axis."""

    hits: Floats
    actual: Floats
    flagged: Floats
    rows: Floats
    strays: Floats
    """These are rows of other classes that got no answer.

    They are neither flagged nor rightly rejected.
    """

    @property
    def rejections(self) -> Floats:
        return self.rows - self.actual - self.flagged + self.hits - self.strays


Formula = Callable[[Counts, MeasureOptions], Floats]


def tally(
    formula: Formula, truth: NDArray[Any], prediction: FoldPrediction, options: MeasureOptions
) -> Tally:
    classes = options.classes
    actual, flagged = truth.astype(np.intp), prediction.predicted.astype(np.intp)

    def from_sums(sums: Floats) -> Floats:
        misses, hits, flags, *unanswered = np.split(sums, blocks, axis=-1)
        held = hits + misses
        rows = held.sum(-1, keepdims=True).repeat(classes, -1)
        strays = np.broadcast_to(0.0, rows.shape)
        if unanswered:
            strays = unanswered[0].sum(-1, keepdims=True) - unanswered[0]
        return formula(Counts(hits, held, flags, rows, strays), options)

    answered = flagged != NO_ANSWER
    blocks = 3 if answered.all() else 4
    flag = np.where(answered, flagged + 2 * classes, actual + 3 * classes)
    entries = np.array([np.where(actual == flagged, actual + classes, actual), flag])
    return Tally(from_sums, blocks * classes, entries)


def over_classes(rate: Formula, counts: Counts, options: MeasureOptions) -> Floats:
    """This returns a rate for the class of interest, or its average over the classes."""
    if options.focus is not None:
        return rate(Counts(*(count[..., options.focus] for count in counts)), options)
    if options.average == "micro":
        return rate(Counts(*(count.sum(-1) for count in counts)), options)
    if options.average == "weighted":
        return mean_over(rate(counts, options), counts.actual)
    seen = counts.actual if options.present_only else counts.actual + counts.flagged
    return mean_over(rate(counts, options), seen > 0)


def precision(counts: Counts, _: MeasureOptions) -> Floats:
    return counts.hits / counts.flagged


def recall(counts: Counts, _: MeasureOptions) -> Floats:
    return counts.hits / counts.actual


def specificity(counts: Counts, _: MeasureOptions) -> Floats:
    return counts.rejections / (counts.rows - counts.actual)


def npv(counts: Counts, _: MeasureOptions) -> Floats:
    return counts.rejections / (counts.rows - counts.flagged - counts.strays)


def fpr(counts: Counts, _: MeasureOptions) -> Floats:
    return (counts.flagged - counts.hits + counts.strays) / (counts.rows - counts.actual)


def fnr(counts: Counts, _: MeasureOptions) -> Floats:
    return (counts.actual - counts.hits) / counts.actual


def fbeta(counts: Counts, options: MeasureOptions) -> Floats:
    weight = options.beta * options.beta
    return (1 + weight) * counts.hits / (weight * counts.actual + counts.flagged)


def accuracy(counts: Counts, _: MeasureOptions) -> Floats:
    share: Floats = counts.hits.sum(-1) / counts.rows[..., 0]
    return share


def balanced_accuracy(counts: Counts, options: MeasureOptions) -> Floats:
    return _needs_two_classes(counts, mean_over(recall(counts, options), counts.actual > 0))


def mcc(counts: Counts, _: MeasureOptions) -> Floats:
    rows = counts.rows[..., 0]
    covariance = counts.hits.sum(-1) * rows - (counts.actual * counts.flagged).sum(-1)
    alike = (counts.flagged**2).sum(-1) + (rows - counts.flagged.sum(-1)) ** 2
    spread = (rows**2 - alike) * (rows**2 - (counts.actual**2).sum(-1))
    # A constant prediction has no association with the truth: 0, as in scikit-learn.
    return _needs_two_classes(counts, np.where(spread > 0, covariance / np.sqrt(spread), 0.0))


def kappa(counts: Counts, options: MeasureOptions) -> Floats:
    by_chance = (counts.actual * counts.flagged).sum(-1) / counts.rows[..., 0] ** 2
    return _needs_two_classes(counts, (accuracy(counts, options) - by_chance) / (1 - by_chance))


def _needs_two_classes(counts: Counts, values: Floats) -> Floats:
    return np.where((counts.actual > 0).sum(-1) > 1, values, np.nan)
