"""These checks find parameters that are valid one by one, but are idle or fail together.

An idle parameter has no effect, although every report would describe it as part of the model.

To find those that fail, each setting of a predictor is fitted to a small made-up table. One that
fails there is fitted to some real rows with shuffled targets, which reveal no score, and counts
only if it fails alike. The run catches what is left, such as failures of a student's own code.
"""

import contextlib
import io
import re
import warnings
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from planner.catalogue.idle import NO_SHAPE, Rule, broken_rule
from planner.catalogue.recipe import operations
from planner.catalogue.settings import Setting, examples
from planner.catalogue.steps import Problem, beyond_defaults, defaults, inner_step, make_estimator
from planner.catalogue.table import FROZEN, STEPS
from planner.checks.context import DataContext, PlanContext
from planner.checks.cost import MOST_FITS
from planner.core.deviations import assignments, spell
from planner.core.findings import Finding, blocking, error
from planner.experiment.hypothesis import Hypothesis
from planner.learners.learner import Learner

_MOST_TRIALS, _MOST_REAL_TRIALS = 40, 2
_MADE_UP_ROWS, _REAL_ROWS = 60, 500
_MOST_CLASSES = 100
_ROUNDS = ("iterations", "num_boost_round", "num_trees", "n_estimators", "max_iter")
_CLOCK_AND_PLACE = re.compile(
    r"\[\d\d:\d\d:\d\d\]|\S+\.(?:cc|cpp|h):\d+:?|Stack trace:.*", re.DOTALL
)


def idle_settings(context: PlanContext) -> Iterator[Finding]:
    classes = context.dataset.classes if isinstance(context, DataContext) else ()
    return of_models(context.hypothesis, classes)


def of_models(hypothesis: Hypothesis, classes: tuple[str, ...]) -> Iterator[Finding]:
    """A parameter that works under any one setting of the search is not idle."""
    problem = hypothesis.problem(classes)
    for learner in hypothesis.stated:
        for position, step in enumerate(learner.steps):
            tuned = {
                key.partition(".")[2]: examples(values)
                for key, values in learner.model.tune.items()
                if key.partition(".")[0] == step.label
            }
            for key, fault, fix in _of_step(step.name, step.parameters, tuned, problem):
                field = f"steps.{position}.{step.name}.{key}"
                if key in tuned:
                    field = f"tune.{step.label}.{key}"
                    fault += " The search would try the same model under each of its values."
                message = f"In {learner.name}, {fault}"
                yield blocking("model.idle_setting", f"{learner.field}.{field}", message, fix)


def _of_step(
    name: str, fixed: Mapping[str, Any], tuned: Mapping[str, list[Any]], problem: Problem
) -> Iterator[tuple[str, str, str]]:
    """This yields each idle parameter with its fault and its fix."""
    stated = {key: [value] for key, value in fixed.items()} | dict(tuned)
    if not stated:
        return  # This spares loading the step's library.
    values = {key: [value] for key, value in defaults(STEPS[name], problem).items()} | stated
    for key, own in stated.items():
        if not any(beyond_defaults(name, {key: value}, problem) for value in own):
            continue
        if rule := broken_rule(name, key, values, problem):
            yield key, *_worded(name, key, rule)
        elif key in NO_SHAPE and len(own) > 1:
            yield key, f"{name}.{key} has no effect on predictions.", "Take it out of tune."
        elif key == "estimator":
            for inner in filter(None, own):
                for _, fault, fix in _of_step(*inner_step(inner), {}, problem):
                    yield key, fault, fix


def _worded(name: str, key: str, rule: Rule) -> tuple[str, str]:
    if not rule.switches:
        return f"{name}.{key} has no effect, since {rule.reason}.", f"Remove {key}."
    switch = rule.switches[0]
    if switch.example is None:
        return f"{name}.{key} has no effect beside {switch.key}.", "Keep one of the two."
    return (
        f"{name}.{key} has no effect with the present {switch.key}.",
        f"Give {name} the parameter {switch.key}: {spell(switch.example)}, or remove {key}.",
    )


