"""Fit XGBoost, LightGBM or CatBoost with the most trees once, and ask it for fewer.

Exact because a round depends only on the seed and on the rounds before it. That ends where later
rounds change earlier trees, as under DART, and where CatBoost chooses a default by the number of
trees.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from planner.catalogue.recipe import Operation
from planner.execute.outputs import checked
from planner.execute.work import FitOutput

if TYPE_CHECKING:
    from planner.execute.shortcuts.prefixes import Matrices

_SIZES = ("n_estimators", "iterations", "num_boost_round", "num_trees")
_XGBOOST_DROPOUT = {"rate_drop", "skip_drop", "one_drop", "sample_type", "normalize_type"}
_CATBOOST_UNAFFECTED = {
    *("learning_rate", "depth", "max_depth", "l2_leaf_reg", "reg_lambda", "border_count"),
    *("random_strength", "subsample", "rsm", "colsample_bylevel", "random_state"),
    *("auto_class_weights", "class_weights", "scale_pos_weight"),
}
# With fewer trees than this, CatBoost may take fewer steps to estimate a leaf.
_CATBOOST_FEW_TREES = 200


def shared_part(predictor: Operation, training_rows: int | None) -> dict[str, Any] | None:
    given = predictor.parameters
    rest = {key: value for key, value in given.items() if key not in _SIZES}
    sizes = [given[key] for key in _SIZES if key in given]
    if len(sizes) > 1 or not all(type(size) is int and size > 0 for size in sizes):
        return None
    if predictor.name == "lightgbm":
        return rest if given.get("boosting_type", "gbdt") in ("gbdt", "goss") else None
    if predictor.name == "xgboost":
        drops_trees = given.keys() & _XGBOOST_DROPOUT
        return rest if given.get("booster", "gbtree") == "gbtree" and not drops_trees else None
    # Without a learning rate, CatBoost works one out from the number of trees.
    if sizes and "learning_rate" in rest and rest.keys() <= _CATBOOST_UNAFFECTED:
        return rest | {"few_trees": sizes[0] < _CATBOOST_FEW_TREES}
    return None


def outputs(
    name: str, estimators: Sequence[Any], stage: "Matrices", classes: int
) -> list[FitOutput]:
    sizes = [_size(name, each) for each in estimators]
    largest = estimators[sizes.index(max(sizes))]
    limits: list[dict[str, Any]]
    if name == "lightgbm":
        # A round that finds no split adds no tree, so the trees are counted after each round.
        trees: list[int] = []
        count = [lambda state: trees.append(state.model.current_iteration())]
        largest.fit(stage.train, stage.target, callbacks=count)
        limits = [{"num_iteration": trees[size - 1]} for size in sizes]
    elif name == "xgboost":
        largest.fit(stage.train, stage.target)
        limits = [{"iteration_range": (0, size)} for size in sizes]
    else:
        largest.fit(stage.train, stage.target)
        limits = [{"ntree_end": size} for size in sizes]
    return [_output(name, largest, stage.test, classes, limit) for limit in limits]


def _size(name: str, estimator: Any) -> int:
    if name == "xgboost":
        return int(estimator.get_num_boosting_rounds())
    given = estimator.get_params()
    return next(int(given[key]) for key in _SIZES if key in given)


def _output(name: str, fitted: Any, test: Any, classes: int, limit: dict[str, Any]) -> FitOutput:
    if not classes:
        return checked(fitted.predict(test, **limit), test.shape[0], classes)
    scores = fitted.predict_proba(test, **limit)
    if name == "lightgbm":
        # Its `predict` would walk all the trees again, and then do this.
        predicted = fitted.classes_[scores.argmax(axis=1)]
    else:
        predicted = fitted.predict(test, **limit)
    return checked(predicted, test.shape[0], classes, scores, fitted.classes_)
