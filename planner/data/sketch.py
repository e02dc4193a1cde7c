"""Recognising cases that were looked at before, whatever cleaning has done to their table.

A sketch maps the hashes of some groups of cells to one masked byte for each of their rows. Only
a table that holds such a group can unmask its bytes. They tell whether the row was looked at, and
where its target stood among the others, so that two targets can be compared without their values.
Records and the journal store sketches, so nothing that shapes them may change.
"""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from planner.core.folds import Rows
from planner.data import shingles
from planner.data.dataset import Dataset
from planner.data.hashing import Hashes, combine, number_codes
from planner.data.same_target import NO_TARGET, same_target, target_codes
from planner.data.shingles import BITS, Series, surprisal

# A sketch keeps the first of each pair, and a table is searched for the second, so that the
# smallest hashes of one are among those of the other after rows and columns have come and gone.
_COLUMNS, _SORTING_COLUMNS = (12, 32), (4, 5)
_OF_EACH_LENGTH, _SINGLE_ROWS = (8, 48), (200, 2000)

_STRETCH = 4000
_MOST_SORTED = 200_000
_MOST_LEFT_OUT = 40
_TOLD_OF_A_RUN, _TOLD_OF_A_TABLE = 16, 256
_FEWEST_SINGLE_ROWS = 10
_LOOKED, _IS_NUMBER = 0x80, 1

# From the surest pairing of rows to the least sure: equal rows may change places in a sorting.
_SAME_TABLE, _CELLS, _ONE_ROW, _REORDERED = range(4)


@dataclass(frozen=True, eq=False)
class _Group:
    kind: int
    hash: int
    rows: Rows
    kept: bool


@dataclass(frozen=True, eq=False)
class Overlap:
    looked: Rows
    """These are some of our rows that were looked at. A sketch tells of a sample."""
    same_target: bool
    exact: bool = False
    """This says whether those are all of them."""


