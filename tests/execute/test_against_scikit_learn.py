"""The oracle is GridSearchCV inside cross_validate, built by hand from scikit-learn's parts."""

import numpy as np
import pytest
from scipy.stats import loguniform, randint
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import f1_score, get_scorer, roc_curve
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    RandomizedSearchCV,
    RepeatedKFold,
    RepeatedStratifiedKFold,
    StratifiedKFold,
    cross_val_predict,
    cross_validate,
)
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from tests.execute.studies import NUMBERS, make_dataset, make_study

SEED = 1
INNER = StratifiedKFold(3, shuffle=True, random_state=SEED)


def after_tabular(name, estimator):
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    tabular = make_column_transformer((numbers, list(NUMBERS)), (one_hot, ["colour"]))
    return Pipeline([("tabular", tabular), (name, estimator)])


def assert_matches(study, search, features):
    splitter = RepeatedStratifiedKFold if study.dataset.classes else RepeatedKFold
    outer = splitter(n_splits=3, n_repeats=1, random_state=SEED)
    options = {"return_estimator": True, "return_indices": True, "error_score": "raise"}
    expected = cross_validate(search, features, study.dataset.target, cv=outer, **options)
    outcome = study.run()
    for fold, fitted in enumerate(expected["estimator"]):
        ours, choice = (
            outcome.predictions["candidate"].first_seed[fold],
            outcome.logs["candidate"].choices[fold],
        )
        np.testing.assert_array_equal(ours.rows, expected["indices"]["test"][fold])
        best = {k.replace("__", "."): v for k, v in fitted.best_params_.items()}
        assert choice.setting == {k: list(v) if type(v) is tuple else v for k, v in best.items()}
        assert choice.inner_score == pytest.approx(abs(fitted.best_score_), abs=1e-9)
        test = features.iloc[ours.rows]
        np.testing.assert_allclose(ours.predicted, fitted.predict(test), atol=1e-9)
        if hasattr(fitted, "predict_proba"):
            scores = fitted.predict_proba(test)
            np.testing.assert_allclose(
                ours.scores, scores[:, 1] if scores.shape[1] == 2 else scores, atol=1e-9
            )
        elif study.dataset.classes:
            assert not ours.probabilistic
            np.testing.assert_allclose(ours.scores, fitted.decision_function(test), atol=1e-9)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("classes", "metric", "name", "estimator", "grid"),
    [
        (2, "roc_auc", "logistic_regression", LogisticRegression(), {"C": [0.01, 10]}),
        (2, "balanced_accuracy", "svm", SVC(), {"C": [1, 10], "kernel": ["rbf", "linear"]}),
        (
            3,
            "f1_macro",
            "random_forest",
            RandomForestClassifier(random_state=SEED),
            {"n_estimators": [5, 2]},
        ),
        (0, "mae", "ridge", Ridge(), {"alpha": [0.1, 30]}),
    ],
)
def test_tabular_search(classes, metric, name, estimator, grid):
    tune = {f"{name}.{key}": values for key, values in grid.items()}
    dataset = make_dataset(classes, gaps=True)
    study = make_study(dataset, metric=metric, candidate={"steps": ["tabular", name], "tune": tune})
    search = GridSearchCV(
        after_tabular(name, estimator),
        {key.replace(".", "__"): values for key, values in tune.items()},
        scoring=get_scorer(metric if classes else "neg_mean_absolute_error"),
        cv=INNER if classes else KFold(3, shuffle=True, random_state=SEED),
    )
    assert_matches(study, search, study.features)


@pytest.mark.slow
def test_text_search():
    tune = {"tfidf.ngram_range": [[1, 1], [1, 2]], "logistic_regression.C": [1, 100]}
    model = {"features": ["text"], "steps": ["tfidf", "logistic_regression"], "tune": tune}
    study = make_study(metric="log_loss", candidate=model)
    search = GridSearchCV(
        Pipeline([("tfidf", TfidfVectorizer()), ("logistic_regression", LogisticRegression())]),
        {"tfidf__ngram_range": [(1, 1), (1, 2)], "logistic_regression__C": [1, 100]},
        scoring="neg_log_loss",
        cv=INNER,
    )
    assert_matches(study, search, study.dataset.table["text"])


