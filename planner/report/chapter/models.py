"""This module words each kind of model for a methods section."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import singledispatch
from typing import Any

from planner.core.descriptions import ColumnRecord
from planner.core.numbers import stated
from planner.core.patterns import expand
from planner.core.words import capital, inflected, listing, named, number, sentences
from planner.learners.call import CallLearner
from planner.learners.choice import ChoiceLearner
from planner.learners.code import CodeLearner
from planner.learners.column import ColumnLearner
from planner.learners.external import ExternalLearner
from planner.learners.learner import Learner
from planner.learners.outputs import OutputsLearner
from planner.learners.steps import StepsLearner
from planner.learners.trivial import TrivialLearner
from planner.plan.model_schema import Step
from planner.report.chapter.step_terms import parameter_term, step_term, value_term
from planner.report.chapter.terms import questions, times
from planner.report.chapter.writer import Writer
from planner.report.links import cite
from planner.targets import TRIVIAL
from planner.trust.results import HypothesisResult, RunResult

_ROLES = {
    "candidate": "the candidate model",
    "strong": "the strong baseline",
    "baseline": "a further baseline",
    "ablation": "an ablation",
    "trivial": "the trivial baseline",
}
_PLACES = ("code", "model", "revision", "device")
"""These parameters can be paths, or say only where something ran."""
_SCALES = {"log_uniform": " on a logarithmic scale", "integers": " in whole numbers"}
_RANGES = {
    "uniform": "uniformly between {} and {}",
    "log_uniform": "log-uniformly between {} and {}",
    "integers": "from the integers {} to {}",
}


@dataclass
class _Model:
    """One model of the study, which several questions may use."""

    result: HypothesisResult
    """This is the first question that uses it."""
    learner: Learner
    roles: dict[str, list[int]] = field(default_factory=dict)
    """These are the questions for which it has each role."""

    def in_role(self, role: str) -> str:
        places, total = self.roles[role], len(self.result.run.hypotheses)
        return _ROLES[role] + (f" for {questions(places, total)}" if len(places) < total else "")

    @property
    def name(self) -> str:
        writer, key = Writer(self.result), self.learner.key
        return writer.name(key) if writer.is_named(key) else self.in_role(self.learner.role)

    @property
    def subject(self) -> str:
        role = capital(self.in_role(self.learner.role))
        return f"{role}, {self.name}," if Writer(self.result).is_named(self.learner.key) else role


def _distinct_models(run: RunResult) -> list[_Model]:
    """The candidates come first, then the strong baselines, and so on."""
    found: dict[tuple[object, ...], _Model] = {}
    for role in _ROLES:
        for place, result in enumerate(run.hypotheses.values(), 1):
            for learner in (each for each in result.hypothesis.learners if each.role == role):
                made = repr(learner.model), learner.dropped_features, _preparation(learner, result)
                # Only these two roles can be filled by one model that has no name.
                name = "" if role in ("candidate", "strong") else learner.name
                model = found.setdefault((name, *made), _Model(result, learner))
                model.roles.setdefault(role, []).append(place)
    return list(found.values())


def model_paragraphs(run: RunResult) -> list[str]:
    """Each model is described once, and so is each way of preparing the inputs."""
    models = _distinct_models(run)
    alike = [_like_another(model, models[:place]) for place, model in enumerate(models)]
    preparations = [
        ""
        if like or model.learner.role == "ablation"
        else _preparation(model.learner, model.result)
        for model, like in zip(models, alike, strict=True)
    ]
    paragraphs = []
    for place, (model, prepared) in enumerate(zip(models, preparations, strict=True)):
        learner = model.learner
        said = [alike[place] or _made(model)]
        if prepared and preparations.count(prepared) == 1:
            said.append(f"Its inputs were prepared by {prepared}.")
        if learner.role != "ablation":
            if not alike[place]:
                said += [_features(learner), _search(learner, model.name)]
            said += _training(model)
        said += (f"It was also {model.in_role(role)}." for role in list(model.roles)[1:])
        paragraphs.append(sentences(*said))
        if (
            prepared
            and preparations.count(prepared) > 1
            and prepared not in preparations[place + 1 :]
        ):
            names = (m.name for m, own in zip(models, preparations, strict=True) if own == prepared)
            paragraphs.append(f"The inputs of {listing(names)} were prepared by {prepared}.")
    return paragraphs


def _made(model: _Model) -> str:
    learner, candidate = model.learner, model.result.hypothesis.candidate
    if learner.role != "ablation":
        return described(learner, model.subject, model.result)
    kept = {step.label for step in learner.steps}
    gone = [_stage(candidate, s, model.result) for s in candidate.steps if s.label not in kept]
    if dropped := learner.dropped_features:
        gone.append(f"the {inflected(len(dropped), 'feature')} {listing(map(named, dropped))}")
    return f"{model.subject} was the candidate without {listing(gone)}, and was trained afresh."


def _training(model: _Model) -> Iterator[str]:
    if (threshold := model.learner.model.threshold) is not None:
        yield f"A score of {stated(threshold)} or more counted as positive."
    if seeds := model.result.verdict.models[model.learner.key].seeds:
        yield f"Its scores are means over training with {number(len(seeds), 'random seed')}."


def _like_another(model: _Model, earlier: Sequence[_Model]) -> str:
    """A model that has the steps and the search of an earlier one is described by what differs."""
    ours = model.learner.model
    if model.learner.role == "ablation" or not ours.steps:
        return ""
    for other in earlier:
        theirs = other.learner.model
        is_alike = (ours.steps, ours.tune, ours.search) == (
            theirs.steps,
            theirs.tune,
            theirs.search,
        )
        if is_alike and other.result.locked.data == model.result.locked.data:
            but = ""
            if ours.features != theirs.features:
                used = listing(map(named, ours.features or ()), 30)
                but = f", but used only {used}" if used else ", but used all features"
            built = "built and tuned" if ours.tune else "built"
            return f"{model.subject} was {built} like {other.name}{but}."
    return ""


def _features(learner: Learner) -> str:
    own = learner.model.features
    return f"It used only {listing(map(named, own), 30)}." if own else ""


def _preparation(learner: Learner, result: HypothesisResult) -> str:
    """This follows the words "prepared by", and is empty where no step comes before the last."""
    preparing = learner.steps[:-1]
    stages = [_stage(learner, step, result) for step in preparing]
    if len(stages) > 1 and any(step.columns for step in preparing):
        return f"{'; '.join(stages[:-1])}; and {stages[-1]}"
    return ", followed by ".join(stages)


def _stage(learner: Learner, step: Step, result: HypothesisResult) -> str:
    return _tabular(learner, step, result) or _embed(step, result) or _step(learner, step)


@singledispatch
def described(learner: Learner, subject: str, result: HypothesisResult) -> str:
    raise NotImplementedError(f"the chapter has no wording for {type(learner).__name__}")


@described.register
def _(learner: StepsLearner, subject: str, result: HypothesisResult) -> str:
    how = result.hypothesis.task.kind.wording.wrapped_how
    return f"{subject} was {_step(learner, learner.steps[-1])}{how and f', fitted {how}'}."


@described.register
def _(learner: CodeLearner, subject: str, result: HypothesisResult) -> str:
    return f"{subject} was built by code written for this study, which is archived with the plan."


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
def _(learner: CallLearner, subject: str, result: HypothesisResult) -> str:
    samples = learner.model.samples or 1
    said = (
        f"{subject} was called {times(samples)} for each item, through code that was written for "
        "this study and is archived with the plan."
    )
    return sentences(said, "Its results were averaged within each item." if samples > 1 else "")


@described.register
def _(learner: OutputsLearner, subject: str, result: HypothesisResult) -> str:
    return (
        f"{subject} had been run on the items before the plan was fixed, so the study's record "
        "cannot show how its outputs were produced."
    )


@described.register
def _(learner: TrivialLearner, subject: str, result: HypothesisResult) -> str:
    rows = "the training set" if result.hypothesis.resampling.trains else "the items themselves"
    does = TRIVIAL[learner.strategy].did.format(rows=rows)
    how = result.hypothesis.task.kind.wording.wrapped_how
    return f"{subject} ignored the features and {does}{how and f', {how}'}."


@described.register
def _(learner: ChoiceLearner, subject: str, result: HypothesisResult) -> str:
    among = number(len(learner.families), "model family", "model families")
    said = [f"{subject} was chosen anew in each training set from {among}."]
    preparations = [_preparation(family, result) for family in learner.families]
    is_shared = len(set(preparations)) == 1
    for family, prepared in zip(learner.families, preparations, strict=True):
        name = f"the family {named(family.name)}"
        said.append(described(family, capital(name), result))
        if prepared and not is_shared:
            said.append(f"The inputs of {name} were prepared by {prepared}.")
        said += [_search(family, name), _features(family)]
    if is_shared and preparations[0]:
        said.append(
            f"In every family of this model, the inputs were prepared by {preparations[0]}."
        )
    return sentences(*said)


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
    if step.name != "tabular":
        return ""
    earlier = learner.steps[: learner.steps.index(step)]
    columns: list[ColumnRecord] = []
    for part in result.evaluations.values():
        if data := part.locked.data:
            used = (
                expand(step.columns, data.features)
                if step.columns
                else learner.features(data.features)
            )
            columns += (column for column in data.columns if column.name in used)
    # An earlier step turns dates, texts and files into numbers.
    encoded = [c for c in columns if c.kind == "category" or (c.kind != "number" and not earlier)]
    numbers = [column for column in columns if column not in encoded]
    imputed = "median imputation and " if any(any(column.missing) for column in numbers) else ""
    if not (numbers and encoded):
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


def _search(learner: Learner, name: str) -> str:
    tune = learner.model.tune
    if not tune:
        return ""
    each = []
    for key, values in tune.items():
        among = _among(values, guided=bool(learner.proposals))
        each.append(f"{setting_term(learner, key)} was {among}")
    if len(each) > 1:
        each[-1] = f"and {each[-1]}"
    said = f"For {name}, {'; '.join(each)}."
    if learner.proposals:
        return (
            f"{said} In each training set, the tree-structured Parzen estimator"
            f"{cite('bergstra2011')} of Optuna{cite('akiba2019')} made "
            f"{number(learner.budget, 'trial')}. It drew "
            f"{number(learner.budget - learner.proposals, 'setting')} at random, and proposed each "
            "further one from the inner scores of those before it."
        )
    if learner.model.search:
        tried = number(learner.budget, "setting")
        return f"{said} A random search{cite('bergstra2012')} tried {tried}."
    if sum(len(values) > 1 for values in tune.values()) > 1:
        return f"{said} All {number(learner.budget, 'combination')} were tried."
    return said


def _among(values: Sequence[Any] | dict[str, Any], *, guided: bool) -> str:
    if isinstance(values, dict):
        ((kind, ends),) = values.items()
        if guided:
            low, high = map(value_term, ends)
            return f"searched from {low} to {high}{_SCALES.get(kind, '')}"
        return "drawn " + _RANGES[kind].format(*map(value_term, ends))
    return f"{'chosen from' if len(values) > 1 else 'set to'} {listing(map(value_term, values))}"
