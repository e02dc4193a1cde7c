"""This module writes Word files in Word's own styles, so pasted parts take on a thesis's look."""

import io
from collections.abc import Iterable
from typing import Any

from planner.core.digests import digest
from planner.core.errors import MissingExtraError
from planner.core.message import argument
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
from planner.report.formats.linking import link_text
from planner.report.links import Link, pieces
from planner.report.text import MARK, by_direction, clean

_POINT = 12_700  # Word's unit of length is the EMU.
_INCH = 72 * _POINT
_MARGIN = round(0.9 * _INCH)
_A4 = (7_560_000, 10_692_000)
_TEXT_WIDTH = _A4[0] - 2 * _MARGIN
_COLOURS = {
    "good": "17663F",
    "neutral": "34445C",
    "caution": "8A5300",
    "alert": "A32020",
    "muted": "5B6472",
}


def to_word(document: Document, assets: Assets) -> bytes:
    try:
        import docx
    except ImportError:
        raise MissingExtraError("Writing a Word file", "docx") from None
    file = docx.Document()
    _set_up(file, document)
    writer = _Writer(file, document.captions(), assets)
    writer.paragraph(Mark(document.kicker, "muted"))
    writer.paragraph(document.title, "Title")
    writer.paragraph(Mark(document.byline, "muted"))
    writer.blocks(document.opening)
    for part in document.parts:
        writer.paragraph(part.title, "Heading 1", sticky=True)
        writer.paragraph(Mark(part.note, "muted"), sticky=True)
        for section in part.sections:
            writer.paragraph(section.heading, "Heading 2", sticky=True)
            writer.blocks(section.blocks)
    buffer = io.BytesIO()
    file.save(buffer)
    return buffer.getvalue()


def _set_up(file: Any, document: Document) -> None:
    page, properties = file.sections[0], file.core_properties
    page.page_width, page.page_height = _A4
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = _MARGIN
    page.footer.paragraphs[0].text = clean(document.footer)
    properties.title, properties.author, properties.comments = clean(document.title)[:255], "", MARK
    cells = file.styles.add_style("Table Text", file.styles["Normal"].type)
    cells.base_style = file.styles["Normal"]
    cells.paragraph_format.space_before = cells.paragraph_format.space_after = 2 * _POINT
    cells.paragraph_format.line_spacing = 1
    file.styles["Normal"].paragraph_format.space_after = 6 * _POINT
    file.styles["Caption"].paragraph_format.space_before = 10 * _POINT
    for style, points in {"Normal": 10.5, "Title": 18, "Table Text": 9, "Footer": 7}.items():
        file.styles[style].font.size = round(points * _POINT)
    if document.is_chapter:
        from docx.shared import RGBColor

        file.styles["Caption"].font.bold = False
        for style in ("Title", "Heading 1", "Heading 2", "Caption"):
            file.styles[style].font.color.rgb = RGBColor(0, 0, 0)


