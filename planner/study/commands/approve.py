"""`approve` takes the supervisor's decision on a study, or on a packet or a lock on its own."""

from dataclasses import replace
from pathlib import Path

from planner.core.digests import digest
from planner.core.errors import InputError, PlannerError, RecordError
from planner.core.words import inline
from planner.record import signatures
from planner.record.contents import portable_name
from planner.record.events import Approved, ChangesRequested, Commented
from planner.record.exchanged import AcknowledgementStatement, ChangesStatement, CommentStatement
from planner.record.exports import Exports
from planner.record.formats import FORMAT
from planner.record.lock import Lock
from planner.record.packet import is_packet, read_packet
from planner.record.statements import (
    SignedStatement,
    holds_statement,
    parse_statement,
    read_answer,
    said_with_approval,
    sign_approval,
    sign_statement,
)
from planner.record.store import Record
from planner.report.results.types import ApprovalResult
from planner.study.arguments import optional_text, required_text
from planner.study.locking.answers import answer_event
from planner.study.sharing.proposals import received_proposal
from planner.study.sharing.received import (
    answer_path,
    later_version,
    named_lock,
    refuse_edited,
    refuse_replaced,
)
from planner.study.state import state_of
from planner.study.stored_reports import refresh_report
from planner.study.workspace import Workspace
from planner.trust.approval import approval_of, covering_versions, run_to_comment_on, signature_due

MOST_EVIDENCE_BYTES = 50_000_000


def approve(
    space: Workspace,
    *,
    key: Path | None = None,
    signature: Path | None = None,
    by: str | None = None,
    evidence: Path | None = None,
    comment: str = "",
    acknowledge: bool = False,
    overwrite: bool = False,
    passphrase: signatures.Passphrase = None,
) -> ApprovalResult:
    space.refuse_bundle()
    if (key and signature) or not (key or signature or by is not None):
        raise InputError(
            "Say how the plan is approved, in one way.\n"
            "Use --key FILE to sign, --signature FILE to import a signature, "
            "or --by NAME for an approval on paper."
        )
    lock, whole = named_lock(space)
    if evidence and whole is None:
        raise InputError(
            f"{space.given} is on its own, so no evidence can be kept with it.\n"
            "Leave out --evidence, and send that file to the student."
        )
    packet = read_packet(space.given) if is_packet(space.given) else None
    if acknowledge or (packet and packet.body.awaits == ("acknowledgement",)):
        if not (packet and packet.body.result and key):
            raise InputError(
                "A result is acknowledged on a packet that holds one, with --key.\n"
                "The student makes it after the run, with: planner packet PLAN"
            )
        statement = AcknowledgementStatement(
            format=FORMAT,
            lock=lock.id,
            by=optional_text(by),
            head=packet.body.head,
            comment=optional_text(comment),
            **packet.body.result.model_dump(include={"run", "verdict", "status"}),
        )
        return _state_alone(space, lock, statement, key, passphrase, overwrite)
    signed = read_answer(signature) if signature else None
    if whole and signature and signed and holds_statement(signed):
        _refuse_additions(signature, by or comment or evidence)
        return _enter(space, parse_statement(signed, str(signature)), str(signature))
    if key:
        refuse_edited(lock, space.given)
        if whole is None:
            refuse_replaced(space.given, later_version(space.given, lock.id))
        secret = signatures.load_private_key(key, passphrase)
        signed = sign_approval(lock, secret, optional_text(by), optional_text(comment))
    if whole is None:
        if not (key and signed):
            raise InputError(f"{space.given} is on its own, so it can only be signed: use --key.")
        return _sign_alone(space, lock, signed, overwrite)
    name = "" if by is None else required_text(by, "The name")
    remark = optional_text(comment)
    with space.writing() as record:
        _refuse_replaced(record, lock)
        if signature and signed:
            lock = _signed_lock(record, signed, signature)
            if said := said_with_approval(signed, lock, str(signature)):
                _refuse_additions(signature, by or comment)
                name, remark = said.by, said.comment
        prefix, files = f"approvals/{len(record.events) + 1}", {}
        event = Approved(
            version=lock.version,
            lock=lock.id,
            by=name,
            comment=remark,
            key=_key_of(record, lock, signed, str(signature or key)) if signed else "",
            signature=f"{prefix}.sig" if signed else None,
            evidence=f"{prefix}-{portable_name(evidence.name)}" if evidence else None,
        )
        if event.signature and signed:
            files[event.signature] = signed
        if event.evidence and evidence:
            if evidence.stat().st_size > MOST_EVIDENCE_BYTES:
                raise InputError(f"{evidence} passes the limit of {MOST_EVIDENCE_BYTES:,} bytes.")
            files[event.evidence] = evidence.read_bytes()
        record.append(event, files)
        refresh_report(space, record)
        stored = record.layout.path(event.signature) if event.signature else None
        return replace(_decided(record, stored), _comment=remark if signature else "")


