"""These rules keep git from altering a record, and from committing rows of the data."""

import re
from collections.abc import Iterable
from pathlib import Path

from planner.core.errors import InputError
from planner.core.files import composed, write_atomically
from planner.record.layout import OUTLINE, StudyLayout, quoted
from planner.record.machine import ask_git

_AS_IT_IS = "-text -ident -working-tree-encoding"
_STAYS_HERE = (
    "cache/",
    ".busy",
    "*.partial",
    # Rows can be guessed from their hashes, and the names of files are often those of people.
    "/seen/*",
    f"!/seen/*{OUTLINE}",
    "/files/",
    # What a system says of an item may quote it.
    "/run-*/*.jsonl",
    "/submissions/*.jsonl",
    # These also cover a copy of the error sheet, and one that an earlier release wrote.
    "/run-*/errors*",
    "/run-*/*.xlsx",
)


def write_git_rules(layout: StudyLayout) -> None:
    _add_lines(layout.record / ".gitignore", _STAYS_HERE)
    if not (own := layout.record / ".gitattributes").exists():
        write_atomically(own, f"* {_AS_IT_IS}\n".encode())
    # Locks lie beside the plan, in a folder that may have rules of the student's own.
    beside = layout.folder / ".gitattributes"
    if not (beside.exists() and b"*.lock.yaml" in beside.read_bytes()):
        _add_lines(beside, [f"*.lock.yaml {_AS_IT_IS}"])


def keep_out_of_git(*paths: Path) -> None:
    """Call this before writing a file that holds rows, or a secret.

    The rule goes beside the file even outside a repository, because `git init` may come later.
    """
    for path in paths:
        if is_tracked(path):
            raise InputError(
                f"git tracks {path}, so your next commit would publish what goes into it.\n"
                f"Choose another name, or stop that with: git rm -r --cached {quoted(path)}"
            )
    for path in paths:
        ignore(path)


def ignore(path: Path) -> None:
    """Lists a file or a folder in the `.gitignore` beside it."""
    pattern = re.sub(r"([\\*?\[\] ])", r"\\\1", path.name)
    # git composes accents on macOS alone, and a line cannot hold a line break.
    pattern = re.sub(r"[\r\n]", "?", pattern)
    _add_lines(path.parent / ".gitignore", [f"/{pattern}", f"/{composed(pattern)}"])


def is_tracked(path: Path) -> bool:
    return bool(ask_git(path.parent, "ls-files", "--", f":(literal){path.name}"))


def _add_lines(path: Path, lines: Iterable[str]) -> None:
    """Appends those that the file lacks, and leaves whatever the user wrote there."""
    text = path.read_bytes() if path.exists() else b""
    present = text.splitlines()
    wanted = dict.fromkeys(line.encode(errors="surrogateescape") for line in lines)
    missing = [line for line in wanted if line not in present]
    if not missing:
        return
    if text and not text.endswith(b"\n"):
        missing.insert(0, b"")
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.write(b"\n".join(missing) + b"\n")
