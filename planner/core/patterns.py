"""In a list of columns, `*` stands for any run of characters."""

import glob
from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase


def expand(names: Iterable[str], columns: Collection[str]) -> tuple[str, ...]:
    """Each pattern gives way to its matches, in the order of `columns`.

    A column's own name is no pattern. One that matches nothing stays, as any unknown name does.
    """
    return tuple(dict.fromkeys(each for name in names for each in _matches(name, columns)))


def _matches(name: str, columns: Collection[str]) -> list[str]:
    if "*" not in name or name in columns:
        return [name]
    pattern = "*".join(map(glob.escape, name.casefold().split("*")))
    return [column for column in columns if fnmatchcase(column.casefold(), pattern)] or [name]
