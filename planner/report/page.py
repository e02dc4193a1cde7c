"""A supervisor reads this one page before signing. It is made from the lock alone."""

from planner.core.descriptions import MAIN
from planner.core.digests import short
from planner.core.message import in_edition, say
from planner.core.words import listing, words
from planner.record.exchanged import PageLines
from planner.record.lock import Lock, Revision
from planner.record.lock_file import carried_page, page_is_whole
from planner.record.runs import Approval
from planner.report.beside_verdict import accepted_boxes
from planner.report.changes import changes_table
from planner.report.document import (
    Block,
    Box,
    Bullets,
    Document,
    Facts,
    Mark,
    Paragraph,
    Tone,
    aside,
    fact,
    facts,
)
from planner.report.formats.lines import to_lines
from planner.report.further_keys import further_keys
from planner.report.plan_facts import check_findings, exposure, people, plan_facts
from planner.report.plan_words import across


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
    blocks += accepted_boxes(lock.accepted)
    if content.exposure:
        blocks.append(Box(say("page.rows_seen"), "alert", (Bullets(exposure(lock)),)))
    if content.pending:
        lines = tuple(say(f"page.pending.{part}") for part in content.pending)
        blocks.append(Box(say("page.pending"), "caution", (Bullets(lines),)))
    unanswered = any(f.severity == "warning" and not f.reason for f in content.warnings)
    blocks += [
        *_hypotheses(lock),
        *([further] if (further := further_keys(lock.plan)).items else []),
        Box(say("page.check"), "caution" if unanswered else "neutral", tuple(check_findings(lock))),
    ]
    if content.history:
        blocks.append(Box(say("page.history"), "neutral", (Bullets(content.history),)))
    return Document(
        kicker=f"Evaluation plan · version {lock.version}",
        title=lock.plan.question,
        byline=people(lock),
        opening=tuple(blocks),
        footer=f"Lock {lock.id}",
    )


def _hypotheses(lock: Lock) -> list[Block]:
    """A further one shows only the facts in which it differs."""
    main, (_, *further) = plan_facts(lock, MAIN), lock.experiment.hypotheses
    blocks: list[Block] = [main]
    for name in further:
        own = plan_facts(lock, name).items
        differing = Facts(tuple(item for item in own if item not in main.items))
        gone = [item.label for item in main.items if item.label not in {o.label for o in own}]
        rest = say("page.as_above")
        if gone:
            rest = say("page.as_above_but", labels=listing(gone))
        title = say("page.hypothesis", name=name, question=lock.experiment[name].question)
        blocks.append(Box(title, "neutral", (differing, aside(rest))))
    if shared := across(lock.experiment, lock.plan.test.alpha):
        blocks.append(facts(fact("Across hypotheses", shared)))
    return blocks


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
