"""A split that comes with the data, as in scikit-learn's `PredefinedSplit`."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np

from planner.core.findings import Finding, error, missing_key
from planner.core.folds import Codes, Split
from planner.core.message import say
from planner.core.values import LabelSet, PlanText
from planner.core.words import listing
from planner.resampling.faults import UnworkableError
from planner.resampling.parts import PARTS, GivenParts
from planner.resampling.pool import Pool
from planner.resampling.scheme import Resampling
from planner.resampling.schemes.holdout import OneTestPart
from planner.resampling.schemes.kfold import KFold

_VALIDATION, _TEST = PARTS.index("validation"), PARTS.index("test")


class Given(OneTestPart):
    scheme = "given"
    draws_parts = keeps_units_whole = False

    column: PlanText | None = None
    """The column that says which part a row is in. Default: the parts of `data.files`."""
    train: LabelSet | None = None
    """The column's values for training rows. Default `train`."""
    validation: LabelSet | None = None
    """Its values for the rows on which settings are chosen. Default `validation`, if it occurs."""
    test: LabelSet | None = None
    """Its values for test rows. Default `test`."""

    @property
    def given_parts(self) -> GivenParts:
        stated = {part: values for part in PARTS if (values := getattr(self, part)) is not None}
        return GivenParts(self.column, stated)

    def key_findings(self) -> Iterator[Finding]:
        stated = self.given_parts.stated
        if stated and not self.column:
            fix = "Name the column that holds these values."
            yield missing_key("splits.column", f"splits.{next(iter(stated))}", fix)
        for part, values in stated.items():
            if values:
                continue
            fix = "List the values of the rows in this part, or remove it."
            yield error("plan.invalid_value", f"splits.{part}", f"splits.{part} is empty.", fix)
        for first, second in combinations(stated, 2):
            for value in sorted({*stated[first]} & {*stated[second]}):
                message = f'"{value}" is under both splits.{first} and splits.{second}.'
                yield error("plan.conflict", f"splits.{second}", message, "Keep it in one part.")
        if self.development:
            message = "splits.development would take rows out of the given parts."
            fix = "Remove it. `explore` uses the training and validation rows."
            yield error("plan.conflict", "splits.development", message, fix)

    def outer(self, pool: Pool, seed: int) -> Iterator[Split]:
        yield pool.split(_parts(pool) == _TEST)

    def inner(self, whole: Pool, outer: Split, folds: int, seed: int) -> Iterator[Split]:
        training = whole.within(outer.train)
        if (validating := _parts(training) == _VALIDATION).any():
            return iter([training.split(validating)])
        return super().inner(whole, outer, folds, seed)

    def exploration(self, pool: Pool, folds: int) -> tuple[Resampling, Pool]:
        untested = pool.within(pool.rows[_parts(pool) != _TEST])
        if not (_parts(untested) == _VALIDATION).any():
            return KFold.model_construct(group=self.group, folds=folds), untested
        return self, replace(untested, parts=np.where(pool.parts == _VALIDATION, _TEST, 0))

    def remedies(self, problem: UnworkableError) -> list[str]:
        return ["move rows between the given parts"]

    def describe(self, *, stratified: bool) -> str:
        if not self.column:
            return "the given split into files"
        given = self.given_parts
        each = "; ".join(f"{part}: {listing(values)}" for part, values in given.stated.items())
        said = f"the split given by the column {self.column}"
        return f"{said} ({each})" if each else said

    def describe_inner(self, folds: int) -> str:
        if folds == 1:
            return "the given validation part"
        return super().describe_inner(folds)

    def part_name(self, number: int) -> str:
        return "the given split"

    def caveats(self) -> Iterator[str]:
        yield say("caveat.given")


def _parts(pool: Pool) -> Codes:
    assert pool.parts is not None
    return pool.parts[pool.rows]


SCHEME = Given
