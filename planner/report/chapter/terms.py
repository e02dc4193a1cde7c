"""These tables say what a thesis calls each metric, test, baseline and finding."""

from collections.abc import Sequence

from planner.core.words import in_words, inflected, listing, named, number
from planner.measures.measure import Measure
from planner.report.links import cite

METRIC_TERMS = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy, the mean of the classes' recalls",
    "top_k_accuracy": "{label}",
    "mcc": "the Matthews correlation coefficient (MCC)",
    "kappa": f"Cohen's kappa{cite('cohen1960')}",
    "quadratic_kappa": "quadratically weighted kappa",
    "precision": "precision (positive predictive value)",
    "recall": "recall (sensitivity)",
    "specificity": "specificity",
    "npv": "the negative predictive value (NPV)",
    "fpr": "the false-positive rate",
    "fnr": "the false-negative rate",
    "f1": "the F1 score",
    "f1_samples": "the mean F1 score of an observation's tags",
    "hamming_loss": "the Hamming loss (the share of wrong decisions on single tags)",
    "subset_accuracy": "subset accuracy (the share of observations with every tag right)",
    "fbeta": "the {label} score",
    "roc_auc": "the area under the receiver operating characteristic curve, or ROC-AUC"
    + cite("hanley1982"),
    "average_precision": "average precision",
    "partial_auc": "the standardised {label}",
    "precision_at_k": "{label}",
    "recall_at_k": "{label}",
    "brier": f"the Brier score{cite('brier1950')}",
    "log_loss": "the log loss",
    "expected_cost": "the expected cost of a decision",
    "mae": "the mean absolute error (MAE)",
    "mse": "the mean squared error (MSE)",
    "rmse": "the root mean squared error (RMSE)",
    "nrmse": "the normalised root mean squared error",
    "mape": "the mean absolute percentage error (MAPE)",
    "mase": f"the mean absolute scaled error, or MASE{cite('hyndman2006')}",
    "r2": "the coefficient of determination (R²)",
    "adjusted_r2": "the adjusted coefficient of determination (adjusted R²)",
    "spearman": "Spearman's rank correlation",
    "pearson": "Pearson's correlation",
    "c_index": f"Harrell's concordance index C{cite('harrell1996')}",
    "uno_c": f"Uno's censoring-weighted C{cite('uno2011')}",
    "integrated_brier": f"the integrated Brier score{cite('graf1999')}",
    "exact_match": "the share of outputs that matched their reference exactly",
    "bleu": f"corpus-level BLEU{cite('papineni2002')}, as sacreBLEU{cite('post2018')} computes it",
    "chrf": f"the character n-gram F-score chrF{cite('popovic2015')}",
    "rouge_l": f"the mean F-measure of ROUGE-L{cite('lin2004')}",
    "wer": "the word error rate, pooled over all items",
    "span_f1": "the micro-averaged F1 score over spans, which had to match in type and extent",
    "ndcg": f"the normalised discounted cumulative gain{cite('jarvelin2002')}, or {{label}}",
    "mrr": "the mean reciprocal rank (MRR) of the first relevant document",
    "own": "{label}, as computed by code written for this study",
    "mean_score": "{label}, as a mean over the items",
}

IN_TARGET_UNITS = ("mae", "rmse")
PROPORTIONS = (
    *("accuracy", "balanced_accuracy", "top_k_accuracy", "exact_match"),
    *("precision", "recall", "specificity", "npv", "fpr", "fnr"),
)
"""A gain in one of these metrics is also given in percentage points."""

_CORRECTED = "corrected resampled t-test"

