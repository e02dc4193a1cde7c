"""The fits of one split are grouped to share most, in batches small enough to spread."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from planner.catalogue.recipe import AnyRecipe, CodeRecipe, Recipe
from planner.catalogue.table import STEPS
from planner.execute.nested_cv import NestedCV
from planner.execute.shortcuts import sharing

_MOST_SHARED_FITS = 16
_BATCHES_PER_WORKER = 4
_BYTES_PER_BATCH = 4_000_000
_BYTES_HELD = 32_000_000


@dataclass(frozen=True, eq=False)
class Trial:
    """A trial is one model under one of its settings."""

    model: NestedCV
    setting: int
    key: str
    proposed: AnyRecipe | None = None
    """A setting that was proposed in one fold has a recipe of its own."""

    @property
    def recipe(self) -> AnyRecipe:
        return self.proposed or self.model.spec.recipes[self.setting]


SharedFit = list[Trial]
"""One fit serves these trials, since they differ at most in their trees or neighbours."""


def shared_fits(trials: Iterable[Trial], training_rows: int) -> list[SharedFit]:
    """Group the trials that one fit answers, in an order that puts equal prefixes together."""
    found: dict[str, SharedFit] = {}
    for trial in trials:
        recipe, shared = trial.recipe, None
        if isinstance(recipe, Recipe):
            resampled = any(STEPS[step.name].kind == "sampler" for step in recipe.joint)
            shared = sharing.shared_part(recipe.predictor, None if resampled else training_rows)
            if shared is not None:
                recipe = replace(recipe, predictor=replace(recipe.predictor, parameters=shared))
        found.setdefault(repr((recipe, shared is None)), []).append(trial)
    return [found[key] for key in sorted(found)]


@dataclass(frozen=True)
class Batcher:
    workers: int
    bytes_per_fit: int
    """One fit's predictions take roughly so many bytes."""

    def batches(self, of_split: Sequence[SharedFit], splits: int) -> Iterator[list[SharedFit]]:
        """`splits` is how many splits have as much to do."""
        spread = math.ceil(len(of_split) * splits / (_BATCHES_PER_WORKER * self.workers))
        most = max(1, min(spread, _MOST_SHARED_FITS, _BYTES_PER_BATCH // self.bytes_per_fit))
        batch: list[SharedFit] = []
        for shared_fit in of_split:
            # A student's model shares nothing and may be slow, so each fit is saved at once.
            if isinstance(shared_fit[0].recipe, CodeRecipe):
                yield [shared_fit]
                continue
            batch.append(shared_fit)
            if len(batch) == most:
                yield batch
                batch = []
        if batch:
            yield batch

    def blocks(
        self, of_fold: Sequence[SharedFit], inner_folds: int
    ) -> Iterator[Sequence[SharedFit]]:
        """A block holds as many fits as can wait in memory for their other inner predictions."""
        size = max(1, _BYTES_HELD // (self.bytes_per_fit * inner_folds))
        return (of_fold[start : start + size] for start in range(0, len(of_fold), size))
