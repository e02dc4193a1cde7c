"""The whole report is one `Document`, which is made from stored results alone."""

from collections.abc import Mapping
from dataclasses import replace

from planner.core.digests import short
from planner.core.message import say
from planner.report.document import (
    Block,
    Document,
    Facts,
    Figure,
    Paragraph,
    Part,
    Section,
    aside,
    rekeyed,
)
from planner.report.error_sample import RawColumns
from planner.report.figures.diagnostics import diagnostic_figures
from planner.report.figures.ranks import rank_figure
from planner.report.plan_facts import NONE_PLANNED, people, plan_facts
from planner.report.sections import record, scores, weak_spots
from planner.report.sections.checklist import checklist_section
from planner.report.sections.data import data_section
from planner.report.sections.datasets import datasets_section
from planner.report.sections.error_review import error_review_section
from planner.report.sections.gap import gap_section
from planner.report.sections.insights import insights_section
from planner.report.sections.opening import opening, verdict_box
from planner.report.sections.risk import risk_section
from planner.report.sections.tuning import tuning_section
from planner.report.sections.way_on import power_section, way_on_facts, way_on_section
from planner.trust.results import EvaluationResult, HypothesisResult, RunResult

_TAGS = {
    "primary": "decides the verdict",
    "secondary": "does not change the verdict",
    "exploratory": "exploratory",
}


def summary_document(result: RunResult | EvaluationResult) -> Document:
    """A run ends with this: the verdict, how far it counts, and the scores."""
    if isinstance(result, EvaluationResult):
        return _dataset_summary(result)
    blocks = list(opening(result, brief=True))
    if result.has_several:
        ways = (way_on_facts(each, named=True) for each in result.hypotheses.values())
        if said := tuple(item for way in ways for item in way.items):
            blocks.append(Facts(said))
        return Document("", "", "", tuple(blocks), "")
    if said := scores.unmet_clauses(result.first).items + way_on_facts(result.first).items:
        blocks.append(Facts(said))
    blocks.append(replace(scores.scores_table(result.first, brief=True), note=""))
    return Document("", result.first.hypothesis.question, "", tuple(blocks), "")


def _dataset_summary(result: EvaluationResult) -> Document:
    name = result.lock.experiment.scopes[result.key].dataset
    alone = Paragraph("These scores describe one data set. The verdict is over all the sets.")
    table = replace(scores.scores_table(result, brief=True), note="")
    return Document("", f"Data set: {name}", "", (alone, table), "")


def report_document(
    run: RunResult,
    *,
    figures: bool = True,
    columns: Mapping[str, RawColumns] | None = None,
    power: bool = False,
) -> Document:
    """`columns` holds the raw data by hypothesis, where the report is to show rows."""
    parts = []
    for number, result in enumerate(run.hypotheses.values(), 1):
        own = _parts_of(result, figures, (columns or {}).get(result.key), power)
        parts += [_under_its_question(result, number, own)] if run.has_several else own
    ending = [
        record.warnings_section(run),
        None if run.is_exploration else record.history_section(run),
        record.environment_section(run),
    ]
    parts.append(_part("record", "The record", "", ending, run, figures))
    if not (run.is_exploration or run.has_several):
        parts.append(_part("appendix", "Appendix", "", _checklists(run.first), run, figures))
    return replace(_first_screen(run), parts=tuple(part for part in parts if part.sections))


