"""Opening a text file, gzipped or not, in the plan's encoding."""

import codecs
import gzip
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from planner.core.errors import PlanError
from planner.core.findings import error
from planner.data.reading import limits

_FIELD = "data.read.encoding"
_FIX = (
    f"Set {_FIELD} to the encoding that it was saved in (cp1252 from Western Windows, "
    "utf-16 for Excel's Unicode text), or save it as UTF-8."
)


def _open_bytes(path: Path) -> io.BufferedReader | gzip.GzipFile:
    with path.open("rb") as file:
        zipped = file.read(2) == b"\x1f\x8b"
    return gzip.GzipFile(path) if zipped else path.open("rb")


def check_unpacked_size(path: Path) -> None:
    """Counts the bytes, because the size that a gzip file states wraps around at 4 GB."""
    with _open_bytes(path) as file:
        size = 0
        while isinstance(file, gzip.GzipFile) and (block := file.read(1 << 22)):
            size += len(block)
            limits.check_bytes(size)


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[TextIO]:
    """Every kind of line end arrives as a line feed, also inside quoted text."""
    try:
        "x".encode(encoding)
        codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
    except (LookupError, ValueError):
        message = f'{_FIELD} is "{encoding}", which is no known text encoding.'
        raise PlanError([error("data.encoding", _FIELD, message, _FIX)]) from None
    with _open_bytes(path) as raw, io.TextIOWrapper(raw, encoding=codec) as file:
        try:
            yield file
        except UnicodeError as problem:
            where = ""
            if isinstance(problem, UnicodeDecodeError):
                # The decoder has failed in the block that ends at the file's position.
                offset = raw.tell() - len(problem.object) + problem.start
                where = f": see line {_line_at(path, offset)}"
            raise wrong_encoding(encoding, where) from None


def _line_at(path: Path, offset: int) -> int:
    with _open_bytes(path) as file:
        return file.read(max(offset, 0)).count(b"\n") + 1


def wrong_encoding(encoding: str, where: str = "") -> PlanError:
    message = f"The data file is not {encoding} text{where}."
    return PlanError([error("data.encoding", _FIELD, message, _FIX)])
