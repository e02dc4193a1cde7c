"""Keys for a service live in the environment, and are kept out of all that is stored or shown."""

import os
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

_SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASS(WORD|WD)?|CREDENTIAL|AUTH)S?(?![A-Z])")
_PASSWORD_IN_ADDRESS = re.compile(r"://[^/:@\s]*:([^/@\s]+)@")
_WELL_KNOWN_KEY = re.compile(r"\b(sk-|hf_|gsk_|xai-|AIza)(?=[\w-]*[A-Z])[\w-]{30,}")
_LONG, _SHORTEST = 16, 8


def keys_in(environment: Mapping[str, str]) -> dict[str, str]:
    """Give the name of each variable that seems to hold a key, by the key's spellings."""
    keys = {}
    for name, value in environment.items():
        found = _PASSWORD_IN_ADDRESS.findall(value)
        if _SECRET_NAME.search(name.upper()) and not os.path.exists(value):  # noqa: PTH110
            found.append(value.strip())
        for key in filter(_could_be_key, found):
            keys[key] = keys[quote(key, safe="")] = name
    return keys


def _could_be_key(value: str) -> bool:
    """A local server takes any word for a key, and an answer may hold that word too."""
    mixed = re.search(r"\d", value) and re.search(r"[A-Za-z]", value)
    return len(value) >= (_SHORTEST if mixed else _LONG)


def without_keys(value: Any, keys: Mapping[str, str]) -> Any:
    """Put the variable's name in the place of each key, anywhere in a JSON value."""
    if isinstance(value, list):
        return [without_keys(each, keys) for each in value]
    if isinstance(value, dict):
        return {without_keys(k, keys): without_keys(v, keys) for k, v in value.items()}
    if isinstance(value, str):
        for key in sorted(keys, key=len, reverse=True):
            value = value.replace(key, f"<{keys[key]}>")
    return value


def line_with_key(text: str, keys: Mapping[str, str]) -> int | None:
    """Give the number of the first line that holds one of these keys, or a provider's."""
    for number, line in enumerate(text.split("\n"), 1):
        if _WELL_KNOWN_KEY.search(line) or any(key in line for key in keys):
            return number
    return None
