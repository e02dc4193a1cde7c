"""These rules find all that can be said against a plan's models without fitting one."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from planner.catalogue.layout import works_on_columns
from planner.catalogue.recipe import Operation
from planner.catalogue.settings import MOST_DRAWS, budget, examples
from planner.catalogue.steps import Problem, make_estimator
from planner.catalogue.table import FROZEN, STEPS
from planner.catalogue.tpe import optuna
from planner.checks.rules.flow import Flow, step_field, variants
from planner.checks.rules.parameters import (
    name_findings,
    of_class_lists,
    of_encoders,
    step_findings,
    value_findings,
)
from planner.core.descriptions import ColumnKind
from planner.core.errors import MissingExtraError
from planner.core.findings import Finding, FindingSeverity, error, suggest, warning
from planner.core.patterns import expand
from planner.experiment.hypothesis import Hypothesis
from planner.experiment.thresholds import fixed_threshold
from planner.learners.learner import Learner
from planner.measures.table import METRICS
from planner.plan.model_schema import Model

PROBABILITY_METRICS = [name for name, kind in METRICS.items() if kind.needs == "probability"]
RANKING_METRICS = tuple(name for name, kind in METRICS.items() if kind.needs == "score")

Kinds = Mapping[str, ColumnKind]


def findings(
    hypothesis: Hypothesis, kinds: Kinds | None, features: Sequence[str], classes: Sequence[str]
) -> list[Finding]:
    """`kinds` is None where the data is not at hand."""
    return _findings(hypothesis, kinds, features, hypothesis.problem(classes), ())


def missing_value_findings(
    hypothesis: Hypothesis,
    kinds: Kinds,
    features: Sequence[str],
    columns_with_missing: Collection[str],
) -> list[Finding]:
    if not columns_with_missing:
        return []
    found = _findings(hypothesis, kinds, features, hypothesis.problem(), columns_with_missing)
    return [finding for finding in found if finding.code == "model.missing_values"]


def _findings(
    hypothesis: Hypothesis,
    kinds: Kinds | None,
    features: Sequence[str],
    problem: Problem,
    with_missing: Collection[str],
) -> list[Finding]:
    found = [*_names(hypothesis), *_trivial(hypothesis, problem)]
    candidate_is_sound = True
    sound: list[Learner] = []
    for learner in (part for whole in hypothesis.learners for part in whole.parts):
        model = learner.model
        if learner.role == "trivial" or (learner.role == "ablation" and not candidate_is_sound):
            continue
        own = [*_search(learner, model), *_as_written(learner, model, problem)]
        if learner.is_stated and not own and hypothesis.rules.weighs_classes_by_label:
            own += of_class_lists(learner, problem.classes)
        if model.steps and not own:
            own += [
                *_scores(hypothesis, learner, problem),
                *_clipping(hypothesis, learner, problem),
            ]
        if model.steps and not _has_error(own):
            sound.append(learner)
        if kinds is not None and not _has_error(own):
            own += _with_data(Flow(learner, model, problem, kinds, features, with_missing))
        if learner.role == "candidate":
            candidate_is_sound &= not _has_error(own)
        found += own
    return [*found, *_threshold_units(hypothesis, sound, problem)]


def _has_error(found: Sequence[Finding]) -> bool:
    return any(finding.severity == "error" for finding in found)


def _names(hypothesis: Hypothesis) -> Iterator[Finding]:
    for learner in hypothesis.learners:
        yield from _repeated_names(learner.parts if learner.is_stated else ())
    yield from _repeated_names(hypothesis.learners)


def _repeated_names(learners: Sequence[Learner]) -> Iterator[Finding]:
    names: set[str] = set()
    for learner in learners:
        if learner.name in names:
            message = f'Two models are named "{learner.name}", so no report could tell them apart.'
            yield error("plan.conflict", f"{learner.field}.name", message, "Rename one.")
        names.add(learner.name)


def _trivial(hypothesis: Hypothesis, problem: Problem) -> Iterator[Finding]:
    name, known = hypothesis.trivial_strategy, list(problem.kind.trivial_baselines)
    if name and name not in known:
        message = f'There is no trivial baseline "{name}" for this target.'
        yield error("name.trivial", "baselines.trivial", message, suggest(name, known))


def _search(learner: Learner, model: Model) -> Iterator[Finding]:
    if model.search and budget(model) > MOST_DRAWS:
        message = f"The budget is {model.search.budget:,}, and the limit is {MOST_DRAWS:,}."
        yield error("model.search", f"{learner.field}.search.budget", message, "Lower it.")
    if model.search and model.search.method == "tpe":
        yield from _tpe(learner)
    for key, values in model.tune.items():
        field = f"{learner.field}.tune.{key}"
        if isinstance(values, list):
            continue
        ((kind, ends),) = values.items()
        if model.search is None:
            fix = "List the values, or add search: {budget: 20}."
            yield error("model.search", field, f"{key} is a range, which no grid can try.", fix)
        elif kind == "log_uniform" and ends[0] <= 0:
            message = f"The range of {key} starts at {ends[0]}, which has no logarithm."
            yield error("model.search", field, message, "Start above 0, or use uniform.")
        elif kind == "integers" and any(end != int(end) or abs(end) >= 2**31 - 1 for end in ends):
            message = f"The range of {key} is {ends}, but integers takes two whole 32-bit numbers."
            yield error("model.search", field, message, "Correct them, or use uniform.")


def _tpe(learner: Learner) -> Iterator[Finding]:
    field, fix = f"{learner.field}.search.method", "Use the method random."
    frozen = {step.label for step in learner.steps if step.name in FROZEN}
    if ".choose_from." in learner.field:
        yield error("model.search", field, "tpe cannot search a model under choose_from.", fix)
    elif any(key.partition(".")[0] in frozen for key in learner.model.tune):
        message = "tpe cannot tune embed or pixels, whose vectors are made before any fit."
        yield error("model.search", field, message, fix)
    elif learner.proposals:
        try:
            optuna()
        except MissingExtraError as missing:
            yield error("model.missing_extra", field, missing.problem, missing.fix)


def _as_written(learner: Learner, model: Model, problem: Problem) -> Iterator[Finding]:
    steps = model.steps
    if steps is None:
        return
    labels = [step.label for step in steps]
    for position, step in enumerate(steps):
        field = step_field(learner, position)
        yield from step_findings(step, field, problem)
        if step.label in labels[:position] or "." in (step.alias or ""):
            message = f'The step name "{step.label}" is taken, or holds a dot.'
            fix = f"Give it its own name, as in {step.name}: {{as: second_{step.name}}}."
            yield error("model.step_name", field, message, fix)
    if all(step.name in STEPS for step in steps):
        yield from _order(learner, model)
    yield from _tune(learner, model, problem)
    yield from of_encoders(learner)


def _order(learner: Learner, model: Model) -> Iterator[Finding]:
    steps = model.steps or ()
    if not any(STEPS[step.name].kind == "predictor" for step in steps):
        field = learner.field if learner.role == "ablation" else f"{learner.field}.steps"
        fix = "End the steps with one, such as random_forest."
        yield error("model.step_order", field, f"{learner.name} has no step that predicts.", fix)
    for position, step in enumerate(steps):
        kind, field = STEPS[step.name].kind, step_field(learner, position)
        joint = [earlier.label for earlier in steps[:position] if not works_on_columns(earlier)]
        if kind in ("predictor", "sampler") and step.columns:
            fix = "To limit a whole model to some columns, give it features."
            yield error("model.step_order", field, f'"{step.label}" cannot take columns.', fix)
        elif kind == "predictor" and position < len(steps) - 1:
            message = f'"{step.label}" predicts, so no step can follow it.'
            yield error("model.step_order", field, message, "Keep one predictor, as the last step.")
        elif joint and works_on_columns(step):
            message = f'"{step.label}" works on named columns, which are gone after "{joint[0]}".'
            yield error("model.step_order", field, message, f'Move it before "{joint[0]}".')


def _tune(learner: Learner, model: Model, problem: Problem) -> Iterator[Finding]:
    steps = {step.label: step for step in model.steps or ()}
    for key, values in model.tune.items():
        field = f"{learner.field}.tune.{key}"
        label, dot, parameter = key.partition(".")
        if not dot:
            meant = key.replace("__", ".", 1) if "__" in key else f"{[*steps][-1]}.{key}"
            message = f'"{key}" does not say which step to tune.'
            yield error("name.step", field, message, f'Write step.parameter, as in "{meant}".')
        elif label not in steps:
            message = f'{learner.name} has no step "{label}" to tune.'
            yield error("name.step", field, message, suggest(label, steps))
        elif not any(name_findings(name := steps[label].name, field, problem)):
            each = (value_findings(name, parameter, v, field, problem) for v in examples(values))
            yield from dict.fromkeys(finding for found in each for finding in found)


def _scores(hypothesis: Hypothesis, learner: Learner, problem: Problem) -> Iterator[Finding]:
    """Every classifier of the catalogue can rank rows, but not all give probabilities."""
    metric = hypothesis.metric
    secondary = [name for name in metric.secondary if name in PROBABILITY_METRICS]
    needs_probabilities = secondary or metric.primary in PROBABILITY_METRICS
    if not (hypothesis.task.kind.has_classes and needs_probabilities):
        return
    field, each = _predictor(learner, problem)
    if all(_gives_probabilities(variant, problem) for variant in each):
        return
    name = each[0].name
    lack = f'"{name}" of {learner.name} gives margins and no probabilities'
    fix = f"Use calibrated: {{estimator: {name}}} in its place."
    if metric.primary in PROBABILITY_METRICS:
        yield error("model.no_probabilities", field, f"{lack}, which {metric.primary} needs.", fix)
    elif learner.role != "ablation":
        message = f"{lack}, so its {' and '.join(secondary)} will be undefined."
        yield warning("model.secondary_undefined", field, message, fix)


def _clipping(hypothesis: Hypothesis, learner: Learner, problem: Problem) -> Iterator[Finding]:
    named = (hypothesis.metric.primary, *hypothesis.metric.secondary)
    ranking = [name for name in named if name.startswith(RANKING_METRICS)]
    if not ranking or not hypothesis.task.kind.has_classes or learner.role == "ablation":
        return
    field, each = _predictor(learner, problem)
    if any(s.name == "sgd" and s.parameters.get("loss") == "modified_huber" for s in each):
        message = (
            f'"sgd" of {learner.name} clips its probabilities to 0 and 1 under modified_huber. '
            f"Rows then tie, so its {ranking[0]} can be well below that of its margins."
        )
        fix = "Use loss: hinge or log_loss, or calibrated: {estimator: sgd}."
        yield warning("model.clipped_probabilities", field, message, fix)


def _threshold_units(
    hypothesis: Hypothesis, sound: Sequence[Learner], problem: Problem
) -> Iterator[Finding]:
    if not hypothesis.task.kind.has_classes or len(problem.classes) > 2:
        return
    faulty: set[str] = set()
    for learner in sound:
        fixed = fixed_threshold(hypothesis, learner)
        if fixed is None or learner.role == "ablation":
            continue
        field, each = _predictor(learner, problem)
        for probabilistic in sorted({_gives_probabilities(step, problem) for step in each}):
            if not (misfit := fixed.misfit(probabilistic)):
                continue
            # What format 1 could lock can still be amended.
            lenient = not hypothesis.rules.refuses_misfit_thresholds
            was_allowed = lenient and (fixed.value == 0 or not probabilistic)
            severity: FindingSeverity = "warning" if was_allowed else "error"
            if not probabilistic:
                yield Finding("model.threshold_on_margin", severity, *misfit, field)
            elif fixed.field not in faulty:
                faulty.add(fixed.field)
                yield Finding("threshold.out_of_range", severity, *misfit, fixed.field)


def _predictor(learner: Learner, problem: Problem) -> tuple[str, list[Operation]]:
    """The result is the last step's field, and that step under each tuned value."""
    last = len(learner.steps) - 1
    return step_field(learner, last), variants(learner.model, last, problem)


