"""Parts a data file into the cells that a task used, and those that it left out."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from planner.core.descriptions import DataRecord
from planner.data.dataset import Dataset
from planner.data.reading.grid import END, Grid, Places, RawColumn, Request
from planner.data.reading.joined import ROWS_APART
from planner.data.reading.naming import name_columns
from planner.data.reading.used_cells import write_used_cells
from planner.data.sources import OpenedSource, Source
from planner.data.task import Task
from planner.plan.data_schema import Read

_HOLDS_ONLY_CELLS = ("text", "json")


def unused_columns(dataset: Dataset, locked: DataRecord) -> list[str]:
    used = {column.name for column in locked.columns}
    return [name for name in dataset.table.columns if name not in used]


def uses_whole_files(dataset: Dataset, locked: DataRecord) -> bool:
    """A workbook never counts, because it may have other sheets, comments and its author's name."""
    if unused_columns(dataset, locked) or dataset.left_out:
        return False
    return all(
        reading["format"] in _HOLDS_ONLY_CELLS
        and (reading.get("header_row") or 1) == 1
        and not any(reading.get(key) for key in ("skip_footer", "extra_header_rows", "member"))
        for reading in dataset.reading.get("files", {"": dataset.reading}).values()
    )


@dataclass(frozen=True, eq=False)
class Extract:
    grid: Grid
    """These are the cells as they were written, before any row was chosen."""
    read: Read
    task: Task
    dataset: Dataset
    used_rows: NDArray[np.bool_]
    used_columns: Sequence[bool]
    history_rows: NDArray[np.bool_]
    """These further rows serve only as the past of others."""
    history_columns: Sequence[bool]
    """Of those rows, only these columns are used."""

    @classmethod
    def of(cls, task: Task, folder: Path, locked: DataRecord) -> "Extract":
        source = _Watched(task.source)
        dataset = replace(task, source=source).read(folder, locked)
        ((grid, read),) = source.opened
        assert dataset.places is not None
        unused = set(unused_columns(dataset, locked))
        rows = np.isin(grid.places.numbers, dataset.places.numbers)
        names, past, of_past = _in_file_order(grid, dataset), np.zeros(len(rows), bool), set()
        if history := dataset.history:
            past = np.isin(grid.places.numbers, history.places.numbers) & ~rows
            forecast = history.forecast
            of_past = {forecast.target, forecast.order_by, *forecast.series, *task.roles.only}
        columns = [name not in unused for name in names]
        return cls(grid, read, task, dataset, rows, columns, past, [n in of_past for n in names])

    def _columns(self) -> Iterator[tuple[RawColumn, NDArray[np.bool_]]]:
        """This gives each column with the rows on which its cells are used."""
        each = zip(self.grid.columns, self.used_columns, self.history_columns, strict=True)
        for column, is_used, tells_the_past in each:
            yield column, (self.used_rows & is_used) | (self.history_rows & tells_the_past)

    def write(self, path: Path, file: int) -> None:
        """`file` counts the files of a given split from 0."""
        rows = self.used_rows | self.history_rows
        rows &= self.grid.places.numbers // ROWS_APART == file
        blank = END * int(rows.sum())
        columns = []
        for column, used in self._columns():
            if not used.any():
                columns.append(RawColumn(column.name, blank, blanked=True))
            else:
                columns.append((column if used[rows].all() else column.only(used)).among(rows))
        request = Request(self.read, columns=self.task.data.columns)
        write_used_cells(path, columns, self.dataset.reading, request, self.task.roles.only)

    def texts(self, *, used: bool) -> Iterator[str]:
        """This gives the cells that the task used, or else those that it left out."""
        for column, rows in self._columns():
            if column.packed:
                yield from itertools.compress(column.cells(), (rows == used).tolist())


def _in_file_order(grid: Grid, dataset: Dataset) -> list[str]:
    """This returns the names that the table gives the grid's columns."""
    return list(name_columns(grid.columns, dataset.table.columns).columns)


@dataclass
class _Watched(Source):
    """It reads as its source does, and keeps the cells."""

    source: Source
    opened: list[tuple[Grid, Read]] = field(default_factory=list)

    def open(self, request: Request, folder: Path, locked: DataRecord | None) -> OpenedSource:
        grid, read, bytes_digest = self.source.open(request, folder, locked)
        # A seal goes on to put stand-ins for the test labels into the list of columns.
        self.opened.append((replace(grid, columns=list(grid.columns)), read))
        return grid, read, bytes_digest

    def describe(self) -> str:
        return self.source.describe()

    def beside(self, folder: Path) -> Path:
        return self.source.beside(folder)

    def paths(self, cells: Sequence[str], places: Places) -> Sequence[str]:
        return self.source.paths(cells, places)
