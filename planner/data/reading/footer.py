"""Noticing a last row that sums up the others."""

import heapq
import re
from operator import countOf

import numpy as np
from numpy.typing import NDArray

from planner.data.reading import numbers
from planner.data.reading.distinct import Distinct
from planner.data.reading.grid import Grid, RawColumn, pack, quoted, refusal

_SUMMARY = re.compile(
    r"(grand |sub-?)?(totals?|totale|totaal|sum|summe|suma|somme|gesamt|gesamtergebnis|average"
    r"|mean|overall|итого|合计|合計)( \(.*\))?:?",
    re.I,
)
_MOST_SUMMED = 6
_OPENING = 100
_CHEAP_ROWS = 20_000


def refuse_totals_row(grid: Grid) -> None:
    last = [column.last_cell().strip() for column in grid.columns]
    if sign := _label(grid, last) or _sums(grid, last):
        field = "data.read.skip_footer"
        message = f"The last row of the data, {grid.places(-1)}, looks like a totals row: {sign}."
        fix = f"Set {field}: 1 to leave it out, or {field}: 0 if it is data."
        raise refusal("data.totals_row", field, message, fix)


def _label(grid: Grid, last: list[str]) -> str | None:
    position, cell = next(((n, cell) for n, cell in enumerate(last) if cell), (0, ""))
    if _SUMMARY.fullmatch(cell) and countOf(grid.columns[position].cells(), cell) <= 1:
        return f"it starts with {quoted(cell)}"
    return None


def _sums(grid: Grid, last: list[str]) -> str | None:
    """One sum gives away a row with gaps. A full row needs two."""
    if (rows := len(grid.places)) < 6:
        return None
    pairs = zip(grid.columns, last, strict=True)
    ranked = [(_prominence(c, rows), c) for c, cell in pairs if numbers.looks_numeric(cell)]
    if rows > _CHEAP_ROWS:
        # Spares a long table a second parse. So many values add up to more than one of them.
        ranked = [entry for entry in ranked if entry[0] > 1]
    likeliest = heapq.nlargest(_MOST_SUMMED, ranked, key=lambda entry: entry[0])
    names = [column.name for _, column in likeliest if _ends_in_its_sum(column, full=all(last))]
    if not all(last):
        return f'it holds the sum of column "{names[0]}"' if names else None
    return f'it holds the sums of columns "{names[0]}" and "{names[1]}"' if names[1:] else None


def _prominence(column: RawColumn, rows: int) -> float:
    """This returns the size of the last number against the largest of the first few."""
    opening = [*column.first(min(_OPENING, rows - 2)).cells(), column.last_cell()]
    sizes = np.abs(np.nan_to_num(_values(RawColumn("", pack(opening)))))
    return float(sizes[-1]) / (float(sizes[:-1].max()) or 1e-300)


def _values(column: RawColumn) -> NDArray[np.float64]:
    """This returns NaN for whatever is no number."""
    if column.packed is None:
        assert column.numbers is not None
        return column.numbers
    mark = numbers.proven_mark([column]) or "."
    if column.numbers is None:
        values = numbers.parse_plain(column.packed, mark, {"", "NA"})
        if values is not None:
            return values
    return numbers.parse_each(column, Distinct.of(column.cells()).stripped(), mark)


def _ends_in_its_sum(column: RawColumn, *, full: bool) -> bool:
    values = _values(column)
    above, stated = values[:-1], float(values[-1])
    # A centred column sums to zero, and so does any of its rows that is zero.
    if stated == 0 or np.count_nonzero(np.nan_to_num(above)) < 5:
        return False
    slack = 0.0
    if full:
        # Among many columns of -1 and 1, some end in their sum by chance.
        if (above == stated).any():
            return False
        if stated % 1:
            # The cells may have been rounded after they were summed.
            places = next((n for n in range(1, 15) if round(stated, n) == stated), 15)
            slack = min(10.0**-places * len(above) ** 0.5, 1e-3 * abs(stated))
    with np.errstate(over="ignore", invalid="ignore"):
        return bool(np.isclose(np.nansum(above), stated, rtol=1e-9, atol=slack))
