"""This check finds a rolling mean of the target whose window holds the row to be predicted.

From one row to the next, such a mean moves by the target that enters its window less the one that
leaves. That shows which rows the window holds, however weakly the mean itself follows the target.
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from planner.checks.context import DataContext
from planner.checks.target_leakage import standardised
from planner.core.findings import Finding, blocking
from planner.core.folds import Floats, Rows
from planner.core.words import listed

WIDEST = 370
MISFIT = 0.15
"""The moves may miss those of a window by this much, since the mean may have been rounded."""

_FEWEST_ROWS, _MOST_ROWS, _MOST_ORDERS = 40, 2_000, 6


def rolling_target(context: DataContext) -> Iterator[Finding]:
    dataset = context.dataset
    names = [name for name in context.suspects if dataset.kinds[name] == "number"]
    if not names or len(dataset.classes) > 2 or len(dataset.target) < _FEWEST_ROWS:
        return
    found: dict[str, str] = {}
    for order in islice(_orders(context), _MOST_ORDERS):
        rows = order[-_MOST_ROWS:]
        series = _Series(standardised(dataset.target[rows].astype(float)))
        for name in names:
            if name not in found and (how := series.window_of(context.columns[name][rows])):
                found[name] = how
    if found:
        each = listed([f'"{name}" ({how})' for name, how in found.items()])
        message = f"A rolling mean or sum of the target includes the row's own target: {each}."
        fix = (
            "Compute it from earlier rows only, as with shift(1) before rolling in pandas, or "
            f"{context.leave_out()}."
        )
        yield blocking("leakage.rolling_target", context.features_field, message, fix)


def _orders(context: DataContext) -> Iterator[Rows]:
    """The mean may have been computed in these orders: by time, and within each shop or patient."""
    dataset, rows = context.dataset, np.arange(len(context.dataset.target))
    yield rows
    times = dataset.times
    if times is None:
        date = next((name for name in context.columns if dataset.kinds[name] == "date"), None)
        if date is None:
            if dataset.groups is not None:
                yield np.argsort(dataset.groups, kind="stable")
            return
        times = pd.factorize(context.columns[date], sort=True)[0] + 1
    if (np.diff(times) < 0).any():
        yield np.argsort(times, kind="stable")
    if np.bincount(times).max() == 1 and dataset.groups is None:
        return
    if dataset.groups is not None:
        yield np.lexsort((times, dataset.groups))
    sample = rows[np.isin(times, times[:50])][:20_000]
    for cells in context.columns.values():
        if len(pd.unique(cells[: len(rows) // 8])) > len(rows) // 10 + 1:
            continue  # Its first rows already hold too many values for it to name shops.
        if not pd.DataFrame({"id": cells[sample], "time": times[sample]}).duplicated().any():
            codes = pd.factorize(cells)[0]
            if codes.max() < len(rows) // 10:
                yield np.lexsort((times, codes))


class _Series:
    def __init__(self, target: Floats) -> None:
        self._target, self._widest = target, min(WIDEST, len(target) // 3)
        padded = np.pad(target, self._widest + 1, constant_values=np.nan)
        self._shifted = sliding_window_view(padded, len(target))[:, 1:]
        widths = range(2, self._widest + 1)
        # How far each reaches past the present row, and its width: trailing, then centred.
        self._windows = [(0, w) for w in widths] + [((w - 1) // 2, w) for w in widths[1:30]]
        self._moves = self._moves_of(self._windows)

    def window_of(self, cells: Floats) -> str | None:
        cells = np.where(np.isnan(cells), np.nan, standardised(cells))
        moves = np.diff(cells)
        known = ~np.isnan(moves)
        if np.count_nonzero(moves[known]) < _FEWEST_ROWS / 2:
            return None
        if self._is_exponential(cells):
            return "exponentially weighted"
        # Clipped, since the mean jumps where one series ends and the next begins.
        limit = np.quantile(np.abs(moves[known & (moves != 0)]), 0.9)
        clipped = np.nan_to_num(moves).clip(-limit, limit)
        likeness = self._moves @ clipped / np.linalg.norm(clipped)
        if likeness.max() < 0.5:
            return None
        misfit, best = min((_misfit(moves, self._moves[n]), n) for n in np.argsort(-likeness)[:5])
        if misfit > MISFIT:
            return None
        # On a smooth or periodic target, a window of earlier rows moves much the same.
        width = self._windows[best][1]
        honest = [
            (-lag, w) for w in {1, width - 1, width} for lag in range(1, self._widest - w + 2)
        ]
        rivals = self._moves_of(honest)
        closest = rivals[np.argsort(-(rivals @ clipped))[:5]]
        if min(_misfit(moves, rival) for rival in closest) <= 2 * misfit + 1e-9:
            return None
        return f"over {width} rows"

    def _moves_of(self, windows: list[tuple[int, int]]) -> Floats:
        """Each window gets a vector of moves, which is scaled to length 1."""
        ahead, widths = np.array(windows).T
        last = self._widest + 1 + ahead
        moves = np.nan_to_num(self._shifted[last] - self._shifted[last - widths], copy=False)
        lengths = np.linalg.norm(moves, axis=1, keepdims=True)
        return np.asarray(moves / np.where(lengths > 0, lengths, 1))

    def _is_exponential(self, cells: Floats) -> bool:
        """Such a mean follows from its last value and this row's target.

        The last row's target must predict it far worse.
        """
        # The first rows are weighted otherwise.
        later = np.flatnonzero(~np.isnan(np.diff(cells)))[len(cells) // 5 :] + 1
        if len(later) < _FEWEST_ROWS / 2:
            return False

        def fit(lag: int) -> tuple[float, float]:
            given = np.column_stack([cells[later - 1], self._target[later - lag], later * 0 + 1])
            weights = np.linalg.lstsq(given, cells[later], rcond=None)[0]
            return float(weights[0]), float(((cells[later] - given @ weights) ** 2).mean())

        memory, left = fit(0)
        return 0.1 < memory < 1 and left + 1e-12 < 0.005 * fit(1)[1]


def _misfit(moves: Floats, expected: Floats) -> float:
    """The misfit uses medians, so that the first rows of a series and its gaps do not count."""
    moving = ~np.isnan(moves) & (expected != 0)
    if moving.sum() < _FEWEST_ROWS / 2:
        return np.inf
    ratios = moves[moving] / expected[moving]
    slope = float(np.median(ratios))
    stray = np.count_nonzero(np.nan_to_num(moves[~moving]))
    errors = np.concatenate([np.abs(ratios - slope), np.full(stray, np.inf)])
    return float(np.median(errors)) / slope if slope > 0 else np.inf
