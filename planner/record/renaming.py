"""A plan that was renamed has left its record under the old name, and is told so."""

from contextlib import suppress

from planner.core.errors import PlannerError
from planner.plan.draft import load_draft
from planner.record.events import Locked
from planner.record.layout import LEDGER, StudyLayout, lock_name
from planner.record.ledger import parse_ledger
from planner.record.lock_file import parse_lock


def renaming_advice(layout: StudyLayout) -> str:
    """The advice is empty unless a study beside it has lost its draft or locks to this name."""
    for ledger in sorted(layout.runs.glob(f"*/{LEDGER}")):
        name = layout.plan.with_name(ledger.parent.name + layout.plan.suffix)
        with suppress(PlannerError, OSError):
            old = StudyLayout.of(name)
            events = parse_ledger(ledger.read_bytes(), ledger.name)
            locks = [event for event in events if isinstance(event, Locked)]
            if locks and old.name != layout.name and _was(layout, old, locks[-1]):
                return _advice(layout, old, len(locks))
    return ""


def _was(layout: StudyLayout, old: StudyLayout, newest: Locked) -> bool:
    name = lock_name(newest.version)
    if not old.path(name).exists():
        return parse_lock(layout.path(name).read_bytes(), name).id == newest.lock
    if old.plan.exists():
        return False
    locked = parse_lock(old.path(name).read_bytes(), name).plan
    draft = load_draft(layout.plan, layout.shown).nearest_plan
    if draft is None or draft.data.target != locked.data.target:
        return False
    return draft.question == locked.question or draft.candidate == locked.candidate


def _advice(layout: StudyLayout, old: StudyLayout, versions: int) -> str:
    locks = [lock_name(version) for version in range(1, versions + 1)]
    moves = [(old.path(n), layout.path(n)) for n in locks if old.path(n).exists()]
    lines = [
        f"  {layout.relative(was)} to {layout.relative(now)}"
        for was, now in [*moves, (old.record, layout.record)]
    ]
    if layout.record.exists():
        lines.insert(0, f"  {layout.relative(layout.record)} to a place outside runs")
    anew = f"If it is another study, put a draft back at {layout.relative(old.plan)} first."
    return "\n".join(
        [
            f'{layout.shown} looks like the study "{old.name}" under a new name.',
            "To go on with its record, give the plan its old name again, or rename these too:",
            *lines,
            *([anew] if moves else []),
        ]
    )
