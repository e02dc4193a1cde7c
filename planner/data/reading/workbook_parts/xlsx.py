"""Error cells of an xlsx workbook, and how far its worksheets reach."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from planner.data.reading import limits
from planner.data.reading.cell_faults import UNCALCULATED
from planner.data.reading.grid import unreadable

_REFERENCE = re.compile(rb"""<c\s[^>]*?\br=["']([A-Z]{1,3})(\d{1,9})["'][^>]*(?<!/)>""")
_ERROR = re.compile(
    rb"""(<c\s[^>]*?\bt="e"[^>]*(?<!/)>)(?:<f[^>]*>(?:[^<]*</f>)?)?<v>([^<]*)</v>"""
)
_NOT_CALCULATED = re.compile(rb"(<c\s[^>]*(?<!/)>)<f[^>]*>(?:[^<]*</f>)?(?:<v ?/>|<v></v>)?</c>")
_PREFIX = re.compile(rb"(</?)\w+:")
_BLOCK = 1 << 22


def error_cells(path: Path, members: dict[str, str], sheet: str) -> dict[tuple[int, int], str]:
    """This also refuses a sheet that reaches too far, since the reader fills the whole
    rectangle.
    """
    found: dict[tuple[int, int], str] = {}
    height = width = 0
    for block in _blocks(path, members, sheet):
        if cells := _REFERENCE.findall(block):
            letters, rows = zip(*cells, strict=True)
            height = max(height, *map(int, set(rows)))
            width = max(width, *map(_column_number, set(letters)))
            limits.check_sheet_cells(height * width)
        errors = _ERROR.findall(block) if b't="e"' in block else []
        formulas = _NOT_CALCULATED.findall(block) if b"<f" in block else []
        errors += [(tag, UNCALCULATED.encode()) for tag in formulas if b't="str"' not in tag]
        for tag, text in errors:
            if cell := _REFERENCE.match(tag):
                place = (int(cell[2]) - 1, _column_number(cell[1]) - 1)
                found[place] = text.decode(errors="replace")
    return found


def _blocks(path: Path, members: dict[str, str], sheet: str) -> Iterator[bytes]:
    """This yields the sheet's XML, cut between rows, and without the prefix that .NET programs give
    tags.
    """
    try:
        with zipfile.ZipFile(path) as archive, archive.open(members[sheet]) as part:
            rest = b""
            while block := part.read(_BLOCK):
                whole, end, rest = (rest[-_BLOCK:] + block).rpartition(b"row>")
                yield _PREFIX.sub(rb"\1", whole + end) if b":c" in whole else whole + end
    except (zipfile.BadZipFile, KeyError) as problem:
        raise unreadable(f"The workbook is damaged: {problem}.") from None


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def sheet_members(archive: zipfile.ZipFile) -> dict[str, str]:
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    members = {}
    for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
        link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
        if target := targets.get(link):
            members[sheet.get("name", "")] = target[1:] if target[0] == "/" else f"xl/{target}"
    return members
