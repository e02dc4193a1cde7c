"""Each kind of result gets its terminal text and next step here. `Study` applies them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from planner.core.descriptions import MAIN
from planner.core.deviations import major, those_that_count
from planner.core.digests import short
from planner.core.findings import unanswered
from planner.core.message import say
from planner.core.verdict import VerdictWord
from planner.core.words import counted, inline, words
from planner.plan.draft import MARK
from planner.record.layout import quoted
from planner.report.beside_verdict import RELATED, accepted_text, related_line
from planner.report.results import calls, exchange
from planner.report.results.findings import design_tables, findings_text, how_to_accept, tally
from planner.report.results.lines import listed, locked_versions, paragraphs, verdict_in_scope
from planner.report.results.next_step import next_step, options_for, submit_options
from planner.report.results.types import (
    CheckResult,
    CommandResult,
    ExportResult,
    FileResult,
    KeyResult,
    LockResult,
    LogResult,
    OverviewResult,
    RehearsalResult,
    ReviewResult,
    StatusResult,
    VerifyResult,
)
from planner.trust.results import HypothesisResult, RunResult
from planner.trust.state import HypothesisState, StudyState

if TYPE_CHECKING:
    from planner.report.results.public_run import PublicRunResult, ReproduceResult

# The renderers are imported where they are used, so that `log` does not load them.

_MOST_LISTED = 12
_OLDER = "This study is judged under the rules of the release that locked it. Note:"


def check(result: CheckResult) -> CheckResult:
    findings, layout = result.findings, result._layout
    errors = [finding for finding in findings if finding.severity == "error"]
    blocking = unanswered(findings)
    step = f"Lock it: {layout.command('lock')}"
    if errors:
        step = f"Fix the errors, then: {layout.command('check')}"
    elif blocking:
        step = f"Mend or accept what blocks, then: {layout.command('check')}"
    elif result._locked:
        step = f"Compare it with the lock: {layout.command('status')}"
    elif result._uses_code:
        rehearse = layout.command("explore", "--rehearse")
        step = f"No check runs your code, so try it first: {rehearse}\n{step}"
    step = result._renamed or step
    advice = [f for f in findings if f.severity == "warning" and f not in blocking]
    notes = [finding for finding in findings if finding.severity == "note"]
    in_a_note = result._with_notes and any(f.code == "power.detectable_gain" for f in notes)
    closing = tally(findings)
    if notes and not result._with_notes:
        closing += f" For {counted(len(notes), 'note')}, add --notes."
    text = paragraphs(
        findings_text([*errors, *blocking]),
        "" if errors else how_to_accept(blocking, result._has_accept),
        findings_text(advice),
        findings_text(notes) if result._with_notes else "",
        "" if blocking or in_a_note else _power_text(result),
        design_tables(result.designs) if result._with_notes or not blocking else "",
        "\n".join(f"Wrote {path}" for path in result.figures),
        closing,
    )
    return result.worded(text, step)


def _power_text(result: CheckResult) -> str:
    lines, further = [], {name: own["power"] for name, own in result.hypotheses.items()}
    for name, power in {MAIN: result.power, **further}.items():
        title = f"Power of {name}" if result.hypotheses else "Power"
        if power.statement:
            lines.append(f"{title}: {power.statement}\n{power.advice}".rstrip())
    return paragraphs(*lines)


def rehearse(result: RehearsalResult) -> CommandResult:
    failed = result._failures
    text = paragraphs(
        f"The whole plan ran on shuffled targets ({result._fits:,} fits). "
        "Its scores mean nothing, and are neither shown nor kept."
        if result._fits or not result._items
        else "",
        calls.rehearsed(result._items) if result._items else "",
        f"Settings that failed in a fold: {len(failed)}. The first: {failed[0]}" if failed else "",
    )
    return result.worded(text, _after_fitting(result._state))


def lock(result: LockResult) -> LockResult:
    return _new_lock(result, "Locked" if result._written else "Already locked")


def amend(result: LockResult) -> LockResult:
    return _new_lock(result, "Amended")


def bind(result: LockResult) -> LockResult:
    return _new_lock(result, f"Bound the {' and '.join(result._filled)}")


def keygen(result: KeyResult) -> FileResult:
    private, public = result.files
    text = (
        f"Private key (keep it to yourself): {private}\n"
        f"Public key (give it to examiners): {public}\n"
        f"Fingerprint: {result._fingerprint}"
    )
    if not result._guarded:
        text += "\nThe key has no passphrase, so anybody who gets that file can sign as you."
    return result.worded(
        text, f"Sign a student's packet: planner approve PACKET --key {quoted(private)}"
    )


def declare(result: StatusResult) -> StatusResult:
    return _standing(result, "Recorded the deviation.")


def folds(result: ExportResult) -> FileResult:
    step = next_step(result._state)
    if result._external:
        command = result._state.layout.command("submit", submit_options(*result._external[0]))
        step = f"Train on these folds, then: {command}"
    lines = [f"Wrote {path}" for path in result.files]
    if columns := result._score_columns:
        more = ", and so on" if len(columns) > 3 else ""
        lines.append(f"As classes.txt beside them says, {', '.join(columns[:3])}{more}.")
    return result.worded("\n".join(lines), step)


def submit(result: StatusResult) -> StatusResult:
    assert result._state
    what = result._state.lock.experiment.main.task.kind.wording.submitted
    return _standing(result, f"Imported the {what} of {result._submitted}. Results now exist.")


def run(result: "PublicRunResult") -> "PublicRunResult":
    from planner.report.render import summary_text

    remark = result._comment and f"The keeper's comment: {inline(result._comment)}"
    text = paragraphs(summary_text(result._run), remark, result._pilot, f"Report: {result.report}")
    return result.worded(text, _after_fitting(result._run.state))


def status(result: StatusResult) -> StatusResult:
    said, state, differences = _standing(result), result._state, result.differences
    if state is None or state.stage == "draft":
        return said
    lines = [f"Differs from the lock now:\n{listed(differences)}"] if differences else []
    if result._problem:
        lines.append(f"The data could not be compared with the lock. {result._problem}")
    if not result._has_draft:
        lines.append("There is no draft to compare with the lock.")
    step = said.next_step
    if any(d.severity == "major" for d in differences) and not state.lock.content.pending:
        step = f"Undo the change, or record it: {state.layout.command('amend', '--reason TEXT')}"
        step = "\n".join(filter(None, [locked_versions(major(differences)), step]))
    closing = paragraphs(*lines) or "Draft, data, code and libraries match the lock."
    return result.worded(paragraphs(said.text, closing), step)


def overview(result: OverviewResult) -> OverviewResult:
    studies, folder = tuple(map(_standing, result.studies)), result._folder
    rows: list[tuple[str, ...]] = [
        ("Study", "Stage", "Approval", "Verdict", "Status", "Deviations")
    ]
    for study in studies:
        assert study.path
        departures = those_that_count(study.deviations)
        count = f"{len(departures)} ({len(major(departures))} major)" if departures else "0"
        if study._received:  # it tells of its own amendment, and not of the whole record
            count = f"at least {count}" if departures else "-"
        verdict, status = _verdicts_and_statuses(study)
        if study.accepted:
            verdict += f" ({counted(len(study.accepted), 'accepted finding')})"
        facts = study.stage, study.approval, verdict, status
        shown = study.path.relative_to(folder.absolute()).as_posix()
        rows.append((inline(shown), *map(words, facts), count))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    table = "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    damaged = [study.text for study in studies if study.stage == "damaged"]
    text = paragraphs(table, *damaged) if studies else f"There is no study under {folder}."
    step = "Look at one: planner status PLAN"
    if not studies:
        step = "Start one: planner init DATA --target COLUMN"
    elif len(studies) == 1 and studies[0].path:
        only = folder / studies[0].path.relative_to(folder.absolute())
        step = f"Look at it: planner status {quoted(only)}"
    return replace(result, studies=studies).worded(text, step)


def _verdicts_and_statuses(study: StatusResult) -> tuple[str, str]:
    """Sum up all hypotheses of a study or a packet, for its line in the overview."""
    hypotheses = study._state.hypotheses if study._state and study.lock else study._reported
    if hypotheses:
        verdicts = [each.verdict for each in hypotheses.values()]
        statuses = [_status_word(each) for each in hypotheses.values()]
        return _tallied(verdicts), _tallied(statuses)
    if study.verdict and study._has_several:  # A packet of format 2 reports `main` alone.
        return f"{MAIN}: {study.verdict}", f"{MAIN}: {study.status}"
    return study.verdict or "-", study.status or "-"


def _tallied(values: Sequence[str | None]) -> str:
    """Give the value that all hypotheses share, or else say how many have each."""
    if len(set(values)) == 1:
        return values[0] or "-"
    counts = Counter(value or "not run" for value in values)
    return ", ".join(f"{count} {value}" for value, count in sorted(counts.items()))


def log(result: LogResult) -> LogResult:
    lines = [f"{n:>3}  {entry.time}  {entry.summary}" for n, entry in enumerate(result.events, 1)]
    text = "\n".join([*lines, f"Head: {result.head}"]) if lines else "Nothing is recorded yet."
    return result.worded(text, next_step(result._state))


def errors(result: ReviewResult) -> ReviewResult:
    path, sampled, done = result.path, result.sampled, sum(result.counts.values())
    options = options_for(result._evaluation)
    if result._named:
        options += " --file FILE"
    again = result._state.layout.command("errors", options.strip())
    step = f"Give each row a category, save the sheet, then: {again}"
    if result._exported:
        return result.worded(f"Wrote {sampled} of the candidate's errors to {path}", step)
    lines = [f"{done} of {sampled} sampled errors in {path} have a category."]
    lines += [
        f"  {inline(category)}: {count}" for category, count in result.counts.items() if count
    ]
    if result._report:
        lines.append(f"Report: {result._report}")
    return result.worded("\n".join(lines), next_step(result._state) if done == sampled else step)


def report(result: ExportResult) -> FileResult:
    others = f" (and {len(result.files) - 1} files beside it)" if len(result.files) > 1 else ""
    return result.worded(f"Report: {result.path}{others}", next_step(result._state))


def verify(result: VerifyResult) -> VerifyResult:
    state, differences = result._state, result.differences
    facts = [
        "The record is consistent.",
        f"Lock v{state.lock.version}: {result.lock}",
        f"Head: {result.head}",
        f"Approval: {result._approval.description}",
        *(f"{label}: {fact}" for label, fact in _only_hypothesis(state).items()),
    ]
    facts += [f"Test labels: {result._release}"] if result._release else []
    if result.sealed:
        facts.append("Sealed: yes, by a key that you trust.")
    elif result._why_not_sealed:
        facts.append(f"Sealed: not shown, since {result._why_not_sealed}.")
    text = paragraphs(
        "\n".join(facts),
        _several_hypotheses(state),
        accepted_text(result.accepted),
        exchange.page_warning(result.page_differences),
        _deviations(state),
        "\n  ".join([f"{RELATED}:", *map(related_line, result.related)]) if result.related else "",
        f"Differs from the lock now:\n{listed(differences)}" if differences else "",
        "\n  ".join([_OLDER, *result.todays_rules]) if result.todays_rules else "",
        "\n  ".join(["Checked:", *result.checked]),
        "\n  ".join(["Could not check:", *result.not_checked]),
    )
    return result.worded(text, _to_reproduce(result) if state.finished_runs else next_step(state))


def _to_reproduce(result: VerifyResult) -> str:
    layout, data = result._state.layout, result._given_data
    if result._lacks_outputs:
        return "To score it again, ask the author for a bundle with the data."
    verb = "Score it again" if result._state.lock.experiment.has_only_items else "Refit it"
    if result._lacks_data:
        return f"{verb}, once you have the data: {layout.command('reproduce', '--data PATH')}"
    return f"{verb}: {layout.command('reproduce', f'--data {quoted(data)}' if data else '')}"


def reproduce(result: "ReproduceResult") -> "ReproduceResult":
    lines = []
    for f in result.differing_folds:
        named = "evaluation" in f or result._run.has_several
        where = f"{f.get('evaluation', MAIN)}: " if named else ""
        same = f["original"] == f["refit"]
        refit = "again, from other predictions" if same else f"then {f['refit']}"
        lines.append(f"{where}{f['model']}, fold {f['fold']}: {f['original']} {refit}")
    more = [f"and {len(lines) - _MOST_LISTED} more"] if len(lines) > _MOST_LISTED else []
    changed = [
        f"{name}: {old} then {new}" for name, (old, new) in result.differing_versions.items()
    ]
    text = paragraphs(
        _refit_outcome(result),
        calls.reproduced(result),
        _refit_verdicts(result._run),
        accepted_text(result.accepted),
        "\n  ".join(["Folds that differ:", *lines[:_MOST_LISTED], *more]) if lines else "",
        *result.likely_causes,
        "\n  ".join([_OLDER, *result.todays_rules]) if result.todays_rules else "",
        _environment(result, changed),
        f"Pinned requirements of the original run: {result.requirements}",
    )
    step = f"Read the report: {result.report}"
    if result.outcome != "identical" and not (result.locked_env or result.called_again):
        step += "\nTo refit under the original Python and libraries, add --locked-env."
    return result.worded(text, step)


def _environment(result: "ReproduceResult", changed: Sequence[str]) -> str:
    if not result.locked_env:
        return "\n  ".join(["Versions that differ:", *changed]) if changed else ""
    if not result.not_matched:
        return "The refit ran under the recorded Python and library versions."
    return "\n  ".join(["The locked environment could not match:", *result.not_matched])


def _after_fitting(state: StudyState) -> str:
    if state.stage == "draft":
        return f"Explore again, or when the plan is settled: {state.layout.command('lock')}"
    return next_step(state)


def _new_lock(result: LockResult, done: str) -> LockResult:
    file = result._state.layout.relative(result.path)
    text = paragraphs(
        findings_text([finding for finding in result.findings if finding.severity == "warning"]),
        f"{done}: {file}\n{result.lock}\nFingerprint: {short(result.lock)}",
        f"Recorded changes:\n{listed(result.deviations)}" if result.deviations else "",
        _lowered_statuses(result._state),
    )
    return result.worded(text, next_step(result._state))


def _standing(result: StatusResult, opening: str = "") -> StatusResult:
    state = result._state
    if result._received:
        return exchange.received(result)
    if state is None:
        return result.worded(result._problem, "")
    if result._renamed:
        return result.worded(f"{result.study}: no record under this name.", result._renamed)
    if result.lock is None:
        first = f"Replace each {MARK} ...> mark, then" if result._has_marks else "Check it"
        step = f"{first}: {state.layout.command('check')}"
        return result.worded(f"{result.study}: a draft, not locked yet.", step)
    facts = {
        "Study": inline(result.study),
        "Stage": words(result.stage),
        "Lock": f"v{result.version}, fingerprint {short(result.lock)}",
        "Approval": state.approval.description,
        **_only_hypothesis(state),
    }
    table = "\n".join(f"{name:<9} {fact}" for name, fact in facts.items())
    text = paragraphs(
        opening,
        table,
        _several_hypotheses(state),
        accepted_text(result.accepted),
        _deviations(state),
    )
    return result.worded(text, next_step(state))


def _only_hypothesis(state: StudyState) -> dict[str, str]:
    """Give the verdict and the status as facts of the study, unless it has several hypotheses."""
    if len(state.hypotheses) > 1:
        return {}
    (only,) = state.hypotheses.values()
    verdict = "none yet"
    if state.finished_runs:
        run = state.finished_runs[-1]
        verdict = verdict_in_scope(only.verdict, only.scope)
        verdict += f" (run {run.number}, lock v{run.lock.version})"
        if len(state.finished_runs) > 1 or only.first_verdict != only.verdict:
            verdict += f"; first verdict: {only.first_verdict}"
    return {"Verdict": words(verdict), "Status": _with_reasons(only)}


def _several_hypotheses(state: StudyState) -> str:
    """Give each hypothesis a line, unless the study has only one."""
    if len(state.hypotheses) == 1:
        return ""
    lines = ["Hypotheses:"]
    if state.finished_runs:
        run = state.finished_runs[-1]
        lines = [f"Hypotheses, after run {run.number} of lock v{run.lock.version}:"]
    for name, each in state.hypotheses.items():
        verdict = _verdict_and_first(each.verdict, each.scope, each.first_verdict)
        lines.append(f"  {name}: {verdict}, {_with_reasons(each)}")
    return "\n".join(lines)


def _refit_verdicts(run: RunResult) -> str:
    from planner.report.prose import result_sentence

    if not run.has_several:
        sentence = result_sentence(run.first.hypothesis, run.first.verdict)
        return paragraphs(sentence, say("status.in_terminal", standing=_with_reasons(run.first)))
    lines = ["Hypotheses:"]
    for name, each in run.hypotheses.items():
        scope = each.hypothesis.resampling.claim_scope
        verdict = _verdict_and_first(each.verdict.verdict, scope, each.first_verdict)
        lines.append(f"  {name}: {verdict}, {_with_reasons(each)}")
        lines.append(f"    {result_sentence(each.hypothesis, each.verdict)}")
    return "\n".join(lines)


def _lowered_statuses(state: StudyState) -> str:
    """Tell of each hypothesis that is not confirmatory."""
    code = "status.of_hypothesis_in_terminal" if len(state.hypotheses) > 1 else "status.in_terminal"
    lines = []
    for name, each in state.hypotheses.items():
        if each.status_reasons:
            lines.append(say(code, name=name, standing=_with_reasons(each)))
    return "\n".join(lines)


def _verdict_and_first(verdict: VerdictWord | None, scope: str, first: VerdictWord | None) -> str:
    text = verdict_in_scope(verdict, scope)
    if first and first != verdict:
        text += f" (first verdict: {words(first)})"
    return text


def _with_reasons(hypothesis: HypothesisState | HypothesisResult) -> str:
    status = say("status.before_reasons", status=_status_word(hypothesis))
    return " ".join([status, *hypothesis.status_reasons])


def _status_word(hypothesis: HypothesisState | HypothesisResult) -> str:
    """What will lower the status is worth knowing early. Nothing is confirmatory before a run."""
    if hypothesis.verdict is None and hypothesis.status == "confirmatory":
        return say("status.no_result")
    return hypothesis.status


def _deviations(state: StudyState) -> str:
    deviations, departures = state.deviations, state.counted_deviations
    others = {
        "Revisions before any result": [each for each in deviations if each.revision],
        "Added post hoc": [each for each in deviations if each.post_hoc and not each.put_back],
        "Amended and put back, with nothing run in between": [d for d in deviations if d.put_back],
    }
    return paragraphs(
        f"Deviations:\n{listed(departures)}" if departures else "No deviations recorded.",
        *(f"{title}:\n{listed(each)}" for title, each in others.items() if each),
    )


def _refit_outcome(result: "ReproduceResult") -> str:
    within = f"within {result.tolerance:g} (as a share, for scores above 1)"
    if result.outcome == "identical" and result._run.lock.experiment.has_only_items:
        what = "output" if result.called_again else "score"
        return f"Identical: every {what} of run {result.run} came again."
    if result.outcome == "identical":
        return f"Identical: every prediction of run {result.run} came again."
    if result.outcome == "same_verdict":
        return f"Same verdict, with every fold score {within}."
    if result._changed_verdicts and result._run.has_several:
        changes = (
            f"the verdict of {name} was {words(before)} and is {words(after)}."
            for name, (before, after) in result._changed_verdicts.items()
        )
        return " ".join(["Different:", *changes])
    if result.verdict == result.original_verdict:
        return f"Different: the verdict is the same, but not every fold score is {within}."
    return words(f"Different: the verdict was {result.original_verdict} and is {result.verdict}.")
