"""The state of a study is derived once from its ledger. Every command and output reads it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from planner.core.descriptions import MAIN
from planner.core.deviations import Deviation, Status, those_that_count
from planner.core.findings import Finding
from planner.core.verdict import VerdictWord
from planner.record.events import ErrorsReviewed, LabelsRequested, RunFinished, RunStarted
from planner.record.history import History
from planner.record.layout import StudyLayout
from planner.record.lock import Lock
from planner.record.runs import Approval, HistoryEntry
from planner.record.summaries import summaries
from planner.trust.approval import approval_of
from planner.trust.deviations import recorded_deviations
from planner.trust.related import lost_results
from planner.trust.sealing import awaiting_labels
from planner.trust.status import status_of
from planner.trust.submissions import submissions_for

Stage = Literal[
    "draft",
    "pending",
    "awaiting_approval",
    "awaiting_scores",
    "awaiting_labels",
    "labels_released",
    "awaiting_acknowledgement",
    "changes_requested",
    "replaced",
    "ready",
    "finished",
    "damaged",
]


@dataclass(frozen=True)
class FinishedRun:
    """A run gave its verdicts. These are its two events and the lock that it ran."""

    started: RunStarted
    finished: RunFinished
    lock: Lock

    @property
    def number(self) -> int:
        return self.started.run


@dataclass(frozen=True)
class HypothesisState:
    """This is where one hypothesis stands. Its fields are the keys of its public JSON."""

    verdict: VerdictWord | None
    """The newest run that tested the hypothesis gave this verdict."""
    status: Status
    status_reasons: tuple[str, ...]
    """These say why the status is not confirmatory."""
    first_verdict: VerdictWord | None
    """It may be that of a run which the ledger no longer shows."""
    scope: str
    """The verdict is about this alone, such as a period. For most designs it is empty."""


@dataclass(frozen=True, eq=False)
class StudyState:
    """The state reads no file. It computes each part on first use, and at most once.

    A study without a lock has only a `stage`, a `log` and empty lists of runs and deviations.
    """

    layout: StudyLayout
    history: History = field(default_factory=lambda: History(()))
    lost_runs: frozenset[int] = frozenset()
    """The files of the runs with these numbers were declared lost."""
    _approvals: dict[int, Approval] = field(default_factory=dict, init=False, repr=False)

    @property
    def locks(self) -> tuple[Lock, ...]:
        return self.history.locks

    @property
    def lock(self) -> Lock:
        """The newest lock is the one in force."""
        return self.history.lock

    @property
    def head(self) -> str | None:
        return self.history.events[-1].hash if self.history.events else None

    @cached_property
    def log(self) -> tuple[HistoryEntry, ...]:
        """The log has one sentence for each event."""
        return summaries(self.history)

    @property
    def approval(self) -> Approval:
        """This is the approval of the newest lock."""
        return self.approval_for(self.lock)

    def approval_for(self, lock: Lock, trusted: Sequence[str] = ()) -> Approval:
        """An approval is `trusted` where one of the keys with these fingerprints signed it."""
        if trusted:
            return approval_of(self.history, lock.version, trusted=trusted)
        if lock.version not in self._approvals:
            self._approvals[lock.version] = approval_of(self.history, lock.version)
        return self._approvals[lock.version]

    @cached_property
    def finished_runs(self) -> tuple[FinishedRun, ...]:
        """The ledger knows the verdicts of these runs, even where their files are lost."""
        started = {event.run: event for event in self.history.all(RunStarted)}
        runs = []
        for finished in self.history.all(RunFinished):
            if start := started.get(finished.run):
                runs.append(FinishedRun(start, finished, self.locks[start.version - 1]))
        return tuple(runs)

    @cached_property
    def stored_runs(self) -> tuple[FinishedRun, ...]:
        """These finished runs still have their files."""
        return tuple(run for run in self.finished_runs if run.number not in self.lost_runs)

    @cached_property
    def deviations(self) -> tuple[Deviation, ...]:
        """They include revisions before any result, additions post hoc and what was put back."""
        return recorded_deviations(self.history)

    @cached_property
    def counted_deviations(self) -> tuple[Deviation, ...]:
        """Wherever an output gives a number of deviations, it counts these."""
        return those_that_count(self.deviations)

    @cached_property
    def hypotheses(self) -> dict[str, HypothesisState]:
        """These are the newest lock's, and any that had a verdict before it was dropped."""
        names = [MAIN, *(self.lock.plan.hypotheses or ())]
        for run in self.finished_runs:
            names.extend(run.finished.hypotheses)
        return {name: self._hypothesis(name) for name in dict.fromkeys(names)}

    def _hypothesis(self, name: str) -> HypothesisState:
        runs = [run for run in self.finished_runs if run.finished.verdict_of(name)]
        verdicts = [run.finished.verdict_of(name) for run in runs]
        status, reasons = status_of(self.history, name, self.deviations)
        return HypothesisState(
            verdict=verdicts[-1] if verdicts else None,
            status=status,
            status_reasons=reasons,
            first_verdict=self.forgotten_verdict(name) or (verdicts[0] if verdicts else None),
            scope=(runs[-1].lock if runs else self.lock).scope(name),
        )

    def forgotten_verdict(self, name: str) -> VerdictWord | None:
        """A run before all those that the ledger shows gave this verdict on the hypothesis."""
        for other in lost_results(self.history, name):
            if other.verdict:
                return other.verdict
        return None

    @property
    def accepted(self) -> tuple[Finding, ...]:
        """The lock behind the newest verdict accepts these, whatever a later lock mended."""
        return (self.finished_runs[-1].lock if self.finished_runs else self.lock).accepted

    @cached_property
    def stage(self) -> Stage:
        if not self.locks:
            return "draft"
        if awaiting_labels(self.history):
            return "awaiting_labels"
        if any(run.lock.version == self.lock.version for run in self.stored_runs):
            return "finished"
        if self.approval.missing:
            return "awaiting_approval"
        if self.lock.content.pending:
            return "pending"
        return "awaiting_scores" if self.unscored else "ready"

    @cached_property
    def unscored(self) -> tuple[tuple[str, str], ...]:
        """Each pair is an evaluation and an external model of it that has no scores yet."""
        return tuple(
            (evaluation, model)
            for evaluation in self.lock.evaluations
            for model, scores in submissions_for(self.history, self.lock, evaluation).items()
            if scores is None
        )

    @cached_property
    def review_due(self) -> str | None:
        """The errors of this evaluation in the newest run are still to be reviewed."""
        if not self.stored_runs:
            return None
        run = self.stored_runs[-1]
        reviewed = {e.evaluation for e in self.history.all(ErrorsReviewed) if e.run == run.number}
        for key, evaluation in run.lock.experiment.evaluations.items():
            if evaluation.error_review and key not in reviewed:
                return key
        return None

    @property
    def labels_requested(self) -> bool:
        """It is true once the sealed labels have been asked for, for any run."""
        return bool(self.history.all(LabelsRequested))
