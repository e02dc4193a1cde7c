"""One model under one setting, as plain values. Equal text means an equal fit."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from planner.catalogue.layout import lay_out
from planner.catalogue.settings import Setting
from planner.catalogue.steps import Problem, beyond_defaults
from planner.catalogue.table import FROZEN, STEPS
from planner.core.canonical import sorted_keys
from planner.core.descriptions import ColumnKind
from planner.core.frame_types import FrameTypes

if TYPE_CHECKING:
    from planner.plan.model_schema import Step


@dataclass(frozen=True)
class Operation:
    name: str
    parameters: dict[str, Any]
    """These are as the plan gives them, until `bare_recipe` drops those that restate a default."""
    label: str = field(default="", repr=False)


@dataclass(frozen=True)
class Branch:
    columns: tuple[str, ...]
    operations: tuple[Operation, ...]


@dataclass(frozen=True)
class Recipe:
    branches: tuple[Branch, ...]
    joint: tuple[Operation, ...]
    predictor: Operation


@dataclass(frozen=True)
class TrivialRecipe:
    name: str


@dataclass(frozen=True)
class CodeRecipe:
    reference: str
    """This names a function, such as `models.py:build`."""
    features: tuple[str, ...]
    setting: dict[str, Any]
    types: FrameTypes | None = None
    """Under the rules of earlier studies, a model gets only floats, dates and strings."""


AnyRecipe = Recipe | TrivialRecipe | CodeRecipe


def frozen_steps(*recipes: AnyRecipe) -> Iterator[tuple[Operation, str]]:
    """This yields each frozen step with each column that it encodes."""
    for recipe in recipes:
        if not isinstance(recipe, Recipe):
            continue
        for branch in recipe.branches:
            if branch.operations and STEPS[branch.operations[0].name].kind in FROZEN:
                yield from ((branch.operations[0], column) for column in branch.columns)


def operations(steps: Sequence["Step"], setting: Setting, problem: Problem) -> list[Operation]:
    tuned: dict[str, dict[str, Any]] = {}
    for key, value in setting.items():
        label, _, parameter = key.partition(".")
        tuned.setdefault(label, {})[parameter] = value

    def given(step: "Step") -> dict[str, Any]:
        own = step.parameters | tuned.get(step.label, {})
        # Vectors are made before any fit, and are found by their step.
        frozen = STEPS[step.name].kind in FROZEN
        return beyond_defaults(step.name, own, problem) if frozen else dict(sorted_keys(own))

    return [Operation(step.name, given(step), step.label) for step in steps]


def bare_recipe(recipe: AnyRecipe, problem: Problem) -> AnyRecipe:
    """Two spellings of one fit become one. It loads each step's library, for the defaults."""
    if not isinstance(recipe, Recipe):
        return recipe

    def bare(step: Operation) -> Operation:
        return replace(step, parameters=beyond_defaults(step.name, step.parameters, problem))

    branches = tuple(Branch(b.columns, tuple(map(bare, b.operations))) for b in recipe.branches)
    return Recipe(branches, tuple(map(bare, recipe.joint)), bare(recipe.predictor))


def recipes(
    steps: Sequence["Step"],
    settings: Sequence[Setting],
    problem: Problem,
    kinds: Mapping[str, ColumnKind],
    features: Sequence[str],
) -> list[Recipe]:
    layout = lay_out(steps, kinds, features)

    def under(setting: Setting) -> Recipe:
        each = operations(steps, setting, problem)
        branches = tuple(
            Branch(lane.columns, tuple(each[n] for n in lane.positions)) for lane in layout.lanes
        )
        return Recipe(branches, tuple(each[n] for n in layout.joint[:-1]), each[-1])

    return [under(setting) for setting in settings]
