"""Giving each column of a file one name, spelled as the plan spells it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from planner.core.findings import Finding, closest, error, suggest
from planner.data.reading.grid import RawColumn
from planner.data.reading.header import fold, tidy
from planner.data.reading.numbers import looks_numeric


@dataclass(frozen=True)
class Named:
    columns: dict[str, RawColumn]
    unnamed: tuple[str, ...]
    """These are columns that the header gives no name, called `column_N`."""
    repeats: dict[str, str]
    """These are later columns of a repeated name, called `name_2` and so on, with the name
    repeated.
    """


def name_columns(columns: Sequence[RawColumn], wanted: Iterable[str]) -> Named:
    """This gives every column one name of its own, spelled as in `wanted` where that has it."""
    written = [tidy(column.name) for column in columns]
    alike: dict[str, set[str]] = {}
    for name in written:
        alike.setdefault(fold(name), set()).add(name)
    spelling: dict[str, str] = {}
    for name in wanted:
        matches = alike.get(fold(name), set())
        if len(matches) == 1:
            spelling.setdefault(next(iter(matches)), name)
    named: dict[str, RawColumn] = {}
    unnamed, repeats = [], {}
    taken = {spelling.get(name, name) for name in written}
    for position, (column, header) in enumerate(zip(columns, written, strict=True), 1):
        name = base = spelling.get(header, header) if header else f"column_{position}"
        copy = 1
        while name in named or (name in taken and (copy > 1 or not header)):
            copy += 1
            name = f"{base}_{copy}"
        if not header:
            unnamed.append(name)
        elif copy > 1:
            repeats[name] = base
        named[name] = replace(column, name=name)
    return Named(named, tuple(unnamed), repeats)


def unknown_column(field: str, name: str, known: Sequence[str]) -> Finding:
    fix = suggest(name, [column[:60] for column in known])
    if "*" in name:
        fix = suggest("", [column[:60] for column in known])
        return error("name.column", field, f'No column of the data matches "{name}".', fix)
    if field == "data.target" and closest(name, known) is None:
        sure = any(map(looks_numeric, known))
        opening = "The first row looks like data. " if sure else ""
        fix += f" {opening}If the file has no header, name its columns under data.columns."
    return error("name.column", field, f'The data has no column "{name}".', fix)
