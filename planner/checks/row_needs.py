"""These checks find steps that need more training rows than some fold gives them.

The test `half_samples` also trains within halves of the rows. Where those are too small, this
module says which test serves in its place.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from planner.catalogue.steps import defaults
from planner.catalogue.table import STEPS
from planner.checks.context import DataContext
from planner.checks.cost import inner_fits
from planner.checks.metric_fit import top_k
from planner.core.errors import PlanError
from planner.core.findings import Finding, blocking, error, note
from planner.core.folds import TRAIN, Folds
from planner.core.words import counted
from planner.data.dataset import Dataset
from planner.experiment.hypothesis import Hypothesis
from planner.learners.learner import Learner
from planner.plan.default_tests import FEWEST_GROUPS, ON_FEW_GROUPS, ON_SMALL_HALVES
from planner.plan.model_schema import Step
from planner.plan.schema import FEWEST_PAIRS


@dataclass(frozen=True)
class RowNeed:
    parameter: str
    of_each_class: bool
    spare: int = 0
    """A row is no neighbour of itself."""
    least: int = 1


_NEEDS = {
    "smote": RowNeed("k_neighbors", True, spare=1),
    "borderline_smote": RowNeed("k_neighbors", True, spare=1),
    "adasyn": RowNeed("n_neighbors", True, spare=1),
    "calibrated": RowNeed("cv", True, least=2),
    "knn": RowNeed("n_neighbors", False),
    "pca": RowNeed("n_components", False),
}
_FILLS_THE_RAREST = ("auto", "minority", "not majority", "all")
_USUAL_CV = 5


def too_few_rows(context: DataContext) -> Iterator[Finding]:
    searched = inner_fits(context.hypothesis)
    for model in context.hypothesis.learners:
        for learner in model.parts if model.is_stated else ():
            for index, step in enumerate(learner.steps):
                if step.name in _NEEDS:
                    counts = _training_counts(context, inner=bool(searched.get(model.key)))
                    yield from _unmet(context, learner, index, counts)
                if STEPS[step.name].kind == "sampler":
                    break  # later steps get other rows


def _training_counts(context: DataContext, *, inner: bool) -> Any:
    """The counts have a row for each training part, and a column for each class."""
    classes, width = context.dataset.kind.blocks(context.dataset.target)
    return np.array(
        [
            np.bincount(classes[split.roles == TRAIN], minlength=width)
            for fold in context.folds.outer
            for split in (fold.split, *(fold.inner if inner else ()))
        ]
    )


def _fails_on_every_fold(context: DataContext, need: RowNeed, value: int) -> bool:
    """One inner training part that is too small is enough to lose a fold."""
    classes, width = context.dataset.kind.blocks(context.dataset.target)
    for fold in context.folds.outer:
        parts = [np.bincount(classes[split.train], minlength=width) for split in fold.inner]
        rows = [part.min() if need.of_each_class else part.sum() for part in parts]
        if all(count >= value + need.spare for count in rows):
            return False
    return True


def _values(context: DataContext, learner: Learner, step: Step, parameter: str) -> list[Any]:
    usual = defaults(STEPS[step.name], context.hypothesis.problem())[parameter]
    tuned = learner.model.tune.get(f"{step.label}.{parameter}")
    if tuned is None:
        return [step.parameters.get(parameter, usual)]
    return list(tuned) if isinstance(tuned, list | tuple) else []


def _unmet(context: DataContext, learner: Learner, index: int, counts: Any) -> Iterator[Finding]:
    step = learner.steps[index]
    need, key = _NEEDS[step.name], f"{step.label}.{_NEEDS[step.name].parameter}"
    if STEPS[step.name].kind == "sampler":
        ways = _values(context, learner, step, "sampling_strategy")
        if not all(isinstance(way, float) or way in _FILLS_THE_RAREST for way in ways):
            return
        counts = counts[counts.min(axis=1) < counts.max(axis=1)]  # else nothing is added
    if not len(counts):
        return
    fewest, of = int(counts.sum(axis=1).min()), ""
    if need.of_each_class:
        fewest = int(counts.min())
        of = f' of class "{context.dataset.classes[counts.min(axis=0).argmin()]}"'
    values = _values(context, learner, step, need.parameter)
    if need.parameter == "cv":
        values = [_USUAL_CV if value is None else value for value in values]
    most = fewest - need.spare
    if not (over := [value for value in values if isinstance(value, int) and value > most]):
        return
    message = (
        f"In {learner.name}, {key} of {min(over)} needs {min(over) + need.spare} rows{of} to "
        f"train on, but a training part has only {counted(fewest, 'such row' if of else 'row')}."
    )
    fix = f"Set {key} to {most} or less." if most >= need.least else f"Leave out {step.label}."
    # A run goes on without a setting that fails on some folds, and without a secondary model.
    # Borderline SMOTE looks for neighbours only where a row lies on the border.
    fatal = len(over) == len(values) and not learner.is_secondary
    fatal &= "choose_from" not in learner.field
    if context.hypothesis.rules.needs_every_setting and len(values) > 1:
        fatal |= _fails_on_every_fold(context, need, max(over))
    fatal &= step.name != "borderline_smote"
    field = f"{learner.field}.steps.{index}"
    finding = error("model.too_few_rows", field, message, fix)
    yield finding if fatal else replace(finding, severity="warning")


def default_instead(hypothesis: Hypothesis, dataset: Dataset, folds: Folds | None) -> str | None:
    """`folds` is None where they could not be made. The result is None where halves serve.

    Only the models that decide the verdict count, so that adding another never changes the test.
    """
    if dataset.groups is not None:
        rows = hypothesis.task.divide(dataset).confirmatory
        if len(np.unique(dataset.groups[rows])) < FEWEST_GROUPS:
            return ON_FEW_GROUPS
    if not hypothesis.pairs:
        return None
    if folds is None:
        try:
            folds = hypothesis.without_secondary_models().folds(dataset)
        except PlanError:
            return ON_SMALL_HALVES
    context = DataContext(hypothesis, dataset, folds, hypothesis.task.observations(dataset))
    return ON_SMALL_HALVES if any(too_small(context)) else None


def too_small(context: DataContext) -> Iterator[Finding]:
    """The verdict's models or its metric may need more rows than a half has, but not the whole."""
    context = replace(context, hypothesis=context.hypothesis.without_secondary_models())
    if not context.folds.halves or _unmet_needs(context):
        return
    for unmet in _unmet_needs(replace(context, folds=Folds(context.folds.halves))):
        message = f"half_samples also works within halves of the rows. {unmet.message}"
        fix = f"{unmet.fix} Or use test.method: {ON_SMALL_HALVES}."
        yield error("test.no_halves", "test.method", message, fix)


