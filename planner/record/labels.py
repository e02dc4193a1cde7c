"""A keeper's file holds the sealed labels, and a release puts them among the stored targets."""

import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from planner.core.errors import InputError, RecordError
from planner.core.files import write_atomically
from planner.core.predictions import Observations
from planner.core.seal import commitment_to
from planner.record.events import LabelsReleased
from planner.record.exchanged import KeptLabels, ReleaseStatement
from planner.record.formats import refuse_newer_format
from planner.record.lock import Lock
from planner.record.store import Record

# `statements` is imported where it is used, so that reading cases loads no cryptography.


def read_kept(path: Path) -> KeptLabels:
    from planner.record.statements import read_answer

    try:
        values = json.loads(read_answer(path))
        refuse_newer_format(int(values["format"]), str(path))
        kept = KeptLabels.model_validate(values)
    except (ValueError, KeyError, TypeError, RecursionError):
        raise InputError(
            f"{path} is not a keeper's labels file.\nGive the keeper/labels.json that seal wrote."
        ) from None
    if commitment_to(kept.salt, kept.labels) != kept.commitment:
        raise RecordError(
            f"The labels in {path} miss their commitment, so the file was edited.\n"
            "Use a backup of it."
        )
    return kept


def write_kept(path: Path, kept: KeptLabels) -> None:
    write_atomically(path, json.dumps(kept.model_dump(), indent=1).encode() + b"\n")


def with_released(
    record: Record, lock: Lock, evaluation: str, observations: Observations
) -> Observations:
    """Add the released labels to the cases, if the record holds any for this lock's seal."""
    from planner.record.statements import parse_statement

    for name in dict.fromkeys(e.statement for e in record.all(LabelsReleased) if lock.seal):
        said = parse_statement(record.read(name), name).statement
        if isinstance(said, ReleaseStatement) and is_for(said, lock):
            return with_labels(said, name, lock, evaluation, observations)
    return observations


def is_for(said: ReleaseStatement | KeptLabels, lock: Lock) -> bool:
    seal = lock.seal
    return seal is not None and (said.commitment, said.data) == (seal.commitment, seal.data)


def with_labels(
    said: ReleaseStatement, source: str, lock: Lock, evaluation: str, observations: Observations
) -> Observations:
    if not is_for(said, lock) or commitment_to(said.salt, said.labels) != said.commitment:
        raise RecordError(
            f"The labels in {source} miss the commitment in the lock, so they are not the ones "
            "that were sealed.\nAsk the keeper to release them from the file that seal wrote."
        )
    data, sealed = lock.evaluations[evaluation].data, ~observations.kind.known(observations.truth)
    if data and data.seal and len(said.labels) == sealed.sum():
        with suppress(KeyError, ValueError):
            truth, values = observations.truth.copy(), data.seal.values
            truth[sealed] = [values[label] if values else float(label) for label in said.labels]
            return replace(observations, truth=truth)
    raise RecordError(f"The labels in {source} do not fit the test rows of the lock.")
