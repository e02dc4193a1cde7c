"""Invented files that were misread, or scored although they should not be."""

import re
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mean_absolute_error
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from planner import Study
from planner.core.errors import InputError, PlanError
from planner.core.rules import Rules
from planner.plan import yaml_text
from planner.record.store import Record
from planner.study.locking.preparing import prepare
from tests.cases.test_right_results import Case
from tests.study.conftest import reports_without_figures  # noqa: F401
from tests.support import compiled

GIVEN = ("train.csv", "test.csv")
THREE = ("train.csv", "validation.csv", "test.csv")


class Drafted(Case):
    def init(self, *files, target, like=None, **read):
        """This fills the three usual marks, and keeps all else as `init` wrote it."""
        self.plan.unlink(missing_ok=True)
        paths = [self.folder / file for file in files]
        result = Study.init(paths, target=target, out=self.plan, like=like, read=read)
        values = self.values
        self.set(question="Which is better?", success={"min_gain": 0.02})
        self.set(metric=values["metric"] | {"why": "It fits."})
        return result

    def quick(self, step="knn"):
        self.set(candidate={"steps": ["tabular", step]})
        if "repeats" in self.values["splits"]:
            self.set(splits=self.values["splits"] | {"repeats": 1})

    def stops(self):
        return {code: f for code, f in self.findings().items() if f.blocks or f.severity == "error"}

    def follow(self, finding):
        """This copies each `data.KEY: VALUE` of the advice into the plan."""
        for key, value in re.findall(r"data\.(\w+): (\{.*?\}|\"[^\"]*\"|\w+)", finding.fix):
            self.set_data(**{key: yaml_text.load(value.encode(), "advice").value})

    def write(self, **tables):
        for name, table in tables.items():
            table.to_csv(self.folder / f"{name}.csv", index=False)


@pytest.fixture
def case(tmp_path):
    return lambda name: Drafted(shutil.copytree(Path(__file__).parent / name, tmp_path / name))


@pytest.fixture
def own(tmp_path):
    return Drafted(tmp_path)


def rows(count, seed):
    random = np.random.default_rng(seed)
    ward, heat = random.integers(1, 9, count), random.normal(size=count).round(3)
    return pd.DataFrame({"ward": ward, "heat": heat, "y": np.where(ward % 2, "ill", "well")})


def predicted(study, file):
    study.run()
    model, out = Study(study.plan).fit(jobs=1).path, study.folder / "predicted.csv"
    return pd.read_csv(Study.predict(model, study.folder / file, out=out).path)


def under_older_rules(study, monkeypatch):
    """The study is locked and run as an earlier release would have, and then verified."""
    monkeypatch.setattr(Record, "rules", Rules(2))
    monkeypatch.setattr("planner.study.commands.lock.prepare", partial(prepare, rules=Rules(2)))
    result = study.run()
    return result, " ".join(Study(study.plan).verify().todays_rules)


@pytest.mark.slow
def test_a_number_that_means_missing_stops_the_lock_and_the_advice_mends_it(case):
    given = case("number-as-missing-code")
    assert "-999 on 23 of 240 rows" in given.init("river.csv", target="oxygen").text
    given.quick()
    stops = given.stops()
    assert stops.keys() == {"data.target_code", "data.missing_code"}
    with pytest.raises(PlanError, match="-999"):
        Study(given.plan).lock()
    given.follow(stops["data.target_code"])
    assert not given.stops()
    table = pd.read_csv(given.folder / "river.csv", na_values=[-999]).dropna(subset="oxygen")
    dataset = given.dataset()
    np.testing.assert_array_equal(dataset.table.to_numpy(), table.to_numpy())
    errors, (x, y) = [], (table.drop(columns="oxygen"), table.oxygen)
    for fold in compiled(Study(given.plan)._space.draft().plan).folds(dataset).outer:
        train, test = fold.split.train, fold.split.test
        known = x.fillna(x.iloc[train].median())
        model = make_pipeline(StandardScaler(), KNeighborsRegressor())
        model.fit(known.iloc[train], y.iloc[train])
        errors.append(mean_absolute_error(y.iloc[test], model.predict(known.iloc[test])))
    assert given.run().models["candidate"].mean == pytest.approx(np.mean(errors))


