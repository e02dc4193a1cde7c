"""These functions choose the format of a file that the user asks for, and guard its place."""

import os
from pathlib import Path

from planner.core.digests import digest
from planner.record.exports import Exports
from planner.record.layout import StudyLayout
from planner.record.store import Record


def chosen_format(format: str | None, out: Path | None) -> str:
    from planner.report import render

    ending = out.suffix.removeprefix(".") if out and not out.is_dir() else ""
    return render.known_format((format or ending or "html").lower())


def is_stored_report(layout: StudyLayout, out: Path) -> bool:
    return out.name == "report.html" and out.resolve().parent.parent == layout.record


def exports_of(record: Record, *, overwrite: bool = False) -> Exports:
    """A study is known by its first event, which stays the same in its copies and bundles."""
    layout = record.layout
    protected = {layout.plan, Path(layout.shown), *map(layout.path, record.files)}
    for lock in record.locks:
        protected.update(layout.folder / path for path in lock.content.code)
        for evaluation in lock.experiment.evaluations.values():
            protected.update(layout.folder / path for path in evaluation.task.data.paths.values())
    # Before its first event, only its place tells a study from others.
    owner = record.events[0].hash if record.events else digest(os.fsencode(layout.plan))
    return Exports(owner, overwrite, frozenset(protected))
