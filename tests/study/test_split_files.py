"""A given split with one file for each part."""

import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, PredefinedSplit

from planner import Study
from planner.core.errors import InputError, RecordError
from tests.study.studies import Bench, faults, found, table
from tests.support import plan_values

FILES = {"train": "train.csv", "validation": "dev.tsv", "test": "test.csv"}
CANDIDATE = {"steps": ["logistic_regression"], "tune": {"logistic_regression.C": [1e-4, 0.05, 10]}}


def split(tmp_path, **changed):
    frame = table(150).drop(columns="site")
    parts = {"train": frame[:80], "validation": frame[80:110], "test": frame[110:]}
    data = plan_values()["data"] | {"file": None, "files": FILES}
    bench = Bench.create(tmp_path, data=data, splits={"scheme": "given"}, candidate=CANDIDATE)
    bench.data.unlink()
    for part, rows in parts.items():
        save(bench, part, changed.get(part, lambda rows: rows)(rows))
    return bench, parts


def save(bench, part, rows, **options):
    options = {"sep": "\t" if part == "validation" else ","} | options
    rows.to_csv(bench.plan.with_name(FILES[part]), index=False, **options)


@pytest.mark.slow
def test_files_agree_with_a_predefined_split_and_travel_in_a_bundle(tmp_path):
    bench, parts = split(tmp_path, test=lambda rows: rows[[*"ycab"]].rename(columns=str.upper))
    bench.study.lock()
    result = bench.study.run()
    known, test = pd.concat([parts["train"], parts["validation"]]), parts["test"]
    grid, folds = {"C": [1e-4, 0.05, 10]}, PredefinedSplit([-1] * 80 + [0] * 30)
    search = GridSearchCV(LogisticRegression(), grid, cv=folds).fit(known[[*"abc"]], known.y)
    assert result.models["candidate"].mean == pytest.approx(search.score(test[[*"abc"]], test.y))
    assert result._result.single.logs["candidate"].choices[0].inner_score == pytest.approx(
        search.best_score_
    )
    assert Study(bench.study.bundle(tmp_path / "s.zip").path).reproduce().outcome == "identical"
    bare = Study(bench.study.bundle(tmp_path / "bare.zip", data=False).path)
    assert bare.reproduce(data=bench.plan.parent).outcome == "identical"
    with pytest.raises(InputError, match=r"a folder with train\.csv, dev\.tsv, test\.csv"):
        bare.reproduce(data=bench.plan.with_name("test.csv"))


def test_a_row_that_moves_to_the_next_file_stops_the_run_and_a_new_name_does_not(tmp_path):
    bench, parts = split(tmp_path)
    bench.study.lock()
    save(bench, "validation", parts["validation"][:-1])
    save(bench, "test", pd.concat([parts["validation"][-1:], parts["test"]]))
    with pytest.raises(RecordError, match="the file of each row"):
        bench.study.run()
    save(bench, "validation", parts["validation"])
    parts["test"].to_csv(bench.plan.with_name("held.csv"), sep=";", index=False)
    bench.set("data.files.test", "held.csv")
    assert bench.study.run().status == "confirmatory"


@pytest.mark.parametrize(
    ("changed", "code", "said"),
    [
        ({"test": lambda r: r.drop(columns="y")}, "data.files_differ", "without labels"),
        ({"train": lambda r: r.assign(id=1)}, "data.files_differ", 'dev.tsv has no column "id"'),
        ({"test": lambda r: r.assign(y=[None, *r.y[1:]])}, "data.target_missing", "2 of test.csv"),
        ({"validation": lambda r: r[:0]}, "data.empty", "dev.tsv: "),
    ],
)
def test_a_fault_names_its_file(tmp_path, changed, code, said):
    fault = faults(split(tmp_path, **changed)[0])[0]
    assert (fault.code, said in str(fault)) == (code, True)


def test_two_decimal_marks_are_refused(tmp_path):
    bench, parts = split(tmp_path)
    save(bench, "test", parts["test"], sep=";", decimal=",")
    assert "test.csv has decimal commas" in faults(bench)[0].message


@pytest.mark.slow
def test_an_excluded_column_may_be_in_one_file_only_and_copies_are_found(tmp_path):
    bench, parts = split(tmp_path, train=lambda rows: rows.assign(id=range(80)))
    bench.set("data.exclude", ["id"])
    save(bench, "test", pd.concat([parts["test"], parts["train"][:10]]))
    assert "line 42 of test.csv" in found(bench)["leakage.duplicates"].message
    bench.set("splits", {"folds": 3})
    assert "scheme: given" in found(bench)["splits.looks_given"].fix


def test_init_drafts_a_given_split_from_files_in_any_order(tmp_path):
    bench, _ = split(tmp_path, train=lambda rows: rows.assign(weight=rows.a**2))
    files = [bench.plan.with_name(name) for name in ("test.csv", "dev.tsv", "train.csv")]
    drafted = Bench(tmp_path, "drafted")
    Study.init(files, target="y", out=drafted.plan)
    data = drafted.values()["data"]
    assert (data["files"], data["exclude"]) == (FILES, ["weight"])
    for field, value in (("question", "Why?"), ("metric.why", "Even."), ("success.min_gain", 0.01)):
        drafted.set(field, value)
    assert "splits.looks_given" not in found(drafted)
    with pytest.raises(InputError, match="one file for each"):
        Study.init([files[2], files[2]], target="y", out=tmp_path / "twice.yaml")
