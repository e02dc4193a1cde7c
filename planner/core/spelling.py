"""This module finds what the user meant by a name that is unknown.

The name may be a slip for a known one, though a name that is merely similar is another thing. Or it
may be a method that people know and that has no such name here. For those, each table of routes
goes from names, with spaces between them, to the nearest honest way to get it.
"""

import difflib
import re
from collections.abc import Iterable, Mapping

_SHORT = 4
_LONG = 9
_LONGEST = 200

Routes = Mapping[str, str]

_OWN = "Build it in a function of your own, and name that under code"
_ELSEWHERE = "Train it elsewhere on the locked folds, with external: true"
_BY_HAND = "Write it as a function, and use the metric own with metric.code"


def closest(word: str, choices: Iterable[str]) -> str | None:
    by_plain = {plain(choice): choice for choice in choices}
    key = plain(word)
    if key in by_plain:
        return by_plain[key]
    near = difflib.get_close_matches(key, by_plain, n=10, cutoff=0.5) if len(key) < _LONGEST else []
    return next((by_plain[other] for other in near if _is_slip(key, other)), None)


def plain(name: str) -> str:
    """The name loses its letter case, and whatever stands between its words."""
    return re.sub(r"[\s_-]", "", name.casefold())


def _is_slip(typed: str, meant: str) -> bool:
    # F2 is no slip for F1, nor week 13 for week 12.
    if re.findall(r"\d+", typed) != re.findall(r"\d+", meant):
        return False
    if len(typed) > _SHORT:
        return _within(typed, meant, 2 if max(len(typed), len(meant)) >= _LONG else 1)
    # One other letter makes another abbreviation: cnn and knn, ica and pca, wape and mape.
    undoubled = re.sub(r"(.)\1", r"\1", typed)
    swapped, lost = sorted(typed) == sorted(meant), len(typed) < len(meant) >= _SHORT
    mistyped = len(typed) == len(meant) == _SHORT and typed[0] == meant[0]
    added = meant in (undoubled, typed[:-1]) and len(meant) > 2
    return (swapped or lost or mistyped or added) and _within(typed, meant, 1)


def _within(first: str, second: str, edits: int) -> bool:
    """An edit adds, drops or changes a letter, or swaps two neighbours."""
    shared = next((n for n, (a, b) in enumerate(zip(first, second, strict=False)) if a != b), None)
    if shared is None:
        return abs(len(first) - len(second)) <= edits
    first, second = first[shared:], second[shared:]
    rests = [(first[1:], second), (first, second[1:]), (first[1:], second[1:])]
    if first[:2] == second[1::-1]:
        rests.append((first[2:], second[2:]))
    return edits > 0 and any(_within(*pair, edits - 1) for pair in rests)


def _called(name: str) -> str:
    return f'Here it is called "{name}".'


def _lacking(route: str) -> str:
    return f"It is not built in. {route}."


STEP_ROUTES: Routes = {
    "xgb xgbclassifier xgbregressor": _called("xgboost"),
    "lgb lgbm lgbmclassifier lgbmregressor": _called("lightgbm"),
    "rf": _called("random_forest"),
    "logistic logit logreg": _called("logistic_regression"),
    "coxph cox_regression": _called("cox"),
    "rsf random_survival_forest": _called("survival_forest"),
    "ols": _called("linear_regression"),
    "support_vector_machine": _called("svm"),
    "neural_network neural_net ann": _called("mlp"),
    "cart tree": _called("decision_tree"),
    "gbm gbdt": _called("gradient_boosting"),
    "naive_bayes nb": "Choose gaussian_nb, multinomial_nb, complement_nb or bernoulli_nb.",
    "cnn rnn gnn lstm gru transformer bert resnet vit tabnet tabpfn": _lacking(
        f"{_ELSEWHERE}, or wrap it as an estimator under code"
    ),
    "arima sarima sarimax prophet ets exponential_smoothing": _lacking(
        f"{_ELSEWHERE}, or give its forecasts as a column of the data, with column"
    ),
    "naive naive_forecast persistence random_walk": _called("last_value"),
    "snaive": _called("seasonal_naive"),
    "voting stacking ensemble gam ebm ngboost rusboost logitboost pls ica lars kernel_ridge "
    "kernel_pca umap tsne smotenc smoteenn smotetomek svm_smote kmeans_smote rfecv": _lacking(_OWN),
    "kmeans dbscan isolation_forest one_class_svm": _lacking(
        f"Plans cover classification and regression. As a part of such a model: {_OWN.lower()}"
    ),
}

