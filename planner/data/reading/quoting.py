"""Telling quoted text from stray quotation marks, which merge rows without a word."""

import itertools
from collections.abc import Iterable

from planner.core.errors import PlanError
from planner.core.findings import Finding, warning
from planner.data.reading.dialect import Dialect
from planner.data.reading.grid import Grid, refusal
from planner.data.reading.numbers import looks_numeric

_FIELD = "data.read.quoting"
_FIX = f"If quotation marks are ordinary characters in this file, set {_FIELD}: none."
_OWN = "\r"
"""This stands for a row's own cells, before and after the one that spans lines."""


def undecided(problem: str) -> PlanError:
    fix = f"{_FIX} If they enclose cells, correct that line or set {_FIELD}: standard."
    return refusal("data.quoting", _FIELD, problem, fix)


def decided(problem: str) -> Finding:
    return warning("data.stray_quotes", _FIELD, problem, _FIX)


def _swallows(line: int, count: int) -> str:
    lines = "the next line" if count == 1 else f"the next {count:,} lines"
    return f"A quotation mark on line {line} of the data swallows {lines} into one cell."


def describe_stray_marks(lines: Iterable[str], dialect: Dialect, start: int) -> str:
    """`start` is the first line whose quotation marks do not enclose a cell."""
    for line, cells in dialect.rows(itertools.islice(lines, start - 1, None), start=start):
        inner = dialect.character.join(cells).rstrip("\n").split("\n")[1:]
        if inner and (line == start or dialect.character in inner[0]):
            return _swallows(line, len(inner))
    return f"Line {start} of the data has quotation marks that do not enclose a whole cell."


def refuse_swallowed_rows(grid: Grid, dialect: Dialect) -> None:
    """Two stray marks can pair up into valid CSV. The lines between them then look like rows."""
    suspects = _rows_inside_cells(grid, dialect)
    for position, column in enumerate(grid.columns):
        if not suspects:
            return
        seen = {*column.cells(), _OWN}
        numeric = looks_numeric(column.last_cell())
        suspects = [
            (row, holder, inner)
            for row, holder, inner in suspects
            if position == holder
            or all(c[position] in seen or (numeric and looks_numeric(c[position])) for c in inner)
        ]
    if suspects:
        row, _, inner = min(suspects)
        raise undecided(_swallows(grid.places.numbers[row], len(inner) - 1))


def _rows_inside_cells(grid: Grid, dialect: Dialect) -> list[tuple[int, int, list[list[str]]]]:
    """This returns cells whose every line would be a full row: the row, the column and those rows'
    cells.
    """
    width, mark, found = len(grid.columns), dialect.character, []
    for position, column in enumerate(grid.columns):
        if "\n" not in (column.packed or ""):
            continue
        for row, cell in enumerate(column.cells()):
            if "\n" not in cell or mark not in cell:
                continue
            whole = (_OWN + mark) * position + cell + (mark + _OWN) * (width - position - 1)
            inner = [line.split(mark) for line in whole.split("\n")]
            if all(len(cells) == width for cells in inner):
                found.append((row, position, inner))
    return found
