"""These rules ask whether a metric and its threshold policy fit the rest of the plan.

They must suit the task, the classes, the trivial baseline and the success criterion.
"""

from collections.abc import Iterator, Sequence

from planner.core.findings import Finding, blocking, error, note, suggest
from planner.core.numbers import typed
from planner.core.words import listed
from planner.data.reading import numbers
from planner.experiment.hypothesis import Hypothesis
from planner.measures.measure import Measure, parse, unknown_name
from planner.measures.table import METRICS

Classes = tuple[str, ...] | None

_EXAMPLES = {
    "beta": "beta: 2",
    "k": "k: 50",
    "max_fpr": "max_fpr: 0.1",
    "costs": "costs: {false_positive: 1, false_negative: 10}",
}
_STATED = {"code": "metrics.py:score", "name": "ROUGE-L", "higher_is_better": "true"}
_FRACTIONS = ("brier", "r2", "mape", "nrmse", "wer")
_FIXED_ANSWERS = {"always_negative": 0, "always_positive": 1}
_ONE_CLASS_BASELINES = ("most_frequent", "prior", *_FIXED_ANSWERS)
_CERTAIN_BASELINES = ("most_frequent", "stratified", *_FIXED_ANSWERS)

_THRESHOLD = "selection.threshold"


def has_many_classes(classes: Classes) -> bool:
    return len(classes or ()) > 2


def of_name(hypothesis: Hypothesis, name: str, classes: Classes, field: str) -> Iterator[Finding]:
    if problem := unknown_name(name, classes, field):
        yield problem
        return
    base_name, average, target = parse(name)
    kind, of_target = METRICS[base_name], hypothesis.task.kind
    lacks_tags = kind.needs_tags and not of_target.has_tags
    if lacks_tags or not of_target.takes_metric(base_name, kind.needs):
        message = f"{name} is no metric for {of_target.task}."
        fix = f"Use {of_target.usual_metrics}."
        if kind.needs == "output":
            fix += f" For {name}, set data.task: items, and give each system's outputs."
        yield error("metric.wrong_task", field, message, fix)
    elif kind.needs == "output" and not hypothesis.task.data.target:
        message = f"data.target is missing, and {name} needs a reference."
        fix = "Name its column. Without one, use mean_score or own."
        yield error("plan.missing_key", "data.target", message, fix)
    elif kind.scaled and not hypothesis.resampling.time_column:
        message = f"{name} scales errors by a naive forecast, so it needs rows in time order."
        yield error("metric.needs_series", field, message, "Use splits.scheme time, or mae.")
    elif of_target.has_tags:
        if kind.scope == "rate" and average is None and target is None:
            message = f"{name} is about one class, but a row may have several tags."
            fix = f"Use {name}_micro, {name}_macro, or one tag as in {name}:TAG."
            yield error("metric.needs_two_classes", field, message, fix)
    elif classes and has_many_classes(classes):
        message = f"{name} needs a positive class, but the target has {len(classes)} classes."
        if kind.scope == "rate" and average is None and target is None:
            fix = f"Use {name}_macro, {name}_weighted, or one class as in {name}:{classes[0]}."
            yield error("metric.needs_two_classes", field, message, fix)
        elif kind.scope == "positive":
            yield error("metric.needs_two_classes", field, message, "Use roc_auc or f1_macro.")
    if kind.parameter and getattr(hypothesis.metric, kind.parameter) is None:
        yield missing_parameter(kind.parameter)
    elif classes:
        yield from _of_classes(hypothesis, base_name, classes, field)


def _of_classes(
    hypothesis: Hypothesis, base_name: str, classes: tuple[str, ...], field: str
) -> Iterator[Finding]:
    k, many = hypothesis.metric.k or 0, has_many_classes(classes)
    if base_name == "top_k_accuracy" and (k >= len(classes) or not many):
        message = f"top_k_accuracy with metric.k at {k} says nothing of {len(classes)} classes."
        fix = f"Set metric.k to at most {len(classes) - 1}." if many else "Use accuracy."
        yield error("plan.invalid_value", field, message, fix)
    numbered = all(numbers.parse(label, ".") is not None for label in classes)
    if base_name == "quadratic_kappa" and many and not (numbered or hypothesis.task.data.order):
        message = "quadratic_kappa weighs an error by its distance, but the classes have no order."
        fix = f"List them from lowest to highest under data.order: {listed(classes, 10)}."
        yield error("plan.missing_key", field, message, fix)


