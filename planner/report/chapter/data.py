"""This module words the data of one hypothesis for a methods section."""

from planner.core.descriptions import ColumnRecord
from planner.core.numbers import percent
from planner.core.words import (
    capital,
    counted,
    listing,
    named,
    noun_forms,
    number,
    sentences,
    stop,
    words,
)
from planner.plan.data_schema import Data
from planner.report.chapter.terms import out_of
from planner.report.chapter.writer import Writer, own_words
from planner.report.document import Block, Table, number_columns, text_columns, titled
from planner.report.sections.data import cohort_table
from planner.trust.results import HypothesisResult, Result, RunResult

KIND_TERMS = {
    "number": "numerical",
    "category": "categorical",
    "text": "text",
    "date": "date",
    "file": "file",
}
_MOST_NAMED = 15
_DUPLICATES = {
    "same_fold": "Duplicate observations were kept on the same side of every split.",
    "drop": "Duplicate observations were removed.",
}


def sample(result: HypothesisResult) -> list[str]:
    dropped = any(_left_out(part, "no_target") for part in result.evaluations.values())
    return [
        _sizes(result) if result.datasets else _origin(result),
        _generated(result),
        stop(own_words(result).description or ""),
        "Observations with no recorded outcome were excluded." if dropped else "",
        _DUPLICATES.get(result.hypothesis.task.data.duplicates, ""),
    ]


def _left_out(result: Result, cause: str) -> bool:
    return bool(result.locked.data and result.locked.data.left_out.get(cause))


def _set_aside(result: Result) -> bool:
    data, folds = result.locked.data, result.locked.folds
    return bool(data and folds and folds.rows < data.rows)


def _sizes(result: HypothesisResult) -> str:
    rows = [part.verdict.rows for part in result.datasets.values()]
    sizes = " to ".join(f"{count:,}" for count in sorted({min(rows), max(rows)}))
    noun = result.hypothesis.task.kind.data_set_noun
    return f"The analysis used {number(len(rows), noun)}, each with {sizes} observations."


def _origin(result: HypothesisResult) -> str:
    data = own_words(result)
    said = f"The analysis used {counted(result.verdict.rows, 'observation')}"
    if data.name:
        said += f" from the data set {named(data.name)}"
    elif data.builtin:
        said += f" from the {words(data.builtin)} data set of scikit-learn"
    if data.source:
        said += f" ({data.source})"
    if data.only:
        only = (f"{named(c)} was {' or '.join(map(named, v))}" for c, v in data.only.items())
        chosen = "taken from" if _set_aside(result) else "namely"
        said += f", {chosen} those for which {listing(only)}"
    if data.row_noun:
        said += f", each of which was one {noun_forms(data.row_noun)[0]}"
    return f"{said}."


def _generated(result: HypothesisResult) -> str:
    parts = [part.hypothesis.task.data for part in result.evaluations.values()]
    generators = [name for data in parts for name in data.generate or ()]
    if not generators:
        return ""
    if not result.datasets:
        return f"The data were synthetic, from scikit-learn's generator {named(generators[0])}."
    share = capital(out_of(len(generators), len(parts), "data set"))
    verb = "was" if len(generators) == 1 else "were"
    return f"{share} {verb} synthetic, and generated with scikit-learn."


def outcome(result: HypothesisResult) -> str:
    observations, folds = result.first.observations, result.locked.folds
    if folds is None:
        return ""
    column, labels = (
        result.hypothesis.task.data.target_name,
        observations.truth[result.first.folds.used_rows],
    )
    unit = own_words(result).unit
    return sentences(
        observations.kind.describe_outcome(column, labels, folds.class_counts),
        f"Values of the outcome are in {unit}." if unit else "",
    )


def _inputs(result: Result) -> list[ColumnRecord]:
    if not (data := result.locked.data):
        return []
    used = {
        name for learner in result.hypothesis.stated for name in learner.features(data.features)
    }
    by_name = {column.name: column for column in data.columns}
    return [by_name[name] for name in data.features if name in used]


