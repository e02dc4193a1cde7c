"""The next step follows from the state of a study."""

from planner.core.descriptions import MAIN
from planner.record.layout import quoted
from planner.trust.state import StudyState


def next_step(state: StudyState) -> str:
    layout, stage = state.layout, state.stage
    if stage == "draft":
        return f"Lock it: {layout.command('lock')}"
    if state.approval.changes_requested:
        return f"Edit the draft, then: {layout.command('amend', '--reason TEXT')}"
    if stage == "awaiting_approval":
        return (
            f"Make the file to send to your supervisor: {layout.command('packet')}\n"
            f"With their answer: {layout.command('approve', '--signature FILE')}"
            "\n(or --by NAME, for an approval given on paper)"
        )
    if stage == "pending":
        waiting = " and ".join(state.lock.content.pending)
        return f"Once you have the {waiting}: {layout.command('bind')}"
    if stage == "awaiting_scores":
        evaluation, model = state.unscored[0]
        wording = state.lock.experiment.evaluations[evaluation].task.kind.wording
        before = wording.before_submit.format(
            folds=layout.command("folds", options_for(evaluation))
        )
        return f"{before}: {layout.command('submit', submit_options(evaluation, model))}"
    if stage == "awaiting_labels":
        return (
            f"Ask the keeper for the labels, with the file from: {layout.command('packet')}\n"
            f"With their release: {layout.command('unseal', 'FILE')}"
        )
    if stage == "ready":
        return f"Run it: {layout.command('run')}"
    if layout.is_bundled:
        return f"Verify it: {layout.command('verify')}"
    if state.review_due:
        review = layout.command("errors", options_for(state.review_due))
        return f"Review the errors as planned: {review}"
    chapter = layout.command("report", "--part chapter --out thesis/results.tex")
    return (
        f"Hand it to an examiner: {layout.command('bundle', '--out study.zip')}\n"
        f"For the chapter of your thesis: {chapter}"
    )


def options_for(evaluation: str) -> str:
    """Give the options that choose this evaluation on the command line."""
    hypothesis, _, dataset = evaluation.partition("/")
    named = {"hypothesis": "" if hypothesis == MAIN else hypothesis, "dataset": dataset}
    return " ".join(f"--{option} {quoted(name)}" for option, name in named.items() if name)


def submit_options(evaluation: str, model: str) -> str:
    return f"FILE --model {model} {options_for(evaluation)}".rstrip()
