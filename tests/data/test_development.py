from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.data.datasets import dataset_of, plan_for
from tests.support import compiled

SIZE = 600
designs = {
    "seed": st.integers(0, 2**32 - 1),
    "grouped": st.booleans(),
    "timed": st.booleans(),
    "duplicates": st.sampled_from(["keep", "same_fold", "drop"]),
}


def divide(plan, dataset):
    return compiled(plan).task.divide(dataset)


def study(seed, grouped, timed, duplicates, *, rows=SIZE, share=0.25, **more):
    """Equal in `x` makes twins, and equal in `z` too makes copies."""
    random = np.random.default_rng(seed)
    x = np.where(random.random(SIZE) < 0.1, random.integers(0, SIZE, SIZE), np.arange(SIZE))
    columns = {"x": x, "z": random.integers(0, 2, SIZE), **more}
    dataset = dataset_of(
        x[:rows] % 2,
        groups=random.permutation(SIZE)[np.arange(rows) // 4] if grouped else None,
        times=np.arange(rows) // 3 if timed else None,
        features=["x"],
        **{name: cells[:rows] for name, cells in columns.items()},
    )
    splits = {"folds": 2, "development": share}
    return plan_for(dataset, splits, data={"duplicates": duplicates}, seed=seed), dataset


@pytest.mark.slow
@settings(max_examples=60)
@given(**designs)
def test_no_row_group_twin_or_time_is_both_explored_and_evaluated(**design):
    plan, dataset = study(**design)
    explored = compiled(plan).exploration_folds(dataset, all_rows=False).used_rows
    evaluated = compiled(plan).folds(dataset).used_rows
    whole_rows = dataset.table.groupby(list(dataset.table.columns)).ngroup().to_numpy()
    apart = [whole_rows, *([dataset.groups] if design["grouped"] else [])]
    apart += [dataset.table["x"].to_numpy()] if design["duplicates"] != "keep" else []
    for ids in apart:
        assert not set(ids[explored]) & set(ids[evaluated])
    if design["timed"]:
        assert dataset.times[explored].max() < dataset.times[evaluated].min()


@settings(max_examples=60)
@given(**designs)
def test_other_features_never_bring_an_explored_row_into_the_run(**design):
    plan, dataset = study(**design)
    before = divide(plan, dataset)
    for features in (("z",), ("x", "z")):
        after = divide(plan, replace(dataset, features=features))
        assert not set(before.development) & set(after.confirmatory)
        if design["duplicates"] != "drop":
            assert after.development.tolist() == before.development.tolist()


@given(**designs)
def test_a_derived_column_leaves_the_development_rows_where_they_are(**design):
    plan, dataset = study(**design)
    _, wider = study(**design, square=dataset.table["x"].to_numpy() ** 2)
    assert divide(plan, wider).development.tolist() == divide(plan, dataset).development.tolist()


@given(**designs | {"duplicates": st.sampled_from(["same_fold", "drop"])})
def test_a_column_that_tells_copies_apart_brings_no_explored_row_into_the_run(**design):
    plan, dataset = study(**design)
    _, numbered = study(**design, number=np.arange(SIZE))
    assert not set(divide(plan, dataset).development) & set(divide(plan, numbered).confirmatory)


@pytest.mark.slow
@settings(max_examples=60)
@given(**designs)
def test_appended_rows_and_a_larger_share_keep_every_development_row(**design):
    before = divide(*study(**design, rows=401)).development
    appended = divide(*study(**design)).development
    assert set(before) <= set(appended)
    if not design["timed"]:
        assert appended[appended < 401].tolist() == before.tolist()
    assert set(before) <= set(divide(*study(**design, rows=401, share=0.4)).development)


@pytest.mark.parametrize("share", [0.1, 0.15, 0.33])
def test_the_share_set_aside_is_the_one_asked_for(share):
    dataset = dataset_of(np.arange(1000) % 2)
    parts = divide(plan_for(dataset, {"development": share}), dataset)
    assert len(parts.development) == pytest.approx(1000 * share, abs=10)
    assert sorted([*parts.development, *parts.confirmatory]) == [*range(1000)]
