"""How far predictions agree with the truth beyond chance: kappas and correlations."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from planner.core.folds import Floats
from planner.core.predictions import FoldPrediction
from planner.core.target import NO_ANSWER
from planner.measures.tally import MeasureOptions, Tally

_CONSTANT = 1e-10
"""Variation below this share of the sum of squares comes from rounding."""


def quadratic_kappa(
    truth: NDArray[Any], prediction: FoldPrediction, options: MeasureOptions
) -> Tally:
    """A class's index is its place in the order. No answer counts as the farthest class."""
    farthest = np.where(2 * truth < options.classes - 1, options.classes - 1, 0)
    answers = np.where(prediction.predicted == NO_ANSWER, farthest, prediction.predicted)

    def from_sums(sums: Floats) -> Floats:
        rows, x, y, xx, yy, xy = np.moveaxis(sums, -1, 0)
        kappa = 1 - (xx + yy - 2 * xy) / (xx + yy - 2 * x * y / rows)
        return np.where(xx * rows > x * x, kappa, np.nan)

    return Tally(from_sums, 6, _moments(truth, answers))


def pearson(truth: NDArray[Any], prediction: FoldPrediction, _: MeasureOptions) -> Tally:
    # Centred, or a large offset would cancel every digit of the variation.
    predicted = prediction.predicted
    return Tally(_correlation, 6, _moments(truth - truth.mean(), predicted - predicted.mean()))


def spearman(truth: NDArray[Any], prediction: FoldPrediction, _: MeasureOptions) -> Tally:
    """Ranks change with the rows that are drawn, so each row has a sum of its own."""
    sides = [_Ranks(truth), _Ranks(prediction.predicted)]

    def from_sums(weights: Floats) -> Floats:
        moments = _moments(*(side.among(weights) for side in sides))
        return _correlation(np.moveaxis((moments * weights).sum(-1), 0, -1))

    return Tally(from_sums, len(truth), np.arange(len(truth))[None])


class _Ranks:
    def __init__(self, values: NDArray[Any]) -> None:
        self._order = np.argsort(values, kind="stable")
        _, self._level, sizes = np.unique(values, return_inverse=True, return_counts=True)
        self._starts = np.cumsum(sizes) - sizes

    def among(self, weights: Floats) -> Floats:
        """This returns midranks around 0, where each row occurs as often as its weight says."""
        tied = np.add.reduceat(weights[..., self._order], self._starts, axis=-1)
        ranks: Floats = np.cumsum(tied, -1) - (tied + tied.sum(-1, keepdims=True)) / 2
        return ranks[..., self._level]


def _moments(x: NDArray[Any], y: NDArray[Any]) -> Floats:
    return np.stack([np.ones(x.shape), x, y, x * x, y * y, x * y])


def _correlation(sums: Floats) -> Floats:
    """A constant prediction has no association with the truth: 0, as for MCC."""
    rows, x, y, xx, yy, xy = np.moveaxis(sums, -1, 0)
    of_truth, of_answers = xx - x * x / rows, yy - y * y / rows
    r = np.clip((xy - x * y / rows) / np.sqrt(of_truth) / np.sqrt(of_answers), -1, 1)
    r = np.where(of_answers > _CONSTANT * yy, r, 0.0)
    return np.where(of_truth > _CONSTANT * xx, r, np.nan)
