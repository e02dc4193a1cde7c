"""These are the metrics whose gap between the levels of a slice can be a clause.

Each is a mean over its own cases, such as the positives for recall, or a rising function of one.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from planner.core.folds import Floats
from planner.core.target import NO_ANSWER
from planner.measures.table import METRICS, SYNONYMS

Terms = tuple[NDArray[Any], NDArray[Any] | bool]
"""These are each row's value, and whether the row is a case."""


@dataclass(frozen=True)
class Decisions:
    truth: NDArray[Any]
    predicted: NDArray[Any]
    focus: int

    @property
    def positive(self) -> NDArray[Any]:
        return np.asarray(self.truth == self.focus)

    @property
    def flagged(self) -> NDArray[Any]:
        return np.asarray(self.predicted == self.focus)

    @property
    def cleared(self) -> NDArray[Any]:
        """A row that got no answer is neither flagged nor cleared."""
        return np.asarray(~self.flagged & (self.predicted != NO_ANSWER))

    @property
    def errors(self) -> Floats:
        return np.asarray(np.abs(self.predicted - self.truth), dtype=np.float64)


@dataclass(frozen=True)
class GapMetric:
    terms: Callable[[Decisions], Terms]
    cases: str = "rows"
    power: int = 0
    """An error is raised to this power. It is 0 for a share of the cases."""
    finish: Callable[[Floats], Floats] = np.asarray
    names_a_class: bool = True

    @property
    def is_share(self) -> bool:
        return self.power == 0


def _error(power: int, finish: Callable[[Floats], Floats] = np.asarray) -> GapMetric:
    return GapMetric(lambda a: (a.errors**power, True), "rows", power, finish, names_a_class=False)


GAP_METRICS = {
    "recall": GapMetric(lambda a: (a.flagged, a.positive), "positives"),
    "fnr": GapMetric(lambda a: (~a.flagged, a.positive), "positives"),
    "specificity": GapMetric(lambda a: (a.cleared, ~a.positive), "negatives"),
    "fpr": GapMetric(lambda a: (~a.cleared, ~a.positive), "negatives"),
    "precision": GapMetric(lambda a: (a.positive, a.flagged), "predicted positives"),
    "npv": GapMetric(lambda a: (~a.positive, a.cleared), "predicted negatives"),
    "selection_rate": GapMetric(lambda a: (a.flagged, True)),
    "accuracy": GapMetric(lambda a: (a.truth == a.predicted, True), names_a_class=False),
    "f1": GapMetric(
        lambda a: (a.positive & a.flagged, a.positive | a.flagged),
        "true or predicted positives",
        finish=lambda share: 2 * share / (1 + share),
    ),
    "mae": _error(1),
    "mse": _error(2),
    "rmse": _error(2, np.sqrt),
}


def split_name(name: str) -> tuple[str, str | None]:
    """Give the key in `GAP_METRICS`, and the class that follows a colon."""
    stem, colon, label = name.partition(":")
    return SYNONYMS.get(stem, stem), label if colon else None


def gap_label(name: str) -> str:
    stem, label = split_name(name)
    words = METRICS[stem].label if stem in METRICS else stem.replace("_", " ")
    return words if label is None else f'{words} for "{label}"'


def gap_terms(
    name: str, classes: Sequence[str], truth: NDArray[Any], predicted: NDArray[Any]
) -> tuple[Floats, Floats]:
    """Give each row's value, and a 1 for each row that is a case."""
    stem, label = split_name(name)
    focus = 1 if label is None else list(classes).index(label)
    values, is_case = GAP_METRICS[stem].terms(Decisions(truth, predicted, focus))
    return values.astype(np.float64), np.broadcast_to(is_case, len(truth)).astype(np.float64)
