"""The optional libraries that a plan's steps come from."""

from planner.catalogue.table import STEPS
from planner.plan.roster import stated_models
from planner.plan.schema import Plan


def step_libraries(plan: Plan) -> set[str]:
    """Import names, besides scikit-learn's."""
    steps = [step for _, model in stated_models(plan) for step in model.steps or ()]
    paths = filter(None, (STEPS[step.name].path(plan.data.task) for step in steps))
    return {path.partition(".")[0] for path in paths} - {"sklearn", "planner"}
