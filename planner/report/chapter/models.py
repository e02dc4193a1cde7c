"""This module words each kind of model for a methods section."""

from collections.abc import Iterator, Sequence
from functools import singledispatch
from typing import Any

from planner.core.numbers import stated
from planner.core.words import capital, inflected, listing, named, number, sentences
from planner.learners.choice import ChoiceLearner
from planner.learners.code import CodeLearner
from planner.learners.column import ColumnLearner
from planner.learners.external import ExternalLearner
from planner.learners.learner import Learner
from planner.learners.steps import StepsLearner
from planner.learners.trivial import TrivialLearner
from planner.plan.model_schema import Step
from planner.report.chapter.step_terms import STEP_TERMS, parameter_term, step_term, value_term
from planner.report.links import cite
from planner.report.plan_words import mention
from planner.targets import TRIVIAL
from planner.trust.results import HypothesisResult

_ROLES = {
    "candidate": "the candidate model",
    "strong": "the strong baseline",
    "trivial": "the trivial baseline",
    "baseline": "a further baseline",
    "ablation": "an ablation",
}
_PLACES = ("code", "model", "revision", "device")
"""These parameters can be paths, or say only where something ran."""
_RANGES = {
    "uniform": "uniformly between {} and {}",
    "log_uniform": "log-uniformly between {} and {}",
    "integers": "from the integers {} to {}",
}


def introduced(learner: Learner) -> str:
    """A model is named by its role, and by its name if that says more than its last step."""
    unnamed = learner.role == "trivial" or mention(learner.name) != learner.name
    if learner.steps and not learner.is_secondary:
        unnamed |= f" {learner.name.lower()}" in STEP_TERMS[learner.steps[-1].name]
    if unnamed:
        return _ROLES[learner.role]
    return f"{_ROLES[learner.role]}, {named(learner.name)},"


def model_paragraph(result: HypothesisResult, learner: Learner, first: HypothesisResult) -> str:
    """`first` is the first question, whose models a later one need not describe again."""
    candidate, subject = result.hypothesis.candidate, capital(introduced(learner))
    if learner.role == "ablation":
        kept = {step.label for step in learner.steps}
        gone = [_step(candidate, step) for step in candidate.steps if step.label not in kept]
        if dropped := learner.dropped_features:
            gone.append(f"the {inflected(len(dropped), 'feature')} {listing(map(named, dropped))}")
        return f"{subject} was the candidate without {listing(gone)}, and was trained afresh."
    earlier = first.hypothesis.candidate
    if result is not first and learner.role == "strong" and learner.model == earlier.model:
        return f"{subject} was the candidate model of question 1."
    own, seeds = learner.model.threshold, result.verdict.models[learner.key].seeds
    cut = "" if own is None else f"A score of {stated(own)} or more counted as positive."
    repeated = ""
    if seeds:
        repeated = (
            f"It was trained with each of {number(len(seeds), 'random seed')}, and its scores were "
            "averaged over them."
        )
    made = _like_the_candidate(result, learner, subject) or sentences(
        described(learner, subject, result), _features(learner)
    )
    return sentences(made, cut, repeated)


def _like_the_candidate(result: HypothesisResult, learner: Learner, subject: str) -> str:
    ours, theirs = learner.model, result.hypothesis.candidate.model
    if learner.role == "candidate" or not (ours.steps and theirs.steps):
        return ""
    if (ours.steps[-1], ours.tune, ours.search) != (theirs.steps[-1], theirs.tune, theirs.search):
        return ""
    if ours.steps == theirs.steps:
        used = listing(map(named, ours.features), 30) if ours.features else ""
        but = ""
        if used:
            but = f", but used only {used}"
        elif theirs.features:
            but = ", but used all features"
        built = "built and tuned" if ours.tune else "built"
        return f"{subject} was {built} like the candidate{but}."
    if any(not key.startswith(f"{ours.steps[-1].label}.") for key in ours.tune):
        return ""
    shared = "estimator and search" if ours.tune else "estimator"
    same = f"{subject} used the same {shared} as the candidate."
    unprepared = "Its inputs were not preprocessed."
    return sentences(same, _preparation(learner, result) or unprepared, _features(learner))


def _features(learner: Learner) -> str:
    own = learner.model.features
    return f"It used only {listing(map(named, own), 30)}." if own else ""


def _preparation(learner: Learner, result: HypothesisResult, subject: str = "Its inputs") -> str:
    preparing = learner.steps[:-1]
    stages = [
        _tabular(learner, step, result) or _embed(step, result) or _step(learner, step)
        for step in preparing
    ]
    if len(stages) > 1 and any(step.columns for step in preparing):
        return f"{subject} were prepared by {'; '.join(stages[:-1])}; and {stages[-1]}."
    return f"{subject} were prepared by {', followed by '.join(stages)}." if stages else ""


@singledispatch
def described(learner: Learner, subject: str, result: HypothesisResult) -> str:
    raise NotImplementedError(f"the chapter has no wording for {type(learner).__name__}")


@described.register
def _(learner: StepsLearner, subject: str, result: HypothesisResult) -> str:
    prepared, candidate = _preparation(learner, result), result.hypothesis.candidate
    if learner.role != "candidate" and learner in result.hypothesis.learners and prepared:
        alike = prepared == _preparation(candidate, result)
        prepared = "Its inputs were prepared like those of the candidate." if alike else prepared
    return _of_steps(learner, subject, prepared)


