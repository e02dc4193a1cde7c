"""ROUGE-L and the word error rate, for which RapidFuzz aligns two lists of words."""

from collections.abc import Sequence
from typing import Any

from planner.core.folds import Floats
from planner.core.items import as_text
from planner.measures.items.counts import Counter, Counting, UnfitError, kind_of, library
from planner.measures.items.texts import bare_words_of, read_references, read_text, words_of
from planner.plan.schema import Metric


def _numbered(first: list[str], second: list[str]) -> tuple[list[int], list[int]]:
    """RapidFuzz compares hashes, so two words could pass for one unless they are numbered."""
    numbers = {word: number for number, word in enumerate({*first, *second})}
    return [numbers[word] for word in first], [numbers[word] for word in second]


def _rouge_counter(references: Sequence[list[str]], metric: Metric) -> Counter:
    longest_common = library("rapidfuzz.distance", "rouge_l").LCSseq.similarity

    def count(several: list[str], output: str) -> list[float]:
        given, best = bare_words_of(output), 0.0
        for wanted in map(bare_words_of, several):
            if given and wanted:
                common = longest_common(*_numbered(wanted, given))
                best = max(best, 2 * common / (len(wanted) + len(given)))
        return [best]

    return Counter(count, "F-measure, lower case, no punctuation, no stemming, best reference")


def _read_transcript(cell: Any) -> list[str]:
    if isinstance(cell, list | dict):
        raise UnfitError(f"is {kind_of(cell)}, and not one text")
    return words_of(as_text(cell))


def _wer_counter(references: Sequence[list[str]], metric: Metric) -> Counter:
    distance = library("rapidfuzz.distance", "wer").Levenshtein.distance

    def count(wanted: list[str], output: str) -> list[float]:
        return [distance(*_numbered(wanted, words_of(output))), len(wanted)]

    return Counter(count, "all edits over all words of the references, case and punctuation kept")


def word_error_rate(sums: Floats) -> Floats:
    return sums[..., 0] / sums[..., 1]


ROUGE_L = Counting(read_references, read_text, _rouge_counter, library="rapidfuzz")
WER = Counting(
    _read_transcript, read_text, _wer_counter, word_error_rate, "rapidfuzz", can_be_right=True
)
