"""The answers of calls are part of the record, so no run draws them a second time unnoticed.

A run adds them to an open log as they arrive, and enters that in the ledger when it ends. After a
kill the next run does so. A log that was changed or removed by then is a major deviation.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from planner.core.calls import CallAnswer
from planner.core.digests import digest
from planner.core.errors import RecordError
from planner.core.files import user_folder
from planner.record.call_log import CallLog, Chain, read_chain, witnessed
from planner.record.contents import run_file
from planner.record.events import AnswersStored, Declared, RunStarted
from planner.record.layout import StudyLayout
from planner.record.store import Record, WritableRecord
from planner.study.arguments import Explanation

_STORED, _OPEN = "calls.jsonl", "calls.open.jsonl"


def stored_answers(record: Record, before: float = float("inf")) -> dict[str, CallAnswer]:
    """Give the answers of every run whose number is below `before`."""
    answers: dict[str, CallAnswer] = {}
    for started in record.all(RunStarted):
        name = run_file(started.run, _STORED)
        if started.run < before and name in record.files and record.holds(name):
            answers |= read_chain(record.read(name), started.previous or "").answers
    return answers


def recover_answers(record: WritableRecord, why: Explanation | None) -> None:
    """Store what killed runs left. Without `why`, answers that are gone stop the study here."""
    ended = {event.run: event for event in record.all(AnswersStored)}
    for started in record.all(RunStarted):
        if not record.locks[started.version - 1].experiment.makes_calls:
            continue
        run, origin = started.run, started.previous or ""
        if run in ended:
            if ended[run].answers and not record.holds(name := run_file(run, _STORED)):
                _declare_loss(record, run, name, why)
            continue
        path = record.layout.path(name := run_file(run, _OPEN))
        chain = read_chain(path.read_bytes() if path.exists() else b"", origin)
        if not chain.is_whole or len(chain.lines) < witnessed(_witness(record.layout, origin)):
            _declare_loss(record, run, name, why)
        _store(record, run, chain)


@contextmanager
def open_log(record: WritableRecord, run: int) -> Iterator[CallLog]:
    """Enter this just before the run starts, so that no run was ever without a log."""
    origin = record.head or ""
    path, witness = record.layout.path(run_file(run, _OPEN)), _witness(record.layout, origin)
    with suppress(OSError):
        witness.unlink()  # An earlier copy of this ledger is the journal's to remember.
    log = CallLog(path, Chain(origin), stored_answers(record), witness)
    try:
        yield log
    finally:
        if len(record.all(RunStarted)) == run:
            _store(record, run, log.chain)


def cached_log(layout: StudyLayout) -> CallLog:
    """An exploration keeps its answers in the cache, from which no run takes any."""
    path = layout.record / "cache" / _STORED
    return CallLog(path, read_chain(path.read_bytes() if path.exists() else b"", ""), {})


def _store(record: WritableRecord, run: int, chain: Chain) -> None:
    files = {run_file(run, _STORED): chain.text()} if chain.lines else {}
    record.append(AnswersStored(run=run, answers=len(chain.lines)), files)
    for spent in (record.layout.path(run_file(run, _OPEN)), _witness(record.layout, chain.origin)):
        with suppress(OSError):
            spent.unlink()


def _declare_loss(record: WritableRecord, run: int, name: str, why: Explanation | None) -> None:
    field = f"calls.run_{run}"
    if any(event.field == field for event in record.all(Declared)):
        return
    layout, lock = record.layout, record.lock
    if why is None:
        raise RecordError(
            f"{layout.relative(layout.path(name))} is missing or was changed. It held the answers "
            f"that run {run} got, and calling again would give them a second chance.\n"
            "Restore it; git does not carry it. Or go on with a major deviation: "
            f"{layout.command('run', '--deviate REASON')}"
        )
    event = Declared(
        version=lock.version,
        lock=lock.id,
        field=field,
        planned="every answer kept as it arrived",
        actual=f"answers of run {run} were lost or changed, so those calls were made again",
        severity="major",
        **vars(why),
    )
    record.append(event)


def _witness(layout: StudyLayout, origin: str) -> Path:
    return user_folder() / "calls" / digest(ascii((str(layout.record), origin)).encode())[-32:]