@pytest.mark.slow
def test_an_older_study_with_such_a_number_runs_and_is_told(case, monkeypatch):
    given = case("number-as-missing-code")
    given.init("river.csv", target="oxygen")
    given.quick()
    result, told = under_older_rules(given, monkeypatch)
    assert result.rows == 240
    assert 'The target "oxygen" has -999' in told


@pytest.mark.slow
def test_minus_one_among_classes_stops_the_lock(case):
    given = case("unlabelled-minus-one")
    given.init(*GIVEN, target="label")
    given.follow(given.stops()["data.target_code"])
    assert given.dataset().classes == ("0", "1", "2")
    result = given.run()
    assert result.models["candidate"].mean == 1
    assert int((given.dataset().parts == 2).sum()) == 192


@pytest.mark.parametrize("name", ["hidden-test-labels", "hidden-test-scores"])
def test_a_test_file_of_placeholders_is_refused_by_name(case, name):
    given = case(name)
    with pytest.raises(PlanError, match=r'test\.csv is "-1"') as refusal:
        given.init(*THREE, target="label")
    assert "validation.csv as the test file" in str(refusal.value)
    given.init(*THREE[:2], target="label")
    assert given.values["data"]["files"] == {"train": "train.csv", "test": "validation.csv"}
    assert "data.placeholder_target" not in given.findings()
    given.set_data(files={name.removesuffix(".csv"): name for name in THREE})
    ((code, finding),) = given.stops().items()
    assert (code, finding.severity) == ("data.placeholder_target", "error")
    assert finding.field == "data.files.test"


@pytest.mark.parametrize("placeholder", ["?", ""])
def test_other_placeholders_are_refused_too(own, placeholder):
    own.write(train=rows(80, 0), test=rows(30, 1).assign(y=placeholder))
    with pytest.raises(InputError, match=r"(?s)test\.csv.*Leave that file out"):
        own.init(*GIVEN, target="y")


def test_a_placeholder_that_is_a_real_value_blocks(own):
    train = rows(80, 0).assign(y=np.arange(80) % 17 / 2)
    own.write(train=train, test=rows(30, 1).assign(y=0))
    own.init(*GIVEN, target="y")
    assert own.stops()["data.placeholder_target"].blocks


def as_wards(own, train, test, target="y"):
    first, second = rows(160, 0), rows(80, 1)
    own.write(
        train=first.assign(ward=first.ward.map(train.format)),
        test=second.assign(ward=second.ward.map(test.format)),
    )
    own.init(*GIVEN, target=target)


@pytest.mark.parametrize(
    ("train", "test"),
    [("{:02}", "{}"), ("{}", "{:03}"), ("{:02}", "{}.0"), ("W{:02}", "w{}"), ("w{}", "W{}.")],
)
def test_codes_that_the_files_spell_differently_are_one(own, train, test):
    as_wards(own, train, test)
    own.set_data(categorical=["ward"], exclude=[])
    dataset = own.dataset()
    wards = pd.concat([rows(160, 0), rows(80, 1)]).ward
    assert dataset.table.ward.tolist() == wards.map(train.format).tolist()
    assert "data.codes_respelt" in [finding.code for finding in dataset.findings]


@pytest.mark.slow
@pytest.mark.parametrize("older", [False, True])
def test_wards_spelt_two_ways_keep_their_accuracy(own, monkeypatch, older):
    as_wards(own, "{:02}", "{}")
    own.set_data(categorical=["ward"], exclude=[])
    own.set(splits={"scheme": "given"})
    own.quick("logistic_regression")
    own.set(accept={code: "The ward decides it here." for code in own.stops() if "leakage" in code})
    if older:
        result, told = under_older_rules(own, monkeypatch)
        assert result.models["candidate"].mean < 0.7
        assert 'spell the codes of "ward" differently' in told
    else:
        assert own.run().models["candidate"].mean == 1


