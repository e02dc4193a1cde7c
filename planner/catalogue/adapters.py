"""Small transformers that give each step its input in the form that it expects."""

import math
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, RegressorMixin, TransformerMixin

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
