"""These checks find rows that belong together or follow one another, where the folds ignore it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from planner.checks.context import DataContext, share
from planner.checks.drift import (
    BLOCKS,
    drift_down_the_file,
    is_strong,
    smooth_features,
    sorting_column,
    time_codes,
    time_columns,
    timeline,
)
from planner.checks.hidden_groups import find_item, find_unit
from planner.checks.identity import Ids, ids_of, inner_ids, repeated_ids
from planner.checks.image_copies import ids_in_names
from planner.checks.repeats import are_copies, distinct_cases
from planner.checks.row_needs import can_halve, tried
from planner.checks.target_leakage import leaking_gaps
from planner.core.findings import Finding, blocking, note, warning
from planner.core.folds import Codes, Rows
from planner.core.items import as_text
from planner.core.words import quoted_list
from planner.data.dataset import Dataset
from planner.data.twins import exact_repeats
from planner.measures.items.texts import words_of
from planner.plan.default_tests import FEWEST_GROUPS, ON_SMALL_HALVES
from planner.resampling import SCHEMES

FEW_GROUPS = 20
_FEWEST_ITEMS = 10
_TIME_FOLDS = SCHEMES["time"]().fold_count
_NO_TIME_SPLIT = "A split by time cannot be made, since some period would lack rows or a class."


def related_rows(context: DataContext) -> Iterator[Finding]:
    """Each cause is named once: rows of one person also make a file look as if it drifted."""
    if not context.shuffled:
        return
    dataset, resampling = context.dataset, context.hypothesis.resampling
    found: list[Finding] = []
    if resampling.trains:
        rows = distinct_cases(dataset, context.rows, context.repeats, context.observations.groups)
        found += _shared_ids(context, rows)
    if not resampling.draws_parts and not resampling.group and not _any_blocks(found):
        found += _repeated_items(context)
    if resampling.trains and context.drawn_at_random:
        found += _dates(context)
        if not _any_blocks(found):
            found += _row_order(context, rows)
    yield from found


def _any_blocks(findings: list[Finding]) -> bool:
    return any(finding.blocks for finding in findings)


def _possible_ids(context: DataContext) -> dict[str, NDArray[Any]]:
    """Any column with no other role may hold ids. A column of files is given by its paths."""
    hypothesis, dataset = context.hypothesis, context.dataset
    taken = {*hypothesis.task.roles.targets, *(a.stated.column for a in dataset.answers.values())}
    if group := hypothesis.resampling.group:
        taken.add(group.column)
    columns = context.columns | dict(dataset.paths)
    return {name: cells for name, cells in columns.items() if name not in taken}


def _plain(context: DataContext, columns: dict[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    """Dates and files are left out, since they have checks of their own."""
    kinds = context.dataset.kinds
    return {name: cells for name, cells in columns.items() if kinds[name] not in ("date", "file")}


def _stated_ids(context: DataContext, name: str, cells: NDArray[Any]) -> Ids | None:
    """These ids are recognised by the column's name, or by the spelling of its cells."""
    dataset = context.dataset
    if name in dataset.paths:
        return ids_in_names(cells.tolist(), dataset.target)
    return repeated_ids(name, dataset.kinds[name], cells, dataset.target)


def _shared_ids(context: DataContext, rows: Rows) -> Iterator[Finding]:
    """`rows` holds one row of each group and of each set of copies."""
    dataset, group = context.dataset, context.hypothesis.resampling.group
    columns, asked = _possible_ids(context), False
    for name, cells in columns.items():
        if (ids := _stated_ids(context, name, cells)) and (said := _crossing(context, name, ids)):
            if group:
                yield note("leakage.other_ids", "splits.group", *said)
            else:
                asked = True
                yield blocking("leakage.repeated_ids", "splits", *said)
    if asked or context.hypothesis.task.data.generate:
        return
    plain = _plain(context, columns)
    features = {name: plain[name] for name in context.features if name in plain}
    if dataset.labelled is not None:
        rows = rows[dataset.labelled[rows]]
    unit = find_unit(plain, features, dataset.target, rows)
    if unit and (said := _crossing(context, unit.name, ids_of(plain[unit.name]))):
        message = (
            f'Rows with the same "{unit.name}" are alike, as those of one person are. {said[0]}'
        )
        fix = f"{said[1]} If it is an ordinary category or measurement, say so under accept."
        yield blocking("leakage.repeated_ids", "splits", message, fix)


