"""These checks find categories that are spelled in two ways, or that only test rows have."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from planner.checks.context import DataContext, share
from planner.core.findings import Finding, blocking, note
from planner.core.folds import TEST, TRAIN
from planner.core.words import counted, listed
from planner.data.reading import spellings
from planner.data.reading.distinct import Distinct
from planner.data.reading.grid import as_yaml, quoted

_FEW_CATEGORIES = 50
_ROWS_OF_EACH = 5


def padded_codes(context: DataContext) -> Iterator[Finding]:
    """Codes such as 01 and 1 in one file may be one ward or two, and only the student knows."""
    hypothesis, dataset = context.hypothesis, context.dataset
    data, group = hypothesis.task.data, hypothesis.resampling.group
    names = [name for name in context.features if name not in context.texts]
    names += [group.column] if group else []
    for name in dict.fromkeys(name for name in names if dataset.kinds[name] == "category"):
        cells = [cell for cell in pd.unique(context.columns[name]) if isinstance(cell, str)]
        if len(cells) > spellings.MOST_CODES:
            continue
        if found := spellings.alike(cells, spellings.without_zeros):
            fix = "If they are one, spell them alike in the data. Else say so under accept."
            yield blocking("data.padded_codes", "data.file", _both(name, found), fix)
    classes = [label for label in dataset.classes if label not in data.relabel.values()]
    if found := spellings.alike(classes, spellings.without_zeros):
        relabel = data.relabel | {label: alike[0] for alike in found for label in alike[1:]}
        fix = f"If they are one, set data.relabel: {as_yaml(relabel)}. Else say so under accept."
        yield blocking("data.padded_codes", "data.relabel", _both(data.target_name, found), fix)


def _both(name: str, found: list[list[str]]) -> str:
    more = f", and {counted(len(found) - 1, 'more such pair')}" if len(found) > 1 else ""
    return (
        f'Column "{name}" has {quoted(found[0][0])} beside {quoted(found[0][1])}{more}. '
        "They differ only in zeros, and would count as different values."
    )


def coded_otherwise(context: DataContext) -> Iterator[Finding]:
    """The test part of a given split may have `male` where the training part has `M`."""
    if context.dataset.parts is None:
        return
    split = context.folds.outer[0].split
    for name in context.features:
        if context.dataset.kinds[name] != "category" or name in context.texts:
            continue
        cells = Distinct.of_values(context.columns[name])
        known = [cell for cell in cells.cells_at(split.train) if cell]
        if not 2 <= len(known) <= min(_FEW_CATEGORIES, len(split.train) / _ROWS_OF_EACH):
            continue
        new = [cell for cell in cells.cells_at(split.test) if cell and cell not in known]
        unknown = float(np.isin(split.test, cells.rows_of(new)).mean())
        if len(new) >= 2 and unknown >= 0.5:
            message = (
                f'In column "{name}", {share(unknown)} of the test rows have a value that training '
                f"lacks: {listed(list(map(quoted, new)), 3)}, where training has "
                f"{listed(list(map(quoted, known)), 3)}. Models can make no use of it there."
            )
            fix = (
                "If the parts code the same things differently, spell them alike in the data. "
                f"If the values are new, {context.leave_out('the column')}."
            )
            yield blocking("data.categories_differ", context.features_field, message, fix)


def unseen_at_test(context: DataContext) -> Iterator[Finding]:
    found = []
    first_repeat = [fold.split.roles for fold in context.folds.outer if fold.repeat == 0]
    parts = [(np.flatnonzero(each == TRAIN), np.flatnonzero(each == TEST)) for each in first_repeat]
    for name in context.features:
        if context.dataset.kinds[name] != "category" or name in context.texts:
            continue
        codes, levels = pd.factorize(context.columns[name])
        count = 0
        for train, test in parts:
            known = np.zeros(len(levels) + 1, dtype=bool)
            known[codes[train]] = known[-1] = True  # an empty cell has the code -1
            count += int(np.count_nonzero(~known[codes[test]]))
        if count:
            found.append(f'"{name}" in {counted(count, "row")}')
    if found:
        when = " in the first repeat" if len(parts) < len(context.folds.outer) else ""
        message = (
            f"Some test rows{when} have a category that their training part lacks: "
            f"{listed(found)}. A model has learnt nothing about such a value."
        )
        fix = "If they are many, merge the rare values in the data."
        yield note("data.unseen_categories", context.features_field, message, fix)
