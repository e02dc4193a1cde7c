"""This module words the resampling scheme, the selection and the metrics for a methods section."""

from collections.abc import Callable
from typing import Any

from planner.core.message import code_of, formal
from planner.core.numbers import level, stated
from planner.core.survival import WINDOW
from planner.core.words import (
    counted,
    listing,
    named,
    noun_forms,
    number,
    sentences,
    stop,
    with_article,
)
from planner.plan.schema import Floor
from planner.report import forecast_words, plan_words
from planner.report.chapter.terms import INTERVAL_TERMS, clauses, metric_term, times
from planner.report.chapter.writer import Writer, own_words
from planner.report.links import cite
from planner.report.own_intervals import own_interval
from planner.resampling.parts import PARTS
from planner.resampling.scheme import Group
from planner.trust.results import EvaluationResult, HypothesisResult, Result

_RIVALS = {"candidate": "the candidate", "strong": "the strong baseline"}
THRESHOLD_TERMS = {
    "tuned": "to optimise the primary metric",
    "cost": "to minimise the expected cost",
    "youden": f"to maximise Youden's index{cite('youden1950')}",
}


def design(result: HypothesisResult) -> list[str]:
    first = result.first
    scheme, folds = first.hypothesis.resampling, first.locked.folds
    assert folds
    aside = ""
    if folds.development_rows:
        count = counted(folds.development_rows, "observation")
        aside = (
            f"Beforehand, {'some observations' if result.datasets else count} had been set aside "
            "for exploratory work, and took no part in this evaluation."
        )
    parts = {
        each.first.locked.folds.digest
        for each in result.run.hypotheses.values()
        if each.first.locked.folds
    }
    models = "Within a question, all models" if len(parts) > 1 else "All models"
    scored = f"{models} were scored on the same test observations"
    if _trains(first) and all(learner.fitted_here for learner in first.hypothesis.stated):
        scored += ", and all preprocessing was fitted on their training data alone"
    return [
        "Each data set was evaluated by itself, in the same way." if result.datasets else "",
        DESIGNS[scheme.scheme](scheme, first),
        _groups(result),
        aside,
        f"{scored}.",
    ]


def group_nouns(result: Result) -> tuple[str, str]:
    return noun_forms(own_words(result).group_noun or "group")


def time_points(result: Result, count: int) -> str:
    return number(count, *noun_forms(own_words(result).time_noun or "time point"))


def series(result: HypothesisResult) -> list[str]:
    record = None if result.datasets else result.locked.data
    return forecast_words.in_the_chapter(
        result.hypothesis.task, record, own_words(result).time_noun
    )


def _groups(result: HypothesisResult) -> str:
    scheme, folds = result.hypothesis.resampling, result.locked.folds
    keeps_them_whole = scheme.keeps_units_whole or not scheme.trains
    if not (scheme.group and keeps_them_whole) or scheme.scheme == "leave_one_group_out":
        return ""
    one, many = group_nouns(result)
    if folds and folds.groups:
        many = number(folds.groups, one, many)
    origin = f"The observations came from {many}"
    if not own_words(result).group_noun:
        origin = f"Observations that shared {_shared(scheme.group)} formed {many}"
    if not scheme.trains:
        return f"{origin}."
    return f"{origin}, and no {one} contributed to both a training set and its test set."


def _shared(group: Group) -> str:
    return f"{'an identifier within' if group.pattern else 'a value of'} {named(group.column)}"


def _trains(result: EvaluationResult) -> bool:
    fits = any(learner.fitted_here for learner in result.hypothesis.stated)
    return fits and len(result.folds.outer[0].split.train) > 0


def selection(result: HypothesisResult) -> str:
    first = result.first
    hypothesis, folds = first.hypothesis, first.locked.folds
    assert folds
    if not any(learner.budget > 1 for learner in hypothesis.learners):
        return ""
    each = "each" if len(folds.test_sizes) > 1 else "the"
    ordered = " time-ordered" if hypothesis.task.roles.order_by else ""
    where = f"by an inner {folds.inner_folds}-fold{ordered} cross-validation of {each} training set"
    if folds.inner_folds == 1:
        where = "on a separate validation set"
    refit = "the training and validation sets" if folds.inner_folds == 1 else "that whole set"
    return (
        f"Hyperparameters were chosen {where}, and the chosen model was refitted on {refit}, so "
        f"that no test observation influenced the choice{cite('cawley2010')}."
    )


