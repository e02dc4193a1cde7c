"""The cache lets a run continue. It is no part of the record, and is safe to delete.

An entry is a SHA-256 and NumPy's `.npz`. The checksum covers the key too, so a file under
another's name counts as damaged.
"""

import hashlib
import io
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from planner.core.files import write_atomically
from planner.execute.work import FitOutput

_FORMAT = 2
_CHECKSUM_LENGTH = 64


class FitCache:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.holds_predictions = False
        """This is true once the run has written or read any entry."""

    def get(self, key: str) -> FitOutput | None:
        """Return None for an entry that is absent or damaged."""
        path = self._path(key)
        try:
            stored = path.read_bytes()
            checksum, body = stored[:_CHECKSUM_LENGTH], stored[_CHECKSUM_LENGTH:]
            output = _decode(body) if checksum == _checksum(path, body) else None
        except (OSError, ValueError, KeyError, TypeError, EOFError, BadZipFile):
            return None
        self.holds_predictions |= output is not None
        return output

    def put(self, key: str, output: FitOutput) -> None:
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
        name = hashlib.sha256(repr((_FORMAT, key)).encode()).hexdigest()
        return self.folder / f"{name[:40]}.fit"


class VectorCache:
    """Each encoder has a folder, and each batch an entry. Inputs go by their hashes."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def batches(self, encoder: str) -> Iterator[tuple[list[str], NDArray[Any], NDArray[Any]]]:
        """Damaged entries are passed over."""
        for path in sorted(self._of(encoder).glob("*.vectors")):
            with suppress(OSError):
                stored = path.read_bytes()
                body = stored[_CHECKSUM_LENGTH:]
                if stored[:_CHECKSUM_LENGTH] == _checksum(path, encoder.encode() + body):
                    with np.load(io.BytesIO(body), allow_pickle=False) as batch:
                        yield batch["inputs"].tolist(), batch["vectors"], batch["cut"]

    def put(
        self, encoder: str, inputs: list[str], vectors: NDArray[Any], cut: NDArray[Any]
    ) -> None:
        np.savez(file := io.BytesIO(), inputs=inputs, vectors=vectors, cut=cut)
        path, body = self._of(encoder) / f"{inputs[0]}.vectors", file.getvalue()
        with suppress(OSError):
            write_atomically(path, _checksum(path, encoder.encode() + body) + body, durable=False)

    def drop(self, encoder: str) -> None:
        shutil.rmtree(self._of(encoder), ignore_errors=True)

    def _of(self, encoder: str) -> Path:
        return self._folder / f"vectors-{encoder[-16:]}"


def _checksum(path: Path, body: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + body).hexdigest().encode()


def _encode(output: FitOutput) -> bytes:
    file = io.BytesIO()
    np.savez(file, **{name: value for name, value in vars(output).items() if value is not None})
    return file.getvalue()


def _decode(body: bytes) -> FitOutput:
    with np.load(io.BytesIO(body), allow_pickle=False) as stored:
        return FitOutput(
            stored["predicted"],
            stored.get("scores"),
            bool(stored["probabilistic"]),
            float(stored["seconds"]),
            tuple(stored["warnings"].tolist()),
        )
