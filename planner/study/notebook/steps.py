"""An estimator is written as catalogue steps where those are certain to fit the same model."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline

from planner.catalogue.adapters import as_numbers
from planner.catalogue.settings import examples
from planner.catalogue.steps import Problem, defaults, make_estimator
from planner.catalogue.table import STEPS
from planner.study.notebook.columns import picked
from planner.study.notebook.sameness import difference, output_of, with_seed
from planner.study.notebook.searches import SearchSpace, Tuned

_KINDS = ("encoder", "imputer", "transformer", "sampler", "predictor")
_MAY_GIVE_SPARSE = ("one_hot", "bins", "splines")
_PIPELINES = ("sklearn.pipeline", "imblearn.pipeline")


class _BeyondCatalogueError(Exception):
    """The model is then written as code."""


@dataclass(frozen=True)
class _Step:
    name: str
    estimator: Any
    prefix: str
    """scikit-learn's keys for its parameters begin with this."""
    columns: list[str] | None


def as_steps(tuned: Tuned, frame: pd.DataFrame, problem: Problem) -> list[dict[str, Any]] | None:
    """The result has the plan's keys for each grid, or is None where the catalogue falls short."""
    try:
        steps, used = _flattened(tuned.estimator, frame, problem)
        labels, written = _labels(steps), list[Any]()
        for step, label in zip(steps, labels, strict=True):
            own = {"as": label} if label != step.name else {}
            stated = own | ({"columns": step.columns} if step.columns else {})
            stated |= _parameters(step, problem)
            written.append({step.name: stated} if stated else step.name)
        model = {"steps": written} | ({"features": used} if len(used) < frame.shape[1] else {})
        return [model | {"tune": _tune(grid, steps, labels, problem)} for grid in tuned.grids]
    except _BeyondCatalogueError:
        return None


def _require(condition: object) -> None:
    if not condition:
        raise _BeyondCatalogueError


def _chain(estimator: Any, prefix: str) -> Iterator[tuple[Any, str]]:
    if not isinstance(estimator, Pipeline):
        yield estimator, prefix
        return
    _require(type(estimator).__module__ in _PIPELINES)
    _require(getattr(estimator, "transform_input", None) is None)
    for name, step in estimator.steps:
        yield from _chain(step, f"{prefix}{name}__")


def _flattened(
    estimator: Any, frame: pd.DataFrame, problem: Problem
) -> tuple[list[_Step], list[str]]:
    chain, steps, used = list(_chain(estimator, "")), list[_Step](), list(frame.columns)
    if type(chain[0][0]) is ColumnTransformer:
        steps, used = _side_by_side(*chain.pop(0), frame, problem)
    joint = [_Step(_name_of(each, problem), each, prefix, None) for each, prefix in chain]
    _require(joint and STEPS[joint[-1].name].kind == "predictor")
    _require(all(STEPS[step.name].kind not in ("encoder", "predictor") for step in joint[:-1]))
    # A sampler rounds the rows that it makes where it gets whole numbers.
    resamples = any(STEPS[step.name].kind == "sampler" for step in joint)
    encoded = {
        n for step in steps if STEPS[step.name].kind == "encoder" for n in step.columns or ()
    }
    for name in set(used) - encoded:
        _require(str(frame[name].dtype) in (("float64",) if resamples else ("float64", "int64")))
    _require(not (resamples and encoded))
    # The catalogue would expand a sparse table for such a step, which can change the fit.
    for place, step in enumerate(every := [*steps, *joint]):
        before = [each for each in every[:place] if step.columns in (None, each.columns)]
        _require(not (STEPS[step.name].dense and any(map(_may_give_sparse, before))))
    return every, used


def _may_give_sparse(step: _Step) -> bool:
    return step.name in _MAY_GIVE_SPARSE and getattr(step.estimator, "sparse_output", True)


