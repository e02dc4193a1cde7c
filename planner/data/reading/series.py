"""The series and the time step of each row, from the typed columns."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from planner.core.errors import PlanError
from planner.core.folds import Codes
from planner.core.forecast import NO_ROW, Forecast, SeriesIndex
from planner.core.words import counted
from planner.data.history import NUMBER_THEM, SeriesHistory
from planner.data.reading.cell_faults import describe_pair, lookalikes
from planner.data.reading.columns import Typed
from planner.data.reading.distinct import Distinct
from planner.data.reading.grid import Grid, Places, RawColumn, refusal
from planner.data.reading.ordering import time_indices
from planner.data.reading.table_types import type_columns
from planner.data.reading.target import in_order
from planner.data.time_steps import Calendar, calendar_of
from planner.plan.data_schema import Markers, Read


def calendar_of_file(
    grid: Grid, column: RawColumn, read: Read, missing: Markers
) -> Calendar | None:
    """It is None where the column holds anything but regular times."""
    scratch, name = replace(grid, reading=dict(grid.reading), findings=[]), column.name
    values = type_columns(scratch, {name: column}, read, missing, measured=[name])[name].values
    return None if values.dtype == object else calendar_of(values[~np.isnan(values)])


def read_history(
    forecast: Forecast,
    typed: Mapping[str, Typed],
    places: Places,
    needed: NDArray[np.bool_],
    calendar: Calendar | None = None,
) -> SeriesHistory:
    """The `needed` rows must each have a time and a series. Others count where they have both."""
    clock = typed[forecast.order_by]
    own = Typed(clock.kind, clock.values[needed], clock.fault)
    time_indices(forecast.order_by, own, Places(places.numbers[needed], places.unit))
    series = _series_indices(forecast, typed, places, needed)
    rows = np.flatnonzero(~np.isnan(clock.values) & (series != NO_ROW))
    values = clock.values[rows]
    # A row that is not needed, such as a blank copy, gives way to another of its time.
    pairs = pd.DataFrame({"series": series[rows], "time": values}, index=rows)
    pairs = pairs.iloc[np.argsort(~needed[rows], kind="stable")]
    repeats = pairs.index[pairs.duplicated()].to_numpy()
    if needed[repeats].any():
        row = repeats[0]
        twin = rows[(series[rows] == series[row]) & (values == clock.values[row]) & needed[rows]][0]
        raise _repeated_time(forecast, typed, needed, f"{places(twin)} and {places(row)}")
    rows = np.setdiff1d(rows, repeats)
    values, is_given = clock.values[rows], calendar is not None
    calendar = calendar or calendar_of(values)
    steps = calendar.steps(values) if calendar else None
    index = None if steps is None else SeriesIndex(series[rows], steps)
    if calendar is None or index is None or not (is_given or _takes_single_steps(index)):
        raise _irregular(forecast, calendar if is_given else None)
    target = Typed(typed[forecast.target].kind, typed[forecast.target].values[rows])
    return SeriesHistory(
        forecast, calendar, index, target, Places(places.numbers[rows], places.unit), rows
    )


def _series_indices(
    forecast: Forecast, typed: Mapping[str, Typed], places: Places, needed: NDArray[np.bool_]
) -> Codes:
    series, named = np.zeros(len(needed), np.intp), np.ones(len(needed), bool)
    for name in forecast.series:
        ids = Distinct.of_values(typed[name].values).stripped()
        named &= ids.present()
        if len(rows := np.flatnonzero(needed & ~ids.present())):
            message = f'The series column "{name}" is empty on {places.several(rows)}.'
            fix = "Give every row its series, or delete those rows."
            raise refusal("forecast.series", "splits.series", message, fix)
        if typed[name].values.dtype == object and (pair := lookalikes(filter(None, ids.cells))):
            message = f'The series column "{name}" has {describe_pair(ids, pair, places)}.'
            fix = "Spell them alike if they are one series, and else more differently."
            raise refusal("forecast.series", "splits.series", message, fix)
        rank = {
            cell: position
            for position, cell in enumerate(["", *in_order([cell for cell in ids.cells if cell])])
        }
        own = ids.by_row([rank[cell] for cell in ids.cells], np.intp)
        series = np.unique(series * len(rank) + own, return_inverse=True)[1]
    series[named] = np.unique(series[named], return_inverse=True)[1]
    return np.where(named, series, NO_ROW)


def _takes_single_steps(index: SeriesIndex) -> bool:
    """One stray time makes the steps too fine, as do series that are each on days of their own."""
    series, times = index.series[index.order], index.times[index.order]
    distances, counts = np.unique(np.diff(times)[np.diff(series) == 0], return_counts=True)
    return not len(distances) or bool(distances[counts.argmax()] == 1)


def series_columns(columns: Mapping[str, NDArray[Any]], times: NDArray[Any]) -> tuple[str, ...]:
    """This finds one or two columns under whose values no time repeats. The fewest series win."""
    codes = {name: pd.factorize(cells)[0] for name, cells in columns.items()}
    times = pd.factorize(times)[0]
    # A series has rows at many times, and there are about as many as one time has rows.
    most = 4 * int(np.bincount(times[times >= 0]).max())
    few = [name for name, own in codes.items() if own.min() >= 0 and 0 < own.max() < most][:12]
    choices: list[tuple[str, ...]] = [(name,) for name in few]
    choices += [(first, second) for n, first in enumerate(few) for second in few[n + 1 :]]
    found = []
    for names in choices:
        series = np.zeros(len(times), np.int64)
        for name in names:
            series = series * (codes[name].max() + 1) + codes[name]
        count = len(pd.unique(series))
        if count <= most and len(pd.unique(series * len(times) + times)) == len(times):
            found.append((count, len(names), names))
    return min(found, key=lambda entry: entry[:2])[2] if found else ()


def _repeated_time(
    forecast: Forecast, typed: Mapping[str, Typed], needed: NDArray[np.bool_], where: str
) -> PlanError:
    within = " within one series" if forecast.series else ""
    message = f'The time in "{forecast.order_by}" repeats{within}, as on {where}.'
    others = {
        name: column.values[needed]
        for name, column in typed.items()
        if name not in (forecast.target, forecast.order_by)
    }
    fix = "Name the column that tells the series apart under splits.series"
    if names := series_columns(others, typed[forecast.order_by].values[needed]):
        spelled = ", ".join(f'"{name}"' for name in names)
        fix = f"If the rows are several series, set splits.series: [{spelled}]"
    fix += ". Otherwise give each row a time of its own, or merge the rows of one time."
    return refusal("forecast.repeated_times", "splits.series", message, fix)


def _irregular(forecast: Forecast, calendar: Calendar | None) -> PlanError:
    name = forecast.order_by
    message = f'The times in "{name}" are not evenly spaced, so a lag would be no one distance.'
    fix = f"Sum or average the rows over equal periods. {NUMBER_THEM}"
    if calendar:
        message = f'The times in "{name}" do not follow those of training.'
        fix = f"Give times that lie whole steps apart, where a step is {calendar.describe()}."
    return refusal("forecast.irregular_times", "splits.order_by", message, fix)


def history_to_learn_from(
    forecast: Forecast, typed: Mapping[str, Typed], places: Places, has_target: NDArray[np.bool_]
) -> SeriesHistory:
    history = read_history(forecast, typed, places, has_target)
    if not len(history.rows):
        longest = counted(max(history.forecast.lags), "time")
        message = (
            f"No row has all of its lags. The longest goes back {longest}, where one time is "
            f"{history.calendar.describe()}."
        )
        fix = f"Use fewer or shorter lags. {NUMBER_THEM}"
        raise refusal("forecast.rows_without_lags", "data.lags", message, fix)
    return history
