"""`fit`, `predict` and `explain`, against scikit-learn and as a student uses them."""

import subprocess
import sys

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from planner import InputError, Study
from tests.study.studies import Bench, table

STRENGTHS = [0.003, 0.1, 30]
TUNED = {"steps": ["tabular", "logistic_regression"], "tune": {"logistic_regression.C": STRENGTHS}}
OWN_CLASS = """\
from sklearn.linear_model import LogisticRegression


class Shifted(LogisticRegression):
    def predict(self, table):
        from helpers import STRENGTH

        return super().predict(table * STRENGTH)


def build():
    return Shifted()
"""


def finished(top, **sections):
    bench = Bench.create(top, **sections)
    bench.study.lock()
    bench.study.run(jobs=1)
    return bench


def pipeline():
    columns = (StandardScaler(), ["a", "b", "c"]), (OneHotEncoder(), ["site"])
    return make_pipeline(make_column_transformer(*columns), LogisticRegression())


def search():
    inner = StratifiedKFold(3, shuffle=True, random_state=1)
    grid = {"logisticregression__C": STRENGTHS}
    return GridSearchCV(pipeline(), grid, scoring="neg_log_loss", cv=inner)


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    metric = {"primary": "log_loss", "why": "The risk matters."}
    return finished(tmp_path_factory.mktemp("final"), candidate=TUNED, metric=metric)


@pytest.fixture(scope="module")
def model(bench):
    return bench.study.fit(jobs=1).path


@pytest.fixture
def new():
    return table(40, seed=5).drop(columns="y")


def predicted(model, frame, folder, name="new.csv", out="out.csv", **options):
    writers = {"csv": frame.to_csv, "xlsx": frame.to_excel, "parquet": frame.to_parquet}
    writers[name.partition(".")[2]](folder / name, index=False, **options)
    # A model that tests share was fitted under another home than theirs.
    return Study.predict(model, folder / name, run_code=True, out=folder / out)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("new.csv", {}),
        ("new.csv", {"sep": ";", "decimal": ",", "encoding": "utf-8-sig"}),
        ("new.xlsx", {}),
        ("new.parquet", {}),
    ],
)
def test_predictions_are_those_of_a_grid_search_on_all_rows(model, new, tmp_path, name, options):
    theirs = search().fit(table().drop(columns="y"), table().y)
    ours = pd.read_csv(predicted(model, new[new.columns[::-1]], tmp_path, name, **options).path)
    assert list(ours.prediction) == list(theirs.predict(new))
    chances = ours[["probability_no", "probability_yes"]]
    np.testing.assert_allclose(chances, theirs.predict_proba(new), atol=1e-9)


@pytest.mark.slow
def test_the_model_loads_without_this_package(model, new, tmp_path):
    expected = pd.read_csv(predicted(model, new, tmp_path).path).prediction
    program = (
        "import sys; sys.modules['planner'] = None; import joblib, pandas; "
        "print(*joblib.load(sys.argv[1]).predict(pandas.read_csv(sys.argv[2])))"
    )
    command = [sys.executable, "-c", program, model, tmp_path / "new.csv"]
    assert subprocess.check_output(command, text=True).split() == list(expected)


@pytest.mark.slow
def test_the_card_and_the_ledger_tell_of_the_model(bench, model):
    result, best = bench.study.fit(jobs=1), search().fit(table().drop(columns="y"), table().y)
    card = result.card.read_text(encoding="utf-8")
    assert list(result.setting.values()) == list(best.best_params_.values())
    assert f"nested estimate of run 1: log loss {result.estimate:.3f}" in card
    assert "All 90 rows" in card and "does not need evalplan" in card
    assert result.digest in bench.ledger.read_text() and not list(bench.record.rglob("*.joblib"))
    assert bench.study.verify().status == "confirmatory"


@pytest.mark.slow
def test_a_tuned_threshold_is_chosen_on_inner_folds_and_applied(tmp_path, new):
    metric = {"primary": "f1", "why": "Both errors count."}
    result = finished(tmp_path, metric=metric, selection={"threshold": "tuned"}).study.fit(jobs=1)
    rows, truth = table().drop(columns="y"), table().y == "yes"
    inner = StratifiedKFold(3, shuffle=True, random_state=1)
    scores = cross_val_predict(pipeline(), rows, truth, cv=inner, method="predict_proba")[:, 1]
    best = max(np.sort(scores), key=lambda limit: f1_score(truth, scores >= limit))
    assert result.threshold == pytest.approx(best)
    ours = pd.read_csv(predicted(result.path, new, tmp_path).path)
    assert list(ours.prediction == "yes") == list(ours.probability_yes >= best)
    assert list(joblib.load(result.path).predict(new)) == list(ours.prediction)


