"""The candidate is compared with one other model at a time."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from planner.core.folds import TEST, TRAIN, Floats, Folds
from planner.core.message import say, together
from planner.core.predictions import EachSeed, Observations, Predictions
from planner.core.rules import TODAY, Rules
from planner.core.verdict import Comparison, ModelScores
from planner.measures.measure import Measure
from planner.measures.tally import defined
from planner.plan.schema import Metric, Success, Test
from planner.resampling.scheme import Resampling
from planner.stats.half_samples import effective_units, means_by_half
from planner.stats.inference import (
    NO_VARIANCE,
    FoldGains,
    Inference,
    PairedRows,
    in_range,
    snapped,
    tolerance_for,
    with_interval_of,
)
from planner.stats.methods import Method, method_under
from planner.stats.scoring import predict_alike
from planner.stats.seeds import rooms, varying, with_seeds


@dataclass(frozen=True)
class Evidence:
    """Evidence is a comparison, with what a clause must also know of it."""

    comparison: Comparison
    tolerance: float = 0.0
    sure_sign: int | None = None
    """This is the gain's sign, where the gain has no variance."""


@dataclass(frozen=True, eq=False)
class ResampleResult:
    """This holds one run's models under the primary metric."""

    resampling: Resampling
    test: Test
    criterion: Success
    seed: int
    spec: Metric
    observations: Observations
    folds: Folds
    predictions: Predictions
    """An ablation or further baseline that failed has none."""
    metric: Measure
    models: Mapping[str, ModelScores]
    rules: Rules = TODAY
    half_scores: Mapping[str, tuple[float | None, ...]] = field(default_factory=dict)
    """For `half_samples`, these are the scores within halves, of the models that worked there."""

    @cached_property
    def counted(self) -> NDArray[np.bool_]:
        return self.resampling.counted(self.folds) | (not self.rules.counts_each_split_once)

    def compare(self, other: str, test: str, alpha: float) -> Evidence:
        """Compare the candidate with `other`, and give the 1 - alpha interval."""
        method = method_under(self.resampling, test)
        label = method.label if self.resampling.scores_each_fold else "no test"
        blank = Comparison(test, None, None, None, level=1 - alpha, test_label=label)
        ours, theirs = self.models["candidate"], self.models[other]
        if other not in self.predictions:
            return Evidence(replace(blank, note=say("note.not_fitted")))
        if ours.mean is None or theirs.mean is None:
            return Evidence(replace(blank, note=self._why_undefined(ours, theirs)))
        tolerance = tolerance_for(self.metric, *ours.folds, *theirs.folds)
        if self.metric.needs == "value" and self._predict_alike(other):
            # Two exact fits have losses that are all rounding, however unlike they look.
            tolerance = math.inf
        gain = snapped(self.metric.sign * (ours.mean - theirs.mean), tolerance)
        room = abs(
            (self.metric.high if self.metric.higher_is_better else self.metric.low) - theirs.mean
        )
        blank = replace(
            blank,
            gain=gain,
            error_reduction=defined(gain / room) if tolerance < room < math.inf else None,
        )
        if not self.resampling.scores_each_fold:
            return Evidence(blank, tolerance)
        gains = self.metric.sign * (np.array(ours.folds) - np.array(theirs.folds))
        inference = self._infer(method, other, gains, gain, tolerance)
        if test == "wilcoxon" and self.rules.judges_the_mean_gain and not inference.no_variance:
            sister = method_under(self.resampling, "paired_t" if method.on_rows else "permutation")
            of_the_mean = self._infer(sister, other, gains, gain, tolerance)
            inference = with_interval_of(of_the_mean, inference)
        if inference.no_variance:
            signs = {int(np.sign(snapped(value, tolerance))) for value in gains}
            note = self._why_no_variance(other, gains, tolerance)
            sign = signs.pop() if len(signs) == 1 else None
            return Evidence(replace(blank, note=note), tolerance, sign)
        interval = inference.interval(alpha)
        if interval is not None:
            interval = snapped(interval[0], tolerance), snapped(interval[1], tolerance)
        if method.estimates_overlap and interval == (-math.inf, math.inf):
            note = say("note.unbounded")
            known = replace(blank, p=inference.p, statistic=inference.statistic, note=note)
            return Evidence(known, tolerance)
        if not np.isfinite(interval or (np.nan,)).all():
            note = inference.note or say("note.no_interval")
            return Evidence(replace(blank, note=note), tolerance)
        if interval is not None and self.rules.keeps_intervals_in_range:
            interval = in_range(self.metric, interval)
        comparison = replace(
            blank,
            interval=interval,
            p=inference.p,
            statistic=inference.statistic,
            df=inference.df,
            note=inference.note,
        )
        return Evidence(comparison, tolerance)

    def _infer(
        self, method: Method, other: str, gains: Floats, gain: float, tolerance: float
    ) -> Inference:
        if method.on_rows is not None:
            ((ours, theirs),) = self._paired_folds(other)
            rows = ours[0].rows
            truth = self.observations.truth[rows]
            groups = None if self.observations.groups is None else self.observations.groups[rows]
            pair = PairedRows(
                self.metric,
                truth,
                ours,
                theirs,
                gain,
                tolerance,
                groups,
                self.test.resamples,
                self.seed,
                guards_small_samples=self.rules.guards_small_samples,
                has_margin=other == "strong" and self.criterion.claim != "superiority",
            )
            return method.on_rows(pair)
        assert method.on_folds is not None
        if self.half_scores and other not in self.half_scores:
            return Inference(note=say("note.failed_in_half"))
        halves = self._gains_by_half(other)
        if halves is None and np.ptp(gains[self.counted]) <= tolerance:
            return NO_VARIANCE
        outer = self.folds.outer
        tested, trained = (
            sum(np.count_nonzero(fold.split.roles == role) for fold in outer)
            for role in (TEST, TRAIN)
        )
        repeats = len({fold.repeat for fold in outer})
        with np.errstate(over="ignore", invalid="ignore"):
            ratio = tested / trained
            units = effective_units(self.observations.groups, self.folds.used_rows)
            over_folds = FoldGains(gains, repeats, ratio, tolerance, self.counted, halves, units)
            inference = method.on_folds(over_folds)
            seeds = self.models["candidate"].seeds, self.models[other].seeds
            bounded = self.rules.keeps_intervals_in_range
            room = rooms(self.metric, *seeds, tolerance) if bounded else []
            return with_seeds(inference, gain, varying(seeds, tolerance), room)

    def _gains_by_half(self, other: str) -> Floats | None:
        if not self.half_scores:
            return None
        ours, theirs = (np.array(self.half_scores[key], float) for key in ("candidate", other))
        folds = self.resampling.folds_in_halves(self.folds)
        return means_by_half(folds, self.metric.sign * (ours - theirs))

    def _paired_folds(self, other: str) -> list[tuple[EachSeed, EachSeed]]:
        ours, theirs = self.predictions["candidate"], self.predictions[other]
        return list(zip(ours.by_fold, theirs.by_fold, strict=True))

    def _predict_alike(self, other: str) -> bool:
        pairs = self._paired_folds(other)
        return all(predict_alike(self.metric, ours, theirs) for ours, theirs in pairs)

    def _why_undefined(self, *models: ModelScores) -> str:
        reasons = []
        for model in models:
            if model.mean is not None:
                continue
            gaps = [number for number, score in enumerate(model.folds, 1) if score is None]
            code = "note.undefined_on" if 0 < len(gaps) < len(model.folds) else "note.undefined"
            label = self.metric.label
            reasons.append(say(code, metric=label, name=model.name, folds=gaps, count=len(gaps)))
        return say("note.no_gain", reasons=reasons)

    def _why_no_variance(self, other: str, gains: Floats, tolerance: float) -> str:
        if self._predict_alike(other):
            reason = say("note.predict_alike")
        elif len(gains) == 1:
            reason = say("note.same_on_any_rows")
        elif np.ptp(gains) <= tolerance:
            reason = say("note.same_on_folds")
        else:
            reason = say("note.same_on_halves")
        return together(reason, say("note.no_variance"))
