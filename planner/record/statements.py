"""A statement is an SSH signature, followed by the JSON object that it signs.

`ssh-keygen -Y verify` takes the whole file for the signature, and the object on its input.
An approval is a signature of the lock itself. A statement follows it if it has a name or a comment.
"""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from pydantic import ConfigDict, Field, TypeAdapter

from planner.core.digests import with_lf
from planner.core.errors import InputError, RecordError
from planner.record import signatures
from planner.record.exchanged import ApprovalStatement, Statement
from planner.record.formats import FORMAT, refuse_newer_format
from planner.record.lock import Lock

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

NAMESPACE = "planner-decision"
MOST_BYTES = 200_000_000
_END = signatures.END + b"\n"
_STATEMENT: TypeAdapter[Statement] = TypeAdapter(
    Annotated[Statement, Field(discriminator="decision")], config=ConfigDict(defer_build=True)
)


@dataclass(frozen=True)
class SignedStatement:
    statement: Statement
    key: str
    """This is the fingerprint of the key whose signature was checked."""
    text: bytes


def sign_statement(statement: Statement, key: "Ed25519PrivateKey") -> bytes:
    text = json.dumps(statement.model_dump(), indent=1).encode() + b"\n"
    return signatures.sign(text, key, NAMESPACE).rstrip() + b"\n" + text


def sign_approval(lock: Lock, key: "Ed25519PrivateKey", by: str, comment: str) -> bytes:
    signature = signatures.sign(lock.text, key)
    if not (by or comment):
        return signature
    said = ApprovalStatement(format=FORMAT, lock=lock.id, by=by, comment=comment)
    return signature.rstrip() + b"\n" + sign_statement(said, key)


def said_with_approval(stored: bytes, lock: Lock, source: str) -> ApprovalStatement | None:
    """Returns the name and comment that the signer of `lock` added, if there are any."""
    rest = with_lf(stored).partition(_END)[2].lstrip()
    if not rest.startswith(b"-----BEGIN"):
        return None
    signed = parse_statement(rest, source)
    said, key = signed.statement, signatures.signer(lock.text, stored, source)
    if not (isinstance(said, ApprovalStatement) and said.lock == lock.id and signed.key == key):
        raise RecordError(
            f"{source} was edited: its comment does not belong to its approval.\n"
            "Ask for the file again."
        )
    return said


def read_answer(path: Path) -> bytes:
    """Read a file that a supervisor or keeper sent back."""
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"{path} passes the limit of {MOST_BYTES // 10**6} MB for a decision.")
    return path.read_bytes().removeprefix(b"\xef\xbb\xbf")


def holds_statement(stored: bytes) -> bool:
    return with_lf(stored).partition(_END)[2].lstrip().startswith(b"{")


def parse_statement(stored: bytes, source: str) -> SignedStatement:
    signature, _, text = with_lf(stored).partition(_END)
    signature, text = signature + _END, text.strip() + b"\n"
    try:
        key = signatures.signer(text, signature, source, NAMESPACE)
    except RecordError:
        raise RecordError(
            f"{source} was cut short or edited: its signature does not fit what it says.\n"
            "Ask for the file again."
        ) from None
    try:
        refuse_newer_format(int(json.loads(text)["format"]), source)
        return SignedStatement(_STATEMENT.validate_json(text), key, signature + text)
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{source} is signed, but holds no decision of evalplan's.") from None
