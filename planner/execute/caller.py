"""The caller gets the answers of a student's functions, and makes no stored call again."""

import json
import pickle
import queue
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from planner.core.calls import AnswerStore, CallAnswer
from planner.core.digests import digest, portable_digest
from planner.core.errors import FitError, InputError
from planner.core.failures import failure
from planner.core.rules import TODAY
from planner.core.words import inline
from planner.execute.call_worker import CallRequest, Function

_FAILURES_TO_DOUBT = 5
"""After so many failures with no success since, the fault may not be the items'."""
_UNSTORED_AHEAD = 64
_SECONDS_BETWEEN_REPORTS = 0.1
_START = (
    "import json, sys; sys.path[:] = json.loads(sys.argv[1]); "
    "from planner.execute.call_worker import serve; serve(sys.argv[2])"
)

Reply = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Call:
    arguments: tuple[Any, ...]
    seed: int
    about: str
    """A message names the call by this, such as `the item "7"`."""
    content: str = ""
    """This stands for arguments that are not JSON."""
    place: str = ""
    """Two items that read the same are still called apart."""

    def digest(self) -> str:
        content = self.content or json.dumps(self.arguments, sort_keys=True)
        return digest(ascii((self.seed, self.place, content)).encode())[-32:]


class CallError(FitError):
    """Only the first argument is recorded, since an error's own text may quote a key or an item."""

    def __str__(self) -> str:
        return str(self.args[1])


