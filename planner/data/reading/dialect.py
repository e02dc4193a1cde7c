"""Settling how the cells of a text file are separated."""

import csv
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from planner.data.reading.grid import END, Request, refusal
from planner.data.reading.header import Header, Row, filled, find_header

_LIKELY = (",", ";", "tab", "|", "whitespace", " ")
_CHARACTERS = {"tab": "\t", "whitespace": " "}
_SPELLINGS = {"\t": "tab", "\\t": "tab", "comma": ",", "semicolon": ";", "space": " "}
_LONGEST_CELL = 2**31 - 1


class QuotingError(Exception):
    """A quoted cell does not end where a cell ends. Holds the line on which its row starts."""


@dataclass(frozen=True)
class Dialect:
    separator: str
    """It is as `data.read.separator` spells it."""
    quoting: str
    space_after_separator: bool = False

    @property
    def character(self) -> str:
        return _CHARACTERS.get(self.separator, self.separator)

    def rows(self, lines: Iterable[str], *, start: int = 1, strict: bool = False) -> Iterator[Row]:
        """This yields the rows that are not empty. `start` is the number of the first line."""
        runs = self.separator == "whitespace"
        if runs:
            lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
        csv.field_size_limit(_LONGEST_CELL)
        reader = csv.reader(
            lines,
            delimiter=self.character,
            quoting=csv.QUOTE_NONE if self.quoting == "none" else csv.QUOTE_MINIMAL,
            skipinitialspace=runs or self.space_after_separator,
            strict=strict,
        )
        line = start
        try:
            for cells in reader:
                if cells and (cells[0].strip() or filled(cells)):
                    yield line, cells
                line = start + reader.line_num
        except csv.Error:
            raise QuotingError(line) from None

    def plain_columns(self, lines: Sequence[str], width: int) -> list[str] | None:
        """This packs the columns of lines that are each one full row with nothing quoted.

        It makes no string for a cell, and so is much faster than `rows`.
        """
        text, mark = "".join(lines).removesuffix("\n") + "\n", self.character
        if self.separator == "whitespace" or self.space_after_separator or not mark.isascii():
            return None
        if self.quoting != "none" and '"' in text:
            return None
        data = np.frombuffer(text.encode("utf-8", "surrogatepass"), np.uint8)
        ends = np.flatnonzero((data == ord(mark)) | (data == ord("\n")))
        if len(ends) != len(lines) * width or (data[ends[width - 1 :: width]] != ord("\n")).any():
            return None
        # Each cell moves, with the byte that ends it, to its place among those of its column.
        sizes = np.diff(ends, prepend=-1).reshape(-1, width).T.ravel()
        new_ends = np.cumsum(sizes) - 1
        shifts = ends.reshape(-1, width).T.ravel() - new_ends
        # The next byte comes from the next place, except where a new cell starts.
        steps = np.ones(len(data), np.intp)
        steps[new_ends - sizes + 1] += np.diff(shifts, prepend=1)
        moved = data.take(np.cumsum(steps, out=steps))
        moved[new_ends] = ord(END)
        edges = [0, *(new_ends[len(lines) - 1 :: len(lines)] + 1).tolist()]
        whole = moved.tobytes()
        columns = [whole[a:b].decode("utf-8", "surrogatepass") for a, b in pairwise(edges)]
        for line, first in zip(lines, columns[0].split(END), strict=False):
            if not first.strip() and not filled(line.split(mark)):
                return None  # An empty row is to be left out.
        return [unicodedata.normalize("NFC", column) for column in columns]


@dataclass(frozen=True)
class TextLayout:
    dialect: Dialect
    head: list[Row]
    header: Header | None

    def merit(self) -> tuple[int, bool, float]:
        """The plan's names count first, then how many rows are as wide as the header."""
        if self.header is None:
            return (-1, False, 0.0)
        names = self.header.names
        body = [cells for line, cells in self.head if line > self.header.line]
        fitting = sum(
            len(cells) >= len(names) and not filled(cells[len(names) :]) for cells in body
        )
        return (self.header.matches, len(names) > 1, fitting / max(len(body), 1))


def settle_layout(lines: Sequence[str], request: Request) -> TextLayout:
    given = request.read.separator
    separators = _LIKELY if given is None else (_separator(given),)
    return max(
        (_layout(lines, separator, request) for separator in separators), key=TextLayout.merit
    )


def _separator(given: str) -> str:
    word = given.lower() if len(given) > 1 else given
    separator = _SPELLINGS.get(word, word)
    if separator in _CHARACTERS or (len(separator) == 1 and separator not in '"\r\n'):
        return separator
    field = "data.read.separator"
    message = f'{field} is "{given}", which cannot separate cells.'
    fix = 'Give one character in quotation marks, such as ";", or tab, or whitespace.'
    raise refusal("data.separator", field, message, fix)


def _layout(lines: Sequence[str], separator: str, request: Request) -> TextLayout:
    quoting = request.read.quoting or "standard"
    spaced = request.space_after_separator
    if spaced is None:
        spaced = _space_follows(lines, Dialect(separator, quoting))
    dialect = Dialect(separator, quoting, spaced)
    head = list(dialect.rows(lines))
    return TextLayout(dialect, head, find_header(head, request))


def _space_follows(lines: Sequence[str], dialect: Dialect) -> bool:
    """This tells whether the file is written as `a, b`.

    Elsewhere a leading space belongs to the text.
    """
    later = [cell for _, cells in dialect.rows(lines) for cell in cells[1:] if cell]
    return dialect.character != " " and 2 * sum(cell[0] == " " for cell in later) > len(later)
