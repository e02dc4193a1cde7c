"""Which of a plan's evaluation rows somebody has already looked at."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from planner.core.errors import RecordError
from planner.core.folds import Rows
from planner.data.dataset import Dataset
from planner.data.hashing import column_digest, row_hashes
from planner.record.events import Explored, RunStarted, RunStopped, Submitted
from planner.record.layout import LEDGER, Layout
from planner.record.lock import Exposure
from planner.record.seen import SeenRows, decode_seen
from planner.record.store import Ledger, Record

How = Literal["scored", "explored"]


class RowMatcher:
    """Recognises a table's rows in what earlier runs stored about theirs."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._hashes: dict[tuple[str, ...], NDArray[np.uint64]] = {}

    @cached_property
    def _digests(self) -> dict[str, str]:
        return {name: column_digest(self._dataset, name) for name in self._dataset.table.columns}

    def _hashes_over(self, columns: tuple[str, ...]) -> NDArray[np.uint64]:
        if columns not in self._hashes:
            self._hashes[columns] = row_hashes(self._dataset, columns)
        return self._hashes[columns]

    def describe(self, rows: Rows) -> SeenRows:
        positions = np.zeros(len(self._dataset.table), dtype=bool)
        positions[rows] = True
        hashes = np.unique(self._hashes_over(tuple(self._digests))[rows])
        return SeenRows(self._digests, positions, hashes)

    def matches(self, seen: SeenRows) -> NDArray[np.bool_]:
        found = np.zeros(len(self._dataset.table), dtype=bool)
        if columns := self._counterparts(seen):
            found |= np.isin(self._hashes_over(columns), seen.hashes)
        if self._same_table(seen):
            found |= seen.positions
        return found

    def _counterparts(self, seen: SeenRows) -> tuple[str, ...]:
        """Our columns for theirs: by name, so that added ones do not hide a row, else by place."""
        ours = {name.casefold(): name for name in self._digests}
        if all(name.casefold() in ours for name in seen.columns):
            return tuple(ours[name.casefold()] for name in seen.columns)
        return tuple(self._digests) if len(self._digests) == len(seen.columns) else ()

    def _same_table(self, seen: SeenRows) -> bool:
        """Most columns are equal from top to bottom, so a few were dropped or recoded."""
        if len(seen.positions) != len(self._dataset.table):
            return False
        equal = (Counter(self._digests.values()) & Counter(seen.columns.values())).total()
        return equal >= 2 and 2 * equal > min(len(self._digests), len(seen.columns))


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
