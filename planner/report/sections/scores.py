"""These sections show every model's scores, the spread over seeds, and the clauses."""

import statistics
from collections.abc import Sequence

from planner.core.message import say
from planner.core.numbers import decimals_for, fixed, level, percent
from planner.core.verdict import Comparison, Scores, SecondaryMetric, Verdict
from planner.core.words import capital, capital_name, counted, listing, sentences
from planner.report.document import (
    Block,
    Facts,
    Mark,
    Section,
    Table,
    Text,
    aside,
    fact,
    facts,
    number_columns,
    text_columns,
    titled,
)
from planner.report.figures.comparisons import gain_figure, paired_figure
from planner.report.own_intervals import METHOD_WORDS, own_interval
from planner.report.plan_words import ROLES
from planner.report.pooling import tested_part
from planner.report.prose import caveats_on, name_of_test
from planner.trust.results import EvaluationResult, HypothesisResult, Result

MOST_FOLD_ROWS = 100
MODELS_ACROSS = 5
_ORDER = ("trivial", "strong", "candidate", "baseline", "ablation")
CLAUSES = {
    "trivial": "Trivial baseline",
    "strong": "Strong baseline",
    "slices": "Slices",
    "gap": "Gap",
}


def in_order(verdict: Verdict) -> list[str]:
    return sorted(verdict.models, key=lambda key: _ORDER.index(verdict.models[key].role))


def outcome_mark(outcome: str) -> Mark:
    return Mark(outcome, "good" if outcome == "met" else "neutral")


def scores_section(result: EvaluationResult) -> Section:
    blocks: tuple[Block, ...] = (
        scores_table(result),
        *seed_tables(result),
        *fold_tables(result),
        *paired_figure(result),
    )
    return Section("Scores", blocks, "primary")


def scores_table(result: Result, *, brief: bool = False) -> Table:
    verdict, scale = result.verdict, result.hypothesis.scale(result.verdict)
    folds = len(verdict.models["candidate"].folds)
    spread = folds > 1 and not brief
    own = {key: own_interval(result, key) for key in verdict.models}
    methods = dict.fromkeys(METHOD_WORDS[found.method] for found in own.values() if found)
    rows: list[tuple[Text, ...]] = []
    for key in in_order(verdict):
        model, found = verdict.models[key], own[key]
        name = Mark(model.name, "strong") if key == "candidate" else model.name
        bounds = []
        if methods:
            bounds.append(" to ".join(map(scale.score, found.bounds)) if found else "–")
        more = [scale.score(model.std), scale.score(model.pooled)] if spread else []
        rows.append((name, ROLES[model.role], scale.score(model.mean), *more, *bounds))
    where = f"over {counted(folds, result.unit)}" if folds > 1 else f"on {tested_part(result)}"
    direction = "higher" if verdict.higher_is_better else "lower"
    titles = ["Mean" if folds > 1 else "Score"]
    if spread:
        titles += ["SD", "Pooled"]
    if methods:
        titles.append("95% interval")
    notes = []
    if spread:
        notes.append("SD divides by n − 1. Pooled scores all out-of-fold predictions at once.")
    if methods:
        notes.append(f"The intervals come from {listing(methods)}; they do not compare the models.")
    note = sentences(*notes)
    return Table(
        "scores",
        f"{capital_name(verdict.metric_label)} {where}; {direction} is better.",
        text_columns("Model", "Role") + number_columns(*titles),
        tuple(rows),
        note,
    )


def fold_tables(result: Result) -> list[Table]:
    verdict, scale = result.verdict, result.hypothesis.scale(result.verdict)
    folds, keys = len(verdict.models["candidate"].folds), in_order(verdict)
    if folds == 1:
        return []
    locked, group = result.locked.folds, result.hypothesis.resampling.group
    labels: list[tuple[str, ...]] = [(str(fold + 1),) for fold in range(folds)]
    heads, unit = text_columns("Fold"), "fold"
    if locked and locked.names and group:
        # A lock of an earlier release holds the groups' own ids.
        names = result.hypothesis.task.roles.public_fold_names(locked.names)
        named = enumerate(zip(names, locked.test_sizes, strict=True), 1)
        labels = [(str(number), name, f"{size:,}") for number, (name, size) in named]
        heads += text_columns(capital(group.column)) + number_columns(say("column.rows"))
        unit = f"{group.column} that was left out"
    tables: list[Table] = []
    for number, start in enumerate(range(0, len(keys), MODELS_ACROSS), 1):
        models = [verdict.models[key] for key in keys[start : start + MODELS_ACROSS]]
        rows = tuple(
            (*labels[fold], *(scale.score(model.folds[fold]) for model in models))
            for fold in range(min(folds, MOST_FOLD_ROWS))
        )
        tables.append(
            Table(
                "folds" if number == 1 else f"folds-{number}",
                titled(f"{capital_name(verdict.metric_label)} on each {unit}"),
                heads + number_columns(*(model.name for model in models)),
                rows,
                f"The first {len(rows)} of {folds:,} folds." if len(rows) < folds else "",
                folded=unit == "fold",
            )
        )
    return tables


def criterion_section(result: Result) -> Section:
    blocks: tuple[Block, ...] = (
        _comparisons(result),
        *gain_figure(result),
        clauses_table(result),
    )
    return Section("The success criterion", blocks, "primary")


def clauses_table(result: Result) -> Table:
    rows = tuple(
        (CLAUSES[c.name], outcome_mark(c.outcome), c.rule, c.detail) for c in result.verdict.clauses
    )
    return Table(
        "clauses",
        "Each clause of the success criterion.",
        text_columns("Clause", "Outcome", "Required", "Found"),
        rows,
        "A clause has failed only where its interval rules it out. Supported needs all to be met.",
        folded=all(clause.outcome == "met" for clause in result.verdict.clauses),
    )


