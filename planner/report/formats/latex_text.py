"""This module turns any text into LaTeX that prints it, and never runs it."""

import re
import unicodedata
import warnings
from itertools import groupby

from planner.core.words import listing
from planner.report.document import Mark, Text
from planner.report.text import clean, reads_right_to_left

_ESCAPES = {character: f"\\{character}" for character in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\textquotedbl{}",
    "`": r"\textasciigrave{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "−": r"\ensuremath{-}",
    "±": r"\ensuremath{\pm}",
    "×": r"\ensuremath{\times}",
    "≤": r"\ensuremath{\leq}",
    "≥": r"\ensuremath{\geq}",
    "≈": r"\ensuremath{\approx}",
    "→": r"\ensuremath{\rightarrow}",
    "·": r"\textperiodcentered{}",
    "…": r"\dots{}",
    "–": r"\textendash{}",
    "—": r"\textemdash{}",
}
_NOT_IN_T1 = "ĦħĸĿŀŉŦŧſ"
_TOKEN = re.compile("[A-Za-z\u00c0-\u024f\u0300-\u036f\u1e00-\u1eff]+|.")
_LONG = 20

FONT_SWITCH = r"""\providecommand{\evalplanscript}[4]{% font, script, R if from right to left, text
  \ifdefined\XeTeXversion
    \IfFontExistsTF{#1}{}{\PackageError{evalplan}{Install the font #1}{}}%
    \global\TeXXeTstate=1 \XeTeXlinebreaklocale "zh"\leavevmode
    {\fontspec{#1}[Script=#2]\if R#3\beginR#4\endR\else#4\fi}%
  \else\PackageError{evalplan}{Compile with xelatex: some text needs the font #1}{}\fi}
"""
_SWITCHED = re.compile(r"\\evalplanscript\{([\w ]+)\}")


def latex(text: Text) -> str:
    line = unicodedata.normalize("NFC", clean(text))
    source = _plain(line) if all(map(_is_plain, line)) else _mixed(line)
    if not isinstance(text, Mark) or text.style == "muted":
        return source
    return rf"{{\small\ttfamily {source}}}" if text.style == "code" else rf"\textbf{{{source}}}"


def fonts_needed(source: str) -> list[str]:
    return sorted(set(_SWITCHED.findall(source)))


def warn_of_fonts(source: str) -> None:
    if fonts := fonts_needed(source):
        warnings.warn(
            "The LaTeX holds characters that pdflatex cannot set. Compile it with xelatex, "
            f"with these fonts installed: {listing(fonts)}.",
            UserWarning,
            stacklevel=2,
        )


def _is_plain(character: str) -> bool:
    """A character is plain if pdflatex can set it."""
    known = character in _ESCAPES or character in "‘’“”€"
    return known or (character < "\u0180" and character not in _NOT_IN_T1)


def _plain(line: str) -> str:
    return " ".join(map(_word, line.split(" ")))


def _word(word: str) -> str:
    """A path or a digest may break anywhere, though best after punctuation."""
    pieces = []
    for character, following in zip(word, [*word[1:], ""], strict=False):
        pieces.append(_ESCAPES.get(character, character))
        if len(word) > _LONG and following and word.isascii():
            pieces.append(r"\allowbreak{}" if character in "./_-,:" else r"\penalty900{}")
        elif character == "_" and following:
            pieces.append(r"\allowbreak{}")
        elif character == following and character in "-,'":  # Or the two would become one sign.
            pieces.append(r"\kern0pt{}")
    return "".join(pieces)


def _mixed(line: str) -> str:
    from planner.report.fonts import Script, script_of

    tokens = _TOKEN.findall(line)
    scripts: list[Script | None] = []
    for token in tokens:
        foreign = [character for character in token if not _is_plain(character)]
        if foreign and unicodedata.category(foreign[0]) in ("Cf", "Mn") and any(scripts[-1:]):
            scripts.append(scripts[-1])
        else:
            scripts.append(script_of(foreign[0]) if foreign else None)
    # Spaces and numbers between words of one script belong to its run, and so keep their order.
    last = None
    for place, script in enumerate(scripts):
        if script and last is not None and scripts[last] == script:
            scripts[last:place] = [script] * (place - last)
        if script or tokens[place] not in " 0123456789":
            last = place
    pieces = []
    for script, run in groupby(zip(scripts, tokens, strict=True), lambda pair: pair[0]):
        words = "".join(token for _, token in run)
        if script is None:
            pieces.append(_plain(words))
        else:
            name = "Default" if script.name in ("symbols", "Latin") else script.name
            direction = "R" if reads_right_to_left(words) else "L"
            pieces.append(rf"\evalplanscript{{{script.font}}}{{{name}}}{{{direction}}}{{{words}}}")
    return "".join(pieces)
