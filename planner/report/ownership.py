"""Telling an earlier export, which may be replaced, from a person's own file."""

import zipfile
from pathlib import Path

MARK = "Written by evalplan. Exporting again replaces this file."


def is_export(path: Path) -> bool:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            labels = {"docProps/core.xml", "README.txt"} & set(archive.namelist())
            return any(MARK.encode() in archive.read(name) for name in labels)
    content = path.read_bytes()
    # Near the top only: a thesis may hold a whole report that was pasted into it.
    searched = content if content.startswith(b"%PDF") else content[:200]
    return not content or MARK.encode() in searched
