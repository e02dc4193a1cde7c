"""The deviations of a study are worked out from its whole ledger."""

from collections.abc import Iterator
from dataclasses import replace
from math import isclose, isinf

from planner.core.descriptions import MAIN
from planner.core.deviations import Deviation, Moment, Severity, VerdictChange, major
from planner.plan.accepting import is_about_accept
from planner.plan.variants import hypothesis_of, within
from planner.record.events import (
    Approved,
    Declared,
    EventBase,
    Locked,
    RunFinished,
    RunStarted,
    Submitted,
)
from planner.record.history import History
from planner.record.lock import Lock
from planner.trust.approval import approval_needed, approval_of, decision_on
from planner.trust.hypotheses import borne_on, touches
from planner.trust.looks import results_exist
from planner.trust.put_back import versions_put_back
from planner.trust.submissions import model_under

APPROVAL_FIELD = "approval"
_SAME_SCORE = 1e-6


def missing_approval(history: History, version: int, reason: str = "") -> Deviation:
    supervisor = history.locks[version - 1].plan.people.supervisor or "the supervisor"
    planned = f"approval of lock v{version} by {supervisor} before the run"
    return Deviation(APPROVAL_FIELD, planned, "none", "major", reason=reason)


def recorded_deviations(history: History) -> tuple[Deviation, ...]:
    deviations: list[Deviation] = []
    listed: list[tuple[int, Deviation]] = []
    put_back = versions_put_back(history)
    for event in history.events:
        version = _version_at(history, event)
        for deviation in _introduced_by(history, event, version):
            weighty = deviation.severity == "major" or deviation.post_hoc
            if weighty and isinstance(event, Locked) and version in put_back:
                deviation = replace(deviation, put_back=deviation.after_results)
            # The same library version differs again on every run; once says it.
            if deviation.severity == "major" or (version, deviation) not in listed:
                listed.append((version, deviation))
                deviations.append(_in_context(history, event, version, deviation))
    return tuple(deviations)


def _version_at(history: History, event: EventBase) -> int:
    return sum(locked.seq <= event.seq for locked in history.all(Locked))


def changes_in(lock: Lock) -> Iterator[Deviation]:
    """Yields the changes that the lock lists against the lock before it."""
    if revision := lock.content.revision:
        for change in revision.changes:
            chosen = revision.kind == "amendment" or is_about_accept(change.field)
            yield replace(
                change,
                after_results=revision.after_results,
                revision=chosen and not revision.after_results,
                reason=revision.reason,
                category=revision.category,
                effect=revision.effect,
            )


def _introduced_by(history: History, event: EventBase, version: int) -> Iterator[Deviation]:
    if isinstance(event, Locked):
        yield from changes_in(history.locks[version - 1])
    elif isinstance(event, Declared):
        declared = Deviation(event.field, event.planned, event.actual, event.severity)
        yield replace(declared, reason=event.reason, category=event.category, effect=event.effect)
    elif isinstance(event, Submitted):
        yield from _second_submission(history, event)
    elif isinstance(event, RunStarted):
        if approval_of(history, version, before=event.seq).missing:
            yield missing_approval(history, version, event.reason)
        yield from event.differences
    elif isinstance(event, RunFinished):
        yield from _met_while_fitting(event)
        yield from _differing_rerun(history, event)


def _met_while_fitting(event: RunFinished) -> list[Deviation]:
    return [
        replace(deviation, field=within(key, deviation.field))
        for key, each in event.differences.items()
        for deviation in each
    ]


def _in_context(
    history: History, event: EventBase, version: int, deviation: Deviation
) -> Deviation:
    since = event.seq
    if isinstance(event, RunFinished) and deviation in _met_while_fitting(event):
        # The run met it while fitting, so that run's own results played no part.
        since = next((run.seq for run in history.all(RunStarted) if run.run == event.run), since)
    after_results = deviation.after_results or results_exist(history, before=since)
    approved = any(approval.seq < event.seq for approval in history.all(Approved))
    when: Moment = "before_any_run"
    if after_results:
        when = "after_results"
    elif since != event.seq:
        when = "during_run"
    elif not approved and approval_needed(history, version):
        when = "before_approval"
    in_lock = isinstance(event, Locked) or deviation.field == APPROVAL_FIELD
    answerable = in_lock or deviation.severity == "major"
    return replace(
        _with_verdicts(history, event, version, deviation),
        after_results=after_results,
        when=when,
        version=version,
        decision=decision_on(history, event.seq, version, in_lock=in_lock)
        if answerable
        else "not_needed",
    )


