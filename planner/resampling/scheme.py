"""What every resampling scheme can do. Its fields are its keys under the plan's `splits`."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Annotated, Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import BeforeValidator, Field, WithJsonSchema

from planner.core.findings import Finding
from planner.core.folds import Folds, OuterFold, Split, first_occurrences
from planner.core.values import PlanSection, PlanText, Share, Whole
from planner.resampling.faults import UnworkableError
from planner.resampling.parts import GivenParts
from planner.resampling.pool import Pool
from planner.resampling.shuffled_folds import k_fold

FOLD_TESTS = ("corrected_t", "corrected_t_strict", "paired_t", "wilcoxon")
ROW_TESTS = ("bootstrap", "mcnemar", "delong")

FoldCount = Annotated[Whole, Field(ge=2)]


class Group(PlanSection):
    """Rows of one group never lie on both sides of a split."""

    column: PlanText
    """The column that says which rows belong together, and are never split apart."""
    pattern: str | None = None
    """A regular expression that cuts the id out of the cell."""


def _named_column(value: Any) -> Any:
    return value if isinstance(value, dict | PlanSection) else {"column": value}


_GROUP_OR_NAME = WithJsonSchema({"anyOf": [Group.model_json_schema(), {"type": "string"}]})


class CommonKeys(PlanSection):
    group: Annotated[Group, BeforeValidator(_named_column), _GROUP_OR_NAME] | None = None
    development: Share | None = None
    """The share of rows set aside for trying ideas with `explore`. The verdict never uses them."""


class Resampling(CommonKeys):
    scheme: ClassVar[str]
    tests: ClassVar[tuple[str, ...]] = FOLD_TESTS
    """These tests may decide a claim."""
    general_test: ClassVar[str] = "corrected_t"
    """This is the one that suits every metric, which advice falls back on."""
    size_key: ClassVar[str] = "scheme"
    """This is the key to blame where the rows are too few."""
    shuffles: ClassVar[bool] = True
    """This says whether a later row may train a model that is tested on an earlier one."""
    scores_each_fold: ClassVar[bool] = True
    """It is false where test parts are too small for a score, so that all are scored as one."""
    draws_parts: ClassVar[bool] = True
    """It is false where the data dictates the test parts, whatever the keys and the seed are."""
    trains: ClassVar[bool] = True
    """It is false where there is no training part, so that nothing is fitted or tuned."""
    keeps_units_whole: ClassVar[bool] = True
    """This says whether it keeps the rows of a group, and twins, on one side of its outer splits.
    """
    lies_in_halves: ClassVar[bool] = False
    """This says whether its own folds lie within disjoint halves of the rows."""
    claim_scope: ClassVar[str] = ""
    """The claim is about this alone. It is empty where the claim is about any rows like these."""

    @property
    def fold_count(self) -> int:
        """This is the test parts of one repeat, as far as the keys tell."""
        return getattr(self, "folds", 1)

    @property
    def repeat_count(self) -> int:
        return getattr(self, "repeats", 1)

    @property
    def time_column(self) -> str | None:
        return None

    @property
    def forecast_horizon(self) -> int:
        """Each row is forecast so many times ahead. It is 0 where the rows are no forecasts."""
        return getattr(self, "horizon", None) or 0

    @property
    def series_columns(self) -> tuple[str, ...]:
        return getattr(self, "series", None) or ()

    @property
    def given_parts(self) -> GivenParts | None:
        return None

    # Keys and tests

    def key_findings(self) -> Iterator[Finding]:
        """This yields faults of the keys, which need no data to be seen."""
        yield from ()

    def refusal(self) -> Finding | None:
        """This returns why it serves exploration only."""
        return None

    def default_test(self, metric: str, *, independent_rows: bool) -> str:
        return self.general_test

    def prefers_halves(self, *, independent_rows: bool) -> bool:
        """This tells whether `half_samples` is the default, since `default_test` does not keep its
        level.
        """
        return False

    def test_findings(self, test: str) -> Iterator[Finding]:
        """This warns where the null simulation found one of the scheme's tests too eager.

        A finding without a fix is given the test that the rows allow in its place.
        """
        yield from ()

    # Splitting. A pool that cannot be split raises `UnworkableError`.

    def folds_in(self, pool: Pool) -> int:
        """This is the test parts of one repeat."""
        return self.fold_count

    @abstractmethod
    def outer(self, pool: Pool, seed: int) -> Iterator[Split]:
        """This yields the splits repeat by repeat."""

    def inner(self, whole: Pool, outer: Split, folds: int, seed: int) -> Iterator[Split]:
        """This returns splits of the training rows of `outer`, on which settings are chosen."""
        return k_fold(whole.within(outer.train), folds, 1, seed)

    def exploration(self, pool: Pool, folds: int) -> "tuple[Resampling, Pool] | None":
        """This returns how `explore` splits the rows that it never tests, where it needs none set
        aside.
        """
        return None

    def counted(self, folds: Folds) -> NDArray[np.bool_]:
        """This returns which outer folds are evidence. A copy of an earlier one is not."""
        return first_occurrences(fold.split.roles for fold in folds.outer)

    def folds_in_halves(self, folds: Folds) -> tuple[OuterFold, ...]:
        """The test `half_samples` takes its standard error from these."""
        return folds.halves

    @property
    def validation_key(self) -> str | None:
        """This is the key under which one validation part takes the place of inner folds."""
        return None

    def remedies(self, problem: UnworkableError) -> list[str]:
        """This returns what else would mend a split that cannot be made."""
        return []

    # Wording

    @abstractmethod
    def describe(self, *, stratified: bool) -> str:
        """This returns a noun phrase, such as "5-fold stratified cross-validation"."""

    def scoped(self, claim: str) -> str:
        """This limits a phrase, such as "supported", to what the design can speak for."""
        return f"{claim} for {self.claim_scope}" if self.claim_scope else claim

    def describe_inner(self, folds: int) -> str:
        return f"{folds} inner folds"

    def part_name(self, number: int) -> str:
        return f"fold {number}"

    def fold_name(self, pool: Pool, split: Split) -> str:
        """The result is empty where a fold has only its number."""
        return ""

    def caveats(self) -> Iterator[str]:
        """This yields what a reader must know beside the result."""
        yield from ()
