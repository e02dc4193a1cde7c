"""These types hold what `explain` found. It is exploratory, and none of it enters a verdict."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Importance:
    column: str
    mean: float
    """The primary metric gets worse by this much when the column is shuffled."""
    std: float
    """It is taken over the test parts, or over the shuffles where there is one part."""


@dataclass(frozen=True)
class CurvePoint:
    model: str
    rows: int
    """This is the number of training rows, as a mean over the folds."""
    mean: float
    std: float | None


@dataclass(frozen=True)
class Insights:
    importances: tuple[Importance, ...]
    """The largest comes first."""
    learning_curve: tuple[CurvePoint, ...]
    parts: int
    shuffles: int
