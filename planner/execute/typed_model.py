"""A student's own model gets its data with the pandas types that it was written for.

This module travels inside `model.joblib`, so it imports nothing of this package.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
import sklearn
from numpy.typing import NDArray

_TRUTH = {"false": False, "true": True, "0": False, "1": True}
_SETTINGS_THAT_MATTER = ("transform_output", "enable_metadata_routing")


class TypedModel:
    """It takes plain columns and class codes, and passes them on as the student has them.

    Every other attribute is that of `estimator`.
    """

    def __init__(
        self,
        estimator: Any,
        types: Mapping[str, Mapping[str, Any]],
        target: tuple[str, Mapping[str, Any]] | None,
    ) -> None:
        self.estimator, self._types, self._target = estimator, types, target
        self._labels: list[Any] = target[1].get("levels", []) if target else []
        # The student's code may have set these, and a saved model needs them too.
        self._settings = {key: sklearn.get_config()[key] for key in _SETTINGS_THAT_MATTER}

    def fit(self, table: Any, target: Any) -> Self:
        if self._target:
            name, wanted = self._target
            values = np.array(self._labels, dtype=object)[target] if self._labels else target
            target = as_type(pd.Series(values, table.index, name=name), wanted)
        self._call(self.estimator.fit, table, target)
        return self

    def predict(self, table: Any) -> Any:
        answers = self._call(self.estimator.predict, table)
        return self._codes(answers) if self._labels else answers

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name == "estimator":
            raise AttributeError(name)
        found = getattr(self.estimator, name)
        if name in ("predict_proba", "decision_function"):
            return partial(self._scores, name)
        if name.startswith("predict_") and callable(found):
            return partial(self._call, found)
        return np.sort(self._codes(found)) if name == "classes_" and self._labels else found

    def _call(self, method: Callable[..., Any], table: Any, *more: Any, **options: Any) -> Any:
        if isinstance(table, pd.DataFrame):
            columns = {n: as_type(cells, self._types.get(n)) for n, cells in table.items()}
            table = pd.DataFrame(columns, table.index)
        with sklearn.config_context(**self._settings):
            return method(table, *more, **options)

    def _scores(self, method: str, table: Any) -> Any:
        """The estimator sorts its labels, and the columns have to follow their codes."""
        scores = self._call(getattr(self.estimator, method), table)
        if not self._labels:
            return scores
        seen = getattr(self.estimator, "classes_", sorted(self._labels))
        scores, order = np.asarray(scores), np.argsort(self._codes(seen))
        if scores.ndim == 2 and scores.shape[1] == len(order):
            return scores[:, order]
        if order.tolist() == [1, 0]:
            return 1 - scores if method == "predict_proba" else -scores
        return scores

    def _codes(self, labels: Any) -> NDArray[np.intp]:
        codes = {label: code for code, label in enumerate(self._labels)}
        given = np.asarray(labels).ravel().tolist()
        for label in given:
            if label not in codes:
                raise ValueError(f"the model gave {label!r}, and the classes are {self._labels}")
        return np.array([codes[label] for label in given], np.intp)


def as_type(column: pd.Series, wanted: Mapping[str, Any] | None) -> pd.Series:
    """New rows may have gaps or fractions where training had none, and then keep them."""
    if wanted is None:
        return column
    dtype = wanted["dtype"]
    if dtype == "category":
        return _as_category(column, wanted["levels"], ordered=wanted.get("ordered", False))
    if dtype in ("bool", "boolean"):
        answers = column.astype(object).map(_truth, na_action="ignore").astype("boolean")
        return answers if answers.isna().any() else answers.astype(dtype)
    if dtype.startswith("datetime64"):
        zone = getattr(pd.api.types.pandas_dtype(dtype), "tz", None)
        moments = pd.to_datetime(column, utc=True) if zone else column.dt.tz_localize(None)
        return moments.astype(dtype)
    if dtype in ("str", "string", "object", "text"):
        if column.dtype.kind == "M":
            column = column.astype(str).where(column.notna())  # It also orders the rows.
        strings = column.astype(object).where(column.notna(), "" if dtype == "text" else np.nan)
        # pandas 3 has a type of its own for strings, and pandas 2 keeps them as objects.
        return strings.astype(pd.Series([""]).dtype if dtype in ("str", "text") else dtype)
    numbers = column.astype(float)
    if "int" in dtype.lower():
        limits = np.iinfo(dtype.lower())
        present = numbers if dtype.islower() else numbers.dropna()
        if not ((present % 1 == 0) & present.between(limits.min, limits.max)).all():
            return numbers
    return numbers.astype(dtype)


def _as_category(column: pd.Series, levels: list[Any], *, ordered: bool) -> pd.Series:
    """A new category goes last. Among ordered ones it has no place, and counts as missing."""
    codes, cells = pd.factorize(column)
    places = {spelled(level): place for place, level in enumerate(levels)}
    levels = list(levels)
    for cell in () if ordered else map(spelled, cells):
        if cell not in places:
            places[cell] = len(levels)
            levels.append(cell if not levels or isinstance(levels[0], str) else _number(cell))
    # A missing value has the code -1, which picks the last entry.
    found = np.array([*(places.get(spelled(cell), -1) for cell in cells), -1])[codes]
    values = pd.Categorical.from_codes(found, levels, ordered=ordered)
    return pd.Series(values, column.index, name=column.name)


def _truth(cell: Any) -> bool:
    word = spelled(cell).lower()
    if word not in _TRUTH:
        raise ValueError(f"{cell!r} stands in a column that held true and false")
    return _TRUTH[word]


def _number(cell: str) -> float:
    return int(cell) if cell.removeprefix("-").isdecimal() else float(cell)


def spelled(cell: Any) -> str:
    """pandas reads the category 3 as a number, and as 3.0 beside an empty cell."""
    if isinstance(cell, bool | np.bool_):
        return str(cell).lower()
    return f"{cell + 0.0:.15g}" if isinstance(cell, float) else str(cell)
