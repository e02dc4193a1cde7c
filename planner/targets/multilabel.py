"""Several tags for each row. A label has a 0 or a 1 for each tag, and `classes` names the tags."""

import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from planner.core.errors import PlanError
from planner.core.findings import error, suggest
from planner.core.folds import Rows
from planner.core.target import (
    Aspect,
    Labels,
    Target,
    TargetColumn,
    TrivialBaseline,
    Use,
    in_seeded_order,
)
from planner.core.target_wording import TargetWording
from planner.core.words import counted, listing, named, number, plain_label
from planner.targets.classification import Classification
from planner.targets.tag_cells import joined_tags, tags_in
from planner.targets.two_classes import TwoClasses

MOST_TAGS = 1000
NO_TAGS = "(no tags)"

_MARKS = {"0": 0, "0.0": 0, "0,0": 0, "false": 0, "no": 0, "n": 0}
_MARKS |= {"1": 1, "1.0": 1, "1,0": 1, "true": 1, "yes": 1, "y": 1}
_MOST_NAMED = 8
_MOST_SEARCHED = 10
_NEEDS_ONE = "needs one class for each row, but a row may have several tags."


class MultiLabel(Target):
    task = "multilabel"
    when_to_use = "where a row may have several tags"
    estimators = "classification"
    is_wide = True
    has_tags = True
    is_quantity = False
    dtype = np.intp
    unknown = -1
    wrapper = "planner.catalogue.adapters.EachTag"
    possible_predictions = (0, 1)

    takes_several_columns = True
    takes_lists = True
    own_keys = ("tag_separator",)
    refusals: ClassVar[Mapping[Use, tuple[str, str]]] = {
        "column": (
            "holds one answer for each row, and a row has several tags.",
            "Write external: true, and submit the model's score for each tag after the lock.",
        ),
        "supervised_step": (
            _NEEDS_ONE,
            "Remove it. To use it for each tag, write that pipeline in your own code.",
        ),
        "sampler": (
            _NEEDS_ONE,
            "Remove it. To give rare tags more weight, set class_weight: balanced.",
        ),
    }

    trivial_baselines: ClassVar[Mapping[str, TrivialBaseline]] = Classification.trivial_baselines
    usual_trivial = "always_positive"
    usual_metrics = "one such as f1_micro, f1_macro, f1_samples, hamming_loss or subset_accuracy"
    # Tags are mostly rare, so most_frequent gives none and any model beats its F1 of 0.
    draft = replace(Classification.draft, trivial="always_positive")

    figures = ("tags",)
    tables = ("tags",)
    wording = TargetWording(
        class_noun="tag",
        class_plural="tags",
        data_heading="Tags and their scores",
        error_score="Wrong tags",
        wrapped_how="separately for each tag",
        answer="a 0/1 column for each tag, in the order of model.classes_",
    )

    # Reading

    @classmethod
    def recognises(cls, values: NDArray[Any]) -> bool:
        return values.dtype == object and joined_tags(_distinct(values)) is not None

    @classmethod
    def drafted_keys(cls, values: NDArray[Any]) -> dict[str, Any]:
        found = joined_tags(_distinct(values))
        separator = found[1] if found else None
        uses: Counter[str] = Counter()
        for cell, rows in Counter(each for each in values if isinstance(each, str)).items():
            uses.update(dict.fromkeys(tags_in(cell.strip(), separator) or (), rows))
        keys = {"tag_separator": separator, "relabel": _usual_spellings(uses)}
        return {key: value for key, value in keys.items() if value}

    def read(self, column: TargetColumn) -> tuple[Labels, tuple[str, ...]]:
        if column.setting("order") is not None:
            raise _conflict("data.order", "Tags have no order.")
        return _read_marks(column) if column.others else _read_joined(column)

    def known(self, labels: Labels) -> NDArray[np.bool_]:
        return np.asarray((labels != self.unknown).all(axis=1))

    def spelled(self, labels: Labels) -> Labels:
        whole = self.as_one(labels)
        return whole.kind.spelled(whole.labels)

    @property
    def label_shape(self) -> tuple[int, ...]:
        return (len(self.classes),)

    def counts(self, labels: Labels) -> tuple[int, ...]:
        """This counts the rows that have each tag."""
        return tuple((labels == 1).sum(axis=0).tolist())

    def typical(self, labels: Labels) -> Any:
        return labels.mean(axis=0) > 0.5

    # Checking

    def aspects(self, labels: Labels) -> list[Aspect]:
        return [
            Aspect(f'the tag "{tag}"', TwoClasses((f"without {tag}", tag)), marks)
            for tag, marks in zip(self.classes, labels.T, strict=True)
            if marks.any() and not marks.all()
        ]

    def for_dependence(self, labels: Labels) -> list[Aspect]:
        """Groups and drift show best in the tags that vary most, and each search takes time."""
        by_variance = sorted(self.aspects(labels), key=lambda each: -each.labels.var())
        return by_variance[:_MOST_SEARCHED]

    def as_one(self, labels: Labels) -> Aspect:
        """Each combination of tags is a class. They are ordered as binary numbers are."""
        known = self.known(labels)
        packed = np.packbits(labels[known] == 1, axis=1)
        _, first, found = np.unique(packed, axis=0, return_index=True, return_inverse=True)
        codes = np.full(len(labels), -1)
        codes[known] = found.ravel()
        names = tuple(self._joined(marks) for marks in labels[known][first])
        return Aspect("the tags", Classification(names), codes)

    def _joined(self, marks: Labels) -> str:
        return "|".join(self.classes[place] for place in np.flatnonzero(marks)) or NO_TAGS

    # Fitting

    @property
    def predictor_classes(self) -> tuple[str, ...]:
        return "0", "1"

    def ask(
        self, estimator: Any, table: Callable[[], Any], trained: Labels | None
    ) -> tuple[Any, Any | None, bool]:
        predicted = estimator.predict(table())
        if hasattr(estimator, "predict_proba"):
            chances = estimator.predict_proba(table())
            if isinstance(chances, list):
                chances = _chances_of_one(chances, getattr(estimator, "classes_", None))
            return predicted, chances, True
        if hasattr(estimator, "decision_function"):
            return predicted, estimator.decision_function(table()), False
        return predicted, None, True

    # Metrics

    def takes_metric(self, base_name: str, needs: str) -> bool:
        by_tag = ("precision", "recall", "f1", "fbeta", "roc_auc", "average_precision")
        return base_name in (*by_tag, "f1_samples", "hamming_loss", "subset_accuracy", "own")

    def default_metrics(self, labels: Labels) -> tuple[str, ...]:
        return "f1_micro", "f1_macro", "hamming_loss"

    # The error review

    def sample_errors(
        self, rows: Rows, truth: Labels, predicted: Labels, size: int, seed: int
    ) -> Rows:
        chosen = in_seeded_order(rows, seed)[:size]
        missed = (truth[chosen] > predicted[chosen]).any(axis=1)
        added = (truth[chosen] < predicted[chosen]).any(axis=1)
        return chosen[np.lexsort((rows[chosen], missed, added))]

    def describe_error(
        self, truth: Any, predicted: Any, scores: Any | None
    ) -> tuple[str, float | None]:
        missed, added = int((truth > predicted).sum()), int((truth < predicted).sum())
        if missed and added:
            return "missed and added tags", missed + added
        return "missed tags" if missed else "added tags", missed + added

    # The report

    @property
    def data_set_noun(self) -> str:
        return "multi-label data set"

    def describe_aim(self, column: str, positive: str | None) -> str:
        return (
            f"Multi-label classification of {column}. A row may have several tags, or none. "
            "A model's last step is fitted for each tag."
        )

    def describe_outcome(self, column: str, labels: Labels, counts: Sequence[int]) -> str:
        if len(self.classes) <= _MOST_NAMED:
            each = zip(self.classes, counts, strict=True)
            sizes = ": " + listing(f"{named(tag)} (n = {count:,})" for tag, count in each)
        else:
            sizes = f", each of which occurred {min(counts):,} to {max(counts):,} times"
        held = labels.sum(axis=1)
        untagged = int((held == 0).sum())
        lacking = f"{number(untagged, 'observation')} had none" if untagged else "each had some"
        return (
            f"The task was multi-label classification with {number(len(self.classes), 'tag')}"
            f"{sizes}. An observation had {held.mean():.2f} tags on average, and {lacking}."
        )


