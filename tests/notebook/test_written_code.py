"""The code that `init` writes builds what was given, or `init` says what to do."""

import functools
import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
import scipy.special
import sklearn
from scipy import stats
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.feature_selection import RFECV, SelectFromModel, SelectKBest, mutual_info_classif
from sklearn.frozen import FrozenEstimator
from sklearn.gaussian_process import GaussianProcessClassifier, kernels
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import fbeta_score, make_scorer
from sklearn.model_selection import (
    GridSearchCV,
    HalvingGridSearchCV,
    ParameterSampler,
    RandomizedSearchCV,
    StratifiedKFold,
)
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.utils import all_estimators

from planner import InputError
from planner.catalogue.settings import draw
from planner.plan.model_schema import Model
from planner.study.notebook.model_code import as_code
from planner.study.notebook.models import accepted
from planner.study.notebook.sameness import difference

X = pd.DataFrame(np.random.RandomState(0).rand(40, 3), columns=list("abc"))
Y = (X.a + X.b > 1).astype(int)
FITTED = StandardScaler().fit(X)
LIMITS = {"low": np.float64(0.2), "high": np.array([0.7, 0.8, 0.9])}
VOWELS = re.compile("[aeiou]", re.IGNORECASE)
FACTOR = 2


@dataclass
class Band:
    low: float = 0.1


BAND = Band(0.3)


@functools.cache
def weight(name):
    return 2.0 if VOWELS.match(name) else BAND.low


