"""This module chooses what a first plan for a table should say. The template only words it.

That includes what the drafted models need on this data, so that the baseline is no straw man.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from planner.catalogue.table import STEPS
from planner.checks import identity
from planner.checks.combinations import leaking_combination, leaking_flags
from planner.checks.context import SAMPLE_ROWS, sample_of
from planner.checks.repeats import are_copies, are_remeasured
from planner.checks.target_leakage import leaking_columns, leaking_gaps
from planner.checks.words import CHARACTER_PAIRS, is_unspaced, sample_text, whole_word_pattern
from planner.core.errors import PlanError
from planner.core.target import MOST_NUMBERED_CLASSES
from planner.data.dataset import Dataset
from planner.data.reading.cell_faults import lookalikes
from planner.data.reading.columns import Typed
from planner.data.reading.distinct import Distinct
from planner.data.reading.numbers import looks_numeric
from planner.data.reading.target import TargetValues, read_target
from planner.data.twins import exact_repeats, twins
from planner.plan.data_schema import Data
from planner.study.drafting.splitting import FOLDS_TO_TRY, SplitChoices, choose_splits
from planner.study.drafting.table import Opened
from planner.targets import of_several_columns, recognised, target_of

_PLENTY = 100

_USE_DATE_PARTS = "start the steps of each model with date_parts"
_UNREADABLE = "cannot be read as it stands; take it off data.exclude and `planner check` says why"
_FAULTS_OF_NUMBERS = ("data.unit_in_cells", "data.decimal", "data.list_or_number")
_MOST_STRAY_WORDS = 3
_SAMPLE_TEXTS = 500
_MANY_ROWS = 2000
_ROWS_FOR_EACH_COLUMN = 10
"""With fewer rows than that, a linear model may need a far stronger penalty."""


@dataclass(frozen=True, eq=False)
class DraftChoices:
    data: Data
    """This holds the task, the positive class, and what is done about labels and duplicates."""
    dataset: Dataset
    excluded: dict[str, str]
    """Each excluded column has its reason."""
    suspects: tuple[str, ...]
    """These features seem to give away the target."""
    splits: SplitChoices
    unsettled: tuple[str, ...] = ()
    """These columns of numbers hold a word, a unit or a doubtful comma, so they shaped no choice.

    The draft keeps them, so that `check` asks about those cells. Excluding them would let a hurried
    student lock a study without its measurements.
    """

    @property
    def class_counts(self) -> dict[str, int]:
        counts = self.dataset.kind.counts(self.dataset.target)
        return dict(zip(self.dataset.classes, counts, strict=False))

    @property
    def rare_classes(self) -> list[str]:
        """These classes are too small for the usual folds."""
        counts = self.class_counts if self.dataset.kind.has_classes else {}
        return [name for name, count in counts.items() if count < FOLDS_TO_TRY[0][0]]

    @property
    def metrics(self) -> tuple[str, ...]:
        """The primary metric comes first."""
        return self.dataset.kind.default_metrics(self.dataset.target)

    def features_of(self, *kinds: str) -> list[str]:
        return [name for name in self.dataset.features if self.dataset.kinds[name] in kinds]

    @property
    def slice_column(self) -> str | None:
        table = self.dataset.table
        return next((n for n in self.features_of("category") if table[n].nunique() <= 5), None)

    @property
    def suits_boosting(self) -> bool:
        """Boosting needs many rows, and a dense table."""
        table = self.dataset.table
        levels = sum(table[name].nunique() for name in self.features_of("category"))
        boosts = STEPS["hist_gradient_boosting"].path(self.dataset.kind.estimators)
        return bool(boosts) and len(table) >= 1000 and levels <= 500


def choose(opened: Opened, absent: Iterable[str], paths: dict[str, NDArray[Any]]) -> DraftChoices:
    """`absent` are the columns that a file of a given split lacks, and `paths` those of images."""
    table = opened.table
    data, target = _target(opened)
    if target.present.all():
        data = data.model_copy(update={"missing_target": "refuse"})
    frame = table.frame if target.present.all() else table.frame[target.present]
    truth = target.labels[target.present]
    columns = {str(n): cells.to_numpy() for n, cells in frame.items() if n not in data.target_names}
    reasons = {name: _why_left_out(opened, name, cells) for name, cells in columns.items()}
    excluded = {name: reason for name, reason in reasons.items() if reason}
    excluded |= dict.fromkeys(absent, "is not in every file")
    features = tuple(name for name in columns if name not in excluded)
    dataset = Dataset(frame, table.kinds, features, truth, target.kind)
    if features and _has_duplicates(dataset.plain):
        data = data.model_copy(update={"duplicates": "same_fold"})

    aspects = dataset.kind.aspects(truth)
    outcomes = {
        name
        for name, cells in columns.items()
        if any(leaking_gaps(cells, each.labels, each.kind.classes) for each in aspects)
    }
    known_before = {name: cells for name, cells in columns.items() if name not in outcomes}
    paths = {name: cells[target.present] for name, cells in paths.items()}
    splits = choose_splits(data, dataset, known_before, paths, table.places)
    if (time := splits.order_by) and table.kinds[time] == "date":
        # The column that orders the rows is a feature only where the plan lists it as one.
        excluded[time] = (
            "holds dates; to use them, list all features under data.features in place of "
            f"data.exclude, and {_USE_DATE_PARTS}"
        )
    rows = sample_of(len(truth), SAMPLE_ROWS, dataset.kind.strata(truth))
    sample = {name: columns[name][rows] for name in features}
    suspects: set[str] = set()
    for labels in (each.labels[rows] for each in aspects):
        suspects.update(leaking_columns(sample, labels), leaking_combination(sample, labels))
        if flags := leaking_flags(sample, labels):
            suspects.update(flags.names)
    unsettled = tuple(
        name
        for name in excluded
        if features and excluded[name] == _UNREADABLE and _is_measurement(opened, name)
    )
    return DraftChoices(
        data,
        dataset,
        {name: why for name, why in excluded.items() if name not in unsettled},
        suspects=tuple(name for name in features if name in suspects | outcomes),
        splits=splits,
        unsettled=unsettled,
    )


def _is_measurement(opened: Opened, name: str) -> bool:
    """Many different words among numbers are rather codes, such as those of tickets."""
    if (code := opened.table.faults[name].code) != "data.not_a_number":
        return code in _FAULTS_OF_NUMBERS
    cells = opened.table.frame[name].dropna().unique()
    return sum(not looks_numeric(str(cell).strip()) for cell in cells) <= _MOST_STRAY_WORDS


def _target(opened: Opened) -> tuple[Data, TargetValues]:
    if found := opened.found:
        column = _typed(opened, opened.target)
        return found.data, TargetValues(found.data.kind, column, found.labels)
    data = _target_settings(opened)
    typed = {name: _typed(opened, name) for name in data.target_names}
    return data, read_target(data, typed, opened.table.places)


def _typed(opened: Opened, name: str) -> Typed:
    table = opened.table
    return Typed(table.kinds[name], table.frame[name].to_numpy(), table.faults.get(name))


def _target_settings(opened: Opened) -> Data:
    column = _typed(opened, opened.target)
    present = column.values[~pd.isna(column.values)]
    kind = of_several_columns() if opened.further else recognised(present)
    if opened.task and not opened.further:
        kind = kind if kind.is_wide else target_of(opened.task)
    settings: dict[str, Any] = {"target": opened.targets, "task": kind.task}
    settings |= kind.drafted_keys(present)
    if len(present) < len(column.values) or opened.further:
        settings["missing_target"] = "drop"
    if not kind.has_classes:
        return Data.model_validate(settings)
    labels = Distinct.of_values(present)
    if column.fault and len(labels.cells) > MOST_NUMBERED_CLASSES:
        raise PlanError([column.fault])
    labels = labels.respelled([label.strip() for label in labels.cells])
    counts = dict(zip(labels.cells, labels.counts().tolist(), strict=True))
    relabel: dict[str, str] = {}
    while len(counts) <= _PLENTY and (pair := lookalikes(counts)):
        rare, common = sorted(pair, key=counts.__getitem__)
        counts[common] += counts.pop(rare)
        relabel = {k: common if v == rare else v for k, v in relabel.items()} | {rare: common}
    if len(counts) == 2:
        # On a tie the later label wins, which is "yes", "true" and "1".
        settings["positive"] = min(sorted(counts, reverse=True), key=counts.__getitem__)
    return Data.model_validate(settings | {"relabel": relabel})


def _why_left_out(opened: Opened, name: str, cells: NDArray[Any]) -> str | None:
    table = opened.table
    kind, filled = table.kinds[name], int((~pd.isna(cells)).sum())
    if name in table.unnamed:
        return "has no name in the file"
    if not filled or (kind == "text" and filled < 0.05 * len(cells)):
        return "is nearly empty" if filled else "is empty"
    if name in table.faults:
        return _UNREADABLE
    if kind == "date":
        return f"holds dates; to use them, take it off data.exclude and {_USE_DATE_PARTS}"
    return "looks like an identifier" if identity.is_identifier(name, kind, cells) else None


def _has_duplicates(dataset: Dataset) -> bool:
    rows = np.arange(len(dataset.target))
    first_twin = twins(dataset)
    if (first_twin != rows).sum() < 0.004 * len(rows):
        return False
    if any(dataset.kinds[name] == "text" for name in dataset.features):
        return bool((exact_repeats(dataset) != rows).any())
    return are_copies(dataset, rows) or are_remeasured(dataset, rows, first_twin)


@dataclass(frozen=True)
class DraftModels:
    """The three grids have one length, so that candidate and baseline get the same budget."""

    penalties: tuple[float, ...] = (0.1, 1, 10)
    """These are `C` of logistic regression, or `alpha` of ridge."""
    leaf_sizes: tuple[int, ...] = (1, 3, 10)
    rounds: tuple[int, ...] = (25, 50, 100)
    forest: dict[str, Any] = field(default_factory=dict)
    """The forest gets these parameters."""
    words: dict[str, Any] = field(default_factory=dict)
    """These parameters let `tfidf` find the words of the texts."""


def draft_models(dataset: Dataset, *, has_images: bool) -> DraftModels:
    table, kinds = dataset.table, dataset.kinds
    texts = [name for name in dataset.features if kinds[name] == "text"]
    if has_images:
        return DraftModels(words=_word_parameters(dataset, texts))
    if texts:
        penalties = dataset.kind.draft.penalties_for_text
        return DraftModels(penalties, words=_word_parameters(dataset, texts))
    width = sum(table[n].nunique() if kinds[n] == "category" else 1 for n in dataset.features)
    draft, telling = dataset.kind.draft, dataset.kind.telling_rows(dataset.target)
    forest = dict(draft.forest_for_many_rows) if len(table) > _MANY_ROWS else {}
    if (len(table) if telling is None else telling) >= _ROWS_FOR_EACH_COLUMN * width:
        return DraftModels(leaf_sizes=draft.leaf_sizes, forest=forest)
    rounds = (10, 25, 50, 100, 200)
    return DraftModels(draft.penalties_for_few_rows, draft.leaf_sizes_for_few_rows, rounds, forest)


def _word_parameters(dataset: Dataset, texts: list[str]) -> dict[str, Any]:
    """One step reads all the columns, so its parameters have to suit each of them."""
    rows = dataset.table.iloc[sample_of(len(dataset.table), _SAMPLE_TEXTS)]
    samples = [sample_text(rows[name]) for name in texts]
    if any(map(is_unspaced, samples)):
        return dict(CHARACTER_PAIRS)
    pattern = whole_word_pattern(" ".join(filter(whole_word_pattern, samples)))
    return {"token_pattern": pattern} if pattern else {}
