"""This module finds the columns that tell the time, and whether the target drifts along them."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats

from planner.checks.context import SAMPLE_ROWS, sample_of, share
from planner.checks.identity import words
from planner.checks.intraclass import as_scores, icc, means_by
from planner.core.folds import Codes, Rows
from planner.data.dataset import Dataset
from planner.data.twins import one_of_each

BLOCKS = 5

_BEYOND_LUCK = 1e-6
_MOST_ROWS = 50_000
_MOST_FEATURES = 40
_FEWEST_STEPS = 30
_YEARS_OF_BIRTHS = 15
_BIRTH_STARTS = ("birth", "born", "dob", "bdate", "bday", "gebur", "geboor", "naiss", "nacim")
_YEAR = re.compile(r"\D*(19|20)\d\d")
_STAMP_WORDS = {"date", "datetime", "timestamp", "time", "ts"}
_PERIOD_WORDS = {"year", "yr", "quarter", "month", "week", "day", "hour", "period", "t", "step"}
_EVENT_STARTS = (
    *("sale", "sold", "order", "visit", "admi", "creat", "post", "publi", "trans", "trade"),
    *("event", "record", "measur", "observ", "sampl", "issue", "purchas", "report", "match"),
)


@dataclass(frozen=True)
class Timeline:
    """A timeline is a column of times along which the target changes."""

    column: str
    change: str
    """This clause says how the target changes."""


def timeline(dataset: Dataset, rows: Rows, target_name: str) -> Timeline | None:
    """This finds the first column of times in whose order the target drifts."""
    for name in time_columns(dataset, target_name):
        cells = dataset.table[name].to_numpy()
        dated = rows[~pd.isna(cells[rows])]
        # Rows of one time are shuffled, since their order in the file is none in time.
        dated = np.random.RandomState(0).permutation(dated[sample_of(len(dated), _MOST_ROWS)])
        dated = dated[np.argsort(cells[dated], kind="stable")]
        times = pd.factorize(cells[dated])[0]
        if len(dated) < 10 * BLOCKS or times[-1] < BLOCKS:
            continue
        target = dataset.target[dated]
        if dataset.groups is None:
            change = _change(target, dataset.classes, times)
        else:
            change = _change_among_groups(target, dataset.classes, times, dataset.groups[dated])
        if change:
            return Timeline(name, change)
    return None


def time_codes(cells: NDArray[Any]) -> Codes:
    """This numbers the times in order. Missing ones are taken to be like the others."""
    times: Codes = pd.factorize(cells, sort=True)[0]
    undated = times < 0
    times[undated] = np.resize(times[~undated], undated.sum())
    return times


def time_columns(dataset: Dataset, target_name: str) -> Iterator[str]:
    """These columns say when each row happened. A date of birth is not one of them."""
    names = [str(name) for name in dataset.table if name != target_name]
    for name in names:
        if dataset.kinds[name] == "date" and not _is_birth_date(dataset, name):
            yield name
    for name in names:
        if dataset.kinds[name] == "number" and _counts_time(name, dataset.table[name].to_numpy()):
            yield name


def _is_birth_date(dataset: Dataset, name: str) -> bool:
    parts = words(name)
    if any(word.startswith(_BIRTH_STARTS) for word in parts):
        return True
    if set(parts) <= _STAMP_WORDS | _PERIOD_WORDS or any(
        w.startswith(_EVENT_STARTS) for w in parts
    ):
        return False
    # The name says nothing. Births lie scattered over decades, in no order and on no calendar.
    cells = dataset.table[name].to_numpy()[:SAMPLE_ROWS]
    days = cells[~pd.isna(cells)].astype("datetime64[D]").astype(float)
    if len(days) < 3 or np.ptp(days) < 365 * _YEARS_OF_BIRTHS:
        return False
    return not _mostly_sorted(days) and not _evenly_spaced(days)


def _counts_time(name: str, cells: NDArray[Any]) -> bool:
    """A column counts time if it numbers days or years, or holds time stamps.

    A duration does neither.
    """
    parts = set(words(name))
    if not parts or not parts <= _STAMP_WORDS | _PERIOD_WORDS | {"index", "no", "nr", "unix", "id"}:
        return False
    known = cells[~np.isnan(cells)]
    if not parts & (_STAMP_WORDS | _PERIOD_WORDS) or len(known) < 3:
        return False
    # Such numbers are dates as 20240131, or seconds since 1970.
    if parts & _STAMP_WORDS and known.min() >= 1e7:
        return True
    if not _evenly_spaced(known):
        return False
    # A clock that starts anew, as the day of the month does, puts no rows in order.
    steps = np.diff(known)
    ordered = (steps >= 0).all() or (steps <= 0).all()
    return bool(ordered or len(pd.unique(known)) == len(known))


def _mostly_sorted(values: NDArray[Any]) -> bool:
    steps = np.diff(values)
    return bool(min((steps > 0).sum(), (steps < 0).sum()) <= 0.2 * len(steps))


def _evenly_spaced(values: NDArray[Any]) -> bool:
    gaps = np.diff(np.unique(values))
    if len(gaps) < BLOCKS:
        return False
    usual = np.median(gaps)
    return bool((np.abs(gaps - usual) <= 0.15 * usual).mean() >= 0.75)


def _change(target: NDArray[Any], classes: tuple[str, ...], times: Codes) -> str | None:
    if change := _between_fifths(target, classes):
        return change
    scores = as_scores(target)
    weighted = means_by(times, scores) * np.sqrt(np.bincount(times))[:, None]
    if how := _follows_itself(weighted, 0.2):
        return f"the target at one time resembles that at the next ({how})"
    if icc(times, scores).reaches(0.1, _BEYOND_LUCK):
        return "rows of one time have similar targets"
    return None


def _change_among_groups(
    target: NDArray[Any], classes: tuple[str, ...], times: Codes, groups: Codes
) -> str | None:
    """The rows of one group are alike without any drift, so each comparison avoids them."""
    groups = np.unique(groups, return_inverse=True)[1]
    if change := _between_fifths(target[one_of_each(groups)], classes):
        return change
    scores, sizes = as_scores(target), np.bincount(groups)
    # Periods are compared by their groups, each of which counts once in a period.
    periods = times * (4 * BLOCKS) // (times[-1] + 1)
    cell = np.unique(periods * len(sizes) + groups, return_index=True)[1]
    if len(cell) < 2 * len(sizes):
        return None
    rest = (scores - means_by(groups, scores)[groups])[cell]
    codes = np.unique(periods[cell], return_inverse=True)[1]
    if icc(codes, rest - rest.mean(axis=0)).reaches(0.2, _BEYOND_LUCK):
        return "the targets of all groups rise and fall together"
    return None


def drift_down_the_file(target: NDArray[Any], classes: tuple[str, ...]) -> str | None:
    """The result says how the target changes along these rows, if that is large and no luck."""
    if classes:
        target = without_appended(target)
    if len(target) < 10 * BLOCKS:
        return None
    steps = np.diff(target)
    # A file sorted by its target says nothing of time.
    if classes and np.count_nonzero(steps) <= 3 * len(classes):
        return None
    if (steps >= 0).all() or (steps <= 0).all():
        return None
    if change := _between_fifths(target, classes):
        return change
    how = _follows_itself(as_scores(target[:_MOST_ROWS]), 0.5)
    return how and f"each row's target resembles that of the next ({how})"


def smooth_features(dataset: Dataset, rows: Rows) -> list[str]:
    """These features move as a time series does, while the target too changes only slowly.

    They tell a series with a few long spells from a file that is merely sorted by class.
    """
    rows = rows[:SAMPLE_ROWS]
    target = dataset.target[rows]
    if not dataset.classes or np.count_nonzero(np.diff(target)) > 3 * len(dataset.classes):
        return []
    codes, smooth = pd.factorize(target)[0], []
    for name in dataset.features[:_MOST_FEATURES]:
        cells = dataset.table[name].to_numpy()[rows]
        if dataset.kinds[name] == "number" and np.count_nonzero(np.diff(cells)) > len(rows) / 2:
            scores = as_scores(cells)
            if _follows_itself(scores - means_by(codes, scores)[codes], 0.85):
                smooth.append(name)
    return smooth


def without_appended(target: NDArray[Any]) -> NDArray[Any]:
    """Rows of a scarce class that were added at the end, to balance the file, are no drift."""
    ends = np.flatnonzero(np.diff(target)) + 1
    for end in ends[::-1][: target.max(initial=0) + 1]:
        if len(target) - end < 20 or (target[:end] == target[-1]).mean() > 0.5:
            break
        target = target[:end]
    return target


def is_strong(target: NDArray[Any], classes: tuple[str, ...]) -> bool:
    """The drift is strong if a row's place in the file tells much of its target, as in a series."""
    scores = as_scores(target[:: len(target) // _MOST_ROWS + 1])
    next_row = (scores[1:] * scores[:-1]).sum() / (scores**2).sum()
    if next_row < 0:
        return False  # The classes were made to take turns.
    if next_row >= 0.5:
        return True
    fifths = np.arange(len(scores)) * BLOCKS // len(scores)
    if icc(fifths, scores).share >= 0.15:
        return True
    # A rare class explains little of the variance, however much it grows.
    return bool(classes) and _class_drift(target, classes, growth=4) is not None


def sorting_column(dataset: Dataset, rows: Rows, target_name: str) -> str | None:
    """This finds the column by which the file is sorted, if that explains all of the drift."""
    rows = rows[:: len(rows) // SAMPLE_ROWS + 1]
    columns = {
        str(name): column.to_numpy()[rows]
        for name, column in dataset.table.items()
        if name != target_name
        and dataset.kinds[str(name)] in ("number", "category")
        and not set(words(str(name))) & (_STAMP_WORDS | _PERIOD_WORDS)
    }
    scores, blocks, keys = as_scores(dataset.target[rows]), np.zeros(len(rows), np.intp), []
    # A file may be sorted by one column, and within each of its values by another.
    while key := next((n for n in columns if _sorts(columns[n], blocks)), None):
        keys.append(key)
        codes = pd.factorize(columns.pop(key), use_na_sentinel=False)[0]
        blocks = pd.factorize(blocks * len(rows) + codes)[0]
        if not _follows_itself(scores - means_by(blocks, scores)[blocks], 0.2):
            return keys[0]
    return None


def _sorts(cells: NDArray[Any], blocks: Codes) -> bool:
    """A column sorts the rows if it has few values, which are in order within each block."""
    codes, values = pd.factorize(cells, sort=cells.dtype != object, use_na_sentinel=False)
    steps = np.diff(codes)[np.diff(blocks) == 0]
    if len(values) > len(cells) / 2 or not 0 < np.count_nonzero(steps) <= len(cells) / 2:
        return False
    if all(_YEAR.match(str(value)) for value in values):
        return False  # Sorted by these, the file is in time order.
    return bool((steps >= 0).all() or (steps <= 0).all())


def _follows_itself(scores: NDArray[np.float64], least: float) -> str | None:
    """The result words the lag-1 autocorrelation, if it reaches `least` and is no luck."""
    scores = scores - scores.mean(axis=0)
    products = (scores[1:] * scores[:-1]).sum(axis=1)
    if len(scores) < _FEWEST_STEPS or not products.any():
        return None
    correlation = products.sum() / (scores**2).sum()
    # Scaled by the products themselves, so that one pair of rare rows proves nothing.
    z = products.sum() / math.sqrt((products**2).sum())
    return f"r = {correlation:.2f}" if correlation >= least and z > 3.7 else None


def _between_fifths(target: NDArray[Any], classes: tuple[str, ...]) -> str | None:
    if len(target) < 10 * BLOCKS or target.min() == target.max():
        return None
    if classes:
        return _class_drift(target, classes)
    thinned = target[:: len(target) // _MOST_ROWS + 1]
    if thinned.min() == thinned.max():
        return None
    test = stats.kruskal(*np.array_split(thinned, BLOCKS))
    if test.pvalue > _BEYOND_LUCK or test.statistic < 0.1 * len(thinned):
        return None
    means = np.array([block.mean() for block in np.array_split(target, BLOCKS)])
    first, last = (f"{means[end]:,.5g}" for end in sorted((means.argmin(), means.argmax())))
    return f"the target's mean moves from {first} in one fifth of the rows to {last} in a later one"


def _class_drift(target: NDArray[Any], classes: tuple[str, ...], growth: int = 2) -> str | None:
    blocks = np.array_split(target, BLOCKS)
    counts = np.array([np.bincount(block, minlength=len(classes)) for block in blocks])
    sizes, overall = counts.sum(axis=1, keepdims=True), counts.sum(axis=0) / len(target)
    rates, expected = counts / sizes, sizes * overall
    statistic = ((counts - expected) ** 2 / np.maximum(expected * (1 - overall), 1e-9)).sum(axis=0)
    drifts = (rates.max(axis=0) >= growth * rates.min(axis=0)) & (expected.min(axis=0) >= 5)
    drifts &= stats.chi2.sf(statistic, BLOCKS - 1) < _BEYOND_LUCK / len(classes)
    if not drifts.any():
        return None
    code = int(np.argmax(statistic * drifts))
    own = rates[:, code]
    first, last = (share(own[end]) for end in sorted((own.argmin(), own.argmax())))
    return (
        f'the share of "{classes[code]}" moves from {first} in one fifth of the rows '
        f"to {last} in a later one"
    )
