"""Small estimators that give each step its input in the form that it expects."""

import math
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, TransformerMixin, clone
from sklearn.utils.metaestimators import available_if

MOST_DENSE_CELLS = 250_000_000


class Stateless(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    def fit(self, table: Any, y: object = None) -> Self:
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return True


class Documents(Stateless):
    """One string for each row: its text columns joined by a space, empty cells left out."""

    def transform(self, frame: pd.DataFrame) -> list[str]:
        rows = frame.to_numpy(object, na_value="", copy=True).tolist()
        return [" ".join(filter(None, map(str, cells))) for cells in rows]


class Dense(Stateless):
    def transform(self, table: Any) -> Any:
        if not sparse.issparse(table):
            return table
        rows, columns = table.shape
        if rows * columns > MOST_DENSE_CELLS:
            raise ValueError(
                f"the next step needs a dense table, and {rows:,} rows by {columns:,} columns is "
                f"over the limit of {MOST_DENSE_CELLS:,} cells. Put svd or select_k_best before it."
            )
        return table.toarray()


class DateParts(Stateless):
    """Year, month, day, weekday (Monday is 0) and hour of each date column."""

    def transform(self, frame: pd.DataFrame) -> NDArray[np.float64]:
        parts = ("year", "month", "day", "day_of_week", "hour")
        return np.column_stack(
            [getattr(frame[name].dt, part).to_numpy(float) for name in frame for part in parts]
        )


class Categories(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Categories that are numbers become numbers again, so that 2 sorts before 10."""

    def fit(self, frame: pd.DataFrame, y: object = None) -> Self:
        self.numeric_ = [name for name in frame if as_numbers(frame[name].dropna().unique())]
        return self

    def transform(self, frame: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame(
            {
                name: pd.to_numeric(column, errors="coerce").astype(float)
                if name in self.numeric_
                else column.astype(str).astype(object).where(column.notna(), np.nan)
                for name, column in frame.items()
            }
        )


class EachTag(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """One copy of a classifier for each 0/1 column of the target.

    It answers as scikit-learn's `OneVsRestClassifier` does, except that this takes one threshold
    for all tags from the first, which is wrong for the others if training lacks that tag.
    """

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, table: Any, y: NDArray[Any]) -> Self:
        """A tag that is on no row, or on every row, gets that answer in place of a model."""
        self.classes_ = np.arange(y.shape[1])
        self.estimators_ = [
            clone(self.estimator).fit(table, marks) if np.ptp(marks) else int(marks[0])
            for marks in np.ascontiguousarray(y.T)
        ]
        return self

    def predict(self, table: Any) -> NDArray[np.intp]:
        return self._by_tag("predict", table, (0, 1)).astype(np.intp)

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, table: Any) -> NDArray[Any]:
        return self._by_tag("predict_proba", table, (0, 1))

    @available_if(lambda self: hasattr(self.estimator, "decision_function"))  # type: ignore[untyped-decorator]
    def decision_function(self, table: Any) -> NDArray[Any]:
        return self._by_tag("decision_function", table, (-1, 1))

    def _by_tag(self, method: str, table: Any, fixed: tuple[int, int]) -> NDArray[Any]:
        rows, columns = table.shape[0], []
        for model in self.estimators_:
            if isinstance(model, int):
                columns.append(np.full(rows, fixed[model], dtype=np.float64))
            else:
                columns.append(np.reshape(getattr(model, method)(table), (rows, -1))[:, -1])
        return np.column_stack(columns)


def as_numbers(categories: Iterable[Any]) -> dict[Any, float] | None:
    """Each category's number, where every one spells a different finite number."""
    try:
        numbers = {category: float(category) for category in categories}
    except (TypeError, ValueError):
        return None
    distinct = {number for number in numbers.values() if math.isfinite(number)}
    return numbers if len(distinct) == len(numbers) else None


class NaiveForecast(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """It learns nothing, and answers with its one column, which holds an earlier target."""

    def fit(self, table: Any, y: object = None) -> Self:
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def predict(self, table: Any) -> NDArray[np.float64]:
        earlier = np.asarray(table, dtype=np.float64)[:, 0]
        if np.isnan(earlier).any():
            raise ValueError("a row lies too near the start of its series to repeat a target")
        return earlier
