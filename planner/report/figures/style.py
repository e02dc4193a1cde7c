"""Colours that differ in lightness, with shapes and dashes that survive a greyscale print."""

from typing import Any

INK = "#1c2330"
MUTED = "#5b6472"
RULE = "#c9ced6"
BAND = "#eceff3"
BLUE = "#17508f"
ORANGE = "#d9822b"

LOOKS: dict[str, dict[str, Any]] = {
    "candidate": {"color": BLUE, "linestyle": "-", "marker": "o"},
    "strong": {"color": ORANGE, "linestyle": "--", "marker": "s"},
}
CLASS_LOOKS: tuple[dict[str, Any], ...] = (
    *LOOKS.values(),
    {"color": "#2f8f6b", "linestyle": "-.", "marker": "^"},
    {"color": INK, "linestyle": ":", "marker": "D"},
    {"color": "#b06ab3", "linestyle": "-", "marker": "v"},
    {"color": "#8a8f98", "linestyle": "--", "marker": "P"},
)
REFERENCE: dict[str, Any] = {"color": MUTED, "linestyle": ":", "linewidth": 1, "zorder": 1}

SQUARE = (3.3, 3.0)
WIDE = 5.0
NAME_LENGTH = 28
