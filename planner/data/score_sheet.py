"""The columns of a file of scores from elsewhere, each checked cell by cell."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from planner.core.errors import InputError, PlanError
from planner.core.target import Target
from planner.core.words import listing
from planner.data.load import read_table
from planner.data.reading.grid import quoted, spell_number
from planner.data.reading.target import find_label

_SUM_TOLERANCE = 0.01


@dataclass(frozen=True, eq=False)
class Answers:
    """This holds one entry for each line of the sheet."""

    predicted: NDArray[Any]
    scores: NDArray[np.float64] | None = None
    probabilistic: bool = True


def describe_columns(target: Target) -> list[str]:
    """This tells which class each exported column of scores is for.

    Of two, only the positive has one.
    """
    names = target.score_columns() if target.classes else []
    labels = target.classes[len(target.classes) - len(names) :]
    return [
        f"{name} is for {json.dumps(label, ensure_ascii=False)}"
        for name, label in zip(names, labels, strict=True)
    ]


class Sheet:
    def __init__(self, path: Path, shown: str) -> None:
        """Messages call the sheet `shown`."""
        self._shown = shown
        try:
            table = read_table(path, target="row")
        except PlanError as problem:
            self._refuse(" ".join(finding.message for finding in problem.findings))
        self.places = table.places
        self._columns = {str(name).lower(): column for name, column in table.frame.items()}
        # A class keeps its letter case, in which two of them may differ.
        for name, column in table.frame.items():
            stem, colon, label = str(name).partition(":")
            if colon and stem.lower() in ("score", "margin"):
                self._columns.pop(str(name).lower(), None)
                self._columns[f"{stem.lower()}:{label.strip()}"] = column

    def _refuse(self, fault: str) -> NoReturn:
        raise InputError(f"{self._shown}: {fault}\nNothing was imported.") from None

    def filled(self, name: str) -> bool:
        return name in self._columns and bool(self._columns[name].notna().any())

    def _require(self, name: str, good: NDArray[np.bool_], rule: str) -> None:
        if len(bad := np.flatnonzero(~good)):
            cell = self._columns[name].iloc[bad[0]]
            shown = spell_number(cell) if isinstance(cell, float) else str(cell)
            row = self._columns["row"].iloc[bad[0]]
            which = f" (row {row:.0f})" if isinstance(row, float) and name != "row" else ""
            found = quoted(shown) if shown else "empty"
            self._refuse(f"{name} is {found}{which} on {self.places.several(bad)}, but {rule}.")

    def numbers(self, name: str, blank: float = np.nan) -> NDArray[np.float64]:
        if name not in self._columns:
            self._refuse(f"It has no column {name}, only {', '.join(self._columns)}.")
        column = self._columns[name]
        if column.dtype != np.float64 and column.notna().any():
            # The reader found a cell that is no number, or one that reads in two ways.
            plain = pd.to_numeric(column.astype(str).str.replace(",", "."), errors="coerce")
            self._require(name, np.isfinite(plain.to_numpy(float)), "it must be a finite number")
            self._refuse(f"The numbers under {name} read in two ways. Use a decimal point.")
        values: NDArray[np.float64] = column.astype(float).fillna(blank).to_numpy()
        self._require(name, np.isfinite(values), "it must be a finite number")
        return values

    def ids(self, name: str, blank: int | None = None) -> NDArray[np.intp]:
        if blank is not None and name not in self._columns:
            return np.full(len(self.places), blank)
        values = self.numbers(name, np.nan if blank is None else blank)
        whole = (values == np.floor(values)) & (values >= 0) & (values < 2**31)
        self._require(name, whole, "it must be a whole number from 0")
        return values.astype(np.intp)

    def seeds(self, planned: Sequence[int]) -> NDArray[np.int64]:
        listed = f"the plan's seeds for this model are {listing(map(str, planned))}"
        if not self.filled("seed"):
            self._refuse(f"It has no column seed, but {listed}.")
        values = self.numbers("seed")
        self._require("seed", np.isin(values, planned), listed)
        return values.astype(np.int64)

    def answers(self, target: Target) -> Answers:
        if not (classes := target.classes):
            return Answers(self.numbers("prediction"))
        stated = self._classes(classes) if target.has_classes else self._wide_predictions(target)
        for kind, middle in (("score", 0.5), ("margin", 0.0)):
            by_class = self._named_by_class(kind, target)
            names = list(by_class.values()) or target.score_columns(kind)
            if any(map(self.filled, names)):
                table = np.column_stack([self.numbers(name) for name in names])
                if kind == "score":
                    self._require_probabilities(names, table, add_up=target.has_classes)
                scores = target.scores_from(table)
                if list(by_class) == [classes[0]]:
                    scores = 2 * middle - scores  # They are those of the negative class.
                predicted = target.decide(scores, middle) if stated is None else stated
                return Answers(predicted, scores, kind == "score")
        if stated is None:
            other = "a column prediction"
            if target.prediction_shape:
                values = "/".join(map(str, target.possible_predictions))
                other = f"{values} columns from prediction0 on"
            self._refuse(f"Fill in {', '.join(target.score_columns())}, or add {other}.")
        return Answers(stated)

    def _named_by_class(self, kind: str, target: Target) -> dict[str, str]:
        """This returns columns such as `score:spam`, by their class and in the lock's order of
        classes.
        """
        classes, found = target.classes, {}
        for name in self._columns:
            if name.startswith(f"{kind}:") and self.filled(name):
                label = find_label(name.partition(":")[2], list(classes))
                if label is None or label in found:
                    self._refuse(f"{name} names no class of its own, of {', '.join(classes)}.")
                found[label] = name
        if found and any(map(self.filled, target.score_columns(kind))):
            self._refuse(f"It has {kind}s both in columns named by class and in the exported ones.")
        if found and not target.is_binary and (lacking := [c for c in classes if c not in found]):
            self._refuse(f"It has no column {kind}:{lacking[0]}.")
        return {label: found[label] for label in classes if label in found}

    def _require_probabilities(
        self, names: list[str], table: NDArray[np.float64], *, add_up: bool
    ) -> None:
        rule = "it must be a probability; name the column margin for other scores"
        for name, column in zip(names, table.T, strict=True):
            self._require(name, (column >= 0) & (column <= 1), rule)
        if len(names) > 1 and add_up:
            whole = np.abs(table.sum(axis=1) - 1) <= _SUM_TOLERANCE
            self._require(names[0], whole, "the line's probabilities must add up to 1")

    def _wide_predictions(self, target: Target) -> NDArray[Any] | None:
        names = target.prediction_columns()
        if not any(map(self.filled, names)):
            return None
        if possible := target.possible_predictions:
            rule = f"it must be {' or '.join(map(str, possible))}"
            for name in names:
                self._require(name, np.isin(self.numbers(name), possible), rule)
        return np.column_stack([self.numbers(name) for name in names]).astype(target.dtype)

    def _classes(self, classes: Sequence[str]) -> NDArray[np.intp] | None:
        if self.filled("class_index"):
            indices = self.ids("class_index")
            self._require(
                "class_index", indices < len(classes), f"there are {len(classes)} classes"
            )
            return indices
        if not self.filled("prediction"):
            return None
        codes, cells = pd.factorize(self._columns["prediction"], use_na_sentinel=False)
        spelled = [spell_number(cell) if isinstance(cell, float) else str(cell) for cell in cells]
        index_of = {label: index for index, label in enumerate(classes)}
        if not any(label.lstrip("-").replace(".", "").isdigit() for label in classes):
            # Where no label is a number, a number can only be a class index.
            index_of |= {str(index): index for index in range(len(classes))}
        found = [index_of.get(find_label(cell, list(index_of)) or "", -1) for cell in spelled]
        named: NDArray[np.intp] = np.array(found, dtype=np.intp)[codes]
        self._require("prediction", named >= 0, f"the classes are {', '.join(classes)}")
        return named
