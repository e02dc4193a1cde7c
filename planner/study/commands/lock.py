"""`lock` writes the first lock of a draft."""

from dataclasses import replace

from planner.core.deviations import major
from planner.core.errors import InputError
from planner.data.hashing import codes_kept
from planner.record.renaming import renaming_advice
from planner.record.store import Record
from planner.report.results.lines import listed
from planner.report.results.types import LockResult
from planner.study.locking.locking import lock_result, refuse_blocked, write_lock
from planner.study.locking.preparing import ROWS_SEEN, prepare
from planner.study.workspace import Workspace
from planner.trust.pending import declared_pending


@codes_kept()  # The fingerprint and the description of the rows both need them.
def lock(space: Workspace) -> LockResult:
    space.refuse_bundle()
    if not Record(space.layout).locks:
        draft = space.draft()
        if advice := renaming_advice(space.layout):
            raise InputError(advice)
        pending = declared_pending(draft.nearest_plan) if draft.nearest_plan else ()
        prepared = prepare(draft, space.layout.folder, pending)
        refuse_blocked(space, prepared.findings)  # before the folder of the record is made
        with space.writing(locked=False) as record:
            if not record.locks:
                write_lock(space, record, prepared, None)
                result = lock_result(space, record)
                # The lock holds no values of the data, but its author may read them.
                looks = (each for each in result.findings if each.code == ROWS_SEEN)
                return replace(result, findings=(*looks, *prepared.findings))
    existing = space.record()
    if changed := major(space.diff(existing.lock, strict=True).differences):
        raise InputError(
            f"{space.layout.shown} is locked already, and differs from its lock:\n"
            f"{listed(changed)}\n"
            f"Record the change with: {space.layout.command('amend', '--reason TEXT')}"
        )
    return replace(lock_result(space, existing), _written=False)
