import re
import warnings

import numpy as np
import pytest
import sklearn
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import model_selection as peer

from planner.core.errors import PlanError
from planner.resampling.shuffled_folds import stratified_group_folds
from tests.data.datasets import dataset_of, plan_for
from tests.support import compiled

RANDOM = np.random.default_rng(5)
BINARY = RANDOM.integers(0, 2, 200)
NUMBERS = RANDOM.normal(size=200)
GROUPS = RANDOM.integers(0, 30, 200) * 7

stratifies_when_shuffling = pytest.mark.skipif(
    tuple(map(int, sklearn.__version__.split(".")[:2])) < (1, 8),
    reason="this scikit-learn loses the stratification of groups when it shuffles",
)


def folds_of(dataset, splits=None, **options):
    return compiled(plan_for(dataset, splits, **options)).folds(dataset)


def refusal(dataset, splits=None, **options):
    with pytest.raises(PlanError) as caught:
        folds_of(dataset, splits, **options)
    (finding,) = caught.value.findings
    return finding


def assert_same(splits, expected, rows=None):
    for split, (train, test) in zip(splits, expected, strict=True):
        if rows is not None:
            train, test = rows[train], rows[test]
        assert split.train.tolist() == sorted(train)
        assert split.test.tolist() == sorted(test)


@pytest.mark.parametrize(
    ("splits", "shape"), [({"folds": 4, "repeats": 3}, (4, 3)), ({"scheme": "5x2"}, (2, 5))]
)
@pytest.mark.parametrize("target", [BINARY, NUMBERS], ids=["classes", "regression"])
def test_k_fold_equals_scikit_learn_at_both_levels(splits, shape, target):
    folds = folds_of(dataset_of(target), splits, tuned=True)
    outer, inner = peer.RepeatedStratifiedKFold, peer.StratifiedKFold
    if target is NUMBERS:
        outer, inner = peer.RepeatedKFold, peer.KFold
    expected = outer(n_splits=shape[0], n_repeats=shape[1], random_state=1).split(target, target)
    assert_same([fold.split for fold in folds.outer], expected)
    assert [fold.repeat for fold in folds.outer] == np.repeat(range(shape[1]), shape[0]).tolist()
    for fold in folds.outer:
        rows = fold.split.train
        splitter = inner(3, shuffle=True, random_state=1)
        assert_same(fold.inner, splitter.split(rows, target[rows]), rows)


@pytest.mark.parametrize(
    ("target", "kind"),
    [
        pytest.param(BINARY, peer.StratifiedGroupKFold, marks=stratifies_when_shuffling),
        (NUMBERS, peer.GroupKFold),
    ],
)
def test_grouped_folds_equal_scikit_learn_at_both_levels(target, kind):
    folds = folds_of(dataset_of(target, groups=GROUPS), {"folds": 4, "repeats": 2}, tuned=True)
    expected = [
        pair
        for seed in (1, 2)
        for pair in kind(4, shuffle=True, random_state=seed).split(target, target, GROUPS)
    ]
    assert_same([fold.split for fold in folds.outer], expected)
    for fold in folds.outer:
        rows = fold.split.train
        splitter = kind(3, shuffle=True, random_state=1)
        assert_same(fold.inner, splitter.split(rows, target[rows], GROUPS[rows]), rows)


@pytest.mark.slow
@stratifies_when_shuffling
@settings(max_examples=60)
@given(st.integers(0, 999), st.integers(2, 12), st.integers(2, 11), st.integers(20, 150))
def test_fast_group_folds_break_every_tie_as_scikit_learn_does(seed, count, width, ids):
    random = np.random.default_rng(seed)
    classes = np.unique(random.integers(0, width, 200), return_inverse=True)[1]
    groups = np.unique(random.integers(0, ids, 200), return_inverse=True)[1]
    fold_of = stratified_group_folds(classes, groups, count, seed)
    splitter = peer.StratifiedGroupKFold(count, shuffle=True, random_state=seed)
    with warnings.catch_warnings(action="ignore"):
        for fold, (_, test) in enumerate(splitter.split(classes, classes, groups)):
            assert np.flatnonzero(fold_of == fold).tolist() == test.tolist()


