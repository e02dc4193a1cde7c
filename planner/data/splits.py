"""The plan's folds at both levels, validated as they are produced."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from planner.core.errors import PlanError
from planner.core.findings import Finding, error
from planner.core.folds import Folds, OuterFold, Rows, Split
from planner.data import splitters
from planner.data.dataset import Dataset
from planner.data.development import divide
from planner.data.fold_faults import capacity, gap_fault, split_fault
from planner.data.splitters import Pool
from planner.data.twins import units
from planner.plan.roster import needs_inner_folds
from planner.plan.schema import Plan

MOST_OUTER_FOLDS = 2_000
MOST_INNER_FOLDS = 100
MOST_MEMBERSHIPS = 1_000_000_000
"""Rows times splits. Each takes one byte."""


def make_folds(plan: Plan, dataset: Dataset) -> Folds:
    if plan.splits.scheme == "leave_one_out":
        message = (
            "splits.scheme is leave_one_out, which cannot confirm a claim: its folds share "
            "nearly all training rows, and most metrics are undefined on one test row."
        )
        fix = "Use `scheme: kfold` with 5 folds and 5 repeats. Leave-one-out works in `explore`."
        raise PlanError([error("splits.leave_one_out", "splits.scheme", message, fix)])
    parts = divide(plan, dataset)
    scope = "Without the development rows, " if plan.splits.development else ""
    return _folds(plan, dataset, parts.confirmatory, scope, "lower splits.development")


def exploration_folds(plan: Plan, dataset: Dataset, *, all_rows: bool) -> Folds:
    parts = divide(plan, dataset)
    if all_rows:
        return _folds(plan, dataset, parts.kept, "", "")
    if plan.splits.development is None:
        message = "The plan sets no rows aside to explore."
        fix = (
            "Add `development: 0.15` under splits. With --all-rows every row is explored, "
            "and no later run on them is confirmatory."
        )
        raise PlanError([error("splits.no_development", "splits", message, fix)])
    scope = f"On the {len(parts.development):,} development rows, "
    return _folds(plan, dataset, parts.development, scope, "raise splits.development")


class _UnworkableError(Exception):
    def __init__(self, fault: str, *, inner: bool = False) -> None:
        self.fault, self.inner = fault, inner


@dataclass(frozen=True)
class _Design:
    plan: Plan
    pool: Pool
    names: tuple[str, ...]
    folds: int
    inner_folds: int
    """0 where nothing is chosen."""

    @property
    def outer_count(self) -> int:
        return self.folds * (self.plan.splits.repeats or 1)

    def produce(self) -> Folds:
        # The outer level goes first, so that its faults are not blamed on the inner one.
        outer = list(self._outer())
        return Folds(
            tuple(
                OuterFold(index // self.folds, split, self._inner(split, index + 1))
                for index, split in enumerate(outer)
            )
        )

    def works(self) -> bool:
        try:
            self.produce()
        except _UnworkableError:
            return False
        return True

    def limit_fault(self) -> tuple[str, str] | None:
        """The key to lower, and the limit that the design passes."""
        splits, inner = self.plan.splits, self.inner_folds
        key = "repeats" if (splits.repeats or 1) > self.folds else "folds"
        field = f"splits.{key}" if splits.scheme in ("kfold", "time") else "splits.scheme"
        if self.outer_count > MOST_OUTER_FOLDS:
            return (
                field,
                f"{self.outer_count:,} outer folds, past the limit of {MOST_OUTER_FOLDS:,}",
            )
        if inner > MOST_INNER_FOLDS:
            limit = f"{inner:,} inner folds, past the limit of {MOST_INNER_FOLDS:,}"
            return "selection.inner_folds", limit
        if (count := self.outer_count * (1 + inner)) * self.pool.total > MOST_MEMBERSHIPS:
            size = f"{count:,} splits of {self.pool.total:,} rows"
            return field, f"{size}, past the limit of {MOST_MEMBERSHIPS:,} for their product"
        return None

    def _outer(self) -> Iterator[Split]:
        splits, pool = self.plan.splits, self.pool
        singly = splits.scheme == "leave_one_out"
        if splits.test_size is not None and splits.scheme == "holdout":
            self._require(pool, 2)
            tested = math.ceil(splits.test_size * pool.unit_count)
            made = iter([splitters.holdout(pool, tested, self.plan.seed)])
        elif singly:
            self._require(pool, 2)
            made = splitters.leave_one_out(pool)
        else:
            made = self._several(pool, self.folds, splits.repeats or 1)
        for number, split in enumerate(made, 1):
            where = "the holdout" if splits.scheme == "holdout" else f"fold {number}"
            if fault := split_fault(pool, split, self.names, where, any_test=singly):
                raise _UnworkableError(fault)
            yield split

    def _inner(self, outer: Split, number: int) -> tuple[Split, ...]:
        if not self.inner_folds:
            return ()
        pool, share = self.pool.within(outer.train), self.plan.splits.validation_size
        try:
            if share is None:
                made = tuple(self._several(pool, self.inner_folds, 1))
            else:
                tested = math.ceil(round(share * self.pool.unit_count, 6))
                made = (splitters.holdout(pool, tested, self.plan.seed),)
            for index, split in enumerate(made, 1):
                where = f"inner fold {index}" if share is None else "the validation split"
                if fault := split_fault(pool, split, self.names, where):
                    raise _UnworkableError(fault)
        except _UnworkableError as problem:
            fault = f"within the training rows of fold {number}, {problem.fault}"
            raise _UnworkableError(fault, inner=True) from None
        return made

    def _several(self, pool: Pool, folds: int, repeats: int) -> Iterator[Split]:
        self._require(pool, folds)
        if pool.times is None:
            return splitters.k_fold(pool, folds, repeats, self.plan.seed)
        gap = self.plan.splits.gap or 0
        if fault := gap_fault(pool, folds, gap):
            raise _UnworkableError(fault)
        return splitters.forward_in_time(pool, folds, gap)

    def _require(self, pool: Pool, parts: int) -> None:
        most, shortage = capacity(pool, self.names)
        if parts > most:
            raise _UnworkableError(shortage)


def _folds(plan: Plan, dataset: Dataset, rows: Rows, scope: str, other_share: str) -> Folds:
    splits, names = plan.splits, dataset.classes
    classes = dataset.target if names else None
    times = dataset.times if splits.scheme == "time" else None
    grouped = dataset.groups is not None
    pool = Pool(rows, len(dataset.target), classes, units(plan, dataset), times, grouped)
    folds = pool.unit_count if splits.scheme == "leave_one_out" else splits.folds or 1
    inner = 1 if splits.validation_size else plan.selection.inner_folds
    design = _Design(plan, pool, names, folds, inner if needs_inner_folds(plan) else 0)
    if passed := design.limit_fault():
        fix = "Use fewer. Five folds with five repeats and three inner folds serve most studies."
        raise PlanError([error("splits.limit", passed[0], f"The plan asks for {passed[1]}.", fix)])
    try:
        return design.produce()
    except _UnworkableError as problem:
        raise PlanError([_explain(design, problem, scope, other_share)]) from None


def _explain(design: _Design, problem: _UnworkableError, scope: str, other_share: str) -> Finding:
    splits = design.plan.splits
    most = capacity(design.pool, design.names)[0]
    countable = splits.scheme in ("kfold", "time")
    fixes = []
    if problem.inner and splits.validation_size:
        field, value = "splits.validation_size", str(splits.validation_size)
        fixes.append("change splits.validation_size")
    elif problem.inner:
        field, value = "selection.inner_folds", str(design.inner_folds)
        start = min(most, design.inner_folds - 1)
        if count := _largest(start, lambda n: replace(design, inner_folds=n).works()):
            fixes.append(f"use at most {count} inner folds")
    elif countable:
        field, value = "splits.folds", str(design.folds)
    elif splits.scheme == "holdout":
        field, value = "splits.test_size", str(splits.test_size)
        fixes += ["change splits.test_size"] if most >= 2 else []
    else:
        field, value = "splits.scheme", splits.scheme
    if countable and not fixes:
        fixes += _fewer_folds(
            design, min(most, design.folds if problem.inner else design.folds - 1)
        )
    if splits.gap and "gap" in problem.fault:
        fixes.append("shorten splits.gap")
    if "left out" in problem.fault:
        fixes.append("split either by time or by group")
    if scope:
        fixes.append(other_share)
    fixes.append("merge the class with another" if 'class "' in problem.fault else "get more data")
    fix = ", or ".join(fixes)
    message = f"{scope}{field} is {value}, but {problem.fault}."
    return error("splits.unworkable", field, message, f"{fix[0].upper()}{fix[1:]}.")


def _fewer_folds(design: _Design, start: int) -> list[str]:
    if count := _largest(start, lambda n: replace(design, folds=n).works()):
        return [f"use at most {count} folds"]
    for inner in range(min(design.inner_folds - 1, start), 1, -1):
        fewer = replace(design, inner_folds=inner)
        if count := _largest(start, lambda n: replace(fewer, folds=n).works()):  # noqa: B023
            return [f"use at most {count} folds with {inner} inner folds"]
    return []


def _largest(start: int, works: Callable[[int], bool]) -> int | None:
    """Tries each count from `start` down, and in strides above 50, where no study lies."""
    count = start
    while count >= 2 and not works(count):
        count = max(50, count // 2) if count > 50 else count - 1
    return count if count >= 2 else None
