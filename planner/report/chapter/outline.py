"""This module assembles the chapter as one `Document`."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from planner.core.words import capital, number, sentences, stop
from planner.report.chapter import analysis, data, evaluation
from planner.report.chapter.diagnostics import Diagnostics
from planner.report.chapter.limitations import limitations, warnings
from planner.report.chapter.models import model_paragraphs
from planner.report.chapter.results import Results, overview
from planner.report.chapter.secondary import Secondary
from planner.report.chapter.standing import (
    accepted_paragraph,
    software_paragraph,
    standing_paragraph,
)
from planner.report.chapter.terms import questions
from planner.report.chapter.writer import Told, Writer
from planner.report.document import Block, Bullets, Document, Paragraph, Part, Section
from planner.report.formats.linking import cited
from planner.report.links import citing_once
from planner.report.references import REFERENCES
from planner.trust.results import HypothesisResult, RunResult

Paragraphs = list[list[str]]
"""A paragraph is a list of statements, and an empty statement is left out.

Each has to be clear by itself, since it may end up among those that only some questions share.
"""

_RESULTS: dict[str, type[Results | Secondary | Diagnostics]] = {
    "Main comparison": Results,
    "Secondary analyses": Secondary,
    "Exploratory analyses": Diagnostics,
}


def chapter_document(run: RunResult) -> Document:
    parts = (
        Part("methods", "Methods", "", _methods(run)),
        Part("results", "Results", "", _results(run)),
    )
    body = Document("", "Methods and results", "", _opening(run), "", parts, is_chapter=True)
    listed = _section("", (str(REFERENCES[key]) for key in cited(body)))
    return replace(body, parts=(*parts, Part("references", "References", "", (listed,))))


def _opening(run: RunResult) -> tuple[Block, ...]:
    if not run.has_several:
        question = stop(run.first.hypothesis.question)
        return (Paragraph(f"This chapter addresses the following question: {question}"),)
    each = (
        f"Question {n}: {stop(r.hypothesis.question)}"
        for n, r in enumerate(run.hypotheses.values(), 1)
    )
    return (
        Paragraph(f"This chapter addresses {number(len(run.hypotheses), 'question')}."),
        Bullets(tuple(each)),
    )


def _methods(run: RunResult) -> tuple[Section, ...]:
    results = list(run.hypotheses.values())
    return (
        _section("Data", [*_merged([_data(each) for each in results]), *data.tables(run)]),
        _section("Models", model_paragraphs(run)),
        _section("Evaluation", _merged([_evaluation(each) for each in results])),
        _section("Statistical analysis", _merged([_analysis(each) for each in results])),
        _section("Registration and software", [standing_paragraph(run), software_paragraph(run)]),
    )


def _data(result: HypothesisResult) -> Paragraphs:
    return [
        [
            *data.sample(result),
            data.outcome(result),
            data.features(result),
            *evaluation.series(result),
            data.missing(result),
            data.pointer(result),
        ]
    ]


def _evaluation(result: HypothesisResult) -> Paragraphs:
    return [
        [*evaluation.design(result), evaluation.selection(result), evaluation.thresholds(result)],
        [
            *evaluation.primary_metric(result),
            *evaluation.secondary_metrics(result),
            evaluation.scaling(result),
            *evaluation.signatures(result),
            *evaluation.own_intervals(result),
        ],
    ]


def _analysis(result: HypothesisResult) -> Paragraphs:
    return [
        [
            *analysis.gain(result),
            *analysis.planned_test(result),
            *analysis.across(result.run),
            *analysis.significance(result),
            analysis.further(result),
        ],
        analysis.criterion(result),
        analysis.subgroups(result),
        analysis.exploratory(result),
    ]


def _merged(by_question: Sequence[Paragraphs]) -> list[Paragraph]:
    """Make each statement once. Those that hold for only some questions are headed by them."""
    total = len(by_question)
    merged: list[Paragraph] = []
    for versions in zip(*by_question, strict=True):
        for places, statements in _by_places(versions).items():
            needs_lead = len(places) < total or any(paragraph.lead for paragraph in merged)
            lead = f"{capital(questions(places, total))}." if needs_lead else ""
            if lead and merged and merged[-1].lead == lead:
                statements.insert(0, str(merged.pop().text))
            merged.append(Paragraph(sentences(*statements), lead))
    return merged


def _by_places(versions: Sequence[list[str]]) -> dict[tuple[int, ...], list[str]]:
    """Group the statements of one paragraph by the questions for which they hold."""
    # Going through the versions side by side keeps each subject where it stands in all of them.
    ordered = sorted(
        (position, place, statement)
        for place, version in enumerate(versions, 1)
        for position, statement in enumerate(version)
    )
    groups: dict[tuple[int, ...], list[str]] = {}
    for statement in dict.fromkeys(statement for _, _, statement in ordered if statement):
        places = tuple(n for n, version in enumerate(versions, 1) if statement in version)
        groups.setdefault(places, []).append(statement)
    return groups


def _results(run: RunResult) -> tuple[Section, ...]:
    accepted = accepted_paragraph(run)
    told: Told = {}
    sections = []
    if run.has_several:
        sections.append(_section("Overview", [*overview(run, told), accepted]))
        for each in run.hypotheses.values():
            blocks = (block for kind in _RESULTS.values() for block in kind(each, told).blocks())
            sections.append(_section(_heading(Writer(each)), blocks))
    else:
        for title, kind in _RESULTS.items():
            beside = accepted if kind is Results else ""
            sections.append(_section(title, [*kind(run.first, told).blocks(), beside]))
    sections.append(_limitations(run))
    return tuple(section for section in sections if section.blocks)


def _heading(writer: Writer) -> str:
    title = f"Question {writer.question}"
    if writer.is_named("candidate") and writer.is_named("strong"):
        return f"{title}: {writer.ours} against {writer.theirs}"
    return title


def _limitations(run: RunResult) -> Section:
    found = [limitations(each) for each in run.hypotheses.values()]
    return _section("Limitations", [warnings(run), *_merged(found)])


def _section(title: str, contents: Iterable[str | Block]) -> Section:
    cited_here: set[str] = set()
    blocks = []
    for content in filter(None, contents):
        block = Paragraph(content) if isinstance(content, str) else content
        if isinstance(block, Paragraph):
            block = replace(block, text=citing_once(str(block.text), cited_here))
        blocks.append(block)
    return Section(title, tuple(blocks))
