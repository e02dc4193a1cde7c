"""`search.method: tpe` gives what Optuna and scikit-learn give by hand."""

import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from planner import Study
from planner.plan import yaml_text
from planner.record import contents

optuna = pytest.importorskip("optuna")

BUDGET, OPENING, SEED = 7, 4, 3
FEATURES = ["a", "b", "c"]


def table():
    random = np.random.RandomState(0)
    frame = pd.DataFrame(random.normal(size=(120, 3)).round(3), columns=FEATURES)
    return frame.assign(y=(frame.a * frame.b + random.normal(0, 0.5, 120) > 0).astype(int))


def study_in(folder, **changes):
    table().to_csv(folder / "data.csv", index=False)
    plan = {
        "question": "Does a kernel help?",
        "data": {"file": "data.csv", "task": "classification", "target": "y", "positive": 1},
        "seed": SEED,
        "splits": {"scheme": "kfold", "folds": 3, "repeats": 1},
        "metric": {"primary": "roc_auc", "why": "It ranks."},
        "candidate": {
            "steps": ["standard_scaler", "svm"],
            "tune": {"svm.C": {"log_uniform": [0.01, 100]}, "svm.gamma": [0.03, 0.3, 3.0]},
            "search": {"method": "tpe", "budget": BUDGET},
        },
        "baselines": {
            "trivial": "most_frequent",
            "strong": {"steps": ["logistic_regression"], "tune": {"logistic_regression.C": [1, 9]}},
        },
        "selection": {"inner_folds": 2},
        "success": {"min_gain": 0.01},
    }
    (folder / "plan.yaml").write_text(yaml_text.dump(plan | changes), "utf-8")
    return Study(folder / "plan.yaml")


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    study, reported = study_in(tmp_path_factory.mktemp("tpe")), []
    study.lock()
    return study, study.run(jobs=1, progress=lambda *now: reported.append(now)), reported


def auc(setting, split):
    frame = table()
    train, test = frame.iloc[split.train], frame.iloc[split.test]
    model = make_pipeline(StandardScaler(), SVC(**setting)).fit(train[FEATURES], train.y)
    return roc_auc_score(test.y, model.decision_function(test[FEATURES]))


@pytest.mark.slow
def test_each_fold_has_the_setting_and_score_of_optunas_own_search(ran):
    study, result, _ = ran
    record = study._space.record()
    folds, winners = contents.read_folds(record, record.lock, "main").outer, []
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    for fold, score in zip(folds, result.models["candidate"].folds, strict=True):

        def objective(trial, fold=fold):
            setting = {
                "C": trial.suggest_float("C", 0.01, 100, log=True),
                "gamma": trial.suggest_categorical("gamma", [0.03, 0.3, 3.0]),
            }
            return np.mean([auc(setting, split) for split in fold.inner])

        sampler = optuna.samplers.TPESampler(seed=SEED, n_startup_trials=OPENING)
        search = optuna.create_study(direction="maximize", sampler=sampler)
        search.optimize(objective, n_trials=BUDGET)
        assert score == pytest.approx(auc(search.best_params, fold.split), abs=1e-9)
        winners.append(search.best_trial)
    chosen = result._result.single.logs["candidate"].choices
    assert [c.setting["svm.C"] for c in chosen] == pytest.approx([w.params["C"] for w in winners])
    assert any(winner.number >= OPENING for winner in winners), "no proposal won, so none is tested"


@pytest.mark.slow
def test_the_whole_budget_is_fitted_counted_and_described(ran, tmp_path):
    study, result, reported = ran
    assert result._result.single.logs["candidate"].fits == 3 * (BUDGET * 2 + 1)
    assert reported[-1][0] == reported[-1][1] == max(done for done, _ in reported)
    (unequal,) = (f for f in study.check().findings if f.code == "fairness.unequal_budgets")
    assert "tries 7 settings" in unequal.message
    assert "TPE sampler tries 7 settings" in " ".join(study.show().text.split())
    chapter = study.report(part="chapter", format="md", out=tmp_path / "c.md").path.read_text(
        "utf-8"
    )
    assert "Parzen" in chapter and "Akiba" in chapter and "random search" not in chapter.lower()
    assert 0.01 <= study.fit(out=tmp_path / "model", jobs=1).setting["svm.C"] <= 100


def test_without_optuna_a_study_verifies_and_a_draft_says_what_to_install(
    ran, tmp_path, monkeypatch
):
    monkeypatch.setitem(sys.modules, "optuna", None)
    assert ran[0].verify().exit_code == 0 and not ran[0].status().differences
    (missing,) = (f for f in study_in(tmp_path).check().findings if f.severity == "error")
    assert "evalplan[optuna]" in missing.fix


@pytest.mark.slow
def test_a_setting_that_is_proposed_twice_counts_twice(tmp_path):
    tune = {"knn.n_neighbors": {"integers": [1, 2]}}
    model = {"steps": ["knn"], "tune": tune, "search": {"method": "tpe", "budget": 6}}
    ablations = [{"drop_features": ["c"]}]
    (study := study_in(tmp_path, candidate=model, ablations=ablations)).lock()
    logs = study.run(jobs=1, cache=False)._result.single.logs
    assert logs["candidate"].fits == logs["ablation_1"].fits == 3 * (6 * 2 + 1)


@pytest.mark.slow
def test_workers_give_the_same_result(ran):
    assert ran[0].reproduce(jobs=2).outcome == "identical"
