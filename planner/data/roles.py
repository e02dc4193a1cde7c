"""Which columns a task names, and what it uses them for."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from planner.core.forecast import Forecast
from planner.plan.data_schema import Slice
from planner.resampling.parts import GivenParts
from planner.resampling.scheme import Group

Mention = tuple[str, str]
"""This is a field of the plan, and the column that it names."""


@dataclass(frozen=True)
class AnswerColumn:
    """This is a column that holds a model's answers."""

    field: str
    """This is where the plan states the model."""
    model: str
    column: str
    tolerant: bool
    """This says whether an answer that is no class counts as wrong, and is not refused."""
    has_threshold: bool


@dataclass(frozen=True)
class Roles:
    target_columns: tuple[Mention, ...]
    features: tuple[str, ...] | None
    """It is None for every column that has no other role."""
    exclude: tuple[str, ...]
    categorical: tuple[str, ...]
    group: Group | None
    order_by: str | None
    slices: Mapping[str, Slice]
    named_by_models: tuple[Mention, ...]
    only: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """This holds, by column, the values of the rows that are used."""
    given: GivenParts | None = None
    answers: tuple[AnswerColumn, ...] = ()
    file_columns: tuple[str, ...] = ()
    withheld: frozenset[str] = frozenset()
    """These are the `giveaways` of every hypothesis of the plan."""
    needs_features: bool = True
    id_column: str | None = None
    forecast: Forecast | None = None

    @property
    def targets(self) -> tuple[str, ...]:
        return tuple(name for _, name in self.target_columns)

    @property
    def target(self) -> str:
        """This is the target's first column, and is empty where the task has no target."""
        return self.targets[0] if self.targets else ""

    def giveaways(self) -> list[str]:
        """This returns the columns of answers and of the split, in lower case.

        No model learns from them.
        """
        named = [*(each.column for each in self.answers), self.given and self.given.column]
        return [name.casefold() for name in named if name]

    def choosing_rows(self) -> Iterator[Mention]:
        yield from ((f"data.only.{name}", name) for name in self.only)
        if self.given and self.given.column:
            yield "splits.column", self.given.column

    def structure(self) -> Iterator[Mention]:
        """This yields the target, the columns that divide the rows, and those that hold answers."""
        yield from self.target_columns
        if self.id_column:
            yield "data.id", self.id_column
        yield from self.choosing_rows()
        yield from ((f"{each.field}.column", each.column) for each in self.answers)
        if self.group:
            yield "splits.group", self.group.column
        if self.order_by:
            yield "splits.order_by", self.order_by
        if self.forecast:
            yield from (("splits.series", name) for name in self.forecast.series)
        for label, slicing in self.slices.items():
            for key, name in (("column", slicing.column), ("length_of", slicing.length_of)):
                if name:
                    yield f"slices.{label}.{key}", name

    def listed_features(self) -> list[Mention]:
        return [(f"data.features.{n}", name) for n, name in enumerate(self.features or ())]

    def mentions(self) -> list[Mention]:
        return [
            *self.structure(),
            *self.listed_features(),
            *(("data.exclude", name) for name in self.exclude),
            *(("data.categorical", name) for name in self.categorical),
            *(("data.file_columns", name) for name in self.file_columns),
            *self.named_by_models,
        ]

    def used(self, features: Iterable[str]) -> list[str]:
        return list(dict.fromkeys([*features, *(name for _, name in self.structure())]))

    def public_fold_names(self, names: Sequence[str]) -> tuple[str, ...]:
        """A group's id may be a patient's, so folds are numbered unless the plan slices by it."""
        sliced = {each.column for each in self.slices.values() if not each.cuts}
        if self.group and self.group.column in sliced:
            return tuple(names)
        return tuple(f"group {number}" for number in range(1, len(names) + 1))

    def why_no_feature(self, name: str) -> str:
        """The result is empty where only `features` could keep it from being one."""
        if name in self.targets:
            return "it is the target"
        if name == self.id_column:
            return "it is the column of data.id"
        # The names of files give the groups, and models get only their contents.
        if self.group and name == self.group.column and name not in self.file_columns:
            return "it is the column of splits.group"
        if self.given and name == self.given.column:
            return "it is the column of splits.column"
        if any(name == each.column for each in self.answers):
            return "it holds a model's answers"
        if name.casefold() in self.withheld:
            return "another hypothesis has a model's answers or its split in it"
        return "data.exclude lists it" if name in self.exclude else ""
