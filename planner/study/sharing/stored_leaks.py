"""A record can never be changed, so it may hold what must stay private.

An earlier release wrote private text into it, and an earlier lock tells of rows taken out since.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from planner.checks.identity import words
from planner.core.deviations import FAILED_MODEL
from planner.core.errors import InputError
from planner.core.machine_paths import without_home
from planner.data.dataset import Dataset
from planner.data.fingerprint import is_guessable
from planner.data.hashing import cell_codes, codes_digest
from planner.data.observations import MISSING, slice_label
from planner.data.redaction import Redactor
from planner.record import contents
from planner.record.events import RunStopped, Submitted
from planner.record.lock import Lock
from planner.record.older_sentences import recognised_failure
from planner.record.store import Record
from planner.study.record_checks import versions_in_use
from planner.study.sharing.bundled_data import FoundData, has_rows_taken_out
from planner.study.sharing.privacy import recordable
from planner.study.state import state_of

_PLACES = {
    *("site", "hospital", "clinic", "centre", "center", "school", "lab", "institution"),
    *("city", "region", "country", "location"),
}


def refuse_leaks(leaks: Sequence[str], what: str) -> None:
    """Only the student knows whether the person who gets it may see these."""
    if leaks:
        lines = "".join(f"  {leak}\n" for leak in dict.fromkeys(leaks))
        raise InputError(
            f"No {what} was written. This is stored in files that cannot be changed without "
            f"breaking the record:\n{lines}"
            f"If whoever gets the {what} may see that, add --as-stored."
        )


def group_ids(locks: Sequence[Lock]) -> Iterator[str]:
    """The names of hospitals or regions are no secret, but an id may be a person's."""
    for lock in locks:
        for key, locked in lock.evaluations.items():
            roles = lock.experiment.evaluations[key].task.roles
            names = locked.folds.names if locked.folds else ()
            if not roles.group or names == roles.public_fold_names(names):
                continue
            numbered = any(letter.isdigit() for name in names for letter in name)
            if numbered or not _PLACES.intersection(words(roles.group.column)):
                yield (
                    f'Lock v{lock.version} lists the values of "{roles.group.column}", '
                    f'such as "{names[0]}".'
                )


def rows_taken_out(record: Record, found: Sequence[FoundData]) -> Iterator[str]:
    """Stored predictions cannot be verified without the tables of their lock."""
    in_use = versions_in_use(record)
    submitted = {event.version for event in record.all(Submitted)}
    for lock in record.locks[:-1]:
        if not any(_has_lost_rows(lock, key, record.lock, found) for key in lock.evaluations):
            continue
        if lock.version in in_use:
            yield (
                f"A run under lock v{lock.version} needs the targets, slices and predictions of "
                "rows that you took out later."
            )
        elif lock.version in submitted:
            yield (
                f"The predictions submitted under lock v{lock.version} may include rows that you "
                "took out later."
            )


def labels_taken_out(locks: Sequence[Lock], found: Sequence[FoundData]) -> Iterator[str]:
    """An earlier lock lists its slices, and one of them may have had only rows that are gone."""
    newest = locks[-1]
    current = [each.dataset.table for each in found if each.version == newest.version]
    kept = {pair for key in newest.evaluations for pair in _slice_values(newest, key)}
    for lock in locks[:-1]:
        for key in lock.evaluations:
            gone = [pair for pair in _slice_values(lock, key) if pair not in kept]
            if not gone or not _has_lost_rows(lock, key, newest, found):
                continue
            for column, label in gone:
                values = (table[column].drop_duplicates() for table in current if column in table)
                if not any(label in map(slice_label, each) for each in values):
                    yield (
                        f'Lock v{lock.version} lists the slice "{label}" of "{column}", which '
                        "only rows that you took out later had."
                    )


def _slice_values(lock: Lock, key: str) -> Iterator[tuple[str, str]]:
    """Gives each slice's column and label, where the label is a cell and not the plan's word."""
    folds, rules = lock.evaluations[key].folds, lock.experiment.evaluations[key].task.roles.slices
    for count in folds.slices if folds else ():
        rule = rules[count.slicing]
        if rule.column and not rule.cuts and count.label != MISSING:
            yield rule.column, count.label


def _has_lost_rows(lock: Lock, key: str, newest: Lock, found: Sequence[FoundData]) -> bool:
    """The data tells where it is at hand. Otherwise the two locks have to."""
    current = [each for each in found if each.version == newest.version]
    for earlier in found:
        if current and (earlier.version, earlier.key) == (lock.version, key):
            return has_rows_taken_out(earlier, current)
    later = key if key in newest.evaluations else next(iter(newest.evaluations))
    before, now = lock.evaluations[key].data, newest.evaluations[later].data
    if before is None or now is None or before.rows_digest == now.rows_digest:
        return False
    only = newest.experiment.evaluations[later].task.roles.only
    if only and only != lock.experiment.evaluations[key].task.roles.only:
        return True
    return key == later and now.rows < before.rows


def home_in_locks(locks: Sequence[Lock]) -> Iterator[str]:
    for lock in locks:
        if lock.format < 3 and any(without_home(line) != line for line in lock.content.history):
            yield f"The history in lock v{lock.version} holds the path of a home folder."


def home_in_failures(record: Record) -> Iterator[str]:
    for run, _, message in _failures(record):
        if without_home(message) != message:
            yield f"A failure in run {run} holds the path of a home folder."


def cells(record: Record, datasets: Sequence[Dataset]) -> Iterator[str]:
    """`datasets` hold the cells and the files that are to stay behind."""
    folds = (each.folds for lock in record.locks for each in lock.evaluations.values())
    slice_labels = {count.label for each in folds if each for count in each.slices}
    redactor = Redactor((replace(dataset, findings=()) for dataset in datasets), slice_labels)
    for lock in record.locks:
        messages = [text for f in lock.content.warnings for text in (f.message, f.fix)]
        if lock.format < 3 and any(redactor.ours(text) != text for text in messages):
            yield f"A warning in lock v{lock.version} quotes the data."
    for run, format, message in _failures(record):
        if format == 1 and redactor.values(recognised_failure(message)) != message:
            yield f"A failure in run {run} quotes the data."


def changed_cells(locks: Sequence[Lock]) -> Iterator[str]:
    for lock in locks:
        changes = lock.content.revision.changes if lock.content.revision else ()
        if lock.format < 3 and any(recordable(change) != change for change in changes):
            yield f"The changes in lock v{lock.version} name cells or files of the data."


def guessable_columns(found: Sequence[FoundData]) -> list[str]:
    """An earlier release did not salt the digest of a feature that hardly varies."""
    names = [
        column.name
        for each in found
        for column in each.locked.columns
        if column.name in each.locked.features
        and is_guessable(codes := cell_codes(each.dataset, column.name))
        and column.digest == codes_digest(codes)
    ]
    return list(dict.fromkeys(names))


def _failures(record: Record) -> Iterator[tuple[int, int, str]]:
    """Gives each stored message with its run and its format."""
    for stop in record.all(RunStopped):
        yield stop.run, stop.format, stop.message
    for run in state_of(record).stored_runs:
        end = run.finished
        for differences in end.differences.values():
            failed = (str(d.actual) for d in differences if d.planned in FAILED_MODEL)
            yield from ((end.run, end.format, message) for message in failed)
        for result in contents.read_results(record, end.run).values():
            for log in result.logs.values():
                for choice in log.every_choice:
                    yield from ((end.run, end.format, each.message) for each in choice.failures)
