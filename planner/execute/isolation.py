"""Every fit has the same conditions, in this process, a pool's worker or a cluster's."""

import functools
import os
import random
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress
from typing import Any

import joblib
import numpy as np
import sklearn
from threadpoolctl import ThreadpoolController

# Random state, warning filters and standard output belong to the whole process.
_ONE_BATCH_AT_A_TIME = threading.RLock()


@contextmanager
def isolated() -> Iterator[None]:
    """This surrounds a batch, and leaves the process as it found it."""
    with _ONE_BATCH_AT_A_TIME, ExitStack() as stack:
        stack.callback(np.random.set_state, np.random.get_state())
        stack.callback(random.setstate, random.getstate())
        stack.enter_context(_prints_to_standard_error())
        stack.enter_context(warnings.catch_warnings(action="ignore"))
        stack.enter_context(np.errstate(all="warn", under="ignore"))
        stack.enter_context(joblib.parallel_config(backend="sequential"))
        stack.enter_context(
            sklearn.config_context(
                assume_finite=False, transform_output="default", enable_metadata_routing=False
            )
        )
        yield


def one_thread() -> Any:
    """Sums split over threads round differently, so no result may depend on their number."""
    return _thread_pools(len(sys.modules)).limit(limits=1)


@functools.lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> Any:
    """Searching for them is slow, and only an import can bring a new one."""
    return ThreadpoolController()


def seed_globals(seed: int) -> None:
    np.random.seed(seed)
    random.seed(seed)


@contextmanager
def noting_warnings(kinds: set[str]) -> Iterator[None]:
    with warnings.catch_warnings():
        # scikit-learn installs every filter anew for each tree of a forest.
        warnings.resetwarnings()
        warnings.simplefilter("always")
        warnings.showwarning = lambda _, kind, *__, **___: kinds.add(kind.__name__)
        yield
    # The garbage collector raises these at moments of its own.
    kinds.discard("ResourceWarning")


@contextmanager
def _prints_to_standard_error() -> Iterator[None]:
    with ExitStack() as stack:
        # Compiled code writes to the descriptor. A windowed Python has none.
        with suppress(OSError):
            _flush()
            original = os.dup(1)
            stack.callback(os.close, original)
            stack.callback(os.dup2, original, 1)
            stack.callback(_flush)
            os.dup2(2, 1)
        stack.enter_context(redirect_stdout(sys.stderr))
        yield


def _flush() -> None:
    if sys.__stdout__ is not None and not sys.__stdout__.closed:
        sys.__stdout__.flush()
