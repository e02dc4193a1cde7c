"""Where a fault made a stored verdict wrong, it still verifies, with the right one beside it."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from planner import Study
from planner.core.errors import FitError
from tests.released.stored import beyond_the_machine, edit

FIXTURES = Path(__file__).resolve().parent.parent / "fixtures" / "format-2-faults"
STORED = {
    "spans": "supported",
    "one-won-row": "supported",
    "one-bad-data-set": "supported",
    "exempt-slices": "supported",
    "queries": "not_supported",
    "two-seeds": "inconclusive",
}


def stored(name, top):
    return Study(Path(shutil.copytree(FIXTURES / name, top / name)) / "study.yaml")


def drafted_anew(name, top, changes=()):
    """The same plan and data, as a study of today."""
    folder = top / "anew"
    shutil.copytree(FIXTURES / name, folder, ignore=shutil.ignore_patterns("runs", "*.lock.yaml"))
    edit(folder / "study.yaml", dict(changes))
    return Study(folder / "study.yaml")


def run_anew(name, top, changes=()):
    study = drafted_anew(name, top, changes)
    study.lock()
    return study, study.run(jobs=1)


def notes_on(name, top):
    result = stored(name, top).verify()
    assert result.verdict == STORED[name]
    assert not beyond_the_machine(result.differences)
    assert all(note in result.text for note in result.todays_rules)
    return result.todays_rules


@pytest.mark.parametrize(
    ("name", "remedy", "outcome"),
    [
        ("one-won-row", "widen it", "inconclusive, in place of supported"),
        (
            "one-bad-data-set",
            "give the interval of the mean",
            "inconclusive, in place of supported",
        ),
        ("exempt-slices", "leave it unresolved", "inconclusive, in place of supported"),
        ("queries", "rank within each group", "supported, in place of not supported"),
        ("two-seeds", "keep it within them", "inconclusive, as before"),
    ],
)
def test_verify_names_the_cause_and_todays_verdict(tmp_path, name, remedy, outcome):
    note = notes_on(name, tmp_path)[0]
    assert f"{remedy}, which gives" in note and f"the verdict {outcome}." in note


def test_a_hypothesis_in_order_follows_the_one_before(tmp_path):
    second = notes_on("one-won-row", tmp_path)[1]
    assert "not tested, in place of supported" in second and "This is about second." in second


@pytest.mark.slow
def test_only_the_switch_that_matters_is_named(tmp_path):
    assert (
        "Today's rules give the interval of the mean," in notes_on("one-bad-data-set", tmp_path)[0]
    )


def test_verify_runs_no_own_metric_and_points_to_reproduce(tmp_path):
    (note,) = notes_on("spans", tmp_path)
    assert "keep each group whole" in note and "reproduce --run 1 --run-code" in note


@pytest.mark.slow
@pytest.mark.parametrize("name", STORED)
def test_the_stored_study_reproduces_and_a_new_one_has_the_verdict_that_was_told(tmp_path, name):
    result = stored(name, tmp_path).reproduce(jobs=1, run_code=True)
    assert result.outcome != "different" and result.verdict == STORED[name]
    # Another processor may move the last bits of a fitted probability, but no fold's score.
    assert all(fold["refit"] == fold["original"] for fold in result.differing_folds)
    assert result.outcome == "identical" or name == "two-seeds"  # the one with a numerical solver
    accepted = {"accept": {"metric.one_sided": "Only misses matter."}} if "won" in name else {}
    study, today = run_anew(name, tmp_path, accepted)
    assert f"the verdict {today.verdict.replace('_', ' ')}," in result.todays_rules[0]
    assert result.todays_rules[0] in result.text
    assert study.verify().todays_rules == ()


@pytest.mark.slow
def test_a_span_metric_gets_the_interval_of_whole_sentences(tmp_path):
    """Every sentence has one span and one answer, so span F1 is the share of right sentences."""
    rows = pd.read_csv(FIXTURES / "spans" / "data.csv")
    right = rows[["new", "old"]].eq(rows.y, axis=0).groupby(rows.sentence).all().astype(float)
    expected = stats.ttest_rel(right.new, right.old).confidence_interval()
    _, result = run_anew("spans", tmp_path)
    assert result.comparison.gain == pytest.approx(np.mean(right.new - right.old))
    assert result.comparison.interval == pytest.approx(tuple(expected), abs=0.03)
    assert result.verdict == "inconclusive"


def test_two_seeds_give_an_interval_of_possible_gains(tmp_path):
    _, result = run_anew("two-seeds", tmp_path)
    (low, high), strong = result.comparison.interval, result.models["strong"].mean
    assert -1 <= low < result.comparison.gain < high < 1 - strong + 0.2


@pytest.mark.slow
def test_a_metric_that_reads_neighbours_needs_groups(tmp_path):
    accepted = {"leakage.repeated_items": "Each word is an item."}
    changes = {"splits": {"scheme": "all_test"}, "accept": accepted}
    with pytest.raises(FitError, match="changes with the order of the rows"):
        run_anew("spans", tmp_path, changes)


def test_check_says_when_every_slice_is_exempt(tmp_path):
    def advice(least):
        study = drafted_anew(
            "exempt-slices", tmp_path / str(least), {"success.min_slice_cases": least}
        )
        return [each.fix for each in study.check().findings if each.code == "slices.all_exempt"]

    assert advice(41)[0].startswith("Lower it to 40 or less") and not advice(40)


def test_queries_that_share_a_duplicate_are_still_ranked_apart(tmp_path):
    changes = {"data.duplicates": "same_fold", "data.features": ["document"]}
    study = drafted_anew("queries", tmp_path, changes)
    rows = pd.read_csv(tmp_path / "anew" / "data.csv")
    # The last document of every other query is also the last of the one before.
    rows["document"] = [f"document number {n - 5 * (n % 10 == 9)}" for n in rows.index]
    rows.to_csv(tmp_path / "anew" / "data.csv", index=False)
    study.lock()
    assert study.run(jobs=1).models["candidate"].mean == pytest.approx(1)
    assert study.verify().verdict == "supported"
    (observations,) = tmp_path.glob("anew/runs/study/cases/*.csv")
    assert pd.read_csv(observations)[["group", "query"]].nunique().tolist() == [15, 30]
