"""This module finds images that were made from one another, by their pixels or their names."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from PIL import Image

from planner.checks.identity import Ids, names_a_unit
from planner.checks.intraclass import as_scores, icc
from planner.core.folds import Rows

Thumbnails = NDArray[np.float32]

SIDE = 16
_MOST_UNLIKE = 0.1
"""The correlation of two thumbnails may fall this far below 1, as highlights get clipped."""
_RIVAL = 20
_BATCH = 25
_FEWEST_ORIGINALS = 10
_IDS_IN_NAMES = (
    r"([^/]+)/[^/]*$",  # The folder, as in benign/patient07/1.png.
    r"(?:^|/)([^/\d]*\d+)[^/]*$",  # The name up to its first number, as in leaf001_flip.png.
    r"(?:^|/)([^/_.]+)[^/]*$",  # Its first word, as in oak_flip.png.
    r"([^/]+)_[^/_]*$",  # All but its last word, as in 2024_0131_flip.png.
    r"([^/_]+)\.\w+$",  # Its last word, as in flip_leaf001.png.
)


def thumbnail(image: Image.Image) -> Thumbnails:
    """A thumbnail is grey, centred and of length 1, so brightness and contrast do not matter."""
    small = np.asarray(image.convert("F").resize((SIDE, SIDE), Image.Resampling.BOX))
    small = small - small.mean()
    length = np.linalg.norm(small)
    return np.asarray(small / length if length > 1e-2 else 0 * small, dtype=np.float32)


def altered_copies(thumbnails: Thumbnails, probes: Rows, known: Rows) -> NDArray[np.intp]:
    """Each probe gets a known image that shows the same when flipped or turned, or else -1.

    It must match far better than other images do, since all scans of one kind look much alike.
    """
    copies = np.full(len(probes), -1)
    if len(known) < _FEWEST_ORIGINALS:
        return copies
    flat = thumbnails[known].reshape(len(known), -1)
    rival = min(_RIVAL, len(known) // 3)
    for start in range(0, len(probes), _BATCH):
        batch = thumbnails[probes[start : start + _BATCH]]
        best = np.full((len(batch), len(known)), -1, dtype=np.float32)
        for turned in _turnings(batch):
            np.maximum(best, turned.reshape(len(batch), -1) @ flat.T, out=best)
        unlike = 1 - best
        nearest, others = unlike.min(axis=1), np.partition(unlike, rival, axis=1)[:, rival]
        found = (nearest < _MOST_UNLIKE) & (nearest + 1e-4 < 0.08 * others)
        for position in np.flatnonzero(found):
            match = known[unlike[position].argmin()]
            if _share_their_grain(batch[position], thumbnails[match]):
                copies[start + position] = match
    return copies


def _turnings(images: Thumbnails) -> list[Thumbnails]:
    """There are eight ways to flip images and turn them by right angles."""
    sides = (images, images[..., ::-1])
    return [np.rot90(side, turns, axes=(-2, -1)) for side in sides for turns in range(4)]


def _share_their_grain(one: Thumbnails, other: Thumbnails) -> bool:
    """A copy has even the faint detail of its original, unlike a second picture of one shape."""
    theirs = _slopes(other)
    for turned in _turnings(one):
        own = _slopes(turned)
        both = own * theirs
        if (both > 0).sum() > 0.92 * np.count_nonzero(both) and np.vdot(turned, other) > 0.9:
            return True
    return False


def _slopes(image: Thumbnails) -> Thumbnails:
    """The slopes are the steps between neighbouring pixels, and 0 where the image is flat."""
    steps = np.concatenate([np.diff(image, axis=axis).ravel() for axis in (0, 1)])
    return np.where(np.abs(steps) > 0.015 * np.abs(steps).max(), steps, 0)


def ids_in_names(names: Sequence[str], target: NDArray[Any]) -> Ids | None:
    """This finds the original image, or the patient, that several files are named after."""
    fewest = _FEWEST_ORIGINALS
    if target.dtype.kind != "f":
        # Files that are named after their class share no more than that.
        fewest = max(fewest, 2 * len(np.unique(target)) + 1)
    for pattern in _IDS_IN_NAMES:
        expression = re.compile(pattern)
        matches = [expression.search(name) for name in names]
        parts = [match[1] for match in matches if match]
        if len(parts) < len(names):
            continue
        codes, distinct = pd.factorize(np.array(parts, dtype=object))
        if not fewest <= len(distinct) <= 0.9 * len(names):
            continue
        # Where each folder numbers its files from 1, equal names mean nothing.
        own = {(part, name.rpartition("/")[2]) for part, name in zip(parts, names, strict=True)}
        differ = len(distinct) <= 0.9 * len(own)
        alike = differ and icc(codes, as_scores(target)).reaches(0.5, 1e-4)
        if alike or names_a_unit(parts[0]):
            return Ids(codes, len(distinct), pattern)
    return None


def names_copies(names: Sequence[str], ids: Ids) -> bool:
    """The names of copies say how each was altered, as `_flip` does, and do not merely count."""
    marks = re.compile(r"aug|flip|mirror|rot|bright|dark|blur|nois|crop|zoom|shift|copy|\.rf\.")
    marked = np.array([bool(marks.search(name.rpartition("/")[2].lower())) for name in names])
    shared = np.bincount(ids.codes) > 1
    return bool((np.bincount(ids.codes, marked)[shared] > 0).mean() >= 0.5)
