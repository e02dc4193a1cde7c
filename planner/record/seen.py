"""The rows that a run or an exploration looked at are stored by hash and by position.

Whoever has these hashes can rebuild short rows by trying every answer. So they never travel
without the data. git carries an outline in their place, which holds no hash of a single row.
"""

import base64
import json
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from planner.core.digests import digest
from planner.core.files import write_atomically
from planner.core.profiles import Profile
from planner.record.contents import understood
from planner.record.formats import FORMAT, from_stored, stored_type, to_stored
from planner.record.layout import OUTLINE, outline_name
from planner.record.store import Ledger, by_content

_FEWEST_ROWS_TOLD = 8


@dataclass(frozen=True, eq=False)
class Samples:
    columns: tuple[str, ...]
    hashes: dict[str, NDArray[np.uint64]]
    """These are 32-bit hashes of some rows, by the one column that is left out, or "" for none."""


@dataclass(frozen=True, eq=False)
class SeenRows:
    file: str | None
    """This is the digest of the file's bytes."""
    columns: dict[str, str]
    """It lists every column of the table, in order, with its digest."""
    positions: NDArray[np.bool_]
    """There is one flag for each row of the table."""
    hashes: NDArray[np.uint64]
    """These are the sorted hashes of the flagged rows, over all columns."""
    samples: Samples
    sketch: dict[int, bytes] | None = None
    """See `data.sketch`. Format 1 stored none."""
    profile: Profile | None = None
    """See `data.likeness`. There is none before format 3, nor for a very small table."""


Remake = Callable[[str], SeenRows | None]
"""It describes anew, from the data, the rows that a bundle left out under a stored name."""


def _packed(values: NDArray[np.generic], layout: str) -> str:
    return base64.b64encode(values.astype(layout).tobytes()).decode()


def _unpacked(text: str, layout: str) -> NDArray[np.uint64]:
    return np.frombuffer(base64.b64decode(text), dtype=layout).astype(np.uint64)


def add_seen(files: dict[str, bytes], seen: SeenRows) -> str:
    """Adds them to the files of an event, and returns their stored name."""
    content = encode_seen(seen)
    files[name := by_content("seen", digest(content), ".json")] = content
    files[outline_name(name)] = encode_seen(outline_of(seen))
    return name


def outline_of(seen: SeenRows) -> SeenRows:
    """Keeps the hashes of the whole table and of long runs of cells, which cannot be guessed."""
    # An entry of the sketch has one byte for each row that it tells of, after a first byte.
    sketch = {tag: told for tag, told in (seen.sketch or {}).items() if told[_FEWEST_ROWS_TOLD:]}
    return replace(seen, columns={}, hashes=seen.hashes[:0], samples=Samples((), {}), sketch=sketch)


def add_outlines(ledger: Ledger) -> None:
    """Earlier releases stored none, so these lie in the record without being in the ledger."""
    listed = ledger.files
    for name in listed:
        if not name.startswith("seen/") or name.endswith(OUTLINE) or outline_name(name) in listed:
            continue
        path = ledger.layout.path(outline_name(name))
        if not path.exists() and (seen := stored_rows(ledger, name)):
            write_atomically(path, encode_seen(outline_of(seen), ledger.format_of(name)))


def stored_rows(ledger: Ledger, name: str) -> SeenRows | None:
    """Gives their outline in a git clone, and None where they were lost or left out."""
    format, outline = ledger.format_of(name), outline_name(name)
    if ledger.holds(name):
        return decode_seen(ledger.read(name), format)
    if not ledger.is_present(outline):
        return None
    if outline in ledger.files:
        return decode_seen(ledger.read(outline), format)
    with understood(outline):
        return decode_seen(ledger.layout.path(outline).read_bytes(), format)


def encode_seen(seen: SeenRows, format: int = FORMAT) -> bytes:
    values = {
        "file": seen.file,
        "columns": seen.columns,
        "rows": len(seen.positions),
        "positions": _packed(np.packbits(seen.positions), "u1"),
        "hashes": _packed(seen.hashes, "<u8"),
        "sampled_columns": seen.samples.columns,
        "samples": {name: _packed(each, "<u4") for name, each in seen.samples.hashes.items()},
        "sketch": {
            tag: base64.b64encode(told).decode() for tag, told in (seen.sketch or {}).items()
        },
    }
    if seen.profile:
        values["profile"] = seen.profile.to_values()
    known = stored_type("Seen", format).model_fields
    values = {key: value for key, value in values.items() if key in known}
    return (json.dumps(to_stored("Seen", values, format)) + "\n").encode()


def decode_seen(stored: bytes, format: int) -> SeenRows:
    values = from_stored("Seen", json.loads(stored), format)
    bits = _unpacked(values["positions"], "u1").astype(np.uint8)
    samples = {name: _unpacked(text, "<u4") for name, text in values["samples"].items()}
    return SeenRows(
        values["file"],
        values["columns"],
        np.unpackbits(bits, count=values["rows"]).astype(bool),
        _unpacked(values["hashes"], "<u8"),
        Samples(tuple(values["sampled_columns"]), samples),
        {tag: base64.b64decode(text) for tag, text in values.get("sketch", {}).items()} or None,
        Profile.from_values(values["profile"]) if values.get("profile") else None,
    )
