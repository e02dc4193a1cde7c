"""The folds within halves, from which `half_samples` takes its standard error."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from planner.core.errors import PlanError
from planner.core.folds import UNUSED
from planner.record.tables import decode_folds, encode_folds
from tests.data.datasets import dataset_of, plan_for
from tests.support import compiled

BY_HALVES = {"method": "half_samples"}


def folds_of(dataset, splits, **sections):
    return compiled(plan_for(dataset, splits, **sections)).folds(dataset)


def membership(folds):
    return [[split.roles.tolist() for split in (fold.split, *fold.inner)] for fold in folds]


@pytest.mark.parametrize("groups", [None, np.arange(120) % 24])
def test_a_pair_has_the_folds_of_a_repeat_of_split_half(groups):
    dataset = dataset_of(np.arange(120) // 24 % 2, groups=groups)
    ours = folds_of(dataset, {"folds": 3}, test=BY_HALVES, tuned=True).halves
    theirs = folds_of(dataset, {"scheme": "split_half", "folds": 3, "repeats": 10}, tuned=True)
    assert membership(ours) == membership(theirs.outer)


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.integers(6, 14), st.booleans(), st.booleans())
def test_halves_share_no_group_and_test_each_row_once(seed, count, one_class_each, tuned):
    random = np.random.default_rng(seed)
    groups = np.repeat(np.arange(count), random.integers(4, 20, count))
    truth = groups % 2 if one_class_each else np.arange(len(groups)) % 2
    try:
        folds = folds_of(
            dataset_of(truth, groups=groups), {"folds": 3}, test=BY_HALVES, tuned=tuned
        )
    except PlanError:
        # A half needs two groups of each class, and three if it is also tuned.
        assert one_class_each and count // 2 < (6 if tuned else 4)
        return
    for pair in range(10):
        own = [fold for fold in folds.halves if fold.repeat == pair]
        assert sorted(row for fold in own for row in fold.split.test) == list(range(len(groups)))
        first, second = (
            {group for f in own if f.half == side for group in groups[f.split.roles != UNUSED]}
            for side in (0, 1)
        )
        assert not first & second
        for fold in own:
            assert not set(groups[fold.split.train]) & set(groups[fold.split.test])
            assert all(set(s.train) | set(s.test) == set(fold.split.train) for s in fold.inner)
    stored = decode_folds(encode_folds(folds))
    assert membership(stored.halves) == membership(folds.halves)
    assert [(f.repeat, f.half) for f in stored.halves] == [(f.repeat, f.half) for f in folds.halves]
