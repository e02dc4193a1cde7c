"""A finding is one thing that a check has to say about a plan."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from planner.core.message import argument, say
from planner.core.spelling import Routes, route
from planner.core.spelling import closest as closest

FindingSeverity = Literal["error", "warning", "note"]


@dataclass(frozen=True)
class Finding:
    """An error stops the lock, and so does a warning that blocks, until it is accepted."""

    code: str
    severity: FindingSeverity
    message: str
    fix: str = ""
    field: str = ""
    """This is a dotted path into the plan, such as `candidate.steps.1`."""
    place: str = ""
    """The draft fills this in from `field`, as `file:line`."""
    reason: str = ""
    """This says why the author accepts the warning."""
    blocks: bool = False
    """The warning is about something that can make the verdict wrong."""

    @property
    def read_key(self) -> str:
        """The fix asks for this key of `data.read`, or for none. `--read` can give it too."""
        section, _, key = str(argument(self.fix, "key") or self.field).rpartition(".")
        return key if section == "data.read" else ""

    def __str__(self) -> str:
        problem = f"{self.place}: {self.message}" if self.place else self.message
        return f"{problem}\n{self.fix}" if self.fix else problem


def error(code: str, field: str, message: str, fix: str = "") -> Finding:
    return Finding(code, "error", message, fix, field)


def missing_key(field: str, because: str, fix: str) -> Finding:
    return error("plan.missing_key", field, f"{field} is missing, and {because} needs it.", fix)


def warning(code: str, field: str, message: str, fix: str = "") -> Finding:
    return Finding(code, "warning", message, fix, field)


def blocking(code: str, field: str, message: str, fix: str = "") -> Finding:
    """This warning stops the lock until the plan is mended or `accept` gives a reason."""
    return Finding(code, "warning", message, fix, field, blocks=True)


def note(code: str, field: str, message: str, fix: str = "") -> Finding:
    return Finding(code, "note", message, fix, field)


def setting(key: str, fix: str) -> str:
    """This fix asks for another key of the plan than the finding's own field."""
    return say("fix.setting", key=key, fix=fix)


def unanswered(findings: Iterable[Finding]) -> list[Finding]:
    """These findings block, and the plan gives no reason to accept them."""
    return [finding for finding in findings if finding.blocks and not finding.reason]


def accepted(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """These findings would have blocked, so they stand beside the verdict with their reasons."""
    return tuple(finding for finding in findings if finding.blocks and finding.reason)


def suggest(word: str, choices: Iterable[str], most: int = 20, routes: Routes | None = None) -> str:
    """The fix for an unknown name is its route, the name that it misspells, or else the choices."""
    if known := route(word, routes or {}):
        return known
    names = list(choices)
    if (match := closest(word, names)) is not None:
        return f'Did you mean "{match}"?'
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return f"Choose from: {', '.join(names[:most])}{more}." if names else ""
