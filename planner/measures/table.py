"""Every metric, with its direction, its range and the prediction that it needs."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from numpy.typing import NDArray

from planner.core.predictions import FoldPrediction
from planner.measures import agreement, counting, curves, losses, own, survival, tags
from planner.measures.items import alignment, answers, rankings, spans, translation
from planner.measures.items.counts import Counting, no_counts
from planner.measures.tally import MeasureOptions, Tally

Needs = Literal["label", "score", "probability", "value", "output", "risk", "curve"]
Tallier = Callable[[NDArray[Any], FoldPrediction, MeasureOptions], Tally]

AVERAGES = ("macro", "micro", "weighted")


@dataclass(frozen=True)
class Definition:
    label: str
    needs: Needs
    tally: Tallier
    higher_is_better: bool = True
    low: float = 0.0
    high: float = 1.0
    scope: Literal["rows", "table", "rate", "curve", "positive"] = "rows"
    """This is what it is computed over.

    `rows`: each row by itself. `table`: all classes at once. `rate`: one class, or an average
    that the name states. `curve`: one class, or the macro average of many. `positive`: the
    positive of two classes.
    """
    parameter: Literal["beta", "k", "max_fpr", "costs"] | None = None
    """This is the key of the plan's `metric` that it needs."""
    divides_by: Literal["positives", "negatives", "flagged", "unflagged"] | None = None
    """It is set for a rate that one kind of row decides, and that an extreme threshold therefore
    wins.
    """
    marked: Tallier | None = None
    """A top-k metric takes this form once each fold's top rows are marked."""
    of_tags: Tallier | None = None
    """It takes this form where a row may have several tags, if that is another."""
    needs_tags: bool = False
    descriptive: bool = False
    stated: bool = False
    """This says whether the plan gives its label and direction."""
    scaled: bool = False
    """This says whether a row's error is held against its training part, which must be a time
    series.
    """
    counting: Counting | None = None
    """This turns the outputs for items into counts."""


def _counted(label: str, formula: counting.Formula, **rest: Any) -> Definition:
    return Definition(label, "label", partial(counting.tally, formula), **rest)


def _rate(label: str, rate: counting.Formula, **rest: Any) -> Definition:
    of_classes, of_tags = partial(counting.over_classes, rate), partial(tags.over_tags, rate)
    return _counted(label, of_classes, scope="rate", of_tags=of_tags, **rest)


def _ranked(label: str, formula: curves.CurveFormula, **rest: Any) -> Definition:
    return Definition(label, "score", partial(curves.tally, formula), **rest)


def _loss(
    label: str, needs: Needs, tally: Tallier, high: float = math.inf, **rest: Any
) -> Definition:
    return Definition(label, needs, tally, higher_is_better=False, high=high, **rest)


def _of_items(label: str, counting: Counting, **rest: Any) -> Definition:
    return Definition(label, "output", no_counts, counting=counting, **rest)


