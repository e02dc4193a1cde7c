"""Ordinary plans that could make a candidate look better than it is."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import StratifiedKFold, TimeSeriesSplit, cross_val_score

from planner import Study
from planner.core.errors import FitError, InputError, PlanError
from planner.execute.ignored_settings import refuse_ignored
from planner.execute.outputs import UnusableModelError
from planner.execute.predict import predict
from planner.study.running.evaluation import job_of
from tests.data.datasets import dataset_of, plan_for
from tests.study.studies import Bench, table
from tests.support import SHARED, compiled, needs_shared

REGRESSION = {
    "data": {"file": "data.csv", "task": "regression", "target": "y"},
    "metric": {"primary": "mae", "why": "Errors cost alike."},
}


def run(bench, **options):
    bench.study.lock()
    return bench.study.run(**options)


def with_code(top, source, model=None, **sections):
    own = {"code": "own.py:build", "features": ["a", "b"]} | (model or {})
    bench = Bench.create(top, **{"candidate": own} | sections)
    bench.plan.with_name("own.py").write_text(source)
    return bench


def report_of(bench):
    return bench.study.report(format="md").path.read_text("utf-8")


# Copied repeats


def sites(top, count, **sections):
    bench = Bench.create(top, accept={"splits.few_groups": "There are no more."}, **sections)
    bench.save(table(160).assign(site=[f"site {n % count}" for n in range(160)]))
    return bench


@pytest.mark.slow
def test_copied_repeats_count_once(tmp_path):
    splits = {"folds": 4, "group": "site"}
    once = run(sites(tmp_path / "once", 4, splits=splits))
    copied = run(bench := sites(tmp_path / "copied", 4, splits=splits | {"repeats": 5}))
    assert copied.comparison.df == 3
    assert copied.comparison.p == pytest.approx(once.comparison.p)
    assert copied.comparison.interval == pytest.approx(once.comparison.interval)
    assert "Of the 20 folds, 16 only repeat" in report_of(bench)


@pytest.mark.parametrize(
    "splits", [{"folds": 4, "repeats": 6}, {"scheme": "5x2"}], ids=["folds", "halves"]
)
def test_a_split_that_recurs_among_others_counts_once(tmp_path, splits):
    halves = "scheme" in splits
    test = {"method": "5x2cv_f" if halves else "corrected_t"}
    result = run(sites(tmp_path, 4 if halves else 5, splits=splits | {"group": "site"}, test=test))
    gains = np.subtract(result.models["candidate"].folds, result.models["strong"].folds)
    tested = result.predictions_frame().query("model == 'candidate'").groupby("fold")["row"]
    distinct = gains[~tested.agg(tuple).duplicated().to_numpy()]
    assert len(distinct) < len(gains)
    df, variance = len(distinct) - 1, distinct.var(ddof=1) * (1 / len(distinct) + 1 / 3)
    if halves:
        df, variance = len(distinct) // 2, distinct.reshape(-1, 2).var(axis=1, ddof=1).mean()
    expected = stats.t.interval(0.95, df, gains.mean(), np.sqrt(variance))
    assert result.comparison.interval == pytest.approx(expected)


# A threshold in the wrong units

AT_40 = {"selection": {"threshold": 0.4}}
RIDGE = "from sklearn.linear_model import RidgeClassifier as build\n"


@pytest.mark.slow
def test_a_probability_threshold_stops_at_margins_and_the_advice_works(tmp_path):
    bench = with_code(tmp_path, RIDGE, **AT_40)
    with pytest.raises(FitError, match=r"(?s)probability 0\.4.*Set candidate\.threshold"):
        run(bench)
    bench.set("candidate.threshold", 0)
    bench.study.amend(reason="The margin needs a threshold of its own.")
    result, rows = bench.study.run(), table()
    folds = StratifiedKFold(3, shuffle=True, random_state=1)
    expected = cross_val_score(RidgeClassifier(), rows[["a", "b"]], rows.y, cv=folds)
    assert result.models["candidate"].folds == pytest.approx(expected)
    assert result.status == "confirmatory"


def test_a_catalogue_model_with_margins_cannot_be_locked(tmp_path):
    bench = Bench.create(tmp_path, candidate={"steps": ["tabular", "linear_svm"]}, **AT_40)
    with pytest.raises(PlanError, match=r"Set candidate\.threshold"):
        bench.study.lock()


@pytest.mark.slow
def test_a_margin_threshold_stops_at_probabilities(tmp_path):
    source = "from sklearn.linear_model import LogisticRegression as build\n"
    with pytest.raises(FitError, match="flag no row"):
        run(with_code(tmp_path, source, {"threshold": 3}))


@pytest.mark.slow
def test_outside_margins_need_their_own_threshold(tmp_path):
    bench = Bench.create(tmp_path, candidate={"external": True}, **AT_40)
    bench.study.lock()
    sheet, rows = pd.read_csv(bench.study.folds().files[1]), table()
    sheet = sheet[["fold", "inner", "row"]].assign(margin=rows.a[sheet.row].to_numpy() * 4)
    sheet.to_csv(file := tmp_path / "margins.csv", index=False)
    with pytest.raises(InputError, match=r"(?s)Nothing was imported.*candidate\.threshold"):
        bench.study.submit(file)
    bench.set("candidate.threshold", -1)
    bench.study.amend(reason="Its scores are margins.")
    bench.study.submit(file)
    expected = ((rows.a * 4 >= -1) == (rows.y == "yes")).mean()
    assert bench.study.run().models["candidate"].mean == pytest.approx(expected)


# Rows in time order

DRIFT = """\
import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin


