"""Commands return these results. `to_dict` gives the object that `--json` prints.

A field with a leading underscore is a fact that only the wording needs.
"""

from dataclasses import dataclass, field, replace
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from pydantic_core import to_jsonable_python

from planner.core.designs import DesignComparison, DesignOption
from planner.core.deviations import Deviation, Status, those_that_count
from planner.core.findings import Finding, unanswered
from planner.core.power import Power
from planner.core.verdict import VerdictWord
from planner.record.layout import StudyLayout
from planner.record.lock import Lock
from planner.record.notes import RelatedPlan
from planner.record.runs import Approval, ApprovalState, HistoryEntry
from planner.report.results import frames
from planner.report.results.frames import HasDeviations, HasFindings
from planner.trust.state import HypothesisState, Stage, StudyState

if TYPE_CHECKING:
    import pandas as pd

    from planner.report.packet_page import Proposal


@dataclass(frozen=True, kw_only=True, repr=False)
class CommandResult:
    """A command gives the facts, and `wording` adds `text` and `next_step`."""

    text: str = ""
    """The terminal shows this text."""
    next_step: str = ""

    @property
    def exit_code(self) -> int:
        return 0

    def worded(self, text: str, next_step: str) -> Self:
        return replace(self, text=text, next_step=next_step)

    def to_dict(self) -> dict[str, Any]:
        values = {k: v for k, v in vars(self).items() if k != "text" and not k.startswith("_")}
        plain: dict[str, Any] = to_jsonable_python(values)
        return plain

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        # Jupyter would give it the font of prose, in which columns do not line up.
        style = "white-space: pre-wrap; font-family: monospace; word-break: normal"
        return f'<pre style="{style}">{escape(self.text)}</pre>'


@dataclass(frozen=True, kw_only=True, repr=False)
class Shown(CommandResult):
    _html: str

    def _repr_html_(self) -> str:
        return self._html


@dataclass(frozen=True, kw_only=True, repr=False)
class FileResult(CommandResult):
    path: Path
    files: tuple[Path, ...]
    """These are all the files that were written, `path` first."""


@dataclass(frozen=True, kw_only=True, repr=False)
class ExportResult(FileResult):
    _state: StudyState
    _external: tuple[tuple[str, str], ...] = ()
    _score_columns: tuple[str, ...] = ()
    """They say which class each column of scores is for."""


@dataclass(frozen=True, kw_only=True, repr=False)
class KeyResult(FileResult):
    _fingerprint: str
    _guarded: bool
    """It is true if the private key has a passphrase."""


@dataclass(frozen=True)
class RehearsedItems:
    items: int
    """So many development items were tried. Without any, the functions were only loaded."""
    of_systems: int
    """The run will make so many calls of systems, and at most `of_judges` more."""
    of_judges: int
    seconds: float = 0.0
    """The run would take this long at the rehearsal's pace."""
    example: tuple[tuple[str, Any], ...] = ()
    """These are one item's reference and outputs, each after its label."""
    notes: tuple[str, ...] = ()

    @property
    def calls(self) -> int:
        return self.of_systems + self.of_judges


@dataclass(frozen=True, kw_only=True, repr=False)
class RehearsalResult(CommandResult):
    calls: int = 0
    """The run will make at most so many calls for items."""
    _state: StudyState
    _fits: int
    _failures: tuple[str, ...]
    _items: RehearsedItems | None = None


@dataclass(frozen=True, kw_only=True, repr=False)
class CheckResult(HasFindings, CommandResult):
    findings: tuple[Finding, ...]
    designs: tuple[DesignComparison, ...] = ()
    power: Power = field(default_factory=Power)
    """It is that of `main`."""
    hypotheses: dict[str, dict[str, Power]] = field(default_factory=dict)
    """Each further hypothesis has its own `power`."""
    figures: tuple[Path, ...] = ()
    _layout: StudyLayout
    _locked: bool
    _uses_code: bool
    _has_accept: bool = False
    _with_notes: bool = False
    _renamed: str = ""

    @property
    def exit_code(self) -> int:
        """It is 2 where `lock` would stop."""
        errors = any(finding.severity == "error" for finding in self.findings)
        return 2 if errors or unanswered(self.findings) else 0

    def designs_frame(self) -> "pd.DataFrame":
        pairs = [(each.evaluation, option) for each in self.designs for option in each.options]
        frame = frames.frame_of(DesignOption, (option for _, option in pairs))
        frame.insert(0, "evaluation", [evaluation for evaluation, _ in pairs])
        return frame


@dataclass(frozen=True, kw_only=True, repr=False)
class LockResult(HasFindings, HasDeviations, CommandResult):
    lock: str
    version: int
    path: Path
    approval: ApprovalState
    status: Status
    findings: tuple[Finding, ...]
    deviations: tuple[Deviation, ...]
    """This lock introduces these."""
    _state: StudyState
    _filled: tuple[str, ...] = ()
    _written: bool = True
    """It is false where the lock was there already."""


@dataclass(frozen=True, kw_only=True, repr=False)
class PageResult(CommandResult):
    lock: str
    version: int
    approval: ApprovalState | None
    """It is None for a lone lock file, which does not tell."""
    plan: dict[str, Any]
    path: Path | None = None
    _lock: Lock
    _approval: Approval | None
    _state: StudyState | None
    _given: Path
    _proposal: "Proposal"

    def _repr_html_(self) -> str:
        from planner.report.render import page_html

        page = page_html(self._lock, self._approval, self._proposal)
        frame = '<iframe sandbox="" style="width: 100%; height: 48em; border: 0" srcdoc="{}">'
        return f"<div>{frame.format(escape(page))}</iframe></div>"


