"""What locks and runs store besides themselves, under which names, and reading it back."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from pydantic import TypeAdapter
from pydantic_core import to_json

from planner.core.digests import digest, with_lf
from planner.core.errors import RecordError
from planner.core.folds import Folds
from planner.core.predictions import Cases, ModelLog, Predictions
from planner.core.verdict import Verdict
from planner.record import tables
from planner.record.lock import Lock
from planner.record.store import Record, by_content


@dataclass(frozen=True)
class StoredResult:
    verdict: Verdict
    logs: dict[str, ModelLog]
    seconds: float


def run_file(run: int, name: str) -> str:
    return f"run-{run}/{name}"


def folds_name(folds_digest: str) -> str:
    return by_content("folds", folds_digest, ".csv")


def cases_name(cases_digest: str) -> str:
    return by_content("cases", cases_digest, ".csv")


def portable_name(path: str) -> str:
    return re.sub(r"[^A-Za-z0-9_.-]", "_", PurePosixPath(path).name)[-80:]


def code_name(path: str, code_digest: str) -> str:
    return by_content("code", code_digest, f"-{portable_name(path)}")


@contextmanager
def _understood(name: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, KeyError, IndexError, TypeError):
        raise RecordError(f"The stored file {name} cannot be understood.") from None


def _read_for(record: Record, lock: Lock, name: str, stated: str, is_text: bool = True) -> bytes:
    exact = record.read_exactly(name)
    if digest(text := with_lf(exact)) != stated:
        raise RecordError(f"The stored file {name} does not match lock v{lock.version}.")
    # A file that a student's code reads may not be text.
    return text if is_text else exact


def read_folds(record: Record, lock: Lock) -> Folds:
    assert lock.content.folds
    stated = lock.content.folds.digest
    with _understood(name := folds_name(stated)):
        return tables.decode_folds(_read_for(record, lock, name, stated))


def read_cases(record: Record, lock: Lock) -> Cases:
    assert lock.content.folds
    stated = lock.content.folds.cases_digest
    with _understood(name := cases_name(stated)):
        return tables.decode_cases(_read_for(record, lock, name, stated), lock.content)


def read_code(record: Record, lock: Lock) -> dict[str, bytes]:
    return {
        path: _read_for(record, lock, code_name(path, stated), stated, path.endswith(".py"))
        for path, stated in lock.content.code.items()
    }


def read_predictions(record: Record, run: int, cases: Cases) -> Predictions:
    with _understood(name := run_file(run, "predictions.csv")):
        return tables.decode_predictions(record.read(name), cases)


def encode_result(summary: Mapping[str, Any], result: StoredResult) -> bytes:
    """The verdict's keys stand at the top level, as `planner run --json` gives them."""
    values = {**summary, **vars(result.verdict), "seconds": result.seconds, "logs": result.logs}
    return to_json(values, indent=1, inf_nan_mode="null") + b"\n"


def read_result(record: Record, run: int) -> StoredResult:
    with _understood(name := run_file(run, "result.json")):
        values = json.loads(record.read(name))
        return TypeAdapter(StoredResult).validate_python(values | {"verdict": values})
