"""This module turns a result or an error into output and an exit code."""

import codecs
import json
import re
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, NoReturn, TextIO

from planner.core.errors import DeviationError, PlanError, PlannerError
from planner.core.shortages import shortage

if TYPE_CHECKING:
    from planner.report.results.types import CommandResult
    from planner.study.api import Progress, Study

INTERRUPTED = 130
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_SECONDS_BETWEEN_LINES = 10
_HANDLER = "planner.plainer"
# A console with a legacy code page lacks these characters.
_PLAINER = {
    **dict.fromkeys("−–—‑·•─━", "-"),
    **dict.fromkeys("\u00a0\u2009\u202f", " "),
    **dict.fromkeys("‘’′", "'"),
    **dict.fromkeys("“”", '"'),
    "≥": ">=",
    "≤": "<=",
    "≠": "!=",
    "≈": "~",
    "±": "+/-",
    "×": "x",
    "→": "->",
    "…": "...",
    "α": "alpha",
    "κ": "kappa",
    "ρ": "rho",
    "χ": "chi",
    "²": "^2",
    "∞": "inf",
    "\ufffd": "?",
}


class _Answered(SystemExit):
    """The command has said all that it had to."""


def say(text: str, stream: TextIO) -> None:
    """Users' text must not steer the terminal."""
    print(_CONTROL.sub("\ufffd", text.replace("\r\n", "\n")), file=stream)


def respond(as_json: bool, command: Callable[[type["Study"]], "CommandResult"]) -> NoReturn:
    try:
        # Standard output carries the answer alone, whatever a student's code prints.
        with redirect_stdout(sys.stderr), warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: say(f"Warning: {message}", sys.stderr)
            from planner.study.api import Study

            result = command(Study)
    except PlannerError as problem:
        _fail(as_json, str(problem), problem.exit_code, _details(problem))
    except OSError as problem:
        place = f"{problem.filename}: " if problem.filename else ""
        _fail(as_json, shortage(problem) or f"{place}{problem.strerror or problem}.", 2)
    except (MemoryError, ImportError, RuntimeError) as problem:
        if not (cause := shortage(problem)):
            raise
        _fail(as_json, cause, 2)
    except KeyboardInterrupt:
        _fail(as_json, "Interrupted. The same command goes on from here.", INTERRUPTED)
    if as_json:
        print(json.dumps(result.to_dict(), indent=1))
    else:
        say(result.text.rstrip(), sys.stdout)
        if result.next_step:
            say(f"\nNext: {result.next_step}", sys.stdout)
    raise _Answered(result.exit_code)


def _details(problem: PlannerError) -> dict[str, Any]:
    if isinstance(problem, PlanError):
        return {"findings": [asdict(finding) for finding in problem.findings]}
    if isinstance(problem, DeviationError):
        return {"deviations": [asdict(deviation) for deviation in problem.deviations]}
    return {}


def _fail(as_json: bool, message: str, code: int, more: dict[str, Any] | None = None) -> NoReturn:
    say(message, sys.stderr)
    if as_json:
        print(json.dumps({"error": message, "exit_code": code, **(more or {})}, indent=1))
    raise _Answered(code)


@contextmanager
def answer_usage_error(as_json: bool) -> Iterator[None]:
    """The parser explains a wrong argument on standard error, and knows nothing of `--json`."""
    try:
        yield
    except SystemExit as stop:
        if as_json and stop.code == 2 and not isinstance(stop, _Answered):
            print(json.dumps({"error": "Wrong arguments; see standard error.", "exit_code": 2}))
        raise


@dataclass(frozen=True)
class _Meters:
    fitting: "Progress"
    encoding: "Progress"
    calling: "Progress"

    def __call__(self, done: int, total: int) -> None:
        self.fitting(done, total)


def with_progress(
    command: Callable[[type["Study"], "Progress"], "CommandResult"],
) -> Callable[[type["Study"]], "CommandResult"]:
    def shown(study: type["Study"]) -> "CommandResult":
        meter = _bar if sys.stderr.isatty() else _lines
        with (
            meter("Fitting", "fits") as fitting,
            meter("Encoding", "vectors") as encoding,
            meter("Calling", "calls") as calling,
        ):
            return command(study, _Meters(fitting, encoding, calling))

    return shown


@contextmanager
def _bar(doing: str, units: str) -> Iterator["Progress"]:
    from rich import progress as bars
    from rich.console import Console

    columns = (doing, bars.BarColumn(), bars.MofNCompleteColumn(), f"{units}, time left")
    bar = bars.Progress(
        *columns,
        bars.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        auto_refresh=False,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    task = bar.add_task("")

    def update(done: int, total: int) -> None:
        bar.start()  # not sooner, so that a question to the user is not drawn over
        bar.update(task, completed=done, total=total, refresh=True)
        if done == total:
            bar.stop()  # only one bar can be drawn at a time

    try:
        yield update
    finally:
        bar.stop()


@contextmanager
def _lines(doing: str, units: str) -> Iterator["Progress"]:
    """Progress goes into a log file as lines, since a redrawn bar would be noise there."""
    marks: list[tuple[float, int]] = []

    def update(done: int, total: int) -> None:
        now = time.monotonic()
        if done == total:
            say(f"{total:,} of {total:,} {units} done", sys.stderr)
        elif done and not marks:
            marks.append((now, done))  # starting up and reading the cache say nothing of the pace
        elif marks and done > marks[0][1] and now - marks[-1][0] >= _SECONDS_BETWEEN_LINES:
            marks.append((now, done))
            left = (now - marks[0][0]) * (total - done) / (done - marks[0][1])
            say(f"{done:,} of {total:,} {units} done, about {left:.0f} s left", sys.stderr)

    yield update


def _plainer(problem: UnicodeError) -> tuple[str, int]:
    assert isinstance(problem, UnicodeEncodeError)
    lacking = problem.object[problem.start : problem.end]
    plain = "".join(_PLAINER.get(character, character) for character in lacking)
    return plain.encode("ascii", "backslashreplace").decode(), problem.end


def spell_out_what_is_lacking() -> None:
    """A missing character must not cost the user the result, nor a number its sign."""
    codecs.register_error(_HANDLER, _plainer)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors=_HANDLER)
