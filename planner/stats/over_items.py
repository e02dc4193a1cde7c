"""These tests take independent items, each of which has a score from both systems."""

import math
from dataclasses import replace

import numpy as np
import scipy

from planner.core.folds import Floats
from planner.core.message import say
from planner.core.verdict import Interval
from planner.stats import over_folds
from planner.stats.inference import NO_VARIANCE, FoldGains, Inference, PairedRows
from planner.stats.small_samples import for_a_margin

MOST_EXACT = 200
"""The exact distribution takes time in the cube of the number of items."""


def paired_t(pair: PairedRows) -> Inference:
    gains = _gains(pair)
    if np.ptp(gains.values) <= gains.tolerance:
        return NO_VARIANCE
    return for_a_margin(over_folds.paired_t(gains), pair)


def wilcoxon(pair: PairedRows) -> Inference:
    """Ties keep their ranks and count for neither system, as in Pratt's form."""
    gains = _gains(pair)
    if np.ptp(gains.values) <= gains.tolerance:
        return NO_VARIANCE
    ordered = np.sort(gains.values)
    count = len(ordered) * (len(ordered) + 1) // 2
    centre = (_walsh(ordered, count // 2 + 1) + _walsh(ordered, (count + 1) // 2)) / 2
    note = say("note.hodges_lehmann", units="items", estimate=float(centre))
    found = over_folds.wilcoxon(gains) if len(ordered) <= MOST_EXACT else _normal(ordered, gains)
    return replace(found, note=note)


def _gains(pair: PairedRows) -> FoldGains:
    ours, theirs = pair.fits
    if ours.counts is not None and theirs.counts is not None:
        name = pair.metric.base_name
        values = pair.metric.sign * (ours.counts[name] - theirs.counts[name])[:, 0]
    else:
        values = pair.metric.sign * (ours.predicted - theirs.predicted)
    return FoldGains(values, 1, 0.0, pair.tolerance)


def _normal(ordered: Floats, gains: FoldGains) -> Inference:
    items, ranks = len(ordered), over_folds.midranks(np.abs(ordered), gains.tolerance)
    signed = np.where(np.abs(ordered) > gains.tolerance, ranks * np.sign(ordered), 0.0)
    z = float(signed.sum() / math.sqrt((signed**2).sum()))
    count = items * (items + 1) // 2

    def interval(alpha: float) -> Interval:
        spread = math.sqrt(count * (2 * items + 1) / 12)
        cut = max(1, math.floor(count / 2 + float(scipy.special.ndtri(alpha / 2)) * spread + 0.5))
        return _walsh(ordered, cut), _walsh(ordered, count + 1 - cut)

    return Inference(interval, 2 * float(scipy.special.ndtr(-abs(z))), z)


def _walsh(ordered: Floats, rank: int) -> float:
    """The mean of a pair that has this rank from 1, found without listing the pairs."""
    places = np.arange(len(ordered))

    def partners(limit: float) -> Floats:
        """Find where each item's partners end with which its mean is at most `limit`."""
        return np.maximum(np.searchsorted(ordered, 2 * limit - ordered, side="right"), places)

    low, high = float(ordered[0]), float(ordered[-1])
    for _ in range(64):
        middle = (low + high) / 2
        low, high = (low, middle) if (partners(middle) - places).sum() >= rank else (middle, high)
    ends = partners(high).astype(np.intp)
    return float((ordered + ordered[ends - 1])[ends > places].max() / 2)
