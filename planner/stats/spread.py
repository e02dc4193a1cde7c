"""The spread of the gain is how much it varies from one row, or one group, to the next.

It depends on how much the two models disagree. So it is assumed, or else measured on other rows.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from planner.core.message import Message, say
from planner.core.numbers import level
from planner.measures.measure import Measure
from planner.stats.half_samples import effective_units
from planner.stats.inference import PairedRows
from planner.stats.unit_sums import UnitSums

DISAGREEMENT = 0.1
F1_DISAGREEMENT = 0.15
AUC, SCORE_CORRELATION = 0.85, 0.8
PLACEMENT_VARIANCE = 0.017
"""This is the variance of the difference between the two models' placements of one row, for normal
scores with that ROC-AUC and correlation. A placement is the share of the other class that it beats.
"""
ERROR_CORRELATION, UNEXPLAINED = 0.9, 0.25
GROUP_CORRELATION = 0.1
FITTING_ROWS = 60
"""Fitting on so few rows doubles the variance of a gain in scores or values. It fades with more.

For labels the simulation shows no such effect, since its noise is part of their disagreement.
"""

SETTLING = (
    *("accuracy", "balanced_accuracy", "precision", "recall", "specificity", "npv", "fpr", "fnr"),
    *("f1", "fbeta", "mcc", "kappa", "roc_auc", "average_precision", "brier", "log_loss"),
    *("mae", "mse", "rmse", "nrmse", "r2", "pearson", "mean_score"),
    *("exact_match", "bleu", "chrf", "rouge_l", "wer", "span_f1", "ndcg", "mrr"),
)
"""A test shows that the gain in each of these settles with the root of the rows, and that
`measured` finds its spread. No other metric gets a figure."""
_BUNDLES = 500


@dataclass(frozen=True)
class Assumed:
    spread: float
    assumption: Message
    """This clause follows the word "if"."""
    largest_gain: float = math.inf
    """Models that are as alike as assumed cannot differ by more."""
    fitting_rows: int = 0

    def among(self, rows: float, *, trained: bool) -> float:
        return self.spread * math.sqrt(1 + self.fitting_rows / rows) if trained else self.spread


def assumed(metric: Measure, shares: NDArray[Any], deviation: float = 1.0) -> Assumed | None:
    """Give the spread among independent rows, for the metrics that the simulation covers.

    `shares` are those of the classes, and `deviation` is the standard deviation of a number.
    """
    name, focus, average = metric.base_name, metric.options.focus, metric.options.average
    if name in ("mae", "mse", "rmse", "nrmse", "r2"):
        words = say("power.if.errors", explained=1 - UNEXPLAINED, correlation=ERROR_CORRELATION)
        return Assumed(_of_errors(name, deviation), words, fitting_rows=FITTING_ROWS)
    if name in ("accuracy", "exact_match"):
        # Models that beat the commonest class cannot differ much where it holds most rows.
        others = 1 - shares.max() if np.count_nonzero(shares) > 1 else 1.0
        return _disagreeing(1.0, "rows", min(DISAGREEMENT, float(f"{others / 2:.1g}")))
    if len(shares) < 2:
        return None
    if name in ("recall", "fnr") and focus is not None and shares[focus] > 0:
        return _disagreeing(shares[focus], "positives")
    if name in ("specificity", "fpr") and focus is not None and shares[focus] < 1:
        return _disagreeing(1 - shares[focus], "negatives")
    if not shares.all():
        return None
    # A mean over the classes is as uncertain as one over this share of the rows.
    even = len(shares) ** 2 / float((1 / shares).sum())
    if name == "balanced_accuracy" or (name, focus, average) == ("recall", None, "macro"):
        return _disagreeing(even, "classes")
    if name == "roc_auc" and len(shares) == 2:
        words = say("power.if.scores", auc=AUC, correlation=SCORE_CORRELATION)
        return Assumed(math.sqrt(4 * PLACEMENT_VARIANCE / even), words, 0.2, FITTING_ROWS)
    if name == "average_precision" and focus is not None:
        words = say("power.if.scores", auc=AUC, correlation=SCORE_CORRELATION)
        return Assumed(_of_average_precision(shares[focus]), words, 0.3)
    if name == "f1" and focus is not None and F1_DISAGREEMENT * shares[focus] < 1 - shares[focus]:
        # For a good model, a hit or a false alarm moves F1 by about 1 / (2 x positives).
        variance = 2 * F1_DISAGREEMENT / 4 / shares[focus]
        words = say("power.if.f1", share=level(F1_DISAGREEMENT))
        return Assumed(math.sqrt(variance), words, F1_DISAGREEMENT)
    if (name, focus, average) == ("f1", None, "macro") and even > 0.5:
        return _disagreeing(even, "classes")
    return None


def _disagreeing(share_of_rows: float, whom: str, share: float = DISAGREEMENT) -> Assumed:
    words = say(f"power.if.{whom}", share=level(share))
    return Assumed(math.sqrt(share / share_of_rows), words, share)


def _of_average_precision(share: float) -> float:
    """Sum up each row's influence on the gain, over a grid of the two models' normal scores."""
    apart, rho = math.sqrt(2) * scipy.special.ndtri(AUC), SCORE_CORRELATION
    scores = np.linspace(-5, 7, 121)
    hits = share * scipy.special.ndtr(apart - scores)
    alarms = (1 - share) * scipy.special.ndtr(-scores)
    weights = np.exp(-((scores - apart) ** 2) / 2)
    weights /= weights.sum() * (hits + alarms) ** 2
    # A row changes the precision at each positive below it, and a positive adds its own.
    of_positive = hits / (hits + alarms) + share * np.cumsum(weights * alarms)
    of_negative = (1 - share) * np.cumsum(weights * hits)
    variance = 0.0
    for influence, mean, part in ((of_positive, apart, share), (of_negative, 0, 1 - share)):
        ours, theirs = np.meshgrid(scores - mean, scores - mean)
        density = np.exp(-(ours**2 - 2 * rho * ours * theirs + theirs**2) / (2 - 2 * rho**2))
        variance += np.average(np.subtract.outer(influence, influence) ** 2, weights=density) / part
    return math.sqrt(variance)


def _of_errors(name: str, deviation: float) -> float:
    """These hold for normal errors."""
    rho, size = ERROR_CORRELATION, math.sqrt(UNEXPLAINED) * deviation
    apart = math.sqrt(1 - rho**2)
    return {
        "mae": size * math.sqrt(2 - 4 / math.pi * (apart + rho * math.asin(rho))),
        "mse": 2 * size * size * apart,
        "rmse": size * apart,
        "nrmse": math.sqrt(UNEXPLAINED) * apart,
        "r2": 2 * UNEXPLAINED * apart,
    }[name]


def measured(pair: PairedRows) -> float | None:
    """The jackknife leaves out one unit at a time. Each row must have been predicted once."""
    sums = UnitSums(pair, _BUNDLES)
    tables = sums.tables
    if sums.count > _BUNDLES:
        tables = sums.in_bundles(_BUNDLES, np.random.RandomState(pair.seed))
    without = [total - table.toarray() for total, table in zip(sums.totals, tables, strict=True)]
    gains = np.subtract(*sums.scores(without))
    units = effective_units(pair.groups, np.arange(len(pair.truth)))
    # A spread from few units is more often too low than too high.
    spread = math.sqrt((len(gains) - 1) * gains.var() * units) * (1 + 1 / units)
    return spread if pair.tolerance < spread < math.inf else None


def of_groups(spread: float, size: float, correlation: float) -> float:
    """Give the spread among groups of this size, from that among rows, by Kish's design effect."""
    return spread * math.sqrt((1 + (size - 1) * correlation) / size)
