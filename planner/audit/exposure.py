"""Which of a plan's evaluation rows somebody has already looked at."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from planner.audit.row_matching import RowMatcher
from planner.core.errors import RecordError
from planner.core.folds import Rows
from planner.record.events import Explored, RunStarted, RunStopped, Submitted
from planner.record.layout import LEDGER, Layout
from planner.record.lock import Exposure
from planner.record.seen import decode_seen
from planner.record.store import Ledger, Record

How = Literal["scored", "explored"]


def exposure_of(record: Record, matcher: RowMatcher, evaluated: Rows) -> tuple[Exposure, ...]:
    """This study's own explorations, and every look by another study in the same `runs/`."""
    found = []
    for ledger in (record, *_neighbours(record.layout)):
        for how, names in _looks(ledger).items():
            if names and not (ledger is record and how == "scored"):
                seen = [matcher.matches(decode_seen(ledger.read(name))) for name in sorted(names)]
                if rows := int(np.logical_or.reduce(seen)[evaluated].sum()):
                    found.append(Exposure(ledger.layout.name, how, rows, ledger is record))
    return tuple(found)


def _neighbours(layout: Layout) -> Iterator[Ledger]:
    for path in sorted(layout.runs.glob(f"*/{LEDGER}")):
        if not (layout.record.exists() and path.parent.samefile(layout.record)):
            name = f"{path.parent.name}.yaml"
            try:
                yield Ledger(Layout(layout.folder / name, name))
            except RecordError as problem:
                raise RecordError(
                    f"{problem}\nUntil then, nobody can tell whether that study saw these rows."
                ) from None


def _looks(ledger: Ledger) -> dict[How, set[str]]:
    return {
        "scored": {run.seen for run in runs_with_results(ledger)}
        | {submission.seen for submission in ledger.all(Submitted)},
        "explored": {event.seen for event in ledger.all(Explored) if event.seen},
    }


def runs_with_results(ledger: Ledger) -> list[RunStarted]:
    """Every run counts, killed ones too, but for one that failed before storing a prediction."""
    empty = {
        stop.run
        for stop in ledger.all(RunStopped)
        if stop.outcome == "failed" and not stop.stored_predictions
    }
    return [run for run in ledger.all(RunStarted) if run.run not in empty]


def results_exist(ledger: Ledger, before: float = float("inf")) -> bool:
    """Whether they did before the event numbered `before`."""
    explorations = [event for event in ledger.all(Explored) if event.on == "all_rows"]
    looks = [*runs_with_results(ledger), *ledger.all(Submitted), *explorations]
    return any(look.seq < before for look in looks)
