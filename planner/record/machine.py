"""A run records the machine that it happens on."""

import os
import platform
import re
import subprocess
from collections.abc import Iterable
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from planner.record.runs import Environment

# Pinned too, since they schedule the numerical work.
_ALSO_PINNED = ("joblib", "threadpoolctl")


def installed_versions(names: Iterable[str]) -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for name in names:
        with suppress(metadata.PackageNotFoundError, ValueError):
            versions[name] = versions.get(name) or metadata.version(name)
    return versions


def describe_machine(libraries: Iterable[str], folder: Path) -> Environment:
    commit = ask_git(folder, "rev-parse", "--verify", "HEAD")
    # The record itself changes with every command, so it does not make a checkout dirty.
    changes = commit and ask_git(
        folder,
        "status",
        "--porcelain",
        "--untracked-files=no",
        "--",
        ":/",
        ":(top,glob,exclude)**/runs/**",
    )
    return Environment(
        versions=installed_versions([*libraries, *_ALSO_PINNED]),
        platform=platform.platform(),
        processor=_processor(),
        cores=os.cpu_count() or 1,
        memory_gb=_memory_gb(),
        git_commit=commit,
        git_dirty=None if changes is None else bool(changes),
    )


def requirements(environment: Environment) -> bytes:
    versions = dict(environment.versions)
    lines = [
        f"# Python {versions.pop('python')} on {environment.platform}",
        f"# Install evalplan beside these. The run used {versions.pop('evalplan', 'a checkout')}.",
        *(f"{name}=={version}" for name, version in sorted(versions.items())),
    ]
    return "".join(f"{line}\n" for line in lines).encode()


def ask_git(folder: Path, *arguments: str) -> str | None:
    command = ["git", "--no-optional-locks", "-c", "core.fsmonitor=false", *arguments]
    try:
        done = subprocess.run(command, cwd=folder, capture_output=True, timeout=20, check=True)
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout.decode(errors="replace").strip()


def _processor() -> str:
    with suppress(OSError):
        if model := re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text()):
            return model[1]
    return platform.processor() or platform.machine()


def _memory_gb() -> float | None:
    with suppress(AttributeError, ValueError, OSError):
        return round(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 1e9, 1)
    return None
