"""These are the results of the commands around sealed labels, with their terminal text."""

from dataclasses import dataclass

from planner.core.deviations import Deviation, Status
from planner.core.digests import short
from planner.core.findings import Finding
from planner.core.seal import SPLIT_COLUMN
from planner.core.words import counted, listing
from planner.plan import yaml_text
from planner.record.layout import quoted
from planner.record.runs import ApprovalState
from planner.report.results.frames import HasDeviations, HasFindings
from planner.report.results.lines import listed, paragraphs
from planner.report.results.next_step import next_step
from planner.report.results.types import CommandResult, FileResult
from planner.trust.state import Stage, StudyState


@dataclass(frozen=True, kw_only=True, repr=False)
class SealResult(HasFindings, FileResult):
    task: str
    rows: int
    test_rows: int
    classes: tuple[str, ...]
    findings: tuple[Finding, ...]
    _target: str
    _group: str | None


@dataclass(frozen=True, kw_only=True, repr=False)
class AwaitingLabels(HasDeviations, CommandResult):
    """`run` gives this in place of a verdict while the labels are sealed."""

    lock: str
    run: int
    predictions: str
    status: Status
    approval: ApprovalState
    deviations: tuple[Deviation, ...]
    head: str
    stage: Stage = "awaiting_labels"
    verdict: None = None
    report: None = None
    _state: StudyState


@dataclass(frozen=True, kw_only=True, repr=False)
class ReleaseResult(FileResult):
    lock: str
    predictions: str
    earlier: int


def seal(result: SealResult) -> SealResult:
    data, public, labels = result.files
    keys = {
        "data": {"file": data.name, "seal": public.name, "task": result.task},
        "splits": {"scheme": "given", "column": SPLIT_COLUMN},
    }
    keys["data"]["target"] = result._target
    keys["splits"] |= {"group": result._group} if result._group else {}
    classes = f" into {listing(result.classes, 12)}" if result.classes else ""
    positive = ""
    if len(result.classes) == 2:
        positive = "\nIt also names the class of interest, under data.positive."
    text = paragraphs(
        *(f"{f.severity} {f.code}\n{f.message}\n{f.fix}" for f in result.findings),
        f"Sealed the labels of {result.test_rows:,} of {result.rows:,} rows, "
        f"for {result.task}{classes}.\n"
        f"For the student:  {data} and {public}\n"
        f"Keep to yourself: {labels}, with a backup, and the file that you sealed",
        "The student's plan, beside those files, has these keys:\n"
        + yaml_text.dump(keys).rstrip()
        + positive,
    )
    release = f"planner release PACKET --labels {quoted(labels)} --key KEY"
    return result.worded(text, f"When their packet comes, use the desk, or: {release}")


def awaiting(result: AwaitingLabels) -> AwaitingLabels:
    text = paragraphs(
        f"Run {result.run} stored its predictions ({short(result.predictions)}). "
        "The test labels are sealed, so there is no verdict yet.",
        f"Deviations:\n{listed(result.deviations)}" if result.deviations else "",
        "You may still amend the plan and run again. Results count as existing from the first "
        "packet that asks for the labels."
        if not result._state.labels_requested
        else "The labels were asked for before. If the keeper has released them for another lock "
        "or other predictions, a further release is not confirmatory.",
    )
    return result.worded(text, next_step(result._state))


def release(result: ReleaseResult) -> ReleaseResult:
    again = (
        f"They were released {counted(result.earlier, 'time')} before, "
        "so this study is not confirmatory."
    )
    text = (
        f"Released the labels for the lock {short(result.lock)} and the predictions "
        f"{short(result.predictions)}.\n{again if result.earlier else 'It is their first release.'}"
        f"\nWrote {result.path}"
    )
    return result.worded(text, "Send that file to the student, who runs: planner unseal PLAN FILE")
