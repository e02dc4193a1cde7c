"""Every step that a plan can name. A class is imported only when a plan uses it."""

import importlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from planner.catalogue.boosters import CATBOOST, LIGHTGBM, XGBOOST, Booster
from planner.core.descriptions import TaskType
from planner.core.errors import MissingExtraError

StepKind = Literal[
    "tabular",
    "text",
    "dates",
    "embed",
    "pixels",
    "encoder",
    "imputer",
    "transformer",
    "sampler",
    "predictor",
]
FROZEN = ("embed", "pixels")
"""These are kinds of step whose vectors are worked out once, before any fit."""


@dataclass(frozen=True)
class StepEntry:
    kind: StepKind
    classification: str | None
    """This is the class's import path, or None where the step does not fit the task."""
    regression: str | None
    defaults: Mapping[str, Any] = field(default_factory=dict)
    """These are our defaults where they differ from scikit-learn's, as a plan would write them."""
    regression_defaults: Mapping[str, Any] = field(default_factory=dict)
    dense: bool = False
    """It may refuse sparse input, which is therefore expanded first."""
    centres: bool = False
    """Its output holds negative values, unless its parameters turn that off."""
    counts_only: bool = False
    """It refuses negative values."""
    booster: Booster | None = None
    supervised: bool = False
    """It prepares the features with the help of a class or a number for each row."""
    survival: str | None = None
    """This is the import path of a predictor of the time to an event."""

    def path(self, task: TaskType) -> str | None:
        if task == "survival":
            return self.survival if self.kind == "predictor" or self.supervised else self.regression
        return self.classification if task == "classification" else self.regression

    def load(self, task: TaskType) -> Any:
        module, _, name = str(self.path(task)).rpartition(".")
        try:
            return getattr(importlib.import_module(module), name)
        except ImportError:
            if self.kind == "sampler":
                raise MissingExtraError(f"Resampling with {name}", "resampling") from None
            if self.booster:
                raise MissingExtraError(f'The step "{module}"', module) from None
            if self.survival:
                raise MissingExtraError(f"scikit-survival's {name}", "survival") from None
            raise


def _step(kind: StepKind, path: str, **traits: Any) -> StepEntry:
    return StepEntry(kind, f"sklearn.{path}", f"sklearn.{path}", **traits)


def _own(kind: StepKind, path: str, **traits: Any) -> StepEntry:
    return StepEntry(kind, f"planner.catalogue.{path}", f"planner.catalogue.{path}", **traits)


def _transformer(path: str, **traits: Any) -> StepEntry:
    return _step("transformer", path, **traits)


def _predictor(
    module: str, classifier: str | None, regressor: str | None, **traits: Any
) -> StepEntry:
    first, second = (name and f"sklearn.{module}.{name}" for name in (classifier, regressor))
    return StepEntry("predictor", first, second, **traits)


def _pair(module: str, stem: str, **traits: Any) -> StepEntry:
    return _predictor(module, f"{stem}Classifier", f"{stem}Regressor", **traits)


def _scored(name: str) -> StepEntry:
    return _transformer(
        f"feature_selection.{name}",
        defaults={"score_func": "f_classif"},
        regression_defaults={"score_func": "f_regression"},
        supervised=True,
    )


def _wrapper(name: str) -> StepEntry:
    return _transformer(
        f"feature_selection.{name}",
        defaults={"estimator": "logistic_regression"},
        regression_defaults={"estimator": "ridge"},
        supervised=True,
    )


def _booster(stem: str, booster: Booster) -> StepEntry:
    """Its library, its extra and the step all have one name."""
    paths = f"{stem}Classifier", f"{stem}Regressor"
    return StepEntry("predictor", *paths, defaults=booster.ours, booster=booster)


def _survival(path: str, **traits: Any) -> StepEntry:
    return StepEntry("predictor", None, None, dense=True, survival=f"sksurv.{path}", **traits)


def _sampler(path: str) -> StepEntry:
    return StepEntry("sampler", f"imblearn.{path}", None)


_UNSEEN_ORDINALS = {
    "handle_unknown": "use_encoded_value",
    "unknown_value": -1,
    "encoded_missing_value": -2,
}
_NAIVE = StepEntry("predictor", None, "planner.catalogue.adapters.NaiveForecast", dense=True)
_KEEP_EMPTY = {"keep_empty_features": True}

