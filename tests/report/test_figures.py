import html
from dataclasses import replace

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.calibration import calibration_curve
from sklearn.metrics import confusion_matrix, precision_recall_curve, roc_auc_score, roc_curve

from planner.core.predictions import FoldPrediction, ModelPredictions
from planner.report import fonts
from planner.report.figures.canvas import printable, svg
from planner.report.figures.diagnostics import rates, reliability
from planner.report.figures.ranks import cliques
from planner.report.pooling import pooled
from planner.report.render import render_html
from planner.report.view import report_document
from tests.report import cases
from tests.support import kind_with


def panel(run, key):
    return next(each for each in report_document(run).panels() if each.key == key)


def drawn(run, key):
    axes = Figure().add_subplot()
    panel(run, key).draw(axes)
    return axes


def scored(rows):
    rng = np.random.default_rng(0)
    scores = rng.random(rows)
    return rng.random(rows) < scores, scores


def test_curves_match_scikit_learn():
    positive, scores = scored(80)
    scores = scores.round(1)
    found = rates(positive, scores)
    false_positive, recall, _ = roc_curve(positive, scores, drop_intermediate=False)
    assert found.false_positive == pytest.approx(false_positive[1:])
    assert found.recall == pytest.approx(recall[1:])
    assert found.precision == pytest.approx(precision_recall_curve(positive, scores)[0][-2::-1])


def test_thinning_keeps_the_shape():
    positive, scores = scored(100_000)
    found = rates(positive, scores)
    assert len(found.recall) < 4000
    area = np.trapezoid(found.recall, found.false_positive)
    assert area == pytest.approx(roc_auc_score(positive, scores), abs=1e-4)


def test_reliability_matches_scikit_learn():
    positive, scores = scored(500)
    stated, seen, _ = reliability(positive, scores)
    assert np.allclose([seen, stated], calibration_curve(positive, scores, n_bins=10))


def test_confusion_counts_match_scikit_learn():
    run = cases.three_classes()
    ours = pooled(run.first.single, "candidate")
    expected = confusion_matrix(run.first.single.observations.truth[ours.rows], ours.predicted)
    texts = [text.get_text() for text in drawn(run, "confusion-candidate").texts]
    assert texts[::2] == [str(count) for count in expected.flat]
    shares = expected / expected.sum(axis=1, keepdims=True)
    assert texts[1::2] == [f"{share:.1%}" for share in shares.flat]


def test_the_gain_stands_against_zero_and_the_minimum():
    run = cases.two_classes()
    comparison = run.first.verdict.comparison
    lines = [list(line.get_xdata()) for line in drawn(run, "gain").lines]
    assert lines == [[0, 0], [0.01, 0.01], list(comparison.interval), [comparison.gain]]


def test_cliques_are_the_longest_runs_within_the_difference():
    assert cliques([1.0, 1.5, 2.2, 3.9], 1.0) == [(0, 1), (1, 2)]
    assert cliques([1.0, 1.5, 2.0], 1.0) == [(0, 2)]


def test_labels_stay_text_whatever_the_users_settings():
    run = cases.worded(cases.MARKUP)
    models = dict(run.first.verdict.models)
    models["candidate"] = replace(models["candidate"], name=r"_$\nope$ <b>")
    named = cases.altered(run, verdict=replace(run.first.verdict, models=models))
    with matplotlib.rc_context({"text.usetex": True}):
        image = svg(panel(named, "paired-folds"))
        assert matplotlib.rcParams["text.usetex"]
    assert html.escape(r"_$\nope$ <b>") in image


def test_a_label_without_a_font_is_reported(monkeypatch):
    run = cases.two_classes()
    chinese = cases.altered(
        run,
        observations=replace(run.first.single.observations, kind=kind_with(("no", cases.CHINESE))),
    )
    monkeypatch.setattr(fonts, "installed_fonts", list)
    with pytest.warns(UserWarning, match="PNG figures.*Install Noto Sans CJK SC"):
        printable(panel(chinese, "confusion-strong"), "png")


@pytest.mark.slow
@pytest.mark.parametrize("study", [cases.three_classes, cases.regression])
def test_the_report_stays_small_with_many_predictions(study):
    run, rows, rng = study(), 100_000, np.random.default_rng(0)
    if run.first.single.observations.classes:
        scores = rng.dirichlet(np.ones(3), rows)
        truth, predicted = rng.integers(3, size=rows), scores.argmax(axis=1)
    else:
        scores, (truth, predicted) = None, rng.normal(size=(2, rows))
    fold = FoldPrediction(np.arange(rows), predicted, scores)
    predictions = dict.fromkeys(run.first.single.predictions, ModelPredictions.unseeded([fold]))
    large = cases.altered(
        run,
        observations=replace(run.first.single.observations, truth=truth),
        predictions=predictions,
    )
    assert len(render_html(large).encode()) < 1_000_000
