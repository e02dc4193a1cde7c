"""A matcher recognises a table's rows in what an earlier run stored about its own."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from planner.core.folds import Rows
from planner.data.dataset import Dataset
from planner.data.hashing import Hashes, cell_codes, codes_digest, combine
from planner.data.likeness import Likeness
from planner.data.sketch import Overlap, Sketcher
from planner.record.seen import Samples, SeenRows

RowMask = NDArray[np.bool_]

_SAMPLE = 200
_MOST_COLUMNS_LEFT_OUT = 60
_IDENTIFYING = 0.9
"""Some columns stand for a row only if they tell this share of the rows apart."""
_NONE = ""
_SURE = 8
"""A match is sure at this many standard deviations above what chance gives."""


class RowMatcher:
    def __init__(self, dataset: Dataset) -> None:
        dataset = dataset.without_lags()  # Other lags do not make them other rows.
        self._dataset, self._rows = dataset, len(dataset.table)
        self._names = {str(name).casefold(): name for name in dataset.table.columns}

    @cached_property
    def _codes(self) -> dict[str, Hashes]:
        return {name: cell_codes(self._dataset, name) for name in self._dataset.table.columns}

    @cached_property
    def _digests(self) -> dict[str, str]:
        return {name: codes_digest(codes) for name, codes in self._codes.items()}

    @cached_property
    def sketcher(self) -> Sketcher:
        return Sketcher(self._dataset.plain, self._codes)

    @cached_property
    def likeness(self) -> Likeness:
        return Likeness(self._dataset.plain)

    def _hashes(self, columns: Sequence[str]) -> Hashes:
        return combine((self._codes[name] for name in columns), self._rows)

    def describe(self, rows: Rows) -> SeenRows:
        positions = np.zeros(self._rows, dtype=bool)
        positions[rows] = True
        return SeenRows(
            self._dataset.bytes_digest,
            self._digests,
            positions,
            # Asked for counts, NumPy sorts, which for so many hashes is far quicker than its table.
            np.unique_counts(self._hashes(list(self._codes))[rows]).values,
            self._samples(positions),
            self.sketcher.sketch(rows),
            self.likeness.profile,
        )

    def overlap(self, seen: SeenRows) -> Overlap | None:
        """It is None for other rows. Without a sketch, any target counts as the same."""
        found = self.sketcher.overlap(seen.sketch) if seen.sketch else None
        if found or not seen.sketch:
            looked = np.flatnonzero(self.matches(seen))
        else:
            looked = np.flatnonzero(self._sure_matches(seen))
        if found is None:
            return Overlap(looked, same_target=True, exact=True) if len(looked) else None
        exact = bool(np.isin(found.looked, looked).all())
        return Overlap(np.union1d(looked, found.looked), found.same_target, exact)

    def _sure_matches(self, seen: SeenRows) -> RowMask:
        """Marks equal rows that chance cannot explain, judging by how often ours repeat."""
        matched = np.zeros(self._rows, dtype=bool)
        columns = self._counterparts(seen)
        if columns and (equal := np.isin(self._hashes(columns), seen.hashes)).any():
            telling = self._hashes(self.sketcher.telling(columns))
            _, place, counts = np.unique(telling, return_inverse=True, return_counts=True)
            alone = counts[place] == 1
            pairs = (counts == 2).sum() + 1
            by_chance = 2 * pairs * max(int(seen.positions.sum()) / self._rows, 1)
            if (equal & alone).sum() > by_chance + _SURE * np.sqrt(by_chance):
                matched = equal
        return matched

    def matches(self, seen: SeenRows) -> RowMask:
        """Marks equal rows as format 1 did, which also takes rows that are equal by chance."""
        matched = np.zeros(self._rows, dtype=bool)
        if columns := self._counterparts(seen):
            matched |= np.isin(self._hashes(columns), seen.hashes)
        if self._same_table(seen):
            return matched | seen.positions
        if 2 * matched.sum() >= len(seen.hashes):
            return matched
        return matched | self._sampled_matches(seen.samples)

    def _counterparts(self, seen: SeenRows) -> list[str]:
        """Pairs our columns with theirs by name, so that an added one is harmless, or by place."""
        if all(name.casefold() in self._names for name in seen.columns):
            return [self._names[name.casefold()] for name in seen.columns]
        return list(self._codes) if len(self._codes) == len(seen.columns) else []

    def _same_table(self, seen: SeenRows) -> bool:
        """It is the same table if the file is, or if most columns are equal from top to bottom."""
        if len(seen.positions) != self._rows:
            return False
        if seen.file and seen.file == self._dataset.bytes_digest:
            return True
        equal = (Counter(self._digests.values()) & Counter(seen.columns.values())).total()
        return equal >= 2 and 2 * equal > min(len(self._digests), len(seen.columns))

    def _samples(self, positions: RowMask) -> Samples:
        """Cleaning drops or recodes a column, so some rows are also hashed without each one."""
        columns = [str(name).casefold() for name in self._codes if not self._counts_rows(name)]
        left_out = [_NONE, *columns[-_MOST_COLUMNS_LEFT_OUT:]]
        # Past this many rows, a part of the table tells as well whether the keys identify them.
        part = np.unique(np.linspace(0, self._rows - 1, 20_000).astype(np.intp))
        hashes = {}
        for name, keys in self._keys(columns, left_out, part):
            distinct, first, counts = np.unique(keys, return_index=True, return_counts=True)
            if len(distinct) >= _IDENTIFYING * len(part):
                hashes[name] = distinct[(counts == 1) & positions[part[first]]][:_SAMPLE]
        return Samples(tuple(columns), hashes)

    def _counts_rows(self, name: str) -> bool:
        """Row numbers are equal in unrelated tables, and change when rows are removed."""
        if self._dataset.kinds[name] != "number":
            return False
        values = self._dataset.table[name].to_numpy()
        dense = np.ptp(values) < 2 * self._rows and (values == np.floor(values)).all()
        return bool(dense and len(np.unique(values)) == self._rows)

    def _sampled_matches(self, samples: Samples) -> RowMask:
        matched = np.zeros(self._rows, dtype=bool)
        absent = [name for name in samples.columns if name not in self._names]
        usable = [name for name in samples.hashes if absent in ([], [name])]
        for name, keys in self._keys(samples.columns, usable, np.arange(self._rows)):
            sample = samples.hashes[name]
            hits = np.flatnonzero(np.isin(keys, sample))
            distinct, counts = np.unique(keys[hits], return_counts=True)
            # A few hits are chance; half of the sample is the same data.
            if len(sample) and 2 * len(distinct) >= len(sample):
                matched[hits[np.isin(keys[hits], distinct[counts == 1])]] = True
        return matched

    def _keys(
        self, columns: Sequence[str], left_out: Sequence[str], rows: Rows
    ) -> Iterator[tuple[str, Hashes]]:
        """A key is a sum over columns, so that leaving out each in turn costs one pass in all."""

        def term(name: str) -> Hashes:
            if name not in self._names or name == _NONE:
                return np.zeros(len(rows), dtype=np.uint64)
            salt = np.uint64(int.from_bytes(hashlib.sha256(name.encode()).digest()[:8]))
            return combine([self._codes[self._names[name]][rows] ^ salt], len(rows))

        total = sum(map(term, columns if left_out else ()), np.zeros(len(rows), dtype=np.uint64))
        for name in left_out:
            # Half of each hash is dropped, or two of them would give away the cell between them.
            yield name, combine([total - term(name)], len(rows)) >> np.uint64(32)
