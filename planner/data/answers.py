"""A model's answers, where they are a column of the data."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from planner.core.errors import PlanError
from planner.core.findings import Finding, error
from planner.core.folds import Folds, Rows
from planner.core.predictions import FoldPrediction, OutsideScores
from planner.core.rules import Rules
from planner.core.target import NO_ANSWER, Labels
from planner.core.words import listed
from planner.data.reading.columns import Typed
from planner.data.reading.distinct import Distinct
from planner.data.reading.grid import Places, quoted
from planner.data.reading.target import find_label
from planner.data.roles import AnswerColumn
from planner.plan.data_schema import Data

# Signs that can belong to a label, as in -1, A+, C# and "yes?", are not among these.
_OPENING = r"""\s"'`*_(\[“‘„«（「"""
_CLOSING = r"""\s"'`*_)\]”’“»）」.,;:!。"""
_PUNCTUATED = re.compile(rf"[{_OPENING}]*(.*[^{_CLOSING}])?", re.DOTALL)


@dataclass(frozen=True, eq=False)
class ColumnAnswers:
    """Its arrays have one entry for each row. Only rows that are scored need an answer."""

    stated: AnswerColumn
    cells: Distinct
    places: Places
    classes: tuple[str, ...]
    answered: NDArray[np.bool_]
    predicted: Labels
    scores: NDArray[np.float64] | None = None
    """It is None where the column holds labels, or the numbers of a regression."""
    punctuated: NDArray[np.bool_] | None = None
    """These are the rows whose answer is a class only without the punctuation around it."""

    @property
    def probabilistic(self) -> bool:
        return self.scores is not None and _are_probabilities(self.scores)

    def unanswered(self, folds: Folds, *, with_inner: bool) -> Rows:
        scored = np.zeros(len(self.answered), dtype=bool)
        for fold in folds.fitted:
            for split in (fold.split, *(fold.inner if with_inner else ())):
                scored[split.test] = True
        return np.flatnonzero(scored & ~self.answered)

    def refusal(self, folds: Folds, *, with_inner: bool) -> Finding | None:
        rows = self.unanswered(folds, with_inner=with_inner)
        if self.stated.tolerant or not len(rows):
            return None
        field, cell = self.stated.field, self.cells.cell_at(rows[0])
        found = f"has {quoted(cell)}, which is no class," if cell else "is empty"
        rows = rows[self.cells.codes[rows] == self.cells.codes[rows[0]]]
        message = (
            f'Column "{self.stated.column}" {found} on {self.places.several(rows)}, '
            f"where {self.stated.model} is scored."
        )
        fix = "Fill in its answer, or remove such rows for every model."
        if self.classes and self.scores is None:
            fix = (
                f"The classes are {listed(list(map(quoted, self.classes)), 10)}. Name a spelling "
                f"of one under data.relabel, or count such answers as errors with "
                f"{field}.invalid: wrong."
            )
        return error("model.column_gaps", f"{field}.column", message, fix)

    def on(self, folds: Folds, *, with_inner: bool) -> OutsideScores:
        if refusal := self.refusal(folds, with_inner=with_inner):
            raise PlanError([refusal])
        scores, probabilistic = self.scores, self.probabilistic
        whole = self.answered[folds.tested_rows].all()
        if scores is None and len(self.classes) == 2 and whole:
            # A yes or a no ranks rows too, if coarsely.
            scores = self.predicted.astype(np.float64)

        def of(rows: Rows) -> FoldPrediction:
            own = None if scores is None else scores[rows]
            return FoldPrediction(rows, self.predicted[rows], own, probabilistic or own is None)

        inner = (tuple(of(split.test) for split in fold.inner) for fold in folds.outer)
        test = tuple(of(fold.split.test) for fold in folds.outer)
        return OutsideScores(test, tuple(inner) if with_inner else ())


