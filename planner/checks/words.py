"""This module finds where a text step gets its words wrong, and the parameters that mend it.

scikit-learn's default pattern takes runs of two or more letters or digits. A vowel sign, as Hindi
or Tamil has in nearly every word, is neither, and Chinese or Thai has no spaces at which a run
would end. scikit-learn also cuts a vocabulary by an unstable sort, so the processor decides among
equally frequent terms.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

import numpy as np

from planner.catalogue.adapters import Documents
from planner.catalogue.layout import lay_out
from planner.catalogue.recipe import operations
from planner.catalogue.steps import make_estimator
from planner.catalogue.table import STEPS
from planner.checks.context import DataContext
from planner.core.findings import Finding, warning
from planner.core.folds import TRAIN
from planner.learners.learner import Learner

CHARACTER_PAIRS = {"analyzer": "char", "ngram_range": [1, 2]}
"""These are the usual stand-in for words in a script without spaces."""

# Thai, Lao, Myanmar, Khmer, kana and Han are written with no spaces between words.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
_WHOLE_SYLLABLE = re.compile("[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3]")
_JOINERS = "\u200c\u200d"
_LONGEST_USUAL_WORD = 4
_LONGEST_TEXT = 2_000
_MOST_LOST = 0.05
_BLOCK = 128

_MOST_SETTINGS = 100_000
_MOST_TOKENISERS = 4
_AFTER_TOKENISING = ("min_df", "max_df", "max_features")
_WEIGHTING = ("norm", "use_idf", "smooth_idf", "sublinear_tf")


def sample_text(cells: Iterable[object]) -> str:
    """The sample joins the start of each text, in lower case as the text steps read it."""
    return " ".join(cell[:_LONGEST_TEXT] for cell in cells if isinstance(cell, str)).lower()


def is_unspaced(text: str) -> bool:
    words = re.findall(_word_pattern(text), text)
    joined = []
    for word in words:
        letters = [letter for letter in _UNSPACED.findall(word) if letter.isalpha()]
        if len(letters) > _LONGEST_USUAL_WORD:
            joined.append(word)
    return 2 * sum(map(len, joined)) > sum(map(len, words))


def whole_word_pattern(text: str) -> str | None:
    """This `token_pattern` keeps the text's words whole. It is None where the default does so."""
    pattern = _word_pattern(text)
    words = re.findall(pattern, text)
    cut = sum(1 for word in words if re.search(r"\W", word))
    dropped = sum(1 for word in words if _WHOLE_SYLLABLE.fullmatch(word))
    return pattern if cut + dropped > _MOST_LOST * len(words) else None


def _word_pattern(text: str) -> str:
    """The pattern allows every mark of the text's scripts, as other rows may hold rarer ones."""
    after_letters = set(re.findall(r"(?<=\w)[^\w\s]", text))
    blocks = {ord(each) // _BLOCK for each in after_letters if _is_mark(each)}
    ranges = []
    for block in sorted(blocks):
        characters = map(chr, range(block * _BLOCK, (block + 1) * _BLOCK))
        for inside_words, run in groupby(characters, _may_be_in_word):
            marks = [each for each in run if _is_mark(each)]
            if inside_words and marks:
                ranges.append("-".join(dict.fromkeys(map(_escaped, (marks[0], marks[-1])))))
    if ranges or after_letters & set(_JOINERS):
        return rf"\w[\w{''.join(ranges)}{''.join(map(_escaped, _JOINERS))}]*"
    return r"\w+"


def _is_mark(character: str) -> bool:
    return unicodedata.category(character).startswith("M")


def _may_be_in_word(character: str) -> bool:
    """Unassigned code points are let in, which keeps the ranges few."""
    return character.isalnum() or _is_mark(character) or unicodedata.category(character) == "Cn"


def _escaped(character: str) -> str:
    code = ord(character)
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"


def ties_at_the_cut(context: DataContext) -> Iterator[Finding]:
    counted: dict[str, Any] = {}
    for learner in context.hypothesis.stated:
        for index, step in enumerate(learner.steps):
            named = "max_features" in step.parameters
            named |= f"{step.label}.max_features" in learner.model.tune
            if STEPS[step.name].kind != "text" or not named or learner.budget > _MOST_SETTINGS:
                continue
            for limit, tied, taken, min_df in _ties(context, learner, index, counted):
                message = (
                    f"In {learner.name}, {step.label}.max_features of {limit:,} keeps {taken:,} of "
                    f"{tied:,} terms that are equally frequent. Which ones depends on the "
                    "processor, so another machine may get other scores."
                )
                fix = f"Use min_df in its place. With min_df: {min_df}, about as many terms stay."
                yield warning("model.tied_terms", f"{learner.field}.steps.{index}", message, fix)
                break


def _ties(
    context: DataContext, learner: Learner, index: int, counted: dict[str, Any]
) -> Iterator[tuple[int, int, int, int]]:
    """This yields the limit, the terms that tie at it, how many stay, and a `min_df` to match."""
    hypothesis, dataset, step = context.hypothesis, context.dataset, learner.steps[index]
    problem = hypothesis.problem(dataset.classes)
    lanes = lay_out(learner.steps, dataset.kinds, learner.features(dataset.features)).lanes
    columns = next((list(lane.columns) for lane in lanes if index in lane.positions), None)
    tried = (operations([step], each, problem)[0] for each in learner.settings(hypothesis.seed))
    for given in {repr(each): each.parameters for each in tried}.values() if columns else ():
        if not given.get("max_features") or "vocabulary" in given:
            continue
        tokenising = {k: v for k, v in given.items() if k not in _AFTER_TOKENISING + _WEIGHTING}
        if (key := repr((columns, tokenising))) not in counted:
            if len(counted) == _MOST_TOKENISERS:
                continue
            texts = Documents().transform(dataset.table[columns].iloc[context.rows])
            try:
                counted[key] = make_estimator("counts", tokenising, problem).fit_transform(texts)
            except ValueError:
                continue  # no term at all, which the run reports
        for fold in context.folds.outer:
            for split in (fold.split, *(fold.inner if learner.budget > 1 else ())):
                if tie := _tie(counted[key][split.roles[context.rows] == TRAIN], given):
                    yield tie


def _tie(train: Any, given: dict[str, Any]) -> tuple[int, int, int, int] | None:
    limit, (rows, width) = given["max_features"], train.shape
    low, high = (
        bound if isinstance(bound, int) else bound * rows
        for bound in (given.get("min_df", 1), given.get("max_df", 1.0))
    )
    texts = np.bincount(train.indices, minlength=width)
    eligible = (texts > 0) & (texts >= low) & (texts <= high)
    totals = np.sort(np.bincount(train.indices, train.data, minlength=width)[eligible])[::-1]
    if len(totals) <= limit or (cut := totals[limit - 1]) != totals[limit]:
        return None
    staying = np.cumsum(np.bincount(texts[eligible])[::-1])[::-1]
    min_df = 1 + int(np.abs(staying[1:] - limit).argmin())
    return limit, int((totals == cut).sum()), limit - int((totals > cut).sum()), min_df
