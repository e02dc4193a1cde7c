"""The results of a run as a tree: the run, its hypotheses, and their evaluations.

Hypotheses are peers here, and so are data sets. Only the stored format and the public JSON put
`main` on top.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from planner.core.deviations import Deviation, Status
from planner.core.folds import Folds
from planner.core.insights import Insights
from planner.core.predictions import ModelLog, Observations, Predictions
from planner.core.verdict import Verdict, VerdictWord
from planner.experiment.hypothesis import Hypothesis
from planner.plan.variants import hypothesis_of
from planner.record.lock import Lock, LockedEvaluation, ResolvedPlan
from planner.record.notes import RelatedPlan
from planner.record.runs import Approval, Attempt, Environment, ErrorTally
from planner.trust.sealing import release_sentence
from planner.trust.state import StudyState


@dataclass(frozen=True, eq=False)
class Tables:
    """The large part of an evaluation's result."""

    observations: Observations
    folds: Folds
    predictions: Predictions


@dataclass(eq=False, kw_only=True)
class RunResult:
    """One run or exploration, with the facts that hold for all of its hypotheses."""

    state: StudyState = field(repr=False)
    lock: ResolvedPlan
    """A run ran this lock, which need not be the newest. An exploration has its draft here."""
    number: int
    """An exploration has the number 0."""
    environment: Environment
    seconds: float
    open_differences: tuple[Deviation, ...] = ()
    """These say how draft, data and code differ from the newest lock, unrecorded and unrun."""
    attempts: tuple[Attempt, ...] = ()
    """These are all runs of the study."""
    hypotheses: "dict[str, HypothesisResult]" = field(default_factory=dict)
    """They go by name, in the plan's order."""

    @property
    def is_exploration(self) -> bool:
        """An exploration ran the draft, so nothing in it was registered."""
        return not isinstance(self.lock, Lock)

    @property
    def written_lock(self) -> Lock:
        """This is the lock with its version and history, which an exploration does not have."""
        assert isinstance(self.lock, Lock), "an exploration has no lock"
        return self.lock

    @property
    def study(self) -> str:
        return self.state.layout.name

    @property
    def head(self) -> str:
        return self.state.history.events[-1].hash

    @property
    def approval(self) -> Approval:
        if self.is_exploration:
            return Approval("none", False, "a draft is not approved")
        return self.state.approval_for(self.written_lock)

    @property
    def deviations(self) -> tuple[Deviation, ...]:
        return () if self.is_exploration else self.state.deviations

    @property
    def counted_deviations(self) -> tuple[Deviation, ...]:
        return () if self.is_exploration else self.state.counted_deviations

    @property
    def release(self) -> str:
        """This says in words who released the sealed labels, and how often."""
        return "" if self.is_exploration else release_sentence(self.state.history, self.number)

    @property
    def has_several(self) -> bool:
        """The run has more than one hypothesis, so that its outputs have to name them."""
        return len(self.hypotheses) > 1

    @property
    def first(self) -> "HypothesisResult":
        """This is the first hypothesis in the plan's order, and often the only one."""
        return next(iter(self.hypotheses.values()))

    @property
    def evaluations(self) -> "dict[str, EvaluationResult]":
        """These are the evaluations of all hypotheses, by key."""
        hypotheses = self.hypotheses.values()
        return {key: each for result in hypotheses for key, each in result.evaluations.items()}

    def verdicts_in(self, attempt: Attempt) -> dict[str, VerdictWord]:
        """Return the verdicts that another run gave on the hypotheses of this one."""
        given = {name: attempt.verdict_of(name) for name in self.hypotheses}
        return {name: word for name, word in given.items() if word}

    def only(self, name: str) -> "RunResult":
        """Return the run as it would be shown if this were its only hypothesis."""
        return replace(self, hypotheses={name: self.hypotheses[name]})

    def refitted(
        self, verdicts: Mapping[str, Verdict], predictions: Mapping[str, Predictions]
    ) -> "RunResult":
        """Return a copy of the tree with other verdicts and predictions, which go by key."""
        run = replace(self, hypotheses={})
        for name, result in self.hypotheses.items():
            evaluations = {}
            for key, each in result.evaluations.items():
                tables = replace(each.load(), predictions=predictions[key])
                evaluations[key] = replace(each, run=run, verdict=verdicts[key], tables=tables)
            run.hypotheses[name] = replace(
                result, run=run, verdict=verdicts[name], evaluations=evaluations
            )
        return run


