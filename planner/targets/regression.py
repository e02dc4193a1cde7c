"""A target that is a quantity."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from planner.core.folds import Rows
from planner.core.numbers import decimals_for, fixed
from planner.core.target import (
    MOST_NUMBERED_CLASSES,
    DraftDefaults,
    Labels,
    Target,
    TargetColumn,
    TrivialBaseline,
)
from planner.core.target_wording import TargetWording
from planner.core.words import named


class Regression(Target):
    task = "regression"
    estimators = "regression"

    trivial_baselines: ClassVar[Mapping[str, TrivialBaseline]] = {
        "mean": TrivialBaseline({"strategy": "mean"}, "always predicted the mean of {rows}"),
        "median": TrivialBaseline({"strategy": "median"}, "always predicted the median of {rows}"),
        "last_value": TrivialBaseline({}, "repeated the latest value known at the horizon"),
        "seasonal_naive": TrivialBaseline(
            {}, "repeated the latest known value from the same point of the season"
        ),
    }
    usual_trivial = "mean"
    usual_metrics = "one such as mae, rmse or r2"
    draft = DraftDefaults(
        trivial="median",
        linear_name="Ridge regression",
        linear_step="ridge",
        linear_parameters={},
        penalty="alpha",
        penalties_for_text=(0.1, 1, 10),
        penalties_for_few_rows=(0.1, 1, 10, 100, 1000),
        gain_hint="in the target's units",
    )

    wording = TargetWording(review_sample="the largest", error_score="Residual")
    figures: ClassVar[tuple[str, ...]] = ("forecasts", "residuals")
    tables: ClassVar[tuple[str, ...]] = ("target",)

    @classmethod
    def recognises(cls, values: NDArray[Any]) -> bool:
        """Two numbers, or a few whole ones, are more likely the codes of classes."""
        if values.dtype.kind != "f":
            return False
        distinct = len(np.unique(values))
        are_few = distinct <= min(MOST_NUMBERED_CLASSES, len(values) / 5)
        return distinct > 2 and not (are_few and not (values % 1).any())

    def read(self, column: TargetColumn) -> tuple[Labels, tuple[str, ...]]:
        return column.numbers(), ()

    def takes_metric(self, base_name: str, needs: str) -> bool:
        return base_name == "own" or (needs == "value" and base_name != "mean_score")

    def default_metrics(self, labels: Labels) -> tuple[str, ...]:
        return "mae", "rmse", "r2"

    def sample_errors(
        self, rows: Rows, truth: Labels, predicted: Labels, size: int, seed: int
    ) -> Rows:
        """The largest residuals come first. A row counts once, with its worst answer."""
        by_size = np.argsort(-np.abs(truth - predicted), kind="stable")
        _, first = np.unique(rows[by_size], return_index=True)
        return by_size[np.sort(first)][:size]

    def describe_error(
        self, truth: Any, predicted: Any, scores: Any | None
    ) -> tuple[str, float | None]:
        residual = float(truth - predicted)
        return "too low" if residual > 0 else "too high", residual

    def describe_outcome(self, column: str, labels: Labels, counts: Sequence[int]) -> str:
        summary = float(labels.mean()), float(labels.std(ddof=1))
        mean, spread = (fixed(value, decimals_for(summary)) for value in summary)
        return (
            f"The task was to predict the numerical outcome {named(column)}, which had a mean of "
            f"{mean} and a standard deviation of {spread}."
        )


TARGET = Regression
