"""Opening a text file, gzipped or not, in the plan's encoding."""

import codecs
import gzip
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from planner.core.errors import PlanError
from planner.data.reading import limits
from planner.data.reading.grid import refusal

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
    """This counts the bytes, because the size that a gzip file states wraps around at 4 GB."""
    with _open_bytes(path) as file:
        if isinstance(file, gzip.GzipFile):
            limits.check_bytes(file.seek(limits.MOST_BYTES + 1))


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[TextIO]:
    """Every kind of line end arrives as a line feed, also inside quoted text."""
    try:
        "x".encode(encoding)
        codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
    except (LookupError, ValueError):
        message = f'{_FIELD} is "{encoding}", which is no known text encoding.'
        raise refusal("data.encoding", _FIELD, message, _FIX) from None
    with _open_bytes(path) as raw, io.TextIOWrapper(raw, encoding=codec) as file:
        try:
            yield file
        except UnicodeDecodeError as problem:
            # The decoder has failed in the block that ends at the file's position.
            offset = max(raw.tell() - len(problem.object) + problem.start, 0)
            raw.seek(0)
            line = raw.read(offset).count(b"\n") + 1
            raise wrong_encoding(encoding, f": see line {line}") from None
        except UnicodeError:
            raise wrong_encoding(encoding) from None


def wrong_encoding(encoding: str, where: str = "") -> PlanError:
    return refusal("data.encoding", _FIELD, f"The data file is not {encoding} text{where}.", _FIX)