@dataclass(eq=False, kw_only=True)
class Result(ABC):
    """A verdict within a run, be it of a hypothesis or of one of its evaluations."""

    run: RunResult = field(repr=False)
    key: str
    """This is a hypothesis's name, followed by a data set's where the verdict is about one."""
    verdict: Verdict

    @property
    @abstractmethod
    def single(self) -> "EvaluationResult | None":
        """This is the one evaluation behind the verdict. A verdict over data sets has none."""

    @property
    @abstractmethod
    def first_verdict(self) -> VerdictWord | None:
        """The earliest run gave this verdict. An exploration has none."""

    @property
    def lock(self) -> ResolvedPlan:
        return self.run.lock

    @property
    def hypothesis(self) -> Hypothesis:
        return self.lock.experiment[self.key]

    @property
    def unit(self) -> str:
        """This is what each of a model's scores stands for."""
        return "fold" if self.single else "data set"

    @property
    def locked(self) -> LockedEvaluation:
        """This is what the lock says of data, folds and models. It is empty over data sets."""
        if self.single is None:
            return LockedEvaluation()
        locked = self.lock.evaluations[self.key]
        if not (locked.data and locked.data.seal and locked.folds):
            return locked
        # The lock counted its classes without the labels that have been released since.
        observations, used = self.single.observations, self.single.folds.used_rows
        data = replace(locked.data, class_counts=observations.kind.counts(observations.truth))
        folds = replace(
            locked.folds, class_counts=observations.kind.counts(observations.truth[used])
        )
        return replace(locked, data=data, folds=folds)


@dataclass(eq=False, kw_only=True)
class HypothesisResult(Result):
    """The verdict on one hypothesis, and how far it counts."""

    status: Status
    status_reasons: tuple[str, ...]
    """These say why it is not confirmatory."""
    evaluations: "dict[str, EvaluationResult]"
    """There is one for each data set, by key."""
    related: tuple[RelatedPlan, ...] = ()
    plans_on_target: int = 1
    """The count includes this plan."""
    verdict_among_plans: VerdictWord | None = None
    """Where there are several plans, this is the verdict with alpha shared among them."""
    admitted: tuple[str, ...] = ()
    """This is what any lock says that the author had seen of the data."""

    @property
    def single(self) -> "EvaluationResult | None":
        return self.evaluations.get(self.key)

    @property
    def first(self) -> "EvaluationResult":
        """All evaluations share their design, so the first can be described for them all."""
        return next(iter(self.evaluations.values()))

    @property
    def datasets(self) -> "dict[str, EvaluationResult]":
        """These are the evaluations by the names that `datasets` gives them in the plan."""
        keys = self.lock.experiment.datasets(self.key)
        return {name: self.evaluations[key] for name, key in keys.items()}

    @property
    def first_verdict(self) -> VerdictWord | None:
        if self.run.is_exploration:
            return None
        return self.run.state.hypotheses[self.key].first_verdict

    @property
    def forgotten_verdict(self) -> VerdictWord | None:
        return None if self.run.is_exploration else self.run.state.forgotten_verdict(self.key)


@dataclass(eq=False, kw_only=True)
class EvaluationResult(Result):
    """What the models of one hypothesis did on one data set."""

    logs: dict[str, ModelLog]
    tables: Tables | Callable[[], Tables]
    """A function in their place reads them when they are first needed."""
    error_tally: ErrorTally | None = None
    insights: Insights | None = None

    def load(self) -> Tables:
        if not isinstance(self.tables, Tables):
            self.tables = self.tables()
        return self.tables

    @property
    def observations(self) -> Observations:
        return self.load().observations

    @property
    def folds(self) -> Folds:
        return self.load().folds

    @property
    def predictions(self) -> Predictions:
        return self.load().predictions

    @property
    def single(self) -> "EvaluationResult":
        return self

    @property
    def parent(self) -> HypothesisResult:
        return self.run.hypotheses[hypothesis_of(self.key)]

    @property
    def first_verdict(self) -> VerdictWord | None:
        if self.key == self.parent.key:
            return self.parent.first_verdict
        # The ledger has no verdict on a single data set, so the state has none either.
        given = (attempt.verdict_of(self.key) for attempt in self.run.attempts)
        return next(filter(None, given), None)
