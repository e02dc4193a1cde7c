"""The whole report as one `Document`, from stored results alone."""

from dataclasses import replace

from planner.core.digests import short
from planner.record.dossier import Dossier
from planner.report.document import Document, Figure, Part, Section
from planner.report.error_sample import RawColumns
from planner.report.figures.diagnostics import diagnostic_figures
from planner.report.figures.ranks import rank_figure
from planner.report.plan_facts import people, plan_facts
from planner.report.sections import record, scores, weak_spots
from planner.report.sections.checklist import checklist_section
from planner.report.sections.data import data_section
from planner.report.sections.error_review import error_review_section
from planner.report.sections.methods import methods_section
from planner.report.sections.opening import is_draft, opening
from planner.report.sections.tuning import tuning_section

_TAGS = {
    "primary": "decides the verdict",
    "secondary": "does not change the verdict",
    "exploratory": "exploratory",
}


def summary_document(dossier: Dossier) -> Document:
    """The first screen, with the scores and the clauses."""
    first = _first_screen(dossier)
    tables = (scores.scores_table(dossier), scores.clauses_table(dossier))
    return replace(first, opening=(*first.opening, *(replace(t, note="") for t in tables)))


def report_document(
    dossier: Dossier, *, figures: bool = True, columns: RawColumns | None = None
) -> Document:
    draft = is_draft(dossier)
    contents: list[tuple[str, str, str, list[Section | None]]] = [
        (
            "analysis",
            *_analysis_heading(dossier),
            [
                Section(
                    "The draft" if draft else _plan_title(dossier), (plan_facts(dossier.lock),)
                ),
                data_section(dossier),
                scores.scores_section(dossier),
                scores.criterion_section(dossier),
                scores.secondary_section(dossier),
                tuning_section(dossier),
                weak_spots.slices_section(dossier),
                weak_spots.ablations_section(dossier),
            ],
        ),
        (
            "exploratory",
            "Exploratory diagnostics",
            "These describe the models and suggest questions. They test nothing.",
            [
                Section(
                    "Predictions", diagnostic_figures(dossier) if figures else (), "exploratory"
                ),
                Section("Mean ranks", rank_figure(dossier), "exploratory"),
                error_review_section(dossier, columns),
            ],
        ),
        (
            "record",
            "The record",
            "",
            [
                record.warnings_section(dossier),
                None if draft else record.history_section(dossier),
                record.environment_section(dossier),
            ],
        ),
        (
            "appendix",
            "Appendix",
            "",
            [] if draft else [methods_section(dossier), checklist_section(dossier)],
        ),
    ]
    parts = []
    for key, title, note, sections in contents:
        finished = [_finished(section, dossier, figures) for section in sections if section]
        if kept := tuple(section for section in finished if section.blocks):
            parts.append(Part(key, title, note, kept))
    return replace(_first_screen(dossier), parts=tuple(parts))


def _finished(section: Section, dossier: Dossier, figures: bool) -> Section:
    blocks = tuple(block for block in section.blocks if figures or not isinstance(block, Figure))
    tag = "exploratory" if section.tag and is_draft(dossier) else _TAGS.get(section.tag, "")
    return Section(section.title, blocks, tag)


def _first_screen(dossier: Dossier) -> Document:
    lock = dossier.lock
    kicker = f"Evaluation report · {dossier.study} · run {dossier.run}"
    footer = f"Lock version {lock.version}, {short(lock.id)} · ledger head {dossier.head}"
    if is_draft(dossier):
        kicker = f"Exploration · {dossier.study} · not registered"
        footer = "Exploratory results from a draft."
    return Document(kicker, lock.plan.question, people(lock), opening(dossier), footer)


def _plan_title(dossier: Dossier) -> str:
    version = dossier.lock.version
    return "The plan as registered" if version == 1 else f"The plan as locked in version {version}"


def _analysis_heading(dossier: Dossier) -> tuple[str, str]:
    if is_draft(dossier):
        return "Exploratory analysis", "The draft was run as it stood. It may still change."
    if dossier.status == "confirmatory":
        return "Confirmatory analysis", "The lock fixed this analysis before the run."
    return "Planned analysis", f"Its status is {dossier.status}, so it is not confirmatory."
