"""Small cases with exact values, each through the code that a study runs."""

import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, make_classification
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, train_test_split

from planner.core.predictions import FoldPrediction, ModelPredictions
from planner.measures.thresholds import at_each_threshold, sweep
from planner.stats.many_models import adjust
from planner.stats.scoring import score_model
from tests.stats.builders import (
    REGRESSION,
    THREE,
    TWO,
    bound,
    from_matrix,
    primary,
    said,
    score,
    verdict_of,
    verdict_of_losses,
)

EXAMPLES = json.loads(Path(__file__).with_name("worked_examples.json").read_text("utf-8"))


def examples(*kinds):
    chosen = [
        pytest.param(case["inputs"], case["expected"], id=case["id"])
        for case in EXAMPLES
        if case["kind"] in kinds
    ]
    assert chosen
    return pytest.mark.parametrize(("given", "expected"), chosen)


def exactly(value):
    if isinstance(value, dict):
        return {key: exactly(item) for key, item in value.items()}
    return None if value is None else pytest.approx(value, rel=1e-11, abs=1e-14)


def rows_of(given):
    return from_matrix([[given["tn"], given["fp"]], [given["fn"], given["tp"]]])


def check_table(matrix, expected, classes):
    rows = from_matrix(matrix)
    for name, value in expected.items():
        if name == "per_class":
            for rate, values in value.items():
                found = [score(f"{rate}:{label}", *rows, classes=classes) for label in classes]
                assert found == exactly(values)
        elif isinstance(value, dict):
            found = {rate: score(f"{rate}_{name}", *rows, classes=classes) for rate in value}
            assert found == exactly(value)
        else:
            assert score(name, *rows, classes=classes) == exactly(value)


@examples("binary_counts", "fbeta")
def test_two_classes(given, expected):
    found = {name: score(name, *rows_of(given), beta=given.get("beta")) for name in expected}
    assert found == exactly(expected)


@examples("accuracy")
def test_accuracy(given, expected):
    check_table([[given["correct"], given["n"] - given["correct"]], [0, 0]], expected, TWO)


@examples("multiclass")
def test_many_classes(given, expected):
    check_table(given["matrix"], expected, THREE)


@examples("cost")
def test_cost(given, expected):
    fp, fn = given["cost_fp"], given["cost_fn"]
    for costs in (
        {"false_positive": fp, "false_negative": fn},
        {"matrix": {"no": {"yes": fp}, "yes": {"no": fn}}},
    ):
        assert score("expected_cost", *rows_of(given), costs=costs) == expected["mean_cost"]
    for name in ("accuracy", "precision"):
        assert score(name, *rows_of(given)) == exactly(expected[name])


@examples("thresholds")
def test_operating_points(given, expected):
    thresholds, tables = sweep(np.array(given["y_true"]), np.array(given["y_score"]))
    for point in expected["points"]:
        place = (thresholds[1:] >= point["threshold"]).sum()
        assert tables[place].tolist() == [point[cell] for cell in ("tn", "fp", "fn", "tp")]
        for name in ("precision", "recall", "fpr"):
            value = at_each_threshold(bound(name), tables)[place]
            assert (None if np.isnan(value) else value) == exactly(point[name])


@examples("roc_auc", "average_precision", "precision_at_k")
def test_ranking(given, expected):
    for name in set(expected) - {"trapezoid_pr_area"}:
        found = score(name, given["y_true"], scores=given["y_score"], k=given.get("k"))
        assert found == exactly(expected[name])


@examples("regression", "mape")
def test_regression(given, expected):
    found = {name: score(name, given["y_true"], given["y_pred"], classes=()) for name in expected}
    assert found == exactly(expected)