class Stateless(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        return self


class Clipped(Stateless):
    SHIFT = 1

    def __init__(self, power=1):
        self.power = power

    @staticmethod
    def squashed(values):
        return scipy.special.expit(values)

    def transform(self, X):
        weights = [weight(name) for name in X]  # A vowel counts double.
        return self.squashed(np.clip(X.to_numpy(), LIMITS["low"], LIMITS["high"]) * weights)


class Renamed(LogisticRegression):
    pass


def scaled(X, factor=FACTOR):
    return X * factor


FACTOR = 3  # The default above keeps the earlier value.


def shifted_by(amount):
    def shifted(X):
        return X + amount

    return shifted


def after(*steps):
    steps = [s if hasattr(s, "fit") else FunctionTransformer(s) for s in steps]
    return make_pipeline(*steps, LogisticRegression())


def written(estimator):
    return as_code(accepted(estimator, "the candidate", 1), "the candidate", 1)


def built(code):
    scope = {"__name__": __name__}
    exec(code.text, scope)
    return scope["build"]()


CARRIED = {
    "a class with its base, helpers and constants": lambda: after(Clipped(power=2)),
    "a class without methods": lambda: Renamed(C=0.1),
    "two lambdas on a line": lambda: after(lambda X: X + 1, lambda X: X * X.a.to_numpy()[:, None]),
    "a closure": lambda: after(shifted_by(0.5), np.log),
    "a partial function": lambda: after(
        SelectKBest(functools.partial(mutual_info_classif, random_state=2), k=1)
    ),
    "a scorer and a splitter": lambda: after(
        RFECV(
            LogisticRegression(),
            cv=StratifiedKFold(2, shuffle=True, random_state=3),
            scoring=make_scorer(fbeta_score, beta=2),
        )
    ),
    "a kernel": lambda: GaussianProcessClassifier(2 * kernels.RBF([1, 2, 3]), optimizer=None),
    "an index and a mask": lambda: after(
        make_column_transformer((StandardScaler(), X.columns[:1]), ("passthrough", X.mean() > 0.5))
    ),
    "pandas output": lambda: after(
        StandardScaler().set_output(transform="pandas"), lambda X: X[["b"]]
    ),
    "a fresh generator": lambda: RandomForestClassifier(3, random_state=np.random.RandomState(9)),
    "a fitted model": lambda: after(StandardScaler()).fit(X[:20], Y[:20]),
    "a search inside a part": lambda: BaggingClassifier(
        RandomizedSearchCV(
            LogisticRegression(), {"C": stats.expon(scale=2)}, n_iter=1, cv=2, random_state=0
        ),
        n_estimators=2,
        random_state=0,
    ),
}


@pytest.mark.parametrize("name", CARRIED)
def test_the_code_predicts_as_the_estimator_does(name):
    given = CARRIED[name]()
    ours, theirs = (each.fit(X, Y) for each in (built(written(given)), clone(given)))
    np.testing.assert_array_equal(ours.predict_proba(X), theirs.predict_proba(X))


def test_the_code_keeps_comments_and_states_only_what_differs_from_the_defaults():
    code = written(after(Clipped(power=2)))
    assert "# A vowel counts double." in code.text and "import scipy.special" in code.text
    assert '("logisticregression", LogisticRegression())' in code.text
    assert set(code.copied) == {
        "Stateless",
        "Clipped",
        "LIMITS",
        "weight",
        "VOWELS",
        "Band",
        "BAND",
    }
    assert code.description == "Clipped(power=2), then LogisticRegression."


def test_every_classifier_and_regressor_of_scikit_learn_is_written():
    count = 0
    for _, kind in all_estimators(["classifier", "regressor"]):
        try:
            given = kind()
        except TypeError:
            continue  # It needs another estimator.
        assert repr(built(written(given))) == repr(given)
        count += 1
    assert count > 70


def test_a_global_setting_of_scikit_learn_is_written_too():
    with sklearn.config_context(transform_output="pandas"):
        assert 'set_config(transform_output="pandas")' in written(after(StandardScaler())).text
    assert sklearn.get_config()["transform_output"] == "default"


def used_generator():
    (generator := np.random.RandomState(0)).rand()
    return RandomForestClassifier(random_state=generator)


def weighted():
    with sklearn.config_context(enable_metadata_routing=True):
        return LogisticRegression().set_fit_request(sample_weight=True)


def without_source():
    return after(eval("lambda X: X"))


REFUSED = {
    "fitted beforehand": [
        lambda: CalibratedClassifierCV(FrozenEstimator(LogisticRegression().fit(X, Y))),
        lambda: after(SelectFromModel(LogisticRegression().fit(X, Y), prefit=True)),
        lambda: after(lambda X: FITTED.transform(X)),
        lambda: after(FITTED.transform),
    ],
    "a table from outside the folds": [lambda: after(lambda rows: rows - X.mean())],
    "Give a whole number": [used_generator],
    "asks for sample_weight": [weighted],
    "source of <lambda> cannot be found": [without_source],
    "functiontransformer.func": [lambda: after(scaled)],
    "two different things": [lambda: after(shifted_by(1), shifted_by(2))],
    "not defined": [lambda: after(lambda X: X * nowhere)],  # noqa: F821
    "refit is a function": [lambda: GridSearchCV(LogisticRegression(), {"C": [1]}, refit=len)],
    "Give a GridSearchCV": [lambda: HalvingGridSearchCV(LogisticRegression(), {"C": [1, 2]})],
    "Invalid parameter 'D'": [lambda: GridSearchCV(LogisticRegression(), {"D": [1, 2]})],
    "is a class": [lambda: LogisticRegression],
    "cannot predict": [StandardScaler],
}


@pytest.mark.parametrize("said", REFUSED)
def test_what_code_cannot_keep_is_refused_with_what_to_do(said):
    for make in REFUSED[said]:
        with pytest.raises(InputError, match=re.escape(said)) as refusal:
            written(make())
        assert "\n" in str(refusal.value)


@pytest.mark.parametrize(
    ("one", "other", "place"),
    [
        (
            RandomForestClassifier(max_features=1),
            RandomForestClassifier(max_features=1.0),
            "max_features",
        ),
        (after(Clipped(1)), after(Clipped(2)), "steps.clipped.power"),
        (after(lambda X: X + 1), after(lambda X: X - 1), "steps.functiontransformer.func"),
        (after(shifted_by(1)), after(shifted_by(2)), "steps.functiontransformer.func.amount"),
        (StandardScaler(), StandardScaler().set_output(transform="pandas"), "set_output"),
    ],
)
def test_the_comparison_names_the_parameter_that_differs(one, other, place):
    assert difference(one, other) == place and difference(one, clone(one)) is None


@pytest.mark.parametrize("seed", range(5))
def test_a_random_search_keeps_its_draws(seed):
    space = {"a__C": stats.loguniform(0.01, 9), "a__tol": stats.uniform(0.1, 0.3)}
    space |= {"a__max_iter": stats.randint(5, 9), "a__fit_intercept": [True, False]}
    model = Pipeline([("a", LogisticRegression())])
    tuned = accepted(RandomizedSearchCV(model, space, n_iter=6, random_state=seed), "it", 99)
    (tune,) = as_code(tuned, "it", 99).tunes
    ours = draw(Model(code="a.py:build", tune=tune, search=tuned.sampling), 99)
    for mine, theirs in zip(ours, ParameterSampler(space, 6, random_state=seed), strict=True):
        assert {key.replace(".", "__"): value for key, value in mine.items()} == pytest.approx(
            theirs
        )


def test_a_search_that_ends_a_pipeline_covers_all_of_it():
    search = GridSearchCV(LogisticRegression(), {"C": [1, 2]})
    tuned = accepted(Pipeline([("scale", StandardScaler()), ("model", search)]), "it", 1)
    assert as_code(tuned, "it", 1).tunes == [{"model.C": [1, 2]}]
    assert type(tuned.estimator[-1]) is LogisticRegression and "whole pipeline" in tuned.notes[0]
