"""These checks ask whether each forecast uses only what is known at its origin, and has a past."""

from collections.abc import Iterator

import numpy as np

from planner.checks.context import DataContext
from planner.core.findings import Finding, blocking, error
from planner.core.forecast import NAIVE_COLUMNS
from planner.core.words import counted, listed


def recent_targets(context: DataContext) -> Iterator[Finding]:
    horizon = context.hypothesis.resampling.forecast_horizon
    found = {name: each for name, each in context.derivations.items() if not each.is_known}
    if found:
        each = listed([f'"{name}" ({_holds(how.distance)})' for name, how in found.items()], 20)
        message = (
            f"Each row is forecast {counted(horizon, 'time')} ahead, and these columns hold "
            f"targets that are not yet known then: {each}."
        )
        fix = (
            f"Compute such a column from older targets only, as with shift({horizon}) in pandas, "
            f"or {context.leave_out()} and use data.lags."
        )
        yield blocking("leakage.recent_target", context.features_field, message, fix)


def _holds(distance: int | None) -> str:
    if distance is None:
        return "a rolling mean or another summary of targets"
    if distance == 0:
        return "the row's own target"
    return f"the target {counted(abs(distance), 'time')} {'earlier' if distance > 0 else 'later'}"


def naive_without_past(context: DataContext) -> Iterator[Finding]:
    """Any stand-in for a naive forecast would weaken the baseline, so none is made up."""
    history, places = context.dataset.history, context.dataset.places
    if history is None or places is None:
        return
    for learner in context.hypothesis.learners:
        splits = [fold.split for fold in context.folds.outer]
        if learner.needs_inner_folds:
            splits += [split for fold in context.folds.outer for split in fold.inner]
        for name in (part.naive_forecast for part in learner.parts if part.naive_forecast):
            tested = np.unique(np.concatenate([split.test for split in splits]))
            values = history.naive[NAIVE_COLUMNS[name]][history.rows]
            if len(rows := tested[np.isnan(values[tested])]):
                distance = history.forecast.distance(name)
                message = (
                    f"{learner.name} has no earlier target to repeat for the test row on "
                    f"{places.several(rows)}, which lie too near the start of their series."
                )
                fix = f"Add {distance} to data.lags, which leaves such rows out for every model."
                yield error("forecast.no_past", learner.field, message, fix)
