"""A fitter does the fits of a batch, in whichever process the batch is sent to."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import joblib
import numpy as np

from planner.catalogue.build import parts
from planner.catalogue.recipe import AnyRecipe, CodeRecipe, Recipe
from planner.catalogue.steps import make_estimator, make_trivial
from planner.core.folds import Split
from planner.core.shortages import shortage
from planner.core.target import Labels
from planner.execute.isolation import isolated, noting_warnings, one_thread, seed_globals
from planner.execute.job_data import FrameSource, JobData
from planner.execute.outputs import UnusableModelError, read_output
from planner.execute.shortcuts import logistic, sharing
from planner.execute.shortcuts.prefixes import Prefixes, transformed
from planner.execute.student_models import StudentModels
from planner.execute.work import BatchReply, FitBatch, FitFailure, FitOutput, FitResult

_LONGEST_MESSAGE = 600
# A job's last folds overlap with the next job's first.
_JOBS_KEPT = 2


class Fitters:
    """A process keeps its fitters for the latest jobs, and the student's code that it imported."""

    def __init__(self, scratch: Path | None = None) -> None:
        """Only a worker of our own has a `scratch` folder, and may run a student's code."""
        self._scratch = scratch
        self._latest: dict[JobData | Path, Fitter] = {}
        self._archives: dict[str, StudentModels] = {}

    def run(self, source: JobData | Path, batch: FitBatch) -> BatchReply:
        fitter = self._latest.pop(source, None)
        if len(self._latest) == _JOBS_KEPT:
            del self._latest[next(iter(self._latest))]
        if fitter is None:
            data = joblib.load(source, mmap_mode="r") if isinstance(source, Path) else source
            fitter = Fitter(data, self._students)
        self._latest[source] = fitter
        return BatchReply(fitter.run(batch))

    def _students(self, data: JobData) -> StudentModels:
        assert self._scratch, "a student's code runs only in a spawned worker"
        if data.code_digest not in self._archives:
            self._archives[data.code_digest] = StudentModels(data.code, self._scratch)
        return self._archives[data.code_digest]


class Fitter:
    def __init__(self, data: JobData, students: Callable[[JobData], StudentModels]) -> None:
        self._data = data = replace(data, target=np.asarray(data.target))
        self._kind = data.problem.kind
        self._table = FrameSource(data.columns)
        self._prefixes = Prefixes(data, self._table)
        self._open_archive = students
        self._students: StudentModels | None = None

    def run(self, batch: FitBatch) -> list[FitResult]:
        results = []
        with isolated():
            for shared_fit in batch.shared_fits:
                self._prefixes.last_use = (
                    not batch.searching and shared_fit is batch.shared_fits[-1]
                )
                results += self._attempt(shared_fit, batch.split)
        return results

    def _attempt(self, shared_fit: Sequence[AnyRecipe], split: Split) -> list[FitResult]:
        started = time.perf_counter()
        kinds: set[str] = set()
        try:
            outputs = self._fit(shared_fit, split, kinds)
        except (Exception, SystemExit) as fault:
            failure = self._failure(fault)
        else:
            if self._data.times is not None:
                ascending = np.argsort(self._data.in_order(split.test))
                outputs = [each.of_rows(ascending) for each in outputs]
            share = (time.perf_counter() - started) / len(shared_fit)
            return [replace(each, seconds=share, warnings=tuple(sorted(kinds))) for each in outputs]
        if len(shared_fit) == 1 or failure.fatal:
            return [failure] * len(shared_fit)
        # A smaller size may work where the largest did not.
        return [result for recipe in shared_fit for result in self._attempt([recipe], split)]

    def _fit(
        self, shared_fit: Sequence[AnyRecipe], split: Split, kinds: set[str]
    ) -> list[FitOutput]:
        first, problem = shared_fit[0], self._data.problem
        train, test = self._data.parts(split)
        trained = self._data.target[train]
        if isinstance(first, Recipe):
            self._prefixes.move_to(split)
            recipes = [each for each in shared_fit if isinstance(each, Recipe)]
            return self._fit_steps(recipes, trained, kinds)
        if isinstance(first, CodeRecipe):
            self._students = self._open_archive(self._data)
            return [self._students.fit(first, self._data, self._table, split, kinds)]
        dummy = make_trivial(first.name, problem)
        dummy.fit(np.zeros((len(train), 1)), self._data.y(train))
        return [
            read_output(dummy, lambda: np.zeros((len(test), 1)), len(test), self._kind, trained)
        ]

    def _fit_steps(
        self, shared_fit: Sequence[Recipe], trained: Labels, kinds: set[str]
    ) -> list[FitOutput]:
        problem, predictor = self._data.problem, shared_fit[0].predictor
        if self._kind.wrapper and len(shared_fit) > 1:
            # Smaller sizes cannot be read from inside a wrapper.
            return [
                output for each in shared_fit for output in self._fit_steps([each], trained, kinds)
            ]
        stage = self._prefixes.before_predictor(shared_fit[0])
        kinds |= stage.warnings
        *adapters, estimator = parts(predictor, problem)
        if getattr(estimator, "copy_X", None) is True:
            estimator.copy_X = False  # the table is its own already
        classes, is_bare = len(problem.classes), not self._kind.wrapper
        seed_globals(problem.seed)
        with one_thread(), noting_warnings(kinds):
            stage = transformed(stage, adapters)
            if is_bare and sharing.shared_part(predictor, len(stage.target)) is not None:
                steps = [recipe.predictor for recipe in shared_fit[1:]]
                others = [make_estimator(step.name, step.parameters, problem) for step in steps]
                shortcut = sharing.SHORTCUTS[predictor.name]
                return shortcut.outputs(predictor.name, [estimator, *others], stage, classes)
            if is_bare and logistic.applies(predictor, stage, classes):
                return [logistic.output(estimator, stage)]
            estimator.fit(stage.train, stage.target)
            return [
                read_output(estimator, lambda: stage.test, stage.test.shape[0], self._kind, trained)
            ]

    def _failure(self, fault: BaseException) -> FitFailure:
        students = self._students
        text = " ".join((students.plain(str(fault)) if students else str(fault)).split())
        if len(text) > _LONGEST_MESSAGE:
            text = text[:_LONGEST_MESSAGE] + " ..."
        if isinstance(fault, SystemExit):
            text = f"The code called sys.exit({text})."
        elif not isinstance(fault, UnusableModelError):
            text = f"{type(fault).__name__}: {text}".removesuffix(": ")
        text += students.whereabouts(fault) if students else ""
        text += (
            f"\n{cause}" if isinstance(fault, MemoryError) and (cause := shortage(fault)) else ""
        )
        return FitFailure(text, fatal=isinstance(fault, MemoryError))
