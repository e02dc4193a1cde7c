"""A student's code reads the files that the plan lists, and may show signs of others."""

import ast
import posixpath
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from planner.core.errors import PlanError
from planner.core.files import composed, is_litter, is_spelled_so, on_disk
from planner.core.findings import Finding, error, warning
from planner.core.rules import TODAY, Rules

MOST_BYTES = 256 * 2**20
MOST_FILES = 1_000
_DEVICES = ("/dev/", "/proc/", "/sys/")


def listed_files(
    data: list[Path], folder: Path, entries: Collection[str], where: str, rules: Rules = TODAY
) -> list[str]:
    """The paths are relative to the plan. A folder stands for the files in it."""
    paths: list[str] = []
    for entry in entries:
        if not is_there(folder, entry, rules):
            message = f"{where} names {entry}, which does not exist beside the plan."
            raise PlanError(
                [error("code.missing", where, message, "Check the path, and its letter case.")]
            )
        if folder.resolve().is_relative_to((folder / entry).resolve()):
            raise _refusal(where, f"names {entry}, which holds the plan", "Name the files in it.")
        if not (inside := list(islice(_files_in(folder, entry, rules), MOST_FILES + 1))):
            fix = "Only files are archived. Have the code make a folder that it writes to."
            raise _refusal(where, f"names {entry}, which holds no file", fix)
        paths += inside
        if len(set(inside)) < len(inside):
            fault = f"names {entry}, in which two names differ only in how an accent is stored"
            raise _refusal(where, fault, "Rename one of them.")
    found = {path: on_disk(folder, path) for path in paths}
    if own := [p for file in data if file.is_file() for p in paths if file.samefile(found[p])]:
        fix = "It holds the test rows' targets. Give the model its columns through data.features."
        raise _refusal(where, f"includes the data file {own[0]}", fix)
    if len(paths) > MOST_FILES or sum(found[p].stat().st_size for p in paths) > MOST_BYTES:
        limit = f"holds more than the limit of {MOST_FILES:,} files or {MOST_BYTES >> 20} MiB"
        raise _refusal(where, limit, "Open a larger file by its absolute path, and check its hash.")
    return paths


def is_there(folder: Path, relative: str, rules: Rules) -> bool:
    """Letter case counts, or a study that was locked on Windows might not run on Linux."""
    if not on_disk(folder, relative).exists():
        return False
    return not rules.lists_files_portably or is_spelled_so(folder, relative)


def _refusal(where: str, fault: str, fix: str) -> PlanError:
    return PlanError([error("code.files", where, f"{where} {fault}.", fix)])


def _files_in(folder: Path, entry: str, rules: Rules) -> Iterator[str]:
    if (path := on_disk(folder, entry)).is_file():
        yield entry
        return
    for name in sorted(composed(child.name) for child in path.glob("*")):
        always = name.startswith(".") or name in ("__pycache__", "Thumbs.db")
        if not (always or (rules.lists_files_portably and is_litter(name))):
            yield from _files_in(folder, f"{entry}/{name}", rules)


def unlisted_files(
    folder: Path, module: str, tree: ast.Module, archived: Collection[str], where: str
) -> Iterator[Finding]:
    """Find the texts in a module that name a file here. Paths that it computes are not seen."""
    for node in (node for node in ast.walk(tree) if isinstance(node, ast.Constant)):
        if not (isinstance(text := node.value, str) and text.isprintable()):
            continue
        # Most texts are no path, and some are too long for one or start with an unknown ~name.
        with suppress(OSError, RuntimeError):
            if found := _unlisted(folder, posixpath.dirname(module), text, archived):
                message = f"Line {node.lineno} of {module} names {found}."
                fix = f"If the code reads it, keep it with the study and list it under {where}."
                yield warning("code.unlisted_file", where, message, fix)


def _unlisted(folder: Path, beside: str, text: str, archived: Collection[str]) -> str:
    if (path := Path(text).expanduser()).is_absolute():
        specific = len(path.parts) > 2 and not text.startswith(_DEVICES)
        # Only its name, since a lock holds its warnings and no path of this machine.
        return f"{path.name} by an absolute path" if specific and path.exists() else ""
    names = [posixpath.normpath(posixpath.join(base, composed(text))) for base in ("", beside)]
    present = [name for name in names if on_disk(folder, name).is_file()]
    if present and not any(name in archived for name in present):
        return f"{present[0]}, which the lock does not archive"
    return ""
