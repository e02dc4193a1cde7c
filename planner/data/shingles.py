"""Hashes of runs of cells that are too long to recur by chance, or to be guessed.

Records and the journal store what follows from these, so nothing here may change.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from planner.core.folds import Rows
from planner.data.hashing import Hashes, combine

BITS = 56
"""This is how unlikely a run must be, under the model of its column that finds it likeliest."""
_BITS_OF_A_WHOLE = 40
"""A whole column meets each other one once, and not at every offset."""
_LAGS = 7
_LONGEST = 1024
_FEW_LEVELS = 8
_BINS = 256
_NO_CELL = np.uint64(3 << 61)
"""No cell has a code with these top bits."""

Bits = NDArray[np.float64]
Levels = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Shingles:
    hashes: Hashes
    starts: Rows
    length: int


@dataclass(frozen=True, eq=False)
class Series:
    """These are some cells of one column, in some order of the rows."""

    codes: Hashes
    levels: Levels
    """This holds each cell's place among the column's sorted distinct values."""
    numbers: NDArray[np.float64] | None
    """It is None for labels and text, whose order does not outlast recoding."""

    def take(self, rows: Rows) -> Self:
        numbers = None if self.numbers is None else self.numbers[rows]
        return type(self)(self.codes[rows], self.levels[rows], numbers)

    @cached_property
    def models(self) -> tuple[Bits, Bits]:
        """This returns the surprisal of each cell: by itself, and as a step from the one
        before it.
        """
        return surprisal(self.levels), surprisal(np.diff(self.levels, prepend=self.levels[:1]))

    @cached_property
    def is_predictable(self) -> bool:
        """Ids, calendars, designs and sorted columns are predictable, however many values they
        have.
        """
        alone, as_step = self.models
        return bool(3 * as_step.sum() < alone.sum()) or _is_cyclic(self.codes)


def surprisal(symbols: NDArray[np.integer], given: NDArray[np.integer] | None = None) -> Bits:
    """This goes by the symbols' own frequencies.

    Fitted to themselves, they err towards few bits.
    """
    if given is None:
        _, place, counts = np.unique(symbols, return_inverse=True, return_counts=True)
        return np.asarray(np.log2(len(symbols) / counts)[place])
    return surprisal(given.astype(np.int64) << 32 | symbols) - surprisal(given)


def of_values(series: Series) -> Iterator[Shingles]:
    """These runs are short, so that they outlast the removal of many rows."""
    if series.numbers is None or series.levels.max() < _FEW_LEVELS:
        yield from _shingles(series.codes, series.models, 0)
        return
    # The ratio of one step to the next is the same in any unit. Simple ratios fall inside a bin.
    with np.errstate(all="ignore"):
        steps = np.diff(series.numbers)
        turns = np.arctan2(steps[1:], steps[:-1]) / (2 * np.pi)
    bins = np.nan_to_num(np.floor(turns * _BINS + 0.37) % _BINS, nan=_BINS).astype(np.intp)
    models = [surprisal(bins), *(model[2:] for model in series.models)]
    yield from _shingles(bins.astype(np.uint64) | _NO_CELL, models, 2)


def of_pattern(series: Series) -> Iterator[Shingles]:
    """This yields how each cell compares with those before it, which outlasts rescaling and
    recoding.
    """
    levels, count = series.levels, len(series.levels) - _LAGS
    if count < 2:
        return
    now, ordered = levels[_LAGS:], series.numbers is not None
    before = np.stack([levels[_LAGS - lag : -lag] for lag in range(1, _LAGS + 1)])
    equal = before == now
    below = (before < now) & ordered
    symbols = (3 ** np.arange(_LAGS)) @ (equal + 2 * below)
    nearest = np.where(equal.any(axis=0), equal.argmax(axis=0), _LAGS)
    news = 2 * below.sum(axis=0) + equal.any(axis=0) if ordered else nearest
    models = [surprisal(news, np.roll(news, 1))]
    if not ordered or levels.max() < _FEW_LEVELS:
        models.append(surprisal(now, before[0]))
    yield from _shingles(symbols.astype(np.uint64) | _NO_CELL, models, _LAGS)


def _shingles(symbols: Hashes, models: Sequence[Bits], offset: int) -> Iterator[Shingles]:
    """Runs have the two shortest lengths that suffice, since another table may need a
    little more.
    """
    totals = np.pad(np.cumsum(models, axis=1), ((0, 0), (1, 0)))
    if totals[:, -1].min() < _BITS_OF_A_WHOLE:
        return
    hashes, length, lengths = symbols, 1, 0
    while lengths < 2 and 2 * length <= min(len(symbols), _LONGEST):
        halves, count = hashes, len(hashes) - length
        hashes, length = combine([halves[:count], halves[length:]], count), 2 * length
        rare = (totals[:, length:] - totals[:, :-length]).min(axis=0) >= BITS
        if rare.any():
            # What repeats within one table, as a cycle does, will turn up in another.
            once = _occurs_once(halves)
            starts = np.flatnonzero(rare & once[:count] & once[length // 2 :])
            lengths += 1
            yield Shingles(hashes[starts], starts + offset, length)
    if not lengths and len(symbols) <= _LONGEST:
        places = np.arange(len(symbols), dtype=np.uint64)
        whole = combine([places, symbols], len(symbols)).sum(keepdims=True)
        yield Shingles(whole, np.array([offset]), len(symbols))


def _occurs_once(hashes: Hashes) -> NDArray[np.bool_]:
    _, place, counts = np.unique(hashes, return_inverse=True, return_counts=True)
    return np.asarray(counts[place] == 1)


def _is_cyclic(symbols: Hashes) -> bool:
    text = symbols.tobytes()
    return text[: len(symbols) // 2 * symbols.itemsize] in text[symbols.itemsize :]