def _crossing(context: DataContext, name: str, ids: Ids) -> tuple[str, str] | None:
    """The result is the message and the fix, if these ids lie on both sides of the splits."""
    dataset = context.dataset
    shared, tested = context.crossing(ids.codes)
    # A code that is given after the outcome groups nothing.
    if shared < 0.05 * tested or leaking_gaps(
        context.columns[name], dataset.target, dataset.classes
    ):
        return None
    source = f'"{name}"'
    if ids.pattern:
        source = f"A part of {source}" if name in dataset.paths else f"The start of {source}"
    message = (
        f"{source} looks like an id with {ids.count:,} values, and {share(shared / tested)} of "
        "test rows share theirs with a training row. A model can score by recognising them."
    )
    if not context.hypothesis.resampling.keeps_units_whole:
        return message, "If the claim is about new ones, put all the rows of each into one part."
    spelled = ids.as_group(f'"{name}"')
    fix = f"If the claim is about new ones, set splits.group: {spelled}."
    if ids.count < context.hypothesis.resampling.fold_count:
        fix += " So few groups need fewer folds, and `planner check` then says how many."
    return message, fix


def _repeated_items(context: DataContext) -> Iterator[Finding]:
    """A test over rows counts each as new evidence, though several may score the same item."""
    dataset, rows, columns = context.dataset, context.tested, _possible_ids(context)
    harm = f"The test would count them as {len(rows):,} independent items, and be far too sure."
    answers = {a.stated.column: context.columns[a.stated.column] for a in dataset.answers.values()}
    found = {name: _stated_ids(context, name, cells) for name, cells in columns.items()}
    if context.hypothesis.resampling.trains:
        plain = _plain(context, columns)
        features = {name: plain[name] for name in context.features if name in plain}
        observations = distinct_cases(dataset, rows, context.repeats, context.observations.groups)
        item = (
            find_unit(plain, features, dataset.target, observations)
            if dataset.seal is None
            else None
        )
    else:
        item = find_item(columns, answers | {"": dataset.target}, rows)
    if item:
        found[item.name] = found[item.name] or ids_of(columns[item.name])
    for name, ids in found.items():
        # A few sites or topics are what the claim is about, and no sample of items.
        if ids and _FEWEST_ITEMS <= (count := len(np.unique(ids.codes[rows]))) <= 0.9 * len(rows):
            message = f'The test rows hold only {count:,} different values of "{name}". {harm}'
            spelled = ids.as_group(f'"{name}"')
            fix = f"Set splits.group: {spelled}, so that the rows of each count as one."
            yield blocking("leakage.repeated_items", "splits", message, fix)
            return
    # An item that is asked twice is the same item, whatever the systems make of it.
    telling = context.hypothesis.task.roles.targets if dataset.items else tuple(answers)
    if (
        dataset.features if dataset.items else answers
    ) and not context.hypothesis.resampling.trains:
        scored = replace(dataset, features=(*dataset.features, *telling))
        count = len(np.unique(exact_repeats(scored)[rows]))
        if count <= 0.9 * len(rows) and (_has_texts(dataset) or are_copies(scored, rows)):
            message = f"Only {count:,} test rows differ, and the others repeat them. {harm}"
            fix = "Remove the repeats, or give each item an id and make that splits.group."
            yield blocking("leakage.repeated_items", "splits", message, fix)


def _has_texts(dataset: Dataset) -> bool:
    """Items with the same text of several words are not equal by chance."""
    for name in dataset.features if dataset.items else ():
        assert dataset.items
        cells = dataset.items.cells[name][:200]
        if sum(len(words_of(as_text(cell))) for cell in cells) >= 4 * len(cells):
            return True
    return False


def group_column(context: DataContext) -> Iterator[Finding]:
    hypothesis, dataset = context.hypothesis, context.dataset
    if (group := hypothesis.resampling.group) is None or dataset.groups is None:
        return
    rows = len(context.rows)
    count = np.count_nonzero(np.bincount(dataset.groups[context.rows]))
    if count > 0.98 * rows:
        message = (
            f"splits.group finds {count:,} groups in {rows:,} rows, "
            "so it keeps next to no rows together."
        )
        fix = "Name the column that repeats for each person or site, or cut it out with pattern."
        if group.column in dataset.paths:
            ids = ids_in_names(dataset.paths[group.column].tolist(), dataset.target)
        else:
            ids = inner_ids(context.columns[group.column], dataset.target)
        if ids:
            spelled = ids.as_group(f'"{group.column}"')
            fix = f"A part of its cells repeats: {spelled} gives {ids.count:,} groups."
            yield blocking("leakage.group_per_row", "splits.group", message, fix)
        else:
            yield warning("leakage.group_per_row", "splits.group", message, fix)
    elif count <= FEW_GROUPS:
        yield _few_groups(context, group.column, int(count))


