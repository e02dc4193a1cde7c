"""A student who follows the advice on `init`'s own draft is not refused."""

import numpy as np
import pandas as pd
import pytest

from planner import InputError
from planner.checks.identity import repeated_ids
from planner.core.errors import FitError, PlanError
from tests.checks.looking import NOISE, alarms
from tests.checks.tables import examined, filled_draft
from tests.checks.test_right_or_blocked import changed
from tests.data.datasets import dataset_of
from tests.study.studies import Bench, replace_in

A, B, C = NOISE[:3, :120]
RULE = """\
class Rule:
    def fit(self, X, y):
        return self

    def predict(self, X):
        return (X["a"] > 0).astype(int).to_numpy()


def build():
    return Rule()
"""
TUNED = {
    "metric": {"primary": "balanced_accuracy", "why": "Both classes count."},
    "selection": {"threshold": "auto"},
}


def draft(folder, **columns):
    pd.DataFrame(columns).to_csv(folder / "data.csv", index=False)
    filled_draft(folder / "data.csv", "y", folder / "plan.yaml")
    return folder / "plan.yaml"


def fixes(plan):
    return {finding.code: finding.fix for finding in examined(plan)[0].findings}


@pytest.mark.parametrize("count", [2, 3, 4])
@pytest.mark.parametrize("labels", [[1, 2, 3, 4], ["Ann", "Bo", "Cy", "Di"]])
def test_a_few_patients_block(tmp_path, count, labels):
    who = np.arange(120) % count
    y = np.array([0, 5, -3, 1])[who] + B
    plan = draft(tmp_path, patient=np.array(labels)[who], a=who + A / 10, y=y)
    assert {"leakage.repeated_ids", "splits.few_groups"} & set(examined(plan)[1])


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("site", ["s1", "s2", "s3"]),
        ("patient", ["yes", "no"]),
        ("student", ["0", "1"]),
        ("customer", ["new", "returning", "lapsed"]),
        ("patient_type", ["in", "out"]),
    ],
)
def test_a_flag_or_a_kind_is_no_person(name, values):
    assert repeated_ids(name, "category", np.array(values * 20, dtype=object), A) is None


def own_rule(folder, source):
    bench = Bench.create(folder, candidate={"code": "rule.py:build"}, **TUNED)
    (bench.plan.parent / "rule.py").write_text(source, "utf-8")
    return bench


def test_a_class_without_scores_is_refused_before_the_lock(tmp_path):
    bench = own_rule(tmp_path, RULE)
    with pytest.raises(PlanError, match=r"Rule .* only labels(.|\n)*selection.threshold: default"):
        bench.study.lock()
    bench.set("selection.threshold", "default")
    bench.study.lock()


def test_a_class_with_scores_is_not_refused(tmp_path):
    scores = "    def decision_function(self, X):\n        return X['a']\n\n    def predict("
    own_rule(tmp_path, RULE.replace("    def predict(", scores)).study.lock()


@pytest.mark.slow
def test_code_that_hides_its_class_is_told_what_to_do_at_the_run(tmp_path):
    bench = own_rule(tmp_path, RULE.replace("return Rule()", "return [Rule()][0]"))
    bench.study.lock()
    with pytest.raises(FitError, match=r"selection\.threshold: default"):
        bench.study.run(jobs=1)
    bench.set("selection.threshold", "default")
    bench.study.amend("The rule gives only labels.")
    assert bench.study.run(jobs=1).status == "confirmatory"


@pytest.mark.slow
def test_a_sheet_of_labels_is_taken_once_the_advice_is_followed(tmp_path):
    bench = Bench.create(tmp_path, candidate={"external": True}, **TUNED)
    bench.study.lock()

    def submit(folder):
        sheet = pd.read_csv(bench.study.folds(out=tmp_path / folder).files[1])
        labels = sheet.drop(columns="score").assign(prediction="yes")
        labels.to_csv(tmp_path / "labels.csv", index=False)
        bench.study.submit(tmp_path / "labels.csv")

    with pytest.raises(InputError, match=r"selection\.threshold: default"):
        submit("first")
    bench.set("selection.threshold", "default")
    bench.study.amend("The model gives only labels.")
    submit("second")
    assert bench.study.run(jobs=1).verdict