class Caller:
    """Without a store, answers last as long as the caller. Close it to end its workers."""

    def __init__(
        self,
        store: AnswerStore | None = None,
        progress: Callable[[int, int], None] | None = None,
        *,
        may_call: bool = True,
    ) -> None:
        self._store, self._progress, self.may_call = store, progress, may_call
        self._known = dict(store.answers) if store else {}
        self._held: dict[str, CallAnswer] | None = None
        self._workers: dict[str, _WorkerProcess] = {}
        self._worked: dict[str, Call] = {}
        """This is one call of each function that has worked."""
        self._counted: set[str] = set()
        """Hypotheses may share a system's calls, and the progress counts those once."""
        self._done, self._reported = 0, 0.0
        self.total = 0
        """The progress is told out of so many calls."""

    def close(self) -> None:
        while self._workers:
            self._workers.popitem()[1].close()

    @contextmanager
    def trial(self) -> Iterator[None]:
        """Results exist once an answer is stored, so whatever never works must fail first."""
        self._held = None if self._known else {}
        yield
        held, self._held = self._held, None
        self._keep(held or {})

    def load(self, function: Function) -> None:
        """Import the function, and call nothing."""
        self._worker(function, _identity(function))

    def one_by_one(self, function: Function, calls: Iterable[Call]) -> Iterator[tuple[Call, Any]]:
        """Yield each call that works with its output, and make none before it is asked for.

        It is an error if none works.
        """
        identity, failed = _identity(function), None
        for call in calls:
            if not self._is_settled(key := _key(identity, call), function):
                worker = self._worker(function, identity)
                worker.send(key, call)
                if "output" not in (reply := worker.replies()[0]):
                    failed = _failed(function, call, reply, kept=self._keeps_answers)
                    if reply["unusable"] or not function.may_fail:
                        raise failed
                    continue
                answer = CallAnswer(reply["output"], reply["seconds"])
                self._keep({key: answer}, stored=function.stored)
            if not self._known[key].failure:
                self._worked[identity] = call
                yield call, self._known[key].output
        if failed and identity not in self._worked:
            raise failed

    def answers(self, function: Function, calls: Sequence[Call]) -> list[CallAnswer]:
        """An answer is a failure only where the function `may_fail`."""
        identity, keys = _identity(function), keys_of(function, calls)
        by_key = dict(zip(keys, calls, strict=True))
        due = [key for key in by_key if not self._is_settled(key, function)]
        uses = Counter(keys if function.stored else ())
        if not function.gives_numbers:  # A judge's calls cannot be told apart beforehand.
            uses = Counter(uses.keys() - self._counted)
            self._counted.update(uses)
        self._advance(uses.total() - sum(uses[key] for key in due))
        if due:
            for settled in self._call(function, self._worker(function, identity), by_key, due):
                self._keep(settled, stored=function.stored)
                self._advance(sum(uses[key] for key in settled))
        if function.stored and identity in self._workers:
            self._workers.pop(identity).close()  # It may hold a large model.
        return [self._known[key] for key in keys]

    def _call(
        self,
        function: Function,
        worker: "_WorkerProcess",
        calls: Mapping[str, Call],
        due: list[str],
    ) -> Iterator[dict[str, CallAnswer]]:
        """Yield answers as they arrive. No further call is sent until those have been stored.

        A failure is put down to its item only once a later call has worked. Otherwise a server
        that is down, or a key that has expired, would be scored as the system's wrong answers.
        """
        waiting, sent = deque(due), 0
        in_flight: dict[str, int] = {}
        doubted: list[tuple[int, Reply]] = []
        fatal: Reply | None = None
        most = function.concurrency if function.stored else _UNSTORED_AHEAD
        while in_flight or (not fatal and (waiting or doubted)):
            while waiting and len(in_flight) < most and not fatal:
                if len(doubted) >= _FAILURES_TO_DOUBT:
                    break
                in_flight[waiting[0]] = sent = sent + 1
                worker.send(waiting[0], calls[waiting.popleft()])
            if not in_flight:
                if not self._still_works(worker):
                    fatal = doubted[-1][1] | {"down": True}
                    break
                yield _failures(doubted)
                doubted = []
                continue
            settled = {}
            for reply in worker.replies():
                number = in_flight.pop(reply["key"])
                if "output" in reply:
                    settled[reply["key"]] = CallAnswer(reply["output"], reply["seconds"])
                    settled |= _failures([each for each in doubted if each[0] < number])
                    doubted = [each for each in doubted if each[0] >= number]
                elif function.may_fail and not reply["unusable"]:
                    doubted.append((sent, reply))
                else:
                    fatal = fatal or reply
            yield settled
        if fatal:
            raise _failed(function, calls[fatal["key"]], fatal, kept=self._keeps_answers)

    def _still_works(self, worker: "_WorkerProcess") -> bool:
        """Make a call again that has worked before. Its new output is dropped."""
        if (call := self._worked.get(_identity(worker.function))) is None:
            return False
        worker.send("again", call)
        return "output" in worker.replies()[0]

    @property
    def _keeps_answers(self) -> bool:
        return self._store is not None and self._held is None

    def _is_settled(self, key: str, function: Function) -> bool:
        return key in self._known and (function.may_fail or not self._known[key].failure)

    def _keep(self, answers: Mapping[str, CallAnswer], *, stored: bool = True) -> None:
        self._known.update(answers)
        if stored and self._held is not None:
            self._held.update(answers)
        elif stored and self._store and answers:
            self._store.add(answers)

    def _advance(self, calls: int) -> None:
        self._done += calls
        now = time.monotonic()
        is_due = self._done == self.total or now - self._reported >= _SECONDS_BETWEEN_REPORTS
        if self._progress and calls and is_due and self._done <= self.total:
            self._reported = now
            self._progress(self._done, self.total)

    def _worker(self, function: Function, identity: str) -> "_WorkerProcess":
        if function.stored and not self.may_call:
            raise InputError(
                f"The record lacks stored answers of {function.name}.\n"
                "Have it called again with --call-again."
            )
        worker = self._workers.get(identity)
        limits = function.concurrency, function.retries
        if worker and (worker.function.concurrency, worker.function.retries) != limits:
            self._workers.pop(identity).close()
        if identity not in self._workers:
            self._workers[identity] = _WorkerProcess(function)
            self._workers[identity].wait_until_ready()
        return self._workers[identity]


