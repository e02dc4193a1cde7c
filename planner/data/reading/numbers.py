"""Numbers as people write them, and which mark is the decimal one."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic_core import from_json

from planner.data.reading.distinct import Distinct
from planner.data.reading.grid import END, RawColumn, packed_pieces

DecimalMark = Literal[".", ","]

_SPACING = " \u00a0\u202f\u2009'’"


def _grammar(mark: str, thousands: str) -> str:
    between = f"[{thousands}{_SPACING}]"
    # Groups of two are the Indian way: 12,34,567.
    whole = rf"\d+|[1-9]\d{{0,2}}(?:{between}\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}}(?![,\d])"
    return rf"[-+−–]?(?:(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+−]?\d+)?"


_GRAMMAR = {".": _grammar(".", ","), ",": _grammar(",", ".")}
_NUMBER = {mark: re.compile(grammar) for mark, grammar in _GRAMMAR.items()}
_PROOF = {
    mark: re.compile(rf"\r(?= *(?:{_GRAMMAR[mark]}) *\r)(?! *(?:{_GRAMMAR[other]}) *\r)")
    for mark, other in (".,", ",.")
}
_SIGNS = {"−": "-", "–": "-"} | dict.fromkeys(_SPACING)
_TO_PLAIN = {
    ".": str.maketrans(_SIGNS | {",": None}),
    ",": str.maketrans(_SIGNS | {".": None, ",": "."}),
}
_CURRENCY = r"(?:[A-Z]{0,2}[$€£¥₹₩₽]|[A-Z]{3} )"
_WITH_UNIT = re.compile(
    rf"[-−(]?(?P<before>{_CURRENCY})?\s?[-+−]?\d(?:[\d.,{_SPACING}]*\d)?"
    r"\s?(?P<after>[^\d\s).,][^\d\s]{0,11})?\)?"
)
_SAMPLE = 4_000


def parse(cell: str, mark: DecimalMark) -> float | None:
    """The result is exactly what Python's `float` makes of the same digits."""
    if not cell.isascii():
        cell = "".join(unicodedata.normalize("NFKC", c) if c > "\uff00" else c for c in cell)
    if not _NUMBER[mark].fullmatch(cell):
        return None
    try:
        return float(cell.translate(_TO_PLAIN[mark]))
    except ValueError:
        return None


def looks_numeric(cell: str) -> bool:
    return any(number.fullmatch(cell.strip()) for number in _NUMBER.values())


def parse_plain(packed: str, mark: DecimalMark, blanks: set[str]) -> NDArray[np.float64] | None:
    """This is the quick way, for a column of nothing but plain finite numbers and blanks."""
    if "_" in packed or (mark == "," and "." in packed):
        return None
    if mark == ",":
        blanks = {blank.replace(",", ".") for blank in blanks}
        packed = packed.replace(",", ".")
    parts = []
    for piece in packed_pieces(packed):
        if (values := _parse_as_json(piece, blanks)) is not None:
            parts.append(values)
            continue
        cells = piece[:-1].split(END)
        if gaps := sum(map(cells.count, blanks)):
            cells = ["nan" if cell in blanks else cell for cell in cells]
        try:
            parts.append(np.array(cells, dtype=np.float64))
        except ValueError:
            return None
        if np.count_nonzero(~np.isfinite(parts[-1])) != gaps:
            return None
    return np.concatenate(parts)


def _parse_as_json(packed: str, blanks: set[str]) -> NDArray[np.float64] | None:
    """Most numbers are valid JSON, whose parser gives what `float` does in a third of the time."""
    if "u" in packed:
        return None  # The word for a blank, null, must not stand in the file itself.
    text = END + packed
    for blank in blanks:
        # Neighbours share the mark between them, so one pass replaces every second one.
        while (cell := END + blank + END) in text and blank != "null":
            text = text.replace(cell, "\rnull\r")
    written = text[1:-1].encode("ascii", "replace")
    if not written or written.translate(None, b"0123456789+-.eE\rnul"):
        return None
    try:
        values = np.fromiter(from_json(b"[%s]" % written.replace(b"\r", b",")), np.float64)
    except (ValueError, OverflowError):
        return None
    if not values.all() and "-0\r" in packed:
        return None  # To JSON that is the integer 0, which has no sign.
    return values if len(values) == packed.count(END) and not np.isinf(values).any() else None


def parse_each(column: RawColumn, cells: Distinct, mark: DecimalMark) -> NDArray[np.float64]:
    """This returns NaN for whatever is no number.

    Where the format stores a number, that one counts.
    """
    values = cells.by_row([parse(cell, mark) for cell in cells.cells], float)
    if column.numbers is None:
        return values
    return np.where(~np.isnan(column.numbers) & cells.present(), column.numbers, values)


def proven_mark(columns: Iterable[RawColumn]) -> DecimalMark | None:
    """This returns the mark that most numeric columns prove, by a cell that reads only one way."""
    votes: Counter[str] = Counter()
    for column in columns:
        text = _written_cells(column)
        if ("." in text or "," in text) and _mostly_numeric(text.lstrip()[:_SAMPLE].split(END)):
            votes.update(_proven_in(END + text))
    if not votes:
        return None
    return "," if votes[","] > votes["."] else "."


def _proven_in(text: str) -> list[str]:
    """A mark that is absent can still be proven, by 1.234.567. That is looked for last."""
    present = [mark for mark in _PROOF if mark in text and _PROOF[mark].search(text)]
    return present or [mark for mark in _PROOF if mark not in text and _PROOF[mark].search(text)]


def _mostly_numeric(cells: list[str]) -> bool:
    """Short cells without digits may be markers of missing values; long ones are text."""
    with_digits = [cell for cell in cells if any(map(str.isdigit, cell))]
    texts = sum(len(cell) > 7 and not looks_numeric(cell) for cell in cells)
    return texts <= len(with_digits) / 2 <= sum(map(looks_numeric, with_digits))


def _written_cells(column: RawColumn) -> str:
    """Cells that the format stores as numbers say nothing about how the others are written."""
    if column.packed is None or column.numbers is None:
        return column.packed or ""
    pairs = zip(column.cells(), np.isnan(column.numbers), strict=True)
    return "".join(cell + END for cell, written in pairs if written)


def two_way_cell(column: RawColumn, separator: str | None) -> str | None:
    """This returns a cell such as 1,234 in a numeric column of a file that proves no
    decimal mark.
    """
    text = END + _written_cells(column)
    # A point is the decimal mark by custom, unless semicolons or whole numbers cast doubt on it.
    doubtful = "." in text and (separator == ";" or re.search(r"\r-?\d{1,3}\r", text))
    marks = "[.,]" if doubtful else ","
    if not doubtful and "," not in text:
        return None
    found = re.search(rf"\r *([-+−]?[1-9]\d{{0,2}}{marks}\d{{3}}) *\r", text)
    return found[1] if found else None


def unit_of(cell: str) -> str | None:
    """This returns the `kg` of `12.5 kg`, or the `$` of `$1,200`."""
    found = _WITH_UNIT.fullmatch(cell)
    if not found:
        return None
    return ((found["before"] or "") + (found["after"] or "")).strip() or None