@pytest.mark.parametrize("target", [BINARY, NUMBERS], ids=["classes", "regression"])
def test_holdout_with_a_validation_part_equals_two_train_test_splits(target):
    splits = {"scheme": "holdout", "test_size": 0.15, "validation_size": 0.15}
    (fold,) = folds_of(dataset_of(target), splits, tuned=True).outer

    def cut(rows, size):
        strata = target[rows] if target is BINARY else None
        return [peer.train_test_split(rows, test_size=size, stratify=strata, random_state=1)]

    assert_same([fold.split], cut(np.arange(200), 0.15))
    assert_same(fold.inner, cut(fold.split.train, 30))
    assert len(fold.inner[0].train) == 140


def test_holdout_tunes_on_k_inner_folds_by_default():
    (fold,) = folds_of(dataset_of(BINARY), {"scheme": "holdout"}, tuned=True).outer
    rows, splitter = fold.split.train, peer.StratifiedKFold(3, shuffle=True, random_state=1)
    assert_same(fold.inner, splitter.split(rows, BINARY[rows]), rows)


def test_grouped_holdout_equals_group_shuffle_split_for_regression():
    (fold,) = folds_of(dataset_of(NUMBERS, groups=GROUPS), {"scheme": "holdout"}).outer
    splitter = peer.GroupShuffleSplit(1, test_size=0.25, random_state=1)
    assert_same([fold.split], splitter.split(NUMBERS, groups=GROUPS))


@pytest.mark.parametrize("seed", range(5))
def test_grouped_holdout_shares_out_the_groups_of_a_rare_class(seed):
    groups = np.repeat(np.arange(40), 3)
    target = (groups < 4).astype(int)
    (fold,) = folds_of(dataset_of(target, groups=groups), {"scheme": "holdout"}, seed=seed).outer
    assert target[fold.split.test].sum() == 3


def test_time_splits_equal_time_series_split_over_distinct_times():
    times = RANDOM.permutation(np.repeat(np.arange(100), 2))
    folds = folds_of(dataset_of(NUMBERS, times=times), {"folds": 3, "gap": 2}, tuned=True)

    def expected(rows):
        moments = np.unique(times[rows])
        for pair in peer.TimeSeriesSplit(3, gap=2).split(moments):
            yield [rows[np.isin(times[rows], moments[side])] for side in pair]

    assert_same([fold.split for fold in folds.outer], expected(np.arange(200)))
    for fold in folds.outer:
        assert_same(fold.inner, expected(fold.split.train))


