"""This adapter gives a run the shape of the Python API and the JSON, with `main` on top."""

from dataclasses import asdict, dataclass, replace
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from pydantic_core import to_jsonable_python

from planner.core.deviations import Deviation, Status
from planner.core.findings import Finding
from planner.core.verdict import Clause, Comparison, Gap, ModelScores, SliceResult, VerdictWord
from planner.record.notes import RelatedPlan
from planner.record.runs import ApprovalState
from planner.report.results import frames
from planner.report.results.frames import HasDeviations
from planner.report.results.types import CommandResult, Shown
from planner.trust.hypotheses import touching
from planner.trust.results import EvaluationResult, Result, RunResult

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, kw_only=True, repr=False)
class PublicRunResult(HasDeviations, CommandResult):
    lock: str
    verdict: VerdictWord
    status: Status
    approval: ApprovalState
    metric: str
    rows: int
    models: dict[str, ModelScores]
    comparison: Comparison
    clauses: tuple[Clause, ...]
    slices: tuple[SliceResult, ...]
    gap: Gap | None = None
    rows_needed: int | None = None
    """After `inconclusive`, a new study needs about so many rows, in `groups_needed` groups."""
    groups_needed: int | None = None
    spread: float | None = None
    """An exploration measures this for `test.spread`."""
    deviations: tuple[Deviation, ...]
    report: Path
    run: int | None
    """An exploration has no number."""
    first_verdict: VerdictWord | None
    scope: str = ""
    """Under a split by time, the verdict is about "the period that was tested" alone."""
    status_reasons: tuple[str, ...]
    head: str
    accepted: tuple[Finding, ...] = ()
    """The plan accepts these blocking findings, each with its reason."""
    related: tuple[RelatedPlan, ...] = ()
    hypotheses: "dict[str, PublicRunResult]"
    """These are the further hypotheses, by name. The other fields describe `main`."""
    datasets: "dict[str, PublicRunResult]"
    _run: RunResult
    """Under `hypotheses` and `datasets`, it holds the one hypothesis alone."""
    _result: Result
    _pilot: str = ""
    """This says what an exploration found for planning."""
    _comment: str = ""
    """The keeper signed this with the release of the labels."""

    def to_dict(self) -> dict[str, Any]:
        rest: dict[str, Any] = to_jsonable_python(self._result.verdict)
        named = {"hypotheses": self.hypotheses, "datasets": self.datasets}
        own = CommandResult.to_dict(replace(self, hypotheses={}, datasets={})) | {
            key: {name: part.to_dict() for name, part in parts.items()}
            for key, parts in named.items()
        }
        return own | {key: value for key, value in rest.items() if key not in own}

    def hypotheses_frame(self) -> "pd.DataFrame":
        """Give a row for each hypothesis, `main` first."""
        rows = {
            name: {"verdict": part.verdict, "status": part.status}
            | frames.outcome(part._result.verdict)
            for name, part in {self._result.key: self, **self.hypotheses}.items()
        }
        return frames.keyed("hypothesis", rows)

    def datasets_frame(self) -> "pd.DataFrame":
        """Give a row for each data set. Its comparison describes it, and decides nothing."""
        rows = {name: frames.outcome(part._result.verdict) for name, part in self.datasets.items()}
        return frames.keyed("dataset", rows).reindex(
            columns=[*frames.outcome(self._result.verdict)]
        )

    def models_frame(self) -> "pd.DataFrame":
        """Give each model's mean under each metric. `std` is the primary metric's."""
        return frames.models(self._result.verdict)

    def comparisons_frame(self) -> "pd.DataFrame":
        """Compare the candidate with each other model. A positive gain is always better."""
        return frames.comparisons(self._result.verdict)

    def clauses_frame(self) -> "pd.DataFrame":
        return frames.frame_of(Clause, self.clauses)

    def scores_frame(self) -> "pd.DataFrame":
        """Give the primary metric, with a row for each fold and a column for each model."""
        frame = frames.frame({key: model.folds for key, model in self.models.items()}).astype(float)
        if self.datasets:
            return frame.set_axis(list(self.datasets)).rename_axis("dataset")
        return frame.set_axis(range(1, len(frame) + 1)).rename_axis("fold")

    def slices_frame(self) -> "pd.DataFrame":
        rows = [asdict(result) | result.scores for result in self.slices]
        frame = frames.frame(rows) if rows else frames.frame_of(SliceResult, ())
        return frame.drop(columns="scores")

    def predictions_frame(self) -> "pd.DataFrame":
        """Give every out-of-fold prediction, with classes under their own labels.

        For items, it gives each item's score under the primary metric.
        """
        import pandas as pd

        evaluation = self._result.single
        if evaluation is None:
            by_set = {name: part.predictions_frame() for name, part in self.datasets.items()}
            return pd.concat(by_set, names=["dataset"]).reset_index(0).reset_index(drop=True)
        observations, parts = evaluation.observations, []
        for model, own in evaluation.predictions.items():
            for fold, seed in product(range(len(own.by_fold)), own.by_seed):
                made = own.by_seed[seed][fold]
                if made.counts is not None:
                    scores = {"model": model, "row": made.rows, "score": made.predicted}
                    parts.append(frames.frame(scores))
                    continue
                answers = {
                    "truth": observations.kind.spelled(observations.truth[made.rows]),
                    "prediction": observations.kind.spelled_predictions(made.predicted),
                }
                if names := observations.kind.label_names:
                    answers |= zip(names, observations.truth[made.rows].T, strict=True)
                    if made.scores is not None:
                        answers |= zip(
                            observations.kind.score_columns(), made.scores.T, strict=True
                        )
                elif made.scores is not None and made.scores.ndim == 1:
                    answers["score"] = made.scores
                elif made.scores is not None:
                    answers |= {
                        f"score_{c}": made.scores[:, i] for i, c in enumerate(observations.classes)
                    }
                place = {"model": model, "fold": fold + 1, "row": made.rows}
                under = {} if seed is None else {"seed": seed}
                parts.append(frames.frame(place | answers | under))
        return pd.concat(parts, ignore_index=True)

    def figures(self) -> Shown:
        """Give the report's figures, with their captions, for a notebook to show."""
        from planner.report.render import figures_html

        return Shown(text=f"The figures are in {self.report}", _html=figures_html(self._run))

    @property
    def _shown(self) -> RunResult | EvaluationResult:
        return self._result if isinstance(self._result, EvaluationResult) else self._run

    def __repr__(self) -> str:
        from planner.report.render import summary_text

        # Those under `hypotheses` and `datasets` are worded only when they are shown.
        return self.text or summary_text(self._shown)

    def _repr_html_(self) -> str:
        from planner.report.render import summary_html

        return summary_html(self._shown)


