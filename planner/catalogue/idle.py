"""Parameters that a library accepts and then ignores, unless another parameter switches them on.

A rule is listed only where it holds for any data. The tests fit each one, switched off and on.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from planner.catalogue.steps import Problem


@dataclass(frozen=True)
class Switch:
    key: str
    example: Any
    """This is a value that switches on."""
    is_on: Callable[[Any], bool]


@dataclass(frozen=True)
class Rule:
    """The parameters work where any one of the switches is on."""

    parameters: tuple[str, ...]
    switches: tuple[Switch, ...] = ()
    reason: str = ""
    """This is why they never work, where there is no switch."""
    holds: Callable[[Problem], bool] = lambda problem: True


def _is(key: str, *values: Any) -> Switch:
    return Switch(key, values[0], lambda value: value in values)


def _is_not(key: str, *values: Any, example: Any) -> Switch:
    return Switch(key, example, lambda value: value not in values)


def _needs(parameters: str, *switches: Switch) -> Rule:
    return Rule(tuple(parameters.split()), switches)


def _never(parameters: str, reason: str) -> Rule:
    return Rule(tuple(parameters.split()), reason=reason)


def _two_classes_only(parameters: str) -> Rule:
    def others(problem: Problem) -> bool:
        return problem.task == "regression" or len(problem.classes) > 2

    return Rule(tuple(parameters.split()), reason="it is for two classes", holds=others)


def _regression_only(parameters: str) -> Rule:
    reason = "it is for regression"
    return Rule(tuple(parameters.split()), (), reason, lambda p: p.task == "classification")


def _share(key: str) -> Switch:
    return _is_not(key, None, 1, example=0.8)


_WORDS = (_needs("stop_words token_pattern", _is("analyzer", "word")),)
_ELASTIC = _needs("l1_ratio", _is("penalty", "elasticnet"))
_STOPS_EARLY = _needs("validation_fraction", _is("early_stopping", True))
_INTERCEPT = _needs("intercept_scaling", _is("fit_intercept", True))
_ENCODED = "the columns are numbers by the time that it sees them"
_GOSS = _is("data_sample_strategy", "goss"), _is("boosting_type", "goss")
_BAGGING_SHARES = "subsample bagging_fraction pos_bagging_fraction neg_bagging_fraction"
_LIGHTGBM_ALIASES = {
    "subsample": "bagging_fraction",
    "subsample_freq": "bagging_freq",
    "colsample_bytree": "feature_fraction",
    "reg_alpha": "lambda_l1",
    "reg_lambda": "lambda_l2",
    "min_child_samples": "min_data_in_leaf",
    "min_child_weight": "min_sum_hessian_in_leaf",
    "min_split_gain": "min_gain_to_split",
}
"""Where a plan gives both names, LightGBM takes the second."""

RULES: dict[str, tuple[Rule, ...]] = {
    "tfidf": (*_WORDS, _needs("smooth_idf", _is("use_idf", True))),
    "counts": _WORDS,
    "hashing": _WORDS,
    "impute": (_needs("fill_value", _is("strategy", "constant")),),
    "robust_scaler": (_needs("quantile_range unit_variance", _is("with_scaling", True)),),
    "bins": (_needs("quantile_method", _is("strategy", "quantile")),),
    "pca": (
        _needs(
            "iterated_power n_oversamples power_iteration_normalizer",
            _is("svd_solver", "randomized", "auto"),
        ),
    ),
    "svd": (
        _needs("n_iter n_oversamples power_iteration_normalizer", _is("algorithm", "randomized")),
    ),
    "nmf": (
        _needs(
            "l1_ratio",
            _is_not("alpha_W", 0, example=0.01),
            _is_not("alpha_H", 0, "same", example=0.01),
        ),
        _needs("shuffle", _is("solver", "cd")),
    ),
    "nystroem": (
        _needs("degree", _is("kernel", "poly", "polynomial")),
        _needs("coef0", _is("kernel", "poly", "polynomial", "sigmoid")),
        _needs("gamma", _is_not("kernel", "linear", "cosine", "additive_chi2", example="rbf")),
    ),
    "logistic_regression": (
        _needs("intercept_scaling", _is("solver", "liblinear")),
        _INTERCEPT,
        _needs("l1_ratio", _is("penalty", "elasticnet", "deprecated")),
        _needs("C", _is_not("penalty", None, example="l2")),
    ),
    "perceptron": (_needs("alpha", _is_not("penalty", None, example="l2")), _ELASTIC, _STOPS_EARLY),
    "sgd": (
        _ELASTIC,
        _STOPS_EARLY,
        _needs("alpha", _is_not("penalty", None, example="l2"), _is("learning_rate", "optimal")),
        _needs("eta0", _is_not("learning_rate", "optimal", example="constant")),
        _needs("power_t", _is("learning_rate", "invscaling")),
        _needs(
            "epsilon", _is("loss", "huber", "epsilon_insensitive", "squared_epsilon_insensitive")
        ),
    ),
    "svm": (
        _needs("degree", _is("kernel", "poly")),
        _needs("coef0", _is("kernel", "poly", "sigmoid")),
        _needs("gamma", _is_not("kernel", "linear", example="rbf")),
    ),
    "linear_svm": (
        _needs("loss penalty", _is_not("multi_class", "crammer_singer", example="ovr")),
        _INTERCEPT,
    ),
    "gradient_boosting": (
        _needs("alpha", _is("loss", "huber", "quantile")),
        _needs("validation_fraction tol", _is_not("n_iter_no_change", None, example=5)),
        _never("criterion", "scikit-learn no longer uses it"),
    ),
    "hist_gradient_boosting": (
        _needs("quantile", _is("loss", "quantile")),
        _needs(
            "validation_fraction n_iter_no_change tol scoring", _is("early_stopping", True, "auto")
        ),
    ),
    "knn": (_needs("p", _is("metric", "minkowski")),),
    "multinomial_nb": (_needs("fit_prior", _is("class_prior", None)),),
    "bernoulli_nb": (_needs("fit_prior", _is("class_prior", None)),),
    "complement_nb": (_never("class_prior fit_prior", "its predictions use no priors"),),
    "lda": (_never("n_components", "it shapes only a projection, which a predictor never makes"),),
    "qda": (_needs("reg_param", _is("solver", "svd")),),
    "gaussian_process": (
        _never("n_restarts_optimizer", "the default kernel has nothing to optimise"),
    ),
    "mlp": (
        _needs("learning_rate momentum nesterovs_momentum power_t", _is("solver", "sgd")),
        _needs("power_t", _is("learning_rate", "invscaling")),
        _needs("beta_1 beta_2 epsilon", _is("solver", "adam")),
        _needs(
            "batch_size learning_rate_init shuffle early_stopping n_iter_no_change "
            "validation_fraction",
            _is("solver", "adam", "sgd"),
        ),
        _needs("max_fun", _is("solver", "lbfgs")),
        _STOPS_EARLY,
    ),
    "xgboost": (
        _needs(
            "max_depth max_leaves min_child_weight gamma subsample colsample_bytree "
            "colsample_bylevel colsample_bynode max_bin max_delta_step num_parallel_tree",
            _is_not("booster", "gblinear", example="gbtree"),
        ),
        _needs("max_bin max_leaves", _is_not("tree_method", "exact", example="hist")),
        _needs("rate_drop skip_drop one_drop sample_type normalize_type", _is("booster", "dart")),
        _needs("huber_slope", _is("objective", "reg:pseudohubererror")),
        _needs("quantile_alpha", _is("objective", "reg:quantileerror")),
        _needs("tweedie_variance_power", _is("objective", "reg:tweedie")),
        _needs("sampling_method", _share("subsample")),
        _never("max_cat_to_onehot max_cat_threshold", _ENCODED),
        _two_classes_only("scale_pos_weight"),
    ),
    "lightgbm": (
        _needs(
            _BAGGING_SHARES,
            _is_not("subsample_freq", None, 0, example=1),
            _is_not("bagging_freq", None, 0, example=1),
        ),
        _needs("subsample_freq bagging_freq", *map(_share, _BAGGING_SHARES.split())),
        *(_needs(alias, _is(name, None)) for alias, name in _LIGHTGBM_ALIASES.items()),
        _needs(
            "drop_rate max_drop skip_drop uniform_drop xgboost_dart_mode",
            _is("boosting_type", "dart"),
        ),
        _needs("top_rate other_rate", *_GOSS),
        _needs("linear_lambda", _is("linear_tree", True)),
        _needs("alpha", _is("objective", "huber", "quantile")),
        _needs("fair_c", _is("objective", "fair")),
        _needs("poisson_max_delta_step", _is("objective", "poisson")),
        _needs("tweedie_variance_power", _is("objective", "tweedie")),
        _needs(
            "monotone_penalty monotone_constraints_method",
            _is_not("monotone_constraints", None, example=[1, 0, 0]),
        ),
        _two_classes_only("pos_bagging_fraction neg_bagging_fraction"),
        Rule(
            ("scale_pos_weight", "is_unbalance"),
            (_is("objective", "multiclassova", "multiclass_ova", "ova", "ovr"),),
            holds=lambda problem: len(problem.classes) > 2,
        ),
        Rule(
            ("scale_pos_weight", "is_unbalance", "class_weight", "sigmoid"),
            reason="it is for classes",
            holds=lambda problem: problem.task == "regression",
        ),
        _regression_only("reg_sqrt"),
    ),
    "catboost": (
        _needs("min_data_in_leaf min_child_samples", _is("grow_policy", "Depthwise", "Lossguide")),
        Rule(
            ("bagging_temperature",),
            (_is("bootstrap_type", "Bayesian"),),
            # With more classes, Bayesian is its default.
            holds=lambda problem: problem.task == "regression" or len(problem.classes) == 2,
        ),
        _needs("mvs_reg", _is("bootstrap_type", "MVS", None)),
        _needs("model_shrink_mode", _is_not("model_shrink_rate", None, 0, example=0.1)),
        _needs(
            "od_type od_wait od_pval best_model_min_trees",
            _is_not("eval_fraction", None, example=0.2),
        ),
        _never("one_hot_max_size max_ctr_complexity model_size_reg", _ENCODED),
    ),
}

NO_SHAPE = (
    *("n_jobs", "verbose", "copy", "copy_X", "copy_X_train", "warm_start", "cache_size"),
    *("oob_score", "compute_score", "store_covariance", "leaf_size", "precompute"),
    *("importance_type", "eval_metric", "custom_metric", "sparse_output"),
)
"""These concern speed or bookkeeping. Setting one is harmless, and tuning one tries nothing."""


def broken_rule(
    step: str, parameter: str, values: Mapping[str, Sequence[Any]], problem: Problem
) -> Rule | None:
    """`values` holds all that each parameter of the step takes in any setting."""
    for rule in RULES.get(step, ()):
        if parameter in rule.parameters and rule.holds(problem):
            tried = (
                switch.is_on(value)
                for switch in rule.switches
                for value in values.get(switch.key, [None])
            )
            if not any(tried):
                return rule
    return None
