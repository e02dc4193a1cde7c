"""Choosing one model's setting and threshold for one outer fold, from inner predictions only."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from planner.analysis.metrics import BoundMetric
from planner.analysis.thresholds import choose_threshold
from planner.catalogue.settings import Setting
from planner.core.predictions import FailedSetting, FoldChoice, FoldPrediction
from planner.plan.schema import Floor, Plan


@dataclass(frozen=True, eq=False)
class Rules:
    plan: Plan
    metric: BoundMetric
    truth: NDArray[Any]

    @property
    def fixed_threshold(self) -> float | None:
        threshold = self.plan.selection.threshold
        return threshold if isinstance(threshold, float) else None

    def score(self, prediction: FoldPrediction) -> float | None:
        return self.metric.score(self.truth[prediction.rows], prediction)


@dataclass(frozen=True)
class _Standing:
    merit: float
    inner_score: float | None
    threshold: float | None


def flagged(prediction: FoldPrediction, threshold: float | None) -> FoldPrediction:
    if threshold is None or prediction.scores is None:
        return prediction
    return replace(prediction, predicted=(prediction.scores >= threshold).astype(np.intp))


class Search:
    """Takes inner predictions in any order, and holds each no longer than it must."""

    def __init__(self, rules: Rules, settings: Sequence[Setting], inner_folds: int) -> None:
        self._rules, self._settings, self._inner_folds = rules, settings, inner_folds
        self._scores: dict[int, dict[int, float | None]] = defaultdict(dict)
        self._held: dict[int, dict[int, FoldPrediction]] = defaultdict(dict)
        self._standings: dict[int, _Standing] = {}
        self._faults: dict[int, tuple[int, str]] = {}
        self._awaited = len(settings) * inner_folds

    @property
    def complete(self) -> bool:
        return not self._awaited

    @property
    def hopeless(self) -> bool:
        return len(self._faults) == len(self._settings)

    @property
    def failures(self) -> tuple[FailedSetting, ...]:
        faults = sorted(self._faults.items())
        return tuple(FailedSetting(dict(self._settings[n]), text) for n, (_, text) in faults)

    def add(self, setting: int, inner: int, prediction: FoldPrediction) -> None:
        rules = self._rules
        tunes = rules.plan.selection.tunes_threshold
        if not (tunes and rules.metric.needs == "label"):
            score = rules.score(flagged(prediction, rules.fixed_threshold))
            # A lone setting has no rival, so it needs no score.
            if score is None and len(self._settings) > 1:
                self.fail(setting, inner, f"The {rules.metric.label} is undefined.")
                return
            self._scores[setting][inner] = score
        self._awaited -= 1
        if setting in self._faults:
            return
        if tunes:
            self._held[setting][inner] = prediction
        if len(self._held[setting] if tunes else self._scores[setting]) == self._inner_folds:
            self._settle(setting)

    def fail(self, setting: int, inner: int, message: str) -> None:
        self._awaited -= 1
        self._held.pop(setting, None)
        fault = (inner, f"Inner fold {inner + 1}: {message}")
        self._faults[setting] = min(self._faults.get(setting, fault), fault)

    def winner(self) -> tuple[int, FoldChoice]:
        """Of equals, the first."""
        index = max(sorted(self._standings), key=lambda n: self._standings[n].merit)
        best, setting = self._standings[index], dict(self._settings[index])
        return index, FoldChoice(setting, best.threshold, best.inner_score, self.failures)

    def _settle(self, setting: int) -> None:
        rules = self._rules
        scores = [score for _, score in sorted(self._scores.pop(setting, {}).items())]
        defined = [score for score in scores if score is not None]
        mean = float(np.mean(defined)) if scores and defined == scores else None
        standing = _Standing(rules.metric.sign * (mean or 0.0), mean, rules.fixed_threshold)
        if rules.plan.selection.tunes_threshold:
            pooled = _pooled([each for _, each in sorted(self._held.pop(setting).items())])
            assert pooled.scores is not None, "a model without scores is refused on arrival"
            choice = choose_threshold(rules.plan, rules.truth[pooled.rows], pooled.scores)
            if choice is None:
                floor = isinstance(rules.plan.selection.threshold, Floor)
                aim = "meets the floor" if floor else "can be scored"
                self._faults[setting] = (0, f"No threshold {aim} on the inner predictions.")
                return
            standing = replace(standing, threshold=choice.threshold)
            if rules.metric.needs == "label":
                score = rules.score(flagged(pooled, choice.threshold))
                standing = _Standing(choice.merit, score, choice.threshold)
        self._standings[setting] = standing


def _pooled(predictions: Sequence[FoldPrediction]) -> FoldPrediction:
    return FoldPrediction(
        np.concatenate([each.rows for each in predictions]),
        np.concatenate([each.predicted for each in predictions]),
        np.concatenate([each.scores for each in predictions if each.scores is not None]),
        predictions[0].probabilistic,
    )
