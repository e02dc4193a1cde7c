"""The files that a column names: finding them, listing them, and how two listings differ."""

import json
import posixpath
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path, PureWindowsPath

from planner.catalogue.images import ENDINGS
from planner.core.data_files import RowFile
from planner.core.digests import digest, file_digest
from planner.core.errors import PlanError
from planner.core.files import on_disk
from planner.core.findings import error
from planner.core.words import listed
from planner.data.reading.grid import Places

MOST_BYTES = 512 * 2**20
_MOST_NAMED = 10

NamedFiles = Mapping[str, Sequence[RowFile]]
"""This holds each row's file, by column."""


def find_files(
    column: str, cells: Iterable[str], folder: Path, places: Places, *, portable: bool = True
) -> list[RowFile]:
    """This hashes each, holding none in memory.

    Only a `portable` table must name them relatively.
    """
    found: dict[str, RowFile] = {}
    files, faults = [], dict[str, list[str]]()
    for row, cell in enumerate(cells):
        if cell not in found:
            try:
                found[cell] = _file(cell, folder, portable)
            except ValueError as fault:
                faults.setdefault(str(fault), []).append(f"{cell} ({places(row)})".strip())
                continue
        files.append(found[cell])
    if faults:
        raise PlanError(
            error(
                "data.named_file",
                "data.file_columns",
                f'Column "{column}" has {fault}: {listed(where, _MOST_NAMED)}.',
                "Each row needs the path of a file, relative to the table's folder.",
            )
            for fault, where in faults.items()
        )
    return files


def _file(cell: str, folder: Path, portable: bool) -> RowFile:
    if not cell.strip():
        raise ValueError("empty cells")
    if portable and PureWindowsPath(cell).anchor:
        raise ValueError("absolute paths, which no examiner has")
    try:
        names = (cell, posixpath.normpath(cell.strip().replace("\\", "/")))
        name = next((n for n in reversed(names) if on_disk(folder, n).is_file()), None)
        if name is None:
            raise ValueError("files that are missing")
        if (path := on_disk(folder, name)).stat().st_size > MOST_BYTES:
            raise ValueError(f"files over the limit of {MOST_BYTES >> 20} MiB")
        return RowFile(name, str(path.absolute()), file_digest(path))
    except OSError as fault:
        raise ValueError(f"files that cannot be read ({fault.strerror})") from None


def listing_of(files: NamedFiles) -> bytes:
    """This returns what a record keeps, so that a change can be named.

    Its digest is in the lock.
    """
    digests = {file.name: file.digest for column in files.values() for file in column}
    return (json.dumps(digests, indent=0, sort_keys=True) + "\n").encode()


def check_digits(listing: bytes) -> list[str]:
    """Two digits for each image tell which one differs, and give away neither name nor content."""
    files = json.loads(listing).items()
    return [digest(f"{name} {stated}".encode())[-2:] for name, stated in files]


def outline_of_listing(listing: bytes) -> bytes | None:
    """Other files than images get none, since a short text could be guessed from its digits."""
    if all(Path(name).suffix.lower() in ENDINGS for name in json.loads(listing)):
        return json.dumps(check_digits(listing)).encode() + b"\n"
    return None


def changes(locked: bytes, present: bytes) -> str:
    """`locked` is a listing, or the outline that a bundle without data has of it."""
    before, after = json.loads(locked), json.loads(present)
    if isinstance(before, list):
        if len(before) != len(after):
            return ""
        digits = zip(after.items(), before, check_digits(present), strict=True)
        before = {name: stated if was == now else "" for (name, stated), was, now in digits}
    kinds = {
        "changed": [name for name in after if before.get(name, after[name]) != after[name]],
        "added": [name for name in after if name not in before],
        "missing": [name for name in before if name not in after],
    }
    return "; ".join(
        f"{how}: {listed(names, _MOST_NAMED)}" for how, names in kinds.items() if names
    )
