"""These are the results of the commands around packets, with their terminal text."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from planner.core.descriptions import MAIN
from planner.core.deviations import Deviation
from planner.core.digests import short
from planner.core.words import inline, listing, words
from planner.record.exchanged import Awaited, PacketBody
from planner.record.layout import quoted
from planner.report.beside_verdict import accepted_text
from planner.report.results.lines import listed, paragraphs, verdict_in_scope
from planner.report.results.next_step import next_step
from planner.report.results.types import ApprovalResult, FileResult, PageResult, StatusResult
from planner.trust.state import StudyState


@dataclass(frozen=True, kw_only=True, repr=False)
class PacketWritten(FileResult):
    lock: str
    head: str
    awaits: tuple[Awaited, ...]
    prompts: tuple[str, ...]
    unseen: tuple[str, ...]
    """These are the files of the lock that stayed out, because they may hold rows."""
    _state: StudyState
    _unlocked: tuple[Deviation, ...] = ()
    """The lock, and so the packet, does not hold these edits."""


def packet(result: PacketWritten) -> PacketWritten:
    from planner.report.packet_page import AWAITED

    layout = result._state.layout
    asked = listing(AWAITED[each] for each in result.awaits) or "no decision"
    text = (
        f"Wrote {result.path}, which asks for {asked}. It holds no data rows.\n"
        f"Lock v{result._state.lock.version}, fingerprint {short(result.lock)}"
    )
    if result.prompts:
        text += f"\nIt holds these prompts: {listing(map(inline, result.prompts))}."
    if result.unseen:
        text += (
            "\nThese files stay out, since they may hold rows or quote them, and the packet names "
            f"them as unseen: {listing(map(inline, result.unseen), 10)}."
        )
    if "labels" in result.awaits:
        unseal = layout.command("unseal", "FILE")
        text += "\nResults now count as existing, so a major amendment would be a deviation."
        return result.worded(text, f"Send it to the keeper. With their release: {unseal}")
    answer = layout.command("approve", "--signature FILE")
    step = f"Send it to your supervisor. With their answer: {answer}"
    if result._unlocked:
        text += f"\n\n! It holds the lock, which lacks these edits:\n{listed(result._unlocked)}"
        # Filling in what was pending is a difference too, and needs no amendment.
        if not result._state.lock.content.pending:
            amend = layout.command("amend", "--reason TEXT")
            step = f"Record them: {amend}\nThen make the packet again: {layout.command('packet')}"
    elif result._state.approval.changes_requested:
        text += "\n\n! Changes to this lock were requested, and it has not been amended."
        step = next_step(result._state)
    return result.worded(text, step)


def desk(result: FileResult) -> FileResult:
    step = "Open it in a browser, make a key there, and drop in the packets that students send."
    return result.worded(f"Wrote {result.path}. Keep it, and use no copy from a student.", step)


def received(result: StatusResult) -> StatusResult:
    assert result.lock and result.path
    facts = {
        "Study": f"{result.study}, known from this file alone",
        "Stage": words(result.stage),
        "Lock": f"v{result.version}, fingerprint {short(result.lock)}",
        "Verdict": result.verdict
        and f"{verdict_in_scope(result.verdict, result.scope)} ({result.status}), as reported",
    }
    several = []
    if len(result._reported) > 1:
        del facts["Verdict"]
        several.append("Hypotheses, as reported:")
        for name, each in result._reported.items():
            verdict = verdict_in_scope(each.verdict, each.scope)
            several.append(f"  {inline(name)}: {inline(verdict)} ({each.status})")
    elif result.verdict and result._has_several:
        facts["Verdict"] = f"{MAIN}: {facts['Verdict']}. Its page gives the other hypotheses."
    table = "\n".join(f"{name:<9} {fact}" for name, fact in facts.items() if fact)
    text = paragraphs(table, "\n".join(several), accepted_text(result.accepted))
    return result.worded(text, f"Read it: planner show {quoted(result.path)}")


def show(result: PageResult) -> PageResult:
    from planner.report.packet_page import page_text
    from planner.report.page import page_differences

    proposal, text = result._proposal, f"Wrote {result.path}"
    if not result.path:
        page = page_text(result._lock, result._approval, proposal)
        text = paragraphs(page, page_warning(page_differences(result._lock)))
    if proposal.replaced_by:
        return result.worded(
            text, f"Read the later one: planner show {quoted(proposal.replaced_by)}"
        )
    if result._state:
        return result.worded(text, next_step(result._state))
    return result.worded(text, how_to_answer(result._given, proposal.packet))


_DONE = {
    "approval": "Signed lock {}.",
    "changes": "Asked for changes to lock {}. That withdraws any approval of it.",
    "comment": "Commented on the result of lock {}. The approval of the plan stays.",
    "acknowledgement": "Acknowledged the result of lock {}.",
}


def approve(result: ApprovalResult) -> ApprovalResult:
    named = f"v{result._version}, fingerprint {short(result.lock)}"
    if state := result._state:
        lines = [f"Lock {named}: {result._description}"]
        if result._comment:
            lines.append(f"Comment: {inline(result._comment)}")
        if result._decision == "comment":
            lines.append("A comment on a result leaves the approval of the plan as it was.")
            if state.approval.state == "recorded":
                lines.append(f"Approval: {state.approval.description}")
        if result._withdrawn:
            lines.append(f"! This request withdraws the approval, which was {result._withdrawn}.")
        return result.worded("\n".join(lines), next_step(state))
    lines = [_DONE[result._decision].format(named), f"Wrote {result.signature}"]
    if result._decision == "comment" and result._unsigned:
        lines.append(
            "If the student recorded an approval without your signature, "
            "your comment is shown beside it."
        )
    if result._unseen:
        unseen = listing(map(inline, result._unseen), 10)
        lines.append(f"! The signature also covers files that you were not sent: {unseen}.")
    step = "Send that file to the student, who runs: planner approve PLAN --signature FILE"
    return result.worded("\n".join(lines), step)


def page_warning(differences: Sequence[str]) -> str:
    opening = (
        "! The plain words that the desk shows for a lock are not what its plan says. "
        "Either another release worded them, or they were edited:"
    )
    return "\n  ".join([opening, *differences]) if differences else ""


def how_to_answer(given: Path, packet: PacketBody | None) -> str:
    file = quoted(given)
    ways: dict[Awaited, str] = {
        "approval": f"To approve it: planner approve {file} --key KEY",
        "labels": f"To release them: planner release {file} --labels FILE --key KEY",
        "acknowledgement": f"To acknowledge it: planner approve {file} --acknowledge --key KEY",
    }
    steps = [ways[each] for each in (packet.awaits if packet else ("approval",))]
    if steps:
        steps.append("If you have no key yet, first make one: planner keygen KEY")
    return "\n".join(steps)
