"""BLEU and chrF. sacreBLEU counts each item's n-grams, and the formulas here score any sums."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from planner.core.errors import PlanError
from planner.core.findings import error
from planner.core.folds import Floats
from planner.measures.items.counts import Counter, Counting, library
from planner.measures.items.texts import read_references, read_text, script_of
from planner.plan.schema import Metric

_ORDERS = 4
_BY_DICTIONARY = {"Japanese": "ja-mecab", "Korean": "ko-mecab"}


def _bleu_counter(references: Sequence[list[str]], metric: Metric) -> Counter:
    tokenize = metric.tokenize or _usual_tokenizer(references)
    try:
        # `force` only silences its remark on texts that look tokenised.
        bleu = library("sacrebleu", "bleu").BLEU(tokenize=tokenize, force=True)
    except RuntimeError:
        message = f"The tokeniser {tokenize} needs a dictionary that is not installed."
        fix = f'Install it with: pip install "sacrebleu[{tokenize[:2]}]". Or use char.'
        raise PlanError([error("metric.tokenizer", "metric.tokenize", message, fix)]) from None
    return _counter(bleu, references)


def _usual_tokenizer(references: Sequence[list[str]]) -> str:
    """This is sacreBLEU's choice for the language, where that needs no dictionary."""
    script = script_of(references)
    if script in ("", "Chinese"):
        return "zh" if script else "13a"
    message = f"The references are in {script}, whose words BLEU cannot find by itself."
    fix = "Set metric.tokenize to char, which counts characters."
    if usual := _BY_DICTIONARY.get(script):
        fix = f"Set metric.tokenize to {usual}, as sacreBLEU does for {script}, or to char."
    raise PlanError([error("metric.tokenizer", "metric.tokenize", message, fix)])


def _chrf_counter(references: Sequence[list[str]], metric: Metric) -> Counter:
    return _counter(library("sacrebleu", "chrf").CHRF(), references)


def _counter(scorer: Any, references: Sequence[list[str]]) -> Counter:
    """sacreBLEU has no public name for an item's counts. Its own bootstrap takes these steps."""
    latest: dict[tuple[str, ...], Any] = {}

    def count(several: list[str], output: str) -> Sequence[float]:
        # All outputs for one item come in a row, so its n-grams are found once and then dropped.
        if (key := tuple(several)) not in latest:
            latest.clear()
            latest[key] = scorer._extract_reference_info(list(map(scorer._preprocess_segment, key)))
        counts: list[float] = scorer._compute_segment_statistics(
            scorer._preprocess_segment(output), latest[key]
        )
        return counts

    sizes = set(map(len, references))
    scorer.num_refs = sizes.pop() if len(sizes) == 1 else -1
    return Counter(count, f"sacreBLEU {scorer.get_signature()}")


def bleu(sums: Floats) -> Floats:
    """The sums are the two lengths, then the matches and the n-grams of each order."""
    length, reference_length = sums[..., 0], sums[..., 1]
    matches, ngrams = sums[..., 2 : 2 + _ORDERS], sums[..., 2 + _ORDERS :]
    # Each order without a match gets half as much as the one before, as in mteval.
    smoothed = np.where(matches > 0, matches, 0.5 ** np.cumsum(matches <= 0, axis=-1))
    brevity = np.minimum(0.0, 1 - reference_length / length)
    score = 100 * np.exp(brevity + np.log(smoothed / ngrams).mean(axis=-1))
    return np.where((matches > 0).any(axis=-1) & (ngrams > 0).all(axis=-1), score, 0.0)


def chrf(sums: Floats) -> Floats:
    """Each order has three sums: the output's n-grams, the reference's, and the matches."""
    given, wanted, matches = sums[..., 0::3], sums[..., 1::3], sums[..., 2::3]
    usable = (given > 0) & (wanted > 0)
    orders = np.maximum(usable.sum(axis=-1), 1)
    precision = np.where(usable, matches / given, 0.0).sum(axis=-1) / orders
    recall = np.where(usable, matches / wanted, 0.0).sum(axis=-1) / orders
    return np.where(precision > 0, 500 * precision * recall / (4 * precision + recall), 0.0)


BLEU = Counting(read_references, read_text, _bleu_counter, bleu, "sacrebleu")
CHRF = Counting(read_references, read_text, _chrf_counter, chrf, "sacrebleu")
