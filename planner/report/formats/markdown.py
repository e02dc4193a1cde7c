"""This module writes CommonMark with pipe tables."""

import re
from collections.abc import Iterable

from planner.report.document import (
    Block,
    Box,
    Bullets,
    Commands,
    Document,
    Facts,
    Figure,
    Mark,
    Paragraph,
    Table,
    Text,
)
from planner.report.formats.assets import Assets
from planner.report.text import MARK, clean, verbatim

_SPECIAL = re.compile(
    r"[\\`*\[\]|~#${}^@]|(?<![^\W_])_|_(?![^\W_])"  # An underscore inside a word is no markup.
    r"|^[-+=>:](?!\d)"
)
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")


def to_markdown(document: Document, assets: Assets) -> str:
    def show(blocks: Iterable[Block]) -> list[str]:
        return [_block(block, captions, assets) for block in blocks]

    captions = document.captions()
    pieces = [f"[//]: # ({MARK})", f"# {_text(document.title)}"]
    pieces += [_text(document.kicker), _text(document.byline)]
    pieces += show(document.opening)
    for part in document.parts:
        pieces += [f"## {part.title}", part.note]
        for section in part.sections:
            pieces += [section.title and f"### {section.heading}", *show(section.blocks)]
    return _joined([*pieces, document.footer and "---", _text(document.footer)]) + "\n"


def _block(block: Block, captions: dict[str, str], assets: Assets) -> str:
    match block:
        case Paragraph():
            return f"{_text(Mark(block.lead, 'strong'))} {_text(block.text)}".strip()
        case Bullets():
            return "\n".join(f"- {_text(item)}" for item in block.items)
        case Commands():
            lines, fence = list(map(verbatim, block.lines)), "```"
            while any(fence in line for line in lines):
                fence += "`"
            return "\n".join([fence, *lines, fence])
        case Facts():
            return "\n".join(
                f"- **{_text(fact.label)}:** " + "  \n  ".join(map(_text, fact.lines))
                for fact in block.items
            )
        case Table():
            caption = _text(Mark(captions.get(block.key, ""), "strong"))
            return _joined([caption, _table(block), _text(block.note)])
        case Figure():
            images = (f"![{_text(p.alt)}]({assets.figure(p, 'png')})" for p in block.panels)
            return _joined(["\n".join(images), _text(captions[block.key])])
        case Box():
            inner = (_block(each, captions, assets) for each in block.blocks)
            lines = _joined([_text(Mark(block.title, "strong")), *inner]).split("\n")
            return "\n".join(f"> {line}" if line else ">" for line in lines)


def _table(table: Table) -> str:
    rows = [
        [_text(column.title) for column in table.columns],
        ["--:" if column.numeric else ":--" for column in table.columns],
        *(map(_text, row) for row in table.rows),
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _text(text: Text) -> str:
    line, style = clean(text), text.style if isinstance(text, Mark) else None
    if style == "code" and re.fullmatch(r"[\w.:/-]+", line):
        return f"`{line}`"
    line = _LIST_NUMBER.sub(r"\1\\\2", _SPECIAL.sub(r"\\\g<0>", line))
    line = re.sub(r"<(?! )", "&lt;", re.sub(r"&(?! )", "&amp;", line))
    return f"**{line}**" if line and style not in (None, "code", "muted") else line


def _joined(pieces: Iterable[str]) -> str:
    return "\n\n".join(filter(None, pieces))
