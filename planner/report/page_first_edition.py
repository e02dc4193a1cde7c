"""A lock of format 2 carries its plan in this layout, which `verify` has to write again."""

from planner.core.descriptions import MAIN
from planner.core.deviations import spell
from planner.core.message import say
from planner.core.words import listing
from planner.record.lock import Lock
from planner.report.document import Block, Box, Facts, aside, fact, facts
from planner.report.further_keys import unworded_keys
from planner.report.plan_facts import check_findings, plan_facts
from planner.report.plan_words import across


def plan(lock: Lock) -> list[Block]:
    blocks = _hypotheses(lock)
    keys = (f"{scope.field(key)}: {spell(value)}" for scope, key, value in unworded_keys(lock.plan))
    if lines := dict.fromkeys(keys):
        blocks.append(facts(fact("Further keys", *lines)))
    is_open = any(f.severity == "warning" and not f.reason for f in lock.content.warnings)
    check = Box(say("page.check"), "caution" if is_open else "neutral", tuple(check_findings(lock)))
    return [*blocks, check]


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
