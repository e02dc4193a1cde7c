"""What the workbook reader does not tell, such as which of its empty cells show #DIV/0!."""

import zipfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from xml.etree.ElementTree import ParseError

from planner.data.reading import limits
from planner.data.reading.grid import unreadable
from planner.data.reading.merged_cells import Merge
from planner.data.reading.workbook_parts import ods, xls, xlsx


@dataclass(frozen=True)
class WorkbookParts:
    errors_of: Callable[[str], dict[tuple[int, int], str]]
    """These are a worksheet's error cells by row and column, from 0."""
    merges: Mapping[str, list[Merge]] = field(default_factory=dict)
    """These go by worksheet.

    Only ods has them here, since the reader gives those of other formats.
    """


def inspect_parts(path: Path) -> WorkbookParts:
    """This also refuses a workbook that is too large, before the reader fills memory with it."""
    with path.open("rb") as file:
        if file.read(2) != b"PK":
            return WorkbookParts(partial(xls.error_cells, path))
    try:
        with zipfile.ZipFile(path) as archive:
            limits.check_bytes(sum(member.file_size for member in archive.infolist()))
            members = set(archive.namelist())
            if "xl/workbook.xml" in members:
                return WorkbookParts(partial(xlsx.error_cells, path, xlsx.sheet_members(archive)))
            if "content.xml" in members:
                errors, merges = ods.errors_and_merges(archive)
                return WorkbookParts(lambda sheet: errors.get(sheet, {}), merges)
    except (zipfile.BadZipFile, KeyError, ParseError, RuntimeError, ValueError) as problem:
        raise unreadable(f"The workbook is damaged: {problem}.") from None
    if "xl/workbook.bin" in members:
        raise unreadable("The data file is a binary workbook (xlsb).", "Save it as xlsx.")
    raise unreadable("The data file is an office document, but no workbook.")
