"""The fast path against the plain pipeline, fitted anew for every setting."""

import warnings
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import RandomForestClassifier

from planner.catalogue.build import build_estimator
from planner.catalogue.recipe import Operation, recipes
from planner.catalogue.steps import Problem, make_estimator
from planner.catalogue.table import FROZEN, STEPS
from planner.catalogue.tabular import Tabular
from planner.core.predictions import FoldPrediction
from planner.execute.fitter import Fitters
from planner.execute.job_data import EncodedColumn, FrameSource, JobData
from planner.execute.shortcuts import prefixes, sizes
from planner.execute.shortcuts.tokens import Tokens
from planner.execute.work import FitBatch, FitOutput
from planner.measures.measure import resolve
from tests.execute.studies import NUMBERS, TABULAR, assert_identical, make_dataset, make_study
from tests.support import compiled

SMALL = {
    "random_forest": {"n_estimators": 3},
    "extra_trees": {"n_estimators": 3},
    "bagging": {"n_estimators": 2, "estimator": {"decision_tree": {"max_depth": 2}}},
    "adaboost": {"n_estimators": 3},
    "gradient_boosting": {"n_estimators": 3},
    "hist_gradient_boosting": {"max_iter": 3, "min_samples_leaf": 3},
    "mlp": {"hidden_layer_sizes": [4], "max_iter": 5},
    "calibrated": {"estimator": "linear_svm", "cv": 2},
    "select_k_best": {"k": 2},
    "select_percentile": {"percentile": 70},
    **{booster: {"n_estimators": 5} for booster in ("xgboost", "lightgbm", "catboost")},
    "nystroem": {"n_components": 5},
    "nmf": {"n_components": 2, "max_iter": 10},
    "quantile_transformer": {"n_quantiles": 10},
}


def plain(study, setting, split):
    dataset = study.dataset
    hypothesis = compiled(study.plan)
    (recipe,) = hypothesis.candidate.recipes([setting], hypothesis.inputs(dataset))
    pipeline = build_estimator(recipe, hypothesis.problem(dataset.classes))
    # A copy is in column order in every pandas, and the order shows in the last bit of a sum.
    train, test = (study.features.iloc[rows].copy() for rows in (split.train, split.test))
    scores = None
    # Steps with `copy: false` change the frame that they are given.
    with warnings.catch_warnings(action="ignore"):
        pipeline.fit(train, dataset.target[split.train])
        if dataset.classes and hasattr(pipeline, "predict_proba"):
            scores = pipeline.predict_proba(test.copy())
        elif dataset.classes:
            scores = pipeline.decision_function(test.copy())
        positive = scores[:, 1] if scores is not None and scores.shape[1:] == (2,) else scores
        return FoldPrediction(split.test, pipeline.predict(test).ravel(), positive)


def assert_same_as_plain(study):
    """The plain path's winner, inner score and predictions, to the last bit."""
    study = study.first_fold()
    (fold,), truth = study.folds.outer, study.dataset.target
    metric = resolve(study.plan.metric.primary, study.plan.metric, study.dataset.classes)
    tried = compiled(study.plan).candidate.settings(study.plan.seed)
    outcome = study.run()
    (choice,), (ours,) = (
        outcome.logs["candidate"].choices,
        outcome.predictions["candidate"].first_seed,
    )
    if len(tried) > 1:
        means = [
            np.mean([metric.score(truth[s.test], plain(study, setting, s)) for s in fold.inner])
            for setting in tried
        ]
        best = np.argmax(metric.sign * np.array(means))
        assert (choice.setting, choice.inner_score) == (tried[best], means[best])
    expected = plain(study, choice.setting, fold.split)
    np.testing.assert_array_equal(ours.predicted, expected.predicted)
    np.testing.assert_array_equal(ours.scores, expected.scores)


def around(name):
    """Steps and features that give this step something to work on."""
    entry, step = STEPS[name], {name: SMALL.get(name, {})}
    scaled = [{"min_max_scaler": {"clip": True}}] if entry.counts_only else []
    features = {"text": ("a", "text"), "dates": ("a", "day")}.get(entry.kind, NUMBERS)
    if entry.kind in ("tabular", "encoder"):
        features = TABULAR
    return [*scaled, step, *([] if entry.kind == "predictor" else ["ridge"])], features


