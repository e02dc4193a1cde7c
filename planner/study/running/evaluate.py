"""Every command fits through here: `evaluate` predicts the folds, and `select` picks a model."""

import tempfile
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from planner.catalogue.recipe import AnyRecipe, frozen_steps
from planner.core.calls import AnswerStore
from planner.core.errors import InputError
from planner.core.folds import Folds, OuterFold, Rows
from planner.core.predictions import FoldChoice
from planner.data.redaction import Redactor
from planner.execute.backends import LocalWorkers
from planner.execute.cache import FitCache, VectorCache
from planner.execute.caller import Caller, keys_of
from planner.execute.job_data import JobData
from planner.execute.jobs import FitJob, JobPredictions, training_rows
from planner.execute.predict import by_seed, predict
from planner.measures.measure import Measure
from planner.record import tables
from planner.record.layout import StudyLayout
from planner.resampling.faults import UnworkableError
from planner.study.running.evaluation import Evaluation
from planner.study.running.item_calls import ItemCalls, count_calls
from planner.study.running.items import evaluate_items
from planner.study.running.judging import Evaluated, Fitted
from planner.study.running.metric_trial import try_metric
from planner.study.running.notebook_bar import notebook_bars
from planner.study.running.untrained_code import untrained_models
from planner.study.sharing.privacy import redacted_fits


@dataclass(frozen=True)
class FitSettings:
    """These settings say where and how fast fits are made. None of them changes a result."""

    jobs: int | None = None
    cluster: str | None = None
    progress: Callable[[int, int], None] | None = None
    cache: bool = True
    started: LocalWorkers | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1 and self.jobs != -1:
            raise InputError(f"--jobs is {self.jobs}.\nGive 1 or more, or -1 for every core.")
        if self.progress is None:
            object.__setattr__(self, "progress", notebook_bars())

    @property
    def workers(self) -> int | None:
        """None leaves their number to the executor."""
        return None if self.jobs == -1 else self.jobs

    def cache_in(self, layout: StudyLayout) -> FitCache | None:
        return FitCache(layout.record / "cache") if self.cache else None


@dataclass(frozen=True, eq=False)
class Selected:
    """This is one model under the setting that was chosen for it, ready to fit on any rows."""

    choice: FoldChoice
    recipe: AnyRecipe
    threshold: float | None
    data: JobData
    """It holds the label of every row, since all of them may be trained on after the run."""
    measure: Measure


def evaluate(
    evaluations: Sequence[Evaluation],
    settings: FitSettings,
    cache: FitCache | None = None,
    redactor: Redactor | None = None,
    answers: AnswerStore | None = None,
    *,
    may_call: bool = True,
) -> Evaluated:
    """Tune, fit and predict on every fold. The evaluations of a plan share workers and fits.

    What will be stored needs a `redactor`, which takes the data's values out of error messages.
    A call is made only if `answers` lacks it. Without `may_call`, a judge's must all be there.
    """
    fitting = [each for each in evaluations if not each.dataset.items]
    for each in fitting:
        if each.own_metric:
            try_metric(each.own_metric, each.hypothesis, each.dataset, each.folds)
            each.own_metric.close()  # A search starts it again.
    progress = getattr(settings.progress, "calling", settings.progress)
    with closing(Caller(answers, progress, may_call=may_call)) as caller:
        of_items, fitting = _called(evaluations, caller, here=settings.cluster is None)
    jobs = _encoded([each.job() for each in fitting], settings, cache)
    outcomes = iter(_predict(jobs, settings, cache) if jobs else ())
    fits = {}
    for each in evaluations:
        fitted = of_items.get(each.key) or _as_stored(each, next(outcomes))
        fits[each.key] = redacted_fits(fitted, redactor) if redactor else fitted
    rows = {each.key: (each.observations, each.folds) for each in evaluations}
    return Evaluated(evaluations[0].plan, evaluations[0].code, rows, fits)


def select(evaluation: Evaluation, settings: FitSettings, cache: FitCache | None) -> Selected:
    """Choose the candidate's setting and threshold on all rows, by the search that a run uses."""
    job = _refit_jobs(evaluation, ["candidate"], settings, cache)["candidate"]
    (spec,) = job.models
    if spec.searches:
        folds = _inner_folds_on_all_rows(evaluation)
        labels = evaluation.dataset.target[training_rows(folds)]
        search = replace(job, folds=folds, labels=labels, search_only=True)
        (outcome,) = _predict([search], settings, cache)
        choices = outcome.logs[spec.key].choices
    else:
        choices = (FoldChoice(dict(spec.settings[0]), spec.fixed_threshold),)
    return _selected(evaluation, job, choices)[0]


def selected_in_folds(
    evaluation: Evaluation,
    choices: Mapping[str, Sequence[FoldChoice]],
    settings: FitSettings,
    cache: FitCache | None,
) -> dict[str, list[Selected]]:
    """Give the models that a run's `choices` stand for, by model and then by outer fold."""
    jobs = _refit_jobs(evaluation, choices, settings, cache)
    return {model: _selected(evaluation, jobs[model], own) for model, own in choices.items()}


