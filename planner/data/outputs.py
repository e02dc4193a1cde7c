"""A file of one system's outputs is read, and joined to the items."""

import codecs
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from planner.core.digests import digest
from planner.core.errors import PlanError
from planner.core.files import on_disk
from planner.core.findings import error, suggest
from planner.core.items import Items, Outputs, as_json, id_of
from planner.core.words import counted
from planner.data.items import some_ids
from planner.data.reading.files import read_grid
from planner.data.reading.grid import Request
from planner.data.reading.naming import name_columns
from planner.data.reading.presence import check_file
from planner.plan.data_schema import Read
from planner.plan.model_schema import Model

OUTPUT = "output"
"""A table holds the outputs in this column, unless the plan names another."""

_TABLES = (
    *(".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".gz", ".zip", ".parquet"),
    *(".xlsx", ".xlsm", ".xls", ".ods"),
)
"""Any other file has a line for each item, since those of toolkits end in .hyp, .out or .en."""


class OutputsError(PlanError):
    """A file of outputs cannot be read, or does not fit the items."""

    def __init__(self, field: str, message: str, fix: str) -> None:
        super().__init__([error("model.outputs", field, message, fix)])

    def __reduce__(self) -> tuple[Any, ...]:
        return PlanError, (self.findings,)


def is_table(path: Path) -> bool:
    return path.suffix.lower() in _TABLES


def supplied_outputs(model: Model, field: str, items: Items, folder: Path) -> Outputs | None:
    """This returns the outputs that exist before the lock, in a file or a column of the items."""
    if model.outputs:
        path = on_disk(folder, model.outputs)
        return read_outputs(path, model.outputs, model, f"{field}.outputs", items)
    if model.column and not model.external:
        return {row: [cell] for row, cell in enumerate(items.cells[model.column])}
    return None


def outputs_digest(outputs: Outputs) -> str:
    """It stays the same when the file is sorted, or saved with other line ends or columns."""
    return digest(as_json([outputs[row] for row in sorted(outputs)]).encode())


def read_outputs(
    path: Path,
    shown: str,
    model: Model,
    field: str,
    items: Items,
    rows: Iterable[int] | None = None,
) -> Outputs:
    """Messages call the file `shown`. It must hold the items in `rows`, or else all."""
    needed = list(range(len(items.ids)) if rows is None else rows)
    try:
        check_file(path, shown)
    except PlanError as problem:
        fix, message = problem.findings[0].fix, f"There is no file of outputs at {shown}."
        raise OutputsError(field, message, fix) from None
    if is_table(path):
        by_id = _from_table(path, shown, model.column or OUTPUT, field, items)
    else:
        by_id = _from_lines(path, shown, field, items)
    _refuse_other_ids(by_id, shown, field, items, needed)
    outputs = {row: by_id[items.ids[row]] for row in needed}
    _refuse_uneven(outputs, shown, field, items, model.samples)
    return outputs


def _from_lines(path: Path, shown: str, field: str, items: Items) -> dict[str, list[Any]]:
    lines = _lines(path, shown, field)
    # The file may follow all the items, or only those that the plan uses.
    for ids in (items.ids_in_file, items.ids):
        surplus_is_blank = len(lines) > len(ids) and not "".join(lines[len(ids) :]).strip()
        if len(lines) == len(ids) or (surplus_is_blank and lines[len(ids) - 1].strip()):
            used = set(items.ids)
            return {each: [line] for each, line in zip(ids, lines, strict=False) if each in used}
    message = f"{shown} has {counted(len(lines), 'line')}, but there are {len(items.ids):,} items."
    fix = (
        "Give each item one line, in the order of the items, and an empty line for no output. "
        f"If an output has several lines, save JSON Lines with {items.id_column or 'id'} and "
        f"{OUTPUT}."
    )
    raise OutputsError(field, message, fix)


def _lines(path: Path, shown: str, field: str) -> list[str]:
    content = path.read_bytes()
    try:
        text = content.decode(_encoding(content))
    except UnicodeDecodeError as problem:
        line = content.count(b"\n", 0, problem.start) + 1
        message = f"{shown} is not UTF-8 text: see line {line}."
        raise OutputsError(field, message, "Save it as UTF-8.") from None
    # `splitlines` would also cut at the separators of Unicode, which an output may hold.
    lines = text.replace("\r\n", "\n").split("\n") if "\n" in text else text.split("\r")
    return lines if lines[-1] else lines[:-1]


def _encoding(start: bytes) -> str:
    """Windows PowerShell saves what a program prints as UTF-16."""
    is_wide = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return "utf-16" if is_wide else "utf-8-sig"


def _from_table(
    path: Path, shown: str, column: str, field: str, items: Items
) -> dict[str, list[Any]]:
    if items.id_column is None:
        message = f"{shown} is joined to the items by their ids, but data.id is missing."
        raise OutputsError(field, message, "Name the column of ids under data.id.")
    wanted = (items.id_column, column)
    with path.open("rb") as file:
        read = Read(encoding="utf-16") if _encoding(file.read(2)) == "utf-16" else Read()
    try:
        grid = read_grid(path, Request(read, wanted, keeps_values=True))
    except PlanError as problem:
        message = f"{shown} cannot be read as outputs. {problem.findings[0].message}"
        fix = (
            f"Save it in UTF-8, with one row or JSON record for each output, and the columns "
            f"{items.id_column} and {column}."
        )
        raise OutputsError(field, message, fix) from None
    named = name_columns(grid.columns, wanted)
    for name in wanted:
        if name not in named.columns:
            fix = suggest(name, [each[:60] for each in named.columns])
            if name == column:
                fix += f" Name the one with the outputs under {field.rpartition('.')[0]}.column."
            raise OutputsError(field, f'{shown} has no column "{name}".', fix.strip())
        if name in named.repeats.values() or named.columns[name].unusable:
            message = f'{shown} has no single column "{name}" that can be read.'
            raise OutputsError(field, message, "Keep one, or save the outputs as JSON Lines.")
    by_id: dict[str, list[Any]] = {}
    ids, outputs = (named.columns[name].as_values() for name in wanted)
    for row, (cell, output) in enumerate(zip(ids, outputs, strict=True)):
        if not id_of(cell):
            message = f"{shown} has no {items.id_column} on {grid.places(row)}."
            raise OutputsError(field, message, "Give every output the id of its item.")
        by_id.setdefault(id_of(cell), []).append(output)
    return by_id


def _refuse_other_ids(
    by_id: dict[str, list[Any]], shown: str, field: str, items: Items, needed: list[int]
) -> None:
    known, faults = set(items.ids_in_file), []
    if missing := [items.ids[row] for row in needed if items.ids[row] not in by_id]:
        faults.append(f"has no output for {counted(len(missing), 'item')}: {some_ids(missing)}")
    if unknown := [each for each in by_id if each not in known]:
        faults.append(f"has {counted(len(unknown), 'id')} that no item has: {some_ids(unknown)}")
    if faults:
        fix = "Spell the ids as the items do, and remove the outputs for other items."
        if not unknown:
            fix = "Add them. Where the system gave no answer, leave the output empty or null."
        raise OutputsError(field, f"{shown} {'. It also '.join(faults)}.", fix)


def _refuse_uneven(
    outputs: Outputs, shown: str, field: str, items: Items, samples: int | None
) -> None:
    """Several outputs for every item are samples. For only some, they are a slip."""
    usual = samples or Counter(map(len, outputs.values())).most_common(1)[0][0]
    odd = [items.ids[row] for row, given in outputs.items() if len(given) != usual]
    if not odd:
        return
    message = f"{shown} has another number of outputs than {usual} for {some_ids(odd)}."
    if usual == 1:
        message = f"{shown} repeats {counted(len(odd), 'id')}: {some_ids(odd)}."
    fix = "Keep one output for each item, or the same number of samples for every item."
    raise OutputsError(field, message, fix)
