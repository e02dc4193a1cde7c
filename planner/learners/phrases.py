"""A model's steps and its search are put into a supervisor's words here."""

from collections.abc import Mapping, Sequence
from typing import Any

from planner.core.deviations import assignments, spell
from planner.core.message import say
from planner.core.wording import WORDING
from planner.core.words import listing, words
from planner.plan.model_schema import Step


def pipeline(steps: Sequence[Step]) -> str:
    """The predictor comes first, and then what prepares the features for it."""
    *preparing, predictor = map(_step, steps)
    plain = f"{predictor}, after {', then '.join(preparing)}" if preparing else predictor
    return say("model.steps", plain=plain, written=", then ".join(map(_as_written, steps)))


def search_range(key: str, values: Any, steps: Sequence[Step]) -> str:
    """Say which values of one parameter are tried."""
    label, _, name = key.partition(".")
    parameter = _parameter(name if steps else key)
    if steps and label != steps[-1].label:
        parameter = f"{words(label)}'s {parameter}"
    if isinstance(values, Mapping):
        ((kind, (low, high)),) = values.items()
        tried = say(f"model.tried.{kind}", low=spell(low), high=spell(high))
    else:
        *first, last = map(_value, values)
        tried = say("model.tried.listed", values=f"{', '.join(first)} or {last}" if first else last)
    return say("model.range", parameter=parameter, tried=tried, key=key, written=spell(values))


def _step(step: Step) -> str:
    details = [f"{_parameter(key)} = {_value(value)}" for key, value in step.parameters.items()]
    if step.columns:
        details.insert(0, f"on {listing(step.columns)}")
    if step.alias:
        details.insert(0, f"called {words(step.alias)}")
    does = _known(f"step.{step.name}") or words(step.name)
    return f"{does} ({'; '.join(details)})" if details else does


def _parameter(name: str) -> str:
    return _known(f"parameter.{name}") or " ".join(words(name).split())


def _known(code: str) -> str:
    return say(code) if code in WORDING else ""


def _value(value: Any) -> str:
    return "none" if value is None else spell(value)


def _as_written(step: Step) -> str:
    """The first edition of the page named the steps as the plan does."""
    alias = f" as {step.alias}" if step.alias else ""
    parameters = f" ({assignments(step.parameters)})" if step.parameters else ""
    columns = f" on {listing(step.columns)}" if step.columns else ""
    return f"{step.name}{alias}{parameters}{columns}"
