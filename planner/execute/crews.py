"""Who does the tasks: this process, or a pool of others on this machine."""

import multiprocessing
import os
import sys
import tempfile
import threading
import time
import warnings
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Protocol

import joblib

from planner.core.errors import FitError, InputError
from planner.execute import pool_worker
from planner.execute.materials import Materials
from planner.execute.schedule import Order, Schedule
from planner.execute.work import Reply
from planner.execute.workbench import Workbench

_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)
_SECONDS_TO_JUDGE_BY = 1.0
_SECONDS_WORTH_A_POOL = 6.0


class Crew(Protocol):
    def has_room(self) -> bool: ...

    def submit(self, order: Order) -> None: ...

    def finished(self) -> list[tuple[Order, Reply]]:
        """Waits a short while at most, so that Ctrl-C is seen on every platform."""


def drive(schedule: Schedule, crew: Crew) -> None:
    while schedule.done < schedule.total:
        while crew.has_room() and (order := schedule.next_order()):
            crew.submit(order)
        if schedule.done < schedule.total:
            for order, reply in crew.finished():
                schedule.accept(order, reply)


def work_here(schedule: Schedule, materials: Materials, *, until_a_pool_pays: bool) -> None:
    workbench = Workbench(materials)
    seconds, fits = 0.0, 0
    try:
        while order := schedule.next_order():
            started = time.perf_counter()
            results = workbench.run(order.task)
            seconds, fits = seconds + time.perf_counter() - started, fits + len(results)
            schedule.accept(order, Reply(results))
            left = (schedule.total - schedule.done) * seconds / fits
            if (
                until_a_pool_pays
                and seconds > _SECONDS_TO_JUDGE_BY
                and left > _SECONDS_WORTH_A_POOL
            ):
                return
    finally:
        workbench.close()


class Pool:
    """Starts with the first task, so a run that the cache answers starts none."""

    def __init__(self, materials: Materials, workers: int, cleanup: ExitStack) -> None:
        self._materials, self._workers, self._cleanup = materials, workers, cleanup
        self._submit: Callable[..., Future[Reply]] | None = None
        self._running: dict[Future[Reply], Order] = {}

    def has_room(self) -> bool:
        return len(self._running) < 2 * self._workers

    def submit(self, order: Order) -> None:
        self._submit = self._submit or self._start()
        try:
            self._running[self._submit(pool_worker.work, order.task)] = order
        except BrokenExecutor:
            raise worker_died([*self._running.values(), order]) from None

    def finished(self) -> list[tuple[Order, Reply]]:
        done, _ = wait(self._running, timeout=0.5, return_when=FIRST_COMPLETED)
        try:
            replies = [(future, future.result()) for future in self._running if future in done]
        except BrokenExecutor:
            raise worker_died(list(self._running.values())) from None
        return [(self._running.pop(future), reply) for future, reply in replies]

    def _start(self) -> Callable[..., Future[Reply]]:
        from joblib.externals.loky import ProcessPoolExecutor

        options = self._forked() if _can_fork(self._materials) else self._spawned()
        executor = ProcessPoolExecutor(self._workers, **options)
        self._cleanup.callback(executor.shutdown, kill_workers=True)

        def submit(*call: Any) -> Future[Reply]:
            # Python warns of any native thread at a fork. Those of BLAS are prepared for one.
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                future: Future[Reply] = executor.submit(*call)
            return future

        return submit

    def _forked(self) -> dict[str, Any]:
        return {
            "context": multiprocessing.get_context("fork"),
            "initializer": pool_worker.start_forked,
            "initargs": (self._materials, os.getpid()),
        }

    def _spawned(self) -> dict[str, Any]:
        from filelock import FileLock

        try:
            temporary = tempfile.TemporaryDirectory(prefix="evalplan-", ignore_cleanup_errors=True)
            folder = Path(self._cleanup.enter_context(temporary))
            # Workers map this one file into memory, and so share the table.
            joblib.dump(self._materials, folder / pool_worker.MATERIALS)
            self._cleanup.enter_context(FileLock(folder / pool_worker.LEASE))
        except OSError as fault:
            raise InputError(
                f"The data cannot be shared with worker processes: {fault}.\n"
                "Free space in the temporary folder, or run with --jobs 1."
            ) from None
        return {
            "initializer": pool_worker.start,
            "initargs": (folder,),
            "env": dict.fromkeys(_THREAD_VARIABLES, "1"),
        }


def _can_fork(materials: Materials) -> bool:
    """A forked worker has the libraries and the table already, which saves seconds.

    It is safe where no other thread can hold a lock, and no student's library runs threads.
    """
    return sys.platform == "linux" and threading.active_count() == 1 and not materials.code


def worker_died(orders: list[Order]) -> FitError:
    under_way = "; ".join(dict.fromkeys(map(str, orders)))
    return FitError(
        f"A worker process died while fitting: {under_way}.\n"
        "It may have run out of memory, or a model crashed it. Try fewer workers, as with --jobs 1."
    )