def _of_steps(learner: Learner, subject: str, prepared: str = "") -> str:
    made = f"{subject} was {_step(learner, learner.steps[-1])}."
    return sentences(made, prepared, *_search(learner))


@described.register
def _(learner: CodeLearner, subject: str, result: HypothesisResult) -> str:
    made = f"{subject} was built by code written for this study, which is archived with the plan."
    return sentences(made, *_search(learner))


@described.register
def _(learner: ExternalLearner, subject: str, result: HypothesisResult) -> str:
    if not result.hypothesis.resampling.trains:
        return f"{subject} was run separately on the same items, and its answers were imported."
    return (
        f"{subject} was trained separately on the same splits, and its predictions were imported."
    )


@described.register
def _(learner: ColumnLearner, subject: str, result: HypothesisResult) -> str:
    invalid = ""
    if learner.model.invalid == "wrong":
        invalid = " An empty or invalid answer counted as wrong."
    how = "not trained in" if result.hypothesis.resampling.trains else "run outside"
    return (
        f"{subject} was {how} this study. Its output came with the data, as the "
        f"variable {named(learner.model.column)}, so the study's record cannot show how it was "
        f"produced.{invalid}"
    )


@described.register
def _(learner: TrivialLearner, subject: str, result: HypothesisResult) -> str:
    rows = "the training set" if result.hypothesis.resampling.trains else "the items themselves"
    does = TRIVIAL[learner.strategy].did.format(rows=rows)
    return f"{subject} ignored the features and {does}."


@described.register
def _(learner: ChoiceLearner, subject: str, result: HypothesisResult) -> str:
    among = number(len(learner.families), "model family", "model families")
    said = [f"{subject} was chosen anew in each training set from {among}."]
    preparations = {_preparation(family, result) for family in learner.families}
    shared = ""
    if len(preparations) == 1:
        shared = _preparation(learner.families[0], result, "In every family, the inputs")
    for family in learner.families:
        name = f"The family {named(family.name)}"
        said.append(_of_steps(family, name) if shared else described(family, name, result))
        said.append(_features(family))
    return sentences(*said, shared)


def _step(learner: Learner, step: Step) -> str:
    keys = (key.partition(".") for key in learner.model.tune)
    tuned = {parameter for label, _, parameter in keys if label == step.label}
    parameters = {k: v for k, v in step.parameters.items() if k not in _PLACES}
    return step_term(step.name, parameters, tuned) + _applied(step)


def _applied(step: Step) -> str:
    return f" (applied to {listing(map(named, step.columns), 12)})" if step.columns else ""


def _embed(step: Step, result: HypothesisResult) -> str:
    """An encoder of the hub goes by its name there, and one in a folder by its digest."""
    if step.name != "embed":
        return ""
    asked = step.parameters.get("model"), step.parameters.get("revision")
    pin = next((p for p in result.lock.content.encoders if (p.model, p.revision) == asked), None)
    encoder = "a frozen encoder that was " + (
        "chosen by the search" if not step.parameters.get("code") else "written for this study"
    )
    if pin and pin.commit:
        encoder = f"the frozen pretrained encoder {named(pin.model)} (revision {pin.commit[:12]})"
    elif pin:
        encoder = f"a frozen local encoder of unchecked origin (fingerprint {pin.fingerprint})"
    prefix = step.parameters.get("prefix")
    said = f"embedding with {encoder}"
    if prefix:
        said += f", after the prefix {named(prefix)}"
    return said + _applied(step)


def _tabular(learner: Learner, step: Step, result: HypothesisResult) -> str:
    """The words say only what this step did to these data."""
    if step.name != "tabular" or not (data := result.locked.data):
        return ""
    used = step.columns or learner.features(data.features)
    columns = [column for column in data.columns if column.name in used]
    numbers = [column for column in columns if column.kind == "number"]
    imputed = "median imputation and " if any(any(column.missing) for column in numbers) else ""
    if len(numbers) in (0, len(columns)):
        return f"{imputed}standardisation" if numbers else "one-hot encoding"
    comma = "," if imputed else ""
    return (
        f"{imputed}standardisation of the numerical features{comma} and one-hot "
        "encoding of the categorical ones"
    )


def setting_term(learner: Learner, key: str) -> str:
    label, _, parameter = key.rpartition(".")
    steps = (step for part in learner.parts for step in part.steps)
    return parameter_term(next((s.name for s in steps if s.label == label), label), parameter)


def _search(learner: Learner) -> Iterator[str]:
    for key, values in learner.model.tune.items():
        yield f"{capital(setting_term(learner, key))} was {_among(values)}."
    if learner.model.search:
        yield f"A random search{cite('bergstra2012')} tried {number(learner.budget, 'setting')}."
    elif sum(len(values) > 1 for values in learner.model.tune.values()) > 1:
        yield f"All {number(learner.budget, 'combination')} were tried."


def _among(values: Sequence[Any] | dict[str, Any]) -> str:
    if isinstance(values, dict):
        ((kind, ends),) = values.items()
        return "drawn " + _RANGES[kind].format(*map(value_term, ends))
    return f"{'chosen from' if len(values) > 1 else 'set to'} {listing(map(value_term, values))}"
