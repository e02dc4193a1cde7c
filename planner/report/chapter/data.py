"""This module words the data of one hypothesis for a methods section."""

from planner.core.descriptions import ColumnRecord
from planner.core.numbers import percent
from planner.core.words import counted, listing, named, number, sentences
from planner.report.chapter.writer import Writer
from planner.report.document import Block, Table, number_columns, text_columns, titled
from planner.report.sections.data import cohort_table
from planner.trust.results import HypothesisResult, Result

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


def sample(result: HypothesisResult) -> str:
    data = result.hypothesis.task.data
    dropped = any(_left_out(part, "no_target") for part in result.evaluations.values())
    said = [_sizes(result) if result.datasets else _origin(result)]
    if dropped:
        said.append("Observations with no recorded outcome were excluded.")
    return sentences(*said, _DUPLICATES.get(data.duplicates, ""))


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
    data = result.hypothesis.task.data
    origin = ""
    if name := (data.name or "").removeprefix("The "):
        noun = "" if name.lower().endswith(("data", "set", "corpus", "collection")) else " data set"
        origin = f" from the {name}{noun}"
    elif data.builtin:
        origin = f" from the {data.builtin.replace('_', ' ')} data set of scikit-learn"
    only = (f"{named(c)} was {' or '.join(map(named, v))}" for c, v in (data.only or {}).items())
    chosen = "taken from" if _set_aside(result) else "namely"
    said = f"The analysis used {counted(result.verdict.rows, 'observation')}{origin}"
    if data.source:
        said += f" ({data.source})"
    said += f", {chosen} those for which {listing(only)}." if data.only else "."
    if data.generate:
        said += " They were generated synthetically with scikit-learn."
    return said


def outcome(result: HypothesisResult) -> str:
    observations, folds = result.first.observations, result.locked.folds
    if folds is None:
        return ""
    column, labels = (
        result.hypothesis.task.data.target_name,
        observations.truth[result.first.folds.used_rows],
    )
    return observations.kind.describe_outcome(column, labels, folds.class_counts)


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


def pointer(result: HypothesisResult, first: HypothesisResult) -> str:
    """This points to the table of observations, unless the first question has the same table."""
    if not (table := _table(result)) or (result is not first and _table(first) == table):
        return ""
    what = "lists them" if result.datasets else "shows how the observations were used"
    return f"{Writer(result).see(table)} {what}."


def tables(result: HypothesisResult, first: HypothesisResult) -> list[Block]:
    return (
        list(Writer(result).shown(table))
        if pointer(result, first) and (table := _table(result))
        else []
    )


def _table(result: HypothesisResult) -> Table | None:
    return cohort_table(result.single, "Observations") if result.single else _datasets(result)


def _datasets(result: HypothesisResult) -> Table:
    classes = any(part.observations.classes for part in result.datasets.values())
    read = any(_inputs(part) for part in result.datasets.values())
    rows = []
    for name, part in result.datasets.items():
        record = part.locked.data
        if not record:
            continue
        row = [part.hypothesis.task.data.name or name, f"{part.verdict.rows:,}"]
        if read:
            row.append(f"{len(record.features):,}")
        if classes:
            row.append(str(len(part.observations.classes)))
        rows.append(tuple(row))
    titles = number_columns("Observations")
    if read:
        titles += number_columns("Features")
    if classes:
        titles += number_columns("Classes")
    return Table(
        "data-sets", titled("The data sets"), text_columns("Data set") + titles, tuple(rows)
    )
