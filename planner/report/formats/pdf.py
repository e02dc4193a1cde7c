"""This module writes a PDF through typst. The template gets JSON, so no text is ever source."""

import json
from collections.abc import Iterable
from typing import Any

from planner.core.errors import MissingExtraError
from planner.core.files import bundled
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
from planner.report.text import clean, keeping_order, reads_right_to_left, verbatim

Json = dict[str, Any]


def to_pdf(document: Document) -> bytes:
    try:
        import typst
    except ImportError:
        raise MissingExtraError("Writing a PDF", "pdf") from None
    from planner.report import fonts

    captions = document.captions()
    content = {
        "kicker": keeping_order(document.kicker),
        "title": clean(document.title),
        "rtl": reads_right_to_left(document.title),
        "byline": keeping_order(document.byline),
        "footer": clean(document.footer),
        "chapter": document.is_chapter,
        "opening": _blocks(document.opening, captions),
        "parts": [
            {
                "key": part.key,
                "title": part.title,
                "note": part.note,
                "sections": [
                    {"title": s.title, "tag": s.tag, "blocks": _blocks(s.blocks, captions)}
                    for s in part.sections
                ],
            }
            for part in document.parts
        ],
    }
    text = json.dumps(content, ensure_ascii=False)
    fonts.fallback_fonts(text, "the PDF")  # For its warning: typst finds installed fonts itself.
    pdf: bytes = typst.compile(
        str(bundled("templates") / "report.typ"),
        font_paths=[str(fonts.BUNDLED)],
        sys_inputs={"document": text},
    )
    return pdf


def _blocks(blocks: Iterable[Block], captions: dict[str, str]) -> list[Json]:
    return [{"kind": type(block).__name__} | _block(block, captions) for block in blocks]


def _block(block: Block, captions: dict[str, str]) -> Json:
    match block:
        case Paragraph():
            return {"lead": block.lead, "text": _text(block.text)}
        case Bullets():
            return {"items": [keeping_order(item) for item in block.items]}
        case Commands():
            return {"lines": [verbatim(line) for line in block.lines]}
        case Facts():
            return {"items": [(f.label, [_text(line) for line in f.lines]) for f in block.items]}
        case Table():
            return {
                "caption": keeping_order(captions.get(block.key, "")),
                "titles": [keeping_order(column.title) for column in block.columns],
                "numeric": [column.numeric for column in block.columns],
                "shares": block.shares,
                "short": block.short,
                "rows": [[_text(cell) for cell in row] for row in block.rows],
                "note": keeping_order(block.note),
            }
        case Figure():
            from planner.report.figures.canvas import svg

            panels = [
                {"svg": svg(p), "inches": p.size[0], "alt": clean(p.alt)} for p in block.panels
            ]
            return {"caption": keeping_order(captions[block.key]), "panels": panels}
        case Box():
            return {
                "title": keeping_order(block.title),
                "tone": block.tone,
                "headline": block.headline,
                "blocks": _blocks(block.blocks, captions),
            }


def _text(text: Text) -> Json:
    return {"text": keeping_order(text), "style": text.style if isinstance(text, Mark) else "plain"}
