"""The group and the time of each row, as indices."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from planner.core.errors import PlanError
from planner.data.reading.cell_faults import describe_pair, lookalikes
from planner.data.reading.columns import Typed
from planner.data.reading.distinct import Distinct
from planner.data.reading.grid import Places, RawColumn, quoted, refusal
from planner.data.reading.target import in_order
from planner.resampling.scheme import Group

_NUMBERED_PERIOD = re.compile(r"(\d+)[.,]([1-9]\d{0,2})")
_MOST_PERIODS = 100_000
_WEEKS = 53


def group_indices(
    group: Group, column: Typed, places: Places, *, as_written: bool
) -> NDArray[np.intp]:
    """With `as_written`, ids that look alike are taken to differ."""
    ids = Distinct.of_values(column.values).stripped()
    if len(rows := ids.rows_of([""])):
        message = f'The group column "{group.column}" is empty on {places.several(rows)}.'
        fix = "Give every row its group, or delete those rows."
        raise refusal("data.group_missing", "splits.group", message, fix)
    if group.pattern is not None:
        ids = _cut_out(group.pattern, ids, places)
    if not as_written and column.values.dtype == object and (pair := lookalikes(ids.cells)):
        message = (
            f'The group column "{group.column}" has {describe_pair(ids, pair, places)}. '
            "As two groups, they could lie on both sides of a split."
        )
        fix = "Spell them alike. If they really differ, list the column under data.categorical."
        raise refusal("data.similar_groups", "splits.group", message, fix)
    # An id that is cut out is text, even where it is all digits.
    ordered = in_order(ids.cells) if group.pattern is None else sorted(ids.cells)
    rank = {cell: position for position, cell in enumerate(ordered)}
    return ids.by_row([rank[cell] for cell in ids.cells], np.intp)


def group_names(group: Group, cells: NDArray[Any], indices: NDArray[np.intp]) -> tuple[str, ...]:
    """This returns the id that each index of `group_indices` stands for."""
    first = np.unique(indices, return_index=True)[1]
    ids = Distinct.of_values(cells[first]).stripped()
    if group.pattern is not None:
        ids = _cut_out(group.pattern, ids, Places(first))
    return tuple(map(ids.cell_at, range(len(first))))


def _cut_out(pattern: str, ids: Distinct, places: Places) -> Distinct:
    """The id is what the pattern's first bracket matches, or else the whole match."""
    field = "splits.group.pattern"
    try:
        expression = re.compile(pattern)
    except (re.error, OverflowError) as problem:
        message = f"{field} is no valid regular expression: {problem}."
        raise refusal("data.group_pattern", field, message, "Correct it.") from None
    matches = map(expression.search, ids.cells)
    cut = ids.respelled(
        [(found[min(expression.groups, 1)] or "") if found else "" for found in matches]
    )
    if len(rows := cut.rows_of([""])):
        message = (
            f"{field} finds no id in {quoted(ids.cell_at(rows[0]))} on {places.several(rows)}."
        )
        fix = "Write a pattern that matches every row, in single quotation marks."
        raise refusal("data.group_pattern", field, message, fix)
    return cut


def refuse_numbered_periods(written: RawColumn, column: Typed, places: Places) -> None:
    """As decimals, the month 2018.10 is 2018.1, and 2018.11 comes before 2018.2."""
    if column.kind != "number" or len(np.unique(column.values)) > _MOST_PERIODS:
        return
    cells = Distinct.of(written.cells()).stripped()
    present = cells.cells_at(np.flatnonzero(~np.isnan(column.values)))
    found = [match for cell in present if (match := _NUMBERED_PERIOD.fullmatch(cell))]
    # A whole number, or a zero after the mark, shows true decimals or padded periods.
    if len(found) < len(present) or len({len(match[2]) for match in found}) < 2:
        return
    parts = {int(match[2]) for match in found}
    merge = len({(match[1], match[2].rstrip("0")) for match in found}) < len(found)
    # A spreadsheet has lost the zero of 2018.10 already. Quarters of a year are true decimals.
    calendar = all(len(match[1]) == 4 for match in found) and max(parts) <= _WEEKS
    if merge or (calendar and parts != {5, 25}):
        longest = max(found, key=lambda match: len(match[2]))[0]
        message = (
            f'The time column "{written.name}" seems to number periods after the decimal mark, as '
            f"in {quoted(longest)} on {places(cells.rows_of([longest])[0])}. Read as decimals, "
            "period 10 would equal period 1, and 11 would come before 2."
        )
        fix = (
            "Write months as 2018-01, or pad the periods, as in 201801. If these are true "
            "decimals, write each with the same number of digits."
        )
        raise refusal("data.order_periods", "splits.order_by", message, fix)


def time_indices(name: str, column: Typed, places: Places) -> NDArray[np.intp]:
    field = "splits.order_by"
    if column.fault:
        raise PlanError([column.fault])
    if column.values.dtype == object:
        cells = Distinct.of_values(column.values)
        row = cells.present().argmax()
        message = (
            f'Column "{name}" must hold dates or numbers to order the rows, '
            f"but {places(row)} has {quoted(cells.cell_at(row))}."
        )
        raise refusal("data.order_type", field, message, "Write dates as 2024-01-31.")
    if len(rows := np.flatnonzero(np.isnan(column.values))):
        message = f'The time column "{name}" is empty on {places.several(rows)}.'
        fix = "Give every row its time, or delete those rows."
        raise refusal("data.time_missing", field, message, fix)
    return np.unique(column.values, return_inverse=True)[1].astype(np.intp)