def features(result: HypothesisResult) -> str:
    columns = _inputs(result)
    if given := result.hypothesis.task.kind.wording.given_inputs:
        return given.format(inputs=listing(named(c.name) for c in columns)) if columns else ""
    by_kind: dict[str, list[str]] = {}
    for column in columns:
        by_kind.setdefault(KIND_TERMS[column.kind], []).append(named(column.name))
    if list(by_kind) == ["file"] and len(columns) == 1:
        steps = {step.name for learner in result.hypothesis.stated for step in learner.steps}
        kind = "image" if steps & {"pixels", "embed"} else "file"
        return f"The only input was one {kind} for each observation."
    if len(columns) < 2:
        return sentences(
            *(f"The only input was the {kind} variable {of[0]}." for kind, of in by_kind.items())
        )
    groups = []
    for kind, names in by_kind.items():
        group = number(len(names), f"{kind} variable")
        if len(names) <= _MOST_NAMED:
            group += f" ({listing(names)})"
        groups.append(group)
    return f"The features were {listing(groups)}."


def missing(result: HypothesisResult) -> str:
    if result.hypothesis.task.kind.wording.given_inputs:
        return ""
    if result.datasets:
        inputs = [_inputs(part) for part in result.datasets.values()]
        gaps_in = sum(any(any(column.missing) for column in each) for each in inputs)
        if gaps_in:
            return f"Features had missing values in {out_of(gaps_in, len(inputs), 'data set')}."
        return "No feature had missing values." if any(inputs) else ""
    columns, rows = _inputs(result), result.locked.data.rows if result.locked.data else 0
    gaps = sorted((c for c in columns if any(c.missing)), key=lambda c: -sum(c.missing))
    if not gaps:
        return "No feature had missing values." if len(columns) > 1 else ""
    shares = listing(f"{named(c.name)} ({percent(sum(c.missing) / rows)})" for c in gaps[:3])
    if len(gaps) > 3:
        shares = f"{number(len(gaps), 'feature')}, most often in {shares}"
    # The lock counts gaps before any row is set aside.
    if _set_aside(result):
        return f"Among all {rows:,} observations, analysed or not, values were missing in {shares}."
    return f"Values were missing in {shares}."


def pointer(result: HypothesisResult) -> str:
    """This points to the table of observations, which several questions may share."""
    if not (table := _table(result)):
        return ""
    first = next(each for each in result.run.hypotheses.values() if _table(each) == table)
    what = "lists the data sets" if result.datasets else "shows how the observations were used"
    return f"{Writer(first).see(table)} {what}."


def tables(run: RunResult) -> list[Block]:
    sharing: dict[Table, list[Writer]] = {}
    for result in run.hypotheses.values():
        if table := _table(result):
            sharing.setdefault(table, []).append(Writer(result))
    blocks: list[Block] = []
    for table, writers in sharing.items():
        blocks += writers[0].shown(table, places=[writer.place for writer in writers])
    return blocks


def _source(data: Data) -> str:
    built_in = f"scikit-learn's {words(data.builtin)} data" if data.builtin else None
    generators = map(named, data.generate or ())
    return ", ".join(filter(None, [data.name, data.source or built_in, *generators]))


def _table(result: HypothesisResult) -> Table | None:
    return cohort_table(result.single, "Observations") if result.single else _datasets(result)


def _datasets(result: HypothesisResult) -> Table:
    classes = any(part.observations.classes for part in result.datasets.values())
    sources = [_source(own_words(part)) for part in result.datasets.values()]
    read = any(_inputs(part) for part in result.datasets.values())
    rows = []
    for (name, part), source in zip(result.datasets.items(), sources, strict=True):
        record = part.locked.data
        if not record:
            continue
        row = [name, f"{part.verdict.rows:,}"]
        if read:
            row.append(f"{len(record.features):,}")
        if classes:
            row.append(str(len(part.observations.classes)))
        if any(sources):
            row.append(source or "–")
        rows.append(tuple(row))
    titles = number_columns("Observations")
    if read:
        titles += number_columns("Features")
    if classes:
        titles += number_columns(result.hypothesis.task.kind.wording.class_plural.capitalize())
    if any(sources):
        titles += text_columns("Source")
    return Table(
        "data-sets", titled("The data sets"), text_columns("Data set") + titles, tuple(rows)
    )
