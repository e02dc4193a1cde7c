"""This rule finds a multi-label target, whose sets of tags would count as unrelated classes."""

from collections.abc import Iterator, Sequence

from planner.core.findings import Finding, blocking
from planner.data.reading.target import advice_for_tags


def of_tags(target: str, classes: Sequence[str]) -> Iterator[Finding]:
    if fix := advice_for_tags(classes):
        example = max(classes, key=len)
        message = (
            f'"{target}" looks like a multi-label target, as in "{example}". Each combination of '
            "tags would count as a class of its own, so a row with one tag right and one wrong "
            "would count as wholly wrong."
        )
        yield blocking("target.multi_label", "data.target", message, fix)
