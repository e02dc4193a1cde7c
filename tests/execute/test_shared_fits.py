"""What a shortcut reads from one fit equals the library's own fit of each setting, to the bit."""

import warnings
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy import sparse
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier

from planner.catalogue.recipe import Operation
from planner.catalogue.steps import Problem, make_estimator
from planner.execute.isolation import noting_warnings, one_thread
from planner.execute.outputs import read_output
from planner.execute.shortcuts import logistic, sharing
from planner.execute.shortcuts.prefixes import Matrices
from tests.execute.studies import NUMBERS, make_dataset, make_study


def problem_of(classes, seed=0):
    return Problem("classification" if classes else "regression", seed, ("a", "b", "c")[:classes])


def make_stage(seed, classes, rows=80, columns=4, cells="normal", test_rows=40):
    """Tenths tie often, and their distances round. Copied rows tie, mostly with one target."""
    random, count = np.random.default_rng(seed), rows + test_rows
    table = random.normal(size=(count, columns))
    if cells == "tenths":
        table = random.integers(0, 3, table.shape) / 10 + 0.7
    if cells == "counts":
        table = random.integers(0, 2, table.shape)
    signal = (table[:, 0] - table[:, 0].mean()) / table[:, 0].std() + random.normal(size=count)
    if cells == "copies":
        copied = random.integers(0, count // 3, count)
        table, signal = table[copied], signal[copied] + (random.random(count) < 0.02)
    target = np.digitize(signal, [0.4, -0.6][: classes - 1]) if classes else signal
    return Matrices(table[:rows], target[:rows], table[rows:])


def own_fit(name, parameters, stage, problem):
    fitted = make_estimator(name, parameters, problem).fit(stage.train, stage.target)
    return read_output(fitted, lambda: stage.test, stage.test.shape[0], problem.kind)


def assert_same(ours, theirs):
    np.testing.assert_array_equal(ours.predicted, theirs.predicted, strict=True)
    np.testing.assert_array_equal(ours.scores, theirs.scores, strict=True)


def assert_shared_exactly(name, settings, stage, problem, fits=1):
    groups = {}
    for setting in settings:
        shared = sharing.shared_part(Operation(name, setting), len(stage.target))
        assert shared is not None
        groups.setdefault(repr(shared), []).append(setting)
    assert len(groups) == fits
    for group in groups.values():
        estimators = [make_estimator(name, setting, problem) for setting in group]
        with one_thread(), warnings.catch_warnings(action="ignore"):
            found = sharing.SHORTCUTS[name].outputs(name, estimators, stage, len(problem.classes))
            for setting, ours in zip(group, found, strict=True):
                assert_same(ours, own_fit(name, setting, stage, problem))


SEARCHES = [
    (3, {}),
    (3, {"algorithm": "ball_tree", "leaf_size": 2}),
    (3, {"p": 1, "leaf_size": 2}),
    (17, {}),
    (17, {"p": 1}),
    (4, {"algorithm": "brute", "metric": "chebyshev"}),
    (5, {"metric": "cosine"}),
]


@pytest.mark.parametrize("cells", ["normal", "tenths", "counts", "copies"])
@pytest.mark.parametrize("search", range(len(SEARCHES)))
def test_every_k_read_from_one_search_equals_its_own(search, cells, seed=0):
    columns, parameters = SEARCHES[search]
    seed += search + len(cells) + ord(cells[2])
    classes = (2, 3, 0)[seed % 3]
    stage = make_stage(seed, classes, columns=columns, cells=cells)
    if seed % 4 == 0:
        stage = replace(stage, train=stage.train.astype("f4"), test=stage.test.astype("f4"))
    if seed % 5 == 0 and "algorithm" not in parameters:
        train, test = sparse.csr_matrix(stage.train), sparse.csr_matrix(stage.test)
        stage = replace(stage, train=train, test=test)
    settings = [
        parameters | {"n_neighbors": k, "weights": weights}
        for k, weights in product((2, 1, 12, 40, 80), ("uniform", "distance"))
    ]
    assert_shared_exactly("knn", settings, stage, problem_of(classes))


def test_a_search_over_k_chooses_as_scikit_learn_does_and_searches_once(monkeypatch):
    dataset, grid = make_dataset(features=NUMBERS), [1, 3, 5, 8]
    model = {"steps": ["knn"], "tune": {"knn.n_neighbors": grid}}
    study = make_study(dataset, metric="roc_auc", candidate=model).first_fold()
    inner = [(split.train, split.test) for split in study.folds.outer[0].inner]
    theirs = GridSearchCV(
        KNeighborsClassifier(), {"n_neighbors": grid}, scoring="roc_auc", cv=inner
    ).fit(study.features.to_numpy(), dataset.target)
    searches, search = [], KNeighborsClassifier.kneighbors
    monkeypatch.setattr(
        KNeighborsClassifier, "kneighbors", lambda *a, **k: searches.append(1) or search(*a, **k)
    )
    (choice,) = study.run().logs["candidate"].choices
    assert choice.setting == {"knn.n_neighbors": theirs.best_params_["n_neighbors"]}
    assert choice.inner_score == pytest.approx(theirs.best_score_, abs=1e-12)
    assert len(searches) == len(inner) + 1


def test_a_k_above_the_rows_fails_alone():
    model = {"steps": ["knn"], "tune": {"knn.n_neighbors": [3, 500]}}
    study = make_study(make_dataset(features=NUMBERS), candidate=model).as_stored().first_fold()
    (choice,) = study.run().logs["candidate"].choices
    assert choice.setting == {"knn.n_neighbors": 3}
    assert "n_neighbors = 500," in choice.failures[0].message


BOOSTERS = [
    ("lightgbm", {"min_child_samples": 3}),
    ("lightgbm", {"subsample": 0.6, "subsample_freq": 2, "colsample_bytree": 0.5}),
    ("lightgbm", {"data_sample_strategy": "goss", "learning_rate": 0.3, "min_child_samples": 2}),
    # Some of its rounds find no split, and later ones do.
    ("lightgbm", {"colsample_bytree": 0.25, "min_split_gain": 3, "min_child_samples": 5}),
    ("lightgbm", {"min_child_samples": 70}),
    ("xgboost", {}),
    ("xgboost", {"subsample": 0.6, "colsample_bynode": 0.5, "num_parallel_tree": 2}),
    ("xgboost", {"tree_method": "exact", "gamma": 3, "colsample_bytree": 0.3}),
    ("catboost", {"learning_rate": 0.2, "depth": 2}),
    ("catboost", {"learning_rate": 0.1, "depth": 3, "rsm": 0.5, "l2_leaf_reg": 1}),
]


@pytest.mark.slow
@pytest.mark.parametrize("classes", [2, 3, 0])
@pytest.mark.parametrize(("name", "parameters"), BOOSTERS)
def test_every_size_of_a_booster_equals_its_own_fit(name, parameters, classes, seed=0):
    pytest.importorskip(name)
    sizes = (7, 1, 199, 200, 230) if name == "catboost" else (7, 1, 30, 12)
    settings = [parameters | {"n_estimators": size} for size in sizes]
    if name != "catboost":
        settings.append(parameters)
    for cells in ("normal", "tenths"):
        stage, problem = make_stage(seed + classes, classes, cells=cells), problem_of(classes, seed)
        assert_shared_exactly(name, settings, stage, problem, fits=2 if name == "catboost" else 1)


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("lightgbm", {"boosting_type": "dart"}),
        ("lightgbm", {"n_estimators": 0}),
        ("xgboost", {"booster": "dart"}),
        ("xgboost", {"booster": "gblinear"}),
        ("xgboost", {"rate_drop": 0.1}),
        ("catboost", {"iterations": 50}),
        ("catboost", {"iterations": 50, "learning_rate": 0.1, "model_shrink_rate": 0.1}),
        ("knn", {"metric": "braycurtis"}),
        ("knn", {"n_neighbors": 0}),
    ],
)
def test_nothing_is_shared_where_it_would_not_be_exact(name, parameters):
    assert sharing.shared_part(Operation(name, parameters), 100) is None


