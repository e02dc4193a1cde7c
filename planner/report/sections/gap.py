"""This section shows the candidate's score on each level that the gap clause compares."""

from planner.core.message import formal, say
from planner.core.numbers import UNDEFINED, level
from planner.core.verdict import Gap
from planner.core.words import capital
from planner.report.document import Paragraph, Section, Table, number_columns, text_columns, titled
from planner.stats.gap_clause import gap_scale
from planner.stats.gap_metrics import GAP_METRICS, split_name
from planner.trust.results import Result


def gap_section(result: Result) -> Section | None:
    if (gap := result.verdict.gap) is None:
        return None
    found = next(clause.detail for clause in result.verdict.clauses if clause.name == "gap")
    return Section("The gap between levels", (Paragraph(found), gap_table(gap)), "primary")


def gap_table(gap: Gap, *, for_thesis: bool = False) -> Table:
    scale, cases = gap_scale(gap), GAP_METRICS[split_name(gap.metric)[0]].cases
    counts = ["Observations" if for_thesis else "Rows"]
    if cases != "rows":
        counts.append(capital(cases))
    rows = tuple(
        (
            each.label + (" (exempt)" if each.exempt else ""),
            *(f"{count:,}" for count in (each.rows, each.cases)[: len(counts)]),
            scale.score(each.score),
            " to ".join(map(scale.score, each.interval)) if each.interval else UNDEFINED,
        )
        for each in gap.levels
    )
    caption = say("gap.caption", metric=gap.metric_label, slicing=gap.slice)
    interval = f"{level(gap.level)} {'CI' if for_thesis else 'interval'}"
    columns = text_columns("Subgroup" if for_thesis else "Level")
    columns += number_columns(*counts, capital(gap.metric_label), interval)
    return Table("gap", titled(formal(caption) if for_thesis else caption), columns, rows)
