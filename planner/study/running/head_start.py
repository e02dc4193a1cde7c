"""Workers load their libraries while this process loads its own and reads the data."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

import joblib

from planner.core.errors import PlannerError
from planner.execute.backends import WORK_WORTH_WORKERS, LocalWorkers
from planner.record.layout import StudyLayout
from planner.record.lock import Lock
from planner.record.store import Record


@contextmanager
def head_start(
    layout: StudyLayout, jobs: int | None, cluster: str | None
) -> Iterator[LocalWorkers | None]:
    """Start the workers, or give None where the newest lock may not need them."""
    count = 0
    # The command itself meets such a fault again, and words it.
    with suppress(PlannerError, OSError):
        count = _needed(Record(layout).lock, jobs) if cluster is None else 0
    with closing(workers := LocalWorkers(count)):
        if count > 0:
            with suppress(OSError):
                workers.start()
        yield workers if count > 0 else None


def _needed(lock: Lock, jobs: int | None) -> int:
    fits = work = 0
    for locked in lock.evaluations.values():
        if folds := locked.folds:
            budgets = [model.budget for model in locked.models.values()]
            of_fold = len(budgets) + sum(
                budget * folds.inner_folds for budget in budgets if budget > 1
            )
            fits += of_fold * len(folds.test_sizes)
            work += of_fold * len(folds.test_sizes) * folds.rows
    count: int = joblib.cpu_count() if jobs is None or jobs == -1 else jobs
    worth_it = count > 1 and (jobs not in (None, -1) or work >= WORK_WORTH_WORKERS)
    runs_code = any(learner.model.code for learner in lock.experiment.stated())
    return min(count, fits) if worth_it or runs_code else 0