def request_changes(
    space: Workspace,
    comment: str,
    by: str | None,
    key: Path | None = None,
    passphrase: signatures.Passphrase = None,
    overwrite: bool = False,
) -> ApprovalResult:
    """Once an approved lock has a result, this is a comment on it, and the approval stays."""
    lock, whole = named_lock(space)
    comment = required_text(comment, "The comment")
    if key:
        run = _run_in_study(whole, lock) if whole else _reported_run(space)
        said = {"format": FORMAT, "lock": lock.id, "by": optional_text(by), "comment": comment}
        statement: ChangesStatement | CommentStatement = ChangesStatement.model_validate(said)
        if run is not None:
            statement = CommentStatement.model_validate(said | {"run": run})
        elif whole is None:
            refuse_replaced(space.given, later_version(space.given, lock.id))
        if whole is None:
            return _state_alone(space, lock, statement, key, passphrase, overwrite)
        text = sign_statement(statement, signatures.load_private_key(key, passphrase))
        return _enter(space, parse_statement(text, str(key)), "This request")
    if whole is None:
        raise InputError(
            f"{space.given} is on its own, so nothing can be recorded here.\n"
            "Sign the request with --key, or send your comment to the student, who records it."
        )
    name = required_text(by or lock.plan.people.supervisor or "the supervisor", "The name")
    with space.writing() as record:
        run = run_to_comment_on(record.history, lock.version)
        if run is None:
            _refuse_replaced(record, lock)
            record.append(
                ChangesRequested(version=lock.version, lock=lock.id, by=name, comment=comment)
            )
        else:
            record.append(Commented(run=run, by=name, comment=comment))
        refresh_report(space, record)
        return _answered(record, None)


def _run_in_study(record: Record, lock: Lock) -> int | None:
    """A signed request is about the plan wherever a packet would ask for a signed decision."""
    if signature_due(record.history, lock.version):
        return None
    return run_to_comment_on(record.history, lock.version)


def _reported_run(space: Workspace) -> int | None:
    """Returns the run of a packet's result, unless the packet also asks for approval."""
    body = read_packet(space.given).body if is_packet(space.given) else None
    return body.result.run if body and body.result and "approval" not in body.awaits else None


def _refuse_additions(signature: Path, added: object) -> None:
    if added:
        raise InputError(
            f"{signature} holds the supervisor's own words, and nothing can be added to them.\n"
            "Import it with --signature alone."
        )


def _enter(space: Workspace, signed: SignedStatement, source: str) -> ApprovalResult:
    with space.writing() as record:
        name = f"approvals/{len(record.events) + 1}.sig"
        if digest(signed.text) in record.files.values() and signed.statement.decision != "release":
            raise InputError(f"{source} is in the record already, so nothing was added.")
        event = answer_event(record, signed, source, name)
        if isinstance(event, ChangesRequested) and event.lock != record.lock.id:
            asks = f"{source} asks for changes ({inline(event.comment)}) to"
            raise InputError(_about_a_replaced_lock(record, asks, event.version))
        record.append(event, {name: signed.text})
        refresh_report(space, record)
        answered = _answered(record, record.layout.path(name))
        return (
            answered if isinstance(event, ChangesRequested) else replace(answered, key=signed.key)
        )


