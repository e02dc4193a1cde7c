"""The locked YAML that a supervisor signs. Its id is the SHA-256 of its stored bytes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError, field_serializer

from planner.core.descriptions import DataRecord, ModelRecord, SliceCount
from planner.core.deviations import Category, Deviation
from planner.core.digests import digest, with_lf
from planner.core.errors import InputError, PlanError, RecordError
from planner.core.findings import Finding
from planner.plan import yaml_text
from planner.plan.schema import Plan

FORMAT = 1

_HEADING = (
    "# A locked evaluation plan. Its id is the SHA-256 of this file, so never edit it.\n"
    "# To read it in plain words: planner show THIS_FILE\n"
)


@dataclass(frozen=True)
class FoldsRecord:
    digest: str
    """Of the stored fold membership."""
    cases_digest: str
    """Of the stored targets, groups and slice membership."""
    rows: int
    """Rows that the run uses."""
    development_rows: int
    groups: int | None
    test_sizes: tuple[int, ...]
    inner_folds: int
    class_counts: tuple[int, ...] = ()
    """Among the rows that the run uses."""
    slices: tuple[SliceCount, ...] = ()


@dataclass(frozen=True)
class Exposure:
    """Evaluation rows that had been scored or explored when a lock was written."""

    study: str
    how: Literal["scored", "explored"]
    rows: int
    own: bool = False
    """By this very study, which stays true if it is renamed."""


@dataclass(frozen=True)
class Revision:
    """How a lock differs from the one before it."""

    kind: Literal["amendment", "binding"]
    previous: str
    reason: str
    after_results: bool
    changes: tuple[Deviation, ...] = ()
    bound: tuple[Literal["data", "code"], ...] = ()
    category: Category | None = None
    effect: str = ""


class LockContent(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    format: int = FORMAT
    version: int
    revision: Revision | None = None
    plan: Plan
    warnings: tuple[Finding, ...] = ()
    """Warnings and notes of the check."""
    exposure: tuple[Exposure, ...] = ()
    history: tuple[str, ...] = ()
    """What the ledger held before this lock, in words and without times."""
    ledger_head: str | None = None
    data: DataRecord | None = None
    """None while the data is pending, as is `folds`."""
    folds: FoldsRecord | None = None
    code: dict[str, str] = {}
    """Digests by path, relative to the plan."""
    pending: tuple[Literal["data", "code"], ...] = ()
    environment: dict[str, str] = {}
    """Versions of Python and of the libraries that shape results."""
    models: dict[str, ModelRecord] = {}

    @field_serializer("plan")
    def _plan_written_out(self, plan: Plan) -> dict[str, Any]:
        return plan.written_out()


@dataclass(frozen=True)
class Lock:
    text: bytes
    """The stored bytes, with LF line ends. Never serialised again."""
    content: LockContent

    @property
    def id(self) -> str:
        return digest(self.text)

    @property
    def plan(self) -> Plan:
        return self.content.plan

    @property
    def version(self) -> int:
        return self.content.version


def seal(content: LockContent) -> Lock:
    """Serialise once, then read back, so that what runs is what was stored."""
    text = _HEADING + yaml_text.dump(content.model_dump())
    return parse_lock(text.encode(), "the new lock")


def is_lock_file(path: Path) -> bool:
    """By its first line, since mail programs rename attachments."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.readline(200).strip() == _HEADING.partition("\n")[0].encode()


def parse_lock(stored: bytes, source: str) -> Lock:
    text = with_lf(stored)
    try:
        value = yaml_text.load(text, source, yaml_text.LOCK_LIMITS).value
    except PlanError as problem:
        raise RecordError(f"{source} is not a readable lock.\n{problem}") from None
    stated = value.get("format") if isinstance(value, dict) else None
    if not isinstance(stated, int):
        raise RecordError(f"{source} is not a lock: it states no format.")
    refuse_newer_format(stated, source)
    try:
        return Lock(text, LockContent.model_validate(value))
    except ValidationError as problem:
        first = problem.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise RecordError(f"{source} is not a valid lock: {where}: {first['msg']}.") from None


def refuse_newer_format(stated: int, source: str) -> None:
    if stated > FORMAT:
        raise InputError(
            f"{source} has format {stated}, and this release of evalplan reads up to {FORMAT}.\n"
            "Upgrade evalplan to open it."
        )
