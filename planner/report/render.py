"""What the rest of the package calls: the report and the one page, as text or as files."""

from planner.record.dossier import Approval, Dossier
from planner.record.lock import Lock
from planner.report.formats.html import to_fragment, to_html
from planner.report.formats.terminal import to_text
from planner.report.page import page_document
from planner.report.view import report_document, summary_document


def render_html(dossier: Dossier, *, figures: bool = True) -> str:
    return to_html(report_document(dossier, figures=figures))


def summary_text(dossier: Dossier) -> str:
    return to_text(summary_document(dossier))


def summary_html(dossier: Dossier) -> str:
    return to_fragment(summary_document(dossier))


def page_text(lock: Lock, approval: Approval | None) -> str:
    return to_text(page_document(lock, approval))


def page_html(lock: Lock, approval: Approval | None) -> str:
    return to_html(page_document(lock, approval))
