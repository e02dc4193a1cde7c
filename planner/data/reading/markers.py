"""Markers of a missing value that may be real values, as `NA` is among regions."""

import re
from collections.abc import Mapping, Sequence

from planner.core.findings import Finding, warning
from planner.core.words import counted
from planner.data.reading.columns import Typed
from planner.data.reading.distinct import Distinct
from planner.data.reading.grid import RawColumn, as_yaml, quoted
from planner.plan.data_schema import Markers

_WORD = re.compile(r"na|nd|none|nil|null", re.I)


def _real_value(column: RawColumn, markers: Sequence[str]) -> tuple[str, int] | None:
    """This returns a marker, with its count, that is about as common as the other values or spelled
    alike.
    """
    words = [m for m in markers if _WORD.fullmatch(m) and m in (column.packed or "")]
    if not words:
        return None
    cells = Distinct.of(column.cells()).stripped()
    counts = dict(zip(cells.cells, cells.counts().tolist(), strict=True))
    others = {cell: n for cell, n in counts.items() if cell and cell not in markers}
    for word in words:
        if others and (count := counts.get(word, 0)):
            alike = word.isupper() and all(c.isupper() and 2 <= len(c) <= 5 for c in others)
            if alike or (count > 1 and 2 * count * len(others) >= sum(others.values())):
                return word, count
    return None


def _real_values(
    columns: Mapping[str, RawColumn], typed: Mapping[str, Typed], markers: Sequence[str]
) -> dict[str, tuple[str, int]]:
    worded = [n for n in columns if typed[n].kind == "category" and not typed[n].likely_missing]
    return {name: found for name in worded if (found := _real_value(columns[name], markers))}


def narrowed(
    columns: Mapping[str, RawColumn], typed: Mapping[str, Typed], markers: tuple[str, ...]
) -> Markers:
    """This returns the markers by column, where counting them everywhere would swallow a value."""
    if not (real := _real_values(columns, typed, markers)):
        return markers
    # A number stands for every spelling of itself, so it is kept for each column of numbers.
    coded = [marker for marker in markers if any(map(str.isdigit, marker))]
    found = {}
    for name, column in columns.items():
        cells = {cell.strip() for cell in set(column.cells())} if column.packed else set()
        if name in real:
            cells.discard(real[name][0])
        if typed[name].kind == "number":
            cells.update(coded)
        if held := tuple(marker for marker in markers if marker in cells):
            found[name] = held
    return found


def lost_values(
    columns: Mapping[str, RawColumn], typed: Mapping[str, Typed], markers: tuple[str, ...]
) -> dict[str, Finding]:
    """This warns of each column in which a marker that counts everywhere seems to be a value."""
    if not (real := _real_values(columns, typed, markers)):
        return {}
    elsewhere = narrowed(columns, typed, markers)
    fix = f"If it is a value there, give the markers by column: data.missing: {as_yaml(elsewhere)}"
    return {
        name: warning(
            "data.marker_is_value",
            "data.missing",
            f'{quoted(word)} counts as missing in {counted(count, "row")} of column "{name}", '
            "where it looks like a value.",
            fix,
        )
        for name, (word, count) in real.items()
    }
