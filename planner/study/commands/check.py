"""`check` lists every finding on a draft."""

from collections.abc import Iterator
from pathlib import Path

from planner.checks.context import DataContext
from planner.checks.designs import compare_designs
from planner.core.descriptions import MAIN
from planner.core.designs import DesignComparison
from planner.core.errors import InputError, PlanError
from planner.core.message import say
from planner.core.power import Power
from planner.experiment.power import Outlook
from planner.record.exports import Exports
from planner.record.renaming import renaming_advice
from planner.record.store import Record
from planner.report.formats.assets import plain_name
from planner.report.results.types import CheckResult
from planner.study.exports import exports_of
from planner.study.locking.locking import (
    exposure_warnings,
    lookalike_findings,
    prepared_exposure,
    row_history_for,
)
from planner.study.locking.preparing import Prepared, gravest_first, prepare
from planner.study.workspace import Workspace
from planner.trust.pending import still_pending

_OVER_DATA_SETS = Power(statement=say("power.none", reason=say("power.none.data_sets")))


def _designs(prepared: Prepared) -> Iterator[DesignComparison]:
    """Over several data sets the test is between them, and no design decides its level."""
    for key, rows in prepared.rows.items():
        hypothesis = prepared.experiment.evaluations[key]
        context = DataContext(hypothesis, rows.dataset, rows.folds, rows.observations)
        if "/" not in key and (comparison := compare_designs(key, context)):
            yield comparison


def _draw(
    prepared: Prepared, outlooks: dict[str, Outlook], out: Path, exports: Exports
) -> list[Path]:
    """A further hypothesis gets a file of its own, with its name in the file's."""
    from planner.report.figures.canvas import printable, svg
    from planner.report.figures.power import power_figure

    files = {}
    for name, outlook in outlooks.items():
        for figure in power_figure("power", prepared.experiment[name], outlook, ""):
            (panel,), kind = figure.panels, out.suffix.lower().removeprefix(".")
            path = out if name == MAIN else out.with_stem(f"{out.stem}-{plain_name(name)}")
            files[path] = svg(panel).encode() if kind == "svg" else printable(panel, kind)
    if not files:
        power = outlooks[MAIN].power if MAIN in outlooks else _OVER_DATA_SETS
        raise InputError(
            f"There is no curve to draw. {power.statement}\n{power.advice or 'Leave out --figure.'}"
        )
    return exports.write(files)


def check(
    space: Workspace, *, notes: bool = False, figure: Path | None = None, overwrite: bool = False
) -> CheckResult:
    if figure and figure.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise InputError(f"--figure is {figure}.\nName a file that ends in .png, .pdf or .svg.")
    powers: dict[str, Power] = {}
    drawn: list[Path] = []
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
        designs, outlooks = tuple(_designs(prepared)), prepared.outlooks()
        for name in prepared.experiment.hypotheses:
            powers[name] = outlooks[name].power if name in outlooks else _OVER_DATA_SETS
        if figure:
            drawn = _draw(prepared, outlooks, figure, exports_of(record, overwrite=overwrite))
    except PlanError as problem:
        findings = problem.findings
    locked = all(finding.severity != "error" for finding in findings) and bool(record.locks)
    return CheckResult(
        findings=findings,
        designs=designs,
        power=powers.pop(MAIN, Power()),
        hypotheses={name: {"power": power} for name, power in powers.items()},
        figures=tuple(drawn),
        _layout=space.layout,
        _locked=locked,
        _uses_code=uses_code,
        _has_accept=has_accept,
        _with_notes=notes,
        _renamed="" if record.locks else renaming_advice(space.layout),
    )
