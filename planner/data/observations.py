"""What the analysis needs to know of each row: its target, its group and its slices."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from planner.core.descriptions import SliceCount
from planner.core.errors import PlanError
from planner.core.findings import Finding, error
from planner.core.folds import Codes, Rows
from planner.core.items import as_text
from planner.core.predictions import Observations, Slicing
from planner.data.dataset import Dataset
from planner.data.twins import units
from planner.plan.data_schema import Duplicates, Slice

MOST_SLICE_VALUES = 50
MISSING = "(missing)"


def build_observations(
    dataset: Dataset, slices: Mapping[str, Slice], duplicates: Duplicates
) -> Observations:
    slicings = []
    faults: list[Finding] = []
    for name, rule in slices.items():
        try:
            slicings.append(_slicing(name, rule, dataset))
        except PlanError as problem:
            faults += problem.findings
    if faults:
        raise PlanError(faults)
    together = units(dataset, duplicates)
    return Observations(
        dataset.known_target,
        dataset.kind,
        together,
        tuple(slicings),
        dataset.times,
        series=dataset.series,
    )


def slice_counts(observations: Observations, rows: Rows) -> tuple[SliceCount, ...]:
    truth = observations.truth[rows]
    counts = []
    for slicing in observations.slicings:
        codes = slicing.codes[rows]
        for code, label in enumerate(slicing.labels):
            labels = truth[codes == code]
            counts.append(
                SliceCount(slicing.name, label, len(labels), observations.kind.positives(labels))
            )
    return tuple(counts)


def _slicing(name: str, rule: Slice, dataset: Dataset) -> Slicing:
    column = rule.length_of or rule.column or ""
    cells = dataset.table[column]
    if rule.cuts:
        codes, labels = _bands(_measure(name, rule, column, dataset), rule)
    else:
        codes, labels = _values(name, column, cells)
    if (missing := cells.isna().to_numpy()).any():
        label = MISSING
        while label in labels:
            label = f"({label})"
        codes, labels = np.where(missing, len(labels), codes), (*labels, label)
    return Slicing(name, labels, codes.astype(np.intp))


def _measure(name: str, rule: Slice, column: str, dataset: Dataset) -> Any:
    cells, kind = dataset.table[column], dataset.kinds[column]
    if rule.length_of and dataset.items:
        # A list is as long as its number of entries, such as the words of a sentence.
        values = dataset.items.cells[column]
        return np.array([len(v if isinstance(v, list | dict) else as_text(v)) for v in values])
    if rule.length_of:
        if kind in ("text", "category"):
            return np.array(
                [len(cell) if isinstance(cell, str) else 0 for cell in cells.to_numpy()]
            )
        field, fix = f"slices.{name}.length_of", "Use `column` in place of `length_of`."
        message = f'The slice "{name}" measures the length of "{column}", which holds {kind}s.'
        raise PlanError([error("slices.wrong_kind", field, message, fix)])
    if kind != "date":
        numbers = pd.to_numeric(cells, errors="coerce")
        if numbers.count() == cells.count():
            return numbers.to_numpy(dtype=float)
    message = f'The slice "{name}" has cuts, but the column "{column}" does not hold numbers.'
    fix = "Remove `cuts` to slice by its values, or name a column of numbers."
    raise PlanError([error("slices.wrong_kind", f"slices.{name}.cuts", message, fix)])


def _bands(numbers: Any, rule: Slice) -> tuple[Codes, tuple[str, ...]]:
    cuts = rule.cuts or ()
    edges = [slice_label(cut) for cut in cuts]
    between = (f"over {low} to {high}" for low, high in pairwise(edges))
    labels = rule.labels or (f"up to {edges[0]}", *between, f"over {edges[-1]}")
    return np.searchsorted(cuts, numbers, side="left"), labels


def _values(name: str, column: str, cells: Any) -> tuple[Codes, tuple[str, ...]]:
    codes, distinct = pd.factorize(cells)
    if len(distinct) > MOST_SLICE_VALUES:
        message = (
            f'The slice "{name}" would have {len(distinct):,} parts, one for each value of '
            f'"{column}". The limit is {MOST_SLICE_VALUES}.'
        )
        fix = "Add `cuts: [...]` to slice numbers into bands, or slice by a coarser column."
        raise PlanError([error("slices.too_many_values", f"slices.{name}", message, fix)])
    values = list(distinct)
    order = sorted(range(len(values)), key=lambda index: _natural_order(values[index]))
    # The extra entry receives the code -1 of a missing cell.
    ranks = np.append(np.argsort(order), 0)
    return ranks[codes], tuple(slice_label(values[index]) for index in order)


def _natural_order(value: Any) -> tuple[float, str]:
    """This puts the category "2" before "10"."""
    number = pd.to_numeric(value, errors="coerce") if isinstance(value, str | float) else np.nan
    return (np.inf if np.isnan(number) else float(number), str(value))


def slice_label(value: Any) -> str:
    if isinstance(value, float):
        return repr(float(value) + 0.0).removesuffix(".0")
    return str(value).removesuffix(" 00:00:00") if isinstance(value, pd.Timestamp) else str(value)
