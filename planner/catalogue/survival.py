"""The trivial baseline for a time to an event. It needs no library beyond scikit-learn."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from planner.core.folds import Floats
from planner.core.survival import KaplanMeier, labels_of


class ConstantRisk(BaseEstimator):  # type: ignore[misc]
    """Every row gets the same risk, and the Kaplan-Meier curve of the training rows."""

    def fit(self, table: Any, y: NDArray[np.void]) -> Self:
        self.curve_ = KaplanMeier.of(labels_of(y))
        return self

    def predict(self, table: Any) -> Floats:
        return np.zeros(len(table))

    def predict_survival_function(self, table: Any) -> list[Callable[[Floats], Floats]]:
        return [self.curve_.at] * len(table)
