"""A cell can hold several tags as a list, such as `["a", "b"]`, or joined, such as `a|b`."""

import ast
import json
import re
import warnings
from collections import Counter
from collections.abc import Sequence

_BRACKETS = ("[]", "()", "{}")
_QUOTED = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
# NumPy prints an array with spaces alone between its items.
_ITEM = re.compile(rf"""\s*(?:({_QUOTED})|(\d+)(?=[\d\s]*$)|([^,\[\]"'][^,\[\]]*))\s*,?""")

_SURE = "|;"
_ALSO_PROSE = ",+/&"


def is_list(cell: str) -> bool:
    return cell[:1] + cell[-1:] in _BRACKETS or cell == "set()"


def tags_in(cell: str, separator: str | None) -> list[str] | None:
    """This returns the tags of one cell, or None where they cannot be told apart."""
    if is_list(cell) and (separator is None or cell.startswith("[")):
        listed = _items("" if cell == "set()" else cell[1:-1].strip())
        # Tags may have brackets of their own, as "[bug]|[help]" has.
        if listed is not None or separator is None:
            return listed
    if separator is None:
        return None if cell else []
    return [tag.strip() for tag in cell.split(separator) if tag.strip()]


def _items(text: str) -> list[str] | None:
    items, place = [], 0
    while place < len(text):
        if not (found := _ITEM.match(text, place)):
            return None
        quoted, number, bare = found.groups()
        if bare and bare.lstrip()[:1] in ("'", '"'):
            return None
        items.append(_unquoted(quoted) if quoted else number or bare)
        place = found.end()
    return [item.strip() for item in items if item.strip()]


def _unquoted(quoted: str) -> str:
    """JSON and Python both escape the letters beyond ASCII, and each in its own way."""
    for decode in (json.loads, ast.literal_eval):
        try:
            with warnings.catch_warnings(action="ignore"):
                return str(decode(quoted))
        except (ValueError, SyntaxError):
            continue
    return quoted[1:-1]


def joined_tags(cells: Sequence[str]) -> tuple[str, str | None] | None:
    """This finds, among distinct cells, one that joins tags which other cells have too.

    It returns that cell and its separator, which is None for a list.
    """
    if all(map(is_list, cells)):
        for cell in cells:
            if len(tags_in(cell, None) or ()) > 1 and cell.startswith("["):
                return cell, None
    for separators in (_SURE, _ALSO_PROSE, " "):
        tags = {cell: _parts(cell, separators) for cell in cells}
        uses = Counter(tag for each in tags.values() for tag in each)
        alone = {each[0] for each in tags.values() if len(each) == 1}
        for cell, each in tags.items():
            shared = [tag for tag in each if uses[tag] > 1]
            if separators == _SURE:
                joins = bool(shared)
            elif separators == _ALSO_PROSE:  # Not "yes, often" beside "yes" and "no, never".
                joins = shared == each and bool(alone)
            else:
                joins = alone.issuperset(each)
            if joins and len(each) > 1:
                commonest = max(separators, key="".join(cells).count)
                return cell, None if all(map(is_list, cells)) else commonest
    return None


def _parts(cell: str, separators: str) -> list[str]:
    parts = (part.strip(" []{}()'\"") for part in re.split(f"[{re.escape(separators)}]", cell))
    return list(dict.fromkeys(filter(None, parts)))
