"""This module recognises a series or a panel in a table, and makes its draft a forecast."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from planner.checks.drift import time_columns
from planner.core.errors import PlanError
from planner.core.findings import Finding, note
from planner.core.forecast import Forecast
from planner.data.history import SeriesHistory
from planner.data.reading.columns import Typed
from planner.data.reading.grid import Places
from planner.data.reading.series import read_history, series_columns
from planner.data.ready_made import ReadyMade
from planner.plan.draft import MARK
from planner.resampling import SCHEMES
from planner.resampling.folds import Nesting
from planner.resampling.pool import Pool
from planner.study.drafting import editing
from planner.study.drafting.choices import DraftChoices
from planner.study.drafting.splitting import FOLDS_TO_TRY, SEED, SplitChoices

_FEWEST_TIMES = 30
_FEWEST_SEASONS = 4


@dataclass(frozen=True, eq=False)
class FoundSeries:
    history: SeriesHistory
    ready_made: tuple[str, ...]
    """These features were computed from earlier targets."""
    is_forecast: bool
    """It is false where the other columns may well be what the study is about."""
    numbered: tuple[str, ...]
    """These features tell the series apart by numbers, which are no quantities."""

    @property
    def lags(self) -> list[int]:
        """They suit any horizon up to one season, and `check` says what a longer one needs."""
        season = self.season
        if season is None:
            return [1, 2, 3]
        return [season, 2 * season] if self._length >= 10 * season else [season]

    @property
    def season(self) -> int | None:
        season = self.history.calendar.season
        return season if season and self._length >= _FEWEST_SEASONS * season else None

    @property
    def _length(self) -> int:
        return int(np.median(np.bincount(self.history.index.series)))

    def question(self, *, is_drafted: bool) -> Finding:
        count = int(self.history.index.series.max()) + 1
        what = f"{count:,} series" if count > 1 else "a series"
        message = f"The rows are {what}, in steps of {self.history.calendar.describe()}."
        fix = "How far ahead do you forecast? Say so under splits.horizon."
        if not is_drafted:
            fix = (
                "This draft takes each row's features as known. If you forecast ahead of time, "
                "run init again with --like forecast --overwrite, and state the horizon."
            )
        return note("forecast.series_found", "splits.horizon", message, fix)

    def _folds(self) -> tuple[int, int]:
        """The folds leave room for the lags, and for any horizon that those suit."""
        times, forecast = self.history.index.times, self.history.forecast
        lagged = replace(self.history, forecast=replace(forecast, lags=tuple(self.lags)))
        pool = Pool(lagged.rows, len(times), None, None, times, grouped=False)
        for folds, inner in FOLDS_TO_TRY:
            scheme = SCHEMES["time"].model_validate({"folds": folds, "horizon": self.lags[0]})
            with suppress(PlanError):
                Nesting(scheme, pool, SEED, inner).folds()
                return folds, inner
        return FOLDS_TO_TRY[-1]

    def settled(self, choices: DraftChoices) -> DraftChoices:
        """A forecast is split by time, keeps every row, and may rightly lean on its past."""
        forecast = self.history.forecast
        honest = (*self.ready_made, *forecast.series, forecast.order_by)
        return replace(
            choices,
            data=choices.data.model_copy(update={"duplicates": "keep"}),
            suspects=tuple(name for name in choices.suspects if name not in honest),
            splits=SplitChoices(self._folds(), order_by=forecast.order_by),
        )


def find_series(choices: DraftChoices) -> FoundSeries | None:
    """A series has a quantity at many regular times, of which none repeats."""
    dataset, target = choices.dataset, choices.data.target_name
    if "last_value" not in dataset.kind.trivial_baselines:
        return None
    columns = {str(name): cells.to_numpy() for name, cells in dataset.table.items()}
    typed = {name: Typed(dataset.kinds[name], cells) for name, cells in columns.items()}
    rows = len(dataset.target)
    for time in time_columns(dataset, target):
        others = {name: cells for name, cells in columns.items() if name not in (time, target)}
        repeats = len(pd.unique(columns[time])) < rows
        series = series_columns(others, columns[time]) if repeats else ()
        forecast = Forecast(target, time, series, horizon=1)
        try:
            history = read_history(forecast, typed, Places(np.arange(rows)), np.ones(rows, bool))
        except PlanError:
            continue
        if np.median(np.bincount(history.index.series)) < _FEWEST_TIMES:
            continue
        features = [name for name in dataset.features if name not in (time, *series)]
        made = ReadyMade(history)
        derived = {name: made.derivation(columns[name]) for name in features}
        lagged = tuple(name for name, how in derived.items() if how and how.is_known)
        numbered = tuple(
            n for n in series if n in dataset.features and dataset.kinds[n] == "number"
        )
        return FoundSeries(history, lagged, bool(lagged) or not features, numbered)
    return None


def as_forecast(text: str, found: FoundSeries, flow: Callable[[Any], str]) -> str:
    """This rewrites a draft, and leaves the horizon to the student. `flow` spells a value."""
    forecast, step = found.history.forecast, found.history.calendar.describe().replace(",", "")
    splits = [
        "splits:",
        "  scheme: time   # each test part comes after its training rows",
        f"  order_by: {flow(forecast.order_by)}",
        *([f"  series: {flow(forecast.series)}"] if forecast.series else []),
        f"  horizon: {MARK} how many steps ahead each row is forecast; a step is {step}>",
        f"  folds: {editing.value(text, 'splits.folds')}",
        "  # development: 0.15   # the earliest rows, to try ideas on with `planner explore`",
    ]
    text = editing.with_entry(text, "splits", "".join(f"{line}\n" for line in splits))
    if not found.ready_made:
        lags = f"lags: {flow(found.lags)}   # earlier targets, none more recent than the horizon\n"
        text = editing.with_entry(text, "data.lags", lags)
    if found.numbered and not editing.has(text, "data.categorical"):
        text = editing.with_entry(
            text, "data.categorical", f"categorical: {flow(found.numbered)}\n"
        )
    if found.season:
        text = editing.with_entry(text, "metric.season", f"season: {found.season}   # in steps\n")
    trivial = "seasonal_naive" if found.season else "last_value"
    return editing.with_value(text, "baselines.trivial", trivial)
