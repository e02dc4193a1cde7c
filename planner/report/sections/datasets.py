"""These sections show a claim over many data sets: each set's scores, the wins and the ranks."""

import numpy as np

from planner.core.message import say
from planner.core.words import capital_name, counted
from planner.report.document import (
    Block,
    Mark,
    Section,
    Table,
    Text,
    number_columns,
    text_columns,
    titled,
)
from planner.report.figures.comparisons import datasets_figure
from planner.report.prose import name_of_test
from planner.report.sections.scores import MODELS_ACROSS, in_order, interval_title
from planner.stats.over_datasets import wins_ties_losses
from planner.trust.results import HypothesisResult


def datasets_section(result: HypothesisResult) -> Section:
    blocks: tuple[Block, ...] = (
        *_means(result),
        wins_table(result),
        _gains(result),
        *datasets_figure(result),
    )
    return Section("Scores on each data set", blocks, "primary")


def _means(result: HypothesisResult) -> list[Table]:
    keys = in_order(result.verdict)
    starts = range(0, len(keys), MODELS_ACROSS)
    return [
        means_table(result, keys[n : n + MODELS_ACROSS], f"-{n + 1}" if n else "") for n in starts
    ]


def means_table(result: HypothesisResult, keys: list[str], suffix: str = "") -> Table:
    verdict, scale = result.verdict, result.hypothesis.scale(result.verdict)
    scores = np.array([model.folds for model in verdict.models.values()], dtype=np.float64)
    best = (np.fmax if verdict.higher_is_better else np.fmin).reduce(scores)

    def cell(key: str, index: int) -> Text:
        score = verdict.models[key].folds[index]
        return Mark(scale.score(score), "strong") if score == best[index] else scale.score(score)

    rows = [
        (name, f"{part.verdict.rows:,}", *(cell(key, index) for key in keys))
        for index, (name, part) in enumerate(result.datasets.items())
    ]
    rows.append(("Mean", "", *(scale.score(verdict.models[key].mean) for key in keys)))
    direction = "higher" if verdict.higher_is_better else "lower"
    return Table(
        f"datasets{suffix}",
        titled(f"{capital_name(verdict.metric_label)} on each data set; {direction} is better"),
        text_columns("Data set")
        + number_columns(say("column.rows"), *(verdict.models[k].name for k in keys)),
        tuple(rows),
        "The best score on each data set is in bold.",
    )


def wins_table(result: HypothesisResult) -> Table:
    verdict = result.verdict
    rows = tuple(
        (verdict.models[key].name, *map(str, wins_ties_losses(verdict, key)))
        for key in in_order(verdict)
        if key != "candidate"
    )
    return Table(
        "wins",
        f"The candidate's wins, ties and losses on {counted(len(result.datasets), 'data set')}.",
        text_columns("Against") + number_columns("Wins", "Ties", "Losses"),
        rows,
    )


def _gains(result: HypothesisResult) -> Table:
    first = next(iter(result.datasets.values())).verdict.comparison
    scale = result.hypothesis.scale(result.verdict)
    comparisons = {name: part.verdict.comparison for name, part in result.datasets.items()}
    rows = tuple((name, name_of_test(own), *scale.cells(own)) for name, own in comparisons.items())
    return Table(
        "dataset-gains",
        f"The gain over {result.verdict.models['strong'].name} on each data set by itself.",
        text_columns("Data set", "Test") + number_columns("Gain", interval_title(first), "p"),
        rows,
        "These describe single data sets. They are not adjusted, and decide nothing.",
        folded=True,
    )
