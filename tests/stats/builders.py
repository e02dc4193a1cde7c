"""Predictions made to order, so that a verdict can be tested without fitting anything."""

import numpy as np

from planner.core.folds import Folds, OuterFold, Split
from planner.core.predictions import FoldPrediction, ModelPredictions, Observations, Slicing
from planner.measures.measure import resolve
from planner.plan.schema import Metric
from tests.support import compiled, kind_with, make_plan

TWO = ("no", "yes")
THREE = ("a", "b", "c")
REGRESSION = {"file": "data.csv", "task": "regression", "target": "y"}


def primary(name, **rest):
    return {"primary": name, "why": "It fits.", **rest}


def bound(name, classes=TWO, **parameters):
    return resolve(name, Metric.model_validate(primary(name, **parameters)), classes)


def said(predicted=None, scores=None, probabilistic=True):
    scores = None if scores is None else np.asarray(scores, dtype=float)
    if predicted is None:
        predicted = (scores >= 0.5).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)
    return FoldPrediction(np.arange(len(predicted)), np.asarray(predicted), scores, probabilistic)


def score(name, truth, predicted=None, scores=None, classes=TWO, **parameters):
    return bound(name, classes, **parameters).score(np.asarray(truth), said(predicted, scores))


def from_matrix(matrix):
    """Truth and predictions that give this confusion matrix."""
    matrix = np.asarray(matrix)
    return np.divmod(np.repeat(np.arange(matrix.size), matrix.ravel()), len(matrix))


def blocks(rows, folds, repeats=1):
    """Consecutive rows form a fold, one row further on in each repeat. One fold tests them all."""
    everything = np.arange(rows)
    return Folds(
        tuple(
            OuterFold(repeat, Split.of(rows, np.setdiff1d(everything, test), test))
            for repeat in range(repeats)
            for test in np.array_split(np.roll(everything, repeat), folds)
        )
    )


def cut(whole, folds):
    """One prediction for each row of the file, as each fold would store it."""
    return ModelPredictions.unseeded(
        FoldPrediction(
            rows,
            whole.predicted[rows],
            None if whole.scores is None else whole.scores[rows],
            whole.probabilistic,
        )
        for rows in (fold.split.test for fold in folds.outer)
    )


def verdict_of(
    truth, models, *, classes=TWO, folds=5, repeats=1, groups=None, bands=None, labels=None, **plan
):
    """`models` maps keys to whole-file predictions. The trivial baseline answers 0 by default."""
    truth = np.asarray(truth)
    nothing = np.zeros(len(truth), dtype=truth.dtype)
    flat = np.full(len(truth) if len(classes) == 2 else (len(truth), len(classes)), 0.25)
    models = {"trivial": said(nothing, flat if classes else None)} | models
    made = blocks(len(truth), folds, repeats)
    splits = {"scheme": "holdout"} if folds == 1 else {"folds": folds, "repeats": repeats}
    sections = {"splits": splits} | ({} if classes else {"data": REGRESSION}) | plan
    slicings = ()
    if bands is not None:
        bands = np.asarray(bands, dtype=np.intp)
        slicings = (Slicing("band", labels or tuple("abcdefgh"[: bands.max() + 1]), bands),)
    observations = Observations(truth, kind_with(classes), groups, slicings)
    predictions = {key: cut(whole, made) for key, whole in models.items()}
    return compiled(make_plan(**sections)).judge(observations, made, predictions)


def verdict_of_losses(candidate, strong, trivial=None, **plan):
    """Each list gives one model's mean absolute error on each fold."""
    trivial = 10 + np.arange(len(candidate)) / 10 if trivial is None else trivial
    losses = {"candidate": candidate, "strong": strong, "trivial": trivial} | plan.pop("more", {})
    models = {key: said(np.repeat(np.asarray(each, float), 2)) for key, each in losses.items()}
    truth = np.zeros(2 * len(candidate))
    return verdict_of(
        truth, models, classes=(), folds=len(candidate), metric=primary("mae"), **plan
    )


def noisy_scores(random, truth, skill):
    return 1 / (1 + np.exp(-(skill * (2 * truth - 1) + random.normal(size=len(truth)))))


def clause(verdict, name):
    return next(one for one in verdict.clauses if one.name == name)
