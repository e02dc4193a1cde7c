"""A supervisor reads this one page before signing. It is made from the lock alone."""

from planner.core.digests import short
from planner.core.findings import Finding
from planner.core.message import in_edition, say
from planner.core.words import inline, listing, sentences, stop, words
from planner.record.exchanged import PageLines
from planner.record.lock import Lock, Revision
from planner.record.lock_file import carried_page, page_is_whole
from planner.record.runs import Approval
from planner.report import beside_verdict
from planner.report import page_first_edition as first_edition
from planner.report.changes import changes_table
from planner.report.document import (
    Block,
    Box,
    Bullets,
    Document,
    Fact,
    Facts,
    Mark,
    Paragraph,
    Tone,
    aside,
    fact,
    facts,
)
from planner.report.formats.lines import to_lines
from planner.report.further_keys import worded_keys
from planner.report.page_datasets import datasets_blocks
from planner.report.plan_facts import NONE_PLANNED, exposure, people, plan_facts

_ROWS_SEEN = "history.rows_seen"


def page_document(
    lock: Lock, approval: Approval | None, *, with_fingerprint: bool = True
) -> Document:
    """The page keeps the words of the lock's own edition, which are those that were signed."""
    with in_edition(lock.content.wording):
        return _page(lock, approval, with_fingerprint)


def _page(lock: Lock, approval: Approval | None, with_fingerprint: bool) -> Document:
    content = lock.content
    blocks: list[Block] = [
        facts(
            fact("Fingerprint", Mark(short(lock.id), "code") if with_fingerprint else None),
            fact("Approval", approval.description if approval else None),
        )
    ]
    if content.revision:
        blocks.append(_revision(content.revision))
    blocks += _accepted(lock)
    if content.exposure:
        blocks.append(_rows_seen(lock))
    if content.pending:
        lines = tuple(say(f"page.pending.{part}") for part in content.pending)
        blocks.append(Box(say("page.pending"), "caution", (Bullets(lines),)))
    blocks += first_edition.plan(lock) if content.wording == 1 else [*_plan(lock), _check(lock)]
    if content.history:
        blocks.append(Box(say("page.history"), "neutral", (Bullets(content.history),)))
    return Document(
        kicker=f"Evaluation plan · version {lock.version}",
        title=lock.plan.question,
        byline=people(lock),
        opening=tuple(blocks),
        footer=f"Lock {lock.id}",
    )


def _accepted(lock: Lock) -> list[Box]:
    lines = [
        say("page.accepted", finding=inline(stop(each.message)), reason=inline(each.reason))
        for each in lock.accepted
    ]
    return [Box(beside_verdict.TITLE, "caution", (Bullets(tuple(lines)),))] if lines else []


def _rows_seen(lock: Lock) -> Box:
    """The first edition gives the author's reason among the check's warnings."""
    lines = list(exposure(lock))
    if lock.content.wording > 1:
        reasons = (each.reason for each in lock.content.warnings if each.code == _ROWS_SEEN)
        lines += [say("page.reason", reason=inline(r)) for r in dict.fromkeys(reasons) if r]
    return Box(say("page.rows_seen"), "alert", (Bullets(tuple(lines)),))


def _plan(lock: Lock) -> list[Block]:
    """A further hypothesis shows only the facts in which it differs from the first."""
    first, *further = lock.experiment.hypotheses
    above, sets_above = _facts(lock, first), datasets_blocks(lock, first, "datasets")
    also = fact("Also", sentences(*worded_keys(lock.plan)))
    blocks: list[Block] = [*sets_above, facts(*above, also)]
    if further:
        blocks.append(aside(say("page.further")))
    for number, name in enumerate(further, 2):
        own, labels = _facts(lock, name), [item.label for item in above]
        gone = [label for label in labels if label not in {item.label for item in own}]
        inside: list[Block] = [Facts(tuple(item for item in own if item not in above))]
        if datasets_blocks(lock, name, "datasets") != sets_above:
            sets = datasets_blocks(lock, name, f"datasets-{number}")
            inside = [*sets, *inside]
            gone += [] if sets else ["the data sets"]
        if gone:
            inside.append(aside(say("page.left_out", labels=listing(gone))))
        title = say("page.hypothesis", name=name, question=lock.experiment[name].question)
        blocks.append(Box(title, "neutral", tuple(inside)))
    return blocks


