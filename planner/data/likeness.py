"""Tells whether two tables are too alike to be two samples, where no cell is equal any more.

A profile holds how the target rises and falls along the order of each column, as the first terms
of a cosine series. Much of that is the chance of one sample. Rounding, sorting, rescaling, imputing
and dropping a few rows leave it almost as it was, while a new sample from the same source changes
it by a known amount. Records and the journal store profiles, so their terms may not change.
"""

import hashlib
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from planner.core.profiles import TERMS, Profile
from planner.data.dataset import Dataset
from planner.data.hashing import combine, number_codes

Numbers = NDArray[np.float64]

_BINS = 256
_MOST_CLASSES, _MOST_COLUMNS, _MOST_CELLS = 12, 24, 4_000_000
_FEWEST_ROWS = 30
_RUN, _RUNS_KEPT, _RUNS_SHARED = 6, 24, 3
_ORDERS = np.arange(1, TERMS + 1)
_REVERSED = (-1.0) ** _ORDERS

_SHARES = np.array([0.003, 0.02, 0.08, 0.08, 0.25])
"""Cleaning moves a column's terms by about one of these shares of a new sample's variance."""
_DRIFTS = np.array([0, 0.02, 0.05, 0.15, 0.1])
"""With each, it bends a strong relation by about this share, however many the rows."""
_REBUILT = 0.3
"""This share of the columns is expected to have no counterpart."""
_LEAST_CHANCE = 0.2
"""A column that leaves less of the target unexplained, as the target itself does, is skipped."""
_ODDS, _ODDS_WITH_SAME_NAMES = 5000, 200
"""A cleaned copy must be so many times likelier than a new sample, to be asked about."""


@dataclass(frozen=True, eq=False)
class _Column:
    name: int
    terms: Numbers
    axes: Numbers
    """In these directions the terms vary independently. Ties leave fewer of them."""
    spreads: Numbers
    """The terms of an unrelated target have this variance along each axis, for one row."""
    chance: Numbers
    """For each class, this share of its variance is left unexplained by the column."""
    weight: float
    """This share of the column is not in any earlier one, and so is new evidence."""


