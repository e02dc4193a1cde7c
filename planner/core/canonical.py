"""YAML can spell one value in several ways, and these functions settle on one of them."""

from typing import Any


def as_label(value: Any) -> Any:
    """YAML may take a class, column or marker for a number or a truth value. This makes it text."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value) if isinstance(value, int | float) else value


def sorted_keys(value: Any) -> Any:
    """Key order carries no meaning, so it must not reach a lock's id."""
    if isinstance(value, dict):
        return {key: sorted_keys(value[key]) for key in sorted(value, key=str)}
    return [sorted_keys(item) for item in value] if isinstance(value, list) else value
