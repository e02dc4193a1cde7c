"""A plan's data, read and typed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from planner.core.data_files import RowFile
from planner.core.descriptions import ColumnKind, Seal
from planner.core.findings import Finding
from planner.core.items import Items
from planner.core.target import Aspect, Target
from planner.data.answers import ColumnAnswers
from planner.data.history import SeriesHistory
from planner.data.reading.grid import Places


@dataclass(frozen=True, eq=False)
class Dataset:
    table: pd.DataFrame
    """This holds every column of the file, in its order, under the plan's spelling where it has
    one.

    Numbers are float64, dates datetime64, and the rest objects: `str`, or NaN where missing.
    The index is the row id.
    """
    kinds: Mapping[str, ColumnKind]
    features: tuple[str, ...]
    target: NDArray[Any]
    """Each row has a label, as `kind` stores it."""
    kind: Target
    groups: NDArray[np.intp] | None = None
    """These are indices into the sorted distinct ids of `splits.group`."""
    times: NDArray[np.intp] | None = None
    """These number the distinct values of `splits.order_by`, and in a forecast missing ones too."""
    reading: dict[str, Any] = field(default_factory=dict)
    bytes_digest: str | None = None
    findings: tuple[Finding, ...] = ()
    """These are warnings and notes from reading it."""
    parts: NDArray[np.intp] | None = None
    """These are indices into `PARTS`, where the plan takes a split that comes with the data."""
    places: Places | None = None
    """This tells where each row stands in its file."""
    answers: Mapping[str, ColumnAnswers] = field(default_factory=dict)
    """These belong to the models that are a column, by the field that states each."""
    left_out: Mapping[str, int] = field(default_factory=dict)
    """This holds how many of the source's rows it lacks, by cause."""
    files: Mapping[str, Sequence[RowFile]] = field(default_factory=dict)
    """This holds each row's file, by column. In `table` such a column holds digests."""
    paths: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    """These are the cells of those columns as they are written."""
    items: Items | None = None
    """Under the task `items` these are the rows as they were written, and `target` is blank."""
    seal: Seal | None = None
    labelled: NDArray[np.bool_] | None = None
    """Under a seal, this marks the rows with an open label.

    In `target` the others have stand-ins.
    """
    history: SeriesHistory | None = None
    """A forecast has one. Its lags are further columns of `table`."""

    @property
    def series(self) -> NDArray[np.intp] | None:
        return self.history.index.series[self.history.rows] if self.history else None

    @property
    def table_for_models(self) -> pd.DataFrame:
        """This adds the naive forecasts, which are no features."""
        if self.history is None:
            return self.table
        naive, rows = self.history.naive, self.history.rows
        return self.table.assign(**{name: values[rows] for name, values in naive.items()})

    @property
    def kinds_for_models(self) -> dict[str, ColumnKind]:
        """These are all the columns that a model may read."""
        kinds = {name: self.kinds[name] for name in self.features}
        for name in self.history.naive if self.history else ():
            kinds[name] = "number"
        return kinds

    def without_lags(self) -> "Dataset":
        """The result has the file's own columns alone."""
        if self.history is None:
            return self
        lags = list(self.history.forecast.lag_names)
        features = tuple(name for name in self.features if name not in lags)
        return replace(self, table=self.table.drop(columns=lags), features=features, history=None)

    @property
    def known_target(self) -> NDArray[Any]:
        """This is the target without its stand-ins, which serve splitting and advice alone."""
        if self.labelled is None:
            return self.target
        return np.where(self.labelled, self.target, self.kind.unknown)

    @property
    def plain(self) -> "Dataset":
        """This is the same data with one class or one number for each row."""
        return self.under(self.kind.as_one(self.target)) if self.kind.is_wide else self

    def under(self, aspect: Aspect) -> "Dataset":
        return replace(self, target=aspect.labels, kind=aspect.kind)

    @property
    def classes(self) -> tuple[str, ...]:
        return self.kind.classes
