"""This module finds the fonts that a text needs, and those that this machine has."""

import re
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from unicodedata import category

import matplotlib
from fontTools.unicodedata import script_extension, script_name  # type: ignore[import-untyped]
from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

from planner.core.words import listing

BUNDLED = Path(matplotlib.get_data_path(), "fonts", "ttf")
"""This folder holds DejaVu Sans, which every installation therefore has."""

CJK_FONT = "Noto Sans CJK SC"
_CJK = {"Hani", "Hira", "Kana", "Hang", "Bopo"}
_EUROPEAN = {"Latn", "Grek", "Cyrl", "Zinh"}


@dataclass(frozen=True)
class Script:
    name: str
    font: str
    """This free font has the script."""


def script_of(character: str) -> Script:
    codes = script_extension(character)
    if codes & _EUROPEAN:
        return Script("Latin", "Noto Serif")
    if codes & _CJK or "\uff00" <= character <= "\uffef":
        return Script("CJK", CJK_FONT)
    if codes & {"Zyyy", "Zzzz"}:
        return Script("symbols", "Noto Emoji" if ord(character) >= 0x1F000 else "DejaVu Sans")
    name = script_name("Arab" if "Arab" in codes else min(codes))
    return Script(name, f"Noto Sans {name}")


def fallback_fonts(text: str, where: str) -> list[Path]:
    """Find installed fonts for what DejaVu Sans lacks, and warn of characters that none has."""
    visible = {c for c in text if not c.isascii() and category(c) not in ("Cf", "Zs")}
    lacking = {c for c in visible if not "\ufe00" <= c <= "\ufe0f"}  # Variation selectors.
    lacking -= _held(BUNDLED / "DejaVuSans.ttf", lacking)
    found = []
    for path in _likeliest_first(lacking) if lacking else ():
        if held := _held(path, lacking):
            found.append(path)
            lacking -= held
        if not lacking:
            break
    if lacking:
        fonts = listing(sorted({script_of(character).font for character in lacking}))
        warnings.warn(
            f"No installed font has {listing(sorted(lacking), 5)}, so {where} will show boxes "
            f"there. Install {fonts}, and export again.",
            UserWarning,
            stacklevel=2,
        )
    return found


def _likeliest_first(characters: Iterable[str]) -> list[Path]:
    hints = {script_of(c).font.removesuffix(" SC").replace(" ", "") for c in characters}

    def rank(path: Path) -> tuple[bool, bool, Path]:
        styled = re.search("bold|italic|light|thin|black|medium", path.stem, re.IGNORECASE)
        return styled is not None, path.stem.partition("-")[0] not in hints, path

    return sorted(installed_fonts(), key=rank)


@cache
def installed_fonts() -> list[Path]:
    """The system is asked afresh, since matplotlib's list misses a font installed later."""
    # macOS's LastResort claims every character, and draws a box for each.
    return [Path(name) for name in font_manager.findSystemFonts() if "LastResort" not in name]


def _held(path: Path, characters: set[str]) -> set[str]:
    try:
        font = FT2Font(str(path))
    except (OSError, RuntimeError):  # One unreadable font is no reason to stop.
        return set()
    return {c for c in characters if font.scalable and font.get_char_index(ord(c))}


@cache
def registered_family(path: Path) -> str:
    font_manager.fontManager.addfont(path)
    return FT2Font(str(path)).family_name
