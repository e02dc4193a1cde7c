"""This module compares the designs that suit the data by their cost, power and error rate."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from planner.checks.context import DataContext
from planner.checks.cost import fits_in_a_fold, fits_on, past_the_limit
from planner.checks.error_rates import (
    ENOUGH_GROUPS,
    ErrorRates,
    lowest_rate,
    measured,
    nearest_data,
)
from planner.checks.row_needs import too_small
from planner.core.designs import DesignComparison, DesignOption
from planner.core.errors import PlanError
from planner.core.folds import Folds
from planner.core.numbers import percent
from planner.data.reading.grid import as_yaml
from planner.experiment.hypothesis import Hypothesis
from planner.experiment.power import Sample, obstacle, outlook
from planner.plan.default_tests import FEWEST_GROUPS
from planner.plan.schema import FEWEST_PAIRS
from planner.resampling import SCHEMES
from planner.resampling.faults import capacity
from planner.resampling.folds import MOST_MEMBERSHIPS
from planner.resampling.pool import Pool
from planner.resampling.scheme import CommonKeys, Resampling
from planner.stats.power import FoldSizes

_AMPLE = 100
"""With so many rows or groups in each class, every option can be split, and none is tried."""


@dataclass(frozen=True)
class _Rated:
    option: DesignOption
    scheme: Resampling
    rates: ErrorRates | None
    parts: int


def compare_designs(key: str, context: DataContext) -> DesignComparison | None:
    """The result is None where the data dictates its parts, so that there is nothing to choose."""
    planned, data = context.hypothesis, "drifting time"
    if context.shuffled:
        data = nearest_data(planned.resampling, context.observations.groups, context.rows)
    if not (planned.resampling.draws_parts or planned.resampling.group or not context.shuffled):
        return None
    if planned.resampling.given_parts is not None or not context.folds.outer[0].split.train.size:
        return None
    rated = [_rate(context, planned, context.folds, data)]
    for other, folds in _alternatives(context) if context.shuffled else ():
        each = _rate(context, other, folds, data)
        if (each.option.splits, each.option.test) != (rated[0].option.splits, rated[0].option.test):
            rated.append(each)
    sound = [each for each in rated if _is_sound(each.rates)]
    best, reason = _best(planned, sound, rated[0])
    options = tuple(
        replace(each.option, planned=each is rated[0], advised=each is best) for each in rated
    )
    return DesignComparison(key, options, data, _advice(context, rated, best, reason, data))


def _best(hypothesis: Hypothesis, sound: list[_Rated], own: _Rated) -> tuple[_Rated | None, str]:
    """A plan that keeps its level is left alone, unless it is too weak and halves would help."""

    def detects(each: _Rated) -> float:
        return each.option.detectable_gain or math.inf

    kept = "It kept its level in simulation."
    if sound and any(learner.model.external for learner in hypothesis.learners):
        if own in sound:
            return own, kept
        best = min(sound, key=lambda each: each.parts)
        return best, "It kept its level, with little training elsewhere."
    by_halves = next((each for each in sound if each.option.test == "half_samples"), None)
    if own in sound:
        asked = hypothesis.criterion.min_gain or hypothesis.criterion.margin or 0
        if by_halves and detects(own) > max(asked, detects(by_halves)):
            return by_halves, "It kept its level too, and detects a smaller gain."
        return own, kept
    return by_halves or min(sound, key=detects, default=None), kept


def _is_sound(rates: ErrorRates | None) -> bool:
    return rates is not None and rates.keeps_its_level


def _rate(
    context: DataContext, hypothesis: Hypothesis, folds: Folds | FoldSizes, data: str
) -> _Rated:
    """An option has only the sizes of its folds where the rows are too many to try it."""
    scheme, test = hypothesis.resampling, hypothesis.test.method or ""
    if isinstance(folds, Folds):
        sizes, parts = FoldSizes.of(scheme, folds), len(folds.fitted)
        fits = fits_on(hypothesis, folds)
    else:
        sizes, parts = folds, folds.count + 2 * hypothesis.pairs * folds.in_a_repeat
        fits = parts * fits_in_a_fold(hypothesis)
    rates = measured(data, scheme, test)
    option = DesignOption(
        splits=_written(scheme),
        test=test,
        fits=fits,
        detectable_gain=_detects(context, hypothesis, sizes),
        rejected=rates.rejected if rates else None,
        falsely_supported=rates.supported if rates else None,
    )
    return _Rated(option, scheme, rates, parts)


def _detects(context: DataContext, hypothesis: Hypothesis, sizes: FoldSizes) -> float | None:
    if obstacle(hypothesis):
        return None
    sample = Sample.of(context.hypothesis, context.observations, context.folds)
    if hypothesis is not context.hypothesis:
        # Another design would test other rows than the plan's own, but rows like them.
        tested = sizes.tested if sizes.count == 1 else sample.rows
        units = sample.units * tested / sample.tested
        sample = replace(sample, sizes=sizes, tested=tested, units=units)
    return outlook(hypothesis, sample).power.detects


def _written(scheme: Resampling) -> str:
    keys = [
        f"{key}: {as_yaml(value) if isinstance(value, tuple) else value}"
        for key, value in scheme
        if key not in CommonKeys.model_fields and value != type(scheme).model_fields[key].default
    ]
    return ", ".join([f"scheme: {scheme.scheme}", *keys])


def _alternatives(context: DataContext) -> Iterator[tuple[Hypothesis, Folds | FoldSizes]]:
    planned, rows = context.hypothesis, len(context.rows)
    pool = planned.task.pool(context.dataset, context.rows)
    common = {key: getattr(planned.resampling, key) for key in CommonKeys.model_fields}
    for name, keys, test in _offers(pool):
        scheme = SCHEMES[name].model_construct(**common, **keys)
        pairs = FEWEST_PAIRS if test == "half_samples" else None
        other = replace(
            planned,
            resampling=scheme,
            test=planned.test.model_copy(update={"method": test, "pairs": pairs}),
        )
        parts = scheme.folds_in(pool)
        count, tested = parts * scheme.repeat_count, rows * keys.get("test_size", 1 / parts)
        fitted = count + 2 * other.pairs * parts
        if (
            past_the_limit(other, fitted)
            or fitted * (1 + other.inner_folds) * pool.total > MOST_MEMBERSHIPS
        ):
            continue
        if _is_ample(pool):
            used = rows / 2 if scheme.lies_in_halves else rows
            yield other, FoldSizes(count, count, parts, tested, used - tested)
            continue
        try:
            folds = other.folds(context.dataset)
        except PlanError:
            continue
        if not any(too_small(replace(context, hypothesis=other, folds=folds))):
            yield other, folds


def _offers(pool: Pool) -> list[tuple[str, dict[str, Any], str]]:
    """Each offer is a scheme, its keys and a test."""
    most = capacity(pool)
    repeated = {"folds": max(2, min(5, most)), "repeats": 5}
    offers = [("kfold", repeated, "half_samples"), ("kfold", repeated, "corrected_t_strict")]
    if pool.grouped and pool.unit_count < FEWEST_GROUPS:
        return [offers[1], ("leave_one_group_out", {}, "corrected_t")]
    if not pool.grouped:
        offers.append(("split_half", {"folds": max(2, min(5, most // 2))}, "sharp"))
    if pool.grouped and pool.unit_count < ENOUGH_GROUPS:
        return [*offers, ("leave_one_group_out", {}, "half_samples")]
    return [*offers, ("holdout", {"test_size": 0.3}, "bootstrap")]


def _is_ample(pool: Pool) -> bool:
    """A pool is ample if every design can split it, or if trying them would be too slow."""
    if pool.units is None:
        return capacity(pool) >= _AMPLE or pool.total > 100_000
    even = np.bincount(pool.unit_of).max() < len(pool.rows) / 10
    return bool(capacity(pool) >= _AMPLE and even) or pool.unit_count > 2_000


def _advice(
    context: DataContext, rated: list[_Rated], best: _Rated | None, reason: str, data: str
) -> str:
    if not context.shuffled:
        return (
            "No test over time splits kept its level when the data drifted slowly: the best "
            f"rejected {percent(lowest_rate(data))} of true nulls. So the claim is about the "
            "period that is tested."
        )
    if best is None and data == "5 groups":
        return (
            "With so few groups no test kept its level: on "
            f"{data} the best rejected {percent(lowest_rate(data))} of true nulls. Treat a p-value "
            "near alpha as weak evidence. More groups help, and more rows do not."
        )
    if best is None:
        return "None of these is known to keep its level. Treat a p-value near alpha as weak."
    if best is rated[0]:
        return f"This plan has the advised design. {reason}"
    kept = best.scheme.model_dump(include=set(CommonKeys.model_fields), exclude_none=True)
    keys = [
        best.option.splits,
        *(f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in kept.items()),
    ]
    choice = f"Use splits: {{{', '.join(keys)}}} with test.method: {best.option.test}."
    return " ".join([choice, reason, *best.scheme.caveats()])
