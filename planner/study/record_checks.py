"""A record is checked before it is trusted or handed on."""

from collections.abc import Sequence
from math import isclose
from typing import Any

from planner.core.descriptions import MAIN
from planner.core.deviations import major
from planner.core.errors import RecordError
from planner.core.verdict import Verdict
from planner.measures.own import OwnScores
from planner.record import contents, tables
from planner.record.events import PredictionsFixed, RunFinished, RunStarted
from planner.record.formats import to_stored
from planner.record.lock import Lock
from planner.record.store import Record
from planner.study.locking.answers import check_answers
from planner.study.running.judging import judge_stored, off_the_folds
from planner.study.running.sealed_runs import check_sealed_runs
from planner.study.state import state_of
from planner.study.workspace import Workspace
from planner.trust.approval import check_trusted
from planner.trust.changes import check_succession

# Wording may improve between releases; numbers and outcomes may not change.
_WORDING = {"note", "notes", "rule", "detail", "test_label", "metric_label", "label", "name"}


def checked_record(space: Workspace, trusted: Sequence[str] = ()) -> Record:
    record = space.record()
    _ = record.lock
    check_locks(record)
    check_answers(record)
    check_sealed_runs(record)
    check_trusted(record.history, trusted)
    for finished in record.all(RunFinished):
        if finished.run not in state_of(record).lost_runs:
            _check_run(record, finished)
    return record


def versions_in_use(record: Record) -> set[int]:
    """Returns the newest lock, and each one under which predictions are stored."""
    versions = {record.lock.version, *(fixed.version for fixed in record.all(PredictionsFixed))}
    return versions | {run.lock.version for run in state_of(record).stored_runs}


def spare_tables(record: Record) -> set[str]:
    """Returns the tables of earlier locks that no stored run needs. Only these may be left out."""
    in_use = versions_in_use(record)
    every, needed = set[str](), set[str]()
    for lock in record.locks:
        every |= contents.table_names(lock)
        if lock.version in in_use:
            needed |= contents.table_names(lock)
    return every - needed


def check_locks(record: Record) -> None:
    check_succession(record.history)
    for lock in record.locks:
        contents.read_code(record, lock, whole=False)
        if lock.evaluations.keys() != lock.experiment.evaluations.keys():
            raise RecordError(f"Lock v{lock.version} does not hold the evaluations of its plan.")
        if (
            len({d.seal and d.seal.commitment for e in lock.evaluations.values() if (d := e.data)})
            > 1
        ):
            raise RecordError(f"The evaluations of lock v{lock.version} differ on their seal.")
        absent = {name for name in contents.table_names(lock) if not record.holds(name)}
        if absent and absent <= spare_tables(record):
            continue
        for key in (key for key, locked in lock.evaluations.items() if locked.folds):
            contents.read_folds(record, lock, key)
            contents.read_observations(record, lock, key)


def _check_run(record: Record, finished: RunFinished) -> None:
    run = finished.run
    started = next((each for each in record.all(RunStarted) if each.run == run), None)
    if started is None:
        raise RecordError(f"The ledger finishes run {run}, which it never started.")
    lock, results = record.locks[started.version - 1], contents.read_results(record, run)
    experiment = lock.experiment
    if ({*results}, {*finished.scores}) != (
        {*experiment.scopes},
        {*lock.evaluations},
    ):
        raise RecordError(f"The stored result of run {run} is not about its lock's evaluations.")
    verdicts = experiment.conclude(
        {key: judged_again(record, lock, finished, key) for key in lock.evaluations}
    )
    listed = {MAIN: finished.verdict, **finished.hypotheses}
    for key, again in verdicts.items():
        stored = results[key].verdict
        # Only on the fields of the run's own format, which later ones must not fail.
        both = (to_stored("Verdict", each, finished.format) for each in (again, stored))
        scores = {model: scored.folds for model, scored in again.models.items()}
        as_listed = key not in experiment.hypotheses or again.verdict == listed.get(key)
        if not (as_listed and _agree(*both) and _agree(scores, finished.scores.get(key, scores))):
            raise RecordError(
                f"The stored result of run {run} ({stored.verdict}) is not what its "
                f"predictions give ({again.verdict})."
            )


def judged_again(record: Record, lock: Lock, finished: RunFinished, key: str) -> Verdict:
    folds, observations = (
        contents.read_folds(record, lock, key),
        contents.read_observations(record, lock, key),
    )
    table = record.read(name := contents.predictions_name(finished.run, key))
    met = finished.differences.get(key, ())
    own = OwnScores(contents.read_own_scores(record, finished.run, key))
    half_table = contents.read_half_table(record, finished.run, key)
    verdict = judge_stored(
        lock, key, observations, folds, table, half_table, met, finished.run, own
    )[1]
    with contents.understood(name):
        if not all(
            tables.truth_matches(each, observations) for each in (table, half_table) if each
        ):
            raise off_the_folds(finished.run)
    return verdict


def _agree(computed: Any, stored: Any) -> bool:
    if isinstance(computed, dict) and isinstance(stored, dict):
        keys = (computed.keys() | stored.keys()) - _WORDING
        return all(_agree(computed.get(key), stored.get(key)) for key in keys)
    if isinstance(computed, list | tuple) and isinstance(stored, list | tuple):
        return len(computed) == len(stored) and all(map(_agree, computed, stored))
    if isinstance(computed, float) and isinstance(stored, float):
        return isclose(computed, stored, rel_tol=1e-7, abs_tol=1e-12)
    return bool(computed == stored)


def runs_without_data(space: Workspace, record: Record) -> list[int]:
    """Returns the runs whose data differs from the newest lock's, and can no longer be found."""
    lost, newest = [], [locked.data for locked in record.lock.evaluations.values()]
    for run in state_of(record).stored_runs:
        if [locked.data for locked in run.lock.evaluations.values()] != newest:
            present = space.locked_data(record, run.lock).values()
            if any(data.dataset is None or major(data.differences) for data in present):
                lost.append(run.number)
    return lost
