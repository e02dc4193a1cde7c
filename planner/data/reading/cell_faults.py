"""What to tell the user about cells that cannot be typed without a decision."""

import re
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from planner.core.descriptions import ColumnKind
from planner.core.findings import Finding, error, note, setting, warning
from planner.core.words import plain_label
from planner.data.reading import dates, numbers
from planner.data.reading.distinct import Distinct
from planner.data.reading.grid import Places, RawColumn, as_yaml, quoted

SPREADSHEET_ERROR = re.compile(
    r"#[A-Z][A-Z/0_]*[!?]|#[A-Z]/[A-Z]|#(?:N[ADV]|DIV/0|BRAK|YOK|ERROR|GETTING_DATA)|Err:\d+"
)
"""This is what a failed formula shows, in several languages.

A hashtag or a colour does not match.
"""
UNCALCULATED = "=FORMULA"
"""This stands for a formula that was saved without its result. It is no sign of a missing value."""

_MARKER = re.compile(
    r"n\.?/?a\.?|nan|nat|null|none|nil|missing|unknown|<na>|\\n|n\.?d\.?|[-–—?.*]{1,3}"
    rf"|[-+]?inf(inity)?|{SPREADSHEET_ERROR.pattern}",
    re.I,
)
_AS_CATEGORY = "If its values are categories, list the column under data.categorical."


def looks_missing(cell: str) -> bool:
    return _MARKER.fullmatch(cell) is not None


def _is_bracketed(cell: str) -> bool:
    return cell[0] + cell[-1] == "()" and numbers.looks_numeric(cell[1:-1])


def _where(cells: Distinct, cell: str, places: Places) -> str:
    return f"{quoted(cell)} on {places(cells.rows_of([cell])[0])}"


def strays(
    name: str,
    kind: ColumnKind,
    words: list[str],
    rows: NDArray[np.intp],
    places: Places,
    *,
    by_column: bool,
) -> Finding:
    """`by_column` says how the plan gives its markers of missing values."""
    more = f", and {len(rows) - 1:,} more cells are no {kind}s either" if len(rows) > 1 else ""
    message = f'Column "{name}" holds {kind}s, but {places(rows[0])} has {quoted(words[0])}{more}.'
    field = key = "data.missing"
    offered = [word for word in words if not _is_bracketed(word)][:5]
    listed = as_yaml({name: offered} if by_column else offered)
    fix = f"If that means a missing value, add it to data.missing: {listed}. Else correct it."
    if kind == "number" and _is_bracketed(words[0]):
        field = key = "data.read.bracket_negatives"
        fix = (
            "Brackets often mark a negative number. Write it with a minus sign, or set "
            f"{field}: true."
        )
    elif kind == "number" and (numbers.looks_numeric(words[0]) and re.search("[.,]", words[0])):
        field = key = "data.read.decimal"
        fix = f'Write every number with one decimal mark, and set {field} to "." or ",".'
    elif kind == "date" and dates.looks_like_date(words[0]):
        field = key = "data.read.date_order"
        fix = f"Write every date in one order, and set {field} to day_first or month_first."
    elif rows[0] == 0 and len(rows) == 1 and not looks_missing(words[0]):
        key = "data.read.extra_header_rows"
        fix += f" If that row holds units or a second header, set {key}: 1."
    if kind == "date":
        return error("data.not_a_date", field, message, setting(key, fix))
    return error("data.not_a_number", field, message, setting(key, f"{fix} {_AS_CATEGORY}"))


def unit(name: str, cells: Distinct, cell: str, places: Places) -> Finding:
    message = f'Column "{name}" holds numbers with a unit, such as {_where(cells, cell, places)}.'
    fix = (
        "In the file, leave only the number in each cell, with one unit for all rows. "
        f"{_AS_CATEGORY} If no model needs it, list it under data.exclude."
    )
    return error("data.unit_in_cells", "data.file", message, fix)


