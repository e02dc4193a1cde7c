"""Pooled predictions give each slice's scores, and its gain over the strong baseline."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from planner.core.message import say, together
from planner.core.predictions import EachSeed, Slicing
from planner.core.verdict import Interval, SliceResult
from planner.measures.measure import Measure, resolve
from planner.plan.schema import Metric
from planner.resampling.scheme import Resampling
from planner.stats.bootstrap import bootstrap
from planner.stats.comparisons import ResampleResult
from planner.stats.inference import Inference, PairedRows, snapped, tolerance_for
from planner.stats.over_folds import t_quantile
from planner.stats.scoring import for_pooled, pool, pool_ranks, predict_alike, take
from planner.stats.unit_sums import unit_codes

MOST_UNITS = 1000
"""This is lower than for the plan's own test, because a plan may have many slices."""
_RIVALS = ("candidate", "strong")
_TAIL = 10
"""An interval that is read straight off the resamples needs this many beyond each end."""


@dataclass(frozen=True)
class ScoredSlice:
    result: SliceResult
    exempt: bool
    tolerance: float = 0.0
    inference: Inference = field(default_factory=Inference)
    on_ranks: "ScoredSlice | None" = None
    """This is the same slice on ranks within each fold, where folds' scales could sway it."""


def score_slices(resampled: ResampleResult) -> list[ScoredSlice]:
    if not resampled.observations.slicings:
        return []
    metric, alpha = resampled.metric, resampled.test.alpha
    parts = resampled.predictions
    if not resampled.resampling.scores_each_fold:
        parts = {key: made.as_one_fold() for key, made in parts.items()}
    pooled = {key: pool(metric, made) for key, made in parts.items()}
    mixes_scales = len(parts["candidate"].by_fold) > 1 and _compares_scores(metric)
    ranked = {key: pool_ranks(parts[key]) for key in _RIVALS} if mixes_scales else {}
    judged = resampled.criterion.max_slice_drop is not None
    scored = []
    for slicing, label, places in _members(resampled, pooled["candidate"][0].rows):
        one = _score(resampled, slicing, label, _cut(pooled, places))
        if ranked and one.result.gain is not None and one.result.metric == metric.name:
            infer = judged and not one.exempt
            on_ranks = _score(resampled, slicing, label, _cut(ranked, places), infer=infer)
            one = replace(one, on_ranks=on_ranks)
        scored.append(one)
    family = sum(one.result.gain is not None and not one.exempt for one in scored)

    def with_intervals(one: ScoredSlice) -> ScoredSlice:
        adjusted = None if one.exempt or not family else one.inference.interval(alpha / family)
        interval = one.inference.interval(alpha)
        result = replace(one.result, interval=interval, adjusted_interval=adjusted)
        return replace(one, result=result, on_ranks=one.on_ranks and with_intervals(one.on_ranks))

    return [with_intervals(one) for one in scored]


def metric_for_slice(
    primary: Measure, spec: Metric, classes: tuple[str, ...], present: tuple[int, ...]
) -> Measure | None:
    """Find the metric that can score rows of just these classes, if any. It needs no fit."""
    kind, focus = primary.definition, primary.options.focus
    primary = primary.with_options(present_only=True)
    two = len(classes) == 2
    if primary.options.tags:
        by_tag = kind.scope in ("rate", "curve")
        return None if by_tag and not (present if focus is None else focus in present) else primary
    if not classes or (kind.scope == "rows" and primary.base_name != "accuracy"):
        return primary
    if focus is not None and focus not in present:
        return primary if kind.divides_by == "negatives" else None
    if len(present) != 1:
        return primary
    if two and present == (1,):
        return resolve("recall", spec, classes)
    if primary.base_name == "accuracy":
        return primary
    if two and primary.base_name == "mcc":
        return None
    return resolve(f"recall:{classes[present[0]]}", spec, classes)


def _compares_scores(metric: Measure) -> bool:
    """Tell whether pooling sets one fold's scores against another's. "Top k" never does."""
    kind = metric.definition
    return metric.needs == "score" and kind.scope != "rows" and not kind.marked


def _cut(models: dict[str, EachSeed], places: NDArray[np.intp]) -> dict[str, EachSeed]:
    return {key: take(each, places) for key, each in models.items()}


def _members(
    resampled: ResampleResult, rows: NDArray[np.intp]
) -> Iterator[tuple[str, str, NDArray[np.intp]]]:
    for slicing in resampled.observations.slicings:
        codes = slicing.codes[rows]
        ends = np.cumsum(np.bincount(codes, minlength=len(slicing.labels)))
        parts = np.split(np.argsort(codes, kind="stable"), ends[:-1])
        untested = never_tested(slicing, resampled.resampling, rows)
        for label, places in zip(slicing.labels, parts, strict=True):
            if label not in untested:
                yield slicing.name, label, places


