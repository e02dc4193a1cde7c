"""How large a table may be once it is unpacked."""

from planner.data.reading.grid import refusal

MOST_BYTES = 2_000_000_000
MOST_CELLS = 200_000_000
MOST_SHEET_CELLS = 50_000_000
"""This limit is lower, because a worksheet is held in memory whole, with its empty cells."""


def check_size(found: int, limit: int, unit: str, field: str = "data.file") -> None:
    if found > limit:
        message = f"Unpacked, the data passes the limit of {limit:,} {unit}."
        fix = "Use a sample of its rows, or only the columns that the study needs."
        raise refusal("data.too_large", field, message, fix)


def check_bytes(found: int) -> None:
    check_size(found, MOST_BYTES, "bytes")


def check_cells(found: int, field: str = "data.file") -> None:
    check_size(found, MOST_CELLS, "cells", field)


def check_sheet_cells(found: int) -> None:
    check_size(found, MOST_SHEET_CELLS, "worksheet cells, counted up to the last one in use")
