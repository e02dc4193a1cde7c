"""Outputs become counts here, under each built-in metric of a hypothesis."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from planner.core.errors import PlanError
from planner.core.findings import Finding, error
from planner.core.folds import Floats
from planner.core.items import Items, Outputs
from planner.experiment.hypothesis import Hypothesis
from planner.measures.items.counts import Counter, Counting, UnfitError, unpacked
from planner.measures.table import METRICS


class ItemScorer:
    """It scores outputs under one metric. Making one raises PlanError if a reference is unfit."""

    def __init__(self, hypothesis: Hypothesis, name: str, items: Items) -> None:
        counting = METRICS[name].counting
        assert counting
        self._hypothesis, self._name, self._items = hypothesis, name, items
        self._counting: Counting = counting
        self._references = self._read_references()
        self.counter: Counter = counting.counter(self._references, hypothesis.metric)

    def _read_references(self) -> list[Any]:
        read, references = self._counting.read_reference, []
        for row, cell in enumerate(_as_lists(self._items.references)):
            try:
                references.append(read(cell) if read else None)
            except UnfitError as fault:
                message = f'The reference of item "{self._items.ids[row]}" {fault}.'
                fix = f"Name the column that {self._name} compares with, or mend that item."
                raise PlanError([error("data.reference", "data.target", message, fix)]) from None
        return references

    def unfit(self, model: str, outputs: Outputs) -> Finding | None:
        """This finds outputs that the metric cannot read. It scores none."""
        faults = []
        for row, samples in outputs.items():
            try:
                for output in samples:
                    self._counting.read_output(output, self._references[row])
            except UnfitError as fault:
                faults.append((self._items.ids[row], fault))
        if not faults:
            return None
        learner, (item, first) = self._hypothesis.learner(model), faults[0]
        message = f'The output of {learner.name} for item "{item}" {first}.'
        if len(faults) > 1:
            message += f" {self._name} cannot read those for {len(faults):,} items in all."
        fix = f"Give outputs in the form that {self._name} takes."
        if self._counting.read_reference:
            fix += " For no answer, give null, which scores as an empty output."
        return error("model.output_values", learner.field, message, fix)

    def counts(self, outputs: Mapping[str, Outputs], rows: Sequence[int]) -> dict[str, Floats]:
        """This gives each model a line for each row, which is the mean over its samples."""
        read, count = self._counting.read_output, self.counter.count
        lines: dict[str, list[Any]] = {model: [] for model in outputs}
        try:
            for row in rows:
                reference = self._references[row]
                for model, own in outputs.items():
                    each = [count(reference, read(output, reference)) for output in own[row]]
                    lines[model].append(each[0] if len(each) == 1 else np.mean(each, axis=0))
        except UnfitError:
            faults = (self.unfit(model, own) for model, own in outputs.items())
            raise PlanError(filter(None, faults)) from None
        return {model: np.array(own, dtype=np.float64) for model, own in lines.items()}


def _as_lists(cells: Sequence[Any]) -> Sequence[Any]:
    """A table spells several references as a list. One text that only looks so stays a text."""
    lists = []
    for cell in map(unpacked, cells):
        if not (isinstance(cell, list) and all(isinstance(each, str) for each in cell)):
            return cells
        lists.append(cell)
    return lists


def scorers_of(hypothesis: Hypothesis, items: Items) -> dict[str, ItemScorer]:
    """Each metric has one, but for the student's own."""
    names = dict.fromkeys((hypothesis.metric.primary, *hypothesis.metric.secondary))
    return {name: ItemScorer(hypothesis, name, items) for name in names if name != "own"}
