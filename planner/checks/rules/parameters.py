"""These rules ask whether a step is in the catalogue, and would accept its parameters."""

import json
import re
from collections.abc import Iterator
from importlib.util import find_spec
from typing import Any

from pydantic import ValidationError

from planner.catalogue.settings import examples
from planner.catalogue.steps import (
    BY_CLASS,
    LISTED_BY_CLASS,
    PRIORS,
    Problem,
    argument,
    beyond_defaults,
    by_class_code,
    constraints,
    defaults,
    inner_step,
)
from planner.catalogue.table import SCORE_FUNCTIONS, STEPS
from planner.core.deviations import spell
from planner.core.errors import MissingExtraError
from planner.core.findings import Finding, error, suggest
from planner.core.spelling import STEP_ROUTES
from planner.core.target import Use
from planner.learners.learner import Learner
from planner.learners.steps import NamedEncoder, named_encoders
from planner.plan.model_schema import Step
from planner.plan.rules import code_reference, relative

_REFUSED = {
    "input": "a plan never reads files but its data",
    "dtype": "a plan cannot name a type",
    "decision_function_shape": "each class needs one score",
    "prefit": "every step is fitted inside each training part",
}
_OF_CLASSES = (*BY_CLASS, *LISTED_BY_CLASS)
_PER_COLUMN_OR_CLASS = re.compile(
    r"constraints|weights|penalties|features?_q|ctr|metric|ignored|loss"
)
_PYTHON_WORDS = {"none": "null", "true": "true", "yes": "true", "false": "false", "no": "false"}

_DEVICE = re.compile(r"(cpu|cuda|mps|xpu)(:\d+)?")


def step_findings(step: Step, field: str, problem: Problem) -> list[Finding]:
    entry = STEPS.get(step.name)
    if entry and (entry.supervised or entry.kind == "sampler"):
        use: Use = "sampler" if entry.kind == "sampler" else "supervised_step"
        if use in problem.kind.refusals:
            reason, fix = problem.kind.refusals[use]
            return [error("model.wrong_task", field, f'"{step.name}" {reason}', fix)]
    return list(name_findings(step.name, field, problem)) or [
        finding
        for key, value in step.parameters.items()
        for finding in value_findings(step.name, key, value, f"{field}.{step.name}.{key}", problem)
    ]


def name_findings(name: str, field: str, problem: Problem) -> Iterator[Finding]:
    fitting = {key: entry for key, entry in STEPS.items() if entry.path(problem.task)}
    if name not in STEPS:
        by_class = {str(e.path(problem.task)).split(".")[-1].lower(): k for k, e in fitting.items()}
        meant = by_class.get(name.replace("_", ""), name)
        fix = suggest(meant, fitting, most=len(fitting), routes=STEP_ROUTES)
        yield error("name.step", field, f'There is no step "{name}".', fix)
    elif name not in fitting:
        alike = [key for key, entry in fitting.items() if entry.kind == STEPS[name].kind]
        fix = f"Choose from: {', '.join(alike)}." if alike else "Remove it."
        if STEPS[name].survival:
            fix = f"For the time to an event, set data.task: survival and data.event. {fix}"
        yield error("model.wrong_task", field, f'"{name}" is no step for {problem.task}.', fix)
    else:
        try:
            STEPS[name].load(problem.task)
        except MissingExtraError as missing:
            yield error("model.missing_extra", field, missing.problem, missing.fix)


def value_findings(
    name: str, key: str, value: Any, field: str, problem: Problem
) -> Iterator[Finding]:
    known, booster = defaults(STEPS[name], problem), STEPS[name].booster
    if booster:
        known = dict.fromkeys(booster.further) | known
    refused = booster.why_refused(key) if booster else ""
    if refused and beyond_defaults(name, {key: value}, problem):
        message = f"{name}.{key} cannot be {_typed(value)}: {refused}."
        yield error("model.refused_parameter", field, message, "Remove it.")
    elif key not in known:
        fix = suggest(key, known, most=len(known)) or "It takes none."
        yield error("name.parameter", field, f'"{name}" has no parameter "{key}".', fix)
    elif not beyond_defaults(name, {key: value}, problem):
        return
    elif key in _REFUSED or value in ("precomputed", "prefit"):
        reason = _REFUSED.get(key, "steps are fitted on the features of each training part")
        message = f"{name}.{key} cannot be {_typed(value)}: {reason}."
        yield error("model.refused_parameter", field, message, "Remove it.")
    elif key == "estimator":
        yield from _inner_estimator(value, field, problem)
    elif key in _OF_CLASSES and (unknown := _unknown_class(value, problem)) is not None:
        message = f'{name}.{key} names "{unknown}", which is no class of the target.'
        yield error("name.label", field, message, suggest(unknown, problem.classes))
    elif expected := _unmet(name, key, value, problem):
        message = f"{name}.{key} is {_typed(value)}, but it must be {expected}."
        yield error("model.invalid_value", field, message, _hint(value, known[key]))


