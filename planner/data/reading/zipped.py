"""One table out of a zip archive."""

import shutil
import tempfile
import unicodedata
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from planner.core.files import is_litter
from planner.core.findings import suggest
from planner.core.words import listed
from planner.data.reading import limits
from planner.data.reading.grid import refusal, unreadable

_FIELD = "data.read.member"
_WORKBOOK_PARTS = {"[Content_Types].xml", "xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_TABLES = {
    *(".csv", ".tsv", ".data", ".gz", ".xlsx", ".xls", ".ods", ".parquet", ".arff"),
    *(".jsonl", ".ndjson", ".sav", ".zsav", ".dta"),
}
_ABOUT_THE_DATA = ("readme", "license", "licence")
_UNPACK = "Unpack it, and name the table itself."


def is_archive(path: Path) -> bool:
    """A workbook is a zip too."""
    with path.open("rb") as file:
        if file.read(4) not in (b"PK\x03\x04", b"PK\x05\x06"):
            return False
    try:
        with zipfile.ZipFile(path) as archive:
            return _WORKBOOK_PARTS.isdisjoint(archive.namelist())
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        return path.suffix.lower() == ".zip"


@contextmanager
def unpacked(path: Path, wanted: str | None) -> Iterator[tuple[Path, str]]:
    """This yields a temporary copy of the table, and its name in the archive."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            with zipfile.ZipFile(path) as archive:
                name, member = _choose(archive, wanted)
                _refuse_unusable(member)
                # Only its endings, so that no name in an archive decides where a file goes.
                endings = [e for e in PurePosixPath(name).suffixes[-2:] if e[1:].isalnum()]
                copy = Path(folder, "table" + "".join(endings)[-20:])
                with archive.open(member) as source, copy.open("wb") as sink:
                    shutil.copyfileobj(source, sink)
        except (zipfile.BadZipFile, ValueError, NotImplementedError) as problem:
            fix = "Download or pack it again."
            raise unreadable(f"The zip archive is damaged: {problem}.", fix) from None
        if is_archive(copy):
            raise unreadable(f'"{name}" in the zip archive is another archive.', _UNPACK)
        yield copy, name


def _choose(archive: zipfile.ZipFile, wanted: str | None) -> tuple[str, zipfile.ZipInfo]:
    members = {}
    for member in archive.infolist():
        name = unicodedata.normalize("NFC", member.filename.replace("\\", "/"))
        if not name.endswith("/") and not any(map(is_litter, PurePosixPath(name).parts)):
            members[name] = member
    names = list(members)
    if wanted is not None:
        whole = [name for name in names if name == wanted]
        names = whole or [name for name in names if PurePosixPath(name).name == wanted]
        if not names:
            message = f'The zip archive holds no file "{wanted}".'
            raise refusal("name.member", _FIELD, message, suggest(wanted, members))
    else:
        names = [n for n in names if not PurePosixPath(n).name.lower().startswith(_ABOUT_THE_DATA)]
        names = [n for n in names if PurePosixPath(n).suffix.lower() in _TABLES] or names
    if not names:
        raise unreadable("The zip archive holds no table.", "Check that it is the right file.")
    if len(names) > 1:
        message = f"The zip archive holds several files that may be the table: {listed(names, 10)}."
        raise refusal("data.member", _FIELD, message, f"Set {_FIELD} to one of them.")
    return names[0], members[names[0]]


def _refuse_unusable(member: zipfile.ZipInfo) -> None:
    # zipfile stops at the stated size, but only with these two methods before it fills memory.
    limits.check_bytes(member.file_size)
    if member.flag_bits & 1:
        raise unreadable("The zip archive is protected by a password.", _UNPACK)
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise unreadable("The zip archive is packed by another method than Deflate.", _UNPACK)
