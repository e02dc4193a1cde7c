"""`unseal` turns a run's fixed predictions into a verdict, with the keeper's release."""

from dataclasses import replace
from pathlib import Path

from planner.core.digests import digest, short
from planner.core.errors import InputError, RecordError
from planner.record.events import LabelsReleased, PredictionsFixed, RunFinished
from planner.record.exchanged import ReleaseStatement
from planner.record.statements import SignedStatement, holds_statement, parse_statement, read_answer
from planner.record.store import Record
from planner.report.results.next_step import next_step
from planner.report.results.public_run import (
    PublicRunResult,
)
from planner.study.record_checks import check_locks
from planner.study.running.finishing import finish_sealed, reported
from planner.study.running.sealed_runs import check_sealed_runs, release_event
from planner.study.state import state_of
from planner.study.workspace import Workspace
from planner.trust.sealing import release_fits, release_of


def unseal(space: Workspace, file: Path, *, run_code: bool) -> PublicRunResult:
    with space.writing() as record:
        check_locks(record)
        check_sealed_runs(record)
        if not any(lock.seal for lock in record.locks):
            raise InputError(f"{record.layout.shown} has no data.seal, so nothing is sealed.")
        signed, said = _read_release(file)
        fixed = _run_for(record, said, file)
        judged = record.locks[fixed.version - 1].experiment.evaluations.values()
        if not run_code and (own := next(filter(None, (h.metric.code for h in judged)), None)):
            again = record.layout.command("unseal", "FILE --run-code")
            raise InputError(f"Scoring calls the study's own metric, {own}.\nAllow that: {again}")
        # Where an earlier try was interrupted, the release is there already.
        if not release_of(record.history, fixed.run):
            known = (e.statement for e in record.all(LabelsReleased))
            same = (name for name in known if record.files[name] == digest(signed.text))
            name = next(same, f"approvals/{len(record.events) + 1}.sig")
            record.append(
                release_event(record, fixed, signed, str(file), name), {name: signed.text}
            )
        result = reported(record, fixed.run, finish_sealed(record, fixed))
        return replace(result, _comment=said.comment)


def _read_release(file: Path) -> tuple[SignedStatement, ReleaseStatement]:
    stored = read_answer(file)
    signed = parse_statement(stored, str(file)) if holds_statement(stored) else None
    if signed is None or not isinstance(signed.statement, ReleaseStatement):
        raise InputError(
            f"{file} is not a release of labels, or was cut short.\n"
            "Give the file that the keeper saved on the desk, or with planner release."
        )
    return signed, signed.statement


def _run_for(record: Record, said: ReleaseStatement, file: Path) -> PredictionsFixed:
    if all(lock.id != said.lock for lock in record.locks):
        raise RecordError(
            f"{file} is for another study, whose lock is {short(said.lock)}.\n"
            + next_step(state_of(record))
        )
    fitting = [
        fixed
        for fixed in record.all(PredictionsFixed)
        if release_fits(record.history, said.lock, said.predictions, fixed)
    ]
    if not fitting:
        raise RecordError(
            f"{file} is for the predictions {short(said.predictions)}, which no run of that lock "
            f"has stored here.\n{next_step(state_of(record))}"
        )
    if any(end.run == fitting[-1].run for end in record.all(RunFinished)):
        again = record.layout.command("report", f"--run {fitting[-1].run}")
        raise InputError(
            f"{file} fits run {fitting[-1].run} alone, which has its verdict already.\n"
            f"Read it: {again}"
        )
    return fitting[-1]
