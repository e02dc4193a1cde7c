"""Cross-validation within each of two disjoint halves, drawn anew many times, for SHARP."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from planner.core.findings import Finding, error
from planner.core.folds import UNUSED, Folds, OuterFold, Split, first_occurrences
from planner.core.message import say
from planner.core.values import Count
from planner.resampling.faults import UnworkableError
from planner.resampling.halves import draw_halvings, seeds_from, too_alike
from planner.resampling.pool import Pool
from planner.resampling.scheme import FoldCount, Resampling
from planner.resampling.shuffled_folds import k_fold

FEWEST_REPEATS = 10


class SplitHalf(Resampling):
    scheme = "split_half"
    tests = ("sharp", "half_samples")
    general_test = "sharp"
    size_key = "folds"
    lies_in_halves = True

    folds: FoldCount = 5
    repeats: Count = 20

    @property
    def fold_count(self) -> int:
        return 2 * self.folds

    @property
    def training_share(self) -> float:
        return (self.folds - 1) / self.fold_count

    def key_findings(self) -> Iterator[Finding]:
        if self.repeats < FEWEST_REPEATS:
            message = (
                f"splits.repeats is {self.repeats}, but scheme split_half needs at least "
                f"{FEWEST_REPEATS} to estimate how alike its repeats are."
            )
            yield error("plan.invalid_value", "splits.repeats", message, "Use 20, the default.")

    def prefers_halves(self, *, independent_rows: bool) -> bool:
        return not independent_rows

    def outer(self, pool: Pool, seed: int) -> Iterator[Split]:
        seeds = seeds_from(seed, self.repeats)
        halvings = draw_halvings(pool, seeds)
        if too_alike(pool, halvings):
            raise UnworkableError(
                "most rows fall into the same halves in every repeat, with their groups"
            )
        for each, halves in zip(seeds, halvings, strict=True):
            for half in halves:
                try:
                    yield from k_fold(pool.within(half.test), self.folds, 1, each)
                except UnworkableError as problem:
                    raise problem.within("in one half") from None

    def counted(self, folds: Folds) -> NDArray[np.bool_]:
        """A repeat with the halves of an earlier one is a copy, whatever its folds."""
        halves = (fold.split.roles != UNUSED for fold in folds.outer[:: self.folds])
        return np.repeat(first_occurrences(halves)[::2], self.fold_count)

    def folds_in_halves(self, folds: Folds) -> tuple[OuterFold, ...]:
        """Its own folds lie in halves, so `half_samples` needs no further ones."""
        numbered = enumerate(folds.outer)
        return tuple(replace(fold, half=number // self.folds % 2) for number, fold in numbered)

    def remedies(self, problem: UnworkableError) -> list[str]:
        return ["use scheme kfold"]

    def describe(self, *, stratified: bool) -> str:
        kind = "stratified " if stratified else ""
        return (
            f"{self.folds}-fold {kind}cross-validation within each of two "
            f"disjoint halves, repeated {self.repeats} times"
        )

    def caveats(self) -> Iterator[str]:
        yield say("caveat.split_half", share=self.training_share)


SCHEME = SplitHalf
