"""These tables say what the field calls each step and parameter of a model."""

from collections.abc import Mapping
from typing import Any

from planner.core.numbers import stated
from planner.core.words import listing, words
from planner.report.links import cite

_BOOSTED = "a gradient-boosted tree ensemble"

STEP_TERMS = {
    "tabular": "median imputation and standardisation of the numerical features, and one-hot "
    "encoding of the categorical ones",
    "date_parts": "splitting dates into year, month, day, weekday and hour",
    "tfidf": f"TF-IDF weighting{cite('salton1988')} of {{tokens}}",
    "counts": "counting {tokens}",
    "hashing": "feature hashing of {tokens}",
    "embed": "embedding with a frozen pretrained encoder",
    "pixels": "resizing each image to {image} and scaling their values to lie between 0 and 1",
    "one_hot": "one-hot encoding",
    "ordinal": "ordinal encoding",
    "target_encoder": "target encoding",
    "impute": "imputation of missing values",
    "knn_impute": "nearest-neighbour imputation of missing values",
    "standard_scaler": "standardisation",
    "robust_scaler": "scaling by the median and the interquartile range",
    "min_max_scaler": "min–max scaling",
    "max_abs_scaler": "scaling by the largest absolute value",
    "normalizer": "scaling each observation to unit norm",
    "power_transformer": "a power transformation",
    "quantile_transformer": "a quantile transformation",
    "binarizer": "binarisation",
    "bins": "discretisation into bins",
    "polynomial": "a polynomial expansion",
    "splines": "a B-spline expansion",
    "pca": "principal component analysis",
    "svd": "a truncated singular value decomposition",
    "nmf": "non-negative matrix factorisation",
    "nystroem": "a Nyström kernel approximation",
    "variance_threshold": "removal of features with low variance",
    "select_k_best": "univariate feature selection",
    "select_percentile": "univariate feature selection",
    "select_from_model": "model-based feature selection",
    "rfe": "recursive feature elimination",
    "random_oversampling": "random oversampling of the training data",
    "random_undersampling": "random undersampling of the training data",
    "smote": f"oversampling of the training data with SMOTE{cite('chawla2002')}",
    "borderline_smote": "oversampling of the training data with Borderline-SMOTE",
    "adasyn": "oversampling of the training data with ADASYN",
    "tomek_links": "removal of Tomek links from the training data",
    "logistic_regression": f"a logistic regression model{cite('cox1958')}",
    "linear_regression": "a least-squares linear regression model",
    "ridge": f"a ridge regression model{cite('hoerl1970')}",
    "lasso": f"a lasso regression model{cite('tibshirani1996')}",
    "elastic_net": "an elastic-net regression model",
    "huber": "a Huber regression model",
    "bayesian_ridge": "a Bayesian ridge regression model",
    "poisson_regression": "a Poisson regression model",
    "perceptron": "a perceptron",
    "sgd": "a linear model fitted by stochastic gradient descent",
    "svm": f"a support vector machine{cite('cortes1995')}",
    "linear_svm": f"a linear support vector machine{cite('cortes1995')}",
    "decision_tree": "a decision tree",
    "random_forest": f"a random forest{cite('breiman2001')}",
    "extra_trees": "an ensemble of extremely randomised trees",
    "bagging": "a bagged ensemble",
    "adaboost": "an AdaBoost ensemble",
    "gradient_boosting": f"{_BOOSTED}{cite('friedman2001')}",
    "hist_gradient_boosting": f"{_BOOSTED}{cite('friedman2001')} on binned features",
    "xgboost": f"{_BOOSTED} fitted by XGBoost{cite('chen2016')}",
    "lightgbm": f"{_BOOSTED} fitted by LightGBM{cite('ke2017')}",
    "catboost": f"{_BOOSTED} fitted by CatBoost{cite('prokhorenkova2018')}",
    "knn": f"a k-nearest-neighbour model{cite('cover1967')}",
    "nearest_centroid": "a nearest-centroid classifier",
    "gaussian_nb": "a Gaussian naive Bayes classifier",
    "multinomial_nb": "a multinomial naive Bayes classifier",
    "complement_nb": "a complement naive Bayes classifier",
    "bernoulli_nb": "a Bernoulli naive Bayes classifier",
    "lda": "a linear discriminant classifier",
    "qda": "a quadratic discriminant classifier",
    "gaussian_process": "a Gaussian process model",
    "mlp": "a multilayer perceptron",
    "calibrated": "a classifier with calibrated probabilities",
    "last_value": "a naive forecast that repeated the latest value known at the horizon",
    "seasonal_naive": "a naive forecast that repeated the latest known value from the same point "
    "of the season",
    "cox": f"a Cox proportional hazards model{cite('cox1972')}",
    "survival_forest": f"a random survival forest{cite('ishwaran2008')}",
}

