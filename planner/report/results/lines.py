"""Several commands share these pieces of terminal text."""

from collections.abc import Iterable

from planner.core.deviations import Deviation
from planner.core.releases import plain_versions
from planner.core.verdict import VerdictWord
from planner.core.words import words


def listed(deviations: Iterable[Deviation]) -> str:
    return "\n".join(f"  {deviation}" for deviation in deviations)


def locked_versions(differences: Iterable[Deviation]) -> str:
    """Say how to get back the libraries among `differences`, if there are any."""
    versions = {
        d.field.removeprefix("environment."): str(d.planned)
        for d in differences
        if d.field.startswith("environment.")
    }
    pins = " ".join(f"{name}=={version}" for name, version in plain_versions(versions).items())
    return pins and f"Another release may fit another model. Get the locked one: pip install {pins}"


def verdict_in_scope(verdict: VerdictWord | None, scope: str) -> str:
    if verdict is None:
        return "no verdict yet"
    return f"{words(verdict)} for {scope}" if scope else words(verdict)


def paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))
