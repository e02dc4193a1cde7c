"""A file of rows to predict, typed as the model's training rows were."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from planner.core.descriptions import ColumnKind
from planner.core.errors import InputError, PlanError
from planner.core.findings import closest
from planner.core.words import counted, listed, quoted_list
from planner.data.named_files import find_files
from planner.data.reading import numbers, spellings
from planner.data.reading.columns import Typed
from planner.data.reading.distinct import Distinct
from planner.data.reading.files import read_grid
from planner.data.reading.folders import file_grid, files_under, of_the_usual_kind
from planner.data.reading.grid import Grid, Places, RawColumn, Request, quoted
from planner.data.reading.naming import name_columns
from planner.data.reading.presence import check_file
from planner.data.reading.table_types import type_columns
from planner.plan.data_schema import Data, Read

_EMPTY: dict[ColumnKind, Any] = {"number": np.nan, "date": np.datetime64("NaT", "us")}


@dataclass(frozen=True)
class Training:
    """This is what is known of the rows that the model learnt from."""

    data: Data
    reading: Mapping[str, Any]
    kinds: Mapping[str, ColumnKind]
    categories: Mapping[str, Sequence[str]]


@dataclass(frozen=True, eq=False)
class NewRows:
    features: pd.DataFrame
    cells: dict[str, list[str]]
    """This holds every column of the file, as written."""
    notes: tuple[str, ...]
    places: Places


def read_new_rows(path: Path, training: Training, read: Read) -> NewRows:
    kinds = training.kinds
    if is_folder := path.is_dir() and list(kinds.values()) == ["file"]:
        if not (names := of_the_usual_kind(files_under(path, str(path)))):
            raise InputError(f"The folder {path} holds no files.")
        grid = file_grid(dict.fromkeys(kinds, names))
        columns = {column.name: column for column in grid.columns}
    else:
        check_file(path, str(path))
        grid, columns = _with_features(path, training, read)
    typed = _typed(grid, columns, training, read)
    table, notes = {}, list[str]()
    for name, kind in kinds.items():
        cells = _written(columns[name], typed[name])
        if kind in _EMPTY:
            values = _quantities(name, kind, typed[name], cells, grid)
        elif kind == "file":
            beside = path if is_folder else path.parent
            files = find_files(name, columns[name].cells(), beside, grid.places, portable=False)
            values = np.array([file.path for file in files], dtype=object)
        elif kind == "text":
            values = cells.as_objects()
        else:
            known = training.categories.get(name, ())
            levels = _levels(typed[name], cells, set(known))
            notes += _unseen(name, levels, known, grid) if known else ()
            values = levels.as_objects()
        table[name] = pd.Series(values, dtype=values.dtype)
    written = {name: list(column.cells()) for name, column in columns.items()}
    for name in (name for name, own in written.items() if not own):
        written[name] = [""] * len(grid.places)
        notes.append(f'Column "{name}" holds {columns[name].unusable}, and is written out empty.')
    return NewRows(pd.DataFrame(table), written, tuple(notes), grid.places)


def _with_features(path: Path, training: Training, read: Read) -> tuple[Grid, dict[str, RawColumn]]:
    """A header is looked for first. Only then is the file taken to be laid out as in training."""
    wanted, data = tuple(training.kinds), training.data
    requests = [Request(read, wanted)]
    if data.read.quoting and not read.quoting:
        requests.append(Request(read.model_copy(update={"quoting": data.read.quoting}), wanted))
    if data.read.heading_row and not read.heading_row:
        headed = requests[-1].read.model_copy(update={"heading_row": data.read.heading_row})
        requests.append(Request(headed, wanted))
    if data.columns:
        unlabelled = tuple(name for name in data.columns if name not in data.target_names)
        requests += [Request(requests[-1].read, wanted, n) for n in (data.columns, unlabelled)]
    problems: list[InputError] = []
    for request in requests:
        try:
            grid = read_grid(path, request)
        except PlanError as problem:
            problems.append(problem)
            continue
        named = name_columns(grid.columns, wanted)
        if twice := [name for name in wanted if name in named.repeats.values()]:
            raise InputError(f'{path} has more than one column "{twice[0]}".\nKeep one of them.')
        if not (lacking := [name for name in wanted if name not in named.columns]):
            return grid, named.columns
        problems.append(_lacking(path, lacking, [n for n in named.columns if n not in wanted]))
        if len(lacking) < len(wanted) and not data.read.heading_row:
            break  # it has a header
    raise problems[0]


def _lacking(path: Path, lacking: Sequence[str], others: Sequence[str]) -> InputError:
    names = quoted_list(lacking, 10)
    near = closest(lacking[0], others)
    fix = f'If "{near}" is meant, rename it.' if near else "Add to the file what is missing."
    return InputError(
        f"{path} lacks {counted(len(lacking), 'column')} that the model needs: {names}.\n"
        f"{fix} The model card lists every column."
    )


def _typed(
    grid: Grid, columns: Mapping[str, RawColumn], training: Training, read: Read
) -> dict[str, Typed]:
    """What a few rows cannot settle, such as the order of day and month, is as in training."""
    own = {name: columns[name] for name in training.kinds}
    measured = [name for name, kind in training.kinds.items() if kind in _EMPTY]
    typed = type_columns(grid, own, read, training.data.missing, measured=measured)
    doubts = {f.field.removeprefix("data.read.") for n in measured if (f := typed[n].fault)}
    keys = doubts & {"decimal", "date_order"} & training.reading.keys()
    if settled := {key: training.reading[key] for key in keys if getattr(read, key) is None}:
        return _typed(grid, columns, training, read.model_copy(update=settled))
    return typed


def _written(column: RawColumn, typed: Typed) -> Distinct:
    absent = pd.isna(typed.values).tolist()
    return Distinct.of("" if gone else c for c, gone in zip(column.cells(), absent, strict=True))


def _quantities(name: str, kind: ColumnKind, typed: Typed, cells: Distinct, grid: Grid) -> Any:
    if not cells.present().any():
        return np.full(len(cells.codes), _EMPTY[kind])
    if typed.kind == kind and not typed.fault:
        return typed.values
    odd = [c for c in cells.cells if c and kind == "number" and numbers.parse(c, ".") is None]
    row = cells.rows_of(odd)[0] if odd else cells.present().argmax()
    found = f"It has {quoted(cells.cell_at(row))} on {grid.places(row)}."
    raise InputError(
        f'The model takes the column "{name}" as {kind}s. '
        f"{typed.fault.message if typed.fault else found}\n"
        f"Write each cell as a {kind}, as in the training data, or leave it empty."
    )


def _levels(typed: Typed, cells: Distinct, known: set[str]) -> Distinct:
    """A column of few rows may pass for numbers, and so lose the spelling that training had."""
    written, read = cells.stripped(), Distinct.of_values(typed.values).stripped()
    pairs = zip(written.as_objects().tolist(), read.as_objects().tolist(), strict=True)
    levels = Distinct.of_values(np.array([a if a in known else b for a, b in pairs], dtype=object))
    # Another file may spell the ward 01 as 1. Where training had both, the file's spelling stays.
    as_trained: dict[str, str] = {}
    for alike in spellings.alike(dict.fromkeys([*known, *levels.cells]), spellings.plain_code):
        trained = [cell for cell in alike if cell in known]
        if len(trained) == 1:
            as_trained |= dict.fromkeys(alike, trained[0])
    return levels.respelled([as_trained.get(cell, cell) for cell in levels.cells])


def _unseen(name: str, levels: Distinct, known: Sequence[str], grid: Grid) -> Iterator[str]:
    present = [cell for cell in levels.cells if cell]
    if not (unseen := [cell for cell in present if cell not in known]):
        return
    rows, shown = levels.rows_of(unseen), listed([quoted(cell) for cell in unseen], 3)
    numeric = [{numbers.parse(cell, ".") is None for cell in each} for each in (present, known)]
    if numeric[0].isdisjoint(numeric[1]):
        raise InputError(
            f'The column "{name}" has {shown} on {grid.places.several(rows)}, but in training it '
            f"had {listed([quoted(cell) for cell in known])}.\nWrite it as it was in training."
        )
    yield f'Training never saw {shown} in "{name}" ({grid.places.several(rows)}).'
