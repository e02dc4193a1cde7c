"""One code that is spelt in two ways, as when one file has the ward `01` and another has `1`."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

import numpy as np

from planner.core.folds import Codes
from planner.core.words import plain_label
from planner.data.reading.distinct import Distinct
from planner.data.reading.grid import RawColumn, pack

MOST_CODES = 100_000
"""A column with more distinct values than this holds no codes."""

_LEADING_ZEROS = re.compile(r"(?<![\d.,])0+(?=\d)")
_WHOLE_WITH_FRACTION = re.compile(r"^(-?\d+)\.0$")


def without_zeros(cell: str) -> str:
    """The result is equal for `01`, `1` and `1.0`, and for `W01` and `W1`."""
    return _WHOLE_WITH_FRACTION.sub(r"\1", _LEADING_ZEROS.sub("", cell))


def plain_code(cell: str) -> str:
    """The result leaves out all that `without_zeros` and `plain_label` do."""
    return without_zeros(plain_label(cell))


def alike(cells: Iterable[str], plain: Callable[[str], str]) -> list[list[str]]:
    """Each list holds two or more cells that have the same plain form."""
    by_form: dict[str, list[str]] = {}
    for cell in cells:
        if form := plain(cell):
            by_form.setdefault(form, []).append(cell)
    return [spellings for spellings in by_form.values() if len(spellings) > 1]


def across_parts(cells: Distinct, parts: Codes, plain: Callable[[str], str]) -> dict[str, str]:
    """The result maps the spellings of later parts to that of the earliest part.

    A part that holds two spellings itself may mean two things by them, so those stay apart.
    """
    if len(cells.cells) > MOST_CODES or not (found := alike(cells.cells, plain)):
        return {}
    held = np.zeros((len(cells.cells), int(parts.max()) + 1), dtype=bool)
    held[cells.codes, parts] = True
    position = {cell: n for n, cell in enumerate(cells.cells)}
    respelt: dict[str, str] = {}
    for spellings in found:
        own = held[[position[cell] for cell in spellings]]
        if own.sum(axis=0).max() == 1:
            earliest = spellings[int(own.argmax(axis=1).argmin())]
            respelt |= {cell: earliest for cell in spellings if cell != earliest}
    return respelt


def respell(column: RawColumn, spellings: Mapping[str, str]) -> RawColumn:
    cells = [spellings.get(cell.strip(), cell) for cell in column.cells()]
    return replace(column, packed=pack(cells))
