"""No fit, selection or threshold ever sees an outer test row."""

import json
from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from planner.core.folds import TEST
from planner.execute import selection
from tests.execute.studies import TABULAR, make_dataset, make_study, source

SPY = """
import json
import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

class Spy(ClassifierMixin, BaseEstimator):
    def __init__(self, slope=1):
        self.slope = slope

    def fit(self, X, y):
        self.classes_, self.rows_ = np.unique(y), X.index.tolist()
        return self

    def predict_proba(self, X):
        with open(LOG, "a") as log:
            print(json.dumps([self.rows_, X.index.tolist()]), file=log)
        chance = 1 / (1 + np.exp(-self.slope * X["a"].to_numpy()))
        return np.column_stack([1 - chance, chance])

    def predict(self, X):
        return X["a"].to_numpy() * self.slope > 0

def build():
    return Spy()
"""


@pytest.mark.slow
def test_a_spying_estimator_meets_test_rows_only_after_the_last_fit(tmp_path, monkeypatch):
    study = make_study(
        metric="f1",
        candidate={"code": "models.py:build", "tune": {"slope": [-1, 1]}},
        selection={"threshold": "tuned"},
    )
    scored = []
    score = selection.InnerSearch._score
    monkeypatch.setattr(
        selection.InnerSearch,
        "_score",
        lambda self, p: scored.append(set(p.rows)) or score(self, p),
    )
    for number, fold in enumerate(study.folds.outer):
        log = tmp_path / f"{number}.jsonl"
        scored.clear()
        alone = replace(study, folds=replace(study.folds, outer=(fold,)))
        outcome = alone.run(code=source(f"LOG = {str(log)!r}\n{SPY}"))
        *inner, outer = map(json.loads, log.read_text().splitlines())
        train, test = fold.split.train.tolist(), fold.split.test.tolist()
        assert outer == [train, test]
        assert len(inner) == 2 * 3
        for fitted, predicted in inner:
            assert sorted(fitted + predicted) == train
        # Settings and thresholds are judged on the pooled training rows and on nothing else.
        assert scored == [set(train)] * 3
        assert outcome.logs["candidate"].choices[0].setting == {"slope": 1}


def test_catalogue_steps_are_fitted_on_training_parts_only(monkeypatch):
    dataset = make_dataset(features=("a",))
    dataset.table["a"] = np.arange(90.0)
    steps = [
        {"standard_scaler": {"with_mean": False, "with_std": False}},
        {"logistic_regression": {"solver": "liblinear"}},
    ]
    tune = {"logistic_regression.C": [1, 2]}
    study = make_study(dataset, candidate={"steps": steps, "tune": tune})
    parts = {tuple(s.train) for fold in study.folds.outer for s in (fold.split, *fold.inner)}
    seen = {StandardScaler: set(), LogisticRegression: set()}
    for kind, rows in seen.items():

        def spy(self, table, target, fit=kind.fit, rows=rows):
            rows.add(tuple(table[:, 0].astype(int)))
            return fit(self, table, target)

        monkeypatch.setattr(kind, "fit", spy)
    study.run()
    assert seen == {StandardScaler: parts, LogisticRegression: parts}


@pytest.mark.parametrize(
    "steps",
    [
        [{"tfidf": {"min_df": 2, "max_features": 20}}, "tabular", "logistic_regression"],
        ["counts", "target_encoder", "impute", {"select_k_best": {"k": 5}}, "logistic_regression"],
    ],
)
def test_changing_other_test_rows_changes_nothing_about_one(steps):
    """This also covers tokens, which are counted once for all rows."""
    sections = {
        "metric": "f1",
        "candidate": {"steps": steps, "tune": {"logistic_regression.C": [0.1, 10]}},
        "selection": {"threshold": "tuned"},
    }
    features = (*TABULAR, "text")
    study = make_study(make_dataset(features=features, gaps=True), **sections).first_fold()
    split = study.folds.outer[0].split
    other, changed = make_dataset(seed=9), split.test[1:]
    table = study.dataset.table.copy()
    table.loc[changed] = other.table.loc[changed]
    table.loc[changed, "text"] += " only0 only1 only2 only4 unheard"
    target = np.where(split.roles == TEST, 1 - study.dataset.target, study.dataset.target)
    before = study.run()
    after = replace(study, dataset=replace(study.dataset, table=table, target=target)).run()
    assert before.logs["candidate"].choices == after.logs["candidate"].choices
    first, second = (each.predictions["candidate"].first_seed[0].scores for each in (before, after))
    assert first[0] == second[0]
    assert (first[1:] != second[1:]).any()