def read_answers(
    stated: AnswerColumn,
    column: Typed,
    data: Data,
    classes: tuple[str, ...],
    places: Places,
    rules: Rules,
) -> ColumnAnswers:
    cells = Distinct.of_values(column.values).stripped()
    known = stated, cells, places, classes
    labels = as_written = _labels(cells, data, classes)
    if rules.reads_punctuated_answers and column.kind != "number":
        labels = np.where(as_written == NO_ANSWER, _bare_labels(cells, data, classes), as_written)
    named, punctuated = labels != NO_ANSWER, labels != as_written
    all_named = bool(named[cells.present()].all())
    if classes and (stated.tolerant or (all_named and not stated.has_threshold)):
        if not named.any():
            raise PlanError([_wrong_kind(stated, cells, places, classes)])
        return ColumnAnswers(*known, named, labels, punctuated=punctuated)
    if column.kind == "number" and len(classes) <= 2:
        values, answered = column.values, ~np.isnan(column.values)
        if not classes:
            return ColumnAnswers(*known, answered, values)
        # Other scores have no threshold of their own, and so give no labels without one.
        usual = values > 0.5 if _are_probabilities(values) else np.full(len(values), NO_ANSWER)
        return ColumnAnswers(*known, answered, usual.astype(np.intp), values)
    if column.fault and not all_named:
        raise PlanError([column.fault])
    if stated.has_threshold or not named.any():
        raise PlanError([_wrong_kind(stated, cells, places, classes)])
    return ColumnAnswers(*known, named, labels, punctuated=punctuated)


def _are_probabilities(scores: NDArray[np.float64]) -> bool:
    return not ((scores < 0) | (scores > 1)).any()


def _codes(data: Data, classes: tuple[str, ...]) -> dict[str, int]:
    """Answers are relabelled as the target is."""
    codes = {name: code for code, name in enumerate(classes)}
    codes |= {
        old: codes[label]
        for old, new in data.relabel.items()
        if (label := find_label(new, classes)) is not None
    }
    return codes


def _without_punctuation(answer: str) -> str:
    found = _PUNCTUATED.match(answer)
    return (found and found[1]) or ""


def _bare_labels(cells: Distinct, data: Data, classes: tuple[str, ...]) -> Labels:
    """This reads "C.", "(C)" and "**C**" as C, unless only such signs tell two classes apart."""
    meanings: dict[str, set[int]] = {}
    for label, code in _codes(data, classes).items():
        meanings.setdefault(_without_punctuation(label), set()).add(code)
    codes = {bare: min(own) for bare, own in meanings.items() if bare and len(own) == 1}
    return _look_up(cells.respelled(list(map(_without_punctuation, cells.cells))), codes)


def _labels(cells: Distinct, data: Data, classes: tuple[str, ...]) -> Labels:
    return _look_up(cells, _codes(data, classes))


def _look_up(cells: Distinct, codes: dict[str, int]) -> Labels:
    known = list(codes)
    found = [find_label(cell, known) if cell and known else None for cell in cells.cells]
    return cells.by_row([codes.get(label or "", NO_ANSWER) for label in found], np.intp)


def _wrong_kind(
    stated: AnswerColumn, cells: Distinct, places: Places, classes: tuple[str, ...]
) -> Finding:
    row, field = cells.present().argmax(), stated.field
    found = f"has {quoted(cell)} on {places(row)}" if (cell := cells.cell_at(row)) else "is empty"
    wanted = f"one of the classes {listed(list(map(quoted, classes)), 10)}"
    fix = "Name another column, or spell its answers as the target does."
    if not classes:
        wanted, fix = "a number", "Name another column."
    elif stated.has_threshold:
        wanted, fix = "a score", f"Remove {field}.threshold, or name a column of scores."
    elif stated.tolerant and len(classes) == 2:
        fix += f" For a column of scores, remove {field}.invalid."
    message = f'Column "{stated.column}" {found}, but an answer of {stated.model} is {wanted}.'
    return error("model.column_values", f"{field}.column", message, fix)
