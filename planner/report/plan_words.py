"""These sentences state a hypothesis's design and rules, on the page and in the methods."""

from planner.core.deviations import assignments
from planner.core.errors import PlanError
from planner.core.message import say
from planner.core.numbers import level, stated
from planner.core.words import counted, listing, sentences, words
from planner.experiment.experiment import Experiment
from planner.experiment.hypothesis import Hypothesis
from planner.plan.data_schema import Slice
from planner.plan.schema import Floor
from planner.record.lock import FoldsRecord
from planner.resampling.scheme import Group
from planner.stats.methods import METHODS
from planner.stats.success_rule import (
    exemption,
    gap_condition,
    slice_condition,
    strong_condition,
    trivial_condition,
)

ROLES = {
    "candidate": "candidate",
    "strong": "strong baseline",
    "trivial": "trivial baseline",
    "baseline": "further baseline",
    "ablation": "ablation",
}


def design(hypothesis: Hypothesis) -> str:
    """The design is a noun phrase, such as "5-fold stratified cross-validation"."""
    return hypothesis.resampling.describe(stratified=hypothesis.task.kind.is_stratified)


def split_rules(hypothesis: Hypothesis, folds: FoldsRecord | None) -> list[str]:
    duplicates, whole = hypothesis.task.data.duplicates, hypothesis.resampling.keeps_units_whole
    stay = "page.units.whole" if whole else "page.units.given"
    if not hypothesis.resampling.trains:
        stay = "page.units.untrained"
    lines: list[str] = []
    if duplicates == "same_fold" and not whole:
        lines.append(say(stay, units="Duplicate rows"))
    elif duplicates != "keep":
        lines.append(say(f"page.duplicates.{duplicates}"))
    if group := hypothesis.resampling.group:
        count = say("page.groups", count=folds.groups) if folds and folds.groups else ""
        lines.append(sentences(say(stay, units=_units(group, folds)), count))
    if share := hypothesis.resampling.development:
        rows = f" ({counted(folds.development_rows, 'row')})" if folds else ""
        lines.append(say("page.development", share=level(share) + rows))
    if hypothesis.trivial_strategy and not hypothesis.resampling.trains:
        lines.append(say("page.trivial_knows"))
    return lines


def _units(group: Group, folds: FoldsRecord | None) -> str:
    named = {"column": group.column, "pattern": group.pattern}
    if not group.pattern:
        return say("page.group.column", **named)
    if folds and folds.group_example:
        value, part = folds.group_example
        return say("page.group.example", value=value, part=part, **named)
    return say("page.group.pattern", **named)


def selection(hypothesis: Hypothesis, folds: FoldsRecord | None = None) -> list[str]:
    lines: list[str] = []
    if hypothesis.inner_folds:
        inner = hypothesis.resampling.describe_inner((folds or hypothesis).inner_folds)
        if folds is None and hypothesis.resampling.given_parts:
            inner = f"the given validation part, or without one {inner},"
        lines.append(say("page.tuning", inner=inner))
    if hypothesis.task.data.positive is not None and hypothesis.task.kind.has_classes:
        lines.append(_threshold(hypothesis.selection.threshold))
    return lines


def _threshold(policy: str | float | Floor) -> str:
    if isinstance(policy, Floor):
        held, floor, raised = policy.rule
        return say("page.threshold.floor", raised=raised, held=held, floor=stated(floor))
    if isinstance(policy, str):
        return say(f"page.threshold.{policy}")
    return say("page.threshold.fixed", threshold=stated(policy))


def success_rule(hypothesis: Hypothesis, metric: str, *, over_datasets: bool = False) -> str:
    rule, alpha = hypothesis.criterion, hypothesis.test.alpha
    strong = strong_condition(rule, alpha, metric).worded("page")
    needs = [f"the candidate {strong}"]
    if hypothesis.trivial_strategy:
        trivial = trivial_condition(alpha, metric).worded("page")
        needs = [f"the candidate {trivial}", f"it {strong}"]
    if rule.max_slice_drop is not None:
        needs.append(slice_condition(rule, alpha, metric).worded("page"))
    if rule.max_gap:
        needs.append(gap_condition(rule.max_gap, alpha).worded("page"))
    if len(needs) > 1:
        needs[-1] = f"and {needs[-1]}"
    by_two_estimates = over_datasets and hypothesis.test.method != "paired_t" and rule.min_gain
    scope, exempt = hypothesis.resampling.claim_scope, exemption(rule)
    return sentences(
        say("success.if_scoped" if scope else "success.if", needs="; ".join(needs), scope=scope),
        say("page.typically") if by_two_estimates else "",
        exempt.worded("page") if exempt else "",
    )


def slicing(cut: Slice) -> str:
    basis = f"the length of {cut.length_of}" if cut.length_of else f"the column {cut.column}"
    return f"by {basis}" + (f", cut at {listing(map(stated, cut.cuts))}" if cut.cuts else "")


def metric_options(hypothesis: Hypothesis) -> list[str]:
    metric, costs = hypothesis.metric, hypothesis.metric.costs
    options = metric.model_dump(include={"beta", "k", "max_fpr"}, exclude_none=True)
    said: list[str] = [say("page.metric_options", options=assignments(options))] if options else []
    if "mase" in (metric.primary, *metric.secondary):
        said.append(say("page.mase", season=metric.season or 1))
        if hypothesis.resampling.series_columns:
            said.append(say("page.mase_by_series"))
    elif metric.season and hypothesis.resampling.forecast_horizon:
        said.append(say("page.season", season=metric.season))
    if metric.code:
        said.append(say("page.own_metric", name=metric.name, code=metric.code))
    if costs and costs.matrix:
        each = [
            f"{stated(cost)} for answering {answer} when the truth is {truth}"
            for truth, answers in costs.matrix.items()
            for answer, cost in answers.items()
        ]
        said.append(say("page.cost_matrix", costs=listing(each)))
    elif costs:
        said.append(
            say(
                "page.costs",
                positive=stated(costs.false_positive or 0),
                negative=stated(costs.false_negative or 0),
            )
        )
    return said


def across(experiment: Experiment, alpha: float) -> str:
    """Say how the hypotheses share alpha."""
    said = []
    if (size := len(experiment.family)) > 1:
        said.append(say(f"page.across.{experiment.across}", size=size, alpha=stated(alpha)))
    if late := [name for name in experiment.hypotheses if name not in experiment.family]:
        said.append(say("page.late", names=listing(late)))
    return sentences(*said)


def metric_name(hypothesis: Hypothesis, name: str | None = None) -> str:
    try:
        return hypothesis.measure(None, name).label
    except PlanError:  # A lock from a later release may name a metric that this one lacks.
        return name or hypothesis.metric.primary


def mention(name: str) -> str:
    """Name a model in the middle of a sentence. One that has no name goes by its role."""
    return f"the {name.lower()}" if name in ("Candidate", "Strong baseline") else name


def planned_test(hypothesis: Hypothesis) -> str:
    name = hypothesis.test.method or ""
    return METHODS[name].label if name in METHODS else words(name)
