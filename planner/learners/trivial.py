"""The baseline that ignores the features."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from planner.catalogue.recipe import AnyRecipe, TrivialRecipe
from planner.catalogue.settings import Setting
from planner.catalogue.steps import Problem, make_trivial, step_record, trivial_entry
from planner.core.descriptions import StepRecord
from planner.core.folds import Rows
from planner.core.predictions import FoldPrediction, OutsideScores
from planner.core.target import Labels
from planner.core.words import words
from planner.learners.learner import Inputs, Learner
from planner.targets import TRIVIAL


@dataclass(frozen=True)
class TrivialLearner(Learner):
    strategy: str = ""

    takes_threshold = False
    transparent = True

    def features(self, available: Sequence[str]) -> tuple[str, ...]:
        return ()

    def recipes(self, tried: Sequence[Setting], inputs: Inputs) -> Sequence[AnyRecipe]:
        return [TrivialRecipe(self.strategy)]

    def on_own_labels(self, problem: Problem, rows: Rows, labels: Labels) -> OutsideScores:
        """Where nothing trains, the test labels give it its shares, which only favours it."""
        blank = np.zeros((len(rows), 1))
        dummy = make_trivial(self.strategy, problem).fit(blank, problem.kind.for_fitting(labels))
        if problem.kind.is_wide:
            answers = problem.kind.ask(dummy, lambda: blank, labels)
            return OutsideScores((FoldPrediction(rows, *answers),))
        scores = None
        if problem.classes:
            scores = np.zeros((len(rows), len(problem.classes)))
            scores[:, dummy.classes_] = dummy.predict_proba(blank)
            scores = scores[:, 1] if len(problem.classes) == 2 else scores
        return OutsideScores((FoldPrediction(rows, dummy.predict(blank), scores),))

    def step_records(self, problem: Problem) -> tuple[StepRecord, ...]:
        parameters = dict(TRIVIAL[self.strategy].parameters)
        return (step_record(self.strategy, trivial_entry(self.strategy), parameters, problem),)

    def made_of(self) -> str:
        return f"{words(self.strategy)}, which ignores the features"

    def describe_search(self) -> str:
        return ""
