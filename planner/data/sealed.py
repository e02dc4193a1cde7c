"""Reading a file whose test labels are sealed."""

from codecs import BOM_UTF8
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from planner.core.descriptions import DataRecord, Seal
from planner.core.digests import digest, with_lf
from planner.core.errors import PlanError
from planner.core.files import on_disk
from planner.core.findings import error, note
from planner.core.rules import Rules
from planner.core.seal import SEAL_FILE, SPLIT_COLUMN, SealFileV2
from planner.data.dataset import Dataset
from planner.data.load import load_dataset
from planner.data.reading.grid import RawColumn, Request
from planner.data.reading.header import fold
from planner.data.reading.presence import check_file
from planner.data.reading.used_cells import is_used_cells
from planner.data.roles import Roles
from planner.data.sources import OpenedSource, Source
from planner.plan.data_schema import Data
from planner.resampling.parts import PARTS

_MOST_BYTES = 100_000
_AS_SEALED = f"Set splits: {{scheme: given, column: {SPLIT_COLUMN}}}, and use every row."


def _refused(field: str, message: str, fix: str) -> PlanError:
    return PlanError([error("data.seal", field, message, fix)])


def read_sealed(
    file: Source, data: Data, roles: Roles, folder: Path, locked: DataRecord | None, rules: Rules
) -> Dataset:
    """Training labels stand in for the sealed ones, so that splitting and advice go on as usual."""
    _refuse_other_uses(data, roles)
    source = _SealedSource(file, data, locked.seal if locked else None)
    dataset = load_dataset(source, data, roles, folder, locked, rules)
    assert source.seal
    absent = np.array([not cell for cell in source.written])
    tested = dataset.parts is not None and dataset.parts == PARTS.index("test")
    counts = len(dataset.target), int(absent.sum())
    if counts != (source.seal.rows, source.seal.test_rows) or not np.array_equal(absent, tested):
        message = "The plan's test rows must be the sealed rows, and no row may be left out."
        raise _refused("splits", message, _AS_SEALED)
    # Every sealed class occurs in training, which shows how the plan reads each spelling.
    read_as = zip(filter(None, source.written), dataset.target[~absent].tolist(), strict=True)
    values = dict(sorted(dict(read_as).items())) if source.seal.task == "classification" else {}
    table = dataset.table.copy(deep=False)
    table[data.target_name] = table[data.target_name].mask(absent)
    told = note(
        "data.sealed_labels",
        "data.seal",
        f"The labels of {counts[1]:,} test rows are sealed. Where a check needs them, it assumes "
        "that they are distributed as the training labels are.",
    )
    findings = (*dataset.findings, told)
    seal = replace(source.seal, values=values)
    return replace(dataset, table=table, seal=seal, labelled=~absent, findings=findings)


def _refuse_other_uses(data: Data, roles: Roles) -> None:
    if not data.file:
        message = "data.seal goes with data.file alone."
        raise _refused("data.seal", message, "Name the data.csv that came with the seal.")
    if data.duplicates == "drop":
        message = "Without their labels, nobody can tell which test rows repeat another."
        raise _refused("data.duplicates", message, "Ask the keeper to drop them before sealing.")
    for key, column in roles.structure():
        if key != "data.target" and fold(column) == fold(data.target_name):
            message = f"{key} names the target, which is sealed on the test rows."
            raise _refused(key, message, "Name another column, or remove it.")


@dataclass
class _SealedSource(Source):
    file: Source
    data: Data
    seal: Seal | None
    """This is the lock's seal until the file is opened, and then the file's."""
    written: list[str] = field(default_factory=list)
    """These are the target's cells, once it is opened."""

    def open(self, request: Request, folder: Path, locked: DataRecord | None) -> OpenedSource:
        name = str(self.data.file)
        check_file(path := on_disk(folder, name), name)
        found = _text_digest(path)
        if self.seal and locked and locked.bytes_digest and is_used_cells(path):
            found = self.seal.data  # the lock's fingerprint answers for these cells
        # A bundle needs no seal.json, since its lock holds the same.
        if self.seal is None or self.seal.data != found:
            stored = _read_seal(folder, str(self.data.seal))
            self.seal = Seal(**stored.model_dump(exclude={"evalplan", "format", "group"}))
        if self.seal.data != found:
            raise _refused(
                "data.file",
                f"{name} is not the file that was sealed: it was edited or saved again.",
                "Use the keeper's data.csv as it came, and derive features in steps or code.",
            )
        if fold(self.data.target_name) != fold(self.seal.target):
            message = f'The seal is on "{self.seal.target}", and not on "{self.data.target}".'
            raise _refused("data.target", message, "Predict that column.")
        if self.data.kind.has_classes and self.data.task != self.seal.task:
            message = f"The labels were sealed for {self.seal.task}."
            raise _refused("data.task", message, f"Set data.task: {self.seal.task}.")
        grid, read, bytes_digest = self.file.open(request, folder, locked)
        for place, column in enumerate(grid.columns):
            if fold(column.name) == fold(self.seal.target):
                self.written = list(column.cells())
                grid.columns[place] = RawColumn.of(column.name, _with_stand_ins(self.written))
        return grid, read, bytes_digest

    def describe(self) -> str:
        return self.file.describe()


def _text_digest(path: Path) -> str:
    return digest(with_lf(path.read_bytes().removeprefix(BOM_UTF8)))


def seal_beside(file: Path) -> SealFileV2 | None:
    """This finds the seal where `file` is a student's data, as `seal` wrote it."""
    with suppress(PlanError, OSError):
        stored = _read_seal(file.parent, SEAL_FILE)
        return stored if stored.data == _text_digest(file) else None
    return None


def _read_seal(folder: Path, name: str) -> SealFileV2:
    fix = "Name the seal.json that the keeper sent with the data."
    if not (path := on_disk(folder, name)).is_file():
        raise _refused("data.seal", f"There is no seal at {name}.", fix)
    try:
        with path.open("rb") as file:
            return SealFileV2.model_validate_json(file.read(_MOST_BYTES).removeprefix(BOM_UTF8))
    except ValidationError:
        raise _refused("data.seal", f"{name} is no seal that this release reads.", fix) from None


def _with_stand_ins(cells: list[str]) -> list[str]:
    """The stand-ins go evenly through the sorted training labels, so that they keep their
    shares.
    """
    known, gaps = sorted(filter(None, cells)), cells.count("")
    picks = ((np.arange(gaps) + 0.5) * len(known) / max(gaps, 1)).astype(int)
    stand_ins = (known[pick] for pick in np.random.RandomState(0).permutation(picks))
    return [cell or next(stand_ins) for cell in cells] if known else cells
