"""Figures that others have published for the same inputs."""

import json

import numpy as np
import pytest
from scipy import stats

from planner.stats.inference import FoldGains
from planner.stats.many_models import friedman
from planner.stats.methods import METHODS
from planner.stats.over_folds import five_by_two_f, wilcoxon
from tests.stats.builders import from_matrix, primary, said, verdict_of
from tests.support import SHARED, needs_shared

pytestmark = needs_shared


def published(kind):
    text = (SHARED / "reference" / "published_results.json").read_text("utf-8")
    observations = [case for case in json.loads(text) if case["kind"] == kind]
    assert observations
    return [
        (c["inputs"], c["published"], c["recomputed"], c["abs_tolerance"]) for c in observations
    ]


def test_friedman_and_nemenyi():
    for given, printed, recomputed, tolerance in published("friedman"):
        found = friedman("abcd", np.array(given["scores_by_model"]), 0.05, 1e-12)
        assert [*found.mean_ranks.values(), found.critical_difference] == pytest.approx(
            [*printed["mean_ranks"], printed["nemenyi_cd_05"]], abs=tolerance
        )
        assert (found.statistic, found.p) == pytest.approx(
            (recomputed["chi2_tie_corrected"], recomputed["p_tie_corrected"])
        )


def test_wilcoxon_splits_the_ranks_of_zeros():
    for given, printed, _, _ in published("wilcoxon"):
        gains = FoldGains(np.subtract(given["a"], given["b"]), 1, 0.0, 1e-12)
        assert wilcoxon(gains).statistic == printed["r_minus"]


def test_delong():
    for given, printed, _, tolerance in published("delong"):
        models = {
            "candidate": said(scores=given["score_a"]),
            "strong": said(scores=given["score_b"]),
        }
        plan = {"metric": primary("roc_auc"), "test": {"method": "delong"}}
        found = verdict_of(given["y_true"], models, folds=1, **plan).comparison
        assert (found.statistic, found.p, *found.interval) == pytest.approx(
            (printed["z"], printed["p_two_sided"], *printed["ci95"]), abs=tolerance
        )


def test_mcnemars_interval_reaches_zero_at_the_published_uncorrected_p():
    """The score interval inverts the uncorrected chi-square test."""
    for given, _, recomputed, _ in published("mcnemar"):
        ours, theirs = from_matrix(given["table"])
        models = {"candidate": said(ours), "strong": said(theirs)}
        test = {"alpha": recomputed["p_uncorrected_times_1e5"] / 1e5}
        found = verdict_of(np.zeros_like(ours), models, folds=1, test=test).comparison
        assert found.interval[0] == pytest.approx(0, abs=1e-10)


def test_the_5x2_variance_estimate_gives_the_published_t():
    for given, printed, _, tolerance in published("5x2cv_t"):
        gains = np.ravel(given["differences"])
        lower, upper = five_by_two_f(FoldGains(gains, 5, 1.0, 1e-12)).interval(0.05)
        error = (upper - lower) / 2 / stats.t.ppf(0.975, 5)
        assert gains[0] / error == pytest.approx(printed["t"], abs=tolerance)


def test_fold_scores_of_the_shared_studies_give_their_intervals():
    studies = json.loads((SHARED / "studies" / "expected.json").read_text("utf-8"))
    checked = 0
    for name, study in studies.items():
        expected = study["comparison"]
        if name == "bike-weather" or "interval" not in expected:
            continue  # A time split's training sizes are not recorded there.
        gains = np.subtract(*(study["models"][key]["folds"] for key in ("candidate", "strong")))
        tested = np.mean(study["test_sizes"])
        found = METHODS[expected["test"]].on_folds(
            FoldGains(gains, 1, tested / (study["rows"] - tested), 1e-12)
        )
        assert (found.p, *found.interval(0.05)) == pytest.approx(
            (expected["p"], *expected["interval"]), rel=1e-9
        )
        checked += 1
    assert checked == 8