def rejected_settings(context: DataContext) -> Iterator[Finding]:
    hypothesis = context.hypothesis
    if not hypothesis.rules.needs_every_setting or len(context.dataset.classes) > _MOST_CLASSES:
        return
    with threadpool_limits(1):
        for learner in hypothesis.stated:
            # An encoder would have to be loaded, and a vast grid is refused by its size.
            triable = learner.steps and not any(step.name in FROZEN for step in learner.steps)
            if triable and learner.budget <= MOST_FITS:
                yield from _of_learner(context, learner)


def _of_learner(context: DataContext, learner: Learner) -> Iterator[Finding]:
    problem, predictor = context.hypothesis.problem(context.dataset.classes), learner.steps[-1]
    real_trials = 0
    for setting in _distinct_settings(context, learner):
        given = operations([predictor], setting, problem)[0].parameters
        if not given:
            continue
        brief = _with_few_rounds(predictor.name, given, problem)
        fault = _fault(partial(_fit_made_up, predictor.name, brief, problem))
        if not fault or real_trials == _MOST_REAL_TRIALS:
            continue
        real_trials += 1
        shortened = setting | {f"{predictor.label}.{key}": brief[key] for key in brief}
        if fault == _fault(partial(_fit_real, context, learner, shortened)):
            under = f" with {assignments(setting)}" if setting else ""
            message = f"{learner.name} cannot be fitted{under}. {fault}"
            fix = f"Change the parameters of {predictor.label} so that they go together."
            field = f"{learner.field}.steps.{len(learner.steps) - 1}"
            if setting:
                fix += " To try settings that need different solvers, list each under choose_from."
                field = f"{learner.field}.tune"
            yield error("model.failing_setting", field, message, fix)
            return


def _distinct_settings(context: DataContext, learner: Learner) -> Iterator[Setting]:
    """One setting stands for each combination of options, as sizes and strengths seldom clash."""
    seen: set[str] = set()
    own = f"{learner.steps[-1].label}."
    for setting in learner.settings(context.hypothesis.seed):
        options = repr([_option(value) for key, value in setting.items() if key.startswith(own)])
        if options not in seen and len(seen) < _MOST_TRIALS:
            seen.add(options)
            yield setting


def _option(value: Any) -> Any:
    """The numbers 0 and 1 often switch something, as `l1_ratio` does. Others go by their side."""
    if type(value) in (int, float) and value not in (0, 1):
        return "small" if value < 1 else "large"
    return value


def _with_few_rounds(name: str, given: dict[str, Any], problem: Problem) -> dict[str, Any]:
    brief = dict(given)
    known = defaults(STEPS[name], problem)
    # CatBoost has several names for its rounds, and takes only one at a time.
    rounds = [key for key in _ROUNDS if key in given] or [key for key in _ROUNDS if key in known][
        :1
    ]
    brief |= dict.fromkeys(rounds, 2)
    if given.get("estimator") is not None:
        inner, parameters = inner_step(given["estimator"])
        brief["estimator"] = {inner: _with_few_rounds(inner, parameters, problem)}
    return brief


def _fit_made_up(name: str, parameters: dict[str, Any], problem: Problem) -> None:
    classes, random = len(problem.classes), np.random.RandomState(0)
    rows = max(_MADE_UP_ROWS, 10 * classes)
    target = np.arange(rows) % classes if classes else random.uniform(0.1, 1, rows)
    make_estimator(name, parameters, problem).fit(random.uniform(0.1, 1, (rows, 4)), target)


def _fit_real(context: DataContext, learner: Learner, setting: Setting) -> None:
    dataset, random = context.dataset, np.random.RandomState(0)
    rows = random.permutation(context.sample)[:_REAL_ROWS]
    target = dataset.target[random.permutation(rows)]
    if dataset.kind.has_classes:
        target = np.arange(len(rows)) % len(dataset.classes)
    learner.fit(
        setting, context.hypothesis.inputs(dataset), dataset.table_for_models.iloc[rows], target
    )


def _fault(fit: Callable[[], None]) -> str:
    """The result is the library's error message, and is empty where the fit works."""
    with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
        try:
            fit()
        except Exception as fault:  # Each library has errors of its own.
            said = " ".join(_CLOCK_AND_PLACE.sub("", str(fault)).split())[:300]
            return said.rstrip(".") + "." if said else f"It raised {type(fault).__name__}."
    return ""
