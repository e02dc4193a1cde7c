"""Cross-validation within two disjoint halves of the rows, which are drawn anew many times."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from planner.core.folds import OuterFold, Split
from planner.resampling.faults import UnworkableError, capacity, require_usable
from planner.resampling.pool import Pool
from planner.resampling.scheme import Resampling
from planner.resampling.shuffled_folds import k_fold

MOST_ALIKE = 0.25
"""This is the mean squared correlation between repeats' halves.

Ten equal groups have 0.11, copies 1.
"""

Halving = list[Split]
"""The test parts of these two splits are the two halves."""


def seeds_from(seed: int, count: int) -> list[int]:
    return [(seed + number) % 2**32 for number in range(count)]


def draw_halvings(pool: Pool, seeds: Sequence[int]) -> list[Halving]:
    """The halves balance the classes, unless that leaves uneven groups no freedom."""
    halvings = _halve(pool, seeds)
    if too_alike(pool, halvings):
        return _halve(replace(pool, classes=None), seeds)
    return halvings


def _halve(pool: Pool, seeds: Sequence[int]) -> list[Halving]:
    return [list(k_fold(pool, 2, 1, seed)) for seed in seeds]


def too_alike(pool: Pool, halvings: Sequence[Halving]) -> bool:
    if pool.units is None:
        return False
    sizes = np.bincount(pool.unit_of)
    member = np.empty(len(sizes), dtype=np.intp)
    member[pool.unit_of] = pool.rows
    sides = np.array([first.roles[member] for first, _ in halvings]) * 2.0 - 3.0
    correlations = ((sides * sizes) @ sides.T / sizes.sum())[np.triu_indices(len(sides), 1)]
    return bool((correlations**2).mean() > MOST_ALIKE)


@dataclass(frozen=True)
class HalfSamples:
    """These are the further folds from which the test `half_samples` takes its standard error."""

    resampling: Resampling
    pool: Pool
    seed: int
    inner_folds: int
    any_class: bool
    """A test part may lack a class."""

    def folds(self, pairs: int) -> tuple[OuterFold, ...]:
        seeds = seeds_from(self.seed, pairs)
        try:
            return self._within(draw_halvings(self.pool, seeds), seeds)
        except UnworkableError:
            if not self.pool.grouped or self.pool.classes is None:
                raise
        # A half had too few groups. So count the groups and not their rows, by class if possible.
        try:
            return self._within(_halve(replace(self.pool, grouped=False), seeds), seeds)
        except UnworkableError:
            return self._within(_halve(replace(self.pool, classes=None), seeds), seeds)

    def _within(self, halvings: list[Halving], seeds: list[int]) -> tuple[OuterFold, ...]:
        folds = []
        for pair, halving in enumerate(halvings):
            for side, half in enumerate(halving):
                for split in self._outer(self.pool.within(half.test), seeds[pair]):
                    folds.append(OuterFold(pair, split, self._inner(split), half=side))
        return tuple(folds)

    def _outer(self, half: Pool, seed: int) -> list[Split]:
        """A half has as many folds as the plan, or else as many as its rows allow."""
        planned = self.resampling.folds_in(self.pool)
        fewer = range(min(planned - 1, capacity(half), 10), 2, -1)
        for count in (planned, *fewer):
            try:
                return self._usable(_divide(half, count, seed), "a fold")
            except UnworkableError:
                continue
        return self._usable(_divide(half, 2, seed), "a fold")

    def _inner(self, outer: Split) -> tuple[Split, ...]:
        """A fold is tuned on as many inner folds as the plan has, or as its rows allow."""
        if not self.inner_folds:
            return ()
        count = self.inner_folds
        while True:
            try:
                splits = self.resampling.inner(self.pool, outer, count, self.seed)
                return tuple(self._usable(splits, "an inner fold"))
            except UnworkableError as problem:
                if count == 2:
                    raise problem.within("within a training part") from None
                count -= 1

    def _usable(self, splits: Iterator[Split], where: str) -> list[Split]:
        made = list(splits)
        for split in made:
            require_usable(self.pool, split, where, any_class=self.any_class)
        return made


def _divide(half: Pool, folds: int, seed: int) -> Iterator[Split]:
    if half.grouped and 2 <= half.unit_count <= folds:
        return (half.split(half.unit_of == unit) for unit in range(half.unit_count))
    return k_fold(half, folds, 1, seed)
