"""The files of a given split as one table."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from planner.core.findings import Finding, setting
from planner.core.folds import Codes
from planner.data.reading import numbers
from planner.data.reading.grid import Grid, Places, RawColumn, Request, pack, refusal
from planner.data.reading.naming import name_columns
from planner.resampling.parts import PARTS

ROWS_APART = 2**40


@dataclass(frozen=True)
class JoinedPlaces(Places):
    """A number holds the file as well as the line, so that it survives any choice of rows."""

    files: tuple[tuple[str, str], ...] = ()
    """This holds each one's unit and name."""

    def __call__(self, row: int | np.integer[Any]) -> str:
        file, number = divmod(int(self.numbers[row]), ROWS_APART)
        unit, name = self.files[file]
        return f"{unit} {number} of {name}"


def join(grids: Mapping[str, Grid], names: Mapping[str, str], request: Request) -> Grid:
    """`grids` and `names` go by part. Columns are matched by name, in the first file's order."""
    if request.read.decimal is None:
        _refuse_two_decimal_marks(grids, names)
    by_name: dict[str, dict[str, RawColumn]] = {}
    headers: dict[str, str] = {}
    for part, grid in grids.items():
        named = name_columns(grid.columns, [*request.names, *by_name]).columns
        for name, column in zip(named, grid.columns, strict=True):
            by_name.setdefault(name, {})[part] = column
            headers.setdefault(name, column.name)
    sizes = [len(grid.places) for grid in grids.values()]
    columns = []
    for name, held in by_name.items():
        pieces = [
            held.get(part) or RawColumn("", None, np.full(size, np.nan))
            for part, size in zip(grids, sizes, strict=True)
        ]
        lacking = next((names[part] for part in grids if part not in held), "")
        columns.append(replace(_stacked(pieces, sizes), name=headers[name], absent_from=lacking))
    places = JoinedPlaces(
        np.concatenate([g.places.numbers + n * ROWS_APART for n, g in enumerate(grids.values())]),
        files=tuple((grid.places.unit, names[part]) for part, grid in grids.items()),
    )
    reading = grids["train"].reading | {"files": {p: grid.reading for p, grid in grids.items()}}
    parts = np.repeat([PARTS.index(part) for part in grids], sizes)
    only = grids["train"].only
    if any(grid.only != only for grid in grids.values()):
        only = {}
    return Grid(columns, places, reading, _findings(grids, names), parts, only)


def part_of_each_row(places: Places, parts: Iterable[str]) -> Codes:
    """The result holds indices into `PARTS`. `parts` are those that were joined, in order."""
    return np.array([PARTS.index(part) for part in parts])[places.numbers // ROWS_APART]


def _findings(grids: Mapping[str, Grid], names: Mapping[str, str]) -> list[Finding]:
    """A finding that holds of some files only names them."""
    found = []
    for part, grid in grids.items():
        for finding in grid.findings:
            if not all(finding in other.findings for other in grids.values()):
                finding = replace(finding, message=f"{names[part]}: {finding.message}")
            found.append(finding)
    return list(dict.fromkeys(found))


def _stacked(pieces: Sequence[RawColumn], sizes: Sequence[int]) -> RawColumn:
    packed = stored = None
    if any(piece.packed is not None for piece in pieces):
        packed = "".join(piece.packed or pack(list(piece.cells())) for piece in pieces)
    if any(piece.numbers is not None for piece in pieces):
        stored = np.concatenate(
            [
                np.full(size, np.nan) if piece.numbers is None else piece.numbers
                for piece, size in zip(pieces, sizes, strict=True)
            ]
        )
    unusable = next((piece.unusable for piece in pieces if piece.unusable), "")
    nominal = any(piece.nominal for piece in pieces)
    blanked = any(piece.blanked for piece in pieces)
    return RawColumn("", packed, stored, nominal, unusable, blanked=blanked)


def _refuse_two_decimal_marks(grids: Mapping[str, Grid], names: Mapping[str, str]) -> None:
    """Under one mark, the other file's 1.500 could pass for 1500."""
    by_mark = {numbers.proven_mark(grid.columns): names[part] for part, grid in grids.items()}
    if "," in by_mark and "." in by_mark:
        message = f"{by_mark[',']} has decimal commas, and {by_mark['.']} has decimal points."
        fix = "Save the files alike. If one of them has no such numbers, set data.read.decimal."
        raise refusal("data.files_differ", "data.files", message, setting("data.read.decimal", fix))
