"""SHA-256 digests, in the one spelling that locks and ledgers use."""

import hashlib
from pathlib import Path

PREFIX = "sha256:"


def digest(content: bytes) -> str:
    return PREFIX + hashlib.sha256(content).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return PREFIX + hashlib.file_digest(file, "sha256").hexdigest()


def with_lf(text: bytes) -> bytes:
    """Stored text counts as the same after a checkout with CRLF line ends."""
    return text.replace(b"\r\n", b"\n")


def short(full_digest: str) -> str:
    """A fingerprint to quote: the first 16 hex digits, in fours."""
    digits = full_digest.removeprefix(PREFIX)[:16]
    return "-".join(digits[start : start + 4] for start in range(0, 16, 4))
