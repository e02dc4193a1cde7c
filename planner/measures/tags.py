"""Metrics of predicted tags, for which truth and prediction have a 0/1 column for each tag.

As in scikit-learn, a rate that would divide by zero counts as 0.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from planner.core.folds import Floats
from planner.core.predictions import FoldPrediction
from planner.measures.counting import Counts, Formula
from planner.measures.tally import MeasureOptions, Tally, mean_of_rows, mean_over


def over_tags(
    rate: Formula, truth: NDArray[Any], prediction: FoldPrediction, options: MeasureOptions
) -> Tally:
    """This tallies a rate for one tag, or its average. Each tag has four sums."""
    tags = truth.shape[1]

    def rated(counts: Counts) -> Floats:
        return np.nan_to_num(rate(counts, options), nan=0.0)

    def from_sums(sums: Floats) -> Floats:
        rejections, false_alarms, misses, hits = np.split(sums, 4, axis=-1)
        rows = rejections + false_alarms + misses + hits
        counts = Counts(hits, hits + misses, hits + false_alarms, rows, np.zeros_like(rows))
        if options.focus is not None:
            return rated(counts)[..., options.focus]
        if options.average == "micro":
            return rated(Counts(*(count.sum(-1) for count in counts)))
        if options.average == "weighted":
            return mean_over(rated(counts), counts.actual)
        return mean_over(rated(counts), (counts.actual > 0) | (not options.present_only))

    outcomes = 2 * truth.astype(np.intp) + prediction.predicted.astype(np.intp)
    return Tally(from_sums, 4 * tags, (outcomes * tags + np.arange(tags)).T)


def f1_samples(truth: NDArray[Any], prediction: FoldPrediction, _: MeasureOptions) -> Tally:
    hits = (truth * prediction.predicted).sum(axis=1)
    both = truth.sum(axis=1) + prediction.predicted.sum(axis=1)
    return mean_of_rows(2 * hits / np.maximum(both, 1))


def hamming_loss(truth: NDArray[Any], prediction: FoldPrediction, _: MeasureOptions) -> Tally:
    # Whole numbers until the one division, so that equally many errors are equal floats.
    wrong, cells = (truth != prediction.predicted).sum(axis=1), np.full(len(truth), truth.shape[1])
    return mean_of_rows(wrong, cells)


def subset_accuracy(truth: NDArray[Any], prediction: FoldPrediction, _: MeasureOptions) -> Tally:
    return mean_of_rows((truth == prediction.predicted).all(axis=1))
