"""These checks ask whether a metric of predicted classes can be won by the threshold alone."""

from collections.abc import Iterator

import numpy as np

from planner.catalogue.table import STEPS
from planner.checks.context import DataContext, PlanContext, share
from planner.core.findings import Finding, blocking, error, warning
from planner.core.predictions import FoldPrediction
from planner.core.words import listing
from planner.learners.learner import Learner
from planner.measures.measure import Measure, parse
from planner.plan.schema import Floor

FAR_FROM_EVEN = 0.2
"""Where the fitting threshold is below this, a model that cuts at 0.5 may never say yes."""
UNEVEN = 0.4

_PRIMARY, _THRESHOLD = "metric.primary", "selection.threshold"
_REWEIGHTING = (
    *("class_weight", "class_weights", "auto_class_weights", "scale_pos_weight"),
    *("is_unbalance", "priors", "class_prior"),
)
_EASY_WINS = {
    "positives": "A model that always says yes is perfect",
    "negatives": "A model that never says yes is perfect",
    "flagged": "A model that says yes only to its surest row can be perfect",
    "unflagged": "A model that says no only to its surest row can be perfect",
}


def one_sided_rate(context: PlanContext) -> Iterator[Finding]:
    """Recall and its like count one kind of error, so a floor has to hold the other kind."""
    hypothesis = context.hypothesis
    metric = hypothesis.measure(None)
    side = metric.definition.divides_by
    _, average, named_class = parse(metric.name)
    if side is None or average is not None:
        return
    favours_yes = side in ("positives", "unflagged")
    policy = hypothesis.selection.threshold
    if isinstance(policy, Floor) and (named_class or favours_yes != bool(policy.min_sensitivity)):
        return
    message = (
        f"{_EASY_WINS[side]} in {metric.label}, which counts one kind of error only. A gain "
        "may then come from making more errors of the other kind."
    )
    fix = _metrics_that_serve(context)
    if hypothesis.task.data.positive and hypothesis.resampling.trains and not named_class:
        floor = "min_specificity" if favours_yes else "min_sensitivity"
        fix += f" Or keep {metric.name}, and set {_THRESHOLD} to a floor such as {{{floor}: 0.9}}."
    yield blocking("metric.one_sided", _PRIMARY, message, fix)


def perfect_constant(context: DataContext) -> Iterator[Finding]:
    """Nothing can beat a constant answer that has the best score there is."""
    hypothesis, metric = context.hypothesis, context.primary
    if metric.base_name == "own" or metric.needs not in ("label", "score"):
        return
    classes = context.dataset.classes
    if metric.needs == "score":
        perfect = [0] if metric.definition.marked and _any_ranking_is_perfect(context) else []
    else:
        # Only a class's own rates single it out, so two other answers stand for all the rest.
        answers = sorted({0, 1, metric.options.focus or 0, int(context.class_counts.argmax())})
        perfect = [answer for answer in answers if _is_perfect(metric, len(classes), answer)]
    if not perfect:
        return
    planned = {
        "always_negative": 0,
        "always_positive": 1,
        "most_frequent": int(context.class_counts.argmax()),
        "prior": int(context.class_counts.argmax()),
    }.get(hypothesis.trivial_strategy)
    unbeatable = planned in perfect or metric.needs == "score"
    answer = planned if planned is not None and unbeatable else perfect[0]
    fault = f'Always answering "{classes[answer]}" gives the best possible {metric.label}'
    fix = _metrics_that_serve(context)
    if metric.needs == "score":
        fault = f"Any ranking gives the best possible {metric.label}"
        fix = "Lower metric.k, or use average_precision."
    elif metric.base_name == "expected_cost":
        fix = "Give each kind of error a cost above 0 under metric.costs."
    elif isinstance(hypothesis.selection.threshold, Floor):
        fix = f"Set baselines.trivial to stratified, since it ignores the floor of {_THRESHOLD}."
    if unbeatable and hypothesis.rules.refuses_unbeatable_trivial:
        message = f"{fault}. The trivial baseline does that, so no model can beat it."
        yield error("metric.unbeatable_trivial", _PRIMARY, message, fix)
    elif metric.definition.divides_by is None:
        yield blocking("metric.one_sided", _PRIMARY, f"{fault}, with no model at all.", fix)


