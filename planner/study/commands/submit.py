"""`submit` imports the scores of a model that was trained elsewhere."""

from dataclasses import replace
from pathlib import Path

from planner.checks.mixed_up_scores import mix_up
from planner.core.errors import InputError
from planner.core.findings import suggest
from planner.core.folds import Folds
from planner.core.predictions import FoldPrediction, ModelPredictions, Observations
from planner.core.words import listed
from planner.data.outside import encode_scores, read_scores
from planner.data.score_sheet import describe_columns
from planner.experiment.hypothesis import Hypothesis
from planner.experiment.thresholds import fixed_threshold, without_threshold
from planner.record import contents
from planner.record.events import Submitted
from planner.record.seen import add_seen
from planner.record.store import OUTPUTS
from planner.report.results.types import StatusResult
from planner.study.arguments import Chosen, required_text
from planner.study.locking.submitted_outputs import submitted_outputs
from planner.study.looks.row_matching import RowMatcher
from planner.study.running.clearance import cleared_to_score
from planner.study.state import status_result
from planner.study.stored_reports import refresh_report
from planner.study.workspace import Workspace
from planner.trust.submissions import submissions_for


def submit(
    space: Workspace, file: Path, shown: str, model: str | None, reason: str, chosen: Chosen
) -> StatusResult:
    """Messages call the file `shown`."""
    with space.writing() as record:
        evaluation = chosen.key_in(record.lock.experiment)
        lock, hypothesis = record.lock, record.lock.experiment.evaluations[evaluation]
        external = list(submissions_for(record.history, lock, evaluation))
        if not external:
            fix = "\nFor a further hypothesis, give --hypothesis." if lock.plan.hypotheses else ""
            raise InputError(f"Lock v{lock.version} has no model with external: true.{fix}")
        if model is None and len(external) == 1:
            model = external[0]
        if model not in external:
            problem = f'"{model}" is no external model.' if model else "Say which with --model."
            raise InputError(f"{problem}\n{suggest(model or '', external)}")
        datasets = cleared_to_score(record, space.diff(lock, strict=True), may_deviate=False)
        observations, locked = (
            contents.read_observations(record, lock, evaluation),
            contents.read_folds(record, lock, evaluation),
        )
        name = f"submissions/{len(record.events) + 1}-{model}"
        if items := datasets[evaluation].items:
            name += OUTPUTS
            rows = locked.tested_rows
            stored = submitted_outputs(file, shown, hypothesis, model, items, rows, reason)
        else:
            name += ".csv"
            stored = _submitted_scores(file, shown, hypothesis, model, observations, locked, reason)
        files = {name: stored}
        seen = RowMatcher(datasets[evaluation]).describe(locked.tested_rows)
        event = Submitted(
            version=lock.version,
            lock=lock.id,
            evaluation=evaluation,
            model=model,
            sealed=lock.seal is not None,
            scores=name,
            seen=add_seen(files, seen),
            reason=reason and required_text(reason, "The reason"),
        )
        record.append(event, files)
        refresh_report(space, record)
        return replace(status_result(record), _submitted=model)


def _submitted_scores(
    file: Path,
    shown: str,
    hypothesis: Hypothesis,
    model: str,
    observations: Observations,
    locked: Folds,
    reason: str,
) -> bytes:
    seeds, tunes = hypothesis.learner(model).seeds, hypothesis.selection.tunes_threshold
    given = read_scores(file, observations, locked, seeds, with_inner=tunes, shown=shown)
    tests = ModelPredictions({seed: own.test for seed, own in given.items()})
    _refuse_too_little(shown, hypothesis, model, observations, tests.first_seed[0])
    doubts = hypothesis.rules.doubts_mixed_up_scores and not reason
    if doubts and (fault := mix_up(observations, locked, tests)):
        raise InputError(
            f"The predictions in {shown} were not imported. {fault}\n"
            f"{_how_to_mend(observations)} "
            "If they are what the model gave, submit them again with --reason."
        )
    return encode_scores(given, observations)


def _how_to_mend(observations: Observations) -> str:
    if not observations.classes:
        return "Give predictions in the target's own units."
    columns = describe_columns(observations.kind)
    return (
        f"Check the order of the classes: {listed(columns, 4)}. The columns may also be named "
        f"by their classes, as in score:{observations.classes[-1]}."
    )


def _refuse_too_little(
    shown: str,
    hypothesis: Hypothesis,
    model: str,
    observations: Observations,
    given: FoldPrediction,
) -> None:
    """This is checked before the run, because a second submission would be a deviation."""
    metric = hypothesis.measure(observations.classes)
    lack = metric.lack(given) and f"{metric.name} needs {metric.lack(given)}"
    fixed = fixed_threshold(hypothesis, hypothesis.learner(model))
    if lack:
        raise InputError(f"{shown}: {lack}, and it has none.\nNothing was imported.")
    if given.scores is None and (
        otherwise := without_threshold(hypothesis, hypothesis.learner(model))
    ):
        raise InputError(
            f"{shown}: the plan's threshold needs scores, and it has none. Nothing was imported.\n"
            "Add a column score from the model's predict_proba, or margin from its "
            f"decision_function. Or {otherwise}, run `planner amend`, and export the folds again."
        )
    if (
        fixed
        and hypothesis.rules.refuses_misfit_thresholds
        and (misfit := fixed.misfit(given.probabilistic))
    ):
        raise InputError(f"{shown}: {misfit[0]} Nothing was imported.\n{misfit[1]}")
