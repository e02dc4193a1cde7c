"""`report` renders a finished run from stored results alone."""

from pathlib import Path

from planner.core.errors import InputError
from planner.core.findings import suggest
from planner.record import contents
from planner.record.git_rules import keep_out_of_git
from planner.report import render
from planner.report.formats.assets import Assets
from planner.report.results.public_run import (
    PublicRunResult,
    public_result,
)
from planner.report.results.types import ExportResult
from planner.study.exports import chosen_format, is_stored_report
from planner.study.state import state_of
from planner.study.stored_reports import report_exports
from planner.study.stored_runs import present_run, raw_columns
from planner.study.workspace import Workspace


def report(
    space: Workspace,
    format: str | None,
    out: Path | None,
    run: int | None,
    *,
    rows: bool,
    part: str,
    overwrite: bool,
    power: bool = False,
) -> ExportResult:
    if part not in render.PARTS:
        raise InputError(f'"{part}" is no part of the report.\n{suggest(part, render.PARTS)}')
    if rows and part != "full":
        raise InputError(f"This part shows no raw rows.\nLeave out --rows, or --part {part}.")
    if power and part != "full":
        raise InputError(f"--power adds to the full report.\nLeave it out, or --part {part}.")
    record, format = space.record(), chosen_format(format, out)
    stored = present_run(space, record, run)
    folder = (
        space.output_folder() if space.is_bundle else space.layout.record / f"run-{stored.number}"
    )
    stem = "report" if part == "full" else part
    # The run's own report is committed with the record, so one with rows has another name.
    added = ("-with-power" if power else "") + ("-with-rows" if rows else "")
    name = f"{stem}{added}.{format}"
    path = out or folder / name
    path = path / name if path.is_dir() else path
    exports = report_exports(record, path, overwrite=overwrite)
    if (added or part != "full") and is_stored_report(space.layout, path):
        raise InputError(f"{path} is the run's full report.\nChoose another --out.")
    if part == "chapter":
        written = render.write_chapter(stored, format, path, exports)
    elif part == "tripod":
        written = render.write_tripod(stored, format, path, exports)
    else:
        columns = {}
        if rows:
            for key, result in stored.hypotheses.items():
                if result.single:
                    columns[key] = raw_columns(space, record, result.single)
        if columns:
            exports.check(path)
            keep_out_of_git(path, path.with_name(Assets.beside(path).folder))
        written = render.write_report(stored, format, path, exports, columns=columns, power=power)
    return ExportResult(path=path, files=tuple(written), _state=state_of(record))


def stored_result(space: Workspace, run: int | None) -> PublicRunResult:
    record = space.record()
    stored = present_run(space, record, run)
    page = space.layout.path(contents.run_file(stored.number, "report.html"))
    return public_result(stored, page)