TEST_TERMS = {
    "half_samples": "a t-test whose standard error came from cross-validation within disjoint "
    f"halves of the data{cite('nadeau2003')}, scaled to the whole sample as in half-sample "
    f"replication{cite('mccarthy1969')}",
    "corrected_t": f"the {_CORRECTED}{cite('nadeau2003', 'bouckaert2004')}, which allows for the "
    "overlap between training sets",
    "corrected_t_strict": f"the {_CORRECTED}{cite('nadeau2003')}, which allows for the overlap "
    "between training sets, with the degrees of freedom of a single repetition",
    "paired_t": "a paired t-test over the {units}",
    "wilcoxon": f"the Wilcoxon signed-rank test{cite('wilcoxon1945')} over the {{units}}",
    "permutation": "a permutation test of the mean gain over the {units}, which flips the signs "
    "of their gains; the interval holds every mean gain that this test does not reject",
    "5x2cv_f": f"the combined 5×2 cross-validated F-test{cite('alpaydin1999', 'dietterich1998')}",
    "sharp": f"the split-half test SHARP{cite('zeng2026')}, which estimates the dependence "
    "between repetitions from the disjoint halves",
    "mcnemar": f"the exact form of McNemar's test{cite('mcnemar1947')}, with a score interval"
    + cite("tango1998"),
    "delong": f"DeLong's test for correlated ROC curves{cite('delong1988')}",
    "bootstrap": f"a paired percentile bootstrap{cite('efron1979')} with {{resamples}} resamples",
}

INTERVAL_TERMS = {
    "corrected_t": f"the corrected variance of the fold scores{cite('nadeau2003')}",
    "wilson": f"the Wilson score method{cite('wilson1927')}",
    "bootstrap": f"a bootstrap standard error{cite('efron1979')}",
}

