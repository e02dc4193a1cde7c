"""These notes name faults in the models of a stored run, from which a new study is kept.

Mending one takes another fit, so these notes cannot give the right verdict themselves.
"""

from collections.abc import Iterator
from dataclasses import replace

from planner.catalogue.images import gain_for
from planner.catalogue.recipe import frozen_steps
from planner.checks import decisions, fairness, images, seeds, settings
from planner.checks.context import DataContext, PlanContext
from planner.checks.mixed_up_scores import mix_up
from planner.checks.rules.parameters import class_lists
from planner.core.deviations import assignments, spell
from planner.core.errors import MissingExtraError
from planner.core.findings import Finding
from planner.core.rules import TODAY
from planner.core.words import listing
from planner.data.dataset import Dataset
from planner.experiment.hypothesis import Hypothesis
from planner.learners.steps import named_encoders
from planner.record import contents
from planner.record.lock import Lock
from planner.record.store import Record
from planner.study.locking.pinning import lacking_prefixes


def of_models(
    record: Record, lock: Lock, key: str, run: int, dataset: Dataset | None
) -> Iterator[str]:
    hypothesis, data = lock.experiment.evaluations[key], lock.evaluations[key].data
    classes = data.classes if data else ()
    if not lock.rules.needs_every_setting:
        yield from _lost_settings(record, hypothesis, key, run)
    if not lock.rules.weighs_classes_by_label:
        yield from _class_order(hypothesis, classes)
    if not lock.rules.doubts_mixed_up_scores:
        yield from _mixed_up(record, lock, key, run)
    if not lock.rules.refuses_incomplete_encoders:
        yield from _unchecked_weights(hypothesis, lock)
    if dataset is not None and not lock.rules.brightens_deep_images:
        yield from _rounded_images(hypothesis, dataset)
    if not lock.rules.findings_block:
        for finding in _findings(record, lock, key, dataset):
            if finding.blocks or finding.severity == "error":
                yield f"Today's check would stop the lock: {finding.message}"


def _lost_settings(record: Record, hypothesis: Hypothesis, key: str, run: int) -> Iterator[str]:
    logs = contents.read_results(record, run)[key].logs
    for learner in hypothesis.learners:
        choices = logs[learner.key].choices if learner.key in logs else ()
        for failure in choices[0].failures if choices else ():
            if all(
                failure.setting != choice.setting
                and any(failure.setting == other.setting for other in choice.failures)
                for choice in choices
            ):
                yield (
                    f"{learner.name} could use {assignments(failure.setting)} on no fold, so its "
                    f"search was smaller than the plan says. {failure.message}"
                )


def _class_order(hypothesis: Hypothesis, classes: tuple[str, ...]) -> Iterator[str]:
    """A student who knows scikit-learn expects the sorted labels."""
    if list(classes) == sorted(classes):
        return
    order = listing(f'"{label}"' for label in classes)
    for learner in hypothesis.stated:
        for _, key, given in class_lists(learner):
            yield (
                f"{learner.name} got its {key} of {spell(given)} in the order {order}, which is "
                "not that of the sorted labels. If another order was meant, its scores are wrong."
            )


def _mixed_up(record: Record, lock: Lock, key: str, run: int) -> Iterator[str]:
    external = [m for m in lock.experiment.evaluations[key].learners if m.model.external]
    if not external:
        return
    observations, folds = (
        contents.read_observations(record, lock, key),
        contents.read_folds(record, lock, key),
    )
    predictions = contents.read_predictions(record, run, key, observations)
    for learner in external:
        if learner.key in predictions and (
            fault := mix_up(observations, folds, predictions[learner.key])
        ):
            yield f"Today's submit would doubt the predictions of {learner.name}. {fault}"


def _unchecked_weights(hypothesis: Hypothesis, lock: Lock) -> Iterator[str]:
    """A model that was saved by hand may be incomplete. Only loading it could tell."""
    named = {each.model for learner in hypothesis.stated for each in named_encoders(learner)}
    for pin in lock.content.encoders:
        of_images = any("processor_config" in name for name in pin.files)
        if pin.model in named and not (pin.commit or of_images):
            yield (
                f"Nothing checked that the encoder {pin.model} holds all of its weights, and any "
                "that it lacks were random. Today's rules refuse such an encoder."
            )


def _rounded_images(hypothesis: Hypothesis, dataset: Dataset) -> Iterator[str]:
    if not dataset.files:
        return
    inputs, columns = hypothesis.inputs(dataset), set()
    for learner in (each for each in hypothesis.stated if each.steps):
        steps = frozen_steps(*learner.recipes([{}], inputs))
        columns |= {column for step, column in steps if not step.parameters.get("code")}
    for column in sorted(columns & dataset.files.keys()):
        if (gain := gain_for(file.read() for file in dataset.files[column]) or 1) > 1:
            yield (
                f'The images of "{column}" have over 8 bits, and were rounded to at most '
                f"{int(256 / gain) + 1} grey levels. Today's rules keep their contrast, which can "
                "change the verdict."
            )


def _findings(record: Record, lock: Lock, key: str, dataset: Dataset | None) -> Iterator[Finding]:
    hypothesis, data = lock.experiment.evaluations[key], lock.evaluations[key].data
    today = replace(hypothesis, rules=TODAY)
    yield from decisions.one_sided_rate(PlanContext(today))
    yield from lacking_prefixes(today, lock.content.encoders, record.layout.folder)
    try:
        yield from settings.of_models(today, data.classes if data else ())
    except MissingExtraError:
        return  # Its defaults are not known without the library, which an examiner may lack.
    if dataset is None:
        return
    stored = contents.read_folds(record, lock, key), contents.read_observations(record, lock, key)
    context = DataContext(today, dataset, *stored)
    if dataset.classes:
        yield from decisions.perfect_constant(context)
        yield from decisions.unfitting_threshold(context)
    yield from fairness.broken_words(context)
    yield from images.dim_images(context)
    if lock.experiment.scopes[key].dataset is None:
        yield from seeds.random_steps(context)
