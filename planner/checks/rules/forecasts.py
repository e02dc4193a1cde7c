"""These rules hold a forecast's keys against each other. They need no data."""

from collections.abc import Iterator

from planner.core.findings import Finding, error, missing_key
from planner.core.words import counted, listing
from planner.experiment.hypothesis import Hypothesis
from planner.learners.learner import Learner


def findings(hypothesis: Hypothesis) -> Iterator[Finding]:
    data, scheme = hypothesis.task.data, hypothesis.resampling
    horizon = scheme.forecast_horizon
    if data.lags and (data.kind.is_wide or not data.kind.has_truth):
        message = f"The task {data.task} has no single value to take a lag of."
        yield error("plan.conflict", "data.lags", message, "Remove data.lags.")
    elif data.lags and not horizon:
        yield _no_horizon(hypothesis, "data.lags")
    elif short := [lag for lag in data.lags or () if lag < horizon]:
        message = (
            f"data.lags has {listing(map(str, short))}, but a forecast is made "
            f"{counted(horizon, 'time')} ahead, when no later target is known yet."
        )
        kept = sorted({horizon, *(lag for lag in data.lags or () if lag >= horizon)})
        fix = f"Use no lag shorter than splits.horizon, as in lags: {kept}."
        yield error("forecast.short_lag", "data.lags", message, fix)
    for name in scheme.series_columns:
        if name in (*data.target_names, scheme.time_column):
            message = f'splits.series names "{name}", which is the target or the time.'
            fix = "Name the column that says which shop, sensor or region a row belongs to."
            yield error("plan.conflict", "splits.series", message, fix)
    for learner in hypothesis.learners:
        for part in learner.parts if learner.role != "ablation" else ():
            yield from _of_naive(hypothesis, part)


def _of_naive(hypothesis: Hypothesis, learner: Learner) -> Iterator[Finding]:
    name = learner.naive_forecast
    if not name or name not in hypothesis.task.kind.trivial_baselines:
        return
    if len(learner.steps) > 1 or learner.model.features:
        message = f'"{name}" repeats an earlier target, so it takes no other step and no features.'
        yield error(
            "model.step_order", f"{learner.field}.steps", message, f"Write steps: [{name}]."
        )
    if not hypothesis.resampling.forecast_horizon:
        yield _no_horizon(hypothesis, name)
    if name == "seasonal_naive" and hypothesis.metric.season is None:
        message = f"metric.season is missing, and {name} needs it."
        fix = "Give the times in one season, such as 7 for days or 12 for months."
        yield error("metric.missing_parameter", "metric.season", message, fix)


def _no_horizon(hypothesis: Hypothesis, user: str) -> Finding:
    fix = "Say how many times ahead each row is forecast, such as 1 for the next day."
    if not hypothesis.resampling.time_column:
        fix = f"Use splits.scheme time, with order_by and horizon. {fix}"
    return missing_key("splits.horizon", user, fix)
