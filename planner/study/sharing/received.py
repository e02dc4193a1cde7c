"""Somebody is sent a packet or a lock. Answers are saved beside it, and a later one replaces it."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from planner.core.descriptions import MAIN
from planner.core.errors import InputError, PlannerError
from planner.record import signatures
from planner.record.exchanged import AcknowledgementStatement, ChangesStatement, ReleaseStatement
from planner.record.layout import LOCK_FILE, StudyLayout
from planner.record.lock import Lock
from planner.record.lock_file import is_lock_file, page_is_whole, parse_lock
from planner.record.packet import Packet, is_packet, read_packet
from planner.record.statements import parse_statement, read_answer
from planner.record.store import Record
from planner.report.results.types import StatusResult
from planner.study.workspace import Workspace
from planner.trust.deviations import changes_in
from planner.trust.state import HypothesisState, Stage


def is_received(path: Path) -> bool:
    """A lock beside its draft or its record belongs to a study, even one that lost its ledger."""
    if not (LOCK_FILE.fullmatch(path.name) and path.is_file()):
        return is_packet(path) or is_lock_file(path)
    layout = StudyLayout.of(path)
    return not (layout.plan.exists() or layout.record.exists())


def answer_path(received: Path, decision: str = "") -> Path:
    return received.with_name(".".join(filter(None, (received.name, decision, "sig"))))


def release_path(received: Path) -> Path:
    return received.with_suffix(".release")


def received_status(path: Path) -> StatusResult:
    packet = read_packet(path) if is_packet(path) else None
    lock = packet.lock if packet else parse_lock(path.read_bytes(), str(path))
    refuse_edited(lock, path)
    named = LOCK_FILE.fullmatch(path.name)
    signed = _is_signed(path, lock)
    result: Any = packet.body.result if packet else None
    carried = result.hypotheses if result else {}
    reported = {name: HypothesisState(**each.model_dump()) for name, each in carried.items()}
    return StatusResult(
        study=packet.body.study if packet else named["study"] if named else path.stem,
        stage=_stage(path, lock, packet, signed),
        lock=lock.id,
        version=lock.version,
        scope=lock.scope(),
        approval="signed" if signed else "none",
        status=result.status if result else None,
        verdict=result.verdict if result else None,
        accepted=lock.accepted,
        deviations=tuple(changes_in(lock)),
        head=packet.body.head if packet else None,
        path=path,
        hypotheses={name: each for name, each in reported.items() if name != MAIN},
        _received=True,
        _events=len(packet.body.history) if packet else 0,
        _reported=reported,
        _has_several=len(lock.experiment.hypotheses) > 1,
        _replaces=frozenset(replaced_ids(packet or lock)),
    )


def _stage(path: Path, lock: Lock, packet: Packet | None, signed: bool) -> Stage:
    awaits = packet.body.awaits if packet else ("approval",)
    if not signed and isinstance(_answer(answer_path(path, "changes"), lock), ChangesStatement):
        return "changes_requested"
    if "approval" in awaits and not signed:
        return "awaiting_approval"
    if packet and (request := packet.body.request):
        answer = _answer(release_path(path), lock)
        done = isinstance(answer, ReleaseStatement) and answer.predictions == request.predictions
        return "labels_released" if done else "awaiting_labels"
    if packet and packet.body.result:
        answer = _answer(answer_path(path, "acknowledgement"), lock)
        done = isinstance(answer, AcknowledgementStatement) and answer.head == packet.body.head
        return (
            "awaiting_acknowledgement" if "acknowledgement" in awaits and not done else "finished"
        )
    return "pending" if lock.content.pending else "ready"


def _is_signed(path: Path, lock: Lock) -> bool:
    with suppress(PlannerError, FileNotFoundError):
        return bool(signatures.signer(lock.text, read_answer(answer_path(path)), ""))
    return False


def _answer(path: Path, lock: Lock) -> object:
    with suppress(PlannerError, FileNotFoundError):
        statement = parse_statement(read_answer(path), "").statement
        return statement if statement.lock == lock.id else None
    return None


def refuse_edited(lock: Lock, source: Path) -> None:
    if not page_is_whole(lock):
        raise InputError(
            f"{source} holds a lock that was cut short or edited.\n"
            "Ask the student for the lock as evalplan wrote it."
        )


def named_lock(space: Workspace) -> tuple[Lock, Record | None]:
    """Returns the lock that the user means, and its study's record unless the file is alone."""
    given = space.given
    if is_packet(given):
        return read_packet(given).lock, None
    if space.is_bundle or not (LOCK_FILE.fullmatch(given.name) or is_lock_file(given)):
        record = space.record()
        return record.lock, record
    lock = parse_lock(given.read_bytes(), str(given))
    if not (LOCK_FILE.fullmatch(given.name) and space.layout.ledger.exists()):
        return lock, None
    record = space.record()
    return lock, record if lock.id in (known.id for known in record.locks) else None


def replaced_ids(sent: Packet | Lock) -> set[str]:
    """Returns the id of every earlier lock that the file knows of."""
    locks = sent.locks if isinstance(sent, Packet) else (sent,)
    earlier = sent.body.earlier if isinstance(sent, Packet) else ()
    return {*earlier, *(lock.content.revision.previous for lock in locks if lock.content.revision)}


def later_version(given: Path, lock_id: str) -> Path | None:
    """Returns the file beside `given` that holds the newest of the later locks, if any does."""
    later = [
        ((sent.lock if isinstance(sent, Packet) else sent).version, path)
        for path, sent in _sent_beside(given)
        if lock_id in replaced_ids(sent)
    ]
    return max(later)[1] if later else None


def later_request(given: Path, packet: Packet) -> Path | None:
    """Returns a later packet of the same lock that asks for the labels for other predictions."""
    asked = packet.body.request
    for path, sent in _sent_beside(given):
        if isinstance(sent, Packet) and sent.lock.id == packet.lock.id:
            other = sent.body.request
            if asked and other and other.run > asked.run and other.predictions != asked.predictions:
                return path
    return None


def refuse_replaced(given: Path, later: Path | None) -> None:
    if later:
        raise InputError(
            f"{given} has been replaced by {later}, so nothing was signed.\n"
            "Read that one with planner show, and decide on it."
        )


def _sent_beside(given: Path) -> Iterator[tuple[Path, Packet | Lock]]:
    for path in sorted(given.parent.glob("*")):
        # A folder of downloads holds all sorts of files, and some cannot be read.
        with suppress(PlannerError, OSError):
            if is_packet(path):
                yield path, read_packet(path)
            elif is_lock_file(path):
                yield path, parse_lock(path.read_bytes(), str(path))
