"""These figures and tables show permutation importance and the learning curve."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from planner.core.insights import Insights
from planner.core.message import say
from planner.core.numbers import fixed
from planner.core.words import capital, capital_name
from planner.report.document import (
    Figure,
    Panel,
    Section,
    Table,
    number_columns,
    text_columns,
    titled,
)
from planner.report.figures.style import BLUE, INK, LOOKS, NAME_LENGTH, WIDE, legend_above
from planner.report.text import shorten
from planner.trust.results import EvaluationResult

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_COLUMNS = 20


def insights_section(result: EvaluationResult) -> Section | None:
    if result.insights is None:
        return None
    figures = importance_figure(result, result.insights), *curve_figure(result, result.insights)
    return Section("Importance and learning curve", figures, "exploratory")


def _change(result: EvaluationResult) -> str:
    verdict = result.verdict
    return f"{'drop' if verdict.higher_is_better else 'rise'} in {verdict.metric_label}"


def _over(found: Insights) -> str:
    if found.parts == 1:
        return say("caption.shuffles", count=found.shuffles)
    return say("caption.test_parts", count=found.parts)


def _cut(found: Insights) -> str:
    count = len(found.importances)
    if count > _MOST_COLUMNS:
        return f"The {_MOST_COLUMNS} largest of {count:,} are shown."
    return ""


def importance_table(result: EvaluationResult, found: Insights) -> Table:
    places = result.hypothesis.scale(result.verdict).decimals
    title = (
        f"Permutation importance: the {_change(result)} when a column is shuffled, "
        f"over {_over(found)}"
    )
    return Table(
        "importances",
        titled(title, _cut(found)),
        text_columns("Column") + number_columns("Mean", "SD"),
        tuple(
            (shorten(each.column, 50), fixed(each.mean, places), fixed(each.std, places))
            for each in found.importances[:_MOST_COLUMNS]
        ),
    )


def curve_table(result: EvaluationResult, found: Insights) -> Table:
    scale, points = result.hypothesis.scale(result.verdict), found.learning_curve
    models = list(dict.fromkeys(point.model for point in points))
    cells = {}
    for point in points:
        cell = scale.score(point.mean)
        if point.std is not None:
            cell += f" ± {scale.score(point.std)}"
        cells[point.rows, point.model] = cell
    spread = " (mean ± SD)" if found.parts > 1 else ""
    return Table(
        "learning-scores",
        f"Learning curve: {result.verdict.metric_label} on the test rows{spread}.",
        number_columns("Training rows", *(result.verdict.models[key].name for key in models)),
        tuple(
            (f"{rows:,}", *(cells.get((rows, key), "–") for key in models))
            for rows in sorted({point.rows for point in points})
        ),
    )


def importance_figure(result: EvaluationResult, found: Insights) -> Figure:
    caption = titled(
        say("caption.importance", change=_change(result)),
        say("caption.bars", over=_over(found)),
        _cut(found),
    )
    size = (WIDE, 0.8 + 0.2 * min(len(found.importances), _MOST_COLUMNS))
    draw = partial(_bars, found=found, label=capital(_change(result)))
    return Figure("importance", caption, (Panel("importance", "Column importances", size, draw),))


def _bars(axes: "Axes", found: Insights, label: str) -> None:
    shown = found.importances[:_MOST_COLUMNS]
    means, spreads = [each.mean for each in shown], [each.std for each in shown]
    lines = {"ecolor": INK, "elinewidth": 1}
    axes.barh(range(len(shown)), means, 0.65, xerr=spreads, color=BLUE, alpha=0.6, error_kw=lines)
    axes.axvline(0, color=INK, linewidth=1)
    axes.set_yticks(range(len(shown)), [shorten(each.column, NAME_LENGTH) for each in shown])
    axes.set(xlabel=shorten(label, 50), ylim=(len(shown) - 0.4, -0.6))
    axes.locator_params(axis="x", nbins=5)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)


def curve_figure(result: EvaluationResult, found: Insights) -> tuple[Figure, ...]:
    if not found.learning_curve:
        return ()
    caption = titled(
        say("caption.learning", metric=result.verdict.metric_label),
        say("caption.keeps_choices") if result.hypothesis.inner_folds else "",
        say("caption.bands", over=_over(found)) if found.parts > 1 else "",
    )
    panel = Panel(
        "learning", "Learning curve", (WIDE, 2.6), partial(_lines, result=result, found=found)
    )
    return (Figure("learning", caption, (panel,)),)


def _lines(axes: "Axes", result: EvaluationResult, found: Insights) -> None:
    marks, names = [], []
    for key, look in LOOKS.items():
        if points := [point for point in found.learning_curve if point.model == key]:
            rows, means, spreads = np.array([(p.rows, p.mean, p.std or 0) for p in points]).T
            low, high = means - spreads, means + spreads
            axes.fill_between(rows, low, high, color=look["color"], alpha=0.15, linewidth=0)
            marks += axes.plot(rows, means, **look, linewidth=1.4, markersize=4)
            names.append(shorten(result.verdict.models[key].name, NAME_LENGTH))
    axes.set(
        xlabel="Training rows",
        ylabel=capital_name(shorten(result.verdict.metric_label, NAME_LENGTH)),
    )
    axes.locator_params(nbins=5)
    legend_above(axes, marks, names, ncols=2)
