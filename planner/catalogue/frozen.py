"""The steps `embed` and `pixels`, which learn nothing from the rows.

A run works out their vectors once and hands them over as `known`. A final model, which carries
this module as code, has none and encodes what it is given.
"""

import copy
import runpy
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import chdir, contextmanager
from numbers import Integral
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils._param_validation import Interval

from planner.catalogue.adapters import Stateless
from planner.catalogue.images import open_image
from planner.catalogue.pretrained import ImageModel, TextModel, verified_folder

BATCH = 32

Known = tuple[Mapping[str, int], NDArray[Any]]
"""Each input's place, and the vectors."""


def inputs_of(cells: pd.Series) -> list[str]:
    """An empty cell is the empty text."""
    return [cell if isinstance(cell, str) else "" for cell in cells.tolist()]


def as_vectors(output: Any, count: int) -> NDArray[Any]:
    """What an encoder returned for `count` inputs. Raises ValueError if it is no such table."""
    if hasattr(output, "detach"):
        output = output.detach().cpu().float()
    try:
        vectors = np.asarray(output.toarray() if hasattr(output, "toarray") else output)
    except ValueError:
        raise ValueError("returned vectors of different lengths") from None
    if vectors.dtype.kind not in "fiub":
        raise ValueError(f"returned {type(output).__name__}, and not vectors of numbers")
    if vectors.ndim != 2 or len(vectors) != count or not vectors.shape[1]:
        raise ValueError(f"returned the shape {vectors.shape}, and not ({count}, a length)")
    return vectors.astype(np.float32 if vectors.dtype in (np.float16, np.float32) else np.float64)


class Frozen(Stateless):
    """Each column is encoded by itself, and their vectors stand side by side."""

    known: Mapping[str, Known] | None = None
    """By column."""
    file_columns: tuple[str, ...] = ()
    gains: Mapping[str, float | None] = {}
    """For a final model, by column: what images of over 8 bits were multiplied by in training."""

    def __sklearn_clone__(self) -> Self:
        return copy.copy(self)

    def transform(self, frame: pd.DataFrame) -> NDArray[Any]:
        each = [self._column(str(name), inputs_of(cells)) for name, cells in frame.items()]
        return np.hstack(each) if len(each) > 1 else each[0]

    def _column(self, name: str, inputs: list[str]) -> NDArray[Any]:
        places: Mapping[str, int]
        if self.known is None:
            places = {each: place for place, each in enumerate(dict.fromkeys(inputs))}
            files, gain = name in self.file_columns, self.gains.get(name)
            vectors = self._encode(list(places), files=files, gain=gain)
        else:
            places, vectors = self.known[name]
        return vectors[[places[each] for each in inputs]]

    def _encode(self, inputs: list[str], *, files: bool, gain: float | None) -> NDArray[Any]:
        raise NotImplementedError


class Pixels(Frozen):
    _parameter_constraints: ClassVar = {
        "size": [Interval(Integral, 1, 1024, closed="both")],
        "grey": ["boolean"],
    }

    def __init__(self, size: int = 32, grey: bool = False) -> None:
        self.size, self.grey = size, grey

    def values(self, content: bytes, name: str, gain: float | None = None) -> NDArray[Any]:
        """Without a gain they are kept as bytes, which takes an eighth of the memory."""
        image, size = open_image(content, name, gain=gain, fine=bool(gain)), (self.size, self.size)
        if image.mode == "F":
            greys = np.asarray(image.resize(size)).clip(0, 255).ravel()
            return np.repeat(greys, 1 if self.grey else 3)
        values = np.asarray(image.convert("L" if self.grey else "RGB").resize(size)).ravel()
        return values.astype(np.float32) if gain else values

    def transform(self, frame: pd.DataFrame) -> NDArray[Any]:
        return np.asarray(super().transform(frame) / 255)

    def _encode(self, inputs: list[str], *, files: bool, gain: float | None) -> NDArray[Any]:
        return np.array([self.values(Path(path).read_bytes(), path, gain) for path in inputs])


class Embed(Frozen):
    _parameter_constraints: ClassVar = {
        **{key: [str, None] for key in ("model", "revision", "code")},
        **{key: [str] for key in ("device", "prefix")},
    }

    pinned: tuple[str, Mapping[str, str], bool] | None = None
    """For a final model: the commit or folder, its files' digests, and whether it is on the hub."""
    archive: Mapping[str, bytes] | None = None
    """For a final model: the student's files."""

    def __init__(
        self,
        model: str | None = None,
        revision: str | None = None,
        code: str | None = None,
        device: str = "cpu",
        prefix: str = "",
    ) -> None:
        self.model, self.revision, self.code = model, revision, code
        self.device, self.prefix = device, prefix

    def _encode(self, inputs: list[str], *, files: bool, gain: float | None) -> NDArray[Any]:
        inputs = [str(Path(each).absolute()) if files else self.prefix + each for each in inputs]
        batches = [inputs[start : start + BATCH] for start in range(0, len(inputs), BATCH)]
        with self._own_function() if self.code else self._pretrained(files, gain) as encode:
            return np.concatenate([as_vectors(encode(batch), len(batch)) for batch in batches])

    @contextmanager
    def _pretrained(
        self, files: bool, gain: float | None
    ) -> Iterator[Callable[[Sequence[str]], Any]]:
        assert self.model and self.pinned
        place, digests, on_hub = self.pinned
        folder = verified_folder(self.model, place, digests, on_hub=on_hub)
        if files:
            model = ImageModel(folder, self.device)
            yield lambda paths: model(open_image(Path(p).read_bytes(), p, gain=gain) for p in paths)
        else:
            yield TextModel(folder, self.device)

    @contextmanager
    def _own_function(self) -> Iterator[Callable[[Sequence[str]], Any]]:
        """Among the archived files, as in the run."""
        assert self.code and self.archive
        entry, _, function = self.code.rpartition(":")
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as top:
            folder = Path(top, "_/" * max(name.count("../") for name in self.archive))
            for name, content in self.archive.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(content)
            before = set(sys.modules)
            sys.path.insert(0, root := str((folder / entry).parent))
            try:
                with chdir(folder):
                    yield runpy.run_path(entry)[function]
            finally:
                sys.path.remove(root)
                for name in sys.modules.keys() - before:
                    file = getattr(sys.modules[name], "__dict__", {}).get("__file__")
                    if str(file).startswith(top):
                        del sys.modules[name]