@dataclass(frozen=True, kw_only=True, repr=False)
class ReproduceResult(PublicRunResult):
    """The fields of a run describe the refit. `report` is the original run's."""

    outcome: Literal["identical", "same_verdict", "different"]
    original_verdict: VerdictWord
    tolerance: float
    differing_folds: tuple[dict[str, Any], ...]
    differing_versions: dict[str, tuple[str, str | None]]
    requirements: Path
    locked_env: bool = False
    not_matched: tuple[str, ...] = ()
    """A locked environment lacked these parts of the original run's."""
    likely_causes: tuple[str, ...] = ()
    called_again: bool = False
    """Unless it is true, the stored outputs for items were scored, and no system was called."""
    differing_outputs: tuple[dict[str, Any], ...] = ()
    """For each system that was called again, `differing` of its `outputs` are not those stored."""
    todays_rules: tuple[str, ...] = ()
    """These say where today's rules judge the stored predictions otherwise than the study's own."""
    _changed_verdicts: dict[str, tuple[VerdictWord, VerdictWord]]
    """By hypothesis, these are the original verdict and the refit's, where they differ."""

    @property
    def exit_code(self) -> int:
        return 1 if self.outcome == "different" else 0

    _repr_html_ = CommandResult._repr_html_


def public_result(run: RunResult, report: Path) -> PublicRunResult:
    return PublicRunResult(**public_fields(run, report))


def public_fields(run: RunResult, report: Path) -> dict[str, Any]:
    """Give the public fields of a run, in which the first hypothesis stands on top."""
    from planner.report.sections.way_on import way_on

    # A student may keep a result after the study's files have moved.
    for evaluation in run.evaluations.values():
        evaluation.load()

    def fields(run: RunResult, result: Result) -> dict[str, Any]:
        hypothesis, verdict, way = run.first, result.verdict, way_on(result)
        datasets = hypothesis.datasets if result is hypothesis else {}
        return {
            "lock": run.lock.id,
            "verdict": verdict.verdict,
            "status": hypothesis.status,
            "approval": run.approval.state,
            "metric": verdict.metric,
            "rows": verdict.rows,
            "models": verdict.models,
            "comparison": verdict.comparison,
            "clauses": verdict.clauses,
            "slices": verdict.slices,
            "gap": verdict.gap,
            "rows_needed": way.rows_needed,
            "groups_needed": way.groups_needed,
            "deviations": _own_deviations(run, result),
            "report": report,
            "run": None if run.is_exploration else run.number,
            "first_verdict": result.first_verdict,
            "scope": result.hypothesis.resampling.claim_scope,
            "status_reasons": hypothesis.status_reasons,
            "head": run.head,
            "accepted": run.lock.accepted,
            "related": hypothesis.related,
            "hypotheses": {},
            "datasets": {
                name: PublicRunResult(**fields(run, each)) for name, each in datasets.items()
            },
            "_run": run,
            "_result": result,
        }

    _, *further = run.hypotheses
    return fields(run, run.first) | {
        "deviations": run.deviations,
        "hypotheses": {
            name: PublicRunResult(**fields(run.only(name), run.hypotheses[name]))
            for name in further
        },
    }


def _own_deviations(run: RunResult, result: Result) -> tuple[Deviation, ...]:
    """Under a hypothesis or a data set, a deviation gives that part's own verdicts."""
    verdicts = {attempt.run: attempt.verdict_of(result.key) for attempt in run.attempts}
    return tuple(
        replace(
            deviation,
            verdict_before=verdicts.get(deviation.run_before or 0),
            verdict_after=verdicts.get(deviation.run_after or 0),
        )
        for deviation in touching(run.deviations, run.first.key, run.state.locks)
    )
