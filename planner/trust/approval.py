"""These rules tell whether a lock needs approval, and what approval it has."""

from collections.abc import Collection
from dataclasses import replace

from planner.core.deviations import Decision, Deviation
from planner.core.errors import RecordError
from planner.core.words import inline
from planner.plan.variants import plain_field
from planner.record.events import (
    Approved,
    ChangesRequested,
    Commented,
    LabelsReleased,
    RunFinished,
    RunStarted,
)
from planner.record.exchanged import AcknowledgementStatement
from planner.record.history import History
from planner.record.runs import Approval, ApprovalState
from planner.trust.looks import results_exist
from planner.trust.pending import keeps_approval

_EVER = float("inf")
_STRENGTH: tuple[ApprovalState, ...] = ("none", "recorded", "signed", "trusted")


def decisions(history: History) -> list[Approved | ChangesRequested]:
    return [event for event in history.events if isinstance(event, Approved | ChangesRequested)]


def signed_decisions(history: History) -> list[Approved | ChangesRequested]:
    return [
        e for e in decisions(history) if (e.signature if isinstance(e, Approved) else e.statement)
    ]


def last_signed_version(history: History, version: int) -> int:
    """Returns the lock since which the changes up to `version` have to be shown.

    That is the last earlier one with a signed decision, or else the first. An approval that the
    student recorded shows nothing of what the supervisor saw. Anybody can make a key, so where
    several keys have signed, the one that is furthest behind counts.
    """
    last_by_key = {e.key: e.version for e in signed_decisions(history) if e.version < version}
    return min(last_by_key.values(), default=1)


def signature_due(history: History, version: int) -> bool:
    """Once the supervisor has signed a decision, the student's word does not settle the next."""
    return approval_of(history, version).state == "recorded" and bool(signed_decisions(history))


def run_to_comment_on(history: History, version: int) -> int | None:
    """Returns the run with the lock's result, unless the plan itself still awaits a decision."""
    approval = approval_of(history, version)
    if approval.missing:
        return None
    if approval.state == "none":
        return newest_result(history, {version})
    return newest_result(history, _versions_sharing_results(history, version))


def newest_result(history: History, versions: Collection[int]) -> int | None:
    started = {run.run for run in history.all(RunStarted) if run.version in versions}
    return max((end.run for end in history.all(RunFinished) if end.run in started), default=None)


def _versions_sharing_results(history: History, version: int) -> set[int]:
    """A result still stands after amendments that change only minor things, such as wording."""
    versions = {version}
    for lock in reversed(history.locks[:version]):
        revision = lock.content.revision
        if revision is None or revision.kind != "amendment":
            break
        if not all(map(_is_slight, revision.changes)):
            break
        versions.add(lock.version - 1)
    return versions


def _is_slight(change: Deviation) -> bool:
    """A reworded reason counts as a major change, but no number depends on it."""
    if change.post_hoc:
        return False
    return change.severity == "minor" or plain_field(change.field) == "metric.why"


def runs_under(history: History, lock_id: str) -> set[int]:
    """Returns the runs that an answer to a packet of this lock may be about."""
    version = next((lock.version for lock in history.locks if lock.id == lock_id), None)
    versions = _versions_sharing_results(history, version) if version else set()
    return {run.run for run in history.all(RunStarted) if run.version in versions}


def approval_needed(history: History, version: int, before: float = _EVER) -> bool:
    """Once a supervisor has had a say, taking their name out does not end it."""
    if history.locks[version - 1].plan.people.supervisor:
        return True
    return any(
        event.seq < before
        and event.version <= version
        and (
            isinstance(event, ChangesRequested)
            or history.locks[event.version - 1].plan.people.supervisor is not None
        )
        for event in decisions(history)
    )


def covering_versions(history: History, version: int) -> set[int]:
    """An approval of this lock counts, as does one of the lock before if only data was bound."""
    if version > 1 and keeps_approval(history.locks[version - 2], history.locks[version - 1]):
        return {version - 1, version}
    return {version}


def approval_of(
    history: History, version: int, *, before: float = _EVER, trusted: Collection[str] = ()
) -> Approval:
    needed = approval_needed(history, version, before)
    versions = covering_versions(history, version)
    best = Approval("none", needed, "not approved" if needed else "no supervisor is named")
    for event in decisions(history):
        if event.version not in versions or event.seq >= before:
            continue
        if isinstance(event, ChangesRequested):
            asked = f"changes requested by {inline(event.by)}: {inline(event.comment)}"
            best = Approval("none", needed, asked, changes_requested=True)
            continue
        given = _given(history, event, version, needed, trusted)
        if _STRENGTH.index(given.state) > _STRENGTH.index(best.state):
            best = given
    if best.state == "recorded":
        objections = _objections(history, version, before)
        words = "; ".join([best.description, *objections])
        return replace(best, description=words, objected=bool(objections))
    return best


