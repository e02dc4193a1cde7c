"""Whether two targets are the same: one is a function of the other on the rows that they share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

NO_TARGET = 0x7F
_LEFT_UNEXPLAINED = 0.1
"""A few corrected labels do not make another target."""
_FEWEST_DIFFERENCES = 4

TargetCodes = NDArray[np.uint8]
Coded = tuple[TargetCodes, bool]
"""The flag says whether the codes stand for numbers, and so have an order."""


def target_codes(target: NDArray[Any], *, has_classes: bool) -> TargetCodes:
    """A code is the number of a row's class, or the quantile of its value.

    It is never the value.
    """
    known = target >= 0 if has_classes else np.isfinite(target)
    codes, values = np.full(len(target), NO_TARGET, dtype=np.uint8), target[known]
    if has_classes:
        codes[known] = values % NO_TARGET
    else:
        codes[known] = np.searchsorted(np.sort(values), values) * NO_TARGET // max(len(values), 1)
    return codes


def same_target(ours: Coded, theirs: Coded) -> bool:
    """This is also true where too few rows have both to tell, since a look must not be missed."""
    both = np.flatnonzero((ours[0] != NO_TARGET) & (theirs[0] != NO_TARGET))
    # Stirred, or in a file that is sorted by one target that one would follow from any other.
    both = both[np.argsort(both.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15))]
    a, b = (ours[0][both], ours[1]), (theirs[0][both], theirs[1])
    shares = [share for share in (_unexplained(a, b), _unexplained(b, a)) if share is not None]
    return min(shares, default=0) <= _LEFT_UNEXPLAINED


def _unexplained(given: Coded, other: Coded) -> float | None:
    """This returns how much `other` differs between rows that are alike in `given`, against any two
    rows.
    """
    order = np.argsort(given[0], kind="stable")
    causes, effects = given[0][order].astype(int), other[0][order].astype(int)
    alike = np.ones(max(len(order) - 1, 0), dtype=bool) if given[1] else np.diff(causes) == 0
    if not alike.any():
        return None
    codes = np.arange(NO_TARGET)
    apart = np.abs(codes[:, None] - codes) if other[1] else codes[:, None] != codes
    shares = np.bincount(effects, minlength=NO_TARGET) / len(effects)
    if alike.sum() * (1 - shares @ shares) < _FEWEST_DIFFERENCES:
        return None
    return float(apart[effects[:-1], effects[1:]][alike].mean() / (shares @ apart @ shares))
