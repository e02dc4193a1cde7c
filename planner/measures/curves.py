"""Metrics of how scores rank the rows. Equal scores form one level, so row order never matters."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from planner.core.folds import Floats
from planner.core.predictions import FoldPrediction
from planner.measures.tally import MeasureOptions, Tally, mean_over

CurveFormula = Callable[[Floats, Floats, MeasureOptions], Floats]
"""This takes the positives and the negatives at each level, highest score first."""


def levels(scores: Floats) -> tuple[Floats, NDArray[np.intp]]:
    """This returns the distinct scores, highest first, and each row's place among them."""
    negated, level = np.unique(-scores, return_inverse=True)
    return -negated, level


def tally(
    formula: CurveFormula, truth: NDArray[Any], prediction: FoldPrediction, options: MeasureOptions
) -> Tally:
    """This tallies one curve for the class of interest, or one for each class against the rest."""
    scores = prediction.scores
    assert scores is not None
    entries, spans, width = [], [], 0
    targets = range(options.classes) if options.focus is None else [options.focus]
    for target in targets:
        positive = truth[:, target] == 1 if options.tags else truth == target
        if scores.ndim == 2:
            _, level = levels(scores[:, target])
        else:
            _, level = levels(scores if target else -scores)
        if options.most_levels is not None and level.max() >= options.most_levels:
            level = _merged(level, positive, options.most_levels)
        count = int(level.max()) + 1
        entries.append(width + level + count * ~positive)
        spans.append((slice(width, width + count), slice(width + count, width + 2 * count)))
        width += 2 * count

    def from_sums(sums: Floats) -> Floats:
        values = np.stack([formula(sums[..., p], sums[..., n], options) for p, n in spans], -1)
        counted = np.stack([sums[..., p].any(-1) for p, _ in spans], -1)
        return mean_over(values, counted | (not options.present_only))

    return Tally(from_sums, width, np.stack(entries))


def _merged(level: NDArray[np.intp], positive: NDArray[np.bool_], most: int) -> NDArray[np.intp]:
    """This makes coarser levels.

    They are exact with up to `most / 3` positives, since only negatives then merge.
    """
    found, seen = np.cumsum(np.bincount(level, positive)), np.cumsum(np.bincount(level))
    by_recall = np.searchsorted(found, np.linspace(0, found[-1], most // 3 + 1)[1:] - 1e-9)
    # The top of the ranking decides partial AUC and precision at k, so it is cut finest.
    by_depth = np.searchsorted(seen, np.geomspace(1, seen[-1], most // 3) - 1e-9)
    starts = np.unique(np.concatenate([[0], by_recall, by_recall + 1, by_depth]))
    return (np.searchsorted(starts, np.arange(len(seen)), side="right") - 1)[level]


def share_above(counts: Floats) -> Floats:
    """This returns, for each level, the share of these rows that outrank it. Ties count half."""
    share: Floats = (np.cumsum(counts, -1) - counts / 2) / counts.sum(-1, keepdims=True)
    return share


def rank_shares(scores: Floats) -> Floats:
    """This returns the share of rows that each row outranks, column by column. Ties count half."""
    if scores.ndim == 2:
        return np.column_stack([rank_shares(column) for column in scores.T])
    _, level = levels(scores)
    return 1 - share_above(np.bincount(level).astype(np.float64))[level]


def roc_auc(positives: Floats, negatives: Floats, _: MeasureOptions) -> Floats:
    # Whole and half numbers until the one division, so that equal areas are equal floats.
    pairs = (negatives * (np.cumsum(positives, -1) - positives / 2)).sum(-1)
    area: Floats = pairs / (positives.sum(-1) * negatives.sum(-1))
    return area


def partial_auc(positives: Floats, negatives: Floats, options: MeasureOptions) -> Floats:
    """The result is standardised (McClish) so that chance is 0.5 and a perfect ranking 1."""
    limit = options.max_fpr
    total = negatives.sum(-1, keepdims=True)
    inside = _share_within(negatives, limit * total)
    height = np.cumsum(positives, -1) - positives * (1 - inside / 2)
    area = (negatives * inside * height).sum(-1) / (positives.sum(-1) * total[..., 0])
    chance = limit**2 / 2
    standardised: Floats = (1 + (area - chance) / (limit - chance)) / 2
    return standardised


def average_precision(positives: Floats, negatives: Floats, _: MeasureOptions) -> Floats:
    precision = np.cumsum(positives, -1) / np.maximum(np.cumsum(positives + negatives, -1), 1)
    step_sum: Floats = (positives * precision).sum(-1) / positives.sum(-1)
    return step_sum


def precision_at_k(positives: Floats, negatives: Floats, options: MeasureOptions) -> Floats:
    return _hits_at_k(positives, negatives, options.k) / options.k


def recall_at_k(positives: Floats, negatives: Floats, options: MeasureOptions) -> Floats:
    share: Floats = _hits_at_k(positives, negatives, options.k) / positives.sum(-1)
    return share


def share_in_top(scores: Floats, k: int) -> Floats:
    """This returns each row's chance to be among the top k when ties are broken at random."""
    _, level = levels(scores)
    shares = _share_within(np.bincount(level).astype(np.float64), k)
    return shares[level] if len(scores) >= k else np.full(len(scores), np.nan)


def _hits_at_k(positives: Floats, negatives: Floats, k: int) -> Floats:
    rows = positives + negatives
    return np.where(rows.sum(-1) >= k, (positives * _share_within(rows, k)).sum(-1), np.nan)


def _share_within(counts: Floats, first: Floats | int) -> Floats:
    """This returns how much of each level lies among the first so many rows."""
    before = np.cumsum(counts, -1) - counts
    share: Floats = np.clip((first - before) / np.maximum(counts, 1), 0, 1)
    return share


def marked_precision(truth: NDArray[Any], prediction: FoldPrediction, _: MeasureOptions) -> Tally:
    """This is precision at k once `share_in_top` has taken the place of the scores."""
    assert prediction.scores is not None
    return _hits_over(prediction.scores * truth, prediction.scores)


def marked_recall(truth: NDArray[Any], prediction: FoldPrediction, _: MeasureOptions) -> Tally:
    """This is recall at k once `share_in_top` has taken the place of the scores."""
    assert prediction.scores is not None
    return _hits_over(prediction.scores * truth, truth)


def _hits_over(hits: Floats, base: NDArray[Any]) -> Tally:
    return Tally(lambda sums: sums[..., 0] / sums[..., 1], 2, np.stack([hits, base]))
