"""This module writes one offline HTML file, with no script."""

import base64
import re
from functools import cache
from importlib import import_module

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from planner.core.digests import digest, with_lf
from planner.core.files import bundled
from planner.report.document import Document, Mark, Text, Thumbnail
from planner.report.figures.side_by_side import draw_all
from planner.report.text import by_direction, clean, verbatim

_CHECKSUM = re.compile(rb"(?P<page>.*)<!-- (?P<digest>sha256:[0-9a-f]{64}) -->\n", re.DOTALL)


def to_html(document: Document) -> str:
    return _render("document.html.j2", document)


def to_fragment(document: Document) -> str:
    """A fragment is for a notebook. Its styles reach nothing outside it."""
    return _render("fragment.html.j2", document)


def load_renderer() -> None:
    """This loads what a first page would, for a caller who has time to spare now and none later."""
    import_module("planner.report.figures.canvas")
    for template in ("document.html.j2", "fragment.html.j2"):
        _environment().get_template(template)


def _render(template: str, document: Document) -> str:
    page = _environment().get_template(template)
    images = draw_all(document.panels(), "svg")
    return page.render(document=document, captions=document.captions(), images=images)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(bundled("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        text=_text,
        clean=clean,
        verbatim=verbatim,
        source=_source,
        kind=lambda block: type(block).__name__,
    )
    return environment


def _text(text: Text) -> Markup:
    runs = by_direction(clean(text))
    inner = Markup().join(
        Markup("<bdi>%s</bdi>") % run if rtl else escape(run) for run, rtl in runs
    )
    if not isinstance(text, Mark):
        return inner
    if isinstance(text, Thumbnail):
        source = "data:image/png;base64," + base64.b64encode(text.png).decode()
        return Markup('<img src="{}" alt=""><br>{}').format(source, inner)
    if text.style in ("strong", "code"):
        return Markup("<{0}>{1}</{0}>").format(text.style, inner)
    classes = "muted" if text.style == "muted" else f"badge {text.style}"
    return Markup('<span class="{}">{}</span>').format(classes, inner)


def _source(svg: bytes) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(svg).decode()


def with_checksum(page: bytes) -> bytes:
    """A report prints the ledger's head, so the ledger cannot hold its digest. It holds its own."""
    page = with_lf(page)
    return page + f"<!-- {digest(page)} -->\n".encode()


def checksum_matches(stored: bytes) -> bool:
    parts = _CHECKSUM.fullmatch(with_lf(stored))
    return parts is not None and digest(parts["page"]) == parts["digest"].decode()
