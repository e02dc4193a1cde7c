"""uv makes an environment with a run's Python and libraries, and this evalplan inside it."""

import os
import pickle
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path
from platform import python_version
from typing import Any

from planner.core.errors import InputError, MissingExtraError
from planner.core.files import bundled
from planner.core.releases import canonical, minor_release, plain_versions

# Where not all can be had, these matter most.
_FIRST = ("scikit-learn", "numpy", "scipy", "pandas")
# Building from source would run a package's own script, and can take hours. Ours has no wheel.
_WHEELS_ONLY = ("--only-binary", ":all:", "--no-binary", "liac-arff")
_REQUIREMENT = re.compile(r"(?P<name>[\w.-]+)[^;]*(?=(; *extra == ['\"](?P<extra>.+)['\"])?$)")
_FOREIGN = ("PYTHONPATH", "PYTHONHOME", "VIRTUAL_ENV")


class LockedEnvironment:
    def __init__(self, recorded: Mapping[str, str], extras: Collection[str]) -> None:
        """`extras` are those of evalplan's that the data may need. Nothing is installed yet."""
        try:
            from uv import find_uv_bin
        except ImportError:
            raise MissingExtraError("--locked-env", "locked-env") from None
        self._program, self._extras = find_uv_bin(), extras
        self._pins = plain_versions(recorded)
        self.refused = tuple(name for name in recorded if canonical(name) not in self._pins)
        """These entries of the record are no plain name and version."""
        self._python = self._pins.pop("python", python_version())
        self._pins.pop("evalplan", None)

    def contents(self) -> list[str]:
        return [f"Python {self._python}", *(f"{n}=={v}" for n, v in sorted(self._pins.items()))]

    @contextmanager
    def made(self) -> Iterator[None]:
        with tempfile.TemporaryDirectory(prefix="planner-", ignore_cleanup_errors=True) as folder:
            # Also the working folder, so that no settings or modules of a student's are found.
            self._folder = Path(folder)
            self._create()
            self._install()
            self._add_evalplan()
            yield

    def call(
        self,
        function: Callable[..., Any],
        request: Mapping[str, Any],
        progress: Callable[[int, int], None] | None,
    ) -> Any:
        """Call `function(progress=..., **request)` there. Paths must be absolute, and text."""
        command = [self._interpreter, "-m", "planner.study.running.locked_env_worker"]
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(command, cwd=self._folder, env=_variables(), **pipes) as child:
            try:
                return _converse(child, (function, dict(request)), progress)
            except KeyboardInterrupt:
                child.terminate()
                raise

    @property
    def _interpreter(self) -> str:
        inside = "Scripts/python.exe" if os.name == "nt" else "bin/python"
        return str(self._folder / "env" / inside)

    def _run(self, *command: str) -> "subprocess.CompletedProcess[str]":
        return subprocess.run(
            command,
            cwd=self._folder,
            env=_variables(),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )

    def _create(self) -> None:
        nearest = []
        if self._python != python_version() and _can_run_us(self._python):
            nearest.append(self._python)
            if minor_release(self._python) != minor_release(python_version()):
                nearest.append(minor_release(self._python))
        for python in (*nearest, sys.executable):
            done = self._run(self._program, "venv", "--no-project", "--python", python, "env")
            if not done.returncode:
                return
        raise _failure(done)

    def _pip(self, wanted: Mapping[str, str], *options: str) -> "subprocess.CompletedProcess[str]":
        listed = (_own_requirements(self._extras) | dict(wanted)).values()
        command = [self._program, "pip", "install", "--python", self._interpreter, *_WHEELS_ONLY]
        return self._run(*command, *options, "--", *listed)

    def _install(self) -> None:
        if not self._pip({n: f"{n}=={v}" for n, v in self._pins.items()}).returncode:
            return
        if (bare := self._pip({}, "--dry-run")).returncode:
            raise _failure(bare)  # no fault of the recorded versions
        wanted: dict[str, str] = {}
        for name in dict.fromkeys([*(n for n in _FIRST if n in self._pins), *sorted(self._pins)]):
            version = self._pins[name]
            for near in dict.fromkeys(
                [version, version.split("+")[0], f"{minor_release(version)}.*"]
            ):
                if not self._pip(wanted | {name: f"{name}=={near}"}, "--dry-run").returncode:
                    wanted[name] = f"{name}=={near}"
                    break
        if (done := self._pip(wanted)).returncode:
            raise _failure(done)

    def _add_evalplan(self) -> None:
        """It is copied, since the installed one may be a checkout, or on no index."""
        asked = "import sysconfig; print(sysconfig.get_path('purelib'))"
        if (done := self._run(self._interpreter, "-X", "utf8", "-c", asked)).returncode:
            raise _failure(done)
        site, caches = Path(done.stdout.strip()), shutil.ignore_patterns("__pycache__", "_bundled")
        shutil.copytree(Path(__file__).parents[2], site / "planner", ignore=caches)
        shutil.copytree(bundled("templates"), site / "planner" / "_bundled" / "templates")
        version = metadata.version("evalplan")
        (about := site / f"evalplan-{version}.dist-info").mkdir()
        lines = f"Metadata-Version: 2.1\nName: evalplan\nVersion: {version}\n"
        (about / "METADATA").write_text(lines, "utf-8")
        (about / "top_level.txt").write_text("planner\n", "utf-8")


def _can_run_us(python: str) -> bool:
    return tuple(map(int, minor_release(python).split("."))) >= (3, 11)


def _variables() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _FOREIGN}


def _own_requirements(extras: Collection[str]) -> dict[str, str]:
    stated = filter(None, map(_REQUIREMENT.match, metadata.requires("evalplan") or ()))
    return {canonical(r["name"]): r[0].strip() for r in stated if r["extra"] in (None, *extras)}


def _failure(done: "subprocess.CompletedProcess[str]") -> InputError:
    said = "\n  ".join(done.stderr.strip().splitlines()[-8:])
    if not said:
        return InputError(
            f"{Path(done.args[0]).name} could not start: it ended with exit code {done.returncode} "
            "and said nothing.\nWithout --locked-env, nothing is installed."
        )
    return InputError(
        f"uv could not make the environment. It said:\n  {said}\n"
        "It needs to reach a package index; UV_DEFAULT_INDEX names another than PyPI. "
        "Without --locked-env, nothing is installed."
    )


def _converse(
    child: "subprocess.Popen[bytes]", call: object, progress: Callable[[int, int], None] | None
) -> Any:
    assert child.stdin and child.stdout
    try:
        pickle.dump(call, child.stdin)
        child.stdin.close()
        while (message := pickle.load(child.stdout))[0] == "progress":
            if progress:
                progress(*message[1])
    except (EOFError, BrokenPipeError, pickle.UnpicklingError):
        raise InputError(
            f"The refit in the locked environment ended with exit code {child.wait()}.\n"
            "Any cause is printed above. If there is none, the memory may have run out."
        ) from None
    if message[0] == "raised":
        raise message[1]
    return message[1]
