"""This module assembles the chapter as one `Document`."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from planner.core.words import inflected, number, sentences, stop
from planner.report.chapter import analysis, data, evaluation
from planner.report.chapter.diagnostics import Diagnostics
from planner.report.chapter.models import model_paragraph
from planner.report.chapter.results import Results, overview
from planner.report.chapter.secondary import Secondary
from planner.report.chapter.standing import (
    accepted_paragraph,
    software_paragraph,
    standing_paragraph,
)
from planner.report.document import Block, Bullets, Document, Paragraph, Part, Section
from planner.report.formats.linking import cited
from planner.report.links import citing_once
from planner.report.plan_words import ROLES
from planner.report.references import REFERENCES
from planner.trust.results import HypothesisResult, RunResult

Topics = dict[str, str]
"""The sentences of one paragraph of the methods are keyed by their subject.

A later question that lacks a subject says so, unless its name starts with an underscore.
"""

_RESULTS: dict[str, type[Results | Secondary | Diagnostics]] = {
    "Main comparison": Results,
    "Secondary analyses": Secondary,
    "Exploratory analyses": Diagnostics,
}

_DATA = "Data"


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
        Paragraph(
            "The methods are first described for question 1. Those of the other "
            f"{inflected(len(run.hypotheses) - 1, 'question')} follow, as far as they differ."
        ),
    )


def _methods(run: RunResult) -> tuple[Section, ...]:
    opening, *others = run.hypotheses.values()
    first = _topics(opening, opening)
    sections = []
    for title, paragraphs in first.items():
        tables = data.tables(opening, opening) if title == _DATA else []
        sections.append(_section(title, [*(sentences(*p.values()) for p in paragraphs), *tables]))
    known = {k: text for each in first.values() for p in each for k, text in p.items() if text}
    for place, further in enumerate(others, 2):
        title = f"Differences for question {place}"
        sections.append(_section(title, _differences(further, opening, known)))
    record = standing_paragraph(run), software_paragraph(run)
    return (*sections, _section("Registration and software", record))


def _topics(result: HypothesisResult, first: HypothesisResult) -> dict[str, list[Topics]]:
    """The topics go by section, and then by paragraph."""
    models: Topics = {}
    for learner in result.hypothesis.learners:
        topic = "further models" if learner.is_secondary else ROLES[learner.role]
        models[topic] = sentences(models.get(topic, ""), model_paragraph(result, learner, first))
    return {
        _DATA: [
            {
                "sample": data.sample(result),
                "outcome": data.outcome(result),
                "features": data.features(result),
                "_missing": data.missing(result),
                "_table": data.pointer(result, first),
            }
        ],
        "Models": [{topic: text} for topic, text in models.items()],
        "Evaluation": [
            {
                "design": evaluation.design(result),
                "hyperparameter search": evaluation.selection(result),
                "decision threshold": evaluation.thresholds(result),
            },
            {
                "primary metric": evaluation.primary_metric(result),
                "secondary metrics": evaluation.secondary_metrics(result),
                "_scaling": evaluation.scaling(result),
                "intervals for the scores": evaluation.own_intervals(result),
            },
        ],
        "Statistical analysis": [
            {
                "gain": analysis.gain(result),
                "test": analysis.planned_test(result),
                "level": analysis.significance(result, first),
                "_across": analysis.across(result.run) if result is first else "",
                "_further": analysis.further(result),
            },
            {"criterion": analysis.criterion(result)},
            {"subgroups": analysis.subgroups(result)},
            analysis.exploratory(result),
        ],
    }


def _differences(
    result: HypothesisResult, first: HypothesisResult, known: Topics
) -> list[str | Block]:
    sections = _topics(result, first).values()
    own = {topic: text for each in sections for p in each for topic, text in p.items() if text}
    differing = [
        sentences(*(text for p in each for topic, text in p.items() if text != known.get(topic)))
        for each in sections
    ]
    topics = [topic for topic in known if topic not in own and topic[0] != "_"]
    lacking = " or ".join(filter(None, [", ".join(topics[:-1]), *topics[-1:]]))
    rest = "In all other respects, the methods were those of question 1."
    if lacking:
        rest = f"This question had no {lacking}. {rest}"
    if not (lacking or any(differing)):
        rest = "The methods were those of question 1."
    return [*differing, rest, *data.tables(result, first)]


def _results(run: RunResult) -> tuple[Section, ...]:
    accepted = accepted_paragraph(run)
    if run.has_several:
        sections = [_section("Overview", [*overview(run), accepted])]
        for place, each in enumerate(run.hypotheses.values(), 1):
            blocks = (block for writer in _RESULTS.values() for block in writer(each).blocks())
            sections.append(_section(f"Question {place}: {each.hypothesis.question}", blocks))
    else:
        sections = [
            _section(title, [*writer(run.first).blocks(), accepted if writer is Results else ""])
            for title, writer in _RESULTS.items()
        ]
    return tuple(section for section in sections if section.blocks)


def _section(title: str, contents: Iterable[str | Block]) -> Section:
    once = partial(citing_once, seen=set())
    blocks = (Paragraph(once(c)) if isinstance(c, str) else c for c in contents if c)
    return Section(title, tuple(blocks))