@dataclass(frozen=True, kw_only=True, repr=False)
class ApprovalResult(CommandResult):
    lock: str
    approval: ApprovalState
    key: str = ""
    signature: Path | None = None
    _version: int
    _description: str = ""
    _state: StudyState | None = None
    """A lone lock file has no state."""
    _decision: str = "approval"
    _comment: str = ""
    """The supervisor signed this with an approval that was just imported."""
    _unseen: tuple[str, ...] = ()
    _withdrawn: str = ""
    """This describes the approval that a request for changes has just ended."""
    _unsigned: bool = False
    """The packet that was answered tells of no signed approval."""


@dataclass(frozen=True, kw_only=True, repr=False)
class StatusResult(HasDeviations, CommandResult):
    study: str
    stage: Stage
    lock: str | None = None
    version: int | None = None
    approval: ApprovalState = "none"
    status: Status | None = None
    verdict: VerdictWord | None = None
    """The newest finished run gave it."""
    scope: str = ""
    """Under a split by time, the verdict is about "the period that was tested" alone."""
    accepted: tuple[Finding, ...] = ()
    """The lock behind the verdict, or else the newest, accepts these blocking findings."""
    deviations: tuple[Deviation, ...] = ()
    differences: tuple[Deviation, ...] = ()
    """These say how draft, data, code and libraries differ from the lock now."""
    head: str | None = None
    path: Path | None = None
    hypotheses: dict[str, HypothesisState] = field(default_factory=dict)
    _state: StudyState | None = None
    _problem: str = ""
    """This says why the record, or else the data, could not be read."""
    _has_marks: bool = False
    """The draft still has a mark to replace."""
    _has_draft: bool = True
    _renamed: str = ""
    """This says how to go on with the record that the plan has under an earlier name."""
    _submitted: str = ""
    _received: bool = False
    """It is true for a packet or a lock on its own."""
    _events: int = 0
    """The packet tells of so many events. Of two about one lock, the later tells of more."""
    _reported: dict[str, HypothesisState] = field(default_factory=dict)
    """A packet with a result reports these hypotheses. One of format 2 reports none."""
    _has_several: bool = False
    """The received lock has several hypotheses."""
    _replaces: frozenset[str] = frozenset()

    def hypotheses_frame(self) -> "pd.DataFrame":
        return frames.standings(self, self.hypotheses)

    def differences_frame(self) -> "pd.DataFrame":
        return frames.frame_of(Deviation, self.differences)


@dataclass(frozen=True, kw_only=True, repr=False)
class OverviewResult(CommandResult):
    studies: tuple[StatusResult, ...]
    _folder: Path

    def to_dict(self) -> dict[str, Any]:
        return {"studies": [study.to_dict() for study in self.studies], "next_step": self.next_step}

    def to_frame(self) -> "pd.DataFrame":
        counted = [
            {"deviations": len(those_that_count(study.deviations))} for study in self.studies
        ]
        rows = [s.to_dict() | count for s, count in zip(self.studies, counted, strict=True)]
        return frames.frame(rows).drop(
            columns=["differences", "hypotheses", "next_step"], errors="ignore"
        )


@dataclass(frozen=True, kw_only=True, repr=False)
class LogResult(CommandResult):
    events: tuple[HistoryEntry, ...]
    head: str | None
    _state: StudyState

    def to_frame(self) -> "pd.DataFrame":
        return frames.frame(list(self.events))


@dataclass(frozen=True, kw_only=True, repr=False)
class VerifyResult(HasDeviations, CommandResult):
    lock: str
    approval: ApprovalState
    head: str
    status: Status
    verdict: VerdictWord | None
    accepted: tuple[Finding, ...] = ()
    deviations: tuple[Deviation, ...]
    hypotheses: dict[str, HypothesisState]
    sealed: bool
    """It is true if the verdict rests on a first release of labels, signed by a trusted key."""
    _why_not_sealed: str
    _release: str
    scope: str = ""
    """Under a split by time, the verdict is about "the period that was tested" alone."""
    checked: tuple[str, ...]
    not_checked: tuple[str, ...]
    todays_rules: tuple[str, ...] = ()
    """These say where today's rules would treat an earlier release's study otherwise."""
    related: tuple[RelatedPlan, ...] = ()
    page_differences: tuple[str, ...] = ()
    """These say where a lock's plain words are not what this release says of its plan."""
    differences: tuple[Deviation, ...]
    _state: StudyState
    _approval: Approval
    """It tells whether the reader trusts the key that signed."""
    _given_data: Path | None
    _lacks_data: bool
    _lacks_outputs: bool

    def hypotheses_frame(self) -> "pd.DataFrame":
        return frames.standings(self, self.hypotheses)

    def differences_frame(self) -> "pd.DataFrame":
        return frames.frame_of(Deviation, self.differences)


@dataclass(frozen=True, kw_only=True, repr=False)
class ReviewResult(CommandResult):
    path: Path
    sampled: int
    counts: dict[str, int] = field(default_factory=dict)
    _state: StudyState
    _evaluation: str
    _named: bool
    """It is true if the user named the sheet."""
    _exported: bool = False
    _report: Path | None = None

    def to_frame(self) -> "pd.DataFrame":
        return frames.frame(list(self.counts.items()), ["category", "errors"])
