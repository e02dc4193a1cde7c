"""What the written code builds is compared with what was given, parameter by parameter."""

import dis
import inspect
import re
from collections.abc import Iterator
from functools import partial
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
import pandas as pd

from planner.study.notebook.definitions import enclosed_values, is_from_library

# A cell and a file compile one function to slightly different instructions.
_INCIDENTAL = {
    *("COPY_FREE_VARS", "LOAD_CLOSURE", "BUILD_TUPLE", "MAKE_FUNCTION", "SET_FUNCTION_ATTRIBUTE"),
    *("EXTENDED_ARG", "NOP", "PRECALL", "PUSH_NULL", "RESUME"),
}
_ALIKE = {"LOAD_METHOD": "LOAD_ATTR", "LOAD_DEREF": "LOAD_GLOBAL"}
_ABOUT_A_FUNCTION = ("__module__", "__qualname__", "__annotations__")
"""A decorator copies these, and they differ between a cell and a file."""
_SET_BY_PYTHON = re.compile(r"__\w+__|_abc_impl")


def is_estimator(value: Any) -> bool:
    return hasattr(value, "get_params") and not isinstance(value, type)


def is_distribution(value: Any) -> bool:
    """It is one of SciPy's, with its arguments, such as `uniform(0, 4)`."""
    return all(hasattr(value, name) for name in ("dist", "args", "kwds", "rvs"))


def output_of(estimator: Any) -> str | None:
    """This is what `set_output` was given. It is no parameter, and yet `clone` keeps it."""
    output: str | None = getattr(estimator, "_sklearn_output_config", {}).get("transform")
    return output


def with_seed(estimator: Any, seed: int) -> Any:
    """A study gives its seed to each `random_state` that is None."""
    known = estimator.get_params()
    unset = [k for k in known if k.rpartition("__")[2] == "random_state" and known[k] is None]
    if unset:
        estimator.set_params(**dict.fromkeys(unset, seed))
    return estimator


def seed_of(generator: Any) -> int | None:
    """Only a `RandomState` from which nothing has been drawn yet can be made again."""
    if not isinstance(generator, np.random.RandomState):
        return None
    state: Any = generator.get_state(legacy=False)["state"]
    seed = int(state["key"][0]) if "key" in state else 0
    return seed if difference(generator, np.random.RandomState(seed)) is None else None


def difference(given: Any, built: Any, place: str = "") -> str | None:
    """The result names the first parameter that differs, and is None where all are the same."""
    waiting, compared = [(given, built, place)], {}
    while waiting:
        first, second, where = waiting.pop()
        if first is second or (id(first), id(second)) in compared:
            continue
        compared[id(first), id(second)] = first, second  # They are kept, so that no id is reused.
        ours, theirs = _parts(first), _parts(second)
        if ours is None or theirs is None:
            if ours is not theirs or not _equal(first, second):
                return where
        elif ours.keys() != theirs.keys():
            return f"{where}.{min(map(str, ours.keys() ^ theirs.keys()))}".lstrip(".")
        else:
            for key in reversed(ours):
                named = isinstance(key, str) and not key.startswith("(")
                inner = f"{where}.{key}".lstrip(".") if named else where
                waiting.append((ours[key], theirs[key], inner))
    return None


def _equal(first: Any, second: Any) -> bool:
    """The types count, since `max_features=1` and `1.0` are different forests."""
    first, second = (v.item() if isinstance(v, np.generic) else v for v in (first, second))
    if type(first) is not type(second):
        return False
    return bool(first == second) or (isinstance(first, float) and repr(first) == repr(second))


def _parts(value: Any) -> dict[Any, Any] | None:
    """The result holds all that makes the value what it is, or is None for a simple one."""
    if isinstance(value, type):
        if is_from_library(value.__module__):
            return None
        members = {
            name: member
            for name, member in vars(value).items()
            if not _SET_BY_PYTHON.fullmatch(name) or isinstance(member, FunctionType)
        }
        return {"(name)": value.__name__, "(bases)": value.__bases__} | members
    if isinstance(value, FunctionType):
        return _of_function(value)
    parts = _of_object(value)
    return None if parts is None else {"(type)": type(value)} | parts


def _of_object(value: Any) -> dict[Any, Any] | None:
    if is_estimator(value):
        return {**value.get_params(deep=False), "set_output": output_of(value)}
    if isinstance(value, dict):
        return {"(order)": list(value)} | value
    if isinstance(value, list | tuple):
        if len(value) > 1 and isinstance(value[0], str) and is_estimator(value[1]):
            return {value[0]: value[1], "(rest)": list(value[2:])}  # A step goes by its name.
        return dict(enumerate(value))
    if isinstance(value, np.ndarray):
        return {"(dtype)": value.dtype, "(values)": value.tolist()}
    if isinstance(value, pd.Index):
        return {"(values)": value.tolist()}
    if isinstance(value, pd.Series):
        return {"(values)": value.tolist(), "(index)": value.index}
    if isinstance(value, np.random.RandomState):
        return {"(state)": value.get_state(legacy=False)}
    if isinstance(value, partial):
        return {"(function)": value.func, "(arguments)": value.args} | value.keywords
    if isinstance(value, property):
        return {"(methods)": (value.fget, value.fset)}
    if isinstance(value, staticmethod | classmethod):
        return {"(function)": value.__func__}
    if is_distribution(value):
        return {"(name)": value.dist.name, "(arguments)": value.args, **value.kwds}
    if isinstance(value, ModuleType | np.ufunc) or not hasattr(value, "__dict__"):
        return None
    return {name: part for name, part in vars(value).items() if name not in _ABOUT_A_FUNCTION}


def _of_function(function: FunctionType) -> dict[Any, Any]:
    code, enclosed = function.__code__, enclosed_values(function)
    instructions = list(_instructions(code))
    parts: dict[Any, Any] = {
        "(code)": repr(instructions),
        "(arguments)": list(inspect.signature(function, follow_wrapped=False).parameters),
        "(defaults)": (function.__defaults__, function.__kwdefaults__),
    }
    if function.__globals__.get("__name__") and is_from_library(function.__globals__["__name__"]):
        return parts | {"(module)": function.__globals__["__name__"], "(enclosed)": enclosed}
    scope = function.__globals__ | enclosed
    for operation, name in instructions:
        if operation == "LOAD_GLOBAL" and name in scope and not _is_local(name, code):
            parts[name] = scope[name]
    parts.pop("__name__", None)
    return parts


def _is_local(name: str, code: CodeType) -> bool:
    inner = (each for each in code.co_consts if isinstance(each, CodeType))
    return name in code.co_cellvars or any(_is_local(name, each) for each in inner)


def _instructions(code: CodeType) -> Iterator[tuple[str, Any]]:
    for step in dis.get_instructions(code):
        if isinstance(step.argval, CodeType):
            yield from _instructions(step.argval)
        elif isinstance(step.argval, frozenset):
            yield step.opname, sorted(map(repr, step.argval))
        elif step.opname not in _INCIDENTAL:
            jumps = step.opcode in dis.hasjrel
            yield _ALIKE.get(step.opname, step.opname), None if jumps else step.argval
