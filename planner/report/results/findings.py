"""The terminal shows findings, how to accept one, and the designs that `check` compares."""

from collections.abc import Sequence
from dataclasses import replace

from planner.core.designs import DesignComparison, DesignOption
from planner.core.findings import Finding, unanswered
from planner.core.numbers import percent, typed
from planner.core.words import counted, inline
from planner.plan.draft import MARK
from planner.report.results.lines import paragraphs


def findings_text(findings: Sequence[Finding]) -> str:
    return paragraphs(*map(_finding_text, findings))


def _finding_text(finding: Finding) -> str:
    accepted = f"\nAccepted: {inline(finding.reason)}" if finding.reason else ""
    # An error may show several lines of the plan, and nobody takes it for a record.
    if finding.severity != "error":
        finding = replace(finding, message=inline(finding.message))
    kind = "blocking" if unanswered([finding]) else finding.severity
    return f"{kind} {finding.code}\n{finding}{accepted}"


def how_to_accept(findings: Sequence[Finding], plan_has_accept: bool) -> str:
    """The lines can be pasted into the plan. The text is empty where nothing blocks."""
    codes = dict.fromkeys(finding.code for finding in unanswered(findings))
    if not codes:
        return ""
    lines = [f"  {code}: {MARK} why the verdict is right all the same>" for code in codes]
    if plan_has_accept:
        where = "put this under accept in the plan"
    else:
        where, lines = "add this at the end of the plan", ["accept:", *lines]
    return paragraphs(
        "What blocks can make the verdict wrong, so mend it as described. If you are sure that it "
        f"does no harm, {where}. Your reason will stand beside the verdict.",
        "\n".join(lines),
    )


def refusal_text(findings: Sequence[Finding], plan_has_accept: bool) -> str:
    return paragraphs(
        f"No lock was written, because of {counted(len(findings), 'blocking finding')}.",
        findings_text(findings),
        how_to_accept(findings, plan_has_accept),
    )


def tally(findings: Sequence[Finding]) -> str:
    errors = sum(finding.severity == "error" for finding in findings)
    warnings = sum(finding.severity == "warning" for finding in findings)
    blocking = len(unanswered(findings))
    among = f" ({blocking} blocking)" if blocking else ""
    return f"Errors: {errors}. Warnings: {warnings}{among}."


_TITLES = ("splits", "test.method", "Fits", "Detects", "Errs", "")


def design_tables(comparisons: Sequence[DesignComparison]) -> str:
    named = len(comparisons) > 1
    return paragraphs(*(_table(each, named) for each in comparisons))


def _table(comparison: DesignComparison, named: bool) -> str:
    rows = [_TITLES, *map(_cells, comparison.options)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [
        "  ".join(["", *map("{:{}{}}".format, row, "<<>>><", widths)]).rstrip() for row in rows
    ]
    return "\n".join(
        [
            f"Designs for {comparison.evaluation if named else 'this data'}:",
            *lines,
            "Detects: the smallest gain with 80% power, where a figure can be given. Errs: true "
            "nulls rejected two-sided at 0.05 / called supported, at worst, in a simulation on "
            f"{comparison.simulated}.",
            comparison.advice,
        ]
    )


def _cells(option: DesignOption) -> tuple[str, ...]:
    rates = "not measured"
    if option.rejected is not None and option.falsely_supported is not None:
        rates = f"{percent(option.rejected)} / {percent(option.falsely_supported)}"
    gain = "unknown" if option.detectable_gain is None else typed(option.detectable_gain)
    chosen = {"planned": option.planned, "advised": option.advised}
    marks = ", ".join(mark for mark, applies in chosen.items() if applies)
    return (
        option.splits.removeprefix("scheme: "),
        option.test,
        f"{option.fits:,}",
        gain,
        rates,
        marks,
    )
