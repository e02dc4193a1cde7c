"""A proposal gathers what a supervisor has to see beside the page of a lock."""

from pathlib import Path

from planner.record.layout import lock_name
from planner.record.lock import Lock
from planner.record.packet import decoded, is_packet, read_packet
from planner.record.store import Record
from planner.report.lock_changes import value_changes
from planner.report.packet_page import Proposal
from planner.study.sharing.readable_files import readable_files
from planner.study.sharing.received import later_version
from planner.study.state import state_of
from planner.study.workspace import Workspace
from planner.trust.approval import last_signed_version


def received_proposal(given: Path, lock: Lock) -> Proposal:
    """`given` is a packet or a lock file on its own, and `lock` is the one to decide on."""
    replaced_by = str(later_version(given, lock.id) or "")
    if not is_packet(given):
        # A lock tells of its own amendment alone.
        unseen, lacks_changes = tuple(lock.content.code), lock.version > 2
        return Proposal((lock,), {}, None, unseen, lacks_changes, replaced_by)
    packet = read_packet(given)
    unseen = tuple(path for path, stated in lock.content.code.items() if stated not in packet.texts)
    # A packet of format 2 starts at the last approval, though the student may have recorded that.
    lacks_changes = packet.format < 3 and packet.locks[0].version > 1
    return Proposal(packet.locks, packet.texts, packet.body, unseen, lacks_changes, replaced_by)


def proposal_in_study(space: Workspace, record: Record, lock: Lock) -> Proposal:
    """The one page stays alone, unless a signature is due and the page would leave a change out."""
    if lock.id != record.lock.id:
        newest = record.layout.path(lock_name(record.lock.version))
        return Proposal((lock,), replaced_by=str(newest))
    approval = state_of(record).approval_for(lock)
    locks = record.locks[last_signed_version(record.history, lock.version) - 1 :]
    if approval.key or not approval.needed or _page_tells_all(locks):
        return Proposal((lock,))
    files = readable_files(space, record, locks)
    return Proposal(locks, {stated: decoded(content) for stated, content in files.items()})


def _page_tells_all(locks: tuple[Lock, ...]) -> bool:
    if len(locks) != 2:
        return len(locks) == 1
    earlier, later = locks
    revision = later.content.revision
    listed = {change.field for change in revision.changes} if revision else set()
    found = {change.field for change in value_changes(earlier, later)}
    return found <= listed and earlier.content.code == later.content.code
