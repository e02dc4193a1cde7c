"""Fit each pipeline prefix once for a training part, whichever settings and models follow it.

Always exact: a step's output depends only on its parameters, the seed and what comes before it,
and whatever follows gets a copy. Only the prefixes of the latest recipe are kept, so memory does
not grow with the grid. Recipes arrive sorted by prefix, so that is enough.
"""

import copy
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from planner.catalogue.build import openers, parts
from planner.catalogue.recipe import Branch, Operation, Recipe
from planner.catalogue.table import FROZEN, STEPS
from planner.core.folds import Split
from planner.execute.isolation import noting_warnings, one_thread, seed_globals
from planner.execute.job_data import FrameSource, JobData
from planner.execute.shortcuts import row_order, tokens

_SPARSE_BELOW = 0.3  # as in ColumnTransformer
_LARGE_BYTES = 100_000_000


@dataclass(frozen=True, eq=False)
class Matrices:
    train: Any
    target: Any
    test: Any
    warnings: frozenset[str] = frozenset()

    def copy(self) -> "Matrices":
        # Unlike the method, copy.copy keeps an array's memory order, and with it the rounding.
        train, test = (
            table.copy() if sparse.issparse(table) else copy.copy(table)
            for table in (self.train, self.test)
        )
        return Matrices(train, self.target.copy(), test, self.warnings)


class Prefixes:
    def __init__(self, data: JobData, table: FrameSource) -> None:
        self._data, self._table = data, table
        self._tokens = tokens.Tokens(table, np.asarray(data.used_rows))
        self._train_rows = self._test_rows = np.empty(0, dtype=np.intp)
        self._kept: dict[str, Matrices] = {}
        self.last_use = False
        """While true, a large table is given away rather than held twice."""

    def move_to(self, split: Split) -> None:
        train, test = self._data.parts(split)
        if not (np.array_equal(train, self._train_rows) and np.array_equal(test, self._test_rows)):
            self._kept.clear()
            self._train_rows, self._test_rows = train, test

    def before_predictor(self, recipe: Recipe) -> Matrices:
        """The caller may keep or change the result."""
        wanted = {repr(_joint(recipe, n)) for n in range(len(recipe.joint) + 1)} | {
            repr(_opening(branch, n + 1))
            for branch in recipe.branches
            for n in range(len(branch.operations))
        }
        in_order = (_joint(recipe, len(recipe.joint)), "sorted")
        wanted.add(repr(in_order))
        self._kept = {key: stage for key, stage in self._kept.items() if key in wanted}
        stage = self._after_joint(recipe, len(recipe.joint))
        if row_order.applies(recipe.predictor):
            stage = self._once(in_order, partial(_with_sorted_rows, stage))
        if self.last_use and getattr(stage.train, "nbytes", 0) > _LARGE_BYTES:
            self._kept.clear()
            return stage
        return stage.copy()

    def _once(self, prefix: object, make: Callable[[], Matrices]) -> Matrices:
        if (key := repr(prefix)) not in self._kept:
            self._kept[key] = make()
        return self._kept[key]

    def _after_joint(self, recipe: Recipe, count: int) -> Matrices:
        def make() -> Matrices:
            if not count:
                branches = recipe.branches
                return _side_by_side([self._after(b, len(b.operations)) for b in branches])
            before = self._after_joint(recipe, count - 1).copy()
            return self._through(before, recipe.joint[count - 1])

        return self._once(_joint(recipe, count), make)

    def _after(self, branch: Branch, count: int) -> Matrices:
        def make() -> Matrices:
            if count == 1:
                return self._first_step(branch)
            return self._through(
                self._after(branch, count - 1).copy(), branch.operations[count - 1]
            )

        return self._once(_opening(branch, count), make) if count else self._raw(branch)

    def _raw(self, branch: Branch) -> Matrices:
        frame = partial(self._table.frame, branch.columns)
        target = self._data.y(self._train_rows)
        return Matrices(frame(self._train_rows), target, frame(self._test_rows))

    def _first_step(self, branch: Branch) -> Matrices:
        operation, train, test = branch.operations[0], self._train_rows, self._test_rows
        if STEPS[operation.name].kind in FROZEN:
            (step,) = parts(operation, self._data.problem)
            step.known = self._data.known(branch)
            return transformed(self._raw(branch), [step])
        if tokens.applies(operation):
            vectoriser = parts(operation, self._data.problem)[-1]
            if tables := self._tokens.vectorise(vectoriser, operation, branch.columns, train, test):
                return Matrices(tables[0], self._data.y(train), tables[1])
        return self._through(self._raw(branch), operation, *openers(branch))

    def _through(self, stage: Matrices, operation: Operation, *before: Any) -> Matrices:
        steps = [*before, *parts(operation, self._data.problem)]
        kinds = set(stage.warnings)
        seed_globals(self._data.problem.seed)
        with one_thread(), noting_warnings(kinds):
            if STEPS[operation.name].kind == "sampler":
                train, target = steps[-1].fit_resample(stage.train, stage.target)
                stage = Matrices(train, target, stage.test)
            else:
                stage = transformed(stage, steps)
        return replace(stage, warnings=frozenset(kinds))


def transformed(stage: Matrices, steps: list[Any]) -> Matrices:
    train, test = stage.train, stage.test
    for step in steps:
        train = step.fit_transform(train, stage.target)
        test = step.transform(test)
    return replace(stage, train=train, test=test)


def _with_sorted_rows(stage: Matrices) -> Matrices:
    return replace(stage, train=row_order.sorted_rows(stage.train))


def _opening(branch: Branch, count: int) -> object:
    return branch.columns, bool(openers(branch)), branch.operations[:count]


def _joint(recipe: Recipe, count: int) -> object:
    return recipe.branches, recipe.joint[:count]


def _side_by_side(stages: list[Matrices]) -> Matrices:
    tables = [stage.train for stage in stages]
    cells = sum(table.shape[0] * table.shape[1] for table in tables)
    # The size of a sparse table counts its stored entries.
    stays_sparse = sum(table.size for table in tables) < _SPARSE_BELOW * cells

    def stacked(pieces: list[Any]) -> Any:
        if stays_sparse:
            return (sparse.hstack(pieces) if len(pieces) > 1 else pieces[0]).tocsr()
        dense = [p.toarray() if sparse.issparse(p) else np.asarray(p) for p in pieces]
        return np.hstack(dense) if len(dense) > 1 else dense[0]

    kinds = frozenset(kind for stage in stages for kind in stage.warnings)
    return Matrices(stacked(tables), stages[0].target, stacked([s.test for s in stages]), kinds)
