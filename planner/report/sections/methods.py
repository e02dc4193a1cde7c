"""A LaTeX macro gives the methods in this one paragraph."""

from planner.core.digests import short
from planner.core.message import say
from planner.core.numbers import stated
from planner.core.words import counted, listing, stop, words
from planner.report import plan_words
from planner.report.plan_words import mention
from planner.report.prose import name_of_test
from planner.report.text import clean
from planner.trust.results import HypothesisResult, Result


def methods_paragraph(result: HypothesisResult) -> str:
    hypothesis, verdict = result.hypothesis, result.verdict
    candidate, strong = hypothesis.candidate, hypothesis.strong
    others = [learner for learner in hypothesis.learners if learner.is_secondary]
    trains, target = hypothesis.resampling.trains, hypothesis.task.data.target_name
    unit, trivial = "row" if trains else "item", words(hypothesis.trivial_strategy)
    libraries = result.run.environment.versions
    tools = [f"{n} {libraries[n]}" for n in ("evalplan", "scikit-learn") if n in libraries]
    rivals = mention(strong.name)
    if trivial:
        rivals += f" and with a trivial baseline ({trivial})"
    sentences = [
        f"We compare {mention(candidate.name)} with {rivals}"
        + f" on {counted(verdict.rows, unit)} of {hypothesis.task.describe()}"
        + (f", {hypothesis.task.kind.wording.aim} {target}." if target else "."),
        stop(f"The candidate is: {candidate.describe()}"),
        stop(f"The strong baseline is: {strong.describe()}"),
        f"We use {plan_words.design(hypothesis)} (seed {hypothesis.seed}), with the same test "
        "rows for every model."
        if trains
        else "Every system is scored on every item.",
        *plan_words.split_rules(hypothesis, result.locked.folds),
        *plan_words.selection(hypothesis, result.locked.folds),
        budgets(result) if trains else "",
        f"The primary metric is {verdict.metric_label}, and the test is two-sided at alpha "
        f"{stated(hypothesis.test.alpha)} ({name_of_test(verdict.comparison)}).",
        *plan_words.metric_options(hypothesis),
        "Rows with no target are left out."
        if hypothesis.task.data.missing_target == "drop"
        else "",
        f"Comparisons with {listing(e.name for e in others)} are secondary." if others else "",
        plan_words.success_rule(hypothesis, verdict.metric_label),
        *_registration(result),
        f"The analysis ran with {listing(tools)}." if tools else "",
    ]
    return clean(" ".join(filter(None, sentences)))


def budgets(result: Result) -> str:
    parts = []
    for learner in result.hypothesis.learners[:2]:
        known = learner.transparent or learner.budget > 1 or learner.model.tune
        size = counted(learner.budget, "setting") if known else "not on record"
        size = "none" if learner.model.column else size
        parts.append(f"{size} for {mention(learner.name)}")
    return f"The search budget is {listing(parts)}."


def _registration(result: HypothesisResult) -> list[str]:
    if result.run.is_exploration:
        return [say("status.of_draft")]
    count, lock = len(result.run.counted_deviations), result.run.written_lock
    deviations = f"{counted(count, 'deviation')} recorded" if count else "no deviations recorded"
    return [
        say(
            "status.of_run",
            version=lock.version,
            lock=short(lock.id),
            status=result.status,
            deviations=deviations,
        ),
        *map(stop, result.status_reasons),
    ]