WARNING_TERMS = {
    "seeds": "too few seeds to tell how much training varies",
    "cost": "the number of times that a model had to be trained elsewhere",
    "code": "code whose dependencies are not all on record",
    "data": "values in the data that may have been misread",
    "data.categories_differ": "categories that differ between the training and test sets",
    "data.dim_images": "images that may have lost their contrast in reading",
    "data.empty_column": "a feature with no values",
    "data.missing_code": "a feature value that may be a code for missing",
    "data.padded_codes": "categories that may be spelt in two ways",
    "data.placeholder_target": "test outcomes that may be placeholders",
    "data.rows_dropped": "observations with no outcome",
    "data.target_code": "an outcome value that may be a code for missing",
    "design": "a comparison that rests on a single random seed",
    "design.one_seed": "a random model that was trained with a single seed",
    "fairness": "a comparison that may be unfair to a baseline",
    "fairness.cut_words": "a model that cuts words apart",
    "fairness.unequal_budgets": "unequal tuning budgets",
    "fairness.unspaced_text": "a model that counts words in a script without spaces",
    "fairness.untuned_baseline": "an untuned baseline",
    "fairness.untuned_threshold": "a decision threshold that may not suit a model",
    "history": "earlier use of the evaluation data",
    "history.similar_rows": "data that resembles a table analysed earlier",
    "hypotheses": "hypotheses that may not be independent",
    "hypotheses.target_as_feature": "one question's outcome being a feature in another",
    "leakage": "possible leakage of the outcome into the features",
    "leakage.altered_images": "altered copies of images across training and test sets",
    "leakage.combination": "features that together reveal the outcome",
    "leakage.conflicting_duplicates": "duplicates with different outcomes",
    "leakage.duplicates": "duplicate observations across training and test sets",
    "leakage.feature": "a feature that all but reveals the outcome",
    "leakage.filled_for_one_class": "missing values that reveal the outcome",
    "leakage.group_per_row": "a grouping that keeps almost no observations together",
    "leakage.groups_cross_parts": "groups that occur in both training and test sets",
    "leakage.identical_images": "identical images across training and test sets",
    "leakage.identifier": "an identifier among the features",
    "leakage.near_copies": "near-copies of observations across training and test sets",
    "leakage.near_duplicates": "near-duplicates across training and test sets",
    "leakage.oversampled": "observations that seem to have been synthesised before the split",
    "leakage.repeated_ids": "related observations across training and test sets",
    "leakage.repeated_items": "repeated items that are counted as independent",
    "forecast.rows_without_lags": "observations that were excluded after gaps in the series",
    "forecast.time_step": "lags or a horizon that may not span the intended time",
    "leakage.recent_target": "a feature that holds outcomes not yet known at the horizon",
    "leakage.rolling_target": "a feature that is computed from the outcome itself",
    "leakage.row_order": "a dependence between neighbouring observations",
    "leakage.shuffled_dates": "random splits of dated observations",
    "metric": "a metric that may not suit these data",
    "metric.accuracy_on_rare": "the use of accuracy with a rare class",
    "metric.one_sided": "a metric that counts only one kind of error",
    "model": "a model whose inputs or outputs may not suit the analysis",
    "model.column_mixed_up": "supplied predictions that may be reversed or on another scale",
    "model.encoder_prefix": "an encoder that lacks the prefix it was trained with",
    "model.idle_setting": "a model setting that has no effect",
    "model.invalid_answers": "invalid answers from a model",
    "model.text_as_categories": "free text that is treated as categories",
    "model.unread_answers": "answers that may be right but are counted as wrong for their form",
    "model.empty_outputs": "items for which a system gave no answer",
    "model.outputs_out_of_step": "outputs that may belong to neighbouring items",
    "seal": "features or repeated observations that may reveal the withheld labels",
    "gap": "subgroups too small to show whether they are served alike",
    "gap.unscorable": "a subgroup whose gap to the others cannot be estimated",
    "slices": "subgroups too small or too uniform for a reliable score",
    "slices.fails_by_luck": "a condition on subgroups that could fail by chance",
    "slices.unscorable": "a subgroup that cannot be scored",
    "splits": "splits that may not suit these data",
    "splits.few_groups": "a small number of groups",
    "splits.swapped_files": "training and test files that may be swapped",
    "splits.thin_folds": "test sets that hold few cases",
    "test.no_halves": "too few observations for a test that keeps its level on groups",
    "success": "a criterion that may not suit the metric",
    "success.large_amount": "a criterion that may be on the wrong scale",
    "target": "an outcome that may have been misread",
    "target.censored": "an outcome that may be a censored time to an event",
    "target.event_reversed": "events and censored observations that may have changed places",
    "leakage.tag_as_feature": "inputs that may be further tags of the outcome",
    "target.joined_tags": "tags that may each stand for several",
    "target.untagged_rows": "observations without any tag",
    "target.untrained_tags": "tags that some training set lacked",
    "metric.absent_tags": "tags that some test set lacked, and that scored 0 there",
    "metric.undefined_for_tag": "tags that some test set lacked",
    "target.multi_label": "an outcome that may hold several labels at once",
    "test": "a test that may reject too often under this design",
    "test.separate": "the lack of a correction for multiple testing",
    "test.uncorrected": "a test that treats the folds as independent",
}
"""A key is a finding's code, or the first part of it."""


def metric_term(metric: Measure) -> str:
    term = METRIC_TERMS[metric.base_name].format(label=metric.label)
    if metric.definition.parameter or metric.definition.stated:
        return term  # Its label already names any class or average.
    if ":" in metric.name:
        noun = "tag" if metric.options.tags else "class"
        return f"{term} for the {noun} {named(metric.name.partition(':')[2])}"
    if metric.is_average:
        over = "tags" if metric.options.tags else "classes"
        return f"{term}, as a {metric.options.average} average over the {over}"
    return term


def clauses(items: Sequence[str]) -> str:
    """Semicolons part the items of a list where one before the last has a comma of its own."""
    if any(", " in item for item in items[:-1]):
        return f"{'; '.join(items[:-1])}; and {items[-1]}"
    return listing(items)


def times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count) or number(count, "time")


def out_of(count: int, total: int, noun: str) -> str:
    if count == total:
        return f"both {noun}s" if total == 2 else f"all {number(total, noun)}"
    amount = in_words(count) if total <= 10 else f"{count:,}"
    return f"{amount if count else 'none'} of the {number(total, noun)}"


def questions(places: Sequence[int], total: int) -> str:
    if len(places) == total:
        return out_of(total, total, "question")
    return f"{inflected(len(places), 'question')} {listing(map(str, places))}"
