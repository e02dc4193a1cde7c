"""`show` gives the lock as one page, for a whole study or for a lock file on its own."""

from pathlib import Path

from planner.record.exports import Exports
from planner.report.results.types import PageResult
from planner.study.exports import chosen_format, exports_of
from planner.study.sharing.proposals import proposal_in_study, received_proposal
from planner.study.sharing.received import named_lock
from planner.study.state import state_of
from planner.study.workspace import Workspace


def show(space: Workspace, format: str | None, out: Path | None, *, overwrite: bool) -> PageResult:
    lock, record = named_lock(space)
    state = state_of(record) if record else None
    approval = state.approval_for(lock) if state else None
    if record:
        proposal = proposal_in_study(space, record, lock)
    else:
        proposal = received_proposal(space.given, lock)
    path = None
    if format or out:
        from planner.report import render  # with every format, which the terminal does not need

        format = chosen_format(format, out)
        folder = space.output_folder() if space.is_bundle else space.layout.folder
        path = out or folder / f"{space.layout.name}.v{lock.version}.{format}"
        if record:
            exports = exports_of(record, overwrite=overwrite)
        else:
            exports = Exports(lock.id, overwrite, frozenset([space.given]))
        render.write_page(lock, approval, format, path, exports, proposal)
    return PageResult(
        lock=lock.id,
        version=lock.version,
        approval=approval.state if approval else None,
        plan=lock.plan.written_out(),
        path=path,
        _lock=lock,
        _approval=approval,
        _state=state,
        _given=space.given,
        _proposal=proposal,
    )
