"""From a source to its items. Their cells stay as they are, beside the typed table."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from planner.core.descriptions import DataRecord
from planner.core.errors import PlanError
from planner.core.findings import Finding, error
from planner.core.items import Items, id_of
from planner.core.rules import Rules
from planner.core.words import listed
from planner.data.dataset import Dataset
from planner.data.features import choose_features, naming_errors, resolved
from planner.data.reading.grid import Places, RawColumn, Request, quoted, refusal
from planner.data.reading.naming import name_columns
from planner.data.reading.ordering import group_indices
from planner.data.reading.table_types import type_columns
from planner.data.roles import Roles
from planner.data.row_choice import choose_rows
from planner.data.sources import Source
from planner.plan.data_schema import Data

MOST_NAMED = 5


def load_items(
    source: Source, data: Data, roles: Roles, folder: Path, locked: DataRecord | None, rules: Rules
) -> Dataset:
    wanted = [name for _, name in roles.mentions()]
    request = Request(data.read, tuple(wanted), data.columns, keeps_values=True)
    grid, read, bytes_digest = source.open(request, folder, locked)
    order = locked.features if locked else ()
    named = name_columns(grid.columns, [*wanted, *order, *(locked.unused if locked else ())])
    roles = resolved(roles, list(named.columns), order)
    # A system may need what groups the items, such as the passage that its questions share.
    features = choose_features(replace(roles, group=None), named, order)
    if errors := list(naming_errors(roles, named, features)):
        raise PlanError(errors)
    ids_in_file = _ids(data.id, named.columns, grid.places)
    chosen = choose_rows(grid, named.columns, roles)
    columns, places = chosen.columns, chosen.grid.places
    left_out = {"not_chosen": len(grid.places) - len(places)}
    used = roles.used(features)
    if errors := list(_unusable(columns, used)):
        raise PlanError(errors)
    if roles.target:
        kept = _with_reference(data, columns[roles.target], places)
        columns = {name: column.among(kept) for name, column in columns.items()}
        places, left_out["no_target"] = replace(places, numbers=places.numbers[kept]), (~kept).sum()
    rows = np.flatnonzero(np.isin(grid.places.numbers, places.numbers))
    grid = replace(chosen.grid, places=places)
    banded = [each.column for each in roles.slices.values() if each.column and each.cuts]
    typed = type_columns(grid, columns, read, data.missing, measured=banded)
    if errors := [fault for name in banded if (fault := typed[name].fault)]:
        raise PlanError(errors)
    groups = None
    if group := roles.group:
        declared = group.column in roles.categorical
        groups = group_indices(group, typed[group.column], places, as_written=declared)
    ids = [ids_in_file[row] for row in rows]
    _refuse_faulty_ids(data.id, ids, places)
    items = Items(
        ids=tuple(ids),
        cells={name: columns[name].as_values() for name in used},
        inputs=features,
        id_column=data.id,
        reference_column=roles.target or None,
        ids_in_file=tuple(ids_in_file),
    )
    table = {name: pd.Series(each.values, dtype=each.values.dtype) for name, each in typed.items()}
    return Dataset(
        table=pd.DataFrame(table),
        kinds={name: column.kind for name, column in typed.items()},
        features=features,
        target=np.zeros(len(places)),
        kind=data.kind,
        groups=groups,
        reading=grid.reading,
        bytes_digest=bytes_digest,
        findings=tuple(dict.fromkeys(grid.findings)),
        places=places,
        left_out={cause: int(count) for cause, count in left_out.items() if count},
        items=items,
    )


def some_ids(ids: Sequence[str]) -> str:
    """This names the first few, and counts the rest."""
    return listed([quoted(each) for each in ids], MOST_NAMED)


def _ids(name: str | None, columns: Mapping[str, RawColumn], places: Places) -> list[str]:
    if name is None:
        return [str(number) for number in range(1, len(places) + 1)]
    return list(map(id_of, columns[name].as_values()))


def _refuse_faulty_ids(name: str | None, ids: Sequence[str], places: Places) -> None:
    if len(empty := np.flatnonzero([not each for each in ids])):
        message = f'The id column "{name}" is empty on {places.several(empty)}.'
        raise PlanError([error("data.ids", "data.id", message, "Give every item an id.")])
    if len(again := np.flatnonzero(pd.Series(ids, dtype=object).duplicated())):
        repeated = list(dict.fromkeys(ids[row] for row in again.tolist()))
        message = (
            f'The id column "{name}" repeats {some_ids(repeated)}, first on {places(again[0])}.'
        )
        fix = "Give every item an id of its own. What several items share goes under splits.group."
        raise PlanError([error("data.ids", "data.id", message, fix)])


def _unusable(columns: Mapping[str, RawColumn], used: Sequence[str]) -> Iterator[Finding]:
    for name in used:
        if columns[name].unusable:
            message = f'Column "{name}" holds {columns[name].unusable}, which an item cannot.'
            fix = "List it under data.exclude, or save the items as JSON Lines."
            yield error("data.column_type", "data.file", message, fix)


def _with_reference(data: Data, column: RawColumn, places: Places) -> Any:
    """This marks the items that have a reference, and refuses others that are not dropped."""
    present = np.array([cell is not None for cell in column.as_values()])
    if present.all() or (present.any() and data.missing_target == "drop"):
        return present
    message = (
        f'The reference "{column.name}" is empty on {places.several(np.flatnonzero(~present))}.'
    )
    fix = "Fill it in, or leave such items out with data.missing_target: drop."
    raise refusal("data.missing_target", "data.target", message, fix)
