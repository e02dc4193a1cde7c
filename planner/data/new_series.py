"""A file of rows to forecast, which brings the earlier rows of its series along."""

from collections.abc import Collection
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from planner.core.descriptions import ColumnKind
from planner.core.errors import InputError
from planner.core.folds import Rows
from planner.core.forecast import NAIVE_COLUMNS, Forecast
from planner.core.words import counted
from planner.data.dataset import Dataset
from planner.data.history import SeriesHistory
from planner.data.new_rows import NewRows, Training, read_new_rows
from planner.data.reading.columns import Typed
from planner.data.reading.series import read_history
from planner.data.time_steps import Calendar
from planner.plan.data_schema import Read


@dataclass(frozen=True)
class TrainingSeries:
    """A model's file holds this, so that new rows get their lags as the training rows did."""

    forecast: Forecast
    calendar: Calendar
    time_kind: ColumnKind
    classes: tuple[str, ...] = ()
    relabel: dict[str, str] = field(default_factory=dict)


def stored_series(
    dataset: Dataset, relabel: dict[str, str], read: Collection[str]
) -> dict[str, Any] | None:
    """A model's file needs this if any column that the model reads is made from the past."""
    history = dataset.history
    if history is None or not any(name in read for name in history.lags | history.naive):
        return None
    time_kind = dataset.kinds[history.forecast.order_by]
    return asdict(
        TrainingSeries(history.forecast, history.calendar, time_kind, dataset.classes, relabel)
    )


def read_rows_to_forecast(
    path: Path, training: Training, series: TrainingSeries, read: Read
) -> NewRows:
    """Rows after the last target of their series are forecast, or else all that have a past."""
    forecast = series.forecast
    derived = [n for n in training.kinds if n in (*forecast.lag_names, *NAIVE_COLUMNS.values())]
    kinds: dict[str, ColumnKind] = dict.fromkeys(forecast.series, "text")
    kinds |= {name: kind for name, kind in training.kinds.items() if name not in derived}
    kinds[forecast.order_by] = series.time_kind
    kinds[forecast.target] = "category" if series.classes else "number"
    categories = {**training.categories, forecast.target: (*series.classes, *series.relabel)}
    given = read_new_rows(path, replace(training, kinds=kinds, categories=categories), read)
    table = given.features.replace({forecast.target: series.relabel})
    typed = {name: Typed(kind, table[name].to_numpy()) for name, kind in kinds.items()}
    every = np.ones(len(table), bool)
    history = read_history(forecast, typed, given.places, every, series.calendar)
    past = history.lags | history.naive
    table = table.assign(**{name: past[name] for name in derived})
    has_past = table[derived].notna().all(axis=1).to_numpy()
    rows = _to_forecast(history, has_past, path)
    notes = list(given.notes)
    if len(rows) < len(table):
        notes.append(f"The other {counted(len(table) - len(rows), 'row')} gave only the past.")
    return NewRows(
        table.iloc[rows][list(training.kinds)].reset_index(drop=True),
        {name: [cells[row] for row in rows] for name, cells in given.cells.items()},
        tuple(notes),
        replace(given.places, numbers=given.places.numbers[rows]),
    )


def _to_forecast(history: SeriesHistory, has_past: NDArray[np.bool_], path: Path) -> Rows:
    forecast, index, known = history.forecast, history.index, history.has_target
    last = pd.Series(np.where(known, index.times, -1)).groupby(index.series).transform("max")
    is_ahead = index.times > last.to_numpy()
    wanted = is_ahead if is_ahead.any() else has_past
    lacking = np.flatnonzero(wanted & ~has_past) if wanted.any() else np.arange(len(known))
    if len(lacking):
        nearest = min(forecast.lags, default=forecast.horizon)
        furthest = max(forecast.lags, default=max(forecast.horizon, forecast.season))
        raise InputError(
            f"{path} lacks an earlier target that the forecast for "
            f"{history.places.several(lacking)} needs.\n"
            f'Give "{forecast.target}" for the {counted(furthest, "time")} before each row to '
            f"forecast, as far as it is known, and no row more than {counted(nearest, 'time')} "
            f"after the last known one. One time is {history.calendar.describe()}."
        )
    return np.flatnonzero(wanted)