@pytest.mark.slow
def test_rows_to_predict_may_spell_their_codes_otherwise(own):
    table = rows(160, 0)
    own.write(rows=table.assign(ward=table.ward.map("{:02}".format)), new=rows(40, 1))
    own.init("rows.csv", target="y")
    own.set_data(categorical=["ward"], exclude=[])
    own.quick("logistic_regression")
    own.set(accept={code: "The ward decides it here." for code in own.stops() if "leakage" in code})
    assert predicted(own, "new.csv").prediction.tolist() == rows(40, 1).y.tolist()


@pytest.mark.slow
def test_both_spellings_in_one_file_block(own):
    table = rows(160, 0)
    own.write(rows=table.assign(ward=[f"W{w:0{1 + n % 2}}" for n, w in enumerate(table.ward)]))
    own.init("rows.csv", target="y")
    assert own.dataset().table.ward.nunique() == 16
    assert own.stops()["data.padded_codes"].blocks


def test_categories_that_the_test_file_codes_otherwise_block(own):
    as_wards(own, "north {}", "N{}")
    assert 'where training has "north' in own.stops()["data.categories_differ"].message


def test_classes_with_and_without_zeros_are_one(own):
    as_wards(own, "{:02}", "{}", target="ward")
    assert own.dataset().classes == tuple(f"{n:02}" for n in range(1, 9))


def as_prompts(given):
    given.init("quiz.csv", target="gold", like="prompts")
    given.set(
        candidate={"column": "new", "invalid": "wrong"},
        baselines={"trivial": "most_frequent", "strong": {"column": "old", "invalid": "wrong"}},
    )


@pytest.mark.slow
def test_an_answer_with_a_full_stop_is_its_class(case):
    as_prompts(given := case("answers-with-full-stop"))
    assert "70 answers" in given.findings()["model.punctuated_answers"].message
    models = given.run().models
    assert (models["candidate"].mean, models["strong"].mean) == (127 / 150, 107 / 150)


@pytest.mark.slow
def test_an_older_study_keeps_its_count_and_is_told_the_right_verdict(case, monkeypatch, tmp_path):
    as_prompts(given := case("answers-with-full-stop"))
    today = Drafted(shutil.copytree(given.folder, tmp_path / "today")).run()
    result, told = under_older_rules(given, monkeypatch)
    assert result.models["candidate"].mean == 71 / 150
    assert "70 answers as wrong" in told
    assert (today.verdict, f"p = {today.comparison.p:.3f} and the verdict supported" in told) == (
        "supported",
        True,
    )


@pytest.mark.parametrize("form", ["({})", "**{}**", '"{}".', "{})", "[{}]\n", "Answer: {}"])
def test_answers_in_other_forms_are_read_or_block(case, form):
    given = case("answers-with-full-stop")
    quiz = pd.read_csv(given.folder / "quiz.csv")
    letters = quiz.new.str.rstrip(".")
    given.write(quiz=quiz.assign(new=letters.mask(quiz.item % 2 == 0, letters.map(form.format))))
    as_prompts(given)
    if "Answer" in form:
        given.follow(given.stops()["model.unread_answers"])
    assert not given.stops()
    assert given.dataset().answers["candidate"].predicted.tolist() == list(
        map("ABCD".index, letters)
    )


def test_signs_that_belong_to_an_answer_stay(case):
    given = case("answers-with-full-stop")
    quiz = pd.read_csv(given.folder / "quiz.csv")
    quiz.loc[:4, "old"] = ["C++", "A-", "C#", "A or B", "not a clue"]
    given.write(quiz=quiz)
    as_prompts(given)
    assert not given.dataset().answers["baselines.strong"].answered[:5].any()
    assert not given.stops()


