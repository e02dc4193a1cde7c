"""The plain scikit-learn pipeline of a model. Every shortcut must agree with it."""

from collections.abc import Iterator, Mapping
from typing import Any

from sklearn.compose import ColumnTransformer
from sklearn.pipeline import make_pipeline

from planner.catalogue.adapters import Categories, Dense, Documents
from planner.catalogue.recipe import AnyRecipe, Branch, Operation, Recipe, TrivialRecipe
from planner.catalogue.steps import Problem, inner_step, make_estimator, make_trivial, wrapped
from planner.catalogue.table import FROZEN, STEPS

_CENTRING = {"standard_scaler": "with_mean", "robust_scaler": "with_centering"}


def build_estimator(recipe: AnyRecipe, problem: Problem) -> Any:
    """This returns an unfitted estimator that takes a DataFrame."""
    if isinstance(recipe, TrivialRecipe):
        return make_trivial(recipe.name, problem)
    if not isinstance(recipe, Recipe):
        raise ValueError("a student's code runs in worker processes only")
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


def frozen_parts(recipe: AnyRecipe, estimator: Any) -> Iterator[tuple[Branch, Any]]:
    """This yields the `embed` and `pixels` steps inside what `build_estimator` made,
    fitted or not.
    """
    if isinstance(recipe, Recipe):
        side_by_side = estimator.steps[0][1]
        for lanes in (side_by_side.transformers, getattr(side_by_side, "transformers_", ())):
            for branch, (_, pipeline, _) in zip(recipe.branches, lanes, strict=False):
                if branch.operations and STEPS[branch.operations[0].name].kind in FROZEN:
                    yield branch, pipeline[0]


def parts(operation: Operation, problem: Problem) -> list[Any]:
    """This returns the step's estimator, after whatever prepares its input."""
    estimator = make_estimator(operation.name, operation.parameters, problem)
    if STEPS[operation.name].kind == "predictor":
        estimator = wrapped(estimator, problem)
    if STEPS[operation.name].kind == "text":
        return [Documents(), estimator]
    return (
        [Dense(), estimator] if _needs_dense(operation.name, operation.parameters) else [estimator]
    )


def openers(branch: Branch) -> list[Any]:
    """This returns what prepares the columns for a branch as a whole."""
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
        return _needs_dense(*inner_step(parameters["estimator"]))
    return STEPS[name].dense or STEPS[name].kind == "encoder"
