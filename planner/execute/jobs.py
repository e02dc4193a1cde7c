"""The executor takes jobs and returns their predictions, all as plain values."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from planner.catalogue.recipe import AnyRecipe
from planner.catalogue.settings import Setting
from planner.catalogue.steps import Problem
from planner.catalogue.tpe import Proposer
from planner.core.data_files import RowFile
from planner.core.descriptions import EncoderPin
from planner.core.deviations import Deviation
from planner.core.folds import Codes, Folds, Rows
from planner.core.predictions import (
    FoldChoice,
    ModelLog,
    ModelPredictions,
    OutsideScores,
    Seed,
)
from planner.core.rules import TODAY, Rules

if TYPE_CHECKING:
    from planner.measures.measure import Measure
    from planner.measures.thresholds import ThresholdChoice


@dataclass(frozen=True)
class ThresholdSearch:
    choose: Callable[[NDArray[Any], NDArray[np.float64]], "ThresholdChoice | None"]
    """It takes the truth and the scores of a fold's pooled inner predictions."""
    is_floor: bool = False
    """Where none is found, a floor flags no row. Otherwise the model's own labels stand."""


@dataclass(frozen=True)
class Proposals:
    """After a model's listed settings, each fold tries more, proposed from its own inner scores."""

    count: int
    proposer: Callable[[], Proposer]
    """It starts one fold's search."""
    recipe: Callable[[Setting], AnyRecipe]


@dataclass(frozen=True, eq=False)
class ModelSpec:
    key: str
    name: str
    field: str
    """The plan states the model under this key."""
    settings: Sequence[Setting]
    recipes: Sequence[AnyRecipe] = ()
    """Each setting has a recipe, unless the scores come from `outside`."""
    outside: Mapping[Seed, OutsideScores] | None = None
    may_fail: bool = False
    """Then only failing on its first split stops the run, while mending it is still free."""
    may_fail_in_halves: bool = False
    """Then failing within a half costs it only its predictions within the halves."""
    threshold: float | ThresholdSearch | None = None
    misfit: Callable[[bool], tuple[str, str] | None] | None = None
    """It takes whether the scores are probabilities, and says if the threshold has other units."""
    notes: tuple[str, ...] = ()
    seeds: tuple[int, ...] = ()
    """It is tuned and fitted with each, in the place of the problem's."""
    needs_every_setting: bool = False
    """Then a setting that fails on every fold stops the run."""
    proposals: Proposals | None = None

    @property
    def threshold_search(self) -> ThresholdSearch | None:
        return self.threshold if isinstance(self.threshold, ThresholdSearch) else None

    @property
    def fixed_threshold(self) -> float | None:
        return None if isinstance(self.threshold, ThresholdSearch) else self.threshold

    @property
    def searches(self) -> bool:
        return len(self.settings) > 1 or bool(self.proposals or self.threshold_search)

    def recipe_for(self, setting: Setting) -> AnyRecipe:
        if self.proposals:
            return self.proposals.recipe(setting)
        # They are compared as text, because 1 == 1.0 although they make different models.
        written = [repr(sorted(each.items())) for each in self.settings]
        exact = repr(sorted(setting.items()))
        place = written.index(exact) if exact in written else self.settings.index(setting)
        return self.recipes[place]

    def threshold_under(self, choice: FoldChoice) -> float | None:
        """Where no threshold met a floor, no row is flagged."""
        search = self.threshold_search
        if search and search.is_floor and choice.threshold is None:
            return np.inf
        return choice.threshold


@dataclass(frozen=True, eq=False)
class Vectors:
    """These are the vectors that one frozen step makes of its inputs."""

    places: Mapping[str, int]
    table: NDArray[Any]
    digest: str
    gain: float | None = None
    """Images of over 8 bits were multiplied by this."""


@dataclass(frozen=True, eq=False)
class FitJob:
    table: pd.DataFrame
    """Only the columns that recipes name are read."""
    folds: Folds
    labels: NDArray[Any]
    """Only `training_rows(folds)` have labels. They are indices into the classes, or numbers."""
    problem: Problem
    measure: "Measure"
    """This measure selects among the settings."""
    models: Sequence[ModelSpec]
    code: Mapping[str, bytes] = field(default_factory=dict)
    """These are the student's archived files, by path."""
    times: Codes | None = None
    """Where each row of the table has a time, models get their rows in time order."""
    series: Codes | None = field(default=None, kw_only=True)
    """A scaled measure has a scale for each of these."""
    forecasts: bool = field(default=False, kw_only=True)
    """Then no row's prediction may rest on a later row."""
    refuses_ignored_settings: bool = True
    """Then a tuned key that a library would ignore stops the run."""
    rules: Rules = TODAY
    """They say how encoders treat their weights and their images."""
    files: Mapping[str, Mapping[str, RowFile]] = field(default_factory=dict)
    """The files go by column, and by the digest that its cells hold."""
    encoders: Sequence[EncoderPin] = ()
    folder: Path = Path()
    """An encoder's folder is found from this one, which is the plan's."""
    vectors: Mapping[tuple[str, str], Vectors] = field(default_factory=dict)
    """The vectors go by frozen step and column. `encoding.with_vectors` adds them."""
    search_only: bool = False
    """Then each fold's setting is chosen, and nothing is fitted or predicted with it."""

    def pin(self, model: str | None, revision: str | None) -> EncoderPin:
        return next(p for p in self.encoders if (p.model, p.revision) == (model, revision))


@dataclass(frozen=True, eq=False)
class JobPredictions:
    predictions: dict[str, ModelPredictions]
    """A model that failed has none, or only the ordinary folds' if it failed within a half."""
    logs: dict[str, ModelLog]
    """`fits` counts every fit that a model needed, and `cached_fits` those read from the cache."""
    differences: tuple[Deviation, ...] = ()
    """These list the workers' other library versions, and the models that gave no result."""


def training_rows(folds: Folds) -> Rows:
    """Give the rows of all training parts, ascending. No other row's label is needed."""
    rows = np.empty(0, dtype=np.intp)
    for fold in folds.outer:
        rows = np.flatnonzero(np.bincount(np.concatenate([rows, fold.split.train])))
    return rows
