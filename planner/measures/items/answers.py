"""Exact match, and outputs that are scores already."""

import math
import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from planner.core.items import as_text
from planner.measures.items.counts import Counter, Counting, UnfitError, kind_of, unpacked
from planner.plan.schema import Metric

_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,4})?")


def accepted_answers(reference: Any, output: Any) -> list[Any]:
    """A list of texts holds the answers that are right, unless the output is a list too."""
    has_texts = isinstance(reference, list) and any(isinstance(each, str) for each in reference)
    if has_texts and not isinstance(unpacked(output), list):
        return list(reference)
    return [reference]


def matches(reference: Any, output: Any) -> bool:
    if output is None:
        return False
    reference = unpacked(reference)
    return any(_same(answer, output) for answer in accepted_answers(reference, output))


def _same(answer: Any, output: Any) -> bool:
    """Texts are compared without the space around them, and a number equals its spelling."""
    if isinstance(answer, list | dict):
        output = unpacked(output)
    if isinstance(answer, list) and isinstance(output, list):
        return len(answer) == len(output) and all(map(_same, answer, output))
    if isinstance(answer, dict) and isinstance(output, dict):
        return answer.keys() == output.keys() and all(_same(answer[k], output[k]) for k in answer)
    if isinstance(answer, list | dict) or isinstance(output, list | dict):
        return False
    right, given = (unicodedata.normalize("NFC", as_text(v).strip()) for v in (answer, output))
    if isinstance(answer, bool) or isinstance(output, bool):
        return right.lower() == given.lower()
    one_is_number = not (isinstance(answer, str) and isinstance(output, str))
    if one_is_number and _NUMBER.fullmatch(right) and _NUMBER.fullmatch(given):
        return Decimal(right) == Decimal(given)
    return right == given


def _exact_match(references: Sequence[Any], metric: Metric) -> Counter:
    return Counter(lambda reference, output: [float(matches(reference, output))])


def _read_score(output: Any, reference: Any) -> float:
    if output is None:
        raise UnfitError("is empty, and mean_score has no score for no answer")
    if isinstance(output, str) and not _NUMBER.fullmatch(output.strip()):
        raise UnfitError("is a text, and no number with a decimal point")
    if isinstance(output, list | dict):
        raise UnfitError(f"is {kind_of(output)}, and no number")
    if not math.isfinite(score := float(Decimal(output))):
        raise UnfitError("is no finite number")
    return score


def _mean_score(references: Sequence[Any], metric: Metric) -> Counter:
    return Counter(lambda reference, score: [score])


EXACT_MATCH = Counting(
    lambda cell: cell, lambda output, reference: output, _exact_match, can_be_right=True
)
MEAN_SCORE = Counting(None, _read_score, _mean_score)
