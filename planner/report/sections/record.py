"""These sections show what an examiner checks: warnings, attempts, history and environment."""

import shlex

from planner.core.words import counted, listing, words
from planner.record.runs import Attempt, Environment
from planner.report.document import (
    Block,
    Bullets,
    Commands,
    Fact,
    Mark,
    Paragraph,
    Section,
    Table,
    aside,
    fact,
    facts,
    text_columns,
)
from planner.report.plan_facts import check_findings, exposure, versions
from planner.trust.results import RunResult


def warnings_section(run: RunResult) -> Section:
    blocks: list[Block] = []
    if run.lock.content.warnings:
        blocks += check_findings(run.lock)
    if not run.is_exploration and (seen := exposure(run.written_lock)):
        blocks += [Paragraph(Mark("Earlier exposure", "strong")), Bullets(seen)]
    raised = []
    for key, evaluation in run.evaluations.items():
        where = f" ({key})" if run.has_several or run.first.datasets else ""
        for model, log in evaluation.logs.items():
            if log.warnings:
                kinds = (f"{kind} ({counted(n, 'time')})" for kind, n in log.warnings.items())
                raised.append(f"{evaluation.verdict.models[model].name}{where}: {listing(kinds)}")
    if raised:
        blocks += [Paragraph(Mark("Raised while fitting", "strong")), Bullets(tuple(raised))]
    return Section("Warnings", tuple(blocks))


def history_section(run: RunResult) -> Section:
    attempts = tuple(
        (
            f"{attempt.run} (this report)" if attempt.run == run.number else str(attempt.run),
            str(attempt.version),
            attempt.outcome,
            _result(run, attempt),
        )
        for attempt in run.attempts
    )
    events = tuple(
        (entry.time[:19].replace("T", " "), words(entry.event), entry.summary)
        for entry in run.state.log
    )
    blocks = (
        Table(
            "attempts",
            "Every attempt to run the study.",
            text_columns("Run", "Lock version", "Outcome", "Verdict"),
            attempts,
        ),
        Table(
            "history",
            "The ledger, in order.",
            text_columns("Time (UTC)", "Event", "What happened"),
            events,
            "Times come from the clock of the machine that wrote each entry.",
        ),
        facts(fact("Ledger head", Mark(run.head, "code"))),
        aside(
            "The record shows what was done with this tool. It cannot show that nobody ran the "
            "experiment elsewhere first. Keep the head: with it, a ledger cut short is noticed."
        ),
    )
    return Section("History", blocks if len(attempts) > 1 else blocks[1:], folded=True)


def _result(run: RunResult, attempt: Attempt) -> str:
    if not attempt.verdicts:
        outcome = "none"
    elif run.has_several:
        verdicts = run.verdicts_in(attempt)
        outcome = "; ".join(f"{name}: {words(word)}" for name, word in verdicts.items())
    else:
        outcome = words(attempt.verdicts[run.first.key].verdict)
    return f"{outcome}: {attempt.message}" if attempt.message else outcome


def hardware(environment: Environment) -> str:
    memory = environment.memory_gb and f"{environment.memory_gb:.0f} GB of memory"
    parts = (environment.processor, counted(environment.cores, "core"), memory)
    return ", ".join(part for part in parts if part)


def _data_files(run: RunResult) -> list[Fact]:
    """Give the digest of each hypothesis's file, or one digest where all of them share it."""
    digests = {}
    for name, result in run.hypotheses.items():
        data = result.locked.data
        digests[name] = data.bytes_digest if data else None
    shared = len(set(digests.values())) == 1
    labelled = {"Data file" if shared else f"Data file of {n}": d for n, d in digests.items()}
    return [fact(label, Mark(digest, "code")) for label, digest in labelled.items() if digest]


def environment_section(run: RunResult) -> Section:
    environment = run.environment
    commit = environment.git_commit
    blocks: list[Block] = [
        facts(
            fact("Software", versions(environment.versions)),
            fact("Platform", environment.platform),
            fact("Hardware", hardware(environment)),
            fact("Run time", f"{run.seconds:,.1f} s"),
            fact(
                "Git commit",
                Mark(commit, "code") if commit else None,
                "with uncommitted changes" if environment.git_dirty else None,
            ),
            *_data_files(run),
        )
    ]
    if not run.is_exploration:
        plan = shlex.quote(run.state.layout.relative(run.state.layout.plan))
        code = " --run-code" if run.lock.experiment.reproduces_by_code else ""
        again = (
            "score its outputs again"
            if run.lock.experiment.has_only_items
            else "refit it from the lock"
        )
        commands = (
            f"planner verify {plan} --head {run.head}",
            f"planner reproduce {plan}{code}",
        )
        blocks += [
            Paragraph(
                f"From the study's folder, check the record, then {again}. "
                "If you have a bundle, give its name in place of the plan's."
            ),
            Commands(commands),
        ]
    title = "Environment" if run.is_exploration else "Environment and rerun"
    return Section(title, tuple(blocks), folded=True)
