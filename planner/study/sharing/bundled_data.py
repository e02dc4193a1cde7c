"""This module decides which of a study's data goes into a bundle, and under which names."""

import os
import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd

from planner.checks.identity import is_identifier
from planner.core.descriptions import DataRecord
from planner.core.deviations import major
from planner.core.digests import digest, file_digest
from planner.core.errors import InputError
from planner.data.copies import Original
from planner.data.dataset import Dataset
from planner.data.extract import Extract, unused_columns, uses_whole_files
from planner.data.hashing import cell_codes, codes_digest, combine
from planner.data.named_files import listing_of
from planner.data.reading.numbers import looks_numeric
from planner.data.reading.used_cells import ENDING, is_used_cells, note_beside
from planner.record.bundle import beside_plan, data_key
from planner.record.store import Record
from planner.study.differences import PresentData
from planner.study.sharing.privacy import prompt_quotes
from planner.study.state import state_of
from planner.study.workspace import Workspace, unchanged


@dataclass(frozen=True, eq=False)
class FoundData:
    """This is one evaluation's data under one lock, found as it was locked."""

    version: int
    key: str
    locked: DataRecord
    present: PresentData
    dataset: Dataset

    @property
    def used(self) -> list[str]:
        return [column.name for column in self.locked.columns if column.name in self.dataset.table]

    @property
    def unused(self) -> list[str]:
        return unused_columns(self.dataset, self.locked)

    @cached_property
    def column_digests(self) -> set[str]:
        return {codes_digest(cell_codes(self.dataset, name)) for name in self.used}

    def unused_part(self) -> Dataset:
        files = {name: own for name, own in self.dataset.files.items() if name in self.unused}
        return replace(self.dataset, table=self.dataset.table[self.unused], files=files)


def find_data(space: Workspace, record: Record, *, required: bool) -> list[FoundData]:
    """The newest lock's data comes first, and then that of each earlier run, if it is there."""
    versions = {record.lock.version, *(run.lock.version for run in state_of(record).stored_runs)}
    found = []
    for version in sorted(versions, reverse=True):
        lock = record.locks[version - 1]
        for key, data in space.locked_data(record, lock).items():
            if required and lock is record.lock and unchanged(data).absent:
                raise InputError(f"{data.absent}\nOr leave the data out with --no-data.")
            locked = lock.evaluations[key].data
            if locked and data.dataset and not major(data.differences):
                found.append(FoundData(version, key, locked, data, data.dataset))
    return found


def withdrawn_versions(found: list[FoundData], newest: int) -> set[int]:
    """Returns the earlier locks whose data holds rows or names that the plan has since dropped."""
    current = [each for each in found if each.version == newest]
    return {
        earlier.version
        for earlier in found
        if earlier.version != newest
        and (has_rows_taken_out(earlier, current) or _has_names_taken_out(earlier, current))
    }


def has_rows_taken_out(earlier: FoundData, current: list[FoundData]) -> bool:
    same_files = [each for each in current if each.present.files == earlier.present.files]
    if same_files and earlier.dataset.places:
        kept = [each.dataset.places.numbers for each in same_files if each.dataset.places]
        chooses = any("not_chosen" in each.dataset.left_out for each in same_files)
        return chooses and not np.isin(earlier.dataset.places.numbers, np.concatenate(kept)).all()
    # A later export has some of the same rows, and lacks others.
    for later in (each for each in current if each.key == earlier.key):
        shared = [name for name in earlier.used if name in later.used]
        before, now = (
            combine((cell_codes(each.dataset, name) for name in shared), each.locked.rows)
            for each in (earlier, later)
        )
        stayed = np.isin(before, now)
        if stayed.any() and not stayed.all():
            return True
    return False


def _has_names_taken_out(earlier: FoundData, current: list[FoundData]) -> bool:
    """A measurement that was dropped stays in, since the earlier verdict rests on it."""
    still_used = {name for each in current for name in each.used}
    table, kinds = earlier.dataset.table, earlier.dataset.kinds
    return any(
        kinds[name] in ("text", "file") or is_identifier(name, kinds[name], table[name].to_numpy())
        for name in earlier.used
        if name not in still_used
    )


