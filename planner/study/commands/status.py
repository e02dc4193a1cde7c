"""`status` tells where a study stands, or where every study in a folder does."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from planner.core.errors import InputError, PlannerError
from planner.plan.draft import MARK
from planner.record.bundle import is_bundle
from planner.record.layout import LEDGER, LOCK_FILE, StudyLayout
from planner.record.renaming import renaming_advice
from planner.report.results.types import OverviewResult, StatusResult
from planner.study.sharing.received import is_received, later_version, received_status
from planner.study.state import status_result
from planner.study.workspace import Workspace
from planner.trust.state import StudyState


def status(space: Workspace) -> StatusResult:
    if is_received(space.given):
        received = received_status(space.given)
        assert received.lock
        return (
            replace(received, stage="replaced")
            if later_version(space.given, received.lock)
            else received
        )
    record = space.record()
    if not record.locks:
        space.draft()
        return _draft_result(space.layout)
    diff = space.diff(record.lock, with_rows=False)
    return replace(
        status_result(record),
        differences=diff.differences,
        _problem=str(diff.absent or ""),
        _has_draft=space.layout.plan.exists(),
    )


def _draft_result(layout: StudyLayout) -> StatusResult:
    return StatusResult(
        study=layout.name,
        stage="draft",
        path=layout.plan,
        _state=StudyState(layout),
        _renamed=renaming_advice(layout),
        _has_marks=_has_marks(layout.plan),
    )


def _has_marks(plan: Path) -> bool:
    """The draft is not parsed, so that `status` stays quick and answers for a broken one too."""
    lines = plan.read_text("utf-8", errors="replace").splitlines() if plan.is_file() else []
    return any(MARK in line.partition("#")[0] for line in lines)


def overview(folder: Path) -> OverviewResult:
    """Reads records only, so that it stays quick however large the students' data is."""
    if not folder.is_dir():
        raise InputError(f"There is no folder at {folder}.")
    plans = sorted(set(_plans_under(folder)))
    found = list(map(_brief_status, plans))
    replaced = {lock for study in found for lock in study._replaces}
    signed = {study.lock for study in found if study._received and study.approval == "signed"}

    def among_the_others(received: StatusResult) -> StatusResult:
        return replace(
            received,
            stage="replaced" if received.lock in replaced else received.stage,
            approval="signed" if received.lock in signed else received.approval,
        )

    studies = [among_the_others(study) if study._received else study for study in found]
    return OverviewResult(studies=_one_for_each_lock(studies), _folder=folder)


def _one_for_each_lock(studies: list[StatusResult]) -> tuple[StatusResult, ...]:
    """A file that was sent is left out where another, or the study itself, tells all and more."""

    def knowledge(study: StatusResult) -> tuple[int, bool, bool]:
        events = len(study._state.log) if study._state else study._events
        return events, not study._received, not _is_zip(study)

    best = {study.lock: study for study in sorted(studies, key=knowledge)}
    listed = []
    for study in studies:
        other = best[study.lock]
        if study._received:
            adds_nothing = study.verdict in (None, other.verdict)
        else:
            adds_nothing = _is_zip(study) and _is_earlier_copy(study, other)
        if other is study or not adds_nothing:
            listed.append(study)
    return tuple(listed)


def _is_zip(study: StatusResult) -> bool:
    return study.path is not None and study.path.suffix == ".zip"


def _is_earlier_copy(study: StatusResult, other: StatusResult) -> bool:
    """Two records of one lock may have different histories, and then both count."""
    if study._state is None or other._state is None:
        return False
    return study._state.log == other._state.log[: len(study._state.log)]


def _plans_under(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        here = Path(parent)
        if LEDGER in names:
            folders.clear()
            continue
        for path in (here / name for name in names if not name.startswith(".")):
            if not path.is_file():
                continue
            if is_bundle(path) if path.suffix == ".zip" else _was_sent(path):
                yield path
            elif LOCK_FILE.fullmatch(path.name):
                yield Path(StudyLayout.of(path).shown)
            elif path.suffix in (".yaml", ".yml") and _looks_like_a_plan(path):
                yield path


def _was_sent(path: Path) -> bool:
    try:
        return is_received(path)
    except OSError:
        return False  # somebody's other file, which we may not read


def _looks_like_a_plan(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(100_000)
    return b"question" in start and b"baselines" in start


def _brief_status(plan: Path) -> StatusResult:
    try:
        if is_received(plan):
            return received_status(plan.absolute())
        space = Workspace(plan)
        record = space.record()
        result = status_result(record) if record.locks else _draft_result(space.layout)
    except (PlannerError, OSError) as problem:
        result = StatusResult(study=plan.stem, stage="damaged", _problem=f"{plan}: {problem}")
    return replace(result, path=plan.absolute())
