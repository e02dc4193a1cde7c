"""These tests take the independent rows of one test part."""

import math

import numpy as np
import scipy

from planner.core.folds import Floats
from planner.core.message import say
from planner.core.predictions import FoldPrediction
from planner.core.verdict import Interval
from planner.measures.curves import levels, share_above
from planner.stats.inference import NO_VARIANCE, Inference, PairedRows
from planner.stats.small_samples import for_a_margin


def mcnemar(pair: PairedRows) -> Inference:
    """This is the exact binomial test, with Tango's score interval."""
    ours, theirs = (fit.predicted == pair.truth for fit in pair.fits)
    wins, losses, rows = int((ours & ~theirs).sum()), int((theirs & ~ours).sum()), len(ours)
    if wins + losses == 0:
        return NO_VARIANCE
    p = min(1.0, 2 * float(scipy.special.bdtr(min(wins, losses), wins + losses, 0.5)))

    def interval(alpha: float) -> Interval:
        z = _normal_quantile(alpha)
        return _tango_lower(wins, losses, rows, z), -_tango_lower(losses, wins, rows, z)

    note = say("note.disagreements", wins=int(wins), losses=int(losses))
    return Inference(interval, p, float(min(wins, losses)), note=note)


def _tango_lower(wins: int, losses: int, rows: int, z: float) -> float:
    """Find the smallest difference in accuracy that the score test does not reject."""
    low, high = -1.0, (wins - losses) / rows
    for _ in range(60):
        gain = (low + high) / 2
        linear = (2 * rows - wins + losses) * gain - wins - losses
        root = math.sqrt(max(0.0, linear**2 + 8 * rows * losses * gain * (1 - gain)))
        loss_rate = (root - linear) / (4 * rows)  # The likeliest one, given this gain.
        variance = max(0.0, rows * (2 * loss_rate + gain * (1 - gain)))
        if wins - losses - rows * gain > z * math.sqrt(variance):
            low = gain
        else:
            high = gain
    return high


def delong(pair: PairedRows) -> Inference:
    positive = pair.truth == 1
    if min(positive.sum(), (~positive).sum()) < 2:
        return Inference(note=say("note.delong_needs_two"))

    def placements(prediction: FoldPrediction) -> Floats:
        """Each row gets the share of the other class that it is rightly ordered against."""
        assert prediction.scores is not None
        _, level = levels(prediction.scores)
        positives, negatives = (
            np.bincount(level, side).astype(np.float64) for side in (positive, ~positive)
        )
        return np.where(positive, 1 - share_above(negatives)[level], share_above(positives)[level])

    ours, theirs = pair.fits
    differences = placements(ours) - placements(theirs)
    sides = differences[positive], differences[~positive]
    error = math.sqrt(sum(side.var(ddof=1) / len(side) for side in sides))
    if error <= pair.tolerance:
        return NO_VARIANCE

    def interval(alpha: float) -> Interval:
        half = _normal_quantile(alpha) * error
        return pair.gain - half, pair.gain + half

    p = 2 * float(scipy.special.ndtr(-abs(pair.gain) / error))
    return for_a_margin(Inference(interval, p, pair.gain / error), pair)


def _normal_quantile(alpha: float) -> float:
    return -float(scipy.special.ndtri(alpha / 2))
