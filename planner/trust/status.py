"""The status says how far a verdict counts. Its rules stand here alone."""

from collections.abc import Iterable, Iterator, Sequence

from planner.core.deviations import Deviation, Status
from planner.core.message import (
    Message,
    say,
)
from planner.core.words import inline
from planner.plan.data_schema import Data
from planner.plan.variants import hypothesis_of
from planner.record.events import Explored, Locked, RunStarted
from planner.record.history import History
from planner.record.lock import Exposure, Lock, LockedEvaluation
from planner.trust.deviations import APPROVAL_FIELD
from planner.trust.hypotheses import touching
from planner.trust.related import changed_since_lost, lost_results, no_better_than
from planner.trust.sealing import second_looks


def status_of(
    history: History, name: str, deviations: Sequence[Deviation]
) -> tuple[Status, tuple[Message, ...]]:
    """Returns the status of the hypothesis `name`, and the reasons why it is not confirmatory."""
    found: list[tuple[int, Status]] = []
    reasons: list[Message] = []
    own: set[Message] = set()
    # Under `in_order`, a hypothesis rests on those before it.
    for each in [name, *_before(history, name)]:
        for rank, (status, grounds) in enumerate(_grounds(history, each, deviations)):
            for reason in grounds:
                found.append((rank, status))
                if each == name:
                    own.add(reason)
                    reasons.append(reason)
                elif reason not in own:
                    reasons.append(say("reason.of_earlier_hypothesis", name=each, reason=reason))
    status = min(found)[1] if found else "confirmatory"
    return status, tuple(dict.fromkeys(reasons))


def _before(history: History, name: str) -> list[str]:
    locks = _locks_that_count(history)
    return list(dict.fromkeys(other for lock in locks for other in lock.experiment.before(name)))


def _grounds(
    history: History, name: str, deviations: Sequence[Deviation]
) -> list[tuple[Status, Iterator[Message]]]:
    """The first status that has a reason is the hypothesis's status. Every reason is kept."""
    # A run that the ledger does not show may have come between an amendment and its reversal.
    if not lost_results(history, name):
        deviations = [each for each in deviations if not each.put_back]
    touched = touching(deviations, name, history.locks)
    amended = any(each.severity == "major" and each.after_results for each in touched)
    return [
        ("exploratory", _added_late(history, name)),
        ("exploratory", _admitted(history, name)),
        ("exploratory", no_better_than(history, name, "exploratory")),
        ("exploratory", _seen_before_registering(history, name)),
        ("deviated", _deviated(touched)),
        ("deviated", changed_since_lost(history, name, amended=amended)),
        ("deviated", no_better_than(history, name, "deviated")),
        ("exploratory", _explored_since(history, name)),
        ("exploratory", second_looks(history)),
        ("unverified", _trained_elsewhere(history, name)),
    ]


def _added_late(history: History, name: str) -> Iterator[Message]:
    experiments = [lock.experiment for lock in _locks_that_count(history)]
    if any(name in each.hypotheses and name not in each.family for each in experiments):
        yield say("reason.added_late")


def _admitted(history: History, name: str) -> Iterator[Message]:
    if any(data.saw_results for data in data_sections(history, name)):
        yield say("reason.admitted")


def data_sections(history: History, name: str) -> Iterator[Data]:
    """Yields the `data` sections of every lock, since removing an admission undoes nothing."""
    for lock in history.locks:
        evaluations = lock.experiment.evaluations.items()
        yield from (each.task.data for key, each in evaluations if hypothesis_of(key) == name)


def _of(name: str, exposure: Iterable[Exposure]) -> list[Exposure]:
    return [seen for seen in exposure if hypothesis_of(seen.evaluation) == name]


def exposure_sentence(exposure: Exposure) -> Message:
    study = inline(exposure.study)
    return say("reason.rows_seen", study=study, how=exposure.how, count=exposure.count)


def _locks_that_count(history: History) -> list[Lock]:
    """The locks that ran count, and the newest. One that was replaced unrun led to no result."""
    versions = {run.version for run in history.all(RunStarted)} | {history.lock.version}
    return [history.locks[version - 1] for version in sorted(versions)]


def _seen_before_registering(history: History, name: str) -> Iterator[Message]:
    """Rows are registered by the first lock that has them, and anew by each that binds them."""
    earlier = (None, *history.locks)
    pairs = zip(earlier, history.locks, strict=False)
    if any(
        was is None or not was.evaluations.get(seen.evaluation, LockedEvaluation()).data
        for was, now in pairs
        for seen in _of(name, now.content.exposure)
    ):
        for lock in _locks_that_count(history):
            yield from map(exposure_sentence, _of(name, lock.content.exposure))


def _deviated(deviations: Sequence[Deviation]) -> Iterator[Message]:
    late = [d.field for d in deviations if d.severity == "major" and d.after_results]
    if changed := dict.fromkeys(field for field in late if field != APPROVAL_FIELD):
        yield say("reason.changed", fields=", ".join(map(inline, changed)))
    if any(d.field == APPROVAL_FIELD and d.severity == "major" for d in deviations):
        yield say("reason.unapproved")


def _explored_since(history: History, name: str) -> Iterator[Message]:
    """A look after the lock spoils it only where the study itself took it."""
    locked, runs = history.all(Locked)[0].seq, history.all(RunStarted)
    exposures = [history.lock.content.exposure, *(run.exposure for run in runs)]
    yield from (
        exposure_sentence(seen) for each in exposures for seen in _of(name, each) if seen.own
    )
    explorations = history.all(Explored)
    if not runs and any(event.on == "all_rows" and event.seq > locked for event in explorations):
        yield say("reason.explored")


def _trained_elsewhere(history: History, name: str) -> Iterator[Message]:
    for lock in _locks_that_count(history):
        if (each := lock.experiment.hypotheses.get(name)) is None:
            continue
        for role, learner in {"candidate": each.candidate, "strong baseline": each.strong}.items():
            if learner.unseen:
                yield say("reason.trained_elsewhere", role=role, how=learner.unseen)