def _few_groups(context: DataContext, column: str, count: int) -> Finding:
    hypothesis, scheme = context.hypothesis, context.hypothesis.resampling
    message = (
        f'There are only {count} values of "{column}", and the result rests on those, however '
        "many rows they hold."
    )
    if count < FEWEST_GROUPS:
        message += f" With fewer than {FEWEST_GROUPS} groups, no test is known to keep its level."
        fix = (
            "Get more groups. If the claim is only about these ones, group by a finer unit, "
            "such as the patient and not the hospital."
        )
        return blocking("splits.few_groups", "splits.group", message, fix)
    if hypothesis.test.method == "half_samples":
        fix = "The interval will be wide. More groups would help most."
        return note("splits.few_groups", "splits.group", message, fix)
    message += " With so few, this test can find differences more often than alpha says."
    fix = "Use test.method: half_samples."
    if "half_samples" not in scheme.tests:
        fix = "If the models can be refitted, use scheme kfold with the test half_samples."
        scheme = SCHEMES["kfold"](group=scheme.group, development=scheme.development)
    if not can_halve(replace(hypothesis, resampling=scheme), context.dataset):
        fix = "Get more groups."
        if (
            ON_SMALL_HALVES in hypothesis.resampling.tests
            and hypothesis.test.method != ON_SMALL_HALVES
        ):
            fix = f"Use test.method: {ON_SMALL_HALVES}, or get more groups."
    return warning("splits.few_groups", "splits.group", message, fix)


def _dates(context: DataContext) -> Iterator[Finding]:
    dataset, target = context.dataset, context.hypothesis.task.roles.target
    grouped = context.hypothesis.resampling.group is not None
    if found := timeline(dataset, context.rows, target):
        message = (
            f'In the order of "{found.column}", {found.change}. '
            "Shuffled folds let a model learn from the future."
        )
        fix = _time_advice(context, found.column)
        fix += " If the claim is only about this same period, say so under accept."
        yield blocking("leakage.shuffled_dates", "splits", message, fix)
        return
    for name in () if grouped else time_columns(dataset, target):
        dates = ids_of(context.columns[name])
        shared, tested = context.crossing(dates.codes)
        if dataset.kinds[name] == "date" and dates.count > BLOCKS and 2 * shared > tested:
            message = (
                f'Of the test rows, {share(shared / tested)} share their "{name}" with a training '
                "row. The target shows no drift, but shuffled folds test no forecast."
            )
            fix = f"{_time_advice(context, name)} To keep each date together, make it splits.group."
            yield warning("leakage.shuffled_dates", "splits", message, fix)


def _time_advice(context: DataContext, column: str) -> str:
    cells = context.columns[column]
    if not (counts := _time_folds(context, time_codes(cells))):
        return _NO_TIME_SPLIT
    folds, inner = counts
    keys = f'scheme: time, order_by: "{column}"'
    if folds != _TIME_FOLDS:
        keys += f", folds: {folds}"
    fix = f"To predict later rows, use splits: {{{keys}}}"
    if inner != context.hypothesis.selection.inner_folds:
        fix += f" with selection.inner_folds: {inner}"
    return f"{fix}. Every row then needs its time." if pd.isna(cells).any() else f"{fix}."


def _time_folds(context: DataContext, times: Codes) -> tuple[int, int] | None:
    """This finds numbers of outer and inner folds with which the rows can be split by time."""
    hypothesis, dataset = context.hypothesis, replace(context.dataset, times=times, groups=None)
    test = hypothesis.test.model_copy(update={"method": SCHEMES["time"].general_test})
    for inner in dict.fromkeys((hypothesis.selection.inner_folds, 2)):
        selection = hypothesis.selection.model_copy(update={"inner_folds": inner})
        for folds in range(_TIME_FOLDS, 1, -1):
            scheme = SCHEMES["time"].model_validate({"folds": folds})
            if tried(
                replace(hypothesis, resampling=scheme, selection=selection, test=test), dataset
            ):
                return folds, inner
    return None


def _row_order(context: DataContext, rows: Rows) -> Iterator[Finding]:
    dataset, data = context.dataset, context.hypothesis.task.data
    if data.builtin or data.generate or data.folder:
        return
    change = drift_down_the_file(dataset.target[rows], dataset.classes)
    if change is None:
        if len(smooth := smooth_features(dataset, rows)) < 2:
            return
        change = f"the classes come in long spells, and {quoted_list(smooth)} move slowly"
    elif column := sorting_column(dataset, rows, data.target_name):
        message = f'Down the file, {change}. The file is sorted by "{column}", which explains it.'
        fix = f'If the claim is about new values of "{column}", make it splits.group.'
        yield warning("leakage.row_order", "splits", message, fix)
        return
    message = (
        f"Down the file, {change}. If the rows are in time order, "
        "shuffled folds let a model learn from the future."
    )
    fix = _NO_TIME_SPLIT
    if counts := _time_folds(context, np.arange(len(dataset.target))):
        folds, inner = counts
        fix = "Use scheme: time, with a date or a row number as splits.order_by."
        if (folds, inner) != (
            context.hypothesis.resampling.fold_count,
            context.hypothesis.selection.inner_folds,
        ):
            fix += f" Set splits.folds: {folds} and selection.inner_folds: {inner}."
    fix += " If the order means nothing, say so under accept."
    grade = blocking if is_strong(dataset.target[rows], dataset.classes) else warning
    yield grade("leakage.row_order", "splits", message, fix)