class Drift(RegressorMixin, BaseEstimator):
    def __init__(self, step=0.0):
        self.step = step

    def fit(self, table, y):
        self.last_ = y[-1]
        return self

    def predict(self, table):
        return self.last_ + self.step * np.arange(1, len(table) + 1)


def build():
    return Drift()
"""


@pytest.mark.slow
def test_a_forecast_gets_its_rows_in_time_order_at_both_levels(tmp_path):
    baselines = {"trivial": "mean", "strong": {"steps": ["tabular", "ridge"]}}
    splits = {"scheme": "time", "order_by": "day", "folds": 3}
    tune = {"tune": {"step": [0.0, 2.0]}}
    bench = with_code(tmp_path, DRIFT, tune, splits=splits, baselines=baselines, **REGRESSION)
    rows = table().assign(day=range(90), y=lambda each: 2.0 * each.day + each.c)
    bench.save(rows.sample(frac=1, random_state=0))
    y = rows.y.to_numpy()
    expected = [
        np.abs(y[test] - y[train[-1]] - 2 * np.arange(1, len(test) + 1)).mean()
        for train, test in TimeSeriesSplit(3).split(y)
    ]
    assert run(bench).models["candidate"].folds == pytest.approx(expected)


def time_scores(order):
    rows = table(60).iloc[order]
    dataset = dataset_of((rows.y == "yes").astype(int), times=order, a=list(rows.a), b=list(rows.b))
    forest = {"random_forest": {"n_estimators": 3}}
    plan = plan_for(
        dataset,
        {"folds": 2},
        candidate={"steps": ["tabular", "sgd"], "tune": {"sgd.alpha": [0.001, 0.1]}},
        baselines={"trivial": "stratified", "strong": {"steps": ["tabular", forest]}},
        selection={"inner_folds": 2},
    )
    hypothesis = compiled(plan)
    folds = hypothesis.folds(dataset)
    (made,) = predict([job_of(hypothesis, dataset, folds, hypothesis.model_records(), {}, {})])
    verdict = hypothesis.judge(hypothesis.task.observations(dataset), folds, made.predictions)
    return {key: model.folds for key, model in verdict.models.items()}


@pytest.mark.slow
@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.permutations(range(60)))
def test_reordering_the_rows_of_a_time_study_changes_no_score(order):
    assert time_scores(np.array(order)) == time_scores(np.arange(60))


# A tuned key that nothing reads

LIGHTGBM = """\
from lightgbm import LGBMClassifier


def build():
    return LGBMClassifier(n_estimators=3, verbose=-1)
