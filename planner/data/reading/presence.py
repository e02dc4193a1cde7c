"""Making sure that a data file is there and can be opened, before any reader is loaded."""

from pathlib import Path

from planner.core.findings import closest
from planner.core.message import say
from planner.data.reading import limits
from planner.data.reading.grid import refusal, unreadable


def check_file(path: Path, shown: str) -> None:
    """`shown` is the path as the user wrote it."""
    try:
        if path.is_file():
            with path.open("rb"):
                return limits.check_bytes(path.stat().st_size)
        beside = sorted(p.name for p in path.parent.iterdir()) if path.parent.is_dir() else []
    except (OSError, ValueError) as problem:
        reason = getattr(problem, "strerror", None) or problem
        raise unreadable(say("file.cannot_open", file=shown, reason=str(reason))) from None
    message = say("file.missing", file=shown)
    fix = "In a plan, the path is relative to the plan's folder."
    if path.is_dir():
        message = say("file.is_folder", file=shown)
    elif near := _meant(path.name, [n for n in beside if not n.endswith((".yaml", ".yml"))]):
        fix = f'Did you mean "{near}"? {fix}'
    raise refusal("data.file_missing", "data.file", message, fix)


def _meant(name: str, beside: list[str]) -> str | None:
    """This finds a file whose name is a slip for `name`, or else has another ending."""
    stems = {other.partition(".")[0]: other for other in beside if not other.startswith(".")}
    return closest(name, beside) or stems.get(closest(name.partition(".")[0], stems) or "")
