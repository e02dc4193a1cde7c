"""The group and the time of each row, as indices."""

import re

import numpy as np
from numpy.typing import NDArray

from planner.core.errors import PlanError
from planner.core.findings import error
from planner.data.reading.columns import Typed
from planner.data.reading.distinct import Distinct
from planner.data.reading.grid import Places, quoted
from planner.data.reading.target import in_order
from planner.plan.data_schema import Group


def group_indices(group: Group, column: Typed, places: Places) -> NDArray[np.intp]:
    ids = Distinct.of_values(column.values)
    ids = ids.respelled([cell.strip() for cell in ids.cells])
    if len(rows := ids.rows_of([""])):
        message = f'The group column "{group.column}" is empty on {places.several(rows)}.'
        fix = "Give every row its group, or delete those rows."
        raise PlanError([error("data.group_missing", "splits.group", message, fix)])
    if group.pattern is not None:
        ids = _cut_out(group.pattern, ids, places)
    # An id that is cut out is text, even where it is all digits.
    ordered = in_order(ids.cells) if group.pattern is None else sorted(ids.cells)
    rank = {cell: position for position, cell in enumerate(ordered)}
    return np.array([rank[cell] for cell in ids.cells], dtype=np.intp)[ids.codes]


def _cut_out(pattern: str, ids: Distinct, places: Places) -> Distinct:
    """The id is what the pattern's first bracket matches, or else the whole match."""
    field = "splits.group.pattern"
    try:
        expression = re.compile(pattern)
    except (re.error, OverflowError) as problem:
        message = f"{field} is no valid regular expression: {problem}."
        raise PlanError([error("data.group_pattern", field, message, "Correct it.")]) from None
    matches = map(expression.search, ids.cells)
    cut = ids.respelled(
        [(found[min(expression.groups, 1)] or "") if found else "" for found in matches]
    )
    if len(rows := cut.rows_of([""])):
        message = (
            f"{field} finds no id in {quoted(ids.cell_at(rows[0]))} on {places.several(rows)}."
        )
        fix = "Write a pattern that matches every row, in single quotation marks."
        raise PlanError([error("data.group_pattern", field, message, fix)])
    return cut


def time_indices(name: str, column: Typed, places: Places) -> NDArray[np.intp]:
    field = "splits.order_by"
    if column.fault:
        raise PlanError([column.fault])
    if column.values.dtype == object:
        cells = Distinct.of_values(column.values)
        row = next(iter(cells.rows_of(filter(None, cells.cells))), 0)
        message = (
            f'Column "{name}" must hold dates or numbers to order the rows, '
            f"but {places(row)} has {quoted(cells.cell_at(row))}."
        )
        raise PlanError([error("data.order_type", field, message, "Write dates as 2024-01-31.")])
    if len(rows := np.flatnonzero(np.isnan(column.values))):
        message = f'The time column "{name}" is empty on {places.several(rows)}.'
        fix = "Give every row its time, or delete those rows."
        raise PlanError([error("data.time_missing", field, message, fix)])
    return np.unique(column.values, return_inverse=True)[1].astype(np.intp)
