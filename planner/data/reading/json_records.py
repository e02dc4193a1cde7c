"""JSON Lines, and a JSON list of records."""

import itertools
import json
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from planner.data.reading import limits
from planner.data.reading.grid import Grid, Places, RawColumn, Request, stored_grid, unreadable
from planner.data.reading.text_file import open_text

_FIX = 'Write one record on each line, as in {"age": 51, "outcome": "yes"}.'


class _Pairs(list[tuple[str, Any]]):
    """This is an object as it was written, since a dict would hide a repeated key."""


def _whole(digits: str) -> int | str:
    """A long id keeps its digits."""
    return digits if len(digits) > 15 else int(digits)


_DECODER = json.JSONDecoder(object_pairs_hook=_Pairs, parse_int=_whole)
# pandas writes NaN for an empty cell.
_EXACT_DECODER = json.JSONDecoder(object_pairs_hook=_Pairs, parse_constant=lambda _: None)
_DEEPEST = 100


def read_json(path: Path, request: Request) -> Grid:
    cells: dict[str, list[Any]] = {}
    numbers: list[int] = []
    with open_text(path, request.read.encoding) as file:
        unit, records = _records(file, _EXACT_DECODER if request.keeps_values else _DECODER)
        for number, record in records:
            if type(record) is not _Pairs:
                raise unreadable(f"In the data, {unit} {number} is no record with names.", _FIX)
            for name, value in record if request.keeps_values else _flattened(record):
                column = cells.setdefault(name, [])
                if len(column) > len(numbers):
                    raise unreadable(f'In the data, {unit} {number} has "{name}" twice.', _FIX)
                column += [None] * (len(numbers) - len(column))
                column.append(_plain(value) if request.keeps_values else value)
            numbers.append(number)
            limits.check_cells(len(numbers) * len(cells))
    make = _kept_column if request.keeps_values else partial(_column, request)
    columns = [make(name, found, len(numbers)) for name, found in cells.items()]
    grid = stored_grid(
        columns, len(numbers), request, format="json", encoding=request.read.encoding
    )
    grid.places = Places(np.array(numbers[: len(grid.places)], np.int64), unit)
    return grid


def _records(file: TextIO, decoder: json.JSONDecoder) -> tuple[str, Iterable[tuple[int, Any]]]:
    """This returns what the numbers count, lines or records, and the numbered records."""
    lines = ((number, line) for number, line in enumerate(file, 1) if line.strip())
    opening = list(itertools.islice(lines, 1))
    if opening and opening[0][1].lstrip().startswith("["):
        start, line = opening[0]
        return "record", enumerate(_parsed(line + file.read(), start, decoder), 1)
    return "line", ((n, _parsed(line, n, decoder)) for n, line in itertools.chain(opening, lines))


def _parsed(text: str, start: int, decoder: json.JSONDecoder) -> Any:
    try:
        return decoder.decode(text.rstrip())
    except json.JSONDecodeError as problem:
        where = f"Line {start + problem.lineno - 1} of the data"
        raise unreadable(f"{where} is not valid JSON: {problem.msg}.", _FIX) from None
    except ValueError:
        raise unreadable(f"Line {start} of the data has a number that is too long.", _FIX) from None
    except RecursionError:
        raise unreadable(f"Line {start} of the data is nested too deeply.", _FIX) from None


def _flattened(record: _Pairs, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record:
        if type(value) is _Pairs:
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _column(request: Request, name: str, cells: list[Any], rows: int) -> RawColumn:
    if any(isinstance(cell, list) for cell in cells):
        # Only a column that the plan names may be tags. Others may be long vectors.
        items = (item for cell in cells if isinstance(cell, list) for item in cell)
        if not request.asks_for(name) or any(isinstance(item, list) for item in items):
            return RawColumn(name, "", unusable="lists")
        return RawColumn.of_lists(name, cells + [None] * (rows - len(cells)))
    return RawColumn.of(name, cells + [None] * (rows - len(cells)))


def _plain(value: Any, depth: int = 0) -> Any:
    if not isinstance(value, list):
        return value
    if depth > _DEEPEST:
        raise unreadable("A cell of the data is nested too deeply.", _FIX)
    if type(value) is _Pairs:
        return {key: _plain(each, depth + 1) for key, each in value}
    return [_plain(each, depth + 1) for each in value]


def _kept_column(name: str, cells: list[Any], rows: int) -> RawColumn:
    return RawColumn.keeping(name, cells + [None] * (rows - len(cells)))
