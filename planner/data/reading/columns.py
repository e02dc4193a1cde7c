"""Giving each column its type. What cannot be typed safely stays text and carries a fault."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from planner.core.descriptions import ColumnKind
from planner.core.findings import Finding
from planner.data.reading import cell_faults, codes, dates, numbers
from planner.data.reading.distinct import Distinct
from planner.data.reading.grid import END, Places, RawColumn, spell_number

_PADDING = " \t\n\0\u00a0\u202f\u3000\ufeff"
_ZERO_PADDED = re.compile(r"\r *(0\d+) *\r")
_LONG_WHOLE = re.compile(r"\r *-?\d{16,} *\r")
_SAMPLE = 200
_FEW_LEVELS = 12


@dataclass(frozen=True)
class Typed:
    kind: ColumnKind
    values: NDArray[Any]
    fault: Finding | None = None
    """This is why it is text although it seems meant as numbers or dates."""
    advice: Finding | None = None
    likely_missing: tuple[str, ...] = ()
    """These are markers that would make it numbers or dates if `data.missing` listed them."""
    lost_value: Finding | None = None
    """This is a marker that seems to be one of its values."""

    def as_category(self) -> "Typed":
        if self.values.dtype == object:
            return Typed("category", self.values)
        return Typed("category", Distinct.of_values(self.values).as_objects())


@dataclass
class Typist:
    """This holds what the columns of one file share."""

    places: Places
    missing: Callable[[str], tuple[str, ...]]
    """These are the markers of a column."""
    decimal: numbers.DecimalMark | None
    date_order: dates.DateOrder | None
    separator: str | None = None
    missing_by_column: bool = False
    decimal_in_doubt: bool = field(default=False, init=False)

    def type(self, column: RawColumn, *, ids: bool = False) -> Typed:
        """With `ids`, digits that a number would lose keep the column as text."""
        if column.unusable:
            blank = np.full(len(self.places), np.nan, dtype=object)
            return Typed("category", blank, cell_faults.unusable(column))
        values = column.numbers
        if column.packed is not None:
            blanks = {"", *self.missing(column.name)}
            plain = numbers.parse_plain(column.packed, self.decimal or ".", blanks)
            values = plain if column.numbers is None else None
        if values is None or np.isinf(values).any():
            typed = self._from_cells(column, ids)
        else:
            typed = self._numeric(column, values, ids)
        if column.nominal:
            return typed.as_category()
        if typed.kind == "number" and (what := codes.contact_detail(column, typed.values)):
            return replace(
                typed, advice=typed.advice or cell_faults.contact_details(column.name, what)
            )
        return typed

    def as_choices(self, column: RawColumn, example: str) -> Typed:
        cells = self._written(column).stripped(_PADDING)
        return _text(cells, cell_faults.list_or_fraction(column.name, cells, example, self.places))

    def _written(self, column: RawColumn) -> Distinct:
        raw = Distinct.of(column.cells())
        blanks = {"", *self.missing(column.name)}
        return raw.respelled(["" if c.strip(_PADDING) in blanks else c for c in raw.cells])

    def _from_cells(self, column: RawColumn, ids: bool) -> Typed:
        written = self._written(column)
        cells = written.stripped(_PADDING)
        real = [cell for cell in cells.cells if cell and not cell_faults.looks_missing(cell)]
        sample = real[:: len(real) // _SAMPLE + 1]
        # A sample spares a column of plain text the cost of parsing every cell.
        numeric = any(numbers.parse(c, ".") is not None or numbers.looks_numeric(c) for c in sample)
        if numeric and (typed := self._as_numbers(column, cells, ids)):
            return typed
        if any(map(dates.looks_like_date, sample)) and (typed := self._as_dates(column, cells)):
            return typed
        units = Counter(map(numbers.unit_of, sample))
        unit, count = units.most_common(1)[0] if units else (None, 0)
        if unit and 2 * count > len(sample) and (len(real) > _FEW_LEVELS or not unit.isalpha()):
            first = next(cell for cell in real if numbers.unit_of(cell) == unit)
            return _text(cells, cell_faults.unit(column.name, cells, first, self.places))
        if all(cell.lower() in ("true", "false", "") for cell in cells.cells):
            return _text(cells.respelled([cell.lower() for cell in cells.cells]))
        if _is_prose(cells, sample):
            return Typed("text", written.as_objects())
        advice = cell_faults.similar_values(column.name, cells, self.places)
        return replace(_text(cells), advice=advice)

    def _as_numbers(self, column: RawColumn, cells: Distinct, ids: bool) -> Typed | None:
        values = numbers.parse_each(column, cells, self.decimal or ".")
        strays = np.flatnonzero(~np.isfinite(values) & cells.present())
        if not len(strays):
            return self._numeric(column, values, ids)
        words = cells.cells_at(strays)
        foreign = _foreign(words, numbers.looks_numeric)
        # Many numbers beside a word or two, such as "not measured", however often that stands.
        varied = len(foreign) <= 2 and len(cells.cells) - len(words) > _FEW_LEVELS
        if not varied and _fill_most_rows(cells, foreign):
            return None
        if codes.are_categories(cells, [w for w in words if not cell_faults.looks_missing(w)]):
            advice = cell_faults.coded(column.name, cells, foreign[0], self.places)
            return replace(_text(cells), advice=advice)
        return self._with_strays(column, cells, strays, "number")

    def _numeric(self, column: RawColumn, values: NDArray[np.float64], ids: bool) -> Typed:
        listed = self.missing(column.name)
        markers = [numbers.parse(m, ".") or numbers.parse(m, ",") for m in listed]
        if coded := [marker for marker in markers if marker is not None]:
            values = np.where(np.isin(values, coded), np.nan, values)
        long = bool((np.abs(values) >= 1e15).any())
        if column.packed is None:
            return _text(_in_full(values)) if ids and long else Typed("number", values)
        if self.decimal is None and (cell := numbers.two_way_cell(column, self.separator)):
            self.decimal_in_doubt = True
            cells = self._written(column).stripped(_PADDING)
            return _text(cells, cell_faults.two_way_number(column.name, cells, cell, self.places))
        whole = not (values > np.floor(values)).any()
        if not whole and not ids:
            return Typed("number", values)
        text = END + column.packed
        padded = _ZERO_PADDED.search(text)
        like_ids = padded or (long and _LONG_WHOLE.search(text))
        if not like_ids and whole:
            return Typed("number", values)
        cells = self._written(column).stripped(_PADDING)
        if ids:
            kept = like_ids or _fractions_merge(cells, values)
            return _text(cells) if kept else Typed("number", values)
        if pair := _merged_pair(cells):
            return _text(cells, cell_faults.merged_ids(column.name, cells, pair, self.places))
        advice = padded and cell_faults.leading_zeros(column.name, cells, padded[1], self.places)
        return Typed("number", values, advice=advice)

    def _as_dates(self, column: RawColumn, cells: Distinct) -> Typed | None:
        order = self.date_order or dates.proven_order(cells.cells)
        parsed = [dates.parse(cell, order or "day_first") for cell in cells.cells]
        words = [c for c, moment in zip(cells.cells, parsed, strict=True) if c and moment is None]
        if _fill_most_rows(cells, _foreign(words, dates.looks_like_date)):
            return None
        if words:
            return self._with_strays(column, cells, cells.rows_of(words), "date")
        if order is None and (cell := next(filter(dates.reads_two_ways, cells.cells), None)):
            return _text(cells, cell_faults.two_way_date(column.name, cells, cell, self.places))
        if cell := dates.doubtful_year(cells.cells, parsed, ordered=self.date_order is not None):
            return _text(cells, cell_faults.short_year(column.name, cells, cell, self.places))
        self.date_order = order
        return Typed("date", cells.by_row(parsed, "datetime64[us]"))

    def _with_strays(
        self, column: RawColumn, cells: Distinct, rows: NDArray[np.intp], kind: ColumnKind
    ) -> Typed:
        words = cells.cells_at(rows)
        fault = cell_faults.strays(
            column.name, kind, words, rows, self.places, by_column=self.missing_by_column
        )
        markers = tuple(words) if all(map(cell_faults.looks_missing, words)) else ()
        return replace(_text(cells, fault), likely_missing=markers)


def as_strings(column: RawColumn, missing: tuple[str, ...]) -> Typed:
    """The cells stay as they are written, whatever they look like."""
    raw = Distinct.of(column.cells())
    cells = raw.respelled(["" if cell.strip(_PADDING) in missing else cell for cell in raw.cells])
    real = [cell for cell in cells.cells if cell]
    is_prose = _is_prose(cells, real[:: len(real) // _SAMPLE + 1])
    return Typed("text" if is_prose else "category", cells.as_objects())


def _text(cells: Distinct, fault: Finding | None = None) -> Typed:
    return Typed("category", cells.as_objects(), fault)


def _foreign(words: list[str], fits: Callable[[str], bool]) -> list[str]:
    return [word for word in words if not (cell_faults.looks_missing(word) or fits(word))]


def _fill_most_rows(cells: Distinct, words: list[str]) -> bool:
    return 2 * len(cells.rows_of(words)) > int(cells.present().sum())


def _is_prose(cells: Distinct, sample: list[str]) -> bool:
    """Prose has varied cells of several words, or long ones in a script that has no spaces."""
    wordy = sum(len(c.split()) > 2 or (len(c) > 12 and max(c) > "\u2e80") for c in sample)
    if 2 * wordy <= len(sample):
        return False
    present = int(cells.present().sum())
    levels = len(cells.cells)
    return levels > 1000 or (levels > _FEW_LEVELS and 4 * levels > present)


def _in_full(values: NDArray[np.float64]) -> Distinct:
    """This returns stored numbers as text, with every digit of the whole ones."""
    return Distinct.of(f"{v:.0f}" if abs(v) >= 1e15 else spell_number(v) for v in values.tolist())


def _fractions_merge(cells: Distinct, values: NDArray[np.float64]) -> bool:
    """This tells whether codes such as 2.1 and 2.10 would become one number. 2 and 2.0 may."""
    fractions = values > np.floor(values)
    return len(np.unique(cells.codes[fractions])) > len(np.unique(values[fractions]))


def _merged_pair(cells: Distinct) -> tuple[str, str] | None:
    """This returns two whole numbers, written differently, that would become one value."""
    seen: dict[str, str] = {}
    for cell in cells.cells:
        if cell.removeprefix("-").isdecimal():
            other = seen.setdefault(spell_number(float(cell)), cell)
            if other != cell:
                return other, cell
    return None
