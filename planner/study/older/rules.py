"""These notes say where today's rules would treat a study otherwise than its own rules do.

That covers how its data is read, and what today's check would say of it.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from planner.checks import missing_codes, rolling, target_leakage
from planner.checks.context import DataContext
from planner.checks.rules.tags import of_tags
from planner.core.descriptions import MAIN
from planner.core.folds import Folds
from planner.core.numbers import p_statement
from planner.core.predictions import ModelPredictions
from planner.core.rules import TODAY
from planner.core.words import counted, listing, words
from planner.data.answers import read_answers
from planner.data.dataset import Dataset
from planner.data.load import other_spellings
from planner.data.placeholders import placeholder_targets
from planner.data.reading.columns import Typed
from planner.experiment.hypothesis import Hypothesis
from planner.experiment.thresholds import fixed_threshold
from planner.record import contents, tables
from planner.record.lock import Lock
from planner.record.store import Record
from planner.study.older.models import of_models
from planner.study.older.verdicts import changed_verdicts
from planner.study.state import state_of

_BOOSTERS = {"lightgbm": "LightGBM", "xgboost": "XGBoost"}


def todays_rules(record: Record, datasets: Mapping[str, Dataset | None]) -> tuple[str, ...]:
    """`datasets` are those of the newest lock, where they are at hand."""
    if record.rules == TODAY:
        return ()
    runs: dict[str, list[str]] = {}
    for run in state_of(record).stored_runs:
        lock = run.lock
        its_data = {
            key: datasets.get(key)
            for key, newest in record.lock.evaluations.items()
            if key in lock.evaluations and newest.data == lock.evaluations[key].data
        }
        for text in changed_verdicts(record, lock, run.number, its_data):
            runs.setdefault(text, []).append(str(run.number))
        for key, hypothesis in lock.experiment.evaluations.items():
            dataset = its_data.get(key)
            for text in (
                *_of_thresholds(record, lock, key, run.number),
                *of_models(record, lock, key, run.number, dataset),
                *_of_time(hypothesis, dataset),
                *_of_code(hypothesis, lock, seeded=run.finished.format > 1),
                *_of_data(record, lock, key, run.number, dataset),
            ):
                named = text if key == MAIN else f"{text} This is about {key}."
                runs.setdefault(named, []).append(str(run.number))
    return tuple(f"Run {listing(numbers)}: {text}" for text, numbers in runs.items())


def _of_thresholds(record: Record, lock: Lock, key: str, run: int) -> Iterator[str]:
    hypothesis = lock.experiment.evaluations[key]
    cuts = [cut for m in hypothesis.learners if (cut := fixed_threshold(hypothesis, m))]
    if lock.rules.refuses_misfit_thresholds or not cuts:
        return
    predictions = contents.read_predictions(
        record, run, key, contents.read_observations(record, lock, key)
    )
    for cut in cuts:
        made = predictions[cut.learner.key].first_seed if cut.learner.key in predictions else ()
        kinds = sorted({fold.probabilistic for fold in made if fold.scores is not None})
        for fault, _ in filter(None, map(cut.misfit, kinds)):
            yield f"{fault} It may have scored far too low. Today's rules would stop this run."


def _of_time(hypothesis: Hypothesis, dataset: Dataset | None) -> Iterator[str]:
    if hypothesis.rules.fits_in_time_order or not (column := hypothesis.resampling.time_column):
        return
    times = None if dataset is None else dataset.times
    if times is None or (np.diff(times) < 0).any():
        verb = "may not be" if times is None else "is not"
        yield (
            f"Models got their rows in the file's order, which {verb} that of {column}. Today's "
            "rules give them in time order, which can change the scores."
        )


def _of_code(hypothesis: Hypothesis, lock: Lock, *, seeded: bool) -> Iterator[str]:
    """Only a model's code could tell which library it uses, and that code is not run here."""
    own = [learner for learner in hypothesis.stated if learner.model.code]
    libraries = {name.removesuffix("-cpu") for name in lock.content.environment}
    keys = dict.fromkeys(key for learner in own for key in learner.model.tune)
    boosters = [_BOOSTERS[name] for name in _BOOSTERS if name in libraries]
    if keys and boosters and not lock.rules.refuses_ignored_settings:
        yield (
            f"Its code uses {listing(boosters)}, where a misspelt key is ignored, and nothing "
            f"checked the tuned keys: {listing(keys)}. Today's rules refuse one that is unknown."
        )
    if own and "torch" in libraries and not seeded:
        yield (
            "Its code uses torch, which was not seeded then and is now. Unless the code seeds it "
            "itself, a refit will differ through no fault of the author's."
        )


