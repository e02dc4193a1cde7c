"""This module words what the data, the design and the result of a study leave open."""

from planner.core.message import code_of, formal
from planner.core.words import named, sentences, stop
from planner.report.beside_verdict import input_notes
from planner.report.chapter.standing import warning_term
from planner.report.chapter.way_on import after_inconclusive
from planner.report.chapter.writer import Writer
from planner.report.prose import caveats_on
from planner.trust.results import HypothesisResult, RunResult

_IN_THE_METHODS = (
    "caveat.independent_folds",
    "caveat.supplied",
    "caveat.supplied_outputs",
    "caveat.signature",
    "caveat.by_the_interval",
)
_OF_THE_SCHEME = ("caveat.holdout", "caveat.given", "caveat.time")
"""Earlier releases stored these as bare text, so they are worded afresh."""
_NO_PROOF_OF_A_TIE = "An inconclusive result does not show that the models perform alike."


def limitations(result: HypothesisResult) -> list[list[str]]:
    """The first paragraph is on the study's reach, and the second on its result."""
    inconclusive = result.verdict.verdict == "inconclusive"
    return [
        [_source(result), *_caveats(result), _untuned(result)],
        [
            low_power(result),
            *after_inconclusive(result),
            _NO_PROOF_OF_A_TIE if inconclusive else "",
        ],
    ]


def _source(result: HypothesisResult) -> str:
    if all(part.hypothesis.task.data.generate for part in result.evaluations.values()):
        return "The data were synthetic, so the results need not carry over to real data."
    if result.datasets or any(result.hypothesis.resampling.caveats()):
        return ""
    return (
        "Cross-validation estimates performance on new observations from the same source, and "
        "not on data that are collected elsewhere or later."
    )


def _caveats(result: HypothesisResult) -> list[str]:
    notes: list[str] = []
    if not result.datasets:
        notes += (n for n in result.hypothesis.resampling.caveats() if code_of(n) in _OF_THE_SCHEME)
    for note in caveats_on("result", result.verdict):
        if code_of(note) not in (*_IN_THE_METHODS, *_OF_THE_SCHEME):
            notes.append(note)
    return [formal(note) for note in (*notes, *input_notes(result))]


def _untuned(result: HypothesisResult) -> str:
    rivals = result.hypothesis.candidate, result.hypothesis.strong
    if not all(learner.transparent and learner.budget == 1 for learner in rivals):
        return ""
    return (
        "No hyperparameter of the candidate or the strong baseline was tuned, so the comparison "
        "holds for the stated settings only."
    )


def low_power(result: HypothesisResult) -> str:
    verdict, writer = result.verdict, Writer(result)
    undecided = any(c.name == "strong" and c.outcome == "unresolved" for c in verdict.clauses)
    if not (verdict.verdict == "inconclusive" and undecided and verdict.comparison.interval):
        return ""
    ours, theirs = writer.ours, writer.theirs
    return f"The study had too little power to settle how {ours} compares with {theirs}."


def warnings(run: RunResult) -> str:
    advice = [f for f in run.lock.content.warnings if f.severity == "warning" and not f.blocks]
    each = list(dict.fromkeys(warning_term(finding.code) for finding in advice))
    said = f"{'; '.join(each[:-1])}; and {each[-1]}" if len(each) > 2 else " and of ".join(each)
    reasons = {warning_term(finding.code): finding.reason for finding in advice if finding.reason}
    answers = (
        f"The author answered{f' the warning of {term}' if len(each) > 1 else ''}: "
        f"{named(stop(reason))}"
        for term, reason in reasons.items()
    )
    return sentences(f"An automatic check of the plan warned of {said}.", *answers) if each else ""
