"""A student's own metric is tried on made-up answers, while mending it still costs nothing."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from planner.core.errors import FitError
from planner.core.folds import Folds
from planner.core.target import Target
from planner.data.dataset import Dataset
from planner.experiment.hypothesis import Hypothesis
from planner.measures.own import MetricFunction, OwnScores

_MOST_ROWS = 5000
_BY_TIES = 0.02
"""A score may move by this share with the order of the rows, from how it breaks ties."""


def try_metric(
    function: MetricFunction, hypothesis: Hypothesis, dataset: Dataset, folds: Folds
) -> None:
    split, kind, classes = folds.outer[0].split, dataset.kind, len(dataset.classes)
    random = np.random.RandomState(0)
    rows = random.permutation(split.train if hypothesis.resampling.trains else split.test)
    truth = dataset.target[rows[:_MOST_ROWS]]
    trials = {"shuffled answers": random.permutation(truth)}
    if hypothesis.metric.primary == "own" and hypothesis.trivial_strategy not in (
        "stratified",
        "uniform",
    ):
        usual = kind.typical(truth)
        trials["one answer for every row, as the trivial baseline gives"] = np.full_like(
            truth, usual
        )
    for what, answers in trials.items():
        scores = kind.scores_from((_marks(answers, kind) + 1 / classes) / 2) if classes else None
        ask = OwnScores(function=function, strict=True)
        if np.isnan(ask((truth, answers, scores), np.ones(len(truth)))):
            raise FitError(
                f"The metric {hypothesis.metric.code} (metric.code) gives no finite number for "
                f"{what}.\nMake it return one, and amend the plan."
            )
    by_rows = hypothesis.test.method == "bootstrap" and hypothesis.resampling.group is None
    if by_rows and hypothesis.metric.primary == "own" and hypothesis.rules.resamples_whole_groups:
        in_order = dataset.target[np.sort(rows)[:_MOST_ROWS]]
        if _reads_neighbours(function, in_order, kind):
            raise FitError(
                f"The metric {hypothesis.metric.code} (metric.code) changes with the order of the "
                "rows, but the bootstrap draws them one by one, so its interval would be wrong.\n"
                "Name the column whose rows belong together, such as the sentence, under "
                "splits.group, and amend the plan."
            )


def _marks(answers: NDArray[Any], kind: Target) -> NDArray[Any]:
    """Give a 0/1 column for each class, as a wide label has already."""
    return answers if kind.is_wide else np.eye(len(kind.classes))[answers]


def _reads_neighbours(function: MetricFunction, truth: NDArray[Any], kind: Target) -> bool:
    """Score the same answers in the file's order and shuffled. Most of them are right."""
    random = np.random.RandomState(0)
    are_right, answers = random.rand(len(truth)) < 0.7, random.permutation(truth)
    answers[are_right] = truth[are_right]
    scores, classes = None, len(kind.classes)
    if classes:
        # No two scores tie, so a metric that sorts by them has only one order to find.
        scores = _marks(answers, kind) + random.rand(len(truth), classes)
        scores /= scores.sum(axis=1, keepdims=True)
        scores = kind.scores_from(scores)
    ask, once = OwnScores(function=function), np.ones(len(truth))
    orders = [np.arange(len(truth)), *(random.permutation(len(truth)) for _ in range(3))]
    values = np.array(
        [ask((truth[o], answers[o], None if scores is None else scores[o]), once) for o in orders]
    )
    return bool(np.ptp(values) > _BY_TIES * np.abs(values).max())
