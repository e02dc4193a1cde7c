"""From a source to its typed data."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from planner.core.descriptions import ColumnKind, DataRecord
from planner.core.errors import PlanError
from planner.core.findings import Finding, error, note, warning
from planner.core.folds import Codes
from planner.core.rules import Rules
from planner.core.target import Labels
from planner.core.words import listed
from planner.data.answers import read_answers
from planner.data.dataset import Dataset
from planner.data.features import choose_features, naming_errors, resolved, with_lags
from planner.data.frame_types import type_errors
from planner.data.named_files import find_files
from planner.data.placeholders import placeholder_targets
from planner.data.reading import spellings
from planner.data.reading.cell_faults import similar_values
from planner.data.reading.columns import Typed, as_strings
from planner.data.reading.distinct import Distinct
from planner.data.reading.files import read_grid
from planner.data.reading.folders import FILE
from planner.data.reading.grid import Grid, Places, RawColumn, Request, quoted
from planner.data.reading.joined import part_of_each_row
from planner.data.reading.markers import narrowed
from planner.data.reading.naming import Named, name_columns, unknown_column
from planner.data.reading.ordering import group_indices, refuse_numbered_periods, time_indices
from planner.data.reading.presence import check_file
from planner.data.reading.series import calendar_of_file, history_to_learn_from
from planner.data.reading.table_types import type_columns
from planner.data.reading.target import TargetValues, no_target, read_target
from planner.data.roles import Roles
from planner.data.row_choice import choose_rows
from planner.data.sources import Source
from planner.plan.column_types import EVERY_OTHER, is_category, is_read_as_written, types_by_column
from planner.plan.data_schema import Data, Markers, Read, markers_of

Made = TypeVar("Made")

_UNSET = Read()


@dataclass(frozen=True, eq=False)
class TypedTable:
    """This is a typed table with no plan."""

    frame: pd.DataFrame
    """This is typed as `Dataset.table` is."""
    kinds: Mapping[str, ColumnKind]
    reading: dict[str, Any]
    places: Places
    """`places(row)` says where a row stands in the file, such as `line 7`."""
    faults: Mapping[str, Finding] = field(default_factory=dict)
    """This says why each such column stayed text.

    A plan that makes it a feature gets this error.
    """
    likely_missing: Markers = ()
    """These are markers such as `NA` that are all that keeps some column from being numbers or
    dates.

    They are given by column where one of them seems to be a real value elsewhere.
    """
    unnamed: tuple[str, ...] = ()
    """These are columns with no name in the header.

    They are no features unless a plan lists them.
    """
    advice: Mapping[str, Finding] = field(default_factory=dict)
    """A plan that makes one of these columns a feature is told this."""
    notes: tuple[Finding, ...] = ()
    """These say how the file was read."""
    repeats: Mapping[str, str] = field(default_factory=dict)
    """These are later columns of a repeated name, called `name_2` and so on, with the name
    repeated.
    """


def read_table(
    path: Path,
    *,
    target: str | None,
    read: Read = _UNSET,
    columns: Sequence[str] | None = None,
    missing: Markers = (),
) -> TypedTable:
    """This raises PlanError for the file as a whole. A column's own fault is only reported."""
    check_file(path, str(path))
    wanted = (target,) if target else ()
    grid = read_grid(path, Request(read, wanted, tuple(columns) if columns else None))
    return type_table(grid, target, read, missing)


def type_table(grid: Grid, target: str | None, read: Read, missing: Markers = ()) -> TypedTable:
    """Every column counts as a quantity where it can be one."""
    named = name_columns(grid.columns, [target] if target else [])
    if target and target not in named.columns:
        raise PlanError([unknown_column("data.target", target, list(named.columns))])
    every = list(named.columns)
    if target:
        named.columns[target] = named.columns[target].lists_as_text()
    typed = type_columns(grid, named.columns, read, missing, measured=every, target=target)
    markers = tuple(sorted({m for column in typed.values() for m in column.likely_missing}))
    return TypedTable(
        _frame(typed),
        {name: column.kind for name, column in typed.items()},
        grid.reading,
        grid.places,
        {name: column.fault for name, column in typed.items() if column.fault},
        narrowed(named.columns, typed, markers),
        named.unnamed,
        {name: column.advice for name, column in typed.items() if column.advice},
        tuple(grid.findings),
        named.repeats,
    )