@pytest.mark.slow
def test_own_code_never_runs_in_this_process(tmp_path, new):
    bench = Bench.create(tmp_path, candidate={"code": "models.py:build", "features": ["a", "b"]})
    bench.code.write_text(OWN_CLASS)
    bench.study.lock()
    bench.study.run(jobs=1)
    model = bench.study.fit(jobs=1).path
    bench.code.with_name("helpers.py").unlink()
    theirs = LogisticRegression().fit(table()[["a", "b"]], table().y).predict(new[["a", "b"]])
    assert list(pd.read_csv(predicted(model, new, tmp_path).path).prediction) == list(theirs)
    assert "helpers" not in sys.modules


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda new: new.drop(columns="b"), 'lacks 1 column that the model needs: "b"'),
        (lambda new: new.rename(columns={"site": "sites"}), 'If "sites" is meant, rename it'),
        (lambda new: new.assign(a="high"), 'takes the column "a" as numbers. It has "high"'),
        (lambda new: new.assign(a=["?", *new.a[1:]]), 'takes the column "a" as numbers'),
        (lambda new: new.assign(site=1), 'in training it had "north" and "south"'),
    ],
)
def test_unfit_rows_are_refused(model, new, tmp_path, change, said):
    with pytest.raises(InputError, match=said):
        predicted(model, change(new), tmp_path)
    assert not (tmp_path / "out.csv").exists()


def test_one_row_with_gaps_a_new_category_and_a_formula(model, new, tmp_path):
    row = new[:1].assign(a=np.nan, site="east", prediction="=1+1")
    result = predicted(model, row, tmp_path)
    assert result.notes == ('Training never saw "east" in "site" (line 2).',)
    assert list(pd.read_csv(result.path).prediction_given) == ["'=1+1"]
    sheet = pd.read_excel(predicted(model, row, tmp_path, out="out.xlsx").path, engine="openpyxl")
    assert (sheet.prediction_given[0], sheet.b[0]) == ("=1+1", new.b[0])


def test_nobodys_file_is_overwritten(bench, model, new, tmp_path):
    with pytest.raises(InputError, match="never overwritten"):
        predicted(model, new, tmp_path, out="new.csv")
    with pytest.raises(InputError, match="no model that planner fit wrote"):
        Study.predict(tmp_path / "new.csv", tmp_path / "new.csv", out=tmp_path / "out.csv")
    card = bench.study.fit(out=tmp_path, jobs=1).card
    card.write_bytes(edited := card.read_bytes() + b"My own remarks.\n")
    with pytest.raises(InputError, match="is kept"):
        bench.study.fit(out=tmp_path, jobs=1)
    assert card.read_bytes() == edited
    with pytest.raises(InputError, match="holds no model"):
        bench.study.fit(out=bench.record / "model")


@pytest.mark.slow
@pytest.mark.parametrize("command", ["fit", "explain"])
def test_a_run_comes_first(tmp_path, command):
    bench = Bench.create(tmp_path)
    bench.study.lock()
    with pytest.raises(InputError, match="planner run"):
        getattr(bench.study, command)()
    bench.study.run(jobs=1)
    with pytest.raises(InputError, match="Choose from: main"):
        getattr(bench.study, command)(hypothesis="other")
    bench.set("seed", 2)
    bench.study.amend("Another seed.")
    with pytest.raises(InputError, match="Lock v2 has no finished run"):
        getattr(bench.study, command)()


@pytest.mark.slow
def test_importances_are_scikit_learns(bench):
    result, rows, truth = bench.study.explain(jobs=1), table().drop(columns="y"), table().y
    theirs = pd.DataFrame(
        [
            permutation_importance(
                search().fit(rows.iloc[train], truth[train]),
                *(rows.iloc[test], truth[test]),
                scoring="neg_log_loss",
                random_state=1,
            ).importances_mean
            for train, test in StratifiedKFold(3, shuffle=True, random_state=1).split(rows, truth)
        ],
        columns=rows.columns,
    )
    order = theirs.mean().sort_values(ascending=False).index
    assert [each.column for each in result.importances] == list(order)
    ours = [(each.mean, each.std) for each in result.importances]
    np.testing.assert_allclose(ours, theirs[order].agg(["mean", "std"]).T, atol=1e-9)
    curve = [point for point in result.learning_curve if point.model == "candidate"]
    assert [point.rows for point in curve] == pytest.approx([6, 15, 30, 45, 60], abs=1)
    assert curve[-1].mean == pytest.approx(bench.study.result().models["candidate"].mean)
    assert bench.study.result()._result.single.insights.importances == result.importances
    assert bench.study.verify().status == "confirmatory"


@pytest.mark.parametrize("command", ["fit", "explain"])
@pytest.mark.parametrize("candidate", [{"column": "c", "threshold": 0}, {"external": True}])
def test_a_candidate_from_elsewhere_is_refused_with_the_next_step(tmp_path, command, candidate):
    bench = Bench.create(tmp_path, candidate=candidate)
    bench.study.lock()
    with pytest.raises(InputError, match=r"(?s)elsewhere.*\n.+"):
        getattr(bench.study, command)()