def _of_data(
    record: Record, lock: Lock, key: str, run: int, dataset: Dataset | None
) -> Iterator[str]:
    hypothesis, data = lock.experiment.evaluations[key], lock.evaluations[key].data
    found = list(of_tags(hypothesis.task.roles.target or "", data.classes if data else ()))
    if dataset is not None:
        stored = (
            contents.read_folds(record, lock, key),
            contents.read_observations(record, lock, key),
        )
        context = DataContext(hypothesis, dataset, *stored)
        yield from todays_reading(record, key, run, context)
        found += [*target_leakage.empty_cells(context), *rolling.rolling_target(context)]
    warned = {(finding.code, finding.message) for finding in lock.content.warnings}
    for finding in found:
        if (finding.code, finding.message) not in warned:
            yield f"Today's check would warn: {finding.message}"


def todays_reading(record: Record, key: str, run: int, context: DataContext) -> Iterator[str]:
    hypothesis, dataset = context.hypothesis, context.dataset
    data, rules = hypothesis.task.data, hypothesis.rules
    typed = {name: Typed(dataset.kinds[name], cells) for name, cells in context.columns.items()}
    if not rules.reads_punctuated_answers:
        yield from _of_answers(record, key, run, context, typed)
    if dataset.parts is not None and not rules.reads_codes_alike_in_all_parts:
        respelt = other_spellings(hypothesis.task.roles, dataset.features, typed, dataset.parts)
        if names := [f'"{name}"' for name in respelt]:
            yield (
                f"The parts spell the codes of {listing(names)} differently, so models did not "
                "know them in the test rows and may have scored far too low. Today's rules read "
                "them alike, which takes a new study."
            )
    found = [] if rules.findings_block else list(missing_codes.missing_codes(context))
    if data.target and dataset.parts is not None and not rules.refuses_placeholder_targets:
        files, has_classes = data.paths if data.files else {}, hypothesis.task.kind.has_classes
        target = typed[data.target_name].values
        found += placeholder_targets(target, dataset.parts, files, has_classes=has_classes)
    for finding in found:
        yield f"Today's check would stop the lock: {finding.message}"


def _of_answers(
    record: Record, key: str, run: int, context: DataContext, typed: dict[str, Typed]
) -> Iterator[str]:
    """A column needs no fit, so the right verdict follows from the stored run."""
    hypothesis, dataset = context.hypothesis, context.dataset
    reread, in_halves, count = {}, {}, 0
    for learner in hypothesis.learners:
        if (was := dataset.answers.get(learner.field)) is None or not was.stated.tolerant:
            continue
        column, data = typed[was.stated.column], hypothesis.task.data
        now = read_answers(was.stated, column, data, was.classes, was.places, TODAY)
        if changed := int((now.predicted != was.predicted)[context.tested].sum()):
            reread[learner.key] = ModelPredictions.unseeded(
                now.on(context.folds, with_inner=False).test
            )
            if context.folds.halves:
                in_halves[learner.key] = ModelPredictions.unseeded(
                    now.on(Folds(context.folds.halves), with_inner=False).test
                )
            count += changed
    if not reread:
        return
    fault = f"It counted {counted(count, 'answer')} as wrong for the punctuation around a class."
    if hypothesis.metric.code or dataset.seal:
        # The score needs the student's code or the keeper's labels.
        yield f"{fault} Today's rules read the class, which takes a new study."
        return
    predictions = {**contents.read_predictions(record, run, key, context.observations), **reread}
    if table := contents.read_half_table(record, run, key):
        in_halves = {**tables.decode_predictions(table, context.observations), **in_halves}
    today = replace(hypothesis, rules=TODAY).judge(
        context.observations, context.folds, predictions, dataset.features, halves=in_halves
    )
    yield (
        f"{fault} Today's rules read the class, which gives "
        f"{p_statement(today.comparison.p, hypothesis.test.alpha)} and the verdict "
        f"{words(today.verdict)}."
    )
