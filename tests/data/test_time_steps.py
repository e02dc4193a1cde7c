"""Times as real files hold them lie on the steps that their authors count."""

import numpy as np
import pandas as pd
import pytest

from planner.core.forecast import NO_ROW, SeriesIndex
from planner.data.time_steps import calendar_of


def dates(freq, periods=120):
    return pd.date_range("2019-01-07", periods=periods, freq=freq)


def in_utc(local):
    return local.tz_localize("Europe/Berlin").tz_convert("UTC").tz_localize(None)


def numbered(times, form):
    return times.strftime(form).astype(float)


OPEN = pd.DatetimeIndex([t for t in dates("h", 24 * 28) if t.day_of_week < 5 and 9 <= t.hour < 17])
CALENDARS = {
    "days": (dates("D"), "one day", 7),
    "days across a change of clocks": (in_utc(dates("D", 400)), "one day", 7),
    "business days": (dates("B"), "one day, from Monday to Friday", 5),
    "three days a week": (
        dates("D", 280)[np.isin(dates("D", 280).day_of_week, (0, 2, 4))],
        "one day, on Monday, Wednesday and Friday",
        3,
    ),
    "every other day": (dates("2D"), "2 days", None),
    "weeks": (dates("W"), "one week", 52),
    "four weeks": (dates("28D"), "4 weeks", None),
    "month starts": (dates("MS"), "one month", 12),
    "month ends": (dates("ME"), "one month", 12),
    "last business days": (dates("BME"), "one month", 12),
    "quarters": (dates("QS"), "one quarter", 4),
    "years": (dates("YS"), "one year", None),
    "hours": (dates("h", 500), "one hour", 24),
    "quarter hours": (dates("15min", 500), "15 minutes", 96),
    "opening hours": (OPEN, "one hour, at 8 times of the day, from Monday to Friday", 8),
    "20190107": (numbered(dates("D"), "%Y%m%d"), "one day", 7),
    "201901": (numbered(dates("MS"), "%Y%m"), "one month", 12),
    "ISO weeks": (numbered(dates("W"), "%G%V"), "one week", 52),
    "20191": ([10.0 * (2000 + n // 4) + n % 4 + 1 for n in range(120)], "one quarter", 4),
    "a counter": (np.arange(120.0), "a difference of 1", None),
    "numbered years": (np.arange(1900.0, 2020), "a difference of 1", None),
    "rounded decimal years": ((2000 + np.arange(120) / 12).round(3), "a difference of 0.083", None),
}


@pytest.mark.parametrize("name", CALENDARS)
def test_missing_times_keep_their_places(name):
    times, step, season = CALENDARS[name]
    kept = np.delete(np.arange(len(times)), [10, 31, 32, 33, 70])
    kept = np.random.RandomState(0).permutation(kept)
    values = np.asarray(times)[kept]
    calendar = calendar_of(values)
    assert (calendar.describe(), calendar.season) == (step, season)
    assert calendar.steps(values).tolist() == kept.tolist()


def test_scattered_times_have_no_calendar():
    assert calendar_of(np.random.RandomState(0).uniform(0, 100, 200)) is None


def test_a_sunday_is_no_business_day():
    calendar = calendar_of(dates("B").to_numpy())
    assert calendar.steps(dates("D", 7).to_numpy()) is None


@pytest.mark.parametrize("seed", range(20))
def test_earlier_rows_are_those_that_a_search_finds(seed):
    random = np.random.RandomState(seed)
    series, times = np.divmod(random.permutation(90)[:50], 30)
    known, period = np.flatnonzero(random.rand(50) < 0.8), random.randint(1, 9)
    distance = period * random.randint(1, 6)
    index = SeriesIndex(series, times)
    exact, latest = index.earlier(distance), index.latest(distance, period, known)
    for row in range(50):
        back = {times[row] - times[n]: n for n in range(50) if series[n] == series[row]}
        assert exact[row] == back.get(distance, NO_ROW)
        fitting = [n for n in back if n >= distance and n % period == 0 and back[n] in known]
        assert latest[row] == (back[min(fitting)] if fitting else NO_ROW)
