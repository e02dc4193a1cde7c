"""Cells such as #DIV/0!, which the workbook reader would hand over as empty."""

import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from xml.etree.ElementTree import ParseError

from planner.data.reading import limits
from planner.data.reading.error_cells import ods, xls, xlsx
from planner.data.reading.grid import unreadable

ErrorFinder = Callable[[str], dict[tuple[int, int], str]]
"""Gives a worksheet's errors by row and column, from 0."""


def error_finder(path: Path) -> ErrorFinder:
    """Also refuses a workbook that is too large, before the reader fills memory with it."""
    with path.open("rb") as file:
        if file.read(2) != b"PK":
            return partial(xls.error_cells, path)
    try:
        with zipfile.ZipFile(path) as archive:
            limits.check_bytes(sum(member.file_size for member in archive.infolist()))
            members = set(archive.namelist())
            if "xl/workbook.xml" in members:
                return partial(xlsx.error_cells, path, xlsx.sheet_members(archive))
            if "content.xml" in members:
                by_sheet = ods.error_cells(archive)
                return lambda sheet: by_sheet.get(sheet, {})
    except (zipfile.BadZipFile, KeyError, ParseError, RuntimeError, ValueError) as problem:
        raise unreadable(f"The workbook is damaged: {problem}.") from None
    if "xl/workbook.bin" in members:
        raise unreadable("The data file is a binary workbook (xlsb).", "Save it as xlsx.")
    raise unreadable("The data file is a zip archive.", "Unpack it, and name the table itself.")
