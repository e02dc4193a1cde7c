"""These checks find target leakage by a single feature: its values, its order or its gaps."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import hypergeom

from planner.checks.context import DataContext, share
from planner.checks.identity import is_identifier
from planner.checks.intraclass import as_scores, icc
from planner.core.findings import Finding, blocking, warning
from planner.core.words import inflected, listed, quoted_list

CORRELATION = 0.93
NEARLY_ALL = 0.99
EMPTY_GAP = 0.6
"""The shares of empty cells in two sets of classes must differ by this much."""
_FEWEST_ROWS = 20
_MOST_LEVELS = 50
_STRETCHES = 20

ClassNames = tuple[str, ...]


def identifiers(context: DataContext) -> Iterator[Finding]:
    kinds, ordering = context.dataset.kinds, context.hypothesis.resampling.time_column
    names = [
        name
        for name in context.suspects
        if name not in (*context.texts, ordering)
        and is_identifier(name, kinds[name], context.columns[name])
    ]
    if names:
        look = "looks" if len(names) == 1 else "each look"
        message = (
            f"Among the features, {quoted_list(names)} {look} like an id or a row number. "
            "A model can use one to look up a row, and it says nothing about a new one."
        )
        fix = f"Unless it is a measurement, {context.leave_out()}."
        telling = [name for name in names if _leaks_by_its_order(context, name)]
        if telling:
            message += f" Rows that are close in {quoted_list(telling)} have similar targets."
        grade = blocking if telling else warning
        yield grade("leakage.identifier", context.features_field, message, fix)


def _leaks_by_its_order(context: DataContext, name: str) -> bool:
    """A numbered id leaks where the cases were numbered class by class, or site by site."""
    if context.dataset.kinds[name] != "number" or not context.shuffled:
        return False
    rows = context.sample[~pd.isna(context.columns[name][context.sample])]
    places = ranks(context.columns[name][rows]) - 1
    stretches = np.unique(places * _STRETCHES // len(rows), return_inverse=True)[1]
    if context.hypothesis.resampling.group or stretches.max() == 0:
        return False
    return icc(stretches, as_scores(context.dataset.target[rows])).reaches(0.1, 1e-6)


def single_features(context: DataContext) -> Iterator[Finding]:
    rows = context.sample
    columns = {name: context.columns[name][rows] for name in context.suspects}
    found = leaking_columns(columns, context.dataset.target[rows])
    if found:
        each = listed([f'"{name}" ({how})' for name, how in found.items()])
        message = f"One feature alone all but gives away the target: {each}."
        fix = f"If it is not known when the prediction is made, {context.leave_out()}."
        yield blocking("leakage.feature", context.features_field, message, fix)


def empty_cells(context: DataContext) -> Iterator[Finding]:
    classes, target, found = context.dataset.classes, context.dataset.target[context.sample], []
    for name in context.features:
        if how := leaking_gaps(context.columns[name][context.sample], target, classes):
            found.append(f'"{name}" is {how}')
    if found:
        message = f"{listed(found)}, so whether a cell is empty gives away the target."
        fix = f"If it is recorded after the outcome, {context.leave_out()}."
        yield blocking("leakage.filled_for_one_class", context.features_field, message, fix)


def leaking_gaps(cells: NDArray[Any], target: NDArray[Any], classes: ClassNames) -> str | None:
    """The result says how the empty cells of a column give away the target, if they do."""
    empty = pd.isna(cells)
    if empty.all() or not empty.any():
        return None
    if classes:
        return _for_one_class(empty, target, classes) or _by_class(empty, target, classes)
    return _at_one_end(empty, target)


def _for_one_class(
    empty: NDArray[np.bool_], target: NDArray[Any], classes: ClassNames
) -> str | None:
    totals = np.bincount(target, minlength=len(classes))
    for state, marked in (("filled", ~empty), ("empty", empty)):
        counts = np.bincount(target[marked], minlength=len(classes))
        code = int(counts.argmax())
        elsewhere = counts.sum() - counts[code]
        by_chance = counts.sum() * (1 - totals[code] / len(target))
        # A few gaps in one class are common, and give little away.
        telling = state == "filled" or 4 * counts[code] > totals[code]
        if telling and by_chance >= 10 and elsewhere <= 0.03 * by_chance:
            return f'{state} {"almost only" if elsewhere else "only"} for class "{classes[code]}"'
    return None


def _by_class(empty: NDArray[np.bool_], target: NDArray[Any], classes: ClassNames) -> str | None:
    """The column is mostly empty for some classes and mostly filled for the rest."""
    totals = np.bincount(target)
    rates = np.bincount(target, empty) / np.maximum(totals, 1)
    gapped = (rates > (rates[totals > 0].min() + rates.max()) / 2) & (totals > 0)
    inside, outside = empty[gapped[target]], empty[~gapped[target]]
    if not (len(inside) and len(outside)) or inside.mean() - outside.mean() < EMPTY_GAP:
        return None
    # Among few rows, some way of parting the classes fits the gaps by luck.
    luck = hypergeom.sf(inside.sum() - 1, len(empty), empty.sum(), len(inside))
    if luck > 1e-5 * 0.5 ** len(classes):
        return None
    which = quoted_list(classes[code] for code in np.flatnonzero(gapped))
    noun = inflected(int(gapped.sum()), "class", "classes")
    return (
        f"empty for {share(inside.mean())} of {noun} {which} "
        f"and {share(outside.mean())} of the rest"
    )


def _at_one_end(empty: NDArray[np.bool_], target: NDArray[Any]) -> str | None:
    fewer = min(empty.sum(), (~empty).sum())
    # One block of gaps is a lag's first rows, or a sensor that came later.
    if fewer < max(_FEWEST_ROWS, len(empty) / 10) or np.count_nonzero(np.diff(empty)) <= 2:
        return None
    if separation(target, empty) < 0.97:
        return None
    higher = np.median(target[empty]) > np.median(target[~empty])
    return f"empty for the {'highest' if higher else 'lowest'} targets"


def leaking_columns(columns: dict[str, NDArray[Any]], target: NDArray[Any]) -> dict[str, str]:
    """The result maps each column that gives away the target to the evidence.

    A target of floats is taken for a regression.
    """
    # Equal values must not keep the order of a file that is sorted by its target.
    order = np.random.RandomState(0).permutation(len(target))
    target, found = target[order], {}
    for name, cells in columns.items():
        cells = cells[order]
        present = ~pd.isna(cells)
        if cells.dtype.kind == "M":
            cells = cells.astype(np.int64).astype(float)
        if present.sum() >= max(_FEWEST_ROWS, len(target) / 2):
            look = _leaks_value if target.dtype.kind == "f" else _leaks_class
            if how := look(cells[present], target[present], len(columns)):
                found[name] = how
    return found


def ranks(values: NDArray[Any]) -> NDArray[np.float64]:
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    middles: NDArray[np.float64] = np.cumsum(counts) - (counts - 1) / 2
    return middles[inverse]


def separation(values: NDArray[Any], positive: NDArray[np.bool_]) -> float:
    """This is the ROC-AUC in whichever direction is higher."""
    count = int(positive.sum())
    area = (ranks(values)[positive].mean() - (count + 1) / 2) / (len(values) - count)
    return float(max(area, 1 - area))


def standardised(values: NDArray[Any]) -> NDArray[np.float64]:
    """Missing and constant values become 0. Scaling first keeps huge values from overflowing."""
    present = ~np.isnan(values)
    result, known = np.zeros(len(values)), values[present]
    if len(known) and known.min() < known.max():
        known = known / np.abs(known).max()
        result[present] = (known - known.mean()) / known.std()
    return result


def _leaks_value(cells: NDArray[Any], target: NDArray[Any], _: int) -> str | None:
    order, target = ranks(target), standardised(target)
    if not target.any():
        return None
    if cells.dtype.kind == "f":
        linear = float(np.mean(standardised(cells) * target))
        ranked = float(np.mean(standardised(ranks(cells)) * standardised(order)))
        # One outlier in both columns makes a high correlation, but no high rank correlation.
        if abs(linear) >= CORRELATION and abs(ranked) >= 0.5:
            return f"r = {linear:.2f}"
        if abs(ranked) >= NEARLY_ALL:
            return f"rank correlation {ranked:.2f}"
    if (codes := _levels(cells)) is None:
        return None
    sizes = np.bincount(codes)
    within = len(target) - (np.bincount(codes, target) ** 2 / sizes).sum()
    explained = 1 - within / (len(target) - len(sizes))
    return f"it explains {explained:.0%} of the variance" if explained >= 0.95 else None


def _leaks_class(cells: NDArray[Any], target: NDArray[Any], tried: int) -> str | None:
    totals = np.bincount(target)
    rows, most = len(target), int(totals.max())
    arrangements = math.lgamma(rows + 1) - math.lgamma(most + 1) - math.lgamma(rows - most + 1)
    if arrangements < math.log(1e5 * tried):
        return None  # Among so few rows, some column separates the classes by luck.
    if cells.dtype.kind == "f":
        if len(totals) == 2 and (area := separation(cells, target == 1)) >= NEARLY_ALL:
            return f"ROC-AUC {area:.3f}"
        if len(totals) > 2:
            changes = np.count_nonzero(np.diff(target[np.argsort(cells, kind="stable")]))
            needed = np.count_nonzero(totals) - 1
            if changes - needed <= 0.02 * (rows - (totals**2).sum() / rows):
                return "sorting by it sorts the classes"
    if (codes := _levels(cells)) is None:
        return None
    pairs, counts = np.unique(codes * len(totals) + target, return_counts=True)
    level, code = np.divmod(pairs, len(totals))
    # Each row is judged by the other rows of its value, so a value seen once tells nothing.
    wins = 2 * (counts - 1) > np.bincount(codes)[level] - 1
    right = np.bincount(code, counts * wins, len(totals))
    recall = (right[totals > 0] / totals[totals > 0]).mean()
    return "its value fixes the class" if recall >= 0.97 else None


def _levels(cells: NDArray[Any]) -> NDArray[np.intp] | None:
    """The cells are coded if they have few enough values to look the target up by them."""
    codes, distinct = pd.factorize(cells)
    most = min(len(cells) // 4, _MOST_LEVELS if cells.dtype.kind == "f" else len(cells))
    return np.asarray(codes) if len(distinct) <= most else None
