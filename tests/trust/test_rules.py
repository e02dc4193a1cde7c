from dataclasses import replace
from functools import reduce
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from planner.core.errors import RecordError
from planner.record.layout import StudyLayout
from planner.record.lock import Exposure, LockedEvaluation, Revision
from planner.trust.approval import approval_of, check_trusted
from planner.trust.changes import check_succession
from planner.trust.looks import results_exist, with_earlier_exposure
from planner.trust.state import StudyState
from tests.trust.histories import DATA, FOLDS, NEW, SUPERVISED, Story

LOCKED, NEEDS_APPROVAL = NEW.locked(), NEW.locked(**SUPERVISED)
SEEN = (Exposure("pilot", "scored", 9),)
SEEN_OUTSIDE = (Exposure("pilot", "scored", 9, evaluation="external"),)
BOTH = ("main", "external")

STATUSES = {
    "a plain run": (LOCKED.ran(), "confirmatory"),
    "amended before results": (LOCKED.amended().ran(), "confirmatory"),
    "amended after results": (LOCKED.ran().amended(), "deviated"),
    "a minor change after results": (LOCKED.ran().amended(severity="minor"), "confirmatory"),
    "amended after a killed run": (LOCKED.started().amended(), "deviated"),
    "amended after a run that stored nothing": (LOCKED.failed().amended(), "confirmatory"),
    "amended after a run that stored some": (LOCKED.failed(stored=True).amended(), "deviated"),
    "run unapproved": (NEEDS_APPROVAL.ran(), "deviated"),
    "approved too late": (NEEDS_APPROVAL.ran().approved(), "deviated"),
    "the supervisor's name removed": (NEEDS_APPROVAL.sent_back().amended().ran(), "deviated"),
    "rows seen before the lock": (NEW.locked(exposure=SEEN).ran(), "exploratory"),
    "all rows explored after the lock": (LOCKED.explored(), "exploratory"),
    "an equal rerun": (LOCKED.ran(external=0.7).ran(external=0.7), "confirmatory"),
    "a rerun that differs": (LOCKED.ran().ran(main=0.6), "deviated"),
    "a rerun that differs elsewhere": (LOCKED.ran(external=0.7).ran(external=0.8), "deviated"),
    "other scores submitted": (LOCKED.submitted().submitted(digest="two"), "deviated"),
    "scores for each evaluation": (LOCKED.submitted().submitted("external", "two"), "confirmatory"),
}


def state_of(history):
    return StudyState(StudyLayout(Path("study.yaml"), "study.yaml"), history)


@pytest.mark.parametrize("name", STATUSES)
def test_status(name):
    history, status = STATUSES[name]
    main = state_of(history).hypotheses["main"]
    assert main.status == status
    assert bool(main.status_reasons) == (status != "confirmatory")


def test_seen_rows_cost_only_the_hypothesis_that_evaluates_them():
    history = LOCKED.amended(exposure=SEEN_OUTSIDE, keys=BOTH)
    hypotheses = state_of(history).hypotheses
    assert [hypotheses[name].status for name in BOTH] == ["confirmatory", "exploratory"]


def test_an_approval_is_as_strong_as_its_key_and_ends_with_its_lock():
    signed = NEEDS_APPROVAL.approved("key").approved()
    assert approval_of(NEEDS_APPROVAL.approved(), 1).state == "recorded"
    assert approval_of(signed, 1, trusted=["other"]).state == "signed"
    assert approval_of(signed, 1, trusted=["key"]).state == "trusted"
    assert approval_of(signed.sent_back(), 1).missing
    assert approval_of(signed.amended(**SUPERVISED), 2).missing
    check_trusted(signed, ["key"])
    with pytest.raises(RecordError, match="not with the key that you trust"):
        check_trusted(signed, ["other"])


@pytest.mark.parametrize(
    ("change", "state"), [({}, "signed"), ({"seed": 99}, "none"), ({"keys": BOTH}, "none")]
)
def test_binding_the_data_keeps_an_approval_only_if_nothing_else_changes(change, state):
    waiting = NEW.locked(pending=("data",), **SUPERVISED).approved("key")
    binding = Revision("binding", waiting.lock.id, "", False, (), ("data",))
    assert approval_of(waiting.locked(binding, **SUPERVISED, **change), 2).state == state


def test_a_lock_lists_what_it_changes():
    check_succession(LOCKED.amended("seed", seed=99))
    with pytest.raises(RecordError, match="changes seed without listing it"):
        check_succession(LOCKED.amended("question", seed=99))


def test_exposure_outlives_the_other_study_where_the_folds_stay():
    lock = NEW.locked(exposure=SEEN + SEEN_OUTSIDE, keys=BOTH).lock
    split_anew = lock.evaluations | {"main": LockedEvaluation(DATA, replace(FOLDS, digest="new"))}
    assert with_earlier_exposure(lock, split_anew, ()) == SEEN_OUTSIDE
    assert with_earlier_exposure(lock, lock.evaluations, SEEN) == SEEN + SEEN_OUTSIDE


MOVES = ["amended", "approved", "sent_back", "explored", "submitted", "started", "failed", "ran"]
SEQUENCES = st.lists(st.sampled_from(MOVES), max_size=6)
STARTS = st.sampled_from([LOCKED, NEEDS_APPROVAL])


def after(history, moves):
    return reduce(lambda story, move: getattr(Story, move)(story), moves, history)


@pytest.mark.slow
@settings(max_examples=100)
@given(STARTS, SEQUENCES, st.sampled_from(["ran", "started", "submitted", "explored"]), SEQUENCES)
def test_nothing_makes_a_major_change_after_results_confirmatory(start, before, look, later):
    history = after(start, [*before, look, "amended", *later])
    assert state_of(history).hypotheses["main"].status != "confirmatory"


@settings(max_examples=100)
@given(STARTS, SEQUENCES, SEQUENCES)
def test_deviations_and_results_only_grow(start, before, later):
    def facts(history):
        return [(d.field, d.severity, d.after_results) for d in state_of(history).deviations]

    earlier = after(start, before)
    longer = after(earlier, later)
    assert facts(longer)[: len(facts(earlier))] == facts(earlier)
    assert results_exist(longer, before=len(earlier.events) + 1) == results_exist(earlier)
