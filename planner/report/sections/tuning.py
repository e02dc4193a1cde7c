"""This section shows what each model's search chose, what it cost and what went wrong in it."""

from collections import defaultdict
from dataclasses import replace

from planner.core.deviations import assignments
from planner.core.numbers import UNDEFINED
from planner.core.predictions import FoldChoice
from planner.core.words import counted, listing
from planner.learners.choice import ChoiceLearner
from planner.report.document import (
    Block,
    Bullets,
    Paragraph,
    Section,
    Table,
    number_columns,
    text_columns,
)
from planner.report.plan_words import mention
from planner.report.sections.scores import MOST_FOLD_ROWS, in_order
from planner.trust.results import EvaluationResult

_MOST_SINGLE_FOLDS = 10


def tuning_section(result: EvaluationResult) -> Section:
    keys = [key for key in in_order(result.verdict) if key in result.logs]
    choices = [table for key in keys if (table := _choices(result, key))]
    blocks: list[Block] = [*filter(None, (_wins(result, key) for key in keys))]
    blocks += (replace(table, folded=True) for table in choices)
    blocks += [Paragraph(text) for key in keys if (text := _idle_search(result, key))]
    if failures := [line for key in keys for line in _failures(result, key)]:
        blocks += [Paragraph("These settings failed or fell short:"), Bullets(tuple(failures))]
    blocks += [_effort(result)] if blocks else []
    return Section("Chosen settings and thresholds", tuple(blocks), "secondary")


def _effort(result: EvaluationResult) -> Table:
    rows = []
    learners = {learner.key: learner for learner in result.hypothesis.learners}
    for key in in_order(result.verdict):
        learner, log = learners[key], result.logs.get(key)
        stated = learner.transparent or learner.budget > 1
        budget = f"{learner.budget:,}" if stated else "–" if learner.model.column else "not stated"
        cost = (f"{log.fits:,}", f"{log.cached_fits:,}", f"{log.seconds:,.1f}") if log else "–––"
        rows.append((result.verdict.models[key].name, budget, *cost))
    columns = text_columns("Model") + number_columns("Settings", "Fits", "From cache", "Seconds")
    return Table("budgets", "Each model's search budget and time.", columns, tuple(rows))


def _wins(result: EvaluationResult, key: str) -> Table | None:
    if not (wins := family_wins(result).get(key)):
        return None
    name, total = result.verdict.models[key].name, counted(sum(wins.values()), "training part")
    if seeds := result.hypothesis.learner(key).seeds:
        total = (
            f"{counted(len(result.logs[key].choices), 'training part')} under {len(seeds)} seeds"
        )
    return Table(
        f"families-{key.replace('_', '-')}",
        f"How often each family won for {mention(name)}, in {total}.",
        text_columns("Family") + number_columns("Wins"),
        tuple((family, f"{count:,}") for family, count in wins.items()),
    )


def _choices(result: EvaluationResult, key: str) -> Table | None:
    choices, scale = result.logs[key].every_choice, result.hypothesis.scale(result.verdict)
    table_key, name = f"settings-{key.replace('_', '-')}", result.verdict.models[key].name
    caption = f"What was chosen for {mention(name)} in each training part."
    shown = choices[:MOST_FOLD_ROWS]
    texts = {"Fold": _places(result, key)[: len(shown)]}
    numbers = {}
    if any(choice.setting for choice in shown):
        texts["Setting"] = [assignments(choice.setting) for choice in shown]
    if any(choice.threshold is not None for choice in shown):
        numbers["Threshold"] = [_threshold(choice) for choice in shown]
    if len(texts) + len(numbers) == 1:
        return None
    if not numbers and len(choices) > _MOST_SINGLE_FOLDS:
        return _by_setting(table_key, caption, choices, _places(result, key))
    if any(choice.inner_score is not None for choice in shown):
        numbers["Inner score"] = [scale.score(choice.inner_score) for choice in shown]
    return Table(
        table_key,
        caption,
        text_columns(*texts) + number_columns(*numbers),
        tuple(zip(*texts.values(), *numbers.values(), strict=True)),
        f"The first {len(shown)} of {len(choices):,} folds." if len(shown) < len(choices) else "",
    )


def _places(result: EvaluationResult, key: str) -> list[str]:
    """Each of a model's choices has one place."""
    seeds = [f" (seed {seed})" for seed in result.hypothesis.learner(key).seeds] or [""]
    return [f"{n}{seed}" for seed in seeds for n in range(1, len(result.logs[key].choices) + 1)]


def _by_setting(
    key: str, caption: str, choices: tuple[FoldChoice, ...], places: list[str]
) -> Table:
    folds = defaultdict(list)
    for place, choice in zip(places, choices, strict=True):
        folds[assignments(choice.setting)].append(place)
    rows = tuple(
        (setting, f"{len(where):,}", listing(where, MOST_FOLD_ROWS))
        for setting, where in sorted(folds.items(), key=lambda item: -len(item[1]))
    )
    columns = text_columns("Setting") + number_columns("Times") + text_columns("In folds")
    return Table(key, caption, columns, rows)


def _idle_search(result: EvaluationResult, key: str) -> str:
    choices = result.logs[key].every_choice
    if not (choices and all(choice.settings_alike for choice in choices)):
        return ""
    name = mention(result.verdict.models[key].name)
    return (
        f"All the settings of {name} gave identical predictions "
        "on every inner fold, so the search chose nothing and the first setting was used. Its keys "
        "may have no effect on this model."
    )


def _threshold(choice: FoldChoice) -> str:
    return UNDEFINED if choice.threshold is None else f"{choice.threshold:#.4g}"


def _failures(result: EvaluationResult, key: str) -> list[str]:
    folds: dict[tuple[str, str], list[str]] = defaultdict(list)
    for place, choice in zip(_places(result, key), result.logs[key].every_choice, strict=True):
        for failure in choice.failures:
            setting = f" with {assignments(failure.setting)}" if failure.setting else ""
            folds[setting, failure.message].append(place)
    return [
        f"{result.verdict.models[key].name}{setting}, in {counted(len(where), 'fold')} "
        f"({listing(where, 10)}): {message}"
        for (setting, message), where in folds.items()
    ]


def family_wins(result: EvaluationResult) -> dict[str, dict[str, int]]:
    """Count how often each family was chosen, by the model's key and the family's name."""
    return {
        learner.key: learner.wins(choice.setting for choice in log.every_choice)
        for learner in result.hypothesis.learners
        if isinstance(learner, ChoiceLearner)
        and (log := result.logs.get(learner.key))
        and log.choices
    }
