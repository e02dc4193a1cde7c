"""These checks ask whether the rows suffice for the folds, and suit the models."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from planner.checks.context import DataContext, PlanContext
from planner.checks.row_needs import tried
from planner.checks.rules.models import missing_value_findings
from planner.checks.rules.tests import never_significant
from planner.core.findings import Finding, note, warning
from planner.core.folds import TEST
from planner.core.words import capital, counted
from planner.resampling.pool import Pool
from planner.stats.methods import METHODS

FEWEST_ROWS = 5
FEWEST_GROUPS = 3
_MOST_FOLDS_TO_TRY = 5


def thin_folds(context: DataContext) -> Iterator[Finding]:
    if not (thin := _thinnest(context)):
        return
    noun, fewest = thin
    classes, holdout = context.dataset.classes, len(context.folds.outer) == 1
    of = f' of class "{classes[fewest.argmin()]}"' if len(fewest) == len(classes) else ""
    message = (
        f"{'The' if holdout else 'A'} test part has only "
        f"{counted(int(fewest.min()), noun)}{of}, so one {noun} can swing its score."
    )
    fixes = []
    if not context.hypothesis.resampling.draws_parts:
        fixes.append("use scheme kfold")
    elif holdout:
        fixes.append("raise splits.test_size")
    elif count := _fewer_folds(context):
        fixes.append(f"use {count} folds")
    fixes.append("merge classes with data.relabel" if len(fewest) > 2 else "get more data")
    yield warning("splits.thin_folds", "splits", message, f"{capital(', or '.join(fixes))}.")


def _thinnest(context: DataContext) -> tuple[str, NDArray[np.intp]] | None:
    """The result is what some test part has too few of, and the least count of each class."""
    dataset = context.dataset
    classes, width = dataset.kind.blocks(dataset.target)
    pairs = None
    if dataset.groups is not None and not context.folds.outer[0].name:
        kinds, pairs = np.unique(dataset.groups * width + classes, return_inverse=True)
    rows, groups = [], []
    for fold in context.folds.outer:
        tested = fold.split.roles == TEST
        rows.append(np.bincount(classes[tested], minlength=width))
        if pairs is not None:
            held = kinds[np.flatnonzero(np.bincount(pairs[tested]))]
            groups.append(np.bincount(held % width, minlength=width))
    for counts, noun, least in ((rows, "row", FEWEST_ROWS), (groups, "group", FEWEST_GROUPS)):
        if counts and (fewest := np.min(counts, axis=0)).min() < least:
            return noun, fewest
    return None


def _fewer_folds(context: DataContext) -> int | None:
    """This finds a lower number of folds that can be made, and of which none is thin."""
    hypothesis, dataset = context.hypothesis, context.dataset
    scheme = hypothesis.resampling
    if scheme.size_key != "folds":
        return None
    classes, width = dataset.kind.blocks(dataset.target)
    rarest = int(np.bincount(classes[context.rows], minlength=width).min())
    most = min(scheme.fold_count - 1, rarest // FEWEST_ROWS, _MOST_FOLDS_TO_TRY)
    for count in range(most, 1, -1):
        fewer = replace(hypothesis, resampling=scheme.model_copy(update={"folds": count}))
        if (other := tried(fewer, dataset)) and not _thinnest(other):
            return count
    return None


def few_groups(context: DataContext) -> Iterator[Finding]:
    """Where each group is a fold, their number is the test's whole sample."""
    hypothesis, outer = context.hypothesis, context.folds.outer
    if not outer[0].name:
        return
    count, method, alpha = len(outer), METHODS[hypothesis.test.method or ""], hypothesis.test.alpha
    if method.smallest_p(count) >= alpha:
        cause = f"only {counted(count, 'group')}"
        yield never_significant(method, count, alpha, cause, "Remove test.method.")


def unscored_rows(context: DataContext) -> Iterator[Finding]:
    """A time split cannot move a row to its group or twin, so it leaves the row out."""
    hypothesis, dataset = context.hypothesis, context.dataset
    if context.shuffled or context.observations.groups is None:
        return
    rows = hypothesis.task.divide(dataset).confirmatory
    pool = Pool(rows, len(dataset.target), None, None, dataset.times, grouped=False)
    splits = hypothesis.resampling.outer(pool, hypothesis.seed)
    due, scored = sum(len(split.test) for split in splits), len(context.tested)
    if scored >= due:
        return
    ties, remedies = [], []
    if hypothesis.resampling.group:
        ties.append("group")
        remedies.append("remove splits.group")
    if hypothesis.task.data.duplicates != "keep":
        ties.append("features")
        remedies.append("set data.duplicates to keep")
    message = (
        f"Only {scored:,} of the {due:,} rows in the test periods are scored, since the other "
        f"{due - scored:,} share their {' or '.join(ties)} with a training row. The result "
        "speaks only of cases that are new to the model."
    )
    fix = f"To score every later row, {' and '.join(remedies)}."
    field = "splits.group" if hypothesis.resampling.group else "data.duplicates"
    yield warning("splits.unscored_rows", field, message, fix)


def missing_values(context: DataContext) -> list[Finding]:
    dataset = context.dataset
    # Development rows count too, since `explore` fits the same steps on them.
    gaps = [name for name in context.features if pd.isna(context.columns[name]).any()]
    return missing_value_findings(context.hypothesis, dataset.kinds, dataset.features, gaps)


def declarations(context: PlanContext) -> Iterator[Finding]:
    data = context.hypothesis.task.data
    if data.prior_exposure:
        message = f"The author states this prior exposure to the data: {data.prior_exposure}"
        fix = "Judge whether that could have shaped the plan."
        if not data.saw_results:
            fix += " If it included a result on these rows, set data.saw_results: true."
        yield note("data.prior_exposure", "data.prior_exposure", message, fix)
    if not isinstance(context, DataContext):
        message = "The data is pending, so leakage, fold sizes and slices are unchecked."
        yield note("data.pending", "data.pending", message, "`planner bind` checks them.")
