"""XGBoost, LightGBM and CatBoost: how each is tamed, and which parameters a plan may set."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

_THREADS = "every fit runs on one thread, and --jobs runs fits side by side"
_FILES = "a model neither reads nor writes files"
_DEVICE = "fits run on the CPU, so that they can be reproduced"
_STOPPING = "it needs rows of its own to stop on; tune n_estimators instead"
_OUTPUT = "fits print nothing"
_ENCODED = "steps such as tabular encode the columns before it sees them"
_SEED = "the seed is random_state"


@dataclass(frozen=True)
class Booster:
    ours: Mapping[str, Any]
    """These are set for every fit, besides the seed."""
    refused: Mapping[str, tuple[str, ...]]
    """These are parameters, by the reason why a plan may not set them."""
    further: tuple[str, ...] = ()
    """These are parameters that it takes although its class does not list them."""

    def why_refused(self, parameter: str) -> str:
        return next((why for why, names in self.refused.items() if parameter in names), "")


XGBOOST = Booster(
    ours={"n_jobs": 1},
    refused={
        _THREADS: ("n_jobs",),
        _DEVICE: ("device",),
        _STOPPING: ("early_stopping_rounds", "callbacks"),
        _ENCODED: ("enable_categorical", "feature_types"),
    },
    further=(
        *("huber_slope", "quantile_alpha", "tweedie_variance_power"),
        *("rate_drop", "skip_drop", "one_drop", "sample_type", "normalize_type"),
    ),
)

LIGHTGBM = Booster(
    # Left to itself, it times two ways of building histograms and takes the faster.
    ours={"n_jobs": 1, "verbosity": -1, "deterministic": True, "force_col_wise": True},
    refused={
        _THREADS: ("n_jobs", "num_threads"),
        _DEVICE: ("device", "device_type", "deterministic", "force_col_wise", "force_row_wise"),
        _STOPPING: ("early_stopping_round", "early_stopping_rounds"),
        _OUTPUT: ("verbosity",),
        _ENCODED: ("categorical_feature",),
        _SEED: ("seed",),
    },
    further=(
        *("bagging_fraction", "bagging_freq", "pos_bagging_fraction", "neg_bagging_fraction"),
        *("feature_fraction", "feature_fraction_bynode", "lambda_l1", "lambda_l2"),
        *("min_data_in_leaf", "min_sum_hessian_in_leaf", "min_gain_to_split", "max_delta_step"),
        *("max_bin", "min_data_in_bin", "extra_trees", "path_smooth", "linear_tree"),
        *("linear_lambda", "monotone_constraints", "monotone_constraints_method"),
        *("monotone_penalty", "interaction_constraints", "is_unbalance", "scale_pos_weight"),
        *("drop_rate", "max_drop", "skip_drop", "uniform_drop", "xgboost_dart_mode"),
        *("data_sample_strategy", "top_rate", "other_rate", "use_missing", "zero_as_missing"),
        *("boost_from_average", "sigmoid", "reg_sqrt", "alpha", "fair_c"),
        *("poisson_max_delta_step", "tweedie_variance_power", "verbose"),
    ),
)

CATBOOST = Booster(
    ours={"thread_count": 1, "allow_writing_files": False, "logging_level": "Silent"},
    refused={
        _THREADS: ("thread_count",),
        _FILES: (
            *("allow_writing_files", "train_dir", "save_snapshot", "snapshot_file"),
            *("snapshot_interval", "input_borders", "output_borders"),
        ),
        _DEVICE: ("task_type", "devices", "device_config"),
        _STOPPING: ("early_stopping_rounds", "use_best_model", "callback"),
        _OUTPUT: ("logging_level", "verbose", "silent"),
        _ENCODED: ("cat_features", "text_features", "embedding_features", "class_names"),
        _SEED: ("random_seed",),
    },
)
