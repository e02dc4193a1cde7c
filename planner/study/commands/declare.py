"""`declare` records a deviation that the tool cannot see."""

from planner.core.errors import InputError
from planner.core.findings import suggest
from planner.plan.schema import Plan
from planner.record import store
from planner.record.events import Declared
from planner.report.results.types import StatusResult
from planner.study.arguments import Explanation, required_text
from planner.study.state import status_result
from planner.study.stored_reports import refresh_report
from planner.study.workspace import Workspace

_FIELD_ROOTS = (*Plan.model_fields, "code", "environment", "approval")


def declare_lost(space: Workspace, what: str, why: Explanation) -> StatusResult:
    """The ledger keeps what those files showed, so the loss changes no status."""
    space.refuse_bundle()
    _ = store.Record(space.layout).lock  # refuses before any folder is made
    with store.writing(space.layout, space.note) as record:
        event = Declared(
            version=record.lock.version,
            lock=record.lock.id,
            field="environment.record",
            planned="every stored file kept",
            actual=required_text(what, "What is lost"),
            severity="minor",
            lost=record.missing_results(),
            **vars(why),
        )
        record.after(event, {}).check_files()
        if not event.lost:
            raise InputError("No stored file is missing, so there is nothing to declare lost.")
        record.append(event)
        refresh_report(space, record)
        return status_result(record)


def declare(
    space: Workspace, actual: str, why: Explanation, field: str, planned: str | None, minor: bool
) -> StatusResult:
    if (root := field.partition(".")[0]) not in _FIELD_ROOTS:
        raise InputError(f'"{field}" is no part of a study.\n{suggest(root, _FIELD_ROOTS)}')
    with space.writing() as record:
        event = Declared(
            version=record.lock.version,
            lock=record.lock.id,
            field=required_text(field, "The field"),
            planned=planned and required_text(planned, "What was planned"),
            actual=required_text(actual, "What happened"),
            severity="minor" if minor else "major",
            **vars(why),
        )
        record.append(event)
        refresh_report(space, record)
        return status_result(record)
