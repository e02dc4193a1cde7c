"""A sentence can hold citations and cross-references, which each format sets in its own way."""

import re
import secrets
from collections.abc import Iterator
from dataclasses import dataclass

# Random, so that no text of a user's can pass for a link. It never reaches a file.
_FENCE = f"0{secrets.token_hex(8)}"
_LINK = re.compile(rf"{_FENCE}(cite|see):([\w,-]+?):{_FENCE}")


@dataclass(frozen=True)
class Link:
    kind: str
    keys: tuple[str, ...]


def cite(*keys: str) -> str:
    """A citation follows its word directly. With no key it is empty."""
    return f" {_FENCE}cite:{','.join(keys)}:{_FENCE}" if keys else ""


def see(key: str) -> str:
    """This link stands for "Table 2" or "Figure 1"."""
    return f"{_FENCE}see:{key}:{_FENCE}"


def citing_once(text: str, seen: set[str]) -> str:
    """Drop the citations that are in `seen`, and add the others to it."""

    def first(found: re.Match[str]) -> str:
        known = found[1] == "cite" and found[2] in seen
        seen.add(found[2])
        return "" if known else found[0]

    return re.sub(f" {_LINK.pattern}", first, text)


def pieces(text: str) -> Iterator[str | Link]:
    start = 0
    for found in _LINK.finditer(text):
        yield text[start : found.start()]
        yield Link(found[1], tuple(found[2].split(",")))
        start = found.end()
    yield text[start:]
