"""A naive forecast repeats an earlier target. It is a model's only step, or a trivial baseline."""

from collections.abc import Sequence

from planner.catalogue.recipe import AnyRecipe, Branch, Operation, Recipe
from planner.catalogue.settings import Setting
from planner.catalogue.steps import Problem, step_record
from planner.catalogue.table import STEPS
from planner.core.descriptions import StepRecord
from planner.core.forecast import NAIVE_COLUMNS
from planner.core.words import words
from planner.learners.learner import Inputs
from planner.learners.steps import StepsLearner
from planner.learners.trivial import TrivialLearner


def _recipe(name: str) -> Recipe:
    return Recipe((Branch((NAIVE_COLUMNS[name],), ()),), (), Operation(name, {}, name))


class NaiveLearner(StepsLearner):
    @property
    def naive_forecast(self) -> str:
        return self.steps[-1].name

    def features(self, available: Sequence[str]) -> tuple[str, ...]:
        return ()

    def recipes(self, tried: Sequence[Setting], inputs: Inputs) -> Sequence[AnyRecipe]:
        return [_recipe(self.naive_forecast) for _ in tried]


class NaiveTrivialLearner(TrivialLearner):
    @property
    def naive_forecast(self) -> str:
        return self.strategy

    def recipes(self, tried: Sequence[Setting], inputs: Inputs) -> Sequence[AnyRecipe]:
        return [_recipe(self.strategy)]

    def step_records(self, problem: Problem) -> tuple[StepRecord, ...]:
        return (step_record(self.strategy, STEPS[self.strategy], {}, problem),)

    def made_of(self) -> str:
        return f"{words(self.strategy)}, which repeats an earlier value of the target"
