"""A column as its distinct cells, so that each is looked at once."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from planner.data.reading.dates import spell_dates
from planner.data.reading.grid import END, pieces, spell_number


@dataclass(frozen=True)
class Distinct:
    cells: list[str]
    """In order of first appearance. The empty string stands for a missing value."""
    codes: NDArray[np.intp]

    @classmethod
    def of(cls, cells: Sequence[str]) -> Self:
        # Not pandas.factorize, which takes texts for equal when they agree up to a NUL.
        index = {cell: code for code, cell in enumerate(dict.fromkeys(cells))}
        return cls(list(index), np.fromiter(map(index.__getitem__, cells), np.intp, len(cells)))

    @classmethod
    def of_packed(cls, packed: str) -> Self:
        index: defaultdict[str, int] = defaultdict(itertools.count().__next__)
        cells = itertools.chain.from_iterable(piece.split(END)[:-1] for piece in pieces(packed))
        codes = np.fromiter(map(index.__getitem__, cells), np.intp)
        return cls(list(index), codes)

    @classmethod
    def of_values(cls, values: NDArray[Any]) -> Self:
        """Numbers and dates get their one spelling."""
        if values.dtype == object:
            raw = cls.of(values.tolist())
            return raw.respelled([cell if isinstance(cell, str) else "" for cell in raw.cells])
        kinds, codes = np.unique(values, return_inverse=True)
        if values.dtype.kind == "M":
            spelled = ["" if text == "NaT" else text for text in spell_dates(kinds)]
        else:
            spelled = [spell_number(number) for number in kinds.tolist()]
        merged = cls.of(spelled)
        return cls(merged.cells, merged.codes[codes])

    def respelled(self, cells: Sequence[str]) -> Self:
        if cells == self.cells:
            return self
        merged = self.of(cells)
        return type(self)(merged.cells, merged.codes[self.codes])

    def counts(self) -> NDArray[np.intp]:
        return np.bincount(self.codes, minlength=len(self.cells))

    def rows_of(self, cells: Iterable[str]) -> NDArray[np.intp]:
        wanted = set(cells)
        return np.flatnonzero(np.array([cell in wanted for cell in self.cells])[self.codes])

    def cell_at(self, row: int | np.integer[Any]) -> str:
        return self.cells[int(self.codes[row])]

    def as_objects(self) -> NDArray[np.object_]:
        objects = np.empty(len(self.cells), dtype=object)
        objects[:] = [cell or np.nan for cell in self.cells]
        return objects[self.codes]
