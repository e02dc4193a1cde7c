"""This table lists every statistical test. Each scheme names those that fit it."""

from collections.abc import Callable
from dataclasses import dataclass

from planner.resampling.scheme import Resampling
from planner.stats import over_folds, over_items, over_rows, sharp
from planner.stats.bootstrap import bootstrap
from planner.stats.half_samples import half_samples
from planner.stats.inference import FoldGains, Inference, PairedRows
from planner.stats.over_folds import permutation


@dataclass(frozen=True)
class Method:
    label: str
    on_folds: Callable[[FoldGains], Inference] | None = None
    on_rows: Callable[[PairedRows], Inference] | None = None
    metric: str | None = None
    """The method tests only this metric."""
    independent: bool = False
    """If true, the method takes its folds, or its rows, to be independent."""
    estimates_overlap: bool = False
    """If true, the method measures how alike its folds are, where others assume it."""
    smallest_p: Callable[[int], float] = lambda _: 0.0
    """This takes the number of folds, or for a test on rows that of resamples."""


METHODS: dict[str, Method] = {
    "half_samples": Method("half-sample t-test", half_samples, estimates_overlap=True),
    "corrected_t": Method("corrected t-test", over_folds.corrected_t),
    "corrected_t_strict": Method("strict corrected t-test", over_folds.corrected_t_strict),
    "paired_t": Method("paired t-test", over_folds.paired_t, independent=True),
    "wilcoxon": Method(
        "Wilcoxon signed-rank test",
        over_folds.wilcoxon,
        independent=True,
        smallest_p=lambda folds: 2 * 0.5**folds,
    ),
    "permutation": Method(
        "permutation test", permutation, independent=True, smallest_p=lambda sets: 2 * 0.5**sets
    ),
    "5x2cv_f": Method("5x2cv F-test", over_folds.five_by_two_f),
    "sharp": Method("SHARP test", sharp.sharp, estimates_overlap=True),
    "mcnemar": Method(
        "exact McNemar test",
        on_rows=over_rows.mcnemar,
        metric="accuracy",
        independent=True,
    ),
    "delong": Method("DeLong test", on_rows=over_rows.delong, metric="roc_auc", independent=True),
    "bootstrap": Method(
        "paired bootstrap",
        on_rows=bootstrap,
        smallest_p=lambda resamples: 2 / (resamples + 1),
    ),
}

_OVER_ITEMS = {"paired_t": over_items.paired_t, "wilcoxon": over_items.wilcoxon}


def method_under(scheme: Resampling, name: str) -> Method:
    """Where nothing is trained, the tests of independent pairs take items in place of folds."""
    method = METHODS[name]
    if scheme.trains or name not in _OVER_ITEMS:
        return method
    return Method(method.label, on_rows=_OVER_ITEMS[name], metric="mean_score", independent=True)
