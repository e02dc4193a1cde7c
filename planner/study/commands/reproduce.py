"""`reproduce` refits from the lock and the archived code, with no cache, and compares."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from planner.core.calls import AnswerStore
from planner.core.descriptions import MAIN
from planner.core.errors import InputError
from planner.core.items import Outputs, as_json
from planner.core.predictions import EachSeed, FoldPrediction, Predictions
from planner.core.verdict import Verdict
from planner.data.dataset import Dataset
from planner.learners.learner import Learner
from planner.measures.own import OwnScores
from planner.record import contents, tables
from planner.record.events import RunStarted
from planner.record.lock import Lock
from planner.record.machine import installed_versions
from planner.record.outputs import decode_outputs
from planner.record.seen import SeenRows
from planner.record.store import Record
from planner.report.formats.html import checksum_matches
from planner.report.results.public_run import (
    ReproduceResult,
    public_fields,
)
from planner.study.arguments import Consent, agrees
from planner.study.differences import PresentData
from planner.study.exports import exports_of
from planner.study.looks.row_matching import RowMatcher
from planner.study.older.verdicts import changed_verdicts
from planner.study.record_checks import checked_record
from planner.study.running.evaluate import FitSettings, evaluate
from planner.study.running.evaluation import Evaluation, locked_evaluations
from planner.study.running.judging import Fitted
from planner.study.running.locked_env import LockedEnvironment
from planner.study.running.stored_answers import stored_answers
from planner.study.stored_reports import store_report
from planner.study.stored_runs import chosen_run, gather
from planner.study.workspace import Workspace, dataset_of
from planner.trust.results import EvaluationResult, RunResult
from planner.trust.state import FinishedRun


class Refitted(NamedTuple):
    judged: dict[str, tuple[Predictions, Verdict]]
    versions: dict[str, str]
    halves: list[dict[str, Any]]
    """These are the folds within halves that differ."""
    outputs: list[dict[str, Any]]
    """These count the outputs that differ, for each system that was called again."""


def reproduce(
    space: Workspace,
    settings: FitSettings,
    *,
    run_code: Consent,
    run: int | None,
    data: Path | None,
    tolerance: float,
    locked_env: bool = False,
    install: Consent = False,
    overwrite: bool = False,
    call_again: bool = False,
) -> ReproduceResult:
    if locked_env and settings.cluster:
        raise InputError("A cluster's workers have their own libraries.\nLeave out --cluster.")
    if not 0 <= tolerance < 1:
        raise InputError(f"--tolerance is {tolerance}.\nGive a share from 0 to 1, such as 0.001.")
    record = checked_record(space)
    chosen = chosen_run(record, run)
    if run is None and chosen.lock.version != record.lock.version:
        raise InputError(
            f"Lock v{record.lock.version} has no finished run, so there is nothing to reproduce.\n"
            f"Run it, or name an earlier run with --run {chosen.number}."
        )
    lock = chosen.lock
    if call_again and not lock.experiment.makes_calls:
        raise InputError("This study calls no system and no judge.\nLeave out --call-again.")
    present = space.locked_data(record, lock, data)
    # Data that differs here may be the locked data there: a release can change a generator.
    datasets = {key: dataset_of(d) for key, d in present.items() if d.absent or not locked_env}
    code = []
    for path, stated in lock.content.code.items():
        archived = record.layout.path(contents.code_name(path, stated))
        code.append(f"{path} (archived as {record.layout.relative(archived)})")
    runs_code = lock.experiment.runs_code if call_again else lock.experiment.reproduces_by_code
    if runs_code and not agrees(run_code, code):
        raise InputError(
            f"Nothing was refitted, since that runs the student's own code: {', '.join(code)}.\n"
            "Once you have read it, allow that with --run-code."
        )
    # This is a look, which is news to the journal of another machine.
    space.note(record, partial(_rows_seen, record, chosen, present))
    refused: tuple[str, ...] = ()
    if locked_env:
        environment = _agreed_environment(lock, chosen.started, install)
        refused, paths = environment.refused, [p and str(p.absolute()) for p in (space.given, data)]
        with environment.made():
            request = {
                "paths": paths,
                "run": chosen.number,
                "jobs": settings.jobs,
                "call_again": call_again,
            }
            progress = settings.progress
            if lock.experiment.has_only_items:
                progress = getattr(progress, "calling", progress)
            refitted = environment.call(_refit_there, request, progress)
    else:
        refitted = _refit(record, chosen, datasets, settings, call_again)
    judged, versions, halves, outputs = refitted
    verdicts = lock.experiment.conclude({key: verdict for key, (_, verdict) in judged.items()})
    original = gather(record, chosen.number, ())
    refit = original.refitted(verdicts, {key: made for key, (made, _) in judged.items()})
    pins = contents.run_file(chosen.number, "requirements.txt")
    folder = space.output_folder() if space.is_bundle else record.layout.path(pins).parent
    report, requirements = folder / "report.html", folder / "requirements.txt"
    if space.is_bundle:
        exports, advice = exports_of(record, overwrite=overwrite), "--overwrite replaces it."
        requirements = exports.write_beside(requirements, record.read(pins), advice)
    if space.is_bundle or overwrite or not _is_current(report, original):
        report = store_report(record, report, original, overwrite=overwrite)
    result = _compared(original, refit, halves, versions, tolerance, report, requirements)
    changed = changed_verdicts(record, lock, chosen.number, datasets, run_code=True)
    result = replace(
        result,
        todays_rules=tuple(changed),
        called_again=call_again,
        differing_outputs=tuple(outputs),
    )
    if result.outcome == "identical" and any(each["differing"] for each in outputs):
        result = replace(result, outcome="same_verdict")
    if not locked_env:
        return result
    lacking = [
        f"{name} {was}: the refit had {now or 'none'}"
        for name, (was, now) in result.differing_versions.items()
        if name not in refused and name != "evalplan"
    ]
    lacking += [f"{name!r}: no plain name and version, so it was not installed" for name in refused]
    return replace(result, locked_env=True, not_matched=tuple(lacking))


def _is_current(report: Path, run: RunResult) -> bool:
    page = report.read_bytes() if report.is_file() else b""
    return run.head.encode() in page and checksum_matches(page)


def _rows_seen(
    record: Record, run: FinishedRun, present: Mapping[str, PresentData], name: str
) -> SeenRows | None:
    """A bundle that lacks some cells also lacks the hashes of its rows, so they are made anew."""
    for key, stored in run.started.seen.items():
        if stored == name and (dataset := present[key].dataset):
            folds = contents.read_folds(record, run.lock, key)
            return RowMatcher(dataset).describe(folds.tested_rows)
    return None


def _agreed_environment(lock: Lock, started: RunStarted, install: Consent) -> LockedEnvironment:
    # An extra that reads a format bears its name.
    formats = {
        each.data.reading.get("format", "") for each in lock.evaluations.values() if each.data
    }
    environment = LockedEnvironment(started.environment.versions, formats)
    packages = environment.contents()
    if not agrees(install, packages):
        raise InputError(
            f"Nothing was installed or refitted. --locked-env needs: {', '.join(packages)}.\n"
            "If you trust those, allow their installation with --install."
        )
    return environment


def _refit(
    record: Record,
    run: FinishedRun,
    datasets: Mapping[str, Dataset],
    settings: FitSettings,
    call_again: bool,
) -> Refitted:
    every = locked_evaluations(record, run.lock, datasets, run.started.seq)
    stored, answers = {}, None
    for index, each in enumerate(every):
        if each.dataset.items:
            name = contents.outputs_name(run.number, each.key)
            stored[each.key] = contents.read_outputs(record, name)
            anew = {learner.key for learner in _called(each)} if call_again else set()
            kept = {model: own for model, own in stored[each.key].items() if model not in anew}
            every[index] = replace(each, outputs=kept)
    if not call_again:
        answers = AnswerStore(stored_answers(record, before=run.number + 1))
    evaluated = evaluate(every, settings, answers=answers, may_call=call_again)
    judged = evaluated.judge(run.number)
    halves: list[dict[str, Any]] = []
    outputs: list[dict[str, Any]] = []
    for each in every:
        if call_again and each.key in stored:
            outputs += _differing_outputs(each, stored[each.key], evaluated.fits[each.key])
        if each.folds.halves:
            halves += _differing_halves(record, run.number, each, evaluated.fits[each.key])
    return Refitted(judged, installed_versions(run.started.environment.versions), halves, outputs)


def _called(evaluation: Evaluation) -> list[Learner]:
    return [learner for learner in evaluation.hypothesis.learners if learner.model.call]


def _differing_outputs(
    evaluation: Evaluation, stored: Mapping[str, Outputs], fitted: Fitted
) -> Iterator[dict[str, Any]]:
    again = decode_outputs(fitted.outputs)
    for learner in _called(evaluation):
        differs = [
            as_json(was) != as_json(now)
            for row, samples in stored[learner.key].items()
            for was, now in zip(samples, again[learner.key][row], strict=True)
        ]
        where = {"evaluation": evaluation.key, "model": learner.key}
        yield where | {"differing": sum(differs), "outputs": len(differs)}


def _differing_halves(
    record: Record, run: int, evaluation: Evaluation, fitted: Fitted
) -> Iterator[dict[str, Any]]:
    """The folds within halves give no score, but the interval rests on them."""
    key, observations = evaluation.key, evaluation.observations
    original = tables.decode_predictions(contents.read_half_table(record, run, key), observations)
    refit = tables.decode_predictions(fitted.half_table, observations)
    own = OwnScores(contents.read_own_scores(record, run, key) | fitted.own_scores)
    measure = evaluation.hypothesis.scoring(observations, evaluation.folds).with_options(own=own)

    def score(made: EachSeed | None) -> float | None:
        if made is None:
            return None  # The model failed in one of the two runs.
        return measure.score_over_seeds(observations.truth[made[0].rows], made)

    for model in dict.fromkeys([*original, *refit]):
        pairs = zip_longest(_by_fold(original, model), _by_fold(refit, model))
        for number, (was, now) in enumerate(pairs, len(evaluation.folds.outer) + 1):
            if not _same(was, now):
                scores = {"original": score(was), "refit": score(now)}
                where = {} if key == MAIN else {"evaluation": key}
                yield {"model": model, "fold": number} | scores | where


def _refit_there(
    paths: Sequence[str],
    run: int,
    jobs: int | None,
    call_again: bool,
    progress: Callable[[int, int], None],
) -> Refitted:
    """Runs in the locked environment. `paths` are the study's, and the data's if one is given."""
    space, data = Workspace(Path(paths[0])), Path(paths[1]) if paths[1] else None
    record = space.record()
    chosen = chosen_run(record, run)
    present = space.locked_data(record, chosen.lock, data)
    datasets = {key: dataset_of(each) for key, each in present.items()}
    return _refit(
        record, chosen, datasets, FitSettings(jobs, None, progress, cache=False), call_again
    )


def _compared(
    original: RunResult,
    refit: RunResult,
    halves: Sequence[dict[str, Any]],
    now: Mapping[str, str],
    tolerance: float,
    report: Path,
    requirements: Path,
) -> ReproduceResult:
    folds: tuple[dict[str, Any], ...] = tuple(
        fold if key == MAIN else fold | {"evaluation": key}
        for key, evaluation in original.evaluations.items()
        for fold in _differing_folds(evaluation, refit.evaluations[key])
    )
    folds += tuple(halves)
    then = original.environment.versions
    versions = {name: (was, now.get(name)) for name, was in then.items() if now.get(name) != was}
    # A data set's own verdict only describes it.
    changed = {}
    for name, result in original.hypotheses.items():
        before, after = result.verdict.verdict, refit.hypotheses[name].verdict.verdict
        if before != after:
            changed[name] = before, after
    same = not changed
    outcome: Any = "different"
    if same and not folds:
        outcome = "identical"
    elif same and all(_close(f["original"], f["refit"], tolerance) for f in folds):
        outcome = "same_verdict"
    return ReproduceResult(
        outcome=outcome,
        original_verdict=original.first.verdict.verdict,
        tolerance=tolerance,
        differing_folds=folds,
        differing_versions=versions,
        requirements=requirements,
        likely_causes=tuple(dict.fromkeys(_likely_causes(original.written_lock, folds))),
        _changed_verdicts=changed,
        **public_fields(refit, report),
    )


def _likely_causes(lock: Lock, folds: Sequence[dict[str, Any]]) -> Iterator[str]:
    for key, name in dict.fromkeys((f.get("evaluation", MAIN), f["model"]) for f in folds):
        model = lock.evaluations[key].models[name]
        for step in model.steps:
            if step.estimator.endswith("Vectorizer") and step.parameters.get("max_features"):
                yield (
                    f"A likely cause is {step.step}.max_features in {model.name}. Among terms that "
                    "are equally frequent, the processor decides which are kept, whatever the "
                    "versions."
                )


def _differing_folds(
    original: EvaluationResult, fitted: EvaluationResult
) -> Iterator[dict[str, Any]]:
    for model, scores in original.verdict.models.items():
        made = _by_fold(original.predictions, model), _by_fold(fitted.predictions, model)
        for index, (was, now) in enumerate(zip_longest(*made)):
            if not _same(was, now):
                refit = fitted.verdict.models[model].folds[index]
                yield {
                    "model": model,
                    "fold": index + 1,
                    "original": scores.folds[index],
                    "refit": refit,
                }


def _by_fold(predictions: Predictions, model: str) -> tuple[EachSeed, ...]:
    return predictions[model].by_fold if model in predictions else ()


def _same(was: EachSeed | None, now: EachSeed | None) -> bool:
    if was is None or now is None:
        return False  # the model failed in one of the two runs
    return all(map(FoldPrediction.equals, was, now))


def _close(was: float | None, now: float | None, tolerance: float) -> bool:
    if was is None or now is None:
        return was is now
    return abs(was - now) <= tolerance * max(1.0, abs(was))
