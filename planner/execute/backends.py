"""A backend fits batches, in this process or in worker processes on this machine.

It imports neither pandas nor scikit-learn, so that workers can start before those are loaded here.
"""

import multiprocessing
import os
import queue
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

import joblib

from planner.core.errors import InputError
from planner.core.shortages import shortage
from planner.execute import pool_worker
from planner.execute.work import BatchReply, FitBatch

if TYPE_CHECKING:
    from planner.execute.job_data import JobData

Answer = TypeVar("Answer")

_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)
WORK_WORTH_WORKERS = 400_000
"""Work is fits times rows. A smaller run starts here, and moves to workers if it proves slow."""
_BATCHES_AHEAD = 2
_SECONDS_TO_JUDGE_BY = 1.0
_SECONDS_WORTH_WORKERS = 6.0


class WorkerDiedError(Exception):
    """The scheduler words it, since it knows what was running."""


class Backend(Protocol):
    @property
    def capacity(self) -> int:
        """So many batches may be out at once."""

    def submit(self, data: "JobData", batch: FitBatch) -> Any:
        """Start the batch, and return a ticket for it."""

    def finished(self, tickets: list[Any]) -> list[tuple[Any, BatchReply]]:
        """Wait a short while at most, so that Ctrl-C is seen on every platform."""


class InProcess:
    capacity = 1

    def __init__(self) -> None:
        from planner.execute.fitter import Fitters

        self._fitters, self._seconds, self._fits = Fitters(), 0.0, 0

    def submit(self, data: "JobData", batch: FitBatch) -> BatchReply:
        started = time.perf_counter()
        reply = self._fitters.run(data, batch)
        self._seconds += time.perf_counter() - started
        self._fits += len(reply.results)
        return reply

    def finished(self, tickets: list[BatchReply]) -> list[tuple[BatchReply, BatchReply]]:
        return [(reply, reply) for reply in tickets]

    def is_slow_for(self, fits: int) -> bool:
        judged = self._seconds > _SECONDS_TO_JUDGE_BY
        return judged and fits * self._seconds / self._fits > _SECONDS_WORTH_WORKERS


class LocalWorkers:
    """Unless `start` is called, they start with the first batch, which the cache may spare."""

    def __init__(self, count: int) -> None:
        self.count, self.capacity = count, _BATCHES_AHEAD * count
        self._cleanup = ExitStack()
        self._pool: ProcessPool | None = None
        self._sources: dict[JobData, Path] = {}

    def start(self) -> "ProcessPool":
        if self._pool is None:
            self._pool = ProcessPool(self.count, self._cleanup)
            self._pool.call(os.getpid)  # the first call starts them all
        return self._pool

    def close(self) -> None:
        self._pool = None
        self._sources.clear()
        self._cleanup.close()

    def submit(self, data: "JobData", batch: FitBatch) -> Future[BatchReply]:
        try:
            pool = self.start()
            if data not in self._sources:
                # Workers map this one file into memory, and so share the table.
                self._sources[data] = pool.folder / f"job-{len(self._sources)}"
                joblib.dump(data, self._sources[data])
        except OSError as fault:
            fault.filename = fault.filename or f"A file in {tempfile.gettempdir()}"
            cause = shortage(fault) or f"{fault}.\nFree space in the temporary folder."
            raise InputError(f"The data cannot be shared with worker processes. {cause}") from None
        return pool.submit(self._sources[data], batch)

    def finished(self, tickets: list[Future[BatchReply]]) -> list[tuple[Any, BatchReply]]:
        done, _ = wait(tickets, timeout=0.5, return_when=FIRST_COMPLETED)
        return [(future, reply_of(future)) for future in tickets if future in done]


class ProcessPool:
    """The pool uses loky, which unlike multiprocessing never runs the caller's script again."""

    def __init__(
        self,
        workers: int,
        cleanup: ExitStack,
        *,
        inside: Path | None = None,
        threads: int = 1,
    ) -> None:
        from filelock import FileLock
        from joblib.externals.loky import ProcessPoolExecutor

        temporary = tempfile.TemporaryDirectory("", "evalplan-", inside, ignore_cleanup_errors=True)
        self.folder = Path(cleanup.enter_context(temporary))
        cleanup.enter_context(FileLock(self.folder / pool_worker.LEASE, thread_local=False))
        self._executor = ProcessPoolExecutor(
            workers,
            initializer=pool_worker.start,
            initargs=(self.folder,),
            env=dict.fromkeys(_THREAD_VARIABLES, str(threads)),
        )
        cleanup.callback(self._stop)

    def _stop(self) -> None:
        # Once loky has dropped the waiting calls it may still look up their ids, and then prints
        # a traceback. So the ids go first.
        with suppress(queue.Empty):
            while True:
                self._executor._work_ids.get_nowait()
        self._executor.shutdown(kill_workers=True)

    def submit(self, source: Path, batch: FitBatch) -> Future[BatchReply]:
        return self.call(pool_worker.work, source, batch)

    def call(self, function: Callable[..., Answer], *arguments: object) -> Future[Answer]:
        # A daemon, such as a Dask worker, may have no children for fear of orphans. Ours end
        # with their parent.
        caller = multiprocessing.current_process()
        was_daemon, caller.daemon = caller.daemon, False
        future: Future[Answer] = Future()
        try:
            future = self._executor.submit(function, *arguments)
        except BrokenExecutor as fault:
            future.set_exception(fault)
        finally:
            caller.daemon = was_daemon
        return future


def reply_of(future: Future[Answer]) -> Answer:
    try:
        return future.result()
    except BrokenExecutor:
        raise WorkerDiedError from None
