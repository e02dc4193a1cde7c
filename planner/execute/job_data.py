"""A worker gets a job's table as plain arrays, which processes can share."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from planner.catalogue.recipe import AnyRecipe, Branch, CodeRecipe, Recipe
from planner.catalogue.steps import Problem
from planner.core.data_files import RowFile
from planner.core.digests import digest
from planner.core.folds import Codes, Rows, Split
from planner.execute.jobs import FitJob, Vectors, training_rows

if TYPE_CHECKING:
    from planner.catalogue.frozen import Known


@dataclass(frozen=True, eq=False)
class EncodedColumn:
    values: NDArray[Any]
    """The values are numbers, dates, or indices into `labels`."""
    labels: list[Any] | None = None
    """The list ends in NaN, which the index -1 of a missing value picks."""

    @classmethod
    def of(cls, column: pd.Series) -> Self:
        if isinstance(column.dtype, np.dtype) and column.dtype.kind in "fiubM":
            return cls(column.to_numpy())
        codes, labels = pd.factorize(column)
        return cls(codes.astype(np.int32), [*labels, np.nan])


@dataclass(frozen=True, eq=False)
class JobData:
    problem: Problem
    columns: dict[str, EncodedColumn]
    target: NDArray[Any]
    """Each row of the table has its target here, or 0 if it is in no training part."""
    used_rows: Rows
    runs_code: bool
    code: Mapping[str, bytes]
    code_digest: str
    times: Codes | None = None
    refuses_ignored_settings: bool = True
    vectors: Mapping[tuple[str, str], Vectors] = field(default_factory=dict)
    files: Mapping[str, Mapping[str, RowFile]] = field(default_factory=dict)
    """The files are given only where a student's own model will read them."""
    forecasts: bool = False

    @classmethod
    def of(cls, job: FitJob) -> Self:
        recipes = [recipe for model in job.models for recipe in model.recipes]
        names = dict.fromkeys(name for recipe in recipes for name in columns_of(recipe))
        kind = job.problem.kind
        target = np.zeros((len(job.table), *kind.label_shape), kind.dtype)
        target[training_rows(job.folds)] = job.labels
        files = sorted((path, digest(content)) for path, content in job.code.items())
        return cls(
            job.problem,
            {name: EncodedColumn.of(job.table[name]) for name in names},
            target,
            job.folds.used_rows,
            runs_code := any(isinstance(recipe, CodeRecipe) for recipe in recipes),
            dict(job.code),
            digest(ascii(files).encode()),
            job.times,
            job.refuses_ignored_settings,
            vectors=job.vectors,
            files=job.files if runs_code else {},
            forecasts=job.forecasts,
        )

    def y(self, rows: Rows) -> Any:
        """Give the target of these rows in the form that a model is fitted to."""
        return self.problem.kind.for_fitting(self.target[rows])

    def known(self, branch: Branch) -> "dict[str, Known]":
        """Give the vectors for a branch that starts with a frozen step."""
        each = {name: self.vectors[repr(branch.operations[0]), name] for name in branch.columns}
        return {name: (own.places, np.asarray(own.table)) for name, own in each.items()}

    def for_student(self, frame: pd.DataFrame, scratch: Path) -> pd.DataFrame:
        """Replace each file's digest by the path of a neutrally named copy under `scratch`."""
        for name in self.files.keys() & set(frame):
            files, folder = self.files[name], scratch / "files"
            paths = [files[cell].neutral_copy(folder) for cell in frame[name]]
            frame[name] = pd.Series(paths, frame.index, dtype=object)
        return frame

    def in_order(self, rows: Rows) -> Rows:
        """Order ascending rows as a model gets them. Those of one time keep the file's order."""
        return rows if self.times is None else rows[np.argsort(self.times[rows], kind="stable")]

    def parts(self, split: Split) -> tuple[Rows, Rows]:
        """Give the training rows and the test rows, each in the order that a model gets them."""
        return self.in_order(split.train), self.in_order(split.test)


def columns_of(recipe: AnyRecipe) -> tuple[str, ...]:
    if isinstance(recipe, Recipe):
        return tuple(name for branch in recipe.branches for name in branch.columns)
    return recipe.features if isinstance(recipe, CodeRecipe) else ()


class FrameSource:
    """The source hands out fresh frames, so that no step can change what another sees."""

    def __init__(self, columns: Mapping[str, EncodedColumn]) -> None:
        self._columns = columns
        self._labels = {
            name: np.array(column.labels, dtype=object)
            for name, column in columns.items()
            if column.labels is not None
        }

    def frame(self, names: Collection[str], rows: Rows) -> pd.DataFrame:
        index = pd.Index(rows.copy())
        return pd.DataFrame({name: self._cells(name, rows, index) for name in names}, index=index)

    def _cells(self, name: str, rows: Rows, index: pd.Index) -> Any:
        values = np.asarray(self._columns[name].values)[rows]
        if name not in self._labels:
            return values
        return pd.Series(self._labels[name][values], index=index, dtype=object, copy=False)
