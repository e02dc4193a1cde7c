"""The rows that a run or an exploration looked at, by hash and by position."""

import base64
import json
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from planner.core.digests import digest
from planner.record.store import by_content


@dataclass(frozen=True, eq=False)
class SeenRows:
    columns: dict[str, str]
    """Every column of the table, in order, with its digest."""
    positions: NDArray[np.bool_]
    """One flag for each row of the table."""
    hashes: NDArray[np.uint64]
    """Of the flagged rows, over all columns, sorted."""


def encode_seen(seen: SeenRows) -> tuple[str, bytes]:
    """The stored name and the content."""
    values = {
        "columns": seen.columns,
        "rows": len(seen.positions),
        "positions": base64.b64encode(np.packbits(seen.positions).tobytes()).decode(),
        "hashes": base64.b64encode(seen.hashes.astype("<u8").tobytes()).decode(),
    }
    content = (json.dumps(values) + "\n").encode()
    return by_content("seen", digest(content), ".json"), content


def decode_seen(stored: bytes) -> SeenRows:
    values = json.loads(stored)
    bits = np.frombuffer(base64.b64decode(values["positions"]), dtype=np.uint8)
    return SeenRows(
        values["columns"],
        np.unpackbits(bits, count=values["rows"]).astype(bool),
        np.frombuffer(base64.b64decode(values["hashes"]), dtype="<u8"),
    )
