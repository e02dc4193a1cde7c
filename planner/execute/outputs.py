"""A fitted estimator's predictions are read here, and refused if they cannot be scored."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from planner.core.target import Labels, Target
from planner.execute.work import FitOutput


class UnusableModelError(Exception):
    """Its message is complete, so it is shown without the name of this class."""


def read_output(
    estimator: Any, table: Any, rows: int, kind: Target, trained: Labels | None = None
) -> FitOutput:
    """`table` is called for each use, since an estimator may change what it is given."""
    if kind.is_wide:
        return _wide_output(*kind.ask(estimator, table, trained), rows, kind)
    predicted, classes = estimator.predict(table()), len(kind.classes)
    for method in ("predict_proba", "decision_function") if classes else ():
        if hasattr(estimator, method):
            scores = getattr(estimator, method)(table())
            seen = getattr(estimator, "classes_", None)
            return checked(predicted, rows, classes, scores, seen, method)
    return checked(predicted, rows, classes)


def _wide_output(
    predicted: Any, scores: Any, probabilistic: bool, rows: int, kind: Target
) -> FitOutput:
    values = _shaped(predicted, "predict", (rows, *kind.prediction_shape))
    if (possible := kind.possible_predictions) and (wrong := ~np.isin(values, possible)).any():
        needed = " or ".join(f"a {value}" for value in possible)
        raise UnusableModelError(
            f"predict gave {values[wrong][0]:g}, but each {kind.wording.class_noun} needs {needed}."
        )
    if scores is not None:
        scores = _shaped(scores, "Scoring", (rows, len(kind.score_columns())))
    return FitOutput(values.astype(kind.dtype), scores, probabilistic)


def _shaped(given: Any, source: str, shape: tuple[int, ...]) -> NDArray[np.float64]:
    values = _numbers(given.toarray() if hasattr(given, "toarray") else given, source)
    if values.shape not in (shape, (*shape, 1)):
        raise UnusableModelError(f"{source} gave shape {values.shape}, where {shape} is needed.")
    return values.reshape(shape)


def checked(
    predicted: Any,
    rows: int,
    classes: int,
    scores: Any = None,
    seen: Any = None,
    method: str = "predict_proba",
) -> FitOutput:
    """`seen` are the classes that the columns of `scores` stand for."""
    values = _numbers(predicted, "predict")
    if values.shape not in ((rows,), (rows, 1)):
        raise UnusableModelError(f"predict gave shape {values.shape} for {rows} rows.")
    if not classes:
        return FitOutput(values.ravel())
    labels = _class_codes(values.ravel(), classes, "predict")
    if scores is None:
        return FitOutput(labels)
    table = _numbers(scores, method)
    probabilistic = method == "predict_proba"
    if probabilistic and not (table.min(initial=0) >= -1e-6 and table.max(initial=0) <= 1 + 1e-6):
        raise UnusableModelError("predict_proba gave values outside 0 to 1.")
    columns = np.arange(classes)
    if seen is not None:
        columns = _class_codes(_numbers(seen, "classes_"), classes, "classes_")
    if len(columns) == 2 and table.shape in ((rows,), (rows, 1)):
        second = table.ravel()
        table = np.column_stack([1 - second if probabilistic else -second, second])
    if table.shape != (rows, len(columns)):
        raise UnusableModelError(
            f"{method} gave shape {table.shape} for {rows} rows and {len(columns)} classes."
        )
    # A class that the training part lacks ranks below all others.
    full = np.full((rows, classes), 0.0 if probabilistic else table.min(initial=0) - 1)
    full[:, columns] = table
    return FitOutput(labels, full[:, 1].copy() if classes == 2 else full, probabilistic)


def _numbers(given: Any, source: str) -> NDArray[np.float64]:
    try:
        values = np.array(given, dtype=np.float64)
    except (TypeError, ValueError):
        raise UnusableModelError(
            f"{source} must give numbers. Classes reach a model as 0, 1, ..."
        ) from None
    if not np.isfinite(values).all():
        raise UnusableModelError(f"{source} gave missing or infinite values.")
    return values


def _class_codes(values: NDArray[np.float64], classes: int, source: str) -> NDArray[Any]:
    wrong = values[(values < 0) | (values >= classes) | (values != np.floor(values))]
    if len(wrong):
        raise UnusableModelError(
            f"{source} gave {wrong[0]:g}, but the classes are 0 to {classes - 1}."
        )
    return values.astype(np.min_scalar_type(classes))