@pytest.mark.skipif(not logistic._IS_TESTED_RELEASE, reason="this release takes the plain path")
@pytest.mark.parametrize("seed", range(30))
def test_logistic_regression_has_scikit_learn_s_bits_and_warnings(seed):
    random, problem = np.random.default_rng(seed), problem_of(2)
    parameters = {
        "C": [0.001, 1, 1e4][seed % 3],
        "class_weight": [None, "balanced"][seed % 2],
        "max_iter": [3, 100, 200][random.integers(3)],
        "tol": [1e-4, 1e-9][random.integers(2)],
    }
    rows, columns = random.integers(30, 400), random.integers(1, 60)
    stage = make_stage(seed, 2, rows, columns, ["normal", "tenths"][random.integers(2)])
    scales, order = 10.0 ** random.integers(-1, 3, columns), "CF"[random.integers(2)]
    train, test = (np.array(table * scales, order=order) for table in (stage.train, stage.test))
    stage, kinds, expected_kinds = replace(stage, train=train, test=test), set(), set()
    assert logistic.applies(Operation("logistic_regression", parameters), stage, 2)
    with one_thread(), noting_warnings(kinds):
        ours = logistic.output(make_estimator("logistic_regression", parameters, problem), stage)
    with one_thread(), noting_warnings(expected_kinds):
        assert_same(ours, own_fit("logistic_regression", parameters, stage, problem))
    assert kinds == expected_kinds


def test_logistic_regression_leaves_faulty_input_to_scikit_learn():
    stage, step = make_stage(0, 2), Operation("logistic_regression", {})
    for change in (
        {"train": stage.train * np.nan},
        {"test": stage.test * np.inf},
        {"target": stage.target * 0},
        {"train": stage.train.astype(np.float32)},
    ):
        assert not logistic.applies(step, replace(stage, **change), 2)
    for parameters in ({"C": -1}, {"max_iter": 1.5}, {"solver": "saga"}, {"l1_ratio": 0.5}):
        assert not logistic.applies(replace(step, parameters=parameters), stage, 2)
