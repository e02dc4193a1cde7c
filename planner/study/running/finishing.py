"""`run` and `unseal` both end here: predictions become stored verdicts and a report."""

import json
import time
from collections.abc import Mapping

from planner.core.descriptions import MAIN
from planner.core.predictions import Observations, Predictions
from planner.record import contents
from planner.record.events import PredictionsFixed, RunFinished
from planner.record.lock import Lock
from planner.record.store import Record, WritableRecord
from planner.report.results.public_run import (
    PublicRunResult,
    public_result,
)
from planner.study.running.judging import Evaluated, Fitted
from planner.study.running.sealed_runs import labelled_fits
from planner.study.state import state_of
from planner.study.stored_reports import store_report
from planner.study.stored_runs import gather

Scored = dict[str, tuple[Observations, Predictions]]
"""These are kept by evaluation, so that the report need not read them again."""


def finish(
    record: WritableRecord, lock: Lock, number: int, evaluated: Evaluated, began: float
) -> Scored:
    scored, verdicts, fits = {}, {}, evaluated.fits
    for key, (predictions, verdict) in evaluated.judge(number).items():
        scored[key], verdicts[key] = (evaluated.rows[key][0], predictions), verdict
    seconds = time.perf_counter() - began
    results = {
        key: contents.StoredResult(verdict, fits[key].logs if key in fits else {}, seconds)
        for key, verdict in lock.experiment.conclude(verdicts).items()
    }
    _store(record, lock, number, fits, results)
    return scored


def finish_sealed(record: WritableRecord, fixed: PredictionsFixed) -> Scored:
    """Finish a sealed run, once the record holds the release for these predictions."""
    lock, began = record.locks[fixed.version - 1], time.perf_counter() - fixed.seconds
    rows = {
        key: (contents.read_observations(record, lock, key), contents.read_folds(record, lock, key))
        for key in lock.evaluations
    }
    evaluated = Evaluated(
        lock, contents.read_code(record, lock), rows, labelled_fits(record, fixed)
    )
    return finish(record, lock, fixed.run, evaluated, began)


def reported(record: Record, number: int, scored: Scored) -> PublicRunResult:
    finished = gather(record, number, (), scored)
    page = record.layout.path(contents.run_file(number, "report.html"))
    return public_result(finished, store_report(record, page, finished))


def _store(
    record: WritableRecord,
    lock: Lock,
    number: int,
    fits: Mapping[str, Fitted],
    results: dict[str, contents.StoredResult],
) -> None:
    event = RunFinished(
        run=number,
        verdict=results[MAIN].verdict.verdict,
        scores={
            key: {model: scores.folds for model, scores in result.verdict.models.items()}
            for key, result in results.items()
            if key in fits
        },
        hypotheses={name: results[name].verdict.verdict for name in lock.plan.hypotheses or ()},
        differences={key: fitted.differences for key, fitted in fits.items()},
    )
    files = {contents.predictions_name(number, key): fitted.table for key, fitted in fits.items()}
    for key, fitted in fits.items():
        if fitted.half_table:
            files[contents.half_predictions_name(number, key)] = fitted.half_table
        if fitted.outputs:
            files[contents.outputs_name(number, key)] = fitted.outputs
        if fitted.own_scores:
            files[contents.own_scores_name(number, key)] = json.dumps(fitted.own_scores).encode()
    state = state_of(record.after(event, files))
    summary = {
        "lock": lock.id,
        "run": number,
        "status": state.hypotheses[MAIN].status,
        "approval": state.approval_for(lock).state,
        "deviations": state.deviations,
    }
    files[contents.run_file(number, "result.json")] = contents.encode_results(summary, results)
    record.append(event, files)