def _side_by_side(
    given: ColumnTransformer, prefix: str, frame: pd.DataFrame, problem: Problem
) -> tuple[list[_Step], list[str]]:
    plain = ColumnTransformer(given.transformers, remainder=given.remainder)
    for key in ("sparse_threshold", "transformer_weights"):
        _require(getattr(given, key) == getattr(plain, key))
    _require(output_of(given) is None and given.remainder in ("drop", "passthrough"))
    steps, used = [], list[str]()
    for name, transformer, columns in given.transformers:
        _require(not isinstance(columns, str | int))
        names, _ = picked(columns, frame)
        _require(names and len({*used, *names}) == len(used) + len(names))
        used += names
        lane = [
            _Step(_name_of(each, problem), each, own, names)
            for each, own in _chain(transformer, f"{prefix}{name}__")
        ]
        kinds = [STEPS[step.name].kind for step in lane]
        _require(set(kinds) <= {"imputer", "encoder", "transformer"})
        if "encoder" in kinds:
            _require(kinds in (["encoder"], ["imputer", "encoder"]))
            _require(all(_holds_words(frame[column]) for column in names))
        steps += lane
    passes_on = given.remainder == "passthrough"
    return steps, [name for name in frame.columns if passes_on or name in used]


def _holds_words(cells: pd.Series) -> bool:
    levels = cells.dropna().unique().tolist()
    are_words = all(isinstance(level, str) and level for level in levels)
    return are_words and str(cells.dtype) != "string" and as_numbers(levels) is None


def _name_of(estimator: Any, problem: Problem) -> str:
    """The boosting libraries stay code, since the catalogue gives them defaults of its own."""
    for name, entry in STEPS.items():
        path = entry.path(problem.task) or ""
        is_plain = entry.kind in _KINDS and not entry.booster and name != "target_encoder"
        is_named_so = path.rpartition(".")[2] == type(estimator).__name__
        if is_plain and is_named_so and entry.load(problem.task) is type(estimator):
            return name
    raise _BeyondCatalogueError


def _labels(steps: list[_Step]) -> list[str]:
    labels: list[str] = []
    for place, step in enumerate(steps):
        earlier = sum(each.name == step.name for each in steps[:place])
        labels.append(f"{step.name}_{earlier + 1}" if earlier else step.name)
    return labels


def _parameters(step: _Step, problem: Problem) -> dict[str, Any]:
    """Each parameter is stated unless the catalogue gives it that value by itself."""
    usual = make_estimator(step.name, {}, problem).get_params(deep=False)
    given = with_seed(clone(step.estimator), problem.seed).get_params(deep=False)
    stated = {
        key: _in_yaml(value)
        for key, value in given.items()
        if key not in usual or difference(value, usual[key]) is not None
    }
    _require_same(step, stated, {}, problem)
    return stated


def _require_same(
    step: _Step, stated: Mapping[str, Any], setting: Mapping[str, Any], problem: Problem
) -> None:
    _require(set(stated) <= set(defaults(STEPS[step.name], problem)))
    given = with_seed(clone(step.estimator).set_params(**setting), problem.seed)
    try:
        built = make_estimator(step.name, stated, problem)
    except (LookupError, ValueError, TypeError, AttributeError):
        raise _BeyondCatalogueError from None
    # YAML has no tuples, and these are lists of sizes or bounds.
    for key, value in given.get_params(deep=False).items():
        if isinstance(value, tuple) and getattr(built, key) == list(value):
            setattr(built, key, value)
    _require(difference(given, built) is None)


def _in_yaml(value: Any) -> Any:
    if type(value) in (list, tuple):
        return [_in_yaml(item) for item in value]
    value = value.item() if getattr(value, "shape", None) == () else value
    _require(value is None or type(value) in (bool, int, float, str))
    _require(not isinstance(value, float) or math.isfinite(value))
    return value


def _tune(
    grid: SearchSpace, steps: list[_Step], labels: list[str], problem: Problem
) -> dict[str, Any]:
    tune = {}
    for key in sorted(grid):
        path, mark, parameter = key.rpartition("__")
        owners = [n for n, step in enumerate(steps) if step.prefix == path + mark]
        _require(owners and parameter in steps[owners[0]].estimator.get_params(deep=False))
        step, values = steps[owners[0]], grid[key]
        stated = _parameters(step, problem)
        for value in examples(values):
            own = {parameter: value}
            _require_same(step, stated | {parameter: _in_yaml(value)}, own, problem)
        listed = _in_yaml(values) if isinstance(values, list) else values
        tune[f"{labels[owners[0]]}.{parameter}"] = listed
    # The order of the keys decides the draws of a random search, and breaks ties.
    _require(list(tune) == sorted(tune, key=lambda key: key.replace(".", "__")))
    return tune
