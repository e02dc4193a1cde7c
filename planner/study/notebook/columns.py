"""A column transformer shows which of a DataFrame's columns a model reads."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline

from planner.core.errors import InputError
from planner.study.notebook.sameness import is_estimator


@dataclass(frozen=True)
class ColumnsRead:
    named: list[str]
    """It picks these out, in whichever way."""
    by_position: list[str]
    reads_others: bool


def columns_read(estimator: Any, frame: pd.DataFrame, role: str) -> ColumnsRead:
    named, by_position, reads_others = [], [], False
    for reader in _first_readers(estimator):
        if not isinstance(reader, ColumnTransformer):
            reads_others = True
            continue
        reads_others |= reader.remainder != "drop"
        for _, _, columns in reader.transformers:
            try:
                names, is_positional = picked(columns, frame)
            except (LookupError, TypeError, ValueError) as problem:
                raise InputError(
                    f"In {role}: the columns {columns!r} are not among the features ({problem}).\n"
                    "Give the DataFrame that the model was written for."
                ) from None
            named += names
            by_position += names if is_positional else []
    return ColumnsRead(named, by_position, reads_others)


def picked(columns: Any, frame: pd.DataFrame) -> tuple[list[str], bool]:
    """This gives the names that a column transformer's entry means, and if it counts to them."""
    if callable(columns):
        return picked(columns(frame), frame)[0], False
    if isinstance(columns, slice):
        is_named = isinstance(columns.start, str) or isinstance(columns.stop, str)
        return list((frame.loc if is_named else frame.iloc)[:, columns].columns), not is_named
    listed = np.atleast_1d(columns).tolist()
    if all(isinstance(column, str) for column in listed):
        return listed, False
    return list(frame.columns[listed]), True


def _first_readers(estimator: Any) -> Iterator[Any]:
    """These are the parts that get the DataFrame itself."""
    if isinstance(estimator, Pipeline):
        yield from _first_readers(estimator.steps[0][1])
        return
    parameters = estimator.get_params(deep=False) if is_estimator(estimator) else {}
    members = parameters.get("estimators") or parameters.get("transformer_list") or ()
    parts = [member[1] for member in members if isinstance(member, tuple)]
    if type(estimator).__name__ in ("CalibratedClassifierCV", "TransformedTargetRegressor"):
        parts = [parameters.get("estimator", parameters.get("regressor"))]
    for part in parts:
        yield from _first_readers(part)
    if not parts or parameters.get("passthrough"):
        yield estimator
