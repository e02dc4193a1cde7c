"""XGBoost, LightGBM and CatBoost as steps. Each test skips where its extra is absent."""

import sys

import pytest
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score

from planner.catalogue.boosters import LIGHTGBM
from planner.catalogue.steps import Problem, make_estimator
from tests.study.studies import Bench, faults, table
from tests.support import plan_values

DATA = plan_values()["data"] | {"exclude": ["site"]}
# With rows drawn at random, so that the seed shows.
BOOSTERS = {
    "xgboost": ("XGB", {"subsample": 0.6}, {}),
    "lightgbm": ("LGBM", {"bagging_fraction": 0.7, "bagging_freq": 1}, {"verbosity": -1}),
    "catboost": ("CatBoost", {"subsample": 0.6}, {"silent": True, "allow_writing_files": False}),
}


def boosting(tmp_path, name, parameters, tune=None):
    candidate = {"steps": [{name: parameters}], "tune": tune}
    metric = {"primary": "log_loss", "why": "Risks."}
    baselines = plan_values()["baselines"] | {"trivial": "prior"}
    sections = {"candidate": candidate, "metric": metric, "baselines": baselines}
    return Bench.create(tmp_path, rows=150, data=DATA, **sections)


@pytest.mark.slow
@pytest.mark.parametrize("name", BOOSTERS)
def test_a_booster_agrees_with_its_library_and_leaves_no_trace(tmp_path, monkeypatch, capfd, name):
    library, (stem, given, quiet) = pytest.importorskip(name), BOOSTERS[name]
    given, frame = given | {"n_estimators": 5}, table(150)
    frame.loc[:5, "c"] = None
    bench = boosting(tmp_path, name, given, {f"{name}.max_depth": [1, 3]})
    bench.save(frame)
    monkeypatch.chdir(bench.plan.parent)
    bench.study.lock()
    before = {*bench.plan.parent.iterdir()}
    result = bench.study.run(jobs=1)
    assert {*bench.plan.parent.iterdir()} == before
    assert capfd.readouterr().out == ""
    assert result._result.single.logs["candidate"].warnings == {}
    assert any(name in each for each in result._run.lock.content.environment)
    model = getattr(library, f"{stem}Classifier")(random_state=1, **given, **quiet)
    folds = {"cv": StratifiedKFold(3, shuffle=True, random_state=1), "scoring": "neg_log_loss"}
    search = GridSearchCV(model, {"max_depth": [1, 3]}, **folds)
    plain = cross_val_score(search, frame[[*"abc"]], (frame.y == "yes").astype(int), **folds)
    assert result.models["candidate"].folds == pytest.approx(-plain, abs=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("name", BOOSTERS)
@pytest.mark.parametrize("task", ["classification", "regression"])
def test_a_booster_is_seeded_and_keeps_to_one_thread(name, task):
    pytest.importorskip(name)
    given = make_estimator(name, {}, Problem(task, 7)).get_params()
    assert (given["random_state"], given.get("n_jobs") or given["thread_count"]) == (7, 1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "parameters", "tune", "code", "said"),
    [
        ("xgboost", {"max_dept": 3}, None, "name.parameter", '"max_depth"'),
        ("xgboost", {"n_jobs": 8}, None, "model.refused_parameter", "one thread"),
        ("xgboost", {"max_depth": [2, 4]}, None, "model.invalid_value", "under tune"),
        ("lightgbm", {}, {"lightgbm.num_leafs": [3, 7]}, "name.parameter", "num_leaves"),
        ("lightgbm", {"early_stopping_rounds": 5}, None, "model.refused_parameter", "n_estimators"),
        ("catboost", {"train_dir": "logs"}, None, "model.refused_parameter", "files"),
        ("catboost", {"dept": 3}, None, "name.parameter", '"depth"'),
    ],
)
def test_parameters_are_checked_before_the_lock(tmp_path, name, parameters, tune, code, said):
    pytest.importorskip(name)
    (fault,) = faults(boosting(tmp_path, name, parameters, tune))
    assert (fault.code, said in str(fault)) == (code, True)


@pytest.mark.slow
def test_lightgbm_knows_every_further_parameter():
    aliases = pytest.importorskip("lightgbm").basic._ConfigAliases._get_all_param_aliases()
    assert {*LIGHTGBM.further} <= {name for names in aliases.values() for name in names}


@pytest.mark.parametrize("name", BOOSTERS)
def test_an_absent_booster_names_its_extra(tmp_path, monkeypatch, name):
    monkeypatch.setitem(sys.modules, name, None)
    (fault,) = faults(boosting(tmp_path, name, {}))
    assert f'"evalplan[{name}]"' in fault.fix