class Likeness:
    """This is one table, ready to be compared with the profiles of others."""

    def __init__(self, dataset: Dataset) -> None:
        target = dataset.known_target
        known = target >= 0 if dataset.classes else np.isfinite(target)
        self._rows, self._columns = int(known.sum()), list[_Column]()
        if self._rows < _FEWEST_ROWS or np.ptp(target[known]) == 0:
            return
        scores, self._rarest = _scores(target[known], has_classes=bool(dataset.classes))
        self._runs = _runs_of(target[known].astype(np.float64))
        most = min(_MOST_COLUMNS, max(4, _MOST_CELLS // self._rows))
        earlier: list[Numbers] = []
        for name in dataset.table.columns[: 4 * _MOST_COLUMNS]:
            bins = _bins(dataset.table[name][known], dataset.kinds[name])
            if bins is None:
                continue
            sample = bins[:: max(1, len(bins) // 2000)].astype(float)
            sample = (sample - sample.mean()) / max(float(sample.std()), 1e-9)
            repeated = max((np.mean(sample * other) ** 2 for other in earlier), default=0)
            earlier.append(sample)
            self._columns.append(_column(str(name), bins, scores, weight=1 - float(repeated)))
            if len(self._columns) == most:
                break

    @property
    def profile(self) -> Profile | None:
        if not self._columns:
            return None
        terms = np.stack([column.terms for column in self._columns], axis=1)
        names = tuple(column.name for column in self._columns)
        return Profile(self._rows, names, terms, tuple(self._runs[:_RUNS_KEPT]))

    def resembles(self, other: Profile) -> bool:
        """This tells whether the other table has about the same rows, and the same target."""
        if not self._columns or max(self._rows, other.rows) > 2 * min(self._rows, other.rows):
            return False
        if len(set(self._runs) & set(other.runs)) >= _RUNS_SHARED:
            return True
        # A class that the columns hardly explain holds the most chance. It may be any of theirs.
        ours = int(np.argmax(np.round(sum(column.chance for column in self._columns), 6)))
        log_odds = np.zeros(len(other.terms))
        for column in self._columns:
            if column.chance[ours] > _LEAST_CHANCE:
                log_odds += column.weight * np.log(self._odds(column, ours, other))
        shared = sum(column.name in other.names for column in self._columns)
        same_names = 2 * shared > min(len(self._columns), len(other.names))
        needed = _ODDS_WITH_SAME_NAMES if same_names else _ODDS
        return bool(np.logaddexp.reduce(log_odds) > np.log(needed * len(other.terms)))

    def _odds(self, column: _Column, our_class: int, other: Profile) -> Numbers:
        """This returns the odds of a cleaned copy against a new sample, for each of their
        classes.
        """
        ours = column.terms[our_class]
        theirs = np.concatenate([other.terms, other.terms * _REVERSED], axis=1)
        new_sample = column.spreads * column.chance[our_class] * (1 / self._rows + 1 / other.rows)
        squares = ((theirs - ours) @ column.axes) ** 2 / new_sample
        own = (ours @ column.axes) ** 2 / new_sample
        drift = (_DRIFTS**2)[:, None, None, None] * (own + own.sum() / TERMS)
        # With few cases of a class, two samples can be equal by chance.
        cleaned = (_SHARES + 1 / self._rarest)[:, None, None, None] + drift
        independent = 1 + drift
        logs = np.log(independent / cleaned) - squares * (1 / cleaned - 1 / independent)
        odds = np.exp(logs.sum(axis=-1) / 2).mean(axis=0)
        # A design or a calendar holds the terms near 0 in every sample, which shows nothing.
        shares = _SHARES[:, None]
        by_design = np.exp((-np.log(shares) - 2 * own * (1 / shares - 1)).sum(axis=-1) / 2).mean()
        odds /= max(float(by_design), 1)
        # Its counterpart is likely the column of the same name, and not turned round.
        weights = np.where(np.array(other.names) == column.name, 10.0 * len(other.names), 1.0)
        weights = np.concatenate([weights, weights / 5])
        return np.asarray(_REBUILT + (1 - _REBUILT) * odds @ weights / weights.sum())


def _scores(target: NDArray[np.generic], *, has_classes: bool) -> tuple[list[Numbers], int]:
    """This returns the target as standardised scores, and how many rows its rarer side has."""
    if has_classes:
        classes, counts = np.unique(target, return_counts=True)
        commonest = classes[np.argsort(-counts, kind="stable")][:_MOST_CLASSES]
        scores = [(target == each).astype(float) for each in commonest]
    else:
        counts = np.unique(target, return_counts=True)[1]
        ranks = pd.Series(target).rank().to_numpy()
        scores = [ranks, -ranks]
    rarest = min(len(target) - int(counts.max()), len(target) // 2)
    if has_classes:
        rarest = min(rarest, int(counts.max()))
    return [(each - each.mean()) / each.std() for each in scores], rarest


def _runs_of(target: Numbers) -> list[int]:
    """A target that hardly ever repeats a value tells its rows by itself, in any order."""
    values = np.unique(target)
    gaps = np.unique(np.diff(values).astype(np.float32))
    if len(values) < 0.8 * len(target) or len(gaps) < 10:
        return []
    codes, count = number_codes(values), len(values) - _RUN + 1
    hashes = combine([codes[start : start + count] for start in range(_RUN)], count)
    # The smallest are the same ones in every table that holds them.
    return [int(each) >> 16 for each in np.sort(hashes)[: 4 * _RUNS_KEPT]]


def _bins(cells: pd.Series, kind: str) -> NDArray[np.intp] | None:
    """This returns each row's place in the column's order, or None where chance did not
    shape it.
    """
    if kind == "file":
        return None
    if kind == "text":
        cells = cells.str.split().str.len()
    if kind == "category" and cells.is_unique and not cells.hasnans:
        return None  # These are ids, which are slow to sort.
    codes, levels = _in_order(cells) if kind == "number" else pd.factorize(cells, sort=True)
    if len(levels) < 2:
        return None
    counts = np.bincount(codes[codes >= 0])
    if len(levels) < len(codes) / 2 and np.ptp(counts) <= 1:
        return None  # This is a factor of a planned design.
    if len(levels) == len(codes) and (kind != "number" or np.ptp(levels) + 1 == len(codes)):
        return None  # These are ids, days or row numbers.
    # An empty cell stands at the median, where imputing would put it too.
    codes[codes < 0] = np.searchsorted(np.cumsum(counts), counts.sum() / 2)
    counts = np.bincount(codes)
    middles = (np.cumsum(counts) - counts / 2) / len(codes)
    return np.asarray(np.unique((middles * _BINS).astype(int), return_inverse=True)[1][codes])


def _in_order(cells: pd.Series) -> tuple[NDArray[np.intp], Numbers]:
    """This gives what `pandas.factorize` does, which is slow where most numbers differ."""
    levels, codes = np.unique(cells.to_numpy(), return_inverse=True)
    codes[cells.isna().to_numpy()] = -1
    return codes, levels[~np.isnan(levels)]


def _column(name: str, bins: NDArray[np.intp], scores: list[Numbers], *, weight: float) -> _Column:
    shares = np.bincount(bins) / len(bins)
    edges = np.concatenate([[0], np.cumsum(shares)])
    # Each cosine is averaged over a bin, so that the order of tied rows does not matter.
    integrals = np.sin(np.pi * np.outer(edges, _ORDERS)) * np.sqrt(2) / (np.pi * _ORDERS)
    cosines = np.diff(integrals, axis=0) / shares[:, None]
    terms = np.array([np.bincount(bins, each) @ cosines / len(bins) for each in scores])
    spreads, axes = np.linalg.eigh(cosines.T @ (cosines * shares[:, None]))
    spreads, axes = spreads[spreads > 0.5], axes[:, spreads > 0.5]
    # Only what the column leaves unexplained is chance.
    explained = ((terms @ axes) ** 2 / spreads).sum(axis=1)
    chance = np.clip(1 - explained + len(spreads) / len(bins), 0, 1)
    plain = "".join(letter for letter in name.casefold() if letter.isalnum())
    hashed = int.from_bytes(hashlib.sha256(plain.encode()).digest()[:2])
    return _Column(hashed, terms, axes, spreads, chance, weight)
