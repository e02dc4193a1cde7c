"""Compiling turns the plan as it is written into the nouns that run.

A draft with unknown names compiles too, so that the check can name all of its faults at once.
"""

from collections.abc import Sequence
from dataclasses import replace

from planner.core.descriptions import MAIN, Role
from planner.core.forecast import NAIVE_COLUMNS, Forecast
from planner.core.words import words
from planner.data.roles import AnswerColumn, Roles
from planner.data.sources import source_of
from planner.data.task import Task
from planner.experiment.experiment import Experiment
from planner.experiment.hypothesis import Hypothesis
from planner.learners.call import CallLearner
from planner.learners.choice import ChoiceLearner
from planner.learners.code import CodeLearner
from planner.learners.column import ColumnLearner
from planner.learners.external import ExternalLearner, ExternalSystem
from planner.learners.learner import Learner
from planner.learners.naive import NaiveLearner, NaiveTrivialLearner
from planner.learners.outputs import OutputsLearner
from planner.learners.steps import StepsLearner
from planner.learners.trivial import TrivialLearner
from planner.measures.measure import resolve, unknown_name
from planner.plan.model_schema import Ablation, Model
from planner.plan.schema import Metric, Plan, Selection
from planner.plan.variants import hypothesis_of

LEARNERS: dict[str, type[Learner]] = {
    "external": ExternalLearner,
    "call": CallLearner,
    "outputs": OutputsLearner,
    "column": ColumnLearner,
    "code": CodeLearner,
    "steps": StepsLearner,
}
"""The learners go by the key of a model that says what it is made of."""


def compile_plan(plan: Plan, family: Sequence[str] = ()) -> Experiment:
    """`family` names the hypotheses that share alpha. By default all of the plan's do."""
    plans, across = plan.plain_plans(), plan.test.across or "bonferroni"
    family = tuple(family or (MAIN, *(plan.hypotheses or ())))
    compiled = {scope.key: _hypothesis(plain, scope.dataset) for scope, plain in plans}
    withheld = frozenset(name for each in compiled.values() for name in each.task.roles.giveaways())
    for key, each in compiled.items():
        shares = len(family) if across == "bonferroni" and hypothesis_of(key) in family else 1
        test = each.test.model_copy(update={"alpha": each.test.alpha / shares})
        task = replace(each.task, roles=replace(each.task.roles, withheld=withheld))
        compiled[key] = replace(each, test=test, task=task)
    return Experiment(
        hypotheses={scope.key: compiled[scope.key] for scope, _ in plans if not scope.dataset},
        evaluations={scope.key: compiled[scope.key] for scope, p in plans if not p.datasets},
        scopes={scope.key: scope for scope, _ in plans},
        across=across,
        family=family,
    )


def _hypothesis(plan: Plan, dataset: str | None) -> Hypothesis:
    data, resampling, learners = plan.data, plan.splits.resampling(), _learners(plan)
    if data.kind.has_items:
        learners = tuple(ExternalSystem(**vars(m)) if m.model.external else m for m in learners)
    if dataset is not None:
        learners = tuple(_on_dataset(learner, dataset) for learner in learners)
    if not resampling.trains:
        learners = tuple(
            replace(m, verb="run") if isinstance(m, ExternalLearner) else m for m in learners
        )
    roles = Roles(
        target_columns=data.target_columns,
        features=data.features,
        exclude=data.exclude,
        categorical=data.categorical,
        group=resampling.group,
        order_by=resampling.time_column,
        slices=plan.slices,
        named_by_models=tuple(mention for learner in learners for mention in learner.mentions()),
        only=data.only or {},
        forecast=_forecast(plan),
        given=resampling.given_parts,
        needs_features=any(m.is_stated and m.learns_from_features for m in learners)
        and resampling.trains,
        answers=tuple(_answer_column(m) for m in learners if _is_column(m)),
        id_column=data.id,
    )
    return Hypothesis(
        question=plan.question,
        seed=plan.seed,
        task=Task(data, source_of(data, plan.seed), roles, plan.seed, resampling.development),
        resampling=resampling,
        learners=learners,
        metric=_metric(plan),
        selection=_selection(plan, trains=resampling.trains),
        test=plan.test,
        criterion=plan.success,
        error_review=plan.error_review,
    )


def _forecast(plan: Plan) -> Forecast | None:
    data, scheme = plan.data, plan.splits.resampling()
    horizon, series = scheme.forecast_horizon, scheme.series_columns
    if not (scheme.time_column and (horizon or series or data.lags)) or data.kind.is_wide:
        return None
    lags, season = data.lags or (), plan.metric.season or 1
    return Forecast(data.target_name, scheme.time_column, series, horizon, lags, season)


