"""A model that is a choice among families."""

from collections import Counter

import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_validate
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC

from planner import Study
from planner.report import render
from planner.report.sections.tuning import family_wins
from tests.study.studies import Bench, faults, table
from tests.support import plan_values

DATA = plan_values()["data"] | {"exclude": ["site"]}
SVM = {"name": "SVM", "steps": ["svm"], "tune": {"svm.C": [0.3, 3]}}
KNN = {"steps": ["knn"], "tune": {"knn.n_neighbors": [5, 25]}}
OWN = {"name": "Own", "code": "models.py:build", "tune": {"C": [0.0001]}}


def choosing(tmp_path, *families, **sections):
    candidate = {"name": "Best", "choose_from": list(families)}
    return Bench.create(tmp_path, data=DATA, candidate=candidate, **sections)


@pytest.mark.slow
def test_a_choice_agrees_with_a_search_over_a_list_of_grids(tmp_path):
    bench = choosing(tmp_path, SVM, KNN, OWN, splits={"folds": 5})
    bench.study.lock()
    result = bench.study.run()
    grids = [
        {"model": [SVC()], "model__C": [0.3, 3]},
        {"model": [KNeighborsClassifier()], "model__n_neighbors": [5, 25]},
        {"model": [LogisticRegression()], "model__C": [0.0001]},
    ]
    inner, outer = (StratifiedKFold(n, shuffle=True, random_state=1) for n in (3, 5))
    search, frame = GridSearchCV(Pipeline([("model", SVC())]), grids, cv=inner), table()
    plain = cross_validate(search, frame[[*"abc"]], frame.y, cv=outer, return_estimator=True)
    assert result.models["candidate"].folds == pytest.approx(plain["test_score"])
    wins = Counter(type(each.best_params_["model"]) for each in plain["estimator"])
    expected = {"SVM": wins[SVC], "knn": wins[KNeighborsClassifier], "Own": 0}
    assert family_wins(result._result.single) == {"candidate": expected}
    assert len(wins) == 2
    assert "How often each family won" in render.render_html(result._run)
    assert "models.py" in result._run.lock.content.code


@pytest.mark.slow
def test_a_random_search_and_an_ablation_reach_every_family(tmp_path):
    drawn = SVM | {"tune": {"svm.C": {"log_uniform": [0.1, 10]}}, "search": {"budget": 2}}
    drawn["steps"] = ["standard_scaler", "svm"]
    ablations = [{"drop_features": ["a", "b"]}, {"drop_step": "standard_scaler"}]
    bench = choosing(tmp_path, drawn, KNN, ablations=ablations)
    bench.study.lock()
    result = bench.study.run()
    assert len(result._result.locked.models["candidate"].sampled) == 4
    assert result.models["ablation_1"].mean < 0.7 < result.models["ablation_2"].mean
    assert Study(bench.study.bundle(tmp_path / "s.zip").path).reproduce().outcome == "identical"


@pytest.mark.parametrize(
    ("families", "code", "field"),
    [
        ([SVM], "plan.invalid_value", "choose_from"),
        ([SVM, SVM], "plan.conflict", "choose_from.1.name"),
        ([SVM, KNN | {"tune": {"knn.k": [1]}}], "name.parameter", "choose_from.1.tune.knn.k"),
        ([SVM, KNN | {"features": ["z"]}], "name.column", "choose_from.1.features.0"),
        ([SVM, {"name": "Empty"}], "plan.conflict", "choose_from.1"),
        ([SVM, {"column": "a"}], "name.key", "choose_from.1.column"),
    ],
)
def test_a_faulty_family_is_named(tmp_path, families, code, field):
    fault = faults(choosing(tmp_path, *families))[0]
    assert (fault.code, fault.field) == (code, f"candidate.{field}")
