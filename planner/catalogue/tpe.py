"""Optuna's tree-structured Parzen estimator proposes each setting from the scores so far."""

import importlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from planner.core.errors import MissingExtraError


def optuna() -> Any:
    try:
        return importlib.import_module("optuna")
    except ImportError:
        raise MissingExtraError("The search method tpe", "optuna") from None


class Proposer:
    """This is one search. The first `opening` settings are random, and need no scores."""

    def __init__(self, tune: Mapping[str, Any], seed: int, opening: int) -> None:
        self._tune = tune
        with _quiet():
            sampler = optuna().samplers.TPESampler(seed=seed, n_startup_trials=opening)
            self._study = optuna().create_study(direction="maximize", sampler=sampler)
        self._space = {key: _distribution(tune[key]) for key in sorted(tune)}
        self._open: list[Any] = []

    def ask(self) -> dict[str, Any]:
        with _quiet():
            self._open.append(trial := self._study.ask(self._space))
        return {
            key: self._tune[key][value] if isinstance(self._tune[key], list) else value
            for key, value in trial.params.items()
        }

    def take_over(self, settings: Sequence[Mapping[str, Any]]) -> None:
        """The lock holds the opening settings, so they are never drawn again."""
        for setting in settings:
            self._study.enqueue_trial({key: self._place(key, setting[key]) for key in self._space})
            self.ask()

    def tell(self, merits: Sequence[float]) -> None:
        """`merits` belong to all settings so far. Higher is better, and a failure is the worst."""
        with _quiet():
            for trial in self._open:
                self._study.tell(trial, merits[trial.number])
        self._open = []

    def _place(self, key: str, value: Any) -> Any:
        values = self._tune[key]
        # They are compared as text, because 1 == 1.0 == True although they make different models.
        return list(map(repr, values)).index(repr(value)) if isinstance(values, list) else value


def _distribution(values: Any) -> Any:
    """Listed values go by their places, since Optuna takes no lists or mappings as choices."""
    kinds = optuna().distributions
    if isinstance(values, list):
        return kinds.CategoricalDistribution(range(len(values)))
    ((kind, (low, high)),) = values.items()
    if kind == "integers":
        return kinds.IntDistribution(int(low), int(high))
    return kinds.FloatDistribution(low, high, log=kind == "log_uniform")


@contextmanager
def _quiet() -> Iterator[None]:
    """Optuna would print each inner score. A student's own studies keep their setting."""
    logging = optuna().logging
    before = logging.get_verbosity()
    logging.set_verbosity(logging.ERROR)
    try:
        yield
    finally:
        logging.set_verbosity(before)
