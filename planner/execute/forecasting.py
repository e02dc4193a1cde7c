"""A student's own forecast may rest on no later test row, whose lags hold the answer.

Asking for one time after another would break code that counts its steps from the end of training.
So a time's forecast is the one given when the test part ends there.
"""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np

from planner.core.folds import Codes
from planner.execute.outputs import UnusableModelError
from planner.execute.work import FitOutput

_TRIED_ENDS = 10
"""A model that so many shorter parts leave unmoved is taken to read no later row."""
_ROUNDING = 1e-6

Ask = Callable[[Any, int], FitOutput]
"""It takes an estimator, and gives its output for so many of the first test rows."""


def without_later_rows(estimator: Any, ask: Ask, times: Codes, *, has_classes: bool) -> FitOutput:
    """`times` are those of the test rows, ascending."""
    unasked = _copy_of(estimator)  # A model may remember the rows that it was asked about.
    whole = ask(estimator, len(times))
    ends = (np.flatnonzero(np.diff(times)) + 1).tolist()
    tried = ends
    # Bare labels agree by chance too often for a sample to tell.
    if len(ends) > _TRIED_ENDS and not (has_classes and whole.scores is None):
        tried = [ends[round(n)] for n in np.linspace(0, len(ends) - 1, _TRIED_ENDS)]
    if all(_begins(whole, _shorter(ask, estimator, end)) for end in tried):
        return whole
    parts = [
        _shorter(ask, _copy_of(unasked), end).of_rows(np.arange(start, end))
        for start, end in zip([0, *ends], [*ends, len(times)], strict=True)
    ]
    scores = [part.scores for part in parts if part.scores is not None]
    return replace(
        whole,
        predicted=np.concatenate([part.predicted for part in parts]),
        scores=np.concatenate(scores) if len(scores) == len(parts) else None,
    )


def _shorter(ask: Ask, estimator: Any, end: int) -> FitOutput:
    try:
        return ask(estimator, end)
    except MemoryError:
        raise
    except Exception as fault:
        raise UnusableModelError(
            f"A forecast gets only the test rows up to its own time, and with the first {end:,} "
            f"the model failed. {type(fault).__name__}: {fault}"
        ).with_traceback(fault.__traceback__) from None


def _begins(whole: FitOutput, part: FitOutput) -> bool:
    for every, first in ((whole.predicted, part.predicted), (whole.scores, part.scores)):
        if every is not None and first is not None:
            allowed = _ROUNDING * float(np.ptp(every))
            if not np.allclose(every[: len(first)], first, rtol=_ROUNDING, atol=allowed):
                return False
    return True


def _copy_of(estimator: Any) -> Any:
    try:
        return deepcopy(estimator)
    except Exception:
        return estimator  # Some fitted models hold a session or a lock.
