"""Each format opened by a program that did not write it, and read back as one line of text."""

import html
import os
import re
import subprocess

import pytest
from markdown_it import MarkdownIt

from tests.support import tool


def line(text):
    return " ".join(text.replace("\u200e", "").split())


def squeezed(text):
    """Typesetters break lines where they like, and may hyphenate there."""
    return re.sub(r"[\s\u200e\u202a-\u202e-]", "", text).replace("’", "'")


def html_text(source):
    source = re.sub(r"<(style|title)>.*?</\1>", "", source, flags=re.DOTALL)
    source = re.sub(r"</?(bdi|strong|code|span)\b[^>]*>", "", source)
    return line(html.unescape(re.sub(r"<[^>]*>", " ", source)))


def markdown_text(path):
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    return html_text(parser.render(path.read_text(encoding="utf-8")))


def word_text(path):
    body = pytest.importorskip("docx").Document(str(path)).element.body
    return line(" ".join(paragraph.text for paragraph in body.xpath(".//w:p")))


def pdf_text(path):
    command = [tool("pdftotext"), "-raw", "-enc", "UTF-8", path, "-"]
    return line(subprocess.run(command, check=True, capture_output=True).stdout.decode())


def compiled(path, engine="pdflatex"):
    command = [tool(engine), "-interaction=nonstopmode", "-no-shell-escape", path.name]
    done = subprocess.run(command, cwd=path.parent, capture_output=True, timeout=180)
    log = path.with_suffix(".log").read_text(errors="replace")
    assert done.returncode == 0, log[-3000:]
    assert "Missing character" not in log
    return path.with_suffix(".pdf")


def in_browser(path, profile):
    """The page's elements once Chromium has loaded it."""
    command = [
        tool("chromium", "chromium-browser", "google-chrome"),
        *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
        *("--disable-background-networking", "--disable-component-update"),
        *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
        *(f"--user-data-dir={profile}", "--dump-dom", path.as_uri()),
    ]
    return subprocess.run(command, check=True, capture_output=True, timeout=120).stdout.decode()


READERS = {
    "html": lambda path: html_text(path.read_text(encoding="utf-8")),
    "md": markdown_text,
    "tex": lambda path: pdf_text(compiled(path)),
    "docx": word_text,
    "pdf": pdf_text,
}


def need_extra(format):
    if module := {"pdf": "typst", "docx": "docx"}.get(format):
        pytest.importorskip(module)
