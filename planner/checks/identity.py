"""This module recognises columns that name a row, or whom it is about, for `init` and `check`."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from planner.checks.context import SAMPLE_ROWS
from planner.core.descriptions import ColumnKind

FEWEST_GROUPS = 5
_FEWEST_ROWS = 20
_FEWEST_UNNAMED = 15
_ALIKE = 0.5
"""Ids must explain this share of the target's variance where their name says nothing."""

_ID_WORDS = {"id", "uuid", "guid", "identifier"}
_LABEL_WORDS = _ID_WORDS | {"#", "no", "nr", "num", "number", "code", "key", "name"}
_ROW_WORDS = {"row", "index", "idx", "record", "sample", "serial", "case", "unnamed"}
_PERSON_WORDS = {"subject", "subj", "patient", "participant", "person", "individual", "speaker"}
_ROLE_WORDS = {"author", "user", "customer", "client", "student", "animal", "donor"}
"""With few values, these may also name a kind of customer, or say whether someone is a student."""
_ENTITY_WORDS = {
    *_PERSON_WORDS,
    *_ROLE_WORDS,
    *("household", "family", "site", "hospital", "clinic", "school"),
    *("device", "machine", "session", "batch"),
}
_ANSWERS = {"yes", "no", "y", "n", "true", "false", "t", "f"}
_ALSO_COUNTS = {"school", "family", "household"}
"""With few values, these are years at school or the size of a family."""
_PARTS = tuple(
    pattern for mark in ("_", "-", "/", r"\.") for pattern in (f"^[^{mark}]*", f"^.*(?={mark})")
)


@dataclass(frozen=True, eq=False)
class Ids:
    codes: NDArray[np.intp]
    """Each row has a code, counted from 0. A row with no id has a code of its own."""
    count: int
    pattern: str | None = None
    """This regular expression cuts the ids out of the column's cells."""

    def as_group(self, spelled_column: str) -> str:
        """The result is the value of `splits.group` that keeps these ids together."""
        if self.pattern is None:
            return spelled_column
        return f"{{column: {spelled_column}, pattern: '{self.pattern}'}}"