def thresholds(result: HypothesisResult) -> str:
    first = next(
        (part for part in result.datasets.values() if part.observations.kind.is_binary),
        result.first,
    )
    hypothesis, classes = first.hypothesis, first.observations.classes
    policy, names = hypothesis.selection.threshold, (None, *hypothesis.metric.secondary)
    if not first.observations.kind.is_binary or not _trains(first):
        return ""
    fitted = [learner for learner in hypothesis.stated if learner.fitted_here]
    own = [learner.model.threshold is not None for learner in fitted]
    if policy == "default":
        labels = any(hypothesis.measure(classes, name).needs == "label" for name in names)
        unless = ", unless it had a threshold of its own" if any(own) else ""
        said = f"Each trained model predicted the class to which it gave the higher score{unless}."
        return said if labels and not all(own) and not result.datasets else ""
    if isinstance(policy, Floor):
        held, floor, raised = policy.rule
        aim = f"to give the highest {raised} at a {held} of at least {stated(floor)}"
    elif isinstance(policy, str):
        aim = THRESHOLD_TERMS[policy]
    else:
        return f"The decision threshold was fixed in advance at {stated(policy)}."
    return (
        f"{'Unless stated above, the' if any(own) else 'The'} decision threshold of each model was "
        f"chosen {aim}, using held-out predictions within the training data."
    )


def primary_metric(result: HypothesisResult) -> list[str]:
    hypothesis, unit = result.hypothesis, Writer(result).unit
    primary = hypothesis.measure(result.single.observations.classes if result.single else None)
    said = f"The primary metric was {metric_term(primary)}"
    if unit:
        said += f" in{unit}"
    if not primary.higher_is_better:
        said += ", for which lower values are better"
    judged = (
        "Outputs were rated by a model as the judge, which was not told which system gave "
        "them. The judge's code and prompt were fixed with the plan."
    )
    reason = f"The plan justified the metric as follows: {named(stop(hypothesis.metric.why))}"
    return [
        f"{said}.",
        "" if _reason_is_outdated(result) else reason,
        judged if hypothesis.metric.judge else "",
        plan_words.metric_options(hypothesis)[-1] if hypothesis.metric.costs else "",
    ]


def _reason_is_outdated(result: HypothesisResult) -> bool:
    """An author who changes the metric may leave the reason that was given for another."""
    metric = result.hypothesis.metric
    for lock in result.run.state.locks:
        earlier = lock.experiment.hypotheses.get(result.key)
        if earlier and earlier.metric.why == metric.why:
            return earlier.metric.primary != metric.primary
    return False


def secondary_metrics(result: HypothesisResult) -> list[str]:
    hypothesis, classes = (
        result.hypothesis,
        result.single.observations.classes if result.single else None,
    )
    planned: list[str] = []
    late: list[str] = []
    for name in hypothesis.metric.secondary:
        term = metric_term(hypothesis.plain_measure(classes, name))
        (late if f"metric.secondary.{name}" in hypothesis.post_hoc else planned).append(term)
    said = []
    if planned:
        said.append(
            f"The secondary metric{'s were' if len(planned) > 1 else ' was'} {clauses(planned)}."
        )
    if late:
        verb = "were" if len(late) > 1 else "was"
        said.append(f"After results existed, {clauses(late)} {verb} added as a post hoc analysis.")
    return said


def scaling(result: HypothesisResult) -> str:
    metric = result.hypothesis.metric
    if "uno_c" in (metric.primary, *metric.secondary):
        return (
            "Censoring weights came from the Kaplan–Meier estimate on each test set. Uno's C "
            f"covered the events before the {WINDOW[1]}th percentile of that set's event times. "
            f"The Brier score was integrated from the {WINDOW[0]}th to the {WINDOW[1]}th "
            "percentile of the training set's event times."
        )
    if "mase" in (metric.primary, *metric.secondary):
        within = " in the same series" if result.hypothesis.resampling.series_columns else ""
        return (
            "The MASE is scaled by the mean absolute error, on each training set, of a "
            "naive forecast that repeats the value from "
            f"{time_points(result, metric.season or 1)} earlier{within}."
        )
    if metric.season and any(
        m.naive_forecast == "seasonal_naive" for m in result.hypothesis.learners
    ):
        return f"A season spanned {time_points(result, metric.season)}."
    return ""


def signatures(result: HypothesisResult) -> list[str]:
    """The run has noted how each metric of texts was computed, so that others can do likewise."""
    notes = (note for part in result.evaluations.values() for note in part.verdict.notes)
    return list(dict.fromkeys(formal(n) for n in notes if code_of(n) == "caveat.signature"))