"""


@pytest.mark.slow
def test_a_misspelt_key_is_refused_before_any_result(tmp_path):
    pytest.importorskip("lightgbm")
    bench = with_code(tmp_path, LIGHTGBM, {"tune": {"num_leafs": [2, 8]}})
    with pytest.raises(FitError, match=r'"num_leafs".*Did you mean "num_leaves"'):
        run(bench, jobs=1)
    bench.set("candidate.tune", {"num_leaves": [2, 8]})
    assert bench.study.amend(reason="A typing slip.").status == "confirmatory"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("library", "key", "value", "words"),
    [
        ("lightgbm", "num_leaves", 4, ""),
        ("lightgbm", "feature_fraction", 0.5, ""),
        ("lightgbm", "max_bin", 63, ""),
        ("lightgbm", "learningrate", 0.1, '"learning_rate"'),
        ("lightgbm", "eta", 0.1, 'Tune "learning_rate"'),
        ("xgboost", "max_depth", 2, ""),
        ("xgboost", "eta", 0.1, ""),
        ("xgboost", "rate_drop", 0.1, ""),
        ("xgboost", "max_dept", 2, '"max_depth"'),
        ("xgboost", "num_leaves", 4, "would ignore it"),
    ],
)
def test_boosters_take_just_the_keys_that_they_read(library, key, value, words):
    from sklearn.pipeline import Pipeline

    module = pytest.importorskip(library)
    booster = module.LGBMClassifier() if library == "lightgbm" else module.XGBClassifier()
    model = Pipeline([("last", booster)]).set_params(**{f"last__{key}": value})
    if not words:
        refuse_ignored(model, [f"last.{key}"])
        return
    with pytest.raises(UnusableModelError, match=words):
        refuse_ignored(model, [f"last.{key}"])


@pytest.mark.slow
@pytest.mark.parametrize(("key", "said"), [("max_iter", True), ("C", False)])
def test_the_report_says_when_a_search_chose_nothing(tmp_path, key, said):
    tune = {f"logistic_regression.{key}": [500, 900]}
    candidate = {"steps": ["tabular", "logistic_regression"], "tune": tune}
    run(bench := Bench.create(tmp_path, candidate=candidate, selection={"inner_folds": 2}))
    assert ("gave identical predictions" in report_of(bench)) == said


# torch

STAND_IN = """\
import random

generator = random.Random()
manual_seed = generator.seed


def set_num_threads(count):
    pass
"""
LAZY = """\
from sklearn.dummy import DummyRegressor


class Guess(DummyRegressor):
    def fit(self, table, y):
        import torch

        return super().fit(table, y * 0 + torch.generator.random())


def build():
    return Guess()
"""


@pytest.mark.slow
@pytest.mark.parametrize("opening", ["", "import torch\n"], ids=["in fit", "at the top"])
def test_torch_is_seeded_wherever_it_is_loaded(tmp_path, opening):
    import random

    baselines = {"trivial": "mean", "strong": {"steps": ["tabular", "ridge"]}}
    bench = with_code(tmp_path, opening + LAZY, baselines=baselines, **REGRESSION)
    bench.plan.with_name("torch.py").write_text(STAND_IN)
    bench.save(table().assign(y=lambda rows: rows.a * rows.c))
    guesses = run(bench, jobs=1).predictions_frame().query("model == 'candidate'")["prediction"]
    assert guesses.tolist() == pytest.approx([random.Random(1).random()] * 90)


# Disjoint halves

HALVES = {"scheme": "split_half", "folds": 2, "repeats": 10}


@pytest.mark.slow
def test_an_unbounded_interval_leaves_its_clause_unresolved(tmp_path):
    bench = Bench.create(tmp_path, splits=HALVES, test={"alpha": 1e-6})
    result = run(bench)
    assert result.verdict == "inconclusive" and result.comparison.p > 1e-6
    assert result.to_dict()["comparison"]["interval"] is None
    assert "models trained on 25% of the rows" in report_of(bench)
    assert bench.study.verify().verdict == "inconclusive"


@pytest.mark.slow
@needs_shared
def test_the_heart_study_on_halves_gives_the_reference_numbers(tmp_path):
    for part in ("plans/heart-halves.yaml", "data/heart.csv"):
        (tmp_path / part).parent.mkdir()
        shutil.copyfile(SHARED / "theses" / part, tmp_path / part)
    expected = json.loads((SHARED / "theses" / "expected.json").read_text("utf-8"))["heart-halves"]
    (study := Study(tmp_path / "plans" / "heart-halves.yaml")).lock()
    found = study.run().to_dict()
    for key, model in expected["models"].items():
        assert found["models"][key]["folds"] == pytest.approx(model["folds"], abs=1e-6)
    for key, value in expected["comparison"].items():
        assert found["comparison"][key] == pytest.approx(value, abs=1e-9)
