"""`packet` writes one file with whatever awaits the supervisor or the keeper of the labels."""

from pathlib import Path

from planner.record.events import Acknowledged, Approved, Commented, LabelsRequested, RunStarted
from planner.record.exchanged import (
    Awaited,
    LabelRequest,
    PacketBody,
    PacketHypothesis,
    PacketResult,
    SignedDecision,
)
from planner.record.packet import encode_packet, with_files
from planner.record.store import Record
from planner.report.formats.lines import to_lines
from planner.report.results.exchange import PacketWritten
from planner.report.view import summary_document
from planner.study.exports import exports_of
from planner.study.record_checks import checked_record
from planner.study.sharing.bundled_data import find_data
from planner.study.sharing.readable_files import readable_files
from planner.study.sharing.stored_leaks import (
    group_ids,
    home_in_locks,
    labels_taken_out,
    refuse_leaks,
)
from planner.study.state import state_of
from planner.study.stored_runs import gather
from planner.study.workspace import Workspace
from planner.trust.approval import (
    last_signed_version,
    run_to_comment_on,
    signature_due,
    signed_decisions,
)
from planner.trust.sealing import awaiting_labels


def packet(
    space: Workspace, out: Path | None, *, overwrite: bool, as_stored: bool
) -> PacketWritten:
    space.refuse_bundle()
    record = checked_record(space)
    out = out or Path(f"{space.layout.name}.v{record.lock.version}.packet")
    exports = exports_of(record, overwrite=overwrite)
    exports.check(out)
    since = last_signed_version(record.history, record.lock.version)
    if not as_stored:
        sent = record.locks[since - 1 :]
        leaks = [*group_ids(sent), *home_in_locks(sent)]
        # The data is read only where the locks alone cannot clear a label.
        if any(labels_taken_out(sent, [])):
            leaks += labels_taken_out(sent, find_data(space, record, required=False))
        refuse_leaks(leaks, "packet")
    if awaiting_labels(record.history):
        record = _with_request(space)
    files = readable_files(space, record, record.locks[since - 1 :])
    body = with_files(_body(record, since), files)
    covered = record.lock.content.code
    differences = space.diff(record.lock).differences if "approval" in body.awaits else ()
    exports.write({out: encode_packet(body)})
    return PacketWritten(
        path=out,
        files=(out,),
        lock=record.lock.id,
        head=body.head,
        awaits=body.awaits,
        prompts=tuple(p for p in covered if covered[p] in files and not p.endswith(".py")),
        unseen=tuple(path for path in covered if covered[path] not in files),
        _state=state_of(record),
        _unlocked=tuple(d for d in differences if not d.field.startswith("environment")),
    )


def _with_request(space: Workspace) -> Record:
    """The request is recorded before the packet is written, since results exist from then on."""
    with space.writing() as record:
        fixed = awaiting_labels(record.history)
        if fixed and all(asked.run != fixed.run for asked in record.all(LabelsRequested)):
            record.append(LabelsRequested(run=fixed.run))
        return record


def _body(record: Record, since: int) -> PacketBody:
    state = state_of(record)
    lock, approval, result = state.lock, state.approval, _result(record)
    unrun = not result and all(run.version != lock.version for run in record.all(RunStarted))
    undecided = approval.missing or signature_due(record.history, lock.version)
    fixed = awaiting_labels(record.history)
    last = next(event for event in reversed(record.events) if not isinstance(event, Commented))
    awaited: dict[Awaited, bool] = {
        "approval": undecided or (unrun and not approval.key),
        "labels": fixed is not None,
        "acknowledgement": result is not None and not isinstance(last, Acknowledged),
    }
    signed = (
        SignedDecision(version=each.version, key=each.key, approves=isinstance(each, Approved))
        for each in signed_decisions(record.history)
    )
    return PacketBody(
        study=record.layout.name,
        awaits=tuple(kind for kind, due in awaited.items() if due),
        locks=tuple(each.text.decode() for each in record.locks[since - 1 :]),
        earlier=tuple(each.id for each in record.locks[: since - 1]),
        signed=tuple(signed),
        code={},
        approval=approval.description,
        approval_key=approval.key,
        head=record.events[-1].hash,
        history=tuple(entry.summary for entry in state.log),
        result=result,
        request=LabelRequest(run=fixed.run, predictions=fixed.predictions) if fixed else None,
    )


def _result(record: Record) -> PacketResult | None:
    """An earlier lock's result is sent only with an approved lock that differs in minor ways."""
    state = state_of(record)
    version = record.lock.version
    standing = run_to_comment_on(record.history, version)
    runs = [
        r.number for r in state.stored_runs if r.lock.version == version or r.number == standing
    ]
    if not runs:
        return None
    run = gather(record, runs[-1], ())
    page = to_lines(summary_document(run))
    hypotheses = {
        name: PacketHypothesis.model_validate(each) for name, each in state.hypotheses.items()
    }
    return PacketResult(
        run=run.number,
        verdict=run.first.verdict.verdict,
        status=run.first.status,
        page=page,
        hypotheses=hypotheses,
    )
