"""These are the results of `fit`, `predict` and `explain`, with their terminal text."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from planner.core.deviations import Status, assignments
from planner.core.insights import CurvePoint, Importance, Insights
from planner.core.words import counted, listing
from planner.record.layout import quoted
from planner.report.results.frames import frame_of
from planner.report.results.lines import paragraphs
from planner.report.results.next_step import next_step
from planner.report.results.types import CommandResult, FileResult
from planner.trust.results import EvaluationResult
from planner.trust.state import StudyState

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, kw_only=True, repr=False)
class FinalFitResult(FileResult):
    card: Path
    rows: int
    setting: dict[str, Any]
    threshold: float | None
    metric: str
    estimate: float | None
    """This is the run's estimate, which is the one to quote."""
    status: Status
    digest: str
    _evaluation: EvaluationResult


@dataclass(frozen=True, kw_only=True, repr=False)
class PredictResult(FileResult):
    rows: int
    columns: tuple[str, ...]
    """These columns were added."""
    counts: dict[str, int]
    """The counts go by predicted class."""
    notes: tuple[str, ...]


@dataclass(frozen=True, kw_only=True, repr=False)
class ExplainResult(CommandResult):
    metric: str
    importances: tuple[Importance, ...]
    learning_curve: tuple[CurvePoint, ...]
    report: Path | None
    _insights: Insights
    _evaluation: EvaluationResult
    _state: StudyState

    def importances_frame(self) -> "pd.DataFrame":
        return frame_of(Importance, self.importances)

    def learning_curve_frame(self) -> "pd.DataFrame":
        return frame_of(CurvePoint, self.learning_curve)


# The renderers are imported where they are used, so that other commands do not load them.


def fit(result: FinalFitResult) -> FinalFitResult:
    from planner.report.model_card import estimate_sentence

    candidate = result._evaluation.hypothesis.candidate
    lines = [
        f"Fitted {candidate.name} on all {counted(result.rows, 'row')}.",
        f"Chosen settings: {assignments(result.setting)}" if result.setting else "",
        "" if result.threshold is None else f"Threshold: {result.threshold:#.4g}",
        estimate_sentence(result._evaluation),
    ]
    text = paragraphs("\n".join(filter(None, lines)), f"Model: {result.path}\nCard: {result.card}")
    step = f"Apply it: planner predict {quoted(result.path)} DATA --out predictions.csv"
    return result.worded(text, step)


def predict(result: PredictResult) -> PredictResult:
    lines = [f"Wrote {counted(result.rows, 'prediction')} to {result.path}"]
    if result.counts:
        lines.append(
            f"Predicted: {listing((f'{c} ({n:,})' for c, n in result.counts.items()), 10)}"
        )
    return result.worded("\n".join([*lines, *(f"Note: {note}" for note in result.notes)]), "")


def explain(result: ExplainResult) -> ExplainResult:
    from planner.report.formats.terminal import blocks_text
    from planner.report.sections.insights import curve_table, importance_table

    evaluation, found = result._evaluation, result._insights
    text = paragraphs(
        "Exploratory: this describes the model, and changes neither verdict nor status.",
        blocks_text([importance_table(evaluation, found), curve_table(evaluation, found)]),
        f"Report: {result.report}",
    )
    return result.worded(text, next_step(result._state))
