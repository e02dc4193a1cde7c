"""What holds for every kind of target in the registry."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from planner.catalogue.steps import Problem, make_trivial
from planner.catalogue.table import STEPS
from planner.checks.run import CHECKS
from planner.measures.measure import parse
from planner.measures.table import METRICS
from planner.plan.data_schema import Data
from planner.targets import KINDS, TASKS, TRIVIAL, recognised, target_of
from tests.support import kind_with


def labels_of(kind, random, rows):
    if kind.classes:
        return random.randint(len(kind.classes), size=rows)
    return random.normal(size=rows).round(1)


def test_a_name_means_one_trivial_baseline():
    for kind in KINDS:
        assert all(TRIVIAL[name] == own for name, own in kind.trivial_baselines.items())


def test_kinds_and_checks_name_only_what_exists():
    assert {check.task for check in CHECKS} <= {None, *TASKS}
    for kind in KINDS:
        assert set(kind.skipped_checks) <= {check.find.__name__ for check in CHECKS}
        assert set(kind.own_keys) <= set(Data.model_fields)


def test_the_classes_settle_the_kind():
    assert [target_of(task).task for task in TASKS] == list(TASKS)
    assert [kind_with("abc"[:n]).is_binary for n in (0, 2, 3)] == [False, True, False]
    assert "always_positive" in target_of("classification").trivial_baselines
    assert "always_positive" not in kind_with("abc").trivial_baselines


@pytest.mark.parametrize("classes", ["", "ab", "abc"])
def test_a_kind_takes_its_own_defaults(classes):
    kind = kind_with(classes)
    labels = labels_of(kind, np.random.RandomState(0), 30)
    for name in kind.default_metrics(labels):
        family = parse(name)[0]
        assert kind.takes_metric(family, METRICS[family].needs)
    assert {kind.usual_trivial, kind.draft.trivial} <= set(kind.trivial_baselines)
    assert STEPS[kind.draft.linear_step].path(kind.estimators)
    for name in kind.trivial_baselines:
        dummy = make_trivial(name, Problem(kind.estimators, 0, kind.classes))
        assert len(dummy.fit(np.zeros((30, 1)), labels).predict(np.zeros((4, 1)))) == 4


@pytest.mark.parametrize(
    ("values", "task"),
    [
        (np.array(["a", "b", "c"] * 20, dtype=object), "classification"),
        (np.array([0.5, 1.5] * 30), "classification"),
        (np.arange(60.0) % 5, "classification"),
        (np.arange(60.0) % 5 / 2, "regression"),
        (np.arange(60.0) % 11, "regression"),
    ],
)
def test_a_column_is_recognised(values, task):
    assert recognised(values).task == task


@given(st.sampled_from(["", "ab", "abc"]), st.integers(0, 999), st.integers(1, 30))
def test_the_error_sample_is_full_and_repeats_no_row(classes, seed, size):
    kind, random = kind_with(classes), np.random.RandomState(seed)
    rows = random.randint(25, size=seed % 60)
    truth, predicted = labels_of(kind, random, 25)[rows], labels_of(kind, random, len(rows))
    chosen = rows[kind.sample_errors(rows, truth, predicted, size, seed)]
    assert len(set(chosen)) == len(chosen) == min(size, len(set(rows)))
