"""Search once for the most neighbours, and read every smaller k and both weightings from that.

Exact because the k nearest rows are the first k of a longer list, unless distances tie. Which of
the tied rows scikit-learn takes, and in which order it adds them up, depends on k. So wherever a
tie could change an answer, scikit-learn is asked again with that k.
"""

import copy
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from planner.catalogue.recipe import Operation
from planner.execute.outputs import checked
from planner.execute.work import FitOutput

if TYPE_CHECKING:
    from planner.execute.shortcuts.prefixes import Matrices

# Under a measure that is no true distance, what a tree finds may depend on k.
_METRICS = ("minkowski", "euclidean", "l2", "manhattan", "cityblock", "l1", "chebyshev", "cosine")
# A few more neighbours show where a tie at the last place ends.
_SPARE_NEIGHBOURS = 5
# A tree's bounds are rounded, so distances count as tied within this share of the largest.
_TIED_WITHIN = 1e-10
_EVEN_WITHIN = 1e-6


def shared_part(predictor: Operation, training_rows: int | None) -> dict[str, Any] | None:
    rest = dict(predictor.parameters)
    k, weights = rest.pop("n_neighbors", 5), rest.pop("weights", "uniform")
    if type(k) is not int or k < 1 or weights not in ("uniform", "distance"):
        return None
    is_plain = rest.get("metric", "minkowski") in _METRICS and "metric_params" not in rest
    return rest if is_plain else None


def outputs(
    name: str, estimators: Sequence[Any], stage: "Matrices", classes: int
) -> list[FitOutput]:
    # From half of the rows on, scikit-learn searches in another way, which rounds differently.
    half = len(stage.target) // 2
    few = [each for each in estimators if each.n_neighbors < half]
    many = [each for each in estimators if each.n_neighbors >= half]
    found = {}
    for alike in filter(None, (few, many)):
        search = _Search(max(alike, key=lambda each: each.n_neighbors), stage)
        for each in alike:
            found[each] = search.output(each.n_neighbors, each.weights, classes)
    return [found[each] for each in estimators]


class _Search:
    def __init__(self, largest: Any, stage: "Matrices") -> None:
        self._fitted, self._test = largest.fit(stage.train, stage.target), stage.test
        # A k above the number of rows is left to raise scikit-learn's error.
        k = largest.n_neighbors
        count = max(k, min(k + _SPARE_NEIGHBOURS, len(stage.target)))
        self._distances, self._nearest = largest.kneighbors(stage.test, count)
        self._targets = stage.target[self._nearest]
        self._has_tree = largest._fit_method != "brute"
        self._tolerance = _TIED_WITHIN * self._distances.max() if self._has_tree else 0.0

    def output(self, k: int, weights: str, classes: int) -> FitOutput:
        model = copy.copy(self._fitted)
        model.n_neighbors, model.weights = k, weights
        rows = len(self._nearest)
        if classes and weights == "uniform":
            scores = self._shares_of_votes(model)
            return checked(model.classes_[scores.argmax(1)], rows, classes, scores, model.classes_)
        unsure = self._tied_at_the_end(k)
        if classes:
            # The order of equal weights changes no probability, but it can tip an even vote.
            unsure |= self._tied_within(k) & self._has_even_vote(model)
        else:
            unsure |= self._tied_within(k)
        distances, nearest = self._distances[:, :k].copy(), self._nearest[:, :k].copy()
        again, table = self._to_ask_again(unsure)
        if again.any():
            distances[again], nearest[again] = model.kneighbors(table)
        model = _with_neighbours(model, distances, nearest)
        if not classes:
            return checked(model.predict(self._test), rows, classes)
        scores = model.predict_proba(self._test)
        return checked(model.predict(self._test), rows, classes, scores, model.classes_)

    def _has_even_vote(self, model: Any) -> NDArray[np.bool_]:
        k = model.n_neighbors
        voter = _with_neighbours(model, self._distances[:, :k], self._nearest[:, :k])
        shares = voter.predict_proba(self._test)
        return np.asarray((shares > shares.max(axis=1, keepdims=True) - _EVEN_WITHIN).sum(1) > 1)

    def _shares_of_votes(self, model: Any) -> NDArray[np.float64]:
        k = model.n_neighbors
        votes = [(self._targets[:, :k] == label).sum(axis=1) for label in model.classes_]
        shares: NDArray[np.float64] = np.column_stack(votes) / k
        again, table = self._to_ask_again(self._tied_at_the_end(k))
        if again.any():
            shares[again] = model.predict_proba(table)
        return shares

    def _tied_at_the_end(self, k: int) -> NDArray[np.bool_]:
        """Mark the rows where another choice of the last neighbours could change the answer."""
        distance, target = self._distances[:, [k - 1]], self._targets[:, [k - 1]]
        tied = np.abs(self._distances - distance) <= self._tolerance
        differs = (self._targets != target) | (self._distances != distance)
        # Where the tie reaches the end of the list, unseen rows may belong to it.
        matters = (tied & differs).any(axis=1) | tied[:, -1]
        return np.asarray(tied[:, k:].any(axis=1) & matters)

    def _tied_within(self, k: int) -> NDArray[np.bool_]:
        """Mark the rows where another order of the first k could change how a sum rounds."""
        tied = np.diff(self._distances[:, :k]) <= self._tolerance
        return np.asarray((tied & (np.diff(self._targets[:, :k]) != 0)).any(axis=1))

    def _to_ask_again(self, unsure: NDArray[np.bool_]) -> tuple[NDArray[np.bool_], Any]:
        """A tree answers row by row. Matrix products round by a row's place, so all are asked."""
        if not self._has_tree:
            return np.full(len(unsure), unsure.any()), self._test
        return unsure, self._test[unsure]


def _with_neighbours(model: Any, distances: NDArray[Any], nearest: NDArray[Any]) -> Any:
    """The library then weighs and adds up these neighbours itself, so the sums round alike."""

    def kneighbors(_: Any, return_distance: bool = True) -> Any:
        return (distances.copy(), nearest) if return_distance else nearest

    model = copy.copy(model)
    model.kneighbors = kneighbors
    return model
