"""Why a pool of rows cannot be split as asked. Each fault is a clause to follow "but"."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from planner.core.folds import TEST, TRAIN, Split
from planner.core.words import counted, listed
from planner.resampling.pool import Pool

FEWEST_ROWS = 2
"""A part of one row is leave-one-out by another name, and has no variance to explain."""


Cause = Literal["gap", "times", "training_part", "test_part", "rows_left_out", "other"]


class UnworkableError(Exception):
    """The advice follows from `cause`, and from `classes`, which are those that lack rows."""

    def __init__(
        self, fault: str, cause: Cause = "other", classes: Sequence[str] = (), inner: bool = False
    ) -> None:
        self.fault, self.cause, self.classes, self.inner = fault, cause, classes, inner

    def within(self, place: str, *, inner: bool = False) -> "UnworkableError":
        return UnworkableError(f"{place}, {self.fault}", self.cause, self.classes, inner)


def require_parts(pool: Pool, parts: int) -> None:
    most, shortage = _tightest_bound(pool)
    if parts <= most:
        return
    if len(scarce := scarce_classes(pool, parts)) > 1:
        each = listed([f'"{name}" {_holding(pool, n)}' for name, n in scarce.items()], 20)
        raise UnworkableError(f"class {each}", classes=list(scarce))
    raise shortage


def scarce_classes(pool: Pool, parts: int) -> dict[str, int]:
    """This returns the classes with fewer rows, or groups, than `parts`. The rarest is first."""
    if pool.classes is None:
        return {}
    names, classes = pool.class_names, pool.classes[pool.rows]
    if pool.units is not None:
        classes = np.unique(pool.unit_of * len(names) + classes) % len(names)
    counts = np.bincount(classes, minlength=len(names))
    needed = [c for c in counts.argsort(kind="stable") if c not in pool.spare_classes]
    return {names[c]: int(counts[c]) for c in needed if counts[c] < parts}


def _noun(pool: Pool) -> str:
    return "group" if pool.grouped else "row" if pool.units is None else "distinct row"


def _holding(pool: Pool, count: int) -> str:
    return f"{'occurs in' if pool.grouped else 'has'} only {counted(count, _noun(pool))}"


def capacity(pool: Pool) -> int:
    """This is the largest number of test parts that the rows could fill."""
    return _tightest_bound(pool)[0]


def _tightest_bound(pool: Pool) -> tuple[int, UnworkableError]:
    units = f"the data has only {counted(pool.unit_count, _noun(pool))}"
    bounds = [(pool.unit_count, UnworkableError(units))]
    if pool.classes is None:
        rows = counted(len(pool.rows), "row")
        need = f"the data has only {rows}, and each test part needs {FEWEST_ROWS}"
        bounds.append((len(pool.rows) // FEWEST_ROWS, UnworkableError(need)))
    else:
        name, fewest = next(iter(scarce_classes(pool, pool.total + 1).items()))
        rarest = UnworkableError(f'class "{name}" {_holding(pool, fewest)}', classes=[name])
        bounds.insert(0, (fewest, rarest))
    if pool.times is not None:
        times = int(np.count_nonzero(np.bincount(pool.times[pool.rows])))
        few = f"the data has only {counted(times, 'distinct time')}"
        bounds.append((times - 1, UnworkableError(few, "times")))
    return min(bounds, key=lambda bound: bound[0])


def require_usable(
    pool: Pool,
    split: Split,
    where: str,
    *,
    roles: Sequence[int] = (TRAIN, TEST),
    any_class: bool = False,
) -> None:
    """This looks at a split that was really produced.

    Only the parts in `roles` are looked at, and `any_class` lets the test part lack a class.
    """
    names = pool.class_names
    for role in roles:
        part = "training" if role == TRAIN else "test"
        cause: Cause = "training_part" if role == TRAIN else "test_part"
        inside = split.roles == role
        if (rows := int(np.count_nonzero(inside))) < FEWEST_ROWS:
            state = "holds only 1 row" if rows else "is empty"
            if role == TEST and pool.times is not None and pool.units is not None:
                state += " once rows with a group or duplicate in the training part are left out"
                cause = "rows_left_out"
            raise UnworkableError(f"the {part} part of {where} {state}", cause)
        if pool.unscorable and (lack := pool.unscorable(inside)):
            raise UnworkableError(f"the {part} part of {where} {lack}", cause)
        if pool.classes is not None and not (any_class and role == TEST):
            counts = np.bincount(pool.classes.compress(inside), minlength=len(names))
            counts[list(pool.spare_classes)] += 1
            if not counts.all():
                absent = names[int(counts.argmin())]
                fault = f'the {part} part of {where} has no row of class "{absent}"'
                raise UnworkableError(fault, cause, [absent])