STEPS: dict[str, StepEntry] = {
    "tabular": _own("tabular", "tabular.Tabular", centres=True),
    "date_parts": _own("dates", "adapters.DateParts"),
    "embed": _own("embed", "frozen.Embed", centres=True),
    "pixels": _own("pixels", "frozen.Pixels"),
    "tfidf": _step("text", "feature_extraction.text.TfidfVectorizer"),
    "counts": _step("text", "feature_extraction.text.CountVectorizer"),
    "hashing": _step("text", "feature_extraction.text.HashingVectorizer", centres=True),
    "one_hot": _step(
        "encoder", "preprocessing.OneHotEncoder", defaults={"handle_unknown": "ignore"}
    ),
    "ordinal": _step("encoder", "preprocessing.OrdinalEncoder", defaults=_UNSEEN_ORDINALS),
    "target_encoder": _step(
        "encoder",
        "preprocessing.TargetEncoder",
        # Left to guess, it takes a target of whole numbers for classes.
        regression_defaults={"target_type": "continuous"},
        supervised=True,
    ),
    "impute": _step("imputer", "impute.SimpleImputer", defaults=_KEEP_EMPTY),
    "knn_impute": _step("imputer", "impute.KNNImputer", defaults=_KEEP_EMPTY, dense=True),
    "standard_scaler": _transformer("preprocessing.StandardScaler", dense=True, centres=True),
    "robust_scaler": _transformer("preprocessing.RobustScaler", dense=True, centres=True),
    "min_max_scaler": _transformer("preprocessing.MinMaxScaler", dense=True),
    "max_abs_scaler": _transformer("preprocessing.MaxAbsScaler"),
    "normalizer": _transformer("preprocessing.Normalizer"),
    "power_transformer": _transformer("preprocessing.PowerTransformer", dense=True, centres=True),
    "quantile_transformer": _transformer("preprocessing.QuantileTransformer"),
    "binarizer": _transformer("preprocessing.Binarizer"),
    "bins": _transformer("preprocessing.KBinsDiscretizer", dense=True),
    "polynomial": _transformer("preprocessing.PolynomialFeatures"),
    "splines": _transformer("preprocessing.SplineTransformer", dense=True),
    "pca": _transformer("decomposition.PCA", dense=True, centres=True),
    "svd": _transformer("decomposition.TruncatedSVD", centres=True),
    "nmf": _transformer("decomposition.NMF", counts_only=True),
    "nystroem": _transformer("kernel_approximation.Nystroem", centres=True),
    "variance_threshold": _transformer("feature_selection.VarianceThreshold"),
    "select_k_best": _scored("SelectKBest"),
    "select_percentile": _scored("SelectPercentile"),
    "select_from_model": _wrapper("SelectFromModel"),
    "rfe": _wrapper("RFE"),
    "random_oversampling": _sampler("over_sampling.RandomOverSampler"),
    "random_undersampling": _sampler("under_sampling.RandomUnderSampler"),
    "smote": _sampler("over_sampling.SMOTE"),
    "borderline_smote": _sampler("over_sampling.BorderlineSMOTE"),
    "adasyn": _sampler("over_sampling.ADASYN"),
    "tomek_links": _sampler("under_sampling.TomekLinks"),
    "logistic_regression": _predictor("linear_model", "LogisticRegression", None),
    "linear_regression": _predictor("linear_model", None, "LinearRegression"),
    "ridge": _predictor("linear_model", "RidgeClassifier", "Ridge"),
    "lasso": _predictor("linear_model", None, "Lasso"),
    "elastic_net": _predictor("linear_model", None, "ElasticNet"),
    "huber": _predictor("linear_model", None, "HuberRegressor"),
    "bayesian_ridge": _predictor("linear_model", None, "BayesianRidge", dense=True),
    "poisson_regression": _predictor("linear_model", None, "PoissonRegressor"),
    "perceptron": _predictor("linear_model", "Perceptron", None),
    "sgd": _pair("linear_model", "SGD"),
    "svm": _predictor("svm", "SVC", "SVR"),
    "linear_svm": _predictor("svm", "LinearSVC", "LinearSVR"),
    "decision_tree": _pair("tree", "DecisionTree"),
    "random_forest": _pair("ensemble", "RandomForest"),
    "extra_trees": _pair("ensemble", "ExtraTrees"),
    "bagging": _pair("ensemble", "Bagging"),
    "adaboost": _pair("ensemble", "AdaBoost"),
    "gradient_boosting": _pair("ensemble", "GradientBoosting"),
    "hist_gradient_boosting": _pair("ensemble", "HistGradientBoosting", dense=True),
    "xgboost": _booster("xgboost.XGB", XGBOOST),
    "lightgbm": _booster("lightgbm.LGBM", LIGHTGBM),
    "catboost": _booster("catboost.CatBoost", CATBOOST),
    "knn": _pair("neighbors", "KNeighbors"),
    "nearest_centroid": _predictor("neighbors", "NearestCentroid", None),
    "gaussian_nb": _predictor("naive_bayes", "GaussianNB", None, dense=True),
    "multinomial_nb": _predictor("naive_bayes", "MultinomialNB", None, counts_only=True),
    "complement_nb": _predictor("naive_bayes", "ComplementNB", None, counts_only=True),
    "bernoulli_nb": _predictor("naive_bayes", "BernoulliNB", None),
    "lda": _predictor("discriminant_analysis", "LinearDiscriminantAnalysis", None, dense=True),
    "qda": _predictor("discriminant_analysis", "QuadraticDiscriminantAnalysis", None, dense=True),
    "gaussian_process": _pair("gaussian_process", "GaussianProcess", dense=True),
    "mlp": _pair("neural_network", "MLP"),
    "last_value": _NAIVE,
    "seasonal_naive": _NAIVE,
    "calibrated": _predictor("calibration", "CalibratedClassifierCV", None),
    # With no penalty at all, the one-hot columns of a category leave the fit without a solution.
    "cox": _survival("linear_model.CoxPHSurvivalAnalysis", defaults={"alpha": 0.0001}),
    "survival_forest": _survival("ensemble.RandomSurvivalForest"),
}

SCORE_FUNCTIONS: dict[TaskType, tuple[str, ...]] = {
    "classification": ("f_classif", "chi2", "mutual_info_classif"),
    "regression": ("f_regression", "mutual_info_regression"),
}

DUMMY = _pair("dummy", "Dummy")
