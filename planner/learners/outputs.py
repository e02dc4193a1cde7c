"""A system whose outputs were saved in a file before the lock."""

from collections.abc import Iterator, Sequence

from planner.core.message import say
from planner.core.predictions import FoldPrediction
from planner.learners.column import ColumnLearner


class OutputsLearner(ColumnLearner):
    @property
    def unseen(self) -> str:
        return "was run elsewhere, before the lock" if self.role == "candidate" else ""

    def made_of(self) -> str:
        field = f" under {self.model.column}" if self.model.column else ""
        samples = f", {self.model.samples} for each item" if self.model.samples else ""
        return f"the outputs supplied in the file {self.model.outputs}{field}{samples}"

    def caveats(self, made: Sequence[FoldPrediction]) -> Iterator[str]:
        if self.role != "candidate":
            yield say("caveat.supplied_outputs", name=self.name)
