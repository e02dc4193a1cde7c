"""The systems of one evaluation of items are called here, and so is its own metric."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from planner.core.errors import FitError, PlanError
from planner.core.items import Outputs
from planner.core.message import say
from planner.core.predictions import FoldChoice, ModelLog
from planner.data.outputs import supplied_outputs
from planner.execute.call_worker import Function
from planner.execute.caller import Call, Caller, keys_of
from planner.experiment.counting import scorers_of
from planner.learners.call import RETRIES
from planner.learners.learner import Learner
from planner.record.student_code import files_for
from planner.study.running.evaluation import Evaluation

_ITEMS_TO_TRY = 5


def count_calls(evaluations: Iterable["ItemCalls"]) -> tuple[int, int]:
    """Count the distinct calls of the systems, and the most that a judge adds."""
    systems, judges = set[str](), 0
    for calls in evaluations:
        own = calls.keys()
        systems.update(own)
        judges += calls.total - len(own)
    return len(systems), judges


class ItemCalls:
    def __init__(self, evaluation: Evaluation, caller: Caller) -> None:
        assert evaluation.dataset.items
        self.evaluation, self._caller = evaluation, caller
        self._items, self._hypothesis = evaluation.dataset.items, evaluation.hypothesis
        self._rows: list[int] = evaluation.folds.tested_rows.tolist()
        # These come first, so that a missing library stops the run before any call is paid for.
        self.scorers = scorers_of(self._hypothesis, self._items)
        self._systems: dict[str, Function] = {}
        self._at_hand: dict[str, Outputs] = {}
        for learner in self._hypothesis.learners:
            model, given = learner.model, evaluation.outputs.get(learner.key)
            if given is None and model.call:
                self._systems[learner.key] = self._system(learner, model.call)
                continue
            if given is None:
                given = supplied_outputs(model, learner.field, self._items, evaluation.folder)
            if given is None:
                raise FitError(f"{learner.name} has no outputs.")
            self._at_hand[learner.key] = {row: given[row] for row in self._rows}
        self._metric = self._own_metric()
        self._seconds = {learner.key: 0.0 for learner in self._hypothesis.learners}
        self._notes: dict[str, list[str]] = {key: [] for key in self._seconds}

    @property
    def total(self) -> int:
        """These are the calls whose answers are stored, with those of a judge."""
        samples = sum(self._hypothesis.learner(key).model.samples or 1 for key in self._systems)
        calls = samples * len(self._rows)
        if self._hypothesis.metric.judge:
            calls += calls + sum(len(o) for own in self._at_hand.values() for o in own.values())
        return calls

    def keys(self) -> list[str]:
        """Hypotheses that share a system share these keys of its calls."""
        keys = []
        for key, system in self._systems.items():
            keys += keys_of(system, self._calls(self._hypothesis.learner(key)))
        return keys

    def load(self) -> None:
        for function in filter(None, (*self._systems.values(), self._metric)):
            self._caller.load(function)

    def try_once(self) -> None:
        """Have each function answer once. Further items are tried only where it may fail."""
        rows = self._rows[:: max(1, len(self._rows) // _ITEMS_TO_TRY)][:_ITEMS_TO_TRY]
        for learner in self._hypothesis.learners:
            worked = self._tried(learner, rows)
            if self._metric:
                ratings = (self._rating(learner, row, output) for row, output in worked)
                next(self._caller.one_by_one(self._metric, ratings), None)
            else:
                next(worked, None)

    def outputs(self, learner: Learner) -> Outputs:
        if learner.key not in self._systems:
            return self._at_hand[learner.key]
        system, calls = self._systems[learner.key], self._calls(learner)
        outputs: Outputs = {row: [] for row in self._rows}
        failed = 0
        for row, answer in zip(
            calls.values(), self._caller.answers(system, list(calls)), strict=True
        ):
            self._seconds[learner.key] += answer.seconds / system.concurrency
            lost = bool(
                answer.failure or (system.may_fail and self._unfit(learner, row, answer.output))
            )
            outputs[row].append(None if lost else answer.output)
            failed += lost
        if failed == len(calls):
            raise FitError(f"The metric can read no output of {learner.name}.")
        self._note(learner, "caveat.failed_calls", failed, len(calls))
        return outputs

    def own_values(self, learner: Learner, pairs: Sequence[tuple[int, Any]]) -> list[Any]:
        """`pairs` hold a row and an output. Each gets a number, or a list of numbers."""
        assert self._metric
        calls = [self._rating(learner, row, output) for row, output in pairs]
        answers = self._caller.answers(self._metric, calls)
        self._seconds[learner.key] += sum(a.seconds for a in answers) / self._metric.concurrency
        failed = sum(bool(answer.failure) for answer in answers)
        self._note(learner, "caveat.failed_ratings", failed, len(calls))
        planned = self._hypothesis.metric.on_failure
        value = list(planned) if isinstance(planned, tuple) else planned
        return [value if answer.failure else answer.output for answer in answers]

    def log(self, model: str) -> ModelLog:
        """Its seconds are those that the calls took when they were made."""
        return ModelLog((FoldChoice(),), self._seconds[model], notes=tuple(self._notes[model]))

    def _tried(self, learner: Learner, rows: Sequence[int]) -> Iterator[tuple[int, Any]]:
        if learner.key not in self._systems:
            yield from ((row, self._at_hand[learner.key][row][0]) for row in rows)
            return
        system, row_of = self._systems[learner.key], {self._call(learner, r, 0): r for r in rows}
        for call, output in self._caller.one_by_one(system, row_of):
            if not (unfit := self._unfit(learner, row_of[call], output)):
                yield row_of[call], output
            elif not system.may_fail:
                raise unfit

    def _unfit(self, learner: Learner, row: int, output: Any) -> PlanError | None:
        for scorer in self.scorers.values():
            if finding := scorer.unfit(learner.key, {row: [output]}):
                return PlanError([finding])
        return None

    def _note(self, learner: Learner, code: str, failed: int, total: int) -> None:
        if failed:
            self._notes[learner.key].append(
                say(code, model=learner.name, failed=failed, total=total)
            )

    def _system(self, learner: Learner, reference: str) -> Function:
        model = learner.model
        return Function(
            learner.name,
            learner.field,
            reference,
            files_for(self.evaluation.code, reference, model.files or ()),
            model.concurrency or 1,
            RETRIES if model.retries is None else model.retries,
            may_fail=model.on_failure == "wrong",
        )

    def _own_metric(self) -> Function | None:
        metric = self._hypothesis.metric
        if not metric.code:
            return None
        return Function(
            "The judge" if metric.judge else "The metric",
            "metric",
            metric.code,
            files_for(self.evaluation.code, metric.code, metric.files or ()),
            metric.concurrency or 1,
            RETRIES if metric.retries is None else metric.retries,
            may_fail=metric.on_failure is not None,
            stored=bool(metric.judge),
            gives_numbers=True,
        )

    def _calls(self, learner: Learner) -> dict[Call, int]:
        """Give the row of each of a system's calls."""
        samples = range(learner.model.samples or 1)
        return {self._call(learner, row, n): row for row in self._rows for n in samples}

    def _call(self, learner: Learner, row: int, sample: int) -> Call:
        features = learner.model.features and learner.features(self.evaluation.dataset.features)
        item, about = self._items.shown(row, features), f'item "{self._items.ids[row]}"'
        return Call((item,), self._hypothesis.seed + sample, about, place=self._items.ids[row])

    def _rating(self, learner: Learner, row: int, output: Any) -> Call:
        about = f'the output of {learner.name} for item "{self._items.ids[row]}"'
        arguments = self._items.whole(row), output
        return Call(arguments, self._hypothesis.seed, about, place=self._items.ids[row])
