"""Smaller training parts, for a learning curve."""

from collections.abc import Sequence

import numpy as np

from planner.core.folds import Rows
from planner.resampling.pool import Pool


def nested_subsets(pool: Pool, shares: Sequence[float], seed: int) -> list[Rows]:
    """Each subset holds the smaller ones. Groups stay whole, and classes keep their proportions.

    Rows that have an order in time are taken from the latest backwards.
    """
    if pool.times is not None:
        times = pool.times[pool.rows]
        return [pool.rows[times >= np.quantile(times, 1 - share)] for share in shares]
    order = np.random.RandomState(seed).permutation(pool.unit_count)
    strata = np.zeros(len(order), np.intp) if pool.strata is None else pool.strata
    place = np.empty(len(order))
    for stratum in np.unique(strata):
        units = order[strata[order] == stratum]
        place[units] = np.arange(len(units)) / len(units)
    return [pool.rows[place[pool.unit_of] < share] for share in shares]
