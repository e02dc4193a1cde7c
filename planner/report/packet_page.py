"""A supervisor is shown this around the page of a lock, so that nothing is signed unseen."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from planner.core.digests import short
from planner.core.words import listing
from planner.record.exchanged import Awaited, PacketBody
from planner.record.lock import Lock
from planner.record.runs import Approval
from planner.report.changes import values_table
from planner.report.document import Block, Box, Bullets, Commands, Document, Paragraph, fact, facts
from planner.report.formats.lines import from_lines
from planner.report.formats.terminal import to_text
from planner.report.lock_changes import file_changes, value_changes
from planner.report.page import page_document

AWAITED: dict[Awaited, str] = {
    "approval": "approval of the plan",
    "labels": "release of the test labels",
    "acknowledgement": "acknowledgement of the result",
}


@dataclass(frozen=True)
class Proposal:
    """A lock comes before a supervisor in a packet, on its own, or in its study."""

    locks: tuple[Lock, ...]
    """These run from the lock since which changes are shown to the one to decide on."""
    texts: Mapping[str, str] = field(default_factory=dict)
    """These are the Python files and prompts that can be read, by digest."""
    packet: PacketBody | None = None
    unseen: tuple[str, ...] = ()
    """These are the files that the lock covers and that were not sent."""
    lacks_changes: bool = False
    """The locks may not reach back to the last signed decision."""
    replaced_by: str = ""

    @property
    def lock(self) -> Lock:
        return self.locks[-1]


def around(page: Document, proposal: Proposal | None) -> Document:
    if proposal is None:
        return page
    return replace(page, opening=(*_above(proposal), *page.opening, *_below(proposal)))


def _above(proposal: Proposal) -> Iterator[Block]:
    if proposal.replaced_by:
        text = f"{proposal.replaced_by} replaces it, so this version can no longer be approved."
        yield Box("A later version exists", "alert", (Paragraph(text),))
    if proposal.unseen:
        why = "They stayed out of the packet because they may hold rows of data. Ask to see them."
        if proposal.packet is None:
            why = "A lock file holds no code and no prompts. Ask for a packet."
        text = f"An approval covers these files too. {why}"
        yield Box("Unseen files", "caution", (Bullets(proposal.unseen), Paragraph(text)))
    if proposal.lacks_changes:
        text = (
            f"This file does not show all that changed up to version {proposal.locks[0].version}. "
            "Unless you have read that, ask for a packet from a current evalplan."
        )
        yield Box("Earlier changes are not shown", "caution", (Paragraph(text),))


def _below(proposal: Proposal) -> Iterator[Block]:
    yield from _changes(proposal)
    if (body := proposal.packet) is None:
        return
    for path, stated in proposal.lock.content.code.items():
        if stated in proposal.texts:
            yield Paragraph(f"The file {path}:")
            yield Commands(tuple(f"| {line}" for line in proposal.texts[stated].splitlines()))
    yield Paragraph(f"Packet of the study {body.study}")
    yield facts(
        fact("Awaits", listing(AWAITED[each] for each in body.awaits) or "no decision"),
        fact("Ledger head", body.head),
        fact("Predictions", short(body.request.predictions) if body.request else None),
    )
    if body.result:
        yield Paragraph(f"Run {body.result.run}, as the student's copy reports it:")
        yield from from_lines(body.result.page)
    yield Box("History, by the student's copy", "neutral", (Bullets(body.history),))


def _changes(proposal: Proposal) -> Iterator[Block]:
    locks, first = proposal.locks, proposal.locks[0]
    if len(locks) > 1:
        yield Paragraph(f"Every change, compared with version {first.version} ({short(first.id)}):")
    for count, lock in enumerate(locks[1:], 2):
        revision = lock.content.revision
        assert revision
        values = value_changes(locks[count - 2], lock)
        files = list(file_changes(locks[:count], proposal.texts))
        blocks: list[Block] = [
            facts(fact("Reason", revision.reason), fact("Expected effect", revision.effect))
        ]
        if values:
            blocks.append(values_table(f"version-{lock.version}", values))
        elif not files:
            blocks.append(Paragraph("The plan, the values of its data and its code are the same."))
        when = "after results existed" if revision.after_results else "before any results"
        title = f"Version {lock.version}, made {when}"
        yield Box(title, "alert" if revision.after_results else "neutral", tuple(blocks))
        for path, state, lines in files:
            if lines is None:
                yield Paragraph(f"{path} {state}. It may hold rows, so the change is not shown.")
            else:
                yield Commands(tuple(lines) or (f"{path} {state}.",))


def page_text(lock: Lock, approval: Approval | None, proposal: Proposal | None = None) -> str:
    return to_text(around(page_document(lock, approval), proposal))
