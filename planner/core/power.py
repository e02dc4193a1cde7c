"""These values say what a design can detect, and how a study can go on after its verdict."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Power:
    """A figure is None where no honest one exists."""

    detects: float | None = None
    """This is the smallest gain that is shown with 80% power, or the smallest such margin."""
    rows_needed: int | None = None
    """With so many rows, `detects` is `min_gain` or the margin. Development rows come on top."""
    groups_needed: int | None = None
    basis: Literal["assumed", "pilot"] | None = None
    statement: str = ""
    """This gives the figures with their assumptions, or says why there are none."""
    advice: str = ""
    """This says what would supply a figure, or a better one."""
