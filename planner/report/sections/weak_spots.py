"""These sections show slices, further baselines and ablations."""

from dataclasses import replace
from itertools import groupby

import numpy as np

from planner.core.message import say
from planner.core.numbers import decimals_for, fixed, level, p_value
from planner.core.verdict import SliceResult
from planner.core.words import capital, capital_name, listing, stop
from planner.report.document import (
    Block,
    Section,
    Table,
    Text,
    aside,
    number_columns,
    text_columns,
    titled,
)
from planner.report.figures.comparisons import slice_figure
from planner.report.plan_words import ROLES, metric_name
from planner.report.pooling import pooled_name
from planner.report.prose import caveats_on
from planner.report.sections.scores import comparison_notes, interval_title, outcome_mark
from planner.stats.scoring import for_pooled, pool, take
from planner.trust.results import EvaluationResult, Result

_MODELS = ("strong", "candidate")
_ACROSS = 4


def slices_section(result: EvaluationResult) -> Section | None:
    slices = result.verdict.slices
    if not slices:
        return None
    blocks: list[Block] = []
    for number, (name, members) in enumerate(groupby(slices, lambda part: part.slicing), 1):
        parts = list(members)
        blocks.append(_slice_scores(result, f"slice-scores-{number}", name, parts))
        blocks.append(_slice_gains(result, f"slice-gains-{number}", name, parts))
    blocks += (replace(table, folded=True) for table in slice_metric_tables(result))
    blocks += map(aside, caveats_on("slices", result.verdict))
    judged = result.hypothesis.criterion.max_slice_drop is not None
    return Section("Slices", (*slice_figure(result), *blocks), "primary" if judged else "secondary")


def _label(result: EvaluationResult, part: SliceResult) -> str:
    other = part.metric != result.verdict.metric
    return f"{part.label} ({metric_name(result.hypothesis, part.metric)})" if other else part.label


def _slice_scores(result: EvaluationResult, key: str, name: str, parts: list[SliceResult]) -> Table:
    verdict, scale = result.verdict, result.hypothesis.scale(result.verdict)
    models = [model for model in ("trivial", "strong", "candidate") if model in parts[0].scores]
    positives = f"{result.observations.kind.wording.positive_noun.capitalize()}s"
    counts = ("Rows", positives) if parts[0].positives is not None else ("Rows",)
    rows = tuple(
        (
            _label(result, part),
            *(f"{count:,}" for count in (part.rows, part.positives or 0)[: len(counts)]),
            *(scale.score(part.scores.get(model)) for model in models),
        )
        for part in parts
    )
    return Table(
        key,
        f"{capital_name(verdict.metric_label)} by {name}, "
        f"from {pooled_name(result, all_seeds=True)}.",
        text_columns("Slice") + number_columns(*counts, *(verdict.models[m].name for m in models)),
        rows,
    )


def _slice_gains(result: EvaluationResult, key: str, name: str, parts: list[SliceResult]) -> Table:
    hypothesis = result.hypothesis
    scale, judged = hypothesis.scale(result.verdict), any(part.outcome for part in parts)
    columns = text_columns("Slice") + number_columns("Gain", f"{level(1 - scale.alpha)} interval")
    if judged:
        columns += number_columns("Bonferroni interval") + text_columns("Outcome")
    rows = []
    noted: dict[str, list[str]] = {}
    for part in parts:
        row: list[Text] = [_label(result, part), *scale.effect(part.gain, part.interval)]
        if judged:
            lenient = (
                part.outcome == "met" and hypothesis.criterion.slices_judged_by == "harm_shown"
            )
            outcome = "no harm shown" if lenient else part.outcome or "not judged"
            adjusted = scale.effect(None, part.adjusted_interval)[1]
            row += ["–" if part.outcome == "exempt" else adjusted, outcome_mark(outcome)]
        rows.append(tuple(row))
        if part.note:
            noted.setdefault(part.note, []).append(part.label)
    notes = " ".join(stop(f"{listing(labels, 10)}: {note}") for note, labels in noted.items())
    caption = f"The candidate's gain over the strong baseline, by {name}."
    return Table(key, caption, columns, tuple(rows), notes)


def ablations_section(result: Result) -> Section | None:
    verdict, scale = result.verdict, result.hypothesis.scale(result.verdict)
    others = verdict.secondary_comparisons
    if not others:
        return None
    rows = tuple(
        (
            verdict.models[other.model].name,
            ROLES[verdict.models[other.model].role],
            *scale.cells(other.comparison),
            p_value(other.p_adjusted, scale.alpha),
        )
        for other in others
    )
    titles = ("Gain", interval_title(others[0].comparison), "p", "Adjusted p")
    notes = comparison_notes([(verdict.models[o.model].name, o.comparison) for o in others])
    correction = f"p is adjusted by {capital(others[0].correction)}'s method; intervals are not."
    table = Table(
        "ablations",
        f"The candidate's gain in {verdict.metric_label} over each further model.",
        text_columns("Against", "Role") + number_columns(*titles),
        rows,
        " ".join([correction, *notes]),
    )
    return Section("Ablations and further baselines", (table,), "secondary")


def slice_metrics(result: EvaluationResult) -> dict[tuple[str, str, str], dict[str, float | None]]:
    """Score pooled predictions by slicing, label and model, and then by metric."""
    found: dict[tuple[str, str, str], dict[str, float | None]] = {
        (slicing.name, label, model): {}
        for slicing in result.observations.slicings
        for label in slicing.labels
        for model in _MODELS
    }
    for secondary in result.verdict.secondary_metrics if found else ():
        measure = result.hypothesis.scoring(result.observations, result.folds, secondary.metric)
        scorer = for_pooled(measure).with_options(present_only=True)
        for model in _MODELS:
            made = pool(measure, result.predictions[model])
            for slicing in result.observations.slicings:
                codes = slicing.codes[made[0].rows]
                ends = np.cumsum(np.bincount(codes, minlength=len(slicing.labels)))[:-1]
                members = np.split(np.argsort(codes, kind="stable"), ends)
                for label, places in zip(slicing.labels, members, strict=True):
                    part = take(made, places)
                    score = scorer.score_over_seeds(result.observations.truth[part[0].rows], part)
                    found[slicing.name, label, model][secondary.metric] = score
    return found


def slice_metric_tables(result: EvaluationResult, noun: str = "Slice") -> list[Table]:
    found = slice_metrics(result)
    tables: list[Table] = []
    pooled = pooled_name(result, all_seeds=True)
    metrics = result.verdict.secondary_metrics if found else ()
    for start in range(0, len(metrics), _ACROSS):
        across = metrics[start : start + _ACROSS]
        places = {m.metric: decimals_for(each[m.metric] for each in found.values()) for m in across}
        rows = tuple(
            (
                f"{capital_name(slicing)}: {label}" if model == _MODELS[0] else "",
                result.verdict.models[model].name,
                *(fixed(scores[name], decimals) for name, decimals in places.items()),
            )
            for (slicing, label, model), scores in found.items()
        )
        subject = capital_name(across[0].label) if len(across) == 1 else "Secondary metrics"
        title = say("caption.slice_metrics", metrics=subject, noun=noun.lower(), predictions=pooled)
        tables.append(
            Table(
                f"slice-metrics-{len(tables) + 1}",
                titled(title),
                text_columns(noun, "Model")
                + number_columns(*(capital_name(m.label) for m in across)),
                rows,
            )
        )
    return tables
