"""This t-test takes the gain from ordinary folds, and its standard error from disjoint halves.

The two halves of a pair share no row, so their gains a and b are independent, as in Nadeau and
Bengio's conservative Z. Half-sample replication scales their disagreement to the whole sample.
"""

import math
from collections.abc import Sequence

import numpy as np

from planner.core.folds import Codes, Floats, OuterFold, Rows
from planner.core.message import say
from planner.stats.inference import NO_VARIANCE, FoldGains, Inference
from planner.stats.over_folds import student


def half_samples(gains: FoldGains) -> Inference:
    assert gains.halves is not None
    differences = gains.halves[:, 0] - gains.halves[:, 1]
    if not np.isfinite(differences).all():
        return Inference(note=say("note.undefined_in_half"))
    if np.abs(differences).max() <= gains.tolerance:
        return NO_VARIANCE
    error = math.hypot(*differences) / math.sqrt(len(differences)) / 2
    return student(float(gains.values.mean()), error, freedom(len(differences), gains.units))


def freedom(pairs: int, units: float) -> float:
    """Few pairs and few units both make the standard error itself uncertain."""
    return 1 / (1 / pairs + 1 / (units - 1))


def effective_units(groups: Codes | None, rows: Rows) -> float:
    """This is the number of rows, or of equal groups that would weigh as evenly as these do."""
    if groups is None:
        return float(len(rows))
    sizes = np.unique(groups[rows], return_counts=True)[1].astype(np.float64)
    return float(sizes.sum() ** 2 / (sizes**2).sum())


def means_by_half(folds: Sequence[OuterFold], gains: Floats) -> Floats:
    """The result has a row for each pair, with the mean gain in each of its two halves.

    A half's folds are small, so a metric may be undefined on one. The others then stand for it.
    """
    halves, known = [2 * fold.repeat + (fold.half or 0) for fold in folds], np.isfinite(gains)
    with np.errstate(invalid="ignore"):
        means = np.bincount(halves, np.where(known, gains, 0)) / np.bincount(halves, known)
    return means.reshape(-1, 2)
