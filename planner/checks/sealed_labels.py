"""These checks find what in a student's file would let the sealed labels be worked out."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from planner.checks.combinations import leaking_combination
from planner.checks.context import SAMPLE_ROWS, sample_of
from planner.checks.target_leakage import leaking_columns, ranks
from planner.core.findings import Finding, blocking, warning
from planner.core.folds import Codes
from planner.core.words import quoted_list

_Cells = Mapping[str, NDArray[Any]]
_PARTS = 4
_NEIGHBOURS_DIFFER = 0.1
"""Neighbouring labels leak if they differ at most this share as often as by chance."""


def label_leaks(
    columns: _Cells, target: NDArray[Any], group: str | None, kept: Collection[str]
) -> Iterator[Finding]:
    """`target` holds class indices, or floats for regression. The keeper vouches for `kept`."""
    columns = {name: cells for name, cells in columns.items() if name not in kept}
    rows = sample_of(len(target), SAMPLE_ROWS, None if target.dtype.kind == "f" else target)
    sampled = {name: cells[rows] for name, cells in columns.items() if name != group}
    gaps = {name: pd.isna(c).astype(float) for name, c in sampled.items() if pd.isna(c).any()}
    found = dict.fromkeys(leaking_columns(gaps, target[rows]), "by where it is empty")
    for name, cells in columns.items():
        # A group lies on one side, so its own rows tell nothing of each other.
        alike = _first_of_each(cells) if name == group else np.arange(len(cells))
        if _neighbours_leak(cells[alike], target[alike]):
            found[name] = "rows that are neighbours in it have much the same label"
        elif cells.dtype == object and (how := _leaking_part(cells[rows], target[rows])):
            found[name] = how
    for name, how in (found | leaking_columns(sampled, target[rows])).items():
        message = f'The column "{name}" all but gives away the sealed labels ({how}).'
        fix = "Name it after --drop, or after --group if it stands for a person or a site."
        if name == group:
            fix = "Give the groups random names."
        yield blocking("seal.giveaway", name, message, fix)
    numeric = {name: cells for name, cells in sampled.items() if cells.dtype.kind == "f"}
    if not found and (names := leaking_combination(numeric, target[rows])):
        message = f"Together, {quoted_list(names)} all but give away the sealed labels."
        yield blocking("seal.giveaway", names[0], message, "Name one of them after --drop.")


def _first_of_each(cells: NDArray[Any]) -> Codes:
    return np.unique(pd.factorize(cells)[0], return_index=True)[1]


def _neighbours_leak(cells: NDArray[Any], target: NDArray[Any]) -> bool:
    """An id or a time leaks where the file was sorted by its target, whole or in stretches."""
    codes = pd.factorize(cells, sort=True)[0]
    if len(np.unique(codes)) < max(20, len(codes) // 2):
        return False
    # Equal values must not keep the order of the keeper's file, which the student never sees.
    mixed = np.random.RandomState(0).permutation(len(codes))
    ordered = target[mixed][np.argsort(codes[mixed], kind="stable")]
    if target.dtype.kind == "f":
        places = ranks(ordered)
        return bool(np.mean(np.diff(places) ** 2) < _NEIGHBOURS_DIFFER / 5 * 2 * places.var())
    by_chance = len(target) - (np.bincount(target) ** 2).sum() / len(target)
    changes = np.count_nonzero(np.diff(ordered)) - (len(np.unique(target)) - 1)
    return bool(by_chance >= 10 and changes <= _NEIGHBOURS_DIFFER * by_chance)


def _leaking_part(cells: NDArray[Any], target: NDArray[Any]) -> str | None:
    """A part of the text may leak the label, as in the file name `scan_17_benign.png`."""
    if 4 * len(pd.unique(cells)) < len(cells):
        return None  # Few values are judged whole.
    words = [re.findall(r"[^\W\d_]+|\d+", str(cell)[-200:]) for cell in cells]
    parts = {
        f"part {place}": np.array(
            [w[place] if -len(w) <= place < len(w) else None for w in words], dtype=object
        )
        for place in range(-_PARTS, _PARTS)
    }
    return "a part of its text tells the label" if leaking_columns(parts, target) else None


def copies(columns: _Cells) -> Codes:
    """Rows that repeat each other get the same number, counting from 0."""
    hashes = pd.util.hash_pandas_object(pd.DataFrame(dict(columns)), index=False).to_numpy()
    codes, distinct = pd.factorize(hashes)
    # In a table with few distinct rows, equal rows are different cases.
    return codes if len(distinct) > len(codes) / 4 else np.arange(len(codes))


def repeated_rows(columns: _Cells, test: NDArray[np.bool_]) -> Iterator[Finding]:
    """Exact copies stay on one side, so these rows differ in their labels alone."""
    codes = copies(columns)
    if count := int(np.isin(codes[test], codes[~test]).sum()):
        message = (
            f"{count:,} of {int(test.sum()):,} test rows repeat a training row that has another "
            "label."
        )
        yield warning("seal.repeated_rows", "", message, "Check which label is right.")
