"""The plain scikit-learn pipeline of a model. Every shortcut must agree with it."""

from collections.abc import Mapping, Sequence
from typing import Any

from sklearn.compose import ColumnTransformer
from sklearn.pipeline import make_pipeline

from planner.catalogue.adapters import Categories, Dense, Documents
from planner.catalogue.recipe import Branch, Operation, recipes
from planner.catalogue.settings import Setting
from planner.catalogue.steps import Problem, make_estimator, make_trivial
from planner.catalogue.table import STEPS
from planner.core.descriptions import ColumnKind
from planner.plan.model_schema import Step
from planner.plan.roster import Entrant
from planner.plan.schema import Plan

_CENTRING = {"standard_scaler": "with_mean", "robust_scaler": "with_centering"}


def build_pipeline(
    plan: Plan,
    entrant: Entrant,
    setting: Setting,
    kinds: Mapping[str, ColumnKind],
    features: Sequence[str],
    classes: tuple[str, ...],
) -> Any:
    """An unfitted estimator that takes a DataFrame. `features` are those of the data."""
    problem = Problem.of(plan, classes)
    if entrant.model is None:
        return make_trivial(plan.baselines.trivial, problem)
    if entrant.model.steps is None:
        raise ValueError(f"{entrant.key} is not made of catalogue steps")
    (recipe,) = recipes(entrant.model.steps, [setting], problem, kinds, entrant.features(features))
    side_by_side = ColumnTransformer(
        [
            (f"branch_{number}", _branch_pipeline(branch, problem), list(branch.columns))
            for number, branch in enumerate(recipe.branches, 1)
        ]
    )
    rest = [part for step in (*recipe.joint, recipe.predictor) for part in parts(step, problem)]
    if any(STEPS[step.name].kind == "sampler" for step in recipe.joint):
        from imblearn import pipeline

        return pipeline.make_pipeline(side_by_side, *rest)
    return make_pipeline(side_by_side, *rest)


def parts(operation: Operation, problem: Problem) -> list[Any]:
    """The step's estimator, after whatever prepares its input."""
    estimator = make_estimator(operation.name, operation.parameters, problem)
    if STEPS[operation.name].kind == "text":
        return [Documents(), estimator]
    return (
        [Dense(), estimator] if _needs_dense(operation.name, operation.parameters) else [estimator]
    )


def openers(branch: Branch) -> list[Any]:
    """What prepares the columns for a branch as a whole."""
    encodes = any(STEPS[step.name].kind == "encoder" for step in branch.operations)
    reads_raw = encodes and STEPS[branch.operations[0].name].kind in ("encoder", "imputer")
    return [Categories()] if reads_raw else []


def _branch_pipeline(branch: Branch, problem: Problem) -> Any:
    chain = [part for step in branch.operations for part in parts(step, problem)]
    return make_pipeline(*openers(branch), *chain) if chain else "passthrough"


def _needs_dense(name: str, parameters: Mapping[str, Any]) -> bool:
    if name in _CENTRING:
        return bool(parameters.get(_CENTRING[name], True))
    if parameters.get("estimator") is not None:
        inner = Step.model_validate(parameters["estimator"])
        return _needs_dense(inner.name, inner.parameters)
    return STEPS[name].dense or STEPS[name].kind == "encoder"
