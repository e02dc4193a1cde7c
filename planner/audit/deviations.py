"""Every deviation of a study, worked out from its whole ledger."""

from collections.abc import Iterator
from dataclasses import replace
from math import isclose, isinf

from planner.audit.approval import approval_needed, approval_of, decision_on
from planner.audit.differences import major
from planner.audit.exposure import results_exist
from planner.core.deviations import Deviation, Moment, Severity
from planner.plan.roster import scored_keys
from planner.record.contents import run_file
from planner.record.events import (
    Approved,
    Declared,
    Entry,
    Locked,
    RunFinished,
    RunStarted,
    Submitted,
)
from planner.record.store import Record

APPROVAL_FIELD = "approval"
_SAME_SCORE = 1e-6


def missing_approval(record: Record, version: int, reason: str = "") -> Deviation:
    supervisor = record.locks[version - 1].plan.people.supervisor or "the supervisor"
    planned = f"approval of lock v{version} by {supervisor} before the run"
    return Deviation(APPROVAL_FIELD, planned, "none", "major", reason=reason)


def recorded_deviations(record: Record) -> tuple[Deviation, ...]:
    found: list[Deviation] = []
    listed: list[tuple[int, Deviation]] = []
    for event in record.events:
        version = _version_at(record, event)
        for deviation in _introduced_by(record, event, version):
            # The same library version differs again on every run; once says it.
            if deviation.severity == "major" or (version, deviation) not in listed:
                listed.append((version, deviation))
                found.append(_in_context(record, event, version, deviation))
    return tuple(found)


def _version_at(record: Record, event: Entry) -> int:
    return sum(locked.seq <= event.seq for locked in record.all(Locked))


def _introduced_by(record: Record, event: Entry, version: int) -> Iterator[Deviation]:
    if isinstance(event, Locked) and (revision := record.locks[version - 1].content.revision):
        for change in revision.changes:
            yield replace(
                change,
                after_results=revision.after_results,
                reason=revision.reason,
                category=revision.category,
                effect=revision.effect,
            )
    elif isinstance(event, Declared):
        declared = Deviation(event.field, event.planned, event.actual, event.severity)
        yield replace(declared, reason=event.reason, category=event.category, effect=event.effect)
    elif isinstance(event, Submitted):
        yield from _second_submission(record, event)
    elif isinstance(event, RunStarted):
        if approval_of(record, version, before=event.seq).missing:
            yield missing_approval(record, version, event.reason)
        yield from event.differences
    elif isinstance(event, RunFinished):
        yield from event.differences
        yield from _differing_rerun(record, event)


def _in_context(record: Record, event: Entry, version: int, deviation: Deviation) -> Deviation:
    since = event.seq
    if isinstance(event, RunFinished) and deviation in event.differences:
        # The run met it while fitting, so that run's own results played no part.
        since = next((run.seq for run in record.all(RunStarted) if run.run == event.run), since)
    after_results = deviation.after_results or results_exist(record, before=since)
    approved = any(approval.seq < event.seq for approval in record.all(Approved))
    when: Moment = "before_any_run"
    if after_results:
        when = "after_results"
    elif since != event.seq:
        when = "during_run"
    elif not approved and approval_needed(record, version):
        when = "before_approval"
    finished = record.all(RunFinished)
    before = [run.verdict for run in finished if run.seq < event.seq]
    after = [run.verdict for run in finished if run.seq >= event.seq]
    in_lock = isinstance(event, Locked) or deviation.field == APPROVAL_FIELD
    answerable = in_lock or deviation.severity == "major"
    return replace(
        deviation,
        after_results=after_results,
        when=when,
        version=version,
        decision=decision_on(record, event.seq, version, in_lock=in_lock)
        if answerable
        else "not_needed",
        verdict_before=before[-1] if before else None,
        verdict_after=after[0] if after else None,
    )


def _second_submission(record: Record, event: Submitted) -> Iterator[Deviation]:
    earlier = [s for s in record.all(Submitted) if s.seq < event.seq and s.model == event.model]
    if earlier:
        same = earlier[-1].files[earlier[-1].scores] == event.files[event.scores]
        actual = f"submission {len(earlier) + 1}, with {'the same' if same else 'other'} scores"
        field = f"data.submissions.{event.model}"
        severity: Severity = "minor" if same else "major"
        yield Deviation(field, "one submission", actual, severity, reason=event.reason)


def _differing_rerun(record: Record, event: RunFinished) -> Iterator[Deviation]:
    """Also across amendments that changed nothing major, which give a second try no cover."""
    earlier = [run for run in record.all(RunFinished) if run.seq < event.seq]
    if not earlier:
        return
    last = earlier[-1]
    between = record.locks[_version_at(record, last) : _version_at(record, event)]
    if any(major(lock.content.revision.changes) for lock in between if lock.content.revision):
        return
    was, now = (run.files[run_file(run.run, "predictions.csv")] for run in (last, event))
    plan = record.locks[_version_at(record, event) - 1].plan
    compared = scored_keys(plan, (*last.differences, *event.differences))
    gap = _largest_gap(last, event, compared)
    planned = f"the predictions of run {last.run}"
    if gap or last.verdict != event.verdict:
        size = "some undefined in one run only" if isinf(gap) else f"by up to {gap:.3g}"
        actual = f"run {event.run} gave other fold scores, {size}"
        yield Deviation("environment.rerun", planned, actual, "major")
    elif was != now:
        actual = f"run {event.run} gave other predictions with the same fold scores"
        if len(compared) < len(event.scores):
            actual += " for the models that both runs scored"
        yield Deviation("environment.rerun", planned, actual, "minor")


def _largest_gap(first: RunFinished, second: RunFinished, models: set[str]) -> float:
    gaps = [0.0]
    for model in models:
        for was, now in zip(
            first.scores.get(model, ()), second.scores.get(model, ()), strict=False
        ):
            if was is None or now is None:
                gaps.append(0.0 if was is now else float("inf"))
            elif not isclose(was, now, rel_tol=_SAME_SCORE, abs_tol=_SAME_SCORE):
                gaps.append(abs(was - now))
    return max(gaps)
