"""These plain values say with which pandas types a student's own model gets its data."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NotRequired, TypedDict


class FrameType(TypedDict):
    dtype: str
    """This is a pandas type, or `text` for strings among which none is missing."""
    levels: NotRequired[list[Any]]
    """These are the categories of the whole column, so that every fold has the same codes."""
    ordered: NotRequired[bool]
    guessed: NotRequired[bool]
    """The column holds words, and the plan does not say that they are categories."""


@dataclass(frozen=True)
class FrameTypes:
    columns: dict[str, FrameType]
    target: tuple[str, FrameType] | None = None
    """Where the plan gives the target a type, this is its name with that type.

    Its `levels` are then the classes, in the order of their codes.
    """
    sources: tuple[str, ...] = ()
    """These are the model's own Python files, which may show how it picks its columns."""

    def of(self, features: Iterable[str]) -> "FrameTypes":
        return replace(self, columns={n: self.columns[n] for n in features if n in self.columns})
