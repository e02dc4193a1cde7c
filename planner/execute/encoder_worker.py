"""An encoder encodes one batch here. Pretrained models and a student's code run in a worker."""

import functools
import pickle
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from planner.catalogue import pretrained
from planner.catalogue.frozen import Embed, Pixels, as_vectors
from planner.catalogue.images import ImageError, open_image
from planner.core.data_files import RowFile
from planner.core.descriptions import EncoderPin
from planner.core.errors import DeviationError, FitError, MissingExtraError, PlannerError
from planner.core.files import on_disk
from planner.execute import pool_worker
from planner.execute.isolation import isolated
from planner.execute.student_models import StudentModels

Encoded = tuple[NDArray[Any], NDArray[np.int32]]
"""These are the vectors, and for each the number of tokens that its text was cut to, or 0."""

_SEED = 0
"""This is not the study's seed, since hypotheses with other seeds share the vectors."""


@dataclass(frozen=True, eq=False)
class Encoder:
    step: Embed | Pixels
    takes_files: bool
    pin: EncoderPin | None = None
    folder: Path = Path()
    """This is the plan's folder."""
    code: Mapping[str, bytes] = field(default_factory=dict)
    gain: float | None = None
    """Images of over 8 bits are multiplied by this."""
    needs_all_weights: bool = False

    @property
    def name(self) -> str:
        return "pixels" if isinstance(self.step, Pixels) else self.step.model or str(self.step.code)


def encode(source: Encoder | Path, inputs: Sequence[Any]) -> Encoded:
    """A worker gets a file, since the student's archive may be large."""
    encoder = _unpickled(source) if isinstance(source, Path) else source
    step, cut = encoder.step, [0] * len(inputs)
    try:
        if isinstance(step, Pixels):
            values = [step.values(file.read(), file.name, encoder.gain) for file in inputs]
            return np.array(values), np.array(cut, np.int32)
        inputs = inputs if encoder.takes_files else [step.prefix + text for text in inputs]
        with isolated():
            if step.code:
                output = _own(encoder, step.code, inputs)
            elif isinstance(model := _model(encoder), pretrained.TextModel):
                output, cut = model(inputs), model.cut(inputs)
            else:
                output = model(open_image(f.read(), f.name, gain=encoder.gain) for f in inputs)
    except PlannerError:
        raise
    except ImageError as fault:
        raise FitError(str(fault)) from None
    except pretrained.EncoderError as fault:
        raise FitError(f"The encoder {encoder.name} {fault}") from None
    except (Exception, SystemExit) as fault:
        raise FitError(f"The encoder {encoder.name} failed.\n{_said(encoder, fault)}") from None
    try:
        return as_vectors(output, len(inputs)), np.array(cut, np.int32)
    except ValueError as fault:
        fix = "It must return one vector for each input, and all of one length."
        raise FitError(f"The encoder {encoder.name} {fault}.\n{fix}") from None


def _said(encoder: Encoder, fault: BaseException) -> str:
    text = f"{type(fault).__name__}: {' '.join(str(fault).split())[:600]}"
    if not encoder.code:
        own_code = "trust_remote_code" in str(fault)
        return "It needs code of its own, which is never run." if own_code else text
    students = _students(encoder)
    return students.plain(text) + students.whereabouts(fault)


@functools.lru_cache(maxsize=1)
def _unpickled(path: Path) -> Encoder:
    encoder: Encoder = pickle.loads(path.read_bytes())
    return encoder


@functools.lru_cache(maxsize=1)
def _students(encoder: Encoder) -> StudentModels:
    return StudentModels(encoder.code, pool_worker.scratch())


def _own(encoder: Encoder, reference: str, inputs: Sequence[str | RowFile]) -> Any:
    with (
        tempfile.TemporaryDirectory(
            dir=pool_worker.scratch(), ignore_cleanup_errors=True
        ) as copies,
        _students(encoder).function(reference, _SEED) as function,
    ):
        return function([i if isinstance(i, str) else i.neutral_copy(Path(copies)) for i in inputs])


@functools.lru_cache(maxsize=1)
def _model(encoder: Encoder) -> pretrained.TextModel | pretrained.ImageModel:
    pin, step = encoder.pin, encoder.step
    assert pin and isinstance(step, Embed)
    try:
        import torch
        import transformers  # noqa: F401
    except ImportError:
        raise MissingExtraError(f"The encoder {pin.model}", "pretrained") from None
    place = pin.commit or str(on_disk(encoder.folder, pin.place))
    try:
        folder = pretrained.verified_folder(pin.model, place, pin.files, on_hub=bool(pin.commit))
    except LookupError as fault:
        raise DeviationError(str(fault)) from None
    torch.manual_seed(_SEED)
    if encoder.takes_files:
        return pretrained.ImageModel(folder, step.device)
    model = pretrained.TextModel(folder, step.device)
    if encoder.needs_all_weights:
        model.refuse_lacking_weights()
    return model