@pytest.mark.slow
def test_the_names_of_the_files_decide_their_parts(case):
    given = case("given-parts-swapped")
    said = given.init("pumptest.csv", "pumptraining.csv", target="fault").text
    assert given.values["data"]["files"] == {"train": "pumptraining.csv", "test": "pumptest.csv"}
    assert re.search(r"train on \S*pumptraining.csv \(240 rows\) and test on .*\(60 rows\)", said)
    assert not given.stops()
    given.set_data(files={"train": "pumptest.csv", "test": "pumptraining.csv"})
    assert given.stops().keys() == {"splits.swapped_files"}


@pytest.mark.parametrize(
    ("test", "train"),
    [
        ("b.csv", "trainingdata.csv"),
        ("test/rows.csv", "train/rows.csv"),
        ("bloodtest_dev.csv", "bloodtest_all.csv"),
        ("testdata.csv", "latest.csv"),
        ("x.test", "x.data"),
    ],
)
def test_other_names_that_tell(own, test, train):
    for seed, name in enumerate([test, train]):
        (own.folder / name).parent.mkdir(exist_ok=True)
        rows(80, seed).to_csv(own.folder / name, index=False)
    own.init(test, train, target="y")
    assert own.values["data"]["files"] == {"train": train, "test": test}


def test_where_the_names_do_not_tell_the_draft_asks(own):
    own.write(a=rows(30, 0), latest=rows(80, 1))
    assert "do not tell which part" in own.init("a.csv", "latest.csv", target="y").text
    found = [(f.code, f.field) for f in Study(own.plan).check().findings]
    assert found == [("plan.unfinished", f"data.files.{part}") for part in ("train", "test")]


def test_row_names_in_one_file_are_no_feature(case):
    given = case("given-unnamed-column")
    given.init(*GIVEN, target="fault")
    assert not given.stops()
    assert given.dataset().features == ("heat", "noise", "flow")


def test_a_marker_in_the_test_file_alone_is_drafted(own):
    test = rows(30, 1).astype(object)
    test.loc[3, "heat"] = "NA"
    own.write(train=rows(80, 0), test=test)
    own.init(*GIVEN, target="y")
    assert np.flatnonzero(own.dataset().table.heat.isna()).tolist() == [83]


@pytest.mark.slow
@pytest.mark.parametrize("remark", ["|second batch\n", "# a, b\n\n# 80 rows\n", "Mill, autumn\n"])
def test_remarks_above_a_file_with_no_header_are_left_out(case, remark):
    given = case("junk-line-before-test")
    file = given.folder / "mill.test"
    file.write_text(file.read_text().replace("|second batch\n", remark))
    assert "mill.test: The rows start on line" in given.init("mill.data", file, target="4").text
    assert not given.stops()
    dataset = given.dataset()
    assert np.bincount(dataset.parts).tolist() == [200, 0, 80]
    assert sorted(dataset.classes) == ["high", "low"]
    given.init("mill.test", target="4")
    assert len(given.dataset().target) == 80


def test_a_damaged_first_row_is_no_remark(case):
    given = case("junk-line-before-test")
    file = given.folder / "mill.test"
    file.write_text(file.read_text().replace("|second batch", "18.2, Elm"))
    with pytest.raises(PlanError, match="Line 1 of the data has 2 cells"):
        given.init("mill.data", "mill.test", target="4")


@pytest.mark.slow
def test_classes_with_a_full_stop_in_the_test_file_need_one_step(case):
    given = case("relabel-advice-backwards")
    given.init(*GIVEN, target="state")
    right = {"worn.": "worn", "fine.": "fine"}
    assert (given.values["data"]["relabel"], given.stops()) == (right, {})
    given.set_data(relabel={})
    given.follow(given.stops()["data.similar_labels"])
    assert (given.values["data"]["relabel"], given.stops()) == (right, {})


@pytest.mark.slow
def test_names_under_merged_headings_are_four_features(case):
    given = case("repeated-header-draft")
    given.init("kiln.xlsx", target="result")
    assert "data.repeated_column" not in given.findings()
    assert all(finding.severity != "error" for finding in given.findings().values())
    dataset = given.dataset()
    names = [f"{when} firing {what}" for when in ("Before", "After") for what in ("mass", "width")]
    assert list(dataset.features) == names
    assert dataset.table[names].iloc[0].tolist() == [20.03, 24.6, 20.29, 19.51]


