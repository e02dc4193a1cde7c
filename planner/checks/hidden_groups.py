"""This module finds columns that stand for people, devices or documents, from the data alone.

Such a column has many values, and rows that share one are alike. An age or a count fails that test,
since the next value is just as alike. An ordinary category has few values, of uneven sizes.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from planner.checks.context import SAMPLE_ROWS, sample_of
from planner.checks.intraclass import ICC, as_scores, icc
from planner.core.folds import Codes, Rows

NamedColumns = Mapping[str, NDArray[Any]]

_FEWEST_VALUES = 8
_MOST_VALUES = 400
_MOST_ROWS = 6_000
_MOST_CANDIDATES = 20
_MOST_FEATURES = 40
_DIGIT = re.compile(r"\d")


@dataclass(frozen=True, eq=False)
class Repeating:
    """This describes the values that a column repeats, with a sample of their rows."""

    name: str
    count: int
    sizes: NDArray[np.intp]
    """Each repeated value has so many rows."""
    rows: Rows
    codes: Codes
    """Each of `rows` has a code, and the codes follow the order of the values."""
    numeric: bool
    fractional: bool
    numbered: bool
    """It is true if the values are whole numbers, or labels with a digit such as P17."""
    adjoining: bool
    """It is true if the rows of each value stand together in the file."""

    @property
    def effective_count(self) -> float:
        return float(self.sizes.sum() ** 2 / (self.sizes**2).sum())

    @property
    def even(self) -> bool:
        """The sizes are even if they vary far less than by chance, as with three visits each."""
        repeated = len(self.sizes) >= 0.9 * self.count
        return bool(repeated and self.sizes.var() <= 0.1 * (self.sizes.mean() - 1))

    def icc_of(self, cells: NDArray[Any], *, against_next: bool) -> ICC:
        return icc(self.codes, as_scores(cells[self.rows]), against_next=against_next)


def repeating(name: str, cells: NDArray[Any], rows: Rows) -> Repeating | None:
    """The result is None where these rows of the column repeat too few values to be units."""
    glance = cells[rows[:: len(rows) // SAMPLE_ROWS + 1]]
    numeric = cells.dtype.kind == "f"
    fractional = numeric and bool((glance[np.isfinite(glance)] % 1 > 0).any())
    distinct = len(pd.unique(glance))
    if distinct < _FEWEST_VALUES or (fractional and distinct > 0.98 * len(glance)):
        return None
    codes, values = pd.factorize(cells[rows], sort=numeric)
    sizes = np.bincount(codes[codes >= 0], minlength=1)
    repeated = np.flatnonzero(sizes > 1)
    if len(repeated) < _FEWEST_VALUES or sizes[repeated].sum() < 0.05 * len(rows):
        return None
    chosen = np.zeros(len(values) + 1, dtype=bool)  # The last entry receives the missing cells.
    chosen[repeated[sample_of(len(repeated), _MOST_VALUES)]] = True
    kept = np.flatnonzero(chosen[codes])
    kept = kept[sample_of(len(kept), _MOST_ROWS)]
    labelled = not numeric and all(_DIGIT.search(str(value)) for value in values[:100])
    return Repeating(
        name,
        len(values),
        sizes[repeated],
        rows[kept],
        np.unique(codes[kept], return_inverse=True)[1],
        numeric,
        fractional,
        numbered=labelled or (numeric and not fractional),
        adjoining=bool(np.count_nonzero(np.diff(codes)) < 1.1 * len(values)),
    )


def find_unit(
    columns: NamedColumns, features: NamedColumns, target: NDArray[Any], rows: Rows
) -> Repeating | None:
    """This finds the column most like a unit that a model could recognise and score by."""
    candidates = []
    for name, cells in columns.items():
        column = repeating(name, cells, rows)
        if column and column.effective_count >= _FEWEST_VALUES - 1:
            alike = column.icc_of(target, against_next=False)
            if alike.reaches(0.05, 0.05):
                candidates.append((column, alike))
    candidates.sort(key=lambda pair: (pair[0].fractional, -pair[1].share))
    units = []
    for column, alike in candidates[:_MOST_CANDIDATES]:
        marks = _marks(column, features)
        if _shown_by_features(column, alike, marks) or _shown_by_target(column, alike, target):
            # A person's age repeats with the person, but their number tells them apart better.
            rank = (column.even or column.adjoining, not column.fractional, alike.share)
            units.append((rank, column))
    return max(units, key=lambda pair: pair[0])[1] if units else None


def _marks(column: Repeating, features: NamedColumns) -> list[ICC]:
    """Each other feature gets the intraclass correlation within the column's values."""
    others = [name for name in features if name != column.name]
    others = others[:: len(others) // _MOST_FEATURES + 1]
    return [column.icc_of(features[name], against_next=column.numeric) for name in others]


def _shown_by_features(column: Repeating, alike: ICC, marks: list[ICC]) -> bool:
    clear = sum(mark.reaches(0.25, 1e-4) for mark in marks)
    # Where most features mark the values out, a slight likeness of the targets is enough.
    if not alike.reaches(0.1, 1e-3) and clear < max(3, len(marks) / 2):
        return False
    if column.numbered and (column.even or column.adjoining):
        return clear >= 2 or (clear == 1 and column.effective_count >= 15)
    if column.numbered:
        return clear >= 2 and (column.effective_count >= 15 or clear >= len(marks) / 2)
    return clear >= max(2, len(marks) / 3) and column.effective_count >= 12


def _shown_by_target(column: Repeating, alike: ICC, target: NDArray[Any]) -> bool:
    """With no features to go by, the values must be many, and each must have few rows."""
    count = column.effective_count
    if column.fractional or count < max(15, column.sizes.mean() / 2):
        return False
    if column.numeric:
        alike = column.icc_of(target, against_next=True)
    if column.even or column.adjoining:
        return alike.reaches(0.2, 1e-5)
    if count < 25:
        return alike.reaches(0.9, 1e-6)
    return alike.reaches(0.4 if column.numbered else 0.7, 1e-6)


def find_item(columns: NamedColumns, results: NamedColumns, rows: Rows) -> Repeating | None:
    """This finds the column that most looks like an item which is scored several times."""
    items = []
    for name, cells in columns.items():
        column = repeating(name, cells, rows)
        if not column or column.effective_count < max(15, column.sizes.mean()):
            continue
        alike = any(
            column.icc_of(result, against_next=column.numeric).reaches(0.25, 1e-4)
            for result in results.values()
        )
        if alike or (column.even and column.count >= 4 * column.sizes.mean()):
            items.append(column)
    return max(items, key=lambda item: (item.even, item.count), default=None)
