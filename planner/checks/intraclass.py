"""The intraclass correlation (ICC) says how much more alike rows are when they share a value."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special, stats

from planner.core.folds import Codes

FloatMatrix = NDArray[np.float64]

_MOST_LEVELS = 8
_FEWEST_CHANCES = 8


@dataclass(frozen=True)
class ICC:
    share: float = 0.0
    """This share of the variance lies between the values."""
    p: float = 1.0

    def reaches(self, share: float, p: float) -> bool:
        return self.share >= share and self.p < p


def as_scores(cells: NDArray[Any]) -> FloatMatrix:
    """Numbers become one column of ranks, and labels a 0/1 column for each common one.

    Every column is centred. Whole numbers of an integer type are classes, so they are labels.
    """
    if cells.dtype.kind == "f":
        known = ~np.isnan(cells)
        scores = np.zeros((len(cells), 1))
        scores[known, 0] = stats.rankdata(cells[known]) - (known.sum() + 1) / 2
        return scores
    codes = pd.factorize(cells)[0] + 1
    common = np.argsort(-np.bincount(codes), kind="stable")[:_MOST_LEVELS]
    marks = (codes[:, None] == common).astype(float)
    return np.asarray(marks - marks.mean(axis=0))


def means_by(codes: Codes, scores: FloatMatrix) -> FloatMatrix:
    sizes = np.bincount(codes)
    return np.column_stack([np.bincount(codes, column) / sizes for column in scores.T])


def icc(codes: Codes, scores: FloatMatrix, *, against_next: bool = False) -> ICC:
    """This is a one-way analysis of variance. The codes run from 0 with none left out.

    With `against_next`, each value is set against the next one only. People of one age are hardly
    more alike than people a year apart, while patient 17 has nothing in common with patient 18.
    """
    sizes = np.bincount(codes)
    rows, count = len(codes), len(sizes)
    squares = (scores**2).sum(axis=1)
    if count < 2 or rows == count or not squares.any():
        return ICC()
    # Where nearly all rows score the same, most values look pure by luck.
    evenness = squares.mean() ** 2 / (squares**2).mean()
    if (rows - count) * evenness < _FEWEST_CHANCES:
        return ICC()
    means = means_by(codes, scores)
    explained = float(sizes @ (means**2).sum(axis=1))
    total = squares.sum() / (rows - 1)
    within = max((squares.sum() - explained) / (rows - count), 1e-9 * total)
    if against_next:
        steps = (np.diff(means, axis=0) ** 2).sum(axis=1)
        noise = 1 / sizes[1:] + 1 / sizes[:-1]
        between = float((steps / noise).mean())
        # Successive differences overlap, which costs a third of the degrees of freedom.
        freedom, size = 2 * (count - 1) / 3, float((2 / noise).mean())
    else:
        between, freedom = explained / (count - 1), count - 1
        size = (rows - (sizes**2).sum() / rows) / (count - 1)
    share = min((between - within) / size / total, 1 - within / total)
    return ICC(float(share), float(special.fdtrc(freedom, rows - count, between / within)))
