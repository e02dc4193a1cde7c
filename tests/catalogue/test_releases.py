"""What must not change with the release of scikit-learn."""

import inspect

import numpy as np
import pytest
from sklearn import datasets, linear_model

from planner.catalogue.steps import Problem, make_estimator
from planner.data.reading.bundled import diabetes_features
from tests.support import compiled, make_plan

X, Y = datasets.make_classification(80, 12, random_state=0)
PROBLEM, REAL = Problem("classification", 1), linear_model.LogisticRegression


class LogisticRegression(REAL):
    """As announced for 1.10."""

    def __init__(self, **given):
        super().__init__(**self.__signature__.bind(**given).arguments)

    __signature__ = inspect.Signature(
        [
            p
            for p in inspect.signature(REAL).parameters.values()
            if p.name not in ("penalty", "n_jobs")
        ]
    )

    def fit(self, *data):
        return REAL(**vars(self)).fit(*data)


@pytest.mark.skipif(REAL().get_params().get("penalty") != "deprecated", reason="needs 1.8 or 1.9")
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "parameters",
    [
        {"penalty": "l1", "solver": "liblinear", "C": 0.1},
        {"penalty": "l2", "n_jobs": 2},
        {"penalty": None, "C": 0.01},
        {"penalty": "elasticnet", "l1_ratio": 0.5, "solver": "saga"},
        {"penalty": "l2", "l1_ratio": 1, "solver": "saga"},
    ],
)
def test_a_penalty_keeps_its_meaning_where_the_class_has_none(monkeypatch, parameters):
    expected = REAL(**parameters, random_state=1).fit(X, Y).coef_
    monkeypatch.setattr(linear_model, "LogisticRegression", LogisticRegression)
    built = make_estimator("logistic_regression", parameters, PROBLEM)
    assert type(built) is LogisticRegression
    np.testing.assert_array_equal(built.fit(X, Y).coef_, expected)


FINGERPRINTS = {
    "iris": "05268f51cd562157",
    "wine": "9e28af0bc71d9a7a",
    "digits": "0492fc6ccbca8582",
    "breast_cancer": "78c2bda4a55122ee",
    "diabetes": "236687029a6253c5",
}


@pytest.mark.parametrize("name", FINGERPRINTS)
def test_built_in_data_has_one_fingerprint_under_every_release(tmp_path, name):
    kind = "regression" if name == "diabetes" else "classification"
    data = {"builtin": name, "task": kind, "target": "target"}
    data |= {"positive": "malignant"} if name == "breast_cancer" else {}
    task = compiled(make_plan(data=data)).task
    assert task.fingerprint(task.read(tmp_path, None)).rows_digest[7:23] == FINGERPRINTS[name]


def test_the_diabetes_data_is_scikit_learns():
    ours = diabetes_features(None)
    np.testing.assert_allclose(ours, datasets.load_diabetes().data, rtol=0, atol=1e-15)
