"""An evaluation is one hypothesis on one data set. Its job for the executor has no test labels."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path

from planner.catalogue.recipe import bare_recipe
from planner.catalogue.settings import search_seed
from planner.catalogue.tpe import Proposer
from planner.core.descriptions import ModelRecord
from planner.core.errors import InputError
from planner.core.folds import Folds
from planner.core.items import Outputs
from planner.core.predictions import Observations, OutsideScores, Seed
from planner.data.dataset import Dataset
from planner.data.outputs import supplied_outputs
from planner.data.outside import read_scores
from planner.execute.jobs import FitJob, ModelSpec, Proposals, ThresholdSearch, training_rows
from planner.execute.student_metric import StudentMetric
from planner.experiment.hypothesis import Hypothesis
from planner.experiment.thresholds import fixed_threshold
from planner.learners.learner import Inputs, Learner
from planner.learners.trivial import TrivialLearner
from planner.measures.own import OwnScores
from planner.measures.thresholds import choose_threshold
from planner.plan.schema import Floor
from planner.record import contents
from planner.record.lock import Lock, ResolvedPlan
from planner.record.store import Record
from planner.record.student_code import files_for
from planner.report.results.next_step import options_for, submit_options
from planner.resampling.pool import Pool
from planner.study.running.judging import own_metric_of
from planner.trust.submissions import submissions_for


@dataclass(frozen=True, eq=False)
class Evaluation:
    """An evaluation holds all that is needed to fit one hypothesis's models on one data set."""

    plan: ResolvedPlan
    key: str
    dataset: Dataset
    folds: Folds
    observations: Observations
    code: Mapping[str, bytes]
    folder: Path
    """The plan's paths start from this folder."""
    outside: Mapping[str, Mapping[Seed, OutsideScores]] = field(default_factory=dict)
    """These are the submitted scores of the models that were trained elsewhere."""
    outputs: Mapping[str, Outputs] = field(default_factory=dict)
    """These are the outputs for items that are at hand, by model. Its system is not asked."""

    @property
    def hypothesis(self) -> Hypothesis:
        return self.plan.experiment.evaluations[self.key]

    @cached_property
    def own_metric(self) -> StudentMetric | None:
        return own_metric_of(self.hypothesis, self.code)

    @cached_property
    def all_rows(self) -> Pool:
        """A final model is trained on these rows, which include the development rows."""
        task = self.hypothesis.task
        return task.pool(self.dataset, task.divide(self.dataset).kept)

    def job(self) -> FitJob:
        job = job_of(
            self.hypothesis,
            self.dataset,
            Folds(self.folds.fitted),
            self.plan.evaluations[self.key].models,
            self.code,
            self.outside,
            # A draft is run to find what fails, so every failure stops it.
            carry_on=isinstance(self.plan, Lock),
        )
        job = replace(job, encoders=self.plan.content.encoders, folder=self.folder)
        if self.own_metric:
            own = OwnScores(function=self.own_metric, strict=True)
            job = replace(job, measure=job.measure.with_options(own=own))
        if where := self.plan.experiment.scopes[self.key].name:
            models = [replace(model, name=f"In {where}: {model.name}") for model in job.models]
            job = replace(job, models=models)
        return job


def locked_evaluation(record: Record, lock: Lock, key: str, dataset: Dataset) -> Evaluation:
    """The folds, the cases and the code come from the record."""
    folds, observations = (
        contents.read_folds(record, lock, key),
        contents.read_observations(record, lock, key),
    )
    code = contents.read_code(record, lock)
    return Evaluation(lock, key, dataset, folds, observations, code, record.layout.folder)


def locked_evaluations(
    record: Record, lock: Lock, datasets: Mapping[str, Dataset], before: float = float("inf")
) -> list[Evaluation]:
    """Give all of a lock's evaluations, with the scores submitted before the event `before`."""
    evaluations = []
    for key in lock.experiment.evaluations:
        evaluation = locked_evaluation(record, lock, key, datasets[key])
        if evaluation.dataset.items:
            outputs = _submitted_outputs(record, lock, key, before)
            evaluations.append(replace(evaluation, outputs=outputs))
        else:
            outside = _submitted_scores(record, lock, evaluation, before)
            evaluations.append(replace(evaluation, outside=outside))
    return evaluations


def with_supplied_outputs(evaluation: Evaluation) -> Evaluation:
    """Files of outputs are read before a run starts, so that an absent one leaves no failed run."""
    outputs, items = dict(evaluation.outputs), evaluation.dataset.items
    for each in evaluation.hypothesis.learners if items else ():
        assert items
        if given := supplied_outputs(each.model, each.field, items, evaluation.folder):
            outputs[each.key] = given
    return replace(evaluation, outputs=outputs)


def _submitted_outputs(record: Record, lock: Lock, key: str, before: float) -> dict[str, Outputs]:
    outputs = {}
    for model, submission in submissions_for(record.history, lock, key, before).items():
        if submission is None:
            submit = record.layout.command("submit", submit_options(key, model))
            raise InputError(
                f"The system {model} is run elsewhere, and has no outputs for these items yet."
                f"\nImport them: {submit}"
            )
        outputs[model] = contents.read_outputs(record, submission.scores)[submission.model]
    return outputs