def tried(hypothesis: Hypothesis, dataset: Dataset) -> DataContext | None:
    """A design is tried before it is advised. The result is None if the rows do not allow it."""
    try:
        folds = hypothesis.folds(dataset)
    except PlanError:
        return None
    context = DataContext(hypothesis, dataset, folds, hypothesis.task.observations(dataset))
    return None if _unmet_needs(context) or any(too_small(context)) else context


def can_halve(hypothesis: Hypothesis, dataset: Dataset) -> bool:
    """This tells whether the plan would work with the test `half_samples`."""
    test = hypothesis.test.model_copy(update={"method": "half_samples", "pairs": FEWEST_PAIRS})
    return tried(replace(hypothesis, test=test), dataset) is not None


def _unmet_needs(context: DataContext) -> list[Finding]:
    """These would stop the run."""
    found = [*too_few_rows(context), *top_k(context)]
    return [finding for finding in found if finding.severity == "error"]


def too_small_for_further_baselines(context: DataContext) -> Iterator[Finding]:
    """A further baseline that does not fit into a half loses only its own interval."""
    if not context.folds.halves:
        return
    said = {finding.field for finding in too_few_rows(context)}
    for unmet in too_few_rows(replace(context, folds=Folds(context.folds.halves))):
        if unmet.field.startswith("baselines.others") and unmet.field not in said:
            message = (
                f"half_samples also works within halves of the rows. {unmet.message} If the model "
                "fails there, it keeps its scores, but its comparison has no interval."
            )
            yield replace(unmet, severity="warning", message=message)


def fallback_finding(*, grouped: bool) -> Finding:
    message = (
        "Halves of these rows would be too small for the folds or the models, so the default test "
        f"is {ON_SMALL_HALVES} and not half_samples."
    )
    if grouped:
        message += " On groups, that test can find differences more often than alpha says."
        fix = "To see what is short, check with test.method: half_samples. Or get more groups."
        return blocking("test.no_halves", "test.method", message, fix)
    fix = "It finds fewer real gains. To see what is short, check with test.method: half_samples."
    return note("test.no_halves", "test.method", message, fix)
