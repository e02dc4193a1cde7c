"""This table shows what changed, for amendments, deviations and present differences."""

from collections.abc import Iterable
from typing import Any

from planner.core.deviations import Deviation, spell
from planner.core.words import counted
from planner.report.document import Mark, Table, text_columns

_LONG_LIST = 12


def changes_table(key: str, changes: Iterable[Deviation], before: str, after: str) -> Table:
    rows = tuple(
        (Mark(change.field, "code"), *_values(change.planned, change.actual), change.weight)
        for change in changes
    )
    return Table(key, "", text_columns("Field", before, after, "Severity"), rows)


def values_table(key: str, changes: Iterable[tuple[str, Any, Any]]) -> Table:
    """Each change is a field, with its value before and after."""
    rows = tuple((Mark(field, "code"), *_values(was, now)) for field, was, now in changes)
    return Table(key, "", text_columns("Field", "Before", "After"), rows)


def _values(before: Any, after: Any) -> tuple[str, str]:
    """Two long lists are cut to the stretch in which they differ, so that it is not missed."""
    if not all(isinstance(v, list | tuple) and len(v) > _LONG_LIST for v in (before, after)):
        return spell(before), spell(after)
    sides = [[spell([entry])[1:-1] for entry in side] for side in (before, after)]
    start = _shared(*sides)
    end = _shared(*(side[start:][::-1] for side in sides))

    def stretch(side: list[str]) -> str:
        first, last = max(start - 1, 0), len(side) - max(end - 1, 0)
        shown = side[first:last]
        if first > 0:
            shown.insert(0, "…")
        if last < len(side):
            shown.append("…")
        return f"[{', '.join(shown)}] ({counted(len(side), 'entry', 'entries')})"

    return stretch(sides[0]), stretch(sides[1])


def _shared(first: list[str], second: list[str]) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((place for place, (a, b) in pairs if a != b), min(len(first), len(second)))