def load_dataset(
    source: Source, data: Data, roles: Roles, folder: Path, locked: DataRecord | None, rules: Rules
) -> Dataset:
    roles = replace(roles, file_columns=(FILE,) if data.folder else data.file_columns or ())
    lags = roles.forecast.lag_names if roles.forecast else {}
    wanted = [name for _, name in roles.mentions() if name not in lags]
    request = Request(data.read, tuple(wanted), data.columns)
    grid, read, bytes_digest = source.open(request, folder, locked)
    marked = list(data.missing) if isinstance(data.missing, dict) else []
    with_type = [name for name in data.types or () if name != EVERY_OTHER]
    wanted += [*marked, *with_type]
    if locked:
        wanted += [*locked.features, *locked.unused]
    named = name_columns(grid.columns, wanted)
    offered = with_lags(named, roles)
    roles = resolved(roles, list(offered.columns), order := locked.features if locked else ())
    all_features = choose_features(roles, offered, order)
    errors = list(naming_errors(roles, offered, all_features))
    features = tuple(name for name in all_features if name not in lags)
    unknown = [name for name in marked if name not in named.columns]
    errors += [unknown_column(f"data.missing.{n}", n, list(named.columns)) for n in unknown]
    unknown = [name for name in with_type if name not in offered.columns]
    errors += [unknown_column(f"data.types.{n}", n, list(named.columns)) for n in unknown]
    stated = types_by_column(data.types, features)
    # The column that orders the rows has to be read as dates or numbers.
    strings = {n for n in stated if is_read_as_written(stated[n]) and n != roles.order_by}
    if any(name not in named.columns for name in roles.targets):
        # The header may be wrong, and then every column would have a fault to report.
        raise PlanError(errors)
    if data.kind.takes_lists:
        named.columns[roles.target] = named.columns[roles.target].lists_as_text()
    choosing = [named.columns.get(name) for _, name in roles.choosing_rows()]
    if any(column is None or column.blanked for column in choosing):
        raise PlanError(errors)
    try:
        chosen = choose_rows(grid, named.columns, roles)
    except PlanError as problem:
        raise PlanError([*errors, *problem.findings]) from None
    not_chosen = len(grid.places.numbers) - len(chosen.grid.places.numbers)
    whole_calendar = None
    if not_chosen and roles.forecast and (clock := named.columns.get(roles.forecast.order_by)):
        whole_calendar = calendar_of_file(grid, clock, read, data.missing)
    grid, named, parts = chosen.grid, replace(named, columns=chosen.columns), chosen.parts
    measured = [
        name for name in _measured(roles, features, data.kind.is_quantity) if name in named.columns
    ]
    supplied = [each for each in roles.answers if each.column in named.columns]
    quantities = list(dict.fromkeys([*measured, *(each.column for each in supplied)]))

    def with_types(columns: Mapping[str, RawColumn]) -> dict[str, Typed]:
        # An empty cell of a wide target need not make its row one without a target.
        required = None if data.kind.is_wide else roles.target
        rest = {n: column for n, column in columns.items() if n not in strings or column.unusable}
        numeric = [name for name in quantities if name in rest]
        found = type_columns(grid, rest, read, data.missing, measured=numeric, target=required)
        return {
            name: found.get(name) or as_strings(column, markers_of(data.missing, name))
            for name, column in columns.items()
        }

    typed = with_types(named.columns)
    # Files that the plan pools were still written one by one.
    origins = part_of_each_row(grid.places, data.paths) if parts is None and data.files else parts
    if origins is not None and rules.reads_codes_alike_in_all_parts:
        respelt = other_spellings(roles, features, typed, origins)
        if respelt:
            alike = {n: spellings.respell(named.columns[n], own) for n, own in respelt.items()}
            typed = with_types(named.columns | alike)
            grid.findings.append(_respelt_note(respelt))
    file_columns = [name for name in roles.file_columns if name in typed]
    for name in file_columns:
        typed[name] = Typed("file", np.array(list(named.columns[name].cells()), dtype=object))
    findings = [*dict.fromkeys(grid.findings), *_unnamed_findings(roles, named)]
    findings += [advice for name in features if (advice := typed[name].advice)]
    used = [typed[name] for name in roles.used(features) if name in typed]
    findings += [column.lost_value for column in used if column.lost_value]
    findings += [f for f in _similar_slices(roles, typed, grid.places) if f not in findings]
    errors += _column_errors(roles, features, measured, typed)
    in_use = {name: stated[name] for name in roles.used(features) if name in stated}
    errors += type_errors(in_use, typed, grid.places, roles.target)

    def attempt(step: Callable[..., Made], *arguments: Any, **options: Any) -> Made | None:
        try:
            return step(*arguments, **options)
        except PlanError as problem:
            errors.extend(problem.findings)
            return None

    places = grid.places
    if (order_by := roles.order_by) and order_by in typed:
        attempt(refuse_numbered_periods, named.columns[order_by], typed[order_by], places)

    def refuse_placeholders(cells: Labels, has_classes: bool) -> None:
        if origins is None or not rules.refuses_placeholder_targets:
            return
        files_by_part = data.paths if data.files else {}
        for finding in placeholder_targets(cells, origins, files_by_part, has_classes=has_classes):
            if finding.severity == "error":
                # The placeholder would pass for a class, and bring advice that misleads.
                raise PlanError([*errors, finding])
            findings.append(finding)

    if roles.target and not data.kind.is_wide:
        refuse_placeholders(typed[roles.target].values, data.kind.has_classes)
    target: TargetValues | None = no_target(data.kind, len(places))
    answer_cells = [typed[each.column] for each in supplied]
    if roles.target and (
        target := attempt(read_target, data, typed, places, answer_cells, named.columns)
    ):
        typed[roles.target] = target.column
        if data.kind.is_wide:
            whole = target.kind.as_one(target.labels)
            refuse_placeholders(whole.kind.spelled(whole.labels), whole.kind.has_classes)
        findings += target.findings
    kept, history = target.present if target else np.ones(len(places), bool), None
    if roles.forecast and target and not errors:
        history = attempt(history_to_learn_from, roles.forecast, typed, places, kept)
    if history:
        findings += history.findings(whole_calendar)
        kept = np.isin(np.arange(len(kept)), history.sources[history.rows])
    if not kept.all():
        typed = {name: replace(col, values=col.values[kept]) for name, col in typed.items()}
        places = replace(places, numbers=places.numbers[kept])
        parts = None if parts is None else parts[kept]
    groups = times = None
    if (group := roles.group) and group.column in typed:
        declared = group.column in roles.categorical
        groups = attempt(group_indices, group, typed[group.column], places, as_written=declared)
    if history:
        times, features = history.index.times[history.rows], all_features
        for name, values in history.lags.items():
            typed[name] = Typed(history.target.kind, values[history.rows])
    elif order_by and order_by in typed:
        times = attempt(time_indices, order_by, typed[order_by], places)
    answers = {}
    if target:
        for each in supplied:
            column, classes = typed[each.column], target.kind.classes
            if found := attempt(read_answers, each, column, data, classes, places, rules):
                answers[each.field] = found
    if data.duplicates != "keep" and not features and not errors:
        message = "Duplicates are told by their features, and the data has none."
        fix = "Remove data.duplicates, or keep the column of each item's text as a feature."
        errors.append(error("plan.conflict", "data.duplicates", message, fix))
    categories = {*roles.categorical, *(name for name in stated if is_category(stated[name]))}
    for name in categories & (set(typed) - set(roles.targets)):
        typed[name] = typed[name].as_category()
    files, written = {}, {}
    for name in file_columns:
        paths = source.paths(typed[name].values.tolist(), places)
        if named_files := attempt(find_files, name, paths, source.beside(folder), places):
            files[name], written[name] = named_files, typed[name].values
            typed[name] = Typed("file", np.array([f.digest for f in named_files], dtype=object))
    if errors or target is None:
        raise PlanError(dict.fromkeys(errors))
    findings += _empty_features(features, typed)
    # The lock's order of categories holds, however the file is saved later.
    ordered = {n: list(c.order) for n, c in named.columns.items() if c.order and n in features}
    ordered |= locked.reading.get("ordered", {}) if locked else {}
    if ordered and rules.hands_over_types:
        grid.reading["ordered"] = ordered
    left_out = {"not_chosen": not_chosen, "no_target": int((~target.present).sum())}
    left_out["no_lag"] = int(target.present.sum() - kept.sum())
    return Dataset(
        table=_frame(typed),
        kinds={name: column.kind for name, column in typed.items()},
        features=features,
        target=target.labels[kept],
        kind=target.kind,
        groups=groups,
        times=times,
        reading=grid.reading,
        bytes_digest=bytes_digest,
        findings=tuple(findings),
        parts=parts,
        places=places,
        answers=answers,
        left_out={cause: count for cause, count in left_out.items() if count},
        files=files,
        paths=written,
        history=history,
    )


