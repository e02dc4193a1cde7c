"""This check estimates the smallest gain that the design can be expected to show.

How much a gain varies by luck is guessed from the targets alone.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri, stdtrit

from planner.checks.context import DataContext
from planner.core.findings import Finding, note
from planner.core.folds import TEST, TRAIN, Folds
from planner.core.numbers import typed
from planner.measures.measure import Measure
from planner.plan.schema import FEWEST_PAIRS
from planner.resampling.scheme import Resampling
from planner.stats import half_samples

DISAGREEMENT = 0.1
ERROR_CORRELATION = 0.9
UNEXPLAINED = 0.25

POWER = 0.8


@dataclass(frozen=True)
class Noise:
    error: float
    """This is the standard error of the gain over these rows."""
    assumption: str
    """This clause follows the word "if"."""


def noise(metric: Measure, truth: NDArray[Any], tested_share: float = 1.0) -> Noise:
    """`tested_share` is the part of these rows that one test part holds."""
    if metric.definition.scaled or metric.definition.stated or metric.options.tags:
        return Noise(0.0, "")  # The targets say little of how these vary.
    if metric.needs == "value":
        assumption = (
            f"both models explain {1 - UNEXPLAINED:.0%} of the variance "
            f"and their errors correlate at {ERROR_CORRELATION}"
        )
        return Noise(
            _regression_spread(metric.base_name, truth) / math.sqrt(len(truth)), assumption
        )
    counts = np.bincount(truth, minlength=metric.options.classes)
    if metric.needs == "probability":
        # The trivial Brier score is the variance of the labels.
        miss = math.sqrt((1 - ((counts / len(truth)) ** 2).sum()) / 4) or 0.1
        spread, assumption = miss * 0.5, "the models' log-odds differ by about 0.5"
        if metric.base_name == "brier":
            spread, assumption = miss * 0.2, "the models' probabilities differ by about 0.1"
        assumption += " and each halves the trivial Brier score"
        return Noise(spread / math.sqrt(len(truth)), assumption)
    observations, whom = _deciding_cases(metric, counts, tested_share)
    scale = 2.0 if metric.base_name in ("mcc", "kappa", "quadratic_kappa") else 1.0
    if metric.options.costs:
        squares = (np.array(metric.options.costs) ** 2).sum(axis=1) / (len(counts) - 1)
        scale = math.sqrt(squares @ counts / len(truth))
    assumption = f"the models disagree on {DISAGREEMENT:.0%} of {whom}"
    return Noise(scale * math.sqrt(DISAGREEMENT / max(observations, 1)), assumption)


def _deciding_cases(
    metric: Measure, counts: NDArray[np.intp], tested_share: float
) -> tuple[float, str]:
    options, rows = metric.options, int(counts.sum())
    if metric.base_name.endswith("kappa"):
        return rows, "the rows"
    if metric.base_name == "precision_at_k":
        if options.queries is not None:
            return int(np.minimum(np.bincount(options.queries), options.k).sum()), "the top rows"
        return min(rows, options.k / tested_share), "the top rows"
    if metric.definition.scope == "rows" or options.average in ("micro", "weighted"):
        return rows, "the rows"
    if options.focus is None or metric.base_name in ("roc_auc", "partial_auc"):
        present = counts[counts > 0]
        return len(present) ** 2 / float((1 / present).sum()), "each class"
    if metric.definition.divides_by in ("negatives", "unflagged"):
        return rows - int(counts[options.focus]), "the negatives"
    return int(counts[options.focus]), "the positives"


def _regression_spread(base_name: str, truth: NDArray[Any]) -> float:
    """This is the standard deviation of one row's gain, for normal errors."""
    rho, size = ERROR_CORRELATION, math.sqrt(UNEXPLAINED) * float(truth.std())
    apart = math.sqrt(1 - rho**2)
    absolute = size * math.sqrt(2 - 4 / math.pi * (apart + rho * math.asin(rho)))
    if base_name == "mape":
        sizes = np.abs(truth[truth != 0])
        return absolute * math.sqrt(np.mean(sizes**-2.0)) if len(sizes) else 0.0
    return {
        "mae": absolute,
        "mse": 2 * size * size * apart,
        "rmse": size * apart,
        **dict.fromkeys(("pearson", "spearman"), UNEXPLAINED * apart / math.sqrt(1 - UNEXPLAINED)),
        "nrmse": math.sqrt(UNEXPLAINED) * apart,
    }.get(base_name, 2 * UNEXPLAINED * apart)