def unmet_clauses(result: Result) -> Facts:
    """The verdict's own sentence has told of the strong baseline. A gap is shown in any case."""
    others = (c for c in result.verdict.clauses if c.name != "strong")
    unmet = (c for c in others if c.outcome != "met" or c.name == "gap")
    return facts(*(fact(CLAUSES[c.name], f"{c.outcome}. {c.detail}") for c in unmet))


def _comparisons(result: Result) -> Table:
    verdict, scale = result.verdict, result.hypothesis.scale(result.verdict)
    strong, main = verdict.models["strong"].name, verdict.comparison
    shown = [(strong, main)]
    if verdict.trivial_comparison:
        shown.insert(0, (verdict.models["trivial"].name, verdict.trivial_comparison))
    notes = ["A positive gain favours the candidate."]
    if verdict.corrected_comparison:
        shown.append((strong, verdict.corrected_comparison))
        notes.append("The last row allows for overlapping training parts; it decides nothing.")
    if main.error_reduction is not None and main.error_reduction > 0:
        notes.append(
            f"The gain removes {percent(main.error_reduction)} of the strong baseline's "
            "distance from a perfect score."
        )
    rows = []
    for name, comparison in shown:
        gain, interval, p = scale.cells(comparison)
        if comparison.interval and comparison.level != main.level:
            interval += f" ({level(comparison.level)})"
        rows.append((name, name_of_test(comparison), gain, interval, p))
    return Table(
        "comparisons",
        f"The candidate's gain in {verdict.metric_label}.",
        text_columns("Against", "Test") + number_columns("Gain", interval_title(main), "p"),
        tuple(rows),
        " ".join([*notes, *caveats_on("test", verdict), *comparison_notes(shown)]),
    )


def interval_title(comparison: Comparison) -> str:
    return f"{level(comparison.level)} interval"


def comparison_notes(named: Sequence[tuple[str, Comparison]]) -> list[str]:
    return list(dict.fromkeys(f"Against {name}: {c.note}" for name, c in named if c.note))


def secondary_section(result: HypothesisResult) -> Section | None:
    verdict = result.verdict
    if not verdict.secondary_metrics:
        return None
    kinds = {
        True: ("at-threshold", "Metrics of the predicted classes, which depend on the threshold."),
        False: ("threshold-free", "Metrics of the scores, which need no threshold."),
    }
    if not result.first.observations.classes:
        kinds = dict.fromkeys(kinds, ("regression", "Further metrics."))
    groups: dict[tuple[str, str], list[SecondaryMetric]] = {kind: [] for kind in kinds.values()}
    for metric in verdict.secondary_metrics:
        groups[kinds[metric.uses_threshold]].append(metric)
    blocks: list[Block] = [
        table
        for (key, caption), metrics in groups.items()
        for table in _secondary_tables(result, f"secondary-{key}", caption, metrics)
    ]
    planned = result.hypothesis.metric.secondary
    if unplanned := [m.label for m in verdict.secondary_metrics if m.metric not in planned]:
        blocks.append(aside(f"Not named in the plan, and so exploratory: {listing(unplanned)}."))
    return Section("Secondary metrics", tuple(blocks), "secondary")


def _secondary_tables(
    result: Result, key: str, caption: str, metrics: list[SecondaryMetric]
) -> list[Table]:
    verdict = result.verdict
    spread = (
        f" Mean ± SD over {result.unit}s." if len(verdict.models["candidate"].folds) > 1 else ""
    )
    tables = []
    for number, start in enumerate(range(0, len(metrics), 3), 1):
        across = metrics[start : start + 3]
        titles = (capital_name(m.label) + ("" if m.higher_is_better else " (loss)") for m in across)
        rows = tuple(
            (verdict.models[model].name, *(_spread(m, m.models.get(model)) for m in across))
            for model in in_order(verdict)
        )
        columns = text_columns("Model") + number_columns(*titles)
        table_key = f"{key}-{number}" if number > 1 else key
        tables.append(Table(table_key, caption + spread, columns, rows))
    return tables


def _spread(metric: SecondaryMetric, scores: Scores | None) -> str:
    decimals = decimals_for(s.mean for key, s in metric.models.items() if key != "trivial")
    mean = fixed(scores.mean if scores else None, decimals)
    return (
        mean if scores is None or scores.std is None else f"{mean} ± {fixed(scores.std, decimals)}"
    )


def seed_tables(result: EvaluationResult) -> list[Table]:
    scale, rows = result.hypothesis.scale(result.verdict), []
    for learner in result.hypothesis.learners:
        model = result.verdict.models[learner.key]
        if model.seeds:
            scores = [score for score in model.seeds if score is not None]
            spread = statistics.stdev(scores) if len(scores) == len(model.seeds) else None
            pairs = zip(learner.seeds, model.seeds, strict=True)
            each = listing(f"{scale.score(score)} (seed {seed})" for seed, score in pairs)
            rows.append((model.name, each, scale.score(model.mean), scale.score(spread)))
    if not rows:
        return []
    return [
        Table(
            "seeds",
            f"{capital_name(result.verdict.metric_label)} under each training seed.",
            text_columns("Model", "Each seed") + number_columns("Mean", "SD"),
            tuple(rows),
            "Scores are means over the seeds, and every interval includes the spread between "
            "them. Curves, confusion counts and sampled errors are those of a model's first seed.",
        )
    ]
