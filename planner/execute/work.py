"""These values travel between the scheduler and whoever does the fitting."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from planner.catalogue.recipe import AnyRecipe
from planner.core.folds import Split


@dataclass(frozen=True, eq=False)
class FitBatch:
    """A batch is on one split. The recipes of each shared fit are answered by one fit."""

    split: Split
    shared_fits: tuple[tuple[AnyRecipe, ...], ...]
    searching: bool = True
    """This is false on an outer split, where no further settings will want the same prefixes."""


@dataclass(frozen=True, eq=False)
class FitOutput:
    """This is what a fitted model says about a split's test rows, before any threshold."""

    predicted: NDArray[Any]
    scores: NDArray[np.float64] | None = None
    probabilistic: bool = True
    seconds: float = 0.0
    warnings: tuple[str, ...] = ()
    """Each kind of warning is listed once."""

    def of_rows(self, positions: NDArray[np.intp]) -> "FitOutput":
        scores = None if self.scores is None else self.scores[positions]
        return replace(self, predicted=self.predicted[positions], scores=scores)


@dataclass(frozen=True)
class FitFailure:
    message: str
    fatal: bool = False
    """The machine failed and not the setting, so no other setting may win in its place."""


FitResult = FitOutput | FitFailure


@dataclass(frozen=True, eq=False)
class BatchReply:
    results: list[FitResult]
    """Each recipe of the batch has one, in order."""
    cacheable: bool = True
