"""Choosing a threshold on inner predictions. A row is flagged when score >= threshold."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from planner.core.folds import Floats
from planner.core.predictions import FoldPrediction
from planner.measures.curves import levels
from planner.measures.measure import Measure, resolve
from planner.plan.schema import Floor, Metric, Selection

# The four cells of a confusion table, as rows: tn, fp, fn, tp.
_CELL_TRUTH = np.array([0, 0, 1, 1])
_CELLS = FoldPrediction(np.arange(4), np.array([0, 1, 0, 1]))
_DIGITS = 13


@dataclass(frozen=True)
class ThresholdChoice:
    threshold: float
    merit: float
    """This is what the policy maximises, negated for a loss. It compares settings."""


def choose_threshold(
    selection: Selection,
    spec: Metric,
    classes: tuple[str, ...],
    truth: NDArray[Any],
    scores: Floats,
) -> ThresholdChoice | None:
    """This returns None where no threshold meets the floor, or gives the policy's metric
    a value.
    """
    if not len(scores) or not np.isfinite(scores).all():
        return None
    thresholds, tables = sweep(truth, scores)
    policy = selection.threshold

    def merit_by(name: str) -> Floats:
        metric = resolve(name, spec, classes)
        return metric.sign * at_each_threshold(metric, tables)

    if isinstance(policy, Floor):
        held, floor, raised = policy.rule
        meets = merit_by("recall" if held == "sensitivity" else held) >= floor
        merits = np.where(meets, merit_by(raised), np.nan)
    elif policy == "youden":
        merits = 2 * merit_by("balanced_accuracy") - 1
    else:
        merits = merit_by("expected_cost" if policy == "cost" else spec.primary)
    if np.isnan(merits).all():
        return None
    top = float(np.nanmax(merits))
    best = np.flatnonzero(merits >= top - abs(top) * 10.0**-_DIGITS)
    # At the same recall a lower threshold only adds false alarms. At the same specificity, hits.
    chosen = best[0] if isinstance(policy, Floor) and raised == "recall" else best[-1]
    # Rounded, so that two settings which differ only by rounding tie.
    return ThresholdChoice(float(thresholds[chosen]), float(f"{top:.{_DIGITS}g}"))


def sweep(truth: NDArray[Any], scores: Floats) -> tuple[Floats, Floats]:
    """This returns thresholds from flagging nothing to flagging all, and (tn, fp, fn, tp)
    at each.
    """
    distinct, level = levels(np.asarray(scores, dtype=np.float64))
    tp, fp = (np.cumsum(np.bincount(level + 1, truth == value)) for value in (1, 0))
    thresholds = np.concatenate([[np.nextafter(distinct[0], np.inf)], distinct])
    return thresholds, np.stack([fp[-1] - fp, fp, tp[-1] - tp, tp], axis=1)


def at_each_threshold(metric: Measure, tables: Floats) -> Floats:
    tally = metric.tally(_CELL_TRUTH, _CELLS)
    assert tally is not None, "only a metric of predicted classes depends on the threshold"
    cells = np.eye(tally.width)[tally.entries].sum(axis=0) if tally.counts else tally.entries.T
    return tally.evaluate(tables @ cells)
