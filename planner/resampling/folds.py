"""A scheme's folds at both levels, validated as they are produced."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from planner.core.errors import PlanError
from planner.core.findings import Finding, error
from planner.core.folds import TEST, TRAIN, Folds, OuterFold, Split
from planner.core.words import capital
from planner.resampling.faults import UnworkableError, capacity, require_usable, scarce_classes
from planner.resampling.halves import HalfSamples
from planner.resampling.pool import Pool
from planner.resampling.scheme import Resampling

MOST_OUTER_FOLDS = 2_000
MOST_INNER_FOLDS = 100
MOST_MEMBERSHIPS = 1_000_000_000
"""This limits rows times splits, since each pair takes one byte."""


@dataclass(frozen=True)
class Nesting:
    resampling: Resampling
    pool: Pool
    seed: int
    inner_folds: int
    """It is 0 where nothing is chosen."""
    needs_every_class: bool = True
    """This says whether the metric is undefined on a test part that lacks a class."""

    def folds(self, scope: str = "", other_share: str = "") -> Folds:
        """`scope` opens a refusal where the pool is a part of the rows; `other_share` mends it."""
        if passed := self._limit_fault():
            field, limit = passed
            fix = (
                "Use fewer. Five folds with five repeats and three inner folds serve most studies."
            )
            raise PlanError([error("splits.limit", field, f"The plan asks for {limit}.", fix)])
        try:
            return self._produce()
        except UnworkableError as problem:
            raise PlanError([self._explain(problem, scope, other_share)]) from None

    def halves(self, pairs: int) -> tuple[OuterFold, ...]:
        """This raises UnworkableError where the rows are too few for halves, or too many."""
        scheme, inner = self.resampling, self.inner_folds
        folds = scheme.folds_in(self.pool)
        in_pair = min(2 * folds, self.pool.unit_count)
        count = (folds * scheme.repeat_count + pairs * in_pair) * (1 + inner)
        if count * self.pool.total > MOST_MEMBERSHIPS:
            raise UnworkableError(
                f"they would make {count:,} splits of {self.pool.total:,} rows, past the limit "
                f"of {MOST_MEMBERSHIPS:,} for their product"
            )
        try:
            return HalfSamples(scheme, self.pool, self.seed, inner, self._any_class).folds(pairs)
        except UnworkableError as problem:
            raise problem.within("in one half") from None

    def _produce(self) -> Folds:
        scheme, outer, names = self.resampling, [], []
        # The outer level goes first, so that its faults are not blamed on the inner one.
        for number, split in enumerate(scheme.outer(self.pool, self.seed), 1):
            names.append(name := scheme.fold_name(self.pool, split))
            where = f'fold "{name}"' if name else scheme.part_name(number)
            roles = []
            if scheme.trains:
                roles.append(TRAIN)
            if scheme.scores_each_fold:
                roles.append(TEST)
            require_usable(self.pool, split, where, roles=roles, any_class=self._any_class)
            outer.append(split)
        each = scheme.folds_in(self.pool)
        return Folds(
            tuple(
                OuterFold(n // each, s, self._inner(s, n + 1), names[n])
                for n, s in enumerate(outer)
            )
        )

    @property
    def _any_class(self) -> bool:
        """Parts that the data dictates cannot be drawn anew until each holds every class."""
        return not (self.needs_every_class or self.resampling.draws_parts)

    def _inner(self, outer: Split, number: int) -> tuple[Split, ...]:
        if not self.inner_folds:
            return ()
        scheme = self.resampling
        try:
            made = tuple(scheme.inner(self.pool, outer, self.inner_folds, self.seed))
            for index, split in enumerate(made, 1):
                where = "the validation split" if len(made) == 1 else f"inner fold {index}"
                require_usable(self.pool, split, where, any_class=self._any_class)
        except UnworkableError as problem:
            raise problem.within(f"within the training rows of fold {number}", inner=True) from None
        return made

    def _limit_fault(self) -> tuple[str, str] | None:
        """This returns the key to lower, and the limit that the design passes."""
        scheme, inner = self.resampling, self.inner_folds
        folds, repeats = scheme.folds_in(self.pool), scheme.repeat_count
        field = "splits.scheme"
        if scheme.size_key == "folds":
            field = "splits.repeats" if repeats > folds else "splits.folds"
        if (outer := folds * repeats) > MOST_OUTER_FOLDS:
            return field, f"{outer:,} outer folds, past the limit of {MOST_OUTER_FOLDS:,}"
        if inner > MOST_INNER_FOLDS:
            limit = f"{inner:,} inner folds, past the limit of {MOST_INNER_FOLDS:,}"
            return "selection.inner_folds", limit
        if (count := outer * (1 + inner)) * self.pool.total > MOST_MEMBERSHIPS:
            size = f"{count:,} splits of {self.pool.total:,} rows"
            return field, f"{size}, past the limit of {MOST_MEMBERSHIPS:,} for their product"
        return None

    def _explain(self, problem: UnworkableError, scope: str, other_share: str) -> Finding:
        scheme, most = self.resampling, capacity(self.pool)
        key = scheme.validation_key if problem.inner else scheme.size_key
        fixes = []
        if key is None:
            field, value = "selection.inner_folds", self.inner_folds
            if count := _largest(min(most, value - 1), lambda n: self._works(None, n)):
                fixes.append(f"use at most {count} inner folds")
        else:
            field, value = f"splits.{key}", getattr(scheme, key)
            if key not in ("folds", "scheme") and most >= 2:
                fixes.append(f"change {field}")
        if scheme.size_key == "folds" and not fixes:
            fixes += self._fewer_folds(min(most, scheme.fold_count - (not problem.inner)))
        fixes += scheme.remedies(problem)
        if other_share and scope:
            fixes.append(other_share)
        fix = ", or ".join([*fixes, *self._other_data(problem.classes)])
        message = f"{scope}{field} is {value}, but {problem.fault}."
        return error("splits.unworkable", field, message, f"{capital(fix)}.")

    def _other_data(self, lacking: Sequence[str]) -> list[str]:
        if not lacking:
            return ["get more data"]
        names = self.pool.class_names
        scarce = {*lacking, *scarce_classes(self.pool, self.resampling.fold_count)}
        which = "that class" if len(scarce) == 1 else "those classes"
        if len(names) - len(scarce) < 2:
            return [f"get more data of {which}"]
        return [
            f"merge {which} into a larger one with data.relabel",
            "list the other classes under data.only",
        ]

    def _fewer_folds(self, start: int) -> list[str]:
        for inner in (self.inner_folds, *range(min(self.inner_folds - 1, start), 1, -1)):
            if count := _largest(start, lambda n: self._works(n, inner)):  # noqa: B023
                fewer = f" with {inner} inner folds" if inner < self.inner_folds else ""
                return [f"use at most {count} folds{fewer}"]
        if self.inner_folds and (count := _largest(start, lambda n: self._works(n, 0))):
            return [f"use at most {count} folds and tune nothing"]
        return []

    def _works(self, folds: int | None, inner_folds: int) -> bool:
        scheme = self.resampling.model_copy(update={"folds": folds} if folds else {})
        try:
            replace(self, resampling=scheme, inner_folds=inner_folds)._produce()
        except UnworkableError:
            return False
        return True


def _largest(start: int, works: Callable[[int], bool]) -> int | None:
    """This tries each count from `start` down, and in strides above 50, where no study lies."""
    count = start
    while count >= 2 and not works(count):
        count = max(50, count // 2) if count > 50 else count - 1
    return count if count >= 2 else None
