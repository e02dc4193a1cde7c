import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sk

from planner.core.errors import PlanError
from planner.measures.table import AVERAGES, METRICS, NAMES
from planner.stats.scoring import score_model
from tests.stats.builders import THREE, TWO, blocks, bound, cut, said, score

seeds = st.integers(0, 2**32 - 1)
PARAMETERS = {
    "beta": 2,
    "k": 5,
    "max_fpr": 0.3,
    "costs": {"false_positive": 1, "false_negative": 4},
}


def labels(random, classes):
    """Every class occurs at least once."""
    return random.permutation(np.append(np.arange(classes), random.integers(classes, size=37)))


@pytest.mark.slow
@given(seeds)
def test_two_class_scores_equal_scikit_learns_to_the_last_bit(seed):
    """So settings tie in the inner search exactly when they tie in GridSearchCV."""
    random = np.random.default_rng(seed)
    rows = labels(random, 2), labels(random, 2)
    expected = {
        "accuracy": sk.accuracy_score(*rows),
        "balanced_accuracy": sk.balanced_accuracy_score(*rows),
        "precision": sk.precision_score(*rows),
        "recall": sk.recall_score(*rows),
        "specificity": sk.recall_score(*rows, pos_label=0),
        "npv": sk.precision_score(*rows, pos_label=0),
        "f1": sk.f1_score(*rows),
        "f1:no": sk.f1_score(*rows, pos_label=0),
        "fbeta": sk.fbeta_score(*rows, beta=0.3),
        "mcc": sk.matthews_corrcoef(*rows),
    }
    assert {name: score(name, *rows, beta=0.3) for name in expected} == expected


@given(seeds, st.integers(3, 11), st.sampled_from(AVERAGES))
def test_many_class_scores_equal_scikit_learns_to_the_last_bit(seed, count, average):
    random = np.random.default_rng(seed)
    rows, classes = (labels(random, count), labels(random, count)), tuple("abcdefghijk"[:count])
    expected = {
        "balanced_accuracy": sk.balanced_accuracy_score(*rows),
        "mcc": sk.matthews_corrcoef(*rows),
        f"precision_{average}": sk.precision_score(*rows, average=average),
        f"recall_{average}": sk.recall_score(*rows, average=average),
        f"f1_{average}": sk.f1_score(*rows, average=average),
        f"fbeta_{average}": sk.fbeta_score(*rows, beta=2, average=average),
    }
    assert {name: score(name, *rows, classes=classes, beta=2) for name in expected} == expected
    tn, fp = sk.multilabel_confusion_matrix(*rows)[:, 0].T
    assert score("specificity_macro", *rows, classes=classes) == pytest.approx(
        np.mean(tn / (tn + fp))
    )


@given(seeds, st.integers(0, 3), st.floats(0.01, 0.99))
def test_scores_of_two_classes_agree_with_scikit_learn(seed, digits, max_fpr):
    random = np.random.default_rng(seed)
    truth = labels(random, 2)
    scores = random.random(len(truth)).round(digits)
    expected = {
        "roc_auc": sk.roc_auc_score(truth, scores),
        "partial_auc": sk.roc_auc_score(truth, scores, max_fpr=max_fpr),
        "average_precision": sk.average_precision_score(truth, scores),
        "average_precision:no": sk.average_precision_score(1 - truth, -scores),
        "brier": sk.brier_score_loss(truth, scores),
        "log_loss": sk.log_loss(truth, scores),
    }
    found = {name: score(name, truth, scores=scores, max_fpr=max_fpr) for name in expected}
    assert found == pytest.approx(expected, rel=1e-12)


@given(seeds)
def test_scores_of_many_classes_agree_with_scikit_learn(seed):
    random = np.random.default_rng(seed)
    truth = labels(random, 3)
    scores, marks = random.multinomial(8, [1 / 3] * 3, len(truth)) / 8, np.eye(3)[truth]
    expected = {
        "roc_auc": sk.roc_auc_score(truth, scores, multi_class="ovr"),
        "roc_auc:b": sk.roc_auc_score(truth == 1, scores[:, 1]),
        "average_precision": sk.average_precision_score(marks, scores),
        "brier": sum(sk.brier_score_loss(marks[:, i], scores[:, i]) for i in range(3)),
        "log_loss": sk.log_loss(truth, scores),
    }
    found = {name: score(name, truth, scores=scores, classes=THREE) for name in expected}
    assert found == pytest.approx(expected, rel=1e-12)


@given(seeds, st.sampled_from([1e-9, 1, 1e9]), st.sampled_from([0, 1e8]))
def test_regression_agrees_with_scikit_learn_at_any_scale(seed, scale, offset):
    rows = scale * (offset + np.random.default_rng(seed).normal(size=(2, 30)))
    expected = {
        "mae": sk.mean_absolute_error(*rows),
        "mse": sk.mean_squared_error(*rows),
        "rmse": sk.root_mean_squared_error(*rows),
        "nrmse": sk.root_mean_squared_error(*rows) / rows[0].std(),
        "r2": sk.r2_score(*rows),
        "mape": sk.mean_absolute_percentage_error(*rows),
    }
    found = {name: score(name, *rows, classes=()) for name in expected}
    assert found == pytest.approx(expected, rel=1e-10, abs=0)


