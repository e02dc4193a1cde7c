"""This module finds how a lock differs from the one before it, in plan, data and files.

It is worked out from the two locks, and not from what the later one says of itself. The desk does
the same in `templates/desk/changes.js`.
"""

import difflib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from planner.core.descriptions import SALTED, ColumnRecord, DataRecord
from planner.core.digests import short
from planner.plan.compare import compare_plans
from planner.plan.variants import within
from planner.record.lock import Lock, LockedEvaluation


class Change(NamedTuple):
    field: str
    before: Any
    after: Any


class FileChange(NamedTuple):
    path: str
    state: str
    lines: list[str] | None
    """These are the lines of a unified diff, or None where the contents were not sent."""


def value_changes(earlier: Lock, later: Lock) -> list[Change]:
    in_plan = compare_plans(earlier.plan.written_out(), later.plan.written_out())
    changes = [Change(each.field, each.planned, each.actual) for each in in_plan]
    for key, now in later.evaluations.items():
        for change in _data_changes(earlier.evaluations.get(key, LockedEvaluation()), now):
            changes.append(change._replace(field=within(key, change.field)))
    return changes + _differing(_libraries(earlier), _libraries(later))


def _differing(before: Mapping[str, Any], after: Mapping[str, Any]) -> list[Change]:
    changes = (Change(key, before.get(key), after.get(key)) for key in {**before, **after})
    return [change for change in changes if change.before != change.after]


def _libraries(lock: Lock) -> dict[str, str]:
    versions = {f"environment.{name}": was for name, was in lock.content.environment.items()}
    return versions | {f"encoder.{pin.model}": pin.fingerprint for pin in lock.content.encoders}


def _data_changes(before: LockedEvaluation, after: LockedEvaluation) -> Iterator[Change]:
    was, now = before.data, after.data
    yield from _differing(_data_facts(was), _data_facts(now))
    if was is None or now is None:
        return
    old = {column.name: column for column in was.columns}
    pairs = [(old[column.name], column) for column in now.columns if column.name in old]
    if differing := [new for known, new in pairs if known.digest != new.digest]:
        yield Change("data.values", "as locked", _how_values_differ(was, now, differing))
    for known, new in pairs:
        if known.kind != new.kind:
            yield Change(f"data.column_types.{new.name}", known.kind, new.kind)
    if was.files_digest != now.files_digest:
        yield Change("data.named_files", "as locked", "other files")
    # With more or fewer rows, the folds differ as a matter of course.
    same_count = was.rows == now.rows
    if same_count and before.folds and after.folds and before.folds.digest != after.folds.digest:
        yield Change("data.folds", "as locked", "other folds")


def _how_values_differ(was: DataRecord, now: DataRecord, differing: list[ColumnRecord]) -> str:
    if was.rows != now.rows:
        return "other rows may have changed too"
    same_features = set(was.features) == set(now.features)
    if same_features and was.rows_digest == now.rows_digest:
        return "the same rows in another order"
    # Any change in the features alters every salted digest.
    same_salt = same_features and not any(column.name in now.features for column in differing)
    unknown = [c.name for c in differing if c.digest.startswith(SALTED) and not same_salt]
    changed = [column.name for column in differing if column.name not in unknown]
    parts = {"changed in": changed, "cannot be compared in": unknown}
    return "; ".join(f"{how} {', '.join(names)}" for how, names in parts.items() if names)


def _data_facts(data: DataRecord | None) -> dict[str, Any]:
    if data is None:
        return {}
    counts = zip(data.classes, data.class_counts, strict=False)
    return {
        "data.rows": data.rows,
        "data.class_counts": ", ".join(f"{name}: {count}" for name, count in counts) or None,
        "data.feature_columns": list(data.features),
        "data.sealed_labels": short(data.seal.commitment) if data.seal else None,
    }


def file_changes(locks: Sequence[Lock], texts: Mapping[str, str]) -> Iterator[FileChange]:
    """Yield each file in which the last of `locks` differs from the one before it."""
    before, after = locks[-2].content.code, locks[-1].content.code
    for path in sorted({*before, *after}):
        if before.get(path) == after.get(path):
            continue
        state = "is new" if path not in before else "changed" if path in after else "was removed"
        # Where the version before was not sent, an earlier one still shows what is new.
        readable = [lock for lock in locks if _text_in(lock, path, texts) is not None]
        if len(readable) < 2 or readable[-1] is not locks[-1]:
            yield FileChange(path, state, None)
            continue
        old, new = ((_text_in(lock, path, texts) or "").splitlines() for lock in readable[-2:])
        was, now = (f"{path} (version {lock.version})" for lock in readable[-2:])
        yield FileChange(path, state, list(difflib.unified_diff(old, new, was, now, lineterm="")))


def _text_in(lock: Lock, path: str, texts: Mapping[str, str]) -> str | None:
    """A file that the lock does not cover counts as empty, and one that was not sent as None."""
    stated = lock.content.code.get(path)
    return texts.get(stated) if stated else ""
