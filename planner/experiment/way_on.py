"""This module says what follows from a verdict that does not support the claim.

The size of a new study comes from the width of this study's interval and from the plan's own
limits. The estimated gain plays no part, since power at that gain only restates the p-value.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from planner.core.folds import Folds
from planner.core.message import say, together
from planner.core.numbers import Scale, level, stated
from planner.core.power import Power
from planner.core.predictions import Observations
from planner.core.verdict import Clause, Gap, Verdict
from planner.experiment.hypothesis import Hypothesis
from planner.experiment.power import Curve, Outlook, Sample, design_of, obstacle
from planner.stats.gap import smallest_limit
from planner.stats.gap_clause import gap_scale
from planner.stats.power import POWER, scale_needed

_TO_HALVE = 4.0


@dataclass(frozen=True)
class WayOn:
    ruled_out: str = ""
    new_study: str = ""
    """This gives its size and what that buys, or says why no size can be given."""
    rows_needed: int | None = None
    groups_needed: int | None = None
    outlook: Outlook | None = None
    """This holds the detectable gain against rows, where that decides the size."""


def after_inconclusive(
    hypothesis: Hypothesis, verdict: Verdict, rows: tuple[Observations, Folds] | None
) -> WayOn:
    """A verdict over several data sets has no `rows`."""
    way = WayOn(ruled_out(hypothesis, verdict))
    if rows is None:
        return replace(way, new_study=say("way.more_data_sets"))
    if reason := obstacle(hypothesis):
        return replace(way, new_study=say("way.no_size", reason=reason))
    sample = Sample.of(hypothesis, *rows)
    open_clauses = [clause for clause in verdict.clauses if clause.outcome == "unresolved"]
    needs = [_need(hypothesis, verdict, sample, clause) for clause in open_clauses]
    if not needs or None in needs:
        return replace(way, new_study=say("way.no_size", reason=say("way.no_interval")))
    scale, aim, curve = max(filter(None, needs), key=lambda need: need[0])
    said = say("way.new_study", size=sample.words(scale), now=sample.words(), aim=aim)
    seeded = any(len(verdict.models[key].seeds) > 1 for key in ("candidate", "strong"))
    count, groups = sample.scaled(scale)
    outlook = Outlook(Power(None, count, groups), sample, (curve,)) if curve else None
    return WayOn(
        way.ruled_out, together(said, say("way.seeds") if seeded else ""), count, groups, outlook
    )


def ruled_out(hypothesis: Hypothesis, verdict: Verdict) -> str:
    comparison = verdict.comparison
    if comparison.interval is None:
        return ""
    low, high = comparison.interval
    _, *sizes = hypothesis.scale(verdict).sizes(comparison.gain, comparison.interval)
    ends = dict(zip(("low", "high"), sizes, strict=True))
    names = {"ours": "the candidate", "theirs": "the strong baseline"}
    case = "better" if low > 0 else "worse" if high < 0 else "either"
    return say(
        f"way.ruled_out.{case}",
        coverage=level(comparison.level),
        metric=verdict.metric_label,
        **ends,
        **names,
    )


def _need(
    hypothesis: Hypothesis, verdict: Verdict, sample: Sample, clause: Clause
) -> tuple[float, str, Curve | None] | None:
    """Say how many times as large a study must be for this clause, and what it then achieves.

    Where the study was large enough for the plan's limit, the result simply lies near that limit.
    No size is sure to settle it then, so the aim is an interval of half the width.
    """
    criterion, alpha = hypothesis.criterion, hypothesis.test.alpha
    halved = _TO_HALVE, say("way.aim.halve"), None
    if clause.name == "gap" and verdict.gap:
        if verdict.gap.interval is None:
            return None
        scale = (_smallest_gap_limit(verdict.gap, alpha) / verdict.gap.at_most) ** 2
        aim = say("way.aim.gap", power=POWER, limit=stated(verdict.gap.at_most))
        return (scale, aim, None) if scale > 1 else halved
    if clause.name == "slices":
        open_slices = [part for part in verdict.slices if part.outcome == "unresolved"]
        return halved if open_slices and all(part.interval for part in open_slices) else None
    comparison = verdict.comparison if clause.name == "strong" else verdict.trivial_comparison
    if comparison is None or comparison.interval is None:
        return None
    asked = criterion.min_gain or criterion.margin
    if clause.name != "strong" or not asked:
        return halved
    design, (low, high) = design_of(hypothesis, sample), comparison.interval
    spread = design.spread_behind((high - low) / 2, sample.units)

    def curve(scale: float) -> float:
        return design.detects(spread, scale * sample.units)

    needed = scale_needed(curve, asked)
    # The curve is for detecting a gain, or for equal models. A shown difference is past both.
    is_shown = low > 0 or high < 0
    if needed is None or needed <= (_TO_HALVE if is_shown else 1):
        return halved
    aim = say(f"way.aim.{criterion.claim}", power=POWER, asked=stated(asked))
    return needed, aim, curve


def _smallest_gap_limit(gap: Gap, alpha: float) -> float:
    widths = [np.ptp(each.interval) for each in gap.levels if each.interval and not each.exempt]
    return smallest_limit(np.array(widths) / 2 / ndtri(1 - alpha / 2), alpha, POWER)


def shortfalls(hypothesis: Hypothesis, verdict: Verdict) -> Iterator[str]:
    """Say of each failed clause how far it is from its limit."""
    scale = hypothesis.scale(verdict)
    for clause in verdict.clauses:
        if clause.outcome == "failed":
            yield _shortfall(hypothesis, verdict, clause, scale)


def _shortfall(hypothesis: Hypothesis, verdict: Verdict, clause: Clause, scale: Scale) -> str:
    criterion = hypothesis.criterion
    if clause.name == "gap" and (gap := verdict.gap):
        what = say("way.what.gap", metric=gap.metric_label, slicing=gap.slice)
        nearest = None if gap.at_least is None else (gap.at_least, math.inf)
        return _missed(what, gap.difference, nearest, gap.at_most, gap_scale(gap))
    if clause.name == "slices":
        harmed = (part for part in verdict.slices if part.outcome == "failed")
        worst = min(harmed, key=lambda part: part.gain or 0.0)
        what = say("way.what.slice", name=f"{worst.slicing}: {worst.label}")
        limit = -(criterion.max_slice_drop or 0)
        return _missed(what, worst.gain, worst.adjusted_interval, limit, scale)
    comparison, limit = verdict.trivial_comparison or verdict.comparison, 0.0
    if clause.name == "strong":
        comparison, limit = verdict.comparison, criterion.min_gain or -(criterion.margin or 0)
        if criterion.claim == "equivalence":
            limit = math.copysign(limit, comparison.gain or 0)
    what = say(f"way.what.{clause.name}", metric=verdict.metric_label)
    return _missed(what, comparison.gain, comparison.interval, limit, scale)


def _missed(
    what: str, value: float | None, ends: tuple[float, float] | None, limit: float, scale: Scale
) -> str:
    if value is None:
        return ""
    # A miss must not be rounded to nothing.
    scale = replace(scale, limits=(0.0,))
    side = "over" if value > limit else "short"
    least = min(abs(end - limit) for end in ends) if ends else None
    by, at_least, _ = scale.sizes(abs(value - limit), None if least is None else (least, least))
    bound = say("way.at_least", least=at_least) if ends else ""
    return say(f"way.missed.{side}", what=what, limit=stated(limit or 0), by=by, bound=bound)
