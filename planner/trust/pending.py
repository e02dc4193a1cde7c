"""A lock may leave its data or code pending. These rules tell what filling them in may change."""

from collections.abc import Sequence
from typing import Any

from planner.core.descriptions import DataRecord
from planner.core.deviations import Deviation
from planner.plan.compare import compare_plans
from planner.plan.data_schema import Data
from planner.plan.schema import Plan
from planner.record.lock import Lock, PendingPart

# Nobody can know these before the file exists.
_WITH_THE_DATA = ("file", "folder", "read", "columns", "missing")


def declared_pending(plan: Plan) -> tuple[PendingPart, ...]:
    declared: dict[PendingPart, bool] = {
        "data": plan.data.pending is not None,
        "code": any(model.pending for model in plan.stated_models().values()),
    }
    return tuple(part for part in declared if declared[part])


def still_pending(plan: Plan, locks: Sequence[Lock]) -> tuple[PendingPart, ...]:
    """What `bind` has filled stays filled, although the draft still declares it."""
    filled = {*declared_pending(locks[-1].plan)} - {*locks[-1].content.pending} if locks else ()
    return tuple(part for part in declared_pending(plan) if part not in filled)


def fills_pending_data(lock: Lock, difference: Deviation) -> bool:
    section, _, rest = difference.field.partition(".")
    key = rest.partition(".")[0]
    if "data" not in lock.content.pending or section != "data" or key not in _WITH_THE_DATA:
        return False
    return key in ("file", "folder", "read") or not difference.planned


def fills_pending_code(lock: Lock, difference: Deviation) -> bool:
    """Nobody can know which files the code reads before it is written."""
    fields = (f"{field}.files" for field, m in lock.plan.stated_models().items() if m.pending)
    return "code" in lock.content.pending and difference.field in fields and not difference.planned


def with_code_filled(locked: Plan, draft: Plan) -> Plan:
    """The plans may differ in nothing that matters but what is pending."""
    candidate, strong, *others = (
        was.model_copy(update={"files": now.files}) if was.pending else was
        for was, now in zip(*(p.stated_models().values() for p in (locked, draft)), strict=True)
    )
    baselines = locked.baselines.model_copy(update={"strong": strong, "others": tuple(others)})
    return locked.model_copy(update={"candidate": candidate, "baselines": baselines})


def with_data_filled(locked: Plan, draft: Plan) -> Plan:
    filled: dict[str, Any] = {key: getattr(draft.data, key) for key in _WITH_THE_DATA}
    return locked.model_copy(update={"data": locked.data.model_copy(update=filled)})


def missed_expectations(keys: Data, data: DataRecord, groups: int | None) -> list[Deviation]:
    expected = keys.pending
    if expected is None:
        return []
    missed: list[tuple[str, Any, Any]] = []
    if data.rows < expected.min_rows:
        missed.append(("min_rows", expected.min_rows, data.rows))
    if expected.max_rows and data.rows > expected.max_rows:
        missed.append(("max_rows", expected.max_rows, data.rows))
    if expected.groups and (groups or 0) < expected.groups:
        missed.append(("groups", expected.groups, groups))
    present = {name.casefold() for name in (*data.features, *data.unused, *keys.target_names)}
    held = [name for name in expected.columns if name.casefold() in present]
    if len(held) < len(expected.columns):
        missed.append(("columns", list(expected.columns), held))
    if expected.prevalence:
        share = data.class_counts[-1] / data.rows
        if not expected.prevalence[0] <= share <= expected.prevalence[1]:
            missed.append(("prevalence", list(expected.prevalence), round(share, 6)))
    return [Deviation(f"data.pending.{key}", was, now, "major") for key, was, now in missed]


def keeps_approval(earlier: Lock, later: Lock) -> bool:
    """The two locks are compared here, since what the later one says of itself is unsigned."""
    revision = later.content.revision
    if revision is None or revision.kind != "binding":
        return False
    changes = compare_plans(earlier.plan.written_out(), later.plan.written_out())
    return (
        "data" in earlier.content.pending
        and ("code" in earlier.content.pending) == ("code" in later.content.pending)
        and earlier.content.code == later.content.code
        and earlier.content.encoders == later.content.encoders
        and all(fills_pending_data(earlier, change) for change in changes)
        and earlier.evaluations.keys() == later.evaluations.keys()
        and all(
            each.data
            and not missed_expectations(
                later.experiment.evaluations[key].task.data,
                each.data,
                each.folds.all_groups if each.folds else None,
            )
            for key, each in later.evaluations.items()
        )
    )
