"""This module measures the calibration and the net benefit of probabilities of two classes."""

from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import NDArray

from planner.core.folds import Floats
from planner.core.verdict import Interval
from planner.stats.over_folds import t_quantile
from planner.stats.own_scores import ALPHA

Events = NDArray[np.bool_]


@dataclass(frozen=True)
class Coefficient:
    value: float
    interval: Interval


@dataclass(frozen=True)
class Calibration:
    intercept: Coefficient | None
    """This is calibration in the large, with the slope held at 1. The ideal is 0."""
    slope: Coefficient | None
    """The ideal is 1. It is None where the probabilities separate the classes, or are all alike."""
    certain_and_wrong: int
    """So many predictions gave a probability of 0 to what happened. One leaves no slope."""


def calibration(events: Events, chances: Floats, units: NDArray[np.intp]) -> Calibration:
    """Predictions of one unit, such as a row in several repeats, do not count as independent.

    A probability of 0 or 1 has an infinite logit. Clipping it would let the clip decide the result,
    so such a prediction keeps its probability whatever the coefficients are.
    """
    logits = scipy.special.logit(chances)
    finite = np.isfinite(logits)
    wrong = int((~finite & (events != (chances == 1))).sum())
    ones = np.ones((len(logits), 1))
    intercept = slope = None
    if 0 < events.sum() - (chances == 1).sum() < finite.sum():
        intercept = _last_coefficient(ones, logits, events, units)
    yes, no = logits[finite & events], logits[finite & ~events]
    if not wrong and len(yes) and len(no) and yes.min() < no.max() and no.min() < yes.max():
        # Under any positive slope, a prediction that is certain and right adds nothing to the fit.
        design = np.column_stack([ones, logits])[finite]
        slope = _last_coefficient(design, np.zeros(len(design)), events[finite], units[finite])
        if slope and slope.value <= 0 and not finite.all():
            slope = None
    return Calibration(intercept, slope, wrong)


def _last_coefficient(
    design: Floats, offset: Floats, events: Events, units: NDArray[np.intp]
) -> Coefficient | None:
    """Fit a logistic regression by Newton's method, with a sandwich variance over the units."""
    weights = np.zeros(design.shape[1])
    for _ in range(200):
        fitted = scipy.special.expit(design @ weights + offset)
        bread = np.linalg.pinv((design.T * fitted * (1 - fitted)) @ design)
        step = bread @ design.T @ (events - fitted)
        # A long step overshoots where probabilities are extreme.
        weights += step / max(1.0, float(np.abs(design @ step).mean()))
        if np.abs(step).max() < 1e-9:
            break
    else:
        return None
    distinct, unit = np.unique(units, return_inverse=True)
    if (count := len(distinct)) < 2:
        return None
    influence = np.bincount(unit, (design @ bread[-1]) * (events - fitted))
    half = t_quantile(count - 1, ALPHA) * float(
        np.sqrt(influence @ influence * count / (count - 1))
    )
    value = float(weights[-1])
    return Coefficient(value, (value - half, value + half))


def net_benefit(events: Events, chances: Floats, thresholds: Floats) -> Floats:
    """Net benefit is true positives less false ones times the threshold's odds, for each row."""
    hits, alarms = (
        len(side) - np.searchsorted(np.sort(side), thresholds)
        for side in (chances[events], chances[~events])
    )
    benefit: Floats = (hits - alarms * thresholds / (1 - thresholds)) / len(events)
    return benefit