def _inner_estimator(value: Any, field: str, problem: Problem) -> Iterator[Finding]:
    try:
        inner = Step.model_validate(value)
    except ValidationError:
        inner = None
    if inner is None or (inner.name in STEPS and STEPS[inner.name].kind != "predictor"):
        message = f"estimator is {_typed(value)}, but it must be a predictor of the catalogue."
        fix = "For example: estimator: {decision_tree: {max_depth: 2}}"
        yield error("model.invalid_value", field, message, fix)
    elif inner.columns or inner.alias:
        message = "An estimator inside another step takes neither columns nor as."
        yield error("model.invalid_value", field, message, "Give them to the outer step.")
    else:
        yield from step_findings(inner, field, problem)


def _unknown_class(value: Any, problem: Problem) -> str | None:
    if isinstance(value, dict) and problem.classes:
        try:
            by_class_code(value, problem.classes)
        except LookupError as unknown:
            return str(unknown.args[0])
    return None


def _unmet(name: str, key: str, value: Any, problem: Problem) -> str:
    """The result says what the value must be, and is empty where the value is valid."""
    from sklearn.utils._param_validation import make_constraint

    if key == "score_func":
        names = SCORE_FUNCTIONS[problem.task]
        return "" if value in names else f"one of {', '.join(names)}"
    entry = STEPS[name]
    if entry.booster and isinstance(value, list) and not _PER_COLUMN_OR_CLASS.search(key):
        return "one value"
    if key in PRIORS and isinstance(value, dict) and (unmet := _unmet_priors(value, problem)):
        return unmet
    given = argument(entry, key, value, problem)
    rules = [make_constraint(rule) for rule in constraints(entry, problem.task).get(key, ())]
    if rules and not any(rule.is_satisfied_by(given) for rule in rules):
        return " or ".join(_in_yaml_terms(rule) for rule in rules if _can_be_typed(rule)) or "unset"
    return _unmet_within(key, value)


def _unmet_priors(priors: dict[Any, Any], problem: Problem) -> str:
    shares = list(priors.values())
    whole = not problem.classes or len(shares) == len(problem.classes)
    if (
        whole
        and all(type(share) in (int, float) for share in shares)
        and abs(sum(shares) - 1) < 1e-6
    ):
        return ""
    return "a share for every class, and they must add up to 1"


def _unmet_within(key: str, value: Any) -> str:
    """scikit-learn's constraints look at the type of these values and not inside them."""
    if key in _OF_CLASSES and isinstance(value, dict):
        numbers = all(type(item) in (int, float) and item >= 0 for item in value.values())
        return "" if numbers else "a number of 0 or more for each class"
    if key in ("ngram_range", "feature_range", "quantile_range"):
        types = (int,) if key == "ngram_range" else (int, float)
        pair = len(value) == 2 and all(type(end) in types for end in value)
        ascending = pair and value[0] <= value[1] and (key != "ngram_range" or value[0] >= 1)
        return "" if ascending else "a lowest and a highest value, such as [1, 2]"
    if key == "hidden_layer_sizes" and isinstance(value, list | dict):
        whole = isinstance(value, list) and all(type(size) is int and size > 0 for size in value)
        return "" if whole else "a list of layer widths, such as [64, 32]"
    if key == "token_pattern" and isinstance(value, str):
        try:
            return "" if re.compile(value).groups <= 1 else "a pattern with at most one group"
        except re.error as fault:
            return f"a regular expression ({fault})"
    return ""


def _can_be_typed(rule: Any) -> bool:
    needs_python = re.search(r"callable|implementing|instance of '\w+\.", str(rule))
    return not rule.hidden and (not needs_python or "'int'" in str(rule) or "bool" in str(rule))


