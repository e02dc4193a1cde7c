"""Metrics built from one loss for each row: probabilities, costs and regression."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from planner.core.folds import Codes, Floats, Rows, Split
from planner.core.forecast import NO_ROW, SeriesIndex
from planner.core.predictions import FoldPrediction
from planner.measures.tally import MeasureOptions, Tally, mean_of_rows

Truth = NDArray[Any]


def brier(truth: Truth, prediction: FoldPrediction, _: MeasureOptions) -> Tally:
    scores = prediction.scores
    assert scores is not None
    if scores.ndim == 1:
        return mean_of_rows((scores - truth) ** 2)
    return mean_of_rows(
        ((scores - (truth[:, None] == np.arange(scores.shape[1]))) ** 2).sum(axis=1)
    )


def log_loss(truth: Truth, prediction: FoldPrediction, _: MeasureOptions) -> Tally:
    scores = prediction.scores
    assert scores is not None
    if scores.ndim == 1:
        given = np.where(truth == 1, scores, 1 - scores)
    else:
        given = scores[np.arange(len(truth)), truth.astype(np.intp)]
    smallest = np.finfo(np.float64).eps  # Where scikit-learn clips.
    return mean_of_rows(-np.log(np.clip(given, smallest, 1 - smallest)))


def top_k_accuracy(truth: Truth, prediction: FoldPrediction, options: MeasureOptions) -> Tally:
    """Of classes with equal scores the later ranks first, as in scikit-learn."""
    scores = prediction.scores
    assert scores is not None and scores.ndim == 2
    top = np.argsort(scores, axis=1, kind="stable")[:, -options.k :]
    return mean_of_rows((top == truth[:, None]).any(axis=1).astype(np.float64))


def expected_cost(truth: Truth, prediction: FoldPrediction, options: MeasureOptions) -> Tally:
    costs = np.array(options.costs, dtype=np.float64)
    # A last column for `NO_ANSWER`, which costs as much as the dearest error.
    costs = np.column_stack([costs, costs.max(axis=1)])
    return mean_of_rows(costs[truth.astype(np.intp), prediction.predicted.astype(np.intp)])


def mean_score(truth: Truth, prediction: FoldPrediction, _: MeasureOptions) -> Tally:
    return mean_of_rows(prediction.predicted.astype(np.float64))


def mae(truth: Truth, prediction: FoldPrediction, _: MeasureOptions) -> Tally:
    return mean_of_rows(np.abs(_errors(truth, prediction)))


def mse(truth: Truth, prediction: FoldPrediction, _: MeasureOptions) -> Tally:
    return mean_of_rows(_errors(truth, prediction) ** 2)


def rmse(truth: Truth, prediction: FoldPrediction, options: MeasureOptions) -> Tally:
    return _then(mse(truth, prediction, options), np.sqrt)


def mape(truth: Truth, prediction: FoldPrediction, _: MeasureOptions) -> Tally:
    return mean_of_rows(np.abs(_errors(truth, prediction) / truth))


def mase(truth: Truth, prediction: FoldPrediction, options: MeasureOptions) -> Tally:
    scales = np.nan if options.scales is None else options.scales[prediction.rows]
    return mean_of_rows(np.abs(_errors(truth, prediction)) / scales)


def naive_errors(
    truth: Truth, times: Codes, series: Codes | None, split: Split, season: int
) -> Floats:
    """Each test row gets the naive forecast's error on the training rows of its own series.

    Without `series`, the rows are one series whose seasons are counted in rows.
    """
    train, test = split.train, split.test
    if series is None:
        return np.full(len(test), naive_error(truth, times, train, season))
    earlier = SeriesIndex(series[train], times[train]).earlier(season)
    later, earlier = train[earlier != NO_ROW], train[earlier[earlier != NO_ROW]]
    count = int(series.max()) + 1
    sums = np.bincount(series[later], np.abs(truth[later] - truth[earlier]), count)
    with np.errstate(invalid="ignore"):
        return np.asarray(sums / np.bincount(series[later], minlength=count))[series[test]]


def naive_error(truth: Truth, times: Codes, train: Rows, season: int) -> float:
    """This is the error of repeating the value of one season earlier.

    It is NaN with too few rows.
    """
    series = truth[train[np.argsort(times[train], kind="stable")]]
    errors = np.abs(series[season:] - series[:-season])
    return float(errors.mean()) if len(errors) else np.nan


def r2(truth: Truth, prediction: FoldPrediction, _: MeasureOptions) -> Tally:
    return _then(_unexplained(truth, prediction), lambda share: 1 - share)


def nrmse(truth: Truth, prediction: FoldPrediction, _: MeasureOptions) -> Tally:
    return _then(_unexplained(truth, prediction), np.sqrt)


def adjusted_r2(truth: Truth, prediction: FoldPrediction, options: MeasureOptions) -> Tally:
    rows, features = len(np.unique(prediction.rows)), options.features
    room = 0 if features is None else rows - features - 1
    penalty = (rows - 1) / room if room > 0 else np.nan
    return _then(_unexplained(truth, prediction), lambda share: 1 - share * penalty)


def _errors(truth: Truth, prediction: FoldPrediction) -> Floats:
    errors: Floats = np.subtract(prediction.predicted, truth, dtype=np.float64)
    return errors


def _then(tally: Tally, transform: Callable[[Floats], Floats]) -> Tally:
    return Tally(lambda sums: transform(tally.formula(sums)), tally.width, tally.entries)


def _unexplained(truth: Truth, prediction: FoldPrediction) -> Tally:
    """This returns squared error over the truth's own variation."""

    def from_sums(sums: Floats) -> Floats:
        errors, first, second, rows = np.moveaxis(sums, -1, 0)
        variation = second - first**2 / rows
        return np.where(variation > 1e-10 * second, errors / variation, np.nan)

    # Centred, or a large offset would cancel every digit of the variation.
    centred = truth - truth.mean()
    entries = [_errors(truth, prediction) ** 2, centred, centred**2, np.ones(len(truth))]
    return Tally(from_sums, 4, np.stack(entries))
