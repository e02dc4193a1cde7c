"""This module chooses how a first plan splits the rows, and into how many folds."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from planner.checks import identity
from planner.checks.drift import drift_down_the_file, time_codes, time_columns, timeline
from planner.checks.hidden_groups import NamedColumns, find_unit
from planner.checks.image_copies import ids_in_names, names_copies
from planner.checks.repeats import distinct_cases
from planner.core.errors import PlanError
from planner.core.folds import Codes
from planner.data.dataset import Dataset
from planner.data.reading.columns import Typed
from planner.data.reading.grid import Places
from planner.data.reading.ordering import group_indices
from planner.data.twins import exact_repeats, units
from planner.experiment.compile import compile_plan
from planner.plan.data_schema import Data
from planner.plan.schema import Plan
from planner.resampling.scheme import Group

SEED = 1
REPEATS = 5
FOLDS_TO_TRY = ((5, 3), (4, 3), (3, 3), (3, 2), (2, 2))

_PLENTY = 100


@dataclass(frozen=True)
class SplitChoices:
    folds: tuple[int, int] | None
    """These are the outer and inner folds. It is None where a class is too rare for any."""
    group: Group | None = None
    possible_group: Group | None = None
    """Only the student knows whether this is a unit, so `check` asks."""
    order_by: str | None = None
    """The draft splits by this column, since the target drifts along it."""
    possible_time: str | None = None
    time_folds: tuple[int, int] | None = None
    """The draft offers a split with these folds, by `possible_time` or else down a drifting file.

    It is None where there is no cause for one, or none can be made.
    """


def choose_splits(
    data: Data, dataset: Dataset, columns: NamedColumns, paths: NamedColumns, places: Places
) -> SplitChoices:
    """`columns` are those that may hold a group, and `paths` those that name images."""
    rows, target = np.arange(len(dataset.target)), data.target_name
    possible_time = next(time_columns(dataset, target), None)
    aspects = dataset.kind.for_dependence(dataset.target)
    whole = dataset.under(aspects[0]) if len(aspects) == 1 else dataset.plain
    possible, is_clear = _stated_group(whole, columns, paths)
    if possible and is_clear:
        cells = {**columns, **paths}[possible.column]
        kind = dataset.kinds.get(possible.column, "file")
        if grouped := _grouped(dataset, possible, Typed(kind, cells), places):
            shuffled = {"repeats": REPEATS, "group": possible}
            if folds := _folds(data, grouped, shuffled):
                in_order = _time_folds(data, dataset, possible_time) if possible_time else None
                return SplitChoices(
                    folds, group=possible, possible_time=possible_time, time_folds=in_order
                )

    together = units(dataset, data.duplicates)
    observations = rows
    if dataset.features:
        observations = distinct_cases(whole, rows, exact_repeats(dataset), together)
    may_recur = possible is not None
    if not possible:
        plain = {name: cells for name, cells in columns.items() if dataset.kinds[name] != "date"}
        features = {name: plain[name] for name in dataset.features if name in plain}
        if unit := find_unit(plain, features, whole.target, observations):
            possible, may_recur = Group(column=unit.name), not unit.fractional

    if found := timeline(whole, rows, target):
        possible_time = found.column
        times = pd.factorize(dataset.table[found.column].to_numpy(), sort=True)[0]
        # Later rows of known people make another claim than new people do, so `check` asks.
        in_doubt = possible and may_recur and _recurs(possible, {**columns, **paths}, times)
        if times.min() >= 0 and not in_doubt:
            by_time = {"scheme": "time", "order_by": found.column}
            if folds := _folds(data, replace(dataset, times=times), by_time):
                return SplitChoices(folds, order_by=found.column)
    drifts = drift_down_the_file(whole.target[observations], whole.classes) is not None
    return SplitChoices(
        _folds(data, dataset, {"repeats": REPEATS}),
        possible_group=possible,
        possible_time=possible_time,
        time_folds=_time_folds(data, dataset, possible_time) if possible_time or drifts else None,
    )


def _time_folds(data: Data, dataset: Dataset, column: str | None) -> tuple[int, int] | None:
    """Without a column, the order is that of the file."""
    times = np.arange(len(dataset.target))
    if column:
        times = time_codes(dataset.table[column].to_numpy())
    return _folds(data, replace(dataset, times=times), {"scheme": "time", "order_by": "?"})


def _stated_group(
    dataset: Dataset, columns: NamedColumns, paths: NamedColumns
) -> tuple[Group | None, bool]:
    """This finds a group by names or spellings, and says if it is clear enough to draft unasked."""
    found = []
    for name, cells in columns.items():
        if ids := identity.repeated_ids(name, dataset.kinds[name], cells, dataset.target):
            # Only a column that is no measurement is taken from the features unasked.
            found.append((name in dataset.features, ids.count, name, ids.pattern))
    for name, cells in paths.items():
        names = [str(cell) for cell in cells]
        if ids := ids_in_names(names, dataset.target):
            found.append((not names_copies(names, ids), ids.count, name, ids.pattern))
    if not found:
        return None, False
    # The coarsest keeps the most rows together.
    in_doubt, _, name, pattern = min(found, key=lambda entry: entry[:2])
    return Group(column=name, pattern=pattern), not in_doubt


def _recurs(group: Group, columns: NamedColumns, times: Codes) -> bool:
    """A group recurs if units of the earlier half of the rows come back in the later half."""
    if group.pattern:
        return True
    codes: NDArray[Any] = identity.ids_of(columns[group.column]).codes
    later = times > np.median(times)
    return bool(later.any() and np.isin(codes[later], codes[~later]).mean() > 0.1)


def _grouped(dataset: Dataset, group: Group, column: Typed, places: Places) -> Dataset | None:
    try:
        # Ids that look alike are still the group. `check` then asks about them.
        groups = group_indices(group, column, places, as_written=True)
    except PlanError:
        return None
    table = dataset.table.assign(**{group.column: column.values})
    return replace(dataset, table=table, groups=groups)


def _folds(data: Data, dataset: Dataset, splits: dict[str, Any]) -> tuple[int, int] | None:
    """Where rows or groups are scarce, or time orders them, the real splitter decides."""
    classes, width = dataset.kind.blocks(dataset.target)
    if dataset.groups is not None:
        classes = np.unique(dataset.groups * width + classes) % width
    if dataset.times is None and np.bincount(classes).min() >= _PLENTY:
        return FOLDS_TO_TRY[0]
    for folds, inner in FOLDS_TO_TRY:
        plan = Plan.model_validate(
            {
                "question": "?",
                "data": data,
                "seed": SEED,
                "splits": {"folds": folds, **splits},
                "metric": {"primary": "?", "why": "?"},
                "candidate": {"external": True},
                "baselines": {"trivial": "?", "strong": {}},
                "selection": {"inner_folds": inner},
                # Halves that are too small change the test, and not the folds.
                "test": {"method": "corrected_t"},
                "success": {},
            }
        )
        try:
            compile_plan(plan).main.folds(dataset)
        except PlanError:
            continue
        return folds, inner
    return None
