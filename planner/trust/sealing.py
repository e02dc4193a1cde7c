"""These rules tell whether a verdict came from one look at labels that a keeper held."""

from collections.abc import Collection, Iterator

from planner.core.deviations import major
from planner.core.message import (
    Message,
    say,
)
from planner.core.words import counted
from planner.record.events import (
    LabelsReleased,
    LabelsRequested,
    Locked,
    PredictionsFixed,
    RunFinished,
)
from planner.record.history import History
from planner.record.lock import Lock
from planner.trust.put_back import versions_put_back


def awaiting_labels(history: History) -> PredictionsFixed | None:
    """Returns the newest predictions of the newest lock, unless they have been scored."""
    fixed = [each for each in history.all(PredictionsFixed) if each.lock == history.lock.id]
    scored = {end.run for end in history.all(RunFinished)}
    return fixed[-1] if fixed and fixed[-1].run not in scored else None


def release_fits(history: History, lock: str, predictions: str, fixed: PredictionsFixed) -> bool:
    """A minor amendment since the release changes nothing that the labels could have steered."""
    released = next((each.version for each in history.locks if each.id == lock), None)
    if released is None or released > fixed.version or predictions != fixed.predictions:
        return False
    then, *since = history.locks[released - 1 : fixed.version]
    put_back = versions_put_back(history)
    lasting = [lock for lock in since if lock.version not in put_back]
    return all(not _is_major(lock) and _rows(lock) == _rows(then) for lock in lasting)


def _rows(lock: Lock) -> dict[str, object]:
    """The rows are compared here, since what a later lock says of its own changes is unsigned."""
    return {
        key: (each.data and each.data.seal, each.folds and (each.folds.digest, each.folds.groups))
        for key, each in lock.evaluations.items()
    }


def _is_major(lock: Lock) -> bool:
    return bool(lock.content.revision and major(lock.content.revision.changes))


def release_of(history: History, run: int) -> LabelsReleased | None:
    return next((each for each in history.all(LabelsReleased) if each.run == run), None)


def second_looks(history: History) -> Iterator[Message]:
    releases = history.all(LabelsReleased)
    # An older copy of the keeper's file counts from nothing again, and the ledger may know better.
    here = len({each.statement for each in releases}) - 1
    if (earlier := max([here, *(each.earlier for each in releases)])) > 0:
        yield say("reason.released_before", times=earlier)


def why_not_sealed(history: History, trusted: Collection[str]) -> str:
    """The answer is empty where the newest verdict rests on a first release by a trusted key."""
    runs = history.all(RunFinished)
    release = release_of(history, runs[-1].run) if runs else None
    if release is None:
        return "no verdict rests on a release of labels"
    if any(second_looks(history)):
        return "the labels had been released before"
    asked = min(e.seq for e in history.events if isinstance(e, LabelsRequested | LabelsReleased))
    later = [history.locks[e.version - 1] for e in history.all(Locked) if e.seq > asked]
    put_back = versions_put_back(history)
    if any(_is_major(lock) and lock.version not in put_back for lock in later):
        return "the plan was amended after the labels were asked for"
    if release.key not in trusted:
        return f"the release is signed with the key {release.key}, which --trust does not name"
    return ""


def release_sentence(history: History, run: int) -> str:
    if (release := release_of(history, run)) is None:
        return ""
    who = f"{release.by}, with the key {release.key}" if release.by else f"the key {release.key}"
    here = {each.statement for each in history.all(LabelsReleased) if each.seq <= release.seq}
    earlier = max(release.earlier, len(here) - 1)
    before = f"They had been released {counted(earlier, 'time')} before."
    how_often = before if earlier else "It was their first release."
    return f"Sealed until the predictions were fixed, then released by {who}. {how_often}"
