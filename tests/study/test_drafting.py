import re
import shutil

import numpy as np
import pandas as pd
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from planner import Study
from planner.core.errors import InputError, PlanError
from planner.plan.data_schema import Read
from planner.study.drafting.template import first_draft, flow
from tests.support import SHARED, needs_shared

RANDOM = np.random.default_rng(0)
X, Z = RANDOM.normal(size=(2, 120)).round(4)
ORDER = RANDOM.permutation(120)
YES_NO = np.where(ORDER < 55, "yes", "no")


def filled(text):
    return re.sub(r"<TODO .*>", "Because.", re.sub(r"min_gain: .*", "min_gain: 0.02", text))


def locked(path, target, accept=(), **read):
    """The plan of a draft that was filled in and locked, and the warnings on it."""
    plan = path.parent / "plans" / "study.yaml"
    text = first_draft([path], target, plan, Read(**read)).text
    assert text.splitlines()[0] == "# yaml-language-server: $schema=plan.schema.json"
    assert re.findall(r"(\w+): <TODO", text) == ["question", "why", "min_gain"]
    plan.parent.mkdir()
    reasons = dict.fromkeys(accept, "The test is about this trap.")
    plan.write_text(filled(text) + f"accept: {flow(reasons)}\n", "utf-8")
    Study(plan).lock()
    lock = yaml.safe_load(plan.with_name("study.v1.lock.yaml").read_text("utf-8"))
    return lock["plan"], {
        w["code"]: w["message"] for w in lock["warnings"] if w["severity"] != "note"
    }


def saved(folder, columns, **options):
    pd.DataFrame(columns).to_csv(folder / "rows.csv", index=False, **options)
    return folder / "rows.csv"


