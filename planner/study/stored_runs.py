"""A finished run is gathered from the record into a tree of results."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from planner.core.deviations import Deviation, major
from planner.core.errors import InputError
from planner.core.machine_paths import without_folders
from planner.core.predictions import Observations, Predictions
from planner.core.verdict import VerdictWord
from planner.record import contents
from planner.record.contents import StoredResult
from planner.record.events import (
    ErrorsReviewed,
    Explained,
    PredictionsFixed,
    RunStarted,
    RunStopped,
)
from planner.record.notes import RelatedPlan
from planner.record.runs import Attempt
from planner.record.store import Record
from planner.report.item_errors import ItemColumns
from planner.report.results.next_step import next_step
from planner.study.looks.row_history import related_now, row_history_of
from planner.study.record_checks import judged_again
from planner.study.sharing.privacy import recordable, redacted_logs
from planner.study.state import state_of
from planner.study.thumbnails import raw_files
from planner.study.workspace import Workspace, dataset_of
from planner.trust.related import listed_for, plans_on_target, recalled
from planner.trust.results import EvaluationResult, HypothesisResult, RunResult, Tables
from planner.trust.state import FinishedRun
from planner.trust.status import data_sections


def chosen_run(record: Record, run: int | None) -> FinishedRun:
    """Find the run with this number, or else the newest that has results."""
    _ = record.lock  # A study without a lock has an error of its own.
    stored = state_of(record).stored_runs
    if not stored:
        step = next_step(state_of(record))
        raise InputError(f"No run has finished, so there are no results.\n{step}")
    for each in reversed(stored):
        if run in (None, each.number):
            return each
    numbers = ", ".join(str(each.number) for each in stored)
    raise InputError(f"Run {run} has no results.\nChoose a run that finished: {numbers}.")


def gather(
    record: Record,
    number: int | None,
    open_differences: Sequence[Deviation] = (),
    in_memory: Mapping[str, tuple[Observations, Predictions]] | None = None,
    related: Sequence[RelatedPlan] | None = None,
) -> RunResult:
    """Gather a run. Tables that are not `in_memory` are read when they are first needed."""
    chosen = chosen_run(record, number)
    state = state_of(record)
    lock, history = chosen.lock, state.history
    of_runs = {run.number: contents.read_results(record, run.number) for run in state.stored_runs}
    stored = of_runs[chosen.number]
    if related is None:
        related = recalled(history)
    run = RunResult(
        state=state,
        lock=lock,
        number=chosen.number,
        environment=chosen.started.environment,
        seconds=max(result.seconds for result in stored.values()),
        open_differences=tuple(open_differences),
        attempts=tuple(
            _attempt(record, each, of_runs.get(each.run)) for each in record.all(RunStarted)
        ),
    )
    for name in lock.experiment.hypotheses:
        others = listed_for(related, name)
        plans = plans_on_target(others, history)
        admitted = (data.prior_exposure for data in data_sections(history, name))
        run.hypotheses[name] = HypothesisResult(
            run=run,
            key=name,
            verdict=stored[name].verdict,
            status=state.hypotheses[name].status,
            status_reasons=state.hypotheses[name].status_reasons,
            evaluations={
                key: _evaluation(record, run, key, stored[key], (in_memory or {}).get(key))
                for key in lock.experiment.evaluations_of(name)
            },
            related=others,
            plans_on_target=plans,
            verdict_among_plans=_among(plans, record, chosen, name) if plans > 1 else None,
            admitted=tuple(dict.fromkeys(filter(None, admitted))),
        )
    return run


def _evaluation(
    record: Record,
    run: RunResult,
    key: str,
    stored: StoredResult,
    in_memory: tuple[Observations, Predictions] | None,
) -> EvaluationResult:
    reviews = {(e.run, e.evaluation): e.tally for e in record.all(ErrorsReviewed)}
    explained = {(e.run, e.evaluation): e.insights for e in record.all(Explained)}
    return EvaluationResult(
        run=run,
        key=key,
        verdict=stored.verdict,
        # An earlier release stored failures with their paths.
        logs=redacted_logs(stored.logs, without_folders),
        tables=partial(_read_tables, record, run, key, in_memory),
        error_tally=reviews.get((run.number, key)),
        insights=explained.get((run.number, key)),
    )


def _read_tables(
    record: Record, run: RunResult, key: str, in_memory: tuple[Observations, Predictions] | None
) -> Tables:
    if in_memory:
        observations, predictions = in_memory
    else:
        observations = contents.read_observations(record, run.written_lock, key)
        predictions = contents.read_predictions(record, run.number, key, observations)
    return Tables(observations, contents.read_folds(record, run.written_lock, key), predictions)


def _among(plans: int, record: Record, run: FinishedRun, name: str) -> VerdictWord:
    """Judge a hypothesis again, with alpha shared among so many plans."""
    lock = run.lock
    test = lock.plan.test.model_copy(update={"alpha": lock.plan.test.alpha / plans})
    plan = lock.plan.model_copy(update={"test": test})
    stricter = replace(lock, content=lock.content.model_copy(update={"plan": plan}))
    experiment = stricter.experiment
    keys = (k for each in (*experiment.before(name), name) for k in experiment.evaluations_of(each))
    verdicts = {key: judged_again(record, stricter, run.finished, key) for key in keys}
    return experiment.conclude(verdicts)[name].verdict


def _attempt(
    record: Record, started: RunStarted, stored: Mapping[str, StoredResult] | None
) -> Attempt:
    number, version = started.run, started.version
    if stored is not None:
        verdicts = {key: result.verdict for key, result in stored.items()}
        return Attempt(number, version, "finished", verdicts)
    for run in state_of(record).finished_runs:
        if run.number == number:
            given = {name: run.finished.verdict_of(name) for name in run.lock.experiment.hypotheses}
            lost = {name: word for name, word in given.items() if word}
            return Attempt(number, version, "finished", {}, "Its files were declared lost.", lost)
    if any(fixed.run == number for fixed in record.all(PredictionsFixed)):
        return Attempt(number, version, "unscored")
    for stop in record.all(RunStopped):
        if stop.run == number:
            return Attempt(number, version, stop.outcome, message=without_folders(stop.message))
    return Attempt(number, version, "interrupted")


def present_run(space: Workspace, record: Record, run: int | None = None) -> RunResult:
    """Gather a run with what differs from the lock today and is not in the record already."""
    chosen_run(record, run)
    recorded = {str(deviation) for deviation in state_of(record).deviations}
    diff = space.diff(record.lock)
    differences = diff.differences
    unrecorded = [d for d in differences if d.severity == "major" or str(d) not in recorded]
    # Rows that differ from the lock's are not those that its folds number.
    datasets = {k: None if major(d.differences) else d.dataset for k, d in diff.data.items()}
    row_history = row_history_of(record, None if space.is_bundle else space.journal, datasets)
    return gather(
        record, run, [*map(recordable, unrecorded)], related=related_now(record, row_history)
    )


def raw_columns(space: Workspace, record: Record, result: EvaluationResult) -> dict[str, Any]:
    dataset = dataset_of(space.locked_data(record, result.run.written_lock)[result.key])
    if dataset.items:
        name = contents.outputs_name(result.run.number, result.key)
        return ItemColumns(dataset.items, contents.read_outputs(record, name))
    columns = {name: dataset.table[name].to_numpy() for name in dataset.features}
    return columns | {name: raw_files(files) for name, files in dataset.files.items()}
