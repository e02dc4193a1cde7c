"""These fits give the estimator, and not only its predictions. No shortcut applies."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import joblib

from planner.catalogue.build import build_estimator, frozen_parts
from planner.catalogue.recipe import AnyRecipe, CodeRecipe
from planner.core.errors import FitError, PlannerError
from planner.core.folds import Rows
from planner.core.target import Labels
from planner.execute import pool_worker
from planner.execute.backends import Answer, ProcessPool, WorkerDiedError, reply_of
from planner.execute.isolation import isolated, one_thread, seed_globals
from planner.execute.job_data import FrameSource, JobData, columns_of
from planner.execute.student_models import StudentModels, takes_texts

_SECONDS_WORTH_WORKERS = 8.0


@dataclass(frozen=True, eq=False)
class WholeFit:
    estimator: Any
    columns: tuple[str, ...]
    takes_texts: bool
    source: FrameSource
    labels: Labels
    """It is fitted on these."""
    for_student: Callable[[Any], Any] | None = None

    def frame(self, rows: Rows) -> Any:
        frame = self.source.frame(self.columns, rows)
        return self.for_student(frame) if self.for_student else frame

    def given(self, frame: Any) -> Any:
        """Give a fresh copy, in the form that the estimator takes."""
        return frame.iloc[:, 0].fillna("") if self.takes_texts else frame.copy()


@contextmanager
def fitted(data: JobData, recipe: AnyRecipe, train: Rows) -> Iterator[WholeFit]:
    """The estimator is to be used inside, where a student's files are still in force."""
    with ExitStack() as stack:
        stack.enter_context(isolated())
        if isinstance(recipe, CodeRecipe):
            students = StudentModels(data.code, pool_worker.scratch())
            estimator = stack.enter_context(students.built(recipe, data.problem.seed, set()))
        else:
            estimator = build_estimator(recipe, data.problem)
            for branch, step in frozen_parts(recipe, estimator):
                step.known = data.known(branch)
            seed_globals(data.problem.seed)
        stack.enter_context(one_thread())
        columns = tuple(dict.fromkeys(columns_of(recipe)))
        texts = isinstance(recipe, CodeRecipe) and takes_texts(recipe, estimator)
        paths = None
        if isinstance(recipe, CodeRecipe):
            paths = partial(data.for_student, scratch=pool_worker.scratch())
        fit = WholeFit(
            estimator, columns, texts, FrameSource(data.columns), data.target[train], paths
        )
        train = data.in_order(train)
        estimator.fit(fit.given(fit.frame(train)), data.y(train))
        yield fit


def carry_out(
    calls: Sequence[Callable[[], Answer]],
    what: str,
    *,
    runs_code: bool,
    workers: int | None = 1,
    progress: Callable[[int, int], None] | None = None,
) -> list[Answer]:
    """The calls run here while they are quick and run no student's code, and else in workers."""
    count, answers = workers or joblib.cpu_count(), list[Answer]()

    def accept(answer: Answer) -> None:
        answers.append(answer)
        if progress:
            progress(len(answers), len(calls))

    started = time.perf_counter()
    for done, call in enumerate(() if runs_code else calls):
        left = (time.perf_counter() - started) / max(done, 1) * (len(calls) - done)
        if count > 1 and left > _SECONDS_WORTH_WORKERS:
            break
        accept(_worded(call, what))
    if rest := calls[len(answers) :]:
        with ExitStack() as cleanup:
            pool = ProcessPool(min(count, len(rest)), cleanup)
            try:
                for future in [pool.call(partial(_worded, call, what)) for call in rest]:
                    accept(reply_of(future))
            except WorkerDiedError:
                raise FitError(
                    f"{what} failed: a worker process died.\n"
                    "It may have run out of memory, or the model crashed it."
                ) from None
    return answers


def _worded(call: Callable[[], Answer], what: str) -> Answer:
    """A student's own exception could not be rebuilt outside the worker."""
    try:
        return call()
    except PlannerError:
        raise
    except (Exception, SystemExit) as fault:
        said = " ".join(str(fault).split())[:600]
        raise FitError(f"{what} failed.\n{type(fault).__name__}: {said}") from None
