"""These figures show the planned comparison: the gain, the paired folds and the slices."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from planner.core.message import say
from planner.core.numbers import level, stated
from planner.core.verdict import Interval, Verdict
from planner.core.words import capital, capital_name, listing, words
from planner.report.document import Figure, Panel, titled
from planner.report.figures.style import (
    BLUE,
    INK,
    LOOKS,
    MUTED,
    NAME_LENGTH,
    RULE,
    WIDE,
    legend_above,
)
from planner.report.plan_words import mention
from planner.report.prose import name_of_test
from planner.report.text import shorten
from planner.trust.results import HypothesisResult, Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_SLICES = 24
_MOST_FOLDS = 100


@dataclass(frozen=True)
class _Estimate:
    label: str
    gain: float | None
    interval: Interval | None
    decides: bool = True


def gain_figure(result: Result) -> tuple[Figure, ...]:
    hypothesis, verdict = result.hypothesis, result.verdict
    main, rule = verdict.comparison, hypothesis.criterion
    if main.gain is None:
        return ()
    rows = [
        _Estimate(shorten(capital(name_of_test(c)), 36), c.gain, c.interval, c is main)
        for c in (main, verdict.corrected_comparison)
        if c
    ]
    if rule.claim == "superiority":
        limits = [rule.min_gain] if rule.min_gain else []
        legend = f"minimum gain {stated(rule.min_gain or 0)}"
    else:
        margin = rule.margin or 0
        limits = [-margin, margin] if rule.claim == "equivalence" else [-margin]
        legend = f"margin {'±' if len(limits) > 1 else '−'}{stated(margin)}"
    caption = (
        f"The gain in {verdict.metric_label} over {mention(verdict.models['strong'].name)} (dot) "
        f"with its {level(main.level)} interval (bar). "
        "Right of the solid line favours the candidate"
        + (f"; dashes mark the {legend}." if limits else ".")
    )
    gain, interval = hypothesis.scale(verdict).effect(main.gain, main.interval)
    draw = partial(_forest, rows=rows, limits=limits, legend=legend, metric=verdict.metric_label)
    panel = Panel("gain", f"Gain {gain}, interval {interval}", (WIDE, 1.1 + 0.35 * len(rows)), draw)
    return (Figure("gain", caption, (panel,)),)


def datasets_figure(result: HypothesisResult) -> tuple[Figure, ...]:
    verdict, own = (
        result.verdict,
        {name: r.verdict.comparison for name, r in result.datasets.items()},
    )
    rows = [_Estimate(shorten(n, NAME_LENGTH), c.gain, c.interval, False) for n, c in own.items()]
    rows.append(_Estimate("All data sets", verdict.comparison.gain, verdict.comparison.interval))
    ours, theirs = (mention(verdict.models[key].name) for key in LOOKS)
    tests = listing(dict.fromkeys(f"the {name_of_test(each)}" for each in own.values()))
    caption = titled(
        f"The gain of {ours} over {theirs} on each data set and over all of them (dot), with its "
        f"{level(verdict.comparison.level)} interval (bar)",
        "Right of the line favours the candidate.",
        f"The intervals of single data sets come from {tests}, are not adjusted for their "
        "number, and decide nothing.",
    )
    draw = partial(_forest, rows=rows, limits=[], legend="", metric=verdict.metric_label)
    panel = Panel("dataset-forest", "Gain on each data set", (WIDE, 1.1 + 0.24 * len(rows)), draw)
    return (Figure("dataset-forest", caption, (panel,)),)


def slice_figure(result: Result) -> tuple[Figure, ...]:
    hypothesis, verdict = result.hypothesis, result.verdict
    parts = list(verdict.slices)
    if all(part.gain is None for part in parts):
        return ()
    cut = ""
    if len(parts) > _MOST_SLICES:
        cut = f" Of {len(parts):,} slices, those with the lowest gains are shown."
        parts = sorted(parts, key=lambda part: (part.gain is None, part.gain))[:_MOST_SLICES]
    rows = []
    for part in parts:
        label = shorten(f"{part.slicing}: {part.label}", NAME_LENGTH)
        if part.metric != verdict.metric:
            label += f" ({words(part.metric.partition(':')[0])})"
        rows.append(_Estimate(label, part.gain, part.interval, part.outcome != "exempt"))
    drop = hypothesis.criterion.max_slice_drop
    caption = (
        f"The gain over {mention(verdict.models['strong'].name)} in each slice (dot) "
        f"with its unadjusted {level(1 - hypothesis.test.alpha)} interval (bar). "
        "Right of the solid line favours the candidate"
        + (f"; dashes mark the allowed drop of {stated(drop)}." if drop else ".")
        + ("" if all(row.decides for row in rows) else " Hollow dots are exempt.")
    )
    limits, legend = [-drop] if drop else [], f"allowed drop {stated(drop or 0)}"
    draw = partial(_forest, rows=rows, limits=limits, legend=legend, metric=verdict.metric_label)
    panel = Panel("slices", "Gain and interval in each slice", (WIDE, 1.1 + 0.26 * len(rows)), draw)
    return (Figure("slices", caption + cut, (panel,)),)


def _forest(
    axes: "Axes", rows: Sequence[_Estimate], limits: Sequence[float], legend: str, metric: str
) -> None:
    axes.axvline(0, color=INK, linewidth=1)
    for limit in limits:
        axes.axvline(limit, color=MUTED, linewidth=1, linestyle="--")
    if limits:
        above = ("data", "axes fraction")
        axes.annotate(legend, (limits[0], 1), xycoords=above, ha="center", va="bottom", color=MUTED)
    for place, row in enumerate(rows):
        colour = BLUE if row.decides else MUTED
        if row.interval:
            axes.plot(row.interval, [place, place], color=colour, linewidth=2, marker="|")
        if row.gain is None:
            axes.annotate(
                "cannot be scored",
                (0.5, place),
                xycoords=("axes fraction", "data"),
                ha="center",
                va="center",
                color=MUTED,
                backgroundcolor="white",
            )
        else:
            face = colour if row.decides else "white"
            axes.plot(row.gain, place, "o", color=colour, markerfacecolor=face, markersize=7)
    ends = [0, *limits, *(x for row in rows for x in (row.gain, *(row.interval or ())) if x)]
    room = 0.08 * (max(ends) - min(ends)) or 0.01
    axes.set(xlim=(min(ends) - room, max(ends) + room), ylim=(len(rows) - 0.4, -0.6))
    axes.set_yticks(range(len(rows)), [row.label for row in rows])
    axes.set_xlabel(f"Gain in {shorten(metric, 40)}")
    axes.locator_params(axis="x", nbins=5)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)


def paired_figure(result: Result) -> tuple[Figure, ...]:
    verdict = result.verdict
    folds = verdict.models["candidate"].folds
    if not 1 < len(folds) <= _MOST_FOLDS or all(score is None for score in folds):
        return ()
    caption = titled(
        f"{capital_name(verdict.metric_label)} on each fold",
        say("caption.paired", direction="higher" if verdict.higher_is_better else "lower"),
    )
    draw = partial(_pairs, verdict=verdict)
    panel = Panel("paired-folds", "Both models' scores on each fold", (WIDE, 2.5), draw)
    return (Figure("paired-folds", caption, (panel,)),)


def _pairs(axes: "Axes", verdict: Verdict) -> None:
    scores = {key: np.array(verdict.models[key].folds, dtype=np.float64) for key in LOOKS}
    folds = np.arange(1, len(scores["candidate"]) + 1)
    axes.vlines(folds, scores["strong"], scores["candidate"], color=RULE, linewidth=1.5)
    # The square is the larger, so that it frames a dot with the same score.
    sizes = {"candidate": 5, "strong": 7.5} if len(folds) <= 30 else {"candidate": 3, "strong": 4.5}
    marks = []
    for key, size in sizes.items():
        marks += axes.plot(folds, scores[key], **LOOKS[key], ms=size)
        marks[-1].set_linestyle("")
    axes.set(xlabel="Fold", ylabel=capital_name(shorten(verdict.metric_label, NAME_LENGTH)))
    axes.set_xticks(folds if len(folds) <= 15 else folds[4 :: 5 * (1 + len(folds) // 60)])
    axes.set_xlim(0.5, len(folds) + 0.5)
    axes.locator_params(axis="y", nbins=5)
    axes.margins(y=0.1)
    names = [shorten(verdict.models[key].name, NAME_LENGTH) for key in sizes]
    legend_above(axes, marks, names, ncols=2)