def _distinct(values: NDArray[Any]) -> list[str]:
    return list(dict.fromkeys(str(cell).strip() for cell in values.tolist()))


def _conflict(field: str, message: str) -> PlanError:
    return PlanError([error("plan.conflict", field, message, f"Remove {field}.")])


def _chances_of_one(tables: Sequence[Any], classes: Any) -> NDArray[np.float64]:
    """A forest gives a table for each tag, which has one column where training saw one value."""
    columns = []
    for place, table in enumerate(map(np.asarray, tables)):
        only_zero = table.shape[1] == 1 and (classes is None or classes[place][0] == 0)
        columns.append(np.zeros(len(table)) if only_zero else table[:, -1])
    return np.column_stack(columns)


def _read_marks(first: TargetColumn) -> tuple[Labels, tuple[str, ...]]:
    """Each tag has a column of its own, in which an empty cell is missing and is no 0."""
    for key in ("tag_separator", "relabel"):
        if first.setting(key):
            raise _conflict(f"data.{key}", f"data.{key} is for tags that stand in one column.")
    columns, marks = (first, *first.others), []
    _refuse_too_many(len(columns))
    for column in columns:
        cells = column.cells()
        found = [_MARKS.get(cell.lower()) if cell else -1 for cell in cells]
        if None in found:
            fix = (
                "Correct it, or list it under data.missing. Tags that are written out must all "
                "stand in one column."
            )
            raise column.refusal(found.index(None), "0 or 1 in each of its columns", fix)
        if 0 not in found and "" in cells and 1 in found:
            fix = "If an empty cell means that the tag does not apply, fill those cells with 0."
            raise column.refusal(cells.index(""), "0 or 1 in each of its columns", fix)
        marks.append(found)
    if not any(0 in found and 1 in found for found in marks):
        message = "Every row has the same tags."
        raise PlanError([error("data.one_class", "data.target", message, "Name other columns.")])
    return np.array(marks, dtype=np.intp).T.copy(), tuple(column.name for column in columns)


