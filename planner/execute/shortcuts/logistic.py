"""Fit a two-class logistic regression without the checks that scikit-learn repeats at every step.

On a few thousand rows those take longer than the arithmetic. This is exact because SciPy's solver
gets the same loss, worked out by the same operations in the same order. That holds for the one
release of scikit-learn that it was tested against, so any other takes the plain path.
"""

import warnings
from typing import Any

import numpy as np
import sklearn
from numpy.typing import NDArray
from scipy import optimize, special
from sklearn.exceptions import ConvergenceWarning

from planner.catalogue.recipe import Operation
from planner.execute.outputs import checked
from planner.execute.shortcuts.prefixes import Matrices
from planner.execute.work import FitOutput

_IS_TESTED_RELEASE = sklearn.__version__.startswith("1.9.")
_PARAMETERS = {"C", "max_iter", "tol", "class_weight", "random_state"}


def applies(predictor: Operation, stage: Matrices, classes: int) -> bool:
    """Whatever scikit-learn would convert, refuse or warn of is left to it."""
    given = predictor.parameters
    if not (_IS_TESTED_RELEASE and predictor.name == "logistic_regression" and classes == 2):
        return False
    if given.keys() - _PARAMETERS or given.get("class_weight") not in (None, "balanced"):
        return False
    numbers = [given.get(key, 1) for key in ("C", "max_iter", "tol")]
    if not all(type(number) in (int, float) and 0 < number < np.inf for number in numbers):
        return False
    if type(given.get("max_iter", 1)) is not int or stage.target.ndim != 1:
        return False
    return bool(np.ptp(stage.target)) and _is_plain(stage.train) and _is_plain(stage.test)


def output(estimator: Any, stage: Matrices) -> FitOutput:
    train, target = np.ascontiguousarray(stage.train), stage.target
    weights = None
    if estimator.class_weight == "balanced":
        weights = (len(target) / (2 * np.bincount(target)))[target]
    coefficients = _solved(estimator, train, target.astype(np.float64), weights)
    margins = (stage.test @ coefficients[None, :-1].T + coefficients[-1]).ravel()
    return checked(margins > 0, len(margins), 2, special.expit(margins))


def _is_plain(table: Any) -> bool:
    if type(table) is not np.ndarray or table.dtype != np.float64 or not table.size:
        return False
    with np.errstate(all="ignore"):
        return bool(np.isfinite(table.sum()))


def _solved(
    estimator: Any, train: NDArray[Any], target: NDArray[Any], weights: NDArray[Any] | None
) -> NDArray[np.float64]:
    """The last coefficient is the intercept."""
    from sklearn._loss.loss import HalfBinomialLoss

    row_losses = HalfBinomialLoss().loss_gradient
    total = len(target) if weights is None else float(weights.sum())
    strength = 1.0 / (estimator.C * total)

    def loss_and_gradient(coefficients: NDArray[Any]) -> tuple[float, NDArray[Any]]:
        slopes = coefficients[:-1]
        losses, residuals = row_losses(target, train @ slopes + coefficients[-1], weights)
        residuals /= total
        gradient = np.empty_like(coefficients)
        gradient[:-1] = train.T @ residuals + strength * slopes
        gradient[-1] = residuals.sum()
        return float(losses.sum() / total) + float(0.5 * strength * (slopes @ slopes)), gradient

    options = {
        "maxiter": estimator.max_iter,
        "maxls": 50,
        "gtol": estimator.tol,
        "ftol": 64 * np.finfo(float).eps,
    }
    start = np.zeros(train.shape[1] + 1)
    found = optimize.minimize(
        loss_and_gradient, start, method="L-BFGS-B", jac=True, options=options
    )
    if found.status:
        warnings.warn(found.message, ConvergenceWarning, stacklevel=2)
    return np.asarray(found.x)