@pytest.mark.parametrize(
    ("name", "classes"),
    [
        pytest.param(name, classes, marks=[pytest.mark.slow] if entry.booster else [])
        for number, (name, entry) in enumerate(STEPS.items())
        for classes in (2 if entry.kind == "sampler" else 2 + number % 2, 0)
        # Frozen steps and naive forecasts take no shortcut, and have tests of their own.
        if (entry.classification if classes else entry.regression) and entry.kind not in FROZEN
        if name not in ("last_value", "seasonal_naive")
    ],
)
def test_every_step_of_the_catalogue(name, classes):
    if STEPS[name].kind == "sampler":
        pytest.importorskip("imblearn")
    if STEPS[name].booster:
        pytest.importorskip(name)
    steps, features = around(name)
    dataset = make_dataset(classes, features=features)
    if name == "poisson_regression":
        dataset = replace(dataset, target=np.abs(dataset.target))
    assert_same_as_plain(make_study(dataset, candidate={"steps": steps}))


OPENINGS = [
    (["tabular"], TABULAR, {}),
    (["tabular", {"pca": {"copy": False}}], TABULAR, {"pca.n_components": [2, 4]}),
    (["tfidf", "tabular"], (*TABULAR, "text"), {"tfidf.min_df": [1, 3]}),
    (["counts", "svd"], ("text",), {"counts.binary": [True, False]}),
    (
        [
            {"tfidf": {"columns": ["text"]}},
            {"select_k_best": {"columns": ["text"], "score_func": "chi2", "k": 3}},
            {"tfidf": {"columns": ["text", "colour"], "as": "letters", "analyzer": "char"}},
            {"impute": {"columns": ["a"], "copy": False}},
            {"standard_scaler": {"columns": ["a"], "copy": False}},
        ],
        (*NUMBERS, "text", "colour"),
        {},
    ),
    (
        [
            {"impute": {"columns": ["colour"], "strategy": "most_frequent"}},
            {"one_hot": {"columns": ["colour"]}},
            "knn_impute",
        ],
        TABULAR,
        {},
    ),
]
ENDINGS = [
    ("logistic_regression", {"solver": "liblinear"}, {"C": [0.1, 10]}),
    ("ridge", {"copy_X": False}, {"alpha": [0.1, 10]}),
    ("knn", {}, {"n_neighbors": [1, 4]}),
    ("extra_trees", {}, {"n_estimators": [3, 1]}),
    ("gradient_boosting", {"subsample": 0.7}, {"n_estimators": [1, 3]}),
    ("hist_gradient_boosting", {"min_samples_leaf": 3}, {"max_iter": [1, 3]}),
]


@pytest.mark.slow
@pytest.mark.parametrize("opening", range(len(OPENINGS)))
@settings(max_examples=2)
@given(st.integers(0, 999))
def test_searches_choose_and_predict_alike(opening, seed):
    steps, features, tune = OPENINGS[opening]
    name, parameters, grid = ENDINGS[(opening + seed) % len(ENDINGS)]
    model = {
        "steps": [*steps, {name: parameters}],
        "tune": tune | {f"{name}.{key}": values for key, values in grid.items()},
    }
    dataset = make_dataset(rows=60, features=features, seed=seed, gaps=True)
    selection = {"inner_folds": 2}
    assert_same_as_plain(
        make_study(dataset, metric="roc_auc", candidate=model, selection=selection)
    )


@pytest.mark.parametrize("solver", ["liblinear", "lbfgs"])
def test_rows_are_sorted_only_for_a_fit_that_would_sort_them(solver):
    letters = {"tfidf": {"analyzer": "char", "ngram_range": [2, 5]}}
    model = {
        "steps": [letters, {"logistic_regression": {"solver": solver}}],
        "tune": {"logistic_regression.C": [1, 100]},
    }
    dataset = make_dataset(features=("text",))
    assert_same_as_plain(make_study(dataset, metric="log_loss", candidate=model))


@pytest.mark.parametrize("classes", [2, 3, 0])
@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("random_forest", {"max_samples": 0.8}),
        ("extra_trees", {"min_samples_leaf": 2}),
        ("gradient_boosting", {"subsample": 0.6, "max_features": 1}),
        ("hist_gradient_boosting", {"min_samples_leaf": 3, "max_features": 0.5}),
    ],
)
def test_every_size_read_from_the_largest_equals_its_own_fit(name, parameters, classes):
    dataset = make_dataset(classes, features=NUMBERS, gaps=name != "gradient_boosting")
    study = make_study(dataset, candidate={"steps": [{name: parameters}]})
    problem, split = compiled(study.plan).problem(dataset.classes), study.folds.outer[0].split
    tried = [{f"{name}.{sizes.SIZE[name]}": size} for size in (3, 1, 5)]
    shared_fit = recipes(study.plan.candidate.steps, tried, problem, dataset.kinds, NUMBERS)
    reply = Fitters().run(JobData.of(study.job()), FitBatch(split, (tuple(shared_fit),)))
    for setting, ours in zip(tried, reply.results, strict=True):
        expected = plain(study, setting, split)
        assert isinstance(ours, FitOutput)
        np.testing.assert_array_equal(ours.predicted, expected.predicted)
        np.testing.assert_array_equal(ours.scores, expected.scores)


