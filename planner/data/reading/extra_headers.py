"""Rows below the column names that are no data, such as a survey's questions."""

import itertools
from dataclasses import replace

from planner.core.findings import note
from planner.core.words import counted
from planner.data.reading.cell_faults import looks_missing
from planner.data.reading.grid import Grid, Request, quoted, refusal
from planner.data.reading.header import HEAD_ROWS, no_rows
from planner.data.reading.numbers import looks_numeric

_FIELD = "data.read.extra_header_rows"
_MOST = 3
_FEWEST_NUMBERS = 5


def drop_extra_headers(grid: Grid, request: Request) -> None:
    count = request.read.extra_header_rows
    if count is None and not request.columns:
        heads = [list(itertools.islice(column.cells(), HEAD_ROWS)) for column in grid.columns]
        if count := _survey_rows(heads):
            message = f"The {counted(count, 'row')} below the names, a survey's own, are left out."
            fix = f"{_FIELD} decides this."
            grid.findings.append(note("data.header_rows_skipped", _FIELD, message, fix))
        else:
            _refuse_words_above_numbers(grid, heads)
    if count:
        if count >= len(grid.places):
            raise no_rows()
        grid.columns = [column.after(count) for column in grid.columns]
        grid.places = replace(grid.places, numbers=grid.places.numbers[count:])
        grid.reading["extra_header_rows"] = count


def _survey_rows(heads: list[list[str]]) -> int:
    """Qualtrics ends its header with a row of import ids."""
    for count, row in enumerate(itertools.islice(zip(*heads, strict=False), _MOST), 1):
        marked = sum(cell.lstrip("{\"' ").startswith("ImportId") for cell in row)
        if 2 * marked > len(row):
            return count
    return 0


def _refuse_words_above_numbers(grid: Grid, heads: list[list[str]]) -> None:
    """This refuses a table where two columns of numbers open with words, and none with a number."""
    opening = [cells[0].strip() for cells in heads if cells]
    if any(map(looks_numeric, opening)):
        return
    worded = [(n, cells) for cells in heads if (n := _opening_words(cells))]
    if len(worded) >= 2:
        count = max(n for n, _ in worded)
        message = (
            f"In the data, {grid.places(0)} looks like a further header: it has words such as "
            f"{quoted(worded[0][1][0])} where the rows below have numbers."
        )
        fix = f"Set {_FIELD}: {count} to leave out the {counted(count, 'row')} below the names, "
        raise refusal("data.header", _FIELD, message, f"{fix}or {_FIELD}: 0 to keep them.")


def _opening_words(cells: list[str]) -> int:
    """This returns how many rows stand above a column of nothing but numbers."""
    filled = [(n, c) for n, c in enumerate(map(str.strip, cells)) if c and not looks_missing(c)]
    words = [n for n, cell in filled if not looks_numeric(cell)]
    if not words or words[0] or words[-1] >= _MOST or len(filled) - len(words) < _FEWEST_NUMBERS:
        return 0
    return words[-1] + 1 if any(map(str.isalpha, cells[0])) else 0
