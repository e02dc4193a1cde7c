"""A lock is written into the record, with the earlier looks at its rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from planner.core.descriptions import MAIN
from planner.core.deviations import major
from planner.core.errors import BlockedError
from planner.core.findings import Finding, blocking, unanswered, warning
from planner.core.message import in_edition
from planner.core.rules import Rules
from planner.plan.schema import Plan
from planner.record.events import Locked
from planner.record.layout import lock_name
from planner.record.lock import Exposure, LockContent, Revision
from planner.record.lock_file import make_lock, with_page
from planner.record.seen import add_seen
from planner.record.store import Record, WritableRecord
from planner.report.page import page_lines
from planner.report.results.findings import refusal_text
from planner.report.results.types import LockResult
from planner.study.locking.preparing import ROWS_SEEN, SIMILAR_ROWS, Prepared, answered
from planner.study.looks.row_history import RowHistory, recall
from planner.study.sharing.privacy import keep_copies_out_of_git, recordable
from planner.study.state import state_of
from planner.study.workspace import Workspace
from planner.trust.hypotheses import family_after
from planner.trust.looks import results_exist, with_earlier_exposure
from planner.trust.notes import plan_digest
from planner.trust.post_hoc import with_post_hoc
from planner.trust.put_back import restored_by
from planner.trust.status import exposure_sentence


def row_history_for(space: Workspace, record: Record, prepared: Prepared) -> RowHistory:
    evaluated = {}
    for key in prepared.experiment.evaluations:
        rows = prepared.rows.get(key)
        evaluated[key] = (rows.dataset, rows.folds.tested_rows) if rows else (None, np.arange(0))
    return RowHistory(record, space.journal, evaluated)


def prepared_exposure(
    row_history: RowHistory, record: Record, prepared: Prepared, *, registered: bool = False
) -> tuple[Exposure, ...]:
    content, _ = prepared.resolved(record.rules)
    return row_history.exposure(plan_digest(content), registered=registered)


def exposure_warnings(exposure: Sequence[Exposure], plan: Plan, rules: Rules) -> list[Finding]:
    fix = "A plan written after that look cannot be confirmatory on these rows."
    found = (
        warning("history.rows_seen", "data", exposure_sentence(each), fix) for each in exposure
    )
    return answered(found, plan, rules)


def lookalike_findings(
    record: Record, prepared: Prepared, row_history: RowHistory
) -> list[Finding]:
    """Ask whether the data is a cleaned copy of a table that was looked at before."""
    if prepared.plan.data.saw_results:
        return []
    locked = record.lock.evaluations if record.locks else {}
    found, any_kept = [], False
    for key, rows in prepared.rows.items():
        # The question is settled when data is first locked, so a later study does not raise it.
        if key in locked and locked[key].data == rows.described:
            any_kept = True
            continue
        for study, step in dict.fromkeys((n.study, n.step) for n in row_history.lookalikes(key)):
            data = "The data" if key == MAIN else f"The data of {key}"
            message = (
                f'{data} looks like a cleaned copy of the table that the study "{study}" {step}: '
                "the two agree more closely than separate samples would."
            )
            fix = (
                "If these are the same cases, set data.saw_results: true. "
                "The result is then exploratory."
            )
            found.append(blocking(SIMILAR_ROWS, "data", message, fix))
    if any_kept:
        earlier = (f for f in record.lock.content.warnings if f.code == SIMILAR_ROWS)
        found += [replace(finding, reason="") for finding in earlier]
    return answered(dict.fromkeys(found), prepared.plan, record.rules)


def refuse_blocked(space: Workspace, findings: Sequence[Finding]) -> None:
    """No lock is written while a finding that blocks has no reason under `accept`."""
    if unsettled := unanswered(findings):
        draft = space.draft()
        located = draft.located(unsettled)
        raise BlockedError(located, refusal_text(located, "accept" in draft.lines))


def write_lock(
    space: Workspace, record: WritableRecord, prepared: Prepared, revision: Revision | None
) -> None:
    resolved, files = prepared.resolved(record.rules)
    content = LockContent(
        **vars(resolved),
        version=len(record.locks) + 1,
        history=tuple(entry.summary for entry in state_of(record).log),
        ledger_head=record.head,
    )
    row_history, previous = (
        row_history_for(space, record, prepared),
        record.lock if revision else None,
    )
    amends = revision is not None and revision.kind == "amendment"
    exposure = row_history.exposure(plan_digest(content), registered=amends)
    if revision:
        exposure = with_earlier_exposure(record.lock, content.evaluations, exposure)
        elsewhere = row_history.had_results() or any(not seen.own for seen in exposure)
        after_results = results_exist(record.history) or elsewhere
        changes = tuple(
            replace(recordable(c), after_results=after_results) for c in revision.changes
        )
        revision = replace(revision, after_results=after_results, changes=changes)
    family = family_after(previous, content.plan, revision)
    late = {"family": family, "revision": revision, "exposure": exposure}
    content = with_post_hoc(record.history, content.model_copy(update=late))
    registered = restored_by(record.history, content)
    if amends and content.revision and not major(content.revision.changes):
        registered = record.lock
    if registered:
        # The plan is the one that was registered, so another's look since then does it no harm.
        harmful = {f.message for f in registered.content.warnings if f.code == ROWS_SEEN}
        with in_edition(registered.content.wording):
            exposure = tuple(e for e in exposure if e.own or exposure_sentence(e) in harmful)
    looks = exposure_warnings(exposure, content.plan, record.rules)
    looks += lookalike_findings(record, prepared, row_history)
    refuse_blocked(space, (*looks, *prepared.findings))
    warnings = (*looks, *content.warnings)
    new_lock = make_lock(content.model_copy(update={"warnings": warnings}))
    new_lock = with_page(new_lock, page_lines(new_lock))
    seen = {key: add_seen(files, row_history.described(key)) for key in prepared.rows}
    event = Locked(version=new_lock.version, lock=new_lock.id, seen=seen)
    record.append(event, files | {lock_name(new_lock.version): new_lock.text})
    keep_copies_out_of_git(record, [rows.dataset for rows in prepared.rows.values()])
    recall(record, row_history)


def lock_result(space: Workspace, record: Record) -> LockResult:
    newest, state = record.lock, state_of(record)
    main = state.hypotheses[MAIN]
    path = space.layout.path(lock_name(newest.version))
    findings = newest.content.warnings
    if space.layout.plan.exists():
        findings = space.draft().located(findings)
    revision = newest.content.revision
    fields = {change.field for change in revision.changes} if revision else set()
    introduced = tuple(
        d for d in state.deviations if d.version == newest.version and d.field in fields
    )
    return LockResult(
        lock=newest.id,
        version=newest.version,
        path=path,
        approval=state.approval.state,
        status=main.status,
        findings=findings,
        deviations=introduced,
        _state=state,
    )
