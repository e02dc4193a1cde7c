"""This module writes plain text, with no control characters."""

import shutil
import textwrap
import unicodedata
from collections.abc import Iterable

from planner.report.document import (
    Block,
    Box,
    Bullets,
    Commands,
    Document,
    Facts,
    Paragraph,
    Table,
)
from planner.report.text import clean, verbatim

_WIDEST, _NARROWEST = 92, 50
_LABEL = 18


def to_text(document: Document) -> str:
    """Only the opening is written, since the terminal shows the one page and the summary."""
    heading = [*_wrap(document.kicker), *_wrap(document.title), *_wrap(document.byline)]
    parts = ("\n".join(heading), blocks_text(document.opening), clean(document.footer))
    return ("\n\n" if document.kicker else "\n").join(filter(None, parts))


def blocks_text(blocks: Iterable[Block]) -> str:
    return _blocks(blocks, "", "\n")[0]


def _blocks(blocks: Iterable[Block], indent: str, gap: str = "") -> list[str]:
    return [f"\n{gap}".join("\n".join(_block(block, indent)) for block in blocks)]


def _block(block: Block, indent: str) -> list[str]:
    match block:
        case Paragraph():
            return _wrap(f"{block.lead} {block.text}", indent)
        case Bullets():
            return [line for item in block.items for line in _wrap(item, indent, "- ")]
        case Commands():
            return [indent + verbatim(line) for line in block.lines]
        case Facts():
            return [line for f in block.items for line in _labelled(f.label, f.lines, indent)]
        case Box():
            flag = "! " if block.tone in ("caution", "alert") else ""
            title = _wrap(
                f"Verdict: {block.title}" if block.headline else block.title, indent, flag
            )
            return title + (_blocks(block.blocks, indent + "  ") if block.blocks else [])
        case Table():
            table_indent = indent + "  " if block.caption else indent
            body = [*_table(block, table_indent), *_wrap(block.note, table_indent)]
            return [*_wrap(block.caption, indent), *body]
    return []


def _table(table: Table, indent: str) -> list[str]:
    titles = [clean(column.title) for column in table.columns]
    rows = [[clean(cell) for cell in row] for row in table.rows]
    widths = [max(map(_width, column)) for column in zip(titles, *rows, strict=True)]
    if len(indent) + sum(widths) + 2 * (len(widths) - 1) > _line_length():
        lines = []
        for first, *rest in rows:
            lines += _wrap(first, indent)
            for title, cell in zip(titles[1:], rest, strict=True):
                lines += _wrap(cell, indent + "  ", f"{title:<9} ")
        return lines

    def line(cells: list[str]) -> str:
        padded = []
        for column, width, cell in zip(table.columns, widths, cells, strict=True):
            space = " " * (width - _width(cell))
            padded.append(space + cell if column.numeric else cell + space)
        return (indent + "  ".join(padded)).rstrip()

    return [line(cells) for cells in (titles, *rows)]


def _labelled(label: str, lines: Iterable[object], indent: str) -> list[str]:
    if len(label) >= _LABEL:
        label += ":"
    leads = [f"{label:<{_LABEL - 1}} ", " " * max(_LABEL, len(label) + 1)]
    return [part for n, line in enumerate(lines) for part in _wrap(line, indent, leads[n > 0])]


def _line_length() -> int:
    return max(_NARROWEST, min(_WIDEST, shutil.get_terminal_size((_WIDEST, 0)).columns))


def _wrap(text: object, indent: str = "", lead: str = "") -> list[str]:
    return textwrap.wrap(
        clean(text),
        _line_length(),
        initial_indent=indent + lead,
        subsequent_indent=indent + " " * len(lead),
        break_long_words=False,
        break_on_hyphens=False,
    )


def _width(text: str) -> int:
    wide = sum(unicodedata.east_asian_width(char) in "WF" for char in text)
    return len(text) + wide - sum(unicodedata.combining(char) > 0 for char in text)
