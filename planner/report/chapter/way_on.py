"""This module words the gap clause, and what follows from a claim that is not supported."""

from planner.core.message import Message, argument, code_of, formal, parts_of, say, together
from planner.experiment.way_on import shortfalls
from planner.report.chapter.writer import Writer
from planner.report.sections.way_on import way_on
from planner.stats.gap import STRETCHES
from planner.stats.gap_clause import ruling
from planner.stats.gap_metrics import GAP_METRICS, split_name
from planner.trust.results import HypothesisResult

_AMOUNTS = ("low", "high", "asked", "limit", "by", "least")


def gap_method(result: HypothesisResult) -> str:
    if (gap := result.verdict.gap) is None:
        return ""
    kind = "shares" if GAP_METRICS[split_name(gap.metric)[0]].is_share else "errors"
    groups = say("gap.method.groups") if result.hypothesis.resampling.group else ""
    if not groups and result.hypothesis.resampling.time_column:
        groups = say("gap.method.times", stretches=STRETCHES)
    intervals = say(f"gap.method.{kind}")
    terms = {"metric": gap.metric_label, "slicing": gap.slice, "intervals": intervals}
    return formal(say("gap.method", groups=groups, **terms))


def gap_result(result: HypothesisResult) -> list[str]:
    """That the clause has failed is left to `failures`, which also says by how much."""
    said = parts_of(ruling(result.verdict.gap)[1]) if result.verdict.gap else ()
    return [formal(each) for each in said if code_of(each) != "gap.failed"]


def failures(result: HypothesisResult) -> list[str]:
    if result.verdict.verdict != "not_supported":
        return []
    writer, missed = Writer(result), []
    for said in shortfalls(result.hypothesis, result.verdict):
        # A gap has a metric of its own.
        is_gap = code_of(argument(said, "what") or "") == "way.what.gap"
        missed.append(formal(said if is_gap else _in_units(said, writer)))
    return missed


def after_inconclusive(result: HypothesisResult) -> list[str]:
    way, writer = way_on(result), Writer(result)
    ruled_out = way.ruled_out
    if isinstance(ruled_out, Message):
        names = {"ours": writer.ours, "theirs": writer.theirs}
        ruled_out = say(ruled_out.code, **{**ruled_out.args, **names})
    return [formal(_in_units(said, writer)) for said in (ruled_out, way.new_study)]


def _in_units(said: str, writer: Writer) -> str:
    """Give a message's amounts of the primary metric in the units of the chapter's answer."""
    if not isinstance(said, Message) or said.code == "way.aim.gap":
        return said
    if said.code == "together":
        return together(*(_in_units(part, writer) for part in parts_of(said)))
    args = dict(said.args)
    for name, value in said.args.items():
        if name in _AMOUNTS:
            args[name] = writer.in_units(value)
        elif isinstance(value, Message):
            args[name] = _in_units(value, writer)
    return say(said.code, **args)
