"""Each rule about an idle parameter is held against the library itself."""

import warnings

import numpy as np
import pytest

from planner.catalogue.idle import RULES, broken_rule
from planner.catalogue.steps import Problem, defaults, make_estimator
from planner.catalogue.table import STEPS

RANDOM = np.random.RandomState(0)
TABLE = RANDOM.uniform(0.01, 1, (150, 3))
VALUES = 3 * TABLE[:, 0] + 2 * TABLE[:, 1] * TABLE[:, 2] + RANDOM.uniform(size=150)
TEXTS = ["the cat sat on a mat", "a dog and the cat", "the end of it"]
CLASSES = ("classification", ("no", "yes"))
NUMBERS = ("regression", ())
MANY = ("classification", ("a", "b", "c"))

QUICK = {
    "mlp": {"max_iter": 12, "hidden_layer_sizes": [4]},
    "hist_gradient_boosting": {"max_iter": 12},
    "gradient_boosting": {"n_estimators": 12},
    "xgboost": {"n_estimators": 5},
    "lightgbm": {"n_estimators": 8, "learning_rate": 0.5},
    "catboost": {"iterations": 5},
    "pca": {"n_components": 1, "n_oversamples": 1},
    "svd": {"n_components": 1, "n_oversamples": 1},
}
CHAR = {"analyzer": "char"}
# The step, the kind of target, what switches the parameters off, and a value for each of them.
IDLE = [
    *(
        (name, CLASSES, CHAR, {"stop_words": "english", "token_pattern": "t"})
        for name in ("tfidf", "counts", "hashing")
    ),
    ("tfidf", CLASSES, {"use_idf": False}, {"smooth_idf": False}),
    ("impute", CLASSES, {}, {"fill_value": 7}),
    (
        "robust_scaler",
        CLASSES,
        {"with_scaling": False},
        {"quantile_range": [10, 90], "unit_variance": True},
    ),
    ("bins", CLASSES, {"strategy": "uniform"}, {"quantile_method": "inverted_cdf"}),
    ("pca", CLASSES, {"svd_solver": "full"}, {"iterated_power": 1, "n_oversamples": 5}),
    ("svd", CLASSES, {"algorithm": "arpack"}, {"n_iter": 1, "n_oversamples": 5}),
    ("nmf", CLASSES, {}, {"l1_ratio": 1}),
    ("nmf", CLASSES, {"solver": "mu"}, {"shuffle": True}),
    ("nystroem", CLASSES, {}, {"degree": 2, "coef0": 3}),
    ("nystroem", CLASSES, {"kernel": "linear"}, {"gamma": 3}),
    ("logistic_regression", CLASSES, {}, {"intercept_scaling": 9}),
    ("logistic_regression", CLASSES, {"penalty": "l2", "solver": "saga"}, {"l1_ratio": 0.9}),
    ("logistic_regression", CLASSES, {"penalty": None}, {"C": 0.01}),
    ("perceptron", CLASSES, {}, {"alpha": 0.01, "validation_fraction": 0.4}),
    ("perceptron", CLASSES, {"penalty": "l2"}, {"l1_ratio": 0.9}),
    ("sgd", CLASSES, {}, {"l1_ratio": 0.9, "eta0": 1, "power_t": 0.1, "validation_fraction": 0.4}),
    ("sgd", NUMBERS, {"penalty": None}, {"alpha": 0.1, "epsilon": 0.5}),
    ("svm", CLASSES, {}, {"degree": 2, "coef0": 1}),
    ("svm", NUMBERS, {"kernel": "linear"}, {"gamma": 0.01}),
    ("linear_svm", MANY, {"multi_class": "crammer_singer"}, {"loss": "hinge", "penalty": "l1"}),
    ("linear_svm", CLASSES, {"fit_intercept": False}, {"intercept_scaling": 9}),
    (
        "gradient_boosting",
        NUMBERS,
        {},
        {"alpha": 0.2, "validation_fraction": 0.4, "tol": 9, "criterion": "squared_error"},
    ),
    (
        "hist_gradient_boosting",
        NUMBERS,
        {"early_stopping": False},
        {"validation_fraction": 0.4, "tol": 9},
    ),
    ("knn", CLASSES, {"metric": "euclidean"}, {"p": 1}),
    ("multinomial_nb", CLASSES, {"class_prior": {"no": 0.9, "yes": 0.1}}, {"fit_prior": False}),
    ("bernoulli_nb", CLASSES, {"class_prior": {"no": 0.9, "yes": 0.1}}, {"fit_prior": False}),
    ("complement_nb", CLASSES, {}, {"class_prior": {"no": 0.9, "yes": 0.1}, "fit_prior": False}),
    ("lda", MANY, {}, {"n_components": 1}),
    ("qda", CLASSES, {"solver": "eigen"}, {"reg_param": 0.5}),
    ("gaussian_process", CLASSES, {}, {"n_restarts_optimizer": 2}),
    (
        "mlp",
        CLASSES,
        {},
        {"learning_rate": "invscaling", "momentum": 0.1, "max_fun": 2, "validation_fraction": 0.4},
    ),
    ("mlp", CLASSES, {"solver": "sgd"}, {"beta_1": 0.1, "epsilon": 1, "power_t": 0.1}),
    (
        "mlp",
        NUMBERS,
        {"solver": "lbfgs"},
        {"batch_size": 9, "learning_rate_init": 1, "early_stopping": True},
    ),
    (
        "xgboost",
        NUMBERS,
        {},
        {
            "rate_drop": 0.8,
            "huber_slope": 0.1,
            "tweedie_variance_power": 1.1,
            "max_cat_to_onehot": 9,
        },
    ),
    ("xgboost", CLASSES, {"booster": "gblinear"}, {"max_depth": 1, "subsample": 0.5, "gamma": 3}),
    ("xgboost", CLASSES, {"tree_method": "exact"}, {"max_bin": 3, "max_leaves": 2}),
    ("xgboost", MANY, {}, {"scale_pos_weight": 9}),
    ("xgboost", NUMBERS, {}, {"scale_pos_weight": 9}),
    (
        "lightgbm",
        CLASSES,
        {},
        {"subsample": 0.5, "bagging_fraction": 0.5, "pos_bagging_fraction": 0.5, "bagging_freq": 1},
    ),
    (
        "lightgbm",
        CLASSES,
        {},
        {"drop_rate": 0.9, "top_rate": 0.5, "linear_lambda": 9, "reg_sqrt": True},
    ),
    (
        "lightgbm",
        CLASSES,
        {"lambda_l2": 1, "min_data_in_leaf": 5},
        {"reg_lambda": 50, "min_child_samples": 50},
    ),
    (
        "lightgbm",
        NUMBERS,
        {},
        {"alpha": 0.1, "fair_c": 0.1, "scale_pos_weight": 9, "class_weight": "balanced"},
    ),
    ("lightgbm", MANY, {}, {"scale_pos_weight": 9}),
    (
        "catboost",
        CLASSES,
        {},
        {"min_data_in_leaf": 50, "bagging_temperature": 5, "one_hot_max_size": 9},
    ),
    ("catboost", NUMBERS, {"bootstrap_type": "Bernoulli"}, {"mvs_reg": 9}),
]


