"""Noticing a last row that sums up the others."""

import re

import numpy as np

from planner.core.errors import PlanError
from planner.core.findings import error
from planner.data.reading import numbers
from planner.data.reading.grid import END, Column, Grid, quoted

_SUMMARY = re.compile(
    r"(grand |sub-?)?(totals?|totale|totaal|sum|summe|suma|somme|gesamt|gesamtergebnis|average"
    r"|mean|overall|итого|合计|合計)( \(.*\))?:?",
    re.I,
)


def refuse_totals_row(grid: Grid) -> None:
    last = [column.last_cell().strip() for column in grid.columns]
    sign = _label(grid, last) or _sums(grid, last)
    if sign:
        field = "data.read.skip_footer"
        message = f"The last row of the data, {grid.places(-1)}, looks like a totals row: {sign}."
        fix = f"Set {field}: 1 to leave it out, or {field}: 0 if it is data."
        raise PlanError([error("data.totals_row", field, message, fix)])


def _label(grid: Grid, last: list[str]) -> str | None:
    position = next((n for n, cell in enumerate(last) if cell), 0)
    cell = last[position]
    if (
        _SUMMARY.fullmatch(cell)
        and (END + (grid.columns[position].packed or "")).count(END + cell + END) <= 1
    ):
        return f"it starts with {quoted(cell)}"
    return None


def _sums(grid: Grid, last: list[str]) -> str | None:
    """A row with gaps whose number is the sum of its column."""
    if all(last) or len(grid.places) < 6:
        return None
    pairs = zip(grid.columns, last, strict=True)
    numeric = [column for column, cell in pairs if numbers.looks_numeric(cell)][:3]
    name = next((column.name for column in numeric if _ends_in_its_sum(column)), None)
    return None if name is None else f'it holds the sum of column "{name}"'


def _ends_in_its_sum(column: Column) -> bool:
    values = column.numbers
    if column.packed is not None:
        mark: numbers.Mark = "," if "," in column.packed else "."
        values = numbers.parse_plain(column.packed, mark, {"", "NA"})
    if values is None or np.count_nonzero(np.nan_to_num(values[:-1])) < 5:
        return False
    with np.errstate(over="ignore", invalid="ignore"):
        total = np.nansum(values[:-1])
        # A centred column sums to zero, and so does any of its rows that is zero.
        return bool(values[-1] != 0 and np.isclose(total, values[-1], rtol=1e-9, atol=0))