@pytest.mark.parametrize(
    ("target", "task", "positive", "primary"),
    [
        (YES_NO, "classification", "yes", "accuracy"),
        (np.where(ORDER < 36, 0, 1), "classification", "0", "balanced_accuracy"),
        (np.where(ORDER < 20, "true", "false"), "classification", "true", "average_precision"),
        (np.minimum(ORDER // 25, 2), "classification", None, "f1_macro"),
        (ORDER // 2, "regression", None, "mae"),
    ],
)
def test_task_positive_and_metric_follow_the_target(tmp_path, target, task, positive, primary):
    plan, warned = locked(saved(tmp_path, {"x": X, "y": target}), "y")
    assert (plan["data"]["task"], plan["data"].get("positive")) == (task, positive)
    assert (plan["metric"]["primary"], plan["test"]["method"]) == (primary, "half_samples")
    assert (plan["splits"]["folds"], plan["splits"]["repeats"]) == (5, 5)
    assert set(warned) <= {"splits.thin_folds"}


def test_ids_and_dates_are_left_out_and_a_repeated_id_is_the_group(tmp_path):
    columns = {"n": range(120), "patient_id": ORDER % 40, "x": X, "y": YES_NO}
    path = saved(tmp_path, columns | {"seen": pd.date_range("2024-01-01", periods=120)})
    plan, warned = locked(path, "y")
    assert plan["data"]["exclude"] == ["n", "patient_id", "seen"]
    assert plan["splits"]["group"]["column"] == "patient_id"
    assert (plan["test"]["method"], warned) == ("half_samples", {})
    assert "order_by: seen" in first_draft([path], "y", tmp_path / "plan.yaml").text


def test_a_rare_class_lowers_the_folds(tmp_path):
    plan, _ = locked(saved(tmp_path, {"x": X, "y": np.where(ORDER < 3, "a", "b")}), "y")
    assert (plan["splits"]["folds"], plan["selection"]["inner_folds"]) == (3, 2)


def test_markers_spellings_and_missing_targets_are_stated(tmp_path):
    target = np.where(ORDER < 3, "Yes", np.where(ORDER > 117, "", YES_NO))
    plan, _ = locked(saved(tmp_path, {"x": np.where(Z > 1, "NA", X), "y": target}), "y")
    stated = [plan["data"][key] for key in ("missing", "relabel", "missing_target")]
    assert stated == [["NA"], {"Yes": "yes"}, "drop"]


def test_awkward_names_and_labels_stay_text(tmp_path):
    names = ["a: b # c", "{{ 7 * 7 }}", "*x", "null", "1e3", 'say "hi", \\n']
    columns = {name: np.roll(np.arange(120), shift) for shift, name in enumerate(names)}
    columns |= {"x] #": X, "[y]": np.where(YES_NO == "yes", "- é\u2028seed: 2", "~")}
    plan, _ = locked(saved(tmp_path, columns), "[y]")
    assert plan["data"]["exclude"] == sorted(names)
    assert (plan["data"]["positive"], plan["seed"]) == ("- é\u2028seed: 2", 1)


@settings(max_examples=200)
@given(st.lists(st.text() | st.sampled_from(["True", "1e3", "0x1", ".inf", "a #b"])))
def test_any_text_survives_on_one_line(texts):
    line = flow(texts)
    assert len(line.splitlines()) == 1
    assert yaml.load(str(line), yaml.BaseLoader) == texts


@pytest.mark.parametrize(("target", "name"), [("3", "column_3"), ("outcome", "outcome")])
def test_a_file_with_no_header_keeps_its_first_row(tmp_path, target, name):
    plan, _ = locked(saved(tmp_path, {"x": X, "z": Z, "y": YES_NO}, header=False), target)
    assert plan["data"]["columns"] == ["column_1", "column_2", name]


def test_a_mistyped_target_is_not_taken_for_a_missing_header(tmp_path):
    with pytest.raises(PlanError, match='Did you mean "outcome"'):
        first_draft([saved(tmp_path, {"x": X, "outcome": YES_NO})], "outcom", tmp_path / "p.yaml")


def test_refusals_say_what_to_pass(tmp_path):
    path, plan = saved(tmp_path, {"é": range(120), "y": YES_NO}, encoding="cp1252"), tmp_path / "p"
    with pytest.raises(InputError, match="--target"):
        first_draft([path], None, plan)
    with pytest.raises(PlanError, match="--read encoding="):
        first_draft([path], "y", plan)
    with pytest.raises(InputError, match="looks like an identifier"):
        first_draft([path], "y", plan, Read(encoding="cp1252"))


def test_the_blank_template_has_only_its_marks_against_it(tmp_path):
    plan = tmp_path / "plan.yaml"
    plan.write_text(first_draft([], None, plan).text, "utf-8")
    assert {finding.code for finding in Study(plan).check().findings} == {"plan.unfinished"}


SHARED_FILES = {
    "SMSSpamCollection": ("label", {"leakage.near_duplicates": "nearly repeats"}),
    "spam.csv": ("v1", {"leakage.near_duplicates": "nearly repeats"}),
    "bank.csv": ("y", {}),
    "bank-additional-full.csv": (
        "y",
        {"leakage.row_order": "3% in one fifth of the rows to 31%", "data.missing_code": '"pdays"'},
    ),
    "parkinsons.data": ("status", {"splits.thin_folds": "1 group"}),
    "parkinsons_updrs.data": ("total_UPDRS", {"leakage.feature": '"motor_UPDRS" (r = 0.95)'}),
    **{
        name: (
            "cnt",
            {
                "leakage.feature": '"registered"',
                "leakage.combination": '"casual" and "registered"',
            },
        )
        for name in ("day.csv", "hour.csv")
    },
    "penguins.csv": ("species", {}),
    "penguins_raw.csv": ("Species", {"leakage.shuffled_dates": '"Date Egg"'}),
    "winequality-red.csv": ("quality", {"splits.thin_folds": '"3"', "leakage.row_order": '"5"'}),
}
BLOCKED_FILES = {
    *("bank-additional-full.csv", "parkinsons_updrs.data"),
    *("day.csv", "hour.csv", "penguins_raw.csv"),
}


@pytest.mark.slow
@needs_shared
@pytest.mark.parametrize("name", SHARED_FILES)
def test_a_draft_for_real_data_locks_with_just_its_traps(tmp_path, name):
    target, expected = SHARED_FILES[name]
    shutil.copyfile(SHARED / "studies" / "data" / name, tmp_path / name)
    accept = expected if name in BLOCKED_FILES else ()
    encoding = "latin-1" if name == "spam.csv" else "utf-8"
    plan, warned = locked(tmp_path / name, target, accept, encoding=encoding)
    assert plan["splits"].get("order_by") == ("dteday" if target == "cnt" else None)
    assert set(warned) == set(expected)
    assert all(said in warned[code] for code, said in expected.items())
