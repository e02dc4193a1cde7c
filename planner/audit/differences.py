"""How the present draft, data, code and libraries differ from a lock."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from planner.audit.code import collect_code
from planner.catalogue.describe import describe_models, without_defaults
from planner.core.deviations import Deviation
from planner.core.errors import InputError, MissingExtraError, PlanError
from planner.data.dataset import Dataset
from planner.data.fingerprint import compare_data, fingerprint
from planner.data.load import load_dataset
from planner.plan.compare import DATA_LOCATION, compare_plans
from planner.plan.roster import stated_models
from planner.plan.schema import Plan
from planner.record.lock import Lock
from planner.record.machine import installed_versions


@dataclass(frozen=True, eq=False)
class PresentData:
    """The data as it is now, read under the locked plan."""

    dataset: Dataset | None = None
    differences: tuple[Deviation, ...] = ()
    absent: InputError | None = None
    file: Path | None = None


def major(differences: Iterable[Deviation]) -> list[Deviation]:
    return [difference for difference in differences if difference.severity == "major"]


def present_data(
    lock: Lock, draft: Plan | None, folder: Path, elsewhere: Path | None = None
) -> PresentData:
    """The draft may say where the file lies now and how it is saved. The values decide."""
    locked, data = lock.content.data, lock.plan.data
    if locked is None:
        return PresentData()
    known = locked
    if data.file and draft and draft.data.file:
        if draft.data.read != data.read:
            known = replace(locked, bytes_digest=None)
        data = data.model_copy(update={"file": draft.data.file, "read": draft.data.read})
    if data.file and elsewhere:
        folder, data = elsewhere.parent, data.model_copy(update={"file": elsewhere.name})
    plan = lock.plan.model_copy(update={"data": data})
    file = folder / data.file if data.file else None
    try:
        dataset = load_dataset(plan, folder, known)
    except MissingExtraError as problem:
        return PresentData(absent=problem, file=file)
    except PlanError as problem:
        if any(finding.code == "data.file_missing" for finding in problem.findings):
            return PresentData(absent=problem)
        found = "no longer reads as locked: " + " ".join(f.message for f in problem.findings)
        changed = Deviation("data", f"{locked.rows} rows, as fingerprinted", found, "major")
        return PresentData(differences=(changed,), file=file)
    differences = compare_data(locked, fingerprint(plan, dataset))
    return PresentData(dataset, tuple(differences), file=file)


def all_differences(
    lock: Lock, draft: Plan | None, folder: Path, data: PresentData, *, code: bool = True
) -> list[Deviation]:
    in_plan = plan_differences(lock, draft) if draft else []
    if major(data.differences) or data.absent:
        in_plan = [
            replace(d, severity="major") if DATA_LOCATION.fullmatch(d.field) else d for d in in_plan
        ]
    in_code = code_differences(lock, draft or lock.plan, folder) if code else []
    return [*in_plan, *data.differences, *in_code, *environment_differences(lock)]


def plan_differences(lock: Lock, draft: Plan) -> list[Deviation]:
    planned, actual = (without_defaults(plan).written_out() for plan in (lock.plan, draft))
    return [d for d in compare_plans(planned, actual) if not _only_restates(lock, d)]


def _only_restates(lock: Lock, difference: Deviation) -> bool:
    """A settled value written out, or a blank's mark removed once the blank is filled."""
    field, content = difference.field, lock.content
    if field == "data.pending":
        return difference.actual is None and "data" not in content.pending
    if field in (f"{entrant.field}.pending" for entrant, _ in stated_models(lock.plan)):
        return difference.actual is False and "code" not in content.pending
    if content.data is None or difference.planned is not None:
        return False
    settled: dict[str, Any] = {f"data.read.{k}": v for k, v in content.data.reading.items()}
    settled["data.features"] = list(content.data.features)
    return field in settled and settled[field] == difference.actual


def code_differences(lock: Lock, plan: Plan, folder: Path) -> list[Deviation]:
    with_pending = "code" not in lock.content.pending
    present = collect_code(plan, folder, with_pending=with_pending).digests
    return compare_code(lock.content.code, present)


def compare_code(locked: Mapping[str, str], present: Mapping[str, str]) -> list[Deviation]:
    return [
        Deviation(f"code.{path}", locked.get(path), present.get(path), "major")
        for path in sorted({*locked, *present})
        if locked.get(path) != present.get(path)
    ]


def environment_differences(lock: Lock) -> list[Deviation]:
    locked = lock.content.environment
    present = installed_versions(locked)
    versions = [
        Deviation(f"environment.{name}", version, present.get(name), "minor")
        for name, version in locked.items()
        if present.get(name) != version
    ]
    return [*versions, *_changed_defaults(lock)] if versions else []


def _changed_defaults(lock: Lock) -> list[Deviation]:
    """Another release of a library may give a parameter that the plan left unset a new value."""
    try:
        present = describe_models(lock.plan)
    except MissingExtraError:
        return []  # the absent library is listed among the versions
    return [
        Deviation(f"environment.defaults.{key}.{was.step}.{name}", value, now[name], "minor")
        for key, model in lock.content.models.items()
        for was, step in zip(model.steps, present[key].steps, strict=False)
        for now in [step.parameters]
        for name, value in was.parameters.items()
        if name in now and now[name] != value
    ]
