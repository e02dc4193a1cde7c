"""These types hold a study's items, and what systems gave for them."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

Outputs = dict[int, list[Any]]
"""One system's outputs go by row, and then by sample. The output None is no answer."""


@dataclass(frozen=True, eq=False)
class Items:
    """The cells are exactly what the file holds, and may be any JSON. An empty one is None."""

    ids: tuple[str, ...]
    """Where the plan names no column of ids, the items are numbered from 1."""
    cells: Mapping[str, Sequence[Any]]
    """These are the columns that the study uses."""
    inputs: tuple[str, ...]
    """A system may be given these columns."""
    id_column: str | None
    reference_column: str | None
    ids_in_file: tuple[str, ...]
    """These are the ids of all rows, in the file's order, with those that the plan leaves out."""

    @property
    def references(self) -> Sequence[Any]:
        if self.reference_column is None:
            return [None] * len(self.ids)
        return self.cells[self.reference_column]

    def shown(self, row: int, inputs: Sequence[str] | None = None) -> dict[str, Any]:
        """This returns the item as a system gets it, which is without its reference."""
        names = [self.id_column, *(self.inputs if inputs is None else inputs)]
        return {name: self.cells[name][row] for name in names if name is not None}

    def whole(self, row: int) -> dict[str, Any]:
        """This returns the item as a metric gets it, which is with its reference."""
        item = self.shown(row)
        if self.reference_column is not None:
            item[self.reference_column] = self.references[row]
        return item


def as_json(value: Any) -> str:
    """Equal values get one spelling, which is ASCII and has no line break."""
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


def as_text(value: Any) -> str:
    """This returns a cell or an output as a person would read it."""
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def id_of(cell: Any) -> str:
    """The ids 1, 1.0 and "1" are the same, since a file's format decides which of them it holds."""
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    text = as_text(cell).strip()
    return text.removesuffix(".0") if text.removesuffix(".0").isdecimal() else text
