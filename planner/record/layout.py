"""The layout says where a study's files lie."""

import os
import re
import shlex
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Self

from planner.core.errors import RecordError

LOCK_FILE = re.compile(r"(?P<study>.+)\.v(?P<version>\d+)\.lock\.ya?ml")
_STORED_LOCK = re.compile(r"v\d+\.lock\.yaml")
_ENDINGS = (".yaml", ".yml")
LEDGER = "ledger.jsonl"
OUTLINE = ".outline.json"


def lock_name(version: int) -> str:
    """Give a lock's name in the ledger. On disk, the study's name comes before it."""
    return f"v{version}.lock.yaml"


def outline_name(seen_name: str) -> str:
    """Name the stand-in for the hashes of rows, which stay on the student's machine."""
    return seen_name.removesuffix(".json") + OUTLINE


def escapes(name: str) -> bool:
    """Tell whether a path from a ledger or a zip would lead out of its folder on any system."""
    path = PurePosixPath(name)
    return path.is_absolute() or ".." in path.parts or "\\" in name or ":" in name


@dataclass(frozen=True)
class StudyLayout:
    plan: Path
    """This is the draft's absolute path. The file need not exist."""
    shown: str
    """Messages call the draft this, as the user did."""

    @classmethod
    def of(cls, given: Path) -> Self:
        """Find the layout from a draft's path, with or without its ending, or from a lock's."""
        stem = None
        if lock := LOCK_FILE.fullmatch(given.name):
            stem = lock["study"]
        elif given.name and not given.exists() and given.suffix in ("", *_ENDINGS):
            stem = given.stem
        if stem:
            drafts = [given.with_name(stem + ending) for ending in _ENDINGS]
            usual = given if given.suffix and not lock else drafts[0]
            given = next((draft for draft in drafts if draft.exists()), usual)
        return cls(given.parent.resolve() / given.name, str(given))

    @property
    def is_bundled(self) -> bool:
        return self.shown.lower().endswith(".zip")

    @property
    def name(self) -> str:
        return self.plan.stem

    @property
    def folder(self) -> Path:
        return self.plan.parent

    @property
    def top(self) -> Path:
        return self.folder.parent if self.folder.name == "plans" else self.folder

    @property
    def runs(self) -> Path:
        return self.top / "runs"

    @property
    def record(self) -> Path:
        return self.runs / self.name

    @property
    def ledger(self) -> Path:
        return self.record / LEDGER

    def path(self, stored_name: str) -> Path:
        if _STORED_LOCK.fullmatch(stored_name):
            return self.folder / f"{self.name}.{stored_name}"
        if escapes(stored_name):
            raise RecordError(f"The ledger names a file outside the study: {stored_name}")
        return self.record / stored_name

    def locks_on_disk(self) -> list[str]:
        files = self.folder.iterdir() if self.folder.is_dir() else ()
        matches = filter(None, (LOCK_FILE.fullmatch(file.name) for file in files))
        return sorted(lock_name(int(m["version"])) for m in matches if m["study"] == self.name)

    def relative(self, path: Path) -> str:
        """Name a study's file as messages do."""
        return path.relative_to(self.top).as_posix()

    def command(self, name: str, options: str = "") -> str:
        """Give a command line for this study that is safe to paste."""
        return f"planner {name} {quoted(self.shown)} {options}".rstrip()


def quoted(path: str | Path) -> str:
    if os.name == "nt":
        return str(path) if re.fullmatch(r"[\w.:\\/-]+", str(path)) else f'"{path}"'
    return shlex.quote(str(path))
