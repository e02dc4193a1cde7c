"""What a lock says about each model."""

import copy

from planner.catalogue.settings import budget, draw
from planner.catalogue.steps import Problem, beyond_defaults, defaults
from planner.catalogue.table import DUMMY, STEPS, TRIVIAL, Entry
from planner.core.descriptions import ModelRecord, StepRecord
from planner.core.errors import MissingExtraError
from planner.plan.model_schema import Model, Step
from planner.plan.roster import Entrant, roster
from planner.plan.schema import Plan

TUNED = "(tuned)"
"""Stands for the value of a parameter that the search chooses."""


def describe_models(plan: Plan) -> dict[str, ModelRecord]:
    """The plan must have passed `rules.findings`."""
    return {entrant.key: _describe(plan, entrant) for entrant in roster(plan)}


def without_defaults(plan: Plan) -> Plan:
    """The same plan, less the step parameters that only restate their default."""
    problem = Problem.of(plan)
    baselines = plan.baselines.model_copy(
        update={
            "strong": _bare_model(plan.baselines.strong, problem),
            "others": tuple(_bare_model(model, problem) for model in plan.baselines.others),
        }
    )
    candidate = _bare_model(plan.candidate, problem)
    return plan.model_copy(update={"candidate": candidate, "baselines": baselines})


def _describe(plan: Plan, entrant: Entrant) -> ModelRecord:
    problem, model = Problem.of(plan), entrant.model
    if model is None:
        name = plan.baselines.trivial
        dummy = _record(name, DUMMY, TRIVIAL[problem.task][name], problem)
        return ModelRecord(entrant.name, entrant.role, 1, (dummy,))
    steps = []
    for step in model.steps or ():
        keys = (key.partition(".") for key in model.tune)
        tuned = {parameter: TUNED for label, _, parameter in keys if label == step.label}
        given = beyond_defaults(step.name, step.parameters, problem) | tuned
        steps.append(_record(step.label, STEPS[step.name], given, problem))
    sampled = tuple(draw(model, plan.seed)) if model.search and not model.external else ()
    return ModelRecord(entrant.name, entrant.role, budget(model), tuple(steps), sampled)


def _record(label: str, entry: Entry, given: dict[str, object], problem: Problem) -> StepRecord:
    parameters = copy.deepcopy(defaults(entry, problem) | given)
    return StepRecord(label, entry.load(problem.task).__name__, parameters)


def _bare_model(model: Model, problem: Problem) -> Model:
    if model.steps is None:
        return model
    return model.model_copy(update={"steps": tuple(_bare_step(s, problem) for s in model.steps)})


def _bare_step(step: Step, problem: Problem) -> Step:
    # A draft is compared with its lock even where it would not pass the check.
    if not step.parameters or step.name not in STEPS or not STEPS[step.name].path(problem.task):
        return step
    try:
        parameters = beyond_defaults(step.name, step.parameters, problem)
    except MissingExtraError:
        return step
    return step.model_copy(update={"parameters": parameters})
