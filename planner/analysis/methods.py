"""Every statistical test, with the designs that it fits."""

from collections.abc import Callable
from dataclasses import dataclass

from planner.analysis import over_folds, over_rows
from planner.analysis.bootstrap import bootstrap
from planner.analysis.inference import FoldGains, Inference, PairedRows
from planner.plan.data_schema import Scheme
from planner.plan.schema import Plan


@dataclass(frozen=True)
class Method:
    label: str
    schemes: tuple[Scheme, ...]
    on_folds: Callable[[FoldGains], Inference] | None = None
    on_rows: Callable[[PairedRows], Inference] | None = None
    metric: str | None = None
    """The one metric that it tests."""
    independent: bool = False
    """Whether it takes its folds, or its rows, to be independent."""
    smallest_p: Callable[[Plan], float] = lambda _: 0.0


_FOLDED: tuple[Scheme, ...] = ("kfold", "time", "5x2")

METHODS: dict[str, Method] = {
    "corrected_t": Method("corrected t-test", _FOLDED, over_folds.corrected_t),
    "corrected_t_strict": Method("strict corrected t-test", _FOLDED, over_folds.corrected_t_strict),
    "paired_t": Method("paired t-test", _FOLDED, over_folds.paired_t, independent=True),
    "wilcoxon": Method(
        "Wilcoxon signed-rank test",
        _FOLDED,
        over_folds.wilcoxon,
        independent=True,
        smallest_p=lambda plan: 2 * 0.5 ** (plan.splits.folds or 1),
    ),
    "5x2cv_f": Method("5x2cv F-test", ("5x2",), over_folds.five_by_two_f),
    "mcnemar": Method(
        "exact McNemar test",
        ("holdout",),
        on_rows=over_rows.mcnemar,
        metric="accuracy",
        independent=True,
    ),
    "delong": Method(
        "DeLong test", ("holdout",), on_rows=over_rows.delong, metric="roc_auc", independent=True
    ),
    "bootstrap": Method(
        "paired bootstrap",
        ("holdout",),
        on_rows=bootstrap,
        smallest_p=lambda plan: 2 / (plan.test.resamples + 1),
    ),
}
