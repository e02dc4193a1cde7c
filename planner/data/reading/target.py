"""The target column: its labels, their order, and the rows that have none."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from planner.core.errors import PlanError
from planner.core.findings import Finding, error, suggest, warning
from planner.core.target import Labels, Target
from planner.core.words import plain_label
from planner.data.reading import numbers
from planner.data.reading.cell_faults import (
    SPREADSHEET_ERROR,
    UNCALCULATED,
    describe_pair,
    lookalikes,
    unusable,
)
from planner.data.reading.columns import Typed
from planner.data.reading.distinct import Distinct
from planner.data.reading.events import read_events, rows_by_value
from planner.data.reading.grid import Places, RawColumn, as_yaml, quoted, refusal
from planner.data.reading.header import fold
from planner.data.reading.spellings import alike
from planner.plan.data_schema import Data, markers_of
from planner.targets import recognised, target_of


@dataclass(frozen=True)
class TargetValues:
    kind: Target
    column: Typed
    labels: Labels
    """Every row has one. It is `kind.unknown` where the target is empty."""
    findings: tuple[Finding, ...] = ()

    @property
    def present(self) -> NDArray[np.bool_]:
        return self.kind.known(self.labels)


@dataclass(frozen=True)
class _Column:
    """This is the `TargetColumn` that a kind of target reads."""

    data: Data
    typed: Typed
    places: Places
    answers: Sequence[Typed]
    field: str
    name: str
    raw: RawColumn | None
    others: tuple["_Column", ...] = ()

    def setting(self, key: str) -> Any:
        return getattr(self.data, key)

    def cells(self) -> list[str | None]:
        if self.raw is None:
            written = Distinct.of_values(self.typed.values)
        elif self.raw.unusable:
            raise PlanError([unusable(self.raw)])
        else:
            written = Distinct.of(self.raw.cells())
        markers = markers_of(self.data.missing, self.name)
        texts = [None if cell.strip() in markers else cell.strip() for cell in written.cells]
        return [texts[code] for code in written.codes.tolist()]

    def numbers(self) -> Labels:
        if self.data.order is not None:
            message = f"{self.data.task.capitalize()} has no classes."
            raise refusal("plan.conflict", "data.order", message, "Remove it.")
        if self.typed.fault:
            raise PlanError([self.typed.fault])
        if self.typed.kind != "number":
            row = int(Distinct.of_values(self.typed.values).present().argmax())
            fix = "Name another column, or set data.task: classification."
            raise self.refusal(row, "numbers", fix)
        return self.typed.values

    def events(self) -> Labels:
        return read_events(self.cells(), self.data, self.places)

    def classes(self) -> tuple[Labels, tuple[str, ...]]:
        labels = _labels(self.data, self.typed, self.places, self.answers)
        # Empty cells are refused first, since they may be why a class is lacking.
        _missing_rows(self.data, labels.present(), self.places)
        classes = _classes(self.data, labels, self.typed)
        index = {label: position for position, label in enumerate(classes)}
        return labels.by_row([index.get(label, -1) for label in labels.cells], np.intp), classes

    def refusal(self, row: int, must_hold: str, fix: str) -> PlanError:
        cell = Distinct.of_values(self.typed.values).cell_at(row)
        if self.data.kind.is_wide:
            cell = self.cells()[row] or ""
        message = (
            f'A {self.data.task} target must hold {must_hold}, but column "{self.name}" '
            f"has {quoted(cell)} on {self.places(row)}."
        )
        return refusal("data.target_type", self.field, message, fix)


def read_target(
    data: Data,
    typed: Mapping[str, Typed],
    places: Places,
    answers: Sequence[Typed] = (),
    raw: Mapping[str, RawColumn] | None = None,
) -> TargetValues:
    """`answers` are the columns of models, whose spellings `data.relabel` may name too."""
    first, *others = (
        _Column(data, typed[name], places, answers, field, name, raw[name] if raw else None)
        for field, name in data.target_columns
    )
    labels, classes = data.kind.read(replace(first, others=tuple(others)))
    kind, column = target_of(data.task, classes), first.typed
    if classes and not others:
        column = Typed("category", kind.spelled(labels))
    return TargetValues(kind, column, labels, _missing_rows(data, kind.known(labels), places))


def no_target(kind: Target, rows: int) -> TargetValues:
    """Zeros stand in where no metric sets the rows against a truth."""
    zeros = np.zeros(rows)
    return TargetValues(kind, Typed("number", zeros), zeros)


def find_label(wanted: str, labels: Sequence[str]) -> str | None:
    """YAML forgets how `1.0` or `TRUE` was spelled, so an equal number or word will do."""
    if wanted in labels:
        return wanted
    number = numbers.parse(wanted, ".")
    equal = [
        label
        for label in labels
        if fold(label) == fold(wanted)
        or (number is not None and numbers.parse(label, ".") == number)
    ]
    return equal[0] if len(equal) == 1 else None


def merged_spellings(counts: Mapping[str, int], kept: Sequence[str] = ()) -> dict[str, str]:
    """The result is a `data.relabel` that leaves one spelling of each class.

    That is one among `kept`, or else the commonest that does not end in a full stop.
    """
    relabel: dict[str, str] = {}
    for spellings in alike(counts, plain_label):
        best = max(spellings, key=lambda s: (s in kept, not s.endswith("."), counts[s]))
        relabel |= {label: best for label in spellings if label != best}
    return relabel


def advice_for_tags(classes: Sequence[str]) -> str:
    """This says how to read classes that look like combinations of tags, if they do."""
    cells = np.array(classes, dtype=object)
    if not len(cells) or not (kind := recognised(cells)).takes_lists:
        return ""
    keys = [f" and data.{key}: {as_yaml(value)}" for key, value in kind.drafted_keys(cells).items()]
    return f"Set data.task: {kind.task}{''.join(keys)}, with a metric such as f1_micro."


def in_order(labels: Sequence[str]) -> list[str]:
    """Numbers sort as numbers, as they would for scikit-learn."""
    values = [numbers.parse(label, ".") for label in labels]
    if None in values:
        return sorted(labels)
    return [label for _, label in sorted(zip(values, labels, strict=True))]


def _missing_rows(data: Data, present: NDArray[np.bool_], places: Places) -> tuple[Finding, ...]:
    rows, field = np.flatnonzero(~present), "data.missing_target"
    if not len(rows):
        return ()
    if data.missing_target == "drop" and present.any():
        message = f"Left out for having no target: {places.several(rows)}, of {len(present):,}."
        return (warning("data.rows_dropped", field, message),)
    marked = ", or holds a marker of data.missing," if data.missing else ""
    names = " or ".join(f'"{name}"' for name in data.target_names)
    message = f"The target {names} is empty{marked} on {places.several(rows)}."
    fix = f"Fill it in, or set {field}: drop to leave such rows out."
    raise refusal("data.target_missing", field, message, fix)


def _labels(data: Data, column: Typed, places: Places, answers: Sequence[Typed]) -> Distinct:
    if column.fault and column.fault.code == "data.column_type":
        raise PlanError([column.fault])
    labels = Distinct.of_values(column.values).stripped()
    written = [label for label in labels.cells if label]
    renamed = _renamed(data, written, answers)
    # A label that `relabel` maps to itself is declared to be a class of its own.
    meant = {old for old, new in renamed.items() if old == new}
    unexplained = set(column.likely_missing) - set(renamed)
    if column.fault and unexplained and data.target not in data.categorical:
        raise PlanError([column.fault])
    labels = labels.respelled([renamed.get(label, label) for label in labels.cells])
    unmeant = [label for label in labels.cells if label not in meant]
    if failed := [c for c in unmeant if c == UNCALCULATED or SPREADSHEET_ERROR.fullmatch(c)]:
        label, rows = quoted(failed[0]), labels.rows_of(failed[:1])
        message = (
            f'The target "{data.target_name}" has the spreadsheet error {label} on '
            f"{places.several(rows)}."
        )
        fix = (
            f"Correct it, or set data.missing: [{label}]. "
            "If it is a class, map it to itself under data.relabel."
        )
        raise refusal("data.target_missing", "data.missing", message, fix)
    if pair := lookalikes(unmeant):
        counts = dict(zip(labels.cells, labels.counts().tolist(), strict=True))
        kept = [*data.relabel.values(), *filter(None, [data.positive]), *(data.order or ())]
        merged = merged_spellings({label: counts[label] for label in unmeant}, kept)
        relabel = {old: merged.get(new, new) for old, new in data.relabel.items()} | merged
        rare = next(label for label in pair if label in merged)
        message = f'The target "{data.target_name}" has {describe_pair(labels, pair, places)}.'
        fix = (
            f"If they are one class, set data.relabel: {as_yaml(relabel)}. "
            f"If they are two, map {quoted(rare)} to itself there."
        )
        raise refusal("data.similar_labels", "data.relabel", message, fix)
    if len(rows := labels.rows_of([data.target_name])) == 1 and data.target not in meant:
        message = f'The target holds its own name "{data.target_name}" on {places(rows[0])}.'
        fix = "Delete the repeated header. If it is a class, map it to itself under data.relabel."
        raise refusal("data.header", "data.file", message, fix)
    return labels


def _renamed(data: Data, written: Sequence[str], answers: Sequence[Typed]) -> dict[str, str]:
    found = {old: find_label(old, written) for old in data.relabel}
    renamed = {label: data.relabel[old] for old, label in found.items() if label is not None}
    unknown = [(f"data.relabel.{old}", old) for old, label in found.items() if label is None]
    for column in answers:
        if not unknown:
            break
        said = Distinct.of_values(column.values).stripped().cells
        unknown = [(field, old) for field, old in unknown if find_label(old, said) is None]
    known = dict.fromkeys([*written, *data.relabel.values()])
    # Checked here too, so that no other fault of the target hides it.
    if written and data.positive and not any(find_label(data.positive, [label]) for label in known):
        unknown.append(("data.positive", data.positive))
    if unknown:
        raise PlanError(_unknown_label(field, label, data, written) for field, label in unknown)
    return renamed


def _classes(data: Data, labels: Distinct, column: Typed) -> tuple[str, ...]:
    classes = in_order([label for label in labels.cells if label])
    name, field = data.target, "data.positive"
    if len(classes) < 2:
        message = f'The target "{name}" has one class only, {quoted(classes[0])}.'
        raise refusal("data.one_class", "data.target", message, "Name another column.")
    if len(classes) > max(20, len(labels.codes) // 2):
        message = f'The target "{name}" has {len(classes):,} values in {len(labels.codes):,} rows.'
        fix = advice_for_tags(classes) or "Name another column."
        if column.kind == "number":
            fix = "Set data.task: regression."
        raise refusal("data.target_type", "data.task", message, fix)
    if data.order is not None:
        classes = _as_ordered(data, data.order, classes)
    if len(classes) > 2:
        if data.positive is None:
            return tuple(classes)
        message = (
            f'{field} is for two classes, but the target "{name}" has {len(classes)}: '
            f"{_tally(labels, classes)}."
        )
        fix = f"Remove {field}, or merge labels with data.relabel, or list some under data.missing."
        raise refusal("data.positive", field, message, fix)
    if data.positive is None:
        message = f'The target "{name}" has two classes: {_tally(labels, classes)}.'
        raise refusal("data.positive", field, message, f"Set {field} to the one of interest.")
    if (positive := find_label(data.positive, classes)) is None:
        raise PlanError([_unknown_label(field, data.positive, data, classes)])
    return (classes[1 - classes.index(positive)], positive)


def _as_ordered(data: Data, order: Sequence[str], classes: Sequence[str]) -> list[str]:
    found = [find_label(label, classes) or "" for label in order]
    if unknown := [label for label, known in zip(order, found, strict=True) if not known]:
        raise PlanError(_unknown_label("data.order", label, data, classes) for label in unknown)
    for label in classes:
        if found.count(label) == 1:
            continue
        how = "repeats" if label in found else "lacks"
        message = f"data.order {how} the class {quoted(label)}."
        fix = "List each class once, lowest first."
        raise refusal("plan.invalid_value", "data.order", message, fix)
    return found


def _tally(labels: Distinct, classes: Sequence[str]) -> str:
    counts = dict(zip(labels.cells, labels.counts().tolist(), strict=True))
    return rows_by_value({name: counts[name] for name in classes})


def _unknown_label(field: str, label: str, data: Data, known: Sequence[str]) -> Finding:
    message = f'The target "{data.target_name}" has no label "{label}".'
    return error("name.label", field, message, suggest(label, known))
