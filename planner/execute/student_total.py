"""A student's `total` turns sums of counts into a score. It runs in a worker process only."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from planner.execute.student_metric import StudentMetric
from planner.measures.own import Columns


class StudentTotal(StudentMetric):
    """The last of its columns holds the counts, with a line for each item."""

    field = "metric.total"

    def _on_draw(
        self, function: Callable[..., Any], columns: Columns, draw: NDArray[np.int32]
    ) -> Any:
        counts = columns[2]
        assert counts is not None
        # Without draws to tell apart, the number names one item, which is scored by itself.
        sums = counts[draw[0]] if len(draw) == 1 < len(counts) else draw @ counts
        return function(sums.tolist())
