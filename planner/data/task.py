"""A task: where the rows come from, what their columns mean, and the kind of target.

It is known before any data is. Its methods import what reads and divides rows only when called,
so that a lock opens without pandas.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from numpy.typing import NDArray

from planner.core.descriptions import DataRecord
from planner.core.folds import Rows
from planner.core.predictions import Observations
from planner.core.rules import TODAY, Rules
from planner.core.target import Target
from planner.core.words import listing
from planner.data.roles import Roles
from planner.data.sources import Source, source_of
from planner.plan.data_schema import Data, Read, SplitFiles
from planner.resampling.pool import Pool

if TYPE_CHECKING:
    from planner.data.dataset import Dataset
    from planner.data.development import Parts


@dataclass(frozen=True)
class Task:
    data: Data
    """These are the task's keys in the plan."""
    source: Source
    roles: Roles
    seed: int
    development: float | None = None
    """This is the share of rows that is set aside for `explore`."""
    rules: Rules = TODAY

    @property
    def kind(self) -> Target:
        """This is the kind of target, as far as it is known without the data."""
        return self.data.kind

    def read(self, folder: Path, locked: DataRecord | None = None) -> "Dataset":
        """`folder` holds the plan. A file with the bytes of `locked` is read as it was then."""
        from planner.data.items import load_items
        from planner.data.load import load_dataset
        from planner.data.sealed import read_sealed

        load = read_sealed if self.data.seal else load_dataset
        if self.kind.has_items:
            load = load_items
        return load(self.source, self.data, self.roles, folder, locked, self.rules)

    def moved(self, paths: Mapping[str, str], read: Read) -> Self:
        """This returns the same task, on files that lie elsewhere or are saved otherwise."""
        single = "folder" if self.data.folder else "file"
        where = {"files": SplitFiles(**paths)} if self.data.files else {single: paths[""]}
        data = self.data.model_copy(update={**where, "read": read})
        return replace(self, data=data, source=source_of(data, self.seed))

    def fingerprint(self, dataset: "Dataset") -> DataRecord:
        from planner.data.fingerprint import fingerprint

        return fingerprint(self.roles, dataset, salted=self.rules.salts_guessable_columns)

    def observations(self, dataset: "Dataset") -> Observations:
        from planner.data.observations import build_observations

        observations = build_observations(dataset, self.roles.slices, self.data.duplicates)
        if (
            dataset.groups is None
            or observations.groups is None
            or not self.rules.ranks_within_groups
        ):
            return observations
        are_joined = observations.groups.max() < dataset.groups.max()
        return replace(observations, queries=dataset.groups) if are_joined else observations

    def divide(self, dataset: "Dataset") -> "Parts":
        from planner.data.development import divide

        return divide(dataset, self.data.duplicates, self.development, self.seed)

    def pool(self, dataset: "Dataset", rows: Rows) -> Pool:
        from planner.data.reading.ordering import group_names
        from planner.data.twins import units

        strata, grouped = dataset.kind.strata(dataset.target), dataset.groups is not None
        together = units(dataset, self.data.duplicates)
        total, names = len(dataset.target), dataset.kind.strata_names
        pool = Pool(rows, total, strata, together, dataset.times, grouped, names, dataset.parts)
        if (kind := dataset.kind).is_wide:
            pool = replace(
                pool,
                spare_classes=kind.spare_strata,
                unscorable=lambda inside: kind.unscorable(dataset.target[inside]),
            )
        if dataset.groups is None or not (group := self.roles.group):
            return pool
        names = group_names(group, _cells(dataset, group.column), dataset.groups)
        return replace(pool, groups=dataset.groups, group_names=names)

    def group_example(self, dataset: "Dataset") -> tuple[str, ...]:
        """The result is empty unless a pattern cuts the groups out of their column."""
        from planner.data.group_example import group_example
        from planner.data.reading.distinct import Distinct

        group = self.roles.group
        if group is None or group.pattern is None:
            return ()
        ids = Distinct.of_values(_cells(dataset, group.column)).stripped()
        # The smallest one is the model, so that the order of the rows cannot change the lock.
        return group_example(sorted(ids.cells), group.pattern)

    def describe(self) -> str:
        origin = self.source.describe()
        whole = f"{self.data.name} ({origin})" if self.data.name else origin
        kept = [f"{name} is {' or '.join(values)}" for name, values in self.roles.only.items()]
        return f"{whole}, limited to rows where {listing(kept)}" if kept else whole


def _cells(dataset: "Dataset", column: str) -> NDArray[Any]:
    """In the table, a column of files holds digests and not the paths that a pattern is for."""
    cells: NDArray[Any] = dataset.table[column].to_numpy()
    return dataset.paths.get(column, cells)
