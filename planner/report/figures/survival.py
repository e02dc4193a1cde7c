"""This figure shows Kaplan-Meier curves for the thirds of the rows by predicted risk."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from planner.core.folds import Floats
from planner.core.survival import KaplanMeier
from planner.core.target import Labels
from planner.measures.curves import rank_shares
from planner.report.document import Figure, Panel, titled
from planner.report.figures.style import CLASS_LOOKS, NAME_LENGTH, SQUARE, legend_above
from planner.report.text import shorten
from planner.trust.results import EvaluationResult

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_THIRDS = ("Low", "Middle", "High")
_LOOKS = dict(zip(_THIRDS, (CLASS_LOOKS[0], CLASS_LOOKS[2], CLASS_LOOKS[1]), strict=True))
_MOST_STEPS = 400


def risk_groups(result: EvaluationResult, model: str) -> dict[str, Labels]:
    """A row counts once, by its mean rank within the test parts that hold it.

    Equal risks stay together, so a third may be empty, and is then left out.
    """
    made = result.predictions[model]
    folds = (
        made if result.hypothesis.resampling.scores_each_fold else made.as_one_fold()
    ).first_seed
    rows = np.concatenate([fold.rows for fold in folds])
    ranks = np.concatenate([rank_shares(fold.predicted) for fold in folds])
    tested, place, times = np.unique(rows, return_inverse=True, return_counts=True)
    third = (3 * rank_shares(np.bincount(place, ranks) / times)).astype(np.intp)
    truth = result.observations.truth[tested]
    return {name: truth[third == n] for n, name in enumerate(_THIRDS) if (third == n).any()}


def kaplan_meier_figure(result: EvaluationResult) -> Figure:
    time, panels = shorten(result.hypothesis.task.data.target_name, 20), []
    for key in ("candidate", "strong"):
        name = result.verdict.models[key].name
        draw = partial(_curves, groups=risk_groups(result, key), title=name, time=time)
        size = (SQUARE[0], SQUARE[1] + 0.9)
        panels.append(Panel(f"kaplan-meier-{key}", f"Kaplan–Meier curves of {name}", size, draw))
    caption = titled(
        "Kaplan–Meier curves of the test observations, in thirds by predicted risk",
        "The further apart the curves lie, the better the model ranks. The numbers below count "
        "those still at risk, and a curve is uncertain where these are few.",
    )
    return Figure("kaplan-meier", caption, tuple(panels))


def _curves(axes: "Axes", groups: dict[str, Labels], title: str, time: str) -> None:
    lines, names = [], []
    for name, labels in groups.items():
        look = _LOOKS[name]
        style = {"color": look["color"], "linestyle": look["linestyle"], "linewidth": 1.4}
        lines += axes.step(*_steps(KaplanMeier.of(labels)), where="post", **style)
        names.append(f"{name} risk ({int(labels[:, 0].sum()):,} events in {len(labels):,})")
    end = max(labels[:, 1].max() for labels in groups.values()) or 1.0
    axes.set(xlim=(0, end), ylim=(0, 1.03), xlabel=time, ylabel="Share free of the event")
    axes.locator_params(axis="x", nbins=4)
    ticks = [tick for tick in axes.get_xticks() if 0 <= tick <= end]
    for line, (name, labels) in enumerate(groups.items()):
        below = {"textcoords": "offset points", "va": "top", "color": _LOOKS[name]["color"]}
        drop = -32 - 10 * line
        axes.annotate(name, (0, 0), (-16, drop), ha="right", fontsize="small", **below)
        for tick in ticks:
            at_risk = f"{int((labels[:, 1] >= tick).sum()):,}"
            axes.annotate(at_risk, (tick, 0), (0, drop), ha="center", fontsize="small", **below)
    legend_above(axes, lines, names, handlelength=3, title=shorten(title, NAME_LENGTH))


def _steps(curve: KaplanMeier) -> tuple[Floats, Floats]:
    """A step is kept wherever the curve has fallen visibly, and so is its end."""
    times, chances = np.r_[0, curve.times], np.r_[1, curve.chances]
    fallen = np.flatnonzero(np.diff(np.ceil(chances * _MOST_STEPS))) + 1
    kept = np.unique(np.r_[0, fallen, len(times) - 1])
    return times[kept], chances[kept]
