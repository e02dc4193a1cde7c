"""The parts of a split that comes with the data."""

from collections.abc import Mapping
from dataclasses import dataclass

PARTS = ("train", "validation", "test")


@dataclass(frozen=True)
class GivenParts:
    """This tells where the data says which part each row is in."""

    column: str | None
    """It is None where each part is a file."""
    stated: Mapping[str, tuple[str, ...]]
    """This holds the column's values, by part. A part that is not stated goes by its own name."""
