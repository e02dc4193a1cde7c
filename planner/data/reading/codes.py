"""Cells with digits that are no quantities: bands, codes, lists of choices, phone numbers."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from planner.data.reading import numbers
from planner.data.reading.distinct import Distinct
from planner.data.reading.grid import END, RawColumn

_BAND = re.compile(
    r"(?:[<>≤≥]=?|more than|less than|over|under) ?\d+|\d+ ?(?:\+|[-–] ?\d+|or (?:more|less|fewer))"
    r"|\d+ (?:and|&) (?:over|above|under|up)|\d+ ?plus",
    re.I,
)
_CODE = re.compile(r"(?=.*\d)(?=.*[^\W\d_])[^\W_]+(?:[./-][^\W_]+)*")
_FEW_LEVELS = 20
_CHOICES = re.compile(r"(?: *(?:[1-9]\d?(?:, ?[1-9]\d?)*)? *\r)*+")
_FEWEST_ROWS = 10
_POSTCODE = re.compile(r"\b(zip|zipcode|postcode|postal|post code|plz|postleitzahl|pincode|cep)\b")
_PHONE = re.compile(r"phone|\b(tel|telefon[eo]?|mobile|cell|fax|msisdn|whatsapp)\b")


def are_categories(cells: Distinct, words: Sequence[str]) -> bool:
    """This tells whether `words` make the numbers beside them categories, as `3+` does to 0, 1 and
    2.
    """
    if not words or any(map(numbers.looks_numeric, words)):
        return False
    if len(words) > 1 and all(len(word) == 1 and word.isalpha() for word in words):
        # Wards 1 to 16 and A to D.
        others = set(cells.cells) - {"", *words}
        return len(others) <= 2 * _FEW_LEVELS and all(map(str.isdigit, others))
    if not all(_BAND.fullmatch(word) or _CODE.fullmatch(word) for word in words):
        return False
    coded = [word for word in words if not _BAND.fullmatch(word)]
    if len(cells.cells) <= _FEW_LEVELS and not any("." in c or "," in c for c in cells.cells):
        # A single cell with a letter is more likely a slip of the finger.
        return len(cells.rows_of(coded)) != 1 and not _share_a_unit(coded)
    return len(coded) == len(words) >= 3 and not _share_a_unit(coded)


def _share_a_unit(words: Sequence[str]) -> bool:
    """This is true of `5kg` and `7kg`. The single letter of `3a` is taken for no unit."""
    return any(len(numbers.unit_of(word) or "") > 1 for word in words) or (
        len(words) >= 3 and len(units := set(map(numbers.unit_of, words))) == 1 and all(units)
    )


def list_of_choices(column: RawColumn, blanks: Sequence[str]) -> str | None:
    """This returns a cell such as `2,4`, where the column reads as the answers to "tick all that
    apply".
    """
    text = column.packed or ""
    if "," not in text or text.count(END) < _FEWEST_ROWS:
        return None
    for blank in filter(None, blanks):
        text = re.sub(rf"(?<![^\r]){re.escape(blank)}\r", END, text)
    if not _CHOICES.fullmatch(text):
        return None
    cells = {
        c.strip(): list(map(int, c.split(","))) for c in dict.fromkeys(text.split(END)) if c.strip()
    }
    singles = {parts[0] for parts in cells.values() if len(parts) == 1}
    lists = {cell: parts for cell, parts in cells.items() if len(parts) > 1}
    if not lists or any(len(set(parts)) < len(parts) for parts in lists.values()):
        return None
    if all(len(parts) == 2 for parts in lists.values()):
        halves = all(parts[1] == 5 for parts in lists.values())
        ascending = all(parts[0] < parts[1] for parts in lists.values())
        offered = all(singles.issuperset(parts) for parts in lists.values())
        if halves or not singles or not (ascending or offered):
            return None
    return next(iter(lists))


def contact_detail(column: RawColumn, values: NDArray[np.float64]) -> str | None:
    """This returns what whole numbers seem to be, by the column's name and their number
    of digits.
    """
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W\d_]+", " ", column.name).lower()
    dialled = bool(column.packed and re.match(r"\s*\+\d{9,15}\r", column.packed))
    if not (dialled or _PHONE.search(name) or _POSTCODE.search(name)):
        return None
    present = values[~np.isnan(values)]
    if not len(present) or (present % 1).any():
        return None
    typical = np.median(present)
    if _POSTCODE.search(name) and 100 <= typical < 1e9:
        return "postcodes"
    return "phone numbers" if 1e6 <= typical < 1e15 else None
