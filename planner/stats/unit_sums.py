"""Two models' predictions are reduced to what each unit adds to the metric's sums.

A unit is a group, or else a row with its predictions from every repeat. Scoring any selection of
units is then one weighted sum, and nothing is sorted again.
"""

from collections.abc import Sequence
from itertools import cycle

import numpy as np
import scipy
from numpy.typing import NDArray

from planner.core.folds import Floats
from planner.measures.tally import Tally
from planner.stats.inference import PairedRows

MOST_UNITS = 10_000
"""Past this many distinct units, the bootstrap deals them at random into this many bundles.

Random bundles are independent, so resampling them gives the same variance. A thousand of them, as
in a slice, leave an interval's width uncertain by about 2%.
"""
CHUNK = 500_000
"""The arrays of one batch may hold at most this many numbers."""


class UnitSums:
    def __init__(self, pair: PairedRows, most_units: int = MOST_UNITS) -> None:
        metric = pair.metric.with_options(most_levels=most_units // 2)
        fits = (*pair.candidate, *pair.other)
        self.tallies = [t for fit in fits if (t := metric.tally(pair.truth, fit)) is not None]
        assert len(self.tallies) == len(fits)
        self._ours = len(pair.candidate)
        self.units = unit_codes(pair)
        self.count = int(self.units.max()) + 1
        self.tables = [by_unit(tally, self.units) for tally in self.tallies]
        self.totals = [np.asarray(table.sum(axis=0)) for table in self.tables]
        self.width = max(tally.width for tally in self.tallies)
        self.first_of_kind, self.kind_sizes = _kinds(self.tables)

    def scores(self, sums: Sequence[Floats]) -> tuple[Floats, Floats]:
        """Give the candidate's scores and the other model's, each as a mean over its seeds."""
        each = np.array([t.evaluate(own) for t, own in zip(self.tallies, sums, strict=True)])
        return each[: self._ours].mean(axis=0), each[self._ours :].mean(axis=0)

    def by_kind(self) -> "list[scipy.sparse.csr_array]":
        return [table[self.first_of_kind] for table in self.tables]

    def in_bundles(
        self, bundles: int, random: "np.random.RandomState"
    ) -> "list[scipy.sparse.csr_array]":
        dealt = (random.permutation(self.count) % bundles)[self.units]
        return [by_unit(tally, dealt) for tally in self.tallies]


def unit_codes(pair: PairedRows) -> NDArray[np.intp]:
    ids = pair.candidate[0].rows if pair.groups is None else pair.groups
    return np.unique(ids, return_inverse=True)[1]


def by_unit(tally: Tally, units: NDArray[np.intp]) -> "scipy.sparse.csr_array":
    """Give what each unit adds to each sum."""
    entries, rows = tally.entries.shape
    if tally.counts:
        values, sums = np.ones(entries * rows), tally.entries.ravel()
    else:
        values, sums = tally.entries.ravel(), np.repeat(np.arange(entries), rows)
    shape = (int(units.max()) + 1, tally.width)
    return scipy.sparse.csr_array((values, (np.tile(units, entries), sums)), shape=shape)


def _kinds(tables: "list[scipy.sparse.csr_array]") -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Group units that add the same to every sum, and give each group's first and its size."""
    mixer = np.random.RandomState(0)
    signature = np.zeros(tables[0].shape[0], dtype=np.complex128)
    for part, table in zip(cycle((1, 1j)), tables):
        size = np.bincount(table.indices, np.abs(table.data), table.shape[1])
        signature += part * (table @ (mixer.uniform(1, 2, len(size)) / np.where(size, size, 1)))
    _, first, sizes = np.unique(signature, return_index=True, return_counts=True)
    order = np.argsort(first)
    return first[order], sizes[order]
