"""This section gives the tally of a filled error sheet, or says that it is still to do."""

from planner.core.numbers import percent
from planner.core.words import capital_name, counted
from planner.record.runs import ErrorTally
from planner.report.document import (
    Block,
    Box,
    Paragraph,
    Section,
    Table,
    Text,
    Thumbnail,
    aside,
    number_columns,
    text_columns,
)
from planner.report.error_sample import (
    RawColumns,
    RawFile,
    blames_the_label,
    erred_on,
    error_sample,
    raw_values,
    review_plan,
)
from planner.report.text import shorten
from planner.stats.scoring import score_folds
from planner.trust.results import EvaluationResult


def error_review_section(result: EvaluationResult, columns: RawColumns | None) -> Section | None:
    tally, planned = result.error_tally, result.hypothesis.error_review
    blocks: list[Block] = []
    if tally:
        blocks += _tally(result, tally)
    elif planned and not result.run.is_exploration:
        blocks.append(_outstanding(result))
    if columns is not None and "error_review" not in result.hypothesis.task.kind.refusals:
        blocks.append(_rows(result, columns))
    return Section("Error review", tuple(blocks), "exploratory") if blocks else None


def _outstanding(result: EvaluationResult) -> Block:
    sample = error_sample(result)
    if not sample.errors:
        return Paragraph("The candidate made no errors, so there is nothing to review.")
    text = (
        f"The plan calls for reading up to {review_plan(result).sample:,} errors. "
        f"{erred_on(result, sample.errors, 'row')}. planner errors writes the sheet, "
        "and reads it back once it is filled."
    )
    return Box("The planned review is outstanding", "caution", (Paragraph(text),))


def _tally(result: EvaluationResult, tally: ErrorTally) -> list[Block]:
    done = sum(tally.counts.values())
    kind = result.observations.kind.wording.review_sample
    unplanned = "" if result.hypothesis.error_review else " The plan named no error review."
    blocks: list[Block] = [
        Paragraph(
            f"{erred_on(result, tally.errors, 'row')}. The sheet held "
            f"{'all' if tally.sampled == tally.errors else kind} of them ({tally.sampled:,}), "
            f"and {done:,} were given a category.{unplanned}"
        )
    ]
    if done < tally.sampled:
        title = f"The review is outstanding for {counted(tally.sampled - done, 'row')}"
        blocks.append(Box(title, "caution"))
    if done:
        rows = tuple((name, f"{n:,}", percent(n / done)) for name, n in tally.counts.items())
        columns = text_columns("Category") + number_columns("Errors", "Share")
        blocks.append(Table("error-tally", "The reviewed errors by category.", columns, rows))
    if tally.wrong_labels:
        blocks.append(_relabelled(result, tally))
    blamed = sum(count for name, count in tally.counts.items() if blames_the_label(name))
    if blamed > len(tally.wrong_labels) and result.observations.kind.takes_corrections:
        blocks.append(aside("A wrong label is corrected only where the sheet gives the right one."))
    return blocks


def _relabelled(result: EvaluationResult, tally: ErrorTally) -> Table:
    hypothesis, verdict = result.hypothesis, result.verdict
    metric, scale = (
        result.hypothesis.scoring(result.observations, result.folds),
        hypothesis.scale(verdict),
    )
    truth = result.observations.truth.copy()
    truth[list(tally.wrong_labels)] = list(tally.wrong_labels.values())
    rows = []
    for key in ("strong", "candidate"):
        scores = score_folds(metric, truth, result.predictions[key])
        defined = [score for score in scores if score is not None]
        mean = sum(defined) / len(scores) if len(defined) == len(scores) else None
        model = verdict.models[key]
        rows.append((model.name, scale.score(model.mean), scale.score(mean)))
    return Table(
        "relabelled",
        f"Exploratory: {capital_name(verdict.metric_label)} with "
        f"{counted(len(tally.wrong_labels), 'wrong label')} corrected.",
        text_columns("Model") + number_columns("As labelled", "Corrected"),
        tuple(rows),
        "Only the candidate's errors were read, so the correction favours it. "
        "Nothing was refitted, and the verdict stands.",
    )


def _rows(result: EvaluationResult, columns: RawColumns) -> Table:
    mistakes = error_sample(result, columns).mistakes
    ids = [mistake.row for mistake in mistakes]
    raw = {name: raw_values(column, ids) for name, column in columns.items()}
    rows = []
    for place, m in enumerate(mistakes):
        values = [
            _shown(column[place]) if len(raw) == 1 else f"{name}: {_shown(column[place])}"
            for name, column in raw.items()
        ]
        answers = (shorten(_shown(each), 1000) for each in (m.actual, m.candidate, m.baseline))
        cell: Text = shorten("; ".join(values), 1000)
        files = [file for column in raw.values() if isinstance(file := column[place], RawFile)]
        if png := next(filter(None, (file.thumbnail() for file in files)), None):
            cell = Thumbnail(str(cell), "muted", png)
        rows.append((str(m.row), *answers, cell))
    wording = result.observations.kind.wording
    headings = wording.truth_heading, "Candidate", "Strong baseline"
    titles = text_columns("Row id", *headings, wording.cells_heading)
    return Table("error-rows", "The sampled errors, with their raw rows.", titles, tuple(rows))


def _shown(value: object) -> str:
    return (
        "missing" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value)
    )
