"""An amendment after results keeps the status if it is put back before anything runs."""

from planner.core.deviations import Deviation, major
from planner.plan.compare import compare_plans
from planner.plan.schema import Plan
from planner.record.events import (
    Explored,
    LabelsReleased,
    LabelsRequested,
    Locked,
    RunStarted,
    Submitted,
)
from planner.record.history import History
from planner.record.lock import Lock, LockContent, LockedEvaluation
from planner.trust.hypotheses import adds_hypothesis
from planner.trust.looks import runs_with_results


def locks_with_plan(history: History, plan: Plan) -> list[Lock]:
    """These earlier locks have this plan, and no later lock has been used. The oldest is first."""
    if not (history.locks and history.lock.rules.forgives_what_is_put_back):
        return []
    last_use = max(_uses(history), default=0)
    replacements = history.all(Locked)[1:]
    return [
        lock
        for lock, replacement in zip(history.locks, replacements, strict=False)
        if replacement.seq > last_use
        and not major(compare_plans(lock.plan.written_out(), plan.written_out(), lock.rules))
    ]


def restored_by(history: History, later: LockContent) -> Lock | None:
    """Returns the registered lock that `later` goes back to. The history ends before `later`."""
    repeated = _locks_repeated_by(history, later)
    if not repeated:
        return None
    return _first_registered(history, repeated, versions_put_back(history))


def versions_put_back(history: History) -> set[int]:
    """These are the locks that left the registered plan, and those that went back to it."""
    versions: set[int] = set()
    for event, lock in zip(history.all(Locked), history.locks, strict=False):
        before = history.until(event.seq - 1)
        repeated = _locks_repeated_by(before, lock.content)
        if repeated and (restored := _first_registered(before, repeated, versions)):
            versions.update(range(restored.version + 1, lock.version + 1))
    return versions


def _first_registered(history: History, locks: list[Lock], put_back: set[int]) -> Lock | None:
    """Returns the first of `locks` that holds the registered plan.

    That is the plan that was in force when the newest results came, with any lasting additions.
    A return to any other plan forgives nothing, or going to and fro would forgive every step.
    """
    last_use = max(_uses(history), default=0)
    in_force = max(
        lock.version
        for event, lock in zip(history.all(Locked), history.locks, strict=False)
        if event.seq < last_use or not _is_late_amendment(lock.content)
    )
    registered = {in_force}
    for lock in history.locks[in_force:]:
        if lock.version in put_back:
            continue
        if not all(map(adds_hypothesis, major(_changes_in(lock.content)))):
            break
        registered.add(lock.version)
    return next((lock for lock in locks if lock.version in registered), None)


def _locks_repeated_by(history: History, later: LockContent) -> list[Lock]:
    """These earlier locks would run as `later` does, and were left by an amendment since."""
    if not _is_late_amendment(later):
        return []
    repeated = []
    for lock in locks_with_plan(history, later.plan):
        since = [*(each.content for each in history.locks[lock.version :]), later]
        changes = [change for content in since for change in _changes_in(content)]
        weighty = [change for change in changes if change.severity == "major" or change.post_hoc]
        upgraded = lock.content.environment != later.environment and any(
            change.field.startswith("environment.") for change in weighty
        )
        if weighty and not upgraded and _runs_alike(lock.content, later):
            repeated.append(lock)
    return repeated


def _changes_in(content: LockContent) -> tuple[Deviation, ...]:
    return content.revision.changes if content.revision else ()


def _is_late_amendment(content: LockContent) -> bool:
    revision = content.revision
    return bool(revision and revision.kind == "amendment" and revision.after_results)


def _uses(history: History) -> list[int]:
    """These events could have shown how an amendment fares."""
    runs = [*runs_with_results(history), *(run for run in history.all(RunStarted) if run.sealed)]
    explorations = [event for event in history.all(Explored) if event.on != "shuffled_targets"]
    exchanges = Submitted | LabelsRequested | LabelsReleased
    others = [event for event in history.events if isinstance(event, exchanges)]
    return [event.seq for event in (*runs, *explorations, *others)]


def _runs_alike(earlier: LockContent, later: LockContent) -> bool:
    """Besides its plan, a lock fixes the code, the weights, the rows and all that was drawn."""

    def fixed(content: LockContent) -> tuple[object, ...]:
        evaluations = {key: _fixed_in(each) for key, each in content.evaluations.items()}
        weights = [pin.files for pin in content.encoders]
        return content.code, content.pending, weights, evaluations

    return fixed(earlier) == fixed(later)


def _fixed_in(evaluation: LockedEvaluation) -> tuple[object, ...]:
    data, folds = evaluation.data, evaluation.folds
    if data is None or folds is None:
        return ()
    columns = {column.name: column.digest for column in data.columns}
    rows = data.rows_digest, columns, data.features, data.files_digest, data.seal
    settings = {key: (model.sampled, model.outputs) for key, model in evaluation.models.items()}
    return rows, folds.digest, folds.cases_digest, settings
