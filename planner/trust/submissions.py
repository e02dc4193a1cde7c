"""These functions tell which submitted scores belong to which external model of a lock."""

from planner.plan.model_schema import Model
from planner.record.events import Submitted
from planner.record.history import History
from planner.record.lock import Lock


def submissions_for(
    history: History, lock: Lock, evaluation: str, before: float = float("inf")
) -> dict[str, Submitted | None]:
    """Each external model gets its newest scores that were made on this lock's rows and folds."""
    newest = {}
    for given in history.all(Submitted):
        if given.evaluation != evaluation or given.seq >= before:
            continue
        if _basis(history.locks[given.version - 1], evaluation) == _basis(lock, evaluation):
            newest[model_under(history, lock.version, given)] = given
    learners = lock.experiment.evaluations[evaluation].learners
    return {each.key: newest.get(each.key) for each in learners if each.model.external}


def _basis(lock: Lock, evaluation: str) -> tuple[object, ...]:
    """Scores stay valid while the folds, the classes and the target stay the same."""
    if (locked := lock.evaluations.get(evaluation)) is None:
        return ()
    data, targets = locked.data, lock.experiment.evaluations[evaluation].task.roles.targets
    if data and (task := lock.experiment.evaluations[evaluation].task).kind.has_items:
        # An output answers its item, so it is void once that says something else.
        targets = (*targets, *data.features, task.roles.id_column or "")
    truth = data and [column.digest for column in data.columns if column.name in targets]
    return locked.folds and locked.folds.digest, data and data.classes, truth


def model_under(history: History, version: int, given: Submitted) -> str | None:
    """Returns the key that the submitted model has in the lock with this version.

    The key of a further baseline is its place in a list, which an amendment may change.
    """
    earlier, later = history.locks[given.version - 1], history.locks[version - 1]
    then, now = _baselines(earlier, given.evaluation), _baselines(later, given.evaluation)
    if later.format == 1 or given.model not in then:
        return given.model
    if same := [key for key, model in now.items() if model == then[given.model]]:
        return given.model if given.model in same else same[0]
    edited_in_place = len(now) == len(then) and now[given.model] not in then.values()
    return given.model if edited_in_place else None


def _baselines(lock: Lock, evaluation: str) -> dict[str, Model]:
    if (planned := lock.experiment.evaluations.get(evaluation)) is None:
        return {}
    return {each.key: each.model for each in planned.learners if each.role == "baseline"}
