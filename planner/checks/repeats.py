"""These checks find test rows that a model has already met in training, exactly or nearly."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from planner.checks.context import SAMPLE_ROWS, DataContext, sample_of, share
from planner.checks.intraclass import as_scores, icc
from planner.core.findings import Finding, blocking, note, warning
from planner.core.folds import Codes, Rows
from planner.core.words import counted
from planner.data.dataset import Dataset
from planner.data.twins import first_equal, one_of_each, twins

NEAR = 0.6
"""Two near-duplicates have at least this share of their word pairs in common."""

_MOST_CONTRADICTED = 0.1
_MOST_COMPARED = 100_000
_MANY_NEAR = 0.2
"""Natural text has a few per cent of near-duplicates, such as greetings and templates."""
_PROBES = 1_000
_BATCH = 100
_OPENING = 600
_FEWEST_PAIRS = 4
# Scripts without spaces count each character as a word.
_WORD = re.compile(r"[\u2e80-\u9fff]|\w+")


def duplicates(context: DataContext) -> Iterator[Finding]:
    if context.hypothesis.task.data.duplicates != "keep" or context.dataset.parts is not None:
        return
    if context.dataset.files.keys() & set(context.features):
        return  # The check of images names them.
    dataset, rows = context.dataset, context.rows
    first_twin = twins(dataset)
    if len(pd.unique(first_twin[rows])) == len(rows):
        return
    if are_remeasured(dataset, rows, first_twin):
        first, equal_in = first_twin, "every feature"
    elif context.texts or are_copies(dataset, rows):
        first, equal_in = context.repeats, "every feature and the target"
    else:
        return
    shared, tested = context.crossing(first)
    if not shared:
        return
    copies = len(rows) - len(pd.unique(first[rows]))
    message = (
        f"The data has {counted(copies, 'row')} equal to an earlier one in {equal_in}, "
        f"so {shared:,} of {tested:,} test rows ({share(shared / tested)}) have a "
        "twin in training. That rewards a model for memorising."
    )
    fix = "Set data.duplicates to same_fold, or to drop."
    if are_many(shared, tested):
        yield blocking("leakage.duplicates", "data.duplicates", message, fix)
    else:
        yield note("leakage.few_duplicates", "data.duplicates", message, fix)


def are_many(copies: int, tested: int) -> bool:
    """Test rows with a copy in training are many once they can sway a verdict."""
    return copies >= max(5, 0.01 * tested)


def distinct_cases(dataset: Dataset, rows: Rows, repeats: Codes, units: Codes | None) -> Rows:
    """One row stands for each of the plan's units, and for each case that was entered again."""
    if units is not None:
        rows = rows[one_of_each(units[rows])]
    distinct = len(pd.unique(repeats[rows]))
    # Among coarse features, most rows may equal another and still be cases of their own.
    if distinct < len(rows) and (2 * distinct > len(rows) or are_copies(dataset, rows)):
        rows = rows[one_of_each(repeats[rows])]
    return rows


def are_copies(dataset: Dataset, rows: Rows) -> bool:
    """Equal rows are copies if they are one case entered again.

    Coarse features can also make different cases equal, and those are no copies.
    """
    count, target = len(rows), dataset.target[rows]
    features = [dataset.table[name].to_numpy()[rows] for name in dataset.features]
    first_twin = first_equal(features, count)
    repeated = _later_rows(first_twin)
    copies = _later_rows(first_equal([first_twin, target], count))
    # A copy has its original's target. Different cases often do not.
    if not copies or (target != target[first_twin]).sum() > _MOST_CONTRADICTED * repeated:
        return False
    return copies > 3 * _repeats_by_luck([*features, target]) and not _crowded(features)


def are_remeasured(dataset: Dataset, rows: Rows, first_twin: Codes) -> bool:
    """Twins are remeasured if they are one case whose outcomes are alike but not all equal."""
    _, first, codes = np.unique(first_twin[rows], return_index=True, return_inverse=True)
    target, later = dataset.target[rows], len(rows) - len(first)
    if later < 10 or (target != target[first][codes]).sum() <= _MOST_CONTRADICTED * later:
        return False
    features = [dataset.table[name].to_numpy()[rows] for name in dataset.features]
    # A designed experiment repeats its few settings on purpose.
    fine = sum(len(pd.unique(cells[first])) >= 15 for cells in features)
    if fine < 3 or later <= 3 * _repeats_by_luck(features) or _crowded(features):
        return False
    twinned = np.bincount(codes)[codes] > 1
    codes = np.unique(codes[twinned], return_inverse=True)[1]
    return icc(codes, as_scores(target[twinned])).reaches(0.1, 0.01)


def _later_rows(first: NDArray[np.intp]) -> int:
    return int((first != np.arange(len(first))).sum())


def _repeats_by_luck(columns: Sequence[NDArray[Any]]) -> int:
    """This counts the rows that repeat another once each column is shuffled by itself."""
    count, random = len(columns[0]), np.random.RandomState(0)
    order = random.permutation(count)
    shuffled = (cells[np.roll(order, random.randint(count))] for cells in columns)
    return _later_rows(first_equal(shuffled, count))


