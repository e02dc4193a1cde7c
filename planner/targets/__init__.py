"""The kinds of target. Each is one file here, and one line in `_FILES`."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any

from numpy.typing import NDArray

from planner.core.target import Target, TrivialBaseline

# Where several kinds suit a target, the later one wins, so a special kind follows a general one.
_FILES = (
    "classification",
    "two_classes",
    "many_classes",
    "regression",
    "multilabel",
    "scores",
    "survival",
    "items",
)

KINDS: tuple[type[Target], ...] = tuple(
    import_module(f"{__name__}.{file}").TARGET for file in _FILES
)

TASKS = tuple(dict.fromkeys(kind.task for kind in KINDS))
"""These are the values of `data.task`."""

TRIVIAL: dict[str, TrivialBaseline] = {
    name: baseline for kind in KINDS for name, baseline in kind.trivial_baselines.items()
}


def target_of(task: str, classes: Sequence[str] = ()) -> Target:
    """Without `classes`, the result knows only what a plan tells before its data is read."""
    kind = next(kind for kind in reversed(KINDS) if kind.task == task and kind.fits(classes))
    return kind(tuple(classes))


def of_several_columns() -> Target:
    """This returns the kind that `init` drafts where it is given several columns to predict."""
    return next(kind() for kind in KINDS if kind.takes_several_columns)


def recognised(values: NDArray[Any]) -> Target:
    """This returns the kind that `init` drafts for a column with these filled cells."""
    task = next(kind.task for kind in reversed(KINDS) if kind.recognises(values))
    return target_of(task)
