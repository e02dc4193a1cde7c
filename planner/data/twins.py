"""Rows that repeat one another, and the units of rows that must stay together."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from planner.core.folds import Codes
from planner.data.dataset import Dataset
from planner.plan.data_schema import Duplicates


def first_equal(columns: Iterable[Any], rows: int) -> Codes:
    """This returns, for each row, the first that equals it in every column.

    Missing equals missing.
    """
    first = np.arange(rows)
    alike, codes = first.copy(), np.zeros(rows, dtype=np.intp)
    for column in columns:
        cells, distinct = pd.factorize(np.asarray(column)[alike])
        codes = pd.factorize(codes * (len(distinct) + 1) + cells + 1)[0]
        # A row that already differs from all others needs no further look.
        repeated = np.bincount(codes)[codes] > 1
        alike, codes = alike[repeated], codes[repeated]
        if not len(alike):
            return first
    first[alike] = alike[first_of_each(codes)]
    return first


def first_of_each(codes: Codes) -> Codes:
    """This returns, for each entry, the position of the first entry with its code."""
    _, first, inverse = np.unique(codes, return_index=True, return_inverse=True)
    return first[inverse]


def one_of_each(codes: Codes) -> Codes:
    """This returns the ascending positions of one entry for each code, drawn at random with a fixed
    seed.

    The first entries would not do, since the codes that occur most often would come earliest.
    """
    order = np.random.RandomState(0).permutation(len(codes))
    return np.sort(order[np.unique(codes[order], return_index=True)[1]])


def twins(dataset: Dataset) -> Codes:
    """This returns rows that no model can tell apart: equal in every feature."""
    return first_equal((dataset.table[name] for name in dataset.features), len(dataset.target))


def exact_repeats(dataset: Dataset) -> Codes:
    """This returns twins that are equal in the target too."""
    columns = [
        *(dataset.table[name] for name in dataset.features),
        *np.atleast_2d(dataset.target.T),
    ]
    return first_equal(columns, len(dataset.target))


def without_repeats(dataset: Dataset) -> NDArray[np.bool_]:
    """This returns the rows that `drop` keeps: of exact repeats the first, by time or given part if
    any.
    """
    first, times = exact_repeats(dataset), dataset.parts if dataset.times is None else dataset.times
    order = np.arange(len(first)) if times is None else np.argsort(times, kind="stable")
    kept = np.zeros(len(first), dtype=bool)
    kept[order[np.unique(first[order], return_index=True)[1]]] = True
    return kept


def copies(dataset: Dataset) -> Codes:
    """This returns duplicates in every column of the file, whatever the plan uses."""
    return first_equal((column for _, column in dataset.table.items()), len(dataset.target))


def joined(groups: Codes | None, first_twin: Codes) -> Codes:
    """This merges groups that share a twin. Codes keep the order of the groups, or of the rows."""
    if groups is None:
        return np.unique(first_twin, return_inverse=True)[1]
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    count = int(groups.max()) + 1
    links = coo_array((np.ones(len(groups), bool), (groups, groups[first_twin])), (count, count))
    merged: Codes = connected_components(links, directed=False)[1].astype(np.intp)
    return merged[groups]


def units(dataset: Dataset, duplicates: Duplicates) -> Codes | None:
    """Rows with one code never lie on both sides of a split. None means that each row stands alone.

    The target has no say. Else training would hold just those twins of a test row that
    contradict it, and the better a model learnt, the worse it would score.
    """
    if duplicates == "same_fold":
        return joined(dataset.groups, twins(dataset))
    if duplicates == "drop":
        # A dropped row joins nothing.
        kept, first = np.flatnonzero(without_repeats(dataset)), np.arange(len(dataset.target))
        first[kept] = kept[first_of_each(twins(dataset)[kept])]
        if (first[kept] != kept).any():
            return joined(dataset.groups, first)
    return dataset.groups
