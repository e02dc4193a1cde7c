"""The first screen shows the verdict, how far it counts, and every deviation."""

from typing import Literal

from planner.core.deviations import Deviation, by_occasion, those_that_count
from planner.core.digests import short
from planner.core.message import say
from planner.core.numbers import level, p_statement
from planner.core.words import capital, counted, inline, listing, sentences, words
from planner.record.runs import Attempt
from planner.report.beside_verdict import (
    RELATED,
    accepted_boxes,
    among_plans,
    encoder_caveats,
    related_line,
)
from planner.report.changes import changes_table
from planner.report.document import (
    Block,
    Box,
    Bullets,
    Facts,
    Mark,
    Paragraph,
    Table,
    Tone,
    aside,
    fact,
    facts,
    number_columns,
    text_columns,
)
from planner.report.plan_words import across
from planner.report.prose import VERDICT_WORDS, caveats_on, name_of_test, result_sentence
from planner.report.sections.scores import CLAUSES
from planner.trust.results import HypothesisResult, RunResult

# Only a verdict is ever green, since a green "confirmatory" reads as "confirmed".
_STATUS_STYLES: dict[str, Tone | Literal["muted"]] = {
    "confirmatory": "muted",
    "unverified": "caution",
    "exploratory": "caution",
    "deviated": "alert",
}
_MOMENTS = {
    "before_approval": "before approval",
    "before_any_run": "before any run",
    "during_run": "during the run",
    "after_results": "after results existed",
}
_DECISIONS = {
    "approved": "approved",
    "changes_requested": "changes requested",
    "pending": "none yet",
    "not_needed": "not needed",
    None: "none recorded",
}


def opening(run: RunResult, *, brief: bool = False) -> tuple[Block, ...]:
    if run.is_exploration:
        return (verdict_box(run.first), _standing(run))
    return (
        *_superseded(run),
        *(questions(run, brief=brief) if run.has_several else [verdict_box(run.first)]),
        *accepted_boxes(run.lock.accepted),
        *(
            box
            for each in run.hypotheses.values()
            for box in _first_verdict(each, named=run.has_several)
        ),
        _status_line(run) if brief else _standing(run),
        *_earlier_looks(run),
        *_open_differences(run),
        *_deviations(run),
    )


def verdict_box(result: HypothesisResult) -> Box:
    verdict = result.verdict
    counts = result.status == "confirmatory"
    title = result.hypothesis.resampling.scoped(VERDICT_WORDS[verdict.verdict])
    title += "" if counts else f" ({result.status})"
    # A negative result is a finding, so it gets no colour of alarm.
    tone: Tone = "good" if verdict.verdict == "supported" and counts else "neutral"
    caveats = [
        *dict.fromkeys(filter(None, (verdict.comparison.note, *caveats_on("result", verdict))))
    ]
    caveats += encoder_caveats(result)
    if (corrected := verdict.corrected_comparison) and corrected.interval:
        scale = result.hypothesis.scale(verdict)
        caveats.insert(
            0,
            f"The {name_of_test(corrected)}, which decides nothing here, gives a "
            f"{level(corrected.level)} interval of {scale.cells(corrected)[1]} "
            f"({p_statement(corrected.p, scale.alpha)}).",
        )
    means = {key: model.mean for key, model in verdict.models.items()}
    strong, trivial = means["strong"], means.get("trivial")
    sign = 1 if verdict.higher_is_better else -1
    if strong is not None and trivial is not None and sign * (strong - trivial) <= 1e-12:
        caveats.insert(0, "The strong baseline did no better than the trivial one.")
    caveats += filter(None, [among_plans(result)])
    sentence = Paragraph(result_sentence(result.hypothesis, verdict))
    blocks = (sentence, aside(" ".join(caveats))) if caveats else (sentence,)
    return Box(title, tone, blocks, headline=True)


def _standing(run: RunResult) -> Facts:
    if run.has_several:
        status = fact("Status", *_reasons_by_hypothesis(run))
    else:
        only = run.first
        reasons = only.status_reasons or (say("status.confirmatory_means"),)
        status = fact("Status", Mark(only.status, _STATUS_STYLES[only.status]), *reasons)
    if run.is_exploration:
        note = "None. This ran the draft, which is not registered, so it confirms nothing."
        return facts(status, fact("Lock", note))
    return facts(
        status,
        fact("Approval", run.approval.description),
        fact("Test labels", run.release),
        fact("Lock", Mark(run.lock.id, "code")),
        fact("Runs", _runs(run.attempts)),
        fact("Deviations", _deviation_count(run.counted_deviations)),
    )


