"""Step parameters that only restate their default, which make no difference."""

from typing import Any, TypeVar

from planner.catalogue.steps import Problem, beyond_defaults
from planner.catalogue.table import STEPS
from planner.core.errors import MissingExtraError
from planner.plan.model_schema import Model, ModelFamily, Step
from planner.plan.schema import Plan
from planner.plan.variants import restated

AnyModel = TypeVar("AnyModel", bound=ModelFamily)


def without_defaults(plan: Plan) -> Plan:
    """This returns the same plan, less the step parameters that only restate their default."""
    problem = Problem(plan.data.kind.estimators, plan.seed)
    baselines = plan.baselines.model_copy(
        update={
            "strong": bare_model(plan.baselines.strong, problem),
            "others": tuple(bare_model(model, problem) for model in plan.baselines.others),
        }
    )
    candidate = bare_model(plan.candidate, problem)
    bare: dict[str, Any] = {"candidate": candidate, "baselines": baselines}
    if plan.hypotheses:
        top = plan.written_out()
        bare["hypotheses"] = {
            scope.hypothesis: restated(dict(scope.own), without_defaults(own).written_out(), top)
            for scope, own in plan.plain_plans()
            if scope.own and not scope.dataset
        }
    return plan.model_copy(update=bare)


def bare_model(model: AnyModel, problem: Problem) -> AnyModel:
    if isinstance(model, Model) and model.choose_from:
        families = tuple(bare_model(family, problem) for family in model.choose_from)
        return model.model_copy(update={"choose_from": families})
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