def never_tested(slicing: Slicing, scheme: Resampling, tested: NDArray[np.intp]) -> set[str]:
    """These are the training sites of a given split that follows this very slicing."""
    if scheme.given_parts is None:
        return set()
    count = len(slicing.labels)
    inside, whole = (
        np.bincount(c, minlength=count) for c in (slicing.codes[tested], slicing.codes)
    )
    follows = ((inside == 0) | (inside == whole)).all()
    return {
        label for label, rows in zip(slicing.labels, inside, strict=True) if follows and not rows
    }


def _score(
    resampled: ResampleResult,
    slicing: str,
    label: str,
    models: dict[str, EachSeed],
    *,
    infer: bool = True,
) -> ScoredSlice:
    observations, primary = resampled.observations, for_pooled(resampled.metric)
    rows = models["candidate"][0].rows
    distinct, truth = np.flatnonzero(np.bincount(rows)), observations.truth[rows]
    labels = observations.truth[distinct]
    present, positives = observations.kind.present(labels), observations.kind.positives(labels)
    blank: dict[str, float | None] = dict.fromkeys(resampled.models)
    unscored = SliceResult(
        slicing, label, len(distinct), positives, primary.name, blank, None, None
    )
    metric = (
        metric_for_slice(primary, resampled.spec, observations.classes, present)
        if len(rows) and not observations.kind.unscorable(labels)
        else None
    )
    # Rows that the metric cannot score are no cases. Both counts are fixed before any fit.
    exempt = (0 if metric is None else len(distinct)) < (resampled.criterion.min_slice_cases or 0)
    held = [observations.classes[index] for index in present]
    note = ""
    if metric is None:
        note = say("note.empty_slice")
        if len(rows) and not present:
            note = say("note.too_few_events")
        elif present:
            note = say("note.too_few_classes", classes=held, metric=primary.label)
        return ScoredSlice(replace(unscored, note=note), exempt)
    if metric.name != primary.name:
        note = say("note.scored_by_recall", classes=held)
    elif _averages(metric) and len(present) < len(observations.classes):
        note = say("note.some_classes", classes=held)
    scores = blank | {key: metric.score_over_seeds(truth, own) for key, own in models.items()}
    result = replace(unscored, metric=metric.name, scores=scores)
    ours, theirs = scores["candidate"], scores["strong"]
    if ours is None or theirs is None:
        lacking = [resampled.models[key].name for key in _RIVALS if scores[key] is None]
        why = say("note.undefined_in_slice", metric=metric.label, names=lacking)
        return ScoredSlice(replace(result, note=together(note, why)), exempt)
    tolerance = tolerance_for(metric, ours, theirs)
    gain = snapped(metric.sign * (ours - theirs), tolerance)
    groups = None if observations.groups is None else observations.groups[rows]
    pair = PairedRows(
        metric,
        truth,
        models["candidate"],
        models["strong"],
        gain,
        tolerance,
        groups,
        resampled.test.resamples,
        resampled.seed,
        guards_small_samples=resampled.rules.guards_small_samples,
        has_margin=resampled.criterion.slices_judged_by == "lower_bound",
    )
    is_share = metric.base_name == "accuracy" or (
        metric.base_name == "recall" and len(present) == 1
    )
    inference = _infer(pair, is_share) if infer else Inference()
    result = replace(result, gain=gain, note=together(note, inference.note))
    return ScoredSlice(result, exempt, tolerance, inference)


def _averages(metric: Measure) -> bool:
    per_class = metric.definition.scope in ("rate", "curve") and metric.options.focus is None
    return (
        per_class and metric.options.average == "macro"
    ) or metric.base_name == "balanced_accuracy"


def _infer(pair: PairedRows, is_share: bool) -> Inference:
    inference = bootstrap(pair, MOST_UNITS)
    units, gain = int(unit_codes(pair).max()) + 1, pair.gain
    if inference.no_variance:
        alike = predict_alike(pair.metric, pair.candidate, pair.other)
        why = "note.alike_in_slice" if alike else "note.constant_in_slice"
        if not is_share:
            return Inference(note=say(why, consequence=say("note.so_no_interval")))

        def unseen(alpha: float) -> Interval:
            """Up to this share of units could behave otherwise without one being drawn."""
            share = 1 - (alpha / 2) ** (1 / units)
            return gain - share * (1 + gain), gain + share * (1 - gain)

        return Inference(unseen, note=say(why, consequence=""))

    def interval(alpha: float) -> Interval | None:
        """A Bonferroni level can lie beyond the resamples; Student's t then stretches the ends."""
        reach = max(alpha, 2 * _TAIL / pair.resamples)
        ends = inference.interval(reach)
        if ends is None or reach == alpha:
            return ends
        stretch = t_quantile(units - 1, alpha) / t_quantile(units - 1, reach)
        span = pair.metric.high - pair.metric.low
        lower, upper = (gain + stretch * (end - gain) for end in ends)
        return max(-span, min(lower, ends[0])), min(span, max(upper, ends[1]))

    return Inference(interval, note=inference.note)
