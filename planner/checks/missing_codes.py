"""This check finds values that seem to stand for "not known", which the plan takes as real."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from planner.checks.context import DataContext
from planner.core.findings import Finding, blocking
from planner.core.words import counted, listed
from planner.data.dataset import Dataset
from planner.data.reading import numbers
from planner.data.reading.grid import as_yaml, quoted, spell_number
from planner.data.reading.target import find_label
from planner.plan.data_schema import Data

_CUSTOMARY = re.compile(r"-?(9+[6-9]|77+|88+)(\.9+)?|-999\.25|-[789]|9")
"""Codebooks and instruments use numbers such as 99, 998, 888, -9 and -999.9."""
_NO_LABEL = re.compile(
    r"\?+|-+|\.|n\.?/?a\.?|nan|null|<na>|\\n|missing|unknown|unlabell?ed|no[ _]label", re.I
)
_MOST_AT_AN_END = 4
_FEWEST_LEVELS = 8
_RARE_SHARE = 0.1


def missing_codes(context: DataContext) -> Iterator[Finding]:
    yield from coded_values(context.dataset, context.hypothesis.task.data, context.features)


def coded_values(dataset: Dataset, data: Data, features: Sequence[str]) -> Iterator[Finding]:
    """The target has a finding of its own, so that a reason for a feature does not cover it."""
    answers = [each.stated.column for each in dataset.answers.values() if not each.stated.tolerant]
    names = [name for name in (*features, *answers) if dataset.kinds[name] == "number"]
    # A lag is no column of the file. Its codes are the target's, also on rows that are only a past.
    history = dataset.history
    lags = history.forecast.lag_names if history else {}
    columns = {name: dataset.table[name].to_numpy() for name in names if name not in lags}
    if data.kind.has_truth and data.kind.is_quantity:
        own = dataset.table[data.target_name].to_numpy()
        columns[data.target_name] = history.target.values if history else own
    found = {name: list(map(spell_number, codes)) for name, codes in _codes(columns).items()}
    if labels := _no_labels(dataset, data):
        found[data.target_name] = labels
    if not found:
        return
    markers = _with_markers(dataset, data, found)
    fix = f"If that means missing, set data.missing: {as_yaml(markers)}"
    if data.target_name in found:
        fix += " and data.missing_target: drop"
        fix += _positive_advice(dataset, labels)
    fix += ". If it is a real value, say so under accept."
    if data.target_name in found:
        if labels:
            message = _about_labels(dataset, data.target_name, labels)
        else:
            where = _about_numbers(
                data.target_name, columns[data.target_name], found[data.target_name]
            )
            message = f"The target {where}. It would be scored as a measurement."
        own_fix = fix
        if dataset.seal:
            own_fix = "If that means missing, ask the keeper to seal the data without those rows. "
            own_fix += "If it is a real value, say so under accept."
        yield blocking("data.target_code", "data.missing", message, own_fix)
    if coded := [name for name in found if name != data.target_name]:
        first = _about_numbers(coded[0], columns[coded[0]], found[coded[0]])
        message = f"Column {first}. That would count as a measurement."
        if others := [f'"{name}" has {listed(found[name])}' for name in coded[1:]]:
            message += f" In the same way, {listed(others, 8)}."
        yield blocking("data.missing_code", "data.missing", message, fix)


def _codes(columns: Mapping[str, NDArray[Any]]) -> dict[str, list[float]]:
    """A code that one column shows clearly also counts wherever else it is an extreme."""
    found: dict[str, list[float]] = {name: [] for name in columns}
    extremes = {
        name: (float(np.fmin.reduce(cells)), float(np.fmax.reduce(cells)))
        for name, cells in columns.items()
    }
    for name, cells in columns.items():
        # Most measurements end in values that occur once, and so need no sorting.
        if any(_is_customary(end) or np.count_nonzero(cells == end) > 1 for end in extremes[name]):
            found[name] = far_values(*_tally(cells))
    clear = {code for codes in found.values() for code in codes if abs(code) >= 10}
    for name, cells in columns.items():
        if found[name] or clear.isdisjoint(extremes[name]):
            continue
        if len(values := _tally(cells)[0]) > 2:
            steps = np.diff(values)
            ends = (values[0], steps[0], steps[1:]), (values[-1], steps[-1], steps[:-1])
            found[name] = [
                float(end) for end, gap, others in ends if end in clear and gap > 3 * others.mean()
            ]
    return {name: codes for name, codes in found.items() if codes}


def _tally(cells: NDArray[Any]) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """The distinct values ascend, and each has its count."""
    return np.unique(cells[~np.isnan(cells)], return_counts=True)


def far_values(values: NDArray[np.float64], counts: NDArray[np.intp]) -> list[float]:
    """This finds the most values at the two ends that all look like codes beside the rest."""
    steps, found = np.diff(values), list[float]()
    ends = range(_MOST_AT_AN_END + 1)
    for low, high in ((low, high) for low in ends for high in ends):
        end = len(values) - high
        if end - low < 2 or low + high <= len(found):
            continue
        outside = [*range(low), *range(end, len(values))]
        usual, usual_steps = values[low:end], steps[low : end - 1]
        # In surveys, 7 and 8 stand for "refused" and "not asked" where 9 is "not known".
        up_to_nine = values[-1] == 9
        if all(
            _is_code(float(values[n]), int(counts[n]), usual, usual_steps, up_to_nine=up_to_nine)
            for n in outside
        ):
            found = values[outside].tolist()
    return found


def _is_customary(value: float) -> bool:
    return _CUSTOMARY.fullmatch(spell_number(value)) is not None


def _is_code(
    value: float,
    count: int,
    usual: NDArray[np.float64],
    steps: NDArray[np.float64],
    *,
    up_to_nine: bool,
) -> bool:
    """`usual` are the other distinct values, ascending, and `steps` the distances between them."""
    span, gap = usual[-1] - usual[0], max(usual[0] - value, value - usual[-1])
    customary = _is_customary(value) or (up_to_nine and value in (7, 8))
    if count == 1:
        return customary and abs(value) >= 99 and gap >= 3 * span
    if value < 0 <= usual[0] and (customary or value.is_integer()):
        # No other value is negative. A scale of -1, 0, 1, 2 has no gap, and so is passed over,
        # and so are the two frosty days at -3 among temperatures.
        least_gap = span / 10 if value == -1 or value <= -20 else span
        if gap >= 2 * span / len(steps) and gap >= least_gap:
            return True
        if customary and gap > 2 * steps.min():
            return True
    if customary and gap >= span:
        # Prices such as 19.99, 49.99 and 99.99 lie far apart throughout.
        return bool(gap >= 3 * steps.max())
    return bool(count >= 3 and len(usual) >= _FEWEST_LEVELS and gap >= 3 * span)


def _no_labels(dataset: Dataset, data: Data) -> list[str]:
    """These classes seem to mark rows with no label. `relabel` can declare one to be real."""
    if len(dataset.classes) < 3 or not dataset.kind.has_classes:
        return []
    counts = dict(zip(dataset.classes, dataset.kind.counts(dataset.target), strict=True))
    found = [label for label in counts if _NO_LABEL.fullmatch(label)]
    others = [label for label in counts if label not in found]
    if all(label.isupper() and len(label) <= 5 for label in others):
        found = [label for label in found if label != "NA"]  # as among regions
    if "+" in others:
        found = [label for label in found if label != "-"]
    parsed = {label: numbers.parse(label, ".") for label in others}
    numbered = {value: label for label, value in parsed.items() if value is not None}
    if len(numbered) == len(others) >= 3:
        values = np.array(sorted(numbered))
        tally = np.array([counts[numbered[value]] for value in values])
        codes = far_values(values, tally)
        if not codes and values[0] == -1 and values[1] >= 0:
            # Sentiment often runs from -1 to 1, and then -1 is no rare class.
            is_scale = values[-1] == 1 and tally[0] >= _RARE_SHARE * tally.sum()
            codes = [] if is_scale else [-1.0]
        found += [numbered[code] for code in codes]
    declared = [*data.relabel.values(), *(data.order or ())]
    return [label for label in found if find_label(label, declared) is None]


def _about_numbers(name: str, cells: NDArray[Any], codes: Sequence[str]) -> str:
    coded = np.isin(cells, [float(code) for code in codes])
    others = cells[~coded & ~np.isnan(cells)]
    return (
        f'"{name}" has {listed(codes)} on {int(coded.sum()):,} of {len(cells):,} rows, while its '
        f"other values lie from {others.min():.4g} to {others.max():.4g}"
    )


def _about_labels(dataset: Dataset, target: str, labels: Sequence[str]) -> str:
    counts = dict(zip(dataset.classes, dataset.kind.counts(dataset.target), strict=True))
    rows = counted(sum(counts[label] for label in labels), "row")
    others = listed([quoted(label) for label in counts if label not in labels])
    return (
        f'The target "{target}" has {listed(list(map(quoted, labels)))} on {rows} of '
        f"{len(dataset.target):,}, beside {others}. That often marks a row with no label, and it "
        "would be scored as a class."
    )


def _positive_advice(dataset: Dataset, labels: Sequence[str]) -> str:
    left = [quoted(label) for label in dataset.classes if label not in labels]
    return f", with data.positive: {left[1]} or {left[0]}" if len(left) == 2 and labels else ""


def _with_markers(
    dataset: Dataset, data: Data, found: Mapping[str, Sequence[str]]
) -> dict[str, list[str]]:
    """The codes join the plan's markers column by column, since one may be real elsewhere."""
    if isinstance(data.missing, dict):
        markers = {name: list(own) for name, own in data.missing.items()}
    elif data.missing:
        gapped = [str(name) for name, cells in dataset.table.items() if cells.isna().any()]
        if dataset.left_out.get("no_target") or data.missing_target == "drop":
            gapped.append(data.target_name)
        markers = {name: list(data.missing) for name in gapped}
    else:
        markers = {}
    for name, codes in found.items():
        markers[name] = [*markers.get(name, ()), *codes]
    return markers
