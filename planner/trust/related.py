"""These rules tell what other plans and lost runs on the same rows mean for a study."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from planner.core.deviations import Status
from planner.core.message import (
    Message,
    say,
)
from planner.core.words import inline, words
from planner.plan.variants import hypothesis_of
from planner.record.events import Recalled, RunFinished
from planner.record.history import History
from planner.record.notes import RelatedPlan
from planner.trust.looks import results_exist


def recalled(history: History) -> tuple[RelatedPlan, ...]:
    return next((event.related for event in reversed(history.all(Recalled))), ())


def merged(known: Iterable[RelatedPlan], plan: str) -> tuple[RelatedPlan, ...]:
    """Keeps one entry for each plan, with its first verdict. `plan` is the digest of our own."""
    entries: dict[tuple[object, ...], RelatedPlan] = {}
    for other in sorted(known, key=lambda other: other.time):
        # Runs of our own plan stay apart where they ended otherwise, since each of them counts.
        ending = (other.verdict, other.status) if other.plan == plan and other.verdict else None
        key = other.evaluation, other.hypothesis, other.plan or other.lock, other.lost
        entries[*key, ending] = max(entries.get((*key, ending), other), other, key=_progress)
    kept = [
        replace(other, same_plan=other.plan == plan)
        for other in entries.values()
        if not any(_supersedes(later, other) for later in entries.values())
    ]
    return tuple(sorted(kept, key=lambda other: other.time))


def _progress(other: RelatedPlan) -> tuple[bool, bool]:
    return other.was_run, other.verdict is not None


def _supersedes(later: RelatedPlan, other: RelatedPlan) -> bool:
    """A lock that was revised or run is no further plan."""
    if other.was_run or later.evaluation != other.evaluation:
        return False
    if later.was_run and later.plan and later.plan == other.plan:
        return later.hypothesis == other.hypothesis
    same_study = (later.origin, later.study) == (other.origin, other.study)
    return same_study and later.version > other.version


def listed_for(related: Iterable[RelatedPlan], name: str | None = None) -> tuple[RelatedPlan, ...]:
    """Returns the other plans for one hypothesis, or for all. Our own plan is left out."""
    return tuple(
        other
        for other in related
        if not other.same_plan and name in (None, hypothesis_of(other.evaluation))
    )


def plans_on_target(related: Iterable[RelatedPlan], history: History) -> int:
    """Counts the plans for this target, including the study's own. An amendment adds none."""
    own = {lock.id for lock in history.locks}
    rivals = (other for other in related if other.same_target and other.lock not in own)
    return 1 + len({other.plan or other.lock for other in rivals})


def known_beforehand(history: History, name: str) -> list[RelatedPlan]:
    """Returns the results that were known before this ledger had any, and may have shaped it."""
    return [
        other
        for event in history.all(Recalled)
        if not results_exist(history, before=event.seq)
        for other in event.related
        if other.was_run and hypothesis_of(other.evaluation) == name
    ]


def lost_results(history: History, name: str) -> list[RelatedPlan]:
    return [other for other in known_beforehand(history, name) if other.lost]


def no_better_than(history: History, name: str, status: Status) -> Iterator[Message]:
    for other in _same_plan(history, name):
        if other.status == status:
            yield say("reason.same_plan", status=status, study=inline(other.study))


def changed_since_lost(history: History, name: str, *, amended: bool) -> Iterator[Message]:
    """`amended` says that the ledger shows a major change after results by itself."""
    own, same = {lock.id for lock in history.locks}, _same_plan(history, name)
    for other in lost_results(history, name):
        set_back = other.lock not in own and not same
        if amended or set_back:
            outcome = f"the verdict {words(other.verdict)}" if other.verdict else "results"
            yield say("reason.lost_run", outcome=outcome, version=other.version)
    hypothesis = history.lock.experiment.hypotheses.get(name)
    if hypothesis and hypothesis.makes_calls and any(other.verdict is None for other in same):
        yield say("reason.called_before")
    ends = history.all(RunFinished)
    ours = ends[0].verdict_of(name) if ends else None
    if amended or not ours:
        return
    for other in same:
        if other.verdict not in (None, ours):
            yield say("reason.other_verdict", verdict=words(other.verdict or ""))


def _same_plan(history: History, name: str) -> Sequence[RelatedPlan]:
    known = known_beforehand(history, name)
    return [other for other in known if other.same_plan and other.hypothesis == name]
