"""Locks and runs store further files. This module names them and reads them back."""

import json
import posixpath
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Any

from pydantic import TypeAdapter
from pydantic_core import to_json

from planner.core.descriptions import MAIN
from planner.core.digests import digest, portable_digest, with_lf
from planner.core.errors import InputError, RecordError
from planner.core.files import on_disk
from planner.core.folds import Folds
from planner.core.items import Outputs
from planner.core.predictions import ModelLog, Observations, Predictions
from planner.core.verdict import Verdict
from planner.measures.own import KnownScores
from planner.record import tables
from planner.record.formats import from_stored, to_stored
from planner.record.labels import with_released
from planner.record.layout import escapes
from planner.record.lock import Lock
from planner.record.messages import stored_messages, with_messages
from planner.record.outputs import decode_outputs
from planner.record.store import Record, by_content
from planner.targets import target_of


@dataclass(frozen=True)
class StoredResult:
    """A run stores this for each hypothesis and each of its data sets."""

    verdict: Verdict
    logs: dict[str, ModelLog]
    seconds: float


def run_file(run: int, name: str) -> str:
    return f"run-{run}/{name}"


def for_evaluation(stem: str, evaluation: str) -> str:
    """A key is a user's text. Its hash keeps names apart, also where letter case is ignored."""
    if evaluation == MAIN:
        return stem
    readable = re.sub(r"[^A-Za-z0-9]+", "_", evaluation)[:40]
    return f"{stem}-{readable}-{digest(ascii(evaluation).encode())[-12:]}"


def predictions_name(run: int, evaluation: str) -> str:
    return run_file(run, f"{for_evaluation('predictions', evaluation)}.csv")


def half_predictions_name(run: int, evaluation: str) -> str:
    return run_file(run, f"{for_evaluation('halves', evaluation)}.csv")


def outputs_name(run: int, evaluation: str) -> str:
    return run_file(run, f"{for_evaluation('outputs', evaluation)}.jsonl")


def own_scores_name(run: int, evaluation: str) -> str:
    return run_file(run, f"{for_evaluation('own-scores', evaluation)}.json")


def folds_name(folds_digest: str) -> str:
    return by_content("folds", folds_digest, ".csv")


def cases_name(cases_digest: str) -> str:
    return by_content("cases", cases_digest, ".csv")


def table_names(lock: Lock) -> set[str]:
    """These tables of a lock have a line for each row of its data."""
    names = set()
    for locked in lock.evaluations.values():
        if locked.folds:
            names |= {folds_name(locked.folds.digest), cases_name(locked.folds.cases_digest)}
    return names


def listing_name(files_digest: str) -> str:
    return by_content("files", files_digest, ".json")


def portable_name(path: str) -> str:
    return re.sub(r"[^A-Za-z0-9_.-]", "_", PurePosixPath(path).name)[-80:]


def code_name(path: str, code_digest: str) -> str:
    return by_content("code", code_digest, f"-{portable_name(path)}")


@contextmanager
def understood(name: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, KeyError, IndexError, TypeError):
        raise RecordError(f"The stored file {name} cannot be understood.") from None


def _read_for(record: Record, lock: Lock, name: str, stated: str, is_text: bool = True) -> bytes:
    exact = record.read_exactly(name)
    if portable_digest(exact, lock.rules) != stated:
        raise RecordError(f"The stored file {name} does not match lock v{lock.version}.")
    # A file that a student's code reads may not be text.
    return with_lf(exact) if is_text else exact


def read_folds(record: Record, lock: Lock, evaluation: str) -> Folds:
    folds = lock.evaluations[evaluation].folds
    assert folds
    with understood(name := folds_name(folds.digest)):
        return tables.decode_folds(_read_for(record, lock, name, folds.digest))


def read_observations(
    record: Record, lock: Lock, evaluation: str, *, released: bool = True
) -> Observations:
    """Read the cases, with the sealed labels too once they are `released`."""
    locked = lock.evaluations[evaluation]
    assert locked.data and locked.folds
    kind = target_of(lock.experiment[evaluation].task.data.task, locked.data.classes)
    with understood(name := cases_name(stated := locked.folds.cases_digest)):
        observations = tables.decode_observations(
            _read_for(record, lock, name, stated), locked, kind
        )
    return with_released(record, lock, evaluation, observations) if released else observations