def of_stated_keys(hypothesis: Hypothesis) -> Iterator[Finding]:
    """Some keys tell what only the author knows of a metric, and only that metric takes them."""
    metric = hypothesis.metric
    stated = [n for n in (metric.primary, *metric.secondary) if n in METRICS and METRICS[n].stated]
    for key, example in _STATED.items():
        users = [name for name in stated if key != "code" or name == "own"]
        field, given = f"metric.{key}", getattr(metric, key) is not None
        if users and not given:
            message = f"{field} is missing. It is needed for {users[0]}."
            fix = f"Add it under metric, such as {key}: {example}."
            yield error("metric.missing_parameter", field, message, fix)
        elif given and not users:
            message = f"{field} has no meaning for {metric.primary}."
            yield error("plan.conflict", field, message, "Remove it, or change metric.primary.")

    for key, user in (("total", "own"), ("tokenize", "bleu")):
        if getattr(metric, key) and user not in (metric.primary, *metric.secondary):
            message = f"metric.{key} is for {user}, which the plan does not use."
            yield error("plan.conflict", f"metric.{key}", message, "Remove it.")


def missing_parameter(key: str) -> Finding:
    users = [name for name, kind in METRICS.items() if kind.parameter == key]
    if key == "costs":
        users.append("threshold: cost")
    message = f"metric.{key} is missing. It is needed for {listed(users)}."
    fix = f"Add it under metric, such as {_EXAMPLES[key]}."
    return error("metric.missing_parameter", f"metric.{key}", message, fix)


def of_costs(hypothesis: Hypothesis, classes: Classes) -> Iterator[Finding]:
    costs, field = hypothesis.metric.costs, "metric.costs"
    if costs is None:
        return
    pair = [cost for cost in (costs.false_positive, costs.false_negative) if cost is not None]
    if len(pair) != (2 if costs.matrix is None else 0):
        fix = "Give both false_positive and false_negative, or else only matrix."
        yield error("metric.costs", field, f"{field} does not give each error one cost.", fix)
    elif costs.matrix is None and has_many_classes(classes):
        message = "False positives and false negatives need two classes."
        fix = "Give matrix: the true class, then the predicted class, then the cost."
        yield error("metric.costs", field, message, fix)
    elif not any(pair) and not any(any(row.values()) for row in (costs.matrix or {}).values()):
        yield error("metric.costs", field, "Every cost is 0.", "Say what each error costs.")
    elif costs.matrix and classes:
        yield from _of_matrix(costs.matrix, classes, f"{field}.matrix")


def _of_matrix(
    matrix: dict[str, dict[str, float]], classes: tuple[str, ...], field: str
) -> Iterator[Finding]:
    unknown = sorted({label for key, row in matrix.items() for label in (key, *row)} - {*classes})
    for label in unknown:
        message = f'{field} names the class "{label}", which the target does not hold.'
        yield error("name.label", field, message, suggest(label, classes))
    lacking = [
        f'"{actual}" predicted as "{predicted}"'
        for actual in classes
        for predicted in classes
        if actual != predicted and predicted not in matrix.get(actual, {})
    ]
    if lacking and not unknown:
        message = f"{field} has no cost for {listed(lacking)}."
        yield error("metric.costs", field, message, "Give every error a cost, even if it is 0.")


def of_primary(
    hypothesis: Hypothesis, metric: Measure, counts: Sequence[int] | None
) -> Iterator[Finding]:
    if metric.definition.descriptive:
        message = (
            f"{metric.name} corrects a fit to its training rows, so it cannot judge test rows."
        )
        fix = "Use r2, and list adjusted_r2 under metric.secondary."
        yield error("metric.descriptive", "metric.primary", message, fix)
    yield from _of_amounts(hypothesis, metric)
    trivial, field = hypothesis.trivial_strategy, "baselines.trivial"
    gives_one_class = trivial in _ONE_CLASS_BASELINES and not metric.options.tags
    if gives_one_class and _undefined_for_one_answer(metric, trivial, counts):
        message = (
            f"The {trivial} baseline gives every row the same class, so its {metric.label} is "
            "undefined and the verdict could never be supported."
        )
        yield error("metric.undefined_for_trivial", field, message, "Use trivial: stratified.")
    if metric.needs == "probability" and trivial in _CERTAIN_BASELINES:
        message = (
            f"The {trivial} baseline is always certain, so any model beats its {metric.label}."
        )
        fix = "Use trivial: prior, which predicts each class's share."
        yield note("metric.certain_trivial", field, message, fix)


