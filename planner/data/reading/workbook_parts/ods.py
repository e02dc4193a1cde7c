"""Error cells and merged cells of an OpenDocument workbook, and how far its worksheets reach."""

import re
import zipfile
from collections.abc import Iterator
from itertools import product
from xml.etree.ElementTree import Element, ParseError, iterparse

from planner.data.reading import limits
from planner.data.reading.cell_faults import SPREADSHEET_ERROR, UNCALCULATED
from planner.data.reading.merged_cells import Merge

_TABLE, _OFFICE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{space}:1.0}}"
    for space in ("table", "office", "text")
)
_CALC = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}"


def errors_and_merges(
    archive: zipfile.ZipFile,
) -> tuple[dict[str, dict[tuple[int, int], str]], dict[str, list[Merge]]]:
    """This looks at every worksheet, since the reader loads them all at once."""
    errors, merges = {}, {}
    found: dict[tuple[int, int], str] = {}
    merged: list[Merge] = []
    top = width = 0
    with archive.open("content.xml") as part:
        for _, element in iterparse(part):
            if element.tag == _TABLE + "table-row":
                rows = range(top, top := top + _count(element, "rows-repeated"))
                for columns, cell in _in_use(element):
                    width = max(width, columns.stop)
                    limits.check_sheet_cells(top * width)
                    if text := _error(cell):
                        found |= dict.fromkeys(product(rows, columns), text)
                    down, across = (_count(cell, f"{s}-spanned") - 1 for s in ("rows", "columns"))
                    if down or across:
                        corners = product(rows, columns)
                        merged += [((r, c), (r + down, c + across)) for r, c in corners]
                element.clear()
            elif element.tag == _TABLE + "table":
                name = element.get(_TABLE + "name", "")
                errors[name], merges[name] = found, merged
                found, merged, top, width = {}, [], 0, 0
    return errors, merges


def _count(element: Element, what: str) -> int:
    if (count := element.get(f"{_TABLE}number-{what}")) is None:
        return 1
    if not re.fullmatch("[0-9]{1,12}", count):
        raise ParseError(f"the number of {what} is {count[:20]!r}")
    return int(count)


def _in_use(row: Element) -> Iterator[tuple[range, Element]]:
    left = 0
    for cell in row:
        columns = range(left, left := left + _count(cell, "columns-repeated"))
        if cell.get(_OFFICE + "value-type") or cell.get(_TABLE + "formula"):
            yield columns, cell


def _error(cell: Element) -> str:
    kind = cell.get(_CALC + "value-type") or cell.get(_OFFICE + "value-type")
    if kind != "error" and not cell.get(_TABLE + "formula"):
        return ""
    paragraph = cell.find(_TEXT + "p")
    shown = "" if paragraph is None else "".join(paragraph.itertext())
    # Some programs store a failed formula as the number 0, and only show it as an error.
    if kind == "error" or SPREADSHEET_ERROR.fullmatch(shown):
        return shown or "#ERROR"
    return UNCALCULATED if kind is None and paragraph is None else ""
