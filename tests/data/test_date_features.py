"""A column of dates as a feature, from the file to the verified result."""

import json

import numpy as np
import pandas as pd
import pytest

from tests.checks.looking import alarms
from tests.data.datasets import dataset_of
from tests.study.studies import Bench, table

DATED = {"steps": ["date_parts", "tabular", "decision_tree"]}
UNDATED = {"features": ["a", "b"], "steps": ["tabular", "logistic_regression"]}
OWN = """\
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier


def weekday(frame):
    return frame["day"].dt.day_of_week.to_frame()


def build():
    return make_pipeline(FunctionTransformer(weekday), DecisionTreeClassifier())
"""


def weekends(folder, candidate, *, gap=False, **sections):
    """Only the weekday tells the class."""
    baselines = {"trivial": "most_frequent", "strong": UNDATED}
    bench = Bench.create(folder, candidate=candidate, baselines=baselines, **sections)
    frame = table(140).assign(day=pd.date_range("2024-01-01", periods=140))
    frame["y"] = np.where(frame.day.dt.day_of_week > 4, "yes", "no")
    bench.save(frame.assign(day=frame.day.mask(gap & (frame.index == 3))))
    bench.code.write_text(OWN)
    return bench


def errors(bench):
    return {f.code: f.fix for f in bench.study.check().findings if f.severity == "error"}


@pytest.mark.slow
@pytest.mark.parametrize("candidate", [DATED, {"code": "models.py:build"}], ids=["steps", "code"])
def test_a_model_learns_from_dates(tmp_path, candidate):
    ablations = [{"drop_step": "date_parts"}, {"drop_features": ["day"]}]
    bench = weekends(
        tmp_path,
        candidate,
        ablations=ablations if candidate is DATED else [],
        error_review={"sample": 5, "categories": ["other"]},
    )
    bench.study.lock()
    bench.study.run(jobs=1)
    models = json.loads((bench.record / "run-1" / "result.json").read_text())["models"]
    assert models.pop("candidate")["mean"] == 1
    assert all(model["mean"] < 0.8 for model in models.values())
    assert bench.study.verify().exit_code == 0


@pytest.mark.parametrize(
    ("steps", "code"),
    [
        (["tabular"], "model.dates_as_categories"),
        (["one_hot"], "model.dates_as_categories"),
        (["date_parts", {"tabular": {"columns": ["day", "site"]}}], "model.no_columns"),
        ([{"one_hot": {"columns": ["site"]}}], "model.needs_numbers"),
    ],
)
def test_other_steps_refuse_dates(tmp_path, steps, code):
    assert code in errors(weekends(tmp_path, {"steps": [*steps, "knn"]}))


def test_dates_can_be_declared_categories(tmp_path):
    bench = weekends(tmp_path, {"steps": ["tabular", "knn"]})
    bench.set("data.categorical", ["day"])
    assert errors(bench) == {}


@pytest.mark.slow
def test_a_missing_date_needs_an_imputer(tmp_path):
    bench = weekends(
        tmp_path,
        {"steps": ["date_parts", "tabular", "knn"]},
        gap=True,
        error_review={"sample": 5, "categories": ["other"]},
    )
    assert errors(bench) == {"model.missing_values": "Put impute before it."}
    bench.set("candidate.steps", ["date_parts", "tabular", "impute", "knn"])
    bench.study.lock()
    bench.study.run(jobs=1)
    assert bench.study.errors().exit_code == 0
    assert bench.study.verify().exit_code == 0


def test_a_date_that_gives_away_the_target_is_named():
    order = np.random.RandomState(0).permutation(400)
    dataset = dataset_of((order < 200) * 1, closed=pd.date_range("2024-01-01", periods=400)[order])
    assert '"closed" (ROC-AUC 1.000)' in alarms(dataset)["leakage.feature"]
