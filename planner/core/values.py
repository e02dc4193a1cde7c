"""This module defines the kinds of value that plan keys hold, and the base of every section."""

import ast
import inspect
import itertools
import textwrap
from functools import cache
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    model_validator,
)

from planner.core.canonical import as_label, sorted_keys

Item = TypeVar("Item")


@cache
def _key_docstrings(section: type[BaseModel]) -> dict[str, str]:
    """Pydantic can read these too, but at import, which would cost every command 0.1 seconds."""
    try:
        (source,) = ast.parse(textwrap.dedent(inspect.getsource(section))).body
    except (OSError, TypeError):
        return {}  # The class has no source, like one that `create_model` made.
    assert isinstance(source, ast.ClassDef)
    found = {}
    for statement, following in itertools.pairwise(source.body):
        match statement, following:
            case ast.AnnAssign(target=ast.Name(id=key)), ast.Expr(ast.Constant(str(text))):
                found[key] = inspect.cleandoc(text)
    return found


def _describe_keys(schema: dict[str, Any], section: type["PlanSection"]) -> None:
    for key, field in section.model_fields.items():
        if about := section.about(key):
            schema["properties"][field.alias or key]["description"] = about


class PlanSection(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        json_schema_extra=_describe_keys,
        defer_build=True,
    )

    @classmethod
    def about(cls, key: str) -> str:
        """Give the docstring of a key, which the JSON Schema and messages show."""
        owner = next(each for each in cls.__mro__ if key in inspect.get_annotations(each))
        return _key_docstrings(owner).get(key, "")

    @model_validator(mode="before")
    @classmethod
    def _empty_keys_are_unset(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {k: v for k, v in given.items() if v is not None or k not in cls.model_fields}

    def _settle(self, **defaults: Any) -> None:
        """Defaults that depend on other keys are written out, so that the lock states them."""
        for key, value in defaults.items():
            if getattr(self, key) is None:
                object.__setattr__(self, key, value)


def _as_text(value: Any) -> Any:
    return value.strip() if isinstance(value, str) else as_label(value)


def lower_case(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _metric_name(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    name, colon, label = value.partition(":")
    return name.strip().lower().replace("-", "_").replace(" ", "_") + colon + label.strip()


def _no_truth_value(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("it must be a number")
    return value


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _in_order(names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(sorted(set(names)))


def _by_name(mapping: dict[str, Any]) -> dict[str, Any]:
    return dict(sorted(mapping.items()))


_Scalar = str | float | bool
AnyCase = BeforeValidator(lower_case)
ByName = AfterValidator(_by_name)

Label = Annotated[str, BeforeValidator(_as_text, json_schema_input_type=_Scalar)]
PlanText = Annotated[str, Field(min_length=1), BeforeValidator(_as_text, _Scalar)]
MetricName = Annotated[str, BeforeValidator(_metric_name)]
Whole = Annotated[int, BeforeValidator(_no_truth_value)]
Number = Annotated[float, BeforeValidator(_no_truth_value)]
Count = Annotated[int, Field(ge=1), BeforeValidator(_no_truth_value)]
Share = Annotated[float, Field(gt=0, lt=1), BeforeValidator(_no_truth_value)]
Amount = Annotated[float, Field(ge=0), BeforeValidator(_no_truth_value)]
Several = Annotated[tuple[Item, ...], BeforeValidator(_as_list)]
"""Such a list may be written without brackets when it has one item."""
LabelSet = Annotated[
    tuple[Label, ...],
    BeforeValidator(_as_list, json_schema_input_type=list[_Scalar] | _Scalar),
    AfterValidator(_in_order),
]
Parameters = Annotated[dict[str, Any], AfterValidator(sorted_keys)]
"""They are kept as typed, because `max_features: 1` and `1.0` are different forests."""
