"""Splits that come with the data, and plans that use some of its rows."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, PredefinedSplit, StratifiedKFold

from planner import Study
from planner.report.sections.data import cohort_table
from planner.report.sections.methods import methods_paragraph
from tests.study.studies import Bench, faults, found, table
from tests.support import compiled, make_plan, plan_values

GRID = [0.0001, 0.01, 100]
FEATURES = ["a", "b", "c"]
DATA = plan_values()["data"] | {"exclude": ["site"]}
TUNED = {"steps": [{"logistic_regression": {"tol": 1e-8}}], "tune": {"logistic_regression.C": GRID}}
GIVEN = {
    "data": DATA,
    "splits": {"scheme": "given", "column": "split"},
    "metric": {"primary": "roc_auc", "why": "Rows are ranked."},
    "candidate": TUNED,
}


def in_parts(*parts, rows=150):
    frame = table(rows)
    frame["c"] *= 20
    return frame.assign(split=np.resize(parts, rows))


def study_on(tmp_path, frame, **sections):
    bench = Bench.create(tmp_path, **GIVEN | sections)
    bench.save(frame)
    return bench


def by_scikit_learn(frame, cv):
    known, test = frame[frame.split != "test"], frame[frame.split == "test"]
    search = GridSearchCV(LogisticRegression(tol=1e-8), {"C": GRID}, scoring="roc_auc", cv=cv)
    search.fit(known[FEATURES], known.y == "yes")
    return search, roc_auc_score(test.y == "yes", search.predict_proba(test[FEATURES])[:, 1])


@pytest.mark.slow
@pytest.mark.parametrize("validates", [True, False])
def test_a_given_split_agrees_with_a_grid_search(tmp_path, validates):
    frame = in_parts("train", "test", "train", "validation" if validates else "train", "train")
    bench = study_on(tmp_path, frame)
    bench.study.lock()
    result = bench.study.run()
    marks = np.where(frame.split[frame.split != "test"] == "validation", 0, -1)
    cv = PredefinedSplit(marks) if validates else StratifiedKFold(3, shuffle=True, random_state=1)
    search, score = by_scikit_learn(frame, cv)
    (choice,) = result._result.single.logs["candidate"].choices
    assert choice.setting == {"logistic_regression.C": search.best_params_["C"]}
    assert choice.inner_score == pytest.approx(search.best_score_, abs=1e-9)
    assert result.models["candidate"].folds == pytest.approx((score,), abs=1e-9)
    assert result._result.locked.data.features == tuple(FEATURES)
    text = methods_paragraph(result._result)
    assert ("the given validation part" in text, "3 inner folds" in text) == (
        validates,
        not validates,
    )
    parts = {"Used only for training": "120", "Used for testing": "30"}
    parts |= {"Of these, in the validation part": "30"} if validates else {}
    assert (
        dict(row[:2] for row in cohort_table(result._result.single).rows)
        == {"Analysed": "150"} | parts
    )
    bundle = bench.study.bundle(tmp_path / "study.zip").path
    assert Study(bundle).reproduce().outcome == "identical"


@pytest.mark.slow
@pytest.mark.parametrize("validates", [True, False])
def test_exploring_never_touches_the_test_part(tmp_path, validates):
    frame = in_parts("train", "test", "validation" if validates else "train")
    bench = study_on(tmp_path, frame)
    result = bench.study.explore()
    assert "on the test part" not in result.text
    explored = result._result.single.predictions["candidate"].first_seed
    scored = {*frame.split[np.concatenate([fold.rows for fold in explored])]}
    assert scored == {"validation" if validates else "train"}
    bench.study.lock()
    assert bench.study.run().status == "confirmatory"


def test_moving_a_row_to_another_part_is_a_deviation(tmp_path):
    bench = study_on(tmp_path, frame := in_parts("train", "train", "test"))
    bench.study.lock()
    frame.loc[2, "split"] = "train"
    bench.save(frame)
    assert [d.field for d in bench.study.status().differences] == ["data.values"]


@given(st.lists(st.sampled_from(["1", "1.0", "2", "Two", "two ", "3", ""]), min_size=30))
def test_each_row_is_in_the_part_that_its_cell_names(tmp_path_factory, cells):
    cells = ["1", "2", "two", *cells]
    folder, frame = tmp_path_factory.mktemp("parts"), table(len(cells))
    frame.assign(split=cells, y=np.resize(["yes", "no"], len(cells))).to_csv(folder / "data.csv")
    splits = {"scheme": "given", "column": "split", "train": 1, "test": [2, "two"]}
    dataset = compiled(make_plan(splits=splits)).task.read(folder)
    used = [cell not in ("3", "") for cell in cells]
    assert list(dataset.table.a) == list(frame.a[used])
    assert list(dataset.parts) == [0 if c[0] == "1" else 2 for c in np.array(cells)[used]]
    assert ("splits.rows_in_no_part" in {f.code for f in dataset.findings}) == (not all(used))


@pytest.mark.parametrize(
    ("parts", "keys", "code", "said"),
    [
        (["train", "test"], {"test": "tset"}, "name.value", 'Did you mean "test"?'),
        (["train", "holdout"], {}, "splits.empty_part", '"train" and "holdout"'),
        (["train", "val", "test"], {}, "splits.unknown_part", '"val" on line 3'),
        (["train", "", "test"], {}, "splits.unknown_part", "an empty cell on line 3"),
        (["a", "b"], {"train": ["a", "b"], "test": "b"}, "plan.conflict", "under both"),
        (["train", "test"], {"development": 0.2}, "plan.conflict", "given parts"),
        (["train", "test"], {"column": None}, "plan.missing_key", "splits.column"),
    ],
)
def test_faulty_parts_are_refused_with_their_line(tmp_path, parts, keys, code, said):
    fault = faults(study_on(tmp_path, in_parts(*parts), splits=GIVEN["splits"] | keys))[0]
    assert (fault.code, said in str(fault), "study.yaml:" in fault.place) == (code, True, True)


def test_training_needs_every_class_and_an_accuracy_test_part_does_not(tmp_path):
    frame = in_parts("train", "train", "test")
    data = DATA | {"positive": None}
    sections = {"data": data, "metric": plan_values()["metric"]}
    frame.loc[[2, 5, 8], "y"] = "rare"
    (fault,) = faults(study_on(tmp_path, frame, **sections))
    assert 'training part of the given split has no row of class "rare"' in fault.message
    frame["split"] = frame.split.where(frame.y != "rare", "train")
    bench = study_on(tmp_path, frame, **sections)
    bench.study.lock()
    assert bench.study.run().comparison.p is not None


def test_duplicates_and_groups_that_cross_the_parts_are_found(tmp_path):
    frame = in_parts("train", "train", "test").assign(patient=np.arange(150))
    frame["patient"] = frame.patient // 3 * 2 + (frame.split == "test")
    splits = GIVEN["splits"] | {"group": "patient"}
    codes = {"leakage.duplicates", "leakage.groups_cross_parts"}
    assert not codes & found(study_on(tmp_path, frame, splits=splits)).keys()
    copied = [*FEATURES, "y", "patient"]
    frame.loc[2, copied] = frame.loc[3, copied]
    bench = study_on(tmp_path, frame, splits=splits)
    assert all("first on line 4" in found(bench)[code].message for code in codes)
    bench.set("data.duplicates", "drop")
    assert not codes & found(bench).keys()


def test_a_column_that_looks_like_a_split_gets_advice_that_works(tmp_path):
    bench = study_on(tmp_path, in_parts("Train", "dev", "Test"), splits={"scheme": "kfold"})
    bench.set("candidate", plan_values()["candidate"])
    advice = '{scheme: given, column: "split", validation: [dev]}'
    assert advice in found(bench)["splits.looks_given"].fix
    bench.set("splits", {"scheme": "given", "column": "split", "validation": ["dev"]})
    assert "splits.looks_given" not in found(bench)


@pytest.mark.slow
def test_only_gives_the_result_of_a_file_of_those_rows(tmp_path):
    frame = table(150).astype({"a": object})
    frame.loc[frame.site == "south", ["a", "y"]] = "?", "maybe"
    plain = {"splits": {"folds": 3}, "data": DATA}
    cut = study_on(tmp_path / "cut", frame[frame.site == "north"], **plain)
    whole = study_on(tmp_path / "whole", frame, **plain)
    whole.set("data.only", {"site": "North"})
    for bench in (cut, whole):
        bench.study.lock()
    result = whole.study.run()
    assert result.models == cut.study.run().models
    assert "limited to rows where site is North" in methods_paragraph(result._result)


@pytest.mark.parametrize(
    ("only", "code"),
    [
        ({"site": ["nort"]}, "name.value"),
        ({"sight": ["north"]}, "name.column"),
        ({"site": []}, "plan.invalid_value"),
        ({"site": "north", "split": "south"}, "data.no_rows_left"),
    ],
)
def test_a_faulty_only_is_refused(tmp_path, only, code):
    frame = table().assign(split=lambda rows: rows.site)
    bench = study_on(tmp_path, frame, data=DATA | {"only": only}, splits={"folds": 3})
    assert faults(bench)[0].code == code


def test_the_training_sites_of_a_cohort_are_no_slices(tmp_path):
    splits = {"scheme": "given", "column": "site", "train": ["north"], "test": ["south"]}
    success = {"min_gain": 0.01, "max_slice_drop": 0.5}
    slices = {"site": {"column": "site"}}
    bench = Bench.create(tmp_path, splits=splits, success=success, slices=slices)
    assert "slices.unscorable" not in [finding.code for finding in bench.study.lock().findings]
    result = bench.study.run(jobs=1)
    assert [(each.label, each.outcome) for each in result.slices] == [("south", "met")]
