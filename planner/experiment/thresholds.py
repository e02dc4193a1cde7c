"""A threshold that the plan states as a number must be in the model's units."""

from dataclasses import dataclass

from planner.core.numbers import typed
from planner.experiment.hypothesis import Hypothesis
from planner.learners.learner import Learner

SHARED = "selection.threshold"


@dataclass(frozen=True)
class FixedThreshold:
    value: float
    field: str
    learner: Learner

    def misfit(self, probabilistic: bool) -> tuple[str, str] | None:
        """Give the fault and its remedy, for a model that gives probabilities or else margins."""
        value, name, shared = self.value, self.learner.name, self.field == SHARED
        is_probability = 0 < value <= 1
        if probabilistic and not is_probability:
            message = (
                f"The threshold is {typed(value)}, but {name} gives probabilities from "
                f"0 to 1, so it would flag {'no' if value > 1 else 'every'} row."
            )
            if 1 < value <= 100:
                return message, f"For {typed(value)}%, write {typed(value / 100)}."
            return message, "Write a number from 0 to 1, such as 0.3."
        if shared and is_probability and not probabilistic:
            field = self.learner.threshold_field
            return (
                f"{SHARED} is the probability {typed(value)}, but {name} gives scores that are "
                "not probabilities.",
                f"Set {field} in that model's own units (0 is the usual cut of a "
                f"margin), or set {SHARED} to tuned, or make the model give probabilities.",
            )
        return None


def fixed_threshold(hypothesis: Hypothesis, learner: Learner) -> FixedThreshold | None:
    """A model's own comes before the plan's policy."""
    if learner.model.threshold is not None:
        return FixedThreshold(learner.model.threshold, learner.threshold_field, learner)
    policy = hypothesis.selection.threshold
    if learner.takes_threshold and isinstance(policy, float):
        return FixedThreshold(policy, SHARED, learner)
    return None


def without_threshold(hypothesis: Hypothesis, learner: Learner) -> str:
    """This advice lets a model's own labels stand. It is empty where they already do."""
    steps = []
    if learner.model.threshold is not None:
        steps.append(f"remove {learner.threshold_field}")
    if hypothesis.selection.threshold != "default":
        steps.append(f"set {SHARED}: default")
    return " and ".join(steps)
