"""`explain` computes permutation importance and a learning curve on the outer test parts."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from planner.core.errors import InputError
from planner.core.folds import Split
from planner.core.insights import CurvePoint, Importance, Insights
from planner.execute.probes import SHUFFLES, Probe
from planner.execute.whole_fits import carry_out
from planner.record.events import Explained
from planner.record.store import Record
from planner.report.results.final_model import ExplainResult
from planner.resampling.subsets import nested_subsets
from planner.study.arguments import Chosen
from planner.study.running.after_run import after_run
from planner.study.running.evaluate import FitSettings, Selected, selected_in_folds
from planner.study.running.evaluation import Evaluation
from planner.study.state import state_of
from planner.study.stored_reports import refresh_report
from planner.study.workspace import Workspace
from planner.trust.results import EvaluationResult

_SHARES = (0.1, 0.25, 0.5, 0.75, 1.0)


def explain(space: Workspace, chosen: Chosen, settings: FitSettings) -> ExplainResult:
    with space.writing() as record:
        result, evaluation = after_run(space, record, chosen, "explain")
        hypothesis, key = evaluation.hypothesis, evaluation.key
        splits = [fold.split for fold in evaluation.folds.outer]
        rivals = [m.key for m in (hypothesis.candidate, hypothesis.strong) if m.fitted_here]
        choices = {model: result.logs[model].choices for model in rivals}
        cache = settings.cache_in(record.layout)
        selected = selected_in_folds(evaluation, choices, settings, cache)
        probes = {model: _probes(evaluation, selected[model], splits) for model in rivals}
        importances = _importances(record, result, probes["candidate"], splits, settings)
        curve: list[CurvePoint] = []
        for model in rivals:
            curve += _curve(evaluation, model, probes[model], splits, settings)
        found = Insights(
            importances,
            tuple(curve),
            parts=len(splits),
            shuffles=SHUFFLES,
        )
        record.append(Explained(run=result.run.number, evaluation=key, insights=found))
        return ExplainResult(
            metric=result.verdict.metric,
            importances=found.importances,
            learning_curve=found.learning_curve,
            report=refresh_report(space, record),
            _insights=found,
            _evaluation=result,
            _state=state_of(record),
        )


def _probes(
    evaluation: Evaluation, selected: Sequence[Selected], splits: Sequence[Split]
) -> list[Probe]:
    truth = evaluation.observations.truth
    measure = selected[0].measure.on(
        splits, truth, evaluation.observations.times, evaluation.observations.series
    )
    return [
        Probe(model.data, model.recipe, model.threshold, measure, split.test, truth[split.test])
        for model, split in zip(selected, splits, strict=True)
    ]


def _importances(
    record: Record,
    result: EvaluationResult,
    probes: Sequence[Probe],
    splits: Sequence[Split],
    settings: FitSettings,
) -> tuple[Importance, ...]:
    by_fold = carry_out(
        [partial(probe.importances, s.train) for probe, s in zip(probes, splits, strict=True)],
        f"Shuffling the columns of {result.hypothesis.candidate.name}",
        runs_code=probes[0].data.runs_code,
        workers=settings.workers,
    )
    found = []
    for column in dict.fromkeys(name for fold in by_fold for name in fold):
        # A fold whose chosen model does not read the column loses nothing by it.
        drops = np.array([fold.get(column, np.zeros(SHUFFLES)) for fold in by_fold])
        if np.isnan(drops).any():
            raise InputError(
                f"The {result.verdict.metric_label} is undefined on a test part with "
                f'"{column}" shuffled, so importance cannot be measured in it.\n'
                f"The report's other diagnostics remain: {record.layout.command('report')}"
            )
        units = drops.mean(axis=1) if len(drops) > 1 else drops[0]
        found.append(Importance(column, float(drops.mean()), float(units.std(ddof=1))))
    return tuple(sorted(found, key=lambda each: -each.mean))


def _curve(
    evaluation: Evaluation,
    model: str,
    probes: Sequence[Probe],
    splits: Sequence[Split],
    settings: FitSettings,
) -> Iterator[CurvePoint]:
    seed = evaluation.hypothesis.seed
    subsets = [nested_subsets(evaluation.all_rows.within(s.train), _SHARES, seed) for s in splits]
    scores = carry_out(
        [
            partial(p.score_after, rows)
            for p, own in zip(probes, subsets, strict=True)
            for rows in own
        ],
        "Fitting on fewer rows",
        runs_code=probes[0].data.runs_code,
        workers=settings.workers,
        progress=settings.progress,
    )
    sizes = np.mean([[len(rows) for rows in own] for own in subsets], axis=0).round()
    # Few groups give the same size twice.
    for size, each in dict(
        zip(sizes, np.reshape(scores, (len(splits), -1)).T, strict=True)
    ).items():
        if not np.isnan(each).any():
            spread = float(each.std(ddof=1)) if len(each) > 1 else None
            yield CurvePoint(model, int(size), float(each.mean()), spread)