@pytest.mark.parametrize(
    ("name", "parameters", "rows"),
    [
        ("random_forest", {"oob_score": True}, 100),
        ("gradient_boosting", {"n_iter_no_change": 3}, 100),
        ("hist_gradient_boosting", {"early_stopping": True}, 100),
        ("hist_gradient_boosting", {}, 10_001),
        ("hist_gradient_boosting", {}, None),
    ],
)
def test_sizes_are_not_shared_where_size_feeds_back(name, parameters, rows):
    assert sizes.shared_part(Operation(name, {}), 100) == {}
    assert sizes.shared_part(Operation(name, parameters), rows) is None


@pytest.mark.slow
@settings(max_examples=60)
@given(
    st.sampled_from(["tfidf", "counts"]),
    st.fixed_dictionaries(
        {},
        optional={
            "analyzer": st.sampled_from(["char", "char_wb"]),
            "ngram_range": st.sampled_from([[1, 2], [2, 4]]),
            "lowercase": st.just(False),
            "strip_accents": st.just("unicode"),
            "stop_words": st.just(["wina", "goz"]),
            "binary": st.just(True),
            "min_df": st.sampled_from([2, 0.04]),
            "max_df": st.sampled_from([12, 0.5]),
            "max_features": st.integers(1, 40),
        },
    ),
    st.fixed_dictionaries(
        {},
        optional={
            "norm": st.sampled_from(["l1", None]),
            "sublinear_tf": st.just(True),
            "smooth_idf": st.just(False),
            "use_idf": st.just(False),
        },
    ),
    st.integers(0, 99),
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_shared_tokens_give_scikit_learn_s_matrices(name, parameters, weighting, seed):
    parameters |= weighting if name == "tfidf" else {}
    texts = make_dataset(rows=50, seed=seed, gaps=True).table["text"]
    used = np.arange(5, 50)
    train, test = used[used % 3 > 0], used[used % 3 == 0]
    vectoriser = make_estimator(name, parameters, Problem("classification", 0))
    tokens = Tokens(FrameSource({"text": EncodedColumn.of(texts)}), used)
    ours = tokens.vectorise(vectoriser, Operation(name, parameters), ("text",), train, test)
    if ours is None:
        with pytest.raises(ValueError, match="no terms remain"):
            vectoriser.fit(texts.fillna("")[train])
        return
    fitted = vectoriser.fit_transform(texts.fillna("")[train])
    for matrix, expected in zip(
        ours, (fitted, vectoriser.transform(texts.fillna("")[test])), strict=True
    ):
        assert (matrix.shape, matrix.dtype) == (expected.shape, expected.dtype)
        np.testing.assert_array_equal(matrix.toarray(), expected.toarray())


def test_work_is_shared_between_settings_and_models(monkeypatch):
    calls = Counter()

    def counted(kind):
        fit = kind.fit
        monkeypatch.setattr(kind, "fit", lambda *given: calls.update([kind]) or fit(*given))

    counted(Tabular)
    counted(RandomForestClassifier)
    outcome = (
        make_study(
            candidate={
                "steps": ["tabular", "random_forest"],
                "tune": {"random_forest.n_estimators": [1, 2, 3]},
            },
            strong={"steps": ["tabular", "ridge"], "tune": {"ridge.alpha": [1, 2, 3]}},
        )
        .first_fold()
        .run()
    )
    assert outcome.logs["candidate"].fits == 3 * 3 + 1
    # Three inner splits and the outer one.
    assert calls == {Tabular: 4, RandomForestClassifier: 4}


@pytest.mark.parametrize("name", ["ridge", "lasso", "bayesian_ridge"])
def test_a_large_table_is_given_away_only_when_nothing_else_needs_it(name, monkeypatch):
    # Both models overwrite their table, and share the prefix that makes it.
    study = make_study(
        make_dataset(classes=0),
        candidate={"steps": ["tabular", name], "tune": {f"{name}.fit_intercept": [False, True]}},
        strong={"steps": ["tabular", "elastic_net"]},
    )
    copies, copy = Counter(), prefixes.Matrices.copy
    monkeypatch.setattr(prefixes.Matrices, "copy", lambda m: copies.update([limit]) or copy(m))
    outcomes = []
    for limit in (10**9, 0):
        monkeypatch.setattr(prefixes, "_LARGE_BYTES", limit)
        outcomes.append(study.run())
    assert_identical(*outcomes)
    assert copies[0] < copies[10**9]
    assert_same_as_plain(study)
