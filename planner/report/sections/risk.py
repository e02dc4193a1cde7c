"""Probabilities of two classes are shown by their calibration and the decision curve."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from planner.core.folds import Floats
from planner.core.message import say
from planner.core.numbers import UNDEFINED, fixed
from planner.core.words import counted, sentences
from planner.report.document import (
    Figure,
    Panel,
    Section,
    Table,
    number_columns,
    text_columns,
    titled,
)
from planner.report.figures.style import INK, LOOKS, NAME_LENGTH, REFERENCE, WIDE, legend_above
from planner.report.pooling import gives_labels, pooled, pooled_name
from planner.report.text import shorten
from planner.stats.risk import Calibration, Coefficient, calibration, net_benefit
from planner.trust.results import EvaluationResult

if TYPE_CHECKING:
    from matplotlib.axes import Axes

THRESHOLDS = np.arange(1, 100) / 100


def with_probabilities(result: EvaluationResult) -> list[str]:
    """Find which of the candidate and the strong baseline give probabilities."""
    return [
        key
        for key in (LOOKS if result.observations.kind.is_binary else ())
        if all(
            fold.scores is not None and fold.probabilistic
            for fold in result.predictions[key].first_seed
        )
    ]


def is_risk_model(result: EvaluationResult) -> bool:
    """A risk model gives the probability of an outcome from a table's measurements."""
    data = result.locked.data
    kinds = {c.kind for c in data.columns if c.name in data.features} if data else {"text"}
    return "candidate" in with_probabilities(result) and kinds <= {"number", "category", "date"}


def risk_section(result: EvaluationResult) -> Section | None:
    if not with_probabilities(result):
        return None
    if not is_risk_model(result):
        return Section("Calibration", (calibration_table(result),), "exploratory")
    blocks = calibration_table(result), decision_figure(result)
    return Section("Calibration and net benefit", blocks, "exploratory")


def calibrations(result: EvaluationResult) -> dict[str, Calibration]:
    found, groups = {}, result.observations.groups
    for key in with_probabilities(result):
        made = pooled(result, key)
        assert made.scores is not None
        units = made.rows if groups is None else groups[made.rows]
        found[key] = calibration(result.observations.truth[made.rows] == 1, made.scores, units)
    return found


def coefficient_cells(found: Coefficient | None) -> tuple[str, str]:
    if found is None:
        return UNDEFINED, "–"
    return fixed(found.value, 2), " to ".join(fixed(bound, 2) for bound in found.interval)


def certain_and_wrong(found: Calibration) -> str:
    predictions = counted(found.certain_and_wrong, "prediction")
    return f"the model gave the true class a probability of exactly 0 in {predictions}"


def calibration_table(result: EvaluationResult) -> Table:
    found = calibrations(result)
    certain = (
        f"{result.verdict.models[key].name} has no slope, because {certain_and_wrong(each)}."
        for key, each in found.items()
        if each.certain_and_wrong
    )
    return Table(
        "calibration",
        titled(say("caption.calibration", predictions=pooled_name(result))),
        text_columns("Model")
        + number_columns("Intercept", "95% interval", "Slope", "95% interval"),
        tuple(
            (
                result.verdict.models[key].name,
                *coefficient_cells(each.intercept),
                *coefficient_cells(each.slope),
            )
            for key, each in found.items()
        ),
        sentences(
            "The ideal intercept is 0, and a negative one means that risks are overestimated. The "
            "ideal slope is 1, and a smaller one means that they are too extreme.",
            *certain,
        ),
    )


def benefits(result: EvaluationResult) -> dict[str, Floats]:
    """Give the net benefit at `THRESHOLDS`, by model and for acting on `all`.

    A model without probabilities keeps its decisions.
    """
    events = result.observations.truth[pooled(result, "candidate").rows] == 1
    curves = {"all": net_benefit(events, np.ones(len(events)), THRESHOLDS)}
    for key in LOOKS:
        made = pooled(result, key)
        if key in with_probabilities(result) and made.scores is not None:
            curves[key] = net_benefit(events, made.scores, THRESHOLDS)
        elif gives_labels(made):
            curves[key] = net_benefit(events, (made.predicted == 1).astype(float), THRESHOLDS)
    return curves


def decision_figure(result: EvaluationResult) -> Figure:
    curves = benefits(result)
    fixed_rule = "strong" in curves and "strong" not in with_probabilities(result)
    note = ""
    if fixed_rule:
        note = (
            "The strong baseline gives no probabilities, so its decisions are the same at every "
            "threshold."
        )
    caption = titled(
        say("caption.decision", predictions=pooled_name(result)), say("caption.net_benefit"), note
    )
    draw = partial(_decisions, result=result, curves=curves)
    return Figure("decision", caption, (Panel("decision", "Decision curve", (WIDE, 3.0), draw),))


def _decisions(axes: "Axes", result: EvaluationResult, curves: dict[str, Floats]) -> None:
    marks, names = [], []
    for key in (key for key in LOOKS if key in curves):
        marks += axes.plot(THRESHOLDS, curves[key], **LOOKS[key], linewidth=1.4)
        marks[-1].set_marker("")
        names.append(shorten(result.verdict.models[key].name, NAME_LENGTH))
    marks += axes.plot(THRESHOLDS, curves["all"], **REFERENCE)
    marks.append(axes.axhline(0, color=INK, linewidth=0.8))
    top = max(0.005, *(float(curve.max()) for curve in curves.values()))
    axes.set(xlabel="Threshold probability", ylabel="Net benefit", xlim=(0, 1))
    axes.set_ylim(-0.2 * top, 1.08 * top)
    legend_above(axes, marks, [*names, "Act on all", "Act on none"], ncols=2, handlelength=3)
