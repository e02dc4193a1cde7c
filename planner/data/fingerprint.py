"""What a lock records of its data, and how data differs from that record."""

import hashlib
import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from planner.core.descriptions import SALTED, ColumnRecord, DataRecord
from planner.core.deviations import Deviation
from planner.core.digests import digest, short
from planner.data.dataset import Dataset
from planner.data.hashing import MISSING, Hashes, cell_codes, codes_digest, combine, value_codes
from planner.data.named_files import listing_of
from planner.data.reading.header import fold
from planner.data.roles import Roles

_MOST_NAMED = 12
_BITS_OUT_OF_REACH = 80
_FEWEST_ROWS_TO_SALT = 10
_PART = "(the file of each row)"
_HISTORY = "(the earlier targets)"


def fingerprint(roles: Roles, dataset: Dataset, *, salted: bool) -> DataRecord:
    """A lock travels without the data, so with `salted` it gives no column away by itself."""
    columns: list[ColumnRecord] = []
    guessable, features = set(), hashlib.sha256()

    def record(name: str) -> Hashes:
        items = dataset.items
        codes = value_codes(items.cells[name]) if items else cell_codes(dataset, name)
        kind, missing = dataset.kinds[name], _missing(dataset, codes == MISSING)
        columns.append(ColumnRecord(name, kind, codes_digest(codes), missing))
        if name in dataset.features:
            features.update(columns[-1].digest.encode())
        # The stored cases give the pattern of groups and slices, which leaves only their names.
        if name not in roles.targets and (name not in dataset.features or is_guessable(codes)):
            guessable.add(name)
        return codes

    # By name, so that the order of the file's columns does not matter.
    used = sorted(roles.used(dataset.features), key=lambda name: (fold(name), name))
    rows = combine(map(record, used), len(dataset.table))
    # With a handful of rows, the salt could be guessed as well.
    if salted and len(rows) >= _FEWEST_ROWS_TO_SALT:
        columns = [_salted(c, features.digest()) if c.name in guessable else c for c in columns]
    if dataset.parts is not None and roles.given and not roles.given.column:
        # A row that moves from the end of one file to the start of the next changes no column.
        columns.append(
            ColumnRecord(_PART, "category", digest(dataset.parts.astype("u1").tobytes()))
        )
    if dataset.history:
        # A row that lacks a lag is not among the rows, but other rows' forecasts rest on it.
        columns.append(ColumnRecord(_HISTORY, "number", dataset.history.digest()))
    seen = {*dataset.features, *roles.targets, roles.id_column}
    return DataRecord(
        rows=len(rows),
        bytes_digest=dataset.bytes_digest,
        rows_digest=codes_digest(np.sort(rows)),
        reading=dict(dataset.reading),
        features=dataset.features,
        unused=tuple(name for name in dataset.table.columns if name not in seen),
        classes=dataset.classes,
        class_counts=dataset.kind.counts(dataset.known_target),
        seal=dataset.seal,
        columns=tuple(columns),
        left_out=dict(dataset.left_out),
        files_digest=digest(listing_of(dataset.files)) if dataset.files else None,
        time_step=dataset.history.calendar.describe() if dataset.history else None,
    )


def is_guessable(codes: Hashes) -> bool:
    """This tells whether a column could be found by trying, as a rare diagnosis or a sorted one
    can.
    """
    changes = int(np.count_nonzero(codes[1:] != codes[:-1]))
    if changes > 2 * _BITS_OUT_OF_REACH:
        return False
    counts = np.unique(codes, return_counts=True)[1]
    # One tries either the places where the value changes, or those of all but the commonest value.
    places = min(changes, len(codes) - int(counts.max()))
    ways: int = math.comb(len(codes), places) * max(len(counts) - 1, 1) ** places
    return ways.bit_length() <= _BITS_OUT_OF_REACH


def _salted(column: ColumnRecord, salt: bytes) -> ColumnRecord:
    """The salt comes from the cells of all features, so only who has those can check a guess."""
    return replace(column, digest=SALTED + digest(salt + column.digest.encode()))


def _missing(dataset: Dataset, empty: NDArray[np.bool_]) -> tuple[int, ...]:
    count = int(empty.sum())
    has_one_class = dataset.kind.has_classes and not dataset.seal
    by_class = dataset.kind.counts(dataset.target[empty]) if has_one_class else ()
    return (by_class or (count,)) if count else ()


