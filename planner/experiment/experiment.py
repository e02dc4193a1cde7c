"""An experiment holds all the hypotheses of one plan, and the error rate across them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from planner.core.descriptions import MAIN
from planner.core.rules import Rules
from planner.core.verdict import Verdict
from planner.experiment.hypothesis import Hypothesis
from planner.learners.learner import Learner
from planner.plan.schema import Across
from planner.plan.variants import Scope, hypothesis_of
from planner.stats.over_datasets import judge_datasets


@dataclass(frozen=True)
class Experiment:
    hypotheses: Mapping[str, Hypothesis]
    """They go by name, in the plan's order. Each has the alpha at which it is judged."""
    evaluations: Mapping[str, Hypothesis]
    """These are the hypotheses on each of their data sets, by the keys that the record uses."""
    scopes: Mapping[str, Scope]
    """They go by the name of a hypothesis, and by the key of an evaluation."""
    across: Across
    family: tuple[str, ...]
    """These hypotheses were registered before any result. They share the error rate."""

    @property
    def main(self) -> Hypothesis:
        return self.hypotheses[MAIN]

    def under(self, rules: Rules) -> Self:
        hypotheses, evaluations = (
            {
                key: replace(each, rules=rules, task=replace(each.task, rules=rules))
                for key, each in named.items()
            }
            for named in (self.hypotheses, self.evaluations)
        )
        return replace(self, hypotheses=hypotheses, evaluations=evaluations)

    def with_post_hoc(self, fields: Mapping[str, Sequence[str]]) -> Self:
        """`fields` names, by hypothesis, the parts that were added after results."""
        hypotheses, evaluations = (
            {key: h.with_post_hoc(fields.get(hypothesis_of(key), ())) for key, h in named.items()}
            for named in (self.hypotheses, self.evaluations)
        )
        return replace(self, hypotheses=hypotheses, evaluations=evaluations)

    def __getitem__(self, key: str) -> Hypothesis:
        return self.evaluations.get(key) or self.hypotheses[key]

    def datasets(self, name: str) -> dict[str, str]:
        """Give the keys of a hypothesis's data sets by their names, or none for one table."""
        scopes = (self.scopes[key] for key in self.evaluations)
        return {s.dataset: s.key for s in scopes if s.hypothesis == name and s.dataset is not None}

    def evaluations_of(self, name: str) -> list[str]:
        return list(self.datasets(name).values()) or [name]

    def before(self, name: str) -> list[str]:
        """List the hypotheses that must be supported for this one to be tested."""
        order = [each for each in self.hypotheses if each in self.family]
        return order[: order.index(name)] if self.across == "in_order" and name in order else []

    def stated(self) -> list[Learner]:
        """List every model that the plan writes out, once, under the field where it stands."""
        placed = (
            replace(learner, field=self.scopes[name].field(learner.field))
            for name, hypothesis in self.hypotheses.items()
            for learner in hypothesis.stated
        )
        return list({learner.field: learner for learner in placed}.values())

    @property
    def runs_code(self) -> bool:
        """Files that are only listed, such as prompts, are archived and never run."""
        named = any(entry for learner in self.stated() for entry in learner.entries())
        return named or any(each.metric.code for each in self.hypotheses.values())

    @property
    def reproduces_by_code(self) -> bool:
        """Stored outputs, and a judge's stored answers, are scored again without their code."""
        for each in self.evaluations.values():
            if any(learner.fitted_here and any(learner.entries()) for learner in each.stated):
                return True
            if each.metric.total or (each.metric.code and not each.metric.judge):
                return True
        return False

    @property
    def makes_calls(self) -> bool:
        return any(each.makes_calls for each in self.evaluations.values())

    @property
    def has_only_items(self) -> bool:
        return all(each.task.kind.has_items for each in self.evaluations.values())

    def libraries(self) -> set[str]:
        return {name for each in self.evaluations.values() for name in each.libraries()}

    def conclude(self, evaluated: Mapping[str, Verdict]) -> dict[str, Verdict]:
        """Give the verdict of every hypothesis and data set, from those of the evaluations."""
        verdicts = dict(evaluated)
        for name, each in self.hypotheses.items():
            if self.evaluations_of(name)[0] not in evaluated:
                continue  # an exploration takes one hypothesis
            if keys := self.datasets(name):
                sets = {dataset: evaluated[key] for dataset, key in keys.items()}
                whole = judge_datasets(
                    sets,
                    each.measure(None),
                    each.test,
                    each.criterion,
                    each.late_models,
                    each.rules,
                )
                of_models = (line for learner in each.learners for line in learner.caveats(()))
                verdicts[name] = replace(whole, notes=(*of_models, *whole.notes))
            earlier = (verdicts[other] for other in self.before(name) if other in verdicts)
            if any(verdict.verdict != "supported" for verdict in earlier):
                verdicts[name] = replace(verdicts[name], verdict="not_tested")
        return verdicts
