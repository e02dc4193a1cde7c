"""A model's setting and threshold are chosen for each outer fold from inner predictions only."""

from collections import defaultdict
from dataclasses import dataclass, replace
from math import inf
from typing import Any

import numpy as np
from numpy.typing import NDArray

from planner.catalogue.settings import Setting
from planner.core.deviations import assignments
from planner.core.errors import FitError
from planner.core.failures import failure, with_ending
from planner.core.predictions import FailedSetting, FoldChoice, FoldPrediction, concatenate
from planner.execute.jobs import ModelSpec
from planner.execute.work import FitFailure, FitResult
from planner.measures.measure import Measure


@dataclass(frozen=True)
class _Merit:
    merit: float
    inner_score: float | None
    threshold: float | None
    shortfall: str = ""
    """This says why the setting can win only for want of a better one."""
    lacks_threshold: bool = False

    @property
    def rank(self) -> tuple[bool, float]:
        return not self.lacks_threshold, self.merit


def flagged(prediction: FoldPrediction, threshold: float | None) -> FoldPrediction:
    if threshold is None or prediction.scores is None:
        return prediction
    return replace(prediction, predicted=(prediction.scores >= threshold).astype(np.intp))


class InnerSearch:
    """A search takes inner predictions in any order, and holds each no longer than it must."""

    def __init__(
        self, model: ModelSpec, measure: Measure, truth: NDArray[Any], inner_folds: int
    ) -> None:
        self._measure, self._truth, self._inner_folds = measure, truth, inner_folds
        self._settings, self._fixed = list(model.settings), model.fixed_threshold
        self._tuning = model.threshold_search
        self._scores: dict[int, dict[int, float | None]] = defaultdict(dict)
        self._held: dict[int, dict[int, FoldPrediction]] = defaultdict(dict)
        self._standings: dict[int, _Merit] = {}
        self._faults: dict[int, tuple[int, str]] = {}
        self._answers: dict[int, set[int]] = defaultdict(set)

    @property
    def hopeless(self) -> bool:
        """Only fits that raise end a search. A poor or undefined score is a result."""
        return len(self._faults) == len(self._settings)

    @property
    def failed_at_once(self) -> bool:
        """Every setting raised on the first inner fold."""
        return self.hopeless and not any(inner for inner, _ in self._faults.values())

    @property
    def failures(self) -> tuple[FailedSetting, ...]:
        return self._listed(None)

    @property
    def merits(self) -> list[float]:
        """Each setting has one, once all inner results are in. One that failed has the lowest."""
        standings = map(self._standings.get, range(len(self._settings)))
        return [each.merit if each else -inf for each in standings]

    def extend(self, setting: Setting) -> None:
        self._settings.append(setting)

    def add(self, setting: int, inner: int, prediction: FoldPrediction) -> None:
        if setting in self._faults:
            return
        if len(self._answers[inner]) < 2:
            parts = prediction.predicted, prediction.scores
            self._answers[inner].add(hash(tuple(p.tobytes() for p in parts if p is not None)))
        tunes = self._tuning is not None
        if not (tunes and self._measure.needs == "label"):
            self._scores[setting][inner] = self._score(flagged(prediction, self._fixed))
        if tunes:
            self._held[setting][inner] = prediction
        if len(self._held[setting] if tunes else self._scores[setting]) == self._inner_folds:
            self._standings[setting] = self._settle(setting)

    def fail(self, setting: int, inner: int, message: str) -> None:
        self._held.pop(setting, None)
        fault = (inner, failure(f"Inner fold {inner + 1}: ", message))
        self._faults[setting] = min(self._faults.get(setting, fault), fault)

    def winner(self) -> tuple[int, FoldChoice]:
        """Of equally good settings, the first wins."""
        index = max(sorted(self._standings), key=lambda n: self._standings[n].rank)
        best, setting = self._standings[index], dict(self._settings[index])
        alike = all(len(answers) == 1 for answers in self._answers.values())
        alike &= len(self._settings) > 1 and not self._faults
        failures = self._listed(index)
        return index, FoldChoice(setting, best.threshold, best.inner_score, failures, alike)

    def _score(self, prediction: FoldPrediction) -> float | None:
        return self._measure.score(self._truth[prediction.rows], prediction)

    def _listed(self, taken: int | None) -> tuple[FailedSetting, ...]:
        texts = {n: text for n, (_, text) in self._faults.items()}
        texts |= {n: each.shortfall for n, each in self._standings.items() if each.shortfall}
        if taken is not None and taken in texts:
            ending = ""
            if len(self._settings) > 1:
                ending += " No setting did better, so this one was used."
            if self._standings[taken].lacks_threshold:
                floor = self._tuning and self._tuning.is_floor
                ending += " No row is flagged." if floor else " The model's own labels stand."
            texts[taken] = with_ending(texts[taken], ending)
        return tuple(FailedSetting(dict(self._settings[n]), texts[n]) for n in sorted(texts))

    def _settle(self, setting: int) -> _Merit:
        standing = self._by_mean([s for _, s in sorted(self._scores.pop(setting, {}).items())])
        if self._tuning is None:
            return standing
        pooled = concatenate([each for _, each in sorted(self._held.pop(setting).items())])
        assert pooled.scores is not None, "a model without scores is refused on arrival"
        choice = self._tuning.choose(self._truth[pooled.rows], pooled.scores)
        if choice is None:
            aim = "meets the floor" if self._tuning.is_floor else "can be scored"
            shortfall = f"No threshold {aim} on the inner predictions."
            return _Merit(-inf, standing.inner_score, None, shortfall, lacks_threshold=True)
        if self._measure.needs != "label":
            return replace(standing, threshold=choice.threshold)
        score = self._score(flagged(pooled, choice.threshold))
        return _Merit(choice.merit, score, choice.threshold)

    def _by_mean(self, scores: list[float | None]) -> _Merit:
        metric, threshold = self._measure, self._fixed
        defined = [score for score in scores if score is not None]
        if scores and defined == scores:
            mean = float(np.mean(defined))
            return _Merit(metric.sign * mean, mean, threshold)
        shortfall = ""
        # A lone setting has no rival, so it needs no score.
        if scores and len(self._settings) > 1:
            opening = f"Inner fold {scores.index(None) + 1}: "
            shortfall = failure(opening, f"The {metric.label} is undefined.")
        return _Merit(-inf, None, threshold, shortfall)


