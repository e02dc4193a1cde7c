"""A system that the run calls for each item. Only a worker process imports it."""

from collections.abc import Iterator, Sequence

from planner.catalogue.recipe import AnyRecipe
from planner.catalogue.settings import Setting
from planner.learners.learner import Inputs, Learner

RETRIES = 7
"""By default, the waits between these add up to the minute that a rate limit often lasts."""


class CallLearner(Learner):
    fitted_here = False

    def recipes(self, tried: Sequence[Setting], inputs: Inputs) -> Sequence[AnyRecipe]:
        return ()

    def entries(self) -> Iterator[tuple[str, str]]:
        assert self.model.call
        yield f"{self.field}.call", self.model.call

    def made_of(self) -> str:
        samples = self.model.samples or 1
        often = "once" if samples == 1 else f"{samples} times"
        return f"the author's code {self.model.call}, called {often} for each item"

    def describe_search(self) -> str:
        return "It is neither fitted nor tuned here."
