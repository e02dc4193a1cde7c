"""These checks find target leakage by several features together.

The features may be parts whose sum is the target, or yes-or-no flags that spell out the outcome,
such as one for each kind of failure.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit

from planner.checks.context import DataContext
from planner.checks.target_leakage import separation, standardised
from planner.core.findings import Finding, blocking, warning
from planner.core.words import quoted_list

UNEXPLAINED = 1e-3
"""This share of the variance may stay unexplained, since the target may have been rounded."""

_MOST_COLUMNS = 300
_FEWEST_ROWS_OF_A_RULE = 100
"""Among fewer rows, a line often parts two classes that are merely easy to tell apart."""
_MOST_TERMS_OF_A_RULE = 3

Matrix = NDArray[np.floating[Any]]

_PURE = 0.95
_COVERED = 0.8
_MOST_FLAGS = 12


def linear_combination(context: DataContext) -> Iterator[Finding]:
    if context.hypothesis.task.data.generate:
        return  # A generator computes its target from the features on purpose.
    rows = context.sample
    columns = {name: context.columns[name][rows] for name in context.suspects}
    if names := leaking_combination(columns, context.dataset.target[rows]):
        message = f"A weighted sum of {quoted_list(names)} gives away the target."
        fix = f"If they are parts of it, or known only with it, {context.leave_out('them')}."
        sure = len(rows) >= _FEWEST_ROWS_OF_A_RULE or leaking_combination(
            columns, context.dataset.target[rows], cuts=False
        )
        grade = blocking if sure else warning
        yield grade("leakage.combination", context.features_field, message, fix)


def leaking_combination(
    columns: dict[str, NDArray[Any]], target: NDArray[Any], *, cuts: bool = True
) -> list[str]:
    """This finds two or more columns whose weighted sum is the target, or separates its classes."""
    numeric = {
        name: cells
        for name, cells in columns.items()
        if cells.dtype.kind == "f" and np.isnan(cells).mean() <= 0.2
    }
    if len(numeric) < 2:
        return []
    goal = standardised(target.astype(float))
    names = list(numeric)
    # With about as many columns as rows, any target is a sum of them.
    most = min(_MOST_COLUMNS, len(goal) // 4)
    if len(names) > most:
        closeness = [-abs(standardised(numeric[name]) @ goal) for name in names]
        names = [names[n] for n in np.sort(np.argsort(closeness, kind="stable")[:most])]
    if len(names) < 2 or not goal.any():
        return []
    matrix = np.column_stack([numeric[name] for name in names])
    complete = ~np.isnan(matrix).any(axis=1)
    if complete.sum() >= 4 * len(names):
        matrix, target = matrix[complete], target[complete]
    matrix = np.column_stack([standardised(column) for column in matrix.T])
    goal = standardised(target.astype(float))
    chosen = _terms_of_a_sum(matrix, goal) if goal.any() else []
    if cuts and not chosen and target.dtype.kind != "f" and target.max() == 1:
        chosen = _terms_of_a_rule(matrix, goal, target == 1)
    return [names[index] for index in sorted(chosen)] if len(chosen) > 1 else []


def _terms_of_a_sum(matrix: Matrix, goal: Matrix) -> list[int]:
    gram, reach = matrix.T @ matrix / len(goal), matrix.T @ goal / len(goal)

    def fit(terms: list[int]) -> tuple[Matrix, float]:
        ridge = 1e-9 * np.eye(len(terms))
        weights = np.linalg.solve(gram[np.ix_(terms, terms)] + ridge, reach[terms])
        return weights, float(1 - weights @ reach[terms])

    terms = list(range(len(reach)))
    weights, left = fit(terms)
    if left > UNEXPLAINED:
        return []
    for term in np.argsort(np.abs(weights).round(6), kind="stable").tolist():
        fewer = [other for other in terms if other != term]
        if fewer and fit(fewer)[1] <= UNEXPLAINED:
            terms = fewer
    return terms


def _terms_of_a_rule(matrix: Matrix, goal: Matrix, positive: NDArray[np.bool_]) -> list[int]:
    """This finds the columns of a class that is defined by a rule such as `a + b > c`.

    It allows only a few terms, since many terms separate any easy problem.
    """
    if min(positive.sum(), (~positive).sum()) < 30:
        return []
    terms: list[int] = []
    rest = matrix.copy()
    for _ in range(min(_MOST_TERMS_OF_A_RULE, matrix.shape[1])):
        lengths = np.einsum("ij,ij->j", rest, rest) + 1e-6
        term = int(np.argmax((goal @ rest) ** 2 / lengths))
        terms.append(term)
        rest -= np.outer(rest[:, term], rest[:, term] @ rest / lengths[term])
        if separation(_best_cut(matrix[:, terms], positive), positive) >= 0.9999:
            return sorted(set(terms))
    return []


def _best_cut(matrix: Matrix, positive: NDArray[np.bool_]) -> Matrix:
    """Newton's method on the logistic loss turns towards a clean cut, where one exists."""
    design = np.column_stack([matrix, np.ones(len(matrix))])
    weights = np.zeros(design.shape[1])
    for _ in range(12):
        chance = expit(design @ weights)
        curvature = (design.T * (chance * (1 - chance))) @ design + 1e-6 * np.eye(len(weights))
        weights += np.linalg.solve(curvature, design.T @ (positive - chance))
    return np.asarray(design @ weights)


