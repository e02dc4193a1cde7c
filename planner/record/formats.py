"""Values enter and leave a record only through these conversions to and from a format."""

from functools import cache, reduce
from operator import or_
from types import UnionType
from typing import Any, get_args, get_origin

from pydantic import create_model

from planner.core.errors import InputError
from planner.record import format1, format2, format3

FORMAT = 3
_FORMATS = {1: format1, 2: format2, 3: format3}


def to_stored(name: str, live: object, format: int = FORMAT, mode: str = "python") -> Any:
    """Give plain values, with just the fields that `format` has for the type `name`."""
    return stored_type(name, format).model_validate(live).model_dump(mode=mode)


def from_stored(name: str, values: object, format: int) -> dict[str, Any]:
    """Give plain values for the live type, or raise ValueError if `format` cannot hold them."""
    plain = to_stored(name, values, format)
    return format2.from_format_1(name, plain) if format == 1 else dict(plain)


@cache
def stored_type(name: str, format: int) -> type[format1.Stored]:
    versions = (getattr(_FORMATS[n], f"{name}V{n}", None) for n in range(format, 0, -1))
    newest: type[format1.Stored] | None = next(filter(None, versions), None)
    if newest is None:
        raise ValueError(f"Format {format} stores no {name}.")
    replaced: dict[str, Any] = {
        key: (hint, field.default)
        for key, field in newest.model_fields.items()
        if (hint := _in_format(field.annotation, format)) != field.annotation
    }
    return create_model(newest.__name__, __base__=newest, **replaced) if replaced else newest


def _in_format(hint: Any, format: int) -> Any:
    if isinstance(hint, type) and issubclass(hint, format1.Stored):
        return stored_type(hint.__name__.rpartition("V")[0], format)
    if not (parts := tuple(_in_format(part, format) for part in get_args(hint))):
        return hint
    return reduce(or_, parts) if isinstance(hint, UnionType) else get_origin(hint)[parts]


def refuse_newer_format(stated: int, source: str) -> None:
    if stated > FORMAT:
        raise InputError(
            f"{source} has format {stated}, and this release of evalplan reads up to {FORMAT}.\n"
            "Upgrade evalplan to open it."
        )
