"""The program holds a lock in these types, whichever format it was stored in."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from pydantic import BaseModel, ConfigDict

from planner.core.descriptions import MAIN, DataRecord, EncoderPin, ModelRecord, Seal, SliceCount
from planner.core.deviations import Category, Deviation
from planner.core.findings import Finding, accepted
from planner.core.power import Power
from planner.core.rules import Rules
from planner.experiment.compile import compile_plan
from planner.experiment.experiment import Experiment
from planner.plan.default_tests import FEWEST_GROUPS, ON_FEW_GROUPS, ON_SMALL_HALVES, DefaultTests
from planner.plan.schema import Plan

PendingPart = Literal["data", "code"]
Look = Literal["scored", "explored"]


@dataclass(frozen=True)
class FoldsRecord:
    digest: str
    """It covers the stored fold membership."""
    cases_digest: str
    """It covers the stored targets, groups and slice membership."""
    rows: int
    """The run uses this many rows."""
    development_rows: int
    groups: int | None
    test_sizes: tuple[int, ...]
    inner_folds: int
    class_counts: tuple[int, ...] = ()
    """They count only the rows that the run uses."""
    slices: tuple[SliceCount, ...] = ()
    names: tuple[str, ...] = ()
    """These name the outer folds, where each is a group."""
    all_groups: int | None = None
    """Unlike `groups`, this includes those of the development rows."""
    group_example: tuple[str, ...] = ()
    """This is a made-up value of the group's column, and the part of it that names its group."""


@dataclass(frozen=True)
class LockedEvaluation:
    """An evaluation is one hypothesis on one data set."""

    data: DataRecord | None = None
    """It is None while the data is pending, and so is `folds`."""
    folds: FoldsRecord | None = None
    models: dict[str, ModelRecord] = field(default_factory=dict)
    power: Power | None = None
    """One data set of several has none, and neither has a lock of format 1 or 2."""


@dataclass(frozen=True)
class Exposure:
    """These evaluation rows had been scored or explored when a lock was written."""

    study: str
    how: Look
    rows: int
    own: bool = False
    """This very study saw them, which stays true if it is renamed."""
    evaluation: str = MAIN
    sampled: bool = False
    """Only some rows could be paired, so there may be more."""

    @property
    def count(self) -> str:
        return f"at least {self.rows:,}" if self.sampled else f"{self.rows:,}"


@dataclass(frozen=True)
class Revision:
    """A revision says how a lock differs from the one before it."""

    kind: Literal["amendment", "binding"]
    previous: str
    reason: str
    after_results: bool
    changes: tuple[Deviation, ...] = ()
    bound: tuple[PendingPart, ...] = ()
    category: Category | None = None
    effect: str = ""


class ResolvedContent(BaseModel):
    """This is a plan with all that follows from it: data, folds, models, code and libraries."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    rules: int
    wording: int = 1
    """This is the edition of the words on its page."""
    plan: Plan
    family: tuple[str, ...] = ()
    """These hypotheses share alpha. The list freezes at the first result, with dropped ones."""
    post_hoc: dict[str, tuple[str, ...]] = {}
    """These fields, by hypothesis, were added after results."""
    warnings: tuple[Finding, ...] = ()
    """These are the warnings and notes of the check."""
    evaluations: dict[str, LockedEvaluation]
    code: dict[str, str] = {}
    """The digests go by path, relative to the plan."""
    encoders: tuple[EncoderPin, ...] = ()
    pending: tuple[PendingPart, ...] = ()
    environment: dict[str, str] = {}
    """These are the versions of Python and of the libraries that shape results."""
    supporting: tuple[str, ...] = ()
    """Another release of one of these libraries is only ever a minor difference."""


class LockContent(ResolvedContent):
    """A lock adds the plan's place in the study's history."""

    version: int
    revision: Revision | None = None
    exposure: tuple[Exposure, ...] = ()
    history: tuple[str, ...] = ()
    """This is what the ledger held before this lock, in words and without times."""
    ledger_head: str | None = None


@dataclass(frozen=True)
class ResolvedPlan:
    """A plan that is ready to be evaluated. It is a lock, or a draft that is explored."""

    id: str
    """This is the digest of the file that the record stores for it."""
    content: ResolvedContent

    @property
    def rules(self) -> Rules:
        """A study keeps those of its first lock, so that upgrading is never a deviation."""
        return Rules(self.content.rules)

    @property
    def default_tests(self) -> DefaultTests:
        """A draft that names no test is held against this lock with these."""
        too_small = any(finding.code == "test.no_halves" for finding in self.content.warnings)
        instead = {}
        for key, locked in self.evaluations.items():
            if locked.folds and (locked.folds.groups or FEWEST_GROUPS) < FEWEST_GROUPS:
                instead[key] = ON_FEW_GROUPS
            elif too_small and self.experiment[key].test.method == ON_SMALL_HALVES:
                instead[key] = ON_SMALL_HALVES
        return DefaultTests(instead=instead).under(self.rules)

    @property
    def plan(self) -> Plan:
        return self.content.plan

    @cached_property
    def experiment(self) -> Experiment:
        compiled = compile_plan(self.plan, self.content.family).under(self.rules)
        return compiled.with_post_hoc(self.content.post_hoc)

    def scope(self, name: str = MAIN) -> str:
        """A hypothesis's claim is about this alone. For most designs it is empty."""
        hypothesis = self.experiment.hypotheses.get(name)
        return hypothesis.resampling.claim_scope if hypothesis else ""

    @property
    def seal(self) -> Seal | None:
        """Every evaluation has the same commitment."""
        return next((each.data.seal for each in self.evaluations.values() if each.data), None)

    @property
    def accepted(self) -> tuple[Finding, ...]:
        """These are the blocking findings, each with its author's reason."""
        return accepted(self.content.warnings)

    @property
    def evaluations(self) -> dict[str, LockedEvaluation]:
        return self.content.evaluations


@dataclass(frozen=True)
class Lock(ResolvedPlan):
    content: LockContent
    text: bytes
    """These are the stored bytes, with LF line ends. They are never serialised again."""
    format: int

    @property
    def version(self) -> int:
        return self.content.version
