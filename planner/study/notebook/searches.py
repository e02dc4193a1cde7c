"""A scikit-learn search becomes `tune`, so that it runs inside the study's own folds."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, ParameterSampler, RandomizedSearchCV
from sklearn.pipeline import Pipeline

from planner.core.errors import InputError
from planner.study.notebook.sameness import difference, is_distribution, is_estimator, seed_of

_MOST_LISTED_DRAWS = 200
_METRICS = {
    **{name: name for name in ("accuracy", "balanced_accuracy", "roc_auc", "average_precision")},
    **{name: name for name in ("f1", "f1_macro", "f1_weighted", "precision", "recall", "r2")},
    "matthews_corrcoef": "mcc",
    "neg_log_loss": "log_loss",
    "neg_brier_score": "brier",
    "roc_auc_ovr": "roc_auc",
    "neg_mean_absolute_error": "mae",
    "neg_mean_squared_error": "mse",
    "neg_root_mean_squared_error": "rmse",
    "neg_mean_absolute_percentage_error": "mape",
}

SearchSpace = dict[str, Any]
"""It holds a list of values, or one of the plan's ranges, under each of scikit-learn's keys."""


@dataclass(frozen=True)
class Tuned:
    """This is what the student gave, with any search taken apart."""

    estimator: Any
    grids: list[SearchSpace] = field(default_factory=lambda: [{}])
    """The inner folds choose among the settings of all of these."""
    sampling: dict[str, Any] | None = None
    """This is the plan's `search`, where the settings are drawn."""
    search: Any = None
    notes: tuple[str, ...] = ()

    def with_estimator(self, estimator: Any) -> "Tuned":
        return replace(self, estimator=estimator)

    def with_notes(self, notes: list[str]) -> "Tuned":
        return replace(self, notes=(*self.notes, *notes))

    @property
    def swaps_steps(self) -> bool:
        """Then the estimator alone does not show which columns a setting reads."""
        lists = (values for grid in self.grids for values in grid.values())
        tried = [value for values in lists if isinstance(values, list) for value in values]
        return any(is_estimator(value) or str(value) == "passthrough" for value in tried)

    @property
    def scoring(self) -> Any:
        """Of several scores, the search chose by the one that `refit` names."""
        scoring, refit = self.search.scoring, self.search.refit
        if isinstance(scoring, list | tuple | set | dict) and isinstance(refit, str):
            return scoring[refit] if isinstance(scoring, dict) else refit
        return scoring

    @property
    def metric(self) -> str | None:
        """This is the plan's name for the search's `scoring`, if it has one."""
        if self.search is None or not isinstance(self.scoring, str):
            return None
        return _METRICS.get(self.scoring)

    @property
    def inner_folds(self) -> int | None:
        if self.search is None:
            return None
        splitter = 5 if self.search.cv is None else self.search.cv
        folds = getattr(splitter, "cvargs", {}).get("n_splits")
        folds = folds or getattr(splitter, "n_splits", splitter)
        return int(folds) if isinstance(folds, int | np.integer) and folds >= 2 else None


def is_search(value: Any) -> bool:
    return is_estimator(value) and type(value).__name__.endswith("SearchCV")


