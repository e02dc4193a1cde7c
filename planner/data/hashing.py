"""Hashes of values, whatever format held them.

Locks and ledgers store these for ever: nothing here may change, or rest on a library's hash.
Each cell becomes a 64-bit code. A number's code holds its sign, its power of ten and its first 15
significant digits. A text's code comes from its SHA-256. A date counts as its ISO 8601 text.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np
from numpy.typing import NDArray

from planner.core.digests import digest
from planner.core.items import as_json
from planner.data.dataset import Dataset
from planner.data.reading.distinct import Distinct
from planner.data.reading.grid import spell_number

Hashes = NDArray[np.uint64]

_ZERO, MISSING = 0, 1
_TEXT_BIT = 1 << 63
_EXACT_POWERS = np.array([float(10**n) for n in range(23)])
_PLAIN_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?(e[-+][0-9]+)?")
_GENERATED_DECIMALS = 6
_AT_ONCE = 10_000
"""This many numbers stay in the processor's cache from step to step."""
_kept: ContextVar[dict[Dataset, dict[str, Hashes]]] = ContextVar("kept")


def codes_digest(codes: Hashes) -> str:
    return digest(np.ascontiguousarray(codes, "<u8").data)


def combine(columns: Iterable[Hashes], rows: int) -> Hashes:
    """This stirs each column into the rows' hashes with a step of SplitMix64."""
    state, spare = np.zeros(rows, dtype=np.uint64), np.empty(rows, dtype=np.uint64)
    for codes in columns:
        state ^= codes
        state += np.uint64(0x9E3779B97F4A7C15)
        state ^= np.right_shift(state, np.uint64(30), out=spare)
        state *= np.uint64(0xBF58476D1CE4E5B9)
        state ^= np.right_shift(state, np.uint64(27), out=spare)
        state *= np.uint64(0x94D049BB133111EB)
        state ^= np.right_shift(state, np.uint64(31), out=spare)
    return state


@contextmanager
def codes_kept() -> Iterator[None]:
    """Within this, the latest table keeps its codes. They take as much memory as the table."""
    token = _kept.set({})
    try:
        yield
    finally:
        _kept.reset(token)


def cell_codes(dataset: Dataset, column: str) -> Hashes:
    kept = _kept.get({})
    if dataset not in kept:
        kept.clear()
    columns = kept.setdefault(dataset, {})
    if column not in columns:
        columns[column] = _cell_codes(dataset, column)
        columns[column].flags.writeable = False
    return columns[column]


def _cell_codes(dataset: Dataset, column: str) -> Hashes:
    values = dataset.table[column].to_numpy()
    if values.dtype.kind in "fiu":
        values = values.astype(np.float64, copy=False)
        if dataset.reading.get("format") == "generated":
            # Generators multiply matrices, whose last digits depend on the processor.
            values = values.round(_GENERATED_DECIMALS)
        return number_codes(values)
    cells = Distinct.of_values(values)
    codes = _text_codes(cells.cells)
    # A number starts with a minus sign or a digit, which sort before a colon.
    numeric = [n for n, cell in enumerate(cells.cells) if cell < ":" and _spells_a_number(cell)]
    codes[numeric] = number_codes(np.array([float(cells.cells[n]) for n in numeric]))
    return codes[cells.codes]


def value_codes(values: Iterable[Any]) -> Hashes:
    """An item's cell reaches a system as it is, so its type and every character count."""
    return _text_codes(["" if value is None else as_json(value) for value in values])


def _text_codes(cells: list[str]) -> Hashes:
    hashed = (hashlib.sha256(cell.encode("utf-8", "surrogatepass")).digest() for cell in cells)
    starts = np.fromiter(hashed, "S8", len(cells)).view(">u8")
    present = np.fromiter(map(bool, cells), bool, len(cells))
    return np.where(present, starts | np.uint64(_TEXT_BIT), np.uint64(MISSING))


def _spells_a_number(cell: str) -> bool:
    """The category 3 is the number 3, but the id 003 is not."""
    return _PLAIN_NUMBER.fullmatch(cell) is not None and spell_number(float(cell)) == cell


def number_codes(values: NDArray[np.float64]) -> Hashes:
    codes = np.empty(len(values), dtype=np.uint64)
    for start in range(0, len(values), _AT_ONCE):
        codes[start : start + _AT_ONCE] = _number_codes(values[start : start + _AT_ONCE])
    return codes


def _number_codes(values: NDArray[np.float64]) -> Hashes:
    codes = np.where(values == 0, _ZERO, MISSING).astype(np.uint64)
    real = np.isfinite(values) & (values != 0)
    digits, power = _significant_digits(np.abs(values[real]))
    negative = (values[real] < 0).astype(np.int64)
    codes[real] = negative << 60 | (power + 400) << 50 | digits
    return codes


def _significant_digits(sizes: NDArray[np.float64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """This returns the 15 digits and the power of ten that `%.14e` prints."""
    power = np.floor(np.log10(sizes)).astype(np.int64)
    shift = 14 - power
    factor = _EXACT_POWERS[np.minimum(np.abs(shift), 22)]
    with np.errstate(over="ignore"):
        scaled = np.where(shift >= 0, sizes * factor, sizes / factor)
    # One correctly rounded operation cannot cross a half, only land on it. Those few are printed.
    sure = (np.abs(shift) <= 22) & (scaled >= 1e14) & (scaled < 1e15 - 1)
    sure &= scaled - np.floor(scaled) != 0.5
    digits = np.rint(np.where(sure, scaled, 0)).astype(np.int64)
    printed = [f"{size:.14e}" for size in sizes[~sure].tolist()]
    digits[~sure] = [int(text[0] + text[2:16]) for text in printed]
    power[~sure] = [int(text[17:]) for text in printed]
    return digits, power
