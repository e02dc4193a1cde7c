"""Checking a record against itself. Fits nothing, writes nothing, imports no student code."""

import re
from collections.abc import Collection, Iterator
from dataclasses import asdict
from math import isclose
from typing import Any

import numpy as np

from planner.audit.approval import approval_of, covering_versions, signing_key
from planner.audit.blanks import fills_code_blank, fills_data_blank
from planner.audit.differences import compare_code
from planner.audit.judging import judge_lock
from planner.core.digests import PREFIX
from planner.core.errors import InputError, RecordError
from planner.data.dataset import Dataset
from planner.plan.compare import compare_plans
from planner.plan.roster import scored_keys
from planner.record import contents, tables
from planner.record.events import AboutLock, Approved, Locked, RunFinished, RunStarted
from planner.record.lock import Lock
from planner.record.store import Record

# Written out, a default is no difference; which values are defaults depends on library versions.
_MAY_RESTATE = re.compile(r".*\.steps(\..*)?|data\.(read\..*|features)|.*\.pending")


def check_locks(record: Record) -> None:
    previous = None
    for event, lock in zip(record.all(Locked), record.locks, strict=True):
        revision = lock.content.revision
        follows = (revision and revision.previous) == (previous and previous.id)
        if not follows or lock.content.ledger_head != event.previous:
            raise RecordError(f"Lock v{lock.version} was written after another history than this.")
        if previous and (hidden := next(_unlisted_changes(previous, lock), None)):
            raise RecordError(f"Lock v{lock.version} changes {hidden} without listing it.")
        contents.read_code(record, lock)
        if lock.content.folds:
            contents.read_folds(record, lock)
            contents.read_cases(record, lock)
        previous = lock
    written: list[tuple[int, str]] = []
    for entry in record.all(AboutLock):
        if isinstance(entry, Locked):
            written.append((entry.version, entry.lock))
        # An approval may be of the pending lock before the newest.
        if (entry.version, entry.lock) not in written[-2 if isinstance(entry, Approved) else -1 :]:
            raise RecordError(f"Event {entry.seq} of the ledger is about another lock.")


def _unlisted_changes(earlier: Lock, later: Lock) -> Iterator[str]:
    revision = later.content.revision
    assert revision
    listed = {change.field for change in revision.changes if change.severity == "major"}
    changes = compare_plans(earlier.plan.written_out(), later.plan.written_out())
    if "code" not in earlier.content.pending and "code" not in later.content.pending:
        changes += compare_code(earlier.content.code, later.content.code)
    for change in changes:
        fills = fills_data_blank(earlier, change) or fills_code_blank(earlier, change)
        excused = fills or _MAY_RESTATE.fullmatch(change.field)
        if change.severity == "major" and change.field not in listed and not excused:
            yield change.field


def check_cases(record: Record, lock: Lock, dataset: Dataset) -> None:
    """The stored truths, which every score rests on, against the data itself."""
    stored = contents.read_cases(record, lock).truth
    # A file that was saved again keeps 15 significant digits.
    if not np.allclose(stored, dataset.target, rtol=1e-14, atol=0):
        raise RecordError(f"The targets stored with lock v{lock.version} are not the data's.")


def check_signatures(record: Record, trusted: Collection[str]) -> None:
    keys: dict[int, set[str]] = {}
    for event in record.all(Approved):
        if event.signature:
            keys.setdefault(event.version, set()).add(signing_key(record, event))
    if not trusted:
        return
    for version, signers in keys.items():
        if signers.isdisjoint(trusted):
            raise RecordError(
                f"Lock v{version} is signed with {', '.join(sorted(signers))}, "
                f"and not with the key that you trust, {', '.join(trusted)}."
            )
    version = record.lock.version
    approval = approval_of(record, version, trusted=trusted)
    if approval.state != "trusted" or keys.keys().isdisjoint(covering_versions(record, version)):
        raise RecordError(
            f"Lock v{version} has no approval signed with the key that you trust. "
            f"Its approval: {approval.description}."
        )


def check_head(record: Record, head: str) -> int:
    """Returns how many events followed it."""
    digits = head.strip().lower().removeprefix(PREFIX).replace("-", "")
    if not re.fullmatch(r"[0-9a-f]{8,64}", digits):
        raise InputError(f'"{head}" is no ledger head.\nGive at least 8 of its hex digits.')
    for event in record.events:
        if event.hash.startswith(PREFIX + digits):
            return len(record.events) - event.seq
    if any(lock.id.startswith(PREFIX + digits) for lock in record.locks):
        raise InputError(
            f"{head} is a lock of this study, and not a head of its ledger.\n"
            'Give the hash after "ledger head" in the footer of the report.'
        )
    raise RecordError(
        f"The ledger never had the head {head}: it was cut short or written anew since then."
    )


def check_run(record: Record, finished: RunFinished) -> None:
    started = next((run for run in record.all(RunStarted) if run.run == finished.run), None)
    if started is None:
        raise RecordError(f"The ledger finishes run {finished.run}, which it never started.")
    lock = record.locks[started.version - 1]
    folds, cases = contents.read_folds(record, lock), contents.read_cases(record, lock)
    predictions = contents.read_predictions(record, finished.run, cases)
    tests = [fold.split.test for fold in folds.outer]
    scored = scored_keys(lock.plan, finished.differences)
    on_locked_rows = predictions.keys() == scored and all(
        len(made) == len(tests) and all(map(np.array_equal, (m.rows for m in made), tests))
        for made in predictions.values()
    )
    stored_table = record.read(contents.run_file(finished.run, "predictions.csv"))
    if not on_locked_rows or not tables.truth_matches(stored_table, cases):
        raise RecordError(f"The predictions of run {finished.run} are not on the locked folds.")
    stored = contents.read_result(record, finished.run).verdict
    again = judge_lock(lock, cases, folds, predictions)
    listed = {key: model.folds for key, model in again.models.items()}
    pair = [again.verdict, listed], [finished.verdict, finished.scores]
    if not (_agree(asdict(again), asdict(stored)) and _agree(*pair)):
        raise RecordError(
            f"The stored result of run {finished.run} ({stored.verdict}) is not what its "
            f"predictions give ({again.verdict})."
        )


# Wording may improve between releases; numbers and outcomes may not change.
_WORDING = {"note", "notes", "rule", "detail", "test_label", "metric_label", "label", "name"}


def _agree(computed: Any, stored: Any) -> bool:
    if isinstance(computed, dict) and isinstance(stored, dict):
        keys = (computed.keys() | stored.keys()) - _WORDING
        return all(_agree(computed.get(key), stored.get(key)) for key in keys)
    if isinstance(computed, list | tuple) and isinstance(stored, list | tuple):
        return len(computed) == len(stored) and all(map(_agree, computed, stored))
    if isinstance(computed, float) and isinstance(stored, float):
        return isclose(computed, stored, rel_tol=1e-7, abs_tol=1e-12)
    return bool(computed == stored)
