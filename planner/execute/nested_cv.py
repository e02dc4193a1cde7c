"""This keeps one model's searches, choices and predictions. It takes results in any order."""

from collections import Counter, defaultdict
from typing import Any

from numpy.typing import NDArray

from planner.catalogue.settings import Setting
from planner.catalogue.tpe import Proposer
from planner.core.deviations import EVERY_FOLD, EVERY_HALF, Deviation, assignments
from planner.core.errors import FitError
from planner.core.failures import failure, opening_and_foreign, with_ending
from planner.core.folds import Rows
from planner.core.predictions import (
    FoldChoice,
    FoldPrediction,
    ModelLog,
    ModelPredictions,
    OutsideScores,
)
from planner.execute.jobs import FitJob, ModelSpec
from planner.execute.selection import InnerSearch, flagged
from planner.execute.work import FitFailure, FitOutput, FitResult


class NestedCV:
    def __init__(self, spec: ModelSpec, job: FitJob, truth: NDArray[Any]) -> None:
        self.spec, self._job, self._truth = spec, job, truth
        self._faults: dict[int, str] = {}
        self._searches: dict[int, InnerSearch] = {}
        self._proposers: dict[int, Proposer] = {}
        self._proposed: dict[int, list[Setting]] = defaultdict(list)
        self._chosen: dict[int, tuple[int, FoldChoice]] = {}
        self._predictions: dict[int, FoldPrediction] = {}
        self._seconds, self._fits, self._cached_fits = 0.0, 0, 0
        self._warnings: Counter[str] = Counter()
        if spec.outside is not None:
            (scores,) = spec.outside.values()  # Each seed has a job of its own.
            self._add_outside(scores)

    def setting(self, fold: int, number: int) -> Setting:
        """The settings that were proposed in a fold follow the listed ones."""
        listed = len(self.spec.settings)
        return (
            self.spec.settings[number] if number < listed else self._proposed[fold][number - listed]
        )

    def propose(self, fold: int) -> int | None:
        """Give a further setting to try, if any, once all the fold's inner results are in."""
        proposals, proposed = self.spec.proposals, self._proposed[fold]
        if proposals is None or len(proposed) == proposals.count:
            self._proposers.pop(fold, None)
            return None
        if not proposed:
            self._proposers[fold] = proposals.proposer()
            self._proposers[fold].take_over(self.spec.settings)
        proposer, search = self._proposers[fold], self._searches[fold]
        proposer.tell(search.merits)
        proposed.append(proposer.ask())
        search.extend(proposed[-1])
        return len(self.spec.settings) + len(proposed) - 1

    def choose(self, fold: int) -> int:
        """Give the winning setting, once all the fold's inner results are in."""
        if not self.spec.searches:
            return 0
        search = self._searches.pop(fold)
        self._chosen[fold] = (0, FoldChoice()) if search.hopeless else search.winner()
        return self._chosen[fold][0]

    def count(self, result: FitResult, *, cached: bool) -> None:
        self._fits += 1
        self._cached_fits += cached
        if isinstance(result, FitOutput):
            self._seconds += result.seconds
            self._warnings.update(result.warnings)

    def add(
        self, fold: int, inner: int | None, setting: int, rows: Rows, result: FitResult
    ) -> None:
        """`inner` is None for the outer split."""
        if inner is None:
            self._add_outer(fold, setting, rows, result)
            return
        if fold not in self._searches:
            splits = self._job.folds.outer[fold].inner
            measure = self._job.measure.on(splits, self._truth, self._job.times, self._job.series)
            self._searches[fold] = InnerSearch(self.spec, measure, self._truth, len(splits))
        search = self._searches[fold]
        if isinstance(result, FitOutput):
            search.add(setting, inner, self._prediction(fold, setting, rows, result))
        else:
            if result.fatal:
                self._fail(fold, self.setting(fold, setting), result.message, at_once=False)
            search.fail(setting, inner, result.message)
        if search.hopeless:
            first, count = search.failures[0], len(search.merits)
            others = f"\nAll {count} of its settings failed." if count > 1 else ""
            at_once = fold == 0 and search.failed_at_once
            self._fail(fold, first.setting, with_ending(first.message, others), at_once=at_once)

    @property
    def fault(self) -> Deviation | None:
        """This names the first fold that failed."""
        if not self._faults:
            return None
        first = min(self._faults)
        planned = EVERY_HALF if self._in_half(first) else EVERY_FOLD
        return Deviation(self.spec.field, planned, self._faults[first], "minor")

    @property
    def kept_folds(self) -> int:
        """No fold is dropped alone: a failure costs all folds, or all of those within halves."""
        folds = self._job.folds.outer
        if not self._faults:
            return len(folds)
        if self._in_half(min(self._faults)):
            return sum(fold.half is None for fold in folds)
        return 0

    def predictions(self) -> ModelPredictions:
        in_order = [made for _, made in sorted(self._predictions.items())]
        return ModelPredictions.unseeded(in_order[: self.kept_folds])

    def log(self) -> ModelLog:
        choices = tuple(self._choice(fold) for fold in range(self.kept_folds))
        warnings = dict(sorted(self._warnings.items()))
        return ModelLog(
            choices, self._seconds, self._fits, self._cached_fits, warnings, self.spec.notes
        )

    def _choice(self, fold: int) -> FoldChoice:
        if self.spec.searches:
            return self._chosen[fold][1]
        return FoldChoice(dict(self.spec.settings[0]), self.spec.fixed_threshold)

    def _add_outer(self, fold: int, setting: int, rows: Rows, result: FitResult) -> None:
        choice = self._choice(fold)
        if fold in self._faults:
            return
        if isinstance(result, FitFailure):
            at_once = fold == 0 and not self.spec.searches
            self._fail(fold, choice.setting, result.message, at_once=at_once)
            return
        prediction = self._prediction(fold, setting, rows, result)
        self._predictions[fold] = flagged(prediction, self.spec.threshold_under(choice))

    def _add_outside(self, scores: OutsideScores) -> None:
        """Scores from elsewhere go the way of any model's."""
        if self.spec.searches and not (scores.inner and all(scores.inner)):
            raise FitError(
                f"The plan tunes a threshold, but {self.spec.name} has no inner scores.\n"
                "Submit scores for the inner folds too."
            )
        for fold, test in enumerate(scores.test):
            inner = scores.inner[fold] if self.spec.searches else ()
            for number, each in enumerate(inner):
                self.add(fold, number, 0, each.rows, _as_output(each))
            self.add(fold, None, self.choose(fold), test.rows, _as_output(test))

    def _prediction(self, fold: int, setting: int, rows: Rows, output: FitOutput) -> FoldPrediction:
        if lack := self._lack(output):
            raise self._error(fold, self.setting(fold, setting), lack)
        predicted = output.predicted.astype(self._job.problem.kind.dtype, copy=False)
        return FoldPrediction(rows, predicted, output.scores, output.probabilistic)

    def _lack(self, output: FitOutput) -> str:
        metric = self._job.measure
        if metric.needs == "probability" and (output.scores is None or not output.probabilistic):
            return f"{metric.name} needs probabilities, and it gives none (no predict_proba)."
        if metric.needs == "curve" and output.scores is None:
            return f"{metric.name} needs curves, and it gives none (predict_survival_function)."
        if output.scores is not None and self.spec.misfit:
            return "\n".join(self.spec.misfit(output.probabilistic) or ())
        if output.scores is not None or not self._job.problem.classes:
            return ""
        if metric.needs == "score":
            return (
                f"{metric.name} needs scores, and it gives none "
                "(predict_proba or decision_function)."
            )
        if self.spec.threshold is not None:
            return (
                "The threshold needs scores, and it gives none.\n"
                "Give the model predict_proba or decision_function, or set selection.threshold: "
                "default and remove any threshold of the model's own. If the plan is locked, "
                "then run `planner amend`."
            )
        return ""

    def _fail(self, fold: int, setting: Setting, message: str, *, at_once: bool) -> None:
        may_fail = self.spec.may_fail_in_halves if self._in_half(fold) else self.spec.may_fail
        if at_once or not may_fail:
            raise self._error(fold, setting, message)
        inner_opening, foreign = opening_and_foreign(message)
        opening = " ".join(f"{self._failed_on(fold, setting)} {inner_opening}".split())
        self._faults[fold] = failure(f"{opening} ", " ".join(foreign.split()))

    def _error(self, fold: int, setting: Setting, message: str) -> FitError:
        name, field = self.spec.name, self.spec.field
        if self._in_half(fold):
            message += (
                "\nThe test half_samples fits each model within halves too. If the model needs "
                "more rows than that, use test.method: corrected_t_strict."
            )
        return FitError(failure(f"{name} ({field}) {self._failed_on(fold, setting)}\n", message))

    def _in_half(self, fold: int) -> bool:
        return self._job.folds.outer[fold].half is not None

    def _failed_on(self, fold: int, setting: Setting) -> str:
        where = "within a half of the rows" if self._in_half(fold) else f"on fold {fold + 1}"
        under = f" with {assignments(setting)}" if setting else ""
        return f"failed {where}{under}."


def _as_output(prediction: FoldPrediction) -> FitOutput:
    return FitOutput(prediction.predicted, prediction.scores, prediction.probabilistic)
