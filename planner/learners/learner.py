"""What every model of a plan can say and do, whatever it is made of."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from planner.catalogue import settings
from planner.catalogue.recipe import AnyRecipe
from planner.catalogue.settings import Setting
from planner.catalogue.steps import Problem
from planner.core.descriptions import SECONDARY_ROLES, ColumnKind, ModelRecord, Role, StepRecord
from planner.core.frame_types import FrameTypes
from planner.core.message import say
from planner.core.numbers import stated
from planner.core.patterns import expand
from planner.core.predictions import FoldPrediction
from planner.core.target import Labels
from planner.core.words import counted, listing, sentences, stop
from planner.learners.phrases import search_range
from planner.plan.model_schema import Model, Step


@dataclass(frozen=True)
class Inputs:
    """This is all that a model is told of the data before it is fitted."""

    problem: Problem
    kinds: Mapping[str, ColumnKind]
    features: Sequence[str]
    """These are the features of the data. A model may take fewer."""
    types: FrameTypes | None = None
    """A student's own code gets the columns with these types."""


@dataclass(frozen=True)
class Learner(ABC):
    key: str
    """`candidate`, `strong`, `trivial`, `baseline_1`, ..., `ablation_1`, ..."""
    role: Role
    name: str
    field: str
    """This is where the plan states it."""
    model: Model
    """These are its keys. An ablation has the candidate's, less what it drops."""
    dropped_features: tuple[str, ...] = ()

    fitted_here: ClassVar[bool] = True
    takes_threshold: ClassVar[bool] = True

    @property
    def learns_from_features(self) -> bool:
        return not (self.model.column or all(part.naive_forecast for part in self.parts))

    @property
    def naive_forecast(self) -> str:
        """This names the earlier target that it repeats, if that is all that it does."""
        return ""

    @property
    def transparent(self) -> bool:
        """This tells whether the lock shows all that it does, any search included."""
        return False

    @property
    def unseen(self) -> str:
        """This returns what keeps a verdict that rests on it from being verified, to follow its
        role.
        """
        return ""

    @property
    def parts(self) -> "tuple[Learner, ...]":
        """This is the learner itself, or the models among which it chooses."""
        return (self,)

    @property
    def is_secondary(self) -> bool:
        """This tells whether the verdict can do without it."""
        return self.role in SECONDARY_ROLES

    @property
    def is_stated(self) -> bool:
        """This tells whether the plan writes its keys out."""
        return self.role not in ("trivial", "ablation")

    @property
    def threshold_field(self) -> str:
        """An ablation has the candidate's threshold, and a family that of its choice."""
        owner = "candidate" if self.role == "ablation" else self.field.partition(".choose_from")[0]
        return f"{owner}.threshold"

    @property
    def steps(self) -> tuple[Step, ...]:
        return self.model.steps or ()

    @property
    def seeds(self) -> tuple[int, ...]:
        """It is empty where it is fitted once, with the plan's seed."""
        return self.model.seeds or ()

    def features(self, available: Sequence[str]) -> tuple[str, ...]:
        dropped = set(expand(self.dropped_features, available))
        own = expand(self.model.features, available) if self.model.features else available
        return tuple(name for name in own if name not in dropped)

    def mentions(self) -> Iterator[tuple[str, str]]:
        """This yields each field of its own that names a feature, with that name."""
        lists = {f"{self.field}.features": self.model.features}
        for n, step in enumerate(self.steps):
            lists[f"{self.field}.steps.{n}.{step.name}.columns"] = step.columns
        if self.is_stated:
            for field, names in lists.items():
                yield from ((f"{field}.{n}", name) for n, name in enumerate(names or ()))
        yield from ((f"{self.field}.drop_features", name) for name in self.dropped_features)

    # The search space

    @property
    def needs_inner_folds(self) -> bool:
        return bool(self.model.tune)

    @property
    def budget(self) -> int:
        return settings.budget(self.model)

    @property
    def proposals(self) -> int:
        """So many settings of the budget are proposed within each training part."""
        return settings.proposals(self.model)

    def settings(self, seed: int, sampled: Sequence[Setting] = ()) -> list[Setting]:
        """The settings come in the order that breaks ties. `sampled` is the lock's random draw."""
        if self.model.search:
            return list(sampled) or settings.draw(self.model, seed)
        return settings.grid(self.model)

    # Building

    @abstractmethod
    def recipes(self, tried: Sequence[Setting], inputs: Inputs) -> Sequence[AnyRecipe]:
        """This returns what a worker fits for each setting."""

    def fit(self, setting: Setting, inputs: Inputs, table: Any, labels: Labels) -> Any:
        """This returns the plain scikit-learn model that every shortcut of the executor must agree
        with.
        """
        from planner.catalogue.build import build_estimator

        (recipe,) = self.recipes([setting], inputs)
        target = inputs.problem.kind.for_fitting(labels)
        return build_estimator(recipe, inputs.problem).fit(table, target)

    def entries(self) -> Iterator[tuple[str, str]]:
        """This yields each field of its own that names a `file.py:function`, with that name."""
        if self.model.code:
            yield f"{self.field}.code", self.model.code

    def libraries(self, problem: Problem) -> set[str]:
        """The plan alone shows that it needs these libraries, besides scikit-learn."""
        return {"optuna"} if self.proposals else set()

    def record(self, problem: Problem) -> ModelRecord:
        """This returns what a lock says of it."""
        sampled = tuple(self.settings(problem.seed)) if self.model.search else ()
        return ModelRecord(self.name, self.role, self.budget, self.step_records(problem), sampled)

    def step_records(self, problem: Problem) -> tuple[StepRecord, ...]:
        return ()

    # Wording

    @abstractmethod
    def made_of(self) -> str: ...

    def describe(self) -> str:
        """This returns what it is, without its tuning."""
        parts = [self.made_of()]
        if self.model.features:
            parts.append(f"sees only {listing(self.features(()))}")
        elif self.dropped_features:
            parts.append(f"without {listing(self.dropped_features)}")
        if self.model.threshold is not None:
            parts.append(f"flags a row that scores {stated(self.model.threshold)} or more")
        if self.seeds:
            parts.append(f"trained with each of the seeds {listing(map(str, self.seeds))}")
        return "; ".join(parts)

    def caveats(self, made: Sequence[FoldPrediction]) -> Iterator[str]:
        """This yields what a reader must know of it beside the result, given its predictions."""
        yield from ()

    def describe_search(self) -> str:
        if not self.model.tune:
            silent = "The plan states no search for it."
            return say("model.untuned") if self.transparent else silent
        kind = "Random search" if self.model.search else "Grid search"
        ranges = "; ".join(search_range(*each, self.steps) for each in self.model.tune.items())
        if self.proposals:
            opening = self.budget - self.proposals
            said: str = say("model.tpe", budget=self.budget, opening=opening, ranges=ranges)
        else:
            said = stop(f"{kind} of {counted(self.budget, 'setting')}: {ranges}")
        if self.model.search and self.model.search.seed is not None:
            return sentences(said, say("model.search_seed", seed=self.model.search.seed))
        return said
