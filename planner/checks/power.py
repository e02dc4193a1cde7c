"""This check says which gain the design can be expected to show."""

from collections.abc import Iterator

from planner.checks.context import DataContext, PlanContext
from planner.core.findings import Finding, note
from planner.experiment.power import planned_power


def detectable_gain(context: PlanContext) -> Iterator[Finding]:
    hypothesis = context.hypothesis
    known = (
        (context.observations, context.folds) if isinstance(context, DataContext) else (None, None)
    )
    power = planned_power(hypothesis, *known).power
    field = f"success.{hypothesis.criterion.key}"
    yield note("power.detectable_gain", field, power.statement, power.advice)
