"""How far apart the times of a series lie, so that a lag is the same distance on every row.

Counting the distinct times would not do, since a missing date would stretch every lag across it.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from planner.core.folds import Codes
from planner.core.words import listing

Coding = Literal["", "days", "weeks", "months", "quarters"]

_DAY = 86_400_000_000
_LENGTHS = {
    "week": 7 * _DAY,
    "day": _DAY,
    "hour": 3_600_000_000,
    "minute": 60_000_000,
    "second": 1_000_000,
    "millisecond": 1_000,
    "microsecond": 1,
}
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_EVERY_DAY = tuple(range(7))
_SLACK = 0.25
"""A time may be off by this share of a step, as after a change of clocks or around a holiday."""
_MOST_STEPS = 50_000_000


@dataclass(frozen=True)
class Calendar:
    counts: Literal["numbers", "microseconds", "months"]
    unit: float
    """One step is so many of what it counts."""
    coding: Coding = ""
    """Numbers such as 20240131, 202405 or 20241 stand for these."""
    weekdays: tuple[int, ...] = _EVERY_DAY
    """Only these days count, and Monday is 0."""
    clock: tuple[int, ...] = ()
    """If any are listed, only these times of the day count."""

    def steps(self, values: NDArray[Any]) -> Codes | None:
        """This counts each time's steps from the first. It is None if the times do not fit."""
        distinct, inverse = np.unique(values, return_inverse=True)
        moments = _decoded(distinct, self.coding)
        if moments is None or (positions := self._positions(moments)) is None:
            return None
        distances = np.diff(positions)
        whole = distances.round()
        if (whole < 1).any() or (abs(distances - whole) > _SLACK).any():
            return None
        if whole.sum() > _MOST_STEPS:
            return None
        return np.concatenate([[0], np.cumsum(whole)]).astype(np.intp)[inverse]

    def _positions(self, moments: NDArray[Any]) -> NDArray[np.float64] | None:
        if self.counts == "numbers":
            return np.asarray(moments / self.unit)
        if self.counts == "months":
            return np.asarray(moments.astype("datetime64[M]").astype(np.int64) / self.unit)
        if self.weekdays == _EVERY_DAY and not self.clock:
            return np.asarray((moments - moments[0]).astype(np.int64) / self.unit)
        days = moments.astype("datetime64[D]")
        mask = [day in self.weekdays for day in _EVERY_DAY]
        if not np.is_busday(days, mask).all():
            return None
        positions = np.busday_count(days[0], days, mask).astype(np.float64)
        if not self.clock:
            return np.asarray(positions)
        clock = (moments - days).astype(np.int64)
        if not np.isin(clock, self.clock).all():
            return None
        return np.asarray(positions * len(self.clock) + np.searchsorted(self.clock, clock))

    @property
    def in_a_day(self) -> int:
        return len(self.clock) or round(_DAY / self.unit)

    @property
    def season(self) -> int | None:
        """This is the usual season: a day of hours, a week of days, or else a year."""
        if self.counts == "months":
            return int(12 // self.unit) if self.unit in (1, 2, 3, 4, 6) else None
        if self.counts == "numbers":
            return None
        if self.in_a_day > 1:
            return self.in_a_day
        return {1: len(self.weekdays), 7: 52}.get(round(self.unit / _DAY))

    def describe(self) -> str:
        """This says how long one step is, as in "one day, from Monday to Friday"."""
        if self.counts == "numbers":
            return f"a difference of {self.unit:.6g}"
        lengths = {"year": 12, "quarter": 3, "month": 1} if self.counts == "months" else _LENGTHS
        noun = next(noun for noun, length in lengths.items() if self.unit % length == 0)
        count = int(self.unit // lengths[noun])
        said = f"one {noun}" if count == 1 else f"{count:,} {noun}s"
        if self.clock and len(self.clock) * self.unit < _DAY:
            said += f", at {len(self.clock):,} times of the day"
        if self.weekdays != _EVERY_DAY:
            names = [_WEEKDAYS[day] for day in self.weekdays]
            in_a_row = len(names) > 2 and self.weekdays[-1] - self.weekdays[0] < len(names)
            said += f", from {names[0]} to {names[-1]}" if in_a_row else f", on {listing(names)}"
        return said


def calendar_of(values: NDArray[Any]) -> Calendar | None:
    """This finds the regular steps on which these dates or numbers lie, if there are any."""
    distinct = np.unique(values)
    if len(distinct) < 2:
        return None
    codings: tuple[Coding, ...] = ("",)
    if distinct.dtype.kind != "M":
        codings = ("days", "months", "weeks", "quarters", "")
    for coding in codings:
        if (moments := _decoded(distinct, coding)) is not None:
            for calendar in _candidates(moments):
                if (coded := replace(calendar, coding=coding)).steps(distinct) is not None:
                    return coded
    return None


def _candidates(moments: NDArray[Any]) -> Iterator[Calendar]:
    distances = np.diff(moments).astype(np.float64)
    least, usual = float(distances.min()), float(np.quantile(distances, 0.5, method="lower"))
    is_exact = bool(np.allclose(distances / least, (distances / least).round(), 0, 1e-6))
    unit = least if is_exact else usual
    if moments.dtype.kind != "M":
        yield Calendar("numbers", unit)
        return
    if least >= 25 * _DAY and not is_exact:
        months = np.diff(moments.astype("datetime64[M]").astype(np.int64))
        if months.min() > 0:
            yield Calendar("months", int(months.min()))
    # Days and hours that never occur, such as weekends and nights, are no gaps but no times.
    days = moments.astype("datetime64[D]")
    span, weekdays = int((days[-1] - days[0]).astype(np.int64)), _EVERY_DAY
    if span >= 14:
        weekdays = tuple(np.unique((days.astype(np.int64) + 3) % 7).tolist())
    if is_exact and unit < _DAY and _DAY % unit == 0 and span >= 3:
        clock = tuple(np.unique((moments - days).astype(np.int64)).tolist())
        if len(clock) * unit < _DAY or weekdays != _EVERY_DAY:
            yield Calendar("microseconds", unit, "", weekdays, clock)
    elif weekdays != _EVERY_DAY and usual < 6 * _DAY and not (is_exact and unit > _DAY):
        yield Calendar("microseconds", _DAY, "", weekdays)
    yield Calendar("microseconds", unit)


def _decoded(distinct: NDArray[Any], coding: Coding) -> NDArray[Any] | None:
    """This returns the dates that numbers stand for, or None if some number stands for none."""
    if distinct.dtype.kind == "M":
        return distinct.astype("datetime64[us]")
    if not coding:
        return distinct
    digits = {"days": 10_000, "weeks": 100, "months": 100, "quarters": 10}[coding]
    if (distinct % 1).any() or distinct[0] < 1800 * digits or distinct[-1] >= 2200 * digits:
        return None
    dates = []
    try:
        for number in distinct.tolist():
            year, rest = divmod(int(number), digits)
            if coding == "days":
                dates.append(date(year, *divmod(rest, 100)))
            elif coding == "weeks":
                dates.append(date.fromisocalendar(year, rest, 1))
            else:
                dates.append(date(year, rest if coding == "months" else 3 * rest - 2, 1))
    except ValueError:
        return None
    return np.array(dates, dtype="datetime64[us]")
