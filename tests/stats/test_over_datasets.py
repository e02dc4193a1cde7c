"""The verdict over data sets, from each one's mean scores."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from planner.core.verdict import Comparison, ModelScores, Verdict
from planner.stats.over_datasets import judge_datasets
from tests.stats.test_published_results import published
from tests.support import compiled, make_plan, needs_shared

ROLES = {"candidate": "candidate", "strong": "strong", "trivial": "trivial"}


def judged(means, method="wilcoxon", min_gain=0.01, **claim):
    def of_set(scores):
        models = {
            key: ModelScores(mean, None, (mean,), name=key, role=ROLES.get(key, "baseline"))
            for key, mean in scores.items()
        }
        none = Comparison("", None, None, None)
        return Verdict("inconclusive", "accuracy", "", True, 1, models, none, none, ())

    plan = compiled(make_plan(test={"method": method}, success=claim or {"min_gain": min_gain}))
    sets = {
        f"set {n}": of_set({"trivial": 0.0} | {key: scores[n] for key, scores in means.items()})
        for n in range(len(means["candidate"]))
    }
    return judge_datasets(sets, plan.measure(None), plan.test, plan.criterion)


@given(st.integers(0, 10_000), st.integers(6, 40))
def test_both_tests_agree_with_scipy(seed, sets):
    ours, theirs = np.random.default_rng(seed).uniform(0.5, 1, (2, sets))
    means = {"candidate": ours, "strong": theirs}
    assert judged(means).comparison.p == pytest.approx(stats.wilcoxon(ours, theirs).pvalue)
    found, expected = judged(means, "paired_t").comparison, stats.ttest_rel(ours, theirs)
    assert (found.p, *found.interval) == pytest.approx(
        (expected.pvalue, *expected.confidence_interval())
    )


def test_one_huge_gain_cannot_carry_the_claim():
    strong = np.full(8, 0.5)
    gains = np.array([0.001, 0.002, 0.003, 0.004, 0.005, 0.006, 0.007, 0.45])
    verdict = judged({"candidate": strong + gains, "strong": strong}, min_gain=0.05)
    assert verdict.comparison.gain > 0.05 and verdict.comparison.p < 0.05
    assert verdict.verdict != "supported"


def test_a_typical_gain_cannot_make_up_for_a_low_mean():
    strong = np.full(20, 0.5)
    gains = np.append(np.linspace(0.055, 0.06, 19), -0.45)
    verdict = judged({"candidate": strong + gains, "strong": strong}, min_gain=0.05)
    assert verdict.comparison.interval[0] < verdict.comparison.gain < 0.05
    assert verdict.verdict != "supported"


@given(st.integers(0, 10_000), st.integers(6, 10))
def test_the_permutation_test_is_scipys_and_its_interval_inverts_it(seed, sets):
    ours, theirs = np.random.default_rng(seed).uniform(0.5, 1, (2, sets))
    found = judged({"candidate": ours, "strong": theirs}, "permutation").comparison

    def p_against(mean):
        gains = [ours - theirs - mean]
        return stats.permutation_test(gains, np.mean, permutation_type="samples").pvalue

    low, high = found.interval
    assert found.p == pytest.approx(p_against(0))
    assert max(p_against(low - 1e-7), p_against(high + 1e-7)) < 0.05
    assert min(p_against(low + 1e-7), p_against(high - 1e-7)) >= 0.05


def test_over_many_sets_the_permutation_interval_is_about_students():
    ours, theirs = np.random.default_rng(0).uniform(0.5, 1, (2, 60))
    found = judged({"candidate": ours, "strong": theirs}, "permutation").comparison
    expected = stats.ttest_rel(ours, theirs).confidence_interval()
    assert found.interval == pytest.approx(tuple(expected), abs=0.002)


@pytest.mark.parametrize("method", ["permutation", "wilcoxon", "paired_t"])
@pytest.mark.parametrize(
    "claim",
    [
        {"claim": "equivalence", "margin": 0.01},
        {"claim": "non_inferiority", "margin": 0.01},
        {"claim": "superiority", "min_gain": 0},
    ],
)
def test_one_great_loss_is_in_the_estimate_and_its_interval_alike(method, claim):
    strong, gains = np.full(12, 0.8), np.append(np.linspace(0.001, 0.003, 11), -0.5)
    verdict = judged({"candidate": strong + gains, "strong": strong}, method, **claim)
    low, high = verdict.comparison.interval
    assert low < verdict.comparison.gain == pytest.approx(gains.mean()) and high > gains.mean()
    assert verdict.verdict == "inconclusive"


def test_an_undefined_score_leaves_no_set_out():
    verdict = judged({"candidate": [0.9] * 7 + [None], "strong": np.linspace(0.5, 0.6, 8)})
    assert verdict.verdict == "inconclusive" and '"set 7"' in verdict.comparison.note


@needs_shared
def test_the_published_comparison_of_four_classifiers():
    for given_, printed, recomputed, tolerance in published("friedman"):
        means = dict(zip(("candidate", "strong", "c", "d"), given_["scores_by_model"], strict=True))
        found = judged(means).ranking
        assert list(found.mean_ranks.values()) == pytest.approx(
            printed["mean_ranks"], abs=tolerance
        )
        assert found.p == pytest.approx(recomputed["p_tie_corrected"])
    for given_, printed, _, _ in published("wilcoxon"):
        found = judged({"candidate": given_["a"], "strong": given_["b"]}).comparison
        assert found.statistic == printed["r_minus"]
