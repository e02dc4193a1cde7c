"""This clause requires that no slice drops by more than the plan allows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from planner.core.message import say, together
from planner.core.numbers import Scale, stated
from planner.core.rules import Rules
from planner.core.verdict import Clause, Outcome, SliceResult
from planner.core.words import sentences
from planner.measures.measure import Measure
from planner.plan.schema import Success
from planner.stats.inference import ROUNDING
from planner.stats.slices import ScoredSlice
from planner.stats.success_rule import exemption, slice_condition

MATERIAL = 0.005
"""A gain on ranks that lies further than this from the published gain is worth a note."""


def judge_slices(
    criterion: Success, metric: Measure, scored: Sequence[ScoredSlice], scale: Scale, rules: Rules
) -> tuple[tuple[SliceResult, ...], Clause | None]:
    drop = criterion.max_slice_drop
    results = tuple(_judged(criterion, one, scale) for one in scored)
    if drop is None:
        return results, None
    outcomes = {result.outcome for result in results}
    outcome: Outcome = "met"
    if outcomes & {"failed", "unresolved"}:
        outcome = "failed" if "failed" in outcomes else "unresolved"
    exempt = [result for result in results if result.outcome == "exempt"]
    disputed: list[SliceResult] = []
    plain: list[SliceResult] = []
    for one, result in zip(scored, results, strict=True):
        if result.outcome == _outcome(criterion, one, drop):
            plain.append(result)
        else:
            disputed.append(result)
    found = _detail(criterion, outcome, plain, drop, scale)
    tested = any(_was_tested(result, drop) for result in results)
    if outcome == "met" and not tested and rules.needs_a_judged_slice:
        outcome, found = "unresolved", say("ruling.no_slice_judged")
    detail = sentences(
        found, _naming("ruling.slices_disputed", disputed), _naming("ruling.slices_exempt", exempt)
    )
    condition = slice_condition(criterion, scale.alpha, metric.label)
    rule = sentences(condition, exemption(criterion) or "")
    return results, Clause("slices", outcome, rule, detail)


def _was_tested(result: SliceResult, drop: float) -> bool:
    """A slice that has no interval meets `harm_shown` however far it drops, so it tests nothing."""
    if result.outcome == "exempt" or result.gain is None:
        return False
    return result.adjusted_interval is not None or result.gain >= -drop - ROUNDING


def _judged(criterion: Success, one: ScoredSlice, scale: Scale) -> SliceResult:
    """A slice is met or failed only where pooled scores and ranks within each fold agree."""
    drop, result, ranks = criterion.max_slice_drop, one.result, one.on_ranks
    if drop is not None:
        result = replace(result, outcome=_outcome(criterion, one, drop))
    if ranks is None or ranks.result.gain is None or result.gain is None:
        return result
    other = None if drop is None else _outcome(criterion, ranks, drop)
    agree = other == result.outcome
    if agree and abs(ranks.result.gain - result.gain) <= MATERIAL:
        return result
    gain = say("note.gain_on_ranks", gain=scale.gain(ranks.result.gain))
    note = together(result.note, gain, say("note.pooling"))
    if agree:
        return replace(result, note=note)
    dispute = say("note.ranks_disagree", pooled=result.outcome, ranked=other)
    return replace(result, outcome="unresolved", note=together(note, dispute))


def _outcome(criterion: Success, one: ScoredSlice, drop: float) -> Outcome | Literal["exempt"]:
    result, limit = one.result, -drop - one.tolerance
    if one.exempt:
        return "exempt"
    if result.gain is None:
        return "unresolved"
    if result.adjusted_interval is not None and result.adjusted_interval[1] < limit:
        return "failed"
    if criterion.slices_judged_by == "harm_shown":
        return "met"
    held = _held(criterion, result)
    return "met" if held is not None and held >= limit else "unresolved"


def _held(criterion: Success, result: SliceResult) -> float | None:
    """This number is held against the limit."""
    if criterion.slices_judged_by == "lower_bound":
        return None if result.interval is None else result.interval[0]
    return result.gain


def _detail(
    criterion: Success, outcome: Outcome, results: Sequence[SliceResult], drop: float, scale: Scale
) -> str:
    limit, way = stated(-drop), criterion.slices_judged_by
    what = "lower bound" if way == "lower_bound" else "gain"
    deciding = [result for result in results if result.outcome == outcome]
    if not deciding and outcome == "met":
        return say("ruling.no_slice_judged")
    if outcome == "failed":
        harmed = [f"{_name(result)} (gain {scale.gain(result.gain)})" for result in deciding]
        return say("ruling.harm", slices=harmed, limit=limit)
    valued = sorted(
        ((value, result) for result in deciding if (value := _held(criterion, result)) is not None),
        key=lambda entry: entry[0],
    )
    if outcome == "met":
        value, result = valued[0]
        lowest = say("ruling.lowest_slice", value=what, gain=scale.gain(value), name=_name(result))
        if way == "harm_shown":
            return sentences(say("ruling.no_harm_shown"), lowest)
        return sentences(say("ruling.no_slice_below", value=what, limit=limit), lowest)
    below = [f"{_name(result)} ({scale.gain(value)})" for value, result in valued]
    unscored = [result for result in deciding if result.gain is None]
    unbounded = [r for r in deciding if r.gain is not None and _held(criterion, r) is None]
    return sentences(
        say("ruling.slices_below", value=what, limit=limit, slices=below) if below else "",
        _naming("ruling.slices_unscored", unscored),
        _naming("ruling.slices_unbounded", unbounded),
    )


def _name(result: SliceResult) -> str:
    return f'"{result.slicing}: {result.label}"'


def _naming(code: str, results: Sequence[SliceResult]) -> str:
    """The message about these slices is empty where there are none."""
    return say(code, slices=[_name(result) for result in results]) if results else ""
