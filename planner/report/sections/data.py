"""These sections count the rows that were used, with their classes, targets and gaps."""

from dataclasses import replace

import numpy as np

from planner.core.descriptions import DataRecord
from planner.core.folds import Rows
from planner.core.numbers import decimals_for, fixed, percent
from planner.core.survival import KaplanMeier
from planner.core.words import listing
from planner.report.document import Block, Section, Table, number_columns, text_columns, titled
from planner.report.pooling import tested_rows
from planner.report.tag_scores import tag_table
from planner.trust.results import EvaluationResult

_MOST_CLASS_COLUMNS = 5
_LEFT_OUT = {
    "not_chosen": "outside the chosen subset",
    "no_target": "with no outcome",
    "no_lag": "for lacking a lag",
}


def data_section(result: EvaluationResult) -> Section:
    record, cohort = result.locked.data, cohort_table(result)
    blocks: list[Block] = [cohort] if cohort else []
    kind = result.observations.kind
    for key in kind.tables:
        table = {
            "classes": _classes,
            "tags": tag_table,
            "target": _target,
            "follow_up": _follow_up,
        }[key](result)
        # The cohort table already gives the share of the positive class.
        blocks.append(replace(table, folded=bool(cohort) and kind.is_binary))
    if record and any(any(column.missing) for column in record.columns):
        blocks.append(_missing(record, kind.has_classes and not record.seal))
    return Section(kind.wording.data_heading, tuple(blocks))


def _classes(result: EvaluationResult) -> Table:
    classes, truth = result.observations.classes, result.observations.truth.astype(np.intp)
    everywhere, scored = (
        np.array(result.observations.kind.counts(part))
        for part in (truth, truth[tested_rows(result)])
    )
    rows: tuple[tuple[str, ...], ...] = tuple(
        (
            f"{name} (positive)" if result.observations.kind.is_binary and n == 1 else name,
            f"{everywhere[n]:,}",
            percent(everywhere[n] / everywhere.sum()),
            f"{scored[n]:,}",
            percent(scored[n] / scored.sum()),
        )
        for n, name in enumerate(classes)
    )
    columns = text_columns("Class") + number_columns("Rows", "Share", "Test rows", "Test share")
    if (everywhere == scored).all():
        columns, rows = columns[:3], tuple(row[:3] for row in rows)
    return Table(
        "classes",
        f"Rows in each class of {result.hypothesis.task.data.target_name}.",
        columns,
        rows,
    )


def _target(result: EvaluationResult) -> Table:
    truth = result.observations.truth[tested_rows(result)]
    summary = {
        "Mean": float(truth.mean()),
        "SD": float(truth.std(ddof=1)) if len(truth) > 1 else None,
        "Minimum": float(truth.min()),
        "Median": float(np.median(truth)),
        "Maximum": float(truth.max()),
    }
    decimals = decimals_for([summary["Mean"], summary["SD"]])
    row = (
        result.hypothesis.task.data.target_name,
        *(fixed(value, decimals) for value in summary.values()),
    )
    columns = text_columns("Target") + number_columns(*summary)
    return Table("target", "The target over the test rows.", columns, (row,))


def _follow_up(result: EvaluationResult) -> Table:
    truth = result.observations.truth[tested_rows(result)]
    censored, events = result.observations.kind.counts(truth)
    medians = (KaplanMeier.of(truth, of_censoring=of).median for of in (True, False))
    cells = (
        *(f"{count:,} ({percent(count / len(truth))})" for count in (events, censored)),
        *("not reached" if median is None else f"{median:,g}" for median in medians),
    )
    titles = number_columns("Events", "Censored", "Median follow-up", "Median time to the event")
    return Table(
        "follow-up",
        "Events and follow-up over the test rows.",
        text_columns("Time") + titles,
        ((result.hypothesis.task.data.target_name, *cells),),
        "Both medians are Kaplan–Meier estimates. That of follow-up takes censoring for the event.",
    )


def _missing(record: DataRecord, by_class: bool) -> Block:
    gaps = [column for column in record.columns if any(column.missing)]
    groups, sizes = (
        (record.classes, record.class_counts) if by_class else (("Missing",), (record.rows,))
    )
    columns = text_columns("Column") + number_columns(*groups)
    rows = []
    for column in gaps:
        counts = zip(column.missing, sizes, strict=True)
        cells = [f"{count:,} ({percent(count / max(size, 1))})" for count, size in counts]
        if len(groups) > _MOST_CLASS_COLUMNS:
            columns = text_columns("Column", "Missing, by class")
            named = zip(groups, cells, column.missing, strict=True)
            cells = [listing(f"{name}: {cell}" for name, cell, count in named if count)]
        rows.append((column.name, *cells))
    caption = "Missing values by class." if by_class else "Missing values."
    return Table("missing", caption, columns, tuple(rows), "Other used columns are complete.")


def cohort_table(result: EvaluationResult, unit: str = "Rows") -> Table | None:
    """There is no table where every row of the file was analysed and tested."""
    data, folds = result.locked.data, result.locked.folds
    assert data and folds
    tested = tested_rows(result)
    unused = data.rows - folds.rows - folds.development_rows
    drops = result.hypothesis.task.data.duplicates == "drop"
    gone = {_LEFT_OUT[why]: count for why, count in data.left_out.items()} | {
        "set aside for exploration": folds.development_rows,
        "as duplicates, or in no split" if drops else "in no split": unused,
    }
    if not any(gone.values()) and len(tested) == folds.rows:
        return None
    analysed, scored = (
        np.array(folds.class_counts),
        result.observations.kind.counts(result.observations.truth[tested]),
    )
    stages = [("In the data", folds.rows + sum(gone.values()), np.empty(0))]
    stages += [(f"Left out, {why}", count, np.empty(0)) for why, count in gone.items() if count]
    if not any(gone.values()):
        stages = []
    stages.append(("Analysed", folds.rows, analysed))
    if len(tested) < folds.rows:
        stages.append(("Used only for training", folds.rows - len(tested), analysed - scored))
        if len(held := _validation_rows(result)):
            counts = np.array(result.observations.kind.counts(result.observations.truth[held]))
            stages.append(("Of these, in the validation part", len(held), counts))
        stages.append(("Used for testing", len(tested), np.array(scored)))
    binary = result.observations.kind.is_binary
    titles = [unit, "Positive"] if binary else [unit]
    return Table(
        "cohort",
        titled(f"{unit} from the data to the analysis"),
        text_columns("Stage") + number_columns(*titles),
        tuple(
            (stage, f"{count:,}", _positives(int(by[1]), count) if len(by) else "–")
            if binary
            else (stage, f"{count:,}")
            for stage, count, by in stages
        ),
    )


def _validation_rows(result: EvaluationResult) -> Rows:
    """There are validation rows only where settings are chosen on one part."""
    inner = [split for fold in result.folds.outer for split in fold.inner]
    return inner[0].test if len(inner) == 1 else np.empty(0, dtype=np.intp)


def _positives(count: int, total: int) -> str:
    return f"{count:,} ({percent(count / total)})"
