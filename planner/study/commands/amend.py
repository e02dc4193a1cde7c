"""`amend` writes a new lock that records what changed."""

from planner.report.results.types import LockResult
from planner.study.arguments import Explanation
from planner.study.locking.amending import write_amendment
from planner.study.locking.locking import lock_result
from planner.study.stored_reports import refresh_report
from planner.study.workspace import Workspace


def amend(space: Workspace, why: Explanation) -> LockResult:
    with space.writing() as record:
        write_amendment(space, record, space.diff(record.lock, strict=True), why)
        refresh_report(space, record)
        return lock_result(space, record)
