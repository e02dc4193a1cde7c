"""The rest of the package calls these to get the report and the one page, as text or files."""

from collections.abc import Callable, Mapping
from pathlib import Path

from planner.core.errors import InputError
from planner.core.findings import suggest
from planner.record.exports import Exports
from planner.record.lock import Lock
from planner.record.runs import Approval
from planner.report.document import Document, Figure
from planner.report.error_sample import RawColumns
from planner.report.formats.assets import Assets
from planner.report.formats.html import to_fragment, to_html, with_checksum
from planner.report.formats.latex import to_latex
from planner.report.formats.latex_thesis import add_thesis_files, to_latex_chapter
from planner.report.formats.linking import spelled_out
from planner.report.formats.markdown import to_markdown
from planner.report.formats.pdf import to_pdf
from planner.report.formats.terminal import to_text
from planner.report.formats.word import to_word
from planner.report.packet_page import Proposal, around
from planner.report.page import page_document
from planner.report.sections.tripod import tripod_document
from planner.report.view import report_document, summary_document
from planner.trust.results import EvaluationResult, RunResult

PARTS = ("full", "chapter", "tripod")
FORMATS: dict[str, Callable[[Document, Assets], bytes]] = {
    "html": lambda document, _: to_html(document).encode(),
    "md": lambda document, assets: to_markdown(document, assets).encode(),
    "tex": lambda document, assets: (to_latex_chapter if document.is_chapter else to_latex)(
        document, assets
    ).encode(),
    "docx": to_word,
    "pdf": lambda document, _: to_pdf(document),
}
_FIGURE_FILES = {"md": "png", "tex": "pdf", "docx": "png"}
"""HTML and PDF hold their figures as SVG, and need no files."""


def known_format(format: str) -> str:
    if format not in FORMATS:
        raise InputError(f'"{format}" is no format.\n{suggest(format, FORMATS)}')
    return format


def render_html(run: RunResult, *, figures: bool = True) -> str:
    return to_html(report_document(run, figures=figures))


def summary_text(result: RunResult | EvaluationResult) -> str:
    return to_text(summary_document(result))


def summary_html(result: RunResult | EvaluationResult) -> str:
    return to_fragment(summary_document(result))


def figures_html(run: RunResult) -> str:
    report = report_document(run)
    figures = tuple(block for block in report.blocks() if isinstance(block, Figure))
    return to_fragment(Document("", report.title, "", figures, ""))


def page_html(lock: Lock, approval: Approval | None, proposal: Proposal | None = None) -> str:
    return to_html(around(page_document(lock, approval), proposal))


def write_report(
    run: RunResult,
    format: str,
    out: Path,
    exports: Exports,
    columns: Mapping[str, RawColumns] | None = None,
    *,
    power: bool = False,
) -> list[Path]:
    """The main file comes first. With `columns`, the report shows the sampled errors' rows."""
    document, assets = report_document(run, columns=columns, power=power), Assets.beside(out)
    if format == "tex":
        add_thesis_files(run, document, assets)
    return _write(document, format, out, assets, exports)


def write_chapter(run: RunResult, format: str, out: Path, exports: Exports) -> list[Path]:
    from planner.report.chapter.outline import chapter_document

    return _write(chapter_document(run), format, out, Assets.beside(out), exports)


def write_tripod(run: RunResult, format: str, out: Path, exports: Exports) -> list[Path]:
    return _write(tripod_document(run), format, out, Assets.beside(out), exports)


def write_page(
    lock: Lock,
    approval: Approval | None,
    format: str,
    out: Path,
    exports: Exports,
    proposal: Proposal | None = None,
) -> list[Path]:
    document = around(page_document(lock, approval), proposal)
    return _write(document, format, out, Assets.beside(out), exports)


def _write(
    document: Document, format: str, out: Path, assets: Assets, exports: Exports
) -> list[Path]:
    render = FORMATS[known_format(format)]
    if document.is_chapter and format not in ("tex", "docx"):
        document = spelled_out(document)
    if format in _FIGURE_FILES:
        assets.draw(document, _FIGURE_FILES[format])
    content = render(document, assets)
    return assets.write(out, with_checksum(content) if format == "html" else content, exports)