METRIC_ROUTES: Routes = {
    "smape wape wmape rmsse": _lacking("Use mase, which is also free of the target's scale"),
    "rmsle msle": _lacking("Take the logarithm of the target in the data, and use rmse or mse"),
    "medae mdae mad median_absolute_error max_error pinball crps": _lacking(
        f"{_BY_HAND}; mae is the nearest"
    ),
    "map": _lacking("For one ranking, use average_precision or precision_at_k"),
    "kendall kendall_tau": _lacking("Use spearman, which also compares ranks"),
    "gini somers_d": _lacking("Use roc_auc: this is twice that, less 1"),
    "concordance concordance_index harrell_c harrells_c": _called("c_index"),
    "unos_c c_index_ipcw concordance_index_ipcw": _called("uno_c"),
    "ibs integrated_brier_score": _called("integrated_brier"),
    "error_rate zero_one_loss": _lacking("Use accuracy: this is 1 less that"),
    "dice": _lacking("Use f1, which it equals"),
    "jaccard iou": _lacking("Use f1, which orders models alike on any one test part"),
    "g_mean gmean youden": _lacking("Use balanced_accuracy, which weighs the same two rates"),
    "meteor bertscore comet cer perplexity": _lacking(
        "Under the task items, use the metric own with metric.code, or give each item's score as "
        "its output and use mean_score"
    ),
    "ece explained_variance": _lacking(_BY_HAND),
}

TEST_ROUTES: Routes = {
    "t_test ttest t": "Use half_samples over folds. paired_t ignores that training rows overlap.",
    "mann_whitney mannwhitneyu welch unpaired_t anova kruskal": _lacking(
        "It is for unpaired samples, and here all models share their test rows. Use half_samples"
    ),
    "permutation randomization sign sign_test": _lacking(
        "Use bootstrap on one test part, or half_samples over folds"
    ),
    "diebold_mariano dm": _lacking("Use corrected_t under scheme time"),
    "5x2cv_t 5x2cv": _lacking("Use 5x2cv_f, Alpaydin's steadier form of it"),
    "bayesian bayesian_t rope": _lacking("For a region of no difference, set claim: equivalence"),
    "tost": "Set success.claim: equivalence, which makes two one-sided tests.",
}

VALUE_ROUTES: Mapping[str, Routes] = {
    "splits.scheme": {
        "stratified stratified_kfold repeated_kfold repeated_stratified_kfold nested_cv cv": (
            "Use kfold. It stratifies classes, takes repeats, and nests any tuning."
        ),
        "group_kfold stratified_group_kfold": "Use kfold, with splits.group.",
        "logo loso leave_one_subject_out leave_one_site_out": _called("leave_one_group_out"),
        "loo loocv": _called("leave_one_out"),
        "predefined predefined_split fixed official": _called("given"),
        "train_test train_test_split": _called("holdout"),
        "time_series time_series_split walk_forward rolling expanding": (
            "Use time, with splits.window for a rolling training part."
        ),
        "leave_p_out leave_p_groups_out leave_two_out shuffle_split monte_carlo bootstrap": (
            _lacking("Use kfold with repeats")
        ),
    },
}
"""These routes go by the key that has the value."""

KEY_ROUTES: Routes = {
    "seeds": (
        "For several training seeds, write it under the model, as candidate.seeds. For several "
        "splits, set splits.repeats."
    ),
}


def route(name: str, routes: Routes) -> str:
    key = plain(name)
    return next((to for names, to in routes.items() if key in map(plain, names.split())), "")
