"""Which earlier or later targets a ready-made column was computed from."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from planner.core.folds import Floats
from planner.core.forecast import NO_ROW
from planner.data.history import SeriesHistory
from planner.data.observations import slice_label

_FEWEST_ROWS, _MOST_ROWS = 20, 2_000
_FURTHEST_BACK, _FURTHEST_AHEAD = 400, 15
_WIDTHS, _ROWS_FOR_WINDOWS = (*range(2, 32), 48, 52, 56, 60), 200
_UNEXPLAINED = 0.01
"""A column is made of targets if they leave so little of its variance, as rounding does."""


@dataclass(frozen=True)
class Derivation:
    is_known: bool
    """This says whether all of its targets are known when the forecast is made."""
    distance: int | None = None
    """A plain copy holds the target of so many times earlier."""


class ReadyMade:
    """It holds a sample of a data set's rows against the targets before and after each."""

    def __init__(self, history: SeriesHistory) -> None:
        self._history, count = history, len(history.rows)
        self._sample = np.sort(np.random.RandomState(0).permutation(count)[:_MOST_ROWS])
        self._rows = history.rows[self._sample]
        self._targets, self._classes = history.target.values, None
        if self._targets.dtype == object:
            codes, classes = pd.factorize(self._targets)
            self._targets = np.where(codes < 0, np.nan, codes)
            self._classes = {label: code for code, label in enumerate(classes)}

    def derivation(self, cells: NDArray[Any]) -> Derivation | None:
        """It is None for a column that is not seen to be made of targets."""
        if (distance := self._copied_from(cells)) is not None:
            return Derivation(distance >= self._history.forecast.horizon, distance)
        if cells.dtype.kind != "f":
            return None
        return self._as_a_sum(cells) or self._as_a_statistic(cells)

    def _copied_from(self, cells: NDArray[Any]) -> int | None:
        """This returns how many times earlier the target is what the column holds, if ever."""
        values = self._comparable(cells[self._sample])
        if values is None:
            return None
        distances, targets = self._by_time
        known = ~np.isnan(targets) & ~np.isnan(values)
        equal = np.isclose(targets, values, rtol=1e-6, atol=0)
        counts = known.sum(axis=1)
        shares = np.where(counts >= _FEWEST_ROWS, equal.sum(axis=1) / np.maximum(counts, 1), 0)
        # Chance matches a target that is mostly 0, so the column must do far better than that.
        chance = pd.Series(values).value_counts(normalize=True).mul(self._frequencies).sum()
        # Where distances tie, as in a strictly periodic series, the longest is as true as any.
        best = np.flatnonzero(shares == shares.max())[-1]
        luck = 5 * np.sqrt(chance * (1 - chance) / max(counts[best], 1))
        if shares[best] - chance <= max(0.6 * (1 - chance), luck):
            return None
        if shares[best] < 0.99 and self._follows_as_well(best, shares[best]):
            return None
        return int(distances[best])

    def _follows_as_well(self, best: int, share: float) -> bool:
        """A list price mostly equals a price that seldom changes, but is no copy of it."""
        targets = self._by_time[1]
        pairs = targets[best], targets[best - 1 if best else 1]
        known = ~np.isnan(pairs[0] + pairs[1])
        return bool(known.any() and 1 - share > 0.5 * (pairs[0] != pairs[1])[known].mean())

    def _as_a_sum(self, cells: NDArray[Any]) -> Derivation | None:
        """Rolling means, exponentially weighted means and differences are weighted sums of targets.

        One of older targets alone is explained just as well without the recent ones.
        """
        values, (is_recent, targets) = cells[self._sample], self._by_row
        usable = ~np.isnan(values) & ~np.isnan(targets).any(axis=0)
        if usable.sum() < len(targets) + _FEWEST_ROWS or not np.ptp(values[usable]) > 0:
            return None
        values, targets = _standardised(values[usable]), _standardised(targets[:, usable])
        if (left := _unexplained(targets, values)) >= _UNEXPLAINED:
            return None
        without = _unexplained(targets[~is_recent], values)
        if without > 10 * left + 1e-9:
            return Derivation(is_known=False)
        return Derivation(is_known=True) if without <= 1.5 * left + 1e-9 else None

    def _as_a_statistic(self, cells: NDArray[Any]) -> Derivation | None:
        """A rolling maximum, minimum, median or deviation is found by trying each window."""
        rows, is_recent, statistics = self._windows
        values = cells[self._sample[rows]]
        known = ~np.isnan(values)
        if known.sum() < 2 * _FEWEST_ROWS or not np.ptp(values[known]) > 0 or not is_recent.any():
            return None
        values, statistics = values[known], statistics[:, known]
        rounding = 0.01 * np.abs(values - values.mean()).mean()
        misses = (np.abs(statistics - values) > rounding).sum(axis=1)
        recent, older = misses[is_recent].min(), misses[~is_recent].min(initial=len(values))
        if min(recent, older) > 0.01 * len(values):
            return None
        if older >= recent + 5:
            return Derivation(is_known=False)
        return Derivation(is_known=True) if older <= recent else None

    @cached_property
    def _windows(self) -> tuple[NDArray[np.intp], NDArray[np.bool_], Floats]:
        """This holds some of the sample's rows, which windows are too recent, and their values."""
        is_recent, targets = self._by_row
        rows = np.flatnonzero(~np.isnan(targets).any(axis=0))
        rows = rows[:: len(rows) // _ROWS_FOR_WINDOWS + 1]
        # A window ends before the horizon, or at most two weeks' worth of rows after it.
        ends, recent, statistics = int(is_recent.sum()) + 15, [], []
        for width in (width for width in _WIDTHS if width <= len(targets)):
            windows = sliding_window_view(targets[:, rows], width, axis=0)[:ends]
            statistics += [windows.max(-1), windows.min(-1), np.median(windows, -1)]
            statistics.append(windows.std(-1, ddof=1))
            recent += [is_recent[: len(windows)]] * 4
        if not statistics:
            return rows, np.zeros(0, bool), np.zeros((0, len(rows)))
        return rows, np.concatenate(recent), np.concatenate(statistics)

    def _comparable(self, cells: NDArray[Any]) -> Floats | None:
        if self._classes is None:
            return cells if cells.dtype.kind == "f" else None
        return np.array([self._classes.get(slice_label(cell), np.nan) for cell in cells], float)

    @cached_property
    def _frequencies(self) -> "pd.Series[float]":
        return pd.Series(self._targets).value_counts(normalize=True)

    @cached_property
    def _by_time(self) -> tuple[NDArray[np.intp], Floats]:
        """This holds distances in time, and for each the targets that far before the sample."""
        index, horizon = self._history.index, min(self._history.forecast.horizon, 2_000)
        distances = np.arange(-_FURTHEST_AHEAD, horizon + _FURTHEST_BACK)
        series, times = index.series[self._rows], index.times[self._rows]
        rows = np.array([index.find(series, times - distance) for distance in distances])
        return distances, np.where(rows == NO_ROW, np.nan, self._targets[rows])

    @cached_property
    def _by_row(self) -> tuple[NDArray[np.bool_], Floats]:
        """This holds the targets of the rows around the sample, and which are too recent.

        Windows are mostly counted in rows, as pandas does, whatever times are missing.
        """
        history, index = self._history, self._history.index
        order = index.order[history.has_target[index.order]]
        place = np.zeros(len(index.order), np.intp)
        place[order] = np.arange(len(order))
        length = int(np.median(np.bincount(index.series[order])[index.series[self._rows]]))
        back = min(120, length // 4)
        shifts = np.arange(-min(_FURTHEST_AHEAD, back // 2), back + 1)
        places = place[self._rows] - shifts[:, None]
        rows = order[places.clip(0, len(order) - 1)]
        inside = (places >= 0) & (places < len(order))
        inside &= index.series[rows] == index.series[self._rows]
        too_recent = inside & (
            index.times[self._rows] - index.times[rows] < history.forecast.horizon
        )
        is_recent = 2 * too_recent.sum(axis=1) > inside.sum(axis=1)
        return is_recent, np.where(inside, self._targets[rows], np.nan)


def _standardised(values: Floats) -> Floats:
    values = values / (np.abs(values).max() or 1)
    values = values - values.mean(axis=-1, keepdims=True)
    return np.asarray(values / (values.std() or 1))


def _unexplained(given: Floats, values: Floats) -> float:
    """This is the share of the variance that the best weighted sum leaves."""
    if not len(given):
        return 1.0
    weights = np.linalg.lstsq(given @ given.T, given @ values, rcond=1e-13)[0]
    return float(((values - weights @ given) ** 2).sum() / (len(values) - len(given) - 1))
