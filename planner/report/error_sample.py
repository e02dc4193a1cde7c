"""A person reads this seeded sample of the candidate's errors."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from planner.core.words import counted
from planner.plan.schema import ErrorReview
from planner.report.item_errors import NO_ANSWER, ItemColumns, erring_places, goes_by_the_baseline
from planner.report.pooling import gives_labels, pooled, tested_rows
from planner.trust.results import EvaluationResult

RawColumns = Mapping[str, Sequence[object]]
"""These are the raw features by name, each indexed by row id."""

THUMBNAIL_SIDE = 112

_WRONG_LABEL = re.compile(
    r"(wrong(ly)?|incorrect(ly)?|bad|noisy|mis)[ _-]?label(s|l?ed)?"
    r"|label(l?ing)?[ _-](error|noise|mistake)s?"
)


@dataclass(frozen=True)
class RawFile:
    name: str
    thumbnail: Callable[[], bytes | None]
    """The thumbnail is a square PNG, or None for a file that is no image."""

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Mistake:
    row: int
    kind: str
    actual: str | float
    candidate: str | float
    baseline: str | float
    score: float | None
    """This is the candidate's score for two classes, and the residual for regression."""


@dataclass(frozen=True)
class ErrorSample:
    errors: int
    mistakes: tuple[Mistake, ...]
    """Mistakes of one kind stand together."""


def review_plan(result: EvaluationResult) -> ErrorReview:
    return result.hypothesis.error_review or ErrorReview()


def blames_the_label(category: str) -> bool:
    return _WRONG_LABEL.fullmatch(category.casefold()) is not None


def _among_items(result: EvaluationResult, columns: RawColumns | None) -> ErrorSample:
    ours, wrong = pooled(result, "candidate"), erring_places(result)
    drawn = np.random.RandomState(result.hypothesis.seed).permutation(wrong)
    metric, theirs = result.hypothesis.measure(None), pooled(result, "strong")
    mistakes = []
    for place in np.sort(drawn[: review_plan(result).sample]):
        row, score = int(ours.rows[place]), float(ours.predicted[place])
        is_behind = metric.sign * (score - theirs.predicted[place]) < 0
        kind = "worse than the baseline" if is_behind else "no worse than the baseline"
        shown = columns.side_by_side(row) if isinstance(columns, ItemColumns) else ("", "", "")
        mistakes.append(Mistake(row, kind, *shown, score))
    return ErrorSample(len(wrong), tuple(sorted(mistakes, key=lambda m: m.kind, reverse=True)))


def error_sample(result: EvaluationResult, columns: RawColumns | None = None) -> ErrorSample:
    """A row that is wrong in several repeats counts once. Only `columns` hold an item's outputs."""
    if result.observations.kind.has_items:
        return _among_items(result, columns)
    ours, theirs = pooled(result, "candidate"), pooled(result, "strong")
    kind, truth = result.observations.kind, result.observations.truth[ours.rows]
    wrong = np.flatnonzero(kind.wrong(truth, ours.predicted))
    if not gives_labels(ours):
        wrong = wrong[:0]
    size, seed = review_plan(result).sample, result.hypothesis.seed
    chosen = kind.sample_errors(ours.rows[wrong], truth[wrong], ours.predicted[wrong], size, seed)
    mistakes = []
    for place in wrong[chosen]:
        scores = None if ours.scores is None else ours.scores[place]
        error, score = kind.describe_error(truth[place], ours.predicted[place], scores)
        said = np.array([ours.predicted[place], theirs.predicted[place]]).astype(kind.dtype)
        spelled = kind.spelled(truth[[place]]).tolist() + kind.spelled_predictions(said).tolist()
        actual, candidate, baseline = (
            NO_ANSWER if answer is None else answer for answer in spelled
        )
        mistakes.append(Mistake(int(ours.rows[place]), error, actual, candidate, baseline, score))
    return ErrorSample(len(np.unique(ours.rows[wrong])), tuple(mistakes))


def erred_on(result: EvaluationResult, count: int, unit: str) -> str:
    """Over repeats, far more rows are wrong at some time than in any one of them."""
    if result.observations.kind.has_items:
        how = "scored below the strong baseline" if goes_by_the_baseline(result) else "erred"
        return f"The candidate {how} on {counted(count, 'item')}"
    repeated = len(pooled(result, "candidate").rows) > len(tested_rows(result))
    said = f"The candidate erred on {counted(count, unit)}"
    return f"{said} in at least one repeat" if repeated else said


def raw_values(column: Sequence[object], rows: Sequence[int]) -> list[object]:
    """A missing value is None."""
    from pandas import isna

    values = (column[row] for row in rows)
    return [None if isna(v) else v.item() if isinstance(v, np.number) else v for v in values]
