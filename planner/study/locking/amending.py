"""An amendment writes a later lock, which keeps all that the change leaves untouched."""

from collections.abc import Sequence
from dataclasses import replace

from planner.core.deviations import Deviation, major
from planner.core.errors import InputError
from planner.core.folds import Folds
from planner.data.dataset import Dataset
from planner.data.fingerprint import compare_data
from planner.experiment.hypothesis import Hypothesis
from planner.plan.accepting import is_about_accept
from planner.plan.variants import hypothesis_of, plain_field
from planner.record import contents
from planner.record.lock import Lock, Revision
from planner.record.store import Record, WritableRecord
from planner.study.arguments import Explanation
from planner.study.differences import plan_differences, within
from planner.study.locking.locking import write_lock
from planner.study.locking.preparing import Prepared, Splitter, prepare
from planner.study.workspace import LockDiff, Workspace
from planner.trust.hypotheses import touches
from planner.trust.looks import results_exist
from planner.trust.pending import still_pending
from planner.trust.put_back import locks_with_plan

_SHAPES_THE_FOLDS = ("data", "datasets", "hypotheses", "seed", "splits", "selection", "metric")


def write_amendment(
    space: Workspace, record: WritableRecord, diff: LockDiff, why: Explanation
) -> None:
    draft, previous, changes = space.draft(), record.lock, diff.differences
    if not changes:
        raise diff.absent or InputError(
            f"Nothing differs from lock v{previous.version}, so there is nothing to amend.\n"
            "Edit the draft first."
        )
    pending = still_pending(draft.plan, record.locks)
    # Features that are put back take their old places, on which a forest depends.
    ordered_as = next(iter(locks_with_plan(record.history, draft.plan)), previous)
    # Without its byte digest, the file is read afresh under the draft's own settings.
    earlier = {
        key: locked.data and replace(locked.data, bytes_digest=None)
        for key, locked in ordered_as.evaluations.items()
    }
    split = kept_folds(record, changes)
    family = previous.experiment.family if results_exist(record.history) else ()
    changed = {change.field for change in changes}
    pins = [pin for pin in previous.content.encoders if f"encoder.{pin.model}" not in changed]
    prepared = prepare(
        draft,
        space.layout.folder,
        pending,
        split=split,
        earlier=earlier,
        rules=record.rules,
        family=family,
        pins=pins,
    )
    changes = _with_settled_tests(changes, previous, prepared, diff)
    changes += tuple(_unnoticed(previous, prepared, _edits(changes)))
    revision = Revision(
        "amendment", previous.id, why.reason, False, changes, (), why.category, why.effect
    )
    write_lock(space, record, _with_kept_draws(prepared, previous, _edits(changes)), revision)


def _with_settled_tests(
    changes: tuple[Deviation, ...], previous: Lock, prepared: Prepared, diff: LockDiff
) -> tuple[Deviation, ...]:
    """Other data can have another default test, which was not known before it was read."""
    if diff.draft is None or diff.draft == prepared.plan:
        return changes
    expected = {change.field for change in plan_differences(previous, diff.draft)}
    settled = plan_differences(previous, prepared.plan)
    listed = {change.field: change for change in changes}
    of_plan = [
        change if "test" in change.field.split(".") else listed.get(change.field, change)
        for change in settled
    ]
    return (*of_plan, *(change for change in changes if change.field not in expected))


def kept_folds(record: Record, changes: Sequence[Deviation]) -> Splitter:
    """Another library version may split otherwise, so untouched folds are read and not remade."""
    previous = record.lock

    def split(key: str, hypothesis: Hypothesis, dataset: Dataset) -> Folds:
        fresh = hypothesis.folds(dataset)
        fields = (plain_field(change.field) for change in _major_for(key, previous, changes))
        touched = any(field.split(".")[0] in _SHAPES_THE_FOLDS for field in fields)
        was = previous.experiment.evaluations.get(key)
        same_depth = was and bool(hypothesis.inner_folds) == bool(was.inner_folds)
        if was and same_depth and previous.evaluations[key].folds and not touched:
            kept = contents.read_folds(record, previous, key)
            return kept if hypothesis.pairs == was.pairs else replace(kept, halves=fresh.halves)
        return fresh

    return split


def _major_for(key: str, previous: Lock, changes: Sequence[Deviation]) -> list[Deviation]:
    return [change for change in major(changes) if touches(change, hypothesis_of(key), previous)]


def _edits(changes: Sequence[Deviation]) -> list[Deviation]:
    """Changes of libraries and of `accept` are left out, since models and data stay the same."""
    return [
        c for c in changes if not (c.field.startswith("environment.") or is_about_accept(c.field))
    ]


def _with_kept_draws(prepared: Prepared, previous: Lock, changes: Sequence[Deviation]) -> Prepared:
    """The settings that a random search drew are kept, as untouched folds are."""
    models = {
        key: {k: replace(m, sampled=locked.models[k].sampled) for k, m in now.items()}
        for key, now in prepared.models.items()
        if (locked := previous.evaluations.get(key)) and not _major_for(key, previous, changes)
    }
    return replace(prepared, models=prepared.models | models)


def _unnoticed(previous: Lock, prepared: Prepared, changes: Sequence[Deviation]) -> list[Deviation]:
    """This safety net finds data that reads otherwise under the new plan, with no major change."""
    return [
        within(key, difference)
        for key, locked in previous.evaluations.items()
        if not _major_for(key, previous, changes) and locked.data and key in prepared.rows
        for difference in major(compare_data(locked.data, prepared.rows[key].described))
    ]
