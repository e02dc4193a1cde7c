import numpy as np
import pytest

from planner.core.errors import PlanError
from planner.data.observations import slice_counts
from tests.data.datasets import dataset_of, plan_for
from tests.support import compiled


def observations_of(rule, cells):
    dataset = dataset_of(np.arange(len(cells)) % 2, c=cells)
    return compiled(plan_for(dataset, slices={"s": rule})).task.observations(dataset)


@pytest.mark.parametrize(
    ("rule", "cells", "labels"),
    [
        (
            {"column": "c", "cuts": [35, 50.5]},
            [35, 35.1, 51, np.nan],
            ["up to 35", "over 35 to 50.5", "over 50.5", "(missing)"],
        ),
        ({"length_of": "c", "cuts": [2], "labels": ["s", "l"]}, ["ab", "abc"], ["s", "l"]),
        ({"column": "c"}, [1.0, 0.0, 2.5], ["1", "0", "2.5"]),
        ({"column": "c"}, ["(missing)", np.nan], ["(missing)", "((missing))"]),
    ],
)
def test_each_row_falls_under_one_label(rule, cells, labels):
    (slicing,) = observations_of(rule, cells).slicings
    assert [slicing.labels[code] for code in slicing.codes] == labels


def test_values_are_listed_in_their_natural_order():
    assert observations_of({"column": "c"}, ["10", "b", "2"]).slicings[0].labels == ("2", "10", "b")


def test_counts_cover_the_given_rows_only():
    counts = slice_counts(
        observations_of({"column": "c"}, ["a", "a", "a", "b"]), np.array([0, 1, 2])
    )
    assert [(c.label, c.rows, c.positives) for c in counts] == [("a", 3, 1), ("b", 0, 0)]


@pytest.mark.parametrize(
    ("rule", "cells", "code"),
    [
        ({"column": "c"}, np.arange(60), "slices.too_many_values"),
        ({"column": "c", "cuts": [1]}, ["a", "b"], "slices.wrong_kind"),
        ({"length_of": "c", "cuts": [1]}, [1, 2], "slices.wrong_kind"),
    ],
)
def test_a_slice_that_cannot_be_made_is_refused(rule, cells, code):
    with pytest.raises(PlanError) as caught:
        observations_of(rule, cells)
    assert [finding.code for finding in caught.value.findings] == [code]