@dataclass
class BundledData:
    """It gathers the data files of a bundle, and then knows what else may go in with them."""

    folder: Path
    """The plan lies in this folder."""
    scratch: Path
    whole: bool
    files: dict[str, Path] = field(default_factory=dict)
    """The keys are their names in the bundle."""
    manifest: dict[int, dict[str, str]] = field(default_factory=dict)
    held: list[FoundData] = field(default_factory=list)
    extracts: list[tuple[FoundData, Extract]] = field(default_factory=list)

    def add(self, found: list[FoundData]) -> None:
        self.held = found
        entire = {
            file
            for each in found
            if self.whole or uses_whole_files(each.dataset, each.locked)
            for file in each.present.files.values()
            if not is_used_cells(file)  # as in an unzipped bundle, where it needs its note
        }
        for each in found:
            tables = each.present.files
            columns = [name for name in each.dataset.files if self.whole or name in each.used]
            named = {Path(file.path) for name in columns for file in each.dataset.files[name]}
            placed = _placed(self.folder, [*tables.values()], named)
            self.files |= {placed[path]: path for path in named}
            if all(path in entire or path.is_dir() for path in tables.values()):
                names = {part: placed[path] for part, path in tables.items()}
                self.files |= {placed[path]: path for path in tables.values() if path.is_file()}
            else:
                names = dict(self._add_extract(each, placed))
            for part, name in names.items():
                self.manifest.setdefault(each.version, {})[data_key(each.key, part)] = name

    def _add_extract(self, found: FoundData, placed: dict[Path, str]) -> Iterator[tuple[str, str]]:
        """Each file gets a name of its own, so that unzipping never replaces the whole data."""
        assert found.present.read_as
        extract = Extract.of(*found.present.read_as)
        self.extracts.append((found, extract))
        for number, (part, original) in enumerate(found.present.files.items()):
            table = self.scratch / f"{len(self.extracts)}-{number}{ENDING}"
            extract.write(table, number)
            name = self._free_name(placed[original], table)
            self.files[name] = table
            self.files[note_beside(Path(name)).as_posix()] = note_beside(table)
            yield part, name

    def _free_name(self, original: str, table: Path) -> str:
        """Evaluations that use the same cells share one file."""
        stem = posixpath.splitext(original.replace(ENDING, ".csv"))[0]
        for number in count(1):
            name = f"{stem}{ENDING}" if number == 1 else f"{stem}-{number}{ENDING}"
            if name not in self.files or _digests(self.files[name]) == _digests(table):
                break
        return name

    def whole_files(self, found: FoundData) -> set[Path]:
        return set(found.present.files.values()).intersection(self.files.values())

    def covers_columns(self, digests: set[str]) -> bool:
        """Tells whether the bundle holds every cell of the columns that have these digests."""
        return bool(digests) and any(digests <= each.column_digests for each in self.held)

    def covers_listing(self, listing: bytes) -> bool:
        """Tells whether the bundle holds every file that a stored listing names."""
        return any(
            listing
            == listing_of({n: own for n, own in each.dataset.files.items() if n in each.used})
            for each in self.held
        )

    def would_add_cells(self, name: str, content: bytes) -> bool:
        """Tells whether a file that the student's code reads has cells that were left out."""
        return prompt_quotes(name, content, self._words_left_out, ()) or any(
            original.has_unused_cells_in(name, content, self._texts_left_out)
            for original in self._originals
        )

    @cached_property
    def _originals(self) -> list[Original]:
        return [Original(found.dataset, found.unused) for found, _ in self.extracts]

    @cached_property
    def _texts_left_out(self) -> set[str]:
        texts = {text for _, each in self.extracts for text in each.texts(used=False)}
        texts.difference_update(*(each.texts(used=True) for _, each in self.extracts))
        return texts

    @cached_property
    def _words_left_out(self) -> pd.DataFrame:
        words = [text for text in self._texts_left_out if not looks_numeric(text)]
        return pd.DataFrame({"": words}, dtype=object)

    def check_against(self, opened: Workspace) -> None:
        """The examiner must get the very values that the student's models got."""
        record, read_back = opened.record(), dict[int, dict[str, PresentData]]()
        for found, _ in self.extracts:
            if found.version not in read_back:
                lock = record.locks[found.version - 1]
                read_back[found.version] = opened.locked_data(record, lock)
            again = read_back[found.version][found.key]
            if (
                again.dataset is None
                or major(again.differences)
                or not again.dataset.table[found.used].equals(found.dataset.table[found.used])
            ):
                raise InputError(
                    "No bundle was written, because the cells that the study used are read "
                    "otherwise without the rest of the file.\n"
                    "Hand over the whole file with --whole-data, or none of it with --no-data."
                )


def _digests(table: Path) -> tuple[str, str]:
    return file_digest(table), file_digest(note_beside(table))


def _placed(folder: Path, data: list[Path], named: set[Path]) -> dict[Path, str]:
    """Names each file in the bundle. The files that rows name keep their place beside the data."""
    relative = {path: Path(os.path.relpath(path, folder)).as_posix() for path in (*data, *named)}
    if not named:
        return {p: beside_plan(relative[p], f"data/{file_digest(p)[-12:]}") for p in data}
    names = {path: posixpath.normpath(f"plans/{name}") for path, name in relative.items()}
    if any(name.startswith("../") for name in names.values()):
        top = os.path.commonpath([os.path.normpath(path.parent) for path in names])
        own = digest(relative[data[0]].encode())[-12:]
        names = {p: f"data/{own}/{Path(os.path.relpath(p, top)).as_posix()}" for p in names}
    return names
