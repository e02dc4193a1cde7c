"""A model is scored on each fold, and on all its predictions at once."""

from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from planner.core.predictions import EachSeed, FoldPrediction, ModelPredictions, concatenate
from planner.core.verdict import Scores
from planner.measures import top_k
from planner.measures.curves import rank_shares, share_in_top
from planner.measures.measure import Measure
from planner.measures.tally import defined
from planner.stats.inference import ROUNDING


def score_model(
    metric: Measure, truth: NDArray[Any], made: ModelPredictions, *, each_fold: bool = True
) -> Scores:
    """One undefined fold leaves the mean undefined: no fold is dropped."""
    each = score_folds(metric, truth, made)
    if len(each) == 1:
        return Scores(each[0], None, each, each[0])
    if not each_fold:
        # Most metrics mean nothing on one row, so all rows together stand in for one test part.
        (pooled,) = score_folds(metric, truth, made.as_one_fold())
        return Scores(pooled, None, each, pooled)
    joined = pool(metric, made)
    pooled = for_pooled(metric).score_over_seeds(truth[joined[0].rows], joined)
    if None in each:
        return Scores(None, None, each, pooled)
    values = np.array(each, dtype=np.float64)
    with np.errstate(over="ignore", invalid="ignore"):
        return Scores(defined(values.mean()), defined(values.std(ddof=1)), each, pooled)


def score_folds(
    metric: Measure, truth: NDArray[Any], made: ModelPredictions
) -> tuple[float | None, ...]:
    """A fold's score is the mean over the model's seeds."""
    return tuple(metric.score_over_seeds(truth[fold[0].rows], fold) for fold in made.by_fold)


def score_seeds(
    metric: Measure, truth: NDArray[Any], made: ModelPredictions, *, each_fold: bool = True
) -> tuple[float | None, ...]:
    """Give each seed's score over all folds, or nothing for a model without several seeds."""
    if len(made.by_seed) == 1:
        return ()
    alone = map(ModelPredictions.unseeded, made.by_seed.values())
    return tuple(score_model(metric, truth, own, each_fold=each_fold).mean for own in alone)


def for_pooled(metric: Measure) -> Measure:
    """Give the metric that scores what `pool` gives."""
    return replace(metric, marked=True) if metric.definition.marked else metric


def pool(metric: Measure, made: ModelPredictions) -> EachSeed:
    """Join the folds of each seed. "Top k" keeps meaning the top of a row's own test part."""
    return tuple(
        concatenate([ready_to_pool(metric, fold) for fold in folds])
        for folds in made.by_seed.values()
    )


def ready_to_pool(metric: Measure, fold: FoldPrediction) -> FoldPrediction:
    """For a top-k metric, each score becomes the share of that row in the top of its test part.

    A risk becomes its rank within its test part, since each fit has a scale of its own.
    """
    if metric.needs == "risk":
        return replace(fold, predicted=rank_shares(fold.predicted))
    if fold.scores is None or not metric.definition.marked:
        return fold
    k, queries = metric.options.k, metric.options.queries
    if queries is None:
        return replace(fold, scores=share_in_top(fold.scores, k))
    return replace(fold, scores=top_k.share_in_top(fold.scores, queries[fold.rows], k))


def pool_ranks(made: ModelPredictions) -> EachSeed:
    """Join the folds of each seed on one scale: a score becomes its rank within its own fold."""

    def ranked(fold: FoldPrediction) -> FoldPrediction:
        return fold if fold.scores is None else replace(fold, scores=rank_shares(fold.scores))

    return tuple(concatenate([ranked(fold) for fold in folds]) for folds in made.by_seed.values())


def take(each_seed: EachSeed, places: NDArray[np.intp]) -> EachSeed:
    def taken(one: FoldPrediction) -> FoldPrediction:
        scores = None if one.scores is None else one.scores[places]
        if one.counts is not None:
            one = replace(one, counts={name: own[places] for name, own in one.counts.items()})
        return replace(one, rows=one.rows[places], predicted=one.predicted[places], scores=scores)

    return tuple(map(taken, each_seed))


def predict_alike(metric: Measure, ours: EachSeed, theirs: EachSeed) -> bool:
    """They are compared seed for seed, or in all pairs where they have not equally many."""
    pairs = zip(ours, theirs, strict=True) if len(ours) == len(theirs) else product(ours, theirs)
    return all(_alike(metric, *pair) for pair in pairs)


def _alike(metric: Measure, ours: FoldPrediction, theirs: FoldPrediction) -> bool:
    first, second = metric.reads(ours), metric.reads(theirs)
    if first is None or second is None:
        return False
    apart = np.abs(np.subtract(first, second, dtype=np.float64)).max()
    return bool(apart <= ROUNDING * np.abs(first).max())
