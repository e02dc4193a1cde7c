"""Scores and verdicts come from stored predictions, alike for a run and its verification."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from planner.checks.error_rates import rate_beside_verdict
from planner.core.deviations import Deviation
from planner.core.errors import FitError, RecordError
from planner.core.folds import Folds, OuterFold
from planner.core.predictions import FoldPrediction, ModelLog, Observations, Predictions
from planner.core.verdict import Verdict
from planner.execute.student_metric import StudentMetric
from planner.execute.student_total import StudentTotal
from planner.experiment.hypothesis import Hypothesis
from planner.measures.own import KnownScores, OwnScores, UnknownScoreError
from planner.record import contents, tables
from planner.record.lock import Lock, ResolvedPlan


@dataclass(frozen=True, eq=False)
class Fitted:
    """This is what the models of one evaluation gave, in the form in which it is stored."""

    table: bytes
    logs: dict[str, ModelLog]
    differences: tuple[Deviation, ...]
    own_scores: KnownScores = field(default_factory=dict)
    """Judging by a metric of the student's own leaves that metric's values here."""
    half_table: bytes = b""
    """These are the predictions within halves, which only the test `half_samples` has."""
    outputs: bytes = b""
    """These are the outputs for items, of which `table` holds the counts."""
    notes: tuple[str, ...] = ()
    """These say how the outputs were counted, and stand beside the verdict."""


@dataclass(frozen=True, eq=False)
class Evaluated:
    """These are a plan's predictions, by evaluation, with all that is needed to judge them."""

    plan: ResolvedPlan
    code: Mapping[str, bytes]
    rows: Mapping[str, tuple[Observations, Folds]]
    fits: Mapping[str, Fitted]

    def judge(self, run: int = 0) -> dict[str, tuple[Predictions, Verdict]]:
        """Judge each evaluation by itself. The number of the run only serves messages."""
        judged = {}
        for key, fitted in self.fits.items():
            observations, folds = self.rows[key]
            function = own_metric_of(self.plan.experiment.evaluations[key], self.code)
            own = OwnScores(fitted.own_scores, function)
            stored = fitted.table, fitted.half_table, fitted.differences
            try:
                made, verdict = judge_stored(self.plan, key, observations, folds, *stored, run, own)
                judged[key] = made, replace(verdict, notes=(*verdict.notes, *fitted.notes))
            finally:
                if function:
                    function.close()
        return judged


def own_metric_of(hypothesis: Hypothesis, code: Mapping[str, bytes]) -> StudentMetric | None:
    if hypothesis.task.kind.has_items:
        # `metric.code` has scored each item already, so only a total is still to be called.
        total = hypothesis.metric.total
        return StudentTotal(total, code, hypothesis.seed) if total else None
    reference, whole_groups = hypothesis.metric.code, hypothesis.rules.resamples_whole_groups
    return StudentMetric(reference, code, hypothesis.seed, whole_groups) if reference else None


def judge_stored(
    plan: ResolvedPlan,
    key: str,
    observations: Observations,
    folds: Folds,
    table: bytes,
    half_table: bytes,
    met: Sequence[Deviation],
    run: int,
    own: OwnScores,
) -> tuple[Predictions, Verdict]:
    """`met` are the deviations met while fitting, which say which models gave no predictions."""
    hypothesis, data = plan.experiment.evaluations[key], plan.evaluations[key].data
    assert data
    with contents.understood(contents.predictions_name(run, key)):
        predictions = tables.decode_predictions(table, observations)
    scored, halves = hypothesis.scored_keys(met), None
    _require_locked(predictions, folds.outer, hypothesis, scored, run)
    metrics = {hypothesis.metric.primary, *hypothesis.metric.secondary}
    for made in predictions.values():
        if (counts := made.first_seed[0].counts) is not None and counts.keys() != metrics:
            raise RecordError(f"The counts of run {run} are not those of the locked metrics.")
    # Only an exploration may go without the halves that its test needs.
    if isinstance(plan, Lock) and hypothesis.pairs != len({fold.repeat for fold in folds.halves}):
        raise off_the_folds(run)
    if folds.halves:
        with contents.understood(contents.half_predictions_name(run, key)):
            halves = tables.decode_predictions(half_table, observations)
        in_halves = hypothesis.scored_keys(met, in_halves=True)
        _require_locked(halves, folds.halves, hypothesis, in_halves, run)
    try:
        verdict = hypothesis.judge(observations, folds, predictions, data.features, own, halves)
    except UnknownScoreError:
        message = f"The stored values of {hypothesis.metric.code} are not those of the predictions"
        raise RecordError(f"{message} of run {run}.") from None
    if own.fault and hypothesis.metric.primary == "own" and verdict.comparison.gain is None:
        raise FitError(own.fault)
    if hypothesis.rules.tests_by_halves and plan.experiment.scopes[key].dataset is None:
        test, rows = verdict.comparison.test, folds.used_rows
        if rate := rate_beside_verdict(hypothesis.resampling, test, observations.groups, rows):
            verdict = replace(verdict, notes=(rate, *verdict.notes))
    return predictions, verdict


def _require_locked(
    predictions: Predictions,
    folds: Sequence[OuterFold],
    hypothesis: Hypothesis,
    models: set[str],
    run: int,
) -> None:
    """The predictions must be those of these models, on these folds, under the locked seeds."""
    tests = [fold.split.test for fold in folds]

    def on_the_folds(made: Sequence[FoldPrediction]) -> bool:
        rows = [fold.rows for fold in made]
        return len(rows) == len(tests) and all(map(np.array_equal, rows, tests))

    if predictions.keys() != models:
        raise off_the_folds(run)
    for model, made in predictions.items():
        whole = [on_the_folds(own) for own in made.by_seed.values()]
        if not any(whole):
            raise off_the_folds(run)
        if not all(whole) or tuple(made.by_seed) != (hypothesis.learner(model).seeds or (None,)):
            raise RecordError(f"The predictions of run {run} are not those of the locked seeds.")


def off_the_folds(run: int) -> RecordError:
    return RecordError(f"The predictions of run {run} are not on the locked folds.")
