"""Submitted predictions that a slip in the export has reversed, permuted or rescaled."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax

from planner import InputError
from planner.checks.mixed_up_scores import mix_up
from planner.core.folds import TEST, Folds, OuterFold, Split
from planner.core.predictions import FoldPrediction, ModelPredictions
from tests.data.datasets import dataset_of, plan_for
from tests.study.studies import Bench, found, table
from tests.support import compiled

RANDOM = np.random.default_rng(0)


def doubt(truth, predicted, scores=None, hidden=False):
    dataset = dataset_of(truth)
    observations, rows = (
        compiled(plan_for(dataset)).task.observations(dataset),
        np.arange(len(truth)),
    )
    if hidden:
        rows = rows[::2]
        observations.truth[rows] = -1
    folds = Folds((OuterFold(0, Split(np.full(len(truth), TEST, np.uint8))),))
    made = FoldPrediction(rows, predicted[rows], None if scores is None else scores[rows])
    return mix_up(observations, folds, ModelPredictions.unseeded([made])) or ""


def many_classes(skill, classes=12, rows=240):
    truth = np.arange(rows) % classes
    scores = softmax(RANDOM.normal(size=(rows, classes)) + skill * np.eye(classes)[truth], axis=1)
    return truth, scores


@pytest.mark.parametrize(
    "order",
    [np.argsort([str(n) for n in range(1, 13)]), [1, 0, *range(2, 12)], np.roll(range(12), 1)],
)
def test_columns_in_another_order_look_permuted(order):
    truth, scores = many_classes(4)
    assert not doubt(truth, scores.argmax(axis=1), scores)
    assert "permuted" in doubt(truth, scores[:, order].argmax(axis=1), scores[:, order])
    assert "permuted" in doubt(truth, scores[:, order].argmax(axis=1))
    assert "permuted" in doubt(truth, scores.argmax(axis=1), scores[:, order])


@pytest.mark.parametrize("share", [0.5, 0.1])
def test_the_other_class_looks_reversed(share):
    truth = (RANDOM.random(300) < share).astype(int)
    scores = expit(RANDOM.normal(size=300) + 3 * truth - 1.5 + np.log(share / (1 - share)) / 2)
    answers = (scores > 0.5).astype(int)
    assert not doubt(truth, answers, scores)
    assert "reversed" in doubt(truth, 1 - answers, 1 - scores)
    assert "reversed" in doubt(truth, 1 - answers)
    assert not doubt(truth.copy(), answers, scores, hidden=True)
    assert bool(doubt(truth.copy(), 1 - answers, 1 - scores, hidden=True)) == (share < 0.5)


def test_numbers_on_another_scale_are_doubted():
    truth = np.exp(RANDOM.normal(5, 0.3, 200))
    predicted = truth * np.exp(RANDOM.normal(0, 0.1, 200))
    assert not doubt(truth, predicted)
    assert "another scale" in doubt(truth, np.log(predicted))
    assert "reversed" in doubt(truth, -predicted)


def test_a_model_that_only_guesses_is_a_result():
    doubted = 0
    for _ in range(40):
        truth, scores = many_classes(0, classes=RANDOM.integers(3, 12))
        doubted += bool(doubt(truth, scores.argmax(axis=1), scores))
        uneven = RANDOM.choice(3, 240, p=[0.8, 0.1, 0.1])
        doubted += bool(doubt(uneven, RANDOM.choice(3, 240, p=[0.05, 0.9, 0.05])))
        doubted += bool(doubt(truth % 2, (scores[:, 0] > 0.2).astype(int), scores[:, 0]))
    assert doubted == 0


@pytest.mark.slow
def test_submit_refuses_reversed_scores_until_they_are_named_or_explained(tmp_path):
    bench = Bench.create(
        tmp_path, candidate={"external": True}, splits={"scheme": "holdout"}, rows=200
    )
    bench.study.lock()
    exported = bench.study.folds(out=tmp_path / "export")
    assert 'score is for "yes"' in str(exported)
    assert 'score is for "yes"' in (tmp_path / "export" / "classes.txt").read_text()
    sheet, frame = pd.read_csv(exported.files[1]), table(200)
    of_no = expit(-3 * (frame.a + frame.b)).to_numpy()[sheet.row]
    right = np.mean((of_no < 0.5) == (frame.y == "yes").to_numpy()[sheet.row])
    with pytest.raises(InputError, match="look reversed"):
        bench.study.submit(sheet.assign(score=of_no))
    assert "submitted" not in bench.ledger.read_text()

    explained = bench.copy_to(tmp_path.with_name(f"{tmp_path.name}-copy"))
    explained.study.submit(sheet.assign(score=of_no), reason="The model is that bad.")
    assert explained.study.run(jobs=1).models["candidate"].mean == pytest.approx(1 - right)
    bench.study.submit(sheet.assign(**{"score:no": of_no}))
    assert bench.study.run(jobs=1).models["candidate"].mean == pytest.approx(right)


@pytest.mark.slow
def test_columns_named_by_class_may_come_in_any_order(tmp_path):
    data = {"file": "data.csv", "task": "classification", "target": "y"}
    bench = Bench.create(
        tmp_path, data=data, candidate={"external": True}, splits={"scheme": "holdout"}
    )
    labels = [f"Bin{n}" for n in (9, 10, 11)]
    frame = table().assign(y=np.resize(labels, 90))
    bench.save(frame)
    bench.study.lock()
    sheet = pd.read_csv(bench.study.folds(out=tmp_path / "export").files[1])
    named = {f"score:{label}": (frame.y[sheet.row] == label).to_numpy(float) for label in labels}
    with pytest.raises(InputError, match="no column score:Bin11"):
        bench.study.submit(sheet.assign(**named).drop(columns="score:Bin11"))
    bench.study.submit(sheet.assign(**named))
    assert bench.study.run(jobs=1).models["candidate"].mean == 1


@pytest.mark.parametrize("sign", [1, -1])
def test_a_baseline_column_that_falls_with_the_positive_class_blocks(tmp_path, sign):
    baselines = {"trivial": "prior", "strong": {"column": "points"}}
    bench = Bench.create(
        tmp_path, baselines=baselines, metric={"primary": "roc_auc", "why": "Fit."}
    )
    bench.save(table().assign(points=lambda rows: sign * (rows.a + rows.b)))
    assert ("model.column_mixed_up" in found(bench)) == (sign < 0)
