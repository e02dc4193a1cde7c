"""A choice among model families, which the inner folds make anew in each training part."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from planner.catalogue.recipe import AnyRecipe
from planner.catalogue.settings import Setting
from planner.catalogue.steps import Problem
from planner.core.descriptions import ModelRecord, StepRecord
from planner.core.predictions import FoldPrediction
from planner.core.words import counted, listing
from planner.learners.learner import Inputs, Learner

FAMILY = "model family"
"""This is the key of a setting that names its family. With its space, it is no parameter's name."""


@dataclass(frozen=True)
class ChoiceLearner(Learner):
    families: tuple[Learner, ...] = ()

    @property
    def parts(self) -> tuple[Learner, ...]:
        return self.families

    @property
    def transparent(self) -> bool:
        return all(family.transparent for family in self.families)

    def features(self, available: Sequence[str]) -> tuple[str, ...]:
        seen = (name for family in self.families for name in family.features(available))
        return tuple(dict.fromkeys(seen))

    def mentions(self) -> Iterator[tuple[str, str]]:
        yield from super().mentions()
        if self.is_stated:
            for family in self.families:
                yield from family.mentions()

    @property
    def needs_inner_folds(self) -> bool:
        return self.budget > 1

    @property
    def budget(self) -> int:
        return sum(family.budget for family in self.families)

    def settings(self, seed: int, sampled: Sequence[Setting] = ()) -> list[Setting]:
        """The settings go family by family, as `GridSearchCV` goes through a list of grids."""
        return list(sampled) or [
            {FAMILY: family.name} | setting
            for family in self.families
            for setting in family.settings(seed)
        ]

    def recipes(self, tried: Sequence[Setting], inputs: Inputs) -> Sequence[AnyRecipe]:
        by_name = {family.name: family for family in self.families}
        recipes: list[AnyRecipe] = []
        for name, settings in groupby(tried, lambda setting: setting[FAMILY]):
            own = [{k: v for k, v in each.items() if k != FAMILY} for each in settings]
            recipes += by_name[name].recipes(own, inputs)
        return recipes

    def wins(self, chosen: Iterable[Setting]) -> dict[str, int]:
        counts = Counter(setting[FAMILY] for setting in chosen)
        return {family.name: counts[family.name] for family in self.families}

    def libraries(self, problem: Problem) -> set[str]:
        return {name for family in self.families for name in family.libraries(problem)}

    def caveats(self, made: Sequence[FoldPrediction]) -> Iterator[str]:
        return (line for family in self.families for line in family.caveats(made))

    def record(self, problem: Problem) -> ModelRecord:
        draws = any(family.model.search for family in self.families)
        sampled = tuple(self.settings(problem.seed)) if draws else ()
        return replace(super().record(problem), sampled=sampled)

    def step_records(self, problem: Problem) -> tuple[StepRecord, ...]:
        return tuple(
            replace(step, step=f"{family.name}: {step.step}")
            for family in self.families
            for step in family.step_records(problem)
        )

    def made_of(self) -> str:
        each = listing(f"{family.name} ({_described(family)})" for family in self.families)
        return f"a choice, made within each training part, among {each}"

    def describe_search(self) -> str:
        each = " ".join(f"{family.name}: {family.describe_search()}" for family in self.families)
        return f"The choice is among {counted(self.budget, 'setting')}. {each}"


def _described(family: Learner) -> str:
    """This leaves out the threshold, which is said once for all families."""
    return replace(family, model=family.model.model_copy(update={"threshold": None})).describe()