def test_random_search():
    tune = {
        "decision_tree.ccp_alpha": {"log_uniform": [0.001, 0.1]},
        "decision_tree.max_depth": {"integers": [1, 4]},
        "decision_tree.criterion": ["gini", "entropy"],
    }
    model = {"features": NUMBERS, "steps": ["decision_tree"], "tune": tune, "search": {"budget": 4}}
    study = make_study(candidate=model)
    space = {
        "decision_tree__ccp_alpha": loguniform(0.001, 0.1),
        "decision_tree__max_depth": randint(1, 5),
        "decision_tree__criterion": ["gini", "entropy"],
    }
    tree = Pipeline([("decision_tree", DecisionTreeClassifier(random_state=SEED))])
    search = RandomizedSearchCV(tree, space, n_iter=4, cv=INNER, random_state=SEED)
    assert_matches(study, search, study.dataset.table[list(NUMBERS)])


def pooled_inner_scores(study, strength):
    train = study.folds.outer[0].split.train
    features, truth = study.dataset.table[list(NUMBERS)].iloc[train], study.dataset.target[train]
    model = LogisticRegression(C=strength)
    return truth, cross_val_predict(model, features, truth, cv=INNER, method="predict_proba")[:, 1]


def thresholded_study(metric, threshold):
    tune = {"logistic_regression.C": [0.01, 10]}
    model = {"features": NUMBERS, "steps": ["logistic_regression"], "tune": tune}
    return make_study(
        metric=metric, candidate=model, selection={"threshold": threshold}
    ).first_fold()


def test_setting_and_threshold_together_maximise_the_pooled_metric():
    study = thresholded_study("f1", "tuned")
    tried = []
    for strength in (0.01, 10):
        truth, scores = pooled_inner_scores(study, strength)
        tried += [(f1_score(truth, scores >= cut), strength, cut) for cut in np.unique(scores)]
    best, strength, cut = max(tried, key=lambda each: each[0])
    outcome = study.run()
    (choice,), (ours,) = (
        outcome.logs["candidate"].choices,
        outcome.predictions["candidate"].first_seed,
    )
    assert choice.setting == {"logistic_regression.C": strength}
    assert (choice.threshold, choice.inner_score) == pytest.approx((cut, best), abs=1e-9)
    np.testing.assert_array_equal(ours.predicted, ours.scores >= choice.threshold)
    assert outcome.logs["strong"].choices[0].threshold is not None
    assert outcome.logs["trivial"].choices[0].threshold is None


def test_a_ranking_metric_chooses_the_setting_and_the_policy_its_threshold():
    study = thresholded_study("roc_auc", "youden")
    (choice,) = study.run().logs["candidate"].choices
    (plain,) = thresholded_study("roc_auc", "default").run().logs["candidate"].choices
    assert (choice.setting, choice.inner_score) == (plain.setting, plain.inner_score)
    truth, scores = pooled_inner_scores(study, choice.setting["logistic_regression.C"])
    false_rate, true_rate, cuts = roc_curve(truth, scores)
    assert choice.threshold == pytest.approx(cuts[np.argmax(true_rate - false_rate)], abs=1e-9)


def test_a_fixed_threshold_applies_in_both_loops_but_not_to_the_trivial_model():
    study = thresholded_study("f1", 1e-12)
    outcome = study.run()
    truth = study.dataset.target
    inner = [truth[split.test] for split in study.folds.outer[0].inner]
    flag_all = np.mean([f1_score(each, np.ones_like(each)) for each in inner])
    (choice,) = outcome.logs["candidate"].choices
    assert choice.inner_score == pytest.approx(flag_all)
    assert choice.setting == {"logistic_regression.C": 0.01}, "a tie goes to the first"
    assert outcome.predictions["strong"].first_seed[0].predicted.all()
    assert not outcome.predictions["trivial"].first_seed[0].predicted.any()


@pytest.mark.parametrize("strategy", ["most_frequent", "prior", "stratified", "uniform"])
def test_trivial_baselines(strategy):
    strong = {"features": ["a"], "steps": ["gaussian_nb"]}
    study = make_study(baselines={"trivial": strategy, "strong": strong}).first_fold()
    split = study.folds.outer[0].split
    dummy = DummyClassifier(strategy=strategy, random_state=SEED)
    dummy.fit(split.train, study.dataset.target[split.train])
    (ours,) = study.run().predictions["trivial"].first_seed
    np.testing.assert_array_equal(ours.predicted, dummy.predict(split.test))
    np.testing.assert_array_equal(ours.scores, dummy.predict_proba(split.test)[:, 1])
