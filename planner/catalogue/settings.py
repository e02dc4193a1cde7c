"""The settings that a model's search tries, in the order that breaks ties."""

import itertools
import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from planner.catalogue.tpe import Proposer

if TYPE_CHECKING:
    from planner.plan.model_schema import Model


Setting = dict[str, Any]

MOST_DRAWS = 100_000
_MOST_OPENING_DRAWS = 10
_MOST_INDEXED = 2**31 - 1


def budget(model: "Model") -> int:
    if model.search is None:
        return _grid_size(model)
    return model.search.budget if _has_range(model) else min(model.search.budget, _grid_size(model))


def proposals(model: "Model") -> int:
    """So many settings of the budget are proposed from the scores of those before them.

    A budget that covers a whole grid tries all of it, and proposes nothing.
    """
    if model.search is None or model.search.method != "tpe":
        return 0
    if not _has_range(model) and model.search.budget >= _grid_size(model):
        return 0
    return model.search.budget - min(_MOST_OPENING_DRAWS, math.ceil(model.search.budget / 2))


def search_seed(model: "Model", seed: int) -> int:
    return seed if model.search is None or model.search.seed is None else model.search.seed


def grid(model: "Model") -> list[Setting]:
    keys = sorted(model.tune, key=_as_in_scikit_learn)
    every = itertools.product(*(model.tune[key] for key in keys))
    return [dict(zip(keys, values, strict=True)) for values in every]


def draw(model: "Model", seed: int) -> list[Setting]:
    """This returns what RandomizedSearchCV draws with this seed, or what Optuna opens with."""
    from sklearn.model_selection import ParameterSampler

    if not model.tune:
        return [{}]
    seed = search_seed(model, seed)
    if proposals(model):
        proposer = Proposer(model.tune, seed, opening := budget(model) - proposals(model))
        return [proposer.ask() for _ in range(opening)]
    keys = {_as_in_scikit_learn(key): key for key in model.tune}
    # Drawing without replacement numbers the whole grid, which a C long may not hold.
    vast = _grid_size(model) > _MOST_INDEXED
    space = {name: _distribution(model.tune[key], vast) for name, key in keys.items()}
    return [
        {keys[name]: _plain(drawn[name]) for name in sorted(drawn)}
        for drawn in ParameterSampler(space, budget(model), random_state=seed)
    ]


def examples(values: Any) -> list[Any]:
    """This returns each listed value, or both ends of a range."""
    if isinstance(values, list):
        return values
    ((kind, ends),) = values.items()
    return [int(end) if kind == "integers" else float(end) for end in ends]


@dataclass(frozen=True)
class _OneOf:
    values: list[Any]

    def rvs(self, random_state: Any) -> Any:
        return self.values[random_state.randint(len(self.values))]


def _distribution(values: Any, vast: bool) -> Any:
    from scipy import stats

    if isinstance(values, list):
        return _OneOf(values) if vast else values
    low, high = examples(values)
    if "integers" in values:
        return stats.randint(low, high + 1)
    return stats.uniform(low, high - low) if "uniform" in values else stats.loguniform(low, high)


def _plain(value: Any) -> Any:
    return value.item() if hasattr(value, "item") else value


def _as_in_scikit_learn(key: str) -> str:
    return key.replace(".", "__")


def _grid_size(model: "Model") -> int:
    return math.prod(len(values) for values in model.tune.values() if isinstance(values, list))


def _has_range(model: "Model") -> bool:
    return any(isinstance(values, dict) for values in model.tune.values())
