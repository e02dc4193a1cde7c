"""Rows that are to be split, with all that a scheme may know of them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from planner.core.folds import TEST, TRAIN, Codes, Rows, Split


@dataclass(frozen=True, eq=False)
class Pool:
    """These are rows to be split. The other arrays have one entry for each row of the file."""

    rows: Rows
    total: int
    classes: Codes | None
    units: Codes | None
    times: Codes | None
    grouped: bool
    """It is false where `units` only joins duplicates."""
    class_names: tuple[str, ...] = ()
    parts: Codes | None = None
    """These are indices into `PARTS`, where the data comes split."""
    groups: Codes | None = None
    """These are indices into `group_names`. A unit may join several."""
    group_names: tuple[str, ...] = ()
    spare_classes: tuple[int, ...] = ()
    """A part may lack these."""
    unscorable: Callable[[NDArray[np.bool_]], str] | None = None
    """This says why the marked rows cannot be scored or learnt from, if they cannot."""

    def within(self, rows: Rows) -> Self:
        return replace(self, rows=rows)

    @cached_property
    def unit_of(self) -> Codes:
        """This holds the unit of each of `rows`, numbered from 0 without holes."""
        return np.arange(len(self.rows)) if self.units is None else dense(self.units[self.rows])

    @property
    def unit_count(self) -> int:
        return int(self.unit_of.max(initial=-1)) + 1

    @cached_property
    def strata(self) -> Codes | None:
        """A group's stratum is its rarest class, and that of twins is the class they hold
        most of.
        """
        if self.classes is None:
            return None
        classes = self.classes[self.rows]
        if self.units is None:
            return classes
        strata = np.empty(self.unit_count, dtype=np.intp)
        sizes, largest = np.bincount(classes), np.zeros(self.unit_count)
        for code in np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]:
            held = np.bincount(self.unit_of[classes == code], minlength=self.unit_count)
            part = held / sizes[code]
            strata[held > 0 if self.grouped else part >= largest] = code
            np.maximum(largest, part, out=largest)
        return strata

    def split(self, tested: NDArray[np.bool_]) -> Split:
        roles = np.zeros(self.total, dtype=np.uint8)
        roles[self.rows] = np.where(tested, np.uint8(TEST), np.uint8(TRAIN))
        return Split(roles)

    def testing(self, units: Codes) -> Split:
        tested = np.zeros(self.unit_count, dtype=bool)
        tested[units] = True
        return self.split(tested[self.unit_of])


def dense(codes: Codes) -> Codes:
    return (np.cumsum(np.bincount(codes) > 0) - 1)[codes]
