"""This backend fits the same batches on a Dask cluster."""

import io
import pickle
import threading
import time
import uuid
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import joblib

from planner.catalogue.recipe import CodeRecipe
from planner.core.deviations import Deviation
from planner.core.errors import InputError, MissingExtraError
from planner.core.releases import changes_models
from planner.execute.backends import ProcessPool, WorkerDiedError, reply_of
from planner.execute.fitter import Fitters
from planner.execute.job_data import JobData
from planner.execute.keys import versions
from planner.execute.work import BatchReply, FitBatch, FitResult

try:
    import distributed
except ImportError:
    raise MissingExtraError("Running on a cluster", "dask") from None

SECONDS_TO_CONNECT = 5
SECONDS_WITHOUT_WORKERS = 120

_SAME_ENVIRONMENT = "Install the same evalplan and libraries for the scheduler and every worker."


class _JobFile(distributed.WorkerPlugin):  # type: ignore[misc]
    """A job's data and code are put once on each worker's disk, also on one that joins later."""

    def __init__(self, name: str, data: JobData) -> None:
        # Opened only in a task, where a fault reaches the client and cannot stop a worker.
        joblib.dump(data, packed := io.BytesIO())
        self.name, self._packed = name, packed.getvalue()

    def setup(self, worker: Any) -> None:
        self._file = Path(worker.local_directory) / self.name
        with suppress(OSError):
            self.written()

    def written(self) -> Path:
        if self._packed:
            self._file.write_bytes(self._packed)
            self._packed = b""
        return self._file

    def teardown(self, worker: Any) -> None:
        with suppress(OSError):
            self._file.unlink()


class _RunHost(distributed.WorkerPlugin):  # type: ignore[misc]
    """Workers are long-lived and shared, so a student's code gets a child process for the run."""

    def __init__(self, name: str, libraries: tuple[str, ...]) -> None:
        self.name, self._libraries = name, libraries

    def setup(self, worker: Any) -> None:
        self._scratch, self._busy = Path(worker.local_directory), threading.Lock()
        self._fitters, self._cleanup, self._ended = Fitters(), ExitStack(), False
        self._child: ProcessPool | None = None

    def teardown(self, worker: Any) -> None:
        self._ended = True
        self._cleanup.close()

    def run(self, job: _JobFile, batch: FitBatch) -> tuple[list[FitResult], dict[str, str]]:
        with self._busy:
            if self._ended:
                raise WorkerDiedError
            if isinstance(batch.shared_fits[0][0], CodeRecipe):
                self._child = self._child or ProcessPool(1, self._cleanup, inside=self._scratch)
                reply = reply_of(self._child.submit(job.written(), batch))
            else:
                reply = self._fitters.run(job.written(), batch)
        return reply.results, versions(self._libraries)


def _work(run: str, job: str, batch: bytes) -> tuple[list[FitResult], dict[str, str]]:
    """The batch comes as bytes, since Dask would search a dataclass for keys of its own."""
    plugins = distributed.get_worker().plugins
    host: _RunHost = plugins[run]
    return host.run(plugins[job], pickle.loads(batch))


class DaskCluster:
    def __init__(self, address: str, libraries: tuple[str, ...], cleanup: ExitStack) -> None:
        self._address, self._cleanup, self._versions = address, cleanup, versions(libraries)
        self._name = f"evalplan-{uuid.uuid4().hex}"
        self._jobs: dict[JobData, str] = {}
        self._any_done = threading.Event()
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
        self._register(_RunHost(self._name, libraries))

    @property
    def differences(self) -> tuple[Deviation, ...]:
        return tuple(self._differences[key] for key in sorted(self._differences))

    @property
    def capacity(self) -> int:
        return 2 * max(self.workers, 1)

    def submit(self, data: JobData, batch: FitBatch) -> Any:
        if data not in self._jobs:
            self._jobs[data] = f"{self._name}-{len(self._jobs)}"
            self._register(_JobFile(self._jobs[data], data))
        try:
            names = self._name, self._jobs[data]
            future = self._client.submit(_work, *names, pickle.dumps(batch), pure=False)
        except Exception as fault:
            raise self._unusable(fault) from None
        # Unlike `distributed.wait`, this needs no default client.
        future.add_done_callback(lambda _: self._any_done.set())
        return future

    def finished(self, tickets: list[Any]) -> list[tuple[Any, BatchReply]]:
        self._any_done.wait(0.5)
        self._any_done.clear()
        if time.monotonic() > self._last_counted + 1:
            self._count_workers()
        replies = [(future, self._reply(future)) for future in tickets if future.done()]
        return [(future, reply) for future, reply in replies if reply]

    def _register(self, plugin: Any) -> None:
        self._cleanup.callback(self._withdraw, plugin.name)
        try:
            self._client.register_plugin(plugin, name=plugin.name)
        except Exception as fault:
            raise self._unusable(fault) from None

    def _reply(self, future: Any) -> BatchReply | None:
        try:
            results, theirs = future.result(timeout=SECONDS_TO_CONNECT)
        except TimeoutError:
            return None  # Its worker was lost, and another is doing it again.
        except (distributed.KilledWorker, WorkerDiedError):
            raise WorkerDiedError from None
        except Exception as fault:
            raise self._unusable(fault) from None
        for name in sorted(self._versions.keys() | theirs.keys()):
            ours, other = self._versions.get(name), theirs.get(name)
            other_models = ours and other and changes_models(name, ours, other)
            if other_models or (ours != other and name == "evalplan"):
                raise self._unusable(f"a worker has {name} {other}, and this machine {ours}")
            if ours != other:
                field = f"environment.workers.{name}"
                self._differences[name, str(other)] = Deviation(field, ours, other, "minor")
        # The cache is keyed by the versions on this machine.
        return BatchReply(results, cacheable=theirs == self._versions)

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

    def _withdraw(self, name: str) -> None:
        # The scheduler may be gone, which must not hide why the run ended.
        with suppress(Exception):
            if self._client.status == "running":
                self._client.unregister_worker_plugin(name)

    def _unusable(self, fault: object) -> InputError:
        if self._client.status != "running" or isinstance(fault, OSError):
            return InputError(
                f"The connection to the scheduler at {self._address} was lost.\n"
                "Run again when it is back; finished fits are kept."
            )
        message = f"The cluster at {self._address} cannot do the fits: {fault}"
        return InputError(f"{message}\n{_SAME_ENVIRONMENT}")
