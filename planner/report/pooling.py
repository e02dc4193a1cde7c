"""One model's out-of-fold predictions are joined across folds here."""

import numpy as np

from planner.core.folds import Rows
from planner.core.message import say
from planner.core.predictions import FoldPrediction, concatenate
from planner.core.target import NO_ANSWER
from planner.trust.results import EvaluationResult, Result


def pooled(result: EvaluationResult, model: str) -> FoldPrediction:
    """Figures and error sheets show one fit, so of several seeds this takes the first."""
    return concatenate(result.predictions[model].first_seed)


def tested_part(result: Result) -> str:
    """An exploration holds out rows of its own, which a reader must not take for the plan's."""
    return (
        "the part that this exploration held out" if result.run.is_exploration else "the test part"
    )


def pooled_name(result: EvaluationResult, *, all_seeds: bool = False) -> str:
    """A score is a mean over `all_seeds`, while a figure shows one fit."""
    folded = len(result.predictions["candidate"].by_fold) > 1
    name = "pooled out-of-fold predictions"
    if not folded:
        held_out = result.run.is_exploration
        name = say("caption.on_held_out_part" if held_out else "caption.on_test_part")
    if not (result.hypothesis.candidate.seeds or result.hypothesis.strong.seeds):
        return name
    return say(
        "caption.under_seeds",
        predictions=name,
        seeds="mean over seeds" if all_seeds else "first seed",
    )


def tested_rows(result: EvaluationResult) -> Rows:
    tested = np.zeros(len(result.observations.truth), dtype=np.bool_)
    for fold in result.predictions["candidate"].first_seed:
        tested[fold.rows] = True
    return np.flatnonzero(tested)


def gives_labels(model: FoldPrediction) -> bool:
    """A column of scores with no threshold only ranks the rows."""
    return model.scores is None or not (model.predicted == NO_ANSWER).all()


def mixed_scales(result: EvaluationResult) -> str:
    """Pooled scores need a caveat where a choice of family changes their scale."""
    mixed = []
    for key in ("candidate", "strong"):
        folds = result.predictions[key].first_seed
        if len({fold.probabilistic for fold in folds if fold.scores is not None}) > 1:
            mixed.append(result.verdict.models[key].name)
    return say("caption.mixed_scales", names=mixed) if mixed else ""
