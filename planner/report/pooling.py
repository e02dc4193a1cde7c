"""One model's out-of-fold predictions, joined across folds."""

import numpy as np

from planner.core.folds import Rows
from planner.core.predictions import FoldPrediction
from planner.record.dossier import Dossier


def pooled(dossier: Dossier, model: str) -> FoldPrediction:
    """Fold after fold, so a row appears once for each repeat."""
    folds = dossier.predictions[model]
    scores = [fold.scores for fold in folds if fold.scores is not None]
    return FoldPrediction(
        rows=np.concatenate([fold.rows for fold in folds]),
        predicted=np.concatenate([fold.predicted for fold in folds]),
        scores=np.concatenate(scores) if len(scores) == len(folds) else None,
        probabilistic=all(fold.probabilistic for fold in folds),
    )


def pooled_name(dossier: Dossier) -> str:
    folded = len(dossier.predictions["candidate"]) > 1
    return "pooled out-of-fold predictions" if folded else "predictions on the test part"


def tested_rows(dossier: Dossier) -> Rows:
    tested = np.zeros(len(dossier.cases.truth), dtype=np.bool_)
    for fold in dossier.predictions["candidate"]:
        tested[fold.rows] = True
    return np.flatnonzero(tested)
