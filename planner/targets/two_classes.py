"""Two classes, in the order (negative, positive). A prediction has one score, the positive's."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from planner.core.folds import Rows
from planner.core.numbers import percent
from planner.core.target import NO_ANSWER, RARE, Labels
from planner.core.words import named
from planner.targets.classification import EVEN, Classification


class TwoClasses(Classification):
    is_binary = True

    @classmethod
    def fits(cls, classes: Sequence[str]) -> bool:
        return len(classes) == 2

    def positives(self, labels: Labels) -> int | None:
        return self.counts(labels)[1] if self.known(labels).all() else None

    def score_columns(self, stem: str = "score") -> list[str]:
        return [stem]

    def scores_from(self, table: NDArray[np.float64]) -> NDArray[np.float64]:
        return table[:, -1]

    def default_metrics(self, labels: Labels) -> tuple[str, ...]:
        evenness = self.evenness(labels)
        if evenness < RARE:
            return "average_precision", "f1", "roc_auc"
        return "accuracy" if evenness >= EVEN else "balanced_accuracy", "f1", "roc_auc"

    def take_errors(self, shuffled: Rows, truth: Labels, size: int) -> Rows:
        """Both kinds of error come in proportion, so the tally is fair, and neither is left out."""
        missed, false_alarms = shuffled[truth[shuffled] == 1], shuffled[truth[shuffled] != 1]
        quota = round(size * len(missed) / len(shuffled))
        if size > 1 and len(missed) and len(false_alarms):
            quota = min(max(quota, 1), size - 1)
        return np.concatenate([missed[:quota], false_alarms[: size - quota]])

    def describe_error(
        self, truth: Any, predicted: Any, scores: Any | None
    ) -> tuple[str, float | None]:
        if predicted == NO_ANSWER:
            return super().describe_error(truth, predicted, scores)
        kind = "false negative" if truth else "false positive"
        return kind, None if scores is None else float(scores)

    def describe_outcome(self, column: str, labels: Labels, counts: Sequence[int]) -> str:
        return (
            f"The task was to predict the binary outcome {named(column)}. Its positive class, "
            f"{named(self.classes[1])}, made up {percent(counts[1] / sum(counts))} of the "
            f"observations (n = {counts[1]:,})."
        )


TARGET = TwoClasses