@dataclass(frozen=True)
class Flags:
    names: list[str]
    found: int
    """This counts the rows of their classes in which one of the flags is set."""
    total: int
    classes: list[int]


def outcome_flags(context: DataContext) -> Iterator[Finding]:
    rows, classes = context.sample, context.dataset.classes
    columns = {name: context.columns[name][rows] for name in context.suspects}
    if flags := leaking_flags(columns, context.dataset.target[rows]):
        message = (
            f"Between them, {quoted_list(flags.names)} give away the target. A row in which "
            "one is set all but always has the same class, and such rows are "
            f"{flags.found:,} of the {flags.total:,} rows of "
            f"{quoted_list(classes[code] for code in flags.classes)}."
        )
        fix = (
            f"If they are kinds of the outcome, or known only with it, {context.leave_out('them')}."
        )
        yield blocking("leakage.combination", context.features_field, message, fix)


def leaking_flags(columns: dict[str, NDArray[Any]], target: NDArray[Any]) -> Flags | None:
    """This finds two or more flags that each imply one class.

    Between them they must mark most rows of all classes but one.
    """
    if target.dtype.kind == "f":
        return None
    totals = np.bincount(target)
    by_class: dict[int, dict[str, NDArray[np.bool_]]] = {}
    for name, cells in columns.items():
        if (marked := _set_rows(cells)) is None:
            continue
        counts = np.bincount(target[marked], minlength=len(totals))
        code = int(counts.argmax())
        luck = counts[code] * math.log(totals[code] / len(target))
        if counts[code] >= _PURE * counts.sum() and luck < math.log(0.05 / len(columns)):
            by_class.setdefault(code, {})[name] = marked
    names, found, classes = [], 0, []
    for code, flags in sorted(by_class.items()):
        strongest = sorted(flags, key=lambda name: -flags[name].sum())[:_MOST_FLAGS]
        marked = np.logical_or.reduce([flags[name] for name in strongest])
        count = int((target[marked] == code).sum())
        # Rare flags are pure in a common class by themselves.
        if count >= max(15, _COVERED * totals[code]) and totals[code] <= 0.7 * len(target):
            names += strongest
            found += count
            classes.append(code)
    if len(names) < 2 or len(classes) < np.count_nonzero(totals) - 1:
        return None
    return Flags([n for n in columns if n in names], found, int(totals[classes].sum()), classes)


def _set_rows(cells: NDArray[Any]) -> NDArray[np.bool_] | None:
    """A flag, or a count that is mostly 0, is set in the rows that differ from its usual value."""
    codes, values = pd.factorize(cells, use_na_sentinel=False)
    sizes = np.bincount(codes)
    if len(values) < 2 or (len(values) > 2 and sizes.max() < 0.7 * len(cells)):
        return None
    return np.asarray(codes != sizes.argmax())
