"""These parts say what a design can detect, and what follows from a claim that is not supported."""

from planner.core.message import say
from planner.core.words import sentences
from planner.experiment.power import planned_power
from planner.experiment.way_on import WayOn, after_inconclusive, shortfalls
from planner.report.document import Facts, Paragraph, Section, fact, facts
from planner.report.figures.power import power_figure
from planner.trust.results import HypothesisResult, Result


def way_on(result: Result) -> WayOn:
    """It is empty unless a run left a hypothesis inconclusive. One data set decides nothing."""
    decides = result.key in result.run.hypotheses and not result.run.is_exploration
    if result.verdict.verdict != "inconclusive" or not decides:
        return WayOn()
    single = result.single
    rows = (single.observations, single.folds) if single else None
    return after_inconclusive(result.hypothesis, result.verdict, rows)


def way_on_facts(result: HypothesisResult, *, named: bool = False) -> Facts:
    way, missed = way_on(result), []
    if result.verdict.verdict == "not_supported":
        missed = list(shortfalls(result.hypothesis, result.verdict))
    said = {"Failed": missed, "Ruled out": [way.ruled_out], "A new study": [way.new_study]}
    if named:
        lines = (*missed, way.ruled_out, way.new_study and say("way.named", said=way.new_study))
        return facts(fact(result.key, sentences(*lines)))
    return facts(*(fact(label, *lines) for label, lines in said.items()))


def way_on_section(result: HypothesisResult) -> Section | None:
    said, outlook = way_on_facts(result), way_on(result).outlook
    if not said.items:
        return None
    note = say("power.caption.run")
    figure = power_figure("new-study", result.hypothesis, outlook, note) if outlook else ()
    return Section("What follows from the verdict", (said, *figure))


def power_section(result: HypothesisResult) -> Section | None:
    """It rests on the plan's assumptions, and on none of the run's results."""
    if (single := result.single) is None:
        return None
    outlook = planned_power(result.hypothesis, single.observations, single.folds)
    figure = power_figure("power", result.hypothesis, outlook, say("power.caption.plan"))
    return Section("What the design can detect", (Paragraph(outlook.power.statement), *figure))
