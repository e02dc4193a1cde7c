"""This rule finds a multi-label target, whose sets of tags would count as unrelated classes."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from planner.core.findings import Finding, blocking

_SURE = r"[|;]"
_ALSO_PROSE = r"[,+/&]"


def of_tags(target: str, classes: Sequence[str]) -> Iterator[Finding]:
    if found := _combination(classes):
        label, tag = found
        message = (
            f'"{target}" looks like a multi-label target, as in "{label}", which evalplan does not '
            "evaluate. Each combination of tags would count as a class of its own, so a row with "
            "one tag right and one wrong would count as wholly wrong."
        )
        fix = (
            f'To ask about one tag, add a column that is yes where a row has "{tag}" and no '
            f'elsewhere. Make it data.target, with positive: yes, and keep "{target}" out of the '
            "features."
        )
        yield blocking("target.multi_label", "data.target", message, fix)


def _combination(classes: Sequence[str]) -> tuple[str, str] | None:
    """This finds a class that joins tags which other classes have too, and one of those tags."""
    for separator in (_SURE, _ALSO_PROSE, r"\s"):
        tags = {label: _tags(label, separator) for label in classes}
        uses = Counter(tag for each in tags.values() for tag in each)
        alone = {each[0] for each in tags.values() if len(each) == 1}
        for label, each in tags.items():
            shared = [tag for tag in each if uses[tag] > 1]
            if separator == _SURE:
                joins = bool(shared)
            elif separator == _ALSO_PROSE:  # Not "yes, often" beside "yes" and "no, never".
                joins = shared == each and bool(alone)
            else:
                joins = alone.issuperset(each)
            if joins and len(each) > 1:
                return label, shared[0]
    return None


def _tags(label: str, separator: str) -> list[str]:
    """The label may also be a list as Python or JSON writes it."""
    parts = (part.strip(" []{}()'\"") for part in re.split(separator, label))
    return list(dict.fromkeys(filter(None, parts)))