class _WorkerProcess:
    """This is the parent's end of a `call_worker`."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self._scratch = tempfile.TemporaryDirectory("", "evalplan-", ignore_cleanup_errors=True)
        # -P, so that no file in the working folder stands in for a module of Python's.
        paths = json.dumps(list(map(str, sys.path)))
        command = [sys.executable, "-P", "-c", _START, paths, self._scratch.name]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._replies: queue.SimpleQueue[Reply | None] = queue.SimpleQueue()
        threading.Thread(target=self._read, daemon=True).start()

    def wait_until_ready(self) -> None:
        self._write(self.function)
        if "ready" not in (reply := self.replies()[0]):
            raise _failed(self.function, None, reply, kept=False)

    def send(self, key: str, call: Call) -> None:
        self._write(CallRequest(key, call.arguments, call.seed, int(call.digest()[:8], 16)))

    def replies(self) -> list[Reply]:
        """Wait for one reply, and give all that have arrived."""
        arrived: list[Reply | None] = []
        while not (arrived and self._replies.empty()):
            # Windows cannot interrupt a wait that has no end.
            try:
                arrived.append(self._replies.get(timeout=0.5))
            except queue.Empty:
                # A process that the student's code forked may keep the pipe open.
                if self._process.poll() is not None:
                    arrived.append(None)
        if replies := [reply for reply in arrived if reply is not None]:
            if len(replies) < len(arrived):
                self._replies.put(None)
            return replies
        said = (
            f"The process that calls {self.function.name} died.\n"
            "It may have run out of memory, or the code crashed it. The same command goes on "
            "from here."
        )
        raise FitError(failure(said))

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        assert self._process.stdin
        with suppress(OSError):
            self._process.stdin.close()
        self._scratch.cleanup()

    def _write(self, message: object) -> None:
        assert self._process.stdin
        # `replies` tells of a worker that has died.
        with suppress(OSError):
            self._process.stdin.write(pickle.dumps(message))
            self._process.stdin.flush()

    def _read(self) -> None:
        assert self._process.stdout
        with self._process.stdout as lines, suppress(ValueError):
            for line in lines:
                self._replies.put(json.loads(line))
        self._replies.put(None)


def keys_of(function: Function, calls: Iterable[Call]) -> list[str]:
    """Two calls have one key if the function, all that it can read, and its arguments are equal."""
    identity = _identity(function)
    return [_key(identity, call) for call in calls]


def _identity(function: Function) -> str:
    files = sorted((path, portable_digest(text, TODAY)) for path, text in function.files.items())
    return digest(ascii((function.reference, files, function.variant, function.stored)).encode())


def _key(identity: str, call: Call) -> str:
    return digest(f"{identity} {call.digest()}".encode())[-32:]


def _failures(doubted: Sequence[tuple[int, Reply]]) -> dict[str, CallAnswer]:
    return {
        reply["key"]: CallAnswer(None, reply["seconds"], reply["failure"]) for _, reply in doubted
    }


def _failed(function: Function, call: Call | None, reply: Reply, *, kept: bool) -> CallError:
    who = f"{function.name} ({function.reference})"
    what = f"failed on {inline(call.about)}" if call else "could not be loaded"
    if call and reply["passing"] and function.retries:
        what += f", also when tried {function.retries} more times"
    kind = "" if reply["unusable"] else reply["failure"]
    said = ": ".join(filter(None, [kind, reply["text"]]))
    lines = [f"{who} {what}.", f"{said}{reply['place']}"]
    if reply.get("down"):
        lines.append("A call that had worked fails too, so these failures are not scored.")
    if kept and function.stored:
        lines.append("Every answer so far is kept, and the same command goes on from here.")
        if not (function.may_fail or function.adapt or reply["unusable"]):
            lines.append(f"To score such a failure instead, set {function.field}.on_failure.")
    recorded = f"{who} {'failed' if call else what}{f' with {kind}' if kind else ''}."
    return CallError(failure(recorded), "\n".join(lines))
