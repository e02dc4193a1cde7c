"""One model's out-of-fold predictions, joined across folds."""

import numpy as np

from planner.core.folds import Rows
from planner.core.predictions import FoldPrediction, concatenate
from planner.record.dossier import Dossier


def pooled(dossier: Dossier, model: str) -> FoldPrediction:
    return concatenate(dossier.predictions[model])


def pooled_name(dossier: Dossier) -> str:
    folded = len(dossier.predictions["candidate"]) > 1
    return "pooled out-of-fold predictions" if folded else "predictions on the test part"


def tested_rows(dossier: Dossier) -> Rows:
    tested = np.zeros(len(dossier.cases.truth), dtype=np.bool_)
    for fold in dossier.predictions["candidate"]:
        tested[fold.rows] = True
    return np.flatnonzero(tested)
