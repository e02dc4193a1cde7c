"""These checks ask whether a model's training seeds serve, and whether it needs some.

If a random learner is fitted only once, the test takes a lucky seed for a better method.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping

from planner.catalogue.randomness import is_random
from planner.checks.context import DataContext
from planner.checks.rules.flow import variants
from planner.core.findings import Finding, blocking, error, warning
from planner.core.folds import Folds
from planner.core.words import counted
from planner.experiment.hypothesis import Hypothesis
from planner.learners.learner import Learner
from planner.stats.methods import METHODS

MOST_SEEDS = 100

SEEDS = [1, 2, 3, 4, 5]

_RANDOM_IN_CODE = re.compile(
    rb"^\s*(?:import|from)\s+(torch|tensorflow|keras|jax|skorch|catboost|imblearn)\b"
    rb"|\b((?:RandomForest|ExtraTrees|Bagging|MLP|SGD)(?:Classifier|Regressor))\(",
    re.MULTILINE,
)
_LUCK = "On a single split, a lucky or unlucky seed would pass for a difference between methods."


def of_seeds(hypothesis: Hypothesis) -> Iterator[Finding]:
    seeded = [m for m in hypothesis.learners if m.is_stated and m.model.seeds is not None]
    for learner in seeded:
        yield from _of_a_model(learner, f"{learner.field}.seeds")
    method = METHODS.get(name := hypothesis.test.method or "")
    if seeded and method and method.on_rows and method.independent:
        message = f"{name} compares two fitted models, but {seeded[0].name} has several seeds."
        fix = "Use bootstrap, which resamples the seeds too."
        yield error("plan.conflict", "test.method", message, fix)


def _of_a_model(learner: Learner, field: str) -> Iterator[Finding]:
    if learner.model.column:
        message = "A column is not fitted, so it takes no seeds."
        fix = "Remove them. For several runs from elsewhere, use external: true."
        yield error("plan.conflict", field, message, fix)
    if not 2 <= (count := len(learner.seeds)) <= MOST_SEEDS:
        message = f"{field} lists {counted(count, 'seed')}, and takes 2 to {MOST_SEEDS}."
        fix = "List the seeds themselves, such as [1, 2, 3, 4, 5], or remove the key."
        yield error("plan.invalid_value", field, message, fix)
    elif count == 2 and not learner.is_secondary:
        message = (
            f"{field} lists two seeds, which say little about their spread. The interval widens "
            "by about six times the gap between their scores, so the result is often inconclusive."
        )
        yield warning("seeds.two", field, message, "List five, such as [1, 2, 3, 4, 5].")
    for seed in (seed for seed, times in Counter(learner.seeds).items() if times > 1):
        yield error("plan.conflict", field, f"{field} lists {seed} twice.", "Keep one.")
    if _sets_random_state(learner.model.model_dump()):
        message = f"{learner.field} sets random_state, which would hold under each of its seeds."
        yield error("plan.conflict", field, message, "Remove random_state, which seeds sets.")


def _sets_random_state(part: object) -> bool:
    """It may be set in a step, a step that another wraps, a tuned key or a model family."""
    if isinstance(part, dict):
        return any(
            (str(key).endswith(("random_state", "random_seed")) and value is not None)
            or _sets_random_state(value)
            for key, value in part.items()
        )
    return isinstance(part, list | tuple) and any(map(_sets_random_state, part))


def random_steps(context: DataContext) -> Iterator[Finding]:
    hypothesis = context.hypothesis
    for learner in _fitted_once(hypothesis, context.folds):
        if step := _random_step(context, learner):
            yield _needs_seeds(learner, f'"{step}" is random')
        elif learner.model.external:
            message = f"{learner.name} is trained once. {_LUCK}"
            fix = f"If its training is random, add seeds: {SEEDS} under {learner.field}."
            yield warning("design.one_outside_seed", learner.field, message, fix)


def random_code(
    hypothesis: Hypothesis, folds: Folds, files: Mapping[str, bytes]
) -> Iterator[Finding]:
    """The code is read and never run, so only well-known random learners are found."""
    for learner in _fitted_once(hypothesis, folds):
        entries = [part.model.code.rpartition(":")[0] for part in learner.parts if part.model.code]
        found = (_RANDOM_IN_CODE.search(files.get(entry, b"")) for entry in entries)
        if match := next(filter(None, found), None):
            yield _needs_seeds(learner, f"its code uses {(match[1] or match[2]).decode()}")


def _fitted_once(hypothesis: Hypothesis, folds: Folds) -> list[Learner]:
    if len(folds.outer) > 1 or not hypothesis.resampling.trains:
        return []
    return [learner for learner in (hypothesis.candidate, hypothesis.strong) if not learner.seeds]


def _random_step(context: DataContext, learner: Learner) -> str | None:
    rows, problem = len(context.folds.outer[0].split.train), context.hypothesis.problem()
    for part in learner.parts:
        for position, step in enumerate(part.steps):
            each = variants(part.model, position, problem)
            if any(is_random(step.name, variant.parameters, rows) for variant in each):
                return step.label
    return None


def _needs_seeds(learner: Learner, cause: str) -> Finding:
    message = f"{learner.name} is trained with one seed, and {cause}. {_LUCK}"
    fix = (
        f"Add seeds: {SEEDS} under {learner.field}, and remove any random_state and test.method, "
        "so that the test allows for the seeds."
    )
    return blocking("design.one_seed", learner.field, message, fix)
