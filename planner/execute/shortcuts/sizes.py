"""Fit the largest forest or boosting model once, and read the smaller sizes from it.

Exact because tree k depends only on the seed and on the trees before it, and predictions add the
trees up in order. That ends where the size feeds back into the fit: early stopping, out-of-bag
scores and warm starts take the plain path.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from planner.catalogue.recipe import Operation
from planner.execute.outputs import checked
from planner.execute.work import FitOutput

if TYPE_CHECKING:
    from planner.execute.shortcuts.prefixes import Matrices

SIZE = {
    "random_forest": "n_estimators",
    "extra_trees": "n_estimators",
    "gradient_boosting": "n_estimators",
    "hist_gradient_boosting": "max_iter",
}
_AUTOMATIC_STOPPING_ABOVE = 10_000


def shared_part(predictor: Operation, training_rows: int | None) -> dict[str, Any] | None:
    rest = {k: v for k, v in predictor.parameters.items() if k != SIZE[predictor.name]}
    if rest.get("oob_score") or rest.get("warm_start"):
        return None
    if predictor.name != "hist_gradient_boosting":
        return rest if rest.get("n_iter_no_change") is None else None
    small = training_rows is not None and training_rows <= _AUTOMATIC_STOPPING_ABOVE
    stopping = rest.get("early_stopping", "auto")
    return rest if stopping is False or (stopping == "auto" and small) else None


def outputs(
    name: str, estimators: Sequence[Any], stage: "Matrices", classes: int
) -> list[FitOutput]:
    sizes = [getattr(each, SIZE[name]) for each in estimators]
    fitted = estimators[sizes.index(max(sizes))].fit(stage.train, stage.target)
    stages = _boosted if hasattr(fitted, "staged_predict") else _averaged
    seen = getattr(fitted, "classes_", None)
    by_size = {
        size: checked(predicted, stage.test.shape[0], classes, scores, seen)
        for size, predicted, scores in stages(fitted, stage.test, set(sizes), classes > 0)
    }
    return [by_size[size] for size in sizes]


def _boosted(
    fitted: Any, test: Any, sizes: Collection[int], classifies: bool
) -> Iterator[tuple[int, Any, Any]]:
    if len(sizes) == 1:
        scores = fitted.predict_proba(test) if classifies else None
        yield max(sizes), fitted.predict(test), scores
        return
    probabilities = fitted.staged_predict_proba(test) if classifies else iter(())
    for size, predicted in enumerate(fitted.staged_predict(test), 1):
        scores = next(probabilities, None)
        if size in sizes:
            yield size, predicted, scores


def _averaged(
    fitted: Any, test: Any, sizes: Collection[int], classifies: bool
) -> Iterator[tuple[int, Any, Any]]:
    from sklearn.utils import check_array

    table = check_array(test, dtype=np.float32, accept_sparse="csr", ensure_all_finite="allow-nan")
    total: Any = 0.0
    for size, tree in enumerate(fitted.estimators_, 1):
        predict = tree.predict_proba if classifies else tree.predict
        # The first tree checks the input for all of them.
        total += predict(table, check_input=size == 1)
        if size in sizes:
            mean = total / size
            if classifies:
                yield size, fitted.classes_[mean.argmax(axis=1)], mean
            else:
                yield size, mean, None