def _crowded(features: Sequence[NDArray[Any]]) -> bool:
    """Coarse features are crowded if they leave so little room that different cases must meet.

    Where rows meet by luck, many more miss each other in just one column. Copies bring no such near
    misses. Unlike shuffling, this also holds for columns that go together.
    """
    rows = sample_of(len(features[0]), _MOST_COMPARED)
    columns = [pd.factorize(cells[rows], use_na_sentinel=False)[0] for cells in features]
    if any(codes.max() >= len(rows) / 4 for codes in columns):
        return False
    random = np.random.RandomState(0)
    hashes = [random.randint(2**62, size=c.max() + 1, dtype=np.uint64)[c] for c in columns]
    whole = np.sum(hashes, axis=0)
    equal = _equal_rows(whole)
    # Columns that restate each other leave no near misses, but very few different rows.
    if np.count_nonzero(equal == 1) < 0.05 * len(rows) and len(pd.unique(whole)) < 30:
        return True
    for codes, own in zip(columns, hashes, strict=True):
        agree = float(((np.bincount(codes) / len(rows)) ** 2).sum())
        if agree < 1:
            # Similar rows agree in a column more often than any two rows do.
            odds = min(1.0, 3 * agree / (1 - agree))
            by_luck = 1 - np.exp(-odds * (_equal_rows(whole - own) - equal))
            if 2 * by_luck.sum() > np.count_nonzero(equal > 1):
                return True
    return False


def _equal_rows(hashes: NDArray[np.uint64]) -> NDArray[np.intp]:
    codes = pd.factorize(hashes)[0]
    return np.asarray(np.bincount(codes)[codes])


def contradictions(context: DataContext) -> Iterator[Finding]:
    if context.hypothesis.task.data.duplicates != "drop":
        return
    # Exact repeats are gone, so twins that remain differ in the target.
    rows = context.hypothesis.task.divide(context.dataset).confirmatory
    sizes = np.bincount(twins(context.dataset)[rows])
    if count := int(sizes[sizes > 1].sum()):
        whole = context.hypothesis.resampling.keeps_units_whole
        each = "They stay on one side of every split, and each target" if whole else "Each target"
        message = (
            f"Of the {len(rows):,} rows that `drop` leaves, {count:,} have the features of another "
            f"but a different target. {each} counts once, however often it occurred."
        )
        fix = "If they are different cases, set data.duplicates to keep. Else correct the targets."
        yield warning("leakage.conflicting_duplicates", "data.duplicates", message, fix)


def near_duplicates(context: DataContext) -> Iterator[Finding]:
    split = context.folds.outer[-1].split
    for name in context.texts:
        train, test = split.train, split.test
        known, probes = (
            train[sample_of(len(train), SAMPLE_ROWS)],
            test[sample_of(len(test), _PROBES)],
        )
        pairs = _word_pairs(context.columns[name][np.concatenate([probes, known])])
        near = _has_neighbour(pairs[: len(probes)], pairs[len(probes) :])
        count = int((near & ~np.isin(context.repeats[probes], context.repeats[train])).sum())
        if count >= max(5, 0.02 * len(probes)):
            extent = "At least" if len(known) < len(train) else "About"
            message = (
                f'{extent} {share(count / len(probes))} of test rows have a "{name}" that nearly '
                "repeats one in training, besides exact duplicates."
            )
            fix = "Give each template or source an id in the data, and make that splits.group."
            grade = blocking if count >= _MANY_NEAR * len(probes) else warning
            yield grade("leakage.near_duplicates", "splits", message, fix)


def _word_pairs(texts: Sequence[Any] | NDArray[Any]) -> Any:
    """Each text gets a row, which marks the pairs of neighbouring words in its opening."""
    numbered: dict[tuple[str, str], int] = {}
    columns: list[int] = []
    ends = [0]
    for text in texts:
        found = _WORD.findall(text[:_OPENING].casefold()) if isinstance(text, str) else []
        if len(found) > _FEWEST_PAIRS:
            columns += {numbered.setdefault(pair, len(numbered)) for pair in pairwise(found)}
        ends.append(len(columns))
    marks = np.ones(len(columns), dtype=np.int32)
    return csr_array((marks, np.array(columns, int), ends), (len(texts), len(numbered) + 1))


def _has_neighbour(probes: Any, known: Any) -> NDArray[np.bool_]:
    own, theirs, by_pair = np.diff(probes.indptr), np.diff(known.indptr), known.T.tocsr()
    near = np.zeros(len(own), dtype=bool)
    for start in range(0, len(own), _BATCH):
        common = (probes[start : start + _BATCH] @ by_pair).tocoo()
        probe = common.row + start
        near[probe[common.data >= NEAR * (own[probe] + theirs[common.col] - common.data)]] = True
    return near
