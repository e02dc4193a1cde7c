"""What every file format is read into: named columns whose cells have no type yet."""

import datetime
import itertools
import json
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from planner.core.errors import PlanError
from planner.core.findings import Finding, error
from planner.core.items import as_text
from planner.plan.data_schema import Read

END = "\r"
"""This closes each cell of a packed column. No cell holds it, since line ends are normalised."""


@dataclass(frozen=True)
class Request:
    """This is what is known of a file before it is opened."""

    read: Read = field(default_factory=Read)
    names: tuple[str, ...] = ()
    """These are columns that it should have. They tell the header from a title."""
    columns: tuple[str, ...] | None = None
    """These are names for a file that has none."""
    space_after_separator: bool | None = None
    keeps_values: bool = False
    """With this, a cell may be a list or a mapping, and its column keeps the values as they are."""

    def asks_for(self, name: str) -> bool:
        return name.strip().casefold() in (wanted.casefold() for wanted in self.names)


@dataclass(frozen=True)
class RawColumn:
    name: str
    """It is empty where the header gives none."""
    packed: str | None = None
    """This holds all cells as one string, which takes a sixth of the memory of one string for each.
    """
    numbers: NDArray[np.float64] | None = None
    """These are the cells that the format stores as numbers, NaN elsewhere."""
    nominal: bool = False
    """The format declares it a category."""
    unusable: str = ""
    """This is the type of its cells, where no model could take them."""
    absent_from: str = ""
    """This is a file that lacks it, where the table is made of several."""
    blanked: bool = False
    """A bundle emptied it, because its study did not use it."""
    order: tuple[str, ...] = ()
    """These are its categories from lowest to highest, where the format orders them."""
    values: Sequence[Any] | None = None
    """These are the cells as JSON values, where the request asked for them."""

    @classmethod
    def keeping(cls, name: str, values: Sequence[Any]) -> Self:
        plain = [as_text(value) if isinstance(value, list | dict) else value for value in values]
        # A long id keeps its digits.
        plain = [str(v) if type(v) is int and abs(v) >= 10**15 else v for v in plain]
        return replace(cls.of(name, plain), values=values)

    def as_values(self) -> Sequence[Any]:
        """A cell is a number only where the format stores one. An empty cell is None."""
        if self.values is not None:
            return self.values
        values: list[Any] = [cell or None for cell in self.cells()]
        for row, number in enumerate([] if self.numbers is None else self.numbers.tolist()):
            if number == number:
                values[row] = int(number) if number.is_integer() else number
        return values

    @classmethod
    def of(cls, name: str, cells: Sequence[Any], *, nominal: bool = False) -> Self:
        """The cells may be Python values of any type.

        None, NaN and the empty string are missing.
        """
        stored = np.array([cell if type(cell) in (int, float) else np.nan for cell in cells], float)
        count = np.count_nonzero(~np.isnan(stored))
        if count and not any(map(spell, itertools.compress(cells, np.isnan(stored).tolist()))):
            return cls(name, None, stored, nominal)
        return cls(name, pack_any(map(spell, cells)), stored if count else None, nominal)

    @classmethod
    def of_lists(cls, name: str, cells: Sequence[Any]) -> Self:
        """No model can take lists, but a target of tags reads them from their JSON."""
        texts = ("" if c is None else json.dumps(c, ensure_ascii=False, default=str) for c in cells)
        return cls(name, pack_any(texts), unusable="lists")

    def lists_as_text(self) -> "RawColumn":
        return replace(self, unusable="") if self.unusable == "lists" and self.packed else self

    def cells(self) -> Iterator[str]:
        if self.packed is not None:
            return itertools.chain.from_iterable(pieces(self.packed))
        assert self.numbers is not None
        return map(spell_number, self.numbers.tolist())

    def last_cell(self) -> str:
        if self.packed is not None:
            return self.packed[self.packed.rfind(END, 0, -1) + 1 : -1]
        assert self.numbers is not None
        return spell_number(self.numbers[-1])

    def is_empty(self) -> bool:
        if self.packed is not None:
            return self.packed.isspace()
        return self.numbers is None or bool(np.isnan(self.numbers).all())

    def first(self, rows: int) -> "RawColumn":
        packed = self.packed and pack(list(itertools.islice(self.cells(), rows)))
        numbers = None if self.numbers is None else self.numbers[:rows]
        values = self.values and self.values[:rows]
        return replace(self, packed=packed, numbers=numbers, values=values)

    def after(self, rows: int) -> "RawColumn":
        packed = self.packed and self.packed.split(END, rows)[-1]
        numbers = None if self.numbers is None else self.numbers[rows:]
        return replace(self, packed=packed, numbers=numbers)

    def among(self, kept: NDArray[np.bool_]) -> "RawColumn":
        """This returns the column without the other rows."""
        packed = self.packed and pack(list(itertools.compress(self.cells(), kept.tolist())))
        numbers = None if self.numbers is None else self.numbers[kept]
        values = self.values and list(itertools.compress(self.values, kept.tolist()))
        return replace(self, packed=packed, numbers=numbers, values=values)

    def only(self, kept: NDArray[np.bool_]) -> "RawColumn":
        """This returns the column with the other rows' cells emptied."""
        pairs = zip(self.cells(), kept.tolist(), strict=True)
        packed = self.packed and pack([cell if keep else "" for cell, keep in pairs])
        numbers = None if self.numbers is None else np.where(kept, self.numbers, np.nan)
        return replace(self, packed=packed, numbers=numbers)


