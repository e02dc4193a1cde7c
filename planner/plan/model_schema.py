"""This module defines the plan's sections `candidate`, `baselines` and `ablations`."""

import posixpath
from typing import Annotated, Any, Literal

from pydantic import (
    BeforeValidator,
    Field,
    WithJsonSchema,
    field_validator,
    model_serializer,
    model_validator,
)

from planner.core.canonical import sorted_keys
from planner.core.values import (
    AnyCase,
    ByName,
    Count,
    Label,
    LabelSet,
    Number,
    Parameters,
    PlanSection,
    PlanText,
    Several,
    Whole,
    lower_case,
)

DISTRIBUTIONS = ("uniform", "log_uniform", "integers")

Concurrency = Annotated[Count, Field(le=256)]
Retries = Annotated[Whole, Field(ge=0, le=100)]


def one_spelling(paths: tuple[str, ...]) -> tuple[str, ...] | None:
    return tuple(sorted({posixpath.normpath(p.replace("\\", "/")) for p in paths})) or None


class Step(PlanSection):
    """Written as `name` or `{name: parameters}`; `columns` and `as` are no parameters."""

    name: str
    parameters: Parameters = Field(default_factory=dict)
    columns: Several[Label] | None = None
    alias: PlanText | None = None

    @property
    def label(self) -> str:
        """`tune` and `drop_step` refer to the step by this label."""
        return self.alias or self.name

    @model_validator(mode="before")
    @classmethod
    def _from_written_form(cls, given: Any) -> Any:
        if isinstance(given, str):
            return {"name": lower_case(given)}
        if isinstance(given, dict) and len(given) == 1:
            ((name, parameters),) = given.items()
            if isinstance(name, str) and isinstance(parameters, dict | None):
                rest = dict(parameters or {})
                columns, alias = rest.pop("columns", None), rest.pop("as", None)
                name = lower_case(name)
                return {"name": name, "parameters": rest, "columns": columns, "alias": alias}
        raise ValueError("a step is a name, or one name with its parameters indented below it")

    @model_serializer
    def _to_written_form(self) -> dict[str, Any]:
        own = {"as": self.alias, "columns": self.columns and list(self.columns)}
        return {self.name: {k: v for k, v in own.items() if v is not None} | self.parameters}


_STEP_SCHEMA = {
    "anyOf": [
        {"type": "string"},
        {
            "type": "object",
            "minProperties": 1,
            "maxProperties": 1,
            "additionalProperties": {"type": ["object", "null"]},
        },
    ]
}


def _values_to_try(given: Any) -> Any:
    if isinstance(given, list) and given:
        return sorted_keys(given)
    if isinstance(given, dict) and len(given) == 1:
        ((kind, ends),) = given.items()
        numbers = isinstance(ends, list) and all(type(end) in (int, float) for end in ends)
        if kind in DISTRIBUTIONS and numbers and len(ends) == 2 and ends[0] < ends[1]:
            return given
    raise ValueError(
        "it must be a list of values such as [0.1, 1, 10], "
        "or a range such as {log_uniform: [0.01, 100]}"
    )


ValuesToTry = Annotated[Any, BeforeValidator(_values_to_try, list[Any] | dict[str, list[float]])]


class Search(PlanSection):
    """Try a seeded sample of `tune` and not its whole grid."""

    method: Annotated[Literal["random", "tpe"], AnyCase] = "random"
    """`random`, or `tpe`, which learns from the inner scores. Leave `search` out for a grid."""
    budget: Count
    """How many settings to try."""
    seed: Annotated[Whole, Field(ge=0, lt=2**32)] | None = None
    """It draws the settings. Default: the plan's seed."""


