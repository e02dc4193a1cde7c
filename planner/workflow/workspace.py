"""A study as a command finds it: a folder, or a bundle unpacked for reading."""

import shutil
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from planner.core.deviations import Deviation
from planner.core.errors import InputError, PlanError
from planner.plan.draft import Draft, load_draft
from planner.plan.schema import Plan
from planner.record import store
from planner.record.bundle import unpack
from planner.record.layout import Layout
from planner.record.lock import Lock

if TYPE_CHECKING:
    from planner.audit.differences import PresentData


@dataclass(frozen=True)
class Survey:
    """How the present files differ from a lock."""

    draft: Plan | None
    data: "PresentData"
    differences: tuple[Deviation, ...]


class Workspace:
    def __init__(self, given: Path) -> None:
        self.given = given
        self.is_bundle = given.suffix.lower() == ".zip"
        self._data: Path | None = None
        if not self.is_bundle:
            self.layout = Layout.of(given)
            return
        if not given.is_file():
            raise InputError(f"There is no bundle at {given}.")
        folder = Path(tempfile.mkdtemp(prefix="planner-"))
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        unpacked = unpack(given, folder)
        self.layout = unpacked.layout
        # A stranger's plan must not point us at files outside its bundle.
        self._data = unpacked.data or folder / "data left out of the bundle"

    def draft(self) -> Draft:
        return load_draft(self.layout.plan, self.layout.shown)

    def record(self) -> store.Record:
        """For reading. Every stored file has been checked against its digest."""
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
        with store.writing(self.layout) as record:
            record.check_files()
            yield record

    def survey(self, lock: Lock, *, strict: bool = False, data_file: Path | None = None) -> Survey:
        """Under `strict` a broken draft is an error. Otherwise it is one more difference."""
        from planner.audit.differences import all_differences, present_data

        draft, broken = None, []
        try:
            draft = self.draft().plan if self.layout.plan.exists() else None
        except PlanError as problem:
            if strict:
                raise
            found = " ".join(finding.message for finding in problem.findings)
            broken = [Deviation("plan", "a valid draft", found, "major")]
        if data_file and not data_file.is_file():
            raise InputError(f"There is no data file at {data_file}.")
        folder = self.layout.folder
        data = present_data(lock, draft, folder, data_file or self._data)
        differences = all_differences(lock, draft, folder, data, code=not self.is_bundle)
        if data.absent and self.is_bundle:
            missing = f"{self.given} holds no data.\nGive the file with --data FILE."
            data = replace(data, absent=InputError(missing))
        return Survey(draft, data, (*broken, *differences))

    def output_folder(self) -> Path:
        """Where files go that are made from a bundle, which is itself never changed."""
        return self.given.with_name(f"{self.given.stem}-files")


def listed(deviations: Iterable[Deviation]) -> str:
    return "\n".join(f"  {deviation}" for deviation in deviations)


def paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))
