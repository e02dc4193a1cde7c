"""What a plan says of its forecasts, and how the earlier rows of a series are found."""

from dataclasses import dataclass

import numpy as np

from planner.core.folds import Codes, Rows

NAIVE_COLUMNS = {"last_value": "(last value)", "seasonal_naive": "(seasonal naive)"}
"""Each naive forecast is worked out once, as a column that only the step of its name reads."""

NO_ROW = -1


@dataclass(frozen=True)
class Forecast:
    """The rows are series in time. Distances are counted in times, such as days or months."""

    target: str
    order_by: str
    series: tuple[str, ...] = ()
    """These columns tell the series of a panel apart."""
    horizon: int = 0
    """It is 0 where the plan only names the series, for a metric."""
    lags: tuple[int, ...] = ()
    season: int = 1

    @property
    def lag_names(self) -> dict[str, int]:
        return {f"{self.target}_lag{lag}": lag for lag in self.lags}

    def period(self, naive: str) -> int:
        """A naive forecast repeats a value from a multiple of so many times earlier."""
        return self.season if naive == "seasonal_naive" else 1

    def distance(self, naive: str) -> int:
        """This is the shortest such multiple that is known at the horizon."""
        period = self.period(naive)
        return -(-self.horizon // period) * period


class SeriesIndex:
    """It finds rows by their series and their time, which counts from 0. No two rows share both."""

    def __init__(self, series: Codes, times: Codes) -> None:
        self.series, self.times = series, times
        self._span = int(times.max(initial=0)) + 1
        keys = series.astype(np.int64) * self._span + times
        self.order: Rows = np.argsort(keys, kind="stable")
        """These are the rows series by series, each in time order."""
        self._keys = keys[self.order]

    def find(self, series: Codes, times: Codes) -> Rows:
        """This returns the row of each series at each time, or NO_ROW."""
        keys = series.astype(np.int64) * self._span + times
        places = np.searchsorted(self._keys, keys).clip(max=len(self._keys) - 1)
        found = (self._keys[places] == keys) & (times >= 0) & (times < self._span)
        return np.where(found, self.order[places], NO_ROW)

    def earlier(self, distance: int) -> Rows:
        """This returns, for each row, the row of its series exactly so many times earlier."""
        return self.find(self.series, self.times - min(distance, self._span))

    def latest(self, distance: int, period: int, known: Rows) -> Rows:
        """This returns, for each row, the latest of the `known` rows of its series that lies at
        least `distance` times earlier, by a multiple of `period`.
        """
        distance, period = min(distance, self._span), min(period, self._span)
        lanes = self.series.astype(np.int64) * period + self.times % period
        starts = np.unique(lanes, return_inverse=True)[1].astype(np.int64) * self._span
        keys = starts + self.times
        known = known[np.argsort(keys[known])]
        places = np.searchsorted(keys[known], keys - distance, side="right") - 1
        if not len(known):
            return places
        return np.where((places >= 0) & (starts[known[places]] == starts), known[places], NO_ROW)
