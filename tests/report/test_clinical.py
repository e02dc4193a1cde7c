"""What clinical and applied examiners ask for, from a real run."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from planner.report.own_intervals import own_interval
from planner.report.sections.data import cohort_table
from planner.report.sections.risk import risk_section
from planner.report.sections.tripod import tripod_document
from planner.report.sections.weak_spots import slice_metrics
from planner.report.view import report_document
from tests.report import cases
from tests.study.studies import table


@pytest.mark.slow
def test_a_sensitivity_floor_nearly_holds_on_the_test_parts():
    made = cases.bench(
        rows=1000,
        splits={"scheme": "kfold", "folds": 5},
        metric={"primary": "specificity", "why": "Screening.", "secondary": ["recall"]},
        selection={"threshold": {"min_sensitivity": 0.95}},
    )
    made.set("baselines.trivial", "stratified")
    (recall,) = cases.first_run(made).first.verdict.secondary_metrics
    assert recall.models["candidate"].mean == pytest.approx(0.95, abs=0.015)


def test_the_interval_over_time_splits_uses_their_own_training_sizes():
    made = cases.bench(splits={"scheme": "time", "order_by": "day", "folds": 4})
    made.save(table(100).assign(day=np.arange(100)))
    run = cases.first_run(made)
    scores = np.array(run.first.verdict.models["strong"].folds)
    error = scores.std(ddof=1) * np.sqrt(1 / 4 + 80 / (20 + 40 + 60 + 80))
    expected = np.clip(stats.t.interval(0.95, 3, scores.mean(), error), 0, 1)
    assert own_interval(run.first, "strong").bounds == pytest.approx(expected)


def test_secondary_metrics_in_a_slice_are_scikit_learns():
    run, frame = cases.two_classes(), table(150)
    scores = pd.concat(
        pd.Series(fold.scores, fold.rows)
        for fold in run.first.single.predictions["candidate"].first_seed
    )
    for site, rows in frame.groupby("site"):
        expected = roc_auc_score(rows.y == "yes", scores[rows.index])
        assert slice_metrics(run.first.single)["site", site, "candidate"][
            "roc_auc"
        ] == pytest.approx(expected)


def test_each_appears_only_where_it_applies():
    assert risk_section(cases.two_classes().first.single).title == "Calibration and net benefit"
    (checklist,) = tripod_document(cases.two_classes()).blocks()
    answered = {item: who for item, _, who, _ in checklist.rows}
    assert len(answered) == 52
    assert [answered[item] for item in ("12a", "14", "17")] == ["Record", "Both", "Author"]
    assert cohort_table(cases.two_classes().first.single) is None
    for run in (cases.regression(), cases.three_classes()):
        assert risk_section(run.first.single) is None


@pytest.mark.slow
def test_the_clinical_checklist_comes_on_request_and_once():
    made = cases.bench(hypotheses={"again": {"question": "And under another seed?", "seed": 2}})
    run = cases.first_run(made)
    assert "tripod" not in " ".join(report_document(run, figures=False).captions())
    written = made.study.report(part="tripod", format="md").path
    text = written.read_text("utf-8")
    assert written.name == "tripod.md" and text.count("Conflicts of interest") == 1
    assert "beat a stump? And under another seed?" in text


def test_the_cohort_goes_from_the_file_to_the_analysis():
    data = {"file": "data.csv", "task": "classification", "target": "y", "positive": "yes"}
    made = cases.bench(
        data=data | {"only": {"site": ["north"]}, "missing_target": "drop"},
        splits={"scheme": "holdout", "test_size": 0.25},
    )
    frame = table(200).assign(site=["north"] * 128 + ["south"] * 72)
    made.save(frame.assign(y=frame.y.where(frame.index >= 8)))
    cases.first_run(made)
    rows = cohort_table(made.study.result()._result.single).rows
    assert [row[:2] for row in rows] == [
        ("In the data", "200"),
        ("Left out, outside the chosen subset", "72"),
        ("Left out, with no outcome", "8"),
        ("Analysed", "120"),
        ("Used only for training", "90"),
        ("Used for testing", "30"),
    ]
    assert rows[3][2].startswith(f"{(frame.y[8:128] == 'yes').sum()} (")
