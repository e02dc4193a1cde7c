"""A check is given a context, which holds the hypothesis and what is known of its data."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from planner.catalogue.table import STEPS
from planner.core.folds import TEST, TRAIN, Folds, Rows
from planner.core.patterns import expand
from planner.core.predictions import Observations
from planner.core.target import Aspect
from planner.data.dataset import Dataset
from planner.data.ready_made import Derivation, ReadyMade
from planner.data.twins import exact_repeats
from planner.experiment.hypothesis import Hypothesis
from planner.measures.measure import Measure

SAMPLE_ROWS = 20_000
_SAMPLE_CELLS = 5_000_000


@dataclass(frozen=True, eq=False)
class PlanContext:
    """This context holds all that is known without the data."""

    hypothesis: Hypothesis


@dataclass(frozen=True, eq=False)
class DataContext(PlanContext):
    """This context adds the data and its folds, and what several checks derive from them."""

    dataset: Dataset
    folds: Folds
    observations: Observations

    @cached_property
    def rows(self) -> Rows:
        return self.folds.used_rows

    @cached_property
    def tested(self) -> Rows:
        return self.folds.tested_rows

    @cached_property
    def sample(self) -> Rows:
        """These used rows keep the file's order, and hold enough of each rare class to judge it."""
        labelled = self.dataset.labelled
        rows = self.rows if labelled is None else self.rows[labelled[self.rows]]
        strata = self.dataset.kind.strata(self.dataset.target[rows])
        most = min(SAMPLE_ROWS, max(500, _SAMPLE_CELLS // (len(self.dataset.features) or 1)))
        return rows[sample_of(len(rows), most, strata)]

    @cached_property
    def columns(self) -> dict[str, NDArray[Any]]:
        """These are all the columns of the file, with all of its rows."""
        return {str(name): cells.to_numpy() for name, cells in self.dataset.table.items()}

    @cached_property
    def repeats(self) -> NDArray[np.intp]:
        return exact_repeats(self.dataset)

    @cached_property
    def texts(self) -> tuple[str, ...]:
        """These features hold prose, or a step reads them as if they did."""
        kinds = self.dataset.kinds
        texts = {name for name in self.features if kinds[name] == "text"}
        unaimed = not texts
        for learner in self.hypothesis.stated:
            for step in learner.steps:
                if STEPS[step.name].kind in ("text", "embed") and (step.columns or unaimed):
                    own = learner.features(self.features)
                    reads_files = not step.columns and any(kinds[n] == "file" for n in own)
                    texts.update(() if reads_files else expand(step.columns or own, own))
        return tuple(
            name
            for name in self.features
            if name in texts and kinds[name] not in ("number", "file")
        )

    @cached_property
    def features(self) -> tuple[str, ...]:
        """These features are given to at least one model."""
        learners = self.hypothesis.learners
        seen = {name for learner in learners for name in learner.features(self.dataset.features)}
        return tuple(name for name in self.dataset.features if name in seen)

    @cached_property
    def derivations(self) -> dict[str, Derivation]:
        """In a forecast, these features and columns of answers were computed from the target."""
        history = self.dataset.history
        if history is None or not history.forecast.horizon:
            return {}
        ready_made = ReadyMade(history)
        found = {name: Derivation(True, lag) for name, lag in history.forecast.lag_names.items()}
        for name in (*self.features, *(a.stated.column for a in self.dataset.answers.values())):
            if name not in found and (derivation := ready_made.derivation(self.columns[name])):
                found[name] = derivation
        return found

    @cached_property
    def suspects(self) -> tuple[str, ...]:
        """These features could leak. A series and its past may rightly tell much of the target."""
        series = self.hypothesis.resampling.series_columns
        return tuple(n for n in self.features if n not in self.derivations and n not in series)

    @cached_property
    def primary(self) -> Measure:
        return self.hypothesis.measure(self.dataset.classes, groups=self.dataset.groups)

    @cached_property
    def class_counts(self) -> NDArray[np.intp]:
        return np.array(self.dataset.kind.counts(self.dataset.target[self.rows]))

    def under(self, aspect: Aspect) -> "DataContext":
        """This is the same context with one plain aspect of a wide target in the target's place."""
        observations = replace(self.observations, truth=aspect.labels, kind=aspect.kind)
        plain = replace(self, dataset=self.dataset.under(aspect), observations=observations)
        # A copy of a row repeats its whole target. The columns are only kept to save time.
        vars(plain).update(repeats=self.repeats, columns=self.columns)
        return plain

    @property
    def shuffled(self) -> bool:
        return self.hypothesis.resampling.shuffles

    @property
    def drawn_at_random(self) -> bool:
        return self.shuffled and self.hypothesis.resampling.draws_parts

    @property
    def features_field(self) -> str:
        return "data.features" if self.hypothesis.task.data.features else "data.exclude"

    def leave_out(self, what: str = "it") -> str:
        """This advice says how this plan takes a column away from its models."""
        if self.hypothesis.task.data.features:
            return f"remove {what} from data.features"
        return f"list {what} under data.exclude"

    def crossing(self, codes: NDArray[np.intp]) -> tuple[int, int]:
        """This counts the test rows whose code also occurs in their training part.

        It counts all test rows too, and both in the first repeat only.
        """
        shared = tested = 0
        for fold in self.folds.outer:
            if fold.repeat == 0:
                known = np.zeros(int(codes.max()) + 1, dtype=bool)
                known[codes[fold.split.roles == TRAIN]] = True
                own = known[codes[fold.split.roles == TEST]]
                shared, tested = shared + int(own.sum()), tested + len(own)
        return shared, tested


def sample_of(count: int, most: int, strata: NDArray[np.intp] | None = None) -> Rows:
    """The positions ascend. The seed is fixed, so no other seed makes a warning go away."""
    if count <= most:
        return np.arange(count)
    chance: Any = most / count
    if strata is not None:
        sizes = np.bincount(strata)
        chance = np.maximum(chance, most / 10 / len(sizes) / np.maximum(sizes, 1))[strata]
    return np.flatnonzero(np.random.RandomState(0).random_sample(count) < chance)


def share(value: float) -> str:
    """The share is given in whole per cent, but is never rounded to none or all."""
    if 0.99 < value < 1:
        return "over 99%"
    if 0 < value < 0.01:
        return f"{100 * value:.1g}%" if value > 0.0001 else "under 0.01%"
    return f"{value:.0%}"
