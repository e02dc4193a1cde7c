"""Mistakes that would give plausible but wrong numbers."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, precision_score
from sklearn.model_selection import RepeatedStratifiedKFold

from planner.resampling.schemes import kfold
from tests.study.studies import Bench, table


def folds_of(bench):
    """The test rows of each fold, as the first run stored them."""
    stored = pd.read_csv(bench.record / "run-1" / "predictions.csv")
    return [part.row.tolist() for _, part in stored.groupby(["model", "fold"])]


@pytest.mark.slow
def test_stored_folds_outlast_a_splitter_that_changes(bench, tmp_path, monkeypatch):
    unlocked = bench.copy_to(tmp_path / "unlocked")
    bench.study.lock()
    untouched = bench.copy_to(tmp_path / "untouched")
    expected = untouched.study.run()

    real = kfold.k_fold
    monkeypatch.setattr(
        kfold, "k_fold", lambda pool, folds, repeats, seed: real(pool, folds, repeats, seed + 1)
    )
    unlocked.study.lock()
    unlocked.study.run()
    assert folds_of(unlocked) != folds_of(untouched)

    result = bench.study.run()
    assert folds_of(bench) == folds_of(untouched)
    assert (result.models, result.status) == (expected.models, "confirmatory")
    assert untouched.study.reproduce().outcome == "identical"


@pytest.mark.parametrize(("positive", "negative"), [("fraud", "normal"), (0, 1)])
@pytest.mark.parametrize("metric", ["precision", "average_precision"])
def test_a_positive_label_that_sorts_first(tmp_path, metric, positive, negative):
    bench = Bench.create(
        tmp_path,
        metric={"primary": metric, "why": "False alarms cost."},
        candidate={"features": ["a", "c"], "steps": ["logistic_regression"]},
    )
    bench.set("data.positive", positive)
    bench.set("baselines.trivial", "stratified")
    bench.set("accept", {"metric.one_sided": "Only the choice of the positive class is tested."})
    frame = table()
    frame["y"] = np.where(frame.a + frame.b > 0.4, positive, negative)
    bench.save(frame)
    bench.study.lock()
    ours = bench.study.run().models["candidate"].folds

    expected, features = [], frame[["a", "c"]]
    splitter = RepeatedStratifiedKFold(n_splits=3, n_repeats=1, random_state=1)
    for train, test in splitter.split(features, frame.y):
        model = LogisticRegression().fit(features.iloc[train], frame.y.iloc[train])
        assert model.classes_[0] == positive
        rows, truth = features.iloc[test], frame.y.iloc[test]
        if metric == "precision":
            expected.append(precision_score(truth, model.predict(rows), pos_label=positive))
        else:
            scores = model.predict_proba(rows)[:, 0]
            expected.append(average_precision_score(truth, scores, pos_label=positive))
    assert ours == pytest.approx(expected, abs=1e-12)