def _called(
    evaluations: Sequence[Evaluation], caller: Caller, *, here: bool
) -> tuple[dict[str, Fitted], list[Evaluation]]:
    """Make every call. Give the results for items, and the evaluations that are left to fit.

    Code that is not trained gets its scores now, unless it is to run on a cluster.
    """
    with tempfile.TemporaryDirectory("", "evalplan-", ignore_cleanup_errors=True) as scratch:
        of_items = [ItemCalls(each, caller) for each in evaluations if each.dataset.items]
        fitting = {each.key: each for each in evaluations if not each.dataset.items}
        untrained = [
            (key, model)
            for key, each in fitting.items()
            if here and each.hypothesis.calls_untrained_code
            for model in untrained_models(each, Path(scratch), stored=caller.may_call)
        ]
        stored = [model for _, model in untrained if model.function.stored]
        pieces = {key for model in stored for key in keys_of(model.function, model.calls)}
        caller.total = sum(count_calls(of_items)) + len(pieces)
        with caller.trial():
            for each in of_items:
                each.try_once()
            for _, model in untrained:
                model.try_once(caller)
        for key, model in untrained:
            outside, name = fitting[key].outside, model.spec.key
            by_seed = {**outside.get(name, {}), model.seed: model.scores(caller)}
            fitting[key] = replace(fitting[key], outside={**outside, name: by_seed})
        fits = {each.evaluation.key: evaluate_items(each) for each in of_items}
    return fits, list(fitting.values())


def _predict(
    jobs: Sequence[FitJob], settings: FitSettings, cache: FitCache | None
) -> list[JobPredictions]:
    return predict(
        jobs,
        cache=cache,
        workers=settings.workers,
        cluster=settings.cluster,
        started=settings.started,
        progress=settings.progress,
    )


def _encoded(
    jobs: list[FitJob], settings: FitSettings, cache: FitCache | None, rows: Rows | None = None
) -> list[FitJob]:
    """Add the vectors of the jobs' `embed` and `pixels` steps."""
    if not any(any(frozen_steps(*spec.recipes)) for job in jobs for spec in job.models):
        return jobs
    from planner.execute.encoding import with_vectors

    vectors = VectorCache(cache.folder) if cache else None
    progress = getattr(settings.progress, "encoding", None)
    return with_vectors(jobs, vectors, settings.workers, progress, rows)


def _as_stored(evaluation: Evaluation, outcome: JobPredictions) -> Fitted:
    """Predictions within halves get a table of their own, and their choices are not kept."""
    observations, folds = evaluation.observations, evaluation.folds
    count, logs = len(folds.outer), {}
    for key, log in outcome.logs.items():
        reruns = tuple(choices[:count] for choices in log.rerun_choices)
        logs[key] = replace(log, choices=log.choices[:count], rerun_choices=reruns)
    ordinary = {key: made.on_folds(slice(count)) for key, made in outcome.predictions.items()}
    fitted = Fitted(
        tables.encode_predictions(ordinary, observations, folds), logs, outcome.differences
    )
    if not folds.halves:
        return fitted
    in_halves = {
        key: made.on_folds(slice(count, None))
        for key, made in outcome.predictions.items()
        if len(made.first_seed) > count
    }
    return replace(
        fitted, half_table=tables.encode_half_predictions(in_halves, observations, folds)
    )


def _refit_jobs(
    evaluation: Evaluation, models: Collection[str], settings: FitSettings, cache: FitCache | None
) -> dict[str, FitJob]:
    """Give each of these models a job of its own, with the vectors of all rows."""
    job = evaluation.job()
    job = replace(job, models=[spec for spec in job.models if spec.key in models])
    (job,) = _encoded([job], settings, cache, evaluation.all_rows.rows)
    jobs = {}
    for spec in job.models:
        # One model is wanted, so of several seeds the first is used. The run has already shown
        # that each setting works on some fold.
        single = replace(spec, seeds=spec.seeds[:1], needs_every_setting=False)
        (jobs[spec.key],) = by_seed(replace(job, models=[single]))
    return jobs


def _inner_folds_on_all_rows(evaluation: Evaluation) -> Folds:
    hypothesis, pool = evaluation.hypothesis, evaluation.all_rows
    whole = pool.split(np.zeros(len(pool.rows), np.bool_))
    try:
        inner = hypothesis.resampling.inner(pool, whole, hypothesis.inner_folds, hypothesis.seed)
        return Folds((OuterFold(0, whole, tuple(inner)),))
    except UnworkableError as problem:
        raise InputError(f"No setting can be chosen here, since {problem.fault}.") from None


def _selected(evaluation: Evaluation, job: FitJob, choices: Sequence[FoldChoice]) -> list[Selected]:
    (spec,) = job.models
    data = replace(JobData.of(job), target=evaluation.dataset.target)
    selected = []
    for choice in choices:
        recipe = spec.recipe_for(choice.setting)
        selected.append(Selected(choice, recipe, spec.threshold_under(choice), data, job.measure))
    return selected
