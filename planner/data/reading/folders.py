"""A folder with one sub-folder for each class, as a table of `file` and `label`."""

import os
import unicodedata
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from planner.catalogue.images import ENDINGS
from planner.core.files import is_litter
from planner.core.findings import warning
from planner.core.words import counted, listed
from planner.data.reading.grid import Grid, Places, RawColumn, refusal

FILE, LABEL, SPLIT = "file", "label", "split"
MOST_FILES = 500_000

_PARTS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "val", "dev"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}


def folder_grid(folder: Path, shown: str) -> Grid:
    names = files_under(folder, shown)
    # `train/cat/1.jpg` is a cat, and no example of the class `train`.
    tops = [name.split("/") for name in names if "/" in name]
    parted = all(top[0].lower() in _PARTS for top in tops) and any(len(t) > 2 for t in tops)
    depth = 2 if parted else 1
    used = of_the_usual_kind([name for name in names if name.count("/") >= depth])
    if not used:
        message = f'The folder "{shown}" has no files in sub-folders.'
        fix = "Give each class a sub-folder. Or list the files in a table, with data.file_columns."
        raise refusal("data.folder", "data.folder", message, fix)
    cells = {FILE: used, LABEL: [name.split("/")[depth - 1] for name in used]}
    if parted:
        cells[SPLIT] = [_PARTS[name.partition("/")[0].lower()] for name in used]
    grid = file_grid(cells)
    if others := sorted(set(names) - set(used)):
        message = (
            f"The rows leave out {counted(len(others), 'file')}, being no image or in no class's "
            f"sub-folder: {listed(others)}."
        )
        fix = "Move what should be a row into its class's sub-folder, and the rest elsewhere."
        grid.findings.append(warning("data.files_left_out", "data.folder", message, fix))
    return grid


def file_grid(cells: dict[str, list[str]]) -> Grid:
    columns = [RawColumn.of(name, each) for name, each in cells.items()]
    places = Places(np.arange(1, len(cells[next(iter(cells))]) + 1, dtype=np.int64), "file")
    return Grid(columns, places, {"format": "folder"})


def of_the_usual_kind(names: list[str]) -> list[str]:
    """Among images, any other file is a stray. A folder of sounds or texts is taken whole."""
    images = [name for name in names if Path(name).suffix.lower() in ENDINGS]
    return images if 4 * len(images) >= len(names) else names


def files_under(folder: Path, shown: str) -> list[str]:
    """This returns sorted relative paths with `/`, the same on every system."""
    if not folder.is_dir():
        message = f'There is no data folder "{shown}".'
        fix = "In a plan, the path is relative to the plan's folder."
        raise refusal("data.file_missing", "data.folder", message, fix)
    names = []
    try:
        for name in _walk(folder, "", frozenset()):
            names.append(unicodedata.normalize("NFC", name))
            if len(names) > MOST_FILES:
                message = f'The folder "{shown}" holds more than the limit of {MOST_FILES:,} files.'
                raise refusal("data.folder", "data.folder", message, "Use a sample of them.")
    except OSError as fault:
        message = f'The folder "{shown}" cannot be read: {fault.strerror}.'
        raise refusal("data.folder", "data.folder", message, "Check its permissions.") from None
    if odd := [n for n in names if n != n.encode(errors="replace").decode() or "\r" in n]:
        message = f"The name of the file {odd[0]!a} is no valid text."
        raise refusal("data.folder", "data.folder", message, "Rename it.")
    return sorted(names)


def _walk(folder: Path, prefix: str, above: frozenset[Path]) -> Iterator[str]:
    """This follows links, but not one that leads back up."""
    if (real := folder.resolve()) in above:
        return
    with os.scandir(folder) as entries:
        listing = [(entry.name, entry.is_dir()) for entry in entries if not is_litter(entry.name)]
    for name, is_folder in listing:
        if is_folder:
            yield from _walk(folder / name, f"{prefix}{name}/", above | {real})
        else:
            yield prefix + name
