"""Sort a sparse table's rows once, where each setting's fit would sort its own copy.

Exact for `logistic_regression` with liblinear from scikit-learn 1.8 on, which sorts the entries
of each row before it uses them. Any other fit adds them up as they are stored, so sorting would
change its rounding.
"""

from typing import Any

import sklearn
from scipy import sparse

from planner.catalogue.recipe import Operation

_FIT_SORTS = tuple(map(int, sklearn.__version__.split(".")[:2])) >= (1, 8)


def applies(predictor: Operation) -> bool:
    solver = predictor.parameters.get("solver")
    return _FIT_SORTS and (predictor.name, solver) == ("logistic_regression", "liblinear")


def sorted_rows(table: Any) -> Any:
    if not sparse.issparse(table) or table.format != "csr" or table.has_sorted_indices:
        return table
    # Two transpositions sort in linear time.
    return table.tocsc().tocsr()
