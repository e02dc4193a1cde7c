"""Each run's folder holds a report, which is rendered again when the record grows."""

from dataclasses import replace
from pathlib import Path

from planner.core.digests import file_digest
from planner.record import contents
from planner.record.exports import Exports
from planner.record.store import Record
from planner.report import render
from planner.report.formats.html import checksum_matches, with_checksum
from planner.study.exports import exports_of, is_stored_report
from planner.study.state import state_of
from planner.study.stored_runs import present_run
from planner.study.workspace import Workspace
from planner.trust.results import RunResult


def report_exports(record: Record, path: Path, *, overwrite: bool = False) -> Exports:
    """A report in the record is the study's own on any machine, if its checksum matches."""
    exports = exports_of(record, overwrite=overwrite)
    if not is_stored_report(record.layout, path):
        return exports
    if not path.is_file():
        return replace(exports, owner="")
    if checksum_matches(path.read_bytes()):
        return replace(exports, owner="", listed=frozenset([file_digest(path)]))
    return exports


def store_report(record: Record, path: Path, stored: RunResult, *, overwrite: bool = False) -> Path:
    """Returns where it was written, which is beside `path` where that holds somebody's edits."""
    again = record.layout.command("report", f"--run {stored.number} --overwrite")
    page = with_checksum(render.render_html(stored).encode())
    exports = report_exports(record, path, overwrite=overwrite)
    return exports.write_beside(path, page, f"To replace it: {again}")


def refresh_report(space: Workspace, record: Record) -> Path | None:
    """Renders the newest report again, after an event that it should tell of."""
    if not state_of(record).stored_runs:
        return None
    stored = present_run(space, record)
    path = space.layout.path(contents.run_file(stored.number, "report.html"))
    return store_report(record, path, stored)