def _status_line(run: RunResult) -> Facts:
    approval = run.approval
    count = "" if run.counted_deviations else ", no deviations recorded"
    lines = [f"{run.first.status}{count} (lock {short(run.lock.id)})", *run.first.status_reasons]
    if run.has_several:
        lines = _reasons_by_hypothesis(run) or [
            f"all confirmatory{count} (lock {short(run.lock.id)})"
        ]
    shows_approval = approval.needed or approval.state != "none"
    return facts(
        fact("Status", *lines),
        fact("Approval", approval.description if shows_approval else ""),
        fact("Test labels", run.release),
        fact("Runs", _runs(run.attempts)),
    )


def _earlier_looks(run: RunResult) -> list[Box]:
    related = dict.fromkeys(
        related_line(other) for each in run.hypotheses.values() for other in each.related
    )
    shared = [
        f"{each.key}: {among_plans(each)}" for each in run.hypotheses.values() if among_plans(each)
    ]
    others = (Bullets((*related, *(shared if run.has_several else ()))),)
    stated = [text for each in run.hypotheses.values() for text in each.admitted]
    warnings = run.lock.content.warnings
    stated += [each.reason for each in warnings if each.code == "history.rows_seen" and each.reason]
    said = Bullets(tuple(map(inline, dict.fromkeys(stated))))
    boxes = []
    if related:
        boxes.append(Box(RELATED, "neutral", others))
    if stated:
        boxes.append(Box("Earlier looks, in the author's words", "neutral", (said,)))
    return boxes


def _reasons_by_hypothesis(run: RunResult) -> list[str]:
    names: dict[str, list[str]] = {}
    for each in run.hypotheses.values():
        for reason in each.status_reasons:
            names.setdefault(reason, []).append(each.key)
    return [f"{listing(concerned)}: {reason}" for reason, concerned in names.items()]


def _runs(attempts: tuple[Attempt, ...]) -> str | None:
    if len(attempts) < 2:
        return None
    outcomes = [attempt.outcome for attempt in attempts]
    tally = (f"{outcomes.count(outcome)} {outcome}" for outcome in dict.fromkeys(outcomes))
    return f"{len(attempts)} attempts: {listing(tally)}."


def _deviation_count(deviations: tuple[Deviation, ...]) -> str:
    if not deviations:
        return "no deviations recorded"
    major = sum(deviation.severity == "major" for deviation in deviations)
    late = sum(deviation.after_results for deviation in deviations)
    return f"{len(deviations)} recorded: {major} major, {late} after results existed."


def _superseded(run: RunResult) -> list[Box]:
    lines = [
        f"Run {later.run} came later, under lock version {later.version}: {_ending(run, later)}"
        for later in run.attempts
        if later.run > run.number
    ]
    newest = run.state.lock.version
    if newest > run.written_lock.version:
        lines.append(
            f"The newest lock is version {newest}. "
            f"The results here belong to version {run.written_lock.version}."
        )
    title = f"The study has moved on since run {run.number}, which this report shows"
    return [Box(title, "caution", (Bullets(tuple(lines)),))] if lines else []


def _ending(run: RunResult, attempt: Attempt) -> str:
    if verdicts := run.verdicts_in(attempt):
        if run.has_several:
            said = listing(f"{words(word)} for {name}" for name, word in verdicts.items())
        else:
            said = words(verdicts[run.first.key])
        lost = ", and its files are lost" if attempt.lost_verdicts else ""
        return f"its verdict was {said}{lost}."
    if attempt.outcome == "finished":
        return "it did not test this hypothesis."
    if attempt.outcome == "unscored":
        return "its predictions have not been scored, since the labels are sealed."
    return "it failed." if attempt.outcome == "failed" else "it did not finish."


def _first_verdict(result: HypothesisResult, *, named: bool) -> list[Box]:
    first = next((each for each in result.run.attempts if each.verdict_of(result.key)), None)
    which = f" of {result.key}" if named else ""
    if word := result.forgotten_verdict or (first and first.lost_verdicts.get(result.key)):
        why = "This study's ledger does not show that run."
        if first and not result.forgotten_verdict:
            why = f"The files of run {first.run}, under lock version {first.version}, are lost."
        colour: Tone = "neutral" if word == result.verdict.verdict else "caution"
        return [Box(f"First verdict{which}: {words(word)}", colour, (Paragraph(why),))]
    if first is None or first.run >= result.run.number:
        return []
    verdict = first.verdicts[result.key]
    # In its own clauses' words: only they were rounded against the limits of that plan.
    found = [c.detail for c in verdict.clauses if c.name == "strong"]
    found += [
        f"{CLAUSES[clause.name]}: {clause.outcome}."
        for clause in verdict.clauses
        if clause.name != "strong" and clause.outcome != "met"
    ]
    judged = f"Run {first.run}, under lock version {first.version}, judged {verdict.metric_label}."
    text = " ".join([judged, *found])
    tone: Tone = "neutral" if verdict.verdict == result.verdict.verdict else "caution"
    return [Box(f"First verdict{which}: {words(verdict.verdict)}", tone, (Paragraph(text),))]


