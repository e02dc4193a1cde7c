"""Settings that fail, do nothing, or could be meant for another class."""

import json

import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB

from planner.catalogue.steps import Problem, make_estimator
from planner.core.errors import FitError
from tests.study.studies import Bench, faults, found, table

PICKY = """\
from sklearn.linear_model import LogisticRegression


class Picky(LogisticRegression):
    def fit(self, X, y):
        if self.C == 9 and {condition}:
            raise ValueError("not with nine")
        return super().fit(X, y)


def build():
    return Picky()
"""


def with_strong(top, step, tune=None, **sections):
    strong = {"steps": ["tabular", step], "tune": tune or {}}
    return Bench.create(top, baselines={"trivial": "most_frequent", "strong": strong}, **sections)


@pytest.mark.parametrize(
    ("step", "tune", "named"),
    [
        ("logistic_regression", {"logistic_regression.l1_ratio": [0, 1]}, "l1_ratio = 1"),
        ("lda", {"lda.shrinkage": [None, 0.5]}, "shrinkage = 0.5"),
        ({"linear_svm": {"loss": "hinge"}}, {"linear_svm.penalty": ["l2", "l1"]}, "penalty = l1"),
        ({"extra_trees": {"max_samples": 0.5}}, {}, "max_sample"),
    ],
)
def test_parameters_that_do_not_go_together_stop_the_lock(tmp_path, step, tune, named):
    (fault,) = faults(with_strong(tmp_path, step, tune))
    assert fault.code == "model.failing_setting"
    assert named in fault.message


@pytest.mark.slow
def test_a_setting_that_fails_only_on_a_small_table_passes(tmp_path):
    bench = with_strong(tmp_path, {"lda": {"solver": "lsqr"}}, {"lda.shrinkage": [None, 0.5]})
    assert "model.failing_setting" not in found(bench)
    monotone = {"decision_tree": {"monotonic_cst": [1, 1, 0, 0, 0]}}
    assert "model.failing_setting" not in found(with_strong(tmp_path, monotone))


def picky_study(top, condition, **sections):
    candidate = {"code": "models.py:build", "features": ["a", "b"], "tune": {"C": [1, 2, 9]}}
    bench = Bench.create(top, **({"candidate": candidate} | sections))
    bench.code.write_text(PICKY.format(condition=condition))
    bench.study.lock()
    return bench


@pytest.mark.slow
@pytest.mark.parametrize("where", ["main", "holdout", "further"])
def test_a_setting_that_fails_on_every_fold_stops_the_run_before_any_result(tmp_path, where):
    sections = {"splits": {"scheme": "holdout"}} if where == "holdout" else {}
    if where == "further":
        own = {"code": "models.py:build", "features": ["a"], "tune": {"C": [1, 9]}}
        sections["hypotheses"] = {"second": {"question": "And alone?", "candidate": own}}
        sections["candidate"] = {"steps": ["tabular", "ridge"]}
    bench = picky_study(tmp_path, "True", **sections)
    with pytest.raises(FitError, match=r"failed on every fold with C = 9\.\nValueError: not with"):
        bench.study.run(jobs=1)
    assert '"stored_predictions": false' in json.dumps(
        json.loads(bench.ledger.read_text().splitlines()[-1])
    )


@pytest.mark.slow
def test_a_setting_that_fails_on_some_folds_only_loses_those(tmp_path):
    bench = picky_study(tmp_path, "0 in X.index", test={"method": "corrected_t"})
    assert bench.study.run(jobs=1).status == "confirmatory"


@pytest.mark.parametrize(
    ("step", "tune", "idle"),
    [
        ({"svm": {"kernel": "linear"}}, {"svm.gamma": [0.1, 1]}, True),
        ("svm", {"svm.gamma": [0.1, 1], "svm.kernel": ["linear", "rbf"]}, False),
        ({"svm": {"degree": 3}}, {}, False),
        ({"mlp": {"learning_rate": "adaptive"}}, {}, True),
        ({"calibrated": {"estimator": {"svm": {"degree": 2}}}}, {}, True),
        ("knn", {"knn.leaf_size": [10, 30]}, True),
        ({"knn": {"leaf_size": 10, "n_jobs": 2}}, {}, False),
    ],
)
def test_a_setting_without_effect_blocks(tmp_path, step, tune, idle):
    finding = found(with_strong(tmp_path, step, tune)).get("model.idle_setting")
    assert bool(finding and finding.blocks) == idle


@pytest.mark.slow
def test_lightgbm_is_told_to_bag(tmp_path):
    pytest.importorskip("lightgbm")
    bench = with_strong(tmp_path, {"lightgbm": {"subsample": 0.5}})
    assert "subsample_freq: 1" in found(bench)["model.idle_setting"].fix
    bench.set("baselines.strong.steps.1.lightgbm.subsample_freq", 1)
    assert "model.idle_setting" not in found(bench)


@pytest.mark.parametrize(
    ("step", "tune"),
    [
        ({"gaussian_nb": {"priors": [0.9, 0.1]}}, {}),
        ({"bernoulli_nb": {"class_prior": [0.9, 0.1]}}, {}),
        ({"calibrated": {"estimator": {"qda": {"priors": [0.9, 0.1]}}}}, {}),
        ("lda", {"lda.priors": [[0.5, 0.5], [0.9, 0.1]]}),
    ],
)
def test_a_list_of_priors_is_refused_with_the_mapping_to_write(tmp_path, step, tune):
    (fault,) = faults(with_strong(tmp_path, step, tune))
    assert fault.code == "model.class_order"
    assert '{"no": 0.9, "yes": 0.1}' in fault.fix


@pytest.mark.parametrize(
    "priors", [{"yes": 1.0}, {"yes": 0.5, "no": 0.6}, {"yes": 0.5, "nay": 0.5}]
)
def test_priors_must_name_every_class_and_add_up(tmp_path, priors):
    (fault,) = faults(with_strong(tmp_path, {"gaussian_nb": {"priors": priors}}))
    assert fault.code in ("model.invalid_value", "name.label")


@pytest.mark.parametrize("classes", [("no", "yes"), ("yes", "no")])
def test_priors_follow_the_labels_whichever_class_is_positive(classes):
    frame = table()
    features, codes = frame[["a", "b"]], frame.y.map(classes.index)
    given = {"priors": {"yes": 0.01, "no": 0.99}}
    ours = make_estimator("gaussian_nb", given, Problem("classification", 1, classes))
    theirs = GaussianNB(priors=[0.99, 0.01]).fit(features, frame.y)
    answers = np.array(classes)[ours.fit(features, codes).predict(features)]
    assert answers.tolist() == theirs.predict(features).tolist()


@pytest.mark.slow
@pytest.mark.parametrize("positive", ["yes", "no"])
def test_catboost_takes_its_weights_by_label(tmp_path, positive):
    pytest.importorskip("catboost")
    step = {"catboost": {"iterations": 5, "depth": 1, "class_weights": {"no": 1000}}}
    bench = with_strong(tmp_path, step, test={"method": "corrected_t"})
    bench.set("data.positive", positive)
    bench.study.lock()
    result = bench.study.run(jobs=1).to_dict()
    assert result["models"]["strong"]["mean"] == pytest.approx((table().y == "no").mean())
