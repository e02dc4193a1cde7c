"""These clauses hold the candidate against the two baselines."""

from collections.abc import Iterable

from planner.core.message import say
from planner.core.numbers import Scale, level, p_statement, stated
from planner.core.verdict import Clause, Outcome, VerdictWord
from planner.core.words import sentences
from planner.measures.measure import Measure
from planner.plan.schema import Success
from planner.stats.comparisons import Evidence
from planner.stats.success_rule import judged_value, strong_condition, trivial_condition

Ruling = tuple[Outcome, str]
"""A ruling is an outcome with its reason."""


def verdict_word(clauses: Iterable[Clause]) -> VerdictWord:
    outcomes = {clause.outcome for clause in clauses}
    if "failed" in outcomes:
        return "not_supported"
    return "supported" if outcomes == {"met"} else "inconclusive"


def trivial_clause(metric: Measure, evidence: Evidence, scale: Scale) -> Clause:
    rule = trivial_condition(scale.alpha, metric.label, is_loss=not metric.higher_is_better)
    outcome, reason = _beats_trivial(evidence)
    return Clause("trivial", outcome, rule, sentences(_found(evidence, scale), reason))


def _beats_trivial(evidence: Evidence) -> Ruling:
    interval = evidence.comparison.interval
    if evidence.sure_sign is not None:
        if evidence.sure_sign > 0:
            return "met", say("ruling.positive")
        return "failed", say("ruling.not_positive")
    if interval is None:
        return "unresolved", ""
    if interval[0] > 0:
        return "met", say("ruling.above", limit=0)
    if interval[1] <= 0:
        return "failed", say("ruling.no_gain")
    return "unresolved", say("ruling.includes_zero")


def strong_clause(criterion: Success, metric: Measure, evidence: Evidence, scale: Scale) -> Clause:
    is_loss = not metric.higher_is_better
    rule = strong_condition(criterion, scale.alpha, metric.label, is_loss=is_loss)
    found = _found(evidence, scale)
    if evidence.comparison.interval is None:
        return Clause("strong", "unresolved", rule, found)
    lower, upper = evidence.comparison.interval
    margin = criterion.margin or 0.0
    match criterion.claim:
        case "superiority":
            outcome, reason = _superiority(criterion, scale.alpha, evidence, lower, upper)
        case "non_inferiority":
            outcome, reason = _non_inferiority(margin, evidence.tolerance, lower, upper)
        case "equivalence":
            outcome, reason = _equivalence(margin, evidence.tolerance, lower, upper)
    return Clause("strong", outcome, rule, sentences(found, reason))


def _superiority(
    criterion: Success, alpha: float, evidence: Evidence, lower: float, upper: float
) -> Ruling:
    gain, p = evidence.comparison.gain, evidence.comparison.p
    assert gain is not None and p is not None
    least = criterion.min_gain or 0.0
    needed, reached, test = stated(least), least - evidence.tolerance, p_statement(p, alpha)
    if upper < reached:
        if upper < 0:
            return "failed", say("ruling.worse")
        if lower > 0:
            return "failed", say("ruling.too_small", least=needed)
        return "failed", say("ruling.ruled_out", least=needed)
    if lower <= 0:
        return "unresolved", say("ruling.only_p" if p < alpha else "ruling.neither", p=test)
    if p >= alpha:
        return "unresolved", say("ruling.only_interval", p=test, alpha=stated(alpha))
    judged = judged_value(criterion)
    if (lower if criterion.gain_judged_by == "lower_bound" else gain) < reached:
        return "unresolved", say("ruling.short", p=test, judged=judged, least=needed)
    if least:
        return "met", say("ruling.reached", p=test, judged=judged, least=needed)
    return "met", say("ruling.significant", p=test)


def _non_inferiority(margin: float, tolerance: float, lower: float, upper: float) -> Ruling:
    limit = stated(-margin)
    if lower > -margin + tolerance:
        return "met", say("ruling.above", limit=limit)
    if upper < -margin - tolerance:
        return "failed", say("ruling.inferior", limit=limit)
    return "unresolved", say("ruling.includes_margin", limit=limit)


def _equivalence(margin: float, tolerance: float, lower: float, upper: float) -> Ruling:
    edge = margin + tolerance
    if -edge <= lower and upper <= edge:
        return "met", say("ruling.within", margin=stated(margin))
    if lower > edge or upper < -edge:
        direction = "better" if lower > 0 else "worse"
        return "failed", say("ruling.outside", margin=stated(margin), direction=direction)
    return "unresolved", say("ruling.beyond", margin=stated(margin))


def _found(evidence: Evidence, scale: Scale) -> str:
    comparison = evidence.comparison
    if comparison.gain is None:
        return comparison.note
    gain, interval = scale.effect(comparison.gain, comparison.interval)
    if comparison.interval is None:
        return sentences(say("ruling.gain", gain=gain), comparison.note)
    coverage = level(comparison.level)
    return say("ruling.gain_and_interval", gain=gain, coverage=coverage, interval=interval)
