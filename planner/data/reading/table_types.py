"""Typing all columns of a table under one decimal mark and one order of dates."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from planner.core.findings import note
from planner.core.words import quoted_list
from planner.data.reading import numbers
from planner.data.reading.cell_faults import looks_missing
from planner.data.reading.codes import list_of_choices
from planner.data.reading.columns import Typed, Typist
from planner.data.reading.distinct import Distinct
from planner.data.reading.grid import END, Grid, RawColumn
from planner.data.reading.markers import lost_values
from planner.plan.data_schema import Markers, Read, markers_of

_BRACKETED = re.compile(r"(?<![^\r]) *\( *([\d.,][^\r()]{0,30}?) *\) *(?=\r)")
_FEW_LEVELS = 12


def type_columns(
    grid: Grid,
    columns: Mapping[str, RawColumn],
    read: Read,
    missing: Markers,
    *,
    measured: Sequence[str],
    target: str | None = None,
) -> dict[str, Typed]:
    """This types every column, and adds what that settles to the grid's `reading` and `findings`.

    The `measured` columns come first, so that no other decides their decimal mark or date order.
    A cell in a row that has no `target` keeps no such column from being typed.
    """
    markers = partial(markers_of, missing)
    columns = {**columns, **_signed(grid, columns, measured, read, missing)}
    choices = {n: cell for n in measured if (cell := list_of_choices(columns[n], markers(n)))}
    quantities = set(measured)
    others = [name for name in columns if name not in quantities]
    decimal = read.decimal or numbers.proven_mark(
        columns[name] for name in measured if name not in choices
    )
    separator = grid.reading.get("separator")
    if decimal is None:
        hinted = numbers.proven_mark(columns[name] for name in others)
        # Between commas, the "1,5" of a column that is no quantity is more likely a list.
        decimal = None if hinted == separator else hinted
    typist = Typist(
        grid.places, markers, decimal, read.date_order, separator, isinstance(missing, dict)
    )
    typed = {name: typist.type(columns[name]) for name in measured}
    typed |= {name: typist.type(columns[name], ids=True) for name in others}
    for name, example in choices.items():
        asked = typist.as_choices(columns[name], example)
        if read.decimal is None or typed[name].fault:
            typed[name] = asked
        elif asked.fault:
            fix = "It is read as numbers. For choices, list the column under data.categorical."
            doubt = replace(asked.fault, severity="warning", fix=fix)
            typed[name] = replace(typed[name], advice=doubt)
    faulty = [name for name in measured if typed[name].fault and name not in (target, *choices)]
    if faulty and target in typed:
        kept = Distinct.of_values(typed[target].values).stripped().present()
        drops_some_rows = kept.any() and not kept.all()
        for name in faulty:
            if drops_some_rows and not columns[name].unusable:
                columns[name] = columns[name].only(kept)
                typed[name] = typist.type(columns[name])
    for name, column in typed.items():
        # A later column may have proved the order.
        if typist.date_order and column.fault and column.fault.field == "data.read.date_order":
            typed[name] = typist.type(columns[name])
    if grid.reading["format"] not in ("builtin", "generated") and not typist.decimal_in_doubt:
        grid.reading["decimal"] = decimal or "."
    if typist.date_order:
        grid.reading["date_order"] = typist.date_order
    if decimal == "," and read.decimal is None:
        message = "Numbers are read with a decimal comma, so 1,5 is 1.5 and 1.500 is 1500."
        fix = "data.read.decimal decides this."
        grid.findings.append(note("data.decimal_comma", "data.read.decimal", message, fix))
    if not isinstance(missing, dict):
        for name, advice in lost_values(columns, typed, missing).items():
            typed[name] = replace(typed[name], lost_value=advice)
    return {name: typed[name] for name in columns}


def _signed(
    grid: Grid,
    columns: Mapping[str, RawColumn],
    measured: Sequence[str],
    read: Read,
    missing: Markers,
) -> dict[str, RawColumn]:
    """This returns the columns whose brackets stand for minus signs."""
    if read.bracket_negatives is False:
        return {}
    signed = {
        name: column
        for name in measured
        if (column := with_minus_signs(columns[name], markers_of(missing, name), read))
    }
    if signed:
        field, names = "data.read.bracket_negatives", quoted_list(signed)
        message = f"In {names}, a number in brackets is read as negative, so (1.25) is -1.25."
        grid.findings.append(
            note("data.bracket_negatives", field, message, f"{field} decides this.")
        )
        grid.reading["bracket_negatives"] = True
    return signed


def with_minus_signs(column: RawColumn, blanks: tuple[str, ...], read: Read) -> RawColumn | None:
    """This returns the column with signs for its brackets, where it then holds numbers."""
    if not column.packed or "(" not in column.packed or not _BRACKETED.search(column.packed):
        return None
    written = {cell.strip() for cell in column.cells()} - {"", *blanks}
    cells = [cell for cell in written if not looks_missing(cell)]
    inner = [found[1] for cell in cells if (found := _BRACKETED.match(cell + END))]
    plain = [cell for cell in cells if not cell.startswith("(")]
    numeric = sum(map(numbers.looks_numeric, inner + plain))
    # A few other words are then named as such.
    if not inner or 2 * numeric <= len(cells):
        return None
    # Beside minus signs brackets mean something else, and (1), (2), (3) are labels.
    labels = not plain and len(inner) <= _FEW_LEVELS and all(map(str.isdigit, inner))
    if not read.bracket_negatives and (labels or any(cell[0] in "-−–" for cell in plain)):
        return None
    signed = _BRACKETED.sub(lambda m: m[0] if m[0].strip() in blanks else f"-{m[1]}", column.packed)
    return replace(column, packed=signed)
