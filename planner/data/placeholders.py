"""A part whose targets are withheld, as a benchmark's test file has -1 in every row."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from planner.core.findings import Finding, blocking, error
from planner.core.folds import Codes
from planner.data.reading.grid import quoted, spell
from planner.resampling.parts import PARTS

_FEWEST_ROWS = 3
_BY_CHANCE = 1e-4


def placeholder_targets(
    target: NDArray[Any], parts: Codes, files: Mapping[str, str], *, has_classes: bool
) -> Iterator[Finding]:
    """`files` holds the name of each part's file, and is empty where a column gives the parts."""
    present = ~pd.isna(target)
    training = target[present & (parts == PARTS.index("train"))]
    for code, part in enumerate(PARTS):
        own = target[present & (parts == code)]
        if part == "train" or len(own) < _FEWEST_ROWS or not len(training):
            continue
        value = own[0].item() if isinstance(own[0], np.generic) else own[0]
        if (own != own[0]).any():
            continue
        share = float(np.mean(training == own[0]))
        if share ** len(own) > _BY_CHANCE:
            continue
        where = files.get(part, f"the {part} part")
        message = f"Every target in {where} is {quoted(spell(value))}, {_others(training, share)}."
        field = f"data.files.{part}" if files else "splits.column"
        fix = _leave_out(part, files)
        # A quantity may be tested at one level, such as a dose, that training lacks.
        could_be_real = not has_classes and isinstance(value, float) and value > 0
        if share or could_be_real:
            message += " If that is a placeholder for withheld targets, the scores mean nothing."
            fix += " If these are its real targets, say so under accept."
            yield blocking("data.placeholder_target", field, message, fix)
        else:
            message += " That is a placeholder for withheld targets, and cannot be scored."
            yield error("data.placeholder_target", field, message, fix)


def _others(training: NDArray[Any], share: float) -> str:
    if share:
        return f"as only {share:.0%} of the training targets are"
    if training.dtype.kind == "f":
        return f"while the training targets lie from {training.min():.3g} to {training.max():.3g}"
    return "which no training row has"


def _leave_out(part: str, files: Mapping[str, str]) -> str:
    if not files:
        return "Leave those rows out with data.only, and test on rows that have their targets."
    if part == "validation":
        return "Leave that file out."
    if "validation" in files:
        return f"Leave that file out, and take {files['validation']} as the test file."
    return f"Leave that file out, and have the plan split {files['train']} itself."