def two_way_number(name: str, cells: Distinct, cell: str, places: Places) -> Finding:
    field = "data.read.decimal"
    message = (
        f'In column "{name}", {_where(cells, cell, places)} may be a fraction or have a '
        "thousands separator, and no other number of the file tells which."
    )
    return error("data.decimal", field, message, f'Set {field} to the decimal mark: "." or ",".')


def list_or_fraction(name: str, cells: Distinct, cell: str, places: Places) -> Finding:
    message = (
        f'In column "{name}", {_where(cells, cell, places)} may be a list of choices, '
        "or a number with a decimal comma."
    )
    fix = 'For choices, list the column under data.categorical. Else set data.read.decimal: ",".'
    return error(
        "data.list_or_number", "data.categorical", message, setting("data.read.decimal", fix)
    )


def coded(name: str, cells: Distinct, cell: str, places: Places) -> Finding:
    message = f'Column "{name}" is read as categories, since it has {_where(cells, cell, places)}.'
    fix = "For numbers, write a number in each such cell."
    return note("data.read_as_category", "data.file", message, fix)


def contact_details(name: str, what: str) -> Finding:
    message = f'Column "{name}" is read as quantities, but looks like {what}.'
    fix = "If so, list it under data.exclude, or under data.categorical."
    return warning("data.code_as_number", "data.categorical", message, fix)


def two_way_date(name: str, cells: Distinct, cell: str, places: Places) -> Finding:
    field = "data.read.date_order"
    message = (
        f'In column "{name}", {_where(cells, cell, places)} may have the day or the month first, '
        "and no other date tells which."
    )
    return error("data.date_order", field, message, f"Set {field} to day_first or month_first.")


def short_year(name: str, cells: Distinct, cell: str, places: Places) -> Finding:
    message = (
        f'In column "{name}", the two-digit year of {_where(cells, cell, places)} may be of '
        "another century, or stand first."
    )
    fix = "Write years with four digits. If only its place is in doubt, set data.read.date_order."
    return error("data.short_year", "data.read.date_order", message, fix)


def merged_ids(name: str, cells: Distinct, pair: tuple[str, str], places: Places) -> Finding:
    first, second = (_where(cells, cell, places) for cell in pair)
    message = f'In column "{name}", {first} and {second} would become the same number.'
    fix = "If they are ids or codes, list the column under data.exclude or data.categorical."
    return error("data.ids_merged", "data.categorical", message, fix)


def leading_zeros(name: str, cells: Distinct, cell: str, places: Places) -> Finding:
    message = (
        f'Column "{name}" is read as numbers, but has leading zeros as codes do '
        f"({places(cells.rows_of([cell])[0])})."
    )
    return warning("data.leading_zeros", "data.categorical", message, _AS_CATEGORY)


def unusable(column: RawColumn) -> Finding:
    message = f'Column "{column.name}" holds {column.unusable}, not numbers, dates or text.'
    fix = "List it under data.exclude, or save its parts as columns of their own."
    if column.packed:
        fix += " If it is the target and lists tags, set data.task: multilabel."
    return error("data.column_type", "data.file", message, fix)


def lookalikes(cells: Iterable[str]) -> tuple[str, str] | None:
    """This returns two values that differ only in letter case, letter width, spacing or a final
    full stop.
    """
    seen: dict[str, str] = {}
    for cell in cells:
        key = plain_label(cell)
        if key and seen.setdefault(key, cell) != cell:
            return seen[key], cell
    return None


def describe_pair(cells: Distinct, pair: tuple[str, str], places: Places) -> str:
    return " beside ".join(_where(cells, cell, places) for cell in pair)


def similar_values(name: str, cells: Distinct, places: Places) -> Finding | None:
    pair = lookalikes(cells.cells) if len(cells.cells) <= 1000 else None
    if pair is None:
        return None
    message = f'Column "{name}" has {describe_pair(cells, pair, places)}, as two categories.'
    return warning(
        "data.similar_values", "data.file", message, "If they are one, spell them alike."
    )
