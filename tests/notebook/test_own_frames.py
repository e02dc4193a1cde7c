"""Own code gets its columns with pandas' types, in a run and from a saved model."""

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.svm import LinearSVC

from planner import InputError, Study
from planner.core.rules import Rules
from planner.execute.column_selectors import as_expected
from planner.execute.typed_model import TypedModel, as_type
from planner.study.notebook.given import read
from planner.study.notebook.merging import merged
from tests.notebook.tables import FINISHED, customers, drafted

OWN = {"code": "own.py:build"}
PLAN = FINISHED | {
    "data": {"file": "data.csv", "task": "classification", "target": "churn", "positive": "left"},
    "metric": {"primary": "roc_auc", "why": "It ranks."},
    "candidate": OWN,
    "baselines": {"trivial": "most_frequent", "strong": OWN},
}


def inputs_of(folder, **data):
    customers(60).drop(columns=["spend", "postcode"]).to_csv(folder / "data.csv", index=False)
    hypothesis, dataset = read(merged(PLAN, {"data": data}), folder / "plan.yaml")
    return hypothesis, dataset


def test_a_file_gives_categories_booleans_whole_numbers_and_dates(tmp_path):
    hypothesis, dataset = inputs_of(tmp_path, categorical=["branch"])
    types = hypothesis.inputs(dataset).types
    frame = pd.DataFrame({n: as_type(dataset.table[n][:2], t) for n, t in types.columns.items()})
    assert frame.dtypes.astype(str).to_dict() == {
        "age": "float64",
        "region": "category",
        "income": "float64",
        "plan": "category",
        "visits": "int64",
        "branch": "category",
        "online": "bool",
        "joined": "datetime64[us]",
        "share": "float64",
    }
    assert list(frame.branch.cat.categories) == [2, 10, 30] and types.target is None


def test_a_parquet_file_keeps_the_order_of_its_categories(tmp_path):
    pytest.importorskip("pyarrow")
    customers(60).drop(columns="spend").to_parquet(tmp_path / "data.parquet", index=False)
    hypothesis, dataset = inputs_of(tmp_path, file="data.parquet")
    plans = as_type(dataset.table.plan, hypothesis.inputs(dataset).types.columns["plan"])
    assert plans.dtype == customers().plan.dtype


def test_a_stored_study_keeps_floats_and_strings(tmp_path, monkeypatch):
    hypothesis, dataset = inputs_of(tmp_path)
    monkeypatch.setattr(type(hypothesis), "rules", property(lambda _: Rules(2)), raising=False)
    (recipe,) = hypothesis.candidate.recipes([{}], hypothesis.inputs(dataset))
    assert recipe.types is None


@pytest.mark.parametrize(
    "types",
    [{"plan": ["basic", "plus"]}, {"age": "int64"}, {"region": "bool"}, {"age": "datetime64[ns]"}],
)
def test_a_type_that_cannot_hold_a_cell_is_refused(tmp_path, types):
    with pytest.raises(InputError, match=r"on line \d+.*cannot hold"):
        inputs_of(tmp_path, types=types)


def test_code_that_picks_strings_by_type_gets_strings():
    guessed = {"dtype": "category", "levels": ["a"], "guessed": True}
    types = {"read": guessed, "stated": {"dtype": "category", "levels": ["a"]}}

    def dtypes(picked, source=b""):
        columns = make_column_transformer(
            (OneHotEncoder(), make_column_selector(dtype_include=picked))
        )
        return [
            t["dtype"]
            for t in as_expected(types, make_pipeline(columns), {"a.py": source}).values()
        ]

    assert dtypes(object) == dtypes("number", b"X.select_dtypes('object')") == ["str", "category"]
    assert dtypes("category") == dtypes([object, "category"]) == ["category", "category"]


@pytest.mark.parametrize("labels", [["b", "a"], ["a", "b"], ["c", "a", "b"]])
@pytest.mark.parametrize("kind", [LogisticRegression, LinearSVC])
def test_scores_follow_the_codes_whatever_order_the_labels_have(labels, kind):
    codes = np.arange(30) % len(labels)
    table = pd.DataFrame(np.eye(3)[codes], columns=list("xyz"))
    model = TypedModel(kind(), {}, ("y", {"dtype": "str", "levels": labels})).fit(table, codes)
    assert list(model.estimator.classes_) == sorted(labels)
    assert list(model.predict(table)) == list(codes)
    margins = model.decision_function(table)
    assert list(margins > 0 if margins.ndim == 1 else margins.argmax(axis=1)) == list(codes)
    assert hasattr(model, "predict_proba") == (kind is LogisticRegression)


def as_codes(X):
    """Each of these fails, or gives other numbers, unless the column has its type."""
    columns = [
        X.plan.cat.codes,
        X.branch.cat.codes,
        ~X.online,
        X.joined.dt.month,
        np.arange(99)[X.visits],
    ]
    return np.column_stack([*columns, X.postcode.str.startswith("0"), X.region == " north"])


@pytest.mark.slow
def test_a_saved_model_hands_over_the_same_types(tmp_path):
    frame = customers().drop(columns="spend")
    frame["region"] = frame.region.cat.rename_categories(lambda name: f" {name}")
    features = frame.drop(columns="churn")
    model = make_pipeline(FunctionTransformer(as_codes), LogisticRegression())
    (study := drafted(tmp_path, frame, "churn", model).study).lock()
    study.run(jobs=1)
    saved = study.fit(jobs=1).path
    # These rows lack some categories, and their postcodes look like numbers.
    new = features[(features.plan != "basic") & (features.branch != 2)][:6]
    expected = model.fit(features, frame.churn).predict_proba(new)[:, 0]
    new.to_csv(tmp_path / "new.csv", index=False)
    answers = pd.read_csv(Study.predict(saved, tmp_path / "new.csv", out=tmp_path / "out.csv").path)
    assert list(answers.iloc[:, -1]) == pytest.approx(expected, abs=1e-6)
    assert list(answers.prediction) == list(model.predict(new))
    assert list(joblib.load(saved).predict_proba(new)[:, 1]) == pytest.approx(expected, abs=1e-12)