def _metric(plan: Plan) -> Metric:
    named = (plan.metric.primary, *plan.metric.secondary)
    added = [name for name in plan.data.kind.always_reported if name not in named]
    return plan.metric.model_copy(update={"secondary": (*plan.metric.secondary, *added)})


def _selection(plan: Plan, *, trains: bool) -> Selection:
    """The threshold `auto` follows the metric, so that it stays fair when the metric is changed."""
    if plan.selection.threshold != "auto":
        return plan.selection
    name = plan.metric.primary
    tunes = trains and plan.data.positive is not None and not unknown_name(name, (), "metric")
    tunes = tunes and resolve(name, plan.metric, None).gains_from_threshold
    return plan.selection.model_copy(update={"threshold": "tuned" if tunes else "default"})


def _on_dataset(learner: Learner, dataset: str) -> Learner:
    if not learner.model.outputs:
        return learner
    path = learner.model.outputs.replace("{dataset}", dataset)
    return replace(learner, model=learner.model.model_copy(update={"outputs": path}))


def _is_column(learner: Learner) -> bool:
    """Beside `outputs` or `external`, a column is one of another file."""
    model = learner.model
    return bool(learner.is_stated and model.column and not (model.outputs or model.external))


def _answer_column(learner: Learner) -> AnswerColumn:
    model = learner.model
    tolerant, has_threshold = model.invalid == "wrong", model.threshold is not None
    return AnswerColumn(learner.field, learner.name, model.column or "", tolerant, has_threshold)


def _learners(plan: Plan) -> tuple[Learner, ...]:
    baselines, candidate = plan.baselines, plan.candidate
    name, strategy = f"Trivial ({words(baselines.trivial)})", baselines.trivial
    kind = NaiveTrivialLearner if strategy in NAIVE_COLUMNS else TrivialLearner
    trivial = kind("trivial", "trivial", name, "baselines.trivial", Model(), (), strategy)
    return (
        _learner("candidate", "candidate", "Candidate", "candidate", candidate),
        _learner("strong", "strong", "Strong baseline", "baselines.strong", baselines.strong),
        *([trivial] if baselines.trivial else []),
        *(
            _learner(f"baseline_{n}", "baseline", f"Baseline {n}", f"baselines.others.{n - 1}", m)
            for n, m in enumerate(baselines.others, 1)
        ),
        *(_ablation(n, change, candidate) for n, change in enumerate(plan.ablations, 1)),
    )


def _learner(
    key: str, role: Role, unnamed: str, field: str, model: Model, dropped: tuple[str, ...] = ()
) -> Learner:
    if model.choose_from:
        families = _families(key, role, field, model, dropped)
        return ChoiceLearner(key, role, model.name or unnamed, field, model, dropped, families)
    kind = next((kind for key, kind in LEARNERS.items() if getattr(model, key)), StepsLearner)
    if model.steps and model.steps[-1].name in NAIVE_COLUMNS:
        kind = NaiveLearner
    return kind(key, role, model.name or unnamed, field, model, dropped)


def _families(
    key: str, role: Role, field: str, model: Model, dropped: tuple[str, ...]
) -> tuple[Learner, ...]:
    """One with no name goes by its predictor or code, and by its number where two would tie."""
    models = model.families()
    usual = [m.steps[-1].label if m.steps else m.code or "" for m in models]
    return tuple(
        _learner(
            key,
            role,
            usual[n] if usual.count(usual[n]) == 1 else f"{usual[n]} {n + 1}",
            field if role == "ablation" else f"{field}.choose_from.{n}",
            family,
            dropped,
        )
        for n, family in enumerate(models)
    )


def _ablation(number: int, change: Ablation, candidate: Model) -> Learner:
    dropped = [*change.drop_features, *filter(None, [change.drop_step])]
    name = change.name or f"Without {', '.join(dropped)}"
    model = _changed(candidate, change).model_copy(update={"name": name})
    key, field = f"ablation_{number}", f"ablations.{number - 1}"
    return _learner(key, "ablation", name, field, model, change.drop_features)


def _changed(candidate: Model, change: Ablation) -> Model:
    if candidate.choose_from:
        families = tuple(_changed(family, change) for family in candidate.families())
        return candidate.model_copy(update={"choose_from": families})
    steps, gone = [], set()
    for step in candidate.steps or ():
        kept = step.columns and tuple(c for c in step.columns if c not in change.drop_features)
        if step.label == change.drop_step or kept == ():
            gone.add(step.label)
        else:
            steps.append(step.model_copy(update={"columns": kept}))
    tune = {key: values for key, values in candidate.tune.items() if key.split(".")[0] not in gone}
    search = candidate.search if tune else None
    return candidate.model_copy(
        update={"steps": tuple(steps) or None, "tune": tune, "search": search}
    )
