"""Excel and OpenDocument workbooks."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from planner.core.findings import note, suggest
from planner.data.reading.grid import Grid, Places, RawColumn, Request, refusal, spell, unreadable
from planner.data.reading.header import (
    HEAD_ROWS,
    Header,
    Row,
    confirm_header,
    filled,
    find_header,
    fold,
    no_rows,
)
from planner.data.reading.merged_cells import Merge, fill_merged
from planner.data.reading.workbook_parts import WorkbookParts, inspect_parts

_FIELD = "data.read.sheet"


@dataclass(frozen=True)
class _Sheet:
    name: str
    rows: list[tuple[int, list[Any]]]
    """These are the rows that are not empty, with their numbers."""
    head: list[Row]
    header: Header | None
    merges: list[Merge]

    def merit(self) -> tuple[int, bool]:
        if self.header is None:
            return (-1, False)
        return (self.header.matches, filled(self.header.names) > 1 and len(self.rows) > 1)


def read_workbook(path: Path, request: Request) -> Grid:
    parts = inspect_parts(path)
    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        names = _sheet_names(book, request)
        sheet = _choose(book, names, parts, request)
    except CalamineError as problem:
        raise unreadable(f"The data file cannot be read as a workbook: {problem}.") from None
    header, findings = confirm_header(sheet.header, sheet.head, request, "row")
    if len(names) > 1:
        message = f'Of {len(names)} worksheets, "{sheet.name}" is read.'
        findings.append(note("data.sheet_chosen", _FIELD, message, f"{_FIELD} decides this."))
    body = [row for row in sheet.rows if row[0] > header.line]
    body = body[: max(len(body) - (request.read.skip_footer or 0), 0)]
    if not body:
        raise no_rows()
    findings += fill_merged(body, sheet.merges, header.names)
    cells = list(zip(*(row for _, row in body), strict=True))
    if request.columns:
        cells = _named_by_plan(cells, len(request.columns))
    columns = [RawColumn.of(name, column) for name, column in zip(header.names, cells, strict=True)]
    reading: dict[str, Any] = {"format": "workbook", "sheet": sheet.name}
    if header.line:
        reading["header_row"] = header.line
    places = Places(np.array([number for number, _ in body], dtype=np.int64))
    return Grid(columns, places, reading, findings)


def _sheet_names(book: CalamineWorkbook, request: Request) -> list[str]:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    wanted = request.read.sheet
    if wanted is None:
        return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    if found := [sheet.name for sheet in sheets if fold(sheet.name) == fold(wanted)]:
        return found[:1]
    fix = suggest(wanted, [sheet.name for sheet in sheets])
    raise refusal("name.sheet", _FIELD, f'There is no worksheet "{wanted}".', fix)


def _choose(
    book: CalamineWorkbook, names: list[str], parts: WorkbookParts, request: Request
) -> _Sheet:
    best: _Sheet | None = None
    rivals: list[str] = []
    for name in names:
        sheet = _load(book, name, parts, request)
        if not sheet.rows:
            continue
        if best is None or sheet.merit() > best.merit():
            best, rivals = sheet, [name]
        elif sheet.merit() == best.merit():
            rivals.append(name)
    if best is None:
        raise no_rows()
    if len(rivals) > 1:
        listed = ", ".join(f'"{name}"' for name in rivals)
        message = f"The worksheets {listed} fit the plan equally well."
        raise refusal("data.sheet", _FIELD, message, f"Set {_FIELD} to one of them.")
    return best


def _load(book: CalamineWorkbook, name: str, parts: WorkbookParts, request: Request) -> _Sheet:
    # First, since it refuses a sheet that the reader would fill memory with.
    errors = parts.errors_of(name)
    sheet = book.get_sheet_by_name(name)
    table: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    for (row, column), text in errors.items():
        if row < len(table) and column < len(table[row]):
            table[row][column] = text
    rows = [(n, row) for n, row in enumerate(table, 1) if any(spell(c).strip() for c in row)]
    first = rows[: HEAD_ROWS + (request.read.header_row or 0)]
    head = [(number, [spell(cell) for cell in row]) for number, row in first]
    merges = sheet.merged_cell_ranges or parts.merges.get(name, [])
    return _Sheet(name, rows, head, find_header(head, request), merges)


def _named_by_plan(cells: list[tuple[Any, ...]], count: int) -> list[tuple[Any, ...]]:
    if len(cells) != count:
        cells = [column for column in cells if any(cell != "" for cell in column)]
    if len(cells) != count:
        message = f"The worksheet has {len(cells)} columns, but data.columns names {count}."
        raise refusal("data.row_width", "data.columns", message, "Name each column.")
    return cells
