"""These checks ask whether a target's tags are what they seem, and common enough to score."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from planner.checks.context import DataContext, share
from planner.checks.feasibility import FEWEST_ROWS
from planner.core.findings import Finding, blocking, error, note, warning
from planner.core.folds import Rows
from planner.core.words import counted, quoted_list
from planner.data.reading.cell_faults import looks_missing
from planner.data.reading.grid import as_yaml
from planner.measures.measure import Measure
from planner.targets import target_of

_MOST_FORGOTTEN = 50
"""A longer run of 0/1 columns is more likely a bag of words than further tags."""


def doubtful_tags(context: DataContext) -> Iterator[Finding]:
    data, tags = context.hypothesis.task.data, context.dataset.classes
    if len(data.target_names) > 1:
        return
    if marks := [t for t in tags if looks_missing(t) and t not in data.relabel.values()]:
        message = f"The target has the tag {quoted_list(marks)}, which would be scored as any tag."
        fix = (
            f"If it means that no tag applies, add {as_yaml(dict.fromkeys(marks, ''))} to "
            "data.relabel. If the row's tags are unknown, list it under data.missing and set "
            "data.missing_target: drop. If it is a real tag, say so under accept."
        )
        yield blocking("data.target_code", "data.relabel", message, fix)
    further = target_of(data.task).drafted_keys(np.array(tags, dtype=object)).get("tag_separator")
    # Real tags such as "rock" and "hard rock" have spaces too.
    if further and further != " ":
        example = next(tag for tag in tags if further in tag)
        message = f'Some tags look like several that "{further}" joins, as "{example}" does.'
        fix = (
            "Join all tags by one separator, and give it as data.tag_separator. If each is one "
            "tag, say so under accept."
        )
        yield blocking("target.joined_tags", "data.tag_separator", message, fix)


def forgotten_tags(context: DataContext) -> Iterator[Finding]:
    """A tag column that `data.target` leaves out becomes a feature, and tells of the others."""
    data, names = context.hypothesis.task.data, list(context.columns)
    if len(data.target_names) < 2 or data.features:
        return
    beside: set[str] = set()
    for tag in data.target_names:
        place = names.index(tag)
        for run in (names[place + 1 :], reversed(names[:place])):
            for name in run:
                if name in data.target_names or not _holds_marks(context, name):
                    break
                beside.add(name)
    found = [name for name in context.features if name in beside]
    if 0 < len(found) <= _MOST_FORGOTTEN:
        message = (
            f"Beside the tags in the file, the features {quoted_list(found)} hold only 0 and 1. "
            "If they are further tags, a model would learn from part of the answer."
        )
        fix = (
            "Add them to data.target, or list them under data.exclude. If they are known when "
            "the prediction is made, say so under accept."
        )
        yield blocking("leakage.tag_as_feature", "data.exclude", message, fix)


def _holds_marks(context: DataContext, name: str) -> bool:
    values = set(context.dataset.table[name].dropna().unique().tolist())
    return any(values == pair for pair in ({0, 1}, {"0", "1"}, {"false", "true"}))


def untagged_rows(context: DataContext) -> Iterator[Finding]:
    data, metric = context.hypothesis.task.data, context.hypothesis.metric
    untagged = ~context.dataset.target[context.rows].any(axis=1)
    if not untagged.any():
        return
    message = (
        f"No tag applies to {counted(int(untagged.sum()), 'row')} ({share(untagged.mean())}). "
        "Such a row is kept, and any tag that a model gives it counts as wrong."
    )
    if "f1_samples" in (metric.primary, *metric.secondary):
        message += " Its f1_samples is 0 even for the right answer, as in scikit-learn."
    if data.tag_separator is None:
        if metric.primary == "f1_samples":
            fix = "Use f1_micro, which suits such rows."
            yield warning("target.untagged_rows", "data.target", message, fix)
        else:
            yield note("target.untagged_rows", "data.target", message, "")
        return
    fix = (
        "If an empty cell means that nobody has tagged the row, set data.missing: "
        f"{as_yaml({data.target_name: ['']})} and data.missing_target: drop."
    )
    yield warning("target.untagged_rows", "data.target", message, fix)


def rare_tags(context: DataContext) -> Iterator[Finding]:
    hypothesis, tags, outer = context.hypothesis, context.dataset.classes, context.folds.outer
    fewer = "take them off data.target and list them under data.exclude"
    if len(hypothesis.task.data.target_names) == 1:
        fewer = 'merge them under data.relabel, or map them to "" there'
    if hypothesis.resampling.trains:
        unlearnt = _lacking(context, [fold.split.train for fold in outer])
        if names := [tags[place] for place in np.flatnonzero(unlearnt)]:
            message = (
                f"Some training part has no row with {quoted_list(names)}. A model that is made "
                "of steps never predicts such a tag there, and its test rows count as misses."
            )
            yield warning("target.untrained_tags", "data.target", message, f"To avoid it, {fewer}.")
    if len(outer) == 1:
        yield from _thin_tags(context, fewer)
    tested = [fold.split.test for fold in outer]
    if not hypothesis.resampling.scores_each_fold:
        tested = [context.tested]
    for name in (hypothesis.metric.primary, *hypothesis.metric.secondary):
        measure, is_primary = hypothesis.measure(tags, name), name == hypothesis.metric.primary
        field = "metric.primary" if is_primary else "metric.secondary"
        ranks, parts = measure.needs == "score", list(tested)
        if ranks and is_primary:
            parts += [fold.split.test for fold in context.folds.halves]
            parts += [inner.test for fold in context.folds.fitted for inner in fold.inner]
        lacking = _lacking(context, parts) & _tags_scored(measure, len(tags))
        if not (names := [tags[place] for place in np.flatnonzero(lacking)]):
            continue
        lack = f"Some test part has no row with {quoted_list(names)}"
        fix = f"Use f1_micro, or {fewer}."
        if ranks:
            message = f"{lack}, so its {measure.label} is undefined."
            if is_primary:
                yield error("metric.undefined_for_tag", field, message, fix)
            else:
                yield warning("metric.undefined_for_tag", field, message, fix)
        else:
            message = f"{lack}. Such a tag counts as 0 in that part's {measure.label}."
            if is_primary:
                yield warning("metric.absent_tags", field, message, fix)
            else:
                yield note("metric.absent_tags", field, message, fix)


def _thin_tags(context: DataContext, fewer: str) -> Iterator[Finding]:
    """On one test set, the interval allows for a few more rows like those of the rarest tag."""
    tags, measure = context.dataset.classes, context.primary
    counts = context.dataset.target[context.tested].sum(axis=0)
    thin = (counts > 0) & (counts < FEWEST_ROWS) & _tags_scored(measure, len(tags))
    if names := [tags[place] for place in np.flatnonzero(thin)]:
        message = (
            f"The test part has fewer than {FEWEST_ROWS} rows with {quoted_list(names)}, so one "
            f"row can swing its {measure.label}. The interval of the gain will be very wide."
        )
        yield warning("splits.thin_folds", "metric.primary", message, f"Use f1_micro, or {fewer}.")


def _lacking(context: DataContext, parts: list[Rows]) -> NDArray[np.bool_]:
    """This marks the tags that any of these parts lacks."""
    has = context.dataset.target == 1
    return np.asarray(~np.all([has[rows].any(axis=0) for rows in parts], axis=0))


def _tags_scored(measure: Measure, count: int) -> NDArray[np.bool_]:
    """This marks the tags that get a score of their own, however few rows they have."""
    if measure.options.focus is not None:
        return np.asarray(np.arange(count) == measure.options.focus)
    by_tag = measure.definition.scope in ("rate", "curve") and measure.options.average == "macro"
    return np.full(count, by_tag)
