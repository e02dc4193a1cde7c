"""Own-score intervals, calibration and net benefit, against independent calculations."""

import numpy as np
import pytest
from scipy import optimize, special, stats
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix, roc_auc_score

from planner.core.predictions import FoldPrediction, Observations
from planner.measures.measure import resolve
from planner.plan.schema import Metric
from planner.stats import own_scores
from planner.stats.risk import calibration, net_benefit
from tests.support import kind_with

CLASSES, ROWS = ("no", "yes"), np.arange(400)
_RANDOM = np.random.default_rng(4)
LOGITS = _RANDOM.normal(size=len(ROWS)) * 2
TRUTH = (_RANDOM.random(len(ROWS)) < special.expit(0.6 * LOGITS - 0.4)).astype(np.intp)
CHANCES = special.expit(LOGITS)
MADE = FoldPrediction(ROWS, (CHANCES >= 0.5).astype(np.intp), CHANCES)


def measure(name):
    return resolve(name, Metric(primary=name, why="A test."), CLASSES)


def on_rows(name, groups=None, truth=TRUTH, made=MADE):
    metric = measure(name)
    return own_scores.over_rows(
        metric, Observations(truth, kind_with(CLASSES), groups), made, metric.score(truth, made), 0
    )


def test_over_folds_is_students_interval_with_the_corrected_variance():
    scores = [0.81, 0.78, 0.84, 0.80, 0.83]
    error = np.sqrt(np.var(scores, ddof=1) * (1 / 5 + 1 / 4))
    found = own_scores.over_folds(measure("f1"), scores, 0.25)
    assert found.bounds == pytest.approx(stats.t.interval(0.95, 4, np.mean(scores), error))
    assert own_scores.over_folds(measure("f1"), [1, 1, 0.9], 0.5).bounds[1] == 1
    assert own_scores.over_folds(measure("f1"), [0.5] * 5, 0.25) is None


def test_shares_get_wilsons_interval():
    tn, fp, fn, tp = confusion_matrix(TRUTH, MADE.predicted).ravel()
    shares = {
        "accuracy": (tp + tn, len(ROWS)),
        "recall": (tp, tp + fn),
        "specificity": (tn, tn + fp),
        "precision": (tp, tp + fp),
        "npv": (tn, tn + fn),
        "fpr": (fp, tn + fp),
    }
    for name, counts in shares.items():
        theirs = stats.binomtest(*counts).proportion_ci(method="wilson")
        assert on_rows(name).bounds == pytest.approx(tuple(theirs))


@pytest.mark.slow
def test_the_bootstrap_is_close_to_scipys_and_respects_groups():
    theirs = stats.bootstrap(
        (TRUTH, CHANCES), roc_auc_score, paired=True, n_resamples=400, random_state=0
    )
    ours = on_rows("roc_auc").bounds
    assert ours == pytest.approx(tuple(theirs.confidence_interval), abs=0.01)
    copies = np.tile(ROWS, 4)
    made = FoldPrediction(np.arange(len(copies)), MADE.predicted[copies], CHANCES[copies])
    assert on_rows("roc_auc", copies, TRUTH[copies], made).bounds == pytest.approx(ours)


def test_calibration_is_a_logistic_regression_on_the_logits():
    found = calibration(TRUTH == 1, CHANCES, ROWS)
    theirs = LogisticRegression(C=1e12, tol=1e-10).fit(LOGITS[:, None], TRUTH)
    shift = optimize.brentq(lambda a: (TRUTH - special.expit(a + LOGITS)).sum(), -5, 5)
    assert found.slope.value == pytest.approx(theirs.coef_.item(), abs=1e-5)
    assert found.intercept.value == pytest.approx(shift)
    fitted, design = theirs.predict_proba(LOGITS[:, None]).prod(axis=1), np.c_[ROWS**0, LOGITS]
    wald = 1.96 * np.sqrt(np.linalg.inv(design.T * fitted @ design)[1, 1])
    assert np.diff(found.slope.interval) / 2 == pytest.approx(wald, rel=0.1)
    repeats = np.tile(ROWS, 5)
    again = calibration(TRUTH[repeats] == 1, CHANCES[repeats], repeats)
    assert again.slope.interval == pytest.approx(found.slope.interval)


def test_separated_or_certain_probabilities():
    assert calibration(CHANCES > 0.5, CHANCES, ROWS).slope is None
    assert calibration(TRUTH == 1, np.full(len(ROWS), 0.3), ROWS).slope is None
    rounded = calibration(TRUTH == 1, CHANCES.round(), ROWS)
    assert (rounded.intercept, rounded.slope) == (None, None)
    assert rounded.certain_and_wrong == (CHANCES.round() != TRUTH).sum() > 0


def test_no_clip_decides_the_calibration_of_certain_predictions():
    events, sure = TRUTH == 1, ROWS % 4 == 0
    right = np.where(sure, TRUTH, CHANCES)
    found = calibration(events, right, ROWS)
    rest = calibration(events[~sure], CHANCES[~sure], ROWS[~sure])
    assert found.slope == rest.slope and found.certain_and_wrong == 0

    one_wrong = np.where(ROWS == 0, 1 - TRUTH, right)
    found = calibration(events, one_wrong, ROWS)
    assert found.slope is None and found.certain_and_wrong == 1
    # The intercept is the shift of the logits at which the expected events are the observed ones.
    shifted = expit(logit(one_wrong) + found.intercept.value)
    assert shifted.sum() == pytest.approx(events.sum())


def test_net_benefit_follows_from_the_confusion_table():
    thresholds = np.array([0.05, 0.2, CHANCES[0], 0.9])
    for limit, ours in zip(thresholds, net_benefit(TRUTH == 1, CHANCES, thresholds), strict=True):
        _, fp, _, tp = confusion_matrix(TRUTH, limit <= CHANCES).ravel() / len(ROWS)
        assert ours == pytest.approx(tp - fp * limit / (1 - limit))
