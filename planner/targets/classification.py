"""A target with classes. This is all that is known of it until they have been counted."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from planner.core.folds import Codes, Rows
from planner.core.target import (
    NO_ANSWER,
    DraftDefaults,
    Labels,
    Target,
    TargetColumn,
    TrivialBaseline,
    in_seeded_order,
)
from planner.core.target_wording import TargetWording
from planner.core.words import listing, named, number

EVEN = 0.8
"""Classes are even where the smallest has at least this part of an even share."""

FROM_SHARES = {
    "most_frequent": TrivialBaseline(
        {"strategy": "most_frequent"},
        "always predicted the most frequent class of {rows}",
    ),
    "prior": TrivialBaseline(
        {"strategy": "prior"},
        "gave every observation the class proportions of {rows} as its probabilities",
    ),
    "stratified": TrivialBaseline(
        {"strategy": "stratified"},
        "guessed at random in the class proportions of {rows}",
    ),
    "uniform": TrivialBaseline(
        {"strategy": "uniform"}, "guessed each class with equal probability"
    ),
}
_FIXED_ANSWERS = {
    "always_positive": TrivialBaseline(
        {"strategy": "constant", "constant": 1}, "always predicted the positive class"
    ),
    "always_negative": TrivialBaseline(
        {"strategy": "constant", "constant": 0}, "always predicted the negative class"
    ),
}
_MOST_NAMED = 6


class Classification(Target):
    task = "classification"
    estimators = "classification"
    has_classes = True
    is_quantity = False
    takes_positive = True
    is_stratified = True
    dtype = np.intp
    unknown = -1

    trivial_baselines: ClassVar[Mapping[str, TrivialBaseline]] = FROM_SHARES | _FIXED_ANSWERS
    usual_trivial = "most_frequent"
    usual_metrics = "one such as f1, balanced_accuracy or roc_auc"
    draft = DraftDefaults(
        trivial="most_frequent",
        linear_name="Logistic regression",
        linear_step="logistic_regression",
        linear_parameters={"max_iter": 1000},
        penalty="C",
        # A row of TF-IDF has length 1, so logistic regression underfits below a C of about 10.
        penalties_for_text=(1, 10, 100),
        penalties_for_few_rows=(0.001, 0.01, 0.1, 1, 10),
        gain_hint="such as 0.02 for two points",
    )

    figures = ("confusion", "curves", "reliability")
    tables = ("classes",)
    wording = TargetWording(data_heading="Data and prevalence")

    @classmethod
    def recognises(cls, values: NDArray[Any]) -> bool:
        """Any values can be classes, so this is what `init` falls back on."""
        return True

    def read(self, column: TargetColumn) -> tuple[Labels, tuple[str, ...]]:
        return column.classes()

    def known(self, labels: Labels) -> NDArray[np.bool_]:
        return np.asarray(labels != self.unknown)

    def spelled(self, labels: Labels) -> Labels:
        # The extra entry receives `NO_ANSWER`.
        return np.array([*self.classes, None], dtype=object)[labels]

    def strata(self, labels: Labels) -> Codes | None:
        return labels

    def blocks(self, labels: Labels) -> tuple[Codes, int]:
        return labels, len(self.classes)

    def counts(self, labels: Labels) -> tuple[int, ...]:
        return tuple(np.bincount(labels + 1, minlength=len(self.classes) + 1)[1:].tolist())

    def typical(self, labels: Labels) -> Any:
        return np.bincount(labels).argmax()

    def decide(self, scores: NDArray[np.float64], middle: float) -> Labels:
        """A tie goes to the first class. Two classes have one score between them."""
        return super().decide(scores, middle) if scores.ndim == 1 else scores.argmax(axis=1)

    def evenness(self, labels: Labels) -> float:
        """This returns the smallest class's rows as a part of an even share."""
        counts = self.counts(labels)
        return min(counts) * len(counts) / sum(counts)

    def takes_metric(self, base_name: str, needs: str) -> bool:
        return needs in ("label", "score", "probability")

    def default_metrics(self, labels: Labels) -> tuple[str, ...]:
        if self.evenness(labels) >= EVEN:
            return "accuracy", "f1_macro"
        return "f1_macro", "accuracy"

    def sample_errors(
        self, rows: Rows, truth: Labels, predicted: Labels, size: int, seed: int
    ) -> Rows:
        shuffled = in_seeded_order(rows, seed)
        chosen = shuffled if len(shuffled) <= size else self.take_errors(shuffled, truth, size)
        return chosen[np.lexsort((rows[chosen], predicted[chosen], truth[chosen]))]

    def take_errors(self, shuffled: Rows, truth: Labels, size: int) -> Rows:
        return shuffled[:size]

    def describe_error(
        self, truth: Any, predicted: Any, scores: Any | None
    ) -> tuple[str, float | None]:
        return "no answer" if predicted == NO_ANSWER else "wrong class", None

    def describe_aim(self, column: str, positive: str | None) -> str:
        if positive is None:
            return super().describe_aim(column, positive)
        return f"Classification of {column}; the positive class is {positive}."

    def describe_outcome(self, column: str, labels: Labels, counts: Sequence[int]) -> str:
        if len(self.classes) <= _MOST_NAMED:
            each = zip(self.classes, counts, strict=True)
            sizes = ": " + listing(f"{named(name)} (n = {count:,})" for name, count in each)
        else:
            ends = " to ".join(f"{count:,}" for count in sorted({min(counts), max(counts)}))
            sizes = f" with {ends} observations each"
        return (
            f"The task was to predict the outcome {named(column)}, which had "
            f"{number(len(self.classes), 'class', 'classes')}{sizes}."
        )


TARGET = Classification
