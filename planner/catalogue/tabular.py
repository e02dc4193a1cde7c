"""The step `tabular`: numbers imputed and standardised, then everything else one-hot."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.preprocessing import StandardScaler

from planner.catalogue.adapters import as_numbers

SMALL_CELLS = 25_000_000
SPARSE_BELOW = 0.3


class Tabular(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Gives what SimpleImputer, StandardScaler and OneHotEncoder give side by side.

    It is written out because those sort and check every string on every call, which takes
    longer than fitting a linear model.
    """

    def fit(self, frame: pd.DataFrame, y: object = None) -> Self:
        numeric = {name: kind.kind in "fiub" for name, kind in frame.dtypes.items()}
        self.numeric_ = [name for name in numeric if numeric[name]]
        self.categories_ = {name: _categories(frame[name]) for name in numeric if not numeric[name]}
        numbers = self._numbers(frame)
        self.medians_ = _medians(numbers)
        self.scaler_ = StandardScaler(copy=False)
        if self.numeric_:
            self.scaler_.fit(self._imputed(numbers))
        self.width_ = len(self.numeric_) + sum(map(len, self.categories_.values()))
        small = len(frame) * self.width_ <= SMALL_CELLS
        self.dense_ = small or frame.shape[1] >= SPARSE_BELOW * self.width_
        return self

    def transform(self, frame: pd.DataFrame) -> Any:
        numbers = self._imputed(self._numbers(frame))
        if self.numeric_:
            numbers = self.scaler_.transform(numbers)
        if not self.categories_:
            return numbers
        count = len(self.numeric_)
        if self.dense_:
            table = np.zeros((len(frame), self.width_))
            table[:, :count] = numbers
            for rows, columns in self._ones(frame):
                table[rows, count + columns] = 1.0
            return table
        rows, columns = np.concatenate(self._ones(frame), axis=1)
        ones = sparse.csr_matrix(
            (np.ones(len(rows)), (rows, columns)), shape=(len(frame), self.width_ - count)
        )
        return sparse.hstack([sparse.csr_matrix(numbers), ones], format="csr")

    def _numbers(self, frame: pd.DataFrame) -> NDArray[np.float64]:
        # In column order, as SimpleImputer leaves a DataFrame, so that the means round alike.
        return np.array(frame[self.numeric_].to_numpy(float), order="F")

    def _imputed(self, numbers: NDArray[np.float64]) -> NDArray[np.float64]:
        np.copyto(numbers, self.medians_, where=np.isnan(numbers))
        return numbers

    def _ones(self, frame: pd.DataFrame) -> list[tuple[NDArray[np.intp], NDArray[np.intp]]]:
        """For each category column, the rows and one-hot columns that hold a 1."""
        ones, start = [], 0
        for name, places in self.categories_.items():
            codes, values = pd.factorize(frame[name])
            # A missing value has code -1, which picks the last entry.
            found = np.array([places.get(value, -1) for value in [*values, None]])[codes]
            rows = np.flatnonzero(found >= 0)
            ones.append((rows, start + found[rows]))
            start += len(places)
        return ones


def _medians(numbers: NDArray[np.float64]) -> NDArray[np.float64]:
    """0 for a column with no values."""
    medians: NDArray[np.float64] = np.median(numbers, axis=0)
    for column in np.flatnonzero(np.isnan(medians)):
        present = numbers[~np.isnan(numbers[:, column]), column]
        medians[column] = np.median(present) if len(present) else 0.0
    return medians


def _categories(column: pd.Series) -> dict[Any, int]:
    codes, distinct = pd.factorize(column)
    values = sorted(distinct)
    if (numbers := as_numbers(values)) is not None:
        values.sort(key=numbers.__getitem__)
    missing = [None] if (codes < 0).any() else []
    return {value: place for place, value in enumerate(values + missing)}
