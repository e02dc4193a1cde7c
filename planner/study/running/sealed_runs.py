"""A run on sealed labels fixes its predictions first, and is scored when the labels come."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from planner.core.digests import digest
from planner.core.errors import InputError, RecordError
from planner.core.predictions import ModelLog
from planner.record import contents, tables
from planner.record.events import (
    LabelsReleased,
    PredictionsFixed,
    RunFinished,
    RunStarted,
    Submitted,
)
from planner.record.exchanged import ReleaseStatement
from planner.record.formats import from_stored, to_stored
from planner.record.labels import with_labels
from planner.record.statements import SignedStatement, parse_statement
from planner.record.store import Record, WritableRecord
from planner.study.running.judging import Fitted
from planner.trust.sealing import release_fits, release_of

_LOGS = "fits.json"


def _table_name(run: int, evaluation: str) -> str:
    return contents.run_file(run, f"{contents.for_evaluation('sealed', evaluation)}.csv")


def _digest_of(stored: Mapping[str, bytes]) -> str:
    """The keeper signs this digest of every evaluation's table."""
    return digest(json.dumps({key: digest(stored[key]) for key in sorted(stored)}).encode())


def _without_labels(record: Record, version: int, key: str, table: bytes) -> bytes:
    observations = contents.read_observations(
        record, record.locks[version - 1], key, released=False
    )
    return tables.with_truth(table, observations)


def fix_predictions(
    record: WritableRecord, run: int, fits: Mapping[str, Fitted], seconds: float
) -> None:
    lock = record.lock
    stored = {k: _without_labels(record, lock.version, k, f.table) for k, f in fits.items()}
    logs = {
        key: {model: to_stored("ModelLog", log, mode="json") for model, log in fitted.logs.items()}
        for key, fitted in fits.items()
    }
    files = {_table_name(run, key): table for key, table in stored.items()}
    files[contents.run_file(run, _LOGS)] = json.dumps(logs, indent=1).encode() + b"\n"
    event = PredictionsFixed(
        version=lock.version,
        lock=lock.id,
        run=run,
        predictions=_digest_of(stored),
        differences={key: fitted.differences for key, fitted in fits.items()},
        seconds=seconds,
    )
    record.append(event, files)


def labelled_fits(record: Record, fixed: PredictionsFixed) -> dict[str, Fitted]:
    """Give the fits as the run would have stored them with the labels at hand."""
    lock, fits = record.locks[fixed.version - 1], {}
    for key in lock.evaluations:
        with contents.understood(name := contents.run_file(fixed.run, _LOGS)):
            stored = json.loads(record.read(name))[key]
            plain = {model: from_stored("ModelLog", s, fixed.format) for model, s in stored.items()}
            logs = TypeAdapter(dict[str, ModelLog]).validate_python(plain)
        with contents.understood(name := _table_name(fixed.run, key)):
            table = tables.with_truth(
                record.read(name), contents.read_observations(record, lock, key)
            )
        fits[key] = Fitted(table, logs, fixed.differences.get(key, ()))
    return fits


def release_event(
    record: Record, fixed: PredictionsFixed, signed: SignedStatement, source: str, stored_as: str
) -> LabelsReleased:
    said, lock = signed.statement, record.locks[fixed.version - 1]
    if not (
        isinstance(said, ReleaseStatement)
        and release_fits(record.history, said.lock, said.predictions, fixed)
    ):
        raise RecordError(f"{source} is no release for the predictions of run {fixed.run}.")
    for key in lock.evaluations:
        observations = contents.read_observations(record, lock, key, released=False)
        tested = contents.read_folds(record, lock, key).tested_rows
        if not np.array_equal(np.flatnonzero(~observations.kind.known(observations.truth)), tested):
            raise RecordError(f"Lock v{lock.version} is not tested on its sealed rows.")
        with_labels(said, source, lock, key, observations)
    facts: dict[str, Any] = {"by": said.by, "key": signed.key, "earlier": said.earlier}
    return LabelsReleased(run=fixed.run, statement=stored_as, comment=said.comment, **facts)


def release_again(record: WritableRecord, fixed: PredictionsFixed) -> bool:
    """The same predictions once more are no further look, so a release in the record serves."""
    for name in dict.fromkeys(each.statement for each in record.all(LabelsReleased)):
        said = (signed := stored_release(record, name)).statement
        if isinstance(said, ReleaseStatement) and release_fits(
            record.history, said.lock, said.predictions, fixed
        ):
            record.append(release_event(record, fixed, signed, name, name))
            return True
    return False


def stored_release(record: Record, name: str) -> SignedStatement:
    try:
        return parse_statement(record.read(name), record.layout.relative(record.layout.path(name)))
    except InputError as problem:
        raise RecordError(str(problem)) from None


def check_sealed_runs(record: Record) -> None:
    """Each verdict on sealed labels rests on the very predictions that the keeper signed."""
    for event in (e for e in record.events if isinstance(e, RunStarted | Submitted)):
        if event.sealed != bool(record.locks[event.version - 1].seal):
            raise RecordError(f"Event {event.seq} of the ledger and its lock differ on a seal.")
    started = {run.run: run for run in record.all(RunStarted)}
    fixed = {each.run: each for each in record.all(PredictionsFixed)}
    for run, each in fixed.items():
        keys = record.locks[each.version - 1].evaluations
        stored = {key: record.read(_table_name(run, key)) for key in keys}
        ran = run in started and started[run].lock == each.lock
        if not ran or _digest_of(stored) != each.predictions:
            raise RecordError(f"The sealed predictions of run {run} are not those in the ledger.")
    for release in record.all(LabelsReleased):
        name, run = release.statement, release.run
        meant = run in fixed and release_event(
            record, fixed[run], stored_release(record, name), name, name
        )
        if not meant or any(
            getattr(release, k) != getattr(meant, k) for k in meant.model_fields_set
        ):
            raise RecordError(f"Event {release.seq} of the ledger is not what {name} says.")
    for end in record.all(RunFinished):
        if end.run in started and started[end.run].sealed:
            fits = release_of(record.history, end.run) and labelled_fits(record, fixed[end.run])
            if not fits or any(
                fitted.table != record.read(contents.predictions_name(end.run, key))
                for key, fitted in fits.items()
            ):
                raise RecordError(
                    f"Run {end.run} was scored on other predictions than the labels were "
                    "released for."
                )