def words(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.findall(r"[^\W\d_]+|#", spaced.lower())


def is_identifier(name: str, kind: ColumnKind, cells: NDArray[Any]) -> bool:
    """An identifier labels a row, or whom the row is about, and measures nothing."""
    if kind not in ("number", "category") or not _may_label(kind, cells):
        return False
    distinct = pd.unique(cells)
    if (empty := pd.isna(distinct)).any():
        cells, distinct = cells[~pd.isna(cells)], distinct[~empty]
    if len(cells) < _FEWEST_ROWS:
        return False
    if _names_ids(name, len(distinct)) or (_names_rows(name) and 4 * len(distinct) > len(cells)):
        return True
    if _names_people(name, distinct) and _are_numbered(distinct):
        return True
    if kind == "category":
        return len(distinct) >= 0.9 * len(cells)
    # A row number, perhaps with rows taken out or shuffled since.
    span = np.ptp(cells) + 1
    ascending = span <= 10 * len(cells) and (np.diff(cells) > 0).all()
    return bool(len(distinct) == len(cells) and (ascending or span <= 1.5 * len(cells)))


def repeated_ids(
    name: str, kind: ColumnKind, cells: NDArray[Any], target: NDArray[Any]
) -> Ids | None:
    """This finds ids that several rows share, by the column's name or in a part of its cells."""
    if kind == "number" and not (_names_ids(name, len(cells)) and _may_label(kind, cells)):
        return None
    if kind not in ("number", "category"):
        return None
    ids = ids_of(cells)
    distinct = ids.codes.max() + 1
    named = _names_ids(name, ids.count)
    if not named and ids.count < FEWEST_GROUPS:
        named = _names_people(name, pd.unique(cells[~pd.isna(cells)]))
    if named and distinct <= 0.97 * len(cells):
        return ids
    if distinct > 0.9 * len(cells) and kind == "category":
        return inner_ids(cells, target)
    return None


def inner_ids(cells: NDArray[Any], target: NDArray[Any]) -> Ids | None:
    """This finds a start that several cells share, such as the speaker in `S01_take3`."""
    head = [cell for cell in cells[:200] if isinstance(cell, str)]
    for pattern in _PARTS:
        cut = re.compile(pattern).search
        if not head or not all((part := cut(cell)) and part[0] != cell for cell in head):
            continue
        if _ids_in(cells[:SAMPLE_ROWS], pattern, target[:SAMPLE_ROWS]):
            return _ids_in(cells, pattern, target)
    return None


def _ids_in(cells: NDArray[Any], pattern: str, target: NDArray[Any]) -> Ids | None:
    cut = re.compile(pattern).search
    parts = [part[0] if isinstance(c, str) and (part := cut(c)) else None for c in cells]
    ids = ids_of(np.array(parts, dtype=object), pattern)
    if not FEWEST_GROUPS <= ids.count <= len(cells) / 2:
        return None
    # A visit or take that is counted anew for each id, unlike a serial number.
    endings = {cell[len(part) :] for cell, part in zip(cells, parts, strict=True) if part}
    recounted = ids.count >= _FEWEST_UNNAMED and 5 * len(endings) <= len(cells)
    return ids if recounted or _explains(ids, target) else None


def ids_of(cells: NDArray[Any], pattern: str | None = None) -> Ids:
    codes, distinct = pd.factorize(cells)
    absent = codes < 0
    codes[absent] = len(distinct) + np.arange(absent.sum())
    return Ids(codes, len(distinct), pattern)


def _explains(ids: Ids, target: NDArray[Any]) -> bool:
    """Ids explain the target if rows of one id have much closer targets than rows at large."""
    sizes = np.bincount(ids.codes)
    if (spare := len(target) - len(sizes)) < _FEWEST_ROWS:
        return False
    if target.dtype.kind == "f":
        centred = target - target.mean()
        total = (centred**2).sum()
        within = total - (np.bincount(ids.codes, centred) ** 2 / sizes).sum()
    else:
        width = int(target.max()) + 1
        pairs, counts = np.unique(ids.codes * width + target, return_counts=True)
        total = len(target) - (np.bincount(target) ** 2).sum() / len(target)
        within = len(target) - (counts**2 / sizes[pairs // width]).sum()
    if not within / spare < (1 - _ALIKE) * total / (len(target) - 1):
        return False
    # Under a rare class most ids are pure by luck, so enough rows must have had the chance not to.
    return bool(target.dtype.kind == "f" or spare * total / len(target) >= 8)


def _may_label(kind: ColumnKind, cells: NDArray[Any]) -> bool:
    if kind != "number":
        return True
    return not any((part % 1 > 0).any() for part in (cells[:50], cells[:SAMPLE_ROWS]))


def _names_ids(name: str, distinct: int) -> bool:
    parts = words(name)
    if len(parts) == 1 and parts[0] in _ALSO_COUNTS:
        return distinct >= 25
    # "user_id" and "subject#", but not "num_user" or "user_age".
    if parts and parts[0] in _ENTITY_WORDS and set(parts[1:]) <= _LABEL_WORDS:
        return distinct >= FEWEST_GROUPS
    # With few values, "type_id" is an ordinary category.
    return bool(parts) and bool({parts[0], parts[-1]} & _ID_WORDS) and distinct >= 20


def _names_people(name: str, values: NDArray[Any]) -> bool:
    """Even two people are units, whereas a few sites may be an ordinary category."""
    parts = words(name)
    if not parts or not set(parts[1:]) <= _LABEL_WORDS or len(values) < 2:
        return False
    if parts[0] in _ROLE_WORDS:
        return len(parts) > 1 or _are_numbered(values)
    is_flag = {str(value).strip().lower() for value in values} <= _ANSWERS
    return parts[0] in _PERSON_WORDS and not is_flag


def _are_numbered(values: NDArray[Any]) -> bool:
    """Values such as P1, P2 and P3 are numbered. Two may as well be a flag of 0 and 1."""
    return len(values) > 2 and all(re.search(r"\d", str(value)) for value in values)


def names_a_unit(label: str) -> bool:
    """A label such as `patient07` says whom it stands for."""
    return bool(_ENTITY_WORDS & set(words(label)))


def _names_rows(name: str) -> bool:
    parts = words(name)
    return bool(parts) and parts[0] in _ROW_WORDS and set(parts[1:]) <= _LABEL_WORDS
