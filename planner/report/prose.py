"""The result is put into words here. All of it follows from the verdict's clauses."""

from planner.core.message import Message, say
from planner.core.numbers import level, p_statement, stated
from planner.core.verdict import Comparison, Outcome, Verdict
from planner.core.words import capital, words
from planner.experiment.hypothesis import Hypothesis
from planner.report.plan_words import mention
from planner.report.text import clean
from planner.stats.caveats import subject_of

VERDICT_WORDS = {
    "supported": "Supported",
    "not_supported": "Not supported",
    "inconclusive": "Inconclusive",
    "not_tested": "Not tested",
}

_CONCLUSIONS = {
    "supported": "so the success criterion is met",
    "not_supported": "so the success criterion is not met",
    "inconclusive": "so the result is inconclusive",
}

_OBSTACLES: dict[tuple[str, Outcome], str] = {
    ("trivial", "failed"): "the candidate did not beat the trivial baseline",
    ("trivial", "unresolved"): "the candidate was not shown to beat the trivial baseline",
    ("slices", "failed"): "at least one slice dropped by more than {drop}",
    ("slices", "unresolved"): "the limit of {drop} on a drop in any slice was not shown to hold",
    ("gap", "failed"): "the candidate's {gap} differed by more than {limit} between the levels "
    "of {slicing}",
    ("gap", "unresolved"): "the limit of {limit} on the gap in {gap} by {slicing} was not shown "
    "to hold",
}


def result_sentence(hypothesis: Hypothesis, verdict: Verdict) -> str:
    """The sentence gives the finding, the effect with its interval and test, and what follows."""
    if verdict.verdict == "not_tested":
        return clean(
            "This hypothesis was not tested, since one before it was not supported. As a "
            f"description only, {_evidence(hypothesis, verdict)}."
        )
    outcomes: dict[str, Outcome] = {clause.name: clause.outcome for clause in verdict.clauses}
    drop = stated(hypothesis.criterion.max_slice_drop or 0)
    terms = {"drop": drop}
    if gap := verdict.gap:
        terms |= {"gap": gap.metric_label, "limit": stated(gap.at_most), "slicing": gap.slice}
    obstacles = [
        text.format(**terms)
        for (name, outcome), text in _OBSTACLES.items()
        if outcomes.get(name) == outcome
    ]
    found = finding(hypothesis, verdict)
    sentence = f"{found}: {_evidence(hypothesis, verdict)}"
    name = verdict.models["candidate"].name
    # Any other finding opens with the candidate's name, whose letter case is the author's.
    opens_with_our_words = mention(name) != name or found.code == _undecided(hypothesis)
    if scope := hypothesis.resampling.claim_scope:
        sentence = f"In {scope}, {sentence}"
    elif opens_with_our_words:
        sentence = capital(sentence)
    if obstacles:
        sentence += ", but " if outcomes["strong"] == "met" else ", and "
        sentence += " and ".join(obstacles)
    return clean(f"{sentence}, {_CONCLUSIONS[verdict.verdict]}.")


def caveats_on(subject: str, verdict: Verdict) -> list[str]:
    return [note for note in verdict.notes if subject_of(note) == subject]


def name_of_test(comparison: Comparison) -> str:
    return comparison.test_label or words(comparison.test)


def finding(hypothesis: Hypothesis, verdict: Verdict) -> Message:
    """This says how the candidate stands against the strong baseline."""
    rule, comparison = hypothesis.criterion, verdict.comparison
    outcome = next(clause.outcome for clause in verdict.clauses if clause.name == "strong")
    case: str = outcome
    significant = comparison.p is not None and comparison.p < hypothesis.test.alpha
    if rule.claim == "superiority" and significant and comparison.interval:
        low, high = comparison.interval
        if outcome == "met":
            case = "reached" if rule.min_gain else "met"
        elif high < 0:
            case = "worse"
        elif low > 0:
            case = "too_small" if outcome == "failed" else "short"
    least = stated(rule.min_gain or 0)
    return say(
        f"finding.{rule.claim}.{case}",
        ours=mention(verdict.models["candidate"].name),
        theirs=mention(verdict.models["strong"].name),
        least=least,
        minimum=say("finding.minimum", least=least) if rule.min_gain else "",
        margin=stated(rule.margin or 0),
        direction="better" if (comparison.gain or 0) > 0 else "worse",
    )


def _undecided(hypothesis: Hypothesis) -> str:
    return f"finding.{hypothesis.criterion.claim}.unresolved"


def _evidence(hypothesis: Hypothesis, verdict: Verdict) -> str:
    scale, comparison = hypothesis.scale(verdict), verdict.comparison
    candidate, strong = verdict.models["candidate"], verdict.models["strong"]
    if comparison.gain is None:
        return f"{verdict.metric_label} was undefined on at least one test part"
    ours, theirs = scale.pair(candidate.mean, strong.mean)
    mean = "mean " if len(candidate.folds) > 1 else ""
    loss = "" if verdict.higher_is_better else " (lower is better)"
    gain, interval = scale.effect(comparison.gain, comparison.interval)
    bounds = (
        f"{level(comparison.level)} interval {interval}" if comparison.interval else "no interval"
    )
    p = p_statement(comparison.p, hypothesis.test.alpha)
    if comparison.p is not None and hypothesis.criterion.claim != "superiority":
        p += " against no difference"
    test = f"{name_of_test(comparison)}, {p}" if hypothesis.resampling.tests else "no test"
    return (
        f"{mean}{verdict.metric_label}{loss} was {ours} against {theirs}, "
        f"a gain of {gain} ({bounds}; {test})"
    )
