"""These figures show the pooled out-of-fold predictions as ROC, precision and reliability curves.

The points of a curve are thinned, so that any number of rows draws as fast.
"""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from planner.core.folds import Floats
from planner.core.message import say
from planner.core.numbers import percent
from planner.core.predictions import FoldPrediction
from planner.measures.curves import levels
from planner.report.document import Figure, Panel, titled
from planner.report.figures.errors import confusion_figure, residual_figure
from planner.report.figures.forecasts import forecast_figures
from planner.report.figures.style import (
    CLASS_LOOKS,
    LOOKS,
    NAME_LENGTH,
    REFERENCE,
    SQUARE,
    legend_above,
)
from planner.report.figures.survival import kaplan_meier_figure
from planner.report.pooling import gives_labels, mixed_scales, pooled, pooled_name
from planner.report.tag_scores import tag_figure
from planner.report.text import shorten
from planner.trust.results import EvaluationResult

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Outcomes = NDArray[np.bool_]

_STEPS = 400


@dataclass(frozen=True, eq=False)
class Rates:
    """The rates are taken at each threshold, from the highest score down."""

    false_positive: Floats
    recall: Floats
    precision: Floats


def rates(positive: Outcomes, scores: Floats) -> Rates:
    """Both classes must occur. A point is kept wherever either curve has moved visibly."""
    _, level = levels(scores)
    hits, flagged = np.cumsum(np.bincount(level, positive)), np.cumsum(np.bincount(level))
    misses = flagged - hits
    full = np.stack([misses / misses[-1], hits / hits[-1], hits / flagged])
    travelled = np.cumsum(np.abs(np.diff(full, prepend=full[:, :1])).sum(axis=0))
    step = max(1 / _STEPS, travelled[-1] / (4 * _STEPS))
    moved = np.flatnonzero(np.diff(travelled // step))
    kept = np.unique(np.concatenate([[0, len(hits) - 1], moved, moved + 1]))
    return Rates(*full[:, kept])


def operating_point(positive: Outcomes, flagged: Outcomes) -> tuple[float, float, float]:
    """The point is the false-positive rate, recall and precision (NaN if nothing is flagged)."""
    precision = float(positive[flagged].mean()) if flagged.any() else float("nan")
    return float(flagged[~positive].mean()), float(flagged[positive].mean()), precision


def reliability(
    positive: Outcomes, chances: Floats, bins: int = 10
) -> tuple[Floats, Floats, Floats]:
    """Each filled bin of equal width gets its mean probability, observed share and count."""
    place = np.searchsorted(np.linspace(0, 1, bins + 1)[1:-1], chances)
    counts = np.bincount(place).astype(np.float64)
    filled = counts > 0
    stated, seen = (np.bincount(place, v)[filled] / counts[filled] for v in (chances, positive))
    return stated, seen, counts[filled]


@dataclass(frozen=True, eq=False)
class _Series:
    name: str
    look: dict[str, Any]
    positive: Outcomes
    scores: Floats
    flagged: Outcomes | None


def diagnostic_figures(result: EvaluationResult) -> tuple[Figure, ...]:
    """Draw the figures that the kind of target asks for, where the predictions allow them."""
    draw = {
        "confusion": _confusion_figure,
        "curves": _curve_figure,
        "forecasts": forecast_figures,
        "reliability": _reliability_figure,
        "residuals": _residual_figure,
        "kaplan_meier": lambda result, _: [kaplan_meier_figure(result)],
        "tags": tag_figure,
    }
    models = {key: pooled(result, key) for key in LOOKS}
    figures = []
    for key in result.observations.kind.figures:
        figures += draw[key](result, models)
    return tuple(figures)


def _residual_figure(result: EvaluationResult, models: dict[str, FoldPrediction]) -> list[Figure]:
    return [residual_figure(result, models["candidate"])]


def _confusion_figure(result: EvaluationResult, models: dict[str, FoldPrediction]) -> list[Figure]:
    figure = confusion_figure(result, models)
    return [figure] if figure.panels else []


def _curve_figure(result: EvaluationResult, models: dict[str, FoldPrediction]) -> list[Figure]:
    classes, ours = result.observations.classes, models["candidate"]
    truth = result.observations.truth[ours.rows]
    is_binary, series = result.observations.kind.is_binary, []
    if is_binary:
        subject: str = say("caption.of_class", name=classes[1])
        for key, model in models.items():
            if model.scores is not None:
                flags = model.predicted == 1 if gives_labels(model) else None
                name = result.verdict.models[key].name
                series.append(_Series(name, LOOKS[key], truth == 1, model.scores, flags))
    elif ours.scores is not None:
        counts = np.bincount(truth.astype(np.intp), minlength=len(classes))
        shown = np.sort(np.argsort(-counts, kind="stable")[: len(CLASS_LOOKS)])
        which = "each class" if len(shown) == len(classes) else "its commonest classes, each"
        subject = f"of the candidate for {which} against the rest"
        series = [
            _Series(classes[n], look, truth == n, ours.scores[:, n], ours.predicted == n)
            for n, look in zip(shown, CLASS_LOOKS, strict=False)
        ]
    series = [line for line in series if line.positive.any() and not line.positive.all()]
    if not series:
        return []
    prevalence = f" ({percent(series[0].positive.mean())})" if is_binary else "s"
    one_threshold = is_binary and len(result.predictions["candidate"].first_seed) == 1
    off_curve = "" if one_threshold else ", which need not lie on the curve"
    caption = titled(
        say("caption.curves", subject=subject, predictions=pooled_name(result)),
        say("caption.markers", off_curve=off_curve),
        f"Dotted lines show chance: the diagonal, and the prevalence{prevalence}.",
        mixed_scales(result),
    )
    size = (SQUARE[0], SQUARE[1] + 0.17 * len(series))
    panels = (
        Panel("roc", "ROC curves", size, partial(_roc, series=series)),
        Panel("precision-recall", "Precision-recall curves", size, partial(_pr, series=series)),
    )
    return [Figure("curves", caption, panels)]


def _marker(line: _Series) -> tuple[float, float, float]:
    if line.flagged is None:
        return np.nan, np.nan, np.nan
    return operating_point(line.positive, line.flagged)


def _roc(axes: "Axes", series: list[_Series]) -> None:
    axes.plot([0, 1], [0, 1], **REFERENCE)
    lines = []
    for line in series:
        curve = rates(line.positive, line.scores)
        x, y, _ = _marker(line)
        lines.append(
            _curve(axes, line, np.r_[0, curve.false_positive], np.r_[0, curve.recall], x, y)
        )
    _unit_square(axes, "False-positive rate", "Recall (true-positive rate)", lines, series)


def _pr(axes: "Axes", series: list[_Series]) -> None:
    lines = []
    for prevalence in sorted({float(line.positive.mean()) for line in series}):
        axes.axhline(prevalence, **REFERENCE)
    for line in series:
        curve = rates(line.positive, line.scores)
        _, x, y = _marker(line)
        # Steps, as average precision sums them: a straight line between points would flatter.
        xs, ys = np.r_[0, curve.recall].repeat(2)[1:-1], curve.precision.repeat(2)
        lines.append(_curve(axes, line, xs, ys, x, y))
    _unit_square(axes, "Recall", "Precision", lines, series)


def _curve(axes: "Axes", line: _Series, xs: Floats, ys: Floats, x: float, y: float) -> Any:
    (drawn,) = axes.plot(xs, ys, **line.look, markevery=[], linewidth=1.4)
    size = 9 if "markerfacecolor" in line.look else 6
    axes.plot(x, y, **line.look, markersize=size, zorder=3, clip_on=False)
    return drawn


def _unit_square(axes: "Axes", x: str, y: str, lines: list[Any], series: list[_Series]) -> None:
    ticks = [0, 0.25, 0.5, 0.75, 1]
    axes.set(xlabel=x, ylabel=y, xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.set_yticks(ticks, [f"{tick:g}" for tick in ticks])
    names = [shorten(line.name, NAME_LENGTH) for line in series]
    legend_above(axes, lines, names, handlelength=3)


def _reliability_figure(
    result: EvaluationResult, models: dict[str, FoldPrediction]
) -> list[Figure]:
    classes, series = result.observations.classes, []
    for key, model in models.items():
        if model.scores is None or not model.probabilistic:
            continue
        truth, chances = result.observations.truth[model.rows], model.scores
        event = truth == 1 if chances.ndim == 1 else truth == chances.argmax(axis=1)
        chances = chances if chances.ndim == 1 else chances.max(axis=1)
        series.append(_Series(result.verdict.models[key].name, LOOKS[key], event, chances, event))
    if not series:
        return []
    title = say("caption.reliability")
    if result.observations.kind.is_binary:
        title = say("caption.reliability_of_class", name=classes[1])
    caption = titled(
        title, "A calibrated model follows the diagonal. Larger markers hold more predictions."
    )
    size = (SQUARE[0], SQUARE[1] + 0.17 * len(series))
    panel = Panel("reliability", "Reliability diagram", size, partial(_reliability, series=series))
    return [Figure("reliability", caption, (panel,))]


def _reliability(axes: "Axes", series: list[_Series]) -> None:
    axes.plot([0, 1], [0, 1], **REFERENCE)
    lines = []
    for line in series:
        stated, seen, counts = reliability(line.positive, line.scores)
        lines += axes.plot(stated, seen, **line.look, markevery=[], linewidth=1.2)
        areas = 8 + 60 * np.sqrt(counts / counts.sum())
        colour, marker = line.look["color"], line.look["marker"]
        face = line.look.get("markerfacecolor", colour)
        axes.scatter(
            stated, seen, areas, marker=marker, fc=face, ec=colour, zorder=3, clip_on=False
        )
    _unit_square(axes, "Mean predicted probability", "Observed share", lines, series)
