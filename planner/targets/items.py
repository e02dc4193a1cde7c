"""Items, for which each system gives an output of any kind. A reference is optional.

Such an output is no label. A metric turns it into counts, and those are what is judged.
"""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from planner.core.target import Labels, Use
from planner.core.target_wording import TargetWording
from planner.core.words import named
from planner.targets.scores import ItemScores

_OVER_THE_CORPUS = ("bleu", "chrf", "wer", "span_f1")


class ItemOutputs(ItemScores):
    task = "items"
    when_to_use = "where systems that are not trained here give an output for each row"
    has_items = True
    skipped_checks = ("missing_codes", "budgets")
    refusals: ClassVar[Mapping[Use, tuple[str, str]]] = {
        "training": ("Nothing is trained on items", "To read the outputs side by side")
    }

    usual_metrics = "one such as exact_match, bleu, span_f1, ndcg or own"
    wording = TargetWording(
        inputs_heading="Inputs",
        aim="scored against",
        measured="against",
        on_leakage="Could a system have met these items, or their references, before?",
        given_inputs="A system was given each item's {inputs}.",
        review_sample="a random sample",
        truth_heading="Reference",
        cells_heading="Item",
        error_score="Candidate's score",
        submitted="outputs",
        before_submit="Run the system on the items, then import its outputs",
        rerun="planner reproduce scores the stored outputs again, and compares the results.",
        unverified=(
            "that the systems really give these outputs",
            "that the outputs give the stored counts; planner reproduce scores them again",
        ),
    )

    @property
    def takes_corrections(self) -> bool:
        """A reference that is corrected could not be scored again here."""
        return False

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
