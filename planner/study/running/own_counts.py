"""A student's own metric scores each output here."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from planner.core.errors import FitError
from planner.execute.cache import FitCache
from planner.learners.learner import Learner
from planner.study.running.evaluation import Evaluation

if TYPE_CHECKING:
    from planner.study.running.evaluate import FitSettings


def own_counts(
    evaluation: Evaluation,
    learner: Learner,
    pairs: Sequence[tuple[int, int, Any]],
    settings: "FitSettings",
    cache: FitCache | None,
) -> list[Any]:
    """`pairs` hold a row, a sample and its output. Each gets a number, or a list of numbers."""
    raise FitError("A metric of your own cannot score items yet.")
