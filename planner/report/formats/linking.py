"""A document's links become plain words here, for formats that cannot number or cite."""

from dataclasses import replace

from planner.core.message import argument
from planner.report.document import Block, Document, Paragraph
from planner.report.links import Link, pieces
from planner.report.references import REFERENCES


def link_text(link: Link, captions: dict[str, str]) -> str:
    if link.kind == "see":
        caption = captions[link.keys[0]]
        return f"{argument(caption, 'kind')} {argument(caption, 'number')}"
    return f"({'; '.join(REFERENCES[key].citation for key in link.keys)})"


def cited(document: Document) -> list[str]:
    """The keys come in the order of a reference list."""
    texts = (str(block.text) for block in document.blocks() if isinstance(block, Paragraph))
    links = (piece for text in texts for piece in pieces(text) if isinstance(piece, Link))
    keys = {key for link in links if link.kind == "cite" for key in link.keys}
    return sorted(keys, key=lambda key: str(REFERENCES[key]).casefold())


def spelled_out(document: Document) -> Document:
    captions = document.captions()

    def plain(block: Block) -> Block:
        if not (isinstance(block, Paragraph) and isinstance(block.text, str)):
            return block
        said = (p if isinstance(p, str) else link_text(p, captions) for p in pieces(block.text))
        return replace(block, text="".join(said))

    parts = tuple(
        replace(
            part, sections=tuple(replace(s, blocks=(*map(plain, s.blocks),)) for s in part.sections)
        )
        for part in document.parts
    )
    return replace(document, opening=tuple(map(plain, document.opening)), parts=parts)
