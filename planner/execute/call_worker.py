"""A process of its own calls one function of a student's, and ends with its parent.

It reads pickled requests, and writes a line of JSON for each reply. It loads neither pandas nor
scikit-learn, and leaves the number of threads alone, since a language model may need them all.
"""

import asyncio
import inspect
import json
import os
import pickle
import queue
import random
import shutil
import signal
import sys
import threading
import time
import traceback
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from planner.core.credentials import keys_in, without_keys
from planner.execute import retries
from planner.execute.outputs import UnusableModelError
from planner.execute.student_folder import StudentFolder
from planner.execute.student_imports import StudentImports

_LONGEST_MESSAGE = 600
_SECONDS_WORTH_TELLING = 4


@dataclass(frozen=True, eq=False)
class Function:
    """This is a student's function, with all that the plan says about calling it."""

    name: str
    field: str
    """The plan states it in this section."""
    reference: str
    files: Mapping[str, bytes]
    """It sees these files alone, so no other file can change what it returns."""
    concurrency: int = 1
    retries: int = 0
    may_fail: bool = False
    """The plan says how a call scores that still fails."""
    stored: bool = True
    """The answers of a function that costs nothing to repeat are not stored."""
    adapt: Callable[[Callable[..., Any]], Callable[..., Any]] | None = None
    """It makes the function to call out of the one that `reference` names."""
    variant: str = ""
    """This tells apart the uses of one function that may give other answers."""
    gives_numbers: bool = False
    """Then a call fails unless it returns a number, or a list of numbers."""


@dataclass(frozen=True)
class CallRequest:
    key: str
    arguments: tuple[Any, ...]
    seed: int
    global_seed: int
    """It differs from item to item, and seeds the global generators."""


def serve(scratch: str) -> None:
    # Ctrl-C reaches the whole process group. The parent answers it, and stops this worker.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Whatever the student's code reads or prints must stay out of these two pipes.
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    _Worker(pickle.load(incoming), incoming, outgoing, Path(scratch)).run()