def taken_apart(given: Any, role: str, seed: int) -> Tuned:
    """`seed` is the study's, which draws the settings where the search has no seed of its own."""
    prefix, search = "", given
    while isinstance(search, Pipeline):
        prefix += f"{search.steps[-1][0]}__"
        search = search.steps[-1][1]
    if not is_search(search):
        return Tuned(given)
    if type(search) not in (GridSearchCV, RandomizedSearchCV):
        raise InputError(
            f"In {role}: a {type(search).__name__} cannot run inside the study's folds.\n"
            "Give a GridSearchCV or a RandomizedSearchCV. To have Optuna search the same ranges, "
            'add "search": {"method": "tpe"} to that model under plan.'
        )
    if callable(search.refit):
        raise InputError(
            f"In {role}: refit is a function, but a study takes the setting with the best inner "
            "score.\nLeave refit out."
        )
    estimator, notes = search.estimator, []
    if prefix:
        estimator = clone(given).set_params(**{prefix.removesuffix("__"): search.estimator})
        notes.append(
            "Its search was the last step of a pipeline. It now covers the whole pipeline, so the "
            "earlier steps are fitted within the inner folds too."
        )
    if search.refit is False:
        notes.append("Despite refit=False, the best setting is fitted on each training part.")
    if difference(search.error_score, np.nan) is not None:
        notes.append("Its error_score is not used: a setting that fails on a fold cannot win it.")
    space = search.param_grid if type(search) is GridSearchCV else search.param_distributions
    spaces = [space] if isinstance(space, Mapping) else list(space)
    grids = [{prefix + key: values for key, values in own.items()} for own in spaces]
    if type(search) is GridSearchCV:
        listed = [{key: _listed(key, own[key], role) for key in own} for own in grids]
        return Tuned(estimator, listed, None, search, tuple(notes))
    own_seed = _seed_of(search, role)
    if own_seed is None:
        notes.append("Its search has no random_state, so the study's seed draws the settings.")
    ranges = {key: _range(values, key, role) for key, values in grids[0].items()}
    if len(grids) == 1 and None not in ranges.values():
        sampling = {"budget": search.n_iter} | ({} if own_seed is None else {"seed": own_seed})
        return Tuned(estimator, [ranges], sampling, search, tuple(notes))
    drawn = _drawn(grids, search.n_iter, seed if own_seed is None else own_seed, role)
    notes.append("No range of a plan matches its search, so the plan lists each setting it draws.")
    return Tuned(estimator, drawn, None, search, tuple(notes))


def _listed(key: str, values: Any, role: str) -> list[Any]:
    if isinstance(values, str) or not hasattr(values, "__len__") or not len(values):
        raise InputError(f"In {role}: the search has no values to try for {key}.\nGive a list.")
    return [_plain(value) for value in values]


def _plain(value: Any) -> Any:
    if type(value) is tuple:
        return tuple(map(_plain, value))
    return value.item() if isinstance(value, np.generic) else value


def _seed_of(search: Any, role: str) -> int | None:
    state = search.random_state
    if not isinstance(state, np.random.RandomState):
        return None if state is None else int(state)
    if (seed := seed_of(state)) is None:
        raise InputError(
            f"In {role}: no seed gives the present state of the search's random_state.\n"
            "Give a whole number in its place, as in random_state=0."
        )
    return seed


def _range(values: Any, key: str, role: str) -> Any:
    """The result is None for a distribution that a plan cannot state."""
    if not hasattr(values, "rvs"):
        return _listed(key, values, role)
    if not is_distribution(values):
        return None
    name, (low, high) = values.dist.name, map(float, values.support())
    if name == "uniform":
        return {"uniform": [low, high]} if low < high else None
    if name == "randint":
        return {"integers": [int(low), int(high)]} if low < high else None
    is_moved = len(values.args) + len(values.kwds) > 2
    if name in ("loguniform", "reciprocal") and not is_moved:
        return {"log_uniform": [low, high]}
    return None


def _drawn(grids: list[SearchSpace], count: int, seed: int, role: str) -> list[SearchSpace]:
    if count > _MOST_LISTED_DRAWS:
        raise InputError(
            f"In {role}: a plan would have to list each of the search's {count:,} settings, and "
            f"the limit is {_MOST_LISTED_DRAWS}.\nLower n_iter, or search one dictionary that "
            "holds only lists and SciPy's uniform, loguniform and randint."
        )
    return [
        {key: [_plain(value)] for key, value in setting.items()}
        for setting in ParameterSampler(grids, count, random_state=seed)
    ]


def what_became_of_it(tuned: Tuned, metric: str, inner_folds: int) -> str:
    cv, scoring = tuned.search.cv, tuned.scoring
    splitter = cv if cv is None or isinstance(cv, int) else f"{type(cv).__name__}(...)"
    score = repr(scoring) if scoring is None or isinstance(scoring, str) else "a scorer"
    became = "became" if tuned.inner_folds == inner_folds else "gave way to"
    is_kept = "became" if tuned.metric == metric else "gave way to"
    return (
        f"Its {type(tuned.search).__name__} became tune, and runs inside each training part. Its "
        f"cv ({splitter}) {became} selection.inner_folds: {inner_folds}, which the study splits "
        f"as it does the outer folds. Its scoring ({score}) {is_kept} metric.primary: {metric}."
    )


def key_of_splits(tuned: Tuned) -> str | None:
    """The plan needs this key of `splits` to keep apart what the search's own `cv` kept apart."""
    name = type(getattr(tuned.search, "cv", None)).__name__
    return "group" if "Group" in name else "order_by" if name == "TimeSeriesSplit" else None
