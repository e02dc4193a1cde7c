"""A command finds a study as a folder, or as a bundle that is unpacked for reading."""

import json
import os
import shutil
import tempfile
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING

from planner.core.descriptions import DataRecord
from planner.core.deviations import Deviation, major
from planner.core.digests import digest, with_lf
from planner.core.errors import DeviationError, InputError, PlanError
from planner.core.files import on_disk
from planner.core.words import listing
from planner.experiment.compile import compile_plan
from planner.experiment.experiment import Experiment
from planner.plan.draft import Draft, load_draft
from planner.plan.schema import Plan
from planner.record import store
from planner.record.bundle import data_key, unpack, unzipped_data
from planner.record.contents import listing_name
from planner.record.journal import Journal, place_of
from planner.record.layout import StudyLayout, outline_name
from planner.record.lock import Lock
from planner.record.seen import Remake, add_outlines, stored_rows
from planner.report.results.lines import listed
from planner.trust.notes import notes_of

if TYPE_CHECKING:
    from planner.data.dataset import Dataset
    from planner.study.differences import PresentData

_NO_FILE = "This plan's data is built in or generated, so --data has no use."


@dataclass(frozen=True)
class LockDiff:
    """This tells how the present files differ from a lock."""

    draft: Plan | None
    data: "dict[str, PresentData]"
    differences: tuple[Deviation, ...]

    @property
    def absent(self) -> InputError | None:
        return next((each.absent for each in self.data.values() if each.absent), None)


class Workspace:
    def __init__(self, given: Path, *, noted: bool = True) -> None:
        self.given, self._noted = given, noted
        self.is_bundle = given.suffix.lower() == ".zip"
        self._bundled: dict[int, dict[str, Path]] = {}
        if not self.is_bundle:
            self.layout = StudyLayout.of(given)
            return
        if not given.is_file():
            raise InputError(f"There is no bundle at {given}.")
        folder = Path(tempfile.mkdtemp(prefix="planner-"))
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        unpacked = unpack(given, folder)
        self.layout = unpacked.layout
        self._bundled = unpacked.data

    @property
    def journal(self) -> Journal | None:
        return Journal.of_user() if self._noted else None

    def note(self, record: store.Record, remake: Remake = lambda _: None) -> None:
        """The journal gets the whole ledger, since some of it may be from another machine."""
        journal, layout = self.journal, record.layout
        if journal and (notes := notes_of(record.history, layout.name, place_of(layout))):
            journal.add(notes, lambda name: stored_rows(record, name) or remake(name))

    def draft(self) -> Draft:
        return load_draft(self.layout.plan, self.layout.shown)

    def record(self) -> store.Record:
        """Opens the record for reading, and checks every stored file against its digest."""
        record = store.Record(self.layout)
        record.check_files()
        return record

    def refuse_bundle(self) -> None:
        if self.is_bundle:
            raise InputError(f"{self.given} is a bundle, which is only read.\nUnzip it to go on.")

    @contextmanager
    def writing(self, *, locked: bool = True) -> Iterator[store.WritableRecord]:
        self.refuse_bundle()
        if locked:
            _ = store.Record(self.layout).lock  # refuses before any folder is made
        with store.writing(self.layout, self.note) as record:
            record.check_files()
            add_outlines(record)
            yield record

    def diff(self, lock: Lock, *, strict: bool = False, with_rows: bool = True) -> LockDiff:
        """Under `strict` a broken draft is an error. Otherwise it is one more difference.

        Without `with_rows`, data that is untouched since the lock is not read.
        """
        from planner.study.differences import PresentData, all_differences, is_untouched

        if self.layout.plan.suffix not in (".yaml", ".yml") and not self.layout.plan.exists():
            self.draft()  # a mistyped name, and no study that has lost its draft
        draft, broken = None, []
        try:
            if self.layout.plan.exists():
                draft = self.draft().under(lock.default_tests).plan
        except PlanError as problem:
            if strict:
                raise
            actual = " ".join(finding.message for finding in problem.findings)
            broken = [Deviation("plan", "a valid draft", actual, "major")]
        drafted = compile_plan(draft) if draft else None
        folder, asked = self.layout.folder, {}
        data: dict[str, PresentData] = {}
        for key, locked in lock.evaluations.items():
            now = drafted.evaluations.get(key) if drafted else None
            asked[key] = lock.experiment.evaluations[key].task, locked.data, now and now.task
            same = next((data[other] for other in data if asked[other] == asked[key]), None)
            # Hypotheses with the same task share one table. A bundle holds files for each.
            if same and not self.is_bundle and _all_exist(asked[key][0].data.paths, folder):
                data[key] = same
            elif with_rows or self.is_bundle or not is_untouched(lock, key, drafted, folder):
                data[key] = self._data(lock, key, drafted)
            else:
                data[key] = PresentData()
        differences = all_differences(lock, draft, folder, data, code=not self.is_bundle)
        return LockDiff(draft, data, (*broken, *differences))

    def locked_data(
        self, record: store.Record, lock: Lock, file: Path | None = None
    ) -> "dict[str, PresentData]":
        """Finds the data of `lock` where it says, or where a later lock or the draft has it."""
        if file and not _paths_of(lock):
            raise InputError(_NO_FILE)
        if file and not (file.is_dir() or "" in lock.plan.data.paths):
            raise InputError(f"The data is in several files.\n{_how_to_give(lock)}")
        if file and not file.exists():
            raise InputError(f"There is no data file at {file}.")
        pointers = [lock.experiment, record.lock.experiment]
        with suppress(InputError):
            pointers.append(compile_plan(self.draft().plan))
        return {key: self._best_data(lock, key, pointers, file) for key in lock.evaluations}

    def _best_data(
        self, lock: Lock, key: str, pointers: list[Experiment], file: Path | None
    ) -> "PresentData":
        tried = []
        places = {repr(h.task.data): p for p in pointers if (h := p.evaluations.get(key))}
        for pointer in places.values():
            tried.append(data := self._data(lock, key, pointer, file))
            if data.dataset and not major(data.differences):
                return data
        return next((data for data in tried if not data.absent), tried[0])

    def _data(
        self, lock: Lock, key: str, pointer: Experiment | None, file: Path | None = None
    ) -> "PresentData":
        """`file` is the one that the top level of the plan names, or a folder with the data."""
        from planner.study.differences import PresentData, present_data

        task, locked = lock.experiment.evaluations[key].task, lock.evaluations[key].data
        paths, bundled = task.data.paths, self._bundled.get(lock.version, {})
        if not self.is_bundle and not _all_exist(paths, self.layout.folder):
            bundled = unzipped_data(self.layout).get(lock.version, {})
        files = {part: bundled[name] for part in paths if (name := data_key(key, part)) in bundled}
        found = {part: _inside(file, path) for part, path in paths.items()} if file else {}
        if any(each.exists() for each in found.values()):
            files = found
        elif file and paths == lock.plan.data.paths:
            files = {"": file} if "" in paths else found
        # A stranger's plan must not point us at files outside its bundle.
        if self.is_bundle and locked and files.keys() != paths.keys():
            missing = f"{self.given} holds no data for this lock.\n{_how_to_give(lock)}"
            return PresentData(absent=InputError(missing))
        draft = pointer.evaluations.get(key) if pointer else None
        where = self.layout.folder, files, self._listing(locked)
        return present_data(task, locked, draft.task if draft else None, *where)

    def _listing(self, locked: DataRecord | None) -> bytes | None:
        """It only names what differs. The digest in the lock decides whether anything does."""
        if not (locked and locked.files_digest):
            return None
        name = listing_name(locked.files_digest)
        with suppress(OSError):
            stored = with_lf(self.layout.path(name).read_bytes())
            return stored if digest(stored) == locked.files_digest else None
        with suppress(OSError, ValueError):
            outline = self.layout.path(outline_name(name)).read_bytes()
            return outline if isinstance(json.loads(outline), list) else None
        return None

    def output_folder(self) -> Path:
        """Files that are made from a bundle go here, since the bundle itself is never changed."""
        if not os.access(self.given.parent, os.W_OK):
            return Path(tempfile.mkdtemp(prefix=f"{self.given.stem}-files-"))
        return self.given.with_name(f"{self.given.stem}-files")


