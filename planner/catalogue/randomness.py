"""Which steps give a noticeably different model under another seed.

Steps that use the seed only to break ties or to start a convex solver are not among them.
"""

from collections.abc import Mapping
from typing import Any

from planner.catalogue.steps import inner_step

ALWAYS_RANDOM = (
    *("random_forest", "extra_trees", "bagging", "catboost", "mlp", "sgd", "perceptron"),
    *("random_oversampling", "random_undersampling", "smote", "borderline_smote", "adasyn"),
    *("nystroem", "survival_forest"),
)
_SHARES = (
    *("subsample", "bagging_fraction", "pos_bagging_fraction", "neg_bagging_fraction"),
    *("colsample_bytree", "colsample_bylevel", "colsample_bynode"),
    *("feature_fraction", "feature_fraction_bynode"),
)
_TREES = ("decision_tree", "gradient_boosting", "hist_gradient_boosting")
_STOPS_EARLY_ABOVE = 10_000
"""With more rows, scikit-learn's histogram boosting sets random ones aside to stop on."""


def is_random(name: str, given: Mapping[str, Any], training_rows: int) -> bool:
    if name in ALWAYS_RANDOM:
        return True
    if given.get("estimator") is not None:
        return is_random(*inner_step(given["estimator"]), training_rows)
    if name in ("xgboost", "lightgbm"):
        ways = (given.get(key) for key in ("booster", "boosting_type", "data_sample_strategy"))
        draws = any(way in ("dart", "goss") for way in ways) or given.get("extra_trees")
        return bool(draws) or any(given.get(key) not in (None, 1) for key in _SHARES)
    if name not in _TREES:
        return False
    # As text, because `max_features: 1` draws one feature and `1.0` takes them all.
    if repr(given.get("max_features")) not in ("None", "1.0") or given.get("subsample", 1) != 1:
        return True
    if name == "hist_gradient_boosting":
        stops = given.get("early_stopping", "auto")
        return training_rows > _STOPS_EARLY_ABOVE if stops == "auto" else bool(stops)
    return given.get("splitter") == "random" or given.get("n_iter_no_change") is not None
