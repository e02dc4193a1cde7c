"""Draws a panel into bytes that are the same every time, and leaves matplotlib as it was."""

import io
import re
import threading
import warnings
from collections.abc import Iterable
from typing import Any, Literal

import matplotlib
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

from planner.report.document import Panel
from planner.report.figures.style import INK, MUTED

Kind = Literal["svg", "pdf", "png"]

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
    text = images(panel, ["svg"])["svg"].decode()
    named = re.sub(r"(?<=<text style=\")([^\"]*?)'DejaVu Sans'", rf"\1{_SVG_FONTS}", text)
    return named[named.index("<svg") :]


def images(
    panel: Panel, kinds: Iterable[Kind], fallback_fonts: Iterable[str] = ()
) -> dict[str, bytes]:
    # A user's own matplotlibrc must not reach the report, so start from the defaults.
    settings = {k: v for k, v in dict.items(matplotlib.rcParamsDefault) if k != "backend"}
    settings |= _STYLE | {"font.family": ["DejaVu Sans", *fallback_fonts]}
    with _SETTINGS_IN_USE, matplotlib.rc_context(settings), warnings.catch_warnings():
        # `fonts` reports a missing script once, and names the font to install.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(figsize=panel.size, dpi=72)
        FigureCanvasSVG(figure)
        panel.draw(figure.add_subplot())
        figure.tight_layout(pad=0.6)
        figure.set_layout_engine(None)  # Or saving would lay it out a second time.
        found = {}
        for kind in kinds:
            buffer = io.BytesIO()
            figure.savefig(buffer, format=kind, dpi=200, metadata=_NO_DATE[kind])
            found[str(kind)] = buffer.getvalue()
        return found
