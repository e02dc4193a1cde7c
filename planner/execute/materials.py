"""All that a worker needs, with the table as plain arrays that processes can share."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from planner.catalogue.steps import Problem
from planner.core.folds import Rows


@dataclass(frozen=True, eq=False)
class Column:
    values: NDArray[Any]
    """Numbers, dates, or indices into `labels`."""
    labels: list[Any] | None = None
    """Ends in NaN, which the index -1 of a missing value picks."""

    @classmethod
    def of(cls, column: pd.Series) -> Self:
        if isinstance(column.dtype, np.dtype) and column.dtype.kind in "fiubM":
            return cls(column.to_numpy())
        codes, labels = pd.factorize(column)
        return cls(codes.astype(np.int32), [*labels, np.nan])


@dataclass(frozen=True, eq=False)
class Materials:
    problem: Problem
    columns: dict[str, Column]
    target: NDArray[Any]
    used_rows: Rows
    code: Mapping[str, bytes]


class Table:
    """Hands out fresh frames, so that no step can change what another sees."""

    def __init__(self, columns: Mapping[str, Column]) -> None:
        self._columns = columns
        self._labels = {
            name: np.array(column.labels, dtype=object)
            for name, column in columns.items()
            if column.labels is not None
        }

    def frame(self, names: Collection[str], rows: Rows) -> pd.DataFrame:
        index = pd.Index(rows.copy())
        return pd.DataFrame({name: self._cells(name, rows, index) for name in names}, index=index)

    def _cells(self, name: str, rows: Rows, index: pd.Index) -> Any:
        values = np.asarray(self._columns[name].values)[rows]
        if name not in self._labels:
            return values
        return pd.Series(self._labels[name][values], index=index, dtype=object, copy=False)