IMPLIED: dict[str, dict[str, Any]] = {
    "logistic_regression": {"penalty": "l2", "C": 1.0},
    "ridge": {"alpha": 1.0},
    "lasso": {"alpha": 1.0},
    "svm": {"kernel": "rbf"},
    "knn": {"n_neighbors": 5},
    "random_forest": {"n_estimators": 100},
    "cox": {"alpha": 0.0001},
    "survival_forest": {"n_estimators": 100},
    "impute": {"strategy": "mean"},
}
"""A reader would otherwise have to look up these defaults."""

_NOUNS = {
    "C": "the inverse regularisation strength C",
    "alpha": "the regularisation strength",
    "multinomial_nb.alpha": "the smoothing parameter",
    "complement_nb.alpha": "the smoothing parameter",
    "bernoulli_nb.alpha": "the smoothing parameter",
    "gamma": "the parameter gamma",
    "svm.gamma": "the kernel coefficient",
    "l1_ratio": "the share of the L1 penalty",
    "n_estimators": "the ensemble size",
    "n_neighbors": "the number of neighbours",
    "n_components": "the number of components",
    "max_depth": "the maximum depth",
    "max_features": "the maximum number of features",
    "max_iter": "the maximum number of iterations",
    "max_leaf_nodes": "the maximum number of leaves",
    "num_leaves": "the maximum number of leaves",
    "min_samples_leaf": "the minimum leaf size",
    "min_samples_split": "the minimum size of a node to be split",
    "min_df": "the minimum document frequency",
    "max_df": "the maximum document frequency",
    "ngram_range": "the range of n-gram lengths",
    "learning_rate": "the learning rate",
    "hidden_layer_sizes": "the layout of the hidden layers",
    "class_weight": "the class weighting",
    "select_k_best.k": "the number of selected features",
    "kernel": "the kernel",
    "pixels.size": "the side of the image",
    "embed.model": "the encoder",
    "degree": "the degree",
}
_PHRASES = {
    "C": "C = {}",
    "solver": "the {} solver",
    "kernel": "a {} kernel",
    "penalty": "an {} penalty",
    "max_iter": "at most {} iterations",
    "n_neighbors": "{} neighbours",
    "random_forest.n_estimators": "{} trees",
    "survival_forest.n_estimators": "{} trees",
    "n_components": "{} components",
    "max_depth": "a maximum depth of {}",
    "class_weight": "{} class weights",
    "impute.strategy": "the {} value",
}
_VALUES = {"rbf": "radial basis function", "poly": "polynomial", "l1": "L1", "l2": "L2"}
_TOKENS = {"word": "word", "char": "character", "char_wb": "character"}


def step_term(name: str, parameters: Mapping[str, Any], tuned: set[str]) -> str:
    """The term is a noun phrase, with the parameters that are fixed."""
    term, fixed = STEP_TERMS[name], IMPLIED.get(name, {}) | dict(parameters)
    if "l1_ratio" in {*fixed, *tuned} and "penalty" not in parameters:
        fixed.pop("penalty", None)
    if name in ("tfidf", "counts", "hashing"):
        term = term.format(tokens=_tokens(fixed, tuned))
    if name == "pixels":
        size, kind = fixed.pop("size", 32), "greyscale" if fixed.pop("grey", False) else "colour"
        shape = "a square of" if "size" in tuned else f"{size} × {size}"
        pixels = "pixels" if "grey" in tuned else f"{kind} pixels"
        term = term.format(image=f"{shape} {pixels}")
    phrases = [_fixed(name, key, value) for key, value in fixed.items() if key not in tuned]
    return f"{term} with {listing(phrases)}" if phrases else term


def _tokens(fixed: dict[str, Any], tuned: set[str]) -> str:
    analyzer, (least, most) = fixed.pop("analyzer", "word"), fixed.pop("ngram_range", (1, 1))
    if "analyzer" in tuned:
        return "n-grams"
    unit = _TOKENS.get(analyzer, "word")
    within = " within words" if analyzer == "char_wb" else ""
    if "ngram_range" in tuned:
        return f"{unit} n-grams{within}"
    if most == 1:
        return f"single {unit}s"
    length = f"{least} to {most}" if least < most else most
    return f"{unit} n-grams of length {length}{within}"


def _fixed(step: str, key: str, value: Any) -> str:
    phrase = _PHRASES.get(f"{step}.{key}") or _PHRASES.get(key)
    if phrase and value is not None:
        return phrase.format(value_term(value))
    return f"{parameter_term(step, key)} set to {value_term(value)}"


def parameter_term(step: str, key: str) -> str:
    key = key.rpartition("__")[2]
    return _NOUNS.get(f"{step}.{key}") or _NOUNS.get(key) or f"the parameter “{words(key)}”"


def value_term(value: Any) -> str:
    if value is None or isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return f"{value:,}".replace("-", "−") if isinstance(value, int) else stated(value)
    if isinstance(value, Mapping):
        return "(" + "; ".join(f"{value_term(k)}: {value_term(v)}" for k, v in value.items()) + ")"
    if isinstance(value, list | tuple):
        return f"({', '.join(map(value_term, value))})"
    return _VALUES.get(value, words(str(value)))
