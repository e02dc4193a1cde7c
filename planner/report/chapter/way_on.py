"""This module words the gap clause, and what follows from a claim that is not supported."""

from planner.core.message import Message, code_of, formal, parts_of, say
from planner.experiment.way_on import shortfalls
from planner.report.chapter.writer import Writer
from planner.report.sections.way_on import way_on
from planner.stats.gap_clause import ruling
from planner.stats.gap_metrics import GAP_METRICS, split_name
from planner.trust.results import HypothesisResult


def gap_method(result: HypothesisResult) -> str:
    if (gap := result.verdict.gap) is None:
        return ""
    kind = "shares" if GAP_METRICS[split_name(gap.metric)[0]].is_share else "errors"
    groups = say("gap.method.groups") if result.hypothesis.resampling.group else ""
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
    return [formal(said) for said in shortfalls(result.hypothesis, result.verdict)]


def after_inconclusive(result: HypothesisResult) -> list[str]:
    way, writer = way_on(result), Writer(result)
    ruled_out = way.ruled_out
    if isinstance(ruled_out, Message):
        ends = {end: ruled_out.args[end] + writer.unit for end in ("low", "high")}
        names = {"ours": writer.ours, "theirs": writer.theirs}
        ruled_out = say(ruled_out.code, **{**ruled_out.args, **ends, **names})
    return [formal(ruled_out), formal(way.new_study)]
