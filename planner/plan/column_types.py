"""`data.types` gives columns their pandas types, which a file of text cannot hold."""

import re
from collections.abc import Iterable, Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator

EVERY_OTHER = "*"
"""This key gives its type to each feature that is not listed."""
STRINGS = ("str", "string", "object", "text")
"""In `text`, an empty cell is the empty string. In the others it is missing."""
NUMBERS = re.compile(r"(u?int|U?Int)(8|16|32|64)|[fF]loat(32|64)")
DATES = re.compile(r"datetime64\[(s|ms|us|ns)(, [\w/+:-]+)?\]")
TRUTH_VALUES = ("bool", "boolean")


def is_type_name(name: str) -> bool:
    named = name in (*STRINGS, *TRUTH_VALUES, "category")
    return named or bool(NUMBERS.fullmatch(name) or DATES.fullmatch(name))


def levels_of(stated: Any) -> list[Any] | None:
    """These are the categories that a type lists, in their order."""
    listed = stated.get("ordered") if isinstance(stated, dict) else stated
    return listed if isinstance(listed, list) else None


def _checked(given: Any) -> Any:
    if isinstance(given, str) and is_type_name(given):
        return given
    levels = levels_of(given)
    if levels and (isinstance(given, list) or len(given) == 1):
        plain = all(isinstance(level, str | int | float) for level in levels)
        if plain and len(set(levels)) == len(levels):
            return given
    raise ValueError(
        "it must be a pandas type such as category, str, bool, int64, float32 or datetime64[ns], "
        "a list of distinct categories, or {ordered: [low, high]}"
    )


StatedType = Annotated[Any, BeforeValidator(_checked, str | list[Any] | dict[str, list[Any]])]


def types_by_column(types: Mapping[str, Any] | None, features: Iterable[str]) -> dict[str, Any]:
    listed = dict(types or {})
    usual = listed.pop(EVERY_OTHER, None)
    return listed if usual is None else dict.fromkeys(features, usual) | listed


def is_read_as_written(stated: Any) -> bool:
    """Such cells are strings, even where they look like numbers, dates or truth values."""
    if (levels := levels_of(stated)) is not None:
        return any(isinstance(level, str) for level in levels)
    return stated in (*STRINGS, "category")


def type_in_words(stated: Any) -> str:
    if (levels := levels_of(stated)) is None:
        return str(stated)
    return (" < " if isinstance(stated, dict) else ", ").join(map(str, levels))


def is_category(stated: Any) -> bool:
    return stated == "category" or levels_of(stated) is not None
