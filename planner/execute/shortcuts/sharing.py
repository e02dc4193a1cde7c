"""For some predictors, one fit answers several settings. This lists the shortcut for each."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol

from planner.catalogue.recipe import Operation
from planner.execute.shortcuts import boosters, neighbours, sizes
from planner.execute.work import FitOutput

if TYPE_CHECKING:
    from planner.execute.shortcuts.prefixes import Matrices


class Shortcut(Protocol):
    def shared_part(self, predictor: Operation, training_rows: int | None) -> dict[str, Any] | None:
        """Settings with the same result share a fit, and None means that this one cannot.

        `training_rows` is None where a sampler makes it unknown.
        """

    def outputs(
        self, name: str, estimators: Sequence[Any], stage: "Matrices", classes: int
    ) -> list[FitOutput]:
        """Give what each of the unfitted estimators would predict after a fit of its own."""


SHORTCUTS: dict[str, Shortcut] = {
    "random_forest": sizes,
    "extra_trees": sizes,
    "gradient_boosting": sizes,
    "hist_gradient_boosting": sizes,
    "xgboost": boosters,
    "lightgbm": boosters,
    "catboost": boosters,
    "knn": neighbours,
}


def shared_part(predictor: Operation, training_rows: int | None) -> dict[str, Any] | None:
    shortcut = SHORTCUTS.get(predictor.name)
    return shortcut.shared_part(predictor, training_rows) if shortcut else None
