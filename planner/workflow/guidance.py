"""Where a locked study stands, and what to do next."""

from planner.audit.approval import approval_of
from planner.plan.roster import stated_models
from planner.record.events import ErrorsReviewed, RunFinished, RunStarted, Submitted
from planner.record.layout import lock_name
from planner.record.lock import Lock
from planner.record.store import Record
from planner.workflow.results import Stage


def finished_runs(record: Record) -> list[tuple[RunStarted, RunFinished]]:
    started = {run.run: run for run in record.all(RunStarted)}
    return [(started[end.run], end) for end in record.all(RunFinished) if end.run in started]


def verdict_so_far(record: Record) -> str:
    if not (runs := finished_runs(record)):
        return "none yet"
    started, finished = runs[-1]
    first = f"; first verdict: {runs[0][1].verdict}" if len(runs) > 1 else ""
    said = f"{finished.verdict} (run {started.run}, lock v{started.version}){first}"
    return said.replace("_", " ")


def submissions_for(
    record: Record, lock: Lock, before: float = float("inf")
) -> dict[str, Submitted | None]:
    """For each external model, its newest scores that were made on this lock's rows and folds."""

    def basis(of: Lock) -> tuple[object, ...]:
        data, folds = of.content.data, of.content.folds
        truth = data and [c.digest for c in data.columns if c.name == of.plan.data.target]
        return folds and folds.digest, data and data.classes, truth

    usable = [s for s in record.all(Submitted) if basis(record.locks[s.version - 1]) == basis(lock)]
    newest = {submission.model: submission for submission in usable if submission.seq < before}
    return {e.key: newest.get(e.key) for e, model in stated_models(lock.plan) if model.external}


def stage_of(record: Record) -> Stage:
    lock = record.lock
    if any(started.version == lock.version for started, _ in finished_runs(record)):
        return "finished"
    if approval_of(record, lock.version).missing:
        return "awaiting_approval"
    if lock.content.pending:
        return "pending"
    return "ready" if all(submissions_for(record, lock).values()) else "awaiting_scores"


def next_step(record: Record) -> str:
    layout, lock, stage = record.layout, record.lock, stage_of(record)
    if stage == "awaiting_approval":
        file = layout.relative(layout.path(lock_name(lock.version)))
        return (
            f"Send {file} to your supervisor, then: {layout.command('approve', '--signature FILE')}"
            "\n(or --by NAME, for an approval given on paper)"
        )
    if stage == "pending":
        waiting = " and ".join(lock.content.pending)
        return f"Once you have the {waiting}: {layout.command('bind')}"
    if stage == "awaiting_scores":
        model = next(key for key, given in submissions_for(record, lock).items() if not given)
        return (
            f"Export the folds: {layout.command('folds')}\n"
            f"Then import the scores: {layout.command('submit', f'FILE --model {model}')}"
        )
    if stage == "ready":
        return f"Run it: {layout.command('run')}"
    run = finished_runs(record)[-1][1].run
    if lock.plan.error_review and all(r.run != run for r in record.all(ErrorsReviewed)):
        return f"Review the errors as planned: {layout.command('errors')}"
    return f"Hand it to an examiner: {layout.command('bundle', '--out study.zip')}"