@pytest.mark.parametrize(("count", "test"), [(5, "corrected_t_strict"), (30, "half_samples")])
def test_halves_are_advised_only_where_they_can_be_made(tmp_path, count, test):
    plan = draft(tmp_path, patient=np.arange(120) % count, a=A, y=B)
    changed(plan, splits={"repeats": 2}, test={"method": "corrected_t"})
    assert fixes(plan)["test.grouped_repeats"] == f"Use {test}."
    assert "test.grouped_repeats" not in fixes(changed(plan, test={"method": test}))


@pytest.mark.parametrize("y", [["yes"] * 3 + ["no"] * 17, [*"abcd"] * 5])
def test_fewer_folds_are_not_advised_where_none_would_do(tmp_path, y):
    assert "folds" not in fixes(draft(tmp_path, a=A[:20], y=y))["splits.thin_folds"]


def test_the_advised_number_of_folds_is_not_thin(tmp_path):
    plan = draft(tmp_path, a=A, y=np.where(np.arange(120) % 7, "no", "yes"))
    assert fixes(plan)["splits.thin_folds"] == "Use 3 folds, or get more data."
    assert "splits.thin_folds" not in fixes(changed(plan, splits={"folds": 3}))


@pytest.mark.parametrize("drifts", [False, True])
def test_dates_become_features_as_the_draft_says(tmp_path, drifts):
    days = pd.date_range("2020", periods=120)
    plan = draft(tmp_path, day=days, a=A, y=B + drifts * np.arange(120) / 5)
    advice = "under data.features in place of" if drifts else "take it off data.exclude"
    (line,) = (line for line in plan.read_text("utf-8").splitlines() if advice in line)
    replace_in(plan, line, "")
    if drifts:
        replace_in(plan, "exclude:", "features: [a, day]")
    plan.write_text(plan.read_text("utf-8").replace("[tabular", "[date_parts, tabular"), "utf-8")
    assert "day" in examined(plan)[0].rows["main"].dataset.features


def test_dates_alone_get_advice_that_needs_no_plan(tmp_path):
    """A series is drafted as a forecast, so these dates are at no regular step."""
    hours = np.random.default_rng(0).integers(1, 500, 120).cumsum()
    with pytest.raises(InputError, match="add a column"):
        draft(tmp_path, day=pd.Timestamp("2020") + pd.to_timedelta(hours * 3601, "s"), y=A)


def test_no_split_by_time_is_advised_where_periods_lack_a_class(tmp_path):
    y = np.where(np.arange(120) + 5 * B > 60, "late", "early")
    plan = draft(tmp_path, day=pd.date_range("2020", periods=120), a=A, y=y)
    assert "scheme: time" not in plan.read_text("utf-8")
    assert "cannot be made" in fixes(plan)["leakage.shuffled_dates"]
    spells = dataset_of(
        np.repeat([0, 1, 0], [150, 150, 100]), a=NOISE[0].cumsum(), b=NOISE[1].cumsum()
    )
    assert "cannot be made" in alarms(spells)["leakage.row_order"]


def test_a_split_by_time_is_advised_with_the_folds_that_it_allows(tmp_path):
    y = np.where(np.arange(240) % 12 == 0, "yes", "no")
    y[120:] = "yes"
    y[[150, 239]] = "no"  # The fourth of five test periods has a single class.
    plan = draft(tmp_path, day=pd.date_range("2020", periods=240), a=NOISE[0, :240], y=y)
    changed(plan, splits={"scheme": "kfold", "order_by": None})
    assert 'order_by: "day", folds: 4}' in fixes(plan)["leakage.shuffled_dates"]
    changed(plan, splits={"scheme": "time", "order_by": "day", "folds": 4})
    assert "leakage.shuffled_dates" not in fixes(plan)
