"""DataFrames in place of files."""

import numpy as np
import pandas as pd
import pytest

from planner import InputError, Study
from planner.plan import yaml_text
from tests.study.studies import Bench, table


def test_init_saves_a_dataframe_with_its_values_index_and_categories(tmp_path):
    frame = table().assign(a=np.float32(0.1) * np.arange(90, dtype=np.float32) % 1.3)
    frame["ward"] = pd.Categorical(np.arange(90) % 3 * 10)
    frame.index = pd.Index([f"P{n:03}" for n in range(90)], name="patient")
    result = Study.init(frame, target="y", out=tmp_path / "plans" / "wards.yaml")
    assert (saved := tmp_path / "data" / "wards.csv") in result.files
    data = yaml_text.load(result.path.read_bytes(), "plan").value["data"]
    assert (data["file"], data["categorical"]) == ("../data/wards.csv", ["ward"])
    assert data["exclude"] == ["patient"]
    assert pd.read_csv(saved, dtype=str).a.map(float).tolist() == frame.a.tolist()
    result.path.unlink()
    with pytest.raises(InputError, match="never overwritten"):
        Study.init(frame[1:], target="y", out=result.path)
    assert len(pd.read_csv(saved)) == 90


@pytest.mark.parametrize(
    ("given", "said"),
    [
        (table().assign(a=[[1, 2]] * 90), "holds a list in each cell"),
        (table().to_numpy(), "this is a ndarray"),
        (table().drop(columns="y"), 'no column "y"'),
    ],
)
def test_init_leaves_nothing_behind_for_what_it_refuses(tmp_path, given, said):
    with pytest.raises(InputError, match=said):
        Study.init(given, target="y", out=tmp_path / "plans" / "a.yaml")
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


@pytest.mark.slow
def test_submit_takes_a_dataframe_as_it_takes_the_file(tmp_path):
    results = []
    for name in ("frame", "file"):
        bench = Bench.create(tmp_path / name, candidate={"external": True, "description": "A net."})
        bench.study.lock()
        sheet = next(path for path in bench.study.folds().files if path.name == "scores.csv")
        scores = pd.read_csv(sheet)
        scores["score"] = 1 / (1 + np.exp(-table().a[scores.row].to_numpy()))
        with pytest.raises(InputError, match=r"^The DataFrame does not fit the locked folds"):
            bench.study.submit(scores[1:])
        scores.to_csv(sheet, index=False)
        bench.study.submit(scores.set_index(["fold", "row"]) if name == "frame" else sheet)
        results.append(bench.study.run(jobs=1).models["candidate"].folds)
    assert results[0] == results[1]
