"""A model whose answers come with the data, such as a clinical score or a vendor's forecast."""

from collections.abc import Iterator, Sequence

from planner.catalogue.recipe import AnyRecipe
from planner.catalogue.settings import Setting
from planner.core.message import say
from planner.core.predictions import FoldPrediction
from planner.core.target import NO_ANSWER
from planner.learners.learner import Inputs, Learner


class ColumnLearner(Learner):
    fitted_here = False

    @property
    def unseen(self) -> str:
        """An existing score is a fair thing to beat. The author's own answers prove nothing."""
        return "was run elsewhere and supplied as a column" if self.role == "candidate" else ""

    def features(self, available: Sequence[str]) -> tuple[str, ...]:
        return ()

    def recipes(self, tried: Sequence[Setting], inputs: Inputs) -> Sequence[AnyRecipe]:
        return ()

    def made_of(self) -> str:
        invalid = ", where an invalid one counts as wrong" if self.model.invalid == "wrong" else ""
        return f"the answers supplied in the column {self.model.column}{invalid}"

    def describe_search(self) -> str:
        return "It is neither fitted nor tuned here."

    def caveats(self, made: Sequence[FoldPrediction]) -> Iterator[str]:
        if self.role != "candidate":
            yield say("caveat.supplied", name=self.name, column=self.model.column)
        if self.model.invalid == "wrong":
            invalid = {row for fold in made for row in fold.rows[fold.predicted == NO_ANSWER]}
            if invalid:
                total = len({row for fold in made for row in fold.rows.tolist()})
                yield say(
                    "caveat.invalid_answers", model=self.name, invalid=len(invalid), total=total
                )
