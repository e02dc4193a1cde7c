"""Shuffled k-fold cross-validation, perhaps repeated."""

from collections.abc import Iterator
from typing import ClassVar

from planner.core.findings import Finding, warning
from planner.core.folds import Split
from planner.core.values import Count
from planner.resampling.pool import Pool
from planner.resampling.scheme import FOLD_TESTS, FoldCount, Resampling
from planner.resampling.shuffled_folds import k_fold

_TOO_EAGER = (
    "corrected_t can call a gain that does not exist supported more than 5% of the time "
    "when a learner is unstable."
)


class KFold(Resampling):
    scheme = "kfold"
    tests: ClassVar[tuple[str, ...]] = ("half_samples", *FOLD_TESTS)
    size_key = "folds"

    folds: FoldCount = 5
    """How many test parts there are. Default 5."""
    repeats: Count = 1
    """How often the rows are shuffled and split anew. Default 1."""

    def prefers_halves(self, *, independent_rows: bool) -> bool:
        return self.repeats > 1 or self.folds > 5 or not independent_rows

    def test_findings(self, test: str) -> Iterator[Finding]:
        if test != "corrected_t" or self.repeats == 1:
            return
        if self.group:
            message = f"Over repeated folds of grouped rows, {_TOO_EAGER}"
            yield warning("test.grouped_repeats", "test.method", message)
        elif max(self.folds, self.repeats) > 5:
            message = f"With {self.repeats} repeats of {self.folds} folds, {_TOO_EAGER}"
            yield warning("test.many_repeats", "test.method", message)

    def outer(self, pool: Pool, seed: int) -> Iterator[Split]:
        return k_fold(pool, self.folds, self.repeats, seed)

    def describe(self, *, stratified: bool) -> str:
        repeats = f", repeated {self.repeats} times" if self.repeats > 1 else ""
        kind = "stratified " if stratified else ""
        return f"{self.folds}-fold {kind}cross-validation{repeats}"


SCHEME = KFold
