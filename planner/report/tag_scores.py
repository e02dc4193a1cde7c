"""Each tag of a multi-label target is scored by itself, in a table and in a figure."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from planner.core.folds import Floats
from planner.core.numbers import fixed
from planner.core.predictions import FoldPrediction, concatenate
from planner.core.words import quoted_list, sentences
from planner.report.document import Figure, Panel, Table, number_columns, text_columns, titled
from planner.report.figures.style import LOOKS, NAME_LENGTH, RULE, WIDE, legend_above
from planner.report.pooling import pooled_name, tested_rows
from planner.report.text import shorten
from planner.trust.results import EvaluationResult

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_DRAWN = 30


@dataclass(frozen=True, eq=False)
class TagScores:
    """Each array has an entry for each tag, which is NaN where it would divide by zero."""

    precision: Floats
    recall: Floats
    f1: Floats


def tag_scores(result: EvaluationResult, model: str) -> TagScores:
    """The folds are pooled, since a single one may hold few rows of a tag. Seeds are averaged."""
    by_seed = []
    for folds in result.predictions[model].by_seed.values():
        made = concatenate(folds)
        truth = result.observations.truth[made.rows]
        hits = (truth * made.predicted).sum(axis=0)
        actual, flagged = truth.sum(axis=0), made.predicted.sum(axis=0)
        with np.errstate(invalid="ignore"):
            by_seed.append([hits / flagged, hits / actual, 2 * hits / (actual + flagged)])
    return TagScores(*np.mean(by_seed, axis=0))


def tag_table(result: EvaluationResult) -> Table:
    kind, truth = result.observations.kind, result.observations.truth[tested_rows(result)]
    ours, theirs = tag_scores(result, "candidate"), tag_scores(result, "strong")
    scores = np.column_stack([ours.precision, ours.recall, ours.f1, theirs.f1]).tolist()
    rows = tuple(
        (tag, f"{support:,}", *("–" if np.isnan(score) else fixed(score, 3) for score in own))
        for tag, support, own in zip(kind.classes, kind.counts(truth), scores, strict=True)
    )
    caption = titled(
        "The candidate's scores for each tag",
        f"They come from {pooled_name(result, all_seeds=True)}.",
    )
    titles = number_columns("Support", "Precision", "Recall", "F1", "Strong baseline's F1")
    untagged, untrained = int((~truth.any(axis=1)).sum()), _untrained(result)
    notes = [f"Support counts those of the {len(truth):,} tested observations that have the tag."]
    if np.isnan(scores).any():
        notes.append("A dash marks a score that would divide by zero.")
    if untagged:
        notes.append(f"No tag applies to {untagged:,} of them, and those are scored too.")
    if untrained:
        notes.append(f"Some training part lacked {quoted_list(untrained, 20)}.")
    return Table("tag-scores", caption, text_columns("Tag") + titles, rows, sentences(*notes))


def _untrained(result: EvaluationResult) -> list[str]:
    if not result.hypothesis.resampling.trains:
        return []
    has = result.observations.truth == 1
    learnt = np.all([has[fold.split.train].any(axis=0) for fold in result.folds.outer], axis=0)
    return [result.observations.classes[place] for place in np.flatnonzero(~learnt)]


def tag_figure(result: EvaluationResult, _: dict[str, FoldPrediction]) -> list[Figure]:
    kind = result.observations.kind
    support = np.array(kind.counts(result.observations.truth[tested_rows(result)]))
    shown = np.argsort(-support, kind="stable")[:_MOST_DRAWN]
    ticks = [f"{shorten(kind.classes[n], NAME_LENGTH)} ({support[n]:,})" for n in shown]
    scores = {key: tag_scores(result, key).f1[shown] for key in LOOKS}
    names = [shorten(result.verdict.models[key].name, NAME_LENGTH) for key in LOOKS]
    which = "each tag" if len(shown) == len(support) else f"the {len(shown)} commonest tags"
    caption = titled(
        f"F1 for {which}",
        f"The scores come from {pooled_name(result, all_seeds=True)}. "
        "Brackets give each tag's support.",
    )
    draw = partial(_dots, ticks=ticks, scores=scores, names=names)
    panel = Panel("tag-f1", "F1 for each tag", (WIDE, 1.2 + 0.24 * len(shown)), draw)
    return [Figure("tags", caption, (panel,))]


def _dots(axes: "Axes", ticks: list[str], scores: dict[str, Floats], names: list[str]) -> None:
    places, marks = np.arange(len(ticks)), []
    axes.hlines(places, 0, 1, color=RULE, linewidth=0.6, zorder=1)
    for shift, (key, values) in zip((-0.12, 0.12), scores.items(), strict=True):
        look: dict[str, Any] = LOOKS[key] | {"linestyle": "none"}
        marks += axes.plot(values, places + shift, **look, markersize=5, clip_on=False)
    axes.set_yticks(places, ticks)
    axes.set(xlabel="F1", xlim=(-0.02, 1.02), ylim=(len(ticks) - 0.5, -0.5))
    legend_above(axes, marks, names)
