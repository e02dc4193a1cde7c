"""Invented files with the shape of real ones that went wrong, each with its right result."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from planner import Study
from planner.core.errors import PlanError
from planner.plan import yaml_text
from tests.study.conftest import reports_without_figures  # noqa: F401
from tests.support import compiled

pytestmark = pytest.mark.slow


class Case:
    def __init__(self, folder):
        self.folder, self.plan = folder, folder / "plan.yaml"

    def draft(self, target="broke", file="data.csv"):
        """`init`, with its marks filled in and models that are quick to fit."""
        self.plan.unlink(missing_ok=True)
        result = Study.init(self.folder / file, target=target, out=self.plan)
        self.drafted = self.plan.read_text("utf-8")
        self.plan.write_text(re.sub("<TODO.*>", "0.02", self.drafted), "utf-8")
        self.set(question="Which is better?", candidate={"steps": ["tabular", "knn"]})
        self.set(metric=self.values["metric"] | {"why": "It fits."})
        self.set(splits=self.values["splits"] | {"repeats": 1})
        return result

    @property
    def values(self):
        return yaml_text.load(self.plan.read_bytes(), "plan").value

    def set(self, **sections):
        self.plan.write_text(yaml_text.dump(self.values | sections), "utf-8")

    def set_data(self, **keys):
        self.set(data=self.values["data"] | keys)

    def findings(self):
        return {finding.code: finding for finding in Study(self.plan).check().findings}

    def dataset(self):
        return compiled(Study(self.plan)._space.draft().plan).task.read(self.folder, None)

    def run(self):
        Study(self.plan).lock()
        return Study(self.plan).run(jobs=1)


@pytest.fixture
def case(tmp_path):
    return lambda name: Case(shutil.copytree(Path(__file__).parent / name, tmp_path / name))


def test_na_is_missing_among_numbers_and_a_value_among_regions(case):
    given = case("na-real-value")
    assert '"region"' in given.findings()["data.marker_is_value"].message
    given.draft()
    table = given.dataset().table
    assert table.wear.isna().sum() == 2
    assert table.region.value_counts().to_dict() == {"NA": 20, "EU": 20, "AS": 20}
    given.draft(target="region")
    assert given.dataset().classes == ("AS", "EU", "NA")
    assert given.run().rows == 60


def test_ticked_choices_are_no_fractions(case):
    given = case("multi-select-as-decimal")
    assert '"tools"' in given.findings()["data.list_or_number"].message
    given.set_data(categorical=["tools"])
    assert given.dataset().table.tools.nunique() == 8
    assert given.run().rows == 60
    said = given.draft().text
    assert "list of choices" in said and "data.categorical" in said


def test_a_top_coded_count_is_a_category(case):
    given = case("top-coded-count")
    given.draft()
    dataset = given.dataset()
    assert "repairs" in dataset.features
    assert set(dataset.table.repairs) == {"0", "1", "2", "3+"}
    assert "data.read_as_category" in given.findings()
    assert given.run().rows == 60


def test_text_in_a_dropped_row_blocks_no_column(case):
    given = case("dropped-row-blocks-column")
    assert given.dataset().features == ("load", "wear")
    given.draft()
    dataset = given.dataset()
    assert [dataset.kinds[name] for name in dataset.features] == ["number", "number"]
    assert given.run().rows == 60


@pytest.mark.parametrize("target", ["Q3", "Q4"])
def test_a_surveys_further_header_rows_are_no_data(case, target):
    given = case("survey-header-rows")
    said = given.draft(target)
    assert list(said.excluded) == ["StartDate", "ResponseId"]
    assert all(f'"{name}"' in said.text for name in said.excluded)
    kinds = given.dataset().kinds
    assert [kinds[name] for name in ("Q1", "Q2", "Q4")] == ["number"] * 3
    assert given.run().rows == 60


@pytest.mark.parametrize(
    "path",
    [
        "json-lines/data.jsonl",
        "spss-stata/data.sav",
        "spss-stata/data.dta",
        "zipped-csv/data.csv.zip",
    ],
)
def test_other_formats(case, path):
    folder, file = path.split("/")
    given = case(folder)
    given.draft(file=file)
    dataset = given.dataset()
    assert (dataset.classes, np.bincount(dataset.target).tolist()) == (("no", "yes"), [31, 29])
    assert given.run().rows == 60


@pytest.mark.parametrize(
    ("followed", "rows"),
    [
        ({"relabel": {"fuse": "seal", "hose": "seal"}}, 90),
        ({"only": {"fault": ["belt", "gear", "seal"]}}, 86),
    ],
)
def test_every_rare_class_is_named_with_the_keys_that_help(case, followed, rows):
    given = case("rare-class-draft")
    given.draft("fault")
    assert "[fuse, hose]" in given.drafted
    for said in (given.drafted, str(given.findings()["splits.unworkable"])):
        assert all(word in said for word in ("fuse", "hose", "data.relabel", "data.only"))
    given.set_data(**followed)
    assert given.run().rows == rows


def test_two_classes_are_not_to_be_merged(case):
    given = case("two-class-merge-advice")
    fix = given.findings()["splits.unworkable"].fix
    assert fix == "Use at most 2 folds and tune nothing, or get more data of that class."
    untuned = {"steps": ["tabular", "logistic_regression"]}
    given.set(splits={"folds": 2}, candidate=untuned)
    given.set(baselines={"trivial": "most_frequent", "strong": {"steps": ["tabular", "lda"]}})
    assert given.run().rows == 60


def test_a_code_given_after_the_outcome_is_no_group(case):
    given = case("outcome-code-as-group")
    said = given.draft()
    assert "group: workshop" not in given.drafted
    assert said.suspects == ("workshop",) and "workshop" in said.text
    assert given.dataset().table.workshop.nunique() == 20
    findings = given.findings()
    assert "leakage.filled_for_one_class" in findings and "leakage.repeated_ids" not in findings


def test_smote_needs_its_neighbours_in_every_training_part(case):
    given = case("smote-small-class")
    given.set(accept={"fairness.untuned_threshold": "Only the sizes of the folds matter here."})
    with pytest.raises(PlanError, match=r"Set smote\.k_neighbors to 3 or less"):
        Study(given.plan).lock()

    def with_neighbours(count):
        steps = ["tabular", {"smote": {"k_neighbors": count}}, "logistic_regression"]
        given.set(candidate=given.values["candidate"] | {"steps": steps})

    with_neighbours(4)
    assert given.findings()["model.too_few_rows"].severity == "error"
    with_neighbours(3)
    assert given.run().rows == 90


@pytest.mark.parametrize(
    ("step", "tune", "severity"),
    [
        ({"knn": {"n_neighbors": 61}}, {}, "error"),
        ({"knn": {"n_neighbors": 60}}, {}, None),
        ("knn", {"knn.n_neighbors": [3, 50]}, "error"),
        ({"calibrated": {"cv": 7}}, {}, "error"),
        ({"calibrated": {"cv": 6}}, {}, None),
    ],
)
def test_other_steps_that_need_rows(case, step, tune, severity):
    given = case("smote-small-class")
    given.set(accept={"fairness.untuned_threshold": "Only the sizes of the folds matter here."})
    given.set(candidate={"steps": ["tabular", step], "tune": tune})
    finding = given.findings().get("model.too_few_rows")
    assert (finding and finding.severity) == severity
    if severity != "error":
        assert given.run().rows == 90


def test_the_report_counts_rows_with_a_new_category(case):
    page = case("unseen-category-count").run().report.read_text("utf-8")
    assert re.search(r"training part lacks: \S*maker\S* in 6 rows", page)
