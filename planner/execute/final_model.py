"""What `model.joblib` holds. It travels inside that file, so it imports nothing of this package."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray


class FinalModel:
    """Takes a DataFrame with the data's own columns, and answers in the data's own labels."""

    def __init__(
        self,
        estimator: Any,
        kinds: Mapping[str, str],
        classes: tuple[str, ...],
        threshold: float | None,
        *,
        takes_texts: bool = False,
    ) -> None:
        self.estimator = estimator
        """Fitted on the classes 0, 1, ..., in the order of `classes_`."""
        self.kinds, self.threshold, self.takes_texts = dict(kinds), threshold, takes_texts
        self.feature_names_in_ = np.array(list(kinds), dtype=object)
        whole = all(c.removeprefix("-").isdecimal() and str(int(c)) == c for c in classes)
        self.classes_ = np.array([*map(int, classes)]) if whole else np.array(classes, dtype=object)

    def predict(self, table: pd.DataFrame) -> NDArray[Any]:
        if self.threshold is None:
            answers = np.asarray(self.estimator.predict(self.prepared(table)))
            if answers.ndim == 2 and answers.shape[1] > 1:
                return answers  # Each of several tags has a column, in the order of `classes_`.
            answers = answers.ravel()
        else:
            likely = hasattr(self.estimator, "predict_proba")
            scores = self.predict_proba(table) if likely else self.decision_function(table)
            answers = scores.reshape(len(table), -1)[:, -1] >= self.threshold
        return self.classes_[answers.astype(np.intp)] if len(self.classes_) else answers

    @property
    def predict_proba(self) -> Any:
        return self._scoring("predict_proba")

    @property
    def decision_function(self) -> Any:
        return self._scoring("decision_function")

    def _scoring(self, name: str) -> Any:
        """Absent where the estimator lacks it, as scikit-learn has it."""
        method = getattr(self.estimator, name)
        return lambda table: np.asarray(method(self.prepared(table)))

    def prepared(self, table: pd.DataFrame) -> Any:
        """The features, typed as they were in training."""
        if lacking := [name for name in self.kinds if name not in table]:
            raise ValueError(f"The table lacks these columns: {', '.join(lacking)}")
        frame = pd.DataFrame({name: _typed(table[name], kind) for name, kind in self.kinds.items()})
        return frame.iloc[:, 0].fillna("") if self.takes_texts else frame


def _typed(column: pd.Series, kind: str) -> pd.Series:
    if kind == "number":
        return column.astype(float)
    if kind == "date":
        return pd.to_datetime(column, format="ISO8601")
    return column.astype(object).map(_spelled, na_action="ignore").astype(object)


def _spelled(cell: Any) -> str:
    """pandas reads the category 3 as a number, and as 3.0 beside an empty cell."""
    if isinstance(cell, bool | np.bool_):
        return str(cell).lower()
    return f"{cell + 0.0:.15g}" if isinstance(cell, float) else str(cell)
