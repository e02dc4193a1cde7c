"""Every row is a test item, for systems that are not trained here."""

from collections.abc import Iterator

import numpy as np

from planner.core.folds import Split
from planner.core.message import say
from planner.resampling.pool import Pool
from planner.resampling.scheme import ROW_TESTS
from planner.resampling.schemes.holdout import OneTestPart


class AllTest(OneTestPart):
    scheme = "all_test"
    tests = (*ROW_TESTS, "paired_t", "wilcoxon")
    trains = draws_parts = keeps_units_whole = False

    def outer(self, pool: Pool, seed: int) -> Iterator[Split]:
        yield pool.split(np.ones(len(pool.rows), dtype=bool))

    def describe(self, *, stratified: bool) -> str:
        return "a paired comparison on every item"

    def part_name(self, number: int) -> str:
        return "the items"

    def caveats(self) -> Iterator[str]:
        yield say("caveat.all_test")


SCHEME = AllTest
