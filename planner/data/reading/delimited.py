"""CSV, TSV and other delimited text."""

import itertools
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from planner.core.errors import PlanError
from planner.core.findings import setting
from planner.core.words import inflected
from planner.data.reading import limits, quoting
from planner.data.reading.dialect import Dialect, QuotingError, TextLayout, settle_layout
from planner.data.reading.grid import Grid, Places, RawColumn, Request, pack, refusal
from planner.data.reading.header import HEAD_ROWS, Header, Row, confirm_header, filled
from planner.data.reading.text_file import open_text, wrong_encoding

_BLOCK_CELLS = 20_000
"""A block this small stays in the processor's cache while it is turned into columns."""


def read_delimited(path: Path, request: Request) -> Grid:
    read = request.read
    with open_text(path, read.encoding) as file:
        lines = list(itertools.islice(file, min(HEAD_ROWS + (read.header_row or 0), 10**6)))
    if lines and 4 * lines[0].count("\0") > len(lines[0]):
        raise wrong_encoding(read.encoding)
    layout = settle_layout(lines, request)
    header, findings = confirm_header(layout.header, layout.head, request, "line")
    if _has_row_names(layout, header, lines):
        header = replace(header, names=["", *header.names])
    try:
        grid, misfit = _read_body(path, request, layout.dialect, header, strict=True)
        if read.quoting is None:
            quoting.refuse_swallowed_rows(grid, layout.dialect)
    except QuotingError as stray:
        with open_text(path, read.encoding) as file:
            problem = quoting.describe_stray_marks(file, layout.dialect, stray.args[0])
        if read.quoting is None:
            raise quoting.undecided(problem) from None
        grid, misfit = _read_body(path, request, layout.dialect, header, strict=False)
        findings.append(quoting.decided(problem))
    if misfit:
        raise _wrong_width(misfit, header, grid, request)
    grid.findings += findings
    return grid


def _has_row_names(layout: TextLayout, header: Header, lines: Sequence[str]) -> bool:
    """R's write.table starts each row with a quoted number that the header does not name."""
    body = [row for row in layout.head if row[0] > header.line]
    return bool(header.line and body) and all(
        len(cells) == len(header.names) + 1
        and cells[0].isdigit()
        and lines[line - 1].startswith('"')
        and cells[-1] != ""
        for line, cells in body[:-1] or body
    )


def _read_body(
    path: Path, request: Request, dialect: Dialect, header: Header, *, strict: bool
) -> tuple[Grid, Row | None]:
    """This also gives the first row that is not as wide as the header."""
    width = len(header.names)
    named = max((n for n, name in enumerate(header.names, 1) if name), default=width)
    pieces: list[list[str]] = [[] for _ in range(width)]
    lines: list[int] = []
    misfit: Row | None = None
    footer = request.read.skip_footer
    size = max(_BLOCK_CELLS // width, 50)

    def keep(numbers: Iterable[int], columns: Iterable[str]) -> None:
        lines.extend(numbers)
        limits.check_cells(len(lines) * width)
        for column, part in zip(pieces, columns, strict=True):
            column.append(part)

    with open_text(path, request.read.encoding) as file:
        rest, start = _below_header(file, dialect, header, strict=strict)
        while not footer and (texts := list(itertools.islice(rest, size))):
            if (plain := dialect.plain_columns(texts, width)) is None:
                rest = itertools.chain(texts, rest)
                break
            keep(range(start, start + len(texts)), plain)
            start += len(texts)
        body = dialect.rows(rest, start=start, strict=strict)
        body = _without_last(body, footer) if footer else body
        while block := list(itertools.islice(body, size)):
            for line, cells in block:
                if len(cells) != width:
                    if misfit is None and (len(cells) < named or filled(cells[width:])):
                        misfit = (line, list(cells))
                    cells[:] = (cells + [""] * width)[:width]
            columns = zip(*(cells for _, cells in block), strict=True)
            keep((line for line, _ in block), map(pack, columns))
    packed = []
    for name, column in zip(header.names, pieces, strict=True):
        packed.append(RawColumn(name, "".join(column)))
        column.clear()
    places = Places(np.array(lines, dtype=np.int64), "line")
    return Grid(packed, places, _reading(request, dialect, header)), misfit


def _below_header(
    file: Iterable[str], dialect: Dialect, header: Header, *, strict: bool
) -> tuple[Iterator[str], int]:
    """This returns the remaining lines, and the number of the first."""
    # A title may hold any quotation marks, so it is skipped by lines.
    rest = itertools.islice(file, (header.line or header.first_row) - 1, None)
    if not header.line:
        return rest, header.first_row
    line, cells = next(dialect.rows(rest, start=header.line, strict=strict), (header.line, [""]))
    return rest, line + 1 + "".join(cells).count("\n")


def _without_last(rows: Iterable[Row], count: int) -> Iterator[Row]:
    held: deque[Row] = deque()
    for row in rows:
        held.append(row)
        if len(held) > count:
            yield held.popleft()


def _reading(request: Request, dialect: Dialect, header: Header) -> dict[str, Any]:
    reading: dict[str, Any] = {
        "format": "text",
        "encoding": request.read.encoding,
        "separator": dialect.separator,
        "quoting": dialect.quoting,
    }
    if dialect.space_after_separator:
        reading["space_after_separator"] = True
    if header.line:
        reading["header_row"] = header.line
    return reading


def _wrong_width(misfit: Row, header: Header, grid: Grid, request: Request) -> PlanError:
    line, cells = misfit
    source = "data.columns" if request.columns else f"the header on line {header.line}"
    found = f"{len(cells)} {inflected(len(cells), 'cell')}"
    message = f"Line {line} of the data has {found}, but {source} names {len(header.names)}."
    from_end = int((grid.places.numbers >= line).sum())
    if from_end <= 10 < len(grid.places) and len(cells) < len(header.names):
        skip = from_end + (request.read.skip_footer or 0)
        key = "data.read.skip_footer"
        fix = f"If the data ends above it, set {key}: {skip}. Else complete the row."
    else:
        key = "data.read.separator"
        fix = (
            "Correct the row, and put quotation marks around a cell that holds the separator. "
            f'It was read with data.read.separator "{grid.reading["separator"]}" and '
            f"data.read.quoting {grid.reading['quoting']}."
        )
        if not request.columns and not header.matches:
            fix += " If the file has no header, name its columns under data.columns."
    return refusal("data.row_width", "data.file", message, setting(key, fix))
