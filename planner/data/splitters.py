"""Each way to cut a pool of rows into a training and a test part."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import (
    GroupKFold,
    RepeatedKFold,
    RepeatedStratifiedKFold,
    TimeSeriesSplit,
    train_test_split,
)

from planner.core.folds import TEST, TRAIN, UNUSED, Rows, Split
from planner.data.group_folds import stratified_group_folds
from planner.data.twins import Codes


@dataclass(frozen=True, eq=False)
class Pool:
    """Rows to be split. The other arrays have one entry for each row of the file."""

    rows: Rows
    total: int
    classes: Codes | None
    units: Codes | None
    times: Codes | None
    grouped: bool
    """False where `units` only joins duplicates."""

    def within(self, rows: Rows) -> Self:
        return replace(self, rows=rows)

    @cached_property
    def unit_of(self) -> Codes:
        """For each of `rows`, its unit, numbered from 0 without holes."""
        return np.arange(len(self.rows)) if self.units is None else _dense(self.units[self.rows])

    @property
    def unit_count(self) -> int:
        return int(self.unit_of.max(initial=-1)) + 1

    @cached_property
    def strata(self) -> Codes | None:
        """For each group its rarest class, and for twins the class they hold most of, by share."""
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


def k_fold(pool: Pool, folds: int, repeats: int, seed: int) -> Iterator[Split]:
    if pool.grouped or _lacks_a_stratum(pool, folds):
        for repeat in range(repeats):
            yield from _group_k_fold(pool, folds, (seed + repeat) % 2**32)
        return
    kind = RepeatedKFold if pool.strata is None else RepeatedStratifiedKFold
    splitter = kind(n_splits=folds, n_repeats=repeats, random_state=seed)
    for _, test in splitter.split(np.empty(pool.unit_count), pool.strata):
        yield pool.testing(test)


def _lacks_a_stratum(pool: Pool, folds: int) -> bool:
    """Where twins hold several classes, too few units may stand for one of them."""
    if pool.units is None or pool.classes is None or pool.strata is None:
        return False
    present = np.bincount(pool.classes[pool.rows]) > 0
    return bool(np.bincount(pool.strata, minlength=len(present))[present].min() < folds)


def _group_k_fold(pool: Pool, folds: int, seed: int) -> Iterator[Split]:
    if pool.classes is None:
        groups = np.arange(pool.unit_count)
        for _, test in GroupKFold(folds, shuffle=True, random_state=seed).split(
            groups, None, groups
        ):
            yield pool.testing(test)
    else:
        fold_of = stratified_group_folds(_dense(pool.classes[pool.rows]), pool.unit_of, folds, seed)
        yield from (pool.split(fold_of == fold) for fold in range(folds))


def holdout(pool: Pool, tested_units: int, seed: int) -> Split:
    count, strata = pool.unit_count, pool.strata
    if not 0 < tested_units < count:
        return pool.split(np.full(len(pool.rows), tested_units > 0))
    if strata is not None:
        sizes = np.unique(strata, return_counts=True)[1]
        # scikit-learn refuses to stratify these. Validation says whether the split still serves.
        if sizes.min() < 2 or len(sizes) > min(tested_units, count - tested_units):
            strata = None
    _, test = train_test_split(
        np.arange(count), test_size=tested_units, stratify=strata, random_state=seed
    )
    return pool.testing(test)


def forward_in_time(pool: Pool, folds: int, gap: int) -> Iterator[Split]:
    assert pool.times is not None
    moment = _dense(pool.times[pool.rows])
    for train, test in TimeSeriesSplit(folds, gap=gap).split(np.empty(moment.max() + 1)):
        role_of = np.full(moment.max() + 1, UNUSED, dtype=np.uint8)
        role_of[train], role_of[test] = TRAIN, TEST
        own = role_of[moment]
        if pool.units is not None:
            # The past cannot be unlearnt, so only groups that are new to the model are scored.
            known = np.isin(pool.unit_of, pool.unit_of[own == TRAIN])
            own[known & (own == TEST)] = UNUSED
        roles = np.zeros(pool.total, dtype=np.uint8)
        roles[pool.rows] = own
        yield Split(roles)


def leave_one_out(pool: Pool) -> Iterator[Split]:
    return (pool.split(pool.unit_of == unit) for unit in range(pool.unit_count))


def _dense(codes: Codes) -> Codes:
    return (np.cumsum(np.bincount(codes) > 0) - 1)[codes]
