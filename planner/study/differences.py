"""These functions find how the present draft, data, code and libraries differ from a lock."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from posixpath import normpath
from typing import TYPE_CHECKING

from planner.catalogue.restating import without_defaults
from planner.core.descriptions import DataRecord
from planner.core.deviations import Deviation, major
from planner.core.errors import InputError, MissingExtraError, PlanError
from planner.core.files import on_disk
from planner.core.patterns import expand
from planner.core.releases import changes_models
from planner.core.rules import TODAY
from planner.data.reading.used_cells import is_used_cells
from planner.data.sources import File, Files
from planner.data.task import Task
from planner.experiment.compile import compile_plan
from planner.experiment.experiment import Experiment
from planner.experiment.hypothesis import Hypothesis
from planner.plan import variants
from planner.plan.compare import compare_plans, locates_data
from planner.plan.schema import Plan
from planner.record.layout import escapes
from planner.record.lock import Lock, LockedEvaluation
from planner.record.machine import installed_versions
from planner.record.student_code import collect_code
from planner.study.locking.pinning import present_pins
from planner.trust.changes import compare_code, compare_encoders, only_restates

if TYPE_CHECKING:
    from planner.data.dataset import Dataset

# The readers are imported where data is read, so that `status` can do without pandas.


@dataclass(frozen=True, eq=False)
class PresentData:
    """This is one evaluation's data as it is now, read under the locked plan."""

    dataset: "Dataset | None" = None
    differences: tuple[Deviation, ...] = ()
    absent: InputError | None = None
    files: Mapping[str, Path] = field(default_factory=dict)
    """The keys are those of `Data.paths`."""
    read_as: tuple[Task, Path, DataRecord] | None = None
    """The data was read with this task, folder and record."""

    @property
    def is_used_cells(self) -> bool:
        """It is true where these are a bundle's used cells, and not the files that were locked."""
        return any(map(is_used_cells, self.files.values()))


def is_untouched(lock: Lock, key: str, drafted: Experiment | None, folder: Path) -> bool:
    """The same code, settings and bytes give the same values, so reading would show nothing."""
    task, locked = lock.experiment.evaluations[key].task, lock.evaluations[key].data
    if not locked or not isinstance(task.source, File | Files):
        return False
    # Named files and outputs lie beside the table. Other formats need a library that no lock pins.
    readings = [locked.reading, *locked.reading.get("files", {}).values()]
    if (
        locked.files_digest
        or task.kind.has_items
        or any(r.get("format") != "text" for r in readings)
    ):
        return False
    if any(is_used_cells(on_disk(folder, path)) for path in task.data.paths.values()):
        return False
    draft = drafted.evaluations.get(key) if drafted else None
    if draft and (draft.task.data.paths, draft.task.data.read) != (task.data.paths, task.data.read):
        return False
    versions = lock.content.environment
    if lock.rules != TODAY or installed_versions(versions) != versions:
        return False
    try:
        return task.source.digest(folder) == locked.bytes_digest
    except PlanError:
        return False


def present_data(
    task: Task,
    locked: DataRecord | None,
    draft: Task | None,
    folder: Path,
    elsewhere: Mapping[str, Path] | None = None,
    listing: bytes | None = None,
) -> PresentData:
    """The draft may say where the file lies now and how it is saved. The values decide."""
    from planner.data import named_files
    from planner.data.fingerprint import compare_data

    if locked is None:
        return PresentData()
    known = locked
    if task.data.paths and draft and draft.data.paths.keys() == task.data.paths.keys():
        if draft.data.read != task.data.read:
            known = replace(locked, bytes_digest=None)
        task = task.moved(draft.data.paths, draft.data.read)
    if elsewhere:
        folder = Path(os.path.commonpath([file.parent for file in elsewhere.values()]))
        paths = {part: file.relative_to(folder).as_posix() for part, file in elsewhere.items()}
        task = task.moved(paths, task.data.read)
    files = {part: on_disk(folder, path) for part, path in task.data.paths.items()}
    is_extract = any(map(is_used_cells, files.values()))
    named = tuple(column.name for column in locked.columns if column.kind == "file")
    # A bundle leaves out the files of a column that the study did not use.
    unused = set(locked.unused) - set(named)
    lacks_files = is_extract and unused.intersection(expand(task.data.file_columns or (), unused))
    if lacks_files:
        task = replace(task, data=task.data.model_copy(update={"file_columns": named}))
    try:
        dataset = task.read(folder, known)
    except MissingExtraError as problem:
        return PresentData(absent=problem, files=files)
    except PlanError as problem:
        if any(finding.code == "data.file_missing" for finding in problem.findings):
            return PresentData(absent=problem)
        actual = "no longer reads as locked: " + " ".join(f.message for f in problem.findings)
        changed = Deviation("data", f"{locked.rows} rows, as fingerprinted", actual, "major")
        return PresentData(differences=(changed,), files=files)
    said = named_files.changes(listing, named_files.listing_of(dataset.files)) if listing else ""
    now = task.fingerprint(dataset)
    if is_extract:
        now = replace(now, bytes_digest=locked.bytes_digest)
    if lacks_files:
        now = replace(now, files_digest=locked.files_digest)  # each column has their digests too
    differences = tuple(compare_data(locked, now, said))
    return PresentData(dataset, differences, files=files, read_as=(task, folder, known))