def unfitting_threshold(context: DataContext) -> Iterator[Finding]:
    """A model's own `predict` aims at accuracy, which suits no other metric on uneven classes."""
    hypothesis, metric = context.hypothesis, context.primary
    left_to_models = hypothesis.selection.threshold == "default"
    if not context.dataset.kind.is_binary or not (left_to_models and metric.gains_from_threshold):
        return
    compared = hypothesis.candidate, hypothesis.strong
    unadjusted = [learner.name for learner in compared if _cuts_at_a_half(learner)]
    fitting, cause = _fitting_threshold(context, metric)
    if not unadjusted or fitting >= UNEVEN:
        return
    message = (
        f"{cause}, but {listing(unadjusted)} would decide at a probability of 0.5. That can cost "
        f"far more {metric.label} than any difference between the models."
    )
    fix = f"Set {_THRESHOLD} to tuned, so that each model gets the threshold that fits it."
    if any(learner.model.code or learner.model.external for learner in compared):
        fix += f" If a model gives only labels, give {listing(unadjusted)} a threshold of its own."
    if fitting < FAR_FROM_EVEN:
        yield blocking("fairness.untuned_threshold", _THRESHOLD, message, fix)
    elif len(unadjusted) == 1:
        yield warning("fairness.unequal_thresholds", _THRESHOLD, message, fix)


def _metrics_that_serve(context: PlanContext) -> str:
    if context.hypothesis.task.data.positive is None:
        return "Use balanced_accuracy or f1_macro."
    return "Use balanced_accuracy or f1, or fbeta with metric.beta at 2 if misses matter more."


def _is_perfect(metric: Measure, classes: int, answer: int) -> bool:
    """One row of each class is enough, since a perfect score does not depend on their shares."""
    truth = np.arange(classes)
    score = metric.score(truth, FoldPrediction(truth, np.full(classes, answer)))
    return score == (metric.high if metric.higher_is_better else metric.low)


def _any_ranking_is_perfect(context: DataContext) -> bool:
    """Any ranking is perfect where the top k are all the rows."""
    observations, metric = (
        context.observations,
        context.hypothesis.scoring(context.observations, context.folds),
    )
    # Where labels are sealed, any mix of the two classes serves as well.
    truth = np.where(
        observations.kind.known(observations.truth),
        observations.truth,
        np.arange(len(observations.truth)) % 2,
    )
    for fold in context.folds.outer:
        rows = fold.split.test
        worst = FoldPrediction(rows, 1 - truth[rows], 1.0 - truth[rows])
        if metric.score(truth[rows], worst) != metric.high:
            return False
    return True


def _fitting_threshold(context: DataContext, metric: Measure) -> tuple[float, str]:
    """The result is roughly the best threshold, as its distance from 0 or 1, and the reason."""
    if metric.base_name == "expected_cost" and (costs := metric.options.costs):
        false_alarm, miss = costs[0][1] - costs[0][0], costs[1][0] - costs[1][1]
        if false_alarm <= 0 or miss <= 0:
            return 0.5, ""  # one answer is always the cheaper, whatever the threshold
        cut = false_alarm / (false_alarm + miss)
        return min(cut, 1 - cut), f"The costs call for a threshold of {cut:.2g}"
    shares = context.class_counts / context.class_counts.sum()
    if metric.base_name in ("f1", "fbeta") and metric.options.focus == shares.argmax():
        return 0.5, ""  # the best threshold is half the best F1, which is near 1 for this class
    rare = context.dataset.classes[shares.argmin()]
    return float(shares.min()), f'Class "{rare}" is {share(shares.min())} of the rows'


def _cuts_at_a_half(learner: Learner) -> bool:
    """Only catalogue steps show whether a model makes up for uneven classes."""
    if learner.model.threshold is not None:
        return False
    return any(part.steps and not _reweighs(part) for part in learner.parts)


def _reweighs(learner: Learner) -> bool:
    predictor = learner.steps[-1]
    for key in _REWEIGHTING:
        if predictor.parameters.get(key) or f"{predictor.label}.{key}" in learner.model.tune:
            return True
    return any(STEPS[step.name].kind == "sampler" for step in learner.steps)