def _gives_probabilities(step: Operation, problem: Problem) -> bool:
    return hasattr(make_estimator(step.name, step.parameters, problem), "predict_proba")


def _with_data(flow: Flow) -> Iterator[Finding]:
    learner, model = flow.learner, flow.model
    if learner.naive_forecast:
        return
    features = learner.features(flow.features)
    # What an ablation drops is simply gone from its steps.
    offered = flow.features if learner.role == "ablation" else features
    named = [(n, c) for n, s in enumerate(learner.steps) for c in expand(s.columns or (), offered)]
    if unmatched := [
        c for _, c in named if c not in flow.kinds and expand([c], flow.features) != (c,)
    ]:
        message = f'A step names "{unmatched[0]}", which matches no feature of {learner.name}.'
        yield error("model.not_a_feature", learner.field, message, "Add them to its features.")
    if any(name not in flow.kinds for name in (*features, *(column for _, column in named))):
        return  # Reading the data names unknown columns.
    if not features and learner.fitted_here:
        message = f"{learner.name} is left with no features."
        yield error("model.no_columns", learner.field, message, "Leave it at least one.")
    elif outside := [(n, column) for n, column in named if column not in offered]:
        for position, column in outside:
            message = f'A step names "{column}", which is no feature of {learner.name}.'
            fix = "Add it to the features, or take it out of the step's columns."
            yield error("model.not_a_feature", step_field(learner, position), message, fix)
    elif model.steps:
        own = Flow(learner, model, flow.problem, flow.kinds, features, flow.with_missing)
        yield from own.findings()
