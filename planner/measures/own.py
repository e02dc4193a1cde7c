"""A metric of the student's own. Its values are asked of their function once, and then stored."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from planner.core.errors import FitError
from planner.core.folds import Floats
from planner.core.predictions import FoldPrediction
from planner.measures.tally import MeasureOptions, Tally, defined

Columns = tuple[NDArray[Any], NDArray[Any], Floats | None]
"""These are the truth, the prediction and the score."""
MetricFunction = Callable[[Columns, NDArray[np.int32]], tuple[Floats, str]]
"""It takes how often each row is drawn, for several draws, and gives their values and a fault."""
KnownScores = dict[str, dict[str, float | None]]
"""Values go by a digest of the columns, then of the draw, and so belong to these predictions."""


class UnknownScoreError(LookupError):
    pass


@dataclass(eq=False)
class OwnScores:
    known: KnownScores = field(default_factory=dict)
    function: MetricFunction | None = None
    """It is None where no code may run, so that every value must be known."""
    strict: bool = False
    """Unless this is set, a fault leaves the value undefined, as on a resample that lacks a class.
    """
    fault: str = ""
    knows_resamples: bool = True
    """It is false where the known values of resamples came from drawing the rows in another way."""

    def __call__(self, columns: Columns, weights: Floats) -> Floats:
        draws = np.rint(weights).astype("<i4").reshape(-1, weights.shape[-1])
        given = b"".join(each.astype("<f8").tobytes() for each in columns if each is not None)
        known = self.known.setdefault(_key(given), {})
        keys = [_key(draw.tobytes()) for draw in draws]
        outdated = not self.knows_resamples and (draws != 1).any()
        if new := [n for n, key in enumerate(keys) if outdated or key not in known]:
            if self.function is None:
                raise UnknownScoreError
            values, fault = self.function(columns, draws[new])
            if fault and self.strict:
                raise FitError(fault)
            self.fault = self.fault or fault
            known.update({keys[n]: defined(value) for n, value in zip(new, values, strict=True)})
        return np.array([known[key] for key in keys], dtype=np.float64).reshape(weights.shape[:-1])


def _key(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[-16:]


def tally(truth: NDArray[Any], prediction: FoldPrediction, options: MeasureOptions) -> Tally:
    """Nothing is known of its form, so each row has a sum of its own."""
    columns, own = (truth, prediction.predicted, prediction.scores), options.own

    def from_sums(weights: Floats) -> Floats:
        return own(columns, weights) if own else np.full(weights.shape[:-1], np.nan)

    return Tally(from_sums, len(truth), np.arange(len(truth))[None])
