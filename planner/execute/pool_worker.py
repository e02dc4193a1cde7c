"""A pool's worker runs this. It imports little, so that it can ignore Ctrl-C from the start."""

import gc
import os
import shutil
import signal
import threading
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from planner.execute.work import BatchReply, FitBatch

LEASE = "lease"

_state: dict[str, Any] = {}


def start(folder: Path) -> None:
    # Ctrl-C reaches the whole process group. The parent answers it, and stops the workers.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(2, 1)
    threading.Thread(target=_end_with_parent, args=(folder,), daemon=True).start()
    # Importing makes many objects that last, which the collector would walk again and again.
    gc.disable()
    from planner.execute.fitter import Fitters

    gc.freeze()
    gc.enable()
    _state.update(fitters=Fitters(folder), scratch=folder)


def is_spawned() -> bool:
    return "scratch" in _state


def scratch() -> Path:
    assert is_spawned(), "a student's code runs only in a spawned worker"
    return Path(_state["scratch"])


def work(source: Path, batch: "FitBatch") -> "BatchReply":
    reply: BatchReply = _state["fitters"].run(source, batch)
    return reply


def for_each(function: Callable[..., Any], arguments: Iterable[tuple[Any, ...]]) -> list[Any]:
    return [function(*each) for each in arguments]


def _end_with_parent(folder: Path) -> None:
    """The parent holds the lease for as long as it lives, however it comes to die."""
    from filelock import FileLock

    try:
        with FileLock(folder / LEASE).acquire(poll_interval=0.5):
            pass
        shutil.rmtree(folder, ignore_errors=True)
    finally:
        os._exit(1)
