"""An estimator that a student's own function builds. Only a worker process imports it."""

from collections.abc import Sequence

from planner.catalogue.recipe import AnyRecipe, CodeRecipe
from planner.catalogue.settings import Setting
from planner.learners.learner import Inputs, Learner


class CodeLearner(Learner):
    def recipes(self, tried: Sequence[Setting], inputs: Inputs) -> Sequence[AnyRecipe]:
        assert self.model.code
        features = self.features(inputs.features)
        types = inputs.types and inputs.types.of(features)
        return [CodeRecipe(self.model.code, features, setting, types) for setting in tried]

    def made_of(self) -> str:
        return f"the author's code {self.model.code}"
