"""The keeper and the student agree on these names and on this file, when labels are sealed."""

import json
from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel

from planner.core.digests import digest

SPLIT_COLUMN = "split"
SEAL_FILE = "seal.json"


class SealFileV2(BaseModel, extra="forbid", frozen=True, defer_build=True):
    """`seal.json`, frozen as format 2 writes it."""

    evalplan: Literal["seal"]
    format: Literal[2]
    commitment: str
    data: str
    target: str
    task: str
    rows: int
    test_rows: int
    group: str | None


def commitment_to(salt: str, labels: Sequence[str]) -> str:
    """The digest covers the bytes that JavaScript's `JSON.stringify([salt, labels])` gives too."""
    return digest(json.dumps([salt, labels], ensure_ascii=False, separators=(",", ":")).encode())
