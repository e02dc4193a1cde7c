"""How the metrics of texts read a reference and an output, and find their words."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

from planner.core.items import as_text
from planner.measures.items.counts import UnfitError, kind_of

_HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
_KANA = "\u3040-\u30ff\uff66-\uff9f"
_HANGUL = "\u1100-\u11ff\uac00-\ud7af"
_THAI_AND_NEIGHBOURS = "\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff"
"""These are Thai, Lao, Tibetan, Burmese and Khmer."""
_UNSPACED = _HAN + _KANA + _THAI_AND_NEIGHBOURS

_WORD = re.compile(rf"[{_UNSPACED}]|[^\s{_UNSPACED}]+")
_PLAIN_WORD = re.compile(r"[a-z0-9]+")
_LEAST_SHARE = 0.1
"""A script counts from this share of the letters, so that a quoted name decides nothing."""


def read_references(cell: Any) -> list[str]:
    """A list holds several references for one item."""
    several = cell if isinstance(cell, list) else [cell]
    if not several or any(each is None or isinstance(each, list | dict) for each in several):
        raise UnfitError(f"is {kind_of(cell)}, and no text or list of texts")
    return list(map(as_text, several))


def read_text(output: Any, reference: Any) -> str:
    if isinstance(output, list | dict):
        raise UnfitError(f"is {kind_of(output)}, and no text")
    return as_text(output)


def words_of(text: str) -> list[str]:
    """In a script that has no spaces between its words, each character counts as one."""
    return _WORD.findall(unicodedata.normalize("NFC", text))


def bare_words_of(text: str) -> list[str]:
    """These are in lower case, and have only the letters, marks and digits of any script."""
    text = text.lower()
    if text.isascii():
        return _PLAIN_WORD.findall(text)
    kept = (each if unicodedata.category(each)[0] in "LMN" else " " for each in text)
    return words_of("".join(kept))


def script_of(references: Sequence[Sequence[str]]) -> str:
    """This names a script whose words cannot be found by its spaces, or else is empty."""
    text = "".join(each for several in references for each in several if not each.isascii())
    letters = sum(len(each) for several in references for each in several)
    han, kana, hangul, other = (
        len(re.findall(f"[{script}]", text))
        for script in (_HAN, _KANA, _HANGUL, _THAI_AND_NEIGHBOURS)
    )
    least = max(_LEAST_SHARE * letters, 1)
    if other >= least:
        return "a script without spaces"
    if hangul >= least:
        return "Korean"
    if han + kana >= least:
        return "Japanese" if kana > _LEAST_SHARE * han else "Chinese"
    return ""
