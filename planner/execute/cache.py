"""Finished fits on disk, so that a run can continue. No part of the record, and safe to delete.

An entry is a SHA-256, a line of JSON and the raw bytes of its arrays. The checksum covers the
key too, so a file under another's name counts as damaged.
"""

import hashlib
import json
import math
from contextlib import suppress
from pathlib import Path

import numpy as np

from planner.core.files import write_atomically
from planner.execute.work import Output

_FORMAT = 1
_CHECKSUM_LENGTH = 64


class FitCache:
    def __init__(self, folder: Path, data_key: str) -> None:
        self.folder = folder
        self.data_key = data_key
        self.holds_predictions = False
        """True once this run has written or read any entry."""

    def get(self, key: str) -> Output | None:
        """None for an entry that is absent or damaged."""
        path = self._path(key)
        try:
            stored = path.read_bytes()
            checksum, body = stored[:_CHECKSUM_LENGTH], stored[_CHECKSUM_LENGTH:]
            output = _decode(body) if checksum == _checksum(path, body) else None
        except (OSError, ValueError, KeyError, TypeError):
            return None
        self.holds_predictions |= output is not None
        return output

    def put(self, key: str, output: Output) -> None:
        """A full or read-only disk costs only the chance to resume."""
        path, body = self._path(key), _encode(output)
        held_before = self.holds_predictions
        # Set first: an interrupt must not leave an entry that the record knows nothing of.
        self.holds_predictions = True
        with suppress(OSError):
            write_atomically(path, _checksum(path, body) + body, durable=False)
            return
        self.holds_predictions = held_before

    def _path(self, key: str) -> Path:
        name = hashlib.sha256(repr((_FORMAT, self.data_key, key)).encode()).hexdigest()
        return self.folder / f"{name[:40]}.fit"


def _checksum(path: Path, body: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + body).hexdigest().encode()


def _encode(output: Output) -> bytes:
    arrays = [array for array in (output.predicted, output.scores) if array is not None]
    header = {
        "arrays": [[array.dtype.str, array.shape] for array in arrays],
        "probabilistic": output.probabilistic,
        "seconds": output.seconds,
        "warnings": output.warnings,
    }
    return b"".join([json.dumps(header).encode(), b"\n", *(array.tobytes() for array in arrays)])


def _decode(body: bytes) -> Output:
    start = body.index(b"\n") + 1
    header = json.loads(body[:start])
    arrays = []
    for dtype, shape in header["arrays"]:
        arrays.append(np.frombuffer(body, dtype, math.prod(shape), start).reshape(shape).copy())
        start += arrays[-1].nbytes
    predicted, *scores = arrays
    return Output(
        predicted,
        scores[0] if scores else None,
        header["probabilistic"],
        header["seconds"],
        tuple(header["warnings"]),
    )
