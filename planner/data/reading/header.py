"""Finding the row that names the columns, by the names that the plan uses."""

import itertools
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from planner.core.errors import PlanError
from planner.core.findings import Finding, note
from planner.data.reading.grid import Request, refusal
from planner.data.reading.numbers import looks_numeric

HEAD_ROWS = 200
"""This is how many rows are looked at to settle the layout."""

Row = tuple[int, list[str]]
"""This is a line number and the cells that start on it."""

_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\0"))


def tidy(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).translate(_INVISIBLE).split())


def fold(name: str) -> str:
    """The result is equal for names that differ only in letter case or spacing."""
    return tidy(name).casefold()


def filled(cells: Sequence[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


@dataclass(frozen=True)
class Header:
    line: int
    """It is 0 for a file that has none."""
    names: list[str]
    matches: int
    """This is how many of the expected names it holds."""
    first_row: int = 1
    """This is the line on which the rows start, in a file that has no header."""


def find_header(head: Sequence[Row], request: Request) -> Header | None:
    """`head` holds the first rows that are not empty. None where `header_row` names no such row."""
    if request.read.heading_row is not None and not request.columns:
        return _under_headings(head, request)
    expected = {fold(name) for name in request.columns or request.names}
    matches = {line: len(expected & set(map(fold, cells))) for line, cells in head}
    if request.read.header_row is not None:
        choices = [row for row in head if row[0] == request.read.header_row]
    elif request.columns:
        names = list(map(fold, request.columns))
        choices = [row for row in head[:1] if list(map(fold, row[1])) == names]
        if not choices:
            return Header(0, list(request.columns), 0, _first_row(head, len(names)))
    else:
        most = max(matches.values(), default=0)
        choices = [row for row in head if matches[row[0]] == most]
        usual = Counter(filled(cells) for _, cells in head).most_common(1)
        choices = [row for row in choices if 2 * filled(row[1]) > usual[0][0]] or choices
    if not choices:
        return None
    line, cells = choices[0]
    return Header(line, list(request.columns or map(tidy, cells)), matches[line])


def _under_headings(head: Sequence[Row], request: Request) -> Header | None:
    """A merged heading stands in its first cell alone, and holds until the next heading."""
    read, rows = request.read, dict(head)
    below = (line for line in rows if line > (read.heading_row or 0))
    line = read.header_row or next(below, 0)
    if read.heading_row not in rows or line not in rows:
        return None
    written = list(map(tidy, rows[line]))
    uses = Counter(map(fold, written))
    above = itertools.chain(map(tidy, rows[read.heading_row]), itertools.repeat(""))
    names, heading = [], ""
    for name, cell in zip(written, above, strict=False):
        heading = cell or heading
        if name and uses[fold(name)] > 1:
            name = tidy(f"{heading} {name}")
        names.append(name or cell)
    return Header(line, names, len(set(map(fold, names)) & set(map(fold, request.names))))


def _first_row(head: Sequence[Row], width: int) -> int:
    """A few short lines of remarks may stand above the rows, as in UCI's test files."""
    remarks = list(itertools.takewhile(lambda row: _is_remark(row[1], width), head))
    if remarks and 2 * len(remarks) < len(head):
        return head[len(remarks)][0]
    return 1


def _is_remark(cells: Sequence[str], width: int) -> bool:
    if len(cells) >= width:
        return False
    if len(cells) == 1 or cells[0].startswith("#"):
        return True
    # With a number among its cells it is more likely a damaged row.
    return 2 * len(cells) <= width and not any(map(looks_numeric, cells))


def confirm_header(
    header: Header | None, head: Sequence[Row], request: Request, unit: str
) -> tuple[Header, list[Finding]]:
    """This refuses a header that may be data, and says what is left out above it."""
    field = "data.read.header_row"
    if not head:
        raise no_rows()
    headings = request.read.heading_row
    if headings is not None and (header is None or 0 < header.line <= headings):
        field = "data.read.heading_row"
        message = f"{field} is {headings}, but that {unit} does not stand above the column names."
        fix = f"Give the number of the {unit} that holds the headings, or remove the key."
        raise refusal("data.header", field, message, fix)
    if header is None:
        message = f"{field} is {request.read.header_row}, but that {unit} is empty or absent."
        fix = f"Give the number of the {unit} that holds the column names, or remove the key."
        raise refusal("data.header", field, message, fix)
    if header.first_row > 1:
        message = f"The rows start on {unit} {header.first_row}; what stands above is left out."
        return header, [note("data.title_skipped", "data.columns", message)]
    above = [row for row in head if row[0] < header.line]
    if not above or request.read.header_row is not None or headings is not None:
        return header, []
    nearest = above[-1][1]
    if 1 < filled(header.names) <= filled(nearest) and not nearest[0].startswith("#"):
        message = (
            f"The column names seem to be on {unit} {header.line}, "
            f"but {unit} {above[-1][0]} above it is as full as a row of data."
        )
        fix = (
            f"Set {field}: {header.line} to leave out what is above it. "
            "If the file has no header, name its columns under data.columns."
        )
        raise refusal("data.header", field, message, fix)
    message = f"The column names are on {unit} {header.line}; what stands above is left out."
    return header, [note("data.title_skipped", field, message, f"{field} decides this.")]


def no_rows() -> PlanError:
    fix = "Check that it is the right file, and that it was saved completely."
    return refusal("data.empty", "data.file", "The data has no rows.", fix)
