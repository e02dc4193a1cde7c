"""What a student's own model is handed decides its predictions, and no other model's code does."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from planner.checks.calls import call_findings
from planner.core.rules import Rules
from planner.execute.job_data import FrameSource, JobData
from planner.execute.outputs import UnusableModelError
from planner.execute.student_models import StudentModels
from planner.study.running.evaluation import job_of
from planner.study.running.untrained_code import only_computes
from tests.support import compiled, make_plan

DAYS, TESTED = 80, 25
RANDOM = np.random.RandomState(0)
SERIES = pd.DataFrame(
    {"day": np.arange(DAYS), "town": RANDOM.choice(["ash", "elm"], DAYS)}
    | {"y": RANDOM.normal(size=DAYS).cumsum().round(3)}
)
OWN = {"code": "own.py:build"}
FORECAST = {
    "data": {"file": "data.csv", "task": "regression", "target": "y", "lags": [1]},
    "splits": {"scheme": "time", "order_by": "day", "horizon": 1, "folds": 2}
    | {"test_length": TESTED},
    "metric": {"primary": "mae", "why": "A test."},
    "candidate": OWN,
    "baselines": {"trivial": "mean", "strong": {"steps": ["last_value"]}},
}
MODEL = """
import numpy as np
class Model:
    asked = 0
    def fit(self, X, y):
        pass
    def predict(self, X):
        self.asked += 1
        return {}
def build():
    return Model()
"""


def last_fold(folder, table, plan, source, **others):
    """This gives the candidate's output on the last fold, with its training and its test rows."""
    table.to_csv(folder / "data.csv", index=False)
    hypothesis = compiled(make_plan(**plan))
    dataset = hypothesis.task.read(folder)
    folds = hypothesis.folds(dataset)
    code = {f"{name}.py": text.encode() for name, text in (others | {"own": source}).items()}
    job = job_of(hypothesis, dataset, folds, hypothesis.model_records(), code, {})
    data, split = JobData.of(job), folds.outer[-1].split
    (recipe,) = next(spec.recipes for spec in job.models if spec.key == "candidate")
    output = StudentModels(code, folder).fit(recipe, data, FrameSource(data.columns), split, set())
    return output, split


LAGS = SERIES.y.shift(1)[-TESTED:]


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("X.y_lag1", LAGS),
        ("X.y_lag1.shift(-1).fillna(X.y_lag1)", LAGS),
        ("X.y_lag1.rolling(3, center=True, min_periods=1).mean()", LAGS.rolling(2, 1).mean()),
        ("X.y_lag1 - X.y_lag1.mean()", LAGS - LAGS.expanding().mean()),
        # These count their steps from the end of training, as statsmodels' forecasts do.
        ("np.arange(len(X))", np.arange(TESTED)),
        ("np.arange(len(X)) + self.asked", np.arange(TESTED) + 1),
    ],
)
def test_no_later_row_shapes_a_forecast(tmp_path, answer, expected):
    output, _ = last_fold(tmp_path, SERIES, FORECAST, MODEL.format(answer))
    assert output.predicted == pytest.approx(np.asarray(expected))


def test_code_that_needs_the_later_rows_is_told_why_it_lacks_them(tmp_path):
    with pytest.raises(UnusableModelError, match="only the test rows up to its own time"):
        last_fold(tmp_path, SERIES, FORECAST, MODEL.format("X.y_lag1 + X.y_lag1.iloc[5]"))


def test_only_a_models_own_files_say_that_it_picks_strings(tmp_path):
    source = MODEL.format("np.full(len(X), X.town.dtype == 'category')")
    picking = "def words(X):\n    return X.select_dtypes('object')\n"
    beside, _ = last_fold(tmp_path, SERIES, FORECAST, source, other=picking)
    imported, _ = last_fold(tmp_path, SERIES, FORECAST, f"import other{source}", other=picking)
    assert beside.predicted.all() and not imported.predicted.any()


CURVES = """
import numpy as np
class Model:
    _predict_risk_score = {}
    def fit(self, X, y):
        pass
    def predict(self, X):
        return np.zeros(len(X))
    def predict_survival_function(self, X):
        return [lambda times, late=late: 0 * times + 0.5 * late for late in X.stage == 3]
def build():
    return Model()
"""
COHORT = pd.DataFrame(
    {"stage": np.arange(DAYS) % 3 + 1, "died": np.arange(DAYS) % 2}
    | {"time": RANDOM.exponential(size=DAYS).round(3)}
)
SURVIVAL = {
    "data": {"file": "data.csv", "task": "survival", "target": "time", "event": "died"}
    | {"positive": 1, "categorical": ["stage"]},
    "metric": {"primary": "integrated_brier", "why": "A test."},
    "candidate": OWN,
    "baselines": {"trivial": "constant", "strong": OWN},
}


def test_survival_curves_get_the_types_that_the_fit_got(tmp_path):
    output, split = last_fold(tmp_path, COHORT, SURVIVAL, CURVES.format(True))
    assert list(output.scores[:, -1]) == list(0.5 * (COHORT.stage[split.test] == 3))


def test_a_model_that_says_it_predicts_a_time_is_refused(tmp_path):
    with pytest.raises(UnusableModelError, match="must give a risk"):
        last_fold(tmp_path, COHORT, SURVIVAL, CURVES.format(False))


@pytest.mark.parametrize(
    ("imports", "at_once"),
    [
        ("import numpy as np\nfrom sklearn.svm import SVC\nfrom helpers import CUT", True),
        ("import numpy, openai", False),
        ("from urllib.request import urlopen", False),
        ("import transformers", False),
    ],
)
def test_untrained_code_that_only_computes_gets_all_rows_at_once(imports, at_once):
    assert only_computes({"own.py": imports.encode(), "helpers.py": b"import re"}) == at_once


def test_no_task_archives_a_key():
    hypothesis = compiled(make_plan(candidate=OWN))
    files = {"own.py": b"TOKEN = 'hf_" + b"Ab" * 17 + b"'"}
    assert [each.code for each in call_findings(hypothesis, None, files)] == ["code.key"]
    assert not list(call_findings(replace(hypothesis, rules=Rules(2)), None, files))