def _parts_of(
    result: HypothesisResult, figures: bool, columns: RawColumns | None, power: bool
) -> list[Part]:
    """Give one hypothesis's planned analysis, and what describes it."""
    evaluation = result.single
    ranks = Section("Mean ranks", rank_figure(result), "exploratory" if evaluation else "secondary")
    criterion, secondary = scores.criterion_section(result), scores.secondary_section(result)
    ablations = weak_spots.ablations_section(result)
    planned: list[Section | None] = [_plan_section(result)]
    planned.append(power_section(result) if power else None)
    way_on = way_on_section(result)
    described: list[Section | None]
    if evaluation is None:
        planned += [datasets_section(result), criterion, way_on, secondary, ablations, ranks]
        datasets = enumerate(result.datasets.items(), 1)
        described = [_dataset_section(number, name, each) for number, (name, each) in datasets]
    else:
        planned += [
            data_section(evaluation),
            scores.scores_section(evaluation),
            criterion,
            gap_section(evaluation),
            way_on,
            secondary,
            tuning_section(evaluation),
            weak_spots.slices_section(evaluation),
            ablations,
        ]
        diagnostics = diagnostic_figures(evaluation) if figures else ()
        described = [
            Section("Predictions", diagnostics, "exploratory"),
            ranks,
            risk_section(evaluation),
            insights_section(evaluation),
            error_review_section(evaluation, columns),
        ]
    note = "These describe the models and suggest questions. They test nothing."
    return [
        _part("analysis", *_analysis_heading(result), planned, result.run, figures),
        _part("exploratory", "Exploratory diagnostics", note, described, result.run, figures),
    ]


def _dataset_section(number: int, name: str, result: EvaluationResult) -> Section:
    """It has figures only where the student asked for them, since there may be many data sets."""
    blocks: list[Block] = [scores.scores_table(result)]
    for section in filter(None, [tuning_section(result), weak_spots.slices_section(result)]):
        blocks += [block for block in section.blocks if not isinstance(block, Figure)]
    for section in filter(None, [insights_section(result), error_review_section(result, None)]):
        blocks += section.blocks
    blocks += map(aside, result.verdict.notes)
    own = tuple(rekeyed(block, f"set{number}-") for block in blocks)
    return Section(f"Data set {name}", own, folded=True)


def _under_its_question(result: HypothesisResult, number: int, parts: list[Part]) -> Part:
    sections = [
        Section(result.hypothesis.question, (verdict_box(result),)),
        *(section for part in parts for section in part.sections),
        *filter(None, _checklists(result)),
    ]
    prefix = f"h{number}-" if number > 1 else ""
    own = (replace(s, blocks=tuple(rekeyed(b, prefix) for b in s.blocks)) for s in sections)
    return Part(f"hypothesis-{number}", f"Hypothesis: {result.key}", parts[0].note, tuple(own))


def _checklists(result: HypothesisResult) -> list[Section | None]:
    """Its questions are about one table."""
    if result.single is None:
        return []
    return [checklist_section(result.single)]


def _part(
    key: str, title: str, note: str, sections: list[Section | None], run: RunResult, figures: bool
) -> Part:
    finished = [_finished(section, run, figures) for section in sections if section]
    return Part(key, title, note, tuple(section for section in finished if section.blocks))


def _finished(section: Section, run: RunResult, figures: bool) -> Section:
    blocks = tuple(block for block in section.blocks if figures or not isinstance(block, Figure))
    tag = "exploratory" if section.tag and run.is_exploration else _TAGS.get(section.tag, "")
    return replace(section, blocks=blocks, tag=tag)


def _first_screen(run: RunResult) -> Document:
    lock = run.lock
    if run.is_exploration:
        kicker = f"Exploration · {run.study} · not registered"
        footer = "Exploratory results from a draft."
    else:
        kicker = f"Evaluation report · {run.study} · run {run.number}"
        footer = (
            f"Lock version {run.written_lock.version}, {short(lock.id)} · ledger head {run.head}"
        )
    return Document(kicker, run.first.hypothesis.question, people(lock), opening(run), footer)


def _plan_section(result: HypothesisResult) -> Section:
    if result.run.is_exploration:
        title = "The draft"
    elif (version := result.run.written_lock.version) == 1:
        title = "The plan as registered"
    else:
        title = f"The plan as locked in version {version}"
    said = (f for f in plan_facts(result.lock, result.key).items if f.lines != (NONE_PLANNED,))
    return Section(title, (Facts(tuple(said)),), folded=True)


def _analysis_heading(result: HypothesisResult) -> tuple[str, str]:
    if result.run.is_exploration:
        return "Exploratory analysis", "The draft was run as it stood. It may still change."
    if result.status == "confirmatory":
        return "Confirmatory analysis", "The lock fixed this analysis before the run."
    return "Planned analysis", say("status.of_planned_analysis", status=result.status)
