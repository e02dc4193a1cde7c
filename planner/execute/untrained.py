"""A student's estimator that is not trained here is asked for a few rows at a time."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from planner.catalogue.recipe import CodeRecipe
from planner.core.folds import Rows
from planner.core.predictions import FoldPrediction
from planner.core.target import Target

_PIECES = 100
"""A stop then costs at most a hundredth of the rows, and a quick model is still quick."""


def pieces_of(rows: Rows) -> list[Rows]:
    size = math.ceil(len(rows) / _PIECES)
    return [rows[start : start + size] for start in range(0, len(rows), size)]


def predictor(
    recipe: CodeRecipe,
    seed: int,
    kind: Target,
    files: Mapping[str, bytes],
    build: Callable[..., Any],
) -> Callable[[pd.DataFrame], Any]:
    """This runs in the worker, and builds the estimator once for all pieces."""
    # These load scikit-learn, which would cost the main process of every run a second.
    from planner.execute.isolation import one_thread, seed_globals
    from planner.execute.outputs import read_output
    from planner.execute.student_models import takes_texts, typed_estimator
    from planner.execute.torch_seeding import seeded_torch

    seed_globals(seed)
    with one_thread(), seeded_torch(seed):
        estimator = typed_estimator(build, recipe, seed, files, as_it_is=True)

    def predict(frame: pd.DataFrame) -> Any:
        def features() -> Any:
            return frame.iloc[:, 0].fillna("") if takes_texts(recipe, estimator) else frame.copy()

        with one_thread():
            output = read_output(estimator, features, len(frame), kind)
        return output.predicted, output.scores, output.probabilistic

    return predict


def joined(rows: Rows, outputs: Sequence[Any]) -> FoldPrediction:
    """`outputs` are those of `predictor`, for the pieces of `rows`."""
    predicted, scores, probabilistic = zip(*outputs, strict=True)
    all_scores = None if scores[0] is None else np.concatenate(scores, dtype=np.float64)
    return FoldPrediction(rows, np.concatenate(predicted), all_scores, probabilistic[0])
