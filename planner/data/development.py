"""Which rows are set aside for `explore`, and which the confirmatory run uses."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from planner.core.folds import Codes, Rows
from planner.data.dataset import Dataset
from planner.data.twins import copies, first_of_each, twins, without_repeats
from planner.plan.data_schema import Duplicates

_BLOCK = 20


@dataclass(frozen=True, eq=False)
class Parts:
    """Neither part holds a duplicate that the plan drops."""

    development: Rows
    confirmatory: Rows
    kept: Rows
    """These are all rows but the dropped duplicates."""


def divide(dataset: Dataset, duplicates: Duplicates, share: float | None, seed: int) -> Parts:
    total = len(dataset.target)
    kept = without_repeats(dataset) if duplicates == "drop" else np.ones(total, bool)
    aside = barred = np.zeros(total, dtype=bool)
    if share is not None:
        first_copy = copies(dataset)
        first_twin = None if duplicates == "keep" else twins(dataset)
        if dataset.times is None:
            aside = _priorities(seed, dataset)[first_copy] < share
        else:
            aside = _earliest(dataset.times, share)
        # Twins depend on the features, so they may keep a row from the run but never set it aside.
        for codes in (first_copy, dataset.groups, first_twin):
            if codes is not None:
                barred = barred | np.isin(codes, codes[aside])
    return Parts(np.flatnonzero(aside & kept), np.flatnonzero(~barred & kept), np.flatnonzero(kept))


def _priorities(seed: int, dataset: Dataset) -> NDArray[np.float64]:
    """This returns a number in [0, 1) for each row, set by the seed and the position of the row or
    its group.

    One explored row among the evaluation rows costs a study its status. So no cell counts, not
    even the target: new features, appended rows, merged classes and a larger share all leave a
    development row where it is. Each block of positions spans [0, 1) evenly, which keeps the
    share close to the one asked for.
    """
    positions = np.arange(len(dataset.target))
    if dataset.groups is not None:
        positions = np.unique(first_of_each(dataset.groups), return_inverse=True)[1]
    blocks = int(positions.max()) // _BLOCK + 1
    # NumPy never changes RandomState's stream. The second word parts it from the splitters'.
    draws = np.random.RandomState([seed, 1]).random_sample((blocks, 2, _BLOCK))
    spread: NDArray[np.float64] = (draws[:, 0].argsort(axis=1) + draws[:, 1]) / _BLOCK
    return spread.ravel()[positions]


def _earliest(times: Codes, share: float) -> NDArray[np.bool_]:
    """This returns whole times from the start, until they hold the share."""
    last = np.searchsorted(np.cumsum(np.bincount(times)), round(share * len(times)))
    return np.asarray(times <= last)
