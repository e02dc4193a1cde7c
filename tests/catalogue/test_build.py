import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from planner.catalogue.adapters import Dense
from planner.catalogue.steps import by_class_code
from planner.catalogue.tabular import Tabular
from planner.learners.learner import Inputs
from tests.support import compiled, make_plan

KINDS = {"a": "number", "b": "number", "size": "category", "text": "text", "day": "date"}
TABLE = pd.DataFrame(
    {
        "a": [1.0, np.nan, 3.0, 8.0],
        "b": [5.0, 6.0, 7.0, 8.0],
        "size": pd.Series(["10", "2", np.nan, "2"], dtype=object),
        "text": pd.Series(["aa bb", np.nan, "bb", "cc"], dtype=object),
        "day": pd.to_datetime(["2024-02-29 13:00"] * 4),
    }
)


def prepared(steps, features):
    plan = make_plan(candidate={"steps": [*steps, "decision_tree"]})
    hypothesis = compiled(plan)
    inputs = Inputs(hypothesis.problem(("no", "yes")), KINDS, features)
    pipeline = hypothesis.candidate.fit({}, inputs, TABLE, [0, 1, 0, 1])
    return Dense().transform(pipeline[:-1].transform(TABLE)).tolist()


def frames(letters):
    cells = st.tuples(
        st.one_of(st.just(np.nan), st.integers(-9, 9).map(float)),
        st.sampled_from([*letters, np.nan]),
    )
    return st.lists(cells, min_size=1, max_size=8).map(
        lambda rows: pd.DataFrame(rows, columns=["number", "letter"]).astype({"letter": object})
    )


@pytest.mark.slow
@given(frames("bAc"), frames("bAcd"))
def test_tabular_gives_what_scikit_learn_s_parts_give(train, test):
    impute = SimpleImputer(strategy="median", keep_empty_features=True)
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    expected = make_column_transformer(
        (make_pipeline(impute, StandardScaler()), ["number"]), (one_hot, ["letter"])
    )
    np.testing.assert_array_equal(
        Tabular().fit(train).transform(test), expected.fit(train).transform(test)
    )


def test_tabular_is_sparse_where_large(monkeypatch):
    frame = pd.DataFrame({"id": [f"row {n}" for n in range(20)], "number": np.arange(20.0)})
    dense = Tabular().fit_transform(frame)
    # Loading a model in the process that saved it gives the class copies of its methods.
    monkeypatch.setitem(Tabular.fit.__globals__, "SMALL_CELLS", 100)
    large = Tabular().fit_transform(frame)
    assert sparse.issparse(large) and not sparse.issparse(dense)
    np.testing.assert_array_equal(large.toarray(), dense)


@pytest.mark.parametrize("step", ["tabular", "one_hot"])
def test_categories_that_are_numbers_sort_as_numbers(step):
    assert prepared([step], ["size"]) == [[0, 1, 0], [1, 0, 0], [0, 0, 1], [1, 0, 0]]


def test_steps_on_the_same_columns_chain_and_the_rest_passes_through():
    steps = [
        {"counts": {"columns": ["text"]}},
        {"impute": {"columns": ["a"]}},
        {"min_max_scaler": {"columns": ["a"], "feature_range": [0, 7]}},
    ]
    assert prepared(steps, ["a", "b", "text"])[:2] == [[1, 1, 0, 0, 5], [0, 0, 0, 3, 6]]


def test_steps_without_columns_take_the_columns_of_their_kind():
    first = prepared(["date_parts", "counts", "ordinal"], ["b", "size", "text", "day"])[0]
    assert first == [2024, 2, 29, 3, 13, 1, 1, 0, 1, 5]


def test_a_table_too_large_to_expand_is_refused():
    with pytest.raises(ValueError, match="svd or select_k_best"):
        Dense().transform(sparse.csr_matrix((100_000, 100_000)))


@pytest.mark.parametrize(
    ("classes", "mapping", "expected"),
    [
        (("ham", "spam"), {"spam": 5, "ham": 1}, {0: 1, 1: 5}),
        (("ham", "spam"), {0: 1, 1: 5}, {0: 1, 1: 5}),
        (("1", "0"), {0: 5, 1: 1}, {0: 1, 1: 5}),
        (("1", "2", "3"), {1: 9, 3: 2}, {0: 9, 2: 2}),
        (("False", "True"), {True: 4}, {1: 4}),
    ],
)
def test_class_weights_by_label_first_and_else_by_code(classes, mapping, expected):
    assert by_class_code(mapping, classes) == expected
