"""A toy kind of target: how often something happened."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from planner.core.folds import Codes
from planner.core.target import Labels, TargetColumn, TrivialBaseline
from planner.core.words import named
from planner.targets.regression import Regression


def _are_counts(values: Labels) -> NDArray[np.bool_]:
    return np.asarray((values >= 0) & (values % 1 == 0))


class Count(Regression):
    task = "count"
    when_to_use = "for how often something happened"
    is_stratified = True
    trivial_baselines: ClassVar[Mapping[str, TrivialBaseline]] = {
        **Regression.trivial_baselines,
        "never": TrivialBaseline(
            {"strategy": "constant", "constant": 0}, "always predicted that nothing happened"
        ),
    }
    draft = replace(
        Regression.draft,
        trivial="never",
        linear_name="Poisson regression",
        linear_step="poisson_regression",
    )

    @classmethod
    def recognises(cls, values: NDArray[Any]) -> bool:
        return super().recognises(values) and bool(_are_counts(values).all() and values.min() == 0)

    def read(self, column: TargetColumn) -> tuple[Labels, tuple[str, ...]]:
        labels = column.numbers()
        wrong = self.known(labels) & ~_are_counts(labels)
        if wrong.any():
            raise column.refusal(int(wrong.argmax()), "counts", "Set data.task: regression.")
        return labels, ()

    def strata(self, labels: Labels) -> Codes | None:
        return (labels > 0).astype(np.intp)

    @property
    def strata_names(self) -> tuple[str, ...]:
        return "zero", "above zero"

    def default_metrics(self, labels: Labels) -> tuple[str, ...]:
        return "rmse", "mae"

    def describe_outcome(self, column: str, labels: Labels, counts: Sequence[int]) -> str:
        zeros = int((labels == 0).sum())
        return f"The task was to predict the count {named(column)}, which was zero {zeros} times."


TARGET = Count