@pytest.mark.parametrize("truth", [[1, 1, 0, 0, 0, 1], [1, 0, 0, 0, 1, 1]])
def test_a_tie_at_the_cut_counts_in_proportion(truth):
    scores = [9, 5, 5, 5, 5, 1]
    assert score("precision_at_k", truth, scores=scores, k=3) == (1 + 2 / 4) / 3
    assert score("recall_at_k", truth, scores=scores, k=2) == (1 + 1 / 4) / 3


def test_pooled_top_k_is_the_top_of_each_fold():
    truth, whole = np.array([1, 0, 0, 0, 1, 0]), said(scores=[0.9, 0.8, 0.7, 0.1, 0.3, 0.2])
    assert score_model(bound("precision_at_k", k=1), truth, cut(whole, blocks(6, 2))).pooled == 1


@pytest.mark.parametrize(
    ("name", "truth", "prediction", "classes"),
    [
        ("precision", [0, 1], said([0, 0]), TWO),
        ("npv", [0, 1], said([1, 1]), TWO),
        ("recall", [0, 0], said([0, 1]), TWO),
        ("specificity", [1, 1], said([0, 1]), TWO),
        ("f1", [0, 0], said([0, 0]), TWO),
        ("mcc", [1, 1], said([0, 1]), TWO),
        ("balanced_accuracy", [1, 1], said([0, 1]), TWO),
        ("precision_macro", [0, 1, 2], said([0, 1, 1]), THREE),
        ("recall_macro", [0, 1, 1], said([0, 1, 2]), THREE),
        ("roc_auc", [1, 1], said(scores=[0.2, 0.4]), TWO),
        ("roc_auc", [0, 1], said([0, 1]), TWO),
        ("roc_auc", [0, 1], said(scores=[0.1, np.nan]), TWO),
        ("roc_auc", [0, 1], said(scores=np.eye(3)[:2]), THREE),
        ("partial_auc", [1, 1], said(scores=[0.2, 0.4]), TWO),
        ("average_precision", [0, 0], said(scores=[0.2, 0.4]), TWO),
        ("precision_at_k", [0, 1], said(scores=[0.2, 0.4]), TWO),
        ("brier", [0, 1], said(scores=[0.2, 0.7], probabilistic=False), TWO),
        ("log_loss", [0, 1], said(scores=[0.2, 0.7], probabilistic=False), TWO),
        ("accuracy", [], said([]), TWO),
        ("mape", [0.0, 1.0], said([0.0, 1.0]), ()),
        ("r2", [0.1, 0.1, 0.1], said([0.0, 1.0, 2.0]), ()),
        ("nrmse", [0.1], said([0.0]), ()),
        ("adjusted_r2", [0.0, 1.0, 2.0], said([0.0, 1.0, 3.0]), ()),
        ("mse", [0.0], said([1e200]), ()),
    ],
)
@pytest.mark.filterwarnings("error")
def test_undefined_is_none(name, truth, prediction, classes):
    assert bound(name, classes, **PARAMETERS).score(np.array(truth), prediction) is None


# The others need more than two classes or a plan, and are tested with those.
ELSEWHERE = {"top_k_accuracy", "mase", "mean_score", "own", "c_index", "uno_c", "integrated_brier"}
# These score tags or outputs, whose values are held against the field's libraries with their kinds.
RISING = {"f1_samples", "subset_accuracy", "exact_match", "bleu", "chrf", "rouge_l", "span_f1"}
RISING |= {"ndcg", "mrr"}
FALLING = {"hamming_loss", "wer"}


def test_the_metrics_of_tags_and_outputs_have_their_directions():
    assert {name for name in RISING | FALLING if METRICS[name].higher_is_better} == RISING


@pytest.mark.parametrize("name", sorted({*NAMES} - ELSEWHERE - RISING - FALLING))
def test_each_metric_keeps_its_declared_direction_and_range(name):
    random = np.random.default_rng(0)
    regression = name in METRICS and METRICS[name].needs == "value"
    metric = bound(name, () if regression else TWO, **PARAMETERS).with_options(features=2)
    metric = pickle.loads(pickle.dumps(metric))  # Workers receive it so.
    if regression:
        truth = random.uniform(1, 2, 40)
        good, bad = said(truth + 0.01), said(truth[::-1])
    else:
        truth = labels(random, 2)
        good, bad = said(scores=0.1 + 0.8 * truth), said(scores=0.9 - 0.8 * truth)
    better, worse = metric.score(truth, good), metric.score(truth, bad)
    assert metric.sign * (better - worse) > 0
    assert metric.low <= min(better, worse) <= max(better, worse) <= metric.high


@pytest.mark.parametrize(
    ("name", "classes", "label"),
    [
        ("f1_macro", THREE, "macro F1"),
        ("fbeta", TWO, "F2"),
        ("recall:b", THREE, 'recall for "b"'),
        ("roc_auc", THREE, "macro ROC-AUC"),
        ("precision_at_k", None, "precision at 5"),
    ],
)
def test_labels(name, classes, label):
    assert bound(name, classes, **PARAMETERS).label == label


def test_an_unknown_name_is_a_plan_error():
    with pytest.raises(PlanError, match='Did you mean "roc_auc"'):
        bound("auc")
