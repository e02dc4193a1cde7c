"""Blocks become lines of plain text here, for locks and packets to carry and the desk to show.

A line is its kind and its texts: `text`, `item`, `fact` with a label first, `head` and `row` of a
table, and `box` with a title and a tone, which holds all up to its `end`.
"""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import assert_never, get_args

from planner.record.exchanged import PageLines
from planner.report.document import (
    Block,
    Box,
    Bullets,
    Commands,
    Document,
    Fact,
    Facts,
    Figure,
    Paragraph,
    Table,
    Tone,
    text_columns,
)
from planner.report.text import clean


def to_lines(document: Document) -> PageLines:
    return tuple(tuple(map(clean, line)) for line in _lines(document.opening))


def _lines(blocks: Iterable[Block]) -> Iterator[tuple[object, ...]]:
    for block in blocks:
        match block:
            case Paragraph():
                yield "text", f"{block.lead} {block.text}"
            case Bullets():
                yield from (("item", item) for item in block.items)
            case Commands():
                yield from (("text", line) for line in block.lines)
            case Facts():
                yield from (("fact", fact.label, *fact.lines) for fact in block.items)
            case Table():
                if block.caption:
                    yield "text", block.caption
                yield "head", *(column.title for column in block.columns)
                yield from (("row", *row) for row in block.rows)
                if block.note:
                    yield "text", block.note
            case Figure():
                yield "text", block.caption
            case Box():
                yield (
                    "box",
                    f"Verdict: {block.title}" if block.headline else block.title,
                    block.tone,
                )
                yield from _lines(block.blocks)
                yield ("end",)
            case _:
                assert_never(block)


def from_lines(lines: PageLines) -> tuple[Block, ...]:
    """The blocks are for the terminal, with boxes one level deep.

    Anybody may have sent the lines.
    """
    blocks: list[Block] = []
    opened: tuple[str, ...] | None = None
    inside: list[tuple[str, ...]] = []
    for line in (*lines, ("end",)):
        if line[0] not in ("box", "end"):
            inside.append(line)
            continue
        if opened:
            tone: Tone = next((t for t in get_args(Tone) if t in opened[2:]), "neutral")
            blocks.append(Box("".join(opened[1:2]), tone, tuple(_plain_blocks(inside))))
        else:
            blocks += _plain_blocks(inside)
        opened, inside = line if line[0] == "box" else None, []
    return tuple(blocks)


def _plain_blocks(lines: list[tuple[str, ...]]) -> Iterator[Block]:
    for kind, alike in groupby(lines, lambda line: "head" if line[0] == "row" else line[0]):
        texts = [line[1:] or ("",) for line in alike]
        if kind == "fact":
            yield Facts(tuple(Fact(label, tuple(rest)) for label, *rest in texts))
        elif kind == "item":
            yield Bullets(tuple(map(" ".join, texts)))
        elif kind == "head" and len(set(map(len, texts))) == 1:
            yield Table("", "", text_columns(*texts[0]), tuple(texts[1:]))
        else:
            yield from (Paragraph(" ".join(text)) for text in texts)
