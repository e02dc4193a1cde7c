import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from planner.measures.thresholds import choose_threshold
from tests.stats.builders import noisy_scores, primary, score
from tests.support import make_plan

COSTS = {"false_positive": 1, "false_negative": 5}
TRUTH = np.array([1, 1, 0, 1, 0, 0, 1, 0, 0, 0])
SCORES = np.linspace(1, 0.1, 10).round(1)


def choose(policy, name="f1", truth=TRUTH, scores=SCORES, costs=COSTS):
    plan = make_plan(metric=primary(name, costs=costs, beta=2), selection={"threshold": policy})
    return choose_threshold(
        plan.selection, plan.metric, ("no", "yes"), np.asarray(truth), np.asarray(scores)
    )


@pytest.mark.parametrize(
    "name", ["f1", "fbeta", "f1:no", "f1_macro", "accuracy", "mcc", "expected_cost"]
)
@given(seed=st.integers(0, 2**32 - 1))
def test_tuning_finds_what_trying_every_threshold_finds(name, seed):
    random = np.random.default_rng(seed)
    truth = np.arange(30) % 3 // 2
    scores = noisy_scores(random, truth, 0.5).round(1)
    sign = -1 if name == "expected_cost" else 1
    cuts = [*np.unique(scores), np.nextafter(scores.max(), 2)]
    merits = [sign * score(name, truth, scores >= cut, costs=COSTS, beta=2) for cut in cuts]
    choice = choose("tuned", name, truth, scores)
    assert choice.threshold == cuts[np.argmax(np.round(merits, 12))]
    assert choice.merit == pytest.approx(max(merits), rel=1e-12)


@pytest.mark.parametrize(
    ("policy", "threshold", "merit"),
    [
        ("tuned", 0.7, 0.75),
        ("youden", 0.7, 3 / 4 - 1 / 6),
        ("cost", 0.4, -0.3),
        ({"min_precision": 0.75}, 0.7, 0.75),
        ({"min_precision": 0.6}, 0.7, 0.75),
        ({"min_precision": 0.8}, 0.9, 0.5),
        ({"min_specificity": 0.5}, 0.4, 1.0),
        ({"min_specificity": 0.9}, 0.9, 0.5),
        ({"min_sensitivity": 0.95}, 0.4, 0.5),
        ({"min_sensitivity": 0.75}, 0.7, 5 / 6),
        ({"min_sensitivity": 0.25}, 0.9, 1.0),
    ],
)
def test_policies(policy, threshold, merit):
    choice = choose(policy)
    assert (choice.threshold, choice.merit) == (threshold, pytest.approx(merit))


def test_a_tie_goes_to_the_lowest_threshold():
    assert choose("tuned", "accuracy", [1, 0, 1, 0], [0.9, 0.7, 0.5, 0.3]).threshold == 0.5


def test_a_cost_matrix_is_read_by_label():
    assert choose("cost", costs={"matrix": {"yes": {"no": 5}, "no": {"yes": 1}}}) == choose("cost")


def test_flagging_nothing_can_be_best():
    assert choose("tuned", "accuracy", [0, 0, 1, 0], [0.9, 0.7, 0.5, 0.3]).threshold > 0.9


def test_no_choice_where_the_floor_is_out_of_reach_or_a_class_is_absent():
    assert choose({"min_precision": 0.9}, truth=[0, 1], scores=[0.9, 0.1]) is None
    assert choose("youden", truth=[0, 0], scores=[0.9, 0.1]) is None
    assert choose("tuned", truth=[0, 1], scores=[np.nan, 0.1]) is None