METRICS: dict[str, Definition] = {
    "accuracy": _counted("accuracy", counting.accuracy),
    "balanced_accuracy": _counted("balanced accuracy", counting.balanced_accuracy, scope="table"),
    "mcc": _counted("MCC", counting.mcc, scope="table", low=-1.0),
    "kappa": _counted("Cohen's kappa", counting.kappa, scope="table", low=-1.0),
    "quadratic_kappa": Definition(
        "quadratic weighted kappa", "label", agreement.quadratic_kappa, low=-1.0, scope="table"
    ),
    "precision": _rate("precision", counting.precision, divides_by="flagged"),
    "recall": _rate("recall", counting.recall, divides_by="positives"),
    "specificity": _rate("specificity", counting.specificity, divides_by="negatives"),
    "npv": _rate("NPV", counting.npv, divides_by="unflagged"),
    "fpr": _rate(
        "false-positive rate", counting.fpr, higher_is_better=False, divides_by="negatives"
    ),
    "fnr": _rate(
        "false-negative rate", counting.fnr, higher_is_better=False, divides_by="positives"
    ),
    "f1": _rate("F1", counting.fbeta),
    "fbeta": _rate("F{beta}", counting.fbeta, parameter="beta"),
    "f1_samples": Definition("sample-averaged F1", "label", tags.f1_samples, needs_tags=True),
    "hamming_loss": _loss("Hamming loss", "label", tags.hamming_loss, high=1.0, needs_tags=True),
    "subset_accuracy": Definition(
        "subset accuracy", "label", tags.subset_accuracy, needs_tags=True
    ),
    "roc_auc": _ranked("ROC-AUC", curves.roc_auc, scope="curve"),
    "average_precision": _ranked("average precision", curves.average_precision, scope="curve"),
    "partial_auc": _ranked(
        "partial AUC (FPR up to {max_fpr})",
        curves.partial_auc,
        scope="positive",
        parameter="max_fpr",
    ),
    "precision_at_k": _ranked(
        "precision at {k}",
        curves.precision_at_k,
        scope="positive",
        parameter="k",
        marked=curves.marked_precision,
    ),
    "recall_at_k": _ranked(
        "recall at {k}",
        curves.recall_at_k,
        scope="positive",
        parameter="k",
        marked=curves.marked_recall,
    ),
    "top_k_accuracy": Definition("top-{k} accuracy", "score", losses.top_k_accuracy, parameter="k"),
    "brier": _loss("Brier score", "probability", losses.brier, high=1.0),
    "log_loss": _loss("log loss", "probability", losses.log_loss),
    "expected_cost": _loss("expected cost", "label", losses.expected_cost, parameter="costs"),
    "mae": _loss("MAE", "value", losses.mae),
    "mse": _loss("MSE", "value", losses.mse),
    "rmse": _loss("RMSE", "value", losses.rmse),
    "nrmse": _loss("normalised RMSE", "value", losses.nrmse),
    "mape": _loss("MAPE", "value", losses.mape),
    "mase": _loss("MASE", "value", losses.mase, scaled=True),
    "r2": Definition("R²", "value", losses.r2, low=-math.inf),
    "pearson": Definition("Pearson correlation", "value", agreement.pearson, low=-1.0),
    "spearman": Definition("Spearman correlation", "value", agreement.spearman, low=-1.0),
    "c_index": Definition("Harrell's C", "risk", survival.harrell_c),
    "uno_c": Definition("Uno's C", "risk", survival.uno_c),
    "integrated_brier": _loss(
        "integrated Brier score", "curve", survival.integrated_brier, high=1.0
    ),
    "mean_score": Definition(
        "mean score",
        "value",
        losses.mean_score,
        low=-math.inf,
        high=math.inf,
        stated=True,
        counting=answers.MEAN_SCORE,
    ),
    "exact_match": _of_items("exact match", answers.EXACT_MATCH),
    "bleu": _of_items("BLEU", translation.BLEU, high=100.0),
    "chrf": _of_items("chrF", translation.CHRF, high=100.0),
    "rouge_l": _of_items("ROUGE-L", alignment.ROUGE_L),
    "wer": _of_items("word error rate", alignment.WER, higher_is_better=False, high=math.inf),
    "span_f1": _of_items("span F1", spans.SPAN_F1),
    "ndcg": _of_items("nDCG at {k}", rankings.NDCG, parameter="k"),
    "mrr": _of_items("MRR", rankings.MRR),
    "own": Definition("own metric", "label", own.tally, low=-math.inf, high=math.inf, stated=True),
    "adjusted_r2": Definition(
        "adjusted R²", "value", losses.adjusted_r2, low=-math.inf, descriptive=True
    ),
}

SYNONYMS = {"sensitivity": "recall"}

_RATES = (*(name for name, d in METRICS.items() if d.scope == "rate"), *SYNONYMS)
NAMES = (*METRICS, *SYNONYMS, *(f"{name}_{way}" for name in _RATES for way in AVERAGES))
"""These are all names but the per-class forms, which end in `:LABEL`."""
