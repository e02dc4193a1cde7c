"""A name is suggested only for a misspelling. A method that is lacking gets an honest route."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from planner.catalogue.table import STEPS
from planner.core.spelling import closest
from planner.measures.table import NAMES
from planner.resampling import SCHEMES
from tests.study.studies import Bench, faults

KNOWN = [*STEPS, *NAMES, *SCHEMES]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("RandomForest", "random_forest"),
        ("logisitc_regresion", "logistic_regression"),
        ("acuracy", "accuracy"),
        ("kfolds", "kfold"),
        ("rsme", "rmse"),
        ("svmm", "svm"),
    ],
)
def test_a_slip_is_mended(typed, meant):
    assert closest(typed, KNOWN) == meant


@pytest.mark.parametrize("name", [*STEPS, *SCHEMES, "ica", "wape", "f3", "leave_two_out"])
def test_no_method_is_taken_for_a_slip_of_another(name):
    assert closest(name, [other for other in KNOWN if other != name]) is None


@given(st.sampled_from([name for name in STEPS if len(name) > 6]), st.integers(0, 5))
def test_a_lost_letter_finds_its_step(name, place):
    assert closest(name[:place] + name[place + 1 :], STEPS) == name


@pytest.mark.parametrize(
    ("field", "value", "said"),
    [
        ("candidate.steps", ["cnn"], "external: true"),
        ("candidate.steps", ["ngboost"], "not built in"),
        ("metric.primary", "rmsle", "logarithm"),
        ("metric.primary", "smape", "not built in"),
        ("splits.scheme", "leave_p_out", "kfold with repeats"),
        ("splits.scheme", "GroupKFold", "splits.group"),
        ("test.method", "mann-whitney", "unpaired"),
        ("seeds", [1, 2], "splits.repeats"),
    ],
)
def test_a_known_method_gets_a_route_and_no_lookalike(tmp_path, field, value, said):
    bench = Bench.create(tmp_path)
    bench.set(field, value)
    fix = faults(bench)[0].fix
    assert said in fix
    assert "Did you mean" not in fix
