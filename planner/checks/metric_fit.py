"""These checks ask whether the metrics suit this target."""

from collections.abc import Iterator

import numpy as np

from planner.checks.context import DataContext, share
from planner.core.findings import Finding, error, warning
from planner.core.folds import TEST
from planner.core.target import RARE
from planner.core.words import counted
from planner.measures.losses import naive_errors
from planner.measures.measure import parse

_PRIMARY, _SECONDARY = "metric.primary", "metric.secondary"
_SEE_FALSE_ALARMS = {
    *("average_precision", "precision", "f1", "fbeta", "mcc"),
    *("precision_at_k", "partial_auc", "expected_cost"),
}


def rare_classes(context: DataContext) -> Iterator[Finding]:
    classes, metric = context.dataset.classes, context.primary
    shares = context.class_counts / context.class_counts.sum()
    if shares.min() >= RARE / len(classes):
        return
    is_binary = context.dataset.kind.is_binary
    rare = f'Class "{classes[shares.argmin()]}" is {share(shares.min())} of the rows'
    common, most = classes[shares.argmax()], float(shares.max())
    # Averaged over rows, these three are accuracy.
    by_rows = metric.options.average == "micro" and metric.base_name in (
        "f1",
        "precision",
        "recall",
    )
    besides = {parse(name)[0] for name in context.hypothesis.metric.secondary}
    if metric.base_name == "accuracy" or by_rows:
        message = (
            f'{rare}, so {metric.label} hardly sees it. A dummy that always answers "{common}" '
            f"scores {_score(most)}."
        )
        better = "f1, average_precision" if is_binary else "f1_macro"
        fix = f"Use {better} or balanced_accuracy."
        yield warning("metric.accuracy_on_rare", _PRIMARY, message, fix)
    elif metric.base_name == "roc_auc" and is_binary and not besides & _SEE_FALSE_ALARMS:
        message = (
            f"{rare}, so ROC-AUC can be high while most of its alarms are false. A dummy scores "
            f"0.5, and {_score(float(shares.min()))} in average precision."
        )
        fix = "Use average_precision, or add it to metric.secondary."
        yield warning("metric.roc_auc_on_rare", _PRIMARY, message, fix)
    elif metric.base_name == "f1" and is_binary and metric.options.focus == shares.argmax():
        message = (
            f"{rare}, and {metric.label} is about the other. A dummy that always answers "
            f'"{common}" scores {_score(2 * most / (1 + most))}.'
        )
        fix = "Make the rare class data.positive, or use balanced_accuracy."
        yield warning("metric.common_positive", _PRIMARY, message, fix)


def mape_near_zero(context: DataContext) -> Iterator[Finding]:
    metric = context.hypothesis.metric
    if "mape" not in (metric.primary, *metric.secondary):
        return
    field, fix = _PRIMARY if metric.primary == "mape" else _SECONDARY, "Use mae or rmse."
    sizes = np.abs(context.dataset.target[context.tested])
    if zeros := int((sizes == 0).sum()):
        message = f"The target is 0 on {counted(zeros, 'test row')}, where MAPE is undefined."
        yield _undefined(field, message, fix)
        return
    small, weights = sizes < np.median(sizes) / 10, sizes.min() / sizes
    if (weight := weights[small].sum() / weights.sum()) >= 0.3:
        message = (
            f"MAPE divides by the target, which is below a tenth of its median on "
            f"{share(small.mean())} of the rows. They carry {share(weight)} of its weight."
        )
        yield warning("metric.mape_near_zero", field, message, fix)


def naive_forecast(context: DataContext) -> Iterator[Finding]:
    """MASE needs one row for each time of a series, on which that forecast errs."""
    metric, dataset, times = context.hypothesis.metric, context.dataset, context.dataset.times
    if times is None or "mase" not in (metric.primary, *metric.secondary):
        return
    field, season = _PRIMARY if metric.primary == "mase" else _SECONDARY, metric.season or 1
    if dataset.series is None and (most := int(np.bincount(times[context.rows]).max())) > 1:
        message = f"mase needs one series, but up to {most:,} rows share a time."
        fix = "Name the column that tells the series apart under splits.series, or use mae."
        yield error("metric.needs_series", field, message, fix)
        return
    splits = [fold.split for fold in context.folds.outer]
    if field == _PRIMARY and any(learner.budget > 1 for learner in context.hypothesis.learners):
        splits += [split for fold in context.folds.outer for split in fold.inner]
    for split in splits:
        unscaled = split.test[
            ~(naive_errors(dataset.target, times, dataset.series, split, season) > 0)
        ]
        if not len(unscaled):
            continue
        train, whose, fix = split.train, "", "Change metric.season, or use mae."
        if dataset.series is not None and dataset.series.any() and dataset.places:
            train = train[dataset.series[train] == dataset.series[unscaled[0]]]
            whose = f" in the series of {dataset.places(unscaled[0])}"
            fix = (
                "Use mae, or train on more times with fewer folds or a shorter "
                "splits.test_length, or choose the long series that vary with data.only."
            )
        fault = "is never wrong in" if len(train) > season else "does not fit into"
        message = (
            f"mase divides by the error of a forecast from {counted(season, 'step')} earlier, "
            f"which {fault} a training part of {counted(len(train), 'row')}{whose}."
        )
        yield _undefined(field, message, fix)
        return


def top_k(context: DataContext) -> Iterator[Finding]:
    metric = context.hypothesis.metric
    primary = metric.primary.endswith("_at_k")
    if metric.k is None or not (primary or any(n.endswith("_at_k") for n in metric.secondary)):
        return
    if context.hypothesis.ranks_within_groups and context.dataset.groups is not None:
        largest = int(np.bincount(context.dataset.groups[context.tested]).max())
        if metric.k >= largest:
            message = (
                f"metric.k is {metric.k:,}, and rows are ranked within each group, of which the "
                f"largest has {counted(largest, 'row')}. So every ranking scores the same."
            )
            fix = (
                "Lower metric.k, or use average_precision to rank the rows of all groups together."
            )
            yield _undefined(_PRIMARY if primary else _SECONDARY, message, fix)
        return
    splits = [(fold.split, "test part") for fold in context.folds.outer]
    if primary and any(learner.budget > 1 for learner in context.hypothesis.learners):
        splits += [(s, "inner test part") for fold in context.folds.outer for s in fold.inner]
    rows, part = min((int(np.count_nonzero(s.roles == TEST)), part) for s, part in splits)
    if metric.k > rows:
        message = f"metric.k is {metric.k:,}, but the smallest {part} has {counted(rows, 'row')}."
        yield _undefined(_PRIMARY if primary else _SECONDARY, message, f"Use at most {rows:,}.")


def _undefined(field: str, message: str, fix: str) -> Finding:
    if field == _PRIMARY:
        return error("metric.undefined_on_data", field, message, fix)
    return warning("metric.secondary_undefined", field, message, fix)


def _score(value: float) -> str:
    return f"{value:.2f}" if 0.01 <= value <= 0.99 else f"{value:.4f}"
