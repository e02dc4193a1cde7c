"""These types hold the designs that `check` shows side by side."""

from dataclasses import dataclass


@dataclass(frozen=True)
class DesignOption:
    splits: str
    """It is spelled as in a plan, without the keys that all options share."""
    test: str
    fits: int
    detectable_gain: float | None
    """This is the smallest gain that the design detects with 80% power."""
    rejected: float | None
    """A two-sided test rejected this share of true nulls in simulation, for the worst learner."""
    falsely_supported: float | None
    planned: bool = False
    advised: bool = False


@dataclass(frozen=True)
class DesignComparison:
    evaluation: str
    options: tuple[DesignOption, ...]
    simulated: str
    """The rates were measured on this simulated data, which is nearest to the study's."""
    advice: str
