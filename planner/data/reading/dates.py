"""Dates as people write them."""

import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Literal

import numpy as np
from numpy.typing import NDArray

DateOrder = Literal["day_first", "month_first"]

_MONTH_NAMES = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_MONTHS = {name[:n]: month for month, name in enumerate(_MONTH_NAMES, 1) for n in (3, 4, 9)}

_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_NAME = r"(?P<month>[a-z]{3,9})\.?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_TIME = (
    r"(?:(?:,? +|T)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?"
    r"\s?(?P<half>[ap]m)? ?(?P<zone>Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)?)?"
)
_EITHER_ORDER = re.compile(
    rf"(?!\d\.\d+\.\d\d$)(?P<a>\d\d?)(?P<gap>[-/]|\. ?)(?P<b>\d\d?)(?P=gap){_YEAR}{_TIME}", re.I
)
_ONE_ORDER = [
    re.compile(form, re.I)
    for form in (
        rf"(?P<year>\d{{4}})(?P<gap>[-/.])(?P<month>\d\d?)(?P=gap)(?P<day>\d\d?){_TIME}",
        rf"{_WEEKDAY}{_DAY}[-/ ]?{_NAME},?[-/ ]?{_YEAR}{_TIME}",
        rf"{_WEEKDAY}{_NAME}[- ]{_DAY},?[- ]{_YEAR}{_TIME}",
        r"(?P<year>(?:1[89]|2[01])\d\d)[-/](?P<month>\d\d)",
        r"(?P<month>\d\d?)/(?P<year>(?:1[89]|2[01])\d\d)",
        rf"{_NAME}[- ](?P<year>\d{{4}})",
    )
]
_LONG_YEAR = re.compile(r"\d{4}")
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?)?")


def parse(cell: str, order: DateOrder) -> datetime | None:
    """A time with a zone becomes UTC."""
    try:
        if _ISO.fullmatch(cell):
            return datetime.fromisoformat(cell)
        if found := _EITHER_ORDER.fullmatch(cell):
            day, month = found.group("a", "b") if order == "day_first" else found.group("b", "a")
            return _build(found.groupdict() | {"day": day, "month": month})
        for form in _ONE_ORDER:
            if found := form.fullmatch(cell):
                return _build(found.groupdict())
    except (ValueError, KeyError, OverflowError):
        pass
    return None


def _build(parts: dict[str, str | None]) -> datetime:
    part = {name: value.lower() for name, value in parts.items() if value}
    year, hour = int(part["year"]), int(part.get("hour", 0))
    if len(part["year"]) == 2:
        year += 2000 if year < 69 else 1900
    if "half" in part:
        hour %= 12
        if part["half"] == "pm":
            hour += 12
    month = int(part["month"]) if part["month"].isdigit() else _MONTHS[part["month"]]
    zone = part.get("zone", "")
    moment = datetime.fromisoformat(
        f"{year:04}-{month:02}-{int(part.get('day', 1)):02}"
        f"T{hour:02}:{part.get('minute', '00')}:{part.get('second', '00')}"
        + (zone if zone[:1] in "+-" else "")
    )
    return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment


def looks_like_date(cell: str) -> bool:
    return parse(cell, "day_first") is not None or parse(cell, "month_first") is not None


def proven_order(cells: Iterable[str]) -> DateOrder | None:
    """The first date that reads only one way, such as 31/01/2024, proves the order."""
    for cell in cells:
        if found := _EITHER_ORDER.fullmatch(cell):
            first, second = int(found["a"]), int(found["b"])
            if (first > 12) != (second > 12):
                return "day_first" if first > 12 else "month_first"
    return None


def reads_two_ways(cell: str) -> bool:
    found = _EITHER_ORDER.fullmatch(cell)
    return found is not None and int(found["a"]) != int(found["b"])


def doubtful_year(
    cells: Sequence[str], moments: Sequence[datetime | None], *, ordered: bool
) -> str | None:
    """This returns a date whose two-digit year may be of another century or, unless `ordered`, come
    first.
    """
    pairs = zip(cells, moments, strict=True)
    short = {cell: moment for cell, moment in pairs if moment and not _LONG_YEAR.search(cell)}
    if not short:
        return None
    latest, earliest = max(short, key=short.__getitem__), min(short.values())
    if short[latest].year >= 2050 and earliest.year < 2000:
        return latest
    if ordered or not all(map(_EITHER_ORDER.fullmatch, short)):
        return None
    # 24-01-31 may be 2024-01-31. That is the likelier reading if it puts the dates closer together.
    others = [moment for cell in short if (moment := parse(f"20{cell}", "day_first"))]
    closer = len(others) == len(short) and max(others) - min(others) < short[latest] - earliest
    return next(iter(short)) if closer else None


def spell_dates(moments: NDArray[np.datetime64]) -> list[str]:
    """This writes ISO 8601, with no more of the time than each moment needs."""
    written: list[str] = np.datetime_as_string(moments.astype("datetime64[us]")).tolist()
    return [text.removesuffix(".000000").removesuffix("T00:00:00") for text in written]