def _undefined_for_one_answer(metric: Measure, trivial: str, counts: Sequence[int] | None) -> bool:
    divisor, focus = metric.definition.divides_by, metric.options.focus
    _, average, target = parse(metric.name)
    if divisor not in ("flagged", "unflagged") or average == "micro":
        return False
    if average is not None:
        return True
    if target is None:
        focus = 1
    elif focus is None:
        return False  # Which class it names is not known without the data.
    if trivial in _FIXED_ANSWERS:
        answer = _FIXED_ANSWERS[trivial]
    elif counts:
        answer = counts.index(max(counts))
    elif metric.options.classes <= 2 and divisor == "flagged" and focus == 1:
        answer = 0
    else:
        return False
    return (answer == focus) == (divisor == "unflagged")


def _of_amounts(hypothesis: Hypothesis, metric: Measure) -> Iterator[Finding]:
    span = metric.high - metric.low
    for key in ("min_gain", "margin", "max_slice_drop"):
        amount, field = getattr(hypothesis.criterion, key), f"success.{key}"
        if not amount:
            continue
        given = f"{field} is {typed(amount)}"
        as_points = f"For {typed(amount)} points, write {typed(amount / 100)}."
        if amount >= span:
            message = (
                f"{given}, but {metric.label} only runs from {metric.low:g} to {metric.high:g}."
            )
            in_points = metric.base_name != "expected_cost" and amount / 100 < span
            fix = as_points if in_points else f"Give it in units of {metric.label}, for one row."
            yield error("success.beyond_range", field, message, fix)
        elif amount >= 1 and (metric.low == -1 or metric.base_name in _FRACTIONS):
            message = f"{given}, but {metric.label} is a fraction and not a percentage."
            yield blocking("success.large_amount", field, message, as_points)


def of_threshold(
    hypothesis: Hypothesis, primary: Measure | None, classes: Classes
) -> Iterator[Finding]:
    policy = hypothesis.selection.threshold
    if not hypothesis.task.kind.has_classes or has_many_classes(classes):
        found = f"the task is {hypothesis.task.data.task}"
        if classes and hypothesis.task.kind.has_classes:
            found = f"the target has {len(classes)}"
        message = f"A threshold needs two classes, but {found}."
        own = [m.threshold_field for m in hypothesis.stated if m.model.threshold is not None]
        for field in own if policy == "default" else [_THRESHOLD, *own]:
            yield error("threshold.needs_two_classes", field, message, f"Remove {field}.")
    elif policy == "cost" and hypothesis.metric.costs is None:
        yield missing_parameter("costs")
    elif policy == "tuned" and primary is not None:
        yield from _of_tuning(primary)


def _of_tuning(primary: Measure) -> Iterator[Finding]:
    divisor = primary.definition.divides_by
    if primary.base_name == "own":
        message = "A threshold cannot be tuned for a metric of your own."
        fix = "Use youden, cost, a number, or a floor such as {min_precision: 0.9}."
        yield error("threshold.no_effect", _THRESHOLD, message, fix)
    elif primary.needs != "label":
        message = f"No threshold changes {primary.label}, so none can be tuned for it."
        fix = "Use default, youden, cost, a number, or a floor such as {min_precision: 0.9}."
        yield error("threshold.no_effect", _THRESHOLD, message, fix)
    elif divisor is not None and parse(primary.name)[1] is None:
        winner = {
            "positives": "flagging every row",
            "negatives": "flagging no row",
            "flagged": "flagging only the surest row",
            "unflagged": "flagging all but the surest row",
        }[divisor]
        message = f"A threshold cannot be tuned for {primary.label} alone: {winner} wins."
        fix = "Use a floor such as {min_precision: 0.9}, or youden, or make f1 or fbeta primary."
        yield error("threshold.degenerate", _THRESHOLD, message, fix)
