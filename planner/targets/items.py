"""Items, for which each system gives an output of any kind. A reference is optional.

Such an output is no label. A metric turns it into counts, and those are what is judged.
"""

from collections.abc import Sequence

from planner.core.target import Labels
from planner.core.target_wording import TargetWording
from planner.core.words import named
from planner.targets.scores import ItemScores

_OVER_THE_CORPUS = ("bleu", "chrf", "wer", "span_f1")


class ItemOutputs(ItemScores):
    task = "items"
    when_to_use = "where systems that are not trained here give an output for each row"
    has_items = True
    skipped_checks = ("missing_codes",)

    usual_metrics = "one such as exact_match, bleu, span_f1, ndcg or own"
    wording = TargetWording(
        review_sample="a random sample",
        truth_heading="Reference",
        error_score="Candidate's score",
    )

    def takes_metric(self, base_name: str, needs: str) -> bool:
        return needs == "output" or base_name in ("mean_score", "own")

    def is_mean(self, metric: str, *, has_total: bool) -> bool:
        return not has_total if metric == "own" else metric not in _OVER_THE_CORPUS

    def describe_aim(self, column: str, positive: str | None) -> str:
        against = f", which is scored against {column}" if column else ""
        return f"Each row is an item. Each system gives an output for it{against}."

    def describe_outcome(self, column: str, labels: Labels, counts: Sequence[int]) -> str:
        if not column:
            return "Each system gave an output for every item, and the items had no reference."
        return (
            "Each system gave an output for every item, which was scored against the reference "
            f"in {named(column)}."
        )


TARGET = ItemOutputs
