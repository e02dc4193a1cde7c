"""A column as its distinct cells, so that each is looked at once."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from planner.data.reading.dates import spell_dates
from planner.data.reading.grid import spell_number


@dataclass(frozen=True)
class Distinct:
    cells: list[str]
    """These are in order of first appearance. The empty string stands for a missing value."""
    codes: NDArray[np.intp]

    @classmethod
    def of(cls, cells: Iterable[str]) -> Self:
        # Not pandas.factorize, which takes texts for equal when they agree up to a NUL.
        index: defaultdict[str, int] = defaultdict(itertools.count().__next__)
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

    def stripped(self, padding: str | None = None) -> Self:
        return self.respelled([cell.strip(padding) for cell in self.cells])

    def by_row(self, values: Sequence[Any], dtype: DTypeLike) -> NDArray[Any]:
        """`values` has one entry for each distinct cell."""
        return np.array(values, dtype=dtype)[self.codes]

    def present(self) -> NDArray[np.bool_]:
        return self.by_row(list(map(bool, self.cells)), bool)

    def counts(self) -> NDArray[np.intp]:
        return np.bincount(self.codes, minlength=len(self.cells))

    def rows_of(self, cells: Iterable[str]) -> NDArray[np.intp]:
        wanted = set(cells)
        return np.flatnonzero(self.by_row([cell in wanted for cell in self.cells], bool))

    def cell_at(self, row: int | np.integer[Any]) -> str:
        return self.cells[int(self.codes[row])]

    def cells_at(self, rows: NDArray[np.intp]) -> list[str]:
        """This returns the cells of these rows, each once, in order of first appearance."""
        return [self.cells[code] for code in dict.fromkeys(self.codes[rows].tolist())]

    def as_objects(self) -> NDArray[np.object_]:
        return self.by_row([cell or np.nan for cell in self.cells], object)
