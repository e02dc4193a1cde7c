"""What every metric of items provides, and how its counts become a score."""

import ast
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np

from planner.core.errors import MissingExtraError
from planner.core.folds import Floats
from planner.core.predictions import FoldPrediction
from planner.measures.tally import MeasureOptions, Tally, mean_of_rows
from planner.plan.schema import Metric

_ENTRY = r"""'[^'\\]*'|"[^"\\]*"|-?[0-9]+"""
_ARRAY = re.compile(rf"\[\s*(?:{_ENTRY})(?:\s+(?:{_ENTRY}))+\s*\]")


class UnfitError(ValueError):
    """A metric cannot read this reference or output. The text completes "It ..."."""


@dataclass(frozen=True)
class Counter:
    """A counter scores outputs against the references of one study."""

    count: Callable[[Any, Any], Sequence[float]]
    """It takes a reference and an output, both as they were read, and gives the item's counts."""
    signature: str = ""
    """This tells a reader how to get the same number."""


@dataclass(frozen=True)
class Counting:
    """This is the part of a metric that deals with references and outputs."""

    read_reference: Callable[[Any], Any] | None
    """It is None for a metric that needs no reference. Both readers raise UnfitError."""
    read_output: Callable[[Any, Any], Any]
    """It takes an output, which is None for no answer, and the reference as it was read."""
    counter: Callable[[Sequence[Any], Metric], Counter]
    """It takes all references, since their script decides how a text is cut into words."""
    formula: Callable[[Floats], Floats] | None = None
    """It turns sums of counts into the score. Without one, the score is the mean of one count."""
    library: str | None = None
    """The counter imports this module, which comes with the extra `items`."""
    can_be_right: bool = False
    """With this, a good system often gets an item's perfect score, and less is an error."""


def tally(
    formula: Callable[[Floats], Floats] | None, counts: Floats, options: MeasureOptions
) -> Tally:
    """`counts` has a line for each item."""
    if options.has_total:
        return _by_own_total(counts, options)
    if formula is None:
        return mean_of_rows(counts[:, 0])
    return Tally(formula, counts.shape[1], counts.T)


def _by_own_total(counts: Floats, options: MeasureOptions) -> Tally:
    """Its stored values go by how often each item is drawn, since sums differ in their last bit
    from one machine to the next.
    """
    own, blank = options.own, np.zeros(len(counts))

    def from_draws(draws: Floats) -> Floats:
        return own((blank, blank, counts), draws) if own else np.full(draws.shape[:-1], np.nan)

    return Tally(from_draws, len(counts), np.arange(len(counts))[None])


def no_counts(truth: Any, prediction: FoldPrediction, options: MeasureOptions) -> Tally:
    """A metric of items is undefined for a prediction that is a label."""
    return Tally(lambda sums: np.full(sums.shape[:-1], np.nan), 1, np.zeros((1, len(truth))))


def library(module: str, metric: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError:
        raise MissingExtraError(f"The metric {metric}", "items") from None


def unpacked(value: Any) -> Any:
    """A table holds a list or a mapping as text, in JSON or as pandas or NumPy writes it."""
    if not isinstance(value, str) or not value.lstrip().startswith(("[", "{")):
        return value
    if _ARRAY.fullmatch(value.strip()):
        # Python would take texts with no comma between them for one.
        value = f"[{', '.join(re.findall(_ENTRY, value))}]"
    for parse in (json.loads, ast.literal_eval):
        try:
            parsed = parse(value.strip())
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        if isinstance(parsed, list | dict):
            return parsed
    return value


def kind_of(value: Any) -> str:
    if isinstance(value, list | dict):
        return "a list" if isinstance(value, list) else "a mapping"
    return "a text" if isinstance(value, str) else f"the value {json.dumps(value)}"