def _all_exist(paths: Mapping[str, str], folder: Path) -> bool:
    return all(on_disk(folder, path).exists() for path in paths.values())


def _paths_of(lock: Lock) -> list[str]:
    tasks = (each.task for each in lock.experiment.evaluations.values())
    return list(dict.fromkeys(path for task in tasks for path in task.data.paths.values()))


def _how_to_give(lock: Lock) -> str:
    if len(paths := _paths_of(lock)) == 1 and lock.plan.data.paths:
        return "Give it with --data FILE."
    names = [Path(path).name for path in paths]
    if len(set(names)) < len(names):
        names = ["/".join(_parts(path)) for path in paths]
    return f"Give --data a folder with {', '.join(names)}."


def _parts(path: str) -> list[str]:
    """Returns the parts of a path, without those that lead out of a folder."""
    written = PureWindowsPath(path)
    return [part for part in written.parts if part not in ("..", written.anchor)]


def _inside(folder: Path, path: str) -> Path:
    """Finds a file by the longest end of its path that exists, since two may have one name."""
    parts = _parts(path)
    ends = [on_disk(folder, "/".join(parts[n:])) for n in range(len(parts))]
    return next((end for end in ends if end.exists()), folder / Path(path).name)


def unchanged(data: "PresentData") -> "PresentData":
    if changed := major(data.differences):
        where = f" in {listing(file.name for file in data.files.values())}" if data.files else ""
        fix = "Put the locked file back, or record the change with planner amend and run again."
        raise DeviationError(
            f"The data{where} is not what was locked:\n{listed(changed)}\n{fix}", changed
        )
    return data


def dataset_of(data: "PresentData") -> "Dataset":
    if dataset := unchanged(data).dataset:
        return dataset
    raise data.absent or InputError("The data is still pending.")