@dataclass(frozen=True)
class Places:
    """This tells where each data row stands in its file, as the user's editor counts."""

    numbers: NDArray[np.int64]
    unit: str = "row"

    def __call__(self, row: int | np.integer[Any]) -> str:
        return f"{self.unit} {self.numbers[row]}"

    def __len__(self) -> int:
        return len(self.numbers)

    def several(self, rows: NDArray[np.intp]) -> str:
        more = f" and {len(rows) - 1:,} more" if len(rows) > 1 else ""
        return self(rows[0]) + more


@dataclass
class Grid:
    columns: list[RawColumn]
    places: Places
    reading: dict[str, Any]
    """This holds what was settled."""
    findings: list[Finding] = field(default_factory=list)
    parts: NDArray[np.intp] | None = None
    """These are indices into `PARTS`, where each part is a file."""
    only: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """A bundle has applied these conditions of `data.only` to the rows already."""


def pack(cells: Sequence[str]) -> str:
    """The line ends of the cells must be normalised already."""
    return unicodedata.normalize("NFC", END.join(cells) + END) if cells else ""


def pieces(packed: str) -> Iterator[list[str]]:
    return (piece[:-1].split(END) for piece in packed_pieces(packed))


def packed_pieces(packed: str, size: int = 30_000) -> Iterator[str]:
    """This yields runs of cells, few enough to stay in the processor's cache."""
    start = 0
    while start < len(packed):
        end = packed.find(END, start + size) + 1 or len(packed)
        yield packed[start:end]
        start = end


def pack_any(cells: Iterable[str]) -> str:
    return pack([cell.replace("\r\n", "\n").replace("\r", "\n") for cell in cells])


def spell(cell: Any) -> str:
    """This returns a stored value as a CSV would hold it."""
    if cell is None or isinstance(cell, str):
        return cell or ""
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, int | float):
        return spell_number(cell)
    return cell.isoformat() if isinstance(cell, datetime.date | datetime.time) else str(cell)


def spell_number(number: float) -> str:
    """This returns one spelling for 3, 3.0 and 3e0, at the precision that spreadsheets keep."""
    return "" if number != number else f"{number + 0.0:.15g}"


def quoted(cell: str) -> str:
    """This returns a cell, short and on one line, for a message."""
    shown = "".join(letter if letter.isprintable() else " " for letter in cell[:40])
    return f'"{shown}..."' if len(cell) > 40 else f'"{shown}"'


def as_yaml(value: Any) -> str:
    """This spells a whole value as a plan would hold it, for advice that is meant to be copied."""
    text = json.dumps(value, ensure_ascii=False)
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in text)


def refusal(code: str, field: str, message: str, fix: str) -> PlanError:
    return PlanError([error(code, field, message, fix)])


def unreadable(message: str, fix: str = "") -> PlanError:
    fix = fix or "Save the table again as CSV, xlsx, Parquet or JSON Lines."
    return refusal("data.unreadable", "data.file", message, fix)


def stored_grid(columns: list[RawColumn], rows: int, request: Request, **reading: str) -> Grid:
    """This makes the grid of a format that names its own columns."""
    if request.columns:
        message = "data.columns is for a file with no header, but this one names its columns."
        raise refusal("data.header", "data.columns", message, "Remove data.columns.")
    if request.read.skip_footer:
        rows = max(rows - request.read.skip_footer, 0)
        columns = [column.first(rows) for column in columns]
    return Grid(columns, Places(np.arange(1, rows + 1, dtype=np.int64), "data row"), reading)