def _with_verdicts(
    history: History, event: EventBase, version: int, deviation: Deviation
) -> Deviation:
    finished = history.all(RunFinished)
    before = next((run for run in reversed(finished) if run.seq < event.seq), None)
    after = next((run for run in finished if run.seq >= event.seq), None)
    if before is None and after is None:
        return deviation
    verdicts = tuple(
        VerdictChange(
            name,
            before.verdict_of(name) if before else None,
            after.verdict_of(name) if after else None,
        )
        for name in borne_on(deviation, history.locks[version - 1]) or [MAIN]
    )
    return replace(
        deviation,
        verdict_before=verdicts[0].before,
        verdict_after=verdicts[0].after,
        run_before=before.run if before else None,
        run_after=after.run if after else None,
        verdicts=verdicts,
    )


def _second_submission(history: History, event: Submitted) -> Iterator[Deviation]:
    earlier = [
        other
        for other in history.all(Submitted)
        if other.seq < event.seq
        and other.evaluation == event.evaluation
        and model_under(history, event.version, other) == event.model
    ]
    if earlier:
        same = earlier[-1].files[earlier[-1].scores] == event.files[event.scores]
        actual = f"submission {len(earlier) + 1}, with {'the same' if same else 'other'} scores"
        field = within(event.evaluation, f"data.submissions.{event.model}")
        severity: Severity = "minor" if same else "major"
        yield Deviation(field, "one submission", actual, severity, reason=event.reason)


def _differing_rerun(history: History, event: RunFinished) -> Iterator[Deviation]:
    """A rerun that gives other scores is a deviation, unless a major amendment explains them."""
    earlier = [run for run in history.all(RunFinished) if run.seq < event.seq]
    if not earlier:
        return
    last, version = earlier[-1], _version_at(history, event)
    put_back = versions_put_back(history)
    amended: set[str] = set()
    added_post_hoc = False
    for lock in history.locks[_version_at(history, last) : version]:
        if lock.content.revision and lock.version not in put_back:
            changes = lock.content.revision.changes
            for change in major(changes):
                names = map(hypothesis_of, event.scores)
                amended.update(name for name in names if touches(change, name, lock))
            if any(change.post_hoc and not is_about_accept(change.field) for change in changes):
                added_post_hoc = True
    keys = [key for key in event.scores if hypothesis_of(key) not in amended]
    if not keys:
        return

    gaps = []
    for key in keys:
        hypothesis = history.locks[version - 1].experiment.evaluations[key]
        failed = (*last.differences.get(key, ()), *event.differences.get(key, ()))
        for model in hypothesis.scored_keys(failed):
            if added_post_hoc and hypothesis.learner(model).is_secondary:
                continue  # Its key may have moved.
            before = last.scores.get(key, {}).get(model, ())
            after = event.scores[key].get(model, ())
            gaps.append(max(map(_gap, before, after), default=0.0))
    gap = max(gaps, default=0.0)

    planned = f"the predictions of run {last.run}"
    if gap:
        size = "some undefined in one run only" if isinf(gap) else f"by up to {gap:.3g}"
        actual = f"run {event.run} gave other fold scores, {size}"
        yield Deviation("environment.rerun", planned, actual, "major")
        return
    compared = [MAIN]
    if history.lock.rules.compares_every_verdict:
        compared += event.hypotheses
    for name in compared:
        if name not in amended and _verdict_differs(last, event, name):
            actual = f"run {event.run} gave {name} another verdict with the same fold scores"
            yield Deviation("environment.rerun", planned, actual, "major")
            return
    same_design = not amended and not added_post_hoc and event.scores.keys() == last.scores.keys()
    if same_design and _predictions(last) != _predictions(event):
        actual = f"run {event.run} gave other predictions with the same fold scores"
        if len(gaps) < sum(len(models) for models in event.scores.values()):
            actual += " for the models that both runs scored"
        yield Deviation("environment.rerun", planned, actual, "minor")


def _verdict_differs(last: RunFinished, rerun: RunFinished, name: str) -> bool:
    was, now = last.verdict_of(name), rerun.verdict_of(name)
    # Under `in_order`, the earlier hypotheses decide whether this one is tested at all.
    # They are compared themselves, and their status passes on to it.
    return was != now and not {was, now} & {None, "not_tested"}


def _predictions(run: RunFinished) -> set[tuple[str, str]]:
    """Returns the name and the digest of each table in the run's folder."""
    return {(name.partition("/")[2], d) for name, d in run.files.items() if name.endswith(".csv")}


def _gap(was: float | None, now: float | None) -> float:
    if was is None or now is None:
        return 0.0 if was is now else float("inf")
    return 0.0 if isclose(was, now, rel_tol=_SAME_SCORE, abs_tol=_SAME_SCORE) else abs(was - now)
