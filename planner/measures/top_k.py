"""Precision and recall at k within each query, as a mean over the queries.

A query is a group of rows that is ranked by itself. Every query counts once, whatever its size.
As in trec_eval, precision divides by k even where a query has fewer rows.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from planner.core.folds import Floats
from planner.core.predictions import FoldPrediction
from planner.measures.tally import MeasureOptions, Tally


def share_in_top(scores: Floats, queries: NDArray[np.intp], k: int) -> Floats:
    """This gives each row's chance to be among its query's top k, when ties are broken at
    random.
    """
    order = np.lexsort((-scores, queries))
    starts_query = np.r_[True, np.diff(queries[order]) != 0]
    starts_tie = starts_query | np.r_[True, scores[order][1:] != scores[order][:-1]]
    tie, query = np.cumsum(starts_tie) - 1, np.cumsum(starts_query) - 1
    ahead = np.flatnonzero(starts_tie)[tie] - np.flatnonzero(starts_query)[query]
    shares = np.empty(len(scores))
    shares[order] = np.clip((k - ahead) / np.bincount(tie)[tie], 0, 1)
    return shares


def tally(
    base_name: str,
    truth: NDArray[Any],
    prediction: FoldPrediction,
    options: MeasureOptions,
    *,
    marked: bool,
) -> Tally:
    """With `marked`, each score has already been replaced by its `share_in_top`."""
    assert options.queries is not None and prediction.scores is not None
    queries, in_top = options.queries[prediction.rows], prediction.scores
    if not marked:
        in_top = share_in_top(in_top, queries, options.k)
    if base_name == "precision_at_k":
        # A query's top rows make up that one query. A slice may hold only some of them.
        sizes = np.bincount(options.queries if marked else queries)[queries]
        hits, counted = in_top * truth / options.k, in_top / np.minimum(sizes, options.k)
    else:
        # A query with no positive adds nothing to either sum. Repeats give each row again.
        once = np.unique(prediction.rows, return_index=True)[1]
        positives = np.bincount(queries[once], truth[once])[queries]
        counted = truth / np.maximum(positives, 1)
        hits = in_top * counted
    return Tally(lambda sums: sums[..., 0] / sums[..., 1], 2, np.stack([hits, counted]))