class ModelFamily(PlanSection):
    """A model that is fitted here, from `steps` or `code`."""

    name: PlanText | None = None
    """Its name in reports."""
    steps: Several[Annotated[Step, WithJsonSchema(_STEP_SCHEMA)]] | None = None
    """What the model does, in order: any preparation of the data, and then the learning method."""
    code: PlanText | None = None
    """The author's own model: `models.py:build`, a function that returns it untrained."""
    files: LabelSet | None = None
    """Files and folders that are fixed with the plan: prompts, and whatever the code reads."""
    tune: Annotated[dict[str, ValuesToTry], ByName] = Field(default_factory=dict)
    """The settings that are tried on the training rows, as `step.parameter: [values]`."""
    search: Search | None = None
    features: Several[Label] | None = None
    """The only columns that this model sees."""

    @field_validator("code")
    @classmethod
    def _forward_slashes(cls, reference: str) -> str:
        return reference.replace("\\", "/")

    @field_validator("files")
    @classmethod
    def _one_spelling(cls, paths: tuple[str, ...]) -> tuple[str, ...] | None:
        return one_spelling(paths)


class Model(ModelFamily):
    """One of `steps`, `code`, `external`, `column`, `choose_from`, `call` and `outputs`."""

    call: PlanText | None = None
    """For `items`: `systems.py:function`, which takes an item and returns its output."""
    outputs: PlanText | None = None
    """For `items`: a file of outputs, relative to the plan. `{dataset}` is a data set's name."""
    samples: Annotated[Count, Field(le=1000)] | None = None
    """For `items`: how many outputs each item gets. They are averaged within their item."""
    concurrency: Concurrency | None = None
    """For `call`: how many calls may run at a time. Default 1."""
    retries: Retries | None = None
    """For `call`: further attempts after a rate limit, a timeout or a server's error. Default 7."""
    on_failure: Annotated[Literal["stop", "wrong"], AnyCase] | None = None
    """For `call`: whether a call that still fails stops the run (default), or is no answer."""
    pending: bool = False
    """Whether the model's code is still to be written, and is added later with `planner bind`."""
    external: bool = False
    """Whether the model is trained elsewhere, with its scores handed in by `planner submit`."""
    column: PlanText | None = None
    """The column that holds its answers: labels, numbers, or a score that rises with `positive`."""
    invalid: Annotated[Literal["refuse", "wrong"], AnyCase] | None = None
    """What to do with an answer in `column` that is empty or no class. Default `refuse`."""
    choose_from: Several[ModelFamily] | None = None
    """Several models, of which the best on the training rows is taken."""
    description: PlanText | None = None
    """What a pending or external model will be, and how it is tuned."""
    threshold: Number | None = None
    """Its own threshold, in the units of its own scores. A row is flagged at or above it."""
    seeds: Several[Annotated[Whole, Field(ge=0, lt=2**32)]] | None = None
    """The model is trained once with each of these random seeds, and its scores are averaged."""

    @field_validator("call", "outputs")
    @classmethod
    def _portable(cls, path: str) -> str:
        return path.replace("\\", "/")

    @field_validator("invalid", "on_failure")
    @classmethod
    def _default_is_unset(cls, policy: str) -> str | None:
        return None if policy in ("refuse", "stop") else policy

    def families(self) -> "list[Model]":
        """These are the models of `choose_from`. One that lists no features has this model's."""
        threshold: dict[str, Any] = {"threshold": self.threshold}
        families = []
        for family in self.choose_from or ():
            shared = {"features": family.features or self.features, **threshold}
            families.append(Model.model_construct(**dict(family) | shared))
        return families


class Baselines(PlanSection):
    """What the candidate has to beat."""

    trivial: Annotated[str, AnyCase] = ""
    """A model that ignores the features, such as `most_frequent` or `mean`. Items have none."""
    strong: Model
    others: Several[Model] = ()
    """Further baselines. They never change the verdict."""


class Ablation(PlanSection):
    """The candidate with one small change. It never changes the verdict."""

    name: PlanText | None = None
    """Its name in reports."""
    drop_features: LabelSet = ()
    """Features to leave out."""
    drop_step: PlanText | None = None
    """A step to leave out."""