class _Worker:
    def __init__(
        self, function: Function, incoming: BinaryIO, outgoing: BinaryIO, scratch: Path
    ) -> None:
        self._function, self._incoming, self._outgoing = function, incoming, outgoing
        self._scratch, self._copy = scratch, StudentFolder(function.files, scratch)
        self._requests: queue.SimpleQueue[CallRequest] = queue.SimpleQueue()
        self._guard = threading.Lock()
        self._resume_at = 0.0
        self._known_keys: tuple[int, dict[str, str]] = -1, {}

    def run(self) -> None:
        threading.Thread(target=self._read, daemon=True).start()
        try:
            path, _, name = self._function.reference.rpartition(":")
            self._imports = StudentImports(self._function.files, path, self._copy)
            with self._imports.in_force():
                self._load(path, name)
                self._reply({"ready": True})
                for _ in range(self._function.concurrency - 1):
                    threading.Thread(target=self._answer_requests, daemon=True).start()
                # With one call at a time, code that needs the main thread gets it.
                self._answer_requests()
        except BaseException as fault:
            self._reply(self._described(fault))

    def _read(self) -> None:
        try:
            while True:
                self._requests.put(pickle.load(self._incoming))
        finally:
            # The pipe closes however the parent comes to die.
            shutil.rmtree(self._scratch, ignore_errors=True)
            os._exit(0)

    def _load(self, path: str, name: str) -> None:
        call = getattr(self._imports.entry(), name, None)
        if not callable(call):
            raise UnusableModelError(f'{path} has no function "{name}".')
        self._call = self._function.adapt(call) if self._function.adapt else call
        self._takes_seed = "seed" in inspect.signature(self._call).parameters
        self._imports.refuse_unarchived()

    def _answer_requests(self) -> None:
        while True:
            request, began = self._requests.get(), time.perf_counter()
            try:
                output = _as_json(self._with_retries(request))
                if self._function.gives_numbers:
                    _require_numbers(output)
                self._imports.refuse_unarchived()
                reply = {"output": without_keys(output, self._keys())}
            except BaseException as fault:
                reply = self._described(fault)
            seconds = round(time.perf_counter() - began, 3)
            self._reply(reply | {"key": request.key, "seconds": seconds})

    def _with_retries(self, request: CallRequest) -> Any:
        for made in range(self._function.retries):
            try:
                return self._attempt(request)
            except Exception as fault:
                if not retries.will_pass(fault):
                    raise
                wait, kind = retries.seconds_to_wait(fault, made), _kind_of(fault)
                if retries.status_of(fault) == 429:
                    # A rate limit holds for the other calls too.
                    self._resume_at = max(self._resume_at, time.monotonic() + wait)
            if wait >= _SECONDS_WORTH_TELLING:
                print(f"{self._function.name}: {kind}. Trying again in {wait:.0f} s.")
            time.sleep(wait)
        return self._attempt(request)

    def _attempt(self, request: CallRequest) -> Any:
        while (left := self._resume_at - time.monotonic()) > 0:
            time.sleep(left)
        if self._function.concurrency == 1:
            _seed_globals(request.global_seed)
        # A copy, since an attempt that failed may have changed the item.
        arguments = pickle.loads(pickle.dumps(request.arguments))
        output = self._call(*arguments, **{"seed": request.seed} if self._takes_seed else {})
        if inspect.isawaitable(output):
            with self._guard:
                loop = self._loop
            output, fault = asyncio.run_coroutine_threadsafe(_awaited(output), loop).result()
            if fault:
                raise fault
        return output

    @cached_property
    def _loop(self) -> asyncio.AbstractEventLoop:
        """All calls share one loop, since an async client belongs to the loop that first ran it."""
        loop = asyncio.new_event_loop()
        threading.Thread(target=loop.run_forever, daemon=True).start()
        return loop

    def _keys(self) -> dict[str, str]:
        """The student's code may load further keys into the environment."""
        if self._known_keys[0] != len(os.environ):
            self._known_keys = len(os.environ), keys_in(dict(os.environ))
        return self._known_keys[1]

    def _described(self, fault: BaseException) -> dict[str, Any]:
        text = " ".join(self._copy.plain_paths(without_keys(str(fault), self._keys())).split())
        frames = [frame for frame, _ in traceback.walk_tb(fault.__traceback__)]
        if isinstance(fault, KeyError) and frames[-1].f_globals is vars(os):
            text += " is not set in the environment"
        return {
            "failure": _kind_of(fault),
            "text": text[:_LONGEST_MESSAGE],
            "place": self._copy.whereabouts(fault),
            "passing": retries.will_pass(fault),
            "unusable": isinstance(fault, UnusableModelError),
        }

    def _reply(self, reply: dict[str, Any]) -> None:
        with self._guard, suppress(OSError):
            self._outgoing.write(json.dumps(reply).encode() + b"\n")
            self._outgoing.flush()


async def _awaited(output: Awaitable[Any]) -> tuple[Any, BaseException | None]:
    """An error is handed back, since `sys.exit` would otherwise end the loop."""
    try:
        return await output, None
    except BaseException as fault:
        return None, fault


def _seed_globals(seed: int) -> None:
    """An output must not depend on how many calls came before it, which a stop would change."""
    random.seed(seed)
    np.random.seed(seed)
    if manual_seed := getattr(sys.modules.get("torch"), "manual_seed", None):
        manual_seed(seed)


def _kind_of(fault: BaseException) -> str:
    status = retries.status_of(fault)
    return f"{type(fault).__name__} {status}" if status else type(fault).__name__


def _require_numbers(output: Any) -> None:
    values = output if isinstance(output, list) and output else [output]
    if not all(isinstance(value, int | float) for value in values):
        raise TypeError(f"It returned {output!r}, and not a number or a list of numbers.")


def _as_json(output: Any) -> Any:
    """Give the output just as it will be read back from the disk."""

    def plain(value: Any) -> Any:
        if hasattr(value, "tolist"):
            return value.tolist()
        raise TypeError(f"It returned a {type(value).__name__}")

    advice = "Return text, a finite number, None, or a list or dict of those."
    try:
        return json.loads(json.dumps(output, allow_nan=False, default=plain))
    except TypeError as fault:
        raise UnusableModelError(f"{fault}. {advice}") from None
    except ValueError:
        raise UnusableModelError(f"It returned a value that JSON cannot hold. {advice}") from None
