"""`fit` and `explain` both start from a finished run, and the evaluation that gave it."""

from dataclasses import replace

from planner.core.errors import InputError
from planner.record.store import Record
from planner.report.results.next_step import next_step
from planner.study.arguments import Chosen
from planner.study.locking.pinning import refuse_other_weights
from planner.study.running.evaluation import Evaluation, locked_evaluation
from planner.study.state import state_of
from planner.study.stored_runs import chosen_run, gather
from planner.study.workspace import Workspace, dataset_of
from planner.trust.results import EvaluationResult


def after_run(
    space: Workspace, record: Record, chosen: Chosen, verb: str
) -> tuple[EvaluationResult, Evaluation]:
    """Stop unless the newest lock has run, and its candidate can be fitted here."""
    lock, layout = record.lock, record.layout
    key = chosen.key_in(lock.experiment)
    hypothesis = lock.experiment.evaluations[key]
    if refused := hypothesis.task.kind.refusals.get("training"):
        reason, fix = refused
        raise InputError(
            f"{reason}, so there is no model to {verb}.\n{fix}: {layout.command('errors')}"
        )
    if not hypothesis.candidate.fitted_here:
        raise InputError(
            f"The answers of {hypothesis.candidate.name} were made elsewhere, so there is no "
            f"model here to {verb}.\nDo that where it was trained, or state the candidate with "
            "steps or code in a plan of its own."
        )
    run = chosen_run(record, None)
    if run.lock.version != lock.version:
        raise InputError(
            f"Lock v{lock.version} has no finished run, so there is nothing to {verb} yet.\n"
            f"{next_step(state_of(record))}"
        )
    refuse_other_weights(lock.content.encoders, layout.folder)
    if not hypothesis.resampling.trains:
        raise InputError(f"Nothing is trained in this study, so there is no model to {verb}.")
    dataset = dataset_of(space.locked_data(record, lock)[key])
    evaluation = locked_evaluation(record, lock, key, dataset)
    if dataset.seal:
        released = replace(dataset, target=evaluation.observations.truth, labelled=None)
        evaluation = replace(evaluation, dataset=released)
    return gather(record, run.number).evaluations[key], evaluation
