"""LightGBM and XGBoost accept any parameter, so a misspelt one would tune nothing."""

import inspect
import re
from collections.abc import Iterable
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np

from planner.core.findings import suggest
from planner.execute.outputs import UnusableModelError


def refuse_ignored(estimator: Any, keys: Iterable[str]) -> None:
    """`estimator` has been given the keys already."""
    for key in keys:
        path, _, name = key.replace(".", "__").rpartition("__")
        owner = estimator
        if path and hasattr(estimator, "get_params"):
            owner = estimator.get_params().get(path)
        kinds = type(owner).__mro__
        libraries = {kind.__module__.partition(".")[0] for kind in kinds}
        if not libraries & {"lightgbm", "xgboost"}:
            continue
        stated = {each for kind in kinds for each in _parameters(kind)}
        stated -= {"self", "args", "kwargs"}
        if name not in stated:
            (_of_lightgbm if "lightgbm" in libraries else _of_xgboost)(owner, name, stated)


def _of_lightgbm(owner: Any, name: str, stated: set[str]) -> None:
    main_names = _lightgbm_names()
    if name not in main_names:
        raise _unknown("LightGBM", name, {*stated, *main_names.values()})
    if (main := main_names[name]) in stated:
        raise UnusableModelError(
            f'LightGBM takes "{name}" for "{main}", whose own value prevails. Tune "{main}".'
        )


@cache
def _lightgbm_names() -> dict[str, str]:
    """Map each name and alias to its main name. The library has no public list."""
    aliases = import_module("lightgbm.basic")._ConfigAliases._get_all_param_aliases()
    return {alias: main for main, names in aliases.items() for alias in (main, *names)}


def _of_xgboost(owner: Any, name: str, stated: set[str]) -> None:
    """A configured booster lists what it understands, which depends on its kind and objective."""
    xgboost, known = import_module("xgboost"), set(stated)
    given = {"nthread": 1, **(getattr(owner, "kwargs", None) or {}), "verbosity": 0}
    if isinstance(owner.objective, str):
        given["objective"] = owner.objective
        given |= {"num_class": 2} if owner.objective.startswith("multi:") else {}
    rows = xgboost.DMatrix(np.eye(2), label=[0, 1], nthread=1)
    for kind in ("dart", "gblinear"):
        try:
            listed = xgboost.Booster(given | {"booster": kind}, [rows]).save_config()
        except xgboost.core.XGBoostError:
            continue  # A value that suits only the other kind, or that the real fit will refuse.
        known.update(re.findall(r'"(\w+)":"', listed))
    if known != stated and name not in known:
        raise _unknown("XGBoost", name, known)


def _unknown(library: str, name: str, known: set[str]) -> UnusableModelError:
    return UnusableModelError(
        f'{library} has no parameter "{name}", and would ignore it. {suggest(name, sorted(known))}'
    )


def _parameters(kind: Any) -> Iterable[str]:
    return inspect.signature(kind.__init__).parameters
