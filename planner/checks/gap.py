"""These checks ask whether the gap clause suits the task, and whether its levels can resolve it."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from planner.checks.context import DataContext
from planner.core.findings import Finding, blocking, error, note, suggest, warning
from planner.core.numbers import typed
from planner.core.words import counted, quoted_list
from planner.experiment.hypothesis import Hypothesis
from planner.experiment.power import two_digits
from planner.measures.table import SYNONYMS
from planner.stats.gap import FEWEST_ERRORS, NORMAL_SPREAD, smallest_limit
from planner.stats.gap_clause import cases_by_label, exempt_levels, slicing_of
from planner.stats.gap_metrics import GAP_METRICS, gap_label, split_name
from planner.stats.power import POWER, rounded_up
from planner.stats.slices import never_tested
from planner.stats.spread import UNEXPLAINED

_FIELD = "success.max_gap"
_RATE = 0.8
_KNOWN_AS = {
    "tpr": "recall",
    "true_positive_rate": "recall",
    "equal_opportunity": "recall",
    "false_positive_rate": "fpr",
    "false_negative_rate": "fnr",
    "tnr": "specificity",
    "ppv": "precision",
    "demographic_parity": "selection_rate",
    "positive_rate": "selection_rate",
}


def of_gap(hypothesis: Hypothesis, classes: tuple[str, ...] | None) -> Iterator[Finding]:
    """These faults make the clause unusable. The classes are None without the data."""
    limit, kind, field = hypothesis.criterion.max_gap, hypothesis.task.kind, f"{_FIELD}.metric"
    if limit is None:
        return
    suits = {True: kind.has_classes, False: kind.takes_metric("mae", "value")}
    names = [
        name for name, each in GAP_METRICS.items() if suits[each.is_share] and not kind.is_wide
    ]
    stem, label = split_name(limit.metric)
    if not names:
        message = f"{_FIELD} is for classification and regression, and the task is {kind.task}."
        yield error("metric.wrong_task", _FIELD, message, "Use success.max_slice_drop instead.")
        return
    if stem not in names:
        message = f'{_FIELD} cannot compare "{stem}" in {kind.task}.'
        fix = suggest(_KNOWN_AS.get(stem, stem), [*names, *(SYNONYMS if kind.has_classes else ())])
        yield error("name.metric", field, message, fix)
        return
    metric = GAP_METRICS[stem]
    if label is not None and not metric.names_a_class:
        message = f'"{limit.metric}": {stem} has no form for one class.'
        yield error("name.metric", field, message, f"Write {stem} alone.")
    elif label is not None and classes and label not in classes:
        message = f'"{limit.metric}" names the class "{label}", which the target does not hold.'
        yield error("name.label", field, message, suggest(label, classes))
    elif label is None and metric.names_a_class and classes and len(classes) > 2:
        message = f"{stem} needs a positive class, but the target has {len(classes)} classes."
        yield error("metric.needs_two_classes", field, message, f"Name one: {stem}:{classes[0]}.")
    if metric.is_share and limit.at_most >= 1:
        message = f"{_FIELD}.at_most is {typed(limit.at_most)}, but {stem} only runs from 0 to 1."
        fix = f"For {typed(limit.at_most)} points, write {typed(limit.at_most / 100)}."
        yield error("success.beyond_range", f"{_FIELD}.at_most", message, fix)


def resolvable(context: DataContext) -> Iterator[Finding]:
    hypothesis, observations, tested = context.hypothesis, context.observations, context.tested
    if (limit := hypothesis.criterion.max_gap) is None:
        return
    slicing, metric = slicing_of(limit, observations), GAP_METRICS[split_name(limit.metric)[0]]
    untested = never_tested(slicing, hypothesis.resampling, tested)
    exempt = exempt_levels(hypothesis.criterion, observations, tested)
    judged = [n for n, label in enumerate(slicing.labels) if not (exempt[n] or label in untested)]
    cases = cases_by_label(limit, observations, tested)
    never = "That leaves the gap clause unresolved: no result can be supported."
    fix = "Slice more coarsely, or exempt small levels with success.min_slice_cases."
    if len(judged) < 2:
        message = f'The slices "{slicing.name}" have {counted(len(judged), "level")} to judge.'
        fix = "Choose a slice with more levels, or lower success.min_slice_cases."
        yield blocking("gap.unscorable", _FIELD, f"{message} {never}", fix)
        return
    fewest = 1 if metric.is_share else FEWEST_ERRORS
    if lacking := [slicing.labels[n] for n in judged if cases[n] < fewest]:
        held = f"no {metric.cases}" if metric.is_share else f"fewer than {fewest} test rows"
        message = f'In the slices "{slicing.name}", there are {held} in {quoted_list(lacking)}.'
        yield blocking("gap.unscorable", _FIELD, f"{message} {never}", fix)
        return
    if alone := [slicing.labels[n] for n in judged if _is_one_group(context, slicing.codes == n)]:
        message = (
            f'In the slices "{slicing.name}", the test rows of {quoted_list(alone)} come from one '
            "group, so nothing shows how much they vary."
        )
        fix = "Choose a slice whose levels each hold several groups."
        yield blocking("gap.unscorable", _FIELD, f"{message} {never}", fix)
        return
    yield from _by_size(context, cases[judged], [slicing.labels[n] for n in judged])


def _is_one_group(context: DataContext, members: NDArray[np.bool_]) -> bool:
    groups, rows = context.observations.groups, context.tested[members[context.tested]]
    named = groups is not None and context.hypothesis.resampling.group is not None
    return named and len(np.unique(np.asarray(groups)[rows])) < 2


def _by_size(
    context: DataContext, cases: NDArray[np.float64], labels: list[str]
) -> Iterator[Finding]:
    limit = context.hypothesis.criterion.max_gap
    assert limit
    stem = split_name(limit.metric)[0]
    metric, label = GAP_METRICS[stem], gap_label(limit.metric)
    usual = 1 - _RATE if stem in ("fpr", "fnr", "selection_rate") else _RATE
    mean, spread = usual, (usual * (1 - usual)) ** 0.5
    assumption = f"{label} is about {typed(round(usual, 2))}"
    if stem == "f1":
        mean = usual / (2 - usual)  # F1 rises with this share of its cases.
    if not metric.is_share:
        size = UNEXPLAINED**0.5 * float(context.dataset.target[context.tested].std())
        mean = size**2 if metric.power == 2 else size * (2 / np.pi) ** 0.5
        spread = NORMAL_SPREAD[metric.power] * mean
        assumption = f"the candidate explains {1 - UNEXPLAINED:.0%} of the variance"
    errors = metric.finish(mean + spread / np.sqrt(cases)) - metric.finish(np.asarray(mean))
    smallest = smallest_limit(errors, context.hypothesis.test.alpha, POWER)
    if grouped := context.hypothesis.resampling.group is not None:
        assumption += " and the rows of a group are independent"
    rarest = int(np.argmin(cases))
    least = f'"{labels[rarest]}" has {int(cases[rarest]):,} {metric.cases}'
    message = (
        f"If {label} is truly the same on the {len(labels):,} levels of "
        f'"{limit.slice}", the study has an {POWER:.0%} chance to rule out a gap of about '
        f"{two_digits(smallest)}, and at_most is {typed(limit.at_most)}. "
        f"That holds if {assumption}."
    )
    if in_time := context.hypothesis.resampling.time_column is not None:
        message = (
            f'The gap in {label} between the {len(labels):,} levels of "{limit.slice}" gets no '
            "figure, since rows that lie near in time are alike. Even independent rows would "
            f"only rule out a gap of about {two_digits(smallest)} if {assumption}, and at_most is "
            f"{typed(limit.at_most)}. Expect a larger one."
        )
    if smallest <= limit.at_most:
        yield note("gap.resolvable", _FIELD, message)
        return
    rows = rounded_up(len(context.rows) * (smallest / limit.at_most) ** 2)
    fix = (
        "The clause can still fail, but will often stay unresolved. Raise at_most, merge levels, "
        f"or get {'at least' if grouped or in_time else 'about'} {rows:,} rows."
    )
    yield warning("gap.too_small", _FIELD, f"The levels are too small: {least}. {message}", fix)