class SettingWatch:
    """A setting that fails on every fold would thin out a search that reports describe in full.

    The watch takes the inner fits of one model, in any order.
    """

    def __init__(self, spec: ModelSpec, folds: int) -> None:
        self._spec, self._folds = spec, folds
        self._watches = spec.needs_every_setting and len(spec.settings) > 1
        self.untried = set(range(len(spec.settings))) if self._watches else set()
        """These settings have not yet worked on any split."""
        self._failed_on: dict[int, set[int]] = defaultdict(set)
        self._lost: dict[int, str] = {}

    def add(self, fold: int, setting: int, result: FitResult) -> bool:
        """Return whether the setting has just failed at its first attempt."""
        if not isinstance(result, FitFailure):
            self.untried.discard(setting)
            return False
        first_failure = setting in self.untried and not self._failed_on[setting]
        self._failed_on[setting].add(fold)
        # One failed inner fit is enough to keep a setting from winning its fold.
        if self._watches and len(self._failed_on[setting]) == self._folds:
            self._lost.setdefault(setting, result.message)
        return first_failure

    def refuse_lost_setting(self) -> None:
        if not self._lost:
            return
        spec, setting = self._spec, min(self._lost)
        raise FitError(
            f"{spec.name} ({spec.field}) failed on every fold with "
            f"{assignments(spec.settings[setting])}.\n{self._lost[setting]}\n"
            "Its search would be smaller than the plan says. Mend that setting, or take it out of "
            "tune."
        )