@dataclass(frozen=True)
class FoldSizes:
    count: int
    distinct: int
    in_a_repeat: int
    tested: float
    """This is the mean over the folds, and so is `trained`."""
    trained: float

    @classmethod
    def of(cls, scheme: Resampling, folds: Folds) -> Self:
        tested, trained = (
            float(np.mean([np.count_nonzero(fold.split.roles == role) for fold in folds.outer]))
            for role in (TEST, TRAIN)
        )
        first = sum(fold.repeat == 0 for fold in folds.outer)
        return cls(len(folds.outer), int(scheme.counted(folds).sum()), first, tested, trained)


def detectable_gain(context: DataContext) -> Iterator[Finding]:
    success = context.hypothesis.criterion
    key = "min_gain" if success.claim == "superiority" else "margin"
    sizes = FoldSizes.of(context.hypothesis.resampling, context.folds)
    smallest, assumption = smallest_gain(context, context.hypothesis.test.method or "", sizes)
    asked = getattr(success, key)
    if not 0 < smallest < math.inf:
        return
    what = "gain that this design detects"
    if key == "margin":
        what = f"margin within which this design shows {success.claim.replace('_', '-')}"
        assumption = f"the true gain is 0 and {assumption}"
    shown = float(f"{smallest:.2g}")
    beside = f", and {key} is {typed(asked)}" if asked else ""
    message = (
        f"The smallest {what} with {POWER:.0%} power is about {typed(shown)} in "
        f"{context.primary.label}{beside}. That holds if {assumption}."
    )
    if context.dataset.groups is not None:
        message += " Rows of one group are alike, which makes it larger."
    fix = ""
    if 0 < asked < shown:
        helps = "More rows help most"
        if context.drawn_at_random and context.hypothesis.resampling.repeat_count == 1:
            helps += ", then 5 repeats of 5 folds"
        fix = f"A smaller one will often end inconclusive. {helps}."
    yield note("power.detectable_gain", f"success.{key}", message, fix)


def smallest_gain(context: DataContext, test: str, sizes: FoldSizes) -> tuple[float, str]:
    hypothesis = context.hypothesis
    # Another design would test other rows than the plan's own, but rows like them.
    truth = context.dataset.target[context.tested]
    part = sizes.tested / len(truth)
    overall = noise(context.primary, truth, part)
    levels = np.array([1 - hypothesis.test.alpha / 2, POWER])
    if hypothesis.criterion.claim == "equivalence":
        levels = np.array([1 - hypothesis.test.alpha, (1 + POWER) / 2])
    if sizes.count == 1:
        return float(ndtri(levels).sum() * overall.error / math.sqrt(part)), overall.assumption
    freedom: float
    freedom, variance = sizes.distinct - 1, 1 / sizes.distinct + sizes.tested / sizes.trained
    if test == "corrected_t_strict":
        freedom = sizes.in_a_repeat - 1
    elif test == "half_samples":
        # The halves estimate the variance of a gain on all rows, which repeats do not lower.
        pairs = hypothesis.test.pairs or FEWEST_PAIRS
        if hypothesis.resampling.lies_in_halves:
            pairs = sizes.count // sizes.in_a_repeat
        units = half_samples.effective_units(context.observations.groups, context.rows)
        freedom, variance = half_samples.freedom(pairs, units), part
    elif test == "5x2cv_f":
        freedom, variance = sizes.distinct // 2, 1.0
    elif test == "sharp":
        # Every row is tested in every repeat, and each repeat earns a degree of freedom.
        freedom, variance = sizes.distinct // sizes.in_a_repeat, 1 / sizes.in_a_repeat
    elif test in ("paired_t", "wilcoxon"):
        variance = 1 / sizes.distinct
    error = overall.error * math.sqrt(variance / part)
    return float(stdtrit(freedom, levels).sum() * error), overall.assumption