def _answered(record: Record, signature: Path | None) -> ApprovalResult:
    """An answer to a result is told in the words of the log, since the approval has not changed."""
    decided, event = _decided(record, signature), record.events[-1]
    if isinstance(event, ChangesRequested):
        earlier = approval_of(record.history, event.version, before=event.seq)
        return replace(decided, _withdrawn="" if earlier.state == "none" else earlier.description)
    return replace(
        decided,
        _description=state_of(record).log[-1].summary,
        _decision="comment" if isinstance(event, Commented) else "acknowledgement",
    )


def _state_alone(
    space: Workspace,
    lock: Lock,
    statement: ChangesStatement | CommentStatement | AcknowledgementStatement,
    key: Path,
    passphrase: signatures.Passphrase,
    overwrite: bool,
) -> ApprovalResult:
    path = answer_path(space.given, statement.decision)
    text = sign_statement(statement, signatures.load_private_key(key, passphrase))
    signer = parse_statement(text, str(path)).key
    Exports(f"{signer} on {lock.id}", overwrite).write({path: text})
    return ApprovalResult(
        lock=lock.id,
        approval="none",
        key=signer,
        signature=path,
        _version=lock.version,
        _decision=statement.decision,
        _unsigned=is_packet(space.given) and not read_packet(space.given).body.approval_key,
    )


def _signed_lock(record: Record, signed: bytes, source: Path) -> Lock:
    """A signature of the pending lock may arrive after its data was bound."""
    for lock in reversed(record.locks):
        try:
            signatures.signer(lock.text, signed, "")
        except PlannerError:
            continue
        if lock.version in covering_versions(record.history, record.lock.version):
            return lock
        raise RecordError(_about_a_replaced_lock(record, f"{source} approves", lock.version))
    return record.lock


def _about_a_replaced_lock(record: Record, what: str, version: int) -> str:
    return (
        f"{what} lock v{version}, which has been replaced by v{record.lock.version}. "
        "A decision holds only for the version that was read, so nothing was recorded.\n"
        f"Send your supervisor the newest: {record.layout.command('packet')}"
    )


def _key_of(record: Record, lock: Lock, signed: bytes, source: str) -> str:
    key = signatures.signer(lock.text, signed, source)
    asked = any(event.lock == lock.id for event in record.all(ChangesRequested))
    if asked and any(e.lock == lock.id and e.key == key for e in record.all(Approved)):
        # Ed25519 signs one text in one way, so an old signature cannot be told from a new one.
        raise RecordError(
            f"This key signed lock v{lock.version} before changes were requested.\n"
            "Amend the plan, and have the new lock signed."
        )
    return key


def _refuse_replaced(record: Record, lock: Lock) -> None:
    if lock.id != record.lock.id:
        raise InputError(
            f"Lock v{lock.version} has been replaced by v{record.lock.version}.\n"
            f"Read the new one: {record.layout.command('show')}"
        )


def _sign_alone(space: Workspace, lock: Lock, signed: bytes, overwrite: bool) -> ApprovalResult:
    path = answer_path(space.given)
    signer = signatures.signer(lock.text, signed, str(path))
    Exports(f"{signer} on {lock.id}", overwrite).write({path: signed})
    return ApprovalResult(
        lock=lock.id,
        approval="signed",
        key=signer,
        signature=path,
        _version=lock.version,
        _unseen=received_proposal(space.given, lock).unseen,
    )


def _decided(record: Record, signature: Path | None) -> ApprovalResult:
    lock = record.lock
    approval = state_of(record).approval
    return ApprovalResult(
        lock=lock.id,
        approval=approval.state,
        key=approval.key,
        signature=signature,
        _version=lock.version,
        _description=approval.description,
        _state=state_of(record),
    )
