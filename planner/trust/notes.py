"""A note tells other studies of a lock or of a look at the rows."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import replace

from planner.core.rules import Rules
from planner.plan.compare import major_values
from planner.plan.variants import hypothesis_of
from planner.record.events import EventBase, Explored, Locked, RunFinished, RunStarted, Submitted
from planner.record.history import History
from planner.record.lock import ResolvedContent
from planner.record.notes import Note, Occasion
from planner.trust.deviations import recorded_deviations
from planner.trust.looks import runs_with_results
from planner.trust.status import status_of


def plan_digest(lock: ResolvedContent) -> str:
    """Two locks have the same digest if they differ in nothing major, wherever they are from."""
    rows = [
        (key, each.data.rows_digest, each.data.features, each.folds.digest, each.folds.cases_digest)
        for key, each in lock.evaluations.items()
        if each.data and each.folds
    ]
    weights = [sorted(pin.files.items()) for pin in lock.encoders]
    plan = major_values(lock.plan.written_out(), rules=Rules(lock.rules))
    matters = plan, sorted(lock.code.items()), rows, *weights
    return hashlib.sha256(ascii(matters).encode()).hexdigest()


def notes_of(history: History, study: str, place: str) -> list[Note]:
    """A history without its locks gives notes without plans or statuses."""
    plans = {lock.id: plan_digest(lock.content) for lock in history.locks}
    notes, origin, lock, version = [], "", "", 0
    for event in history.events:
        if isinstance(event, Locked):
            origin, lock, version = origin or event.lock, event.lock, event.version
        for step, seen in _steps(history, event):
            plan = "" if step == "explored" else plans.get(lock, "")
            for key, name in seen.items():
                whose = study, place, origin, lock, version, plan
                note = Note(event.hash, key, name, *whose, step, event.time)
                notes.append(_with_outcome(note, history, event) if step == "scored" else note)
    return notes


def _steps(history: History, event: EventBase) -> Iterator[tuple[Occasion, Mapping[str, str]]]:
    if isinstance(event, Locked):
        locks = history.locks[event.version - 1 : event.version]
        admitted = {
            key: name
            for lock in locks
            for key, name in event.seen.items()
            if lock.experiment.evaluations[key].task.data.saw_results
        }
        yield "explored", admitted
        yield "locked", {key: name for key, name in event.seen.items() if key not in admitted}
    elif isinstance(event, Explored):
        yield "explored", event.seen
    elif isinstance(event, Submitted) and not event.sealed:
        yield "scored", {event.evaluation: event.seen}
    elif isinstance(event, RunStarted) and event in runs_with_results(history):
        yield "scored", event.seen
    # A sealed run may yet become a look, when its labels are asked for.
    elif isinstance(event, RunStarted) and not event.sealed:
        yield "nothing", event.seen


def _with_outcome(note: Note, history: History, event: EventBase) -> Note:
    run, name = isinstance(event, RunStarted) and event.run, hypothesis_of(note.evaluation)
    end = next((end for end in history.all(RunFinished) if end.run == run), None)
    status = None
    if history.locks:
        # The note keeps the status that the run had then, whatever happened later.
        then = history.until((end or event).seq)
        status, _ = status_of(then, name, recorded_deviations(then))
    return replace(note, verdict=end.verdict_of(name) if end else None, status=status)
