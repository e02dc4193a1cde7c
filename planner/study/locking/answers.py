"""A supervisor's signed statement enters the record here."""

from planner.core.digests import short
from planner.core.errors import InputError, RecordError
from planner.record.events import Acknowledged, Approved, ChangesRequested, Commented
from planner.record.exchanged import (
    AcknowledgementStatement,
    ApprovalStatement,
    CommentStatement,
    ReleaseStatement,
)
from planner.record.history import History
from planner.record.statements import SignedStatement, parse_statement, said_with_approval
from planner.record.store import Record
from planner.trust.approval import approval_of, check_acknowledgement, newest_result, runs_under

AnswerEvent = ChangesRequested | Commented | Acknowledged
_FIRST_FORMAT_WITH_COMMENTS = 3


def answer_event(
    record: Record,
    signed: SignedStatement,
    source: str,
    stored_as: str,
    entered: AnswerEvent | None = None,
) -> AnswerEvent:
    """Return the event that a statement makes now, or that it made when it was `entered`."""
    said = signed.statement
    if isinstance(said, ReleaseStatement):
        unseal = record.layout.command("unseal", "FILE")
        raise InputError(f"{source} is a release of labels.\nImport it with: {unseal}")
    if isinstance(said, ApprovalStatement):
        raise InputError(f"{source} lacks the first part of an approval.\nAsk for the file again.")
    lock = next((lock for lock in record.locks if lock.id == said.lock), None)
    if lock is None:
        raise RecordError(f"{source} is about another study, whose lock is {short(said.lock)}.")
    history = record.history.until(entered.seq - 1) if entered else record.history
    by = said.by or lock.plan.people.supervisor or "the supervisor"
    shared = {"by": by, "comment": said.comment, "key": signed.key, "statement": stored_as}
    if isinstance(said, AcknowledgementStatement):
        check_acknowledgement(history, said, source)
        return Acknowledged.model_validate(shared | {"run": said.run, "head": said.head})
    if isinstance(said, CommentStatement):
        _check_comment(history, said, source)
        return Commented.model_validate(shared | {"run": said.run})
    # An older desk has only the request for changes, also for a result. One that an older
    # release entered stays a request, so that its study keeps its status.
    entered_by_older_release = entered and entered.format < _FIRST_FORMAT_WITH_COMMENTS
    if said.format < _FIRST_FORMAT_WITH_COMMENTS and not entered_by_older_release:
        run = newest_result(history, {lock.version})
        if run is not None and not approval_of(history, lock.version).missing:
            return Commented.model_validate(shared | {"run": run})
    return ChangesRequested.model_validate(shared | {"version": lock.version, "lock": lock.id})


def _check_comment(history: History, said: CommentStatement, source: str) -> None:
    if said.run not in runs_under(history, said.lock):
        raise RecordError(f"{source} comments on run {said.run}, which the ledger does not hold.")


def check_answers(record: Record) -> None:
    """Each event says what its signed statement says."""
    for event in record.events:
        if isinstance(event, Approved):
            name = event.signature
        elif isinstance(event, AnswerEvent):
            name = event.statement
        else:
            continue
        if name is None:
            continue
        shown = record.layout.relative(record.layout.path(name))
        try:
            fits = _fits_its_file(record, event, name, shown)
        except InputError as problem:
            raise RecordError(str(problem)) from None
        if not fits:
            raise RecordError(f"Event {event.seq} of the ledger is not what {shown} says.")


def _fits_its_file(record: Record, event: Approved | AnswerEvent, name: str, shown: str) -> bool:
    if isinstance(event, Approved):
        if event.format < _FIRST_FORMAT_WITH_COMMENTS:
            return True
        said = said_with_approval(record.read(name), record.locks[event.version - 1], shown)
        return said is None or (said.by, said.comment) == (event.by, event.comment)
    meant = answer_event(record, parse_statement(record.read(name), shown), shown, name, event)
    return meant.event == event.event and all(
        getattr(event, key) == getattr(meant, key) for key in meant.model_fields_set
    )