def _facts(lock: Lock, name: str) -> list[Fact]:
    """What is not planned goes without saying. A status that is known already does not."""
    stated = plan_facts(lock, name, brief=True).items
    planned = [item for item in stated if item.lines != (NONE_PLANNED,)]
    hypothesis = lock.experiment[name]
    rivals = {"candidate": hypothesis.candidate, "strong baseline": hypothesis.strong}
    for role, learner in rivals.items():
        if learner.unseen:
            return [*planned, fact("Status", say("page.unverified", role=role, how=learner.unseen))]
    return planned


def _check(lock: Lock) -> Box:
    """Each kind of warning stands once. Notes ask for no decision, so they stay in the lock."""
    kinds: dict[tuple[str, str], list[Finding]] = {}
    for finding in lock.content.warnings:
        if finding.code == _ROWS_SEEN and lock.content.exposure:
            continue  # It has a box of its own.
        if finding.severity == "warning" and finding not in lock.accepted:
            kinds.setdefault((finding.code, finding.reason), []).append(finding)
    lines = []
    for first, *more in kinds.values():
        line = stop(first.message)
        if more:
            line = sentences(line, say("page.more_warnings", count=len(more)))
        if first.reason:
            line = say("page.accepted", finding=line, reason=first.reason)
        lines.append(line)
    blocks: list[Block] = [Bullets(tuple(lines))] if lines else []
    if any(not reason for _, reason in kinds):
        return Box(say("page.warnings"), "caution", tuple(blocks))
    unchecked = say("page.unchecked") if "data" in lock.content.pending else ""
    closing = "page.no_other_warnings" if lock.content.exposure else "page.no_warnings"
    return Box(sentences(say(closing), unchecked), "neutral", tuple(blocks))


def _revision(revision: Revision) -> Box:
    when = "after results existed" if revision.after_results else "before any results"
    binding = revision.kind == "binding"
    what = f"Binding of the {listing(revision.bound)}" if binding else "Amendment"
    blocks: list[Block] = []
    if revision.changes:
        blocks.append(changes_table("changes", revision.changes, "Before", "After"))
    elif binding:
        blocks.append(Paragraph(say("page.binding")))
    blocks.append(
        facts(
            fact("Reason", revision.reason),
            fact("Category", revision.category and words(revision.category)),
            fact("Expected effect", revision.effect),
            fact("Replaces", Mark(short(revision.previous), "code")),
        )
    )
    tone: Tone = "alert" if revision.after_results else "caution" if revision.changes else "neutral"
    return Box(f"{what}, made {when}", tone, tuple(blocks))


def page_lines(lock: Lock) -> PageLines:
    """A lock cannot hold its own fingerprint, so the desk works that out."""
    return to_lines(page_document(lock, None, with_fingerprint=False))


def page_differences(lock: Lock) -> tuple[str, ...]:
    """Compare the carried page with the one that its plan gives, in the lock's own edition."""
    if not (carried := carried_page(lock)):
        return ()
    found = [] if page_is_whole(lock) else ["The lock was edited after its page was written."]
    shown, meant = _sentences(carried), _sentences(page_lines(lock))
    found += [f"Its page says: {line}" for line in shown if line not in meant]
    found += [f"Its plan says: {line}" for line in meant if line not in shown]
    if not found and carried != page_lines(lock):
        found.append("Its page has the same lines as its plan gives, in another order.")
    return tuple(found)


def _sentences(lines: PageLines) -> dict[str, None]:
    texts = (line[1:2] if line[0] == "box" else line[1:] for line in lines)
    return dict.fromkeys(" | ".join(parts) for parts in texts if parts)
