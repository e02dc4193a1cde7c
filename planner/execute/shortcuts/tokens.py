"""Tokenise each text once, and learn vocabulary and IDF from each training part alone.

Exact for `tfidf` and `counts` without a fixed `vocabulary`. A text's tokens depend on that text
only. Which terms become columns, `min_df`, `max_df`, `max_features` and the IDF are all worked
out from the training rows. A row's entries are even stored in scikit-learn's order, so that sums
over them round alike.
"""

from array import array
from collections import Counter, defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

from planner.catalogue.adapters import Documents
from planner.catalogue.recipe import Operation
from planner.core.folds import Rows
from planner.execute.job_data import FrameSource
from planner.execute.shortcuts.row_order import sorted_rows

_WEIGHTING = ("norm", "use_idf", "smooth_idf", "sublinear_tf")
_AFTER_TOKENISING = (*_WEIGHTING, "min_df", "max_df", "max_features", "binary")
_MOST_ENTRIES_KEPT = 20_000_000


def applies(operation: Operation) -> bool:
    return operation.name in ("tfidf", "counts") and "vocabulary" not in operation.parameters


class Tokens:
    def __init__(self, table: FrameSource, used_rows: Rows) -> None:
        self._table, self._used_rows = table, used_rows
        self._counts: dict[str, Any] = {}

    def vectorise(
        self,
        vectoriser: Any,
        operation: Operation,
        columns: tuple[str, ...],
        train_rows: Rows,
        test_rows: Rows,
    ) -> tuple[Any, Any] | None:
        """Return None where no term is left, so that the plain path raises scikit-learn's error."""
        counts = self._counted(vectoriser, operation, columns)
        train, test = (counts[self._used_rows.searchsorted(r)] for r in (train_rows, test_rows))
        if vectoriser.binary:
            train.data.fill(1)
            test.data.fill(1)
        terms = _vocabulary(train, vectoriser)
        if not len(terms):
            return None
        first_seen = np.full(train.shape[1], train.nnz)
        np.minimum.at(first_seen, train.indices, np.arange(train.nnz))
        by_appearance = first_seen[terms].argsort()
        train = _sorted_rows(train[:, terms[by_appearance]], vectoriser.dtype)
        columns_by_name = by_appearance.astype(train.indices.dtype)[train.indices]
        train = sparse.csr_matrix((train.data, columns_by_name, train.indptr), shape=train.shape)
        test = _sorted_rows(test[:, terms], vectoriser.dtype)
        if operation.name == "counts":
            return train, test
        weights = TfidfTransformer(**{key: getattr(vectoriser, key) for key in _WEIGHTING})
        weights.fit(train)
        return weights.transform(train, copy=False), weights.transform(test, copy=False)

    def _counted(self, vectoriser: Any, operation: Operation, columns: tuple[str, ...]) -> Any:
        tokenising = {k: v for k, v in operation.parameters.items() if k not in _AFTER_TOKENISING}
        key = repr((columns, tokenising))
        if key not in self._counts:
            # A grid over tokenisers must not hold them all.
            while sum(counts.nnz for counts in self._counts.values()) > _MOST_ENTRIES_KEPT:
                self._counts.popitem()
            texts = Documents().transform(self._table.frame(columns, self._used_rows))
            self._counts[key] = _count(texts, vectoriser.build_analyzer())
        return self._counts[key]


def _count(texts: list[str], analyse: Any) -> Any:
    """Columns are terms in sorted order. Each row lists its terms as they first occur in it."""
    numbers: defaultdict[str, int] = defaultdict()
    numbers.default_factory = numbers.__len__
    terms, counts, ends = array("i"), array("i"), [0]
    for text in texts:
        counted = Counter(analyse(text))
        terms.extend(map(numbers.__getitem__, counted))
        counts.extend(counted.values())
        ends.append(len(terms))
    places = np.empty(len(numbers), dtype=np.intc)
    places[[numbers[term] for term in sorted(numbers)]] = np.arange(len(numbers))
    entries = (np.asarray(counts), places[np.asarray(terms)], ends)
    return sparse.csr_matrix(entries, shape=(len(texts), max(len(numbers), 1)))


def _vocabulary(train: Any, vectoriser: Any) -> NDArray[np.intp]:
    rows, width = train.shape
    low, high = (
        limit if isinstance(limit, int) else limit * rows
        for limit in (vectoriser.min_df, vectoriser.max_df)
    )
    frequency = np.bincount(train.indices, minlength=width)
    terms = np.flatnonzero((frequency > 0) & (frequency >= low) & (frequency <= high))
    if vectoriser.max_features is None or len(terms) <= vectoriser.max_features:
        return terms
    totals = np.bincount(train.indices, train.data, minlength=width).astype(vectoriser.dtype)
    # The same sort of the same array as scikit-learn's, so that ties fall alike.
    return np.sort(terms[(-totals[terms]).argsort()[: vectoriser.max_features]])


def _sorted_rows(counts: Any, dtype: Any) -> Any:
    ordered = sorted_rows(counts)
    ordered.data = ordered.data.astype(dtype)
    return ordered
