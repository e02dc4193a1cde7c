"""These checks say how many fits the plan asks for, and how long they may take.

The time comes from small fits on shuffled targets, which reveal no score.
"""

import contextlib
import io
import math
import time
import warnings
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from planner.catalogue.settings import Setting
from planner.catalogue.table import FROZEN, STEPS
from planner.checks.context import DataContext, PlanContext
from planner.core.findings import Finding, error, note, warning
from planner.core.folds import Folds
from planner.core.words import counted, quoted_list
from planner.experiment.hypothesis import Hypothesis
from planner.learners.learner import Learner

MOST_FITS = 1_000_000

_FIRST_ROWS = 100
_MOST_ROWS = 6_400
_LONG_ENOUGH = 0.08
"""A fit that takes this many seconds is not tried on more rows."""
_ALL_MODELS = 4.0
_ROUNDS = 10
_MOST_ITERATIONS = 200
_MOST_WIDTH = 20_000
_GROWTH = {"svm": 2.0, "gaussian_process": 3.0}
_IN_ROUNDS = {"hist_gradient_boosting": "max_iter", "mlp": "max_iter"}
_WIDENING = ("n_components", "n_knots", "n_bins", "cv", "n_restarts_optimizer")


def fits(context: PlanContext) -> Iterator[Finding]:
    if not context.hypothesis.resampling.trains:
        return
    hypothesis = context.hypothesis
    outer = hypothesis.resampling.fold_count * hypothesis.resampling.repeat_count
    in_halves = 2 * hypothesis.pairs * hypothesis.resampling.fold_count
    total = (outer + in_halves) * fits_in_a_fold(hypothesis)
    if isinstance(context, DataContext):
        outer, in_halves = len(context.folds.outer), len(context.folds.halves)
        total = fits_on(hypothesis, context.folds)
    if refusal := past_the_limit(hypothesis, outer + in_halves):
        yield refusal
        return
    message = f"The plan asks for {counted(total, 'fit')} over {counted(outer, 'test part')}."
    if in_halves:
        message = (
            f"The plan asks for {counted(total, 'fit')} over {counted(outer, 'test part')}, and "
            f"over {in_halves:,} more within halves of the rows, which the test needs."
        )
    yield note("cost.fits", "splits", message)
    if in_halves and any(learner.model.external for learner in hypothesis.learners):
        message = (
            f"The model that is trained elsewhere must be trained {outer + in_halves:,} times, "
            f"since half_samples adds {in_halves:,} folds within halves of the rows."
        )
        fix = "If that is too many, use a holdout, or test.method: corrected_t_strict."
        yield warning("cost.trained_elsewhere", "test.method", message, fix)


def fits_on(hypothesis: Hypothesis, folds: Folds) -> int:
    depths = Counter(len(fold.inner) for fold in folds.fitted)
    return sum(count * fits_in_a_fold(hypothesis, inner) for inner, count in depths.items())


def past_the_limit(hypothesis: Hypothesis, outer: int) -> Finding | None:
    inner = inner_fits(hypothesis)
    if (total := outer * fits_in_a_fold(hypothesis)) <= MOST_FITS:
        return None
    largest = max(hypothesis.learners, key=lambda learner: inner.get(learner.key, 0))
    # Python refuses to print an integer of thousands of digits.
    size = f"{total:,}" if total < 10**18 else "over a billion billion"
    message = f"The plan asks for {size} fits, and the limit is {MOST_FITS:,}."
    fix = "Shrink the grids, draw from them with search: {budget: 50}, or use fewer folds."
    field = f"{largest.field}.tune" if largest.model.tune else "splits"
    return error("cost.too_many_fits", field, message, fix)


def fits_in_a_fold(hypothesis: Hypothesis, inner_folds: int | None = None) -> int:
    searches = inner_fits(hypothesis, inner_folds).items()
    return sum((1 + count) * (len(hypothesis.learner(key).seeds) or 1) for key, count in searches)


def inner_fits(hypothesis: Hypothesis, inner_folds: int | None = None) -> dict[str, int]:
    """The result gives, for each model that is fitted here, its search's fits in one outer fold."""
    tunes = hypothesis.selection.tunes_threshold
    inner = hypothesis.inner_folds if inner_folds is None else inner_folds
    fits = {}
    for learner in hypothesis.learners:
        if learner.fitted_here:
            searches = learner.budget > 1 or (tunes and learner.takes_threshold)
            fits[learner.key] = learner.budget * inner if searches else 0
    return fits