def test_time_splits_with_groups_that_never_end_are_refused():
    panel = dataset_of(NUMBERS, times=np.arange(200) // 4, groups=np.arange(200) % 4)
    finding = refusal(panel, {"folds": 3})
    assert "is empty once rows with a group" in finding.message
    assert "either by time or by group" in finding.fix


def test_no_inner_folds_where_nothing_is_chosen():
    assert {fold.inner for fold in folds_of(dataset_of(BINARY)).outer} == {()}


def test_same_fold_changes_nothing_where_no_row_repeats():
    for dataset in (dataset_of(BINARY), dataset_of(BINARY, groups=GROUPS)):
        joined = folds_of(dataset, data={"duplicates": "same_fold"})
        expected = [(fold.split.train, fold.split.test) for fold in folds_of(dataset).outer]
        assert_same([fold.split for fold in joined.outer], expected)


def test_drop_keeps_the_first_copy_and_rows_that_differ_in_the_target():
    x = [*range(20), 0, 1, np.nan, np.nan]
    target = [0, 1] * 10 + [0, 0, 1, 1]
    folds = folds_of(dataset_of(target, x=x), data={"duplicates": "drop"})
    assert folds.used_rows.tolist() == [*range(20), 21, 22]


def test_drop_keeps_the_earliest_copy_under_time_splits():
    values = np.array([*range(30), 0], dtype=float)
    dataset = dataset_of(values, x=values, times=np.arange(31)[::-1])
    assert folds_of(dataset, data={"duplicates": "drop"}).used_rows.tolist() == [*range(1, 31)]


@pytest.mark.slow
@settings(max_examples=120)
@given(
    seed=st.integers(0, 2**32 - 1),
    scheme=st.sampled_from(["kfold", "5x2", "holdout", "validation", "time"]),
    classes=st.sampled_from([0, 2, 3]),
    grouped=st.booleans(),
    duplicates=st.sampled_from(["keep", "same_fold", "drop"]),
    development=st.sampled_from([None, 0.2]),
    gap=st.integers(0, 2),
)
def test_no_row_group_twin_or_time_crosses_a_split(
    seed, scheme, classes, grouped, duplicates, development, gap
):
    random = np.random.default_rng(seed)
    size = 900
    content = np.where(random.random(size) < 0.05, random.integers(0, size, size), np.arange(size))
    target = content % classes if classes else content * 0.5
    times = (np.arange(size) + random.integers(0, 5, size)) // 4 if scheme == "time" else None
    groups = np.arange(size) // 5 if grouped else None
    dataset = dataset_of(target, x=content, groups=groups, times=times)
    splits = {
        "kfold": {"folds": 3, "repeats": 2},
        "validation": {"scheme": "holdout", "validation_size": 0.2},
        "time": {"folds": 2, "gap": gap},
    }.get(scheme, {"scheme": scheme}) | {"development": development}
    plan = plan_for(dataset, splits, tuned=True, data={"duplicates": duplicates}, seed=seed)
    folds = compiled(plan).folds(dataset)

    apart = [np.arange(size), *([groups] if grouped else [])]
    apart += [content] if duplicates != "keep" else []
    for fold in folds.outer:
        for split in (fold.split, *fold.inner):
            assert len(split.train)
            assert len(split.test)
            for ids in apart:
                assert not set(ids[split.train]) & set(ids[split.test])
            if times is not None:
                assert times[split.train].max() + gap < times[split.test].min()
        for split in fold.inner:
            assert {*split.train, *split.test} <= set(fold.split.train)
    if scheme in ("kfold", "5x2"):
        tested = np.concatenate([fold.split.test for fold in folds.outer if fold.repeat == 0])
        assert sorted(tested) == folds.used_rows.tolist()


def test_a_class_with_fewer_rows_than_folds_names_the_most_that_work():
    finding = refusal(dataset_of([1] * 7 + [0] * 50), {"folds": 10})
    assert finding.field == "splits.folds"
    assert str(finding) == (
        'splits.folds is 10, but class "yes" has only 7 rows.\n'
        "Use at most 7 folds, or get more data of that class."
    )


def test_inner_folds_are_validated_too():
    dataset = dataset_of([1] * 5 + [0] * 50)
    finding = refusal(dataset, tuned=True, selection={"inner_folds": 5})
    assert finding.field == "selection.inner_folds"
    assert "Use at most 4 inner folds" in finding.fix


def test_the_advice_for_outer_folds_allows_for_the_inner_ones():
    finding = refusal(dataset_of([1] * 3 + [0] * 50), tuned=True)
    assert "Use at most 3 folds with 2 inner folds" in finding.fix


@pytest.mark.slow
@given(st.integers(0, 999), st.booleans())
def test_the_fold_count_advised_is_the_largest_that_works(seed, timed):
    random = np.random.default_rng(seed)
    ids = np.sort(random.integers(0, 40 if timed else 14, 120))
    target = (random.random(120) < 0.15).astype(int)
    dataset = dataset_of(target, **{"times" if timed else "groups": ids})
    advised = re.search(r"at most (\d+) folds", refusal(dataset, {"folds": 20}).fix)
    largest = int(advised[1]) if advised else 1
    if advised:
        assert len(folds_of(dataset, {"folds": largest}).outer) == largest
    for count in range(largest + 1, 20):
        assert refusal(dataset, {"folds": count}).code == "splits.unworkable"


def test_a_produced_fold_without_a_class_is_refused():
    target = np.array([0, 1] * 20 + [0] * 20)
    finding = refusal(dataset_of(target, times=np.arange(60)), {"folds": 2})
    assert 'the test part of fold 2 has no row of class "yes"' in finding.message


@pytest.mark.parametrize(
    ("dataset", "splits", "said"),
    [
        (dataset_of(NUMBERS), {"folds": 200}, "Use at most 100 folds"),
        (dataset_of(NUMBERS, groups=GROUPS % 3), {"folds": 5}, "only 3 groups"),
        (dataset_of(NUMBERS, times=np.arange(200) % 4), {"folds": 5}, "only 4 distinct times"),
        (dataset_of(NUMBERS, times=np.arange(200)), {"gap": 10**30}, "Shorten splits.gap"),
        (dataset_of([1] + [0] * 50), {"scheme": "holdout"}, '"yes" has only 1 row.'),
        (dataset_of(BINARY), {"scheme": "holdout", "test_size": 0.001}, "holds only 1 row"),
        (dataset_of(BINARY), {"scheme": "holdout", "test_size": 0.999}, "is empty"),
        (dataset_of(BINARY), {"scheme": "holdout", "validation_size": 0.8}, "validation_size"),
        (dataset_of(BINARY), {"development": 0.9999}, "ower splits.development"),
        (dataset_of(NUMBERS, times=GROUPS), {"development": 0.9999}, "ower splits.development"),
        (dataset_of(BINARY), {"folds": 10**30}, "past the limit of 2,000"),
        (dataset_of(BINARY), {"repeats": 10**9}, "past the limit of 2,000"),
        (dataset_of(BINARY), {"scheme": "leave_one_out"}, "works in `explore`"),
    ],
)
def test_designs_that_cannot_work_are_refused(dataset, splits, said):
    assert said in str(refusal(dataset, splits, tuned=True))


def test_fold_membership_past_its_memory_limit_is_refused():
    dataset = dataset_of(np.zeros(200_000))
    assert refusal(dataset, {"folds": 40, "repeats": 40}, tuned=True).code == "splits.limit"


def test_leave_one_out_explores_rows_or_groups():
    for dataset, count in ((dataset_of(BINARY), 200), (dataset_of(BINARY, groups=GROUPS), 30)):
        plan = plan_for(dataset, {"scheme": "leave_one_out"})
        folds = compiled(plan).exploration_folds(dataset, all_rows=True)
        assert len(folds.outer) == count
        assert sorted(np.concatenate([fold.split.test for fold in folds.outer])) == [*range(200)]


def test_exploring_needs_development_rows():
    dataset = dataset_of(BINARY)
    with pytest.raises(PlanError, match="no rows aside"):
        compiled(plan_for(dataset)).exploration_folds(dataset, all_rows=False)


@pytest.mark.parametrize("target", [BINARY, NUMBERS], ids=["classes", "regression"])
def test_leave_one_group_out_equals_scikit_learn(target):
    sites = np.arange(200) % 6 * 7
    folds = folds_of(
        dataset_of(target, groups=sites), {"scheme": "leave_one_group_out"}, tuned=True
    )
    expected = peer.LeaveOneGroupOut().split(target, target, sites)
    assert_same([fold.split for fold in folds.outer], expected)
    for inner in (inner for fold in folds.outer for inner in fold.inner):
        assert not set(sites[inner.train]) & set(sites[inner.test])
