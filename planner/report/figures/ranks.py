"""This module draws the critical-difference diagram."""

from functools import partial
from typing import TYPE_CHECKING

from planner.core.numbers import p_statement
from planner.core.words import listing
from planner.report.document import Block, Figure, Panel, Paragraph, titled
from planner.report.figures.style import BLUE, INK, MUTED, NAME_LENGTH, RULE, WIDE
from planner.report.text import shorten
from planner.trust.results import HypothesisResult

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def rank_figure(result: HypothesisResult) -> tuple[Block, ...]:
    verdict, ranking = result.verdict, result.verdict.ranking
    if ranking is None:
        return ()
    ordered = sorted(ranking.mean_ranks.items(), key=lambda item: item[1])
    names, ranks = [verdict.models[key].name for key, _ in ordered], [rank for _, rank in ordered]
    ranked = listing(f"{name} {rank:.2f}" for name, rank in zip(names, ranks, strict=True))
    text = (
        f"Mean ranks over {result.unit}s, with 1 the best: {ranked}. Friedman test: "
        f"{p_statement(ranking.p, result.hypothesis.test.alpha)}."
    )
    if not result.datasets:
        text += " Folds share training rows, so this is descriptive only."
    if failed := [m.name for m in verdict.models.values() if m.mean is None]:
        text += f" Left out for having no scores: {listing(failed)}."
    caption = titled(
        "Critical-difference diagram",
        "A thick bar joins models whose mean ranks lie within "
        f"Nemenyi's critical difference of {ranking.critical_difference:.2f}.",
    )
    draw = partial(_diagram, names=names, ranks=ranks, difference=ranking.critical_difference)
    panel = Panel("ranks", f"Mean ranks: {ranked}", (WIDE, 1.2 + 0.3 * len(names)), draw)
    return Paragraph(text), Figure("ranks", caption, (panel,))


def cliques(ranks: list[float], difference: float) -> list[tuple[int, int]]:
    """A clique is the first and last of a longest run of ranks that cannot be told apart.

    The ranks must ascend.
    """
    found: list[tuple[int, int]] = []
    for first, rank in enumerate(ranks):
        last = max(n for n, other in enumerate(ranks) if other - rank <= difference)
        if last > first and (not found or last > found[-1][1]):
            found.append((first, last))
    return found


def _diagram(axes: "Axes", names: list[str], ranks: list[float], difference: float) -> None:
    bars, places = cliques(ranks, difference), range(len(names))
    top, left = -0.8 - 0.35 * len(bars), 0.85
    for place, rank in zip(places, ranks, strict=True):
        axes.plot([left, rank, rank], [place, place, top], color=RULE, linewidth=1)
    axes.plot(ranks, places, "o", color=BLUE)
    for number, (first, last) in enumerate(bars):
        height = top + 0.35 * (number + 1)
        axes.plot([ranks[first] - 0.03, ranks[last] + 0.03], [height] * 2, color=INK, linewidth=3)
    axes.plot([1, 1 + difference], [len(names)] * 2, color=MUTED, linewidth=1, marker="|")
    labels = [*(shorten(name, NAME_LENGTH) for name in names), "critical difference"]
    axes.set_yticks(range(len(labels)), labels)
    axes.get_yticklabels()[-1].set_color(MUTED)
    axes.set(xlim=(left, max(len(names), 1 + difference) + 0.15), ylim=(len(names) + 0.4, top))
    axes.set_xticks(range(1, len(names) + 1))
    axes.set_xlabel("Mean rank (1 is best)")
    axes.xaxis.set_label_position("top")
    axes.tick_params(top=True, labeltop=True, bottom=False, labelbottom=False, left=False)
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set_visible(True)