def other_spellings(
    roles: Roles, features: Sequence[str], typed: Mapping[str, Typed], parts: Codes
) -> dict[str, dict[str, str]]:
    """This returns, by column, the codes that a later part spells otherwise than an earlier one."""
    passed_over = {*roles.file_columns, *(each.column for each in roles.answers)}
    found = {}
    for name in roles.used(features):
        if name in passed_over or name not in typed or typed[name].kind != "category":
            continue
        # The plan itself says, under data.relabel, which spelling of a worded class it keeps.
        plain = spellings.without_zeros if name == roles.target else spellings.plain_code
        if own := spellings.across_parts(Distinct.of_values(typed[name].values), parts, plain):
            found[name] = own
    return found


def _respelt_note(respelt: Mapping[str, Mapping[str, str]]) -> Finding:
    examples = []
    for name, own in respelt.items():
        later, earlier = next(iter(own.items()))
        examples.append(f'{quoted(later)} as {quoted(earlier)} in "{name}"')
    message = (
        "The parts spell some codes differently, and each is read as one value, such as "
        f"{listed(examples)}."
    )
    return note("data.codes_respelt", "data", message)


def _measured(roles: Roles, features: Sequence[str], numeric_target: bool) -> list[str]:
    """This returns columns in which a number counts as a quantity.

    In the others it is only a name.
    """
    names = [name for name in features if name not in (*roles.categorical, *roles.file_columns)]
    names += [s.column for s in roles.slices.values() if s.column and s.cuts]
    if roles.order_by:
        names.append(roles.order_by)
    if numeric_target:
        names.append(roles.target)
    return list(dict.fromkeys(names))


