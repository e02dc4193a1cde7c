"""Earlier locks and looks on a plan's rows are found in its `runs/` folder and in the journal."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from planner.core.errors import PlannerError, RecordError
from planner.core.folds import Rows
from planner.data.dataset import Dataset
from planner.data.sketch import Overlap
from planner.plan.variants import hypothesis_of
from planner.record import contents
from planner.record.events import Locked, Recalled
from planner.record.history import History
from planner.record.journal import Journal, place_of
from planner.record.layout import LEDGER, StudyLayout
from planner.record.lock import Exposure, Look
from planner.record.notes import Note, RelatedPlan
from planner.record.seen import SeenRows, stored_rows
from planner.record.store import Ledger, Record, WritableRecord
from planner.study.looks.row_matching import RowMatcher
from planner.trust.looks import results_exist
from planner.trust.notes import notes_of, plan_digest
from planner.trust.related import merged, recalled

TestedRows = Mapping[str, tuple[Dataset | None, Rows]]
"""Each evaluation has its data, where that is at hand, and the rows that it is judged on."""
_LOOKS = ("scored", "explored")


@dataclass(frozen=True, eq=False)
class _Match:
    note: Note
    overlap: Overlap | None
    """It is None for a note of this very study that is on other rows."""
    in_ledger: bool = False
    beside: bool = False


class RowHistory:
    """This holds who else used a study's rows. Without a journal, only its neighbours are read."""

    def __init__(self, record: Record, journal: Journal | None, evaluated: TestedRows) -> None:
        self._record, self._evaluated = record, evaluated
        self._origin = next((locked.lock for locked in record.all(Locked)), None)
        self._latest: dict[Dataset | None, RowMatcher] = {}
        events = {event.hash for event in record.events}
        journal = journal if journal and journal.knows_more_than(events) else None
        neighbours = list(_neighbours(record.layout))
        self._journal, self._neighbours = journal, neighbours
        self._matches = {key: self._find(key, neighbours, journal) for key in evaluated}

    def _matcher(self, key: str) -> RowMatcher | None:
        """Only one matcher is kept, since each holds several times the size of a small table."""
        dataset = self._evaluated[key][0]
        if dataset and dataset not in self._latest:
            self._latest = {dataset: RowMatcher(dataset)}
        return self._latest.get(dataset)

    def described(self, key: str) -> SeenRows:
        """Describes the rows that the evaluation is judged on, as the record stores them."""
        matcher = self._matcher(key)
        assert matcher
        if key == list(self._evaluated)[-1]:
            self._latest = {}  # Until then, the next hypothesis may be on the same data.
        return matcher.describe(self._evaluated[key][1])

    def _find(self, key: str, neighbours: list[Ledger], journal: Journal | None) -> list[_Match]:
        matcher, found = self._matcher(key), {}
        if journal:
            rows = journal.rows_like(matcher.sketcher.tags) if matcher else {}
            overlaps = {name: matcher.overlap(seen) for name, seen in rows.items() if matcher}
            for note in journal.notes([n for n in overlaps if overlaps[n]], self._origin):
                found[note.event, note.evaluation] = _Match(note, overlaps.get(note.seen))
        for ledger in neighbours:
            overlap = cache(partial(self._overlap, key, ledger))
            if matcher and any(overlap(note.seen) for note in _bare_notes(ledger)):
                for note in _full_notes(ledger):
                    # The journal still knows the plan of a lock file that is gone.
                    noted = found.get(place := (note.event, note.evaluation))
                    told = noted.note if noted and not note.plan else note
                    found[place] = _Match(told, overlap(note.seen), beside=True)
        events = {event.hash for event in self._record.events}
        own = [
            _Match(note, self._overlap(key, self._record, note.seen), in_ledger=True)
            for note in _bare_notes(self._record)
            if note.step == "explored" and matcher
        ]
        return own + [match for match in found.values() if match.note.event not in events]

    def _overlap(self, key: str, ledger: Ledger, name: str) -> Overlap | None:
        seen, matcher = stored_rows(ledger, name), self._matcher(key)
        return matcher.overlap(seen) if seen and matcher else None

    def exposure(self, plan: str, *, registered: bool) -> tuple[Exposure, ...]:
        """Returns the looks that count against the plan with this digest.

        Where its rows are `registered` already, its own lost runs are its results instead.
        """
        return tuple(
            seen for key in self._matches for seen in self._exposure(key, plan, registered)
        )

    def _exposure(self, key: str, plan: str, registered: bool) -> Iterator[Exposure]:
        evaluated, settled = self._evaluated[key][1], results_exist(self._record.history)
        # A rerun counts as much as the first run did, whatever has been looked at since.
        rerun = any(m.note.step == "scored" and m.note.plan == plan for m in self._matches[key])
        looks: dict[tuple[str, Look, bool], list[Overlap]] = {}
        for match, overlap in self._looks(key):
            how: Look = "scored" if match.note.step == "scored" else "explored"
            lost = self._is_lost(match)
            if match.in_ledger or not (rerun or (lost and registered and how == "scored")):
                own = match.in_ledger or (lost and how == "explored" and not settled)
                looks.setdefault((match.note.study, how, own), []).append(overlap)
        for (study, how, own), overlaps in looks.items():
            rows = int(np.isin(evaluated, np.concatenate([o.looked for o in overlaps])).sum())
            sampled = rows < len(evaluated) and not all(each.exact for each in overlaps)
            yield Exposure(study, how, rows, own, key, sampled)

    def _looks(self, key: str) -> Iterator[tuple[_Match, Overlap]]:
        """Yields the looks at this target, on rows that the evaluation is judged on."""
        for match in self._matches[key]:
            overlap, is_look = match.overlap, match.note.step in _LOOKS
            on_target = overlap and is_look and overlap.same_target
            if overlap and on_target and np.isin(overlap.looked, self._evaluated[key][1]).any():
                yield match, overlap

    def lookalikes(self, key: str) -> list[Note]:
        """Gives the looks at tables in which no row is recognised, but which are too alike."""
        recognised = {
            match.note.seen
            for match in self._matches[key]
            if match.overlap and match.overlap.same_target
        }
        # A change of data after this study's own results is a deviation already.
        notes = [note for note in _bare_notes(self._record) if note.step == "explored"]
        looks: list[tuple[Note, Ledger]] = [(note, self._record) for note in notes]
        looks += [(note, ledger) for ledger in self._neighbours for note in _bare_notes(ledger)]
        if not (looks or self._journal) or not (matcher := self._matcher(key)):
            return []
        found = {}
        for note, ledger in looks:
            if note.step in _LOOKS and note.seen not in recognised:
                seen = stored_rows(ledger, note.seen)
                if seen and seen.profile and matcher.likeness.resembles(seen.profile):
                    found[note.event] = note
        if self._journal and (ours := matcher.likeness.profile):
            events = {event.hash for event in self._record.events}
            profiles = self._journal.profiles_near(ours.rows)
            unknown = profiles.keys() - recognised
            alike = [name for name in unknown if matcher.likeness.resembles(profiles[name])]
            for note in self._journal.notes(alike, None):
                if note.step in _LOOKS and note.event not in events:
                    found[note.event] = note
        return list(found.values())

    def had_results(self) -> bool:
        """Tells whether these rows had results that this study's ledger does not show."""
        return any(
            any(match.note.step == "scored" and self._is_lost(match) for match in matches)
            or any(not match.in_ledger for match, _ in self._looks(key))
            for key, matches in self._matches.items()
        )

    def _is_lost(self, match: _Match) -> bool:
        """A lost note is this study's own, from its folder before a restore or under its lock."""
        note = match.note
        if match.in_ledger or match.beside or note.origin != self._origin:
            return False
        shared = any(locked.lock == note.lock for locked in self._record.all(Locked))
        return shared or note.place == place_of(self._record.layout)

    def related(self) -> Iterator[RelatedPlan]:
        for key, matches in self._matches.items():
            for match in matches:
                note, lost = match.note, self._is_lost(match)
                was_run, name = note.step == "scored", hypothesis_of(note.evaluation)
                if lost:
                    counts = was_run and note.evaluation == key
                else:
                    counts = bool(match.overlap) and (was_run or note.step == "locked")
                if counts:
                    same_target = lost or bool(match.overlap and match.overlap.same_target)
                    lock = note.origin, note.lock, note.version, note.plan, note.time
                    outcome = was_run, note.verdict, note.status
                    yield RelatedPlan(key, note.study, name, *lock, *outcome, same_target, lost)


