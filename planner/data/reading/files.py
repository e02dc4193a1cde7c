"""Choosing the reader for a file."""

import zlib
from collections.abc import Callable
from pathlib import Path

from planner.core.shortages import shortage
from planner.data.reading.arff_file import read_arff
from planner.data.reading.delimited import read_delimited
from planner.data.reading.extra_headers import drop_extra_headers
from planner.data.reading.footer import refuse_totals_row
from planner.data.reading.grid import Grid, Request, unreadable
from planner.data.reading.header import no_rows
from planner.data.reading.json_records import read_json
from planner.data.reading.labelled import read_spss, read_stata
from planner.data.reading.parquet import read_parquet
from planner.data.reading.text_file import check_unpacked_size
from planner.data.reading.workbook import read_workbook
from planner.data.reading.zipped import is_archive, unpacked

_FormatReader = Callable[[Path, Request], Grid]

# By extension, or else by the first four bytes, since many a ".xls" export is really text.
_READERS: dict[str | bytes, _FormatReader] = {
    ".arff": read_arff,
    ".dta": read_stata,
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), read_json),
    **dict.fromkeys((".sav", ".zsav", b"$FL2", b"$FL3"), read_spss),
    b"PK\x03\x04": read_workbook,
    b"\xd0\xcf\x11\xe0": read_workbook,
    b"PAR1": read_parquet,
}
_OTHER_FORMATS = {
    *(".xml", ".html", ".pdf", ".pkl", ".pickle", ".npy", ".npz", ".mat"),
    *(".h5", ".feather", ".rds", ".rdata", ".sqlite", ".db", ".bz2", ".xz", ".7z"),
}
_LFS_POINTER = b"version https://git-lfs"


def read_grid(path: Path, request: Request) -> Grid:
    """This needs no plan: `Request()` settles everything from the file."""
    try:
        if is_archive(path):
            with unpacked(path, request.read.member) as (table, member):
                grid = _read(table, request)
            grid.reading["member"] = member
        else:
            grid = _read(path, request)
    except (OSError, EOFError, zlib.error) as problem:
        if shortage(problem):
            raise  # no fault of the file
        reason = getattr(problem, "strerror", None) or problem
        raise unreadable(f"The data file cannot be read to its end: {reason}.") from None
    if not len(grid.places):
        raise no_rows()
    if grid.reading["format"] in ("text", "workbook"):
        drop_extra_headers(grid, request)
    grid.columns = [column for column in grid.columns if column.name or not column.is_empty()]
    if request.read.skip_footer is None and grid.reading["format"] in ("text", "workbook"):
        refuse_totals_row(grid)
    grid.reading["skip_footer"] = request.read.skip_footer or 0
    return grid


def _read(path: Path, request: Request) -> Grid:
    reader = _reader(path)
    check_unpacked_size(path)
    return reader(path, request)


def _reader(path: Path) -> _FormatReader:
    with path.open("rb") as file:
        start = file.read(len(_LFS_POINTER))
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if start == _LFS_POINTER:
        raise unreadable("The data file is only a Git LFS pointer.", "Fetch it: git lfs pull")
    if suffix in _READERS:
        return _READERS[suffix]
    if suffix in _OTHER_FORMATS:
        raise unreadable(f"The data is a {suffix} file, which is not one of the formats read.")
    return _READERS.get(start[:4], read_delimited)
