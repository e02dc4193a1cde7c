"""The designs that `check` sets side by side."""

import numpy as np
import pytest

from planner.checks import error_rates
from planner.checks.context import DataContext
from planner.checks.designs import compare_designs
from planner.plan import yaml_text
from tests.data.datasets import dataset_of, plan_for
from tests.study.studies import Bench
from tests.support import compiled

Y = np.arange(600) // 100 % 2


def compared(dataset, splits=None, **sections):
    hypothesis = compiled(plan_for(dataset, splits, **sections))
    known = hypothesis.folds(dataset), hypothesis.task.observations(dataset)
    return compare_designs("main", DataContext(hypothesis, dataset, *known))


def advised(comparison):
    return next((option for option in comparison.options if option.advised), None)


@pytest.mark.parametrize("groups", [None, 8, 12, 30, 60])
def test_the_advised_design_kept_its_level(groups):
    dataset = dataset_of(Y, groups=groups and np.arange(600) % groups)
    found = compared(dataset, {"repeats": 5}, test={"method": "corrected_t"})
    assert advised(found).test == "half_samples"
    assert advised(found).rejected <= 0.05 + 2 * np.sqrt(0.05 * 0.95 / 2000)


@pytest.mark.parametrize("groups", [None, 8, 12, 30, 60])
@pytest.mark.parametrize("splits", [{"repeats": 5}, {"folds": 3, "repeats": 2}, {"folds": 6}])
def test_the_default_test_draws_no_advice_against_it(splits, groups):
    found = compared(dataset_of(Y, groups=groups and np.arange(600) % groups), splits, test={})
    assert advised(found).planned


def test_with_five_groups_nothing_is_advised():
    found = compared(dataset_of(Y, groups=np.arange(600) % 5))
    assert advised(found) is None and "no test kept its level" in found.advice
    assert all(option.rejected > 0.05 for option in found.options if option.rejected)


def test_the_advice_keeps_the_group():
    advice = compared(dataset_of(Y, groups=np.arange(600) % 30), {"repeats": 2}).advice
    splits = yaml_text.load(advice.split(" with test")[0].removeprefix("Use ").encode(), "plan")
    assert splits.value["splits"].keys() == {"scheme", "repeats", "group"}


def test_a_sound_design_is_left_alone_unless_it_is_too_weak():
    strict, dataset = {"test": {"method": "corrected_t_strict"}}, dataset_of(Y)
    assert advised(compared(dataset, {"repeats": 5}, success={"min_gain": 0.2}, **strict)).planned
    assert advised(compared(dataset, {"repeats": 5}, **strict)).test == "half_samples"


def test_a_model_trained_elsewhere_is_not_asked_for_125_fits():
    outside = {"candidate": {"external": True}}
    assert advised(compared(dataset_of(Y), {"repeats": 5}, **outside)).test == "bootstrap"


def test_time_rows_are_offered_no_shuffled_design():
    (only,) = compared(dataset_of(Y[::-1] ^ np.arange(600) % 2, times=np.arange(600))).options
    assert only.planned and not only.advised


def test_every_cell_has_2000_replications():
    assert min(rates.replications for rates in error_rates._worst().values()) >= 2000


@pytest.mark.slow
def test_each_option_is_what_check_says_once_it_is_planned(tmp_path):
    bench = Bench.create(tmp_path, rows=390)
    first = bench.study.check()
    assert "Designs for this data" in first.text and len(first.to_dict()["designs"]) == 1
    for option in first.designs[0].options[1:]:
        bench.set("splits", yaml_text.load(f"{{{option.splits}}}".encode(), "plan").value)
        bench.set("test", {"method": option.test})
        result = bench.study.check()
        planned, fits = result.designs[0].options[0], f"asks for {option.fits:,} fits"
        assert (planned.splits, planned.rejected) == (option.splits, option.rejected)
        assert planned.detectable_gain == pytest.approx(option.detectable_gain, rel=0.02)
        assert any(fits in finding.message for finding in result.findings)
