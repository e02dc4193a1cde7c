"""`log` tells a study's history."""

from planner.report.results.types import LogResult
from planner.study.state import state_of
from planner.study.workspace import Workspace


def log(space: Workspace) -> LogResult:
    record = space.record()
    if not record.events:
        space.draft()
    state = state_of(record)
    return LogResult(events=state.log, head=state.head, _state=state)
