"""The folds say which rows train and which are scored. They are fixed once, by the lock.

A row's id is its position among the data rows of the file, from 0.
"""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Rows = NDArray[np.intp]
Codes = NDArray[np.intp]
"""Each row has the number of its class, group or time, counted from 0."""

UNUSED, TRAIN, TEST = 0, 1, 2


@dataclass(frozen=True, eq=False)
class Split:
    """A split has one byte for each row of the file, so both sides keep the file's order."""

    roles: NDArray[np.uint8]

    @classmethod
    def of(cls, total_rows: int, train: ArrayLike, test: ArrayLike) -> Self:
        roles = np.zeros(total_rows, dtype=np.uint8)
        roles[np.asarray(train, dtype=np.intp)] = TRAIN
        roles[np.asarray(test, dtype=np.intp)] = TEST
        return cls(roles)

    @property
    def train(self) -> Rows:
        return np.flatnonzero(self.roles == TRAIN)

    @property
    def test(self) -> Rows:
        return np.flatnonzero(self.roles == TEST)


@dataclass(frozen=True, eq=False)
class OuterFold:
    repeat: int
    """Repeats are counted from 0."""
    split: Split
    inner: tuple[Split, ...] = ()
    """These split the fold's training rows. There are none where nothing is chosen."""
    name: str = ""
    """A fold that tests one group has its name, which the lock keeps beside the table."""
    half: int | None = None
    """A fold within disjoint halves lies in half 0 or 1, and its `repeat` is their pair."""


@dataclass(frozen=True, eq=False)
class Folds:
    outer: tuple[OuterFold, ...]
    """Users see them numbered from 1, straight through the repeats."""
    halves: tuple[OuterFold, ...] = ()
    """These give `half_samples` its standard error, and no score. Their numbers follow on."""

    @property
    def fitted(self) -> tuple[OuterFold, ...]:
        """Every model is fitted on all of these."""
        return (*self.outer, *self.halves)

    @property
    def used_rows(self) -> Rows:
        return np.flatnonzero(np.logical_or.reduce([f.split.roles != UNUSED for f in self.outer]))

    @property
    def tested_rows(self) -> Rows:
        return np.flatnonzero(np.logical_or.reduce([f.split.roles == TEST for f in self.outer]))


def first_occurrences(parts: Iterable[NDArray[Any]]) -> NDArray[np.bool_]:
    """A part is marked if no earlier one is equal to it."""
    digests = [hashlib.sha256(part.tobytes()).digest() for part in parts]
    first = np.zeros(len(digests), dtype=bool)
    first[np.unique(digests, return_index=True)[1]] = True
    return first
