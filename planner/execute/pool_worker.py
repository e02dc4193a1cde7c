"""The life of a pool's worker. Imports little, so that it can ignore Ctrl-C from the start."""

import gc
import importlib
import os
import shutil
import signal
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from planner.execute.work import Reply, Task

MATERIALS, LEASE = "materials", "lease"

_state: dict[str, Any] = {}


def start(folder: Path) -> None:
    # Ctrl-C reaches the whole process group. The parent answers it, and stops the workers.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(2, 1)
    threading.Thread(target=_end_with_parent, args=(folder,), daemon=True).start()
    _state["folder"] = folder
    # Importing makes many objects that last, which the collector would walk again and again.
    gc.disable()
    importlib.import_module("planner.execute.workbench")
    gc.freeze()
    gc.enable()


def work(task: "Task") -> "Reply":
    import joblib

    from planner.execute.work import Reply
    from planner.execute.workbench import Workbench

    if "workbench" not in _state:
        _state["workbench"] = Workbench(joblib.load(_state["folder"] / MATERIALS, mmap_mode="r"))
    return Reply(_state["workbench"].run(task))


def _end_with_parent(folder: Path) -> None:
    """The parent holds the lease for as long as it lives, however it comes to die."""
    from filelock import FileLock

    try:
        with FileLock(folder / LEASE).acquire(poll_interval=0.5):
            pass
        shutil.rmtree(folder, ignore_errors=True)
    finally:
        os._exit(1)
