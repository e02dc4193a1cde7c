import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sharp_cv import sharp_confint, sharp_test
from sklearn.model_selection import GroupKFold, KFold, StratifiedGroupKFold, StratifiedKFold

from planner.core.errors import PlanError
from planner.core.folds import UNUSED
from planner.stats.inference import FoldGains
from planner.stats.sharp import sharp, smallest_p
from tests.data.datasets import dataset_of, plan_for
from tests.support import compiled

HALVES = {"scheme": "split_half", "folds": 3, "repeats": 10}


def ours(halves):
    return sharp(FoldGains(np.repeat(halves.ravel(), 2), len(halves), 1.0, 0.0))


@pytest.mark.slow
@settings(max_examples=80, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 2**32 - 1),
    repeats=st.integers(2, 60),
    mean=st.sampled_from([0, 0.05, -0.5, 2, 30]),
    together=st.sampled_from([0, 0.01, 0.3, 1, 4]),
    alpha=st.sampled_from([0.2, 0.05, 0.01, 1e-4, 1e-7]),
)
def test_it_agrees_with_sharp_cv(seed, repeats, mean, together, alpha):
    apart, shared = np.random.default_rng(seed).normal(size=(2, repeats, 1))
    halves = mean + apart * [1, -1] + together * shared
    found, (z, p) = ours(halves), sharp_test(halves)
    assert (found.statistic, found.p) == pytest.approx((z, p), rel=1e-7, abs=1e-12)
    assert found.interval(alpha) == pytest.approx(sharp_confint(halves, 1 - alpha), rel=1e-6)
    assert found.p > smallest_p(repeats)


def test_bounds_are_infinite_where_no_gain_could_be_rejected():
    halves = np.random.default_rng(0).normal(5, 1, (10, 2))
    assert ours(halves).interval(1e-6) == sharp_confint(halves, 1 - 1e-6) == (-math.inf, math.inf)
    assert np.isfinite(ours(halves).interval(1e-5)).all()


@pytest.mark.parametrize("column", [np.zeros(10), np.full(10, 0.1), np.arange(10.0)])
def test_equal_halves_give_no_result(column):
    halves = np.column_stack([column, column])
    assert ours(halves).no_variance and np.isnan(sharp_test(halves)).all()


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_the_unit_does_not_matter(unit):
    halves = np.random.default_rng(1).normal(0.5, 1, (20, 2))
    assert ours(halves * unit).p == pytest.approx(sharp_test(halves)[1])


def folds_of(dataset, **splits):
    return compiled(plan_for(dataset, HALVES | splits)).folds(dataset)


@pytest.mark.parametrize("kind", [StratifiedKFold, KFold, StratifiedGroupKFold, GroupKFold])
def test_its_folds_are_scikit_learns(kind):
    random = np.random.default_rng(0)
    y = random.integers(0, 2, 240) if "Stratified" in kind.__name__ else random.normal(size=240)
    groups = random.permutation(240) // 6 if "Group" in kind.__name__ else None

    def parts(rows, count, seed):
        splitter = kind(count, shuffle=True, random_state=seed)
        made = splitter.split(rows, y[rows], None if groups is None else groups[rows])
        return [(rows[train].tolist(), rows[test].tolist()) for train, test in made]

    expected = [
        split
        for seed in range(1, 11)
        for _, half in parts(np.arange(240), 2, seed)
        for split in parts(np.array(half), 3, seed)
    ]
    made = folds_of(dataset_of(y, groups=groups)).outer
    assert [(f.split.train.tolist(), f.split.test.tolist()) for f in made] == expected
    assert [fold.repeat for fold in made] == np.repeat(range(10), 6).tolist()


def test_groups_that_stratification_would_pin_still_get_different_halves():
    groups = np.repeat(range(24), 30 + 2 * np.arange(24))
    y = np.concatenate([np.arange(30 + 2 * n) < 15 for n in range(24)]).astype(int)
    pinned = (StratifiedGroupKFold(2, shuffle=True, random_state=n) for n in range(10))
    assert len({next(each.split(y, y, groups))[1].tobytes() for each in pinned}) == 1
    made = folds_of(dataset_of(y, groups=groups)).outer[::3]
    assert len({(fold.split.roles == UNUSED).tobytes() for fold in made}) == 20


def test_one_group_with_most_rows_is_refused():
    groups = np.concatenate([np.zeros(400), 1 + np.arange(60) // 2])
    with pytest.raises(PlanError, match=r"(?s)same halves.*scheme kfold"):
        folds_of(dataset_of(np.arange(460.0), groups=groups))
