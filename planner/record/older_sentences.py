"""Formats 1 and 2 stored their notes as bare text, and this module alone reads such text.

The phrases here are those of releases that can no longer change. They do not follow today's words.
"""

import re

from planner.core.failures import failure
from planner.core.message import OlderText, say, together

_ON_RANKS = "On ranks taken within each fold"
_CODES = {
    _ON_RANKS: "note.gain_on_ranks",
    "is approximate. With unstable learners": "caveat.approximate",
    "A slice's interval covers the choice of its rows only": "caveat.slices",
    "The p-value tests for no difference at all": "caveat.by_the_interval",
    "treats folds as independent": "caveat.independent_folds",
    "were supplied in the column": "caveat.supplied",
    "A holdout compares these fitted models": "caveat.holdout",
    "A given split compares these fitted models": "caveat.given",
    "Successive time periods are not independent": "caveat.time",
}
_POOLING = "Pooling mixes fits whose scores can differ in scale, as under different settings."
_FAILURE_OPENING = re.compile(r".*?fold \d+(.*\n|[:.] )")
_THESIS_WORDS = {
    "test part": "test set",
    "training part": "training set",
    " rows": " observations",
    " row ": " observation ",
    " slice": " subgroup",
    "nothing here shows": "the study's record cannot show",
}


def recognised(text: str) -> str:
    """Give a stored note the code that it would have today, where an output asks for that."""
    if not text:
        return text
    before, pooling, after = text.partition(_POOLING)
    if pooling:
        own, on_ranks, gain = before.partition(_ON_RANKS)
        ranks = recognised(f"{on_ranks}{gain}".strip())
        pooled = say("note.pooling")
        return together(recognised(own.strip()), ranks, pooled, recognised(after.strip()))
    code = next((code for phrase, code in _CODES.items() if phrase in text), "")
    return OlderText(text, code, {"thesis": _for_a_thesis(text)})


def recognised_failure(text: str) -> str:
    """Tell the opening of a stored failure, which names its fold, from the foreign part."""
    opening = _FAILURE_OPENING.match(text)
    return failure(opening[0], text[opening.end() :]) if opening else text


def _for_a_thesis(text: str) -> str:
    """Names stand in quotation marks, and are not reworded."""
    parts = re.split(r'(?<!\w)"([^"]*)"(?!\w)', text)
    for ours, theirs in _THESIS_WORDS.items():
        parts[::2] = [part.replace(ours, theirs) for part in parts[::2]]
    parts[1::2] = [f"“{name}”" for name in parts[1::2]]
    return "".join(parts)
