"""Only a return to the registered plan is forgiven, and a rerun must repeat every verdict."""

from random import Random

import pytest

from planner.trust.put_back import versions_put_back
from tests.trust.histories import NEW
from tests.trust.test_rules import state_of


def plan(bar=0.6, seed=1, student="A student", further=None, **sections):
    second = {"question": "And by this much?", "success": {"min_gain": bar}}
    hypotheses = {"h2": second} | (further or {})
    return {"hypotheses": hypotheses, "seed": seed, "people": {"student": student}} | sections


def statuses(history):
    return {name: each.status for name, each in state_of(history).hypotheses.items()}


def after_a_run(*plans):
    history = NEW.locked(rules=3, **plan()).ran(h2=0.5)
    for each in plans:
        history = history.amended_to(**each)
    return history


def test_going_to_and_fro_forgives_only_the_steps_that_came_back():
    history = after_a_run(plan(0.001), plan(), plan(0.001)).ran(h2=0.5)
    assert versions_put_back(history) == {2, 3}
    assert statuses(history) == {"main": "confirmatory", "h2": "deviated"}


def test_a_return_to_a_plan_that_never_ran_forgives_nothing():
    history = after_a_run(plan(0.001), plan(0.002), plan(0.001))
    assert versions_put_back(history) == set()
    assert versions_put_back(history.amended_to(**plan())) == {2, 3, 4, 5}


def test_a_slip_can_be_put_back_after_a_hypothesis_was_added():
    further = {"h3": {"question": "And by that much?", "success": {"min_gain": 0.3}}}
    history = after_a_run(*(plan(seed=seed, further=further) for seed in (1, 2, 1)))
    assert versions_put_back(history) == {3, 4}
    assert statuses(history)["main"] == "confirmatory"


@pytest.mark.parametrize("seed", range(4))
def test_the_status_is_confirmatory_just_where_the_first_plan_is_kept(seed):
    random = Random(seed)
    for _ in range(25):
        now = {"bar": 0.6, "seed": 1, "student": "A student"}
        choices = {"bar": [0.6, 0.001, 0.002], "seed": [1, 2], "student": ["A student", "Another"]}
        history, ran, steps = NEW.locked(rules=3, **plan(**now)), [], []
        for _ in range(random.randint(3, 9)):
            key = random.choice(["run", "run", "bar", "bar", "bar", "seed", "student"])
            if key == "run":
                history = history.ran(h2=0.5)
                ran.append(now)
            else:
                now = now | {key: random.choice([v for v in choices[key] if v != now[key]])}
                history = history.amended_to(**plan(**now))
            steps.append((key, now))
        plans = {(each["bar"], each["seed"]) for each in (*ran, now)}
        found = statuses(history)
        assert (found["h2"] == "confirmatory") == (len(plans) == 1), steps
        if len({plan_seed for _, plan_seed in plans}) > 1:
            assert found["main"] == "deviated", steps


@pytest.mark.parametrize(("rules", "status"), [(2, "confirmatory"), (3, "deviated")])
def test_a_rerun_must_repeat_the_verdict_of_a_further_hypothesis(rules, status):
    history = NEW.locked(rules=rules, **plan()).ran({"h2": "inconclusive"}, h2=0.5)
    assert statuses(history.ran({"h2": "inconclusive"}, h2=0.5))["h2"] == "confirmatory"
    assert statuses(history.ran({"h2": "supported"}, h2=0.5))["h2"] == status


def test_a_hypothesis_that_an_amendment_lets_be_tested_is_no_differing_rerun():
    further = {"h3": {"question": "And by that much?", "success": {"min_gain": 0.3}}}
    ordered = {"further": further, "test": {"across": "in_order"}}
    history = NEW.locked(rules=3, **plan(**ordered))
    history = history.ran({"h2": "not_supported", "h3": "not_tested"}, h2=0.5, h3=0.5)
    history = history.amended_to(**plan(0.001, **ordered))
    history = history.ran({"h2": "supported", "h3": "supported"}, h2=0.5, h3=0.5)
    assert statuses(history) == {"main": "confirmatory", "h2": "deviated", "h3": "deviated"}
