"""A student's own metric is called here. Like their models, it runs in a worker process only."""

import inspect
import numbers
import weakref
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from planner.core.errors import FitError
from planner.core.folds import Floats
from planner.execute import pool_worker
from planner.execute.backends import ProcessPool, WorkerDiedError, reply_of
from planner.execute.outputs import UnusableModelError
from planner.measures.own import Columns

if TYPE_CHECKING:
    from planner.execute.student_models import StudentModels

_archives: dict[tuple[tuple[str, bytes], ...], "StudentModels"] = {}
"""This worker has opened these archives."""


class StudentMetric:
    """Its worker starts with the first call, and lasts until `close`."""

    field = "metric.code"

    def __init__(
        self, reference: str, code: Mapping[str, bytes], seed: int, whole_groups: bool = True
    ) -> None:
        self._reference, self._seed, self._whole_groups = reference, seed, whole_groups
        self._code = {path: text for path, text in code.items() if path.endswith(".py")}
        self._pool: ProcessPool | None = None
        self._cleanup = ExitStack()
        weakref.finalize(self, self._cleanup.close)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._reference, self._code, self._seed, self._whole_groups)

    def __call__(self, columns: Columns, draws: NDArray[np.int32]) -> tuple[Floats, str]:
        if pool_worker.is_spawned():
            return self._score(columns, draws)
        self._pool = self._pool or ProcessPool(1, self._cleanup)
        try:
            return reply_of(self._pool.call(self._score, columns, draws))
        except WorkerDiedError:
            raise FitError(self._failed("Its worker process died.")) from None

    def close(self) -> None:
        self._cleanup.close()
        self._pool = None

    def _score(self, columns: Columns, draws: NDArray[np.int32]) -> tuple[Floats, str]:
        from planner.execute.isolation import isolated
        from planner.execute.student_models import StudentModels

        if (key := tuple(self._code.items())) not in _archives:
            _archives[key] = StudentModels(self._code, pool_worker.scratch())
        archive, values, faults = _archives[key], np.full(len(draws), np.nan), []
        try:
            with isolated(), archive.calling(self._reference, self._seed) as function:
                for n, draw in enumerate(draws):
                    try:
                        values[n] = _number(self._on_draw(function, columns, draw))
                    except Exception as fault:
                        faults.append(fault)
        except (Exception, SystemExit) as fault:
            raise FitError(self._failed(_worded(fault, archive))) from None
        return values, self._failed(_worded(faults[0], archive)) if faults else ""

    def _on_draw(
        self, function: Callable[..., Any], columns: Columns, draw: NDArray[np.int32]
    ) -> Any:
        rows = np.repeat(np.arange(len(draw)), draw)
        if self._whole_groups:
            rows = _copy_by_copy(rows)
        truth, said, score = (None if c is None else c[rows] for c in columns)
        if "score" in inspect.signature(function).parameters:
            return function(truth, said, score=score)
        return function(truth, said)

    def _failed(self, how: str) -> str:
        return f"The metric {self._reference} ({self.field}) failed.\n{how}"


def _copy_by_copy(rows: NDArray[np.intp]) -> NDArray[np.intp]:
    """Put every row's first copy first, then every second copy, and so on.

    A group's rows are all drawn equally often, so each copy of it keeps its neighbours and order.
    """
    copy = np.arange(len(rows)) - np.searchsorted(rows, rows)
    return rows[np.argsort(copy, kind="stable")]


def _number(value: Any) -> float:
    if not isinstance(value, numbers.Real) and getattr(value, "shape", None) != ():
        raise UnusableModelError(f"It returned {type(value).__name__}, and not one number.")
    return float(value)


def _worded(fault: BaseException, archive: "StudentModels") -> str:
    kind = "" if isinstance(fault, UnusableModelError) else f"{type(fault).__name__}: "
    return archive.plain(f"{kind}{' '.join(str(fault).split())[:600]}") + archive.whereabouts(fault)
