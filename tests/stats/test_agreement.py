"""Kappas, correlations, top-k accuracy, and classes that have an order."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as sk

from tests.stats.builders import bound, said, score
from tests.study.studies import Bench, faults, table
from tests.support import plan_values

FIVE = tuple("abcde")
seeds = st.integers(0, 2**32 - 1)


@given(seeds)
def test_metrics_of_classes_agree_with_scikit_learn(seed):
    random = np.random.default_rng(seed)
    rows = np.append(np.arange(5), random.integers(5, size=30)), random.integers(5, size=35)
    assert score("kappa", *rows, classes=FIVE) == pytest.approx(sk.cohen_kappa_score(*rows))
    weighted = sk.cohen_kappa_score(*rows, weights="quadratic")
    assert score("quadratic_kappa", *rows, classes=FIVE) == pytest.approx(weighted)
    recall = sk.recall_score(*rows, average="macro")
    assert score("sensitivity_macro", *rows, classes=FIVE) == recall
    assert score("sensitivity:c", *rows, classes=FIVE) == score("recall:c", *rows, classes=FIVE)
    tied = random.integers(4, size=(35, 5)) / 4
    top = sk.top_k_accuracy_score(rows[0], tied, k=2)
    assert score("top_k_accuracy", rows[0], scores=tied, classes=FIVE, k=2) == pytest.approx(top)


@given(seeds)
def test_correlations_agree_with_scipy_on_the_rows_and_on_a_resample(seed):
    random = np.random.default_rng(seed)
    truth, predicted = random.normal(size=(2, 40)).round(1) + 1e6
    drawn = random.integers(40, size=40)
    for name, oracle in (("pearson", stats.pearsonr), ("spearman", stats.spearmanr)):
        tally = bound(name, ()).tally(truth, said(predicted))
        assert tally.score() == pytest.approx(oracle(truth, predicted).statistic, abs=1e-8)
        weights = np.bincount(drawn, minlength=40).astype(float)
        sums = weights if tally.counts else tally.entries @ weights
        again = oracle(truth[drawn], predicted[drawn]).statistic
        assert tally.evaluate(sums[None]) == pytest.approx([again], abs=1e-8)


@pytest.mark.parametrize("name", ["pearson", "spearman"])
def test_a_constant_prediction_correlates_at_0_and_a_constant_truth_not_at_all(name):
    assert score(name, [1.0, 2, 4], [0.1] * 3, classes=()) == 0
    assert score(name, [0.1] * 3, [1.0, 2, 4], classes=()) is None


def test_no_answer_counts_as_the_farthest_class():
    truth = [0, 1, 3, 4, 2]
    absent = score("quadratic_kappa", truth, [0, -1, -1, 4, 2], classes=FIVE)
    assert absent == score("quadratic_kappa", truth, [0, 4, 0, 4, 2], classes=FIVE)


def graded(tmp_path, order, metric="quadratic_kappa", **options):
    data = plan_values()["data"] | {"positive": None, "order": order}
    metric = {"primary": metric, "why": "Grades.", **options}
    strong = {"column": "guess"}
    baselines = {"trivial": "most_frequent", "strong": strong}
    bench = Bench.create(tmp_path, data=data, metric=metric, baselines=baselines)
    frame, words = table(), np.array(["low", "medium", "high"])
    ranks = [np.digitize(values, [-0.5, 0.5]) for values in (frame.a + frame.c, frame.a + frame.b)]
    bench.save(frame.assign(y=words[ranks[0]], guess=words[ranks[1]]))
    return bench, ranks


@pytest.mark.slow
def test_quadratic_kappa_follows_the_stated_order(tmp_path):
    bench, ranks = graded(tmp_path, ["low", "Medium", "high"])
    bench.study.lock()
    pooled = bench.study.run().models["strong"].pooled
    assert pooled == pytest.approx(sk.cohen_kappa_score(*ranks, weights="quadratic"))


@pytest.mark.parametrize(
    ("order", "metric", "code", "said"),
    [
        (None, {}, "plan.missing_key", "data.order"),
        (["low", "high"], {}, "plan.invalid_value", '"medium"'),
        (["low", "medum", "high"], {}, "name.label", 'Did you mean "medium"'),
        (None, {"metric": "top_k_accuracy", "k": 3}, "plan.invalid_value", "at most 2"),
    ],
)
def test_refusals(tmp_path, order, metric, code, said):
    fault = faults(graded(tmp_path, order, **metric)[0])[0]
    assert (fault.code, said in str(fault)) == (code, True)
