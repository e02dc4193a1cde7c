"""This clause requires that the candidate serves the levels of one slice alike."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from planner.core.folds import Codes, Floats
from planner.core.message import say, together
from planner.core.numbers import Scale, decimals_for, level, stated
from planner.core.predictions import FoldPrediction, Observations, Slicing, concatenate
from planner.core.verdict import Clause, Gap, GapLevel, Outcome
from planner.core.words import sentences
from planner.measures.tally import defined
from planner.plan.schema import MaxGap, Success
from planner.stats.comparisons import ResampleResult
from planner.stats.gap import LevelMeans, levels_of, stretches_of
from planner.stats.gap_metrics import GAP_METRICS, gap_label, gap_terms, split_name
from planner.stats.inference import ROUNDING
from planner.stats.slices import never_tested
from planner.stats.success_rule import exemption, gap_condition


def judge_gap(resampled: ResampleResult) -> tuple[Gap | None, Clause | None]:
    criterion, observations = resampled.criterion, resampled.observations
    limit, alpha = criterion.max_gap, resampled.test.alpha
    if limit is None:
        return None, None
    slicing = slicing_of(limit, observations)
    seeds = resampled.predictions["candidate"].by_seed.values()
    made = concatenate([fold for folds in seeds for fold in folds])
    levels = pooled_levels(limit, observations, made)
    tested = np.unique(made.rows)
    rows = np.bincount(slicing.codes[tested], minlength=len(slicing.labels))
    untested = never_tested(slicing, resampled.resampling, tested)
    shown = np.array([label not in untested for label in slicing.labels])
    judged = shown & ~exempt_levels(criterion, observations, tested)
    low, high = levels.ends(alpha)
    each = tuple(
        GapLevel(
            label,
            int(rows[n]),
            round(levels.cases[n]),
            defined(levels.scores[n]),
            (float(low[n]), float(high[n])) if np.isfinite(high[n]) else None,
            exempt=not judged[n],
        )
        for n, label in enumerate(slicing.labels)
        if shown[n]
    )
    scores = levels.scores[judged & np.isfinite(levels.scores)]
    ends = levels.gap_ends(alpha, judged)
    gap = Gap(
        slice=limit.slice,
        metric=limit.metric,
        metric_label=gap_label(limit.metric),
        at_most=limit.at_most,
        difference=float(np.ptp(scores)) if len(scores) > 1 else None,
        # A level without an interval could lie anywhere, so the gap then has no upper end.
        interval=ends if np.isfinite(high[judged]).all() else None,
        at_least=ends[0] if ends else None,
        level=1 - alpha,
        levels=each,
    )
    outcome, detail = ruling(gap)
    rule = sentences(gap_condition(limit, alpha), exemption(criterion) or "")
    return gap, Clause("gap", outcome, rule, str(detail))


def slicing_of(limit: MaxGap, observations: Observations) -> Slicing:
    return next(each for each in observations.slicings if each.name == limit.slice)


def pooled_levels(limit: MaxGap, observations: Observations, made: FoldPrediction) -> LevelMeans:
    """A row that was predicted in several repeats, or under several seeds, is shared among them."""
    slicing, rows = slicing_of(limit, observations), made.rows
    values, is_case = gap_terms(
        limit.metric, observations.classes, observations.truth[rows], made.predicted
    )
    units: Codes = rows if observations.groups is None else observations.groups[rows]
    if observations.times is not None and observations.groups is None:
        units = stretches_of(observations.times[rows], slicing.codes[rows])
    metric = GAP_METRICS[split_name(limit.metric)[0]]
    weights = is_case / np.bincount(rows)[rows]
    return levels_of(metric, values, weights, slicing.codes[rows], len(slicing.labels), units)


def cases_by_label(limit: MaxGap, observations: Observations, tested: Codes) -> Floats:
    """Count each level's cases as a model without errors would have them. That needs no fit."""
    slicing, truth = slicing_of(limit, observations), observations.truth[tested]
    is_case = gap_terms(limit.metric, observations.classes, truth, truth)[1]
    return np.bincount(slicing.codes[tested], is_case, len(slicing.labels)).astype(np.float64)


def exempt_levels(
    criterion: Success, observations: Observations, tested: Codes
) -> NDArray[np.bool_]:
    """As in the slice clause, a level counts by its rows, or as empty if none can be scored."""
    assert criterion.max_gap
    slicing = slicing_of(criterion.max_gap, observations)
    rows = np.bincount(slicing.codes[tested], minlength=len(slicing.labels))
    scorable = cases_by_label(criterion.max_gap, observations, tested) > 0
    return np.where(scorable, rows, 0) < (criterion.min_slice_cases or 0)


def gap_scale(gap: Gap) -> Scale:
    decimals = decimals_for(each.score for each in gap.levels)
    return Scale(decimals, (gap.at_most,), 1 - gap.level, decimals)


def extremes(gap: Gap) -> tuple[GapLevel, GapLevel]:
    """Give the judged levels with the lowest and the highest score. The gap must be defined."""
    scored = (each for each in gap.levels if each.score is not None and not each.exempt)
    ordered = sorted(scored, key=lambda each: each.score or 0.0)
    return ordered[0], ordered[-1]


def gap_found(gap: Gap) -> str:
    """The sentence is empty where fewer than two levels have a score."""
    if gap.difference is None:
        return ""
    scale, (lowest, highest) = gap_scale(gap), extremes(gap)
    difference, low, high = scale.sizes(gap.difference, gap.interval)
    bounds = say("gap.interval", coverage=level(gap.level), low=low, high=high)
    return say(
        "gap.found",
        metric=gap.metric_label,
        slicing=gap.slice,
        low=scale.score(lowest.score),
        lowest=lowest.label,
        high=scale.score(highest.score),
        highest=highest.label,
        difference=difference,
        interval=bounds if gap.interval else say("gap.no_interval"),
    )


def ruling(gap: Gap) -> tuple[Outcome, str]:
    limit, judged = stated(gap.at_most), [each for each in gap.levels if not each.exempt]
    tolerance = ROUNDING * gap.at_most
    outcome: Outcome = "unresolved"
    if gap.at_least is not None and gap.at_least > gap.at_most + tolerance:
        outcome = "failed"
    elif gap.interval and gap.interval[1] <= gap.at_most + tolerance:
        outcome = "met"
    reason = say(f"gap.{outcome}", limit=limit)
    if len(judged) < 2:
        reason = say("gap.one_level")
    elif outcome == "failed" and not gap.interval:
        reason = say("gap.failed_in_part", limit=limit)
    cases = GAP_METRICS[split_name(gap.metric)[0]].cases
    return outcome, together(
        gap_found(gap),
        _naming("gap.empty", [each for each in judged if each.score is None], cases),
        _naming("gap.thin", [e for e in judged if e.score is not None and not e.interval], cases),
        reason,
        _naming("gap.exempt", [each for each in gap.levels if each.exempt], cases),
    )


def _naming(code: str, levels: Sequence[GapLevel], cases: str) -> str:
    return say(code, levels=[each.label for each in levels], cases=cases) if levels else ""
