"""`check`, `lock` and `amend`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from planner.audit.approval import approval_of
from planner.audit.differences import major
from planner.audit.exposure import exposure_of, results_exist
from planner.audit.history import history_of
from planner.audit.row_matching import RowMatcher
from planner.audit.status import exposure_sentence, standing_of
from planner.core.deviations import Deviation
from planner.core.digests import short
from planner.core.errors import InputError, PlanError
from planner.core.findings import Finding, warning
from planner.core.folds import Folds
from planner.data.dataset import Dataset
from planner.data.fingerprint import compare_data
from planner.data.splits import make_folds
from planner.plan.roster import needs_inner_folds
from planner.plan.schema import Plan
from planner.record import contents
from planner.record.events import Locked
from planner.record.layout import lock_name
from planner.record.lock import Exposure, Lock, Revision, seal
from planner.record.store import Record, WritableRecord
from planner.workflow.explanation import Explanation
from planner.workflow.guidance import next_step
from planner.workflow.preparing import Blank, Prepared, Splitter, declared_blanks, prepare
from planner.workflow.reporting import refresh_report
from planner.workflow.results import CheckResult, LockResult
from planner.workflow.workspace import Survey, Workspace, listed, paragraphs

_SHAPES_THE_FOLDS = ("data", "seed", "splits", "selection", "metric")


def check(space: Workspace) -> CheckResult:
    space.refuse_bundle()
    record, uses_code = Record(space.layout), False
    try:
        draft = space.draft()
        pending = _still_pending(record, draft.nearest_plan) if draft.nearest_plan else ()
        prepared = prepare(draft, space.layout.folder, pending, advise="with_time")
        uses_code = bool(prepared.code.files) and not prepared.pending
        seen = _exposure_warnings(_exposure(record, prepared))
        findings = (*draft.located(seen), *prepared.findings)
    except PlanError as problem:
        findings = problem.findings
    errors, warnings = (sum(f.severity == s for f in findings) for s in ("error", "warning"))
    step = f"Lock it: {space.layout.command('lock')}"
    if errors:
        step = f"Fix the errors, then: {space.layout.command('check')}"
    elif uses_code and not record.locks:
        rehearse = space.layout.command("explore", "--rehearse")
        step = f"No check runs your code, so try it first: {rehearse}\n{step}"
    elif record.locks:
        step = f"Compare it with the lock: {space.layout.command('status')}"
    tally = f"Errors: {errors}. Warnings: {warnings}."
    return CheckResult(text=paragraphs(_advice(findings), tally), next_step=step, findings=findings)


def lock(space: Workspace) -> LockResult:
    space.refuse_bundle()
    if not Record(space.layout).locks:
        draft = space.draft()
        pending = declared_blanks(draft.nearest_plan) if draft.nearest_plan else ()
        prepared = prepare(draft, space.layout.folder, pending)
        with space.writing(locked=False) as record:
            if not record.locks:
                write_lock(record, prepared, None)
                return lock_result(space, record, "Locked")
    existing = space.record()
    if changed := major(space.survey(existing.lock, strict=True).differences):
        raise InputError(
            f"{space.layout.shown} is locked already, and differs from its lock:\n"
            f"{listed(changed)}\n"
            f"Record the change with: {space.layout.command('amend', '--reason TEXT')}"
        )
    return lock_result(space, existing, "Already locked")


def amend(space: Workspace, why: Explanation) -> LockResult:
    with space.writing() as record:
        write_amendment(space, record, space.survey(record.lock, strict=True), why)
        refresh_report(space, record)
        return lock_result(space, record, "Amended")


def write_amendment(
    space: Workspace, record: WritableRecord, survey: Survey, why: Explanation
) -> None:
    draft, previous, changes = space.draft(), record.lock, survey.differences
    if not changes:
        raise survey.data.absent or InputError(
            f"Nothing differs from lock v{previous.version}, so there is nothing to amend.\n"
            "Edit the draft first."
        )
    pending = _still_pending(record, draft.plan)
    # Without its byte digest, the file is read afresh under the draft's own settings.
    earlier = previous.content.data and replace(previous.content.data, bytes_digest=None)
    split = kept_folds(record, changes)
    prepared = prepare(draft, space.layout.folder, pending, split=split, earlier=earlier)
    changes += tuple(_unnoticed(previous, prepared, changes))
    revision = Revision(
        "amendment", previous.id, why.reason, False, changes, (), why.category, why.effect
    )
    write_lock(record, _with_kept_draws(prepared, previous, changes), revision)


def kept_folds(record: Record, changes: Sequence[Deviation]) -> Splitter:
    """Another library version may split otherwise, so untouched folds are read and not remade."""
    previous = record.lock

    def split(plan: Plan, dataset: Dataset) -> Folds:
        fresh = make_folds(plan, dataset)
        touched = any(change.field.split(".")[0] in _SHAPES_THE_FOLDS for change in major(changes))
        same_depth = needs_inner_folds(plan) == needs_inner_folds(previous.plan)
        if previous.content.folds and same_depth and not touched:
            return contents.read_folds(record, previous)
        return fresh

    return split


def _with_kept_draws(prepared: Prepared, previous: Lock, changes: Sequence[Deviation]) -> Prepared:
    """Likewise for the settings that a random search drew."""
    if major(changes):
        return prepared
    drawn = previous.content.models
    models = {k: replace(m, sampled=drawn[k].sampled) for k, m in prepared.models.items()}
    return replace(prepared, models=models)


def _unnoticed(previous: Lock, prepared: Prepared, changes: Sequence[Deviation]) -> list[Deviation]:
    """A safety net: data that reads otherwise under the new plan, with nothing major listed."""
    if major(changes) or not (previous.content.data and prepared.rows):
        return []
    return major(compare_data(previous.content.data, prepared.rows.described))


def _still_pending(record: Record, plan: Plan) -> tuple[Blank, ...]:
    """A blank that `bind` has filled stays filled, although the draft still declares it."""
    if not record.locks:
        return declared_blanks(plan)
    filled = set(declared_blanks(record.lock.plan)) - set(record.lock.content.pending)
    return tuple(blank for blank in declared_blanks(plan) if blank not in filled)


def _exposure(record: Record, prepared: Prepared) -> tuple[Exposure, ...]:
    if prepared.rows is None:
        return ()
    return exposure_of(record, RowMatcher(prepared.rows.dataset), prepared.rows.folds.tested_rows)


def _exposure_warnings(exposure: Sequence[Exposure]) -> list[Finding]:
    fix = "A plan written after that look cannot be confirmatory on these rows."
    return [warning("history.rows_seen", "data", exposure_sentence(e), fix) for e in exposure]


def write_lock(record: WritableRecord, prepared: Prepared, revision: Revision | None) -> None:
    exposure = _exposure(record, prepared)
    history: dict[str, Any] = {
        "version": len(record.locks) + 1,
        "history": tuple(entry.summary for entry in history_of(record)),
        "ledger_head": record.head,
    }
    content, files = prepared.lock_content(**history)
    if revision:
        before = record.lock.content
        if before.folds and content.folds and before.folds.digest == content.folds.digest:
            # Deleting the other study does not take back what it showed.
            named = {(seen.study, seen.how) for seen in exposure}
            exposure += tuple(e for e in before.exposure if (e.study, e.how) not in named)
        after_results = results_exist(record) or any(not seen.own for seen in exposure)
        changes = tuple(replace(c, after_results=after_results) for c in revision.changes)
        revision = replace(revision, after_results=after_results, changes=changes)
    warnings = (*_exposure_warnings(exposure), *content.warnings)
    late = {"revision": revision, "exposure": exposure, "warnings": warnings}
    sealed = seal(content.model_copy(update=late))
    event = Locked(version=sealed.version, lock=sealed.id)
    record.append(event, files | {lock_name(sealed.version): sealed.text})


def lock_result(space: Workspace, record: Record, done: str) -> LockResult:
    newest, standing = record.lock, standing_of(record)
    path = space.layout.path(lock_name(newest.version))
    findings = newest.content.warnings
    if space.layout.plan.exists():
        findings = space.draft().located(findings)
    revision = newest.content.revision
    fields = {change.field for change in revision.changes} if revision else set()
    introduced = tuple(
        d for d in standing.deviations if d.version == newest.version and d.field in fields
    )
    text = paragraphs(
        _advice([finding for finding in findings if finding.severity == "warning"]),
        f"{done}: {space.layout.relative(path)}\n{newest.id}\nFingerprint: {short(newest.id)}",
        (introduced and f"Recorded changes:\n{listed(introduced)}") or "",
        (standing.reasons and f"Status: {standing.status}. {' '.join(standing.reasons)}") or "",
    )
    return LockResult(
        text=text,
        next_step=next_step(record),
        lock=newest.id,
        version=newest.version,
        path=path,
        approval=approval_of(record, newest.version).state,
        status=standing.status,
        findings=findings,
        deviations=introduced,
    )


def _advice(findings: Sequence[Finding]) -> str:
    def said(finding: Finding) -> str:
        accepted = f"\nAccepted: {finding.reason}" if finding.reason else ""
        return f"{finding.severity} {finding.code}\n{finding}{accepted}"

    return paragraphs(*map(said, findings))
