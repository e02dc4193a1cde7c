"""The verdict is the one object that the terminal, the JSON and every report show.

None always means undefined. No field ever holds NaN or an infinity.
"""

from dataclasses import dataclass, field
from typing import Literal

from planner.core.descriptions import Role

Outcome = Literal["met", "failed", "unresolved"]
VerdictWord = Literal["supported", "not_supported", "inconclusive", "not_tested"]
Interval = tuple[float, float]


@dataclass(frozen=True)
class Scores:
    """These are the scores of one model under one metric."""

    mean: float | None
    std: float | None
    """It divides by n - 1, and is None for a single fold."""
    folds: tuple[float | None, ...]
    pooled: float | None = None
    """This is the metric over all out-of-fold predictions at once."""


@dataclass(frozen=True)
class ModelScores(Scores):
    name: str = ""
    role: Role = "candidate"
    seeds: tuple[float | None, ...] = ()
    """Each of the model's seeds has a mean score, in the plan's order."""


@dataclass(frozen=True)
class Comparison:
    """The candidate is compared with one other model. A positive gain is better, for losses too."""

    test: str
    gain: float | None
    interval: Interval | None
    p: float | None
    level: float = 0.95
    """The interval covers 1 - alpha, or 1 - 2 alpha under an equivalence claim."""
    test_label: str = ""
    statistic: float | None = None
    df: float | None = None
    error_reduction: float | None = None
    """The gain removes this share of the other model's distance from a perfect score."""
    note: str = ""
    """This says why something here is undefined, or what else a reader must know."""


@dataclass(frozen=True)
class Clause:
    name: Literal["trivial", "strong", "slices", "gap"]
    outcome: Outcome
    rule: str
    """This says in words what was required."""
    detail: str
    """This says in words what was found."""


@dataclass(frozen=True)
class SliceResult:
    slicing: str
    label: str
    rows: int
    positives: int | None
    metric: str
    """This is the primary metric, or `recall` for a slice of positives only."""
    scores: dict[str, float | None]
    gain: float | None
    interval: Interval | None
    adjusted_interval: Interval | None = None
    """It has Bonferroni's correction over the judged slices."""
    outcome: Outcome | Literal["exempt"] | None = None
    """It is None where the plan has no slice clause."""
    note: str = ""


@dataclass(frozen=True)
class GapLevel:
    label: str
    rows: int
    cases: int
    """The score is a mean over so many of the rows, such as the positives for recall."""
    score: float | None
    interval: Interval | None
    exempt: bool = False


@dataclass(frozen=True)
class Gap:
    """This is how far the candidate's scores lie apart on the levels of one slice."""

    slice: str
    metric: str
    metric_label: str
    at_most: float
    difference: float | None
    """This is the highest score minus the lowest."""
    interval: Interval | None
    at_least: float | None
    """This is the interval's lower end, which is known even where some level has no interval."""
    level: float
    levels: tuple[GapLevel, ...]


@dataclass(frozen=True)
class SecondaryMetric:
    metric: str
    label: str
    higher_is_better: bool
    uses_threshold: bool
    models: dict[str, Scores]


@dataclass(frozen=True)
class SecondaryComparison:
    """The candidate is compared with a further baseline or an ablation. This decides nothing."""

    model: str
    comparison: Comparison
    p_adjusted: float | None
    correction: str


@dataclass(frozen=True)
class Ranking:
    """Friedman's and Nemenyi's tests over folds only describe, because folds share rows."""

    mean_ranks: dict[str, float]
    statistic: float | None
    p: float | None
    critical_difference: float


@dataclass(frozen=True)
class Verdict:
    verdict: VerdictWord
    metric: str
    metric_label: str
    higher_is_better: bool
    rows: int
    models: dict[str, ModelScores]
    comparison: Comparison
    """This compares the candidate with the strong baseline."""
    trivial_comparison: Comparison | None
    """It is None where the task has no trivial baseline."""
    clauses: tuple[Clause, ...]
    corrected_comparison: Comparison | None = None
    """The corrected t-test is shown beside a plain paired one."""
    slices: tuple[SliceResult, ...] = ()
    secondary_metrics: tuple[SecondaryMetric, ...] = ()
    secondary_comparisons: tuple[SecondaryComparison, ...] = ()
    ranking: Ranking | None = None
    notes: tuple[str, ...] = field(default=())
    """These caveats belong beside the result."""
    gap: Gap | None = None