def own_intervals(result: HypothesisResult) -> list[str]:
    folded = len(result.first.verdict.models["candidate"].folds) > 1
    names = (None, *result.hypothesis.metric.secondary)
    found = {(name, key): own_interval(result, key, name) for name in names for key in _RIVALS}
    means = "Scores are reported as means over the folds." if folded else ""
    if not (intervals := [(name, each) for (name, _), each in found.items() if each]):
        return [means]
    # A late metric has been named as post hoc already, so these labels carry no mark.
    classes = result.first.observations.classes
    labels = {name: result.hypothesis.plain_measure(classes, name).label for name in names}
    bounded = dict.fromkeys(name for name, _ in intervals)
    lacking = [with_article(labels[name]) for name in names if name not in bounded] + [
        f"{_RIVALS[key]}'s {labels[name]}"
        for (name, key), each in found.items()
        if name in bounded and not each
    ]
    score = "score" if len(bounded) == len(names) else listing([labels[name] for name in bounded])
    methods = sorted({each.method for _, each in intervals})
    basis = " or, for simple proportions, ".join(INTERVAL_TERMS[method] for method in methods)
    seeds = any(model.seeds for model in result.verdict.models.values())
    if folded:
        basis += ", truncated at any limit of the metric"
    if seeds:
        basis += ", and is widened for the variation between seeds"
    said = [
        means,
        f"The 95% confidence interval (CI) of each model's own {score} is based on {basis}.",
    ]
    if lacking:
        said.append(f"No such interval was estimated for {' or for '.join(lacking)}.")
    return said


def _stratified(result: EvaluationResult) -> str:
    return "stratified " if result.hypothesis.task.kind.is_stratified else ""


def _kfold(scheme: Any, result: EvaluationResult) -> str:
    repeats = f", repeated {times(scheme.repeats)} with different shuffles"
    return (
        f"Performance was estimated by {_stratified(result)}{scheme.folds}-fold cross-validation"
        f"{cite('stone1974')}{repeats if scheme.repeats > 1 else ''}."
    )


def _split_half(scheme: Any, result: EvaluationResult) -> str:
    return (
        f"The data were split at random into two disjoint halves, and {_stratified(result)}"
        f"{scheme.folds}-fold cross-validation{cite('stone1974')} was run within each half. This "
        f"was repeated {times(scheme.repeats)}."
    )


def _holdout(scheme: Any, result: EvaluationResult) -> str:
    return (
        f"A {_stratified(result)}random sample of {level(scheme.test_size)} of the data was held "
        "out as the test set, and the models were trained on the rest."
    )


def _given(scheme: Any, result: EvaluationResult) -> str:
    stated = scheme.given_parts.stated
    if not {"train", "test"} <= stated.keys():
        return "The models were trained and tested on the split that came with the data."
    train, held, test = (" or ".join(map(named, stated.get(part, ()))) for part in PARTS)
    return (
        f"The models were trained on the observations whose {named(scheme.column)} was {train}, "
        f"and tested on those where it was {test}."
        + (f" Those where it was {held} served for validation." if held else "")
    )


def _all_test(scheme: Any, result: EvaluationResult) -> str:
    return "The systems were compared as they stood, and every item was a test observation."


def _by_group(scheme: Any, result: EvaluationResult) -> str:
    folds = number(len(result.verdict.models["candidate"].folds), *group_nouns(result))
    if not own_words(result).group_noun:
        folds += f" of observations that shared {_shared(scheme.group)}"
    return (
        f"Performance was estimated by leave-one-group-out cross-validation, in which each of the "
        f"{folds} served once as the test set."
    )


def _time(scheme: Any, result: EvaluationResult) -> str:
    window, length = scheme.window, scheme.test_length
    past = f"the latest {time_points(result, window)} before it" if window else "earlier data only"
    said = [
        f"Performance was estimated by rolling-origin evaluation{cite('tashman2000')}. The "
        f"observations were ordered by {named(scheme.order_by)} and tested in "
        f"{number(scheme.folds, 'consecutive period')} (folds), each with models trained on "
        f"{past}.",
        f"Each period spanned {time_points(result, length)}." if length else "",
    ]
    if scheme.horizon:
        said.append(f"Each observation was forecast {time_points(result, scheme.horizon)} ahead.")
    if scheme.gap:
        said.append(
            f"A gap of {time_points(result, scheme.gap)} separated each training set "
            "from its test set."
        )
    return sentences(*said)


DESIGNS: dict[str, Callable[[Any, EvaluationResult], str]] = {
    "kfold": _kfold,
    "5x2": _kfold,
    "split_half": _split_half,
    "holdout": _holdout,
    "given": _given,
    "all_test": _all_test,
    "leave_one_group_out": _by_group,
    "time": _time,
}
