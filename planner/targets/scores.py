"""No target at all: each row holds a score for each system, which counts as its prediction."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from numpy.typing import NDArray

from planner.core.target import Labels, TrivialBaseline, Use
from planner.targets.regression import Regression


class ItemScores(Regression):
    task = "scores"
    when_to_use = "where each row holds a score for each system"
    has_truth = False
    refusals: ClassVar[Mapping[Use, tuple[str, str]]] = {
        "error_review": ("The task scores has no target", "")
    }

    trivial_baselines: ClassVar[Mapping[str, TrivialBaseline]] = {}
    usual_metrics = "mean_score"
    figures = ()
    tables = ()

    @classmethod
    def recognises(cls, values: NDArray[Any]) -> bool:
        return False

    def takes_metric(self, base_name: str, needs: str) -> bool:
        return base_name == "mean_score"

    def is_mean(self, metric: str, *, has_total: bool) -> bool:
        return metric == "mean_score"

    @property
    def data_set_noun(self) -> str:
        return "data set"

    def describe_aim(self, column: str, positive: str | None) -> str:
        return "Each row is an item with a score for each system."

    def describe_outcome(self, column: str, labels: Labels, counts: Sequence[int]) -> str:
        return ""


TARGET = ItemScores
