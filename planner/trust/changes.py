"""These rules tell which differences from a lock count, and check that each lock lists its own."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from planner.core.descriptions import DataRecord, EncoderPin
from planner.core.deviations import Deviation
from planner.core.errors import RecordError
from planner.core.words import listing
from planner.plan.compare import compare_plans
from planner.plan.variants import hypothesis_of, plain_field
from planner.record.events import AboutLock, Approved, Locked
from planner.record.history import History
from planner.record.lock import Lock, LockContent
from planner.trust.hypotheses import family_after, touches
from planner.trust.pending import fills_pending_code, fills_pending_data
from planner.trust.post_hoc import with_post_hoc

# Written out, a default is no difference; which values are defaults depends on library versions.
_MAY_RESTATE = re.compile(r".*\.steps(\..*)?|data\.(read\..*|features)|.*\.pending")


def only_restates(lock: Lock, difference: Deviation) -> bool:
    """Writing out a settled value changes nothing, nor does removing a filled `pending`."""
    field, content = difference.field, lock.content
    if field == "data.pending":
        return difference.actual is None and "data" not in content.pending
    if field in (f"{model}.pending" for model in lock.plan.stated_models()):
        return difference.actual is False and "code" not in content.pending
    plain = plain_field(field)
    concerned = [
        locked.data
        for key, locked in lock.evaluations.items()
        if touches(difference, hypothesis_of(key), lock)
    ]
    return (
        difference.planned is None
        and bool(concerned)
        and all(data and (plain, difference.actual) in _settled(data) for data in concerned)
    )


def _settled(data: DataRecord) -> list[tuple[str, Any]]:
    reading = [(f"data.read.{key}", value) for key, value in data.reading.items()]
    return [*reading, ("data.features", list(data.features))]


def compare_code(locked: Mapping[str, str], present: Mapping[str, str]) -> list[Deviation]:
    return [
        Deviation(f"code.{path}", locked.get(path), present.get(path), "major")
        for path in sorted({*locked, *present})
        if locked.get(path) != present.get(path)
    ]


def compare_encoders(
    locked: Iterable[EncoderPin], present: Iterable[EncoderPin]
) -> list[Deviation]:
    """Another name or revision is a change of the plan, and is listed as that."""
    before = {(pin.model, pin.revision): pin for pin in locked}
    return [
        Deviation(
            f"encoder.{now.model}",
            f"the locked weights ({was.fingerprint})",
            f"changed in {listing(changed, 5)} ({now.fingerprint})",
            "major",
        )
        for now in present
        if (was := before.get((now.model, now.revision)))
        if (changed := sorted({name for name, _ in was.files.items() ^ now.files.items()}))
    ]


def check_succession(history: History) -> None:
    previous = None
    for event, lock in zip(history.all(Locked), history.locks, strict=True):
        revision = lock.content.revision
        follows = (revision and revision.previous) == (previous and previous.id)
        if not follows or lock.content.ledger_head != event.previous:
            raise RecordError(f"Lock v{lock.version} was written after another history than this.")
        if previous and (hidden := next(_unlisted_changes(previous, lock), None)):
            raise RecordError(f"Lock v{lock.version} changes {hidden} without listing it.")
        if lock.experiment.family != family_after(previous, lock.plan, revision):
            raise RecordError(f"Lock v{lock.version} misstates which hypotheses share alpha.")
        if lock.format > 1 and _post_hoc(lock.content) != _post_hoc(
            with_post_hoc(history.until(event.seq - 1), lock.content)
        ):
            raise RecordError(f"Lock v{lock.version} misstates what was added post hoc.")
        previous = lock
    written: list[tuple[int, str]] = []
    for entry in history.all(AboutLock):
        if isinstance(entry, Locked):
            written.append((entry.version, entry.lock))
        # An approval may be of the pending lock before the newest.
        if (entry.version, entry.lock) not in written[-2 if isinstance(entry, Approved) else -1 :]:
            raise RecordError(f"Event {entry.seq} of the ledger is about another lock.")


def _post_hoc(content: LockContent) -> object:
    changes = content.revision.changes if content.revision else ()
    return content.post_hoc, [change.post_hoc for change in changes]


def _other_outputs(earlier: Lock, later: Lock) -> Iterator[Deviation]:
    """These files give other outputs for the same items."""
    before, after = _output_digests(earlier), _output_digests(later)
    for source in before.keys() & after.keys():
        if before[source] != after[source]:
            yield Deviation(f"outputs.{source[0]}", before[source], after[source], "major")


def _output_digests(lock: Lock) -> dict[tuple[object, ...], str]:
    digests: dict[tuple[object, ...], str] = {}
    for key, locked in lock.evaluations.items():
        for learner in lock.experiment.evaluations[key].learners:
            model = locked.models.get(learner.key)
            if locked.data and model and model.outputs:
                source = learner.model.outputs, learner.model.column, key, locked.data.columns
                digests[source] = model.outputs
    return digests


def _unlisted_changes(earlier: Lock, later: Lock) -> Iterator[str]:
    revision = later.content.revision
    assert revision
    listed = {c.field for c in revision.changes if c.severity == "major" or c.post_hoc}
    changes = compare_plans(earlier.plan.written_out(), later.plan.written_out(), earlier.rules)
    if "code" not in earlier.content.pending and "code" not in later.content.pending:
        changes += compare_code(earlier.content.code, later.content.code)
    changes += _other_outputs(earlier, later)
    changes += compare_encoders(earlier.content.encoders, later.content.encoders)
    for change in changes:
        fills = fills_pending_data(earlier, change) or fills_pending_code(earlier, change)
        excused = fills or _MAY_RESTATE.fullmatch(plain_field(change.field))
        if change.severity == "major" and change.field not in listed and not excused:
            yield change.field
