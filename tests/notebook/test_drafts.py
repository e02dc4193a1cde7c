"""`Study.init` with estimators: the plan, the saved DataFrame, and what the result says."""

import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from planner import InputError, Study
from planner.data.frame_types import frame_types
from planner.execute.typed_model import as_type
from planner.plan import yaml_text
from planner.study.notebook.given import read
from tests.notebook.tables import customers, drafted

ROWS = 60


def table():
    return customers(ROWS).drop(columns="spend")


def on(*columns):
    scaled = make_column_transformer((StandardScaler(), list(columns)))
    return make_pipeline(scaled, LogisticRegression())


def on_everything():
    return make_pipeline(FunctionTransformer(lambda X: X[["age"]]), LogisticRegression())


def plan_of(result):
    return yaml_text.load(result.path.read_bytes(), "plan").value


def handed_over(result):
    hypothesis, dataset = read(plan_of(result), result.path)
    types = frame_types(dataset, hypothesis.task.data).columns
    return pd.DataFrame({name: as_type(dataset.table[name], own) for name, own in types.items()})


def test_a_model_gets_the_dataframe_as_it_was_with_no_extra_installed(tmp_path, monkeypatch):
    def cycle(*values):
        return [values[n % len(values)] for n in range(ROWS)]

    frame = table()
    frame = frame.assign(
        digits=pd.Categorical(cycle("10", "9", None)),
        unused_level=pd.Categorical(cycle("b", "a"), ["b", "c", "a"]),
        fractions=pd.Categorical(cycle(0.5, 1.0, None)),
        marked=pd.Series(cycle("NA", " x ", "True", np.nan, 'a,"b"\nc'), frame.index, object),
        texts=cycle("", "one", "2020-01-01"),
        maybe=pd.array(cycle(True, None, False), "boolean"),
        gaps=pd.array(cycle(1, None, 3), "Int32"),
        small=np.uint8(cycle(0, 255)),
        whole=cycle(1.0, 2.0),
        moment=frame.joined.dt.tz_localize("Europe/Paris").dt.as_unit("ns").mask(frame.online),
    )
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    result = drafted(tmp_path, frame, "churn", on_everything())
    expected = frame.drop(columns="churn").reset_index(drop=True)
    pd.testing.assert_frame_equal(handed_over(result), expected, check_exact=True)
    assert {file.suffix for file in result.files} == {".yaml", ".json", ".py", ".csv"}
    assert plan_of(result)["data"]["types"]["plan"] == {"ordered": ["basic", "plus", "gold"]}
    assert "in place of its index" in result.text and "study's seed, 1" in result.text


def test_many_columns_of_one_type_take_one_line(tmp_path):
    pixels = pd.DataFrame(np.random.RandomState(0).rand(ROWS, 30).astype(np.float32))
    result = drafted(tmp_path, pixels, table().churn.to_numpy(), LogisticRegression())
    assert set(plan_of(result)["data"]["types"]) == {"*", "target"}
    pd.testing.assert_frame_equal(handed_over(result), pixels.rename(columns=str))
    assert "names of the columns as strings" in result.text


@pytest.mark.slow
def test_the_result_says_what_became_of_a_search(tmp_path):
    grid, scoring = {"logisticregression__C": [1, 2]}, ["accuracy", "neg_log_loss"]
    search = GridSearchCV(on("age"), grid, cv=4, scoring=scoring, refit="neg_log_loss")
    other = GridSearchCV(on("visits"), grid, cv=2, scoring="accuracy")
    result = drafted(tmp_path, table().rename_axis("customer"), "churn", search, other)
    plan = plan_of(result)
    assert (plan["metric"]["primary"], plan["selection"]) == ("log_loss", {"inner_folds": 4})
    assert "cv (4) became selection.inner_folds: 4" in result.text
    assert "scoring ('accuracy') gave way to metric.primary: log_loss" in result.text
    assert set(plan["data"]["exclude"]) == {"customer", "joined"}
    assert plan["baselines"]["strong"]["name"] == "LogisticRegression (baseline)"
    assert result.study.check().exit_code == 0 and "notes" in result.to_dict()


@pytest.mark.slow
def test_the_same_cell_may_run_again_but_replaces_nothing(tmp_path):
    result = drafted(tmp_path, table(), "churn", on("age"))
    locked = result.study.lock()
    assert drafted(tmp_path, table(), "churn", on("age")).study.lock().lock == locked.lock
    before = [file.read_bytes() for file in result.files]
    with pytest.raises(InputError, match="is locked"):
        drafted(tmp_path, table(), "churn", on("visits"))
    assert [file.read_bytes() for file in result.files] == before


