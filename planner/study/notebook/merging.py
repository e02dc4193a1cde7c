"""The sections that are given as `plan` merge over a draft, whose other comments stay."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
import yaml

from planner.core.canonical import sorted_keys
from planner.core.errors import InputError, PlanError
from planner.plan import yaml_text
from planner.plan.variants import Values
from planner.study.drafting import editing
from planner.study.drafting.template import flow

_KINDS_OF_MODEL = {"steps", "code", "external", "column", "choose_from"}
_WIDTH = 96


def plain(value: Any, field: str = "plan") -> Any:
    """The result is what YAML would hold."""
    if isinstance(value, Mapping):
        return {plain(key, field): plain(item, f"{field}.{key}") for key, item in value.items()}
    if isinstance(value, np.generic | np.ndarray) or hasattr(value, "to_list"):
        return plain(value.tolist(), field)
    if isinstance(value, list | tuple | range):
        return [plain(item, field) for item in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if value is None or type(value) in (bool, int, float, str):
        return value
    raise InputError(
        f"{field} is a {type(value).__name__}, and a plan holds only text, numbers, lists and "
        "dictionaries.\nGive estimators as candidate and strong."
    )


def merged(base: Values, own: Values) -> Values:
    """None takes a key away. Another scheme, or another kind of model, replaces its section."""
    values = dict(base)
    for key, value in own.items():
        known = base.get(key)
        if value is None:
            values.pop(key, None)
        elif isinstance(value, dict) and isinstance(known, dict) and not _replaces(known, value):
            values[key] = merged(known, value)
        elif key == "splits" and isinstance(value, dict) and value.get("scheme") != "time":
            # Rows that belong together do so under any scheme.
            values[key] = merged({k: v for k, v in (known or {}).items() if k == "group"}, value)
        else:
            values[key] = value
    return values


def _replaces(known: Values, section: Values) -> bool:
    if "scheme" in known:
        return bool(section.get("scheme", known["scheme"]) != known["scheme"])
    is_range = len(known) == 1 and next(iter(known)) in ("uniform", "log_uniform", "integers")
    return is_range or bool(_KINDS_OF_MODEL & known.keys() and _KINDS_OF_MODEL & section.keys())


def values_of(text: str) -> Values:
    values: Values = yaml_text.load(text.encode(), "the draft").value
    return values


def rewritten(text: str, values: Values) -> str:
    """Only the keys that differ are written anew."""
    try:
        edited = _edited(text, "", values_of(text), values)
        if _written(values_of(edited), sort=True) == _written(values, sort=True):
            return edited
    except (PlanError, yaml.YAMLError, LookupError):
        pass  # A name that holds a dot cannot be found, so the comments are given up.
    return yaml_text.dump(values)


def _written(value: Any, *, sort: bool = False) -> str:
    """As text, 1 and 1.0 differ."""
    return repr(sorted_keys(value) if sort else value)


def _edited(text: str, section: str, before: Values, after: Values) -> str:
    for key in (*after, *(key for key in before if key not in after)):
        path, was, now = f"{section}.{key}".lstrip("."), before.get(key), after.get(key)
        if key in before and key in after and _written(was) == _written(now):
            continue
        is_section = isinstance(was, dict) and isinstance(now, dict) and not section
        if is_section and path != "candidate" and not editing.value(text, path).startswith("{"):
            text = _edited(text, path, before[key], after[key])
        else:
            text = editing.with_entry(text, path, _entry(key, now) if key in after else "")
    return text


def _entry(key: Any, value: Any, depth: int = 0) -> str:
    """A value stands on its key's line if it fits there."""
    margin = "  " * depth
    line = f"{margin}{_in_flow(key)}: {_in_flow(value)}\n"
    is_model = isinstance(value, dict) and bool(_KINDS_OF_MODEL & value.keys())
    if len(line) <= _WIDTH and not is_model:
        return line
    opening = f"{margin}{_in_flow(key)}:\n"
    if isinstance(value, dict):
        return opening + "".join(_entry(name, item, depth + 1) for name, item in value.items())
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        return opening + "".join(_item(item, depth + 1) for item in value)
    return line


def _item(value: Any, depth: int) -> str:
    margin = "  " * depth
    line = f"{margin}- {_in_flow(value)}\n"
    if len(line) <= _WIDTH or not isinstance(value, dict):
        return line
    entries = "".join(_entry(name, item, depth + 1) for name, item in value.items())
    return f"{margin}- {entries.lstrip()}"


def _in_flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_in_flow(k)}: {_in_flow(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_in_flow, value))}]"
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    return flow(value)
