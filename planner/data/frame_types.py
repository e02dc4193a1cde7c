"""This module settles each column's pandas type, from the plan and the locked values alone."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from planner.core.descriptions import ColumnKind
from planner.core.findings import Finding, error
from planner.core.frame_types import FrameType, FrameTypes
from planner.data.dataset import Dataset
from planner.data.reading.columns import Typed
from planner.data.reading.distinct import Distinct
from planner.data.reading.grid import Places, quoted, spell
from planner.plan.column_types import (
    DATES,
    NUMBERS,
    STRINGS,
    TRUTH_VALUES,
    levels_of,
    types_by_column,
)
from planner.plan.data_schema import Data

_TRUTH = {"false": False, "true": True, "0": False, "1": True}
_LARGEST_EXACT = 2**53


def frame_types(dataset: Dataset, data: Data) -> FrameTypes:
    stated = types_by_column(data.types, dataset.features)
    columns, orders = {}, dataset.reading.get("ordered", {})
    for name in dataset.features:
        values, kind = dataset.table[name].to_numpy(), dataset.kinds[name]
        if kind == "file":
            continue
        if name in stated:
            columns[name] = _stated_type(stated[name], values)
        elif (order := orders.get(name)) and set(_cells(values)) <= set(order):
            columns[name] = _stated_type({"ordered": order}, values)
        else:
            columns[name] = usual_type(kind, values, is_category=name in data.categorical)
    if not isinstance(data.target, str) or data.target not in stated or data.kind.is_wide:
        return FrameTypes(columns)
    return FrameTypes(columns, (data.target, _target_type(stated[data.target], dataset.classes)))


def usual_type(kind: ColumnKind, values: NDArray[Any], *, is_category: bool = False) -> FrameType:
    """A column has this type unless the plan states another."""
    if kind == "date":
        return {"dtype": "datetime64[us]"}
    if kind == "number":
        whole = (values == np.floor(values)) & (np.abs(values) < _LARGEST_EXACT)
        return {"dtype": "int64" if whole.all() else "float64"}
    if kind != "category":
        return {"dtype": "str"}
    cells = _cells(values)
    if cells and set(cells) <= {"true", "false"} and not is_category:
        return {"dtype": "boolean" if pd.isna(values).any() else "bool"}
    levels = _sorted_levels(cells)
    if is_category or not all(isinstance(level, str) for level in levels):
        return {"dtype": "category", "levels": levels}
    if 2 * len(levels) > len(values):
        return {"dtype": "str"}  # These are names or short texts.
    return {"dtype": "category", "levels": levels, "guessed": True}


def _stated_type(stated: Any, values: NDArray[Any]) -> FrameType:
    if (levels := levels_of(stated)) is not None:
        return {"dtype": "category", "levels": levels, "ordered": isinstance(stated, dict)}
    if stated == "category":
        return {"dtype": "category", "levels": _sorted_levels(_cells(values))}
    return {"dtype": stated}


def _target_type(stated: Any, classes: tuple[str, ...]) -> FrameType:
    if not classes:
        return {"dtype": stated}
    labels: list[Any] = list(classes)
    if stated in TRUTH_VALUES:
        labels = [_TRUTH.get(label) for label in classes]
    elif NUMBERS.fullmatch(stated):
        labels = [_number(label) for label in classes]
    if None in labels:
        return {"dtype": "str", "levels": list(classes)}  # `data.relabel` has renamed them.
    return {"dtype": stated, "levels": labels}


def _cells(values: NDArray[Any]) -> list[str]:
    return [cell for cell in Distinct.of_values(values).cells if cell]


def _number(cell: str) -> int | float | None:
    """The code 3 is a number, and the code 003 is not."""
    try:
        number = float(cell)
    except ValueError:
        return None
    if spell(number) != cell or not np.isfinite(number):
        return None
    return int(number) if number.is_integer() else number


def _sorted_levels(cells: list[str]) -> list[Any]:
    numbers = [number for number in map(_number, cells) if number is not None]
    return sorted(numbers) if len(numbers) == len(cells) else sorted(cells)


def type_errors(
    stated: Mapping[str, Any], typed: Mapping[str, Typed], places: Places, target: object
) -> Iterator[Finding]:
    """A cell that its stated type cannot hold would otherwise reach a model as another value."""
    for name, wanted in stated.items():
        if name not in typed or typed[name].fault:
            continue
        field = f"data.types.{name}"
        if name == target and (not isinstance(wanted, str) or wanted == "category"):
            message = f'The target "{name}" takes the type of its labels, such as str or int64.'
            yield error("data.column_type", field, message, "Give that type.")
        elif len(rows := _misfits(wanted, typed[name], is_target=name == target)):
            cell = Distinct.of_values(typed[name].values).cell_at(rows[0])
            message = (
                f'Column "{name}" has {quoted(cell) if cell else "an empty cell"} on '
                f"{places.several(rows)}, which its type under data.types cannot hold."
            )
            yield error("data.column_type", field, message, "Correct the cell, or the type.")


def _misfits(wanted: Any, column: Typed, *, is_target: bool) -> NDArray[np.intp]:
    if wanted in (*STRINGS, "category"):
        return np.empty(0, np.intp)
    missing = pd.isna(column.values)
    levels = levels_of(wanted)
    if levels is not None or wanted in TRUTH_VALUES:
        allowed = {"", *(_TRUTH if levels is None else map(spell, levels))}
        cells = Distinct.of_values(column.values)
        wrong = cells.by_row([cell not in allowed for cell in cells.cells], bool)
        return np.flatnonzero(wrong | (missing & (wanted == "bool") & (not is_target)))
    if DATES.fullmatch(wanted):
        return np.flatnonzero(~missing & (column.kind != "date"))
    if column.kind == "date":
        return np.flatnonzero(~missing)
    values = pd.to_numeric(pd.Series(column.values), errors="coerce").to_numpy(float)
    wrong = np.isnan(values)
    if "int" in wanted.lower():
        limits = np.iinfo(wanted.lower())
        wrong |= (values != np.floor(values)) | (values < limits.min) | (values > limits.max)
    # The types that begin with a capital letter allow missing values, and so do floats.
    may_be_missing = is_target or not wanted.startswith(("int", "uint"))
    return np.flatnonzero(wrong & ~(missing & may_be_missing))