def _submitted_scores(
    record: Record, lock: Lock, evaluation: Evaluation, before: float
) -> dict[str, dict[Seed, OutsideScores]]:
    key, hypothesis, scores = evaluation.key, evaluation.hypothesis, {}
    for model, submission in submissions_for(record.history, lock, key, before).items():
        if submission is None:
            export = record.layout.command("folds", options_for(key))
            submit = record.layout.command("submit", submit_options(key, model))
            raise InputError(
                f"The model {model} is trained elsewhere, and has no scores on these folds yet."
                f"\nExport the folds: {export}\nThen import: {submit}"
            )
        scores[model] = read_scores(
            record.layout.path(submission.scores),
            evaluation.observations,
            evaluation.folds,
            hypothesis.learner(model).seeds,
            with_inner=hypothesis.selection.tunes_threshold,
        )
    return scores


def job_of(
    hypothesis: Hypothesis,
    dataset: Dataset,
    folds: Folds,
    models: Mapping[str, ModelRecord],
    code: Mapping[str, bytes],
    outside: Mapping[str, Mapping[Seed, OutsideScores]],
    *,
    carry_on: bool = False,
) -> FitJob:
    """With `carry_on`, an ablation or further baseline that fails midway has no predictions."""
    shared = hypothesis.inputs(dataset)

    def spec(learner: Learner) -> ModelSpec:
        inputs = _inputs_of(learner, shared, code)
        tried = learner.settings(hypothesis.seed, models[learner.key].sampled)
        fixed = fixed_threshold(hypothesis, learner)
        threshold = fixed.value if fixed else _search(hypothesis, learner, dataset.classes)
        scores = outside.get(learner.key)
        if column := dataset.answers.get(learner.field):
            if column.scores is None:
                fixed = threshold = None  # Labels stand as they are.
            scores = {None: column.on(folds, with_inner=isinstance(threshold, ThresholdSearch))}
        if isinstance(learner, TrivialLearner) and not hypothesis.resampling.trains:
            rows = folds.tested_rows
            scores = {None: learner.on_own_labels(inputs.problem, rows, dataset.target[rows])}
        return ModelSpec(
            learner.key,
            learner.name,
            learner.field,
            tried,
            () if scores else learner.recipes(tried, inputs),
            outside=scores,
            may_fail=carry_on and learner.is_secondary,
            may_fail_in_halves=learner.is_secondary,
            threshold=threshold,
            misfit=fixed.misfit if fixed and hypothesis.rules.refuses_misfit_thresholds else None,
            seeds=learner.seeds,
            # An ablation has the candidate's settings, so it could not drop one by itself.
            needs_every_setting=hypothesis.rules.needs_every_setting and learner.role != "ablation",
            proposals=_proposals(learner, hypothesis.seed, inputs),
        )

    labels, specs = dataset.target[training_rows(folds)], list(map(spec, hypothesis.learners))
    measure = hypothesis.measure(dataset.classes, groups=dataset.groups)
    files = {name: {file.digest: file for file in own} for name, own in dataset.files.items()}
    job = FitJob(
        dataset.table_for_models, folds, labels, shared.problem, measure, specs, code, files=files
    )
    in_time_order = hypothesis.rules.fits_in_time_order or measure.definition.scaled
    times = dataset.times if in_time_order else None
    rules = hypothesis.rules
    return replace(
        job,
        times=times,
        series=dataset.series,
        forecasts=bool(hypothesis.resampling.forecast_horizon),
        rules=rules,
        refuses_ignored_settings=rules.refuses_ignored_settings,
    )


def _inputs_of(learner: Learner, shared: Inputs, code: Mapping[str, bytes]) -> Inputs:
    """The code of one model must not change the types that another gets."""
    if shared.types is None:
        return shared
    references = filter(None, (part.model.code for part in learner.parts))
    sources = sorted({path for each in references for path in files_for(code, each, ())})
    return replace(shared, types=replace(shared.types, sources=tuple(sources)))


def _proposals(learner: Learner, seed: int, inputs: Inputs) -> Proposals | None:
    if not learner.proposals:
        return None
    model, opening = learner.model, learner.budget - learner.proposals
    return Proposals(
        learner.proposals,
        partial(Proposer, model.tune, search_seed(model, seed), opening),
        lambda setting: bare_recipe(learner.recipes([setting], inputs)[0], inputs.problem),
    )


def _search(
    hypothesis: Hypothesis, learner: Learner, classes: tuple[str, ...]
) -> ThresholdSearch | None:
    selection, policy = hypothesis.selection, hypothesis.selection.threshold
    if selection.tunes_threshold and learner.takes_threshold:
        choose = partial(choose_threshold, selection, hypothesis.metric, classes)
        return ThresholdSearch(choose, isinstance(policy, Floor))
    return None
