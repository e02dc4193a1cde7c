"""A temporary copy of the study's archived files, in which a student's code does its work.

A relative path then reaches what the lock archived and nothing else, on any machine.
"""

import re
import tempfile
from collections.abc import Mapping
from pathlib import Path

from planner.core.files import write_atomically
from planner.execute.outputs import UnusableModelError


def nesting(files: Mapping[str, bytes]) -> str:
    """A path that lies deep enough for every `../` of these files to stay below its top."""
    return "_/" * max((path.count("../") for path in files), default=0)


class StudentFolder:
    def __init__(self, files: Mapping[str, bytes], inside: Path | None) -> None:
        self._temporary = tempfile.TemporaryDirectory(
            prefix="evalplan-", dir=inside, ignore_cleanup_errors=True
        )
        self.top = Path(self._temporary.name).resolve()
        self.path = self.top / nesting(files)
        """Stands for the plan's folder."""
        self.path.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            if not (path := (self.path / name).resolve()).is_relative_to(self.top):
                raise UnusableModelError(f"{name} is no path relative to the plan.")
            write_atomically(path, content, durable=False)

    def plain_paths(self, message: str) -> str:
        """`message` with no path of this machine, since it may enter a lock."""
        # An OSError quotes its path, which doubles the backslashes of Windows.
        top = r"[\\/]+".join(map(re.escape, re.split(r"[\\/]", str(self.top))))
        return re.sub(rf"{top}([\\/]+_(?=[\\/]))*[\\/]*", "", message)

    def close(self) -> None:
        self._temporary.cleanup()
