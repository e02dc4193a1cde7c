"""This module words how far the results count: the lock, the status and every deviation."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from planner.core.deviations import Deviation, by_occasion
from planner.core.digests import short
from planner.core.message import argument, code_of, formal, say
from planner.core.words import capital, listing, named, number, sentences, stop, words
from planner.measures.table import METRICS
from planner.record.runs import Attempt
from planner.report.chapter.step_terms import value_term
from planner.report.chapter.terms import WARNING_TERMS, questions
from planner.report.links import cite
from planner.stats.methods import METHODS
from planner.trust.results import HypothesisResult, RunResult

FIELD_TERMS = {
    "question": "the wording of the question",
    "people": "the list of people",
    "seed": "the random seed",
    "data": "the data",
    "data.target": "the outcome",
    "data.positive": "the positive class",
    "data.features": "the set of features",
    "data.exclude": "the set of features",
    "data.only": "the subset of the data",
    "data.file": "the location of the data",
    "data.name": "the name of the data",
    "data.source": "the citation of the data",
    "data.description": "the description of the data",
    "data.row_noun": "the word for an observation",
    "data.group_noun": "the word for a group",
    "data.time_noun": "the word for a time point",
    "data.unit": "the name of the outcome's unit",
    "data.rows": "the number of observations",
    "splits": "the evaluation design",
    "splits.folds": "the number of folds",
    "splits.repeats": "the number of repetitions",
    "splits.test_size": "the size of the test set",
    "metric": "the definition of the metric",
    "metric.primary": "the primary metric",
    "metric.secondary": "the set of secondary metrics",
    "metric.why": "the reason for the metric",
    "candidate": "the candidate model",
    "candidate.name": "the name of the candidate",
    "candidate.tune": "the candidate's search space",
    "baselines": "the set of baselines",
    "baselines.strong": "the strong baseline",
    "baselines.strong.name": "the name of the strong baseline",
    "baselines.strong.tune": "the strong baseline's search space",
    "baselines.trivial": "the trivial baseline",
    "ablations": "the set of ablations",
    "selection": "the selection procedure",
    "selection.threshold": "the choice of threshold",
    "selection.inner_folds": "the number of inner folds",
    "test": "the test procedure",
    "test.method": "the statistical test",
    "test.pairs": "the number of pairs of halves",
    "test.alpha": "the significance level",
    "test.across": "the correction across hypotheses",
    "slices": "the definition of the subgroups",
    "error_review": "the plan for reviewing errors",
    "success": "the success criterion",
    "success.claim": "the kind of claim",
    "success.min_gain": "the required gain",
    "success.margin": "the margin",
    "success.max_slice_drop": "the allowed loss in a subgroup",
    "success.max_gap": "the allowed gap between subgroups",
    "test.spread": "the spread that a pilot gave",
    "hypotheses": "the set of hypotheses",
    "datasets": "the collection of data sets",
    "accept": "the answer to a warning",
    "reproducibility": "the notes on reproducibility",
    "plan": "the plan",
    "code": "the code of a model",
    "environment": "the software environment",
    "approval": "the approval",
}
_VALUED = re.compile(
    r"seed|data\.(target|positive|rows)|splits\.(folds|repeats|test_size)|metric\.primary"
    r"|baselines\.trivial|selection\.\w+|test\.(method|alpha|across)|success\.(claim|m\w+)"
    r"|environment\..*"
)
"""The values of these fields mean something to a reader, and are no paths or digests."""
_TOLD = ("reason.changed", "reason.unapproved")
_APPROVAL = {
    "recorded": "The author recorded the supervisor's approval, which was not signed.",
    "signed": "The plan was approved with a digital signature, made with a key whose owner has not "
    "been checked.",
    "trusted": "The plan was approved with a digital signature, made with a trusted key.",
}


def standing_paragraph(run: RunResult) -> str:
    lock, runs = run.written_lock, list(run.hypotheses.values())
    version = f"version {lock.version} of " if lock.version > 1 else ""
    ahead = " before the run" if all(each.status == "confirmatory" for each in runs) else ""
    approval = run.approval
    exposures = (text for each in runs for text in each.admitted)
    said = [
        f"The analysis followed {version}a written plan, which was locked{ahead} under the "
        f"fingerprint {short(lock.id)}."
    ]
    if approval.state in _APPROVAL:
        said.append(_APPROVAL[approval.state])
    elif approval.needed:
        said.append("The required approval was not recorded.")
    if approval.changes_requested or approval.objected:
        said.append("Changes were requested, and no signed approval has followed.")
    for exposure in dict.fromkeys(filter(None, exposures)):
        said.append(
            f"The author declared this earlier contact with the data: {named(stop(exposure))}"
        )
    if run.release:
        said.append(
            "A signed release states that the labels of the test set were withheld by their keeper "
            "until the predictions had been fixed. The owner of its key has not been checked."
        )
    return sentences(
        *said,
        *_deviations(run),
        *dict.fromkeys(_other_runs(run)),
        *_other_plans(runs),
        *_unrecorded(run),
        *_reasons(runs),
        _status(runs),
    )


def _other_plans(results: Sequence[HypothesisResult]) -> Iterator[str]:
    for place, result in enumerate(results, 1):
        where = f" for {questions([place], len(results))}" if len(results) > 1 else ""
        plans = {(other.plan, other.lock): other for other in result.related if not other.lost}
        if count := len(plans):
            outcomes = []
            for other in plans.values():
                outcome = words(other.verdict or ("unfinished" if other.was_run else "not run"))
                if not other.same_target:
                    outcome += " on another outcome"
                outcomes.append(outcome)
            yield (
                f"{capital(number(count, 'other plan'))} {'was' if count == 1 else 'were'} "
                f"registered on the same observations{where} ({'; '.join(outcomes)})."
            )
        if stricter := result.verdict_among_plans:
            yield (
                f"With the significance level divided among the {result.plans_on_target} plans for "
                f"this outcome, the verdict{where} is {words(stricter)}."
            )


def warning_term(code: str) -> str:
    term = WARNING_TERMS.get(code) or WARNING_TERMS.get(code.partition(".")[0])
    return term or "a further point that the study's record gives"


def accepted_paragraph(run: RunResult) -> str:
    """It follows the verdict, and is empty where the author accepted no blocking finding."""
    reasons = {finding.code: finding.reason for finding in run.lock.accepted}
    return sentences(
        *(
            f"An automatic check of the plan warned of {warning_term(code)}, which can make the "
            f"verdict wrong. The author accepted this, with the reason: {named(stop(reason))}"
            for code, reason in reasons.items()
        )
    )


def _reasons(results: Sequence[HypothesisResult]) -> Iterator[str]:
    """A reason is left out if it only points to deviations, which have been given in full."""
    places: dict[str, list[int]] = {}
    for place, result in enumerate(results, 1):
        for reason in result.status_reasons:
            # The reason of an earlier hypothesis holds the reason proper as its argument.
            if code_of(argument(reason, "reason") or reason) not in _TOLD:
                places.setdefault(stop(formal(reason)), []).append(place)
    for reason, concerned in places.items():
        some = len(concerned) < len(results)
        where = questions(concerned, len(results))
        yield f"{reason} This concerns {where}." if some else reason


def _status(results: Sequence[HypothesisResult]) -> str:
    places: dict[str, list[int]] = {}
    for place, result in enumerate(results, 1):
        places.setdefault(result.status, []).append(place)
    said = []
    for status, concerned in places.items():
        analysis = "The analysis"
        if len(results) > 1:
            analysis += f" of {questions(concerned, len(results))}"
        said.append(say(f"status.of_analysis.{status}", analysis=analysis))
    return sentences(*said)


def field_term(field: str) -> str:
    path = field.split(".")
    if path[0] == "hypotheses" and len(path) > 2:
        return f"{field_term('.'.join(path[2:]))} of the hypothesis {named(words(path[1]))}"
    if path[0] == "environment" and len(path) > 1:
        return f"the version of {path[-1]}"
    known = (".".join(path[:length]) for length in range(len(path), 0, -1))
    return next((FIELD_TERMS[key] for key in known if key in FIELD_TERMS), words(path[-1]))


def _deviations(run: RunResult) -> Iterator[str]:
    deviations = run.deviations
    if count := len(run.counted_deviations):
        yield f"{capital(number(count, 'deviation'))} {'was' if count == 1 else 'were'} recorded."
    else:
        yield "No deviations from the plan were recorded."
    reason = effect = ""
    for group in by_occasion(deviations):
        shared = group[0]
        when = "After" if shared.after_results else "Before any"
        weights = ("a revision" if each.revision else each.weight for each in group)
        changes = listing(dict.fromkeys(map("{} ({})".format, map(_change, group), weights)))
        yield f"{when} results existed, {changes}."
        if shared.reason and shared.reason == reason:
            yield "The same reason was given."
        elif shared.reason:
            yield f"The reason given was: {named(stop(shared.reason))}"
        if shared.effect and shared.effect != effect:
            yield f"The author expected this effect: {named(stop(shared.effect))}"
        reason, effect = shared.reason, shared.effect
    if any(each.put_back for each in deviations):
        yield "Nothing was run between a change that was put back and its reversal."


def _change(deviation: Deviation) -> str:
    field, was, now = deviation.field, deviation.planned, deviation.actual
    if field == "environment.record":
        return f"stored results were declared lost ({named(now)})"
    if field == "environment.declared":
        return f"the author declared {named(now)}"
    if field.partition(".")[0] == "approval":
        return "a run went ahead without the required approval"
    term, own = field_term(field), re.sub(r"^hypotheses\.[^.]+\.", "", field)
    if not (
        _VALUED.fullmatch(own) and all(isinstance(v, str | int | float | None) for v in (was, now))
    ):
        return f"{term} was {'extended' if deviation.post_hoc else 'changed'}"
    if was is None or now is None:
        return f"{term} was " + ("removed" if now is None else f"set to {_value(own, now)}")
    return f"{term} was changed from {_value(own, was)} to {_value(own, now)}"


def _value(field: str, value: Any) -> str:
    if field == "metric.primary" and value in METRICS and not METRICS[value].parameter:
        return METRICS[value].label
    if field == "test.method" and value in METHODS:
        return f"the {METHODS[value].label}"
    return value_term(value)


def _other_runs(run: RunResult) -> Iterator[str]:
    for attempt in run.attempts:
        if attempt.verdicts and attempt.version != run.written_lock.version:
            which = "An earlier" if attempt.run < run.number else "A later"
            yield (
                f"{which} run, under version {attempt.version} of the plan, gave the verdict "
                f"{_verdicts_in(run, attempt)}."
            )
    if unscored := sum(attempt.outcome == "unscored" for attempt in run.attempts):
        yield f"The predictions of {number(unscored, 'further run')} were never scored."
    if stopped := sum(not attempt.verdicts for attempt in run.attempts) - unscored:
        yield f"{capital(number(stopped, 'further run'))} did not finish."


def _verdicts_in(run: RunResult, other: Attempt) -> str:
    verdicts = run.verdicts_in(other)
    if not run.has_several:
        return named(words(verdicts[run.first.key]))
    return listing(
        f"{named(words(verdicts[each.key]))} for {questions([place], len(run.hypotheses))}"
        for place, each in enumerate(run.hypotheses.values(), 1)
        if each.key in verdicts
    )


def _unrecorded(run: RunResult) -> Iterator[str]:
    if terms := dict.fromkeys(field_term(each.field) for each in run.open_differences):
        yield f"The results do not reflect later, unrecorded changes to {listing(terms)}."


def software_paragraph(run: RunResult) -> str:
    versions = dict(run.environment.versions)
    supporting = run.lock.content.supporting
    for plumbing in ("numpy", "pandas", "scipy", "joblib", "threadpoolctl", *supporting):
        versions.pop(plumbing, None)
    python = f" in Python {versions.pop('python')}" if "python" in versions else ""
    tools = []
    for name, version in versions.items():
        citation = cite("pedregosa2011") if name == "scikit-learn" else ""
        tools.append(f"{name} {version}{citation}")
    text = f"The analysis was run{python} with {listing(tools)}, using {_seeds(run)}."
    hypotheses = run.lock.experiment.hypotheses.values()
    if any(learner.fitted_here for each in hypotheses for learner in each.stated):
        text += " Parameters that are not stated kept their default values."
    return text


def _seeds(run: RunResult) -> str:
    places: dict[int, list[int]] = {}
    for place, result in enumerate(run.hypotheses.values(), 1):
        places.setdefault(result.hypothesis.seed, []).append(place)
    if len(places) == 1:
        return f"the random seed {run.first.hypothesis.seed}"
    each = (f"{seed} for {questions(of, len(run.hypotheses))}" for seed, of in places.items())
    return f"the random seeds {listing(each)}"