def test_sections_merge_over_the_draft_and_its_comments_stay(tmp_path):
    table().to_csv(file := tmp_path / "data.csv", index=False)
    plan = {"splits": {"folds": 4}, "success": {"claim": "non_inferiority", "margin": 0.02}}
    plan |= {
        "baselines": {"strong": {"steps": ["tabular", "knn"]}},
        "slices": {"r": {"column": "region"}},
    }
    result = Study.init(
        file, target="churn", candidate=on("age"), plan=plan, out=tmp_path / "a.yaml"
    )
    values = plan_of(result)
    assert (values["splits"]["scheme"], values["splits"]["folds"]) == ("kfold", 4)
    assert values["success"] == plan["success"] and values["slices"] == plan["slices"]
    assert values["baselines"] == {
        "trivial": "most_frequent",
        "strong": {"steps": ["tabular", "knn"]},
    }
    assert "# the one metric that decides" in result.path.read_text("utf-8")
    assert {f.field for f in result.study.check().findings if f.severity == "error"} == {
        "question",
        "metric.why",
    }


def test_another_scheme_keeps_the_groups_that_the_draft_found(tmp_path):
    frame = table().set_axis(pd.Index([f"P{n // 3}" for n in range(ROWS)], name="patient"))
    plan = plan_of(drafted(tmp_path, frame, "churn", on("age"), splits={"scheme": "holdout"}))
    assert plan["splits"] == {"group": "patient", "scheme": "holdout"}


def test_a_regressor_makes_a_few_whole_numbers_a_quantity(tmp_path):
    frame = table()[["age", "share"]].astype(float).assign(grade=np.arange(ROWS) % 4)
    plan = plan_of(drafted(tmp_path, frame, "grade", Ridge(2)))
    assert (plan["data"]["task"], plan["candidate"]["steps"]) == (
        "regression",
        [{"ridge": {"alpha": 2}}],
    )


def test_a_vectoriser_gets_the_one_column_of_texts(tmp_path):
    frame = table().assign(note=[f"call number {n} was short" for n in range(ROWS)])
    result = drafted(
        tmp_path, frame, "churn", make_pipeline(CountVectorizer(), LogisticRegression())
    )
    assert plan_of(result)["candidate"]["features"] == ["note"]


GROUPED = GridSearchCV(on("age"), {"logisticregression__C": [1, 2]}, cv=GroupKFold(2))


@pytest.mark.parametrize(
    ("frame", "candidate", "sections", "said"),
    [
        (table(), GROUPED, {"splits": {"folds": 3}}, "would mix the rows"),
        (table(), on("agee"), {}, 'reads "agee"'),
        (table(), on(0, 4), {"data": {"exclude": ["region"]}}, "picks columns by position"),
        (table(), on("age"), {"metrik": {"primary": "f1"}}, "metrik"),
        (table(), on("age"), {"ablations": [Ridge()]}, "plan.ablations is a Ridge"),
        (table().rename(columns={"share": "share "}), on("age"), {}, "stray spaces"),
        (table().assign(wait=pd.Timedelta(1, "D")), on_everything(), {}, "dt.total_seconds"),
        (table().assign(big=2**60 + np.arange(ROWS)), on_everything(), {}, "big"),
        (table().assign(w=["", None, "a"] * 20), on_everything(), {}, "would store as"),
    ],
)
def test_a_refusal_leaves_nothing_behind(tmp_path, frame, candidate, sections, said):
    with pytest.raises(InputError, match=said):
        drafted(tmp_path, frame, "churn", candidate, **sections)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


MARKS = pd.DataFrame({"sport": np.arange(ROWS) % 2, "money": np.arange(ROWS) % 3 // 2})
FOLLOWED = np.array(
    [(row % 3 > 0, 1.5 * row + 1) for row in range(ROWS)], [("died", bool), ("days", float)]
)


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        (MARKS, MARKS.to_numpy()),
        (MARKS.apply(lambda row: list(row.index[row == 1]), axis=1), MARKS.to_numpy()[:, ::-1]),
        (FOLLOWED, np.column_stack([FOLLOWED["died"], FOLLOWED["days"]])),
        (MARKS[["sport"]], MARKS.sport.to_numpy()),
        (MARKS.sport.tolist(), MARKS.sport.to_numpy()),
    ],
    ids=["marks", "lists", "survival", "one column", "a list"],
)
def test_the_labels_may_come_as_the_notebook_has_them(tmp_path, target, expected):
    features = pd.DataFrame(np.random.RandomState(0).normal(size=(ROWS, 2)), columns=["a", "b"])
    path = Study.init(features, target=target, out=tmp_path / "plan.yaml").path
    _, dataset = read(yaml_text.load(path.read_bytes(), "plan").value, path)
    assert dataset.features == ("a", "b")
    np.testing.assert_array_equal(dataset.target, expected)
