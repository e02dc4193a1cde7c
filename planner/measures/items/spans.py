"""The F1 of tagged spans, as the CoNLL script counts them."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from planner.core.folds import Floats
from planner.measures.items.counts import Counter, Counting, UnfitError, kind_of, unpacked
from planner.plan.schema import Metric

_TAG = re.compile(r"O|[BIESLU](-.+)?")
_SAME_AS = {"L": "E", "U": "S"}
"""BILOU has these letters for those of BIOES."""


def _read_tags(cell: Any) -> list[str]:
    tags = unpacked(cell)
    if isinstance(tags, str):
        tags = tags.split()
    if not isinstance(tags, list):
        raise UnfitError(f"is {kind_of(cell)}, and no list of tags")
    for place, tag in enumerate(tags, 1):
        if not (isinstance(tag, str) and _TAG.fullmatch(tag)):
            raise UnfitError(f"has no tag such as O, B-PER or I-PER in place {place}")
    return tags


def _read_output(output: Any, reference: list[str]) -> list[str]:
    if output is None:
        return []
    tags = _read_tags(output)
    if tags and len(tags) != len(reference):
        raise UnfitError(f"has {len(tags)} tags, where the reference has {len(reference)}")
    return tags


def spans_of(tags: Sequence[str]) -> set[tuple[str, int, int]]:
    """Each span is its type, its start and its end. An I- that continues nothing starts one."""
    spans = set()
    start, open_type = 0, None
    for place, tag in enumerate([*tags, "O"]):
        letter, span_type = _SAME_AS.get(tag[0], tag[0]), tag[2:]
        if open_type is not None and (letter in "OBS" or span_type != open_type):
            spans.add((open_type, start, place))
            open_type = None
        if letter != "O" and open_type is None:
            start, open_type = place, span_type
        if letter in "ES":
            spans.add((span_type, start, place + 1))
            open_type = None
    return spans


def _count(reference: list[str], output: list[str]) -> list[float]:
    wanted, given = spans_of(reference), spans_of(output)
    return [len(wanted & given), len(given), len(wanted)]


def _counter(references: Sequence[list[str]], metric: Metric) -> Counter:
    return Counter(_count)


def span_f1(sums: Floats) -> Floats:
    """It is undefined where neither the outputs nor the references hold a span."""
    return np.asarray(2 * sums[..., 0] / (sums[..., 1] + sums[..., 2]))


SPAN_F1 = Counting(_read_tags, _read_output, _counter, span_f1, can_be_right=True)
