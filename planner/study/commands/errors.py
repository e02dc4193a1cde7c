"""`errors` exports a sample of the candidate's errors, and reads it back."""

from pathlib import Path

from planner.core.errors import InputError
from planner.record import contents
from planner.record.events import ErrorsReviewed
from planner.record.git_rules import ignore, keep_out_of_git
from planner.report.error_sheet import export_errors, read_errors
from planner.report.results.types import ReviewResult
from planner.study.arguments import Chosen
from planner.study.state import state_of
from planner.study.stored_reports import refresh_report
from planner.study.stored_runs import chosen_run, gather, raw_columns
from planner.study.workspace import Workspace


def errors(space: Workspace, file: Path | None, chosen: Chosen) -> ReviewResult:
    with space.writing() as record:
        run = chosen_run(record, None)
        key = chosen.key_in(run.lock.experiment)
        stored = gather(record, run.number).evaluations[key]
        name = contents.for_evaluation("errors", key)
        if refused := stored.hypothesis.task.kind.refusals.get("error_review"):
            raise InputError(f"{refused[0]}, so there are no errors to review.")
        path = file or space.layout.path(contents.run_file(run.number, f"{name}.xlsx"))
        named, report = file is not None, None
        if not path.exists():
            columns = raw_columns(space, record, stored)
            keep_out_of_git(path)
            sampled = export_errors(stored, columns, path)
            if sampled:
                return ReviewResult(
                    path=path,
                    sampled=sampled,
                    _state=state_of(record),
                    _evaluation=key,
                    _named=named,
                    _exported=True,
                )
        tally = read_errors(stored, path)
        ignore(path)  # it may be a copy, or an earlier release may have written it
        if tally != stored.error_tally and (any(tally.counts.values()) or not tally.sampled):
            record.append(ErrorsReviewed(run=run.number, evaluation=key, tally=tally))
            report = refresh_report(space, record)
        return ReviewResult(
            path=path,
            sampled=tally.sampled,
            counts=tally.counts,
            _state=state_of(record),
            _evaluation=key,
            _named=named,
            _report=report,
        )