def _bare_notes(ledger: Ledger) -> list[Note]:
    return notes_of(History(ledger.events), ledger.layout.name, place_of(ledger.layout))


def _full_notes(ledger: Ledger) -> list[Note]:
    try:
        history = Record(ledger.layout).history
    except PlannerError:
        return _bare_notes(ledger)  # what it saw counts although its locks were deleted
    return notes_of(history, ledger.layout.name, place_of(ledger.layout))


def _neighbours(layout: StudyLayout) -> Iterator[Ledger]:
    for path in sorted(layout.runs.glob(f"*/{LEDGER}")):
        if not (layout.record.exists() and path.parent.samefile(layout.record)):
            name = f"{path.parent.name}.yaml"
            try:
                yield Ledger(StudyLayout(layout.folder / name, name))
            except RecordError as problem:
                raise RecordError(
                    f"{problem}\nUntil then, nobody can tell whether that study saw these rows."
                ) from None


def row_history_of(
    record: Record, journal: Journal | None, datasets: Mapping[str, Dataset | None]
) -> RowHistory:
    def tested(key: str) -> Rows:
        if datasets.get(key) is None:
            return np.arange(0)
        return contents.read_folds(record, record.lock, key).tested_rows

    evaluated = {key: (datasets.get(key), tested(key)) for key in record.lock.evaluations}
    return RowHistory(record, journal, evaluated)


def related_now(record: Record, row_history: RowHistory) -> tuple[RelatedPlan, ...]:
    """What the record holds stays, although the other study or the journal may be gone."""
    known = [*recalled(record.history), *row_history.related()]
    return merged(known, plan_digest(record.lock.content))


def recall(record: WritableRecord, row_history: RowHistory) -> None:
    if (related := related_now(record, row_history)) != recalled(record.history):
        record.append(Recalled(version=record.lock.version, lock=record.lock.id, related=related))
