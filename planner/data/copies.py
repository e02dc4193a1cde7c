"""Whether a file that a student's code reads is a copy of the data, or of some of its rows."""

import gzip
import io
import tempfile
import zipfile
import zlib
from collections.abc import Collection, Iterator, Set
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd

from planner.core.errors import PlannerError
from planner.data.dataset import Dataset
from planner.data.hashing import Hashes, cell_codes, combine
from planner.data.load import read_table
from planner.data.reading.distinct import Distinct
from planner.data.reading.numbers import looks_numeric
from planner.data.sketch import Sketcher
from planner.targets import target_of

_NO_TARGET = target_of("scores")

_FEWEST_COLUMNS = 2
_FEWEST_LETTERS, _FEWEST_TEXTS = 4, 3
_MOST_UNPACKED = 256 * 2**20


class Original:
    """This is a data set that files are compared with. It is hashed once, however many they are."""

    def __init__(self, dataset: Dataset, unused: Collection[str] = ()) -> None:
        """`unused` are the columns that a bundle leaves out."""
        self._dataset, self._unused = dataset, unused

    @cached_property
    def _codes(self) -> dict[str, Hashes]:
        return _codes_of(self._dataset)

    @cached_property
    def _sketch(self) -> dict[int, bytes]:
        return Sketcher(self._dataset, self._codes).sketch(np.arange(len(self._dataset.table)))

    def is_copied_in(self, name: str, content: bytes) -> bool:
        """Only tables are recognised: a pickle is never opened."""
        return any(map(self._shares_rows, _tables(name, content)))

    def has_unused_cells_in(self, name: str, content: bytes, left_out: Set[str]) -> bool:
        """`left_out` are the texts that only unused cells have."""
        for table in _tables(name, content):
            cells = {cell for _, column in table.table.items() for cell in _spelled(column)}
            # Short words and numbers recur by chance, as in a table to look things up in.
            long = (cell for cell in cells & left_out if len(cell) >= _FEWEST_LETTERS)
            telling = [cell for cell in long if not looks_numeric(cell)]
            if len(telling) >= _FEWEST_TEXTS:
                return True
            if self._shares_rows(table) and (telling or self._adds_cells(table)):
                return True
        return False

    def _shares_rows(self, table: Dataset) -> bool:
        ours, theirs = self._codes, _codes_of(table)
        # A table to look things up in shares one column with the data, and a copy whole rows.
        shared = [name for name in ours if name in theirs]
        if len(shared) >= max(_FEWEST_COLUMNS, len(ours) / 2):
            rows = combine((ours[name] for name in shared), len(self._dataset.table))
            others = combine((theirs[name] for name in shared), len(table.table))
            if max(np.isin(others, rows).mean(), np.isin(rows, others).mean()) >= 0.5:
                return True
        return len(table.table) > 0 and Sketcher(table, theirs).overlap(self._sketch) is not None

    def _adds_cells(self, copy: Dataset) -> bool:
        """This tells whether a copy has an unused column, under any name, or rows that were left
        out.
        """
        unused, lacks_rows = self._unused, bool(self._dataset.left_out)
        if any(name in unused for name in copy.table):
            return True
        for codes in _codes_of(copy).values():
            shares = {name: np.isin(codes, own).mean() for name, own in self._codes.items()}
            of_used = max((shares[name] for name in shares if name not in unused), default=0)
            if any(shares[name] >= max(0.5, of_used) for name in unused):
                return True
            # The column is a used one, and has further values.
            if lacks_rows and 0.25 < of_used < 1:
                return True
        return lacks_rows and len(copy.table) > len(self._dataset.table)


def _codes_of(dataset: Dataset) -> dict[str, Hashes]:
    return {name: cell_codes(dataset, name) for name in dataset.table}


def _spelled(column: pd.Series) -> list[str]:
    return Distinct.of_values(column.to_numpy()).cells


def _tables(name: str, content: bytes) -> Iterator[Dataset]:
    with tempfile.TemporaryDirectory(prefix="planner-") as folder:
        for number, (inner, stored) in enumerate([(name, content), *_unpacked(name, content)]):
            (path := Path(folder) / f"{number}{PurePosixPath(inner).suffix}").write_bytes(stored)
            with suppress(PlannerError, ValueError, EOFError):
                yield _read(path)


def _unpacked(name: str, content: bytes) -> Iterator[tuple[str, bytes]]:
    with suppress(OSError, EOFError, zipfile.BadZipFile, zlib.error, RuntimeError):
        if name.lower().endswith(".gz"):
            yield name[:-3], gzip.GzipFile(fileobj=io.BytesIO(content)).read(_MOST_UNPACKED)
        elif name.lower().endswith((".zip", ".npz")):
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                if sum(entry.file_size for entry in archive.infolist()) <= _MOST_UNPACKED:
                    yield from ((inner, archive.read(inner)) for inner in archive.namelist())


def _read(path: Path) -> Dataset:
    if path.suffix.lower() == ".npy":
        frame = pd.DataFrame(np.load(path, allow_pickle=False).astype(np.float64)).add_prefix("")
        return Dataset(
            frame, dict.fromkeys(frame, "number"), (*frame,), np.zeros(len(frame)), _NO_TARGET
        )
    table = read_table(path, target=None)
    return Dataset(
        table.frame, table.kinds, (*table.frame,), np.zeros(len(table.frame)), _NO_TARGET
    )
