"""These helpers put lists, counts and names into a sentence."""

import json
import re
import unicodedata
from collections.abc import Iterable, Sequence


def listed(items: Sequence[str], most: int = 5) -> str:
    if len(items) > most:
        return f"{', '.join(items[:most])} and {len(items) - most} more"
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def inflected(count: int, noun: str, plural: str = "") -> str:
    """The noun is put in the singular or the plural, as the count asks."""
    if count == 1:
        return noun
    return plural or f"{noun}s"


def noun_forms(written: str) -> tuple[str, str]:
    """Give the singular and the plural of an author's noun, such as `visit` or `child/children`."""
    singular, _, plural = (part.strip() for part in written.partition("/"))
    if plural:
        return singular, plural
    if singular.endswith(("s", "x", "z", "ch", "sh")):
        return singular, f"{singular}es"
    if singular.endswith("y") and not singular.endswith(("ay", "ey", "oy", "uy")):
        return singular, f"{singular[:-1]}ies"
    return singular, f"{singular}s"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {inflected(count, noun, plural)}"


def listing(items: Iterable[str], most: int = 200) -> str:
    return listed(list(items), most)


def named(text: object) -> str:
    """A thesis quotes a column or a class under the data's own name."""
    return f"“{text}”"


def in_words(count: int) -> str:
    """Small counts are words in prose."""
    small = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
    return small[count] if count < len(small) else f"{count:,}"


def number(count: int, noun: str, plural: str = "") -> str:
    return f"{in_words(count)} {noun if count == 1 else plural or noun + 's'}"


def quoted_list(names: Iterable[str], most: int = 5) -> str:
    return listed([f'"{name}"' for name in names], most)


def words(identifier: str) -> str:
    return identifier.replace("_", " ")


def inline(text: str) -> str:
    """A user's text stays within our line.

    It can neither start another nor pad itself out to one.
    """
    text = text.strip()
    if len(text.splitlines()) < 2 and "\t" not in text and "   " not in text:
        return text
    lines = (" ".join(line.split()) for line in text.splitlines())
    return json.dumps("\n".join(lines), ensure_ascii=False)


def plain_label(cell: str) -> str:
    """The result leaves out letter case, letter width, spacing and a final full stop."""
    return " ".join(unicodedata.normalize("NFKC", cell).casefold().split()).rstrip(".")


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def capital_name(name: str) -> str:
    """A name with a spelling of its own, such as chrF or x0, keeps it at the start of a line."""
    first = name.partition(" ")[0]
    is_symbol = first != first.lower() or re.match(r"[a-z]+\d", first)
    return name if is_symbol else capital(name)


def with_article(name: str) -> str:
    """A name that opens with a possessive, such as Cohen's kappa, takes no article."""
    return name if name.partition(" ")[0].endswith("'s") else f"the {name}"


def stop(text: str) -> str:
    """The text gets a full stop, unless it has an ending of its own."""
    return text if not text or text[-1] in ".?!。？！۔؟" else f"{text}."


def sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))
