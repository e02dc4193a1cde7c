"""These figures show where predictions err: confusion matrices, and residuals for regression."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from planner.core.folds import Floats
from planner.core.message import say
from planner.core.numbers import percent
from planner.core.predictions import FoldPrediction
from planner.core.target import NO_ANSWER
from planner.report.document import Figure, Panel, titled
from planner.report.figures.style import BLUE, INK, NAME_LENGTH, SQUARE
from planner.report.pooling import gives_labels, pooled_name
from planner.report.text import shorten
from planner.trust.results import EvaluationResult

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_CLASSES = 12
_ROOM_FOR_RATES = 6

_MOST_POINTS = 1500
_WORST = 20


def confusion_figure(result: EvaluationResult, models: dict[str, FoldPrediction]) -> Figure:
    names = list(result.observations.classes)
    truth = result.observations.truth[models["candidate"].rows].astype(np.intp)
    place, details = np.arange(len(names)), []
    if len(names) > _MOST_CLASSES:
        sizes = np.bincount(truth, minlength=len(names))
        kept = np.sort(np.argsort(-sizes, kind="stable")[: _MOST_CLASSES - 1])
        place = np.full(len(names), len(kept))
        place[kept] = np.arange(len(kept))
        details.append(f"The {len(names) - len(kept):,} rarest classes are merged.")
        names = [*(names[n] for n in kept), "(the rest)"]
    if (repeats := result.hypothesis.resampling.repeat_count) > 1:
        details.append(say("caption.repeats", repeats=repeats))
    roomy = len(names) <= _ROOM_FOR_RATES
    size = (SQUARE[0], 2.6) if len(names) <= 3 else (4.6, 4.2)
    panels = []
    for key in ("strong", "candidate"):
        name, predicted = result.verdict.models[key].name, models[key].predicted.astype(np.intp)
        if not gives_labels(models[key]):
            details.append(f"{name} has no threshold, and so no matrix.")
            continue
        answers = [*names, "(none)"] if (predicted == NO_ANSWER).any() else names
        cells = place[truth] * len(answers) + np.append(place, len(names))[predicted]
        counts = np.bincount(cells, minlength=len(names) * len(answers)).reshape(len(names), -1)
        draw = partial(_matrix, counts=counts, answers=answers, title=name)
        panels.append(Panel(f"confusion-{key}", f"{name}: {counts.tolist()}", size, draw))
    rates = "Percentages and shading give" if roomy else "Shading gives"
    caption = titled(
        say("caption.confusion", predictions=pooled_name(result)),
        "Rows are actual classes and columns predicted ones.",
        f"{rates} each count's share of its row.",
        *details,
    )
    return Figure("confusion", caption, tuple(panels))


def _matrix(axes: "Axes", counts: NDArray[np.intp], answers: list[str], title: str) -> None:
    names = answers[: len(counts)]
    totals, roomy = counts.sum(axis=1, keepdims=True), len(names) <= _ROOM_FOR_RATES
    shares = counts / np.maximum(totals, 1)
    axes.pcolormesh(shares, cmap="Blues", vmin=-0.05, vmax=1.1, edgecolors="white", linewidth=1)
    for (row, column), count in np.ndenumerate(counts):
        x, y, share = column + 0.5, row + 0.5, shares[row, column]
        write = partial(axes.text, ha="center", color="white" if share > 0.6 else INK)
        if roomy and totals[row, 0]:
            write(x, y, f"{count:,}", va="bottom", fontweight="bold", in_layout=False)
            write(x, y + 0.025 * len(names), percent(share), va="top", size=8, in_layout=False)
        elif count:
            write(x, y, f"{count:,}", va="center", size=6.5, in_layout=False)
    labels = [shorten(name, 14) for name in answers]
    slanted = len(answers) * max(map(len, labels)) > 28
    middles = np.arange(len(answers)) + 0.5
    rotation, alignment = (40, "right") if slanted else (0, "center")
    axes.set_xticks(middles, labels, rotation=rotation, ha=alignment)
    axes.set_yticks(middles[: len(names)], labels[: len(names)])
    axes.set(xlabel="Predicted", ylabel="Actual", ylim=(len(names), 0))
    axes.set_title(shorten(title, NAME_LENGTH))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def residual_figure(result: EvaluationResult, model: FoldPrediction) -> Figure:
    actual, predicted = result.observations.truth[model.rows], model.predicted
    details = ["The lines mark a perfect prediction."]
    if len(actual) > _MOST_POINTS:
        details.append(
            f"Of {len(actual):,} predictions, a seeded sample of {_MOST_POINTS:,} is shown, "
            f"with the {_WORST} largest errors."
        )
        drawn = np.random.RandomState(result.hypothesis.seed).permutation(len(actual))
        worst = np.argsort(np.abs(actual - predicted), kind="stable")[-_WORST:]
        shown = np.union1d(drawn[:_MOST_POINTS], worst)
        actual, predicted = actual[shown], predicted[shown]
    target = shorten(result.hypothesis.task.data.target_name, 20)
    fit, residuals = (
        partial(draw, actual=actual, predicted=predicted, target=target)
        for draw in (_fit, _residuals)
    )
    panels = (
        Panel("predicted-actual", "Predicted against actual values", SQUARE, fit),
        Panel("residuals", "Residuals against predicted values", SQUARE, residuals),
    )
    title = (
        "The candidate's test predictions against the actual values, and their residuals (actual "
        "minus predicted)"
    )
    return Figure("residuals", titled(title, *details), panels)


def _fit(axes: "Axes", actual: Floats, predicted: Floats, target: str) -> None:
    ends = [min(actual.min(), predicted.min()), max(actual.max(), predicted.max())]
    _points(axes, actual, predicted)
    axes.plot(ends, ends, color=INK, linewidth=1)
    axes.set(xlabel=f"Actual {target}", ylabel=f"Predicted {target}")


def _residuals(axes: "Axes", actual: Floats, predicted: Floats, target: str) -> None:
    _points(axes, predicted, actual - predicted)
    axes.axhline(0, color=INK, linewidth=1)
    axes.set(xlabel=f"Predicted {target}", ylabel="Residual")


def _points(axes: "Axes", x: Floats, y: Floats) -> None:
    axes.plot(x, y, "o", color=BLUE, alpha=0.4, markersize=3.2, markeredgewidth=0)
    axes.locator_params(nbins=5)