class _Writer:
    def __init__(self, file: Any, captions: dict[str, str], assets: Assets) -> None:
        self.file, self.captions, self.assets = file, captions, assets
        self.cell_style = file.styles["Table Text"].style_id

    def paragraph(self, text: Text, style: str | None = None, *, sticky: bool = False) -> None:
        if str(text):
            paragraph = self.file.add_paragraph(style=style)
            paragraph.paragraph_format.keep_with_next = sticky or None
            _add(paragraph, text)

    def prose(self, paragraph: Any, text: Text) -> None:
        """A cross-reference is a field, so that it follows the numbering of the thesis."""
        parts = list(pieces(text)) if isinstance(text, str) else []
        if len(parts) < 2:
            return _add(paragraph, text)
        for piece in parts:
            if isinstance(piece, Link) and piece.kind == "see":
                target = f"REF {self.bookmark(piece.keys[0])[1]} \\h"
                _field(paragraph, target, link_text(piece, self.captions))
            elif isinstance(piece, Link):
                paragraph.add_run(link_text(piece, self.captions))
            else:
                paragraph.add_run(" " if piece.startswith(" ") else "")
                _add(paragraph, piece)
                paragraph.add_run(" " if piece[1:].endswith(" ") else "")
        return None

    def bookmark(self, key: str) -> tuple[str, str]:
        """A bookmark has an id, and a name that another export pasted beside it does not have."""
        return str(
            list(self.captions).index(key)
        ), f"_Ref{digest(self.captions[key].encode())[-12:]}"

    def caption(self, key: str, *, sticky: bool = False) -> None:
        if key not in self.captions:
            return
        caption = self.captions[key]
        kind, text = argument(caption, "kind"), argument(caption, "caption")
        number = str(argument(caption, "number"))
        index, name = self.bookmark(key)
        paragraph = self.file.add_paragraph(style="Caption")
        paragraph.paragraph_format.keep_with_next = sticky or None
        _element(paragraph._p, "bookmarkStart", id=index, name=name)
        paragraph.add_run(f"{kind} ")
        _field(paragraph, f"SEQ {kind} \\* ARABIC", number)
        _element(paragraph._p, "bookmarkEnd", id=index)
        paragraph.add_run(". ")
        _add(paragraph, text)

    def blocks(self, blocks: Iterable[Block]) -> None:
        for block in blocks:
            match block:
                case Paragraph():
                    paragraph = self.file.add_paragraph()
                    if block.lead:
                        paragraph.add_run(f"{block.lead} ").bold = True
                    self.prose(paragraph, block.text)
                case Bullets():
                    for item in block.items:
                        self.paragraph(item, "List Bullet")
                case Commands():
                    for line in block.lines:
                        self.paragraph(Mark(line, "code"))
                case Facts():
                    self.facts(block)
                case Table():
                    self.table(block)
                case Figure():
                    self.figure(block)
                case Box():
                    style = "Heading 1" if block.headline else "Heading 3"
                    self.paragraph(Mark(block.title, block.tone), style)
                    self.blocks(block.blocks)

    def facts(self, block: Facts) -> None:
        """Facts are hanging paragraphs, since Word would merge their table with one just above."""
        indent = round(1.65 * _INCH)
        for fact in block.items:
            paragraph = self.file.add_paragraph()
            paragraph.paragraph_format.left_indent = indent
            paragraph.paragraph_format.first_line_indent = -indent
            _add(paragraph, Mark(fact.label, "muted"))
            for number, line in enumerate(fact.lines):
                paragraph.add_run("\n" if number else "\t")
                _add(paragraph, line)

    def table(self, block: Table) -> None:
        self.caption(block.key, sticky=True)
        table = self.file.add_table(0, len(block.columns))
        table.autofit = False
        for column, share in zip(table.columns, block.shares, strict=True):
            column.width = round(share * _TEXT_WIDTH)
        heading = [Mark(column.title, "strong") for column in block.columns]
        for number, texts in enumerate([heading, *block.rows]):
            row, last = table.add_row(), number == len(block.rows)
            if number == 0:
                _element(row._tr.get_or_add_trPr(), "tblHeader")
            for cell, column, text in zip(row.cells, block.columns, texts, strict=True):
                paragraph = cell.paragraphs[0]
                paragraph._p.style = self.cell_style  # By name, each cell would search all styles.
                paragraph.alignment = 2 if column.numeric else None
                paragraph.paragraph_format.keep_with_next = (block.short and not last) or None
                _add(paragraph, text)
                if number == 0 or last:
                    borders = _element(cell._tc.get_or_add_tcPr(), "tcBorders")
                    for edge in ("top", "bottom") if number == 0 else ("bottom",):
                        _element(borders, edge, val="single", sz="6")
        # Even when empty, since Word has no other way to leave room below a table.
        _add(self.file.add_paragraph(style="Table Text"), Mark(block.note, "muted"))

    def figure(self, block: Figure) -> None:
        paragraph = self.file.add_paragraph()
        paragraph.alignment, paragraph.paragraph_format.keep_with_next = 1, True
        for panel in block.panels:
            image = io.BytesIO(self.assets.files[self.assets.figure(panel, "png")])
            picture = paragraph.add_run().add_picture(image, round(0.9 * panel.size[0] * _INCH))
            picture._inline.docPr.set("descr", clean(panel.alt))
        self.caption(block.key)


def _add(paragraph: Any, text: Text) -> None:
    from docx.shared import RGBColor

    style = text.style if isinstance(text, Mark) else None
    for words, right_to_left in by_direction(clean(text)):
        run = paragraph.add_run(words)
        if right_to_left:
            run.font.rtl = True
        if style in _COLOURS:
            run.font.color.rgb = RGBColor.from_string(_COLOURS[style])
        if style == "code":
            run.font.name, run.font.size = "Consolas", 8 * _POINT
        elif style not in (None, "muted"):
            run.bold = True


def _field(paragraph: Any, instruction: str, shown: str) -> None:
    _element(paragraph.add_run()._r, "fldChar", fldCharType="begin")
    _element(paragraph.add_run()._r, "instrText").text = instruction
    _element(paragraph.add_run()._r, "fldChar", fldCharType="separate")
    paragraph.add_run(shown)
    _element(paragraph.add_run()._r, "fldChar", fldCharType="end")


def _element(parent: Any, name: str, /, **values: str) -> Any:
    """This adds the XML for something that python-docx has no property for."""
    from docx.oxml import OxmlElement
    from docx.oxml.ns import qn

    child = OxmlElement(f"w:{name}", {qn(f"w:{key}"): value for key, value in values.items()})
    parent.append(child)
    return child
