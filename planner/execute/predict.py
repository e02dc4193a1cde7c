"""`predict` gives every model's predictions for the test rows of every fold of every job."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from itertools import starmap

import joblib

from planner.catalogue.recipe import AnyRecipe, bare_recipe
from planner.core.deviations import EVERY_FOLD, Deviation
from planner.core.errors import InputError
from planner.core.predictions import ModelLog, ModelPredictions, OutsideScores, Seed
from planner.execute import pool_worker
from planner.execute.backends import WORK_WORTH_WORKERS, InProcess, LocalWorkers
from planner.execute.cache import FitCache
from planner.execute.jobs import FitJob, JobPredictions, ModelSpec
from planner.execute.scheduler import Scheduler


def predict(
    jobs: Sequence[FitJob],
    *,
    cache: FitCache | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    started: LocalWorkers | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> list[JobPredictions]:
    """The results follow `jobs`. `progress` gets the fits done and their total, over all jobs."""
    if workers is not None and workers < 1:
        raise InputError(f"The number of jobs is {workers}.\nUse 1 or more, or leave it out.")
    jobs = _with_bare_recipes(jobs, started)
    parts = [by_seed(job) for job in jobs]
    scheduler = Scheduler([part for own in parts for part in own], cache, progress)
    made = iter(_results(scheduler, workers, cluster, started))
    return [
        joined(job, {part.problem.seed: next(made) for part in own})
        for job, own in zip(jobs, parts, strict=True)
    ]


def _with_bare_recipes(jobs: Sequence[FitJob], started: LocalWorkers | None) -> list[FitJob]:
    """A worker that has the libraries already spares this process their import."""
    given = [(recipe, job.problem) for job in jobs for m in job.models for recipe in m.recipes]
    bare: Iterator[AnyRecipe] = starmap(bare_recipe, given)
    if started:
        # Whatever fails there fails here again, as the error that it is.
        with suppress(Exception):
            bare = iter(started.start().call(pool_worker.for_each, bare_recipe, given).result())
    return [
        replace(
            job, models=[replace(m, recipes=[next(bare) for _ in m.recipes]) for m in job.models]
        )
        for job in jobs
    ]


def _results(
    scheduler: Scheduler, workers: int | None, cluster: str | None, started: LocalWorkers | None
) -> list[JobPredictions]:
    with ExitStack() as cleanup:
        if cluster is not None:
            from planner.execute.cluster import DaskCluster

            remote = DaskCluster(cluster, scheduler.libraries, cleanup)
            scheduler.run(remote, max(remote.workers, 2))
            return scheduler.results(remote.differences)
        count = workers or joblib.cpu_count()
        small = workers is None and scheduler.work < WORK_WORTH_WORKERS
        runs_code = any(data.runs_code for data in scheduler.data)
        if (count == 1 or small) and not (runs_code or started):
            here = InProcess()
            scheduler.run(here, count, until=lambda left: count > 1 and here.is_slow_for(left))
        local = started or LocalWorkers(min(count, scheduler.total))
        scheduler.run(cleanup.enter_context(closing(local)), count)
    return scheduler.results()


def by_seed(job: FitJob) -> list[FitJob]:
    """Make a job for each seed. The folds and the settings to try stay those of the plan's seed."""
    models: dict[int, list[ModelSpec]] = {job.problem.seed: []}
    for spec in job.models:
        if not spec.seeds:
            models[job.problem.seed].append(spec)
        for seed in spec.seeds:
            outside: dict[Seed, OutsideScores] | None = None
            if spec.outside:
                outside = {seed: spec.outside[seed]}
            name = f"{spec.name} with seed {seed}"
            models.setdefault(seed, []).append(replace(spec, name=name, outside=outside, seeds=()))
    return [
        replace(job, problem=replace(job.problem, seed=seed), models=specs)
        for seed, specs in models.items()
        if specs
    ]


def joined(job: FitJob, results: dict[int, JobPredictions]) -> JobPredictions:
    """`results` are by seed. The folds that a model lost under one seed are lost under all."""
    predictions: dict[str, ModelPredictions] = {}
    logs: dict[str, ModelLog] = {}
    for spec in job.models:
        own = [results[seed] for seed in spec.seeds or (job.problem.seed,)]
        logs[spec.key] = _joined_log([each.logs[spec.key] for each in own])
        if all(spec.key in each.predictions for each in own):
            made = [each.predictions[spec.key].first_seed for each in own]
            seeds: Sequence[Seed] = spec.seeds or (None,)
            every = ModelPredictions(dict(zip(seeds, made, strict=True)))
            predictions[spec.key] = every.on_folds(slice(min(map(len, made))))
        else:
            logs[spec.key] = replace(logs[spec.key], choices=(), rerun_choices=())
    if len(results) == 1:
        return JobPredictions(predictions, logs, next(iter(results.values())).differences)
    differences: dict[str, Deviation] = {}
    for result in results.values():
        for new in result.differences:
            # A failure within a half must not hide another seed's failure on an ordinary fold.
            known = differences.get(new.field)
            if known is None or known.planned != EVERY_FOLD or new.planned == EVERY_FOLD:
                differences[new.field] = new
    return JobPredictions(predictions, logs, tuple(differences.values()))


def _joined_log(logs: Sequence[ModelLog]) -> ModelLog:
    warnings = sum((Counter(log.warnings) for log in logs), Counter[str]())
    return ModelLog(
        logs[0].choices,
        sum(log.seconds for log in logs),
        sum(log.fits for log in logs),
        sum(log.cached_fits for log in logs),
        dict(sorted(warnings.items())),
        logs[0].notes,
        tuple(log.choices for log in logs[1:]),
    )