def _in_yaml_terms(rule: Any) -> str:
    if options := getattr(rule, "options", None):
        # A set prints in another order in every process.
        return f"one of {', '.join(sorted(map(str, options)))}"
    words = {
        "None": "null",
        "an instance of 'tuple'": "a list",
        "an instance of 'list'": "a list",
        "an array-like": "a list",
        "an instance of 'dict'": "a mapping",
        "an instance of 'str'": "text",
    }
    text = str(rule)
    return "true or false" if text.startswith("an instance of 'bool'") else words.get(text, text)


def _typed(value: Any) -> str:
    return "null" if value is None else f'"{value}"' if isinstance(value, str) else spell(value)


def _hint(value: Any, default: Any) -> str:
    if isinstance(value, str) and value.lower() in _PYTHON_WORDS:
        return f"In YAML, {value} is text. Write {_PYTHON_WORDS[value.lower()]}."
    if isinstance(value, str) and value.startswith("("):
        return "Write a list in square brackets, such as [1, 2]."
    if isinstance(value, list) and not isinstance(default, list):
        return "To try several values, list them under tune."
    return f"Correct it, or leave it out for the default, {_typed(default)}."


def class_lists(learner: Learner) -> Iterator[tuple[str, str, list[Any]]]:
    """This yields the field, parameter and value of each list that has an entry for each class.

    Such a list does not say which entry is whose. The steps must be valid.
    """
    for position, step in enumerate(learner.steps):
        for key, value in step.parameters.items():
            field = f"{learner.field}.steps.{position}.{step.name}.{key}"
            yield from ((field, *found) for found in _lists(key, value))
    for key, values in learner.model.tune.items() if learner.steps else ():
        for value in examples(values):
            field = f"{learner.field}.tune.{key}"
            yield from ((field, *found) for found in _lists(key.partition(".")[2], value))


def of_class_lists(learner: Learner, classes: tuple[str, ...]) -> Iterator[Finding]:
    said = set()
    for field, key, given in class_lists(learner):
        if field in said:
            continue
        said.add(field)
        message = f"{key} is a list, which does not say which entry is for which class."
        fix = "Write a mapping from each label to its number."
        if key == "sampling_strategy":
            fix = "Write majority, not minority or all."
        elif len(given) == len(classes):
            pairs = zip(sorted(classes), given, strict=True)
            example = json.dumps(dict(pairs), ensure_ascii=False)
            fix = f"Name the labels, and check which is which: {key}: {example}"
        yield error("model.class_order", field, message, fix)


def _lists(key: str, value: Any) -> Iterator[tuple[str, list[Any]]]:
    if key == "estimator" and value is not None:
        for inner_key, inner_value in inner_step(value)[1].items():
            yield from _lists(inner_key, inner_value)
    elif isinstance(value, list):
        all_alike = len(set(map(repr, value))) == 1
        if key in BY_CLASS or (key in LISTED_BY_CLASS and not all_alike):
            yield key, value


def of_encoders(learner: Learner) -> Iterator[Finding]:
    if learner.is_stated:
        yield from dict.fromkeys(f for each in named_encoders(learner) for f in _of_encoder(each))
        yield from _of_encoder_options(learner)


def _of_encoder(encoder: NamedEncoder) -> Iterator[Finding]:
    field = encoder.field
    if bool(encoder.model) == bool(encoder.code):
        has = "both model and code" if encoder.model else "neither model nor code"
        fix = "Give one, as in embed: {model: sentence-transformers/all-MiniLM-L6-v2}."
        yield error("plan.conflict", field, f"embed has {has}.", fix)
    elif encoder.code:
        yield from code_reference(f"{field}.code", encoder.code, "encoder.py:encode")
    elif encoder.model:
        yield from relative(f"{field}.model", encoder.model)
        if not find_spec("sentence_transformers"):
            missing = MissingExtraError(f"The encoder {encoder.model}", "pretrained")
            yield error("model.missing_extra", f"{field}.model", missing.problem, missing.fix)


def _of_encoder_options(learner: Learner) -> Iterator[Finding]:
    for position, step in enumerate(learner.steps):
        given = step.parameters if step.name == "embed" else {}
        field = f"{learner.field}.steps.{position}.embed"
        for key in ("revision", "device") if given.get("code") else ():
            if given.get(key):
                message = f"embed.{key} is for a model, and has no effect on your own code."
                yield error("plan.conflict", f"{field}.{key}", message, "Remove it.")
        if isinstance(device := given.get("device"), str) and not _DEVICE.fullmatch(device):
            fix = "Write cpu, cuda, cuda:1 for a second card, or mps on a Mac."
            yield error("model.invalid_value", f"{field}.device", f'"{device}" is no device.', fix)