@pytest.mark.parametrize(
    "header",
    [
        "Before,,After,,\nmass,width,mass,width,y",
        "Before,,After,,y\nmass,width,mass,width,",
        "Before,Before,After,After,Outcome\nmass,width,mass,width,y",
    ],
)
@pytest.mark.parametrize("target", ["y", "After mass"])
def test_other_headers_of_two_rows(own, header, target):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 5)).round(2))
    (own.folder / "rows.csv").write_text(f"{header}\n{table.to_csv(index=False, header=False)}")
    own.init("rows.csv", target=target)
    read = own.dataset().table
    assert list(read) == ["Before mass", "Before width", "After mass", "After width", "y"]
    np.testing.assert_array_equal(read, table)


@pytest.mark.slow
def test_rows_to_predict_may_have_the_same_headings(own):
    table = rows(80, 0).assign(ward=rows(80, 1).heat)
    body = table.to_csv(index=False, header=False)
    (own.folder / "rows.csv").write_text(f"Before,After,\nmass,mass,y\n{body}")
    own.init("rows.csv", target="y")
    own.quick()
    assert predicted(own, "rows.csv")["After mass"].tolist() == table.heat.tolist()


def test_a_repeated_name_with_no_heading_is_left_out_and_told(own):
    own.write(rows=rows(80, 0).assign(more=np.arange(80) % 7).rename(columns={"more": "ward"}))
    assert 'more than one column called "ward"' in own.init("rows.csv", target="y").text
    assert own.dataset().features == ("heat",)
    with pytest.raises(PlanError, match='more than one column called "ward"'):
        own.init("rows.csv", target="ward")


@pytest.mark.parametrize("file", ["first.data", "logs.data"])
def test_a_position_is_no_cell(case, file):
    given = case("target-position-in-cells")
    given.init(file, target="4")
    assert given.dataset().table.column_4.value_counts().to_dict() == {"low": 85, "high": 65}
    assert given.values["data"]["target"] == "column_4"


@pytest.mark.parametrize("start", ["53, yew", "n/a, ash", "about 53, ash"])
def test_a_position_is_no_cell_of_an_odd_first_row(case, start):
    given = case("target-position-in-cells")
    file = given.folder / "first.data"
    file.write_text(file.read_text().replace("53, ash", start, 1))
    given.init(file, target="4")
    if start.startswith("about"):
        with pytest.raises(InputError, match='line 1 has "about 53"'):
            given.dataset()
        given.set_data(missing=["about 53"])
    assert given.dataset().table.column_4.value_counts().to_dict() == {"low": 85, "high": 65}


def test_a_row_of_data_under_a_title_never_becomes_the_header(case):
    given = case("target-position-in-cells")
    file = given.folder / "first.data"
    file.write_text(f"Logs,,,\n{file.read_text()}")
    with pytest.raises(InputError, match="seems to be data"):
        given.init(file, target="4")


def test_a_header_of_numbers_is_still_a_header(own):
    own.write(rows=pd.DataFrame(np.random.default_rng(0).normal(size=(60, 4)).round(2)))
    own.init("rows.csv", target="3")
    assert (len(own.dataset().target), own.dataset().features) == (60, ("0", "1", "2"))


def test_an_unfinished_time_draft_names_its_marks(case):
    given = case("time-draft-traceback")
    path = Study.init(
        given.folder / "bakery.csv", target="loaves", like="time", out=given.plan
    ).path
    found = Study(path).check().findings
    assert {finding.code for finding in found} == {"plan.unfinished"}
    assert {finding.field for finding in found} >= {"splits.order_by", "splits.gap", "question"}
    with pytest.raises(PlanError, match=r"splits\.order_by is still to be written"):
        Study(path).explore()
