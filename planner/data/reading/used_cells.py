"""The cells that a study used, as a bundle holds them in place of the data file.

Whatever format the data had, they are a CSV file with the same columns. Columns that the study did
not use are empty, and rows that it left out are gone. A note beside the file says what CSV cannot,
so that each cell is typed as it was in the original.
"""

import csv
import itertools
import json
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from planner.core.errors import PlanError
from planner.core.findings import error
from planner.core.message import say
from planner.data.reading import limits
from planner.data.reading.grid import (
    Grid,
    Places,
    RawColumn,
    Request,
    pack,
    spell_number,
    unreadable,
)
from planner.plan.data_schema import Read

ENDING = ".used-cells.csv"
_TYPING = ("decimal", "date_order", "bracket_negatives")
"""These keys of `data.read` decide a cell's type. The others say where the cells lie in a file."""
_AS_WRITTEN = Read(
    separator=",", quoting="standard", header_row=1, extra_header_rows=0, skip_footer=0
)
_ROWS_AT_ONCE = 10_000


class _Note(BaseModel):
    reading: dict[str, Any]
    """This holds what was settled about the original."""
    read: dict[str, Any]
    """The original was read with these keys of `data.read`."""
    columns: tuple[str, ...] | None = None
    """The original was read with these names under `data.columns`."""
    only: dict[str, tuple[str, ...]] = {}
    """The rows were chosen by these conditions of `data.only`."""
    blanked: list[int] = []
    """These are the positions of the columns that were emptied."""
    values: list[int] = []
    """These are the positions of the columns whose cells are written as JSON."""
    categories: list[int]
    """These are the positions of the columns that the original declares to be categories."""
    numbers: dict[int, list[int]]
    """These are the columns that the original stores as numbers, each with the rows that hold text.
    """


def note_beside(table: Path) -> Path:
    return table.with_suffix(".json")


def is_used_cells(path: Path) -> bool:
    return path.name.endswith(ENDING) and note_beside(path).is_file()


def write_used_cells(
    path: Path,
    columns: Sequence[RawColumn],
    reading: dict[str, Any],
    request: Request,
    only: Mapping[str, tuple[str, ...]],
) -> None:
    read = request.read.model_dump() | {key: reading[key] for key in _TYPING if key in reading}
    note = _Note(
        reading={key: value for key, value in reading.items() if key != "files"},
        read={key: value for key, value in read.items() if value is not None},
        columns=request.columns,
        only=dict(only),
        blanked=[place for place, column in enumerate(columns) if column.blanked],
        values=[place for place, column in enumerate(columns) if column.values is not None],
        categories=[place for place, column in enumerate(columns) if column.nominal],
        numbers={
            place: _rows_of_text(column)
            for place, column in enumerate(columns)
            if column.numbers is not None and column.values is None
        },
    )
    note_beside(path).write_bytes(note.model_dump_json().encode() + b"\n")
    with path.open("w", encoding="utf-8", errors="surrogatepass", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(column.name for column in columns)
        writer.writerows(zip(*map(_written, columns), strict=True))


def _rows_of_text(column: RawColumn) -> list[int]:
    if column.packed is None or column.numbers is None:
        return []
    cells = zip(column.cells(), np.isnan(column.numbers).tolist(), strict=True)
    return [row for row, (cell, is_text) in enumerate(cells) if cell and is_text]


def _written(column: RawColumn) -> Iterator[str]:
    """A stored number keeps every digit, or a refit would not be identical."""
    if column.values is not None:
        yield from map(json.dumps, column.values)
        return
    if column.numbers is None:
        yield from column.cells()
        return
    for cell, number in zip(column.cells(), map(float, column.numbers), strict=True):
        if number != number:
            yield cell
        else:
            short = spell_number(number)
            yield short if float(short) == number else repr(number)


def read_used_cells(path: Path, request: Request) -> tuple[Grid, Read]:
    try:
        note = _Note.model_validate_json(note_beside(path).read_bytes())
        columns, rows = _read_columns(path)
        for place, texts in note.numbers.items():
            columns[place] = _with_numbers(columns[place], set(texts))
        for place in note.values:
            values = list(map(json.loads, columns[place].cells()))
            columns[place] = RawColumn.keeping(columns[place].name, values)
        for place in note.categories:
            columns[place] = replace(columns[place], nominal=True)
        for place in note.blanked:
            columns[place] = replace(columns[place], blanked=True)
        read = Read.model_validate(note.read)
        reading = note.reading | {"format": str(note.reading["format"])}
    except (ValueError, LookupError, csv.Error):
        message = say("file.not_as_bundled", file=path.name)
        raise unreadable(message, "Ask for the bundle again.") from None
    _refuse_other_layout(path, note, request)
    typing = request.read.model_dump(include=set(_TYPING), exclude_none=True)
    places = Places(np.arange(2, rows + 2, dtype=np.int64))
    return Grid(columns, places, reading, only=note.only), read.model_copy(update=typing)


def _refuse_other_layout(path: Path, note: _Note, request: Request) -> None:
    """The cells were taken from the original once, so a plan cannot take them in another way."""
    stated = request.read.model_dump(exclude=set(_TYPING), exclude_none=True)
    fields = [
        f"data.read.{key}"
        for key, value in stated.items()
        if value not in (note.read.get(key), getattr(_AS_WRITTEN, key))
    ]
    if request.columns and request.columns != note.columns:
        fields.append("data.columns")
    if fields:
        message = f"{path.name} holds the cells that a study used, which were read without this."
        fix = "Remove it, or ask for a bundle that was made with --whole-data."
        raise PlanError([error("plan.conflict", field, message, fix) for field in fields])


def _read_columns(path: Path) -> tuple[list[RawColumn], int]:
    csv.field_size_limit(min(sys.maxsize, limits.MOST_BYTES))
    with path.open(encoding="utf-8", errors="surrogatepass", newline=None) as file:
        reader = csv.reader(file, strict=True)
        names = next(reader, [])
        pieces: list[list[str]] = [[] for _ in names]
        count = 0
        while rows := list(itertools.islice(reader, _ROWS_AT_ONCE)):
            for piece, cells in zip(pieces, zip(*rows, strict=True), strict=True):
                piece.append(pack(cells))
            count += len(rows)
            limits.check_cells(count * len(names))
    if not count:
        raise ValueError("The table has no rows.")
    pairs = zip(names, pieces, strict=True)
    return [RawColumn(name, "".join(piece)) for name, piece in pairs], count


def _with_numbers(column: RawColumn, texts: set[int]) -> RawColumn:
    cells = [
        cell if row in texts or not cell else float(cell) for row, cell in enumerate(column.cells())
    ]
    if texts:
        return RawColumn.of(column.name, cells)
    return RawColumn(column.name, None, np.array([c if c != "" else np.nan for c in cells], float))
