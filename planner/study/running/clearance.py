"""A run is cleared here before any score exists."""

from planner.core.deviations import major
from planner.core.errors import DeviationError, InputError
from planner.data.dataset import Dataset
from planner.record.events import RunFinished
from planner.record.store import Record
from planner.report.results.lines import listed, locked_versions
from planner.study.state import state_of
from planner.study.workspace import LockDiff, dataset_of
from planner.trust.deviations import missing_approval


def cleared_to_score(
    record: Record, diff: LockDiff, *, unapproved: bool = False, may_deviate: bool = True
) -> dict[str, Dataset]:
    """Stop before any score exists, if something that matters differs from the lock."""
    layout, lock = record.layout, record.lock
    if lock.content.pending:
        waiting = " and ".join(lock.content.pending)
        raise InputError(
            f"Lock v{lock.version} still waits for its {waiting}.\n"
            f"Fill that in with: {layout.command('bind')}"
        )
    changed = major(diff.differences)
    if diff.absent and not changed:
        raise diff.absent
    approval = state_of(record).approval
    lacking = approval.missing and not unapproved
    if changed or lacking:
        stops = [*changed, *([missing_approval(record.history, lock.version)] if lacking else [])]
        remedy = f"Undo the change, or record it: {layout.command('amend', '--reason TEXT')}"
        if not changed and approval.changes_requested:
            amend = layout.command("amend", "--reason TEXT")
            remedy = f"Approval: {approval.description}\nEdit the draft, then: {amend}"
        elif not changed:
            remedy = (
                f"Make the file to send to your supervisor: {layout.command('packet')}\n"
                f"With their answer: {layout.command('approve', '--signature FILE')}"
            )
        elif pins := locked_versions(changed):
            remedy = f"{pins}\n{remedy}"
        if any(major(data.differences) for data in diff.data.values()) and record.all(RunFinished):
            remedy += "\nKeep the earlier data too: without it, no earlier run can be reproduced."
        if may_deviate:
            at_once = layout.command("run", "--deviate REASON")
            remedy += f"\nOr run at once, flagged in the report: {at_once}"
        stopped = f"Stopped before any score, since this differs from lock v{lock.version}:"
        raise DeviationError(f"{stopped}\n{listed(stops)}\n{remedy}", stops)
    return {key: dataset_of(data) for key, data in diff.data.items()}
