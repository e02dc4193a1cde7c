import pytest

from planner.plan.compare import compare_plans
from tests.support import make_plan


def differences(before, after):
    plans = (make_plan(**sections).written_out() for sections in (before, after))
    return [(d.field, d.planned, d.actual, d.severity) for d in compare_plans(*plans)]


def forest(**parameters):
    return {"candidate": {"steps": [{"random_forest": parameters}]}}


@pytest.mark.parametrize(("before", "after"), [(1, 1.0), (1, True), ([1], [1.0]), ("1", 1)])
def test_parameters_differ_by_type(before, after):
    found = differences(forest(max_features=before), forest(max_features=after))
    assert found == [("candidate.steps.0.random_forest.max_features", before, after, "major")]


def test_a_parameter_set_to_null_differs_from_one_left_out():
    assert len(differences(forest(), forest(max_features=None))) == 1


def test_another_step_is_one_difference():
    found = differences(forest(), {"candidate": {"steps": ["knn"]}})
    assert found == [("candidate.steps.0", {"random_forest": {}}, {"knn": {}}, "major")]


def test_the_order_of_tuned_values_matters_because_it_breaks_ties():
    first, second = (
        {"candidate": {"steps": ["knn"], "tune": {"knn.p": p}}} for p in ([1, 2], [2, 1])
    )
    assert differences(first, second) == [("candidate.tune.knn.p", [1, 2], [2, 1], "major")]


def test_a_key_that_the_schema_gains_later_is_major():
    (found,) = compare_plans({"splits": {}}, {"splits": {"novel": 1}})
    assert (found.field, found.severity) == ("splits.novel", "major")


def test_a_parameter_called_name_is_no_display_name():
    assert differences(forest(name="a"), forest(name="b"))[0][3] == "major"