def all_differences(
    lock: Lock,
    draft: Plan | None,
    folder: Path,
    data: Mapping[str, PresentData],
    *,
    code: bool = True,
) -> list[Deviation]:
    in_plan = plan_differences(lock, draft) if draft else []
    in_data = [within(key, d) for key, each in data.items() for d in each.differences]
    if major(in_data) or any(each.absent for each in data.values()):
        in_plan = [replace(d, severity="major") if locates_data(d.field) else d for d in in_plan]
    in_code = (
        code_differences(lock, compile_plan(draft) if draft else lock.experiment, folder)
        if code
        else []
    )
    if code:
        in_code += output_differences(lock, data, folder)
    # A stranger's lock must not point us at a folder outside its bundle.
    pins = [p for p in lock.content.encoders if code or not escapes(normpath(f"plans/{p.place}"))]
    in_code += compare_encoders(pins, present_pins(pins, folder))
    return [*in_plan, *in_data, *in_code, *environment_differences(lock)]


def within(evaluation: str, difference: Deviation) -> Deviation:
    return replace(difference, field=variants.within(evaluation, difference.field))


def plan_differences(lock: Lock, draft: Plan) -> list[Deviation]:
    if not compare_plans(lock.plan.written_out(), draft.written_out()):
        return []  # without loading any step's library for its defaults
    planned, actual = (without_defaults(plan).written_out() for plan in (lock.plan, draft))
    return [d for d in compare_plans(planned, actual, lock.rules) if not only_restates(lock, d)]


def code_differences(lock: Lock, experiment: Experiment, folder: Path) -> list[Deviation]:
    with_pending = "code" not in lock.content.pending
    present = collect_code(experiment.under(lock.rules), folder, with_pending=with_pending)
    return compare_code(lock.content.code, present.digests(lock.rules))


def output_differences(
    lock: Lock, data: Mapping[str, PresentData], folder: Path
) -> list[Deviation]:
    """An absent file is no difference, just as absent data is none."""
    found = []
    for key, present in data.items():
        items = present.dataset.items if present.dataset else None
        for learner in lock.experiment.evaluations[key].learners:
            path, locked = learner.model.outputs, lock.evaluations[key].models[learner.key].outputs
            if not (items and path and locked and on_disk(folder, path).exists()):
                continue
            from planner.data.outputs import outputs_digest, supplied_outputs

            try:
                outputs = supplied_outputs(learner.model, learner.field, items, folder)
                now = outputs_digest(outputs or {})
            except PlanError:
                now = "outputs that no longer fit the locked items"
            if now != locked:
                found.append(Deviation(f"outputs.{path}", locked, now, "major"))
    return list({change.field: change for change in found}.values())


def environment_differences(lock: Lock) -> list[Deviation]:
    locked, supporting = lock.content.environment, lock.content.supporting
    present = installed_versions(locked)
    versions = []
    for name, was in locked.items():
        now = present.get(name)
        if now == was:
            continue
        matters = (
            lock.rules.model_releases_are_major
            and name not in supporting
            and changes_models(name, was, now)
        )
        versions.append(Deviation(f"environment.{name}", was, now, "major" if matters else "minor"))
    return versions and versions + [
        within(key, difference)
        for key, hypothesis in lock.experiment.evaluations.items()
        for difference in _changed_defaults(hypothesis, lock.evaluations[key])
    ]


def _changed_defaults(hypothesis: Hypothesis, locked: LockedEvaluation) -> list[Deviation]:
    """Another release of a library may give a parameter that the plan left unset a new value."""
    try:
        present = hypothesis.model_records()
    except MissingExtraError:
        return []  # the absent library is listed among the versions
    changed = []
    for key, model in locked.models.items():
        for was, step in zip(model.steps, present[key].steps, strict=False):
            now = step.parameters
            for name, value in was.parameters.items():
                if name in now and now[name] != value:
                    field = f"environment.defaults.{key}.{was.step}.{name}"
                    changed.append(Deviation(field, value, now[name], "minor"))
    return changed
