"""A metric's name, bound to a plan's parameters and classes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, cast

import numpy as np
from numpy.typing import NDArray

from planner.core.errors import PlanError
from planner.core.findings import Finding, error, suggest
from planner.core.folds import Codes, Split
from planner.core.predictions import EachSeed, FoldPrediction
from planner.core.spelling import METRIC_ROUTES
from planner.measures import top_k
from planner.measures.items import counts as item_counts
from planner.measures.losses import naive_errors
from planner.measures.table import METRICS, NAMES, SYNONYMS, Definition, Needs
from planner.measures.tally import Average, MeasureOptions, Tally
from planner.plan.schema import Costs, Metric

_KNOWN_AS = {
    "auc": "roc_auc",
    "auroc": "roc_auc",
    "roc_auc_ovr": "roc_auc",
    "pr_auc": "average_precision",
    "auprc": "average_precision",
    "ap": "average_precision",
    "cohen_kappa": "kappa",
    "cohens_kappa": "kappa",
    "qwk": "quadratic_kappa",
    "quadratic_weighted_kappa": "quadratic_kappa",
    "top_k": "top_k_accuracy",
    "pearsonr": "pearson",
    "spearmanr": "spearman",
    "em": "exact_match",
    "sacrebleu": "bleu",
    "rouge": "rouge_l",
    "rougel": "rouge_l",
    "entity_f1": "span_f1",
    "tpr": "recall",
    "tnr": "specificity",
    "ppv": "precision",
    "f1_score": "f1",
    "f2": "fbeta",
    "macro_f1": "f1_macro",
    "micro_f1": "f1_micro",
    "weighted_f1": "f1_weighted",
    "matthews_corrcoef": "mcc",
    "hamming": "hamming_loss",
    "samples_f1": "f1_samples",
    "cross_entropy": "log_loss",
    "cost": "expected_cost",
    "mean_absolute_error": "mae",
    "mean_squared_error": "mse",
    "root_mean_squared_error": "rmse",
    "mean_absolute_percentage_error": "mape",
    "r_squared": "r2",
}


@dataclass(frozen=True)
class Measure:
    name: str
    label: str
    higher_is_better: bool
    low: float
    high: float
    needs: Needs
    base_name: str
    """This is its key in `METRICS`: the name without an average or a class."""
    """Its key in the table: `f1` for `f1_macro` and for `f1:spam`."""
    options: MeasureOptions
    marked: bool = False
    """This says whether scores have been replaced by membership of each fold's top k."""
    is_average: bool = False
    """This says whether its label names it as an average over the classes."""

    @property
    def definition(self) -> Definition:
        return METRICS[self.base_name]

    @property
    def sign(self) -> int:
        """This is what turns a difference in this metric into a gain."""
        return 1 if self.higher_is_better else -1

    @property
    def gains_from_threshold(self) -> bool:
        """This tells whether it has a best threshold that a two-class model's `predict` does not
        seek.
        """
        _, average, _ = parse(self.name)
        # Averaged over rows, a rate is accuracy, which is what `predict` aims at.
        is_accuracy = self.base_name == "accuracy" or average == "micro"
        is_accuracy |= (self.base_name, average) == ("recall", "weighted")
        one_sided = self.definition.divides_by is not None and average is None
        return self.needs == "label" and not (is_accuracy or one_sided or self.definition.stated)

    @property
    def is_mean_of_items(self) -> bool:
        """This tells whether, for items, it is the mean of a score that each has by itself."""
        if self.base_name == "own":
            return not self.options.has_total
        counting = self.definition.counting
        return counting is not None and counting.formula is None

    def with_options(self, **changes: Any) -> Self:
        return replace(self, options=replace(self.options, **changes))

    def on(
        self,
        splits: Iterable[Split],
        truth: NDArray[Any],
        times: Codes | None,
        series: Codes | None = None,
    ) -> Self:
        """The result can score the test parts of these splits.

        It reads only their training targets.
        """
        if not self.definition.scaled or times is None:
            return self
        scales = np.full(len(truth), np.nan)
        for split in splits:
            scales[split.test] = naive_errors(truth, times, series, split, self.options.season)
        return self.with_options(scales=scales)

    def within(self, queries: Codes | None) -> Self:
        """A top-k metric then ranks the rows of each query apart. Any other stays as it is."""
        if not self.definition.marked:
            return self
        return replace(self.with_options(queries=queries), label=f"{self.label} per group")

    def reads(self, prediction: FoldPrediction) -> NDArray[Any] | None:
        """This returns the part of a prediction that this metric scores, or None where it
        lacks it.
        """
        if prediction.counts is not None:
            return prediction.counts[self.base_name]
        if self.needs in ("label", "value", "risk"):
            return prediction.predicted
        usable = self.needs == "score" or prediction.probabilistic
        return prediction.scores if usable else None

    def lack(self, prediction: FoldPrediction) -> str:
        """This returns what it needs and the prediction does not hold, or nothing."""
        if self.reads(prediction) is not None:
            return ""
        return {"probability": "probabilities", "curve": "survival curves"}.get(
            self.needs, "scores"
        )

    def tally(self, truth: NDArray[Any], prediction: FoldPrediction) -> Tally | None:
        given = self.reads(prediction)
        if given is None or not len(truth) or np.isnan(given).any():
            return None
        if prediction.counts is not None:
            return self.tally_of_counts(given)
        tallier = (self.marked and self.definition.marked) or self.definition.tally
        if self.options.tags and self.definition.of_tags:
            tallier = self.definition.of_tags
        with np.errstate(all="ignore"):
            if self.options.queries is not None:
                return top_k.tally(
                    self.base_name, truth, prediction, self.options, marked=self.marked
                )
            return tallier(truth, prediction, self.options)

    def tally_of_counts(self, counts: NDArray[np.float64]) -> Tally:
        """`counts` has a line for each item."""
        counting = self.definition.counting
        return item_counts.tally(counting.formula if counting else None, counts, self.options)

    def score(self, truth: NDArray[Any], prediction: FoldPrediction) -> float | None:
        """`truth` holds the rows of `prediction`. None means undefined."""
        tally = self.tally(truth, prediction)
        return None if tally is None else tally.score()

    def score_over_seeds(self, truth: NDArray[Any], each_seed: EachSeed) -> float | None:
        """This gives the mean of the seeds' scores. It is undefined where any of them is."""
        scores = [self.score(truth, prediction) for prediction in each_seed]
        if len(scores) == 1:
            return scores[0]
        return None if None in scores else float(np.mean(np.array(scores, dtype=np.float64)))


