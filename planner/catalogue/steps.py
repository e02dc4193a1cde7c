"""From a step's name and its parameters as typed to an unfitted estimator."""

import copy
import functools
import inspect
import math
import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from planner.catalogue.retired import in_present_terms, retired
from planner.catalogue.table import DUMMY, STEPS, StepEntry
from planner.core.canonical import as_label, sorted_keys
from planner.core.descriptions import StepRecord, TaskType
from planner.core.target import Target
from planner.targets import TRIVIAL, target_of

BY_CLASS = ("class_weight", "sampling_strategy")
"""These are parameters that may map classes to numbers."""
PRIORS = ("priors", "class_prior")
LISTED_BY_CLASS = (*PRIORS, "class_weights")
"""The library wants a number for each class in turn. A plan maps labels to them, as above."""


@dataclass(frozen=True)
class Problem:
    """This is all that a step needs to know of the study."""

    task: TaskType
    seed: int
    classes: tuple[str, ...] = ()
    """A predictor meets these classes."""
    target: Target | None = None

    @property
    def kind(self) -> Target:
        """Where no target is given, it is the plain one that the predictor meets."""
        return self.target or target_of(self.task, self.classes)


@functools.cache
def _signature_defaults(estimator_class: Any) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for each in estimator_class.__mro__[:-1]:
        parameters = inspect.signature(each).parameters.values()
        named = {p.name: plain(p.default) for p in parameters if p.kind != p.VAR_KEYWORD}
        found = named | found
        # XGBoost's classes pass most of their parameters on to a base class.
        if 0 < len(named) == len(parameters) or "random_state" in found:
            break
    return dict(sorted(found.items()))


def plain(value: Any) -> Any:
    """This returns a default as a finite YAML value."""
    if isinstance(value, tuple):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else str(value)
    if value is None or isinstance(value, str | int):
        return value
    return getattr(value, "__name__", str(value))


def _our_defaults(entry: StepEntry, problem: Problem) -> dict[str, Any]:
    ours = dict(entry.defaults)
    if problem.task == "regression":
        ours |= entry.regression_defaults
    if "random_state" in _signature_defaults(entry.load(problem.task)):
        ours["random_state"] = problem.seed
    return ours


def defaults(entry: StepEntry, problem: Problem) -> dict[str, Any]:
    """This returns every parameter of a step, with the value that it has unless the plan
    sets it.
    """
    estimator = entry.load(problem.task)
    return _signature_defaults(estimator) | _retired(estimator) | _our_defaults(entry, problem)


def _retired(estimator_class: Any) -> dict[str, Any]:
    return retired(estimator_class.__name__, _signature_defaults(estimator_class))


def beyond_defaults(name: str, parameters: Mapping[str, Any], problem: Problem) -> dict[str, Any]:
    usual = defaults(STEPS[name], problem)
    # Compared as text, because 1 == 1.0 == True although they make different models.
    return {
        key: sorted_keys(value)
        for key, value in sorted(parameters.items())
        if key not in usual
        or not (repr(value) == repr(usual[key]) or (key == "random_state" and value is None))
    }


def step_record(
    label: str, entry: StepEntry, given: Mapping[str, Any], problem: Problem
) -> StepRecord:
    parameters = copy.deepcopy({**defaults(entry, problem), **given})
    return StepRecord(label, entry.load(problem.task).__name__, parameters)


def make_estimator(name: str, parameters: Mapping[str, Any], problem: Problem) -> Any:
    entry = STEPS[name]
    given = _our_defaults(entry, problem) | beyond_defaults(name, parameters, problem)
    given = in_present_terms(given, _retired(entry.load(problem.task)))
    return entry.load(problem.task)(
        **{key: argument(entry, key, value, problem) for key, value in given.items()}
    )


def trivial_entry(name: str) -> StepEntry:
    path = TRIVIAL[name].estimator
    return StepEntry("predictor", path, path, survival=path) if path else DUMMY


def make_trivial(name: str, problem: Problem) -> Any:
    entry = trivial_entry(name)
    given = _our_defaults(entry, problem) | dict(TRIVIAL[name].parameters)
    return wrapped(entry.load(problem.task)(**given), problem)


def wrapped(predictor: Any, problem: Problem) -> Any:
    """This returns the predictor inside whatever the kind of target needs around it."""
    path = problem.kind.wrapper
    return pkgutil.resolve_name(path)(predictor) if path else predictor


def argument(entry: StepEntry, key: str, value: Any, problem: Problem) -> Any:
    """This returns the object that scikit-learn wants for a value that YAML can hold."""
    if key == "estimator" and value is not None:
        return make_estimator(*inner_step(value), problem)
    if key == "score_func":
        return _score_function(value, problem.seed)
    if key in BY_CLASS and isinstance(value, dict) and problem.classes:
        return by_class_code(value, problem.classes)
    if key in LISTED_BY_CLASS and isinstance(value, dict):
        return _in_class_order(value, problem.classes)
    if isinstance(value, list) and tuple in constraints(entry, problem.task).get(key, ()):
        return tuple(value)
    return value


def inner_step(written: Any) -> tuple[str, dict[str, Any]]:
    """This returns the name and parameters of a step that is another's parameter."""
    from planner.plan.model_schema import Step  # a worker needs the schema for nothing else

    step = Step.model_validate(written)
    return step.name, step.parameters


def constraints(entry: StepEntry, task: TaskType) -> dict[str, list[Any]]:
    stated = getattr(entry.load(task), "_parameter_constraints", {})
    return {key: rules for key, rules in stated.items() if isinstance(rules, list)}


def by_class_code(mapping: Mapping[Any, Any], classes: tuple[str, ...]) -> dict[int, Any]:
    """Keys are the file's labels where all of them can be, and else class codes."""
    codes = {label: code for code, label in enumerate(classes)}
    if all(isinstance(key, bool) for key in mapping):
        codes = {label.lower(): code for label, code in codes.items()}
    numbered = {str(code): code for code in range(len(classes))}
    for known in (codes, numbered):
        if all(as_label(key) in known for key in mapping):
            return dict(sorted({known[as_label(key)]: mapping[key] for key in mapping}.items()))
    raise LookupError(next(as_label(key) for key in mapping if as_label(key) not in codes))


def _in_class_order(mapping: Mapping[Any, Any], classes: tuple[str, ...]) -> list[Any]:
    """A class that is not named weighs 1, as under `class_weight`."""
    if not classes:
        return list(mapping.values())  # Nothing is fitted before the classes are known.
    by_code = by_class_code(mapping, classes)
    return [by_code.get(code, 1) for code in range(len(classes))]


def _score_function(name: str, seed: int) -> Any:
    from sklearn import feature_selection

    function = getattr(feature_selection, name)
    return functools.partial(function, random_state=seed) if "mutual" in name else function
