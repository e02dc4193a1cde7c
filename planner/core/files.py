"""This module writes a file whole or not at all, and finds files on any system."""

import os
import time
import unicodedata
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

_PAUSES = (0.02, 0.05, 0.1, 0.2, 0.4, 0.8, 1.5, 2.0)
_LITTER = ("__pycache__", "__macosx", "thumbs.db", "ehthumbs.db", "desktop.ini", "icon\r")


def rename(source: Path, target: Path) -> None:
    """This waits a few seconds for a virus scanner or a sync client that holds either file."""
    for pause in (*_PAUSES, None):
        try:
            source.replace(target)
            return
        except PermissionError as problem:
            if pause is None:
                reason = (
                    "It cannot be replaced. Close any program that has it open, pause the syncing "
                    "of this folder, check that you may write here, and try again"
                )
                raise PermissionError(problem.errno, reason, str(target)) from None
            time.sleep(pause)


def is_litter(name: str) -> bool:
    """Litter is what systems and tools leave in a folder, and a copy of the folder may lack."""
    return (name.startswith((".", "~$")) and name != "..") or name.lower() in _LITTER


def composed(name: str) -> str:
    """Accents are composed as a plan holds them. macOS stores them apart from their letters."""
    return unicodedata.normalize("NFC", name)


def on_disk(folder: Path, relative: str) -> Path:
    """This finds the path that `relative` names, however the disk composes its accents."""
    if relative.isascii() or (folder / relative).exists():
        return folder / relative
    path = folder
    for part in Path(relative).parts:
        beside = sorted(path.iterdir()) if path.is_dir() and not (path / part).exists() else []
        alike = (p for p in beside if composed(p.name) == composed(part))
        path = next(alike, path / part)
    return path


def is_spelled_so(folder: Path, relative: str) -> bool:
    """The path must exist with this very letter case, also on a disk that ignores case."""
    path = folder
    for part in Path(relative).parts:
        if part != "..":
            names = (composed(child.name) for child in path.iterdir()) if path.is_dir() else ()
            if composed(part) not in names:
                return False
        path = on_disk(path, part)
    return True


@contextmanager
def replacing(path: Path, *, durable: bool = True) -> Iterator[BinaryIO]:
    """The file that this opens takes the place of `path` only once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex[:12]}.partial")
    try:
        with partial.open("xb") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        rename(partial, path)
    except OSError as problem:
        if problem.errno and problem.filename in (None, str(partial)):
            problem.filename = str(path)
        raise
    finally:
        with suppress(OSError):
            partial.unlink()


def write_atomically(path: Path, content: bytes, *, durable: bool = True) -> None:
    with replacing(path, durable=durable) as file:
        file.write(content)


def user_folder() -> Path:
    """What is kept about a user's studies lies here, outside every project."""
    import platformdirs

    home = os.environ.get("PLANNER_HOME") or platformdirs.user_state_dir("evalplan", False)
    return Path(os.path.expanduser(home)).absolute()  # noqa: PTH111


def bundled(folder: str) -> Path:
    """`templates` and `plans` lie inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).resolve().parent.parent
    installed = package / "_bundled" / folder
    return installed if installed.is_dir() else package.parent / folder
