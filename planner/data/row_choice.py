"""The rows that a plan uses, and the given part of each.

They are chosen before any column is typed, so a plan reads as it would on a file of those alone.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from planner.core.errors import PlanError
from planner.core.findings import Finding, error, suggest, warning
from planner.core.folds import Codes
from planner.core.words import listed
from planner.data.reading import numbers
from planner.data.reading.distinct import Distinct
from planner.data.reading.grid import Grid, Places, RawColumn, quoted
from planner.data.reading.header import fold
from planner.data.roles import Roles
from planner.resampling.parts import PARTS, GivenParts

_NONE = -1
_ZERO_PADDED = tuple(f"0{digit}" for digit in range(10))


@dataclass(frozen=True, eq=False)
class ChosenRows:
    grid: Grid
    columns: dict[str, RawColumn]
    parts: Codes | None


def choose_rows(grid: Grid, columns: dict[str, RawColumn], roles: Roles) -> ChosenRows:
    """The columns that `roles` names for this must exist."""
    chosen = ChosenRows(grid, columns, grid.parts if roles.given else None)
    # A condition that a bundle has applied may list a value that none of its rows has any more.
    only = {name: values for name, values in roles.only.items() if values != grid.only.get(name)}
    if only:
        chosen = _kept(chosen, _only(columns, only))
        if grid.parts is not None and chosen.parts is not None:
            for code in np.setdiff1d(grid.parts, chosen.parts):
                message = f"data.only leaves no row of data.files.{PARTS[code]}."
                fix = "List more values, or name another file."
                raise PlanError([error("splits.empty_part", "data.only", message, fix)])
    if roles.given and roles.given.column:
        cells = _cells(chosen.columns[roles.given.column])
        parts = _parts(roles.given, cells, chosen.grid)
        chosen = _kept(replace(chosen, parts=parts), parts != _NONE)
    return chosen


def _cells(column: RawColumn) -> Distinct:
    return Distinct.of(column.cells()).stripped()


def _key(value: str) -> str | float:
    """The result is equal for `Test` and `test`, and for `1` and `1.0`, which YAML does not tell
    apart.
    """
    number = None if value.startswith(_ZERO_PADDED) else numbers.parse(value, ".")
    # A long id would lose its last digits as a number.
    return fold(value) if number is None or abs(number) >= 1e15 else number


def _owners(cells: Distinct, values: Sequence[str]) -> Codes:
    """This returns which of `values` each row's cell is.

    One that is spelled exactly so comes first.
    """
    exact = {value: n for n, value in enumerate(values)}
    alike = {_key(value): n for n, value in enumerate(values)}
    return cells.by_row([exact.get(c, alike.get(_key(c), _NONE)) for c in cells.cells], np.intp)


def _unknown(
    field: str, column: str, values: Sequence[str], cells: Distinct, where: str = ""
) -> Iterator[Finding]:
    held = set(map(_key, cells.cells))
    for value in values:
        if _key(value) not in held:
            message = f'Column "{column}" has no value "{value}"{where}.'
            fix = suggest(value, sorted(cell[:60] for cell in cells.cells if cell))
            if value.isdecimal() and any(cell.lstrip("0") == value for cell in cells.cells):
                fix = "Write its leading zeros too, in quotation marks."
            yield error("name.value", field, message, fix)


def _only(columns: Mapping[str, RawColumn], only: Mapping[str, Sequence[str]]) -> NDArray[np.bool_]:
    faults: list[Finding] = []
    masks = []
    for name, values in only.items():
        cells = _cells(columns[name])
        faults += _unknown(f"data.only.{name}", name, values, cells)
        masks.append(_owners(cells, values) != _NONE)
    kept: NDArray[np.bool_] = np.logical_and.reduce(masks)
    if not faults and not kept.any():
        message = "No row meets all the conditions of data.only."
        faults.append(error("data.no_rows_left", "data.only", message, "Remove one of them."))
    if faults:
        raise PlanError(faults)
    return kept


def _parts(given: GivenParts, cells: Distinct, grid: Grid) -> Codes:
    column = given.column or ""
    taken = {_key(value) for values in given.stated.values() for value in values}
    by_part = {part: given.stated.get(part, () if part in taken else (part,)) for part in PARTS}
    owners = _owners(cells, [value for values in by_part.values() for value in values])
    # The extra entry receives the rows of no part.
    codes = [code for code, part in enumerate(PARTS) for _ in by_part[part]]
    parts: Codes = np.array([*codes, _NONE], dtype=np.intp)[owners]
    faults: list[Finding] = []
    for code, part in enumerate(PARTS):
        if part in given.stated:
            among = " among the rows that are used"
            faults += _unknown(f"splits.{part}", column, given.stated[part], cells, among)
        elif part != "validation" and not (parts == code).any():
            message = f'The part "{part}" is empty: no row has "{part}" in column "{column}".'
            held = listed([quoted(cell) for cell in cells.cells if cell], 10) or "nothing"
            fix = f"List that part's values under splits.{part}. The column holds {held}."
            faults.append(error("splits.empty_part", "splits.column", message, fix))
    if not faults and len(rows := np.flatnonzero(parts == _NONE)):
        stray = _in_no_part(given, cells, rows, grid.places)
        (faults if stray.severity == "error" else grid.findings).append(stray)
    if faults:
        raise PlanError(faults)
    return parts


def _in_no_part(
    given: GivenParts, cells: Distinct, rows: NDArray[np.intp], places: Places
) -> Finding:
    values = listed([quoted(cell) if cell else "an empty cell" for cell in cells.cells_at(rows)])
    message = (
        f'Column "{given.column}" has {values} on {places.several(rows)}, which no part takes.'
    )
    fix = (
        "List such a value under splits.train, splits.validation or splits.test, or name the "
        "values that are used under data.only."
    )
    if {"train", "test"} <= given.stated.keys():
        message += " Those rows are not used."
        return warning("splits.rows_in_no_part", "splits.column", message, fix)
    # A plan that relies on the usual words has not chosen to leave `val` or `dev` out.
    return error("splits.unknown_part", "splits.column", message, fix)


def _kept(chosen: ChosenRows, kept: NDArray[np.bool_]) -> ChosenRows:
    if kept.all():
        return chosen
    columns = {name: column.among(kept) for name, column in chosen.columns.items()}
    places = replace(chosen.grid.places, numbers=chosen.grid.places.numbers[kept])
    grid = replace(chosen.grid, columns=list(columns.values()), places=places)
    return ChosenRows(grid, columns, None if chosen.parts is None else chosen.parts[kept])