class Sketcher:
    def __init__(self, dataset: Dataset, codes: Mapping[str, Hashes]) -> None:
        """`codes` are those of every column's cells."""
        self._dataset, self._codes, self._count = dataset, codes, len(dataset.table)
        self._targets = target_codes(dataset.known_target, has_classes=bool(dataset.classes))
        self._tells: dict[str, bool] = {}

    @cached_property
    def _groups(self) -> dict[int, tuple[_Group, bytes]]:
        """The groups go by tag, each with the secret that masks its bytes."""
        groups: dict[int, tuple[_Group, bytes]] = {}
        for group in (*self._tables(), *self._runs(), *self._single_rows()):
            secret = group.hash.to_bytes(8) + bytes([group.kind])
            tag = int.from_bytes(hashlib.sha256(secret).digest()[:8], signed=True)
            if tag not in groups or (group.kept and not groups[tag][0].kept):
                groups[tag] = group, secret
        return groups

    @property
    def tags(self) -> list[int]:
        return list(self._groups)

    def sketch(self, looked: Rows) -> dict[int, bytes]:
        told = self._targets.copy()
        told[looked] |= _LOOKED
        kind = bytes([0 if self._dataset.classes else _IS_NUMBER])
        return {
            tag: _masked(kind + told[group.rows].tobytes(), secret)
            for tag, (group, secret) in sorted(self._groups.items())
            if group.kept
        }

    def overlap(self, sketch: Mapping[int, bytes]) -> Overlap | None:
        """This returns None where it tells of other cases."""
        found: dict[int, list[tuple[Rows, bytes]]] = {}
        for tag in sorted(sketch.keys() & self._groups.keys()):
            group, secret = self._groups[tag]
            if len(sketch[tag]) == len(group.rows) + 1:
                found.setdefault(group.kind, []).append((group.rows, _masked(sketch[tag], secret)))
        if len(found.get(_ONE_ROW, ())) < _FEWEST_SINGLE_ROWS:
            found.pop(_ONE_ROW, None)
        if len(found) > 1:
            found.pop(_REORDERED, None)
        pairs = [pair for kind in sorted(found) for pair in found[kind]]
        if not pairs:
            return None
        rows, first = np.unique(np.concatenate([rows for rows, _ in pairs]), return_index=True)
        told = np.frombuffer(b"".join(text[1:] for _, text in pairs), np.uint8)[first]
        theirs = told & np.uint8(NO_TARGET), pairs[0][1][0] == _IS_NUMBER
        ours = self._targets[rows], not self._dataset.classes
        return Overlap(rows[told >= _LOOKED], same_target(ours, theirs))

    def _runs(self) -> Iterator[_Group]:
        """Runs go down each column, in the file's order and in that of a column that tells rows
        apart.
        """
        sortable = self._count <= _MOST_SORTED
        part = np.arange(self._count) if sortable else _ends(self._count)
        target, *columns = self._series(part)
        ends = _ends(len(part))
        in_order = [series.take(ends) for series in (target, *columns)]
        for place, series in enumerate(in_order):
            yield from _runs_of(series, part[ends], place <= _COLUMNS[0])
        keys = [target, *columns[: _SORTING_COLUMNS[1]]] if sortable else []
        for by in range(1, len(keys)):
            order = _order_by(keys[by])
            for of, series in enumerate(keys):
                # One planned column looks random in the order of another, and is not.
                if of != by and not (in_order[by].is_predictable and in_order[of].is_predictable):
                    kept = max(by, of) <= _SORTING_COLUMNS[0]
                    yield from _runs_of(series.take(order), order, kept)

    def _series(self, rows: Rows) -> list[Series]:
        """This returns the target, and then the columns with the most distinct values."""
        dataset = self._dataset
        sample = _ends(self._count)
        variety = {name: len(np.unique(codes[sample])) for name, codes in self._codes.items()}
        names = [name for name in variety if not self._counts_rows[name]]
        target = dataset.target[rows].astype(np.float64)
        names = sorted(names, key=lambda name: -variety[name])[: _COLUMNS[1]]
        first = Series(number_codes(target), _levels(target), None if dataset.classes else target)
        return [first, *(self._column(name, rows) for name in names)]

    def _column(self, name: str, rows: Rows) -> Series:
        cells = self._dataset.table[name].to_numpy()[rows]
        numbers = cells if self._dataset.kinds[name] == "number" else None
        return Series(self._codes[name][rows], _levels(cells), numbers)

    def telling(self, columns: Iterable[str]) -> list[str]:
        """This keeps the columns that independent samples do not share by design, as they
        do ids.
        """
        for name in (columns := list(columns)):
            if name not in self._tells:
                series = self._column(name, _ends(self._count))
                self._tells[name] = not (self._counts_rows[name] or series.is_predictable)
        return [name for name in columns if self._tells[name]]

    @cached_property
    def _counts_rows(self) -> dict[str, bool]:
        """Row numbers are equal in unrelated tables, and change when rows are removed."""

        def counts(cells: NDArray[np.float64]) -> bool:
            dense = np.ptp(cells) < 2 * len(cells) and (cells == np.floor(cells)).all()
            return bool(dense and len(np.unique(cells)) == len(cells))

        table, kinds = self._dataset.table, self._dataset.kinds
        return {n: kinds[n] == "number" and counts(table[n].to_numpy()) for n in self._codes}

    def _single_rows(self) -> Iterator[_Group]:
        """These outlast any choice among the rows, where a row holds enough to stand alone."""
        names = [name for name in self._codes if not self._counts_rows[name]]
        sample = _ends(self._count)
        features = [name for name in names if name in self._dataset.features]
        telling = self.telling(names[: _COLUMNS[1]])
        held = {name: float(np.median(self._bits(name, sample))) for name in telling}
        for columns in (names, features):
            if sum(held.get(name, 0) for name in columns) < BITS:
                continue
            keys = self._sum(combine([self._codes[name]], self._count) for name in columns)
            if len(np.unique(keys[sample])) >= 0.995 * len(sample):
                for place, row in enumerate(_smallest(keys, _SINGLE_ROWS[1])):
                    yield _Group(_ONE_ROW, int(keys[row]), np.array([row]), place < _SINGLE_ROWS[0])

    def _bits(self, name: str, rows: Rows) -> NDArray[np.float64]:
        """A measurement that never repeats could have been any value down to its finest step."""
        bits = surprisal(self._codes[name][rows])
        cells = self._dataset.table[name].to_numpy()[rows]
        values = np.unique(cells[np.isfinite(cells)]) if cells.dtype.kind == "f" else cells[:0]
        if 2 * len(values) <= max(len(rows), 8):
            return bits
        spread = values[3 * len(values) // 4] - values[len(values) // 4]
        return np.maximum(bits, float(np.log2(spread) - np.log2(np.diff(values).min())))

    def _tables(self) -> Iterator[_Group]:
        """This yields the whole table as it is, and in any order with one column left out."""
        count, spread = self._count, _spread(self._count)
        places = np.arange(count, dtype=np.uint64)
        as_it_is = combine([places, *self._codes.values()], count)
        yield _Group(_SAME_TABLE, int(as_it_is.sum()), spread, True)
        if count > _MOST_SORTED:
            return
        terms = {
            name: combine([codes ^ combine([codes], count).sum()], count)
            for name, codes in self._codes.items()
        }
        names = list(terms)
        telling = set(self.telling(names[: _COLUMNS[1]]))
        total, of_telling = self._sum(terms.values()), self._sum(terms[n] for n in telling)
        # With the target always among them, equal rows may change places without harm.
        target = number_codes(self._dataset.target.astype(np.float64))
        for name in dict.fromkeys([None, *names[:_MOST_LEFT_OUT], names[-1]]):
            term = np.uint64(0) if name is None else terms[name]
            by_chance = of_telling - term if name in telling else of_telling
            counts = np.unique(by_chance[_ends(count)], return_counts=True)[1]
            # Each count is about normal. A design may fix half of them, so only half is credited.
            if np.log2(2 * np.pi * counts).sum() / 4 >= BITS:
                keys = combine([total - term, target], count)
                yield _Group(_REORDERED, int(keys.sum()), np.argsort(keys)[spread], True)

    def _sum(self, terms: Iterable[Hashes]) -> Hashes:
        return sum(terms, np.zeros(self._count, dtype=np.uint64))


def _runs_of(series: Series, rows: Rows, kept: bool) -> Iterator[_Group]:
    if len(rows) < _TOLD_OF_A_RUN or series.is_predictable:
        return
    for found in (*shingles.of_values(series), *shingles.of_pattern(series)):
        # A run may match although a row at its end is another, so its middle is what is paired.
        told = min(found.length - 2, _TOLD_OF_A_RUN)
        margin = (found.length - told) // 2
        for place, index in enumerate(_smallest(found.hashes, _OF_EACH_LENGTH[1])):
            start = found.starts[index] + margin
            keep = kept and place < _OF_EACH_LENGTH[0]
            yield _Group(_CELLS, int(found.hashes[index]), rows[start : start + told], keep)


def _smallest(hashes: Hashes, count: int) -> Rows:
    """The same are chosen in every table that holds them."""
    few = np.argpartition(hashes, count)[:count] if len(hashes) > count else np.arange(len(hashes))
    return few[np.argsort(hashes[few], kind="stable")]


def _levels(cells: NDArray[np.generic]) -> NDArray[np.intp]:
    return np.asarray(pd.factorize(cells, sort=True)[0] + 1, dtype=np.intp)


def _order_by(series: Series) -> Rows:
    """Rows that share their value have no order, and are left out."""
    alone = np.flatnonzero(np.bincount(series.levels)[series.levels] == 1)
    ordered = alone[np.argsort(series.levels[alone])]
    start = max(len(ordered) - _STRETCH, 0) // 2
    return ordered[start : start + _STRETCH]


def _ends(count: int) -> Rows:
    """This returns both ends of a long table, since the test rows are often the last."""
    if count <= _STRETCH:
        return np.arange(count)
    return np.concatenate([np.arange(_STRETCH // 2), np.arange(count - _STRETCH // 2, count)])


def _spread(count: int) -> Rows:
    return np.unique(np.arange(_TOLD_OF_A_TABLE) * count // _TOLD_OF_A_TABLE)


def _masked(text: bytes, secret: bytes) -> bytes:
    mask = hashlib.shake_256(secret).digest(len(text))
    return (int.from_bytes(text) ^ int.from_bytes(mask)).to_bytes(len(text))
