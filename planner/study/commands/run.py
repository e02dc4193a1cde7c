"""`run` executes the lock. Every attempt enters the ledger before its first fit."""

import time
from collections.abc import Callable
from contextlib import nullcontext, suppress
from functools import partial

from planner.core.descriptions import MAIN
from planner.core.deviations import major
from planner.core.errors import FitError, InputError, PlannerError
from planner.data.redaction import Redactor
from planner.record import contents
from planner.record.events import PredictionsFixed, RunFinished, RunStarted, RunStopped
from planner.record.layout import LOCK_FILE
from planner.record.machine import describe_machine, requirements
from planner.record.seen import add_seen
from planner.record.store import WritableRecord
from planner.report.formats.html import load_renderer
from planner.report.results.public_run import (
    PublicRunResult,
)
from planner.report.results.sealing import AwaitingLabels
from planner.study.arguments import Explanation
from planner.study.looks.row_history import RowHistory, recall
from planner.study.record_checks import check_locks
from planner.study.running.clearance import cleared_to_score
from planner.study.running.evaluate import FitSettings, evaluate
from planner.study.running.evaluation import Evaluation, locked_evaluations, with_supplied_outputs
from planner.study.running.finishing import Scored, finish, finish_sealed, reported
from planner.study.running.sealed_runs import fix_predictions, release_again
from planner.study.running.stored_answers import open_log, recover_answers
from planner.study.state import state_of
from planner.study.workspace import LockDiff, Workspace
from planner.trust.notes import plan_digest
from planner.trust.sealing import awaiting_labels


def run(
    space: Workspace, deviate: Explanation | None, settings: FitSettings
) -> PublicRunResult | AwaitingLabels:
    with space.writing() as record:
        check_locks(record)
        named = LOCK_FILE.fullmatch(space.given.name)
        if named and int(named["version"]) != record.lock.version:
            raise InputError(f"Only the newest lock runs, and that is v{record.lock.version}.")
        if settings.started:
            load_renderer()  # while the workers are still loading their libraries
        diff = space.diff(record.lock, strict=True)
        if deviate and major(diff.differences) and not record.lock.content.pending:
            # Its checks load scikit-learn, which is otherwise left to the workers.
            from planner.study.locking.amending import write_amendment

            write_amendment(space, record, diff, deviate)
            diff = space.diff(record.lock, strict=True)
        datasets = cleared_to_score(record, diff, unapproved=deviate is not None)
        recover_answers(record, deviate)
        evaluations = locked_evaluations(record, record.lock, datasets)
        evaluations = list(map(with_supplied_outputs, evaluations))
        tested = {each.key: (each.dataset, each.folds.tested_rows) for each in evaluations}
        recall(record, row_history := RowHistory(record, space.journal, tested))
        number, reason = len(record.all(RunStarted)) + 1, deviate.reason if deviate else ""
        start = partial(_start, record, number, evaluations, row_history, diff, reason)
        scored = _attempt(record, number, start, evaluations, settings)
        if fixed := awaiting_labels(record.history):
            if not release_again(record, fixed):
                return _awaiting(record, fixed)
            scored = finish_sealed(record, fixed)
        return reported(record, number, scored)


def _awaiting(record: WritableRecord, fixed: PredictionsFixed) -> AwaitingLabels:
    state = state_of(record)
    return AwaitingLabels(
        lock=fixed.lock,
        run=fixed.run,
        predictions=fixed.predictions,
        status=state.hypotheses[MAIN].status,
        approval=state.approval.state,
        deviations=state.deviations,
        head=record.events[-1].hash,
        _state=state,
    )


def _start(
    record: WritableRecord,
    number: int,
    evaluations: list[Evaluation],
    row_history: RowHistory,
    diff: LockDiff,
    reason: str,
) -> None:
    lock = record.lock
    environment = describe_machine(lock.content.environment, record.layout.folder)
    files = {contents.run_file(number, "requirements.txt"): requirements(environment)}
    seen = {each.key: add_seen(files, row_history.described(each.key)) for each in evaluations}
    event = RunStarted(
        version=lock.version,
        lock=lock.id,
        run=number,
        environment=environment,
        seen=seen,
        differences=diff.differences,
        exposure=row_history.exposure(plan_digest(lock.content), registered=True),
        reason=reason,
        sealed=lock.seal is not None,
    )
    record.append(event, files)


def _attempt(
    record: WritableRecord,
    number: int,
    start: Callable[[], None],
    evaluations: list[Evaluation],
    settings: FitSettings,
) -> Scored:
    """Under a seal the predictions are stored, and nothing is scored."""
    cache, began = settings.cache_in(record.layout), time.perf_counter()
    evaluated = log = None
    redactor = Redactor(each.dataset for each in evaluations)
    try:
        with (
            open_log(record, number) if record.lock.experiment.makes_calls else nullcontext() as log
        ):
            start()  # in here, or a Ctrl-C just after it would leave the run open, as a kill does
            evaluated = evaluate(evaluations, settings, cache, redactor, log)
        if record.lock.seal:
            fix_predictions(record, number, evaluated.fits, time.perf_counter() - began)
            return {}
        return finish(record, record.lock, number, evaluated, began)
    except BaseException as problem:
        # The history enters later locks, which hold no path of this machine.
        said = (isinstance(problem, OSError) and problem.strerror) or str(problem)
        if isinstance(problem, FitError):
            said = problem.args[0]  # As a message, it still knows which part is foreign.
        stop = RunStopped(
            run=number,
            outcome="failed" if isinstance(problem, Exception) else "interrupted",
            stored_predictions=bool(
                evaluated or (cache and cache.holds_predictions) or (log and log.answers)
            ),
            message=redactor.anywhere(said).encode(errors="replace").decode()[:2000],
        )
        # Where even this cannot be written, the run stays open and counts as interrupted.
        with suppress(OSError, PlannerError):
            started = len(record.all(RunStarted)) == number
            ends = (e.run for e in record.events if isinstance(e, RunFinished | PredictionsFixed))
            if started and number not in ends:
                record.append(stop)
        raise
