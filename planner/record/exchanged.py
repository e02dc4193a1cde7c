"""These types describe the files that travel between student, supervisor and keeper.

The desk reads and writes the same keys, in `templates/desk/`. A field that format 2 lacked has a
default.
"""

from typing import Annotated, Literal

from pydantic import Field

from planner.core.deviations import Status
from planner.core.verdict import VerdictWord
from planner.record.format1 import Stored

PageLines = tuple[Annotated[tuple[str, ...], Field(min_length=1)], ...]
"""Each line of a page starts with its kind; see `report/formats/lines.py`."""
Awaited = Literal["approval", "labels", "acknowledgement"]
_Digest = Annotated[str, Field(pattern=r"^sha256:[0-9a-f]{64}$")]
_Count = Annotated[int, Field(ge=0, strict=True)]


class PacketHypothesis(Stored):
    """This is where one hypothesis stands, with the keys that `status` gives it."""

    verdict: VerdictWord | None
    status: Status
    status_reasons: tuple[str, ...]
    first_verdict: VerdictWord | None
    scope: str


class PacketResult(Stored):
    run: _Count
    verdict: str
    status: str
    """The verdict and the status are those of `main`, and an acknowledgement repeats them."""
    page: PageLines
    hypotheses: dict[str, PacketHypothesis] = Field(default={})
    """Every hypothesis is here, `main` too."""


class LabelRequest(Stored):
    run: _Count
    predictions: _Digest


class SignedDecision(Stored):
    version: _Count
    key: str
    approves: bool
    """It is false for a request for changes."""


class PacketBody(Stored):
    study: str
    awaits: tuple[Awaited, ...]
    locks: Annotated[tuple[str, ...], Field(min_length=1)]
    """They run from the last with a signed decision, or the first, to the one to decide on."""
    code: dict[str, str]
    """These are the Python files and prompts of those locks, by digest."""
    approval: str
    head: _Digest
    history: tuple[str, ...]
    result: PacketResult | None
    request: LabelRequest | None
    encoded: dict[str, str] = Field(default={})
    """Python files and prompts that are not in UTF-8 travel here, as Base64."""
    earlier: tuple[_Digest, ...] = ()
    """These are the ids of the locks before those that the packet holds."""
    approval_key: str = ""
    """This key signed the approval that `approval` describes."""
    signed: tuple[SignedDecision, ...] = ()


class StatementBase(Stored):
    format: int
    lock: _Digest
    by: str


class ApprovalStatement(StatementBase):
    """A name and a comment follow the signature of a lock in the same file."""

    decision: Literal["approval"] = "approval"
    comment: str


class CommentStatement(StatementBase):
    decision: Literal["comment"] = "comment"
    run: _Count
    comment: str


class ChangesStatement(StatementBase):
    decision: Literal["changes"] = "changes"
    comment: str


class AcknowledgementStatement(StatementBase):
    decision: Literal["acknowledgement"] = "acknowledgement"
    head: _Digest
    run: _Count
    verdict: str
    status: str
    comment: str


class ReleaseStatement(StatementBase):
    decision: Literal["release"] = "release"
    predictions: _Digest
    commitment: _Digest
    data: _Digest
    earlier: _Count
    """The labels had been released so often for another lock or other predictions."""
    salt: str
    labels: tuple[str, ...]
    comment: str = ""


Statement = (
    ApprovalStatement
    | ChangesStatement
    | CommentStatement
    | AcknowledgementStatement
    | ReleaseStatement
)


class KeptRelease(Stored):
    study: str
    lock: _Digest
    predictions: _Digest


class KeptLabels(Stored):
    """The keeper's file holds the sealed labels and counts their releases."""

    evalplan: Literal["labels"] = "labels"
    format: int
    target: str
    commitment: _Digest
    data: _Digest
    releases: tuple[KeptRelease, ...]
    salt: str
    labels: tuple[str, ...]
    """These belong to the test rows, in the order that the student's file has them."""
