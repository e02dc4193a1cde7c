"""A model that picks its columns by type shows which type it expects for words.

`pandas.read_csv` gives words as strings. Code that was written for that picks them as `object` or
`str`, and would silently find none among categories.
"""

import ast
import functools
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from sklearn.compose import make_column_selector

from planner.core.frame_types import FrameType

_STRINGS = {"object", "object_", "O", "str", "string"}


def as_expected(
    types: Mapping[str, FrameType], estimator: Any, files: Mapping[str, bytes]
) -> dict[str, FrameType]:
    """A type that the plan states always holds. `files` are those of this model alone."""
    asked = [names for names in _of_selectors(estimator) if names & {"category", *_STRINGS}]
    # The estimator's own selectors come first, since its file may hold other models too.
    for path, content in () if asked else files.items():
        if path.endswith(".py"):
            asked += _of_select_dtypes(content)
    if not any(names & _STRINGS and "category" not in names for names in asked):
        return dict(types)
    return {name: {"dtype": "str"} if own.get("guessed") else own for name, own in types.items()}


def _of_selectors(value: Any) -> Iterator[set[str]]:
    if isinstance(value, make_column_selector):
        for given in (value.dtype_include, value.dtype_exclude):
            kinds = given if isinstance(given, list | tuple | set) else [given]
            yield {getattr(kind, "__name__", str(kind)) for kind in kinds}
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _of_selectors(item)
    elif hasattr(value, "get_params") and not isinstance(value, type):
        with suppress(TypeError):  # A student's own `get_params` may lack the argument.
            yield from _of_selectors(list(value.get_params(deep=False).values()))


@functools.lru_cache(maxsize=64)
def _of_select_dtypes(source: bytes) -> list[set[str]]:
    calls = []
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "select_dtypes":
                calls.append({_word(part) for part in ast.walk(node)})
    return calls


def _word(node: ast.AST) -> str:
    if isinstance(node, ast.Constant):
        return str(node.value)
    return str(getattr(node, "id", getattr(node, "attr", "")))
