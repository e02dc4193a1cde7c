"""A student's code does its work in a temporary copy of the study's archived files.

A relative path then reaches what the lock archived and nothing else, on any machine.
"""

import os
import re
import tempfile
import traceback
import unicodedata
from collections.abc import Mapping
from pathlib import Path

from planner.core.files import write_atomically
from planner.execute.outputs import UnusableModelError

PACKAGE = "_study"
"""The top of the copy is imported under this name."""
_LIST_IT = " The code sees only the files that the plan lists under the model's `files`."


class StudentFolder:
    def __init__(self, files: Mapping[str, bytes], inside: Path) -> None:
        """It is removed along with `inside`."""
        self.top = Path(tempfile.mkdtemp(dir=inside)).resolve()
        # Deep enough for every `../` of these files to stay below the top.
        self.path = self.top / ("_/" * max((path.count("../") for path in files), default=0))
        """This stands for the plan's folder."""
        self.path.mkdir(parents=True, exist_ok=True)
        sources = b" ".join(text for name, text in files.items() if name.endswith(".py"))
        for name, content in files.items():
            opened = name if name.endswith(".py") else _as_the_code_spells(name, sources)
            if not (path := (self.path / opened).resolve()).is_relative_to(self.top):
                raise UnusableModelError(f"{name} is no path relative to the plan.")
            write_atomically(path, content, durable=False)

    def holds(self, path: str) -> bool:
        return Path(os.path.realpath(path)).is_relative_to(self.top)

    def whereabouts(self, fault: BaseException) -> str:
        """Name the last line of the student's that the fault passed through."""
        own = [
            f" ({Path(os.path.relpath(file, self.path)).as_posix()}, line {line})"
            for frame, line in traceback.walk_tb(fault.__traceback__)
            # A name such as <frozen os> would be taken for a file in the working folder.
            if not (file := frame.f_code.co_filename).startswith("<") and self.holds(file)
        ]
        unlisted = own and isinstance(fault, FileNotFoundError)
        return "".join(own[-1:]) + (_LIST_IT if unlisted else "")

    def plain_paths(self, message: str) -> str:
        """Take this machine's paths out of `message`, since it may enter a lock."""
        # An OSError quotes its path, which doubles the backslashes of Windows.
        top = r"[\\/]+".join(map(re.escape, re.split(r"[\\/]", str(self.top))))
        return re.sub(rf"{top}([\\/]+_(?=[\\/]))*[\\/]*|\b{PACKAGE}(\._\b)*\.", "", message)


def _as_the_code_spells(name: str, sources: bytes) -> str:
    """A lock composes accents, and a name that was pasted from macOS has them apart."""

    def spelled(word: re.Match[str]) -> str:
        apart = unicodedata.normalize("NFD", word[0])
        return apart if apart.encode() in sources and word[0].encode() not in sources else word[0]

    return name if name.isascii() else re.sub(r"[^/.]+", spelled, name)