def _open_differences(run: RunResult) -> list[Box]:
    found = run.open_differences
    if not found:
        return []
    text = (
        "The draft, data, code or libraries now differ from the newest lock. "
        "None of the results here reflect that."
    )
    title = f"{counted(len(found), 'present difference')}, neither recorded nor run"
    tone: Tone = "alert" if any(d.severity == "major" for d in found) else "caution"
    return [Box(title, tone, (Paragraph(text), changes_table("open", found, "Locked", "Now")))]


def _deviations(run: RunResult) -> list[Box]:
    """Changes that share their circumstances, as one amendment's do, share a box."""
    groups = enumerate(by_occasion(run.deviations), 1)
    return [_deviation_box(number, group, named=run.has_several) for number, group in groups]


def _deviation_box(number: int, group: list[Deviation], *, named: bool) -> Box:
    first = group[0]
    when = _MOMENTS[first.when or ("after_results" if first.after_results else "before_any_run")]
    version = f" (lock version {first.version})" if first.version else ""
    details = facts(
        fact("Reason", first.reason or "none given"),
        fact("Category", words(first.category or "none given")),
        fact("Effect", f"in the author's view: {first.effect}" if first.effect else "none stated"),
        fact("Supervisor's decision", _DECISIONS[first.decision]),
        fact("Verdict", *_verdicts(those_that_count(group), named=named)),
    )
    major = any(deviation.severity == "major" for deviation in group)
    tone: Tone = "neutral" if not major else "alert" if first.after_results else "caution"
    title = f"{'deviation' if len(group) == 1 else 'deviations'} {when}{version}"
    if first.revision:
        tone, title = "neutral", f"revision before any result{version}"
    elif first.put_back:
        tone, title = "neutral", f"amended and put back, with nothing run in between{version}"
    elif first.post_hoc:
        title = f"added post hoc{version}"
    changes = changes_table(f"deviation-{number}", group, "Planned", "Actual")
    # What the tool merely noticed, such as another library version, has no reason to give.
    noticed = not (major or first.reason or first.effect) and first.decision == "not_needed"
    same = all(v.before in (None, v.after) for each in group for v in each.verdicts)
    return Box(capital(title), tone, (changes,) if noticed and same else (changes, details))


def _verdicts(group: tuple[Deviation, ...], *, named: bool) -> list[str]:
    """There is a line for each hypothesis that these changes bear on."""
    changes = dict.fromkeys(change for each in group for change in each.verdicts)
    named = named or len(changes) > 1
    lines = []
    for change in changes:
        before = words(change.before or "never run")
        if group[0].run_after is not None:
            line = f"as planned: {before}; as changed: {words(change.after or 'not run')}"
        else:
            line = f"{before} when this was recorded; no run has finished since"
        lines.append(f"{change.hypothesis}, {line}" if named else line)
    return lines


def questions(run: RunResult, *, brief: bool) -> list[Block]:
    """What all rows share, be it the metric or the level, stands once in the heading."""
    metrics = {each.verdict.metric_label for each in run.hypotheses.values()}
    levels = {level(each.verdict.comparison.level) for each in run.hypotheses.values()}
    rows, claims = [], []
    for each in run.hypotheses.values():
        verdict = each.verdict
        gain, interval, p = each.hypothesis.scale(verdict).cells(verdict.comparison)
        if len(metrics) > 1:
            gain += f" {verdict.metric_label}"
        if verdict.comparison.interval and len(levels) > 1:
            interval += f" ({level(verdict.comparison.level)})"
        if (claim := each.hypothesis.criterion.claim) != "superiority":
            p, named = "–", claim.replace("_", "-")
            claims.append(f'"{each.key}" claims {named}, which rests on the interval alone.')
        if scope := each.hypothesis.resampling.claim_scope:
            claims.append(f'"{each.key}" is a claim about {scope}.')
        tested = ("–", "–") if verdict.verdict == "not_tested" else (interval, p)
        name = each.key if brief else f"{each.hypothesis.question} ({each.key})"
        rows.append((name, *_marks(each), gain, *tested))
    gain_title = f"Gain in {metrics.pop()}" if len(metrics) == 1 else "Gain"
    interval_title = f"{levels.pop()} interval" if len(levels) == 1 else "Interval"
    columns = text_columns("Hypothesis", "Verdict", "Status")
    columns += number_columns(gain_title, interval_title, "p")
    note = across(run.lock.experiment, run.lock.plan.test.alpha)
    return [Table("questions", "", columns, tuple(rows)), aside(sentences(note, *claims))]


def _marks(result: HypothesisResult) -> tuple[Mark, Mark]:
    word, counts = result.verdict.verdict, result.status == "confirmatory"
    return (
        Mark(capital(words(word)), "good" if word == "supported" and counts else "strong"),
        Mark(result.status, _STATUS_STYLES[result.status]),
    )
