"""This figure shows the gain that a design detects, against its number of rows."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from planner.core.message import say
from planner.core.numbers import stated
from planner.experiment.hypothesis import Hypothesis
from planner.experiment.power import Outlook
from planner.report.document import Figure, Panel, titled
from planner.report.figures.style import BLUE, INK, MUTED, WIDE, legend_above
from planner.stats.power import POWER

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def power_figure(
    key: str, hypothesis: Hypothesis, outlook: Outlook, note: str
) -> tuple[Figure, ...]:
    """`note` says what the curve assumes."""
    if not outlook.curves:
        return ()
    what = "margin" if hypothesis.criterion.margin else "gain"
    metric = hypothesis.measure(None).label
    caption = say("power.caption", what=what, metric=metric, power=POWER)
    asked = hypothesis.criterion.min_gain or hypothesis.criterion.margin
    draw = partial(_draw, outlook=outlook, asked=asked, what=what, metric=metric)
    panel = Panel(key, f"Detectable {what} against rows", (WIDE, 2.5), draw)
    return (Figure(key, titled(caption, note), (panel,)),)


def _draw(axes: "Axes", outlook: Outlook, asked: float | None, what: str, metric: str) -> None:
    from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

    assert outlook.sample
    rows, needed = outlook.sample.rows, outlook.power.rows_needed
    reached = (needed or rows) / rows
    scales = np.geomspace(min(0.5, 0.8 * reached), max(8, 1.5 * reached), 60)
    gains = [np.array([curve(scale) for scale in scales]) for curve in outlook.curves]
    marks: list[Any] = [axes.axvline(rows, color=INK, linewidth=1, linestyle=":")]
    names = [f"this study, {rows:,} rows"]
    for each in gains:
        axes.plot(rows * scales, each, color=BLUE)
    if len(gains) > 1:
        low, high = gains
        marks.append(
            axes.fill_between(rows * scales, low, high, color=BLUE, alpha=0.15, linewidth=0)
        )
        names.append("range for groups")
    if asked:
        marks.append(axes.axhline(asked, color=MUTED, linewidth=1, linestyle="--"))
        names.append(f"planned {what} {stated(asked)}")
    if asked and needed:
        axes.plot(needed, asked, "o", color=BLUE)
        place: dict[str, Any] = {"xytext": (0, 7), "textcoords": "offset points", "ha": "center"}
        axes.annotate(f"{needed:,}", (needed, asked), **place)
    axes.set(xscale="log", xlabel="Rows", ylabel=f"Detectable {what}\nin {metric}")
    axes.set_ylim(bottom=0)
    steps = (1.0, 2.0, 5.0) if scales[-1] < 100 * scales[0] else (1.0,)
    axes.xaxis.set_major_locator(LogLocator(subs=steps))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    legend_above(axes, marks, names, ncols=3, columnspacing=1, handlelength=1.5)
