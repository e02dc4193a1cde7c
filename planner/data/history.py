"""The past of each row of a series: its lags, and the naive forecasts for it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from planner.core.digests import digest
from planner.core.findings import Finding, blocking, note, warning
from planner.core.folds import Rows
from planner.core.forecast import NAIVE_COLUMNS, NO_ROW, Forecast, SeriesIndex
from planner.data.reading.columns import Typed
from planner.data.reading.grid import Places
from planner.data.time_steps import Calendar

NUMBER_THEM = "To count only the times that occur, number them in a column and order by that."


@dataclass(frozen=True, eq=False)
class SeriesHistory:
    """It holds every row that has a time, also those that serve only as another row's past."""

    forecast: Forecast
    calendar: Calendar
    index: SeriesIndex
    target: Typed
    places: Places
    sources: Rows
    """These are its rows' positions in the table that it was read from."""

    @cached_property
    def has_target(self) -> NDArray[np.bool_]:
        return np.asarray(~pd.isna(self.target.values))

    @cached_property
    def lags(self) -> dict[str, NDArray[Any]]:
        """A lag is NaN where its series has no target exactly so many times earlier."""
        names = self.forecast.lag_names
        return {name: self.targets_of(self.index.earlier(lag)) for name, lag in names.items()}

    @cached_property
    def naive(self) -> dict[str, NDArray[Any]]:
        """A naive forecast goes further back where the nearest value is missing."""
        forecast, known, columns = self.forecast, np.flatnonzero(self.has_target), {}
        for name, column in NAIVE_COLUMNS.items() if forecast.horizon else ():
            rows = self.index.latest(forecast.distance(name), forecast.period(name), known)
            columns[column] = self.targets_of(rows)
        return columns

    @cached_property
    def rows(self) -> Rows:
        """These rows have a target and every lag. They are the data set's rows, in its order."""
        usable = self.has_target.copy()
        for values in self.lags.values():
            usable &= ~pd.isna(values)
        return np.flatnonzero(usable)

    def targets_of(self, rows: Rows) -> NDArray[Any]:
        return np.where(rows == NO_ROW, np.nan, self.target.values[rows])

    def digest(self) -> str:
        """It covers all that a lag or a naive forecast may read, in any order of the rows."""
        rows = self.index.order[self.has_target[self.index.order]]
        parts = self.index.series[rows], self.index.times[rows], self.target.values[rows]
        return digest(ascii([part.tolist() for part in parts]).encode())

    def findings(self, of_whole_file: Calendar | None = None) -> Iterator[Finding]:
        """`of_whole_file` is the calendar before `data.only` has chosen rows."""
        yield self._of_the_calendar(of_whole_file)
        lacking = np.setdiff1d(np.flatnonzero(self.has_target), self.rows)
        if not len(lacking):
            return
        total, series, times = int(self.has_target.sum()), self.index.series, self.index.times
        message = f"Left out for lacking a lag: {self.places.several(lacking)}, of {total:,}."
        first = pd.Series(times[self.has_target]).groupby(series[self.has_target]).min()
        age = times[lacking] - first[series[lacking]].to_numpy()
        after_gaps = lacking[age >= max(self.forecast.lags)]
        if not len(after_gaps):
            yield note("forecast.rows_without_lags", "data.lags", f"{message} They begin a series.")
            return
        message += (
            f" A time or a target is missing before {self.places.several(after_gaps)}, where "
            f"one time is {self.calendar.describe()}."
        )
        fix = f"Use fewer lags, or add the missing rows. {NUMBER_THEM}"
        grade = blocking if len(after_gaps) > len(self.rows) else warning
        yield grade("forecast.rows_without_lags", "data.lags", message, fix)

    def _of_the_calendar(self, of_whole_file: Calendar | None) -> Finding:
        forecast, calendar = self.forecast, self.calendar
        message = f'One time of "{forecast.order_by}" is {calendar.describe()}.'
        if of_whole_file and of_whole_file.describe() != calendar.describe():
            message += f" Without data.only it would be {of_whole_file.describe()}."
            fix = (
                "If the horizon and the lags count the chosen rows' times, say so under accept. "
                "Otherwise keep those rows, and tell them apart with a feature or a slice."
            )
            return blocking("forecast.time_step", "data.only", message, fix)
        # Where only some days or hours count, 7 and 24 are no longer a week and a day.
        spans = []
        if calendar.clock:
            whole_day = round(np.timedelta64(1, "D") / np.timedelta64(int(calendar.unit), "us"))
            spans.append(("day", whole_day, len(calendar.clock)))
            spans.append(("week", 7 * whole_day, len(calendar.weekdays) * len(calendar.clock)))
        else:
            spans.append(("week", 7, len(calendar.weekdays)))
        stated = (forecast.horizon, forecast.season, *forecast.lags)
        for span, usual, real in spans:
            # In a run of lags such as 1 to 10, the number 7 stands for no week.
            odd = [n for n in stated if n % usual == 0 and n % real and n - 1 not in forecast.lags]
            if odd:
                message += f" So a {span} has {real:,} times, and the plan counts {odd[0]:,}."
                fix = f"Count a {span} as {real:,} in splits.horizon, data.lags and metric.season."
                return blocking("forecast.time_step", "splits.order_by", message, fix)
        return note("forecast.time_step", "splits.order_by", message)
