"""Patterns in lists of columns."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from planner.core.errors import DeviationError
from planner.core.patterns import expand
from tests.study.studies import Bench, faults, table
from tests.support import plan_values

DATA = plan_values()["data"]
EMBEDDING = ["emb_2", "emb_10"]


def wide():
    return table().rename(columns={"a": "emb_2", "b": "emb_10", "c": "other"})


def study(top, columns, **data):
    steps = [{"standard_scaler": {"columns": columns}}, {"random_forest": {"n_estimators": 3}}]
    bench = Bench.create(
        top,
        data=DATA | data,
        candidate={"steps": steps, "features": [*columns, "other"]},
        ablations=[{"drop_features": columns, "name": "Less"}],
    )
    bench.save(wide())
    return bench


@pytest.mark.slow
def test_a_pattern_gives_what_its_names_give(tmp_path):
    results = []
    for n, columns in enumerate((EMBEDDING, ["EMB_*"])):
        bench = study(tmp_path / str(n), columns, features=[*columns, "other"])
        bench.study.lock()
        results.append(result := bench.study.run(jobs=1))
        assert result._result.locked.data.features == (*EMBEDDING, "other")
    assert results[0].models == results[1].models


def test_a_new_match_is_a_major_difference_and_another_order_is_none(tmp_path):
    bench = study(tmp_path, ["emb_*"], features=["emb_*", "other"])
    bench.study.lock()
    bench.save(wide().iloc[:, ::-1])
    assert [d.field for d in bench.study.status().differences] == ["data.bytes"]
    bench.save(wide().assign(emb_11=1.0))
    with pytest.raises(DeviationError, match="added: emb_11"):
        bench.study.run()


@pytest.mark.parametrize(
    ("data", "features", "kind"),
    [
        ({"features": ["*"]}, (*EMBEDDING, "other", "site"), "number"),
        ({"exclude": ["*e*r", "s*"], "categorical": ["*_10"]}, (*EMBEDDING,), "category"),
    ],
)
def test_patterns_under_data_never_make_the_target_a_feature(tmp_path, data, features, kind):
    bench = Bench.create(tmp_path, data=DATA | data)
    bench.save(wide())
    bench.study.lock()
    locked = bench.study.run(jobs=1)._result.locked.data
    assert locked.features == features
    assert [column.kind for column in locked.columns if column.name == "emb_10"] == [kind]


@pytest.mark.parametrize(
    ("field", "value", "said"),
    [
        ("data.exclude", ["x_*"], 'No column of the data matches "x_*"'),
        ("data.exclude", ["emb_*"], 'No column that "emb_*" matches is a feature'),
        ("candidate.features", ["other"], "matches no feature of Candidate"),
    ],
)
def test_a_pattern_that_matches_nothing_is_refused(tmp_path, field, value, said):
    bench = study(tmp_path, ["emb_*"])
    bench.set(field, value)
    assert any(said in fault.message for fault in faults(bench))


@given(st.lists(st.text("ab*?[]!.", min_size=1, max_size=4), unique=True, min_size=1))
def test_a_columns_own_name_is_no_pattern_and_only_the_star_is_special(columns):
    assert expand(columns, columns) == tuple(columns)
    start = columns[0].partition("*")[0]
    if f"{start}*" not in columns:
        assert expand([f"{start}*"], columns) == tuple(c for c in columns if c.startswith(start))