def compare_data(locked: DataRecord, now: DataRecord, files: str = "") -> list[Deviation]:
    """`files` says which of the files that rows name differ."""
    found = [*_feature_changes(locked, now), *_value_changes(locked, now)]
    if locked.seal != now.seal and not found:
        was, seal = (each.seal and short(each.seal.commitment) for each in (locked, now))
        found.append(Deviation("data.sealed_labels", was, seal, "major"))
    if locked.files_digest != now.files_digest:
        was, present = (short(record.files_digest or digest(b"")) for record in (locked, now))
        planned, actual = f"the locked files ({was})", f"{files or 'other files'} ({present})"
        found.insert(0, Deviation("data.named_files", planned, actual, "major"))
    if not found and locked.bytes_digest != now.bytes_digest:
        actual = f"{_file(now)}, re-saved with equal values in every used column"
        return [Deviation("data.bytes", _file(locked), actual, "minor")]
    return found


def _file(record: DataRecord) -> str:
    return f"file {short(record.bytes_digest)}" if record.bytes_digest else "no file"


def _listed(names: Iterable[str]) -> str:
    names = list(names)
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more


def _counterparts(locked: DataRecord, now: DataRecord) -> dict[str, ColumnRecord]:
    """This returns today's column for each name in the lock, whatever its letter case has
    become.
    """
    names = {column.name for column in locked.columns}
    exact = {column.name: column for column in now.columns}
    folded = {fold(column.name): column for column in now.columns if column.name not in names}
    pairs = ((name, exact.get(name) or folded.get(fold(name))) for name in names)
    return {name: column for name, column in pairs if column}


def _feature_changes(locked: DataRecord, now: DataRecord) -> Iterator[Deviation]:
    renamed = {column.name: name for name, column in _counterparts(locked, now).items()}
    before = dict.fromkeys(locked.features)
    after = dict.fromkeys(renamed.get(name, name) for name in now.features)
    changes = {
        "added": [name for name in after if name not in before],
        "gone": [name for name in before if name not in after],
    }
    if said := [f"{how}: {_listed(names)}" for how, names in changes.items() if names]:
        actual = f"{len(after)} features ({'; '.join(said)})"
        yield Deviation("data.feature_columns", f"{len(before)} features", actual, "major")


def _value_changes(locked: DataRecord, now: DataRecord) -> Iterator[Deviation]:
    today = _counterparts(locked, now)
    pairs = [(column, today[column.name]) for column in locked.columns if column.name in today]
    changed, for_certain = _changed_columns(locked, now, pairs)
    # The digests tell one change from the next.
    planned = f"the locked values ({_values(old for old, _ in pairs)})"
    mark = _values(new for _, new in pairs)
    same_count = locked.rows == now.rows
    if not same_count:
        actual = f"{now.rows:,} rows, and the other rows may have changed too ({mark})"
        yield Deviation("data.rows", f"{locked.rows:,} rows", actual, "major")
    elif (
        changed not in ([], [_PART])
        and _HISTORY not in changed
        and locked.rows_digest == now.rows_digest
    ):
        actual = f"the same rows in another order ({mark})"
        yield Deviation("data.row_order", planned, actual, "major")
    elif changed:
        where = _listed(changed) if for_certain else f"one or more of {_listed(changed)}"
        yield Deviation("data.values", planned, f"changed in {where} ({mark})", "major")
    # Equal values reach a model differently as numbers, as categories and as text.
    retyped = [
        (old, new)
        for old, new in pairs
        if old.name in locked.features and old.kind != new.kind
        if old.digest == new.digest or not same_count
    ]
    if retyped:
        before, after = (_listed(f"{p[n].name}: {p[n].kind}" for p in retyped) for n in (0, 1))
        yield Deviation("data.column_types", before, after, "major")


def _changed_columns(
    locked: DataRecord, now: DataRecord, pairs: list[tuple[ColumnRecord, ColumnRecord]]
) -> tuple[list[str], bool]:
    """This also tells whether all of them changed.

    Any change in the features alters salted digests.
    """
    differing = [(old, new) for old, new in pairs if old.digest != new.digest]
    names = [old.name for old, _ in differing]
    plain = [
        old.name
        for old, new in differing
        if not (old.digest.startswith(SALTED) and new.digest.startswith(SALTED))
    ]
    if any(name in locked.features for name in plain) or any(_feature_changes(locked, now)):
        return plain, True
    return names, len(names) == 1 or not any(name in locked.features for name in names)


def _values(columns: Iterable[ColumnRecord]) -> str:
    return short(digest("".join(column.digest for column in columns).encode()))
