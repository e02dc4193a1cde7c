"""These are the words for what a rehearsal and a reproduction did with a study's items."""

import json
from typing import TYPE_CHECKING

from planner.core.descriptions import MAIN
from planner.core.words import counted, inline, sentences
from planner.report.results.types import RehearsedItems

if TYPE_CHECKING:
    from planner.report.results.public_run import ReproduceResult

_LONGEST_SHOWN = 300


def rehearsed(rehearsal: RehearsedItems) -> str:
    done = f"The plan ran on {counted(rehearsal.items, 'development item')}. The first gave:"
    for label, value in rehearsal.example:
        shown = inline(json.dumps(value, ensure_ascii=False))
        cut = f"{shown[:_LONGEST_SHOWN]} ..." if len(shown) > _LONGEST_SHOWN else shown
        done += f"\n  {inline(label)}: {cut}"
    if not rehearsal.items:
        done = (
            "The plan's code was loaded, but nothing was called or scored, since every item is a "
            "test item. To try it on some, add `development: 0.1` under splits."
        )
    if not rehearsal.calls:
        return done
    made = []
    if rehearsal.of_systems:
        made.append(f"{counted(rehearsal.of_systems, 'call')} of the systems")
    if rehearsal.of_judges:
        made.append(f"up to {counted(rehearsal.of_judges, 'call')} of the judge")
    pace = f"At this pace that takes {_duration(rehearsal.seconds)}." if rehearsal.items else ""
    cost = sentences(f"The run will make {', and '.join(made)}.", pace)
    return "\n".join([done, *rehearsal.notes, cost])


def _duration(seconds: float) -> str:
    if seconds < 60:
        return "under a minute"
    if seconds < 2 * 3600:
        return f"about {counted(round(seconds / 60), 'minute')}"
    return f"about {counted(round(seconds / 3600), 'hour')}"


def reproduced(result: "ReproduceResult") -> str:
    evaluations = result._run.lock.experiment.evaluations
    if not any(each.task.kind.has_items for each in evaluations.values()):
        return ""
    if not result.called_again:
        said = "The stored outputs were scored again, so this does not show how they were made."
        if any(each.metric.judge for each in evaluations.values()):
            said += " The judge's stored answers were used."
        if any(each.calls_per_item for each in evaluations.values()):
            said += " To make every call again, which may cost money, add --call-again."
        return said
    lines = ["Every call was made again. A system that samples need not repeat itself."]
    for each in result.differing_outputs:
        key = each["evaluation"]
        name = inline(evaluations[key].learner(each["model"]).name)
        where = "" if key == MAIN else f" in {inline(key)}"
        lines.append(f"{name}{where}: {each['differing']:,} of {each['outputs']:,} outputs differ")
    return "\n  ".join(lines)