def resolve(
    name: str, metric: Metric, classes: Sequence[str] | None, *, tags: bool = False
) -> Measure:
    """Label, direction and needs are right even without classes; `rules` says what fits a plan."""
    classes = tuple(classes or ())
    if problem := unknown_name(name, classes, "metric"):
        raise PlanError([problem])
    base_name, average, target = parse(name)
    definition = METRICS[base_name]
    focus, is_binary = None, len(classes) == 2 and not tags
    if target is not None:
        focus = classes.index(target) if classes else None
    elif is_binary and not average and definition.scope in ("rate", "curve", "positive"):
        focus = 1
    options = MeasureOptions(
        classes=len(classes),
        tags=tags,
        focus=focus,
        average=average or "macro",
        beta=(metric.beta or 1.0) if definition.parameter == "beta" else 1.0,
        k=metric.k or 1,
        has_total=base_name == "own" and metric.total is not None,
        season=metric.season or 1,
        max_fpr=metric.max_fpr or 1.0,
        costs=_cost_matrix(metric.costs, classes) if definition.parameter == "costs" else (),
    )
    label = definition.label.format(
        beta=f"{options.beta:g}", k=options.k, max_fpr=f"{options.max_fpr:g}"
    )
    label = next((synonym for synonym in SYNONYMS if name.startswith(synonym)), label)
    is_average = False
    if target is not None:
        label = f'{label} for "{target}"'
    elif average or (definition.scope == "curve" and (tags or len(classes) > 2)):
        is_average = True
        label = f"{options.average} {label}"
    higher_is_better = definition.higher_is_better
    if definition.stated:
        label, higher_is_better = metric.name or label, metric.higher_is_better is not False
    high = definition.high
    if options.costs:
        high = max(map(max, options.costs))
    elif base_name == "brier" and len(classes) > 2:
        high = 2.0
    return Measure(
        is_average=is_average,
        name=name,
        label=label,
        higher_is_better=higher_is_better,
        low=definition.low,
        high=high,
        needs=definition.needs,
        base_name=base_name,
        options=options,
    )


def parse(name: str) -> tuple[str, Average | None, str | None]:
    """A known name's base name, average and class."""
    stem, colon, target = name.partition(":")
    base_name, _, average = (stem, "", None) if stem in METRICS | SYNONYMS else stem.rpartition("_")
    return (
        SYNONYMS.get(base_name, base_name),
        cast("Average | None", average),
        target if colon else None,
    )


def unknown_name(name: str, classes: Sequence[str] | None, field: str) -> Finding | None:
    stem, colon, target = name.partition(":")
    if stem not in NAMES:
        plain = stem.removeprefix("neg_")
        fix = suggest(_KNOWN_AS.get(plain, plain), NAMES, most=len(METRICS), routes=METRIC_ROUTES)
        return error("name.metric", field, f'There is no metric "{stem}".', fix)
    if not colon:
        return None
    per_class = [key for key, known in METRICS.items() if known.scope in ("rate", "curve")]
    if SYNONYMS.get(stem, stem) not in per_class:
        fix = f"Write {stem} alone. A class can follow: {', '.join(per_class)}."
        return error("name.metric", field, f'"{name}": {stem} has no form for one class.', fix)
    if classes and target not in classes:
        problem = f'"{name}" names the class "{target}", which the target does not hold.'
        return error("name.label", field, problem, suggest(target, classes))
    return None


def _cost_matrix(costs: Costs | None, classes: tuple[str, ...]) -> tuple[tuple[float, ...], ...]:
    if costs is None or not classes:
        return ()
    if costs.matrix is None:
        return (0.0, costs.false_positive or 0.0), (costs.false_negative or 0.0, 0.0)
    rows = [costs.matrix.get(actual, {}) for actual in classes]
    return tuple(tuple(row.get(predicted, 0.0) for predicted in classes) for row in rows)