def output(name, parameters, problem):
    classes = len(problem.classes)
    target = np.argsort(np.argsort(VALUES)) ** 2 * classes // 150**2 if classes else VALUES
    table = TEXTS if STEPS[name].kind == "text" else TABLE.copy()
    if name == "impute":
        table[0, 0] = np.nan
    step = make_estimator(name, QUICK.get(name, {}) | parameters, problem)
    with warnings.catch_warnings(action="ignore"):
        step.fit(table, target[: len(table)])
        methods = ("predict_proba", "decision_function", "predict", "transform")
        made = next(getattr(step, each) for each in methods if hasattr(step, each))(table)
    return made.toarray() if hasattr(made, "toarray") and name != "hashing" else made


def differ(first, second):
    if first.shape != second.shape:
        return True
    return bool(abs(first - second).max() > 1e-12)


@pytest.mark.parametrize(
    ("name", "kind", "off", "values"),
    [pytest.param(*row, marks=[pytest.mark.slow] if STEPS[row[0]].booster else []) for row in IDLE],
    ids=[f"{row[0]}.{next(iter(row[3]))}" for row in IDLE],
)
def test_an_idle_parameter_changes_nothing_until_the_advice_is_followed(name, kind, off, values):
    if STEPS[name].booster:
        pytest.importorskip(name)
    problem = Problem(kind[0], 1, kind[1])
    plain = output(name, off, problem)
    for key, value in values.items():
        assert not differ(plain, output(name, off | {key: value}, problem)), key
        given = off | {key: value}
        stated = {k: [v] for k, v in (defaults(STEPS[name], problem) | given).items()}
        rule = broken_rule(name, key, stated, problem)
        assert rule, key
        if rule.switches and (name, key) not in ONLY_WITH_MORE:
            switch = rule.switches[0]
            on = {k: v for k, v in off.items() if k != switch.key}
            on |= {} if switch.example is None else {switch.key: switch.example}
            assert differ(output(name, on, problem), output(name, on | {key: value}, problem)), key


# Switched on, these show only under other data or a second change.
ONLY_WITH_MORE = {("bins", "quantile_method"), ("linear_svm", "penalty")}


def test_every_step_with_rules_is_tried():
    assert {row[0] for row in IDLE} == set(RULES)
