"""A made-up id shows a supervisor what a pattern takes for a group. No real id gets into a lock."""

import re
from collections.abc import Sequence
from itertools import cycle, islice

_RUN = re.compile(r"\d+|[^\W\d_]+")
_MOST_LETTERS = 60


def group_example(cells: Sequence[str], pattern: str) -> tuple[str, ...]:
    """Give a value that is shaped like these cells, and the part of it that names its group.

    Only the words that all cells share are kept. The result is empty where it would be too long.
    """
    first = cells[0].strip()
    found = re.search(pattern, first)
    if found is None or len(first) > _MOST_LETTERS:
        return ()

    def made_up(run: re.Match[str]) -> str:
        if run[0].isdigit():
            return "".join(islice(cycle("1234567890"), len(run[0])))
        if all(run[0] in cell for cell in cells):
            return run[0]
        return "".join("X" if letter.isupper() else "x" for letter in run[0])

    shown = _RUN.sub(made_up, first)
    start, end = found.span(min(found.re.groups, 1))
    return shown, shown[start:end]
