"""These types hold what models predicted, and all that the analysis knows about the rows."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from planner.core.folds import Rows
from planner.core.target import Target


@dataclass(frozen=True, eq=False)
class Slicing:
    """A slicing is one entry of the plan's `slices`. Every row falls under exactly one label."""

    name: str
    labels: tuple[str, ...]
    codes: NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Observations:
    """Each array has one entry for each row of the file. A record stores them under `cases/`."""

    truth: NDArray[Any]
    """Each row has a label, as `kind` stores it."""
    kind: Target
    groups: NDArray[np.intp] | None = None
    """Rows with one code stay together: the plan's groups, joined with `same_fold` twins."""
    slicings: tuple[Slicing, ...] = ()
    times: NDArray[np.intp] | None = None
    """Each row has its place among the distinct times, where the splits follow time."""
    queries: NDArray[np.intp] | None = None
    """These are the plan's own groups, where duplicates have joined some of them in `groups`."""
    series: NDArray[np.intp] | None = None
    """In a forecast, each row has its series. `times` then counts missing times as well."""

    @property
    def classes(self) -> tuple[str, ...]:
        return self.kind.classes


@dataclass(frozen=True, eq=False)
class FoldPrediction:
    """This is what one fitted model said about the rows of one test part."""

    rows: Rows
    """The rows ascend."""
    predicted: NDArray[Any]
    """These are class indices after any threshold, or floats for regression."""
    scores: NDArray[np.float64] | None = None
    """The shape is (n,) for two classes, where higher means positive, and else (n, classes).

    Regression has no scores.
    """
    probabilistic: bool = True
    """It is false where `scores` only rank, as an SVM's margins do."""
    counts: Mapping[str, NDArray[np.float64]] | None = None
    """Items have these by metric, with a line for each. `predicted` is then each one's score."""

    def equals(self, other: "FoldPrediction") -> bool:
        if (self.scores is None) != (other.scores is None):
            return False
        pairs = [(self.predicted, other.predicted)]
        if self.scores is not None and other.scores is not None:
            pairs.append((self.scores, other.scores))
        if self.counts and other.counts:
            if self.counts.keys() != other.counts.keys():
                return False
            pairs += [(counts, other.counts[metric]) for metric, counts in self.counts.items()]
        # An item may have no score of its own, such as a sentence without any span.
        return all(np.array_equal(ours, theirs, equal_nan=True) for ours, theirs in pairs)


Seed = int | None
"""A model that lists no seeds has the one seed None."""

EachSeed = tuple[FoldPrediction, ...]
"""These are one model's predictions for the same rows, under each of its seeds."""


@dataclass(frozen=True, eq=False)
class ModelPredictions:
    """These are one model's predictions, by seed and then by fold."""

    by_seed: Mapping[Seed, tuple[FoldPrediction, ...]]

    @classmethod
    def unseeded(cls, folds: Iterable[FoldPrediction]) -> Self:
        return cls({None: tuple(folds)})

    @property
    def by_fold(self) -> tuple[EachSeed, ...]:
        return tuple(zip(*self.by_seed.values(), strict=True))

    @property
    def first_seed(self) -> tuple[FoldPrediction, ...]:
        """These serve where one fit is shown, or where only the rows matter. No score uses them."""
        return next(iter(self.by_seed.values()))

    def on_folds(self, folds: slice) -> "ModelPredictions":
        return ModelPredictions({seed: own[folds] for seed, own in self.by_seed.items()})

    def as_one_fold(self) -> "ModelPredictions":
        return ModelPredictions({seed: (concatenate(own),) for seed, own in self.by_seed.items()})


def concatenate(folds: Sequence[FoldPrediction]) -> FoldPrediction:
    """The rows come in the order of the folds, and each occurs once for each repeat."""
    scores = [fold.scores for fold in folds if fold.scores is not None]
    if folds[0].counts is not None:
        (only,) = folds  # Items are scored in one part.
        return only
    return FoldPrediction(
        np.concatenate([fold.rows for fold in folds]),
        np.concatenate([fold.predicted for fold in folds]),
        np.concatenate(scores) if len(scores) == len(folds) else None,
        all(fold.probabilistic for fold in folds),
    )


Predictions = Mapping[str, ModelPredictions]
"""Predictions go by model, seed and outer fold."""


@dataclass(frozen=True, eq=False)
class OutsideScores:
    """A model gave these elsewhere, under one seed. `predicted` follows the default threshold."""

    test: tuple[FoldPrediction, ...]
    inner: tuple[tuple[FoldPrediction, ...], ...] = ()
    """They go by outer fold and then by inner fold, and are empty where none were given."""


@dataclass(frozen=True)
class FailedSetting:
    setting: dict[str, Any]
    message: str


@dataclass(frozen=True)
class FoldChoice:
    """This is what the inner search chose for one outer fold."""

    setting: dict[str, Any] = field(default_factory=dict)
    threshold: float | None = None
    inner_score: float | None = None
    failures: tuple[FailedSetting, ...] = ()
    settings_alike: bool = False
    """It is true if there were several settings, and all gave identical inner predictions."""


@dataclass(frozen=True)
class ModelLog:
    """The log says how one model's fitting went. None of it enters the verdict."""

    choices: tuple[FoldChoice, ...]
    seconds: float = 0.0
    fits: int = 0
    cached_fits: int = 0
    warnings: dict[str, int] = field(default_factory=dict)
    """Warnings are counted by kind, such as `ConvergenceWarning`."""
    notes: tuple[str, ...] = ()
    """These say what a reader must know of the inputs, such as texts that were cut."""
    rerun_choices: tuple[tuple[FoldChoice, ...], ...] = ()
    """Each further seed has its choices, as the first has `choices`."""

    @property
    def every_choice(self) -> tuple[FoldChoice, ...]:
        """The choices come seed by seed."""
        return (*self.choices, *(choice for own in self.rerun_choices for choice in own))
