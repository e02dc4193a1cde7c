"""Which of a table's columns are features, and what a task names wrongly."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from planner.core.errors import PlanError
from planner.core.findings import Finding, error
from planner.core.patterns import expand
from planner.data.reading.header import fold
from planner.data.reading.naming import Named, unknown_column
from planner.data.roles import Roles


def with_lags(named: Named, roles: Roles) -> Named:
    """A plan may name its lags wherever it names a column, although the file lacks them."""
    if roles.forecast is None or roles.target not in named.columns:
        return named
    lags, taken = roles.forecast.lag_names, set(map(fold, named.columns))
    for name in lags:
        if fold(name) in taken:
            message = f'data.lags would add the column "{name}", which the data has already.'
            fix = "Rename that column in the file, or remove that lag."
            raise PlanError([error("plan.conflict", "data.lags", message, fix)])
    return replace(named, columns=named.columns | dict.fromkeys(lags, named.columns[roles.target]))


def resolved(roles: Roles, columns: Sequence[str], locked_order: Sequence[str]) -> Roles:
    """This replaces each pattern by the columns that it matches."""
    roles = replace(
        roles,
        exclude=expand(roles.exclude, columns),
        categorical=expand(roles.categorical, columns),
        file_columns=expand(roles.file_columns, columns),
    )
    if roles.features is not None:
        free = _in_order([n for n in columns if not roles.why_no_feature(n)], locked_order)
        roles = replace(roles, features=expand(roles.features, free))
    return roles


def _in_order(names: Sequence[str], locked_order: Sequence[str]) -> tuple[str, ...]:
    rank = {name: position for position, name in enumerate(locked_order)}
    return tuple(sorted(names, key=lambda name: rank.get(name, len(rank))))


def choose_features(roles: Roles, named: Named, locked_order: Sequence[str]) -> tuple[str, ...]:
    free = dict.fromkeys(name for name in named.columns if not roles.why_no_feature(name))
    if roles.features is not None:
        lags = roles.forecast.lag_names if roles.forecast else ()
        return tuple(name for name in dict.fromkeys([*roles.features, *lags]) if name in free)
    never = {roles.order_by, *named.unnamed}
    never |= {name for name, base in named.repeats.items() if base in roles.exclude}
    return _in_order([name for name in free if name not in never], locked_order)


def naming_errors(roles: Roles, named: Named, features: Sequence[str]) -> Iterator[Finding]:
    known = list(named.columns)
    by_models = ((f, n) for f, name in roles.named_by_models for n in expand([name], features))
    roles = replace(roles, named_by_models=tuple(by_models))
    for field, name in roles.structure():
        if name in roles.file_columns and field != "splits.group":
            message = f'Column "{name}" stands for files, so it cannot serve as {field}.'
            yield error("plan.conflict", field, message, "Name another column.")
    for field, name in roles.mentions():
        if "*" in name and name not in named.columns and expand([name], known) != (name,):
            message = f'No column that "{name}" matches is a feature.'
            yield error("data.not_a_feature", field, message, "Remove it here, or change that.")
        elif name not in named.columns:
            yield unknown_column(field, name, known)
    for field, name in (*roles.structure(), *roles.listed_features(), *roles.named_by_models):
        if name in named.columns and named.columns[name].blanked:
            message = f'A bundle emptied column "{name}", because its study did not use it.'
            fix = "Name another column, or ask for a bundle that was made with --whole-data."
            yield error("plan.conflict", field, message, fix)
    chosen = set(features)
    for field, name in (*roles.listed_features(), *roles.named_by_models):
        if name in named.columns and name not in chosen:
            why = roles.why_no_feature(name) or "data.features does not list it"
            message = f'Column "{name}" is no feature: {why}.'
            yield error("data.not_a_feature", field, message, "Remove it here, or change that.")
    used = set(roles.used(features))
    for name, column in named.columns.items():
        if column.absent_from and name in used:
            message = f'The files differ: {column.absent_from} has no column "{name}".'
            fix = "Give it one name in every file"
            fix += ", or list it under data.exclude." if name in chosen else "."
            if name in roles.targets:
                fix += " Test rows without labels cannot be scored, so test on a labelled file."
            yield error("data.files_differ", "data.files", message, fix)
    for name in dict.fromkeys(named.repeats.values()):
        if name in used:
            message = f'The data has more than one column called "{name}".'
            fix = "Give each a name of its own in the file, or list the name under data.exclude."
            fix += " If headings above tell them apart, give that line as data.read.heading_row."
            yield error("data.repeated_column", "data.file", message, fix)
    if (
        roles.needs_features
        and not features
        and roles.features is None
        and roles.target in named.columns
    ):
        fix = "Check data.exclude, and that data.read.separator is the file's."
        yield error("data.no_features", "data", "No column is left to be a feature.", fix)
