"""`check` lists every finding on a draft."""

from collections.abc import Iterator

from planner.checks.context import DataContext
from planner.checks.designs import compare_designs
from planner.core.designs import DesignComparison
from planner.core.errors import PlanError
from planner.record.renaming import renaming_advice
from planner.record.store import Record
from planner.report.results.types import CheckResult
from planner.study.locking.locking import (
    exposure_warnings,
    lookalike_findings,
    prepared_exposure,
    row_history_for,
)
from planner.study.locking.preparing import Prepared, gravest_first, prepare
from planner.study.workspace import Workspace
from planner.trust.pending import still_pending


def _designs(prepared: Prepared) -> Iterator[DesignComparison]:
    """Over several data sets the test is between them, and no design decides its level."""
    for key, rows in prepared.rows.items():
        hypothesis = prepared.experiment.evaluations[key]
        context = DataContext(hypothesis, rows.dataset, rows.folds, rows.observations)
        if "/" not in key and (comparison := compare_designs(key, context)):
            yield comparison


def check(space: Workspace, *, notes: bool = False) -> CheckResult:
    space.refuse_bundle()
    record, uses_code, has_accept = Record(space.layout), False, False
    designs: tuple[DesignComparison, ...] = ()
    try:
        draft = space.draft()
        has_accept = "accept" in draft.lines
        pending = still_pending(draft.nearest_plan, record.locks) if draft.nearest_plan else ()
        prepared = prepare(
            draft, space.layout.folder, pending, advise="with_time", rules=record.rules
        )
        uses_code = prepared.experiment.runs_code and not prepared.pending
        row_history = row_history_for(space, record, prepared)
        exposure = prepared_exposure(row_history, record, prepared, registered=bool(record.locks))
        seen = exposure_warnings(exposure, prepared.plan, record.rules)
        seen += lookalike_findings(record, prepared, row_history)
        findings = tuple(gravest_first((*draft.located(seen), *prepared.findings)))
        designs = tuple(_designs(prepared))
    except PlanError as problem:
        findings = problem.findings
    locked = all(finding.severity != "error" for finding in findings) and bool(record.locks)
    return CheckResult(
        findings=findings,
        designs=designs,
        _layout=space.layout,
        _locked=locked,
        _uses_code=uses_code,
        _has_accept=has_accept,
        _with_notes=notes,
        _renamed="" if record.locks else renaming_advice(space.layout),
    )
