"""One test part, drawn at random."""

import math
from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from planner.core.findings import Finding, error
from planner.core.folds import Split
from planner.core.message import say
from planner.core.numbers import level
from planner.core.values import Share
from planner.resampling.faults import require_parts
from planner.resampling.pool import Pool
from planner.resampling.scheme import ROW_TESTS, Resampling


class OneTestPart(Resampling):
    """With no folds to compare, its tests are over the test rows."""

    tests: ClassVar[tuple[str, ...]] = ROW_TESTS
    general_test = "bootstrap"

    def default_test(self, metric: str, *, independent_rows: bool) -> str:
        return "mcnemar" if metric == "accuracy" and independent_rows else "bootstrap"


class Holdout(OneTestPart):
    scheme = "holdout"
    size_key = "test_size"

    test_size: Share = 0.25
    """The share of rows that is tested. Default 0.25."""
    validation_size: Share | None = None
    """Tune on one part of this share of all rows, not on inner folds."""

    def key_findings(self) -> Iterator[Finding]:
        if self.test_size + (self.validation_size or 0) >= 1:
            message = "splits.test_size and splits.validation_size leave no rows to train on."
            fix = "For 70/15/15, set both to 0.15."
            yield error("plan.conflict", "splits.validation_size", message, fix)

    def outer(self, pool: Pool, seed: int) -> Iterator[Split]:
        require_parts(pool, 2)
        yield _hold_out(pool, math.ceil(self.test_size * pool.unit_count), seed)

    def inner(self, whole: Pool, outer: Split, folds: int, seed: int) -> Iterator[Split]:
        if self.validation_size is None:
            return super().inner(whole, outer, folds, seed)
        tested = math.ceil(round(self.validation_size * whole.unit_count, 6))
        return iter([_hold_out(whole.within(outer.train), tested, seed)])

    @property
    def validation_key(self) -> str | None:
        return "validation_size" if self.validation_size else None

    def describe(self, *, stratified: bool) -> str:
        kind = ""
        if self.group:
            kind = "grouped "
        elif stratified:
            kind = "stratified "
        return f"one {kind}holdout of {level(self.test_size)}"

    def describe_inner(self, folds: int) -> str:
        if self.validation_size is None:
            return super().describe_inner(folds)
        return f"one validation part of {level(self.validation_size)} of the rows"

    def part_name(self, number: int) -> str:
        return "the holdout"

    def caveats(self) -> Iterator[str]:
        yield say("caveat.holdout")


def _hold_out(pool: Pool, tested_units: int, seed: int) -> Split:
    from sklearn.model_selection import train_test_split

    count, strata = pool.unit_count, pool.strata
    if not 0 < tested_units < count:
        return pool.split(np.full(len(pool.rows), tested_units > 0))
    if strata is not None:
        sizes = np.unique(strata, return_counts=True)[1]
        # scikit-learn refuses to stratify these. Validation says whether the split still serves.
        if sizes.min() < 2 or len(sizes) > min(tested_units, count - tested_units):
            strata = None
    _, test = train_test_split(
        np.arange(count), test_size=tested_units, stratify=strata, random_state=seed
    )
    return pool.testing(test)


SCHEME = Holdout
