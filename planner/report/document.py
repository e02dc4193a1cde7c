"""Every format renders this view model. It holds plain text, never markup."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

from planner.core.message import Message, argument, say

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Tone = Literal["good", "neutral", "caution", "alert"]


@dataclass(frozen=True)
class Mark:
    """This text stands out. A tone only colours it: the words must carry the meaning."""

    text: str
    style: Tone | Literal["strong", "code", "muted"]

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Thumbnail(Mark):
    """A page shows the picture above the text. Other formats show the text alone."""

    png: bytes


Text = str | Mark


@dataclass(frozen=True)
class Paragraph:
    text: Text
    lead: str = ""
    """The lead is set in bold before the text."""


@dataclass(frozen=True)
class Bullets:
    items: tuple[str, ...]


@dataclass(frozen=True)
class Commands:
    lines: tuple[str, ...]


@dataclass(frozen=True)
class Fact:
    label: str
    lines: tuple[Text, ...]


@dataclass(frozen=True)
class Facts:
    items: tuple[Fact, ...]


@dataclass(frozen=True)
class Column:
    title: str
    numeric: bool = False


@dataclass(frozen=True)
class Table:
    key: str
    """The key names the table's file and its label in LaTeX."""
    caption: str
    columns: tuple[Column, ...]
    rows: tuple[tuple[Text, ...], ...]
    note: str = ""
    folded: bool = False
    """A page shows a folded table only on request."""

    @property
    def lengths(self) -> list[int]:
        """Each column is as long as its longest cell. A title may wrap, so it counts for less."""
        return [
            max(
                len(column.title) // 2 + 1,
                *(len(word) + 2 * word.isupper() for word in column.title.split()),
                *(len(str(row[n])) for row in self.rows),
            )
            for n, column in enumerate(self.columns)
        ]

    @property
    def wordy(self) -> bool:
        """A wordy table holds sentences, so on a phone each row reads better as a card."""
        return max(self.lengths) > 48

    @property
    def short(self) -> bool:
        """Small enough to keep on one page."""
        return len(self.rows) <= 15 and sum(len(str(c)) for row in self.rows for c in row) < 1200

    @property
    def shares(self) -> list[float]:
        """Each column gets a share of the width, for formats that cannot size columns."""
        wanted = []
        for n, length in enumerate(self.lengths):
            usual = sum(len(str(row[n])) for row in self.rows) / max(len(self.rows), 1)
            wanted.append((length if length <= 24 else min(max(usual, 24), 90)) + 4.0)
        long = sum(width for width in wanted if width >= 28)
        if long and sum(wanted) > 96:
            squeeze = max(96 - (sum(wanted) - long), 24) / long
            wanted = [max(width * squeeze, 18) if width >= 28 else width for width in wanted]
        return [width / sum(wanted) for width in wanted]


@dataclass(frozen=True)
class Panel:
    """A panel is one image, narrow enough to read on a phone."""

    key: str
    alt: str
    size: tuple[float, float]
    """The size is in inches."""
    draw: Callable[["Axes"], None]


@dataclass(frozen=True)
class Figure:
    key: str
    caption: str
    panels: tuple[Panel, ...]


@dataclass(frozen=True)
class Box:
    title: str
    tone: Tone
    blocks: tuple["Block", ...] = ()
    headline: bool = False


Block = Paragraph | Bullets | Commands | Facts | Table | Figure | Box


@dataclass(frozen=True)
class Section:
    title: str
    blocks: tuple[Block, ...]
    tag: str = ""
    """The tag says how far this section counts."""
    folded: bool = False

    @property
    def heading(self) -> str:
        return f"{self.title} ({self.tag})" if self.tag else self.title


@dataclass(frozen=True)
class Part:
    key: str
    title: str
    note: str
    sections: tuple[Section, ...]


@dataclass(frozen=True)
class Document:
    kicker: str
    """The kicker stands above the title and says what kind of document this is."""
    title: str
    byline: str
    opening: tuple[Block, ...]
    footer: str
    parts: tuple[Part, ...] = ()
    is_chapter: bool = False
    """A chapter is running text with links, and has none of a report's own furniture."""

    def blocks(self) -> Iterator[Block]:
        yield from _walk(self.opening)
        for part in self.parts:
            for section in part.sections:
                yield from _walk(section.blocks)

    def panels(self) -> list[Panel]:
        return [p for block in self.blocks() if isinstance(block, Figure) for p in block.panels]

    def captions(self) -> dict[str, str]:
        """Give the captions by key, with numbers that are the same in every format."""
        numbered: dict[str, str] = {}
        for kind in (Table, Figure):
            shown = [b for b in self.blocks() if isinstance(b, Table | Figure) and type(b) is kind]
            for number, block in enumerate((b for b in shown if b.caption), 1):
                numbered[block.key] = say(
                    "caption.numbered", kind=kind.__name__, number=number, caption=block.caption
                )
        return numbered


def titled(title: str, *details: str) -> Message:
    """Make a caption whose title, which has no full stop, can also stand alone."""
    given = [detail for detail in details if detail]
    code = "caption.title_and_details" if given else "caption.title"
    return say(code, title=title, details=given)


def title_of(caption: str) -> str:
    title: str = argument(caption, "title") or caption
    return title


def _walk(blocks: Iterable[Block]) -> Iterator[Block]:
    for block in blocks:
        yield block
        if isinstance(block, Box):
            yield from _walk(block.blocks)


def fact(label: str, *lines: Text | None) -> Fact:
    return Fact(label, tuple(line for line in lines if line))


def facts(*items: Fact) -> Facts:
    """A fact that has nothing to say is left out."""
    return Facts(tuple(item for item in items if item.lines))


def text_columns(*titles: str) -> tuple[Column, ...]:
    return tuple(Column(title) for title in titles)


def number_columns(*titles: str) -> tuple[Column, ...]:
    return tuple(Column(title, numeric=True) for title in titles)


def aside(text: str) -> Paragraph:
    return Paragraph(Mark(text, "muted"))


def rekeyed(block: Block, prefix: str) -> Block:
    """A prefix gives the same table of two hypotheses two numbers and two files."""
    if isinstance(block, Box):
        return replace(block, blocks=tuple(rekeyed(inner, prefix) for inner in block.blocks))
    if isinstance(block, Figure):
        block = replace(block, panels=tuple(replace(p, key=prefix + p.key) for p in block.panels))
    return replace(block, key=prefix + block.key) if isinstance(block, Table | Figure) else block
