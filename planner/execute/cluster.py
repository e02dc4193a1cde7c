"""The same tasks on a Dask cluster."""

import pickle
import threading
import time
import uuid
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from planner.core.deviations import Deviation
from planner.core.errors import InputError, MissingExtraError
from planner.execute.crews import worker_died
from planner.execute.keeping import versions
from planner.execute.materials import Materials
from planner.execute.schedule import Order
from planner.execute.work import Reply, Result, Task
from planner.execute.workbench import Workbench

try:
    import distributed
except ImportError:
    raise MissingExtraError("Running on a cluster", "dask") from None

SECONDS_TO_CONNECT = 5
SECONDS_WITHOUT_WORKERS = 120

_SAME_ENVIRONMENT = "Install the same evalplan and libraries for the scheduler and every worker."


class _Supplies(distributed.WorkerPlugin):  # type: ignore[misc]
    """Data and code. The scheduler hands it once to each worker, also to one that joins later."""

    def __init__(self, materials: Materials, libraries: tuple[str, ...]) -> None:
        # Opened only in a task, where a fault reaches the client and cannot stop a worker.
        self._packed, self._libraries = pickle.dumps(materials), libraries

    def setup(self, worker: Any) -> None:
        self._scratch = Path(worker.local_directory)
        self._opening = threading.Lock()
        self._workbench: Workbench | None = None

    def teardown(self, worker: Any) -> None:
        if self._workbench is not None:
            self._workbench.close()

    def run(self, task: Task) -> tuple[list[Result], dict[str, str]]:
        with self._opening:
            if self._workbench is None:
                self._workbench = Workbench(pickle.loads(self._packed), self._scratch)
                self._packed = b""
        return self._workbench.run(task), versions(self._libraries)


def _work(name: str, task: bytes) -> tuple[list[Result], dict[str, str]]:
    """The task comes as bytes, since Dask would search a dataclass for keys of its own."""
    supplies: _Supplies = distributed.get_worker().plugins[name]
    return supplies.run(pickle.loads(task))


class Cluster:
    def __init__(self, address: str, cleanup: ExitStack) -> None:
        self._address, self._cleanup = address, cleanup
        self._name = f"evalplan-{uuid.uuid4().hex}"
        self._running: dict[Any, Order] = {}
        self._differences: dict[tuple[str, str], Deviation] = {}
        try:
            self._client = distributed.Client(
                address, timeout=SECONDS_TO_CONNECT, set_as_default=False
            )
        except (OSError, ValueError, TypeError, RuntimeError) as fault:
            raise InputError(
                f"No Dask scheduler answers at {address}: {fault}\n"
                "Start one with `dask scheduler`, and give the address that it prints."
            ) from None
        cleanup.callback(self._client.close)
        self.workers = 0
        self._last_counted = self._last_staffed = time.monotonic()
        self._count_workers()

    @property
    def differences(self) -> tuple[Deviation, ...]:
        return tuple(self._differences[key] for key in sorted(self._differences))

    def supply(self, materials: Materials, libraries: tuple[str, ...]) -> None:
        self._versions = versions(libraries)
        self._cleanup.callback(self._withdraw)
        try:
            self._client.register_plugin(_Supplies(materials, libraries), name=self._name)
        except Exception as fault:
            raise self._unusable(fault) from None

    def has_room(self) -> bool:
        return len(self._running) < 2 * max(self.workers, 1)

    def submit(self, order: Order) -> None:
        try:
            future = self._client.submit(_work, self._name, pickle.dumps(order.task), pure=False)
        except Exception as fault:
            raise self._unusable(fault) from None
        self._running[future] = order

    def finished(self) -> list[tuple[Order, Reply]]:
        # What went wrong with a task is raised below, by its result.
        with suppress(Exception):
            distributed.wait(list(self._running), timeout=0.5, return_when="FIRST_COMPLETED")
        if time.monotonic() > self._last_counted + 1:
            self._count_workers()
        replies = [(future, self._reply(future)) for future in self._running if future.done()]
        return [(self._running.pop(future), reply) for future, reply in replies if reply]

    def _reply(self, future: Any) -> Reply | None:
        try:
            results, theirs = future.result(timeout=SECONDS_TO_CONNECT)
        except TimeoutError:
            return None  # Its worker was lost, and another is doing it again.
        except distributed.KilledWorker:
            raise worker_died([self._running[future]]) from None
        except Exception as fault:
            raise self._unusable(fault) from None
        for name in sorted(self._versions.keys() | theirs.keys()):
            ours, other = self._versions.get(name), theirs.get(name)
            if ours != other and name == "evalplan":
                raise self._unusable(f"a worker has evalplan {other}, and this machine {ours}")
            if ours != other:
                field = f"environment.workers.{name}"
                self._differences[name, str(other)] = Deviation(field, ours, other, "minor")
        # The cache is keyed by the versions on this machine.
        return Reply(results, cacheable=theirs == self._versions)

    def _count_workers(self) -> None:
        try:
            self.workers = len(self._client.nthreads())
        except Exception as fault:
            raise self._unusable(fault) from None
        self._last_counted = time.monotonic()
        if self.workers:
            self._last_staffed = self._last_counted
        elif self._last_counted > self._last_staffed + SECONDS_WITHOUT_WORKERS:
            raise InputError(
                f"The scheduler at {self._address} has had no workers for "
                f"{SECONDS_WITHOUT_WORKERS} seconds.\n"
                f"Start some with `dask worker {self._address}`, and run again."
            )

    def _withdraw(self) -> None:
        # The scheduler may be gone, which must not hide why the run ended.
        with suppress(Exception):
            if self._client.status == "running":
                self._client.cancel(list(self._running))
                self._client.unregister_worker_plugin(self._name)

    def _unusable(self, fault: object) -> InputError:
        if self._client.status != "running" or isinstance(fault, OSError):
            return InputError(
                f"The connection to the scheduler at {self._address} was lost.\n"
                "Run again when it is back; finished fits are kept."
            )
        message = f"The cluster at {self._address} cannot do the fits: {fault}"
        return InputError(f"{message}\n{_SAME_ENVIRONMENT}")