def code_left_out(record: Record, lock: Lock) -> list[str]:
    return [path for path in lock.content.code if _archived(record, lock, path) is None]


def read_code(record: Record, lock: Lock, *, whole: bool = True) -> dict[str, bytes]:
    files = {path: _archived(record, lock, path) for path in lock.content.code}
    if whole and (absent := [path for path, content in files.items() if content is None]):
        raise InputError(
            f"The code reads {', '.join(absent)}, which was left out because it holds data.\n"
            "Ask for a bundle that was made with --whole-data, or put the file beside the plan."
        )
    return {path: content for path, content in files.items() if content is not None}


def _archived(record: Record, lock: Lock, path: str) -> bytes | None:
    """Where the archived copy was left out, the original serves if it is unchanged."""
    stated = lock.content.code[path]
    if record.holds(name := code_name(path, stated)):
        return _read_for(record, lock, name, stated, path.endswith(".py"))
    # A stranger's lock must not point us at files outside its bundle.
    if record.layout.is_bundled and escapes(posixpath.normpath(f"plans/{path}")):
        return None
    original = on_disk(record.layout.folder, path)
    content = original.read_bytes() if original.is_file() else None
    return content if content and portable_digest(content, lock.rules) == stated else None


def read_predictions(
    record: Record, run: int, evaluation: str, observations: Observations
) -> Predictions:
    with understood(name := predictions_name(run, evaluation)):
        return tables.decode_predictions(record.read(name), observations)


def read_outputs(record: Record, name: str) -> dict[str, Outputs]:
    """Read by model the outputs that a run, or a submission, stored under this name."""
    if not record.holds(name):
        raise InputError(
            f"The outputs in {record.layout.relative(record.layout.path(name))} are not here. They "
            "may quote the data, so neither git nor a bundle without the data carries them.\n"
            "Ask the author for that file, or for a bundle with the data."
        )
    with understood(name):
        return decode_outputs(record.read(name))


def read_half_table(record: Record, run: int, evaluation: str) -> bytes:
    """These are the stored predictions within halves, which only `half_samples` has."""
    name = half_predictions_name(run, evaluation)
    return record.read(name) if name in record.files else b""


def read_own_scores(record: Record, run: int, evaluation: str) -> KnownScores:
    """The result is empty where the plan has no metric of its own."""
    if (name := own_scores_name(run, evaluation)) not in record.files:
        return {}
    with understood(name):
        return TypeAdapter(KnownScores).validate_json(record.read(name))


def encode_results(summary: Mapping[str, Any], results: Mapping[str, StoredResult]) -> bytes:
    """The keys of `main` stand at the top level, as `planner run --json` gives them."""
    stored = {}
    for key, result in results.items():
        messages = stored_messages(result.verdict, result.logs)
        stored[key] = to_stored("EvaluationResult", vars(result) | {"messages": messages})
    flat = {key: values.pop("verdict") | values for key, values in stored.items()}
    values = to_stored("RunSummary", summary) | flat.pop(MAIN)
    if flat:
        values["evaluations"] = flat
    return to_json(values, indent=1, inf_nan_mode="null") + b"\n"


def read_results(record: Record, run: int) -> dict[str, StoredResult]:
    with understood(name := run_file(run, "result.json")):
        top, format = json.loads(record.read(name)), record.format_of(name)
        stored = {
            key: from_stored("EvaluationResult", values | {"verdict": values}, format)
            for key, values in {MAIN: top, **dict(top).get("evaluations", {})}.items()
        }
        results = TypeAdapter(dict[str, StoredResult]).validate_python(stored)
    for key, result in results.items():
        verdict, logs = with_messages(result.verdict, result.logs, stored[key].get("messages", ()))
        results[key] = replace(result, verdict=verdict, logs=logs)
    return results