def duration(context: DataContext) -> Iterator[Finding]:
    searches = inner_fits(context.hypothesis)
    # The ordinary folds and those within halves each have two sizes: outer and inner.
    kinds = [folds for folds in (context.folds.outer, context.folds.halves) if folds]
    sizes: list[float] = []
    for folds in kinds:
        middle = folds[len(folds) // 2]
        rows = len(middle.split.train)
        sizes += [rows, float(np.mean([len(split.train) for split in middle.inner] or [rows]))]
    seconds, untimed, deadline = 0.0, [], time.perf_counter() + _ALL_MODELS
    with threadpool_limits(1):
        for learner in context.hypothesis.learners:
            if learner.role == "trivial" or learner.key not in searches:
                continue
            on_time = time.perf_counter() < deadline
            if on_time and (each := _seconds(context, learner, tuple(sizes))):
                for folds, outer, inner in zip(kinds, each[::2], each[1::2], strict=True):
                    fits = len(folds) * (len(learner.seeds) or 1)
                    seconds += fits * (outer + searches[learner.key] * inner)
            else:
                untimed.append(learner.name)
    parts = []
    if seconds:
        parts.append(
            f"Fitting takes roughly {_spoken(seconds)} on one core, going by small trial fits. "
            "More cores and work shared between settings shorten that."
        )
    if untimed:
        parts.append(f"There is no time estimate for {quoted_list(untimed)}.")
    if parts:
        yield note("cost.time", "splits", " ".join(parts))


def _seconds(
    context: DataContext, learner: Learner, sizes: tuple[float, ...]
) -> list[float] | None:
    """This estimates the seconds for one fit with its predictions, at each training size."""
    if not learner.steps or any(STEPS[step.name].booster for step in learner.steps):
        return None  # Their rounds go by many names, so a trial fit could not be kept short.
    if any(step.name in FROZEN for step in learner.steps):
        return None  # A trial would load a model, or run a student's code.
    if (trial := _trial_setting(context, learner)) is None:
        return None
    setting, cut = trial
    most, timings = min(_MOST_ROWS, len(context.rows)), []
    try:
        count = min(_FIRST_ROWS, most)
        timings.append((count, _fit(context, learner, setting, count)))
        if timings[0][1] < 10 * _LONG_ENOUGH:
            # The first fit also paid for imports.
            timings[0] = (count, _fit(context, learner, setting, count))
        while count < most and timings[-1][1] < _LONG_ENOUGH * (1 if len(timings) > 1 else 4):
            count = min(4 * count, most)
            timings.append((count, _fit(context, learner, setting, count)))
        scale = 1.0
        if cut:
            # Only what the rounds themselves take grows with their number.
            whole = timings[-1][1]
            rounds = max(whole - _fit(context, learner, setting | dict.fromkeys(cut, 1), count), 0)
            scale += max(rounds / whole, 0.1) * (max(cut.values()) - _ROUNDS) / (_ROUNDS - 1)
    except Exception:  # A sample may be too small for a step. The run reports real failures.
        return None
    power = max(_GROWTH.get(step.name, 1.0) for step in learner.steps)
    (few, quick), (many, slow) = timings[0], timings[-1]
    slope = slow / many**power
    if many > few:
        slope = max(slow - quick, 0.05 * slow) / (many**power - few**power)
    fixed = max(0.0, slow - slope * many**power)
    return [scale * (fixed + slope * size**power) for size in sizes]


def _trial_setting(context: DataContext, learner: Learner) -> tuple[Setting, dict[str, int]] | None:
    """The result is a middling setting cut down to few rounds, and the rounds that were cut.

    It is None where even a small fit could take long.
    """
    model, record = learner.model, learner.record(context.hypothesis.problem())
    setting = {k: v[len(v) // 2] for k, v in model.tune.items() if isinstance(v, list)}
    setting |= record.sampled[0] if record.sampled else {}
    cut, width = {}, len(learner.features(context.dataset.features))
    for step, described in zip(model.steps or (), record.steps, strict=True):
        given = {k: setting.get(f"{step.label}.{k}", v) for k, v in described.parameters.items()}
        if _is_heavy(step.name, given, width, bool(context.texts)):
            return None
        rounds = _IN_ROUNDS.get(step.name, "n_estimators")
        if isinstance(count := given.get(rounds), int) and count > _ROUNDS:
            setting[f"{step.label}.{rounds}"] = _ROUNDS
            cut[f"{step.label}.{rounds}"] = count
        elif isinstance(count := given.get("max_iter"), int) and count > _MOST_ITERATIONS:
            setting[f"{step.label}.max_iter"] = _MOST_ITERATIONS
    return setting, cut


def _is_heavy(name: str, given: dict[str, Any], width: int, text: bool) -> bool:
    if name == "polynomial":
        degree = min(int(np.max(given["degree"])), 50)
        return text or math.comb(width + degree, degree) > _MOST_WIDTH
    if name == "mlp":
        layers = np.atleast_1d(given["hidden_layer_sizes"]).tolist()
        return bool(sum(layers) > 2_000)
    if name == "rfe" and (text or width > 50):
        return True
    inside = given.get("estimator")
    # The rounds of a wrapped model cannot be cut down from outside.
    if isinstance(inside, dict) and any(_largest(each) > 500 for each in inside.values()):
        return True
    return _largest({key: given.get(key) for key in _WIDENING}) > 2_000


def _largest(parameters: Any) -> int:
    values = parameters.values() if isinstance(parameters, dict) else ()
    return max((value for value in values if isinstance(value, int)), default=0)


def _fit(context: DataContext, learner: Learner, setting: Setting, count: int) -> float:
    dataset, random = context.dataset, np.random.RandomState(0)
    rows = context.sample[random.permutation(len(context.sample))[:count]]
    table = dataset.table_for_models.iloc[rows]
    target = dataset.target[random.permutation(rows)]
    if dataset.kind.has_classes:
        # Enough of each class for a sampler or an inner split.
        floor = np.tile(np.arange(len(dataset.classes)), 8)[: len(rows) // 2]
        target[: len(floor)] = floor
    inputs = context.hypothesis.inputs(dataset)
    with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
        start = time.process_time()
        learner.fit(setting, inputs, table, target).predict(table.iloc[: len(rows) // 4 + 1])
        return max(time.process_time() - start, 1e-3) * count / len(rows)


def _spoken(seconds: float) -> str:
    for unit, size in (("days", 86_400), ("hours", 3_600), ("minutes", 60), ("seconds", 1)):
        if seconds >= 2 * size:
            return f"{float(f'{seconds / size:.1g}'):,.0f} {unit}"
    return "a second"
