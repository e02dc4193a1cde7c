"""Tags read as classes, gaps that tell the class, and windows that hold the present row."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from planner.checks.rules.tags import of_tags
from tests.checks.looking import EVEN, NOISE, ROWS, alarms
from tests.data.datasets import dataset_of
from tests.study.studies import Bench, table

A, B, C = NOISE[:3]
CHANCE = np.random.default_rng(5).random(ROWS)
FOUR = np.arange(ROWS) % 4


@pytest.mark.parametrize(
    "classes",
    [
        ["a", "a|b", "b", "b|c"],
        ["sport; news", "news", "film"],
        ["a", "a, b", "b"],
        ["['a', 'b']", "['a']", "['b']"],
        ["cat", "cat dog", "dog"],
        ["a", "a+b", "b+c", "c"],
    ],
)
def test_tags_are_recognised(classes):
    (finding,) = of_tags("y", classes)
    assert finding.blocks
    assert "multi-label" in finding.message and "task: multilabel" in finding.fix


@pytest.mark.parametrize(
    "classes",
    [
        ["no", "yes"],
        ["A+", "A-", "AB+", "B+"],
        ["N/A", "high", "low"],
        ["no, never", "yes", "yes, often"],
        ["agree", "disagree", "strongly agree", "strongly disagree"],
        ["Iris setosa", "Iris virginica"],
        ["(0, 10]", "(10, 20]", "(20, 30]", "(30, 40]"],
    ],
)
def test_ordinary_classes_are_no_tags(classes):
    assert not list(of_tags("y", classes))


def test_tags_are_named_even_where_a_rare_combination_stops_the_split(tmp_path):
    bench = Bench.create(
        tmp_path, data={"file": "data.csv", "task": "classification", "target": "y"}
    )
    bench.save(table().assign(y=["a", "b"] * 44 + ["a|b", "b|c"]))
    codes = {finding.code for finding in bench.study.check().findings}
    assert {"target.multi_label", "splits.unworkable"} <= codes


def gaps(target, empty):
    dataset = dataset_of(target, a=A, b=np.where(empty, np.nan, B))
    return alarms(dataset).get("leakage.filled_for_one_class", "")


@pytest.mark.parametrize(
    ("target", "empty", "words"),
    [
        (EVEN, np.where(EVEN, 0.9, 0.1) > CHANCE, 'of class "yes" and'),
        (EVEN, (EVEN == 1) & (CHANCE < 0.35), 'empty only for class "yes"'),
        (FOUR, FOUR < 2, '100% of classes "a" and "b" and 0% of the rest'),
        (C, C > 0.5, "the highest targets"),
    ],
)
def test_gaps_that_tell_the_target_are_named(target, empty, words):
    assert '"b" is ' in gaps(target, empty) and words in gaps(target, empty)


@pytest.mark.parametrize("target", [EVEN, FOUR, C])
def test_ordinary_gaps_are_not(target):
    assert not gaps(target, np.where(target > 0, 0.4, 0.15) > CHANCE)


def series(kind, seed=0):
    noise, day = np.random.default_rng(seed).normal(size=ROWS), np.arange(ROWS)
    return pd.Series(
        {
            "noise": 100 + 20 * noise,
            "walk": 100 + 10 * noise.cumsum(),
            "weekly": 100 + 80 * np.sin(day * 2 * np.pi / 7) + 3 * noise,
            "smooth": 100 + noise.cumsum().cumsum(),
            "events": (noise > 0.3).astype(int),
        }[kind]
    )


def rolled(y, feature, shuffle=False, times=None, **columns):
    order = np.random.default_rng(0).permutation(ROWS) if shuffle else np.arange(ROWS)
    columns = {name: np.asarray(each)[order] for name, each in {"m": feature, **columns}.items()}
    times = (np.arange(ROWS) if times is None else times)[order]
    dataset = dataset_of(y.to_numpy()[order], times=times, a=A, **columns)
    return alarms(dataset).get("leakage.rolling_target", "")


KINDS = st.sampled_from(["noise", "walk", "weekly", "events"])
WINDOWS = {
    "mean": lambda y, width: y.rolling(width).mean(),
    "rounded": lambda y, width: y.rolling(width, min_periods=1).mean().round(3),
    "sum": lambda y, width: y.rolling(width).sum(),
    "exponential": lambda y, width: y.ewm(span=width + 1).mean(),
}


@pytest.mark.slow
@settings(max_examples=40, deadline=None, derandomize=True)
@given(KINDS, st.sampled_from(list(WINDOWS)), st.integers(2, 60), st.booleans())
def test_a_window_is_named_just_when_it_holds_the_present_row(kind, window, width, shuffle):
    y = series(kind, width)
    assert '"m" (' in rolled(y, WINDOWS[window](y, width), shuffle)
    for lag in (1, 7):
        assert not rolled(y, WINDOWS[window](y.shift(lag), width), shuffle)


def test_a_centred_window_is_named_with_its_width():
    y = series("walk")
    assert '"m" (over 7 rows)' in rolled(y, y.rolling(7, center=True).mean())


@pytest.mark.parametrize("width", [1, 2, 7, 30])
def test_a_smooth_target_does_not_make_its_past_look_like_its_present(width):
    y = series("smooth")
    assert not rolled(y, y.shift(1).rolling(width).mean())


def test_a_window_within_each_shop_is_found():
    y, shop, day = series("noise"), np.array(list("abcd"))[FOUR], np.arange(ROWS) // 4
    mean = y.groupby(shop).transform(lambda own: own.rolling(7, min_periods=1).mean())
    assert '"m" (over 7 rows)' in rolled(y, mean, True, day, shop=shop.astype(object))
    assert not rolled(y, mean.groupby(shop).shift(1), True, day, shop=shop.astype(object))
