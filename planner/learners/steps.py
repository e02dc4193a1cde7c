"""A pipeline of catalogue steps, and the encoders that its `embed` steps name."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from planner.catalogue.recipe import AnyRecipe, recipes
from planner.catalogue.settings import Setting
from planner.catalogue.steps import Problem, beyond_defaults, step_record
from planner.catalogue.table import FROZEN, STEPS
from planner.core.descriptions import StepRecord
from planner.core.message import say
from planner.core.predictions import FoldPrediction
from planner.learners import phrases
from planner.learners.learner import Inputs, Learner

TUNED = "(tuned)"
"""This stands for the value of a parameter that the search chooses."""


class StepsLearner(Learner):
    transparent = True

    def recipes(self, tried: Sequence[Setting], inputs: Inputs) -> Sequence[AnyRecipe]:
        features = self.features(inputs.features)
        return recipes(self.steps, tried, inputs.problem, inputs.kinds, features)

    def entries(self) -> Iterator[tuple[str, str]]:
        named = [each for each in named_encoders(self) if ":" in (each.code or "")]
        return ((f"{each.field}.code", str(each.code)) for each in named)

    def libraries(self, problem: Problem) -> set[str]:
        paths = filter(None, (STEPS[step.name].path(problem.task) for step in self.steps))
        names = {path.partition(".")[0] for path in paths} - {"sklearn", "planner"}
        if any(encoder.model for encoder in named_encoders(self)):
            names |= {"sentence_transformers", "transformers", "torch"}
        if any(step.name in FROZEN for step in self.steps):
            names.add("PIL")
        return names | super().libraries(problem)

    def caveats(self, made: Sequence[FoldPrediction]) -> Iterator[str]:
        if not self.is_stated:
            return
        for encoder in named_encoders(self):
            if encoder.model:
                yield say("caveat.pretrained", encoder=encoder.model)
            else:
                yield say("caveat.unchecked_encoder", encoder=encoder.code)

    def step_records(self, problem: Problem) -> tuple[StepRecord, ...]:
        records = []
        for step in self.steps:
            keys = (key.partition(".") for key in self.model.tune)
            tuned = {parameter: TUNED for label, _, parameter in keys if label == step.label}
            given = beyond_defaults(step.name, step.parameters, problem) | tuned
            records.append(step_record(step.label, STEPS[step.name], given, problem))
        return tuple(records)

    def made_of(self) -> str:
        return phrases.pipeline(self.steps)


@dataclass(frozen=True)
class NamedEncoder:
    field: str
    """This is the field of the step's parameters."""
    position: int
    model: str | None
    revision: str | None
    code: str | None


def named_encoders(learner: Learner) -> Iterator[NamedEncoder]:
    """This yields an encoder for every tuned value. The check reports a value that is no text."""
    for position, step in enumerate(learner.steps):
        if step.name == "embed":
            choices = []
            for key in ("model", "revision", "code"):
                tuned = learner.model.tune.get(f"{step.label}.{key}")
                choices.append(tuned if isinstance(tuned, list) else [step.parameters.get(key)])
            for values in product(*choices):
                if all(isinstance(value, str | None) for value in values):
                    yield NamedEncoder(f"{learner.field}.steps.{position}.embed", position, *values)
