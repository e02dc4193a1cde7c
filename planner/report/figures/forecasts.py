"""This figure shows the forecasts beside the truth, along time."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from planner.core.folds import Codes, Floats
from planner.core.predictions import FoldPrediction
from planner.core.words import counted, number
from planner.report.document import Figure, Panel, titled
from planner.report.figures.style import INK, LOOKS, NAME_LENGTH, REFERENCE, WIDE, legend_above
from planner.report.text import shorten
from planner.trust.results import EvaluationResult

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_SERIES, _MOST_TIMES = 3, 500


@dataclass(frozen=True, eq=False)
class _Lines:
    times: Codes
    values: dict[str, Floats]
    """The truth, and each model's forecasts, have a value for each time or NaN."""
    starts: list[int]
    """The test parts begin at these times."""


def forecast_figures(result: EvaluationResult, models: dict[str, FoldPrediction]) -> list[Figure]:
    seen, horizon = result.observations, result.hypothesis.resampling.forecast_horizon
    if not horizon or seen.series is None or seen.times is None:
        return []
    tested = models["candidate"].rows
    errors = np.abs(seen.truth[tested] - models["candidate"].predicted)
    present, codes = np.unique(seen.series[tested], return_inverse=True)
    ranked = present[np.argsort(np.bincount(codes, errors) / np.bincount(codes), kind="stable")]
    shown = {f"Series {code + 1}": code for code in present}
    details = ["Dotted lines mark where a test part begins, and the models are trained anew."]
    if len(present) > _MOST_SERIES:
        picks = {"smallest": ranked[0], "median": ranked[len(ranked) // 2], "largest": ranked[-1]}
        shown = {f"Series {code + 1}, with the {how} error": code for how, code in picks.items()}
        details.append(
            f"Of {len(present):,} series, those with the candidate's smallest, median and largest "
            "mean absolute error are shown."
        )
    if len(present) > 1:
        details.append("The series are numbered in the order of their names.")
    lines = {title: _lines(result, models, code) for title, code in shown.items()}
    if any(len(each.times) == _MOST_TIMES for each in lines.values()):
        details.append(f"The last {counted(_MOST_TIMES, 'time')} are shown.")
    panels = []
    for n, (title, each) in enumerate(lines.items()):
        heading = title if len(present) > 1 else ""
        draw = partial(_draw, result=result, lines=each, heading=heading, has_legend=n == 0)
        size = (WIDE + 1.2, 2.9 if n == 0 else 2.3)
        panels.append(Panel(f"forecasts-{n + 1}", heading or "Forecasts over time", size, draw))
    title = f"The forecasts, made {number(horizon, 'time step')} ahead, beside the actual values"
    return [Figure("forecasts", titled(title, *details), tuple(panels))]


def _lines(result: EvaluationResult, models: dict[str, FoldPrediction], code: int) -> _Lines:
    seen, tested = result.observations, models["candidate"].rows
    assert seen.series is not None and seen.times is not None
    own = seen.times[tested[seen.series[tested] == code]]
    times = np.arange(max(own.min(), own.max() - _MOST_TIMES + 1), own.max() + 1)
    made = {"truth": FoldPrediction(tested, seen.truth[tested]), **models}
    values = {}
    for key, each in made.items():
        inside = (seen.series[each.rows] == code) & (seen.times[each.rows] >= times[0])
        values[key] = np.full(len(times), np.nan)
        values[key][seen.times[each.rows[inside]] - times[0]] = each.predicted[inside]
    starts = (
        int(seen.times[fold.rows].min()) for fold in result.predictions["candidate"].first_seed
    )
    return _Lines(times, values, [start for start in starts if times[0] < start <= times[-1]])


def _draw(
    axes: "Axes", result: EvaluationResult, lines: _Lines, heading: str, has_legend: bool
) -> None:
    for start in lines.starts:
        axes.axvline(start - 0.5, **REFERENCE)
    drawn, names = [], []
    for key, values in lines.values.items():
        look = LOOKS.get(key, {"color": INK, "marker": "o", "alpha": 0.55})
        # A value between two gaps has no line, so it gets a marker.
        gaps = np.isnan(np.pad(values, 1, constant_values=np.nan))
        alone = (gaps[:-2] & gaps[2:]).tolist()
        width, layer = (1.2, 3) if key == "candidate" else (0.8, 2)
        drawn += axes.plot(
            lines.times, values, **look, markevery=alone, markersize=2, lw=width, zorder=layer
        )
        names.append(result.verdict.models[key].name if key in LOOKS else "Actual")
    hypothesis, record = result.hypothesis, result.locked.data
    step = f" (a step is {record.time_step})" if record else ""
    column = shorten(hypothesis.resampling.time_column or "", 20)
    axes.set(
        xlabel=f"Steps since the first {column}{step}",
        ylabel=shorten(hypothesis.task.data.target_name, 20),
    )
    axes.locator_params(axis="x", integer=True)
    if heading:
        axes.set_title(heading, loc="right")
    if has_legend:
        legend_above(axes, drawn, [shorten(name, NAME_LENGTH) for name in names], handlelength=3)