def _column_errors(
    roles: Roles, features: Sequence[str], measured: Sequence[str], typed: Mapping[str, Typed]
) -> Iterator[Finding]:
    """This yields the faults that matter for what the plan does with each column."""
    strict = set(measured)
    group = roles.group
    may_be_numbers = group and group.column in typed and group.column not in roles.categorical
    if group and may_be_numbers and typed[group.column].likely_missing:
        # Else every `NA` among numeric ids would be one group.
        strict.add(group.column)
    for name in roles.used(features):
        fault = typed[name].fault if name in typed else None
        if fault and (name in strict or fault.code == "data.column_type"):
            yield fault


def _similar_slices(roles: Roles, typed: Mapping[str, Typed], places: Places) -> Iterator[Finding]:
    for name in dict.fromkeys(s.column for s in roles.slices.values() if s.column and not s.cuts):
        if name in typed and name not in roles.targets and typed[name].values.dtype == object:
            cells = Distinct.of_values(typed[name].values)
            if finding := similar_values(name, cells, places):
                yield finding


def _frame(typed: Mapping[str, Typed]) -> pd.DataFrame:
    # An explicit dtype, or pandas 3 would turn objects into its own string type.
    series = {
        name: pd.Series(column.values, dtype=column.values.dtype, copy=False)
        for name, column in typed.items()
    }
    return pd.DataFrame(series, copy=False)


def _empty_features(features: Sequence[str], typed: Mapping[str, Typed]) -> Iterator[Finding]:
    for name in features:
        if pd.isna(typed[name].values[:1]).all() and pd.isna(typed[name].values).all():
            message = f'The feature "{name}" has no values.'
            yield warning("data.empty_column", "data.file", message, "List it under data.exclude.")


def _unnamed_findings(roles: Roles, named: Named) -> Iterator[Finding]:
    left_out = [name for name in named.unnamed if name not in roles.exclude]
    if left_out and roles.features is None:
        message = f"Columns with values but no name are no features: {', '.join(left_out)}."
        fix = "To use one, name it in the file or list it under data.features."
        yield note("data.unnamed_columns", "data.file", message, fix)
