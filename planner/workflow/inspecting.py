"""`status`, `log` and `declare`."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from planner.audit.approval import approval_of
from planner.audit.differences import major
from planner.audit.history import history_of
from planner.audit.status import standing_of
from planner.core.deviations import Deviation
from planner.core.digests import short
from planner.core.errors import InputError, PlannerError
from planner.core.findings import suggest
from planner.plan.schema import Plan
from planner.record.bundle import is_bundle
from planner.record.events import Declared
from planner.record.layout import LEDGER, LOCK_FILE, Layout
from planner.record.store import Record
from planner.workflow.explanation import Explanation, required_text
from planner.workflow.guidance import finished_runs, next_step, stage_of, verdict_so_far
from planner.workflow.reporting import refresh_report
from planner.workflow.results import LogResult, OverviewResult, StatusResult
from planner.workflow.workspace import Workspace, listed, paragraphs

_FIELD_ROOTS = (*Plan.model_fields, "code", "environment", "approval")


def _words(key: str | None) -> str:
    return (key or "none").replace("_", " ")


def status(space: Workspace) -> StatusResult:
    record = space.record()
    if not record.locks:
        space.draft()
        return _draft_result(space.layout)
    survey = space.survey(record.lock)
    differences = survey.differences
    lines = [f"Differs from the lock now:\n{listed(differences)}"] if differences else []
    if survey.data.absent:
        lines.append(f"The data could not be compared with the lock. {survey.data.absent}")
    if not space.layout.plan.exists():
        lines.append("There is no draft to compare with the lock.")
    step = ""
    if major(differences) and not record.lock.content.pending:
        step = f"Undo the change, or record it: {space.layout.command('amend', '--reason TEXT')}"
    said = paragraphs(*lines) or "Draft, data, code and libraries match the lock."
    return recorded_result(record, closing=said, differences=differences, step=step)


def _draft_result(layout: Layout) -> StatusResult:
    return StatusResult(
        text=f"{layout.name}: a draft, not locked yet.",
        next_step=f"Check it: {layout.command('check')}",
        study=layout.name,
        stage="draft",
        path=layout.plan,
    )


def recorded_result(
    record: Record,
    opening: str = "",
    *,
    closing: str = "",
    differences: Sequence[Deviation] = (),
    step: str = "",
) -> StatusResult:
    lock, standing, runs = record.lock, standing_of(record), finished_runs(record)
    approval, stage = approval_of(record, lock.version), stage_of(record)
    facts = {
        "Study": record.layout.name,
        "Stage": _words(stage),
        "Lock": f"v{lock.version}, fingerprint {short(lock.id)}",
        "Approval": approval.description,
        "Verdict": verdict_so_far(record),
        "Status": " ".join([f"{standing.status}.", *standing.reasons]),
    }
    deviations = f"Deviations:\n{listed(standing.deviations)}"
    return StatusResult(
        text=paragraphs(
            opening,
            "\n".join(f"{name:<9} {fact}" for name, fact in facts.items()),
            deviations if standing.deviations else "No deviations recorded.",
            closing,
        ),
        next_step=step or next_step(record),
        study=record.layout.name,
        stage=stage,
        lock=lock.id,
        version=lock.version,
        approval=approval.state,
        status=standing.status,
        verdict=runs[-1][1].verdict if runs else None,
        deviations=standing.deviations,
        differences=tuple(differences),
        head=record.head,
        path=record.layout.plan,
    )


def log(space: Workspace) -> LogResult:
    record = space.record()
    if not record.events:
        space.draft()
    history = history_of(record)
    lines = [f"{n:>3}  {entry.time}  {entry.summary}" for n, entry in enumerate(history, 1)]
    text = "\n".join([*lines, f"Head: {record.head}"]) if history else "Nothing is recorded yet."
    step = next_step(record) if record.locks else f"Lock it: {space.layout.command('lock')}"
    return LogResult(text=text, next_step=step, events=history, head=record.head)


def declare(
    space: Workspace, actual: str, why: Explanation, field: str, planned: str | None, minor: bool
) -> StatusResult:
    if (root := field.partition(".")[0]) not in _FIELD_ROOTS:
        raise InputError(f'"{field}" is no part of a study.\n{suggest(root, _FIELD_ROOTS)}')
    with space.writing() as record:
        event = Declared(
            version=record.lock.version,
            lock=record.lock.id,
            field=required_text(field, "The field"),
            planned=planned and required_text(planned, "What was planned"),
            actual=required_text(actual, "What happened"),
            severity="minor" if minor else "major",
            **vars(why),
        )
        record.append(event)
        refresh_report(space, record)
        return recorded_result(record, "Recorded the deviation.")


def overview(folder: Path) -> OverviewResult:
    """Reads records only, so that it stays quick however large the students' data is."""
    if not folder.is_dir():
        raise InputError(f"There is no folder at {folder}.")
    plans = sorted(set(_plans_under(folder)))
    studies = tuple(map(_brief_status, plans))
    rows: list[tuple[Any, ...]] = [
        ("Study", "Stage", "Approval", "Verdict", "Status", "Deviations")
    ]
    for plan, study in zip(plans, studies, strict=True):
        count = f"{len(study.deviations)} ({len(major(study.deviations))} major)"
        facts = (study.stage, study.approval, study.verdict or "-", study.status or "-")
        shown = plan.relative_to(folder).as_posix()
        rows.append((shown, *map(_words, facts), count if study.deviations else "0"))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    table = "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    damaged = [study.text for study in studies if study.stage == "damaged"]
    return OverviewResult(
        text=paragraphs(table, *damaged) if studies else f"There is no study under {folder}.",
        next_step="Look at one: planner status PLAN",
        studies=studies,
    )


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
            if path.suffix == ".zip" and is_bundle(path):
                yield path
            elif LOCK_FILE.fullmatch(path.name):
                yield Path(Layout.of(path).shown)
            elif path.suffix in (".yaml", ".yml") and _looks_like_a_plan(path):
                yield path


def _looks_like_a_plan(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(100_000)
    return b"question" in start and b"baselines" in start


def _brief_status(plan: Path) -> StatusResult:
    try:
        space = Workspace(plan)
        record = space.record()
        found = recorded_result(record) if record.locks else _draft_result(space.layout)
    except (PlannerError, OSError) as problem:
        found = StatusResult(text=f"{plan}: {problem}", study=plan.stem, stage="damaged")
    return replace(found, path=plan.absolute())
