"""What a caller gives to a command is checked here, before the command uses it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, get_args

from pydantic import ValidationError

from planner.core.descriptions import MAIN
from planner.core.deviations import Category
from planner.core.errors import InputError
from planner.core.findings import suggest
from planner.experiment.experiment import Experiment
from planner.plan.data_schema import Read
from planner.record.exports import Exports

Consent = bool | Callable[[Sequence[str]], bool]
"""Consent is given in advance, or by a function that asks about the things that it gets."""

OWN_MODELS = Exports("fitted models")
"""This user's `fit` wrote these models. A ledger is no proof, since anybody can send one."""


def agrees(consent: Consent, asked_about: Sequence[str]) -> bool:
    """Somebody else's code runs only where the user has agreed to that."""
    return consent(asked_about) if callable(consent) else consent


@dataclass(frozen=True)
class Chosen:
    """A command works on this hypothesis and data set."""

    hypothesis: str = MAIN
    dataset: str | None = None

    def check_hypothesis(self, experiment: Experiment) -> None:
        if self.hypothesis not in experiment.hypotheses:
            fix = suggest(self.hypothesis, experiment.hypotheses)
            raise InputError(f'The plan has no hypothesis "{self.hypothesis}".\n{fix}')

    def key_in(self, experiment: Experiment) -> str:
        self.check_hypothesis(experiment)
        sets = experiment.datasets(self.hypothesis)
        if self.dataset is None and sets:
            fix = suggest("", sets)
            raise InputError(f"The plan has several data sets. Say which with --dataset.\n{fix}")
        if self.dataset is not None and self.dataset not in sets:
            fix = suggest(self.dataset, sets) or "Leave out --dataset."
            raise InputError(f'The plan has no data set "{self.dataset}".\n{fix}')
        return self.hypothesis if self.dataset is None else sets[self.dataset]


@dataclass(frozen=True)
class Explanation:
    """The author explains a change in these words, which go into the record."""

    reason: str
    category: Category | None = None
    effect: str = ""


def required_text(value: str, what: str) -> str:
    if not value.strip():
        raise InputError(f"{what} is empty.\nThe record needs it in your own words.")
    # Bytes that the terminal could not decode must not make the record unreadable.
    return value.strip().encode(errors="replace").decode()


def optional_text(value: str | None) -> str:
    return required_text(value, "The text") if value and value.strip() else ""


def explained(reason: str, category: str | None, effect: str) -> Explanation:
    kinds = get_args(Category)
    known = next((kind for kind in kinds if kind == str(category).lower()), None)
    if category is not None and known is None:
        raise InputError(f'"{category}" is no category of reason.\n{suggest(category, kinds)}')
    effect = effect and required_text(effect, "The effect")
    return Explanation(required_text(reason, "The reason"), known, effect)


def read_options(given: dict[str, Any]) -> Read:
    """Checks the keys of `data.read` that are given with a command."""
    try:
        return Read.model_validate(given)
    except ValidationError as invalid:
        first = invalid.errors()[0]
        raise InputError(f"{first['loc'][0]} is {first['input']}: {first['msg']}.") from None
