"""One rule holds for every file that a command writes for people.

A file is replaced only if the same study wrote it and it is unchanged. To tell that, the digest of
each written file is listed in the user's own folder. Without that list, every file is kept.
"""

import os
import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from planner.core.digests import PREFIX, digest, file_digest
from planner.core.errors import InputError
from planner.core.files import user_folder, write_atomically
from planner.record.layout import LEDGER, LOCK_FILE


@dataclass(frozen=True)
class Exports:
    owner: str = ""
    """This tells one study's files from another's. With no owner, no file counts as its own."""
    overwrite: bool = False
    protected: frozenset[Path] = frozenset()
    """Not even `overwrite` replaces these, which are the record and the command's own inputs."""
    listed: frozenset[str] = frozenset()
    """These digests are of files that the owner is known to have written."""

    def write(self, files: Mapping[Path, bytes]) -> list[Path]:
        """Writes all the files, or none where one of them would cost somebody's work."""
        for path, content in files.items():
            self.check(path, content)
        # They are listed first, so that a command that is killed can be repeated.
        self._list([digest(content) for content in files.values()])
        for path, content in files.items():
            write_atomically(path, content, durable=len(files) == 1)
        return list(files)

    def write_beside(self, path: Path, content: bytes, advice: str) -> Path:
        """Writes a by-product, under another name if need be, so that the command can go on."""
        free, numbers = path, count(2)
        while not self.may_replace(free, content):
            free = path.with_stem(f"{path.stem}-{next(numbers)}")
        self.write({free: content})
        if free != path:
            message = f"{_kept(path)} The new one is {free.name}.\n{advice}"
            warnings.warn(message, stacklevel=1)
        return free

    def check(self, path: Path, content: bytes | None = None) -> None:
        """Raises `InputError` unless the file may be written."""
        if path.is_dir():
            raise InputError(f"{path} is a folder.\nGive --out a file name.")
        if self._is_protected(path):
            raise InputError(
                f"{path} is part of a study or an input, and is never overwritten.\n"
                "Choose another --out."
            )
        if not self.may_replace(path, content):
            raise InputError(f"{_kept(path)}\nMove it away, or replace it with --overwrite.")

    def may_replace(self, path: Path, content: bytes | None = None) -> bool:
        if not path.is_file():
            return not path.exists()
        if self.overwrite or path.stat().st_size == 0:
            return True
        return self.wrote(path) or (content is not None and file_digest(path) == digest(content))

    def wrote(self, path: Path) -> bool:
        """Tells whether the owner wrote this file as it now is."""
        own = set(self.listed)
        with suppress(OSError, ValueError):
            own.update(self._register.read_text("ascii").split())
        return bool(own) and path.is_file() and file_digest(path) in own

    def remember(self, path: Path) -> None:
        """Lists a file that was too large to be written from memory."""
        self._list([file_digest(path)])

    def _is_protected(self, path: Path) -> bool:
        if path.name == LEDGER or LOCK_FILE.fullmatch(path.name):
            return True
        if not path.exists():
            return path.resolve() in self.protected
        return any(each.exists() and path.samefile(each) for each in self.protected)

    @property
    def _register(self) -> Path:
        name = digest(os.fsencode(self.owner)).removeprefix(PREFIX)
        return user_folder() / "written" / name

    def _list(self, digests: list[str]) -> None:
        if not self.owner:
            return
        with suppress(OSError):
            user_folder().mkdir(parents=True, exist_ok=True, mode=0o700)
            self._register.parent.mkdir(exist_ok=True)
            with self._register.open("a", encoding="ascii") as register:
                register.write("".join(f"{each}\n" for each in digests))


def _kept(path: Path) -> str:
    return f"{path} is kept, since it was edited or this study did not write it here."
