"""These colours differ in lightness, and the shapes and dashes survive a greyscale print."""

from typing import Any

INK = "#1c2330"
MUTED = "#5b6472"
RULE = "#c9ced6"
BLUE = "#17508f"
ORANGE = "#d9822b"

# Only the first marker is filled, so that none can hide another.
_HOLLOW = {"markerfacecolor": "none", "markeredgewidth": 1.4}

LOOKS: dict[str, dict[str, Any]] = {
    "candidate": {"color": BLUE, "linestyle": "-", "marker": "o"},
    "strong": {"color": ORANGE, "linestyle": "--", "marker": "s", **_HOLLOW},
}
CLASS_LOOKS: tuple[dict[str, Any], ...] = (
    *LOOKS.values(),
    {"color": "#2f8f6b", "linestyle": "-.", "marker": "^", **_HOLLOW},
    {"color": INK, "linestyle": ":", "marker": "D", **_HOLLOW},
    {"color": "#b06ab3", "linestyle": "-", "marker": "v", **_HOLLOW},
    {"color": "#8a8f98", "linestyle": "--", "marker": "P", **_HOLLOW},
)
REFERENCE: dict[str, Any] = {"color": MUTED, "linestyle": ":", "linewidth": 1, "zorder": 1}

SQUARE = (3.3, 3.0)
WIDE = 5.0
NAME_LENGTH = 28


def legend_above(axes: Any, marks: list[Any], names: list[str], **options: Any) -> None:
    # Named afterwards, because older matplotlib drops an entry that starts with an underscore.
    legend = axes.legend(
        marks, ["x"] * len(marks), loc="lower left", bbox_to_anchor=(0, 1), **options
    )
    for label, name in zip(legend.get_texts(), names, strict=True):
        label.set_text(name)
