"""The canvas draws a panel into the same bytes every time, and leaves matplotlib as it was."""

import io
import re
import threading
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.text import Text

from planner.core.words import listing
from planner.report import fonts
from planner.report.document import Panel
from planner.report.figures.style import INK, MUTED

_STYLE: dict[str, Any] = {
    "font.size": 8.5,
    "text.color": INK,
    "text.parse_math": False,
    "axes.edgecolor": MUTED,
    "axes.labelcolor": INK,
    "axes.titlesize": 9,
    "axes.titleweight": "bold",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "legend.frameon": False,
    "legend.borderaxespad": 0.1,
    "legend.labelspacing": 0.25,
    "svg.fonttype": "none",  # The viewer sets the text, in any script that it has a font for.
    "svg.hashsalt": "evalplan",
    "pdf.fonttype": 42,
}
_NO_DATE: dict[str, dict[str, Any]] = {
    "svg": dict.fromkeys(("Date", "Creator", "Format", "Type")),
    "pdf": {"CreationDate": None},
    "png": {},
}
_SVG_FONTS = "'Segoe UI', 'Helvetica Neue', 'Noto Sans', Arial, 'DejaVu Sans', sans-serif"
_SETTINGS_IN_USE = threading.Lock()


def svg(panel: Panel) -> str:
    with _drawn(panel) as figure:
        text = _saved(figure, "svg").decode()
    named = re.sub(r"(?<=<text style=\")([^\"]*?)'DejaVu Sans'", rf"\1{_SVG_FONTS}", text)
    return named[named.index("<svg") :]


def printable(panel: Panel, kind: str) -> bytes:
    """PDF and PNG hold their own glyphs, so the fonts must be on this machine."""
    with _drawn(panel) as figure:
        labels = "".join(label.get_text() for label in figure.findobj(Text))
        paths = fonts.fallback_fonts(labels, "the PDF and PNG figures")
        _warn_of_unshaped(labels)
        if not paths:
            return _saved(figure, kind)
    with _drawn(panel, map(fonts.registered_family, paths)) as figure:
        return _saved(figure, kind)


def _warn_of_unshaped(labels: str) -> None:
    scripts = {fonts.script_of(c).name for c in labels} - {"Latin", "CJK", "symbols"}
    if scripts and matplotlib.__version_info__ < (3, 11):
        warnings.warn(
            f"This matplotlib cannot join or order {listing(sorted(scripts))} letters in the PDF "
            'and PNG figures. Upgrade it with: pip install "matplotlib>=3.11"',
            UserWarning,
            stacklevel=2,
        )


@contextmanager
def _drawn(panel: Panel, fallbacks: Iterable[str] = ()) -> Iterator[Figure]:
    # A user's own matplotlibrc must not reach the report, so start from the defaults.
    settings: dict[Any, Any] = dict(dict.items(matplotlib.rcParamsDefault)) | _STYLE
    settings["font.family"] = families = ["DejaVu Sans", *fallbacks]
    if len(families) > 1:  # Embedding TrueType would garble a fallback with PostScript outlines.
        settings["pdf.fonttype"] = 3
    del settings["backend"]
    with _SETTINGS_IN_USE, matplotlib.rc_context(settings), warnings.catch_warnings():
        # `fonts` reports a missing script once, and names the font to install.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(figsize=panel.size, dpi=72)
        FigureCanvasSVG(figure)
        panel.draw(figure.add_subplot())
        figure.tight_layout(pad=0.6)
        figure.set_layout_engine(None)  # Or saving would lay it out a second time.
        yield figure


def _saved(figure: Figure, kind: str) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format=kind, dpi=200, metadata=_NO_DATE[kind])
    return buffer.getvalue()