def _objections(history: History, version: int, before: float) -> list[str]:
    """Returns what the supervisor signed against a plan or a result that they had not signed.

    It stands beside an approval that the student recorded, until a signed approval follows.
    """
    ran = {run.run: run.version for run in history.all(RunStarted)}
    # An amendment answers a request about a plan, but it cannot undo a run of that plan.
    earlier = {each for each in ran.values() if each < version}
    standing: list[str] = []
    approved: set[int] = set()
    for event in history.events:
        if event.seq >= before:
            break
        if isinstance(event, Approved) and event.signature:
            approved.add(event.version)
            standing = []
        elif isinstance(event, Commented) and event.statement:
            about = ran.get(event.run, version)
            if about <= version and approved.isdisjoint(covering_versions(history, about)):
                standing.append(_objection(event, f"run {event.run}"))
        elif isinstance(event, ChangesRequested) and event.statement and event.version in earlier:
            standing.append(_objection(event, f"lock v{event.version}"))
    return standing


def _objection(event: Commented | ChangesRequested, subject: str) -> str:
    return (
        f"{inline(event.by)} signed a request for changes to {subject}, "
        f"and no approval since: {inline(event.comment)}"
    )


def _given(
    history: History, event: Approved, version: int, needed: bool, trusted: Collection[str]
) -> Approval:
    state: ApprovalState = "recorded"
    key = ""
    if event.signature:
        key = history.signers[event.seq]
        state = "trusted" if key in trusted else "signed"
        whose = "which you trust" if key in trusted else "whose owner has not been checked"
        words = [f"signed with the key {key}, {whose}"]
    else:
        words = [f"recorded by the student, unsigned: approved by {inline(event.by)}"]
        named = history.locks[event.version - 1].plan.people.supervisor
        if named and named.casefold() != event.by.casefold():
            words.append(f"the plan names {inline(named)}")
        signed = [each for each in signed_decisions(history) if each.seq < event.seq]
        if signed and isinstance(last := signed[-1], ChangesRequested) and last.lock == event.lock:
            words.append(f"the last signed decision asks for changes: {inline(last.comment)}")
    if event.evidence:
        words.append("evidence is stored")
    if event.version != version:
        words.append(f"given for lock v{event.version}, before the data was bound")
    if results_exist(history, before=event.seq):
        words.append("entered after results existed")
    return Approval(state, needed, "; ".join(words), event.by, key)


def check_trusted(history: History, trusted: Collection[str]) -> None:
    keys: dict[int, set[str]] = {}
    for event in history.all(Approved):
        if event.signature:
            keys.setdefault(event.version, set()).add(history.signers[event.seq])
    # A keeper need not be the supervisor, and their key then says nothing of the approval.
    keepers = {release.key for release in history.all(LabelsReleased)}.difference(*keys.values())
    if not set(trusted) - keepers:
        return
    for version, signers in keys.items():
        if signers.isdisjoint(trusted):
            raise RecordError(
                f"Lock v{version} is signed with {', '.join(sorted(signers))}, "
                f"and not with the key that you trust, {', '.join(trusted)}."
            )
    version = history.lock.version
    approval = approval_of(history, version, trusted=trusted)
    if approval.state != "trusted" or covering_versions(history, version).isdisjoint(keys):
        raise RecordError(
            f"Lock v{version} has no approval signed with the key that you trust. "
            f"Its approval: {approval.description}."
        )


def check_acknowledgement(history: History, said: AcknowledgementStatement, source: str) -> None:
    head = next((event.seq for event in history.events if event.hash == said.head), None)
    if head is None:
        raise RecordError(
            f"{source} acknowledges the ledger head {said.head}, which this ledger never had: "
            "it is another copy's, or was cut short or written anew since then."
        )
    told = [(e.run, e.verdict) for e in history.all(RunFinished) if e.seq <= head]
    if (said.run, said.verdict) not in told or said.run not in runs_under(history, said.lock):
        raise RecordError(f"{source} acknowledges a result that the ledger does not hold.")


def decision_on(history: History, seq: int, version: int, *, in_lock: bool) -> Decision:
    """Returns the supervisor's answer to the deviation that entered the record as event `seq`."""
    # A signature covers the lock's bytes, which tell of nothing that happened after them.
    answers = [
        event
        for event in decisions(history)
        if event.seq > seq
        and (in_lock or event.version > version or not getattr(event, "signature", None))
    ]
    if not answers:
        return "pending" if approval_needed(history, version) else "not_needed"
    last = [event for event in answers if event.version == answers[0].version][-1]
    return "approved" if isinstance(last, Approved) else "changes_requested"
