"""A model trained elsewhere gives the verdict that it would give inside."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression, Ridge

from planner import InputError, RecordError, Study
from tests.study.studies import SUPERVISED, Bench, table

pytestmark = pytest.mark.slow


EXTERNAL = {"candidate": {"external": True}}
FEATURES = ["a", "b"]
TASKS = {
    "two classes, tuned threshold": {
        "metric": {"primary": "f1", "why": "Both errors count.", "secondary": ["brier"]},
        "selection": {"threshold": "tuned"},
        "slices": {"site": {"column": "site"}},
    },
    "three classes": {
        "data": {"file": "data.csv", "task": "classification", "target": "y"},
        "metric": {"primary": "log_loss", "why": "Calibration counts.", "secondary": ["accuracy"]},
        "baselines": {"trivial": "prior", "strong": {"steps": ["tabular", "logistic_regression"]}},
    },
    "regression": {
        "data": {"file": "data.csv", "task": "regression", "target": "c"},
        "metric": {"primary": "mae", "why": "Errors cost alike."},
        "baselines": {"trivial": "mean", "strong": {"steps": ["tabular", "knn"]}},
    },
}


def train_elsewhere(bench, frame, regression=False):
    """What a student would write, with nothing but the exported files."""
    exported = bench.study.folds(out=bench.top / "export")
    folds, sheet = map(pd.read_csv, exported.files)
    columns = list(sheet.columns[3:])
    for (fold, inner), lines in sheet.groupby(["fold", "inner"]):
        train = folds[f"fold{fold}" + (f"_inner{inner}" if inner else "")] == "train"
        model = Ridge() if regression else LogisticRegression()
        model.fit(frame.loc[train, FEATURES], folds.truth[train])
        tested = frame.loc[lines.row, FEATURES]
        made = model.predict(tested)[:, None] if regression else model.predict_proba(tested)
        sheet.loc[lines.index, columns] = made[:, -len(columns) :]
    return sheet


def submit(bench, sheet, **options):
    sheet.to_csv(bench.top / "scores.csv", index=False, **options)
    return bench.study.submit(bench.top / "scores.csv")


@pytest.mark.parametrize("task", TASKS)
def test_the_verdict_is_that_of_the_same_model_run_inside(tmp_path, task):
    frame, regression = table(), task == "regression"
    if task == "three classes":
        frame["y"] = frame.y.where(frame.c < 0.5, "maybe")
    same = {"steps": ["ridge" if regression else "logistic_regression"], "features": FEATURES}
    inside = Bench.create(tmp_path / "inside", **TASKS[task], candidate=same)
    outside = Bench.create(tmp_path / "outside", **TASKS[task], **EXTERNAL)
    for bench in (inside, outside):
        bench.save(frame)
        bench.study.lock()
    assert outside.study.status().stage == "awaiting_scores"
    with pytest.raises(InputError, match="planner submit"):
        outside.study.run()
    shuffled = train_elsewhere(outside, frame, regression).sample(frac=1, random_state=0)
    submit(outside, shuffled.rename(columns=str.title), sep=";", decimal=",")
    theirs, ours = outside.study.run(), inside.study.run()
    assert (theirs.verdict, theirs.status, theirs.run) == (ours.verdict, "unverified", 1)
    assert theirs.models["candidate"].folds == pytest.approx(ours.models["candidate"].folds)
    assert theirs.comparison.interval == pytest.approx(ours.comparison.interval)
    assert [s.gain for s in theirs.slices] == pytest.approx([s.gain for s in ours.slices])
    packed = outside.study.bundle(tmp_path / "study.zip").path
    assert Study(packed).reproduce().outcome == "identical"


@pytest.fixture(scope="module")
def waiting(tmp_path_factory):
    bench = Bench.create(tmp_path_factory.mktemp("waiting"), **EXTERNAL)
    bench.study.lock()
    return bench, train_elsewhere(bench, table())


def with_cell(column, value):
    return lambda sheet: sheet.assign(**{column: [value, *sheet[column][1:]]})


FAULTS = {
    "missing": (lambda s: s.iloc[1:], "In fold 1, these rows are missing: {row}\\."),
    "repeated": (lambda s: pd.concat([s, s.iloc[:1]]), "these rows are repeated: {row}\\."),
    "wrong fold": (with_cell("fold", 2), "In fold 2, these rows are not in its test part: {row}"),
    "unknown fold": (with_cell("fold", 9), "no fold 9"),
    "counted from 1": (lambda s: s.assign(row=s.row + 1), "not in its test part"),
    "empty score": (with_cell("score", np.nan), "score is empty \\(row {row}\\) on line 2"),
    "infinite score": (with_cell("score", np.inf), "row {row}.*finite"),
    "text": (with_cell("score", "nan"), "row {row}.*finite"),
    "no probability": (with_cell("score", 1.5), "row {row}.*margin"),
    "unfilled": (lambda s: s.assign(score=np.nan), "Fill in score"),
    "no ids": (lambda s: s.drop(columns="row"), "row"),
    "unknown class": (lambda s: s.assign(prediction="spam"), "the classes are no, yes"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_sheet_names_its_rows_and_imports_nothing(waiting, fault):
    bench, sheet = waiting
    change, said = FAULTS[fault]
    ledger = bench.ledger.read_bytes()
    with pytest.raises(InputError, match=said.format(row=sheet.row[0])):
        submit(bench, change(sheet))
    assert bench.ledger.read_bytes() == ledger
    assert not (bench.record / "submissions").exists()


def test_labels_and_margins_give_the_same_answers_as_probabilities(waiting, tmp_path):
    bench, sheet = waiting
    ids = sheet.drop(columns="score")
    forms = [
        sheet,
        ids.assign(margin=sheet.score * 10 - 5),
        ids.assign(prediction=np.where(sheet.score > 0.5, "yes", "no")),
        ids.assign(prediction=(sheet.score > 0.5).astype(int)).drop(columns="inner"),
    ]
    scores = set()
    for number, form in enumerate(forms):
        copy = bench.copy_to(tmp_path / str(number))
        submit(copy, form)
        scores.add(copy.study.run().models["candidate"].folds)
    assert len(scores) == 1


def test_a_second_submission_is_a_deviation(waiting, tmp_path):
    bench, sheet = waiting[0].copy_to(tmp_path / "copy"), waiting[1]
    assert submit(bench, sheet).deviations == ()
    assert [d.severity for d in submit(bench, sheet).deviations] == ["minor"]
    first = bench.study.run()
    submit(bench, sheet.assign(score=sheet.score**2))
    second = bench.study.run()
    assert (first.status, second.status) == ("unverified", "deviated")
    assert second.first_verdict == first.verdict
    assert bench.study.reproduce(run=1).outcome == "identical"


def test_an_amendment_after_a_submission_is_after_results(waiting, tmp_path):
    bench = waiting[0].copy_to(tmp_path / "copy")
    submit(bench, waiting[1])
    bench.set("success.min_gain", 0.0)
    assert bench.study.amend("Easier.").status == "deviated"
    bench.study.run()
    bench.set("seed", 2)
    bench.study.amend("Other folds.")
    assert bench.study.status().stage == "awaiting_scores"


def test_scores_wait_for_approval_and_must_suit_the_metric(tmp_path):
    metric = {"primary": "roc_auc", "why": "Ranking counts."}
    bench = Bench.create(tmp_path, **EXTERNAL, **SUPERVISED, metric=metric)
    bench.study.lock()
    sheet = train_elsewhere(bench, table())
    with pytest.raises(RecordError, match="approval"):
        submit(bench, sheet)
    bench.study.approve(by="The supervisor")
    with pytest.raises(InputError, match="roc_auc needs scores"):
        submit(bench, sheet.drop(columns="score").assign(prediction="yes"))


def test_scores_stay_with_their_baseline_when_another_takes_its_place(tmp_path):
    old, new = ({"name": name, "external": True} for name in ("Old", "New"))
    bench = Bench.create(tmp_path)
    bench.set("baselines.others", [old])
    bench.study.lock()
    sheet = train_elsewhere(bench, table())
    submit(bench, sheet)
    first = bench.study.run(jobs=1).models["baseline_1"]
    bench.set("baselines.others", [new, old])
    bench.study.amend(reason="A reader asked for it.")
    with pytest.raises(InputError, match="baseline_1 is trained elsewhere"):
        bench.study.run(jobs=1)
    sheet.iloc[:, -1] = 1 - sheet.iloc[:, -1]
    sheet.to_csv(tmp_path / "new.csv", index=False)
    bench.study.submit(tmp_path / "new.csv", model="baseline_1", reason="It is the opposite.")
    result = bench.study.run(jobs=1)
    means = [result.models[key].mean for key in ("baseline_1", "baseline_2")]
    assert means == pytest.approx([1 - first.mean, first.mean])
    assert result.status == "confirmatory"
    again = bench.study.submit(tmp_path / "new.csv", model="baseline_2", reason="So is this.")
    assert again.status == "deviated"
