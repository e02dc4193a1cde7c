"""A model that is trained elsewhere, whose scores `submit` imports."""

from collections.abc import Sequence
from dataclasses import dataclass

from planner.catalogue.recipe import AnyRecipe
from planner.catalogue.settings import Setting
from planner.learners.learner import Inputs, Learner


@dataclass(frozen=True)
class ExternalLearner(Learner):
    verb: str = "trained"
    """`run` where the design has no training rows."""

    fitted_here = False

    @property
    def unseen(self) -> str:
        return f"was {self.verb} elsewhere"

    @property
    def needs_inner_folds(self) -> bool:
        """Whoever trains it may tune on them."""
        return True

    def recipes(self, tried: Sequence[Setting], inputs: Inputs) -> Sequence[AnyRecipe]:
        return ()

    def made_of(self) -> str:
        return f"{self.verb} elsewhere, with its scores imported"


class ExternalSystem(ExternalLearner):
    """A system that gives its outputs for the items elsewhere, after the lock."""

    def made_of(self) -> str:
        samples = f", {self.model.samples} for each item" if self.model.samples else ""
        return f"run elsewhere after the lock, with its outputs imported{samples}"

    def describe_search(self) -> str:
        return ""