def _read_joined(column: TargetColumn) -> tuple[Labels, tuple[str, ...]]:
    """Among joined tags an empty cell has none. Among lists it is missing, since `[]` has none."""
    cells, relabel = column.cells(), column.setting("relabel")
    if column.setting("tag_separator") is None:
        cells = [cell or None for cell in cells]
    written = _split(column, cells)
    seen = {tag for tags in written.values() for tag in tags}
    for old in (old for old in relabel if old not in seen):
        message = f'The target "{column.name}" has no tag "{old}".'
        raise PlanError([error("name.label", f"data.relabel.{old}", message, suggest(old, seen))])
    held = {cell: {relabel.get(tag, tag) for tag in tags} - {""} for cell, tags in written.items()}
    uses = Counter(tag for cell in cells if cell is not None for tag in held[cell])
    _refuse_too_many(len(uses))
    _refuse_lookalikes(column, uses)
    if len(uses) < 2:
        message = f'The target "{column.name}" has {counted(len(uses), "tag")}, and needs two.'
        fix = "Name another column. To ask about one tag, use data.task: classification."
        raise PlanError([error("data.one_class", "data.target", message, fix)])
    tags = sorted(uses, key=int) if all(map(str.isdecimal, uses)) else sorted(uses)
    place = {tag: index for index, tag in enumerate(tags)}
    labels = np.zeros((len(cells), len(tags)), dtype=np.intp)
    for row, cell in enumerate(cells):
        if cell is None:
            labels[row] = -1
        else:
            labels[row, [place[tag] for tag in held[cell]]] = 1
    return labels, tuple(tags)


def _split(column: TargetColumn, cells: Sequence[str | None]) -> dict[str, list[str]]:
    """This returns the tags of each distinct cell."""
    separator = column.setting("tag_separator")
    distinct = [cell for cell in dict.fromkeys(cells) if cell is not None]
    written: dict[str, list[str]] = {}
    for cell in distinct:
        if (tags := tags_in(cell, separator)) is None:
            found = joined_tags(distinct)
            likely = found[1] if found and found[1] else "|"
            fix = f'Say what joins the tags, as in data.tag_separator: "{likely}".'
            if written and any(written.values()):
                fix = "Correct it, or list it under data.missing."
            raise column.refusal(cells.index(cell), "lists, or tags that a separator joins", fix)
        if len(tags) > 2 and set(tags) <= {"0", "1"}:
            fix = "If it has a 0 or 1 for each tag, give each tag a column, and list those."
            raise column.refusal(cells.index(cell), "the names of a row's tags", fix)
        written[cell] = tags
    return written


def _refuse_too_many(count: int) -> None:
    if count > MOST_TAGS:
        message = f"The target has {count:,} tags, and the limit is {MOST_TAGS:,}."
        fix = "Check data.tag_separator, or keep only the commoner tags in the file."
        raise PlanError([error("data.target_type", "data.target", message, fix)])


def _usual_spellings(uses: Counter[str]) -> dict[str, str]:
    """Each tag that looks like a commoner one is mapped to that."""
    commonest: dict[str, str] = {}
    for tag in sorted(uses, key=lambda tag: (-uses[tag], tag)):
        commonest.setdefault(plain_label(tag), tag)
    usual = {tag: commonest[plain_label(tag)] for tag in uses}
    return {tag: usual[tag] for tag in sorted(uses) if usual[tag] != tag}


def _refuse_lookalikes(column: TargetColumn, uses: Counter[str]) -> None:
    """A tag that `data.relabel` maps to itself is declared to be one of its own."""
    relabel = column.setting("relabel")
    merged = {tag: new for tag, new in _usual_spellings(uses).items() if relabel.get(tag) != tag}
    if merged:
        rare, usual = next(iter(merged.items()))
        whole = {old: merged.get(new, new) for old, new in relabel.items()} | merged
        message = f'The target "{column.name}" has both of the tags "{usual}" and "{rare}".'
        fix = (
            f"If they are one tag, set data.relabel: {json.dumps(whole, ensure_ascii=False)}. "
            f'If they are two, map "{rare}" to itself there.'
        )
        raise PlanError([error("data.similar_labels", "data.relabel", message, fix)])


TARGET = MultiLabel
