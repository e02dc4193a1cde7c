"""`explain` asks each outer fold's model what it relies on, and what more rows would give."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.inspection import permutation_importance

from planner.catalogue.recipe import AnyRecipe
from planner.core.folds import Rows
from planner.core.predictions import FoldPrediction
from planner.execute.job_data import JobData
from planner.execute.outputs import read_output
from planner.execute.selection import flagged
from planner.execute.whole_fits import WholeFit, fitted
from planner.measures.measure import Measure

SHUFFLES = 5


@dataclass(frozen=True, eq=False)
class Probe:
    data: JobData
    recipe: AnyRecipe
    threshold: float | None
    measure: Measure
    test: Rows
    truth: NDArray[Any]
    """This is the truth of the rows `test`."""

    def importances(self, train: Rows) -> dict[str, NDArray[np.float64]]:
        """Give by column how much worse the score is after each shuffle. NaN means undefined."""
        with fitted(self.data, self.recipe, train) as fit:
            found = permutation_importance(
                fit.estimator,
                fit.frame(self.test),
                self.truth,
                scoring=lambda _, frame, __: self.measure.sign * self._score(fit, frame),
                n_repeats=SHUFFLES,
                random_state=self.data.problem.seed,
            )
            return dict(zip(fit.columns, found.importances, strict=True))

    def score_after(self, train: Rows) -> float:
        """The score is NaN where the fit fails, as it does with more neighbours than rows."""
        try:
            with fitted(self.data, self.recipe, train) as fit:
                return self._score(fit, fit.frame(self.test))
        except Exception:
            return np.nan

    def _score(self, fit: WholeFit, frame: Any) -> float:
        kind = self.data.problem.kind
        output = read_output(fit.estimator, lambda: fit.given(frame), len(frame), kind, fit.labels)
        predicted = output.predicted.astype(kind.dtype, copy=False)
        made = FoldPrediction(self.test, predicted, output.scores, output.probabilistic)
        score = self.measure.score(self.truth, flagged(made, self.threshold))
        return np.nan if score is None else score
