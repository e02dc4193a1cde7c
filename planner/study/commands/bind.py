"""`bind` fills a lock's pending data or code, once."""

from dataclasses import replace

from planner.core.deviations import Deviation, major
from planner.core.errors import DeviationError, InputError
from planner.plan.accepting import is_about_accept
from planner.plan.schema import Plan
from planner.record.lock import Lock, PendingPart, Revision
from planner.record.store import Record
from planner.record.student_code import collect_code
from planner.report.results.lines import listed, locked_versions
from planner.report.results.types import LockResult
from planner.study.arguments import required_text
from planner.study.differences import within
from planner.study.locking.amending import kept_folds
from planner.study.locking.locking import (
    lock_result,
    prepared_exposure,
    row_history_for,
    write_lock,
)
from planner.study.locking.preparing import Prepared, prepare
from planner.study.workspace import Workspace
from planner.trust.changes import compare_code
from planner.trust.looks import results_exist
from planner.trust.pending import (
    fills_pending_code,
    fills_pending_data,
    missed_expectations,
    with_code_filled,
    with_data_filled,
)


def bind(space: Workspace, only: str | None, reason: str | None) -> LockResult:
    with space.writing() as record:
        lock, draft = record.lock, space.draft()
        filling = _parts_to_fill(space, record, draft.plan, only)
        differences = space.diff(lock, strict=True).differences
        if beyond := [d for d in major(differences) if not _fills(lock, d, filling)]:
            found = "\n".join(filter(None, [listed(beyond), locked_versions(beyond)]))
            raise DeviationError(
                f"More differs from lock v{lock.version} than its blanks:\n{found}\n"
                f"Record that first: {space.layout.command('amend', '--reason TEXT')}",
                beyond,
            )
        plan = with_data_filled(lock.plan, draft.plan) if "data" in filling else lock.plan
        plan = with_code_filled(plan, draft.plan) if "code" in filling else plan
        # What the data shows cannot be known sooner, so a binding may accept findings.
        plan = plan.model_copy(update={"accept": draft.plan.accept})
        left = [part for part in lock.content.pending if part not in filling]
        filled = replace(draft, nearest_plan=plan, values=None, defaults=lock.default_tests)
        prepared = prepare(
            filled,
            space.layout.folder,
            left,
            split=kept_folds(record, ()),
            earlier={key: locked.data for key, locked in lock.evaluations.items()},
            rules=record.rules,
            pins=lock.content.encoders,
        )
        changes = _deviations(space, record, prepared, filling)
        usual = "Bound as it was found." if changes else "Filled what the plan left pending."
        changes += tuple(each for each in differences if is_about_accept(each.field))
        why = usual if reason is None else required_text(reason, "The reason")
        write_lock(
            space, record, prepared, Revision("binding", lock.id, why, False, changes, filling)
        )
        return replace(lock_result(space, record), _filled=filling)


def _parts_to_fill(
    space: Workspace, record: Record, draft: Plan, only: str | None
) -> tuple[PendingPart, ...]:
    lock, folder = record.lock, space.layout.folder
    amend = space.layout.command("amend", "--reason TEXT")
    if only not in (None, "data", "code"):
        raise InputError(f'"{only}" cannot be bound.\nChoose from: data, code.')
    wanted = [part for part in lock.content.pending if only in (None, part)]
    if not wanted:
        raise InputError(
            f"Lock v{lock.version} has no pending {only or 'data or code'}; a blank is filled once."
            f"\nRecord a change with: {amend}"
        )
    if results_exist(record.history):
        raise InputError(
            "Scores exist already, and a blank is filled only before any do.\n"
            f"Remove pending from the draft, then: {amend}"
        )
    problems = collect_code(lock.experiment, folder, with_pending=True).problems
    paths = list(draft.data.paths.values())
    absent = {
        "data": not paths or not all((folder / path).exists() for path in paths),
        "code": any(problem.code == "code.missing" for problem in problems),
    }
    if ready := tuple(part for part in wanted if not absent[part]):
        return ready
    hints = {
        "data": f"The data is not there: data.file is {' and '.join(paths) or 'not set'}.",
        "code": " ".join(problem.message for problem in problems),
    }
    raise InputError("\n".join(["There is nothing to bind yet.", *(hints[p] for p in wanted)]))


def _fills(lock: Lock, difference: Deviation, filling: tuple[PendingPart, ...]) -> bool:
    field = difference.field
    if is_about_accept(field):
        return True
    if field == "data.pending":
        return "data" in filling and difference.actual is None
    unmarked = field.endswith(".pending") and difference.actual is False
    if field.startswith("code.") or unmarked or fills_pending_code(lock, difference):
        return "code" in filling
    return fills_pending_data(lock, difference)


def _deviations(
    space: Workspace, record: Record, prepared: Prepared, filling: tuple[PendingPart, ...]
) -> tuple[Deviation, ...]:
    deviations = []
    if "data" in filling:
        for key, rows in prepared.rows.items():
            expected = prepared.experiment.evaluations[key].task.data
            missed = missed_expectations(expected, rows.described, rows.all_groups)
            deviations += [within(key, deviation) for deviation in missed]
    if "code" in filling:
        # Code written after another study scored these rows was not pending: it is a late choice.
        row_history = row_history_for(space, record, prepared)
        late = any(
            not exposure.own for exposure in prepared_exposure(row_history, record, prepared)
        )
        changes = compare_code(record.lock.content.code, prepared.code.digests(record.rules))
        deviations += [change for change in changes if late or change.planned]
    return tuple(deviations)
