"""Items are evaluated in two steps: each system gives outputs, and each metric counts them."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from planner.core.errors import FitError
from planner.core.folds import Floats
from planner.core.items import Items, Outputs
from planner.core.message import say
from planner.core.predictions import FoldPrediction, ModelPredictions
from planner.learners.learner import Learner
from planner.record import tables
from planner.record.outputs import encode_outputs
from planner.study.running.evaluation import Evaluation
from planner.study.running.item_calls import ItemCalls
from planner.study.running.judging import Fitted


def evaluate_items(calls: ItemCalls) -> Fitted:
    evaluation, scorers = calls.evaluation, calls.scorers
    hypothesis, items = evaluation.hypothesis, evaluation.dataset.items
    assert items
    tested = evaluation.folds.tested_rows
    rows: list[int] = tested.tolist()
    outputs = {learner.key: calls.outputs(learner) for learner in hypothesis.learners}
    counts = {name: scorer.counts(outputs, rows) for name, scorer in scorers.items()}
    if hypothesis.metric.code:
        counts["own"] = _own_counts(calls, outputs, rows)
    predictions = {}
    for model in outputs:
        own = {name: by_model[model] for name, by_model in counts.items()}
        scores = _item_scores(evaluation, own[hypothesis.metric.primary])
        predictions[model] = ModelPredictions.unseeded([FoldPrediction(tested, scores, counts=own)])
    signatures = tuple(
        say("caveat.signature", metric=hypothesis.measure(None, name).label, signature=signature)
        for name, scorer in scorers.items()
        if (signature := scorer.counter.signature)
    )
    table = tables.encode_predictions(predictions, evaluation.observations, evaluation.folds)
    logs = {model: calls.log(model) for model in outputs}
    return Fitted(table, logs, (), outputs=encode_outputs(outputs, items), notes=signatures)


def _item_scores(evaluation: Evaluation, counts: Floats) -> Floats:
    """This scores each item by itself, under the primary metric. NaN means undefined."""
    measure = evaluation.hypothesis.measure(None)
    if measure.is_mean_of_items:
        return counts[:, 0]
    if measure.options.has_total:
        total, blank = evaluation.own_metric, np.zeros(len(counts))
        assert total
        try:
            return total((blank, blank, counts), np.arange(len(counts), dtype=np.int32)[:, None])[0]
        finally:
            total.close()
    return measure.tally_of_counts(counts).evaluate(counts)


def _own_counts(
    calls: ItemCalls, outputs: Mapping[str, Outputs], rows: Sequence[int]
) -> dict[str, Floats]:
    evaluation = calls.evaluation
    hypothesis, items = evaluation.hypothesis, evaluation.dataset.items
    assert items
    counts, width = {}, None
    for learner in hypothesis.learners:
        own = outputs[learner.key]
        pairs = [(row, output) for row in rows for output in own[row]]
        by_row: dict[int, list[list[float]]] = {row: [] for row in rows}
        values = calls.own_values(learner, pairs)
        for (row, _), value in zip(pairs, values, strict=True):
            numbers = value if isinstance(value, list) else [value]
            width = width or len(numbers)
            if fault := _fault_in(numbers, width, has_total=hypothesis.metric.total is not None):
                raise _unusable(evaluation, learner, items, row, fault)
            by_row[row].append(numbers)
        counts[learner.key] = np.array([np.mean(by_row[row], axis=0) for row in rows], np.float64)
    return counts


def _fault_in(numbers: list[Any], width: int, *, has_total: bool) -> str:
    if not numbers or not all(isinstance(n, int | float) and math.isfinite(n) for n in numbers):
        return "no finite number, nor a list of such"
    if len(numbers) > 1 and not has_total:
        return "a list, but no metric.total turns the sums into a score"
    if len(numbers) != width:
        return f"{len(numbers)} numbers, after {width} for the items before it"
    return ""


def _unusable(
    evaluation: Evaluation, learner: Learner, items: Items, row: int, fault: str
) -> FitError:
    return FitError(
        f"The metric {evaluation.hypothesis.metric.code} (metric.code) gave {fault}. That was for "
        f'the output of {learner.name} for item "{items.ids[row]}".\nMend it, and amend the plan.'
    )
