"""Where a task's rows come from. Readers are imported only when a source is opened."""

import posixpath
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from planner.core.descriptions import DataRecord
from planner.core.deviations import assignments
from planner.core.digests import digest, file_digest
from planner.core.errors import PlanError
from planner.core.files import on_disk
from planner.core.findings import error
from planner.core.message import argument, say
from planner.core.words import listing
from planner.plan.data_schema import Data, Read

if TYPE_CHECKING:
    from planner.data.reading.grid import Grid, Places, Request

OpenedSource = tuple["Grid", Read, str | None]
"""These are the cells, the settings in force, and the digest of a file's bytes."""

_SETTLED_BY_ALL = ("decimal", "date_order", "bracket_negatives")
_UNLESS_RECORDED: dict[str, Any] = {"extra_header_rows": 0, "bracket_negatives": False}


class Source(ABC):
    @abstractmethod
    def open(self, request: "Request", folder: Path, locked: DataRecord | None) -> OpenedSource: ...

    @abstractmethod
    def describe(self) -> str: ...

    def beside(self, folder: Path) -> Path:
        """This returns where the paths in its cells start from."""
        return folder

    def paths(self, cells: Sequence[str], places: "Places") -> Sequence[str]:
        """This returns the paths that these cells mean, from there."""
        return cells


@dataclass(frozen=True)
class File(Source):
    name: str
    """This is relative to the plan."""

    def open(self, request: "Request", folder: Path, locked: DataRecord | None) -> OpenedSource:
        digest = self.digest(folder)
        settled = locked.reading if locked and locked.bytes_digest == digest else None
        return *self.read(request, folder, settled), digest

    def digest(self, folder: Path) -> str:
        from planner.data.reading.presence import check_file

        check_file(path := on_disk(folder, self.name), self.name)
        return file_digest(path)

    def read(
        self, request: "Request", folder: Path, settled: Mapping[str, Any] | None
    ) -> tuple["Grid", Read]:
        """`settled` is how these very bytes were read before."""
        from planner.data.reading.files import read_grid
        from planner.data.reading.used_cells import is_used_cells, read_used_cells

        if is_used_cells(path := on_disk(folder, self.name)):
            return read_used_cells(path, request)
        if settled is not None:
            frozen = {k: v for k, v in settled.items() if k in Read.model_fields}
            frozen = _UNLESS_RECORDED | frozen
            stated = request.read.model_dump(exclude_none=True)
            # A plan that now says otherwise is to be read its own way, so that the change shows.
            if all(frozen.get(key, value) == value for key, value in stated.items()):
                spaced = bool(settled.get("space_after_separator"))
                request = replace(
                    request, read=Read.model_validate(stated | frozen), space_after_separator=spaced
                )
        return read_grid(path, request), request.read

    def describe(self) -> str:
        return f"the file {self.name}"

    def beside(self, folder: Path) -> Path:
        return on_disk(folder, self.name).parent


@dataclass(frozen=True)
class Folder(Source):
    name: str
    """This is relative to the plan."""

    def open(self, request: "Request", folder: Path, locked: DataRecord | None) -> OpenedSource:
        from planner.data.reading.folders import folder_grid

        return folder_grid(self.beside(folder), self.name), request.read, None

    def describe(self) -> str:
        return f"the folder {self.name}"

    def beside(self, folder: Path) -> Path:
        return on_disk(folder, self.name)


@dataclass(frozen=True)
class Files(Source):
    names: Mapping[str, str]
    """These go by part."""

    def open(self, request: "Request", folder: Path, locked: DataRecord | None) -> OpenedSource:
        from planner.data.reading.joined import join

        whole, opened = self.digest(folder), {}
        for part, name in self.names.items():
            settled = None
            if locked and locked.bytes_digest == whole:
                shared = {k: v for k, v in locked.reading.items() if k in _SETTLED_BY_ALL}
                settled = locked.reading["files"][part] | shared
            with _blaming(part, name):
                opened[part] = File(name).read(request, folder, settled)
        grids = {part: grid for part, (grid, _) in opened.items()}
        return join(grids, self.names, request), opened["train"][1], whole

    def digest(self, folder: Path) -> str:
        digests = []
        for part, name in self.names.items():
            with _blaming(part, name):
                digests.append(f"{part} {File(name).digest(folder)}")
        return digest(" ".join(digests).encode())

    def describe(self) -> str:
        return f"the files {listing(f'{name} ({part})' for part, name in self.names.items())}"

    def beside(self, folder: Path) -> Path:
        return on_disk(folder, self.names["train"]).parent

    def paths(self, cells: Sequence[str], places: "Places") -> Sequence[str]:
        """Each is relative to its own table."""
        from planner.data.reading.joined import ROWS_APART

        folders = [posixpath.dirname(name) or "." for name in self.names.values()]
        steps = [posixpath.relpath(own, folders[0]) for own in folders]
        return [
            posixpath.join(steps[file], cell) if cell and steps[file] != "." else cell
            for cell, file in zip(cells, places.numbers // ROWS_APART, strict=True)
        ]


@contextmanager
def _blaming(part: str, name: str) -> Iterator[None]:
    try:
        yield
    except PlanError as problem:
        findings = []
        for finding in problem.findings:
            field = f"data.files.{part}" if finding.field == "data.file" else finding.field
            message = finding.message
            if argument(message, "file") != name:
                message = f"{name}: {message}"
            findings.append(replace(finding, field=field, message=message))
        raise PlanError(findings) from None


@dataclass(frozen=True)
class Builtin(Source):
    name: str

    def open(self, request: "Request", folder: Path, locked: DataRecord | None) -> OpenedSource:
        from planner.data.reading.bundled import builtin_grid

        return builtin_grid(self.name, locked), request.read, None

    def describe(self) -> str:
        return f"scikit-learn's {self.name} data"


@dataclass(frozen=True)
class Generated(Source):
    generator: str
    parameters: dict[str, Any]
    seed: int

    def open(self, request: "Request", folder: Path, locked: DataRecord | None) -> OpenedSource:
        from planner.data.reading.bundled import generated_grid

        return generated_grid(self.generator, self.parameters, self.seed), request.read, None

    def describe(self) -> str:
        parameters = f" ({assignments(self.parameters)})" if self.parameters else ""
        return say("page.generated", generator=self.generator + parameters)


class Uncollected(Source):
    def open(self, request: "Request", folder: Path, locked: DataRecord | None) -> OpenedSource:
        fix = "Name it under data.file."
        raise PlanError([error("data.file_missing", "data", "The plan names no data file.", fix)])

    def describe(self) -> str:
        return "data yet to be collected"


def source_of(data: Data, seed: int) -> Source:
    if data.builtin:
        return Builtin(data.builtin)
    if data.generate:
        ((generator, parameters),) = data.generate.items()
        return Generated(generator, parameters, seed)
    if data.files:
        return Files(data.paths)
    if data.folder:
        return Folder(data.folder)
    return File(data.file) if data.file else Uncollected()