@examples("adjusted_r2")
def test_adjusted_r2(given, expected):
    truth = np.tile([-1.0, 1.0], given["n"] // 2)
    metric = bound("adjusted_r2", ()).with_options(features=given["p"])
    found = metric.score(truth, said(truth + np.sqrt(1 - given["r2"])))
    assert found == exactly(expected["adjusted_r2"])


@examples("fold_summary")
def test_fold_summary(given, expected):
    scores = verdict_of_losses(given["scores"], given["scores"]).models["candidate"]
    assert (scores.mean, scores.std) == exactly((expected["mean"], expected["std_ddof1"]))


def compared(given, method):
    losses = (1 - np.array(given[model]) for model in "ab")
    return verdict_of_losses(*losses, test={"method": method}).comparison


@examples("paired_t", "corrected_t")
def test_t_tests(given, expected):
    found = compared(given, "corrected_t" if "test_train_ratio" in given else "paired_t")
    assert (found.gain, found.statistic, found.df, found.p, *found.interval) == exactly(
        (*(expected[key] for key in ("mean_diff", "t", "df", "p_two_sided")), *expected["ci"])
    )


@examples("wilcoxon")
def test_wilcoxon(given, expected):
    losses = (1 - np.array(given[model]) for model in "ab")
    found = verdict_of_losses(*losses, test={"method": "wilcoxon", "alpha": 0.1}).comparison
    assert (found.statistic, found.p) == (expected["statistic"], expected["p_two_sided"])


@examples("mcnemar")
def test_mcnemar(given, expected):
    wins, losses = given["only_a_right"], given["only_b_right"]
    ours, theirs = from_matrix([[0, losses], [wins, given["n"] - wins - losses]])
    models = {"candidate": said(ours), "strong": said(theirs)}
    found = verdict_of(np.ones_like(ours), models, folds=1).comparison
    assert (found.gain, found.p) == exactly((expected["accuracy_diff"], expected["p_exact"]))


@examples("multiplicity")
def test_bonferroni(given, expected):
    adjusted = adjust([expected["bonferroni_alpha"]] * given["m"], "bonferroni")
    assert adjusted == exactly([given["alpha"]] * given["m"])


@examples("slice_weighted_mean")
def test_slices_recombine_by_size(given, expected):
    bands = np.repeat(np.arange(len(given["sizes"])), given["sizes"])
    model = said(np.array(given["values"], dtype=float)[bands])
    models = {"candidate": model, "strong": model}
    plan = {"data": REGRESSION, "metric": primary("mae")}
    verdict = verdict_of(np.zeros(len(bands)), models, classes=(), bands=bands, **plan)
    assert [one.scores["candidate"] for one in verdict.slices] == exactly(given["values"])
    assert [one.rows for one in verdict.slices] == given["sizes"]
    assert verdict.models["candidate"].pooled == exactly(expected["overall"])


@examples("pipeline_holdout")
def test_holdout_pipelines(given, expected):
    # The table is given, so a solver that stops elsewhere on another machine cannot move it.
    plain = {k: v for k, v in expected.items() if isinstance(v, float | None) and k != "roc_auc"}
    check_table(expected["matrix"], plain | expected.get("averages", {}), TWO)
    if "roc_auc" in expected:
        x, y = make_classification(**given["make_classification"])
        parts = train_test_split(x, y, **given["split"] | {"stratify": y})
        weights = "balanced" if "balanced" in given["model"] else None
        model = LogisticRegression(class_weight=weights, max_iter=1000)
        model = DummyClassifier() if "Dummy" in given["model"] else model
        scores = model.fit(parts[0], parts[2]).predict_proba(parts[1])[:, 1]
        found = score("roc_auc", parts[3], scores=scores)
        assert found == pytest.approx(expected["roc_auc"], abs=1e-3)


@pytest.mark.slow
@examples("pipeline_cv")
def test_cross_validated_pipeline(given, expected):
    x, y = load_breast_cancer(return_X_y=True)
    folds = []
    for train, test in StratifiedKFold(5, shuffle=True, random_state=42).split(x, y):
        model = LogisticRegression(max_iter=5000).fit(x[train], y[train])
        scores = model.predict_proba(x[test])[:, 1]
        folds.append(FoldPrediction(test, model.predict(x[test]), scores))
    for name, summary in expected.items():
        found = score_model(bound(name), y, ModelPredictions.unseeded(folds))
        assert (*found.folds, found.mean, found.std) == pytest.approx(
            (*summary["folds"], summary["mean"], summary["std_ddof1"]), abs=1e-3
        )
